//! Tuples as the arguments of a call, in either direction.

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle::reflect::Value;
use undangle::{Result, World};

/// What a host function takes from a script: a tuple of up to 8 serde types. An argument that may
/// be left out is an `Option`.
pub trait FromArguments: sealed::Read {}

/// What the host gives to a script function: a tuple of up to 8 serde types, or a `Vec` of values.
pub trait IntoArguments: sealed::Write {}

impl IntoArguments for Vec<Value> {}

impl sealed::Write for Vec<Value> {
    fn write(&self) -> Result<Vec<Value>> {
        Ok(self.clone())
    }
}

pub(crate) mod sealed {
    use super::{Result, Value, World};

    pub trait Read: Sized {
        const COUNT: usize;

        /// `argument` gives the one at a position from 0.
        fn read(world: &World, argument: impl FnMut(usize) -> Result<Value>) -> Result<Self>;
    }

    pub trait Write {
        fn write(&self) -> Result<Vec<Value>>;
    }
}

#[inline]
fn read_one<T: DeserializeOwned>(
    world: &World,
    position: usize,
    value: Result<Value>,
) -> Result<T> {
    let context =
        |error: undangle::Error| error.context(format_args!("bad argument {}", position + 1));
    value.and_then(|value| value.read(world)).map_err(context)
}

macro_rules! implement_arguments {
    ($($T:ident $position:tt),*) => {
        impl<$($T: DeserializeOwned),*> FromArguments for ($($T,)*) {}
        impl<$($T: Serialize),*> IntoArguments for ($($T,)*) {}

        impl<$($T: DeserializeOwned),*> sealed::Read for ($($T,)*) {
            const COUNT: usize = <[usize]>::len(&[$($position),*]);

            #[inline]
            #[allow(unused_mut, unused_variables, reason = "the empty tuple")]
            fn read(world: &World, mut argument: impl FnMut(usize) -> Result<Value>) -> Result<Self> {
                Ok(($(read_one::<$T>(world, $position, argument($position))?,)*))
            }
        }

        impl<$($T: Serialize),*> sealed::Write for ($($T,)*) {
            fn write(&self) -> Result<Vec<Value>> {
                Ok(vec![$(Value::from_serde(&self.$position)?),*])
            }
        }
    };
}
implement_arguments!();
implement_arguments!(A 0);
implement_arguments!(A 0, B 1);
implement_arguments!(A 0, B 1, C 2);
implement_arguments!(A 0, B 1, C 2, D 3);
implement_arguments!(A 0, B 1, C 2, D 3, E 4);
implement_arguments!(A 0, B 1, C 2, D 3, E 4, F 5);
implement_arguments!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
implement_arguments!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
