//! The types that the host defines and describes, and the ways into their values.
//!
//! A type lasts as long as the process. Its *shape* says what scripts and saves see of it, and its
//! *form* how that is reached: at offsets in its bytes, or through a function of the host's.

mod data;
mod define;
mod leaf;
mod lens;
mod place;
mod stored;
mod table;

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Mutex, OnceLock};

use undangle::dynamic::{Descriptor, Owned};
use undangle::reflect::{Described, Fields, Kind, Schema};
use undangle::{Error, Result};

pub use self::data::UndangleData;
pub use self::define::{UndangleAccess, UndangleAccessor, UndangleConstruct, UndangleCopy};
use self::leaf::Leaf;
pub(crate) use self::lens::Visit;
use self::stored::{Copier, Stored};
use crate::arguments::null;
use crate::handles::UndangleType;
use crate::status::call_host;

/// A type of the host's, or one that is built in.
pub(crate) struct Type {
    pub(crate) id: UndangleType,
    pub(crate) descriptor: Descriptor,
    form: Form,
    context: Context,
    construct: UndangleConstruct,
    has_destructor: bool,
    /// `None` once the type has been used with no description.
    shape: OnceLock<Option<Shape>>,
    /// Each function that some world copies its values with.
    copiers: Mutex<Vec<&'static Copier>>,
    stored: OnceLock<Stored>,
}

/// How the parts of a value are reached.
#[derive(Clone, Copy)]
enum Form {
    /// They lie at offsets in its bytes.
    Bytes,
    Accessed(UndangleAccessor),
    /// It has no layout, and occurs only inside what is accessed.
    Abstract,
}

/// What the host's hooks are given back.
#[derive(Clone, Copy)]
struct Context(*mut c_void);

// SAFETY: the header says that hooks are called on whichever thread uses a world.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// What scripts and saves see of a type.
#[derive(Clone, Copy)]
enum Shape {
    Leaf(Leaf),
    Array(&'static Type, usize),
    List(&'static Type),
    Optional(&'static Type),
    Struct(&'static Fields, &'static [Field]),
}

/// A field of a struct, whose name is in its [`Fields`].
struct Field {
    ty: &'static Type,
    offset: usize,
}

impl Type {
    pub(crate) fn size(&self) -> usize {
        self.descriptor.layout().size()
    }

    /// Fails unless C can hold a value of it, and believes it to have its size.
    pub(crate) fn ensure_size(&self, size: usize) -> Result<()> {
        let Self { descriptor, .. } = self;
        match self.form {
            Form::Abstract => Err(Error::invalid(format_args!(
                "{descriptor} can be reached only through an accessor"
            ))),
            _ if size == self.size() => Ok(()),
            _ => Err(Error::invalid(format_args!(
                "{descriptor} has {} bytes, and not {size}",
                self.size()
            ))),
        }
    }

    /// The address of a value of it, unless that is null or has another size.
    pub(crate) fn check_value(&self, value: *mut c_void, size: usize) -> Result<NonNull<u8>> {
        self.ensure_size(size)?;
        NonNull::new(value.cast()).ok_or_else(|| null(&format!("the {}", self.descriptor)))
    }

    fn shape(&self) -> Result<Shape> {
        let shape = self.shape.get().copied().flatten();
        shape.ok_or_else(|| Error::invalid(format_args!("{} is not described", self.descriptor)))
    }

    /// Makes its default value.
    fn blank(&'static self) -> Result<Owned> {
        let make = |value: NonNull<u8>| match (self.construct, self.form) {
            (Some(construct), _) => {
                // SAFETY: the hook is this type's, and is given room for a value.
                call_host(|| unsafe { construct(self.context.0, value.as_ptr().cast()) })
            }
            (None, Form::Bytes) => Ok(()),
            (None, _) => Err(Error::invalid(format_args!("{} has no default", self.descriptor))),
        };
        // SAFETY: the header asks that the hook builds a value, and that zeros are one if it has none.
        unsafe { Owned::make(&self.descriptor, make) }
    }
}

impl Described for Type {
    fn kind(&self) -> Kind {
        match self.shape() {
            Err(_) => Kind::Any,
            Ok(Shape::Leaf(leaf)) => leaf.kind(),
            Ok(Shape::Array(element, _) | Shape::List(element)) => {
                Kind::List(Schema::foreign(element))
            }
            Ok(Shape::Optional(content)) => Kind::Option(Schema::foreign(content)),
            Ok(Shape::Struct(names, fields)) => {
                Kind::Struct(names, fields.iter().map(|it| Schema::foreign(it.ty)).collect())
            }
        }
    }
}
