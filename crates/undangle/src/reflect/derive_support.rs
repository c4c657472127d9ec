//! The logic behind `#[derive(Reflect)]`, so that the macro writes little but names.
#![allow(missing_docs, reason = "hidden, and called only by generated code")]

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use super::registry::Linked;
use super::{Enum, Fields, Reflect, Value, View};
use crate::save::Codec;
use crate::storage::Cloner;
use crate::{Error, Result};

/// The fields that a [`Value`] gives for one struct or variant.
pub struct Given {
    fields: &'static Fields,
    values: Vec<Option<Value>>,
    /// Set for a variant, whose name belongs in the path of an error.
    is_variant: bool,
}

impl Given {
    pub fn of_struct(fields: &'static Fields, value: Value) -> Result<Self> {
        let mut values = vec![None; fields.len()];
        for (key, value) in value.into_entries()? {
            values[fields.position_of_key(&key)?] = Some(value);
        }
        Ok(Self { fields, values, is_variant: false })
    }

    /// Also returns which variant the value names.
    pub fn of_enum(shape: &'static Enum, value: Value) -> Result<(usize, Self)> {
        let (name, content) = value.into_variant()?;
        let variant = shape.position(&name)?;
        let fields = &shape.variants()[variant];
        let content = match content {
            Some(content) if fields.is_wrapper() => Value::List(vec![content]),
            Some(content) => content,
            None => Value::List(Vec::new()),
        };
        let given = Self::of_struct(fields, content).map_err(|error| error.in_field(&name))?;
        Ok((variant, Self { is_variant: true, ..given }))
    }

    pub fn take<T: Reflect>(&mut self, position: usize) -> Result<T> {
        let built = match self.values[position].take() {
            Some(value) => T::from_value(value),
            None => {
                T::blank().ok_or_else(|| Error::invalid("it has no default, so it must be given"))
            }
        };
        built.map_err(|error| match self.is_variant {
            false => self.fields.blame(position, error),
            true if self.fields.is_wrapper() => error.in_field(self.fields.owner()),
            true => self.fields.blame(position, error).in_field(self.fields.owner()),
        })
    }

    /// Writes the fields over `base`, and those of nested structs over what `base` has there.
    pub fn over<T: Reflect>(self, mut base: T) -> Result<T> {
        self.patch(&mut base)?;
        Ok(base)
    }

    fn patch(self, target: &mut dyn Reflect) -> Result<()> {
        for (position, value) in self.values.into_iter().enumerate() {
            let (Some(value), Some(field)) = (value, target.part_mut(position)) else { continue };
            let written = match (field.view(), &value) {
                (View::Struct(inner), Value::List(_) | Value::Map(_)) => {
                    Self::of_struct(inner, value).and_then(|given| given.patch(field))
                }
                _ => field.set(value),
            };
            written.map_err(|error| self.fields.blame(position, error))?;
        }
        Ok(())
    }
}

/// `(&Probe::<T>::NEW).default_value()` is `T`'s default if it has one. Method lookup tries
/// [`HasDefault`] first, and reaches [`LacksDefault`] only by adding a reference.
pub struct Probe<T>(PhantomData<T>);

impl<T> Probe<T> {
    pub const NEW: Self = Self(PhantomData);
}

pub trait HasDefault<T> {
    fn default_value(&self) -> Option<T>;
}

impl<T: Default> HasDefault<T> for Probe<T> {
    fn default_value(&self) -> Option<T> {
        Some(T::default())
    }
}

pub trait LacksDefault<T> {
    fn default_value(&self) -> Option<T> {
        None
    }
}

impl<T> LacksDefault<T> for &Probe<T> {}

/// The same for serde's traits.
pub trait HasSerde {
    fn codec(&self) -> Option<Codec>;
}

impl<T: Reflect + Serialize + DeserializeOwned> HasSerde for Probe<T> {
    fn codec(&self) -> Option<Codec> {
        Some(Codec::of::<T>())
    }
}

pub trait LacksSerde {
    fn codec(&self) -> Option<Codec> {
        None
    }
}

impl<T> LacksSerde for &Probe<T> {}

/// The same for `Clone`.
pub trait HasClone {
    fn cloner(&self) -> Option<Cloner>;
}

impl<T: Reflect + Clone> HasClone for Probe<T> {
    fn cloner(&self) -> Option<Cloner> {
        Some(Cloner::of::<T>())
    }
}

pub trait LacksClone {
    fn cloner(&self) -> Option<Cloner> {
        None
    }
}

impl<T> LacksClone for &Probe<T> {}

pub fn content_of<T>(content: Option<T>) -> Result<T> {
    content.ok_or_else(|| Value::Nil.mismatch("a table"))
}

/// For a type that shows as the content that these two functions lend, or as nil if it has none.
#[doc(hidden)]
#[macro_export]
macro_rules! __reflect_through {
    ($content:expr, $content_mut:expr) => {
        $crate::__reflect_set!();

        fn view(&self) -> $crate::reflect::View<'_> {
            $content(self).map_or($crate::reflect::View::Nil, $crate::Reflect::view)
        }

        fn part(&self, position: usize) -> Option<&dyn $crate::Reflect> {
            $content(self)?.part(position)
        }

        fn part_mut(&mut self, position: usize) -> Option<&mut dyn $crate::Reflect> {
            $content_mut(self)?.part_mut(position)
        }

        fn push_element(&mut self, element: $crate::reflect::Value) -> $crate::Result<()> {
            $crate::__derive::content_of($content_mut(self))?.push_element(element)
        }

        fn pop_element(&mut self) -> $crate::Result<()> {
            $crate::__derive::content_of($content_mut(self))?.pop_element()
        }

        fn entries(&self) -> ::std::vec::Vec<(&dyn $crate::Reflect, &dyn $crate::Reflect)> {
            $content(self).map($crate::Reflect::entries).unwrap_or_default()
        }

        fn value_at(
            &self,
            key: &$crate::reflect::Value,
        ) -> $crate::Result<Option<&dyn $crate::Reflect>> {
            $crate::__derive::content_of($content(self))?.value_at(key)
        }

        fn value_at_mut(
            &mut self,
            key: &$crate::reflect::Value,
        ) -> Option<&mut dyn $crate::Reflect> {
            $content_mut(self)?.value_at_mut(key)
        }

        fn set_entry(
            &mut self,
            key: $crate::reflect::Value,
            value: $crate::reflect::Value,
        ) -> $crate::Result<()> {
            $crate::__derive::content_of($content_mut(self))?.set_entry(key, value)
        }
    };
}

/// Makes the way to a field one of the functions that the macro above takes.
pub fn lending<T, F: Reflect>(field: fn(&T) -> &F) -> impl Fn(&T) -> Option<&dyn Reflect> {
    move |value| Some(field(value))
}

pub fn lending_mut<T, F: Reflect>(
    field: fn(&mut T) -> &mut F,
) -> impl Fn(&mut T) -> Option<&mut dyn Reflect> {
    move |value| Some(field(value))
}
