//! Where a Rust value is: a component or a resource, and the steps from there.
//!
//! A place holds no pointer. It is followed anew, with every check, at each access.

use std::rc::Rc;

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::{Enum, Fields, Kind, Schema, Value, View};
use undangle::{Error, ErrorKind, Reflect, Result, Scope, World};

#[derive(Clone)]
pub(crate) struct Place {
    root: Root,
    path: SmallVec<[Step; 2]>,
    /// The keys of the maps on the way.
    keys: Vec<Value>,
}

#[derive(Clone)]
enum Root {
    Component(AnyRef),
    Resource(ComponentId),
    /// What is left of an element that has been replaced. It can only be read.
    Copy(Rc<Value>),
}

/// One instance of a component, or a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RootId {
    pub(super) owner: Scope,
    pub(super) component: ComponentId,
    instance: u32,
}

impl RootId {
    #[inline]
    pub(super) fn stamp(self, world: &World) -> Option<u64> {
        world.change_stamp(self.owner, self.component)
    }
}

/// The steps of a place, in a form that can be compared and sorted.
pub(super) type Path = SmallVec<[PathKey; 2]>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathKey {
    Position(usize),
    Entry(Box<str>),
}

#[derive(Clone, Copy)]
pub(super) enum Step {
    Field(&'static Fields, usize),
    Element(usize),
    /// Stays on the enum, but only while it is this variant.
    Variant(&'static Enum, usize),
    /// With the position of its key among the place's.
    Entry(usize),
}

impl Step {
    /// What this step leads to, if `value` still has that.
    #[inline]
    fn enter<'w>(self, value: &'w dyn Reflect, keys: &[Value]) -> Option<&'w dyn Reflect> {
        match self {
            Self::Field(_, position) | Self::Element(position) => value.part(position),
            Self::Variant(_, wanted) => {
                matches!(value.view(), View::Enum(_, variant) if variant == wanted).then_some(value)
            }
            Self::Entry(key) => value.value_at(&keys[key]).ok()?,
        }
    }

    pub(super) fn blame(self, error: Error) -> Error {
        match self {
            Self::Field(fields, position) => fields.blame(position, error),
            Self::Element(position) => error.in_element(position),
            Self::Variant(shape, variant) => error.in_field(shape.variants()[variant].owner()),
            Self::Entry(_) => error.in_key("..."),
        }
    }
}

impl Place {
    #[inline]
    pub(super) fn component(reference: AnyRef) -> Self {
        Self { root: Root::Component(reference), path: SmallVec::new(), keys: Vec::new() }
    }

    pub(super) fn resource(id: ComponentId) -> Self {
        Self { root: Root::Resource(id), path: SmallVec::new(), keys: Vec::new() }
    }

    pub(super) fn copy_of(value: Rc<Value>) -> Self {
        Self { root: Root::Copy(value), path: SmallVec::new(), keys: Vec::new() }
    }

    pub(super) fn join(&self, steps: &[Step]) -> Self {
        let path = self.path.iter().chain(steps).copied().collect();
        Self { root: self.root.clone(), path, keys: self.keys.clone() }
    }

    /// `key` is spelt as the map itself gives it.
    pub(super) fn join_entry(&self, key: Value) -> Self {
        let mut place = self.join(&[Step::Entry(self.keys.len())]);
        place.keys.push(key);
        place
    }

    pub(super) fn reference(&self) -> Option<AnyRef> {
        match self.root {
            Root::Component(reference) => Some(reference),
            _ => None,
        }
    }

    pub(super) fn last_step(&self) -> Option<Step> {
        self.path.last().copied()
    }

    pub(super) fn depth(&self) -> usize {
        self.path.len()
    }

    /// Its position, if it is an element of a list.
    pub(super) fn element(&self) -> Option<usize> {
        let Step::Element(position) = self.last_step()? else { return None };
        Some(position)
    }

    /// The same place, but in another element of the list that lies `depth` steps from the root.
    pub(super) fn with_element(&self, depth: usize, position: usize) -> Self {
        let mut place = self.clone();
        place.path[depth] = Step::Element(position);
        place
    }

    /// Whether it is an element of the same list as `element`.
    pub(super) fn is_in_list_of(&self, world: &World, element: &Self) -> bool {
        let list =
            |place: &Self| (place.root_id(world), place.path()[..place.depth() - 1].to_vec());
        self.element().is_some() && list(self) == list(element)
    }

    pub(super) fn path(&self) -> Path {
        let key = |step: &Step| match *step {
            Step::Field(_, at) | Step::Element(at) | Step::Variant(_, at) => PathKey::Position(at),
            Step::Entry(key) => PathKey::Entry(format!("{:?}", self.keys[key]).into()),
        };
        self.path.iter().map(key).collect()
    }

    /// `None` for a copy.
    #[inline]
    pub(super) fn root_id(&self, world: &World) -> Option<RootId> {
        let (owner, component, instance) = match self.root {
            Root::Component(it) => {
                (it.entity().into(), world.component_of_reference(it)?, it.number())
            }
            Root::Resource(id) => (Scope::World, id, 0),
            Root::Copy(_) => return None,
        };
        Some(RootId { owner, component, instance })
    }

    /// Whether it lies in a list, a map, a variant or an `Option`.
    pub(super) fn is_movable(&self, world: &World) -> bool {
        fn shown(schema: Schema) -> Kind {
            match schema.kind() {
                Kind::Transparent(content) => shown(content),
                kind => kind,
            }
        }
        let ty = self.root_id(world).and_then(|root| world.reflected_type(root.component));
        let (Some(ty), 1..) = (ty, self.depth()) else { return false };
        let kind = self.path.iter().try_fold(shown(ty.schema()), |kind, step| match (kind, step) {
            (Kind::Struct(_, fields), &Step::Field(_, position)) => Some(shown(fields[position])),
            _ => None,
        });
        matches!(kind, None | Some(Kind::Option(_)))
    }

    #[inline]
    pub(super) fn root_value<'w>(&'w self, world: &'w World) -> Result<&'w dyn Reflect> {
        match self.root {
            Root::Component(reference) => world.reflect(reference),
            Root::Resource(id) => world.reflect_resource(id),
            Root::Copy(ref copy) => Ok(&**copy),
        }
    }

    #[inline]
    pub(crate) fn get<'w>(&'w self, world: &'w World) -> Result<&'w dyn Reflect> {
        let mut value = self.root_value(world)?;
        for step in &self.path {
            value = step.enter(value, &self.keys).ok_or_else(|| self.gone(world))?;
        }
        Ok(value)
    }

    #[inline]
    pub(crate) fn get_mut<'w>(&self, world: &'w mut World) -> Result<&'w mut dyn Reflect> {
        self.get(world)?;
        let mut value = match self.root {
            Root::Component(reference) => world.reflect_mut(reference)?,
            Root::Resource(id) => world.reflect_resource_mut(id)?,
            Root::Copy(_) => {
                let reason = "this element has been replaced in its list, and can only be read";
                return Err(Error::new(ErrorKind::Stale, reason));
            }
        };
        for step in &self.path {
            let next = match *step {
                Step::Field(_, position) | Step::Element(position) => value.part_mut(position),
                Step::Entry(key) => value.value_at_mut(&self.keys[key]),
                Step::Variant(..) => continue,
            };
            value = next.expect("followed just above");
        }
        Ok(value)
    }

    /// A copy of what is there; for a variant, of its fields alone.
    pub(super) fn copy(&self, world: &World) -> Result<Value> {
        match (Value::copy_of(self.get(world)?)?, self.last_step()) {
            (Value::Map(mut tagged), Some(Step::Variant(..))) => Ok(tagged.swap_remove(0).1),
            (copy, _) => Ok(copy),
        }
    }

    /// Says that `error` lies at this place.
    #[cold]
    pub(super) fn blame(&self, world: &World, error: Error) -> Error {
        let Some(root) = self.root_id(world) else { return error };
        let error = self.path.iter().rev().fold(error, |error, step| step.blame(error));
        error.in_field(world.component_name(root.component))
    }

    #[cold]
    pub(super) fn gone(&self, world: &World) -> Error {
        let owner = match self.reference() {
            Some(reference) => world.describe(reference.entity()),
            None => "the world".to_owned(),
        };
        self.blame(world, Error::new(ErrorKind::Stale, format_args!("{owner} no longer has this")))
    }

    /// Such as `Transform.pos of entity 3v1`. It never fails.
    pub(super) fn describe(&self, world: &World) -> String {
        let path = self.blame(world, Error::other("")).reason();
        let path = path.trim_end_matches(": ");
        match self.reference() {
            Some(reference) => format!("{path} of {}", world.describe(reference.entity())),
            None => path.to_owned(),
        }
    }
}
