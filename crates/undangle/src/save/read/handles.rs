//! Deciding which handle each entity of a save is to have, before anything is read that refers to
//! one.

use std::sync::Arc;

use undangle_reflect::encoding::{Input, damaged, unzigzag};
use undangle_storage::{Entity, Result, are_apart};

use super::contents::{Absent, Contents};
use crate::ids::CHOSEN;
use crate::world::World;

/// How a handle compares with the one that its entity had when it was saved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Handle {
    /// The handle is the same, so the saved epochs mean something.
    Same,
    /// The handle is reserved, and nothing has seen it yet.
    Reserved,
    /// The handle is another one, which may have had instances that are not the saved ones.
    Other,
}

/// The handle of each entity of a save.
pub(crate) struct Plan {
    /// By number: the members, then the absent.
    pub(crate) entities: Arc<Vec<Entity>>,
    pub(crate) handles: Vec<Handle>,
    /// Whether this very world has made the save.
    pub(crate) is_own: bool,
}

/// A plan in the making.
#[derive(Default)]
struct Draft {
    entities: Vec<Entity>,
    handles: Vec<Handle>,
    is_own: bool,
}

/// The epochs that this world's own save has recorded.
#[derive(Default)]
pub(crate) struct Epochs<'a> {
    /// By instance.
    pub(crate) of_references: Vec<u32>,
    /// By column: a number for each row, or no bytes if all are 0.
    pub(crate) of_columns: Vec<Option<Input<'a>>>,
}

impl Plan {
    pub(crate) fn new<'a>(
        world: &mut World,
        contents: &Contents<'a>,
    ) -> Result<(Self, Epochs<'a>)> {
        let mut draft = Draft::default();
        let epochs = draft.fill(world, contents);
        let plan = Self {
            entities: Arc::new(draft.entities),
            handles: draft.handles,
            is_own: draft.is_own,
        };
        epochs.inspect_err(|_| plan.abandon(world)).map(|epochs| (plan, epochs))
    }

    /// Ends the reservations. A migration may have kept such a handle, so it is spent.
    pub(crate) fn abandon(&self, world: &mut World) {
        for (&entity, &handle) in self.entities.iter().zip(&self.handles) {
            if handle == Handle::Reserved {
                world.storage.cancel_reservation(entity);
            }
        }
    }
}

impl Draft {
    fn fill<'a>(&mut self, world: &mut World, contents: &Contents<'a>) -> Result<Epochs<'a>> {
        let mut input = contents.handles;
        let is_own = Some(u128::from_le_bytes(input.array()?)) == world.saves().signature;
        self.is_own = is_own;
        let mut last = [0, 0];
        let mut next_saved = || is_own.then(|| read_handle(&mut input, &mut last)).transpose();

        self.entities.reserve_exact(contents.entity_count());
        self.handles.reserve_exact(contents.entity_count());
        if is_own && !contents.is_prefab {
            self.reuse_handles(world, contents, &mut next_saved)?;
        } else {
            contents.births.iter().try_for_each(|_| next_saved().map(drop))?;
            self.make_handles(world, contents)?;
        }

        for &absent in &contents.absent {
            match (next_saved()?, absent) {
                (saved, Absent::Chosen { uid, .. }) => self.push_chosen(world.choose(uid)?, saved),
                (Some(saved), _) if world.storage.slots().has_given(saved) => {
                    self.push(saved, Handle::Same)
                }
                _ => {
                    for spent in world.storage.reserve(1)? {
                        world.storage.cancel_reservation(spent);
                        self.push(spent, Handle::Other);
                    }
                }
            }
        }
        if is_own {
            input.whole(|input| read_epochs(input, contents))
        } else {
            Ok(Epochs::default())
        }
    }

    /// Gives the members of this world's own save the handles that they had.
    fn reuse_handles(
        &mut self,
        world: &mut World,
        contents: &Contents<'_>,
        mut next_saved: impl FnMut() -> Result<Option<Entity>>,
    ) -> Result<()> {
        let mut chosen = contents.chosen.iter();
        for &birth in &contents.births {
            let uid = if birth == CHOSEN { chosen.next() } else { None };
            match (next_saved()?, uid) {
                (saved, Some(&uid)) => self.push_chosen(world.choose(uid)?, saved),
                (Some(saved), None) if world.storage.slots().has_generated(saved) => {
                    self.push(saved, Handle::Same);
                }
                _ => return Err(damaged("it has a handle that this world never gave")),
            }
        }
        if are_apart(&self.entities) { Ok(()) } else { Err(damaged("two entities have one slot")) }
    }

    /// Gives the members of any other save new handles. A prefab's lose their chosen ids.
    fn make_handles(&mut self, world: &mut World, contents: &Contents<'_>) -> Result<()> {
        let uids = if contents.is_prefab { &[] } else { &contents.chosen[..] };
        let chosen = uids.iter().map(|&uid| world.choose(uid));
        let mut chosen = chosen.collect::<Result<Vec<Entity>>>()?.into_iter();
        let mut reserved = world.storage.reserve(contents.births.len() - uids.len())?;
        for &birth in &contents.births {
            match if birth == CHOSEN { chosen.next() } else { None } {
                Some(entity) => self.push(entity, Handle::Other),
                None => self.push(reserved.next().expect("one for each"), Handle::Reserved),
            }
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, entity: Entity, handle: Handle) {
        self.entities.push(entity);
        self.handles.push(handle);
    }

    fn push_chosen(&mut self, entity: Entity, saved: Option<Entity>) {
        self.push(entity, if saved == Some(entity) { Handle::Same } else { Handle::Other });
    }
}

#[inline]
fn read_handle(input: &mut Input<'_>, last: &mut [u64; 2]) -> Result<Entity> {
    for part in &mut *last {
        *part = unzigzag(*part, input.number()?);
    }
    let parts = u32::try_from(last[0]).ok().zip(u32::try_from(last[1]).ok());
    let entity = parts.and_then(|(index, serial)| Entity::from_parts(index, serial));
    entity.ok_or_else(|| damaged("a handle is impossible"))
}

fn read_epochs<'a>(input: &mut Input<'a>, contents: &Contents<'_>) -> Result<Epochs<'a>> {
    let of_references = contents.instances.iter().map(|_| input.number()).collect::<Result<_>>()?;
    let of_column = |_| input.flag()?.then(|| input.block()).transpose();
    Ok(Epochs {
        of_references,
        of_columns: contents.columns.iter().map(of_column).collect::<Result<_>>()?,
    })
}
