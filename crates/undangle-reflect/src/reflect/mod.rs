//! The [`Reflect`] trait.

mod copy;
mod macros;
mod schema;

use std::any::Any;

use undangle_storage::{AnyRef, Component, Entity, Error, Owned, Result, Uid};

pub use self::macros::content_of;
pub use self::schema::{Described, Kind, Schema};
use crate::shape::{Enum, Fields};
use crate::value::{Number, Value};

/// A type that scripts and tools can look inside. Derive it.
///
/// It is there for numbers, `NonZero` ones too, `bool`, `char`, `String`, `Box<str>`, `Arc<str>`,
/// `Cow<'static, str>`, `PathBuf`, `Duration`, `a..b` and `a..=b`, [`Entity`], `Ref`, [`Uid`], `Option`,
/// `Box`, `Vec`, `VecDeque`, arrays, tuples of up to 4, std's and this crate's maps and sets and,
/// with the `glam034` feature, glam's vectors. Scripts have a `Duration` as seconds, and a range as
/// its `start` and its `stop`.
///
/// ```
/// # use undangle::prelude::*;
/// use std::{ops::RangeInclusive, path::PathBuf, time::Duration};
///
/// #[derive(Reflect)]
/// struct Weapon { key: char, icon: PathBuf, cooldown: Duration, damage: RangeInclusive<u32> }
/// ```
///
/// The hidden methods are not a stable API, so a game should not implement it by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Reflect`, so scripts and tools cannot look inside it",
    label = "not `Reflect`",
    note = "derive `Reflect` for it if it is yours; otherwise hide the field with `#[reflect(skip)]`"
)]
pub trait Reflect: Any + Send + Sync + IntoOwned {
    /// What this value is now. An `Option` shows as its content, or as [`View::Nil`].
    fn view(&self) -> View<'_>;

    /// A field of a struct or of an enum's current variant, or an element of a list.
    fn part(&self, _position: usize) -> Option<&dyn Reflect> {
        None
    }

    /// As [`part`](Self::part), mutably.
    fn part_mut(&mut self, _position: usize) -> Option<&mut dyn Reflect> {
        None
    }

    /// A shortcut for the [`view`](Self::view) of a struct's field, by the bytes of its name. If it
    /// returns `None`, [`part`](Self::part) may still find one.
    fn try_view_field(&self, _name: &[u8]) -> Option<View<'_>> {
        None
    }

    /// The same for [`part_mut`](Self::part_mut).
    fn try_field_mut(&mut self, _name: &[u8]) -> Option<&mut dyn Reflect> {
        None
    }

    /// Replaces a [`part`](Self::part), also one that cannot be borrowed mutably, or fails and changes
    /// nothing.
    fn set_part(&mut self, position: usize, value: Value) -> Result<()> {
        self.part_mut(position).ok_or_else(|| Error::invalid("it cannot be written"))?.set(value)
    }

    /// Replaces the whole value, or fails and changes nothing.
    fn set(&mut self, value: Value) -> Result<()>;

    /// A shortcut for [`set`](Self::set) with a number, which builds no value and no error. If it
    /// returns false, nothing has changed, and `set` may still succeed.
    fn try_set_number(&mut self, _number: Number) -> bool {
        false
    }

    /// Appends to a list that can grow.
    fn push_element(&mut self, _element: Value) -> Result<()> {
        Err(fixed_length())
    }

    /// Drops the last element of a list that can shrink.
    fn pop_element(&mut self) -> Result<()> {
        Err(fixed_length())
    }

    /// The entries of a map. A set is a map to `true`.
    fn entries(&self) -> Vec<(&dyn Reflect, &dyn Reflect)> {
        Vec::new()
    }

    /// What a map has under `key`. It fails if that is not of its keys' type.
    fn value_at(&self, _key: &Value) -> Result<Option<&dyn Reflect>> {
        Err(no_map())
    }

    /// As [`value_at`](Self::value_at), mutably. A set has nothing to lend.
    fn value_at_mut(&mut self, _key: &Value) -> Option<&mut dyn Reflect> {
        None
    }

    /// Sets what a map has under `key`, or with nil removes it.
    fn set_entry(&mut self, _key: Value, _value: Value) -> Result<()> {
        Err(no_map())
    }

    /// Builds a value. Fields that are left out come from the type's `Default` if it has one, and
    /// are otherwise zero, empty or `None`; a reference cannot be left out.
    fn from_value(value: Value) -> Result<Self>
    where
        Self: Sized;

    /// The value of a field of this type that was left out.
    #[doc(hidden)]
    fn blank() -> Option<Self>
    where
        Self: Sized;

    #[doc(hidden)]
    fn schema_kind() -> Kind
    where
        Self: Sized;

    #[doc(hidden)]
    fn is_struct() -> bool
    where
        Self: Sized,
    {
        false
    }

    /// What a `Some` or a `Box` holds.
    #[doc(hidden)]
    fn content(&self) -> Option<&dyn Reflect> {
        None
    }

    #[doc(hidden)]
    fn content_mut(&mut self) -> Option<&mut dyn Reflect> {
        None
    }
}

fn fixed_length() -> Error {
    Error::invalid("its length is fixed")
}

fn no_map() -> Error {
    Error::invalid("it is no map")
}

impl dyn Reflect {
    /// This value, or the content of this `Option`, if that is a `T`.
    #[inline]
    pub fn downcast_ref<T: Reflect>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref().or_else(|| self.content()?.downcast_ref())
    }

    /// As `downcast_ref`, mutably.
    #[inline]
    pub fn downcast_mut<T: Reflect>(&mut self) -> Option<&mut T> {
        if (self as &dyn Any).is::<T>() {
            return (self as &mut dyn Any).downcast_mut();
        }
        self.content_mut()?.downcast_mut()
    }

    /// The type of this value, or of the content of this `Option`.
    #[inline]
    pub fn content_type(&self) -> std::any::TypeId {
        self.content().map_or_else(|| (self as &dyn Any).type_id(), Self::content_type)
    }
}

/// What a reflected value is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum View<'a> {
    /// `None`.
    Nil,
    /// A `bool`.
    Bool(bool),
    /// Any integer.
    Int(i128),
    /// An `f32` or an `f64`.
    Float(f64),
    /// A `String`, or another kind of text.
    Text(&'a str),
    /// A `char`, which scripts have as text.
    Char(char),
    /// A handle.
    Entity(Entity),
    /// A `Ref`.
    Ref(AnyRef),
    /// An id, which scripts have as text.
    Uid(Uid),
    /// A `Vec`, an array or a tuple, with its length.
    List(usize),
    /// A map or a set, with its length.
    Map(usize),
    /// A struct.
    Struct(&'static Fields),
    /// An enum, with the position of its current variant.
    Enum(&'static Enum, usize),
}

impl View<'_> {
    /// The number. It is `None` for anything else, and for a whole number that is too large.
    #[inline(always)]
    pub fn as_number(self) -> Option<Number> {
        match self {
            Self::Float(number) => Some(Number::Float(number)),
            Self::Int(number) => number.try_into().ok().map(Number::Int),
            _ => None,
        }
    }
}

/// Lets a `Box<dyn Reflect>` be given to storage.
pub trait IntoOwned {
    fn into_owned(self: Box<Self>) -> Owned;
}

impl<T: Component> IntoOwned for T {
    fn into_owned(self: Box<Self>) -> Owned {
        Owned::new(self)
    }
}

impl From<Box<dyn Reflect>> for Owned {
    #[inline]
    fn from(value: Box<dyn Reflect>) -> Self {
        <dyn Reflect>::into_owned(value)
    }
}
