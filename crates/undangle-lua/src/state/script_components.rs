//! The components that scripts have defined, and which Lua tables are their instances.

use std::cell::{Cell, RefCell};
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
    /// How many reloads have begun.
    pub(crate) generation: Cell<u64>,
    /// During a reload: each definition that it has replaced, and the new one.
    pub(crate) replaced: RefCell<Option<Vec<[Rc<Definition>; 2]>>>,
}

/// What one call of `world:component` has said about a component.
pub(crate) struct Definition {
    pub(crate) component: ComponentId,
    pub(crate) name: String,
    /// The names of the fields, sorted.
    pub(crate) fields: Vec<Arc<str>>,
    pub(crate) method_names: Vec<Arc<str>>,
    /// Maps a field's name to `true`, and a method's to the function.
    pub(crate) members: Anchor,
    /// The defaults that are not nil.
    pub(crate) defaults: Anchor,
    /// The addresses of the tables with metatables that lie in the defaults. No script has those.
    pub(crate) default_objects: FxHashSet<usize>,
    pub(crate) metatable: Anchor,
    /// The metatable of instances that have gone, shared with the earlier definitions.
    pub(crate) ended_metatable: Anchor,
    /// How many reloads had begun before it. After another it may be defined again.
    pub(crate) generation: u64,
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
    pub(crate) fn has_field(&self, name: &str) -> bool {
        self.fields.binary_search_by(|field| (**field).cmp(name)).is_ok()
    }
}
