//! `Reflect` for the standard library's types and for references.

use std::any::TypeId;
use std::collections::VecDeque;

use undangle_storage::{Component, Descriptor, Entity, Error, Ref, Result, Uid};

use crate::__reflect_set;
use crate::given::Given;
use crate::reflect::{Kind, Reflect, Schema, View};
use crate::shape::Fields;
use crate::value::{Number, Value};

macro_rules! reflect_integers {
    ($($integer:ty),*) => {$(
        impl Reflect for $integer {
            __reflect_set!();

            #[inline]
            fn view(&self) -> View<'_> {
                View::Int(*self as i128)
            }

            #[inline]
            fn try_set_number(&mut self, number: Number) -> bool {
                let Number::Int(number) = number else { return false };
                Self::try_from(number).map(|number| *self = number).is_ok()
            }

            fn schema_kind() -> Kind {
                Kind::Int
            }

            #[inline]
            fn from_value(value: Value) -> Result<Self> {
                value.as_integer().and_then(|number| number.try_into().ok()).ok_or_else(|| {
                    value.mismatch(format_args!("a whole number from {} to {}", Self::MIN, Self::MAX))
                })
            }

            fn blank() -> Option<Self> {
                Some(0)
            }
        }
    )*};
}
reflect_integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! reflect_floats {
    ($($float:ty),*) => {$(
        impl Reflect for $float {
            __reflect_set!();

            #[inline]
            fn view(&self) -> View<'_> {
                View::Float(f64::from(*self))
            }

            #[inline]
            fn try_set_number(&mut self, number: Number) -> bool {
                *self = match number {
                    Number::Int(whole) => whole as Self,
                    Number::Float(wide) if (wide as Self).is_finite() || !wide.is_finite() => wide as Self,
                    Number::Float(_) => return false,
                };
                true
            }

            fn schema_kind() -> Kind {
                Kind::Float
            }

            fn from_value(value: Value) -> Result<Self> {
                let mut result = 0.0;
                match value {
                    Value::Int(number) => Ok(number as Self),
                    Value::Float(number) if Self::try_set_number(&mut result, Number::Float(number)) => {
                        Ok(result)
                    }
                    Value::Float(_) => Err(value.mismatch(concat!("an ", stringify!($float)))),
                    _ => Err(value.mismatch("a number")),
                }
            }

            fn blank() -> Option<Self> {
                Some(0.0)
            }
        }
    )*};
}
reflect_floats!(f32, f64);

impl Reflect for bool {
    __reflect_set!();

    fn view(&self) -> View<'_> {
        View::Bool(*self)
    }

    fn schema_kind() -> Kind {
        Kind::Bool
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Bool(boolean) => Ok(boolean),
            other => Err(other.mismatch("true or false")),
        }
    }

    fn blank() -> Option<Self> {
        Some(false)
    }
}

impl Reflect for Entity {
    __reflect_set!();

    fn view(&self) -> View<'_> {
        View::Entity(*self)
    }

    fn schema_kind() -> Kind {
        Kind::Entity
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Entity(entity) => Ok(entity),
            other => Err(other.mismatch("an entity")),
        }
    }

    fn blank() -> Option<Self> {
        None
    }
}

impl<T: Component> Reflect for Ref<T> {
    __reflect_set!();

    fn view(&self) -> View<'_> {
        View::Ref((*self).into())
    }

    fn schema_kind() -> Kind {
        Kind::Ref(TypeId::of::<T>())
    }

    fn from_value(value: Value) -> Result<Self> {
        let typed = match value {
            Value::Ref(reference) => reference.downcast(),
            _ => None,
        };
        typed.ok_or_else(|| value.mismatch(format_args!("a {} component", Descriptor::of::<T>())))
    }

    fn blank() -> Option<Self> {
        None
    }
}

impl Reflect for Uid {
    __reflect_set!();

    fn view(&self) -> View<'_> {
        View::Uid(*self)
    }

    fn schema_kind() -> Kind {
        Kind::Uid
    }

    fn from_value(value: Value) -> Result<Self> {
        String::from_value(value).map(|text| text.as_str().into())
    }

    fn blank() -> Option<Self> {
        None
    }
}

impl<T: Reflect> Reflect for Option<T> {
    crate::__reflect_through!(Self::content, Self::content_mut);

    fn schema_kind() -> Kind {
        Kind::Option(Schema::of::<T>())
    }

    fn from_value(value: Value) -> Result<Self> {
        match value {
            Value::Nil => Ok(None),
            content => T::from_value(content).map(Some),
        }
    }

    fn blank() -> Option<Self> {
        Some(None)
    }

    fn content(&self) -> Option<&dyn Reflect> {
        Some(self.as_ref()?)
    }

    fn content_mut(&mut self) -> Option<&mut dyn Reflect> {
        Some(self.as_mut()?)
    }
}

impl<T: Reflect> Reflect for Box<T> {
    crate::__reflect_through!(Self::content, Self::content_mut);

    fn schema_kind() -> Kind {
        Kind::Transparent(Schema::of::<T>())
    }

    fn from_value(value: Value) -> Result<Self> {
        T::from_value(value).map(Self::new)
    }

    fn blank() -> Option<Self> {
        T::blank().map(Self::new)
    }

    fn content(&self) -> Option<&dyn Reflect> {
        Some(&**self)
    }

    fn content_mut(&mut self) -> Option<&mut dyn Reflect> {
        Some(&mut **self)
    }
}

macro_rules! list_access {
    () => {
        __reflect_set!();

        fn view(&self) -> View<'_> {
            View::List(self.len())
        }

        fn part(&self, position: usize) -> Option<&dyn Reflect> {
            Some(self.get(position)?)
        }

        fn part_mut(&mut self, position: usize) -> Option<&mut dyn Reflect> {
            Some(self.get_mut(position)?)
        }
    };
}

macro_rules! reflect_growing_lists {
    ($($List:ident: $push:ident $pop:ident),*) => {$(
        impl<T: Reflect> Reflect for $List<T> {
            list_access!();

            fn push_element(&mut self, element: Value) -> Result<()> {
                let element = T::from_value(element).map_err(|error| error.in_element(self.len()))?;
                $List::$push(self, element);
                Ok(())
            }

            fn pop_element(&mut self) -> Result<()> {
                $List::$pop(self);
                Ok(())
            }

            fn schema_kind() -> Kind {
                Kind::List(Schema::of::<T>())
            }

            fn from_value(value: Value) -> Result<Self> {
                let Value::List(elements) = value else { return Err(value.mismatch("an array")) };
                let build = |(at, element)| T::from_value(element).map_err(|error| error.in_element(at));
                elements.into_iter().enumerate().map(build).collect()
            }

            fn blank() -> Option<Self> {
                Some(Self::new())
            }
        }
    )*};
}
reflect_growing_lists!(Vec: push pop, VecDeque: push_back pop_back);

impl<T: Reflect, const N: usize> Reflect for [T; N] {
    list_access!();

    fn schema_kind() -> Kind {
        Kind::List(Schema::of::<T>())
    }

    fn from_value(value: Value) -> Result<Self> {
        Vec::from_value(value)?.try_into().map_err(|elements: Vec<T>| {
            Error::invalid(format_args!("expected {N} elements, got {}", elements.len()))
        })
    }

    fn blank() -> Option<Self> {
        (0..N).map(|_| T::blank()).collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}

macro_rules! reflect_tuple {
    ($len:literal: $($T:ident $position:tt),*) => {
        impl<$($T: Reflect),*> Reflect for ($($T,)*) {
            __reflect_set!();

            fn view(&self) -> View<'_> {
                View::List($len)
            }

            fn part(&self, position: usize) -> Option<&dyn Reflect> {
                [$(&self.$position as &dyn Reflect),*].into_iter().nth(position)
            }

            fn part_mut(&mut self, position: usize) -> Option<&mut dyn Reflect> {
                [$(&mut self.$position as &mut dyn Reflect),*].into_iter().nth(position)
            }

            fn schema_kind() -> Kind {
                Kind::Tuple(vec![$(Schema::of::<$T>()),*])
            }

            fn from_value(value: Value) -> Result<Self> {
                static FIELDS: Fields = Fields::positional("the tuple", $len);
                let mut given = Given::of_struct(&FIELDS, value)?;
                Ok(($(given.take::<$T>($position)?,)*))
            }

            fn blank() -> Option<Self> {
                Some(($($T::blank()?,)*))
            }
        }
    };
}
reflect_tuple!(2: A 0, B 1);
reflect_tuple!(3: A 0, B 1, C 2);
reflect_tuple!(4: A 0, B 1, C 2, D 3);
