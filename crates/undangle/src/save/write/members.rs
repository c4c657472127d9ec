//! Choosing the entities of a save, their order, and so their numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use undangle_reflect::encoding::Encoder;
use undangle_storage::{ComponentId, Entity, Result};

use crate::world::World;

/// Runs of entities' numbers.
pub(super) type Runs = Vec<Range<u32>>;

/// Adds a run, which joins the last if it follows that.
pub(crate) fn extend_runs(runs: &mut Runs, more: Range<u32>) {
    match runs.last_mut() {
        _ if more.is_empty() => {}
        Some(last) if last.end == more.start => last.end = more.end,
        _ => runs.push(more),
    }
}

/// The entities that are saved.
#[derive(Default)]
pub(super) struct Members {
    pub(super) is_prefab: bool,
    /// By number. Those of unloaded levels come last.
    pub(super) entities: Vec<Entity>,
    pub(super) living_count: usize,
    /// For each component that members have: which do.
    pub(super) rows: BTreeMap<ComponentId, Runs>,
    /// The saved components of each archetype, in the order of iteration, without repeats.
    pub(super) archetypes: Vec<Vec<ComponentId>>,
}

impl Members {
    /// All the entities of a world, with an encoder that knows their numbers. Archetypes that differ only
    /// in what is not saved will be one after a restore, so their entities are put together now.
    pub(super) fn of_world(world: &World) -> (Self, Encoder) {
        let (mut members, storage) = (Self::default(), &world.storage);
        let is_saved: Vec<bool> =
            storage.stores().iter().map(|it| world.treatment(it.id()).is_saved()).collect();
        members.entities.reserve_exact(world.len());
        for (components, archetypes) in storage.archetypes_alike(|id| is_saved[id.index()]) {
            members.archetypes.push(components);
            for archetype in archetypes {
                let start = members.entities.len() as u32;
                members.entities.extend_from_slice(storage.entities_in(archetype));
                for component in storage.components_in(archetype) {
                    extend_runs(
                        members.rows.entry(component).or_default(),
                        start..members.entities.len() as u32,
                    );
                }
            }
        }
        members.living_count = members.entities.len();
        let shelved = world.unloaded_members();
        members.entities.extend(&shelved);

        let mut encoder = Encoder::with_members(&members.entities, storage.slots().span());
        encoder.chosen = world.meta.ids.choices.clone();
        for store in storage.stores() {
            for &entity in store.sparse_entities().unwrap_or_default() {
                members.add_row(store.id(), encoder.number(entity));
            }
        }
        for (entity, parts) in
            shelved.into_iter().filter_map(|it| Some((it, storage.shelved_parts(it)?)))
        {
            parts
                .components()
                .for_each(|component| members.add_row(component, encoder.number(entity)));
        }
        (members, encoder)
    }

    /// The same for a subtree, whose root is the first member.
    pub(super) fn of_subtree(world: &World, root: Entity) -> Result<(Self, Encoder)> {
        world.ensure_not_leaving(root)?;
        let mut members = Self { is_prefab: true, ..Self::default() };
        let mut encoder = Encoder::default();
        for member in world.meta.hierarchy.with_descendants(vec![root]) {
            let number = encoder.number(member);
            members.entities.push(member);
            world.components_of(member).for_each(|component| members.add_row(component, number));
        }
        members.living_count = members.entities.len();
        Ok((members, encoder))
    }

    fn add_row(&mut self, component: ComponentId, number: u32) {
        extend_runs(self.rows.entry(component).or_default(), number..number + 1);
    }

    /// The number of an entity, if it is a member.
    pub(super) fn number(&self, encoder: &Encoder, entity: Entity) -> Option<u32> {
        encoder.known_number(entity).filter(|&number| (number as usize) < self.entities.len())
    }
}
