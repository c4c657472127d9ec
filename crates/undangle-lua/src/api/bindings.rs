//! The Rust-side state of the API.
//!
//! No `RefCell` in here stays borrowed across a call into a script, the world or the host.

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::dynamic::{ComponentId, ExtensionId, WorldId};
use undangle::{Entity, Error, ErrorKind, Result, SaveFolder, Token, Wait, World};

use super::handles::Handles;
use super::migration::Session;
use super::names::NameMap;
use super::proxy::parts::Parts;
use super::reload::Game;
use super::script_component::ScriptComponents;
use super::{absent, entity, world};
use crate::Options;
use crate::files::Loader;
use crate::raw::{Anchor, Stack, Vm};
use crate::types::Additions;

/// Handles of entities that are not alive, by their bits; weak, so only scripts keep them.
pub(super) const ABSENT_HANDLES: Anchor = Anchor::fixed(0);
/// The tables given to `world:system`, by name.
pub(super) const SYSTEMS: Anchor = Anchor::fixed(1);
/// The proxies of resources, by component index.
pub(super) const RESOURCES: Anchor = Anchor::fixed(2);
/// The objects of the maps that are open.
pub(super) const MAPS: Anchor = Anchor::fixed(3);
/// Lua's own `next`.
pub(super) const NEXT: Anchor = Anchor::fixed(4);
/// The `world` object.
pub(super) const WORLD: Anchor = Anchor::fixed(5);

/// What `require` has loaded, by name.
pub(super) const MODULES: Anchor = Anchor::fixed(6);
/// The method of every token.
pub(super) const CANCEL: Anchor = Anchor::fixed(7);
/// The function of `tasks.lua` that runs a task.
pub(super) const RESUME_TASK: Anchor = Anchor::fixed(8);
/// Handles that are still to be put among the absent ones; weak too.
pub(super) const UNFILED_HANDLES: Anchor = Anchor::fixed(9);
/// The function of `tasks.lua` that closes one.
pub(super) const CLOSE_TASK: Anchor = Anchor::fixed(10);

type Output = dyn Fn(&[u8]) + Send;

pub(crate) struct Bindings {
    world: WorldId,
    connection: OnceCell<(Weak<Vm>, ExtensionId, String)>,
    pub(super) step_dt: f64,
    pub(crate) exit_code: Cell<Option<u8>>,
    pub(crate) loader: RefCell<Option<Rc<Loader>>>,
    pub(crate) game: RefCell<Option<Game>>,
    pub(crate) saves: RefCell<Option<SaveFolder>>,
    pub(crate) output: RefCell<Option<Rc<Output>>>,
    pub(crate) additions: RefCell<Additions>,

    pub(super) handles: Handles,
    pub(super) parts: Parts,
    pub(super) script_components: ScriptComponents,
    pub(super) component_names: NameMap<ComponentId>,
    pub(super) entity_members: NameMap<entity::Member>,
    pub(super) world_members: NameMap<world::Member>,
    pub(super) query_methods: NameMap<Anchor>,
    pub(super) type_methods: RefCell<FxHashMap<TypeId, NameMap<Anchor>>>,
    /// What the task that is about to yield will wait for.
    pub(super) planned_wait: Cell<Option<Wait>>,
    /// The save that a script's step is upgrading.
    pub(super) migration: RefCell<Option<Session>>,
    /// Whether such a step is running.
    pub(super) is_migrating: Cell<bool>,
    /// While a reload runs a top level: what is to be cancelled if that succeeds.
    pub(super) cancelled_by_reload: RefCell<Option<FxHashSet<Token>>>,
    /// Each save or restore that waits for its turn holds a clone.
    pub(super) waiting_saves: Arc<()>,
    /// Lists that finished loops have given back.
    pub(super) spare_lists: RefCell<Vec<Vec<Entity>>>,
}

impl Bindings {
    pub(crate) fn new(world: WorldId, options: &Options) -> Self {
        Self {
            world,
            connection: OnceCell::new(),
            step_dt: options.dt,
            exit_code: Cell::default(),
            loader: RefCell::default(),
            game: RefCell::default(),
            saves: RefCell::new(options.saves.clone().map(SaveFolder::new)),
            output: RefCell::default(),
            additions: RefCell::default(),
            handles: Handles::default(),
            parts: Parts::default(),
            script_components: ScriptComponents::default(),
            component_names: NameMap::default(),
            entity_members: NameMap::default(),
            world_members: NameMap::default(),
            query_methods: NameMap::default(),
            type_methods: RefCell::default(),
            planned_wait: Cell::default(),
            migration: RefCell::default(),
            is_migrating: Cell::default(),
            cancelled_by_reload: RefCell::default(),
            waiting_saves: Arc::default(),
            spare_lists: RefCell::default(),
        }
    }

    pub(super) fn connect(&self, vm: &Arc<Vm>, extension: ExtensionId, saved_name: String) {
        self.connection.get_or_init(|| (Arc::downgrade(vm), extension, saved_name));
    }

    pub(super) fn vm(&self) -> Arc<Vm> {
        self.connection.get().and_then(|(vm, ..)| vm.upgrade()).expect("the VM is running")
    }

    pub(super) fn extension(&self) -> ExtensionId {
        self.connection.get().expect("connected before any script runs").1
    }

    /// What saves file these scripts' state under.
    pub(super) fn saved_name(&self) -> &str {
        &self.connection.get().expect("connected before any script runs").2
    }

    #[inline]
    pub(crate) fn ensure_own(&self, world: &World) -> Result<()> {
        match world.id() == self.world {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Invalid, "these scripts belong to another world")),
        }
    }
}

pub(super) fn make_tables(stack: &mut Stack<'_>) {
    for anchor in [SYSTEMS, RESOURCES, MAPS, MODULES] {
        let table = stack.table(0, 0);
        stack.set_anchor(anchor, table);
    }
    for anchor in [ABSENT_HANDLES, UNFILED_HANDLES] {
        absent::make_weak_table(stack, anchor, 0);
    }

    let (globals, storage) = (stack.globals(), stack.table(0, 0));
    stack.set_field(globals, "storage", storage);
    let next = stack.get_field(globals, "next");
    stack.set_anchor(NEXT, next);
}
