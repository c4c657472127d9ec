//! Keeping each object for a part of a Rust value true to the value that it was made for.
//!
//! A part is *fixed* if only the fields of structs lead to it: it names that field, whatever is in it.
//! Any other is *movable*, and its place holds its value only until the container changes.
//!
//! Scripts write through this module, which sees exactly what a write displaces. Of a write by Rust
//! only the change stamp tells, so that ends every movable part of the component or the resource.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ptr;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::Value;
use undangle::{Entity, Error, ErrorKind, Result, World};

use crate::api::place::{Path, Place, RootId};
use crate::api::{convert, migration};
use crate::raw::Stack;

/// The parts that scripts have objects for.
#[derive(Default)]
pub(in crate::api) struct Parts {
    families: Rc<Families>,
    /// By slot: the [`bit`] of each component that has ever had a movable part there.
    watched: RefCell<Vec<u64>>,
}

type Families = RefCell<FxHashMap<RootId, Weak<Family>>>;

/// The parts of one component or resource. It lasts as long as any of them.
struct Family {
    root: RootId,
    all: Rc<Families>,
    /// Those that are in place, by path and address. So all within one value are neighbours.
    members: RefCell<BTreeMap<(Path, usize), Weak<Part>>>,
    /// The root's change stamp, as of which the movable members are in place; `None` if there are none.
    stamp: Cell<Option<u64>>,
    last_shift: Cell<Option<Shift>>,
}

/// A write that has copied an element to another position of its list. The next write may complete a
/// move or a swap, as those of `table.insert`, `remove` and `sort` do, and then parts go along.
struct Shift {
    from: Path,
    to: usize,
    displaced: Vec<Weak<Part>>,
}

/// The payload of an object for a resource, or for something inside a Rust value.
pub(super) struct Part {
    place: RefCell<Rc<Place>>,
    /// `None` inside a copy, which never changes.
    family: Option<Rc<Family>>,
    is_movable: bool,
    state: RefCell<State>,
}

#[derive(Clone)]
enum State {
    InPlace,
    /// A script has put another value in its place. The old one can still be stored, which lets swaps work.
    Replaced {
        old: Rc<Value>,
        tick: u64,
    },
    /// The same for the very element that was assigned, which can also be read: `table.remove` returns it.
    Removed(Rc<Value>),
    Ended(&'static str),
}

/// How much of a value a write concerns.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::api) enum Extent {
    Whole,
    /// Its parts, while it stays the same thing itself.
    Inside,
}

const REPLACED: &str = "this value has been replaced or removed";
const CHANGED_BY_HOST: &str = "what holds this value has been overwritten, restored or borrowed mutably by \
                               Rust, so it may have moved; look it up again";

impl Part {
    /// A new part. The caller calls `World::mark_changes` before anything can change the world.
    pub(super) fn new(stack: &Stack<'_>, world: &World, place: Place) -> Rc<Self> {
        let parts = &stack.bindings().parts;
        let family = place.root_id(world).map(|root| parts.family_or_new(root));
        let is_movable = place.is_movable(world);
        if let Some(family) = family.as_ref().filter(|_| is_movable) {
            family.catch_up(world);
            family.stamp.set(family.root.stamp(world));
            parts.watch(family.root);
        }
        let (place, state) = (RefCell::new(Rc::new(place)), RefCell::new(State::InPlace));
        let part = Rc::new(Self { place, family, is_movable, state });
        part.enter();
        part
    }

    /// Where it is, or last was.
    pub(super) fn last_place(&self) -> Rc<Place> {
        self.place.borrow().clone()
    }

    /// Where its value is to be read and written. A fixed part goes back to naming its field.
    #[inline]
    pub(super) fn place(self: &Rc<Self>, world: &World) -> Result<Rc<Place>> {
        let reason = match self.state(world) {
            State::InPlace => return Ok(self.last_place()),
            State::Removed(old) => return Ok(Rc::new(Place::copy_of(old))),
            _ if !self.is_movable => {
                self.enter();
                return Ok(self.last_place());
            }
            State::Replaced { .. } => REPLACED,
            State::Ended(reason) => reason,
        };
        let place = self.last_place();
        place.root_value(world)?;
        Err(place.blame(world, Error::new(ErrorKind::Stale, reason)))
    }

    /// A copy of its value, to be stored elsewhere.
    pub(super) fn value(self: &Rc<Self>, world: &World) -> Result<Value> {
        match self.state(world) {
            State::Replaced { old, tick } if self.is_movable || tick == world.tick() => {
                Ok((*old).clone())
            }
            _ => self.place(world)?.copy(world),
        }
    }

    /// Whether nothing has displaced it from a component or a resource.
    #[inline]
    pub(super) fn is_in_place(&self, world: &World) -> bool {
        self.family.is_some() && matches!(self.state(world), State::InPlace)
    }

    /// Whether it is in place, and that place is `place`.
    pub(super) fn is_at(&self, world: &World, place: &Place) -> bool {
        let own = self.last_place();
        self.is_in_place(world)
            && own.root_id(world) == place.root_id(world)
            && own.path() == place.path()
    }

    #[inline]
    fn state(&self, world: &World) -> State {
        if let Some(family) = self.family.as_ref().filter(|_| self.is_movable) {
            family.catch_up(world);
        }
        self.state.borrow().clone()
    }

    fn key(&self) -> (Path, usize) {
        (self.last_place().path(), ptr::from_ref(self).addr())
    }

    /// Joins the members of its family.
    fn enter(self: &Rc<Self>) {
        self.state.replace(State::InPlace);
        if let Some(family) = &self.family {
            family.members.borrow_mut().insert(self.key(), Rc::downgrade(self));
        }
    }

    fn leave(&self, state: State) {
        if let (State::InPlace, Some(family)) = (self.state.replace(state), &self.family) {
            family.members.borrow_mut().remove(&self.key());
        }
    }

    /// Follows its value to another element of the list that lies `depth` steps from the root.
    fn move_to(self: &Rc<Self>, depth: usize, position: usize) {
        self.leave(State::Ended(REPLACED));
        self.place.replace(Rc::new(self.last_place().with_element(depth, position)));
        self.enter();
    }
}

/// Two objects are equal if they name one thing. A part that has moved, or an entry, can have several.
impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        let address =
            |part: &Self| Some((Rc::as_ptr(part.family.as_ref()?), part.last_place().path()));
        let is_same_place = address(self).is_some() && address(self) == address(other);
        match (&*self.state.borrow(), &*other.state.borrow()) {
            _ if !self.is_movable => is_same_place,
            (State::InPlace, State::InPlace) => is_same_place,
            (State::Removed(a), State::Removed(b))
            | (State::Replaced { old: a, .. }, State::Replaced { old: b, .. }) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        self.leave(State::Ended(REPLACED));
    }
}

impl Family {
    /// Ends the movable members if anything but a script's own write has changed the root.
    #[inline]
    fn catch_up(&self, world: &World) {
        if self.stamp.get().is_some_and(|stamp| Some(stamp) != self.root.stamp(world)) {
            end_movable(&self.within(&Path::new()));
            self.stamp.set(None);
            self.last_shift.set(None);
        }
    }

    /// The members at `path` and inside it, each before those inside itself.
    fn within(&self, path: &Path) -> Vec<Rc<Part>> {
        let members = self.members.borrow();
        let inside =
            members.range((path.clone(), 0)..).take_while(|((it, _), _)| it.starts_with(path));
        inside.filter_map(|(_, part)| part.upgrade()).collect()
    }

    fn members_of(&self, place: &Place, extent: Extent) -> Vec<Rc<Part>> {
        let mut parts = self.within(&place.path());
        if extent == Extent::Inside {
            parts.retain(|part| part.last_place().depth() > place.depth());
        }
        parts
    }

    /// Runs a script's own write, which is not to count as a change by Rust.
    fn write<R>(&self, world: &mut World, write: impl FnOnce(&mut World) -> R) -> R {
        self.catch_up(world);
        self.last_shift.set(None);
        let result = write(world);
        if self.stamp.get().is_some() {
            self.stamp.set(self.root.stamp(world));
            world.mark_changes();
        }
        result
    }

    /// Runs `write`, which displaces `parts` from `place`, and leaves each its old value.
    fn displace(
        &self,
        stack: &mut Stack<'_>,
        world: &mut World,
        place: &Place,
        parts: &[Rc<Part>],
        write: impl FnOnce(&mut World) -> Result<()>,
    ) -> Result<()> {
        let mut states = Vec::with_capacity(parts.len());
        // An entry has a part for each time that it has been read, and those share one copy.
        for alike in parts.chunk_by(|a, b| a.last_place().path() == b.last_place().path()) {
            let own = alike[0].last_place();
            let old = own.copy(world).map(Rc::new);
            // The copy lasts until Lua collects the part's object.
            stack.add_pressure(old.as_deref().map_or(0, convert::weight));
            let state = match old {
                Ok(old) if own.element().is_some() && own.depth() == place.depth() => {
                    State::Removed(old)
                }
                Ok(old) => State::Replaced { old, tick: world.tick() },
                Err(_) => State::Ended(REPLACED),
            };
            states.extend(std::iter::repeat_n(state, alike.len()));
        }
        self.write(world, write)?;
        parts.iter().zip(states).for_each(|(part, state)| part.leave(state));
        Ok(())
    }
}

fn end_movable(parts: &[Rc<Part>]) {
    for part in parts.iter().filter(|part| part.is_movable) {
        part.leave(State::Ended(CHANGED_BY_HOST));
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.all.borrow_mut().remove(&self.root);
    }
}

impl Parts {
    fn family(&self, root: RootId) -> Option<Rc<Family>> {
        self.families.borrow().get(&root)?.upgrade()
    }

    fn family_or_new(&self, root: RootId) -> Rc<Family> {
        self.family(root).unwrap_or_else(|| {
            let family = Rc::new(Family {
                root,
                all: self.families.clone(),
                members: RefCell::default(),
                stamp: Cell::new(None),
                last_shift: Cell::new(None),
            });
            self.families.borrow_mut().insert(root, Rc::downgrade(&family));
            family
        })
    }

    fn watch(&self, root: RootId) {
        let Some(entity) = root.owner.entity() else { return };
        let mut watched = self.watched.borrow_mut();
        if watched.len() <= entity.index() {
            watched.resize(entity.index() + 1, 0);
        }
        watched[entity.index()] |= bit(root.component);
    }
}

/// Components may share one, which costs only speed.
#[inline(always)]
fn bit(component: ComponentId) -> u64 {
    1 << (component.index() % u64::BITS as usize)
}

/// The components of an entity that may be written only through this module.
#[inline(always)]
fn watched(stack: &Stack<'_>, entity: Entity) -> u64 {
    if stack.bindings().is_migrating.get() {
        return u64::MAX;
    }
    stack.bindings().parts.watched.borrow().get(entity.index()).copied().unwrap_or(0)
}

/// Whether a number may be written straight into an instance.
#[inline(always)]
pub(super) fn is_unwatched(stack: &Stack<'_>, world: &World, instance: AnyRef) -> bool {
    let watched = watched(stack, instance.entity());
    watched == 0 || world.component_of_reference(instance).is_some_and(|it| watched & bit(it) == 0)
}

/// The same for several components of an entity.
#[inline(always)]
pub(in crate::api) fn are_unwatched(
    stack: &Stack<'_>,
    entity: Entity,
    mut components: impl Iterator<Item = ComponentId>,
) -> bool {
    let watched = watched(stack, entity);
    watched == 0 || components.all(|it| watched & bit(it) == 0)
}

/// The family that a write at `place` concerns. It fails if scripts may not write now.
fn family_to_write(stack: &Stack<'_>, world: &World, place: &Place) -> Result<Option<Rc<Family>>> {
    migration::ensure_outside(stack)?;
    let family = place.root_id(world).and_then(|root| stack.bindings().parts.family(root));
    Ok(family.inspect(|family| family.catch_up(world)))
}

/// Runs `write`, which replaces something without parts in the component or the resource of `place`.
#[inline]
pub(super) fn write_plain(
    stack: &Stack<'_>,
    world: &mut World,
    place: &Place,
    write: impl FnOnce(&mut World) -> Result<()>,
) -> Result<()> {
    if place.reference().is_some_and(|it| is_unwatched(stack, world, it)) {
        return write(world);
    }
    match family_to_write(stack, world, place)? {
        Some(family) => family.write(world, write),
        None => write(world),
    }
}

/// Runs `write`, which is the host's and may change anything inside the value at `place`.
pub(crate) fn write_inside<R>(
    stack: &Stack<'_>,
    world: &mut World,
    place: &Place,
    write: impl FnOnce(&mut World) -> Result<R>,
) -> Result<R> {
    let Some(family) = family_to_write(stack, world, place)? else { return write(world) };
    end_movable(&family.members_of(place, Extent::Inside));
    family.write(world, write)
}

/// Runs `write`, which replaces that much of the value at `place`, or fails and changes nothing.
pub(in crate::api) fn replace(
    stack: &mut Stack<'_>,
    world: &mut World,
    (place, extent): (&Place, Extent),
    write: impl FnOnce(&mut World) -> Result<()>,
) -> Result<()> {
    let Some(family) = family_to_write(stack, world, place)? else { return write(world) };
    family.displace(stack, world, place, &family.members_of(place, extent), write)
}

/// As [`replace`], for the element at `position`, which is given the value of `source` if that is a part.
pub(super) fn replace_element(
    stack: &mut Stack<'_>,
    world: &mut World,
    (place, position): (&Place, usize),
    source: Option<Rc<Part>>,
    write: impl FnOnce(&mut World) -> Result<()>,
) -> Result<()> {
    let Some(family) = family_to_write(stack, world, place)? else { return write(world) };
    let (path, list_depth) = (place.path(), place.depth() - 1);
    let (mut parts, last) = (family.within(&path), family.last_shift.take());
    let sibling = source.filter(|it| it.last_place().is_in_list_of(world, place));
    let from = sibling.as_ref().filter(|it| it.is_in_place(world)).map(|it| it.last_place().path());

    match last.as_ref().filter(|last| last.from == path) {
        Some(last) => {
            family.write(world, write)?;
            parts.drain(..).for_each(|part| part.move_to(list_depth, last.to));
        }
        None => family.displace(stack, world, place, &parts, write)?,
    }
    if let Some(from) = from {
        let displaced = parts.iter().map(Rc::downgrade).collect();
        family.last_shift.set(Some(Shift { from, to: position, displaced }));
    } else if let (Some(sibling), Some(Shift { displaced, .. })) = (sibling, last)
        && displaced.iter().any(|it| it.as_ptr() == Rc::as_ptr(&sibling))
    {
        displaced
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|part| part.move_to(list_depth, position));
    }
    Ok(())
}
