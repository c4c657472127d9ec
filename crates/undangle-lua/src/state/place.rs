//! Where a Rust value is: a component or a resource, and the steps from there.
//!
//! A place holds no pointer. It is followed anew, with every check, at each access.

use std::rc::Rc;

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::{Enum, Fields, Kind, Schema, Value, View};
use undangle::{Error, ErrorKind, Reflect, Result, Scope, World};

/// The way to a Rust value.
#[derive(Clone)]
pub(crate) struct Place {
    root: Root,
    path: SmallVec<[Step; 2]>,
    /// The keys of the maps on the way.
    keys: Vec<Value>,
}

#[derive(Clone)]
pub(crate) enum Root {
    Component(AnyRef),
    Resource(ComponentId),
    /// What is left of an element that has been replaced. It can only be read.
    Copy(Rc<Value>),
}

/// One instance of a component, or a resource.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct RootId {
    pub(super) owner: Scope,
    pub(crate) component: ComponentId,
    instance: u32,
}

/// The steps of a place, in a form that can be compared and sorted.
pub(super) type Path = SmallVec<[PathKey; 2]>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathKey {
    Position(usize),
    Entry(Box<str>),
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Field(&'static Fields, usize),
    Element(usize),
    /// Stays on the enum, but only while it is this variant.
    Variant(&'static Enum, usize),
    /// With the position of its key among the place's.
    Entry(usize),
}

impl Step {
    /// Follows this step, if `value` still has that.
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

    /// Returns the position of the field, element or variant that it enters.
    pub(crate) fn position(self) -> usize {
        match self {
            Self::Field(_, at) | Self::Element(at) | Self::Variant(_, at) => at,
            Self::Entry(_) => unreachable!("an entry has a key instead"),
        }
    }

    pub(crate) fn blame(self, error: Error) -> Error {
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
    pub(crate) fn new(root: Root) -> Self {
        Self { root, path: SmallVec::new(), keys: Vec::new() }
    }

    pub(crate) fn join(&self, steps: &[Step]) -> Self {
        let path = self.path.iter().chain(steps).copied().collect();
        Self { root: self.root.clone(), path, keys: self.keys.clone() }
    }

    /// Steps into a map's entry, whose `key` is spelt as the map itself gives it.
    pub(crate) fn join_entry(&self, key: Value) -> Self {
        let mut place = self.join(&[Step::Entry(self.keys.len())]);
        place.keys.push(key);
        place
    }

    pub(crate) fn reference(&self) -> Option<AnyRef> {
        match self.root {
            Root::Component(reference) => Some(reference),
            _ => None,
        }
    }

    pub(crate) fn root(&self) -> &Root {
        &self.root
    }

    /// Spells each step as the key by which a script takes it. An element is numbered from 0.
    pub(crate) fn keys(&self) -> impl Iterator<Item = Value> {
        self.path.iter().map(|step| match *step {
            Step::Field(fields, at) => fields
                .names()
                .get(at)
                .map_or(Value::Int(at as i128 + 1), |&it| Value::Text(it.to_owned())),
            Step::Element(at) => Value::Int(at as i128),
            Step::Variant(shape, at) => Value::Text(shape.variants()[at].owner().to_owned()),
            Step::Entry(key) => self.keys[key].clone(),
        })
    }

    pub(crate) fn last_step(&self) -> Option<Step> {
        self.path.last().copied()
    }

    pub(super) fn depth(&self) -> usize {
        self.path.len()
    }

    /// Returns its position, if it is an element of a list.
    pub(crate) fn element(&self) -> Option<usize> {
        let Step::Element(position) = self.last_step()? else { return None };
        Some(position)
    }

    /// Returns this place in another element of the list that lies `depth` steps from the root.
    pub(super) fn with_element(&self, depth: usize, position: usize) -> Self {
        let mut place = self.clone();
        place.path[depth] = Step::Element(position);
        place
    }

    pub(super) fn path(&self) -> Path {
        let key = |step: &Step| match *step {
            Step::Entry(key) => PathKey::Entry(format!("{:?}", self.keys[key]).into()),
            _ => PathKey::Position(step.position()),
        };
        self.path.iter().map(key).collect()
    }

    /// Identifies its component or resource. A copy has none.
    #[inline]
    pub(crate) fn root_id(&self, world: &World) -> Option<RootId> {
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
        self.follow_mut(world, &self.path)
    }

    /// Replaces what is there, which may be a part that cannot be borrowed mutably.
    pub(crate) fn set(&self, world: &mut World, new: Value) -> Result<()> {
        match self.path.split_last() {
            Some((&Step::Field(_, position), way)) => {
                self.follow_mut(world, way)?.set_part(position, new)
            }
            _ => self.get_mut(world)?.set(new),
        }
    }

    /// Borrows what the first steps of its path lead to.
    #[inline]
    fn follow_mut<'w>(&self, world: &'w mut World, steps: &[Step]) -> Result<&'w mut dyn Reflect> {
        self.get(world)?;
        let mut value = match self.root {
            Root::Component(reference) => world.reflect_mut(reference)?,
            Root::Resource(id) => world.reflect_resource_mut(id)?,
            Root::Copy(_) => {
                let reason = "this element has been replaced in its list, and can only be read";
                return Err(Error::new(ErrorKind::Stale, reason));
            }
        };
        for step in steps {
            let next = match *step {
                Step::Field(_, position) | Step::Element(position) => value.part_mut(position),
                Step::Entry(key) => value.value_at_mut(&self.keys[key]),
                Step::Variant(..) => continue,
            };
            value = next.expect("followed just above");
        }
        Ok(value)
    }

    /// Copies what is there, to be stored elsewhere; of a variant, its fields alone.
    pub(super) fn copy(&self, world: &World) -> Result<Value> {
        match (Value::exact_copy_of(self.get(world)?)?, self.last_step()) {
            (Value::Map(mut tagged), Some(Step::Variant(..))) => Ok(tagged.swap_remove(0).1),
            (copy, _) => Ok(copy),
        }
    }

    /// Says that `error` lies at this place.
    #[cold]
    pub(crate) fn blame(&self, world: &World, error: Error) -> Error {
        let Some(root) = self.root_id(world) else { return error };
        let error = self.path.iter().rev().fold(error, |error, step| step.blame(error));
        error.in_field(world.component_name(root.component))
    }

    #[cold]
    pub(crate) fn gone(&self, world: &World) -> Error {
        let owner = match self.reference() {
            Some(reference) => world.describe(reference.entity()),
            None => "the world".to_owned(),
        };
        self.blame(world, Error::new(ErrorKind::Stale, format_args!("{owner} no longer has this")))
    }

    /// Names the place, as in `Transform.pos of entity 3v1`. It never fails.
    pub(crate) fn describe(&self, world: &World) -> String {
        let path = self.blame(world, Error::other("")).reason();
        let path = path.trim_end_matches(": ");
        match self.reference() {
            Some(reference) => format!("{path} of {}", world.describe(reference.entity())),
            None => path.to_owned(),
        }
    }
}
