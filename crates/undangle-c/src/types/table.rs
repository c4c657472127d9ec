//! The list of every type in the process, which begins with those that are built in.

use std::alloc::Layout;
use std::ptr;
use std::sync::{LazyLock, Mutex, OnceLock, PoisonError, RwLock};

use undangle::dynamic::Descriptor;
use undangle::{Error, ErrorKind, Result};

use super::{Context, Form, Leaf, Shape, Type};
use crate::handles::UndangleType;

/// `bool`.
pub const UNDANGLE_BOOL: UndangleType = 1;
/// `int8_t`.
pub const UNDANGLE_I8: UndangleType = 2;
/// `int16_t`.
pub const UNDANGLE_I16: UndangleType = 3;
/// `int32_t`.
pub const UNDANGLE_I32: UndangleType = 4;
/// `int64_t`.
pub const UNDANGLE_I64: UndangleType = 5;
/// `uint8_t`.
pub const UNDANGLE_U8: UndangleType = 6;
/// `uint16_t`.
pub const UNDANGLE_U16: UndangleType = 7;
/// `uint32_t`.
pub const UNDANGLE_U32: UndangleType = 8;
/// `uint64_t`.
pub const UNDANGLE_U64: UndangleType = 9;
/// `float`.
pub const UNDANGLE_F32: UndangleType = 10;
/// `double`.
pub const UNDANGLE_F64: UndangleType = 11;
/// `UndangleEntity`. Scripts have the null one as nil.
pub const UNDANGLE_ENTITY: UndangleType = 12;
/// `UndangleText`. It owns nothing, so it is a field only of a type that has an accessor.
pub const UNDANGLE_TEXT: UndangleType = 13;

const BUILT_IN: [(UndangleType, &str, Leaf); 13] = [
    (UNDANGLE_BOOL, "bool", Leaf::Bool),
    (UNDANGLE_I8, "int8_t", Leaf::I8),
    (UNDANGLE_I16, "int16_t", Leaf::I16),
    (UNDANGLE_I32, "int32_t", Leaf::I32),
    (UNDANGLE_I64, "int64_t", Leaf::I64),
    (UNDANGLE_U8, "uint8_t", Leaf::U8),
    (UNDANGLE_U16, "uint16_t", Leaf::U16),
    (UNDANGLE_U32, "uint32_t", Leaf::U32),
    (UNDANGLE_U64, "uint64_t", Leaf::U64),
    (UNDANGLE_F32, "float", Leaf::F32),
    (UNDANGLE_F64, "double", Leaf::F64),
    (UNDANGLE_ENTITY, "UndangleEntity", Leaf::Entity),
    (UNDANGLE_TEXT, "UndangleText", Leaf::Text),
];

/// Types are never freed, so a host that defines them without end is stopped here.
const MAX_TYPES: usize = 1 << 20;

/// By id, from 1.
static TYPES: LazyLock<RwLock<Vec<&'static Type>>> = LazyLock::new(|| {
    let leak = |(id, name, leaf): (UndangleType, &'static str, Leaf)| {
        let ty = Type::with_shape(name, leaf.layout(), Form::Bytes, Shape::Leaf(leaf));
        &*Box::leak(Box::new(Type { id, ..ty }))
    };
    RwLock::new(BUILT_IN.map(leak).into())
});

impl Type {
    /// A type that has no hooks, no description and as yet no id.
    pub(super) fn new(descriptor: Descriptor, form: Form) -> Self {
        Self {
            id: 0,
            descriptor,
            form,
            context: Context(ptr::null_mut()),
            construct: None,
            has_destructor: false,
            shape: OnceLock::new(),
            copiers: Mutex::default(),
            stored: OnceLock::new(),
        }
    }

    pub(super) fn with_shape(name: &'static str, layout: Layout, form: Form, shape: Shape) -> Self {
        Self {
            shape: Some(shape).into(),
            ..Self::new(Descriptor::foreign(name, layout, None), form)
        }
    }

    /// Gives it an id, and keeps it for ever.
    pub(super) fn add(self) -> Result<UndangleType> {
        let mut types = TYPES.write().unwrap_or_else(PoisonError::into_inner);
        if types.len() == MAX_TYPES {
            let reason = format_args!("a process has at most {MAX_TYPES} types");
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        let id = types.len() as UndangleType + 1;
        types.push(Box::leak(Box::new(Self { id, ..self })));
        Ok(id)
    }

    pub(crate) fn find(id: UndangleType) -> Result<&'static Self> {
        let types = TYPES.read().unwrap_or_else(PoisonError::into_inner);
        let found = id.checked_sub(1).and_then(|position| types.get(position as usize));
        found.copied().ok_or_else(|| Error::invalid(format_args!("there is no type {id}")))
    }
}
