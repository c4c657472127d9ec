//! `Reflect` for the types that scripts have as strings.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use undangle_storage::Result;

use crate::__reflect_set;
use crate::reflect::{Kind, Reflect, View};
use crate::value::Value;

macro_rules! reflect_strings {
    ($($string:ty: $view:expr;)*) => {$(
        impl Reflect for $string {
            __reflect_set!();

            fn view(&self) -> View<'_> {
                $view(self)
            }

            fn schema_kind() -> Kind {
                Kind::Text
            }

            fn from_value(value: Value) -> Result<Self> {
                match value {
                    Value::Text(text) => Ok(text.into()),
                    other => Err(other.mismatch("a string")),
                }
            }

            fn blank() -> Option<Self> {
                Some(Self::default())
            }
        }
    )*};
}

reflect_strings! {
    String: View::Text;
    Box<str>: View::Text;
    Arc<str>: View::Text;
    Cow<'static, str>: View::Text;
    PathBuf: view_path;
}

/// A path that is not Unicode shows as nil. No text could be written back as the same path.
fn view_path(path: &Path) -> View<'_> {
    path.to_str().map_or(View::Nil, View::Text)
}

impl Reflect for char {
    __reflect_set!();

    fn view(&self) -> View<'_> {
        View::Char(*self)
    }

    fn schema_kind() -> Kind {
        Kind::Text
    }

    fn from_value(value: Value) -> Result<Self> {
        let letter = if let Value::Text(text) = &value { text.parse().ok() } else { None };
        letter.ok_or_else(|| value.mismatch("a string of one character"))
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }
}
