//! Components by name.

use std::any::Any;
use std::fmt;

use rustc_hash::FxHashMap;

use super::{Reflect, Schema, Value};
use crate::entity::grow_to;
use crate::save::Codec;
use crate::storage::{Caster, Cloner, ComponentId, Storage, TypeInfo};
use crate::{Error, ErrorKind, Result};

/// A Rust type that is known by name.
#[derive(Clone, Copy)]
pub struct ReflectedType {
    name: &'static str,
    pub(crate) info: &'static TypeInfo,
    pub(crate) caster: Caster,
    pub(crate) downcast: fn(&dyn Any) -> &dyn Reflect,
    pub(crate) downcast_mut: fn(&mut dyn Any) -> &mut dyn Reflect,
    /// `None` unless it has serde's traits.
    pub(crate) codec: Option<Codec>,
    /// `None` unless it has `Clone`.
    pub(crate) cloner: Option<Cloner>,
    pub(crate) is_transient: bool,
    schema: fn() -> Schema,
    is_struct: fn() -> bool,
    blank_struct: fn() -> Option<Box<dyn Reflect>>,
    build: fn(Value) -> Result<Box<dyn Reflect>>,
}

impl ReflectedType {
    pub(crate) const fn of<T: Reflect>(name: &'static str) -> Self {
        const OWN_TYPE: &str = "called only with a value of this type";
        Self {
            name,
            info: TypeInfo::of::<T>(),
            caster: Caster::of::<T>(),
            downcast: |value| value.downcast_ref::<T>().expect(OWN_TYPE),
            downcast_mut: |value| value.downcast_mut::<T>().expect(OWN_TYPE),
            codec: None,
            cloner: None,
            is_transient: false,
            schema: Schema::of::<T>,
            is_struct: T::is_struct,
            blank_struct: || Some(Box::new(T::is_struct().then(T::blank)??)),
            build: |value| match value {
                // An empty table asks for the default, also of an enum or a number.
                Value::List(fields) if fields.is_empty() => {
                    Ok(Box::new(T::blank().map_or_else(|| T::from_value(Value::List(fields)), Ok)?))
                }
                value => Ok(Box::new(T::from_value(value)?)),
            },
        }
    }

    /// The name that scripts use.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it is made of.
    pub fn schema(&self) -> Schema {
        (self.schema)()
    }

    /// Puts the fields of `over` on top of those of `base`, as a template's overrides go. If this
    /// type is no struct, `over` replaces `base`.
    pub fn merge(&self, base: Value, over: Value) -> Value {
        let is_table = |value: &Value| matches!(value, Value::List(_) | Value::Map(_));
        if over == Value::List(Vec::new()) {
            return base;
        }
        if !((self.is_struct)() && is_table(&base) && is_table(&over)) {
            return over;
        }
        // Of two entries for one field, the later counts.
        Value::Map([base, over].into_iter().flat_map(Value::into_entries).flatten().collect())
    }

    /// The value with every field left out, if this is a struct that has one. Setting its fields
    /// one by one is a faster way to [`build`](Self::build) it.
    #[inline]
    pub fn blank_struct(&self) -> Option<Box<dyn Reflect>> {
        (self.blank_struct)()
    }

    /// Builds a value of this type, as [`Reflect::from_value`] does.
    pub fn build(&self, value: Value) -> Result<Box<dyn Reflect>> {
        (self.build)(value).map_err(|error| error.in_field(self.name))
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
type Abilities = fn() -> (Option<Codec>, Option<Cloner>);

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

/// Every derived type in the program, sorted, since link order must not matter.
fn linked_types() -> Vec<ReflectedType> {
    let complete = |linked: &Linked| {
        let (codec, cloner) = (linked.abilities)();
        ReflectedType { codec, cloner, ..linked.ty }
    };
    let mut types: Vec<_> = inventory::iter::<Linked>().map(complete).collect();
    types.sort_by_key(|ty| (ty.name, ty.info.full_name()));
    types
}

#[derive(Default)]
pub(crate) struct Registry {
    /// More than one id means that derived types share a name. That fails when the name is used,
    /// since nobody is there to be told at link time.
    by_name: FxHashMap<Box<str>, Vec<ComponentId>>,
    by_component: Vec<Option<ReflectedType>>,
}

impl Registry {
    /// Gives every derived type its id, in the order of their names. So no id, and no order of hooks,
    /// depends on link order or on what is mentioned first.
    pub(crate) fn of_derived_types(storage: &mut Storage) -> Self {
        let mut registry = Self::default();
        for ty in linked_types() {
            if let Some(cloner) = ty.cloner {
                storage.add_cloner(cloner);
            }
            registry.insert(ty, storage.add_caster(ty.caster));
        }
        registry
    }

    pub(crate) fn add_reflected(&mut self, ty: ReflectedType, id: ComponentId) -> Result<()> {
        match self.of_component(id) {
            Some(known) if known.name == ty.name => self.find(ty.name).map(drop),
            Some(known) => {
                let reason = format!("{} is known as {:?} already", ty.info, known.name);
                Err(Error::new(ErrorKind::Duplicate, reason))
            }
            None => self.ensure_free(ty.name).map(|()| self.insert(ty, id)),
        }
    }

    fn insert(&mut self, ty: ReflectedType, id: ComponentId) {
        self.by_name.entry(ty.name.into()).or_default().push(id);
        *grow_to(&mut self.by_component, id.index(), || None) = Some(ty);
    }

    /// The name has passed [`ensure_free`](Self::ensure_free).
    pub(crate) fn add_keyed(&mut self, name: &str, id: ComponentId) {
        self.by_name.insert(name.into(), vec![id]);
    }

    pub(crate) fn ensure_free(&self, name: &str) -> Result<()> {
        if !name.starts_with(char::is_uppercase) {
            let reason =
                format_args!("a component's name must start with a capital letter: {name:?}");
            return Err(Error::invalid(reason));
        }
        let Some(ids) = self.by_name.get(name) else { return Ok(()) };
        let by = match self.of_component(ids[0]) {
            Some(ty) => format!(", by the Rust type {}", ty.info.full_name()),
            None => String::new(),
        };
        let reason = format_args!("component {name:?} is defined already{by}");
        Err(Error::new(ErrorKind::Duplicate, reason))
    }

    pub(crate) fn set_codec(&mut self, reflected: ComponentId, codec: Codec) {
        if let Some(ty) = &mut self.by_component[reflected.index()] {
            ty.codec = Some(codec);
        }
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &ReflectedType> {
        self.by_component.iter().flatten()
    }

    pub(crate) fn find(&self, name: &str) -> Result<ComponentId> {
        self.lookup(name)?
            .ok_or_else(|| Error::unknown_name("component", name, self.by_name.keys()))
    }

    /// It fails only for a name that two types have.
    pub(crate) fn lookup(&self, name: &str) -> Result<Option<ComponentId>> {
        match self.by_name.get(name).map(Vec::as_slice) {
            Some(&[id]) => Ok(Some(id)),
            Some(ids) => {
                let types = ids.iter().filter_map(|&id| self.of_component(id));
                let paths: Vec<_> = types.map(|ty| ty.info.full_name()).collect();
                let reason = format!(
                    "{name:?} names both {}; rename one with #[reflect(name = \"...\")]",
                    paths.join(" and ")
                );
                Err(Error::new(ErrorKind::Duplicate, reason))
            }
            None => Ok(None),
        }
    }

    #[inline]
    pub(crate) fn of_component(&self, id: ComponentId) -> Option<&ReflectedType> {
        self.by_component.get(id.index())?.as_ref()
    }
}
