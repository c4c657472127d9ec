//! The names of components, and what else is known of each beside its values.

use rustc_hash::FxHashMap;
#[cfg(feature = "reflect")]
use undangle_reflect::ReflectedType;
use undangle_storage::{ComponentId, Error, ErrorKind, Result, Storage, grow_to};

/// The components that have a name, and those that are marked.
#[derive(Default)]
pub(crate) struct Registry {
    /// More than one id means that derived types share a name. That fails when the name is used,
    /// since nobody is there to be told at link time.
    by_name: FxHashMap<Box<str>, Vec<ComponentId>>,
    by_component: Vec<Entry>,
}

/// What is known of one component.
#[derive(Default)]
pub(crate) struct Entry {
    /// The name that lasts from one program to the next.
    pub(crate) name: Option<Box<str>>,
    /// The full name of its type, if it has that and a name.
    pub(crate) type_name: Option<&'static str>,
    /// The position of the extension whose keys it holds.
    pub(crate) owner: Option<usize>,
    pub(crate) is_transient: bool,
    #[cfg(feature = "reflect")]
    pub(crate) reflected: Option<ReflectedType>,
}

impl Registry {
    /// Gives every derived type its id, in the order of their names. So no id, and no order of hooks,
    /// depends on link order or on what is mentioned first.
    #[cfg_attr(not(feature = "reflect"), allow(unused_mut, unused_variables))]
    pub(crate) fn of_derived_types(storage: &mut Storage) -> Self {
        let mut registry = Self::default();
        #[cfg(feature = "reflect")]
        for ty in undangle_reflect::derived_types() {
            registry.add_reflected(ty, storage.register(ty.access.descriptor()));
            if let Some(cloner) = ty.cloner {
                storage.add_cloner(cloner);
            }
        }
        registry
    }

    #[inline]
    pub(crate) fn get(&self, id: ComponentId) -> Option<&Entry> {
        self.by_component.get(id.index())
    }

    pub(crate) fn entry(&mut self, id: ComponentId) -> &mut Entry {
        grow_to(&mut self.by_component, id.index(), Entry::default)
    }

    pub(crate) fn name(&self, id: ComponentId) -> Option<&str> {
        self.get(id)?.name.as_deref()
    }

    /// Every name, in no particular order.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(|name| &**name)
    }

    /// The position of the extension that has defined a component.
    #[inline]
    pub(crate) fn owner(&self, id: ComponentId) -> Option<usize> {
        self.get(id)?.owner
    }

    /// Gives a component a name, even one that another has.
    pub(crate) fn add(&mut self, name: &str, id: ComponentId) -> &mut Entry {
        self.by_name.entry(name.into()).or_default().push(id);
        let entry = self.entry(id);
        entry.name = Some(name.into());
        entry
    }

    /// Fails unless a new component may have this name.
    pub(crate) fn ensure_free(&self, name: &str) -> Result<()> {
        if !name.starts_with(char::is_uppercase) {
            let reason =
                format_args!("a component's name must start with a capital letter: {name:?}");
            return Err(Error::invalid(reason));
        }
        let Some(ids) = self.by_name.get(name) else { return Ok(()) };
        let by = match self.type_name(ids[0]) {
            Some(path) => format!(", by the host's type {path}"),
            None => String::new(),
        };
        let reason = format_args!("component {name:?} is defined already{by}");
        Err(Error::new(ErrorKind::Duplicate, reason))
    }

    /// The component called `name`. The error suggests the nearest.
    pub(crate) fn find(&self, name: &str) -> Result<ComponentId> {
        self.lookup(name)?
            .ok_or_else(|| Error::unknown_name("component", name, self.by_name.keys()))
    }

    /// The component called `name`, if any. It fails only for a name that two types have.
    pub(crate) fn lookup(&self, name: &str) -> Result<Option<ComponentId>> {
        match self.by_name.get(name).map(Vec::as_slice) {
            Some(&[id]) => Ok(Some(id)),
            Some(ids) => {
                let paths: Vec<_> = ids.iter().filter_map(|&id| self.type_name(id)).collect();
                let reason = format!(
                    "{name:?} names both {}; rename one, in Rust with #[reflect(name = \"...\")]",
                    paths.join(" and ")
                );
                Err(Error::new(ErrorKind::Duplicate, reason))
            }
            None => Ok(None),
        }
    }

    fn type_name(&self, id: ComponentId) -> Option<&'static str> {
        self.get(id)?.type_name
    }
}

#[cfg(feature = "reflect")]
impl Registry {
    /// Gives a component its reflected type, and that type's name.
    pub(crate) fn add_reflected(&mut self, ty: ReflectedType, id: ComponentId) {
        let entry = self.add(ty.name(), id);
        (entry.reflected, entry.type_name) = (Some(ty), Some(ty.access.descriptor().full_name()));
        entry.is_transient |= ty.is_transient;
    }

    #[inline]
    pub(crate) fn reflected(&self, id: ComponentId) -> Option<&ReflectedType> {
        self.get(id)?.reflected.as_ref()
    }

    pub(crate) fn types(&self) -> impl Iterator<Item = &ReflectedType> {
        self.by_component.iter().filter_map(|entry| entry.reflected.as_ref())
    }
}
