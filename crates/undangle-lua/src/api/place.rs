//! Where a Rust value is: a component or a resource, and the steps from there.
//!
//! A place holds no pointer. It is followed anew, with every check, at each access.

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::{Enum, Fields, Value, View};
use undangle::{Error, ErrorKind, Reflect, Result, World};

#[derive(Clone)]
pub(crate) struct Place {
    root: Root,
    path: SmallVec<[Step; 2]>,
    /// The keys of the maps on the way.
    keys: Vec<Value>,
}

#[derive(Clone, Copy)]
enum Root {
    Component(AnyRef),
    Resource(ComponentId),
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

    pub(super) fn join(&self, steps: &[Step]) -> Self {
        let path = self.path.iter().chain(steps).copied().collect();
        Self { root: self.root, path, keys: self.keys.clone() }
    }

    pub(super) fn join_entry(&self, key: Value) -> Self {
        let mut place = self.join(&[Step::Entry(self.keys.len())]);
        place.keys.push(key);
        place
    }

    pub(super) fn reference(&self) -> Option<AnyRef> {
        match self.root {
            Root::Component(reference) => Some(reference),
            Root::Resource(_) => None,
        }
    }

    pub(super) fn last_step(&self) -> Option<Step> {
        self.path.last().copied()
    }

    #[inline]
    pub(crate) fn get<'w>(&self, world: &'w World) -> Result<&'w dyn Reflect> {
        let mut value = match self.root {
            Root::Component(reference) => world.reflect(reference)?,
            Root::Resource(id) => world.reflect_resource(id)?,
        };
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
        let component = match self.root {
            Root::Component(reference) => world.component_of_reference(reference),
            Root::Resource(id) => Some(id),
        };
        let error = self.path.iter().rev().fold(error, |error, step| step.blame(error));
        error.in_field(component.map(|id| world.component_name(id)).unwrap_or_default())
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
