//! The logic behind `#[derive(Reflect)]`, so that the macro writes little but names.
#![allow(missing_docs, reason = "hidden, and called only by generated code")]

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_storage::{Cloner, Result};

use crate::codec::{Codec, codec_of};
pub use crate::given::Given;
use crate::reflect::{Reflect, Schema, View};
pub use crate::types::Linked;

/// All that the derive does with a field. Each use names the field's type in the same way, so one that
/// is not `Reflect` gives a single error, which points at it.
pub trait FieldType: Reflect + Sized {
    #[inline]
    fn lend(&self) -> &dyn Reflect {
        self
    }

    #[inline]
    fn lend_mut(&mut self) -> &mut dyn Reflect {
        self
    }

    #[inline]
    fn show(&self) -> View<'_> {
        self.view()
    }

    fn given(given: &mut Given, position: usize) -> Result<Self> {
        given.take(position)
    }

    fn left_out() -> Option<Self> {
        Self::blank()
    }

    fn schema() -> Schema {
        Schema::of::<Self>()
    }
}

impl<T: Reflect> FieldType for T {}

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
    fn codec(&self) -> Option<&'static dyn Codec>;
}

impl<T: Reflect + Serialize + DeserializeOwned> HasSerde for Probe<T> {
    fn codec(&self) -> Option<&'static dyn Codec> {
        Some(codec_of::<T>())
    }
}

pub trait LacksSerde {
    fn codec(&self) -> Option<&'static dyn Codec> {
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

/// Makes the way to a field one of the functions that `__reflect_through` takes.
pub fn lending<T, F: Reflect>(field: fn(&T) -> &F) -> impl Fn(&T) -> Option<&dyn Reflect> {
    move |value| Some(field(value))
}

pub fn lending_mut<T, F: Reflect>(
    field: fn(&mut T) -> &mut F,
) -> impl Fn(&mut T) -> Option<&mut dyn Reflect> {
    move |value| Some(field(value))
}
