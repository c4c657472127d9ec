//! The Rust-side state of one VM: data, and the rules that keep it consistent. What scripts can do
//! with it is in `api`.
//!
//! No `RefCell` in here stays borrowed across a call into a script, the world or the host.

pub(crate) mod handle_cache;
pub(crate) mod mode;
pub(crate) mod name_map;
pub(crate) mod parts;
pub(crate) mod place;
pub(crate) mod recording;
pub(crate) mod script_components;

use std::any::TypeId;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use undangle::dynamic::{Code, ComponentId, ExtensionId, WorldId};
use undangle::{Entity, Error, OnTargetDeath, Result, SaveFolder, Token, Wait, World};
pub(crate) use undangle_lua_vm::{
    Anchor, BLOCK, Formula, Host, Key, Number, OWN_CHUNK, Ready, Returns, Table, Type, Val,
};

use crate::files::{self, GameFolder, Lister, Loader};
use mode::Mode;
use name_map::NameMap;

pub(crate) type Stack<'s> = undangle_lua_vm::Stack<'s, Bindings>;
pub(crate) type Steps<'a> = undangle_lua_vm::Steps<'a, Bindings>;
pub(crate) type Vm = undangle_lua_vm::Vm<Bindings>;

/// A weak table of the handles of entities that are not alive, by entity.
pub(crate) const WEAK_HANDLES: Anchor = Anchor::fixed(0);
/// A weak array of such handles that have yet to move to that table.
pub(crate) const UNINDEXED_HANDLES: Anchor = Anchor::fixed(1);
/// The definition of each system, by name.
pub(crate) const SYSTEMS: Anchor = Anchor::fixed(2);
/// The same for components.
pub(crate) const COMPONENTS: Anchor = Anchor::fixed(3);
/// The function of each handler, by name.
pub(crate) const HANDLERS: Anchor = Anchor::fixed(4);
/// The set of the names of relations.
pub(crate) const RELATIONS: Anchor = Anchor::fixed(5);
/// The set of the definitions that a top level has made, while that is still running.
pub(crate) const RUNNING_DEFINITIONS: Anchor = Anchor::fixed(6);
/// `package.loaded`.
pub(crate) const MODULES: Anchor = Anchor::fixed(7);
/// The proxies of resources, by component index.
pub(crate) const RESOURCES: Anchor = Anchor::fixed(8);
/// The objects of the maps that are open.
pub(crate) const MAPS: Anchor = Anchor::fixed(9);
/// Lua's own `next`.
pub(crate) const NEXT: Anchor = Anchor::fixed(10);
/// The `world` object.
pub(crate) const WORLD: Anchor = Anchor::fixed(11);
/// The object that the steps of a migration are given.
pub(crate) const SAVE: Anchor = Anchor::fixed(12);
/// An array of the running game's objects that those steps have left in a save.
pub(crate) const MIGRATED_OBJECTS: Anchor = Anchor::fixed(13);
/// The function of `tasks.lua` that runs a task.
pub(crate) const RESUME_TASK: Anchor = Anchor::fixed(14);
/// The function of `tasks.lua` that closes one.
pub(crate) const CLOSE_TASK: Anchor = Anchor::fixed(15);
/// A weak table of the tasks, by their coroutines.
pub(crate) const TASKS: Anchor = Anchor::fixed(16);
/// The function of `modules.lua` that runs a module.
pub(crate) const LOAD_MODULE: Anchor = Anchor::fixed(17);
/// The names of the built-in values by those, and the values by their names.
pub(crate) const BUILTINS: Anchor = Anchor::fixed(18);
/// By library: the fields that the runtime or the host has given it.
pub(crate) const LIBRARIES: Anchor = Anchor::fixed(19);
/// The set of the values that lead out of the default sandbox.
pub(crate) const PRIVILEGED: Anchor = Anchor::fixed(20);
/// A weak set of what has been marked transient.
pub(crate) const TRANSIENTS: Anchor = Anchor::fixed(21);
/// A weak table of the scripts, by the prototypes of their functions.
pub(crate) const SOURCES: Anchor = Anchor::fixed(22);
/// An array of the scripts of the game as it is now.
pub(crate) const SCRIPTS: Anchor = Anchor::fixed(23);
/// The object that keeps the baseline.
pub(crate) const KEEPER: Anchor = Anchor::fixed(24);
/// A weak table of the numbers by which this process knows objects in its own saves, and of the
/// objects by those.
pub(crate) const SERIALS: Anchor = Anchor::fixed(25);
/// A weak table of the bytes of prefabs, by their objects.
pub(crate) const PREFABS: Anchor = Anchor::fixed(26);
/// While a script makes or instantiates a prefab's object: an array of what that shares with the game.
pub(crate) const PREFAB_REFERENCES: Anchor = Anchor::fixed(27);
/// What a call returns in a replay, if it cannot be made.
pub(crate) const STAND_IN: Anchor = Anchor::fixed(28);
/// The options of each set of systems, by name.
pub(crate) const SYSTEM_SETS: Anchor = Anchor::fixed(29);
/// The array of each machine's game states, by name.
pub(crate) const GAME_STATES: Anchor = Anchor::fixed(30);

/// The state that every native function reaches through `stack.bindings()`.
#[derive(Default)]
pub(crate) struct Bindings {
    pub(crate) connection: OnceCell<Connection>,
    pub(crate) exit_code: Cell<Option<u8>>,
    pub(crate) game: RefCell<Option<Rc<Game>>>,
    pub(crate) saves: RefCell<Option<SaveFolder>>,
    pub(crate) print_handler: RefCell<Option<Rc<PrintHandler>>>,

    pub(crate) handles: handle_cache::HandleCache,
    pub(crate) parts: parts::Parts,
    pub(crate) script_components: script_components::ScriptComponents,
    pub(crate) component_names: NameMap<ComponentId>,
    pub(crate) entity_members: NameMap<Member<Entity>>,
    pub(crate) world_members: NameMap<Member<WorldObject>>,
    /// By [`Class`].
    pub(crate) class_methods: [NameMap<Anchor>; 5],
    pub(crate) type_methods: RefCell<FxHashMap<TypeId, NameMap<Anchor>>>,
    /// What the task that is about to yield will wait for.
    pub(crate) planned_wait: Cell<Option<Wait>>,
    /// The address of the coroutine that the world is resuming as a task.
    pub(crate) resumed_task: Cell<usize>,
    pub(crate) mode: Cell<Mode>,
    /// Whether the running replay or hook has been given the stand-in.
    pub(crate) has_stood_in: Cell<bool>,
    pub(crate) recorder: recording::Recorder,
    /// Whether a call of `Scripts::run` or its kin is in progress.
    pub(crate) is_in_top_level: Cell<bool>,
    pub(crate) defined: RefCell<Defined>,
    /// Counts the saves and restores that wait for their turn: each holds a clone.
    pub(crate) waiting_saves: Arc<()>,
}

/// The names that these scripts have given the world, whatever their state says by now.
#[derive(Default)]
pub(crate) struct Defined {
    pub(crate) systems: BTreeSet<String>,
    pub(crate) sets: BTreeSet<String>,
    pub(crate) handlers: BTreeSet<String>,
    pub(crate) relations: BTreeMap<String, OnTargetDeath>,
}

/// A kind of object with a fixed set of methods.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Class {
    Query,
    Token,
    Save,
    #[cfg(feature = "maps")]
    Map,
    #[cfg(feature = "maps")]
    Layer,
}

type PrintHandler = dyn Fn(&[u8]) + Send;

/// How a VM is joined to its world. It is set once, before any script runs.
pub(crate) struct Connection {
    pub(crate) vm: Weak<Vm>,
    pub(crate) world: WorldId,
    pub(crate) extension: ExtensionId,
    /// The name under which saves keep these scripts' state.
    pub(crate) saved_name: String,
    /// The seconds of each tick that `world:step` runs.
    pub(crate) step_dt: f64,
    pub(crate) has_system_access: bool,
}

/// The game that was last loaded.
pub(crate) struct Game {
    pub(crate) main: String,
    /// The file of `main`, unless the loader reads that too.
    pub(crate) main_file: Option<PathBuf>,
    pub(crate) loader: Box<Loader>,
    #[cfg_attr(not(feature = "maps"), expect(dead_code, reason = "only maps list files"))]
    pub(crate) lister: Box<Lister>,
    pub(crate) code: Cell<Code>,
}

impl Game {
    /// Reads the top level as it is now.
    pub(crate) fn read_main(&self) -> Result<Vec<u8>> {
        match &self.main_file {
            Some(file) => GameFolder::with_script(file).map(|(.., source)| source),
            None => (self.loader)(&self.main).map_err(|it| files::cannot_read(&self.main, &it)),
        }
    }
}

/// The payload of the `world` object.
#[derive(Clone, Copy)]
pub(crate) struct WorldObject;

/// What a name means on an entity or on the world.
#[derive(Clone, Copy)]
pub(crate) enum Member<T> {
    Method(Anchor),
    Property(Getter<T>, Option<Setter<T>>),
    /// `e.valid`, which is asked so often that a shortcut answers it.
    Validity,
    /// An entity's component. It is added when a script first mentions it.
    Component(ComponentId),
}

/// Returns the value of a property.
pub(crate) type Getter<T> = fn(&mut Stack<'_>, &World, T) -> Result<Returns>;
/// Sets a property to the third argument of `__newindex`.
pub(crate) type Setter<T> = fn(&mut Stack<'_>, &mut World, T) -> Result<()>;

impl Bindings {
    #[inline]
    pub(crate) fn connection(&self) -> &Connection {
        self.connection.get().expect("connected before any script runs")
    }

    /// Fails inside a step of a migration. The handles that a step sees are those that the save's
    /// entities are about to have, and until then they lead to the running game's.
    #[inline]
    pub(crate) fn ensure_not_migrating(&self) -> Result<()> {
        const REASON: &str =
            "a migration cannot use the running game; read and change the save with save:update";
        if self.mode.get() == Mode::Migration { Err(Error::invalid(REASON)) } else { Ok(()) }
    }
}

impl Host for Bindings {
    type World = World;

    const WITHOUT_ATTACHMENT: &[TypeId] = &[TypeId::of::<Entity>(), TypeId::of::<Token>()];

    #[inline]
    fn ensure_own(&self, world: &World) -> Result<()> {
        match world.id() == self.connection().world {
            true => Ok(()),
            false => Err(Error::invalid("these scripts belong to another world")),
        }
    }

    #[inline]
    fn nominal_size(world: &World) -> usize {
        world.nominal_size()
    }
}
