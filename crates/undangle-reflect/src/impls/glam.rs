//! `Reflect` for glam's vectors and quaternions, as structs with the fields x, y, z and w.

use undangle_storage::Result;

use crate::given::Given;
use crate::reflect::{Kind, Reflect, Schema, View};
use crate::shape::Fields;
use crate::value::Value;

fn describe_component<T: Reflect>(_: &T) -> Schema {
    Schema::of::<T>()
}

macro_rules! reflect_vectors {
    ($fields:tt for $($vector:ident),*) => {
        $(reflect_vectors!(@one $vector $fields);)*
    };
    (@one $vector:ident [$($position:literal $field:ident),*]) => {
        const _: () = {
            static FIELDS: Fields = Fields::named(stringify!($vector), &[$(stringify!($field)),*]);

            impl Reflect for glam::$vector {
                crate::__reflect_set!();

                #[inline]
                fn view(&self) -> View<'_> {
                    View::Struct(&FIELDS)
                }

                #[inline]
                fn part(&self, position: usize) -> Option<&dyn Reflect> {
                    match position {
                        $($position => Some(&self.$field),)*
                        _ => None,
                    }
                }

                #[inline]
                fn part_mut(&mut self, position: usize) -> Option<&mut dyn Reflect> {
                    match position {
                        $($position => Some(&mut self.$field),)*
                        _ => None,
                    }
                }

                fn schema_kind() -> Kind {
                    Kind::Struct(&FIELDS, vec![$(describe_component(&Self::default().$field)),*])
                }

                fn from_value(value: Value) -> Result<Self> {
                    Given::of_struct(&FIELDS, value)?.over(Self::default())
                }

                fn is_struct() -> bool {
                    true
                }

                fn blank() -> Option<Self> {
                    Some(Self::default())
                }
            }
        };
    };
}

reflect_vectors!([0 x, 1 y] for Vec2, DVec2, IVec2, UVec2);
reflect_vectors!([0 x, 1 y, 2 z] for Vec3, Vec3A, DVec3, IVec3, UVec3);
reflect_vectors!([0 x, 1 y, 2 z, 3 w] for Vec4, DVec4, IVec4, UVec4, Quat, DQuat);
