//! What a reflected type is made of, with no value at hand.

use std::any::TypeId;
use std::hash::{Hash, Hasher};
use std::{fmt, ptr};

use super::Reflect;
use crate::shape::{Enum, Fields};

/// A reflected type. Its parts are described only when asked for, so a type may contain itself:
/// whoever walks one stops at a schema that is equal to an earlier one.
///
/// ```
/// use undangle::prelude::*;
/// use undangle::reflect::{Kind, Schema};
///
/// #[derive(Reflect)]
/// struct Node { children: Vec<Node> }
///
/// let node = Schema::of::<Node>();
/// let Kind::Struct(_, fields) = node.kind() else { unreachable!() };
/// assert!(matches!(fields[0].kind(), Kind::List(child) if child == node));
/// ```
#[derive(Clone, Copy)]
pub struct Schema(Source);

#[derive(Clone, Copy)]
enum Source {
    Rust(TypeId, fn() -> Kind),
    Foreign(&'static dyn Described),
}

/// A type that is described at run time. Its address tells it from all others.
pub trait Described: Sync {
    /// What it is made of.
    fn kind(&self) -> Kind;
}

impl Schema {
    /// The schema of `T`.
    pub const fn of<T: Reflect>() -> Self {
        Self(Source::Rust(TypeId::of::<T>(), T::schema_kind))
    }

    /// The schema of a type of another language.
    pub const fn foreign(ty: &'static dyn Described) -> Self {
        Self(Source::Foreign(ty))
    }

    /// Which Rust type it is. All foreign types share one id.
    pub fn id(&self) -> TypeId {
        match self.0 {
            Source::Rust(id, _) => id,
            Source::Foreign(_) => TypeId::of::<dyn Described>(),
        }
    }

    /// What it is made of.
    pub fn kind(&self) -> Kind {
        match self.0 {
            Source::Rust(_, kind) => kind(),
            Source::Foreign(ty) => ty.kind(),
        }
    }

    fn identity(&self) -> (TypeId, usize) {
        match self.0 {
            Source::Rust(id, _) => (id, 0),
            Source::Foreign(ty) => (self.id(), ptr::from_ref(ty).addr()),
        }
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Schema {}

impl Hash for Schema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({self})")
    }
}

/// What a reflected type is, as a [`View`](super::View) says what a value is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// A [`Value`](crate::Value), which may hold anything.
    Any,
    /// A `bool`.
    Bool,
    /// Any integer.
    Int,
    /// An `f32` or an `f64`.
    Float,
    /// A `String`.
    Text,
    /// A handle.
    Entity,
    /// A `Ref` to a component of this type, which need not be reflected.
    Ref(TypeId),
    /// An id.
    Uid,
    /// An `Option` of this.
    Option(Schema),
    /// A `Box` or a transparent struct, which shows as this.
    Transparent(Schema),
    /// A `Vec`, a `VecDeque` or an array of these.
    List(Schema),
    /// A tuple.
    Tuple(Vec<Schema>),
    /// A map, with its keys and its values.
    Map(Schema, Schema),
    /// A set of these.
    Set(Schema),
    /// A struct, with the type of each field.
    Struct(&'static Fields, Vec<Schema>),
    /// An enum, with the type of each field of each variant.
    Enum(&'static Enum, Vec<Vec<Schema>>),
}

/// The whole type on one line: `{hp: int, foe: entity?}`. It is equal for types that are defined alike.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(*self, &mut Vec::new()))
    }
}

/// Describes a type. A struct or an enum that has been `met` already is only numbered.
fn describe(schema: Schema, met: &mut Vec<Schema>) -> String {
    let kind = schema.kind();
    if matches!(kind, Kind::Struct(..) | Kind::Enum(..) | Kind::Transparent(_)) {
        if let Some(position) = met.iter().position(|&it| it == schema) {
            return format!("#{position}");
        }
        met.push(schema);
    }
    match kind {
        Kind::Any => "any".to_owned(),
        Kind::Bool => "bool".to_owned(),
        Kind::Int => "int".to_owned(),
        Kind::Float => "float".to_owned(),
        Kind::Text => "text".to_owned(),
        Kind::Entity => "entity".to_owned(),
        Kind::Ref(_) => "component".to_owned(),
        Kind::Uid => "uid".to_owned(),
        Kind::Option(content) => format!("{}?", describe(content, met)),
        Kind::Transparent(content) => describe(content, met),
        Kind::List(element) | Kind::Set(element) => format!("[{}]", describe(element, met)),
        Kind::Map(key, value) => format!("[{}: {}]", describe(key, met), describe(value, met)),
        Kind::Tuple(parts) => describe_parts(&[], parts, met),
        Kind::Struct(fields, parts) => describe_parts(fields.names(), parts, met),
        Kind::Enum(shape, variants) => {
            let variants = shape.variants().iter().zip(variants).map(|(fields, parts)| {
                format!("{}{}", fields.owner(), describe_parts(fields.names(), parts, met))
            });
            format!("({})", Vec::from_iter(variants).join(" | "))
        }
    }
}

fn describe_parts(names: &[&str], parts: Vec<Schema>, met: &mut Vec<Schema>) -> String {
    let parts = parts.into_iter().enumerate().map(|(position, part)| match names.get(position) {
        Some(name) => format!("{name}: {}", describe(part, met)),
        None => describe(part, met),
    });
    format!("{{{}}}", Vec::from_iter(parts).join(", "))
}
