//! What can be done with a reflected type that is known only by its name.

use std::fmt;

use undangle_storage::{Cloner, Owned, Result};

use crate::access::{Access, ForeignType, RustType};
use crate::codec::Codec;
use crate::reflect::{Reflect, Schema};
use crate::value::Value;

/// A type that is known by name: one of Rust, or one that another language has described.
#[derive(Clone, Copy)]
pub struct ReflectedType {
    name: &'static str,
    /// The ways into its values.
    #[doc(hidden)]
    pub access: &'static dyn Access,
    /// `None` unless it can be saved.
    #[doc(hidden)]
    pub codec: Option<&'static dyn Codec>,
    /// `None` unless it has `Clone`.
    #[doc(hidden)]
    pub cloner: Option<Cloner>,
    /// Whether it is marked as not to be saved.
    #[doc(hidden)]
    pub is_transient: bool,
}

impl ReflectedType {
    /// `T`, under `name`, with neither serde nor `Clone`.
    #[doc(hidden)]
    pub const fn of<T: Reflect>(name: &'static str) -> Self {
        Self { name, access: RustType::<T>::ONE, codec: None, cloner: None, is_transient: false }
    }

    /// A type of another language, under `name`.
    #[doc(hidden)]
    pub const fn foreign<F: ForeignType>(name: &'static str, ty: &'static F) -> Self {
        Self { name, access: ty, codec: Some(ty), cloner: None, is_transient: false }
    }

    /// The name that scripts use.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it is made of.
    pub fn schema(&self) -> Schema {
        self.access.schema()
    }

    /// Puts the fields of `over` on top of those of `base`, as a template's overrides go. If this
    /// type is no struct, `over` replaces `base`.
    pub fn merge(&self, base: Value, over: Value) -> Value {
        let is_table = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        if over == Value::List(Vec::new()) {
            return base;
        }
        if !(self.access.is_struct() && is_table(&base) && is_table(&over)) {
            return over;
        }
        // Of two entries for one field, the later counts.
        Value::Map([base, over].into_iter().flat_map(Value::into_entries).flatten().collect())
    }

    /// The value with every field left out, if this is a Rust struct that has one. Setting its fields
    /// one by one is a faster way to [`build`](Self::build) it.
    #[inline]
    pub fn blank_struct(&self) -> Option<Box<dyn Reflect>> {
        self.access.blank_struct()
    }

    /// Builds a value of this type, as [`Reflect::from_value`] does.
    pub fn build(&self, value: Value) -> Result<Owned> {
        self.access.build(value).map_err(|error| error.in_field(self.name))
    }
}

impl fmt::Debug for ReflectedType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReflectedType").field(&self.name).finish()
    }
}

/// What the derive submits for each type at link time.
pub struct Linked {
    ty: ReflectedType,
    abilities: Abilities,
}

/// What serde's traits and `Clone` let a type do, if it has them.
type Abilities = fn() -> (Option<&'static dyn Codec>, Option<Cloner>);

impl Linked {
    /// `T`, under `name`. Only code that names the type itself can find out its `abilities`.
    pub const fn new<T: Reflect>(
        name: &'static str,
        is_transient: bool,
        abilities: Abilities,
    ) -> Self {
        Self { ty: ReflectedType { is_transient, ..ReflectedType::of::<T>(name) }, abilities }
    }
}

inventory::collect!(Linked);

/// Every derived type in the program, sorted by name, since link order must not matter.
pub fn derived_types() -> Vec<ReflectedType> {
    let complete = |&Linked { mut ty, abilities }: &Linked| {
        (ty.codec, ty.cloner) = abilities();
        ty
    };
    let mut types: Vec<_> = inventory::iter::<Linked>().map(complete).collect();
    types.sort_by_key(|ty| (ty.name, ty.access.descriptor().full_name()));
    types
}
