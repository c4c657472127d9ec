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

use super::handle_cache::slot_of;
use super::place::{Path, Place, Root, RootId};

/// The parts that scripts have objects for.
#[derive(Default)]
pub(crate) struct Parts {
    groups: Rc<Groups>,
    /// By slot: the [`bit`] of each component that has ever had a movable part there.
    tracked: RefCell<Vec<u64>>,
}

type Groups = RefCell<FxHashMap<RootId, Weak<Group>>>;

/// The parts of one component or resource. It lasts as long as any of them.
struct Group {
    root: RootId,
    all: Rc<Groups>,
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
pub(crate) struct Part {
    place: RefCell<Rc<Place>>,
    /// `None` for one that nothing can change, as inside a copy.
    group: Option<Rc<Group>>,
    is_movable: bool,
    state: RefCell<State>,
}

/// What has become of a part's value.
#[derive(Clone)]
pub(crate) enum State {
    InPlace,
    /// A script has put another value in its place. The old one can still be stored, which lets
    /// swaps work.
    Replaced {
        old: Rc<Value>,
        tick: u64,
    },
    /// The very element that was assigned to. Its old value can also be read: `table.remove`
    /// returns it.
    Removed(Rc<Value>),
    Ended(&'static str),
}

/// What a write does to the value at its place.
pub(crate) enum Change {
    /// The write replaces something inside that has no parts.
    Leaf,
    /// The write is a method of the host's, and may change anything inside.
    Unknown,
    /// The write replaces the parts, while the value stays the same thing itself.
    Inside,
    /// The write replaces the whole value: with that of a part, if one is given.
    Whole(Option<Rc<Part>>),
}

pub(crate) const REPLACED: &str = "this value has been replaced or removed";
pub(crate) const CHANGED_BY_HOST: &str = "what holds this value has been overwritten, restored or borrowed mutably by \
                               Rust, so it may have moved; look it up again";

impl Part {
    /// Makes a part. The caller calls `World::mark_changes` before anything can change the world.
    pub(crate) fn new(parts: &Parts, world: &World, place: Place) -> Rc<Self> {
        let group = place.root_id(world).map(|root| parts.group_or_new(root));
        let is_movable = place.is_movable(world);
        if let Some(group) = group.as_ref().filter(|_| is_movable) {
            group.check_stamp(world);
            group.stamp.set(group.current_stamp(world));
            if let Some(entity) = group.root.owner.entity() {
                *slot_of(&mut parts.tracked.borrow_mut(), entity) |= bit(group.root.component);
            }
        }
        let (place, state) = (RefCell::new(Rc::new(place)), RefCell::new(State::InPlace));
        let part = Rc::new(Self { place, group, is_movable, state });
        part.attach();
        part
    }

    /// Makes a part that is no longer in place, as a save has it. It belongs to no group, since
    /// nothing can change it.
    pub(crate) fn displaced(place: Place, state: State) -> Rc<Self> {
        Rc::new(Self {
            place: RefCell::new(Rc::new(place)),
            group: None,
            is_movable: true,
            state: RefCell::new(state),
        })
    }

    /// Returns where it is, or last was.
    pub(crate) fn last_place(&self) -> Rc<Place> {
        self.place.borrow().clone()
    }

    /// Returns where its value is to be read and written. A fixed part goes back to naming its field.
    #[inline]
    pub(crate) fn place(self: &Rc<Self>, world: &World) -> Result<Rc<Place>> {
        let reason = match self.state(world) {
            State::InPlace => return Ok(self.last_place()),
            State::Removed(old) => return Ok(Rc::new(Place::new(Root::Copy(old)))),
            _ if !self.is_movable => {
                self.attach();
                return Ok(self.last_place());
            }
            State::Replaced { .. } => REPLACED,
            State::Ended(reason) => reason,
        };
        let place = self.last_place();
        place.root_value(world)?;
        Err(place.blame(world, Error::new(ErrorKind::Stale, reason)))
    }

    /// Copies its value, to be stored elsewhere.
    pub(crate) fn value(self: &Rc<Self>, world: &World) -> Result<Value> {
        match self.state(world) {
            State::Replaced { old, tick } if self.is_movable || tick == world.tick() => {
                Ok((*old).clone())
            }
            _ => self.place(world)?.copy(world),
        }
    }

    /// Whether nothing has displaced it from a component or a resource.
    #[inline]
    pub(crate) fn is_in_place(&self, world: &World) -> bool {
        self.group.is_some() && matches!(self.state(world), State::InPlace)
    }

    /// Whether it is in place, and that place is `place`.
    pub(crate) fn is_at(&self, world: &World, place: &Place) -> bool {
        let own = self.last_place();
        self.is_in_place(world)
            && own.root_id(world) == place.root_id(world)
            && own.path() == place.path()
    }

    #[inline]
    pub(crate) fn state(&self, world: &World) -> State {
        if let Some(group) = self.group.as_ref().filter(|_| self.is_movable) {
            group.check_stamp(world);
        }
        self.state.borrow().clone()
    }

    fn key(&self) -> (Path, usize) {
        (self.last_place().path(), ptr::from_ref(self).addr())
    }

    /// Joins the members of its group.
    fn attach(self: &Rc<Self>) {
        self.state.replace(State::InPlace);
        if let Some(group) = &self.group {
            group.members.borrow_mut().insert(self.key(), Rc::downgrade(self));
        }
    }

    pub(crate) fn detach(&self, state: State) {
        if let (State::InPlace, Some(group)) = (self.state.replace(state), &self.group) {
            group.members.borrow_mut().remove(&self.key());
        }
    }

    /// Follows its value to another element of the list that lies `depth` steps from the root.
    fn move_to(self: &Rc<Self>, depth: usize, position: usize) {
        self.detach(State::Ended(REPLACED));
        self.place.replace(Rc::new(self.last_place().with_element(depth, position)));
        self.attach();
    }
}

/// Two objects are equal if they name one thing. A part that has moved, or an entry, can have several.
impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        let address =
            |part: &Self| Some((Rc::as_ptr(part.group.as_ref()?), part.last_place().path()));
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
        self.detach(State::Ended(REPLACED));
    }
}

impl Group {
    #[inline]
    fn current_stamp(&self, world: &World) -> Option<u64> {
        world.change_stamp(self.root.owner, self.root.component)
    }

    /// Ends the movable members if anything but a script's own write has changed the root.
    #[inline]
    fn check_stamp(&self, world: &World) {
        if self.stamp.get().is_some_and(|stamp| Some(stamp) != self.current_stamp(world)) {
            end_movable(&self.within(&Path::new()));
            self.stamp.set(None);
            self.last_shift.set(None);
        }
    }

    /// Lists the members at `path` and inside it, each before those inside itself.
    fn within(&self, path: &Path) -> Vec<Rc<Part>> {
        let members = self.members.borrow();
        let inside =
            members.range((path.clone(), 0)..).take_while(|((it, _), _)| it.starts_with(path));
        inside.filter_map(|(_, part)| part.upgrade()).collect()
    }

    /// Lists the members strictly inside `place`.
    fn inside(&self, place: &Place) -> Vec<Rc<Part>> {
        let mut parts = self.within(&place.path());
        parts.retain(|part| part.last_place().depth() > place.depth());
        parts
    }

    /// Runs a script's own write, which is not to count as a change by Rust.
    fn write<R>(&self, world: &mut World, write: impl FnOnce(&mut World) -> R) -> R {
        self.check_stamp(world);
        self.last_shift.set(None);
        let result = write(world);
        if self.stamp.get().is_some() {
            self.stamp.set(self.current_stamp(world));
            world.mark_changes();
        }
        result
    }

    /// Runs `write`, which displaces `parts` from `place`, and leaves each its old value.
    /// Returns the size of those copies.
    fn displace(
        &self,
        world: &mut World,
        place: &Place,
        parts: &[Rc<Part>],
        write: impl FnOnce(&mut World) -> Result<()>,
    ) -> Result<usize> {
        let (mut states, mut copied) = (Vec::with_capacity(parts.len()), 0);
        // An entry has a part for each time that it has been read, and those share one copy.
        for alike in parts.chunk_by(|a, b| a.last_place().path() == b.last_place().path()) {
            let own = alike[0].last_place();
            let old = own.copy(world).map(Rc::new);
            copied += old.as_deref().map_or(0, Value::size_in_bytes);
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
        parts.iter().zip(states).for_each(|(part, state)| part.detach(state));
        Ok(copied)
    }

    /// Runs `write`, which replaces the whole value at `place`. If that is an element and `source` is
    /// one of the same list, this may be half of a move or a swap, and then parts follow their values.
    fn replace(
        &self,
        world: &mut World,
        place: &Place,
        source: Option<Rc<Part>>,
        write: impl FnOnce(&mut World) -> Result<()>,
    ) -> Result<usize> {
        let path = place.path();
        let mut parts = self.within(&path);
        let Some(position) = place.element() else {
            return self.displace(world, place, &parts, write);
        };
        let (list_depth, last) = (place.depth() - 1, self.last_shift.take());
        let sibling = source.filter(|source| {
            let own = source.last_place();
            own.element().is_some()
                && own.root_id(world) == Some(self.root)
                && own.path()[..own.depth() - 1] == path[..list_depth]
        });
        let from =
            sibling.as_ref().filter(|it| it.is_in_place(world)).map(|it| it.last_place().path());

        let copied = match last.as_ref().filter(|last| last.from == path) {
            Some(last) => {
                self.write(world, write)?;
                parts.drain(..).for_each(|part| part.move_to(list_depth, last.to));
                0
            }
            None => self.displace(world, place, &parts, write)?,
        };
        if let Some(from) = from {
            let displaced = parts.iter().map(Rc::downgrade).collect();
            self.last_shift.set(Some(Shift { from, to: position, displaced }));
        } else if let (Some(sibling), Some(Shift { displaced, .. })) = (sibling, last)
            && displaced.iter().any(|it| it.as_ptr() == Rc::as_ptr(&sibling))
        {
            let displaced = displaced.iter().filter_map(Weak::upgrade);
            displaced.for_each(|part| part.move_to(list_depth, position));
        }
        Ok(copied)
    }
}

fn end_movable(parts: &[Rc<Part>]) {
    for part in parts.iter().filter(|part| part.is_movable) {
        part.detach(State::Ended(CHANGED_BY_HOST));
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.all.borrow_mut().remove(&self.root);
    }
}

impl Parts {
    fn group(&self, root: RootId) -> Option<Rc<Group>> {
        self.groups.borrow().get(&root)?.upgrade()
    }

    fn group_or_new(&self, root: RootId) -> Rc<Group> {
        self.group(root).unwrap_or_else(|| {
            let group = Rc::new(Group {
                root,
                all: self.groups.clone(),
                members: RefCell::default(),
                stamp: Cell::new(None),
                last_shift: Cell::new(None),
            });
            self.groups.borrow_mut().insert(root, Rc::downgrade(&group));
            group
        })
    }

    /// Returns the bits of the components of an entity that may be written only through this module.
    #[inline]
    fn tracked(&self, entity: Entity) -> u64 {
        self.tracked.borrow().get(entity.index()).copied().unwrap_or(0)
    }

    /// Whether a number may be written straight into an instance.
    #[inline(always)]
    pub(crate) fn is_untracked(&self, world: &World, instance: AnyRef) -> bool {
        let bits = self.tracked(instance.entity());
        bits == 0 || world.component_of_reference(instance).is_some_and(|it| bits & bit(it) == 0)
    }

    /// Whether numbers may be written straight into each of these components of an entity.
    #[inline]
    pub(crate) fn are_untracked(
        &self,
        entity: Entity,
        mut ids: impl Iterator<Item = ComponentId>,
    ) -> bool {
        let bits = self.tracked(entity);
        bits == 0 || ids.all(|it| bits & bit(it) == 0)
    }

    /// Runs `write`, which makes `change` at `place` or fails and changes nothing. Returns the size of
    /// the old values that parts now keep, until Lua collects their objects.
    #[inline]
    pub(crate) fn write(
        &self,
        world: &mut World,
        place: &Place,
        change: Change,
        write: impl FnOnce(&mut World) -> Result<()>,
    ) -> Result<usize> {
        let is_untracked = |instance| self.is_untracked(world, instance);
        let group = match change {
            Change::Leaf if place.reference().is_some_and(is_untracked) => None,
            _ => place.root_id(world).and_then(|root| self.group(root)),
        };
        let Some(group) = group else { return write(world).map(|()| 0) };
        group.check_stamp(world);
        match change {
            Change::Leaf => group.write(world, write).map(|()| 0),
            Change::Unknown => {
                end_movable(&group.inside(place));
                group.write(world, write).map(|()| 0)
            }
            Change::Inside => group.displace(world, place, &group.inside(place), write),
            Change::Whole(source) => group.replace(world, place, source, write),
        }
    }
}

/// Picks a component's bit. Components may share one, which costs only speed.
#[inline]
fn bit(component: ComponentId) -> u64 {
    1 << (component.index() % u64::BITS as usize)
}
