//! The components that scripts have defined, and which Lua tables are their instances.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::dynamic::{AnyRef, ComponentId};
use undangle::{Error, Result, World};
use undangle_lua_vm::Anchor;

#[derive(Default)]
pub(crate) struct ScriptComponents {
    /// The current definition of each component.
    pub(crate) definitions: RefCell<FxHashMap<ComponentId, Rc<Definition>>>,
    pub(crate) by_name: RefCell<FxHashMap<String, Rc<Definition>>>,
    /// By the address of either metatable.
    pub(crate) by_metatable: RefCell<FxHashMap<usize, Rc<Definition>>>,
    /// By the address of the table, which its key in the world keeps alive.
    pub(crate) living: RefCell<FxHashMap<usize, AnyRef>>,
    /// The latest to have gone, by address. That may be reused, but only once its table has been
    /// collected. So for a table that a script still holds, the latest entry with its address is
    /// its own.
    pub(crate) ended: RefCell<VecDeque<(usize, Option<AnyRef>)>>,
    /// The keys of the plain tables that hold the fields of unloaded entities' components.
    pub(crate) unloaded: RefCell<FxHashMap<u32, ComponentId>>,
    /// The components whose instances tell when they are written.
    pub(crate) watched: RefCell<FxHashSet<ComponentId>>,
}

/// What `world:component` has said about a component.
pub(crate) struct Definition {
    pub(crate) component: ComponentId,
    pub(crate) name: String,
    /// The names of the fields, sorted. `None` while only a save has said that there is such a component.
    pub(crate) fields: Option<Vec<Arc<str>>>,
    /// The addresses of the tables with metatables that lie in the defaults. No script has those.
    pub(crate) default_objects: FxHashSet<usize>,
    pub(crate) tables: Tables,
}

/// The anchors that a component keeps through all its definitions.
#[derive(Clone, Copy)]
pub(crate) struct Tables {
    /// Maps a field's name to `true`, and has the table of methods as its first element.
    pub(crate) members: Anchor,
    /// The defaults that are not nil.
    pub(crate) defaults: Anchor,
    pub(crate) metatable: Anchor,
    /// The metatable of instances that have gone.
    pub(crate) ended_metatable: Anchor,
}

impl ScriptComponents {
    pub(crate) fn named(&self, name: &str) -> Option<Rc<Definition>> {
        self.by_name.borrow().get(name).cloned()
    }

    /// Returns a component's current definition, or fails if these scripts have given it none.
    pub(crate) fn get(&self, world: &World, component: ComponentId) -> Result<Rc<Definition>> {
        self.definitions.borrow().get(&component).cloned().ok_or_else(|| {
            let name = world.component_name(component);
            Error::invalid(format_args!("{name} was not defined by these scripts"))
        })
    }
}

impl Definition {
    pub(crate) fn field_names(&self) -> &[Arc<str>] {
        self.fields.as_deref().unwrap_or_default()
    }

    pub(crate) fn has_field(&self, name: &str) -> bool {
        self.field_names().binary_search_by(|field| (**field).cmp(name)).is_ok()
    }
}
