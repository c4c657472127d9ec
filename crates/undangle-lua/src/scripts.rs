//! Starting scripts, calling them, and exchanging data with them.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{fmt, io};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle::dynamic::Code;
use undangle::reflect::Value;
use undangle::{Entity, Error, ErrorKind, Reloaded, Result, Save, SaveFolder, Scope, World};
use undangle_lua_vm::Limits;

use crate::api::persist::{self, reload};
use crate::api::{self, baseline, changes, components, convert, globals, spawn};
use crate::files::{self, GameFolder};
use crate::state::mode::{Mode, Setting};
use crate::state::{Bindings, Game, Host, Stack, Type, Vm};
use crate::types::{self, Additions};
use crate::{IntoArguments, Options};

/// The Lua side of one [`World`].
///
/// Scripts' systems run in [`World::step`], and their failures are the world's
/// [reports](World::take_reports). The world keeps the scripts alive, so this handle may be
/// dropped or cloned freely.
///
/// ```
/// # use undangle::prelude::*;
/// # use undangle_lua::Scripts;
/// let mut world = World::new();
/// let scripts = Scripts::new(&mut world)?;
/// scripts.run(&mut world, "waves.lua", r#"
///     world:every(10, function() world:spawn { name = "orc" } end)
/// "#)?;
/// world.step(30.0)?;
/// assert_eq!(world.len(), 3);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone)]
pub struct Scripts {
    pub(crate) vm: Arc<Vm>,
    /// What the host has added, for the editor's definitions.
    pub(crate) additions: Arc<Mutex<Additions>>,
}

/// # Loading
impl Scripts {
    /// Gives a world scripting, with the default [`Options`]. [`Scripts`] has an example.
    pub fn new(world: &mut World) -> Result<Self> {
        Self::with_options(world, &Options::default())
    }

    /// Gives a world scripting, with chosen limits and settings.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::{Options, Scripts};
    /// # let mut world = World::new();
    /// let mut options = Options::default();
    /// options.budget = Some(std::time::Duration::from_millis(50));
    /// let scripts = Scripts::with_options(&mut world, &options)?;
    ///
    /// let error = scripts.run(&mut world, "stuck.lua", "while true do end").unwrap_err();
    /// assert!(error.reason().contains("time budget"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn with_options(world: &mut World, options: &Options) -> Result<Self> {
        let limits = Limits { budget: options.budget, memory: options.memory };
        let vm = Arc::new(Vm::new(limits, Bindings::default)?);
        api::install(&vm, world, options)?;
        Ok(Self { vm, additions: Arc::default() })
    }

    /// Has the top levels that follow run with the seed and the clock readings of the game that has
    /// made `save`, which is about to be restored. Otherwise a restore into edited scripts may have
    /// to run the last of them a second time.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let dungeon = "rooms = math.random(1000000)";
    /// # let mut earlier = World::with_seed(7);
    /// # let earlier_scripts = Scripts::new(&mut earlier)?;
    /// # earlier_scripts.run(&mut earlier, "main.lua", dungeon)?;
    /// # let rooms_when_saved: u32 = earlier_scripts.global(&earlier, "rooms")?;
    /// # let save = earlier.save()?;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.expect_save(&save)?;
    /// scripts.run(&mut world, "main.lua", "rooms = math.random(1000000)")?;
    /// assert_eq!(scripts.global::<u32>(&world, "rooms")?, rooms_when_saved);
    /// world.restore(&save)?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn expect_save(&self, save: &Save) -> Result<()> {
        self.vm.access(|stack| persist::expect(stack, save))
    }

    /// Runs a game's top level. `path` is a script, or a folder with `main.lua`; `require` reaches
    /// the script's folder and no further.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// # let game = tempfile::tempdir()?;
    /// std::fs::write(game.path().join("main.lua"), "world:spawn { name = require 'boss' }")?;
    /// std::fs::write(game.path().join("boss.lua"), "return 'Grub'")?;
    /// scripts.load(&mut world, game.path())?;
    /// assert_eq!(world.iter().next().unwrap().name(), Some("Grub"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load(&self, world: &mut World, path: impl AsRef<Path>) -> Result<()> {
        let (folder, main, source) = GameFolder::with_script(path.as_ref())?;
        let (main_file, saves) = (Some(folder.path_of(&main)), folder.saves().map(SaveFolder::new));
        self.vm.access(|stack| _ = stack.bindings().saves.replace_with(|it| it.take().or(saves)));
        let (listed, code) = (folder.clone(), Code::unique().into());
        let loader = Box::new(move |path: &str| folder.read(path));
        let lister = Box::new(move |path: &str| listed.list(path));
        self.start(world, Game { main, main_file, loader, lister, code }, &source)
    }

    /// Runs a game's top level from packed assets. `loader` is asked for `main` and for each module,
    /// by paths like `units/orc.lua`, and says [`NotFound`](io::ErrorKind::NotFound) if it lacks one.
    ///
    /// A game with a Tiled project, or with a world's patterns, needs
    /// [`load_with_listing`](Self::load_with_listing).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.load_with(&mut world, "main.lua", |path| match path {
    ///     "main.lua" => Ok(b"boss = require 'units.orc'".to_vec()),
    ///     "units/orc.lua" => Ok(b"return { health = 30 }".to_vec()),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// })?;
    /// assert_eq!(scripts.global::<u32>(&world, "boss.health")?, 30);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn load_with(
        &self,
        world: &mut World,
        main: &str,
        loader: impl Fn(&str) -> io::Result<Vec<u8>> + Send + 'static,
    ) -> Result<()> {
        let lister =
            |_: &str| Err(io::Error::other("the host must use Scripts::load_with_listing"));
        self.load_with_listing(world, main, loader, lister)
    }

    /// Works like [`load_with`](Self::load_with), where `lister` gives the names of the files in a
    /// folder. The path of the game's own folder is empty.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// const PACK: [(&str, &str); 1] = [("main.lua", "lives = 3")];
    /// let read = |path: &str| match PACK.iter().find(|(name, _)| *name == path) {
    ///     Some((_, text)) => Ok(text.as_bytes().to_vec()),
    ///     None => Err(std::io::ErrorKind::NotFound.into()),
    /// };
    /// let list = |folder: &str| match folder {
    ///     "" => Ok(PACK.map(|(name, _)| name.to_owned()).to_vec()),
    ///     _ => Ok(Vec::new()),
    /// };
    /// scripts.load_with_listing(&mut world, "main.lua", read, list)?;
    /// assert_eq!(scripts.global::<u32>(&world, "lives")?, 3);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn load_with_listing(
        &self,
        world: &mut World,
        main: &str,
        loader: impl Fn(&str) -> io::Result<Vec<u8>> + Send + 'static,
        lister: impl Fn(&str) -> io::Result<Vec<String>> + Send + 'static,
    ) -> Result<()> {
        let (main, loader, lister) = (main.to_owned(), Box::new(loader), Box::new(lister));
        let game = Game { main, main_file: None, loader, lister, code: Code::unique().into() };
        game.read_main().and_then(|source| self.start(world, game, &source))
    }

    fn start(&self, world: &mut World, game: Game, source: &[u8]) -> Result<()> {
        let (code, main) = (game.code.get(), game.main.clone());
        self.vm.access(|stack| drop(stack.bindings().game.replace(Some(Rc::new(game)))));
        self.run_as(world, Some(code), &main, source)
    }

    /// Reads the game that was last loaded again, and runs its top level in place of the old one.
    /// What play has changed stays, and all else follows the new text, as in a restore. The open
    /// maps follow their files too. Then [`Reloaded`] is emitted.
    ///
    /// If the new code fails, or tries to change entities, the old goes on and the error says why.
    /// It also fails inside a tick or a callback.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// # let folder = tempfile::tempdir()?;
    /// # let main = folder.path().join("main.lua");
    /// std::fs::write(&main, "shop = { price = 10, gold = 50 }")?;
    /// scripts.load(&mut world, &main)?;
    /// world.step(0.1)?;
    /// scripts.set_global(&world, "shop.gold", &70)?;
    ///
    /// std::fs::write(&main, "shop = { price = 12, gold = 50 }")?;
    /// scripts.reload(&mut world)?;
    /// assert_eq!(scripts.global::<u32>(&world, "shop.price")?, 12);
    /// assert_eq!(scripts.global::<u32>(&world, "shop.gold")?, 70);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn reload(&self, world: &mut World) -> Result<()> {
        #[cfg(feature = "maps")]
        let reloaded = api::maps::reload::with_edited_maps(&self.vm, world, reload::reload);
        #[cfg(not(feature = "maps"))]
        let reloaded = self.vm.enter(world, reload::reload);
        world.clean_up_tasks();
        reloaded.map_err(|error| error.context("cannot reload"))?;
        // A listener's failure has been reported, and the reload has happened all the same.
        _ = world.emit(Scope::World, Reloaded);
        Ok(())
    }

    /// Runs source text as a top level, which no reload replaces. `name` is the file that messages
    /// blame. [`Scripts`] has an example.
    pub fn run(&self, world: &mut World, name: &str, source: impl AsRef<[u8]>) -> Result<()> {
        self.run_as(world, None, name, source.as_ref())
    }

    /// Runs a top level, which is the game's if that has given it its `code`.
    fn run_as(
        &self,
        world: &mut World,
        code: Option<Code>,
        name: &str,
        source: &[u8],
    ) -> Result<()> {
        let text = files::decode(name, source)?;
        let is_game = code.is_some();
        let code = code.unwrap_or_else(Code::unique);
        self.vm.enter(world, |stack, world| {
            baseline::run_top_level(stack, world, (name, &text), code, is_game)
        })
    }

    /// Says whether a save has been restored. A top level may do that to continue a game, and a
    /// host should then not emit [`NewGame`](undangle::NewGame).
    ///
    /// ```
    /// # use undangle::{prelude::*, NewGame};
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.run(&mut world, "main.lua", r#"
    ///     world:on("new_game", function() world:spawn { name = "hero" } end)
    /// "#)?;
    /// if !scripts.has_restored() {
    ///     world.emit(Scope::World, NewGame)?;
    /// }
    /// assert_eq!(world.len(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn has_restored(&self) -> bool {
        self.vm.access(baseline::has_restored)
    }

    /// Returns the code that a script has given to `world:quit`. Stopping is up to the host.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.run(&mut world, "main.lua", "world:after(2, function() world:quit(3) end)")?;
    /// while scripts.exit_code().is_none() {
    ///     world.step(1.0)?;
    /// }
    /// assert_eq!((scripts.exit_code(), world.time()), (Some(3), 2.0));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn exit_code(&self) -> Option<u8> {
        self.vm.access(|stack| stack.bindings().exit_code.get())
    }

    /// Replaces the [`exit_code`](Self::exit_code). A rollback leaves that alone, so a host that guesses at
    /// ticks keeps it back until the tick that has quit is certain.
    pub fn set_exit_code(&self, code: Option<u8>) {
        self.vm.access(|stack| stack.bindings().exit_code.set(code));
    }

    /// Returns the bytes on the Lua heap, garbage included.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.run(&mut world, "fog.lua", "fog = string.rep('#', 1000000)")?;
    /// assert!(scripts.memory_used() > 1_000_000);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn memory_used(&self) -> usize {
        self.vm.access(|stack| stack.memory_used())
    }
}

/// # Calls and data
impl Scripts {
    /// Calls a global function, or one inside a global table, like `ai.choose`.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// scripts.run(&mut world, "rules.lua", "function damage(base, crit) return crit and base * 2 or base end")?;
    /// assert_eq!(scripts.call::<u32>(&mut world, "damage", (7, true))?, 14);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn call<R: DeserializeOwned>(
        &self,
        world: &mut World,
        name: &str,
        arguments: impl IntoArguments,
    ) -> Result<R> {
        let arguments = arguments.write()?;
        let result = self.vm.enter(world, |stack, world| {
            let function = globals::get(stack, name);
            if stack.type_of(function) != Type::Function {
                let reason = format_args!("the scripts have no function {name:?}");
                return Err(Error::new(ErrorKind::UnknownName, reason));
            }
            let mode = &stack.bindings().mode;
            let is_drawing = world.is_frozen() && mode.get() == Mode::Play;
            let _mode = is_drawing.then(|| Setting::new(mode, Mode::Drawing));
            let push = |argument| convert::push_value(stack, world, argument);
            let arguments = arguments.iter().map(push).collect::<Result<Vec<_>>>()?;
            let result = world.with_code(None, |world| stack.call(world, function, &arguments));
            changes::flush(stack, world);
            convert::to_value(stack, world, result?)
        });
        result?.read(world).map_err(|error| error.context(format_args!("bad result of {name}")))
    }

    /// Copies a global, or something inside one, like `storage.score`.
    /// [`set_global`](Self::set_global) has an example.
    pub fn global<T: DeserializeOwned>(&self, world: &World, name: &str) -> Result<T> {
        let value = self.access(world, |stack| {
            let value = globals::get(stack, name);
            convert::to_value(stack, world, value)
        });
        value.and_then(|value| value.read(world)).map_err(|error| error.in_field(name))
    }

    /// Sets a global, or something inside one; tables on the way are made as needed. Setting
    /// `storage` refills that same table.
    ///
    /// ```
    /// # let mut world = undangle::World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// scripts.set_global(&world, "storage.score", &10)?;
    /// scripts.run(&mut world, "bonus.lua", "storage.score = storage.score + 5")?;
    /// assert_eq!(scripts.global::<u32>(&world, "storage.score")?, 15);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn set_global(
        &self,
        world: &World,
        name: &str,
        data: &(impl Serialize + ?Sized),
    ) -> Result<()> {
        let value = Value::from_serde(data)?;
        self.access(world, |stack| {
            let value = convert::push_value(stack, world, &value)?;
            globals::set(stack, name, value)?;
            self.additions.lock().add_data(name);
            Ok(())
        })
    }

    /// Copies an entity's instance of a component that a script has defined.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Mana { points: u32 }
    ///
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// scripts.run(&mut world, "main.lua", "world:component('Mana', { points = 0 })")?;
    /// let mage = world.spawn(());
    /// scripts.set_component(&mut world, mage, "Mana", &Mana { points: 7 })?;
    /// assert_eq!(scripts.component::<Mana>(&world, mage, "Mana")?.points, 7);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn component<T: DeserializeOwned>(
        &self,
        world: &World,
        entity: Entity,
        name: &str,
    ) -> Result<T> {
        let value = self.access(world, |stack| components::read(stack, world, entity, name))?;
        value.read(world).map_err(|error| error.in_field(name))
    }

    /// Adds or overwrites a component by name, as `entity:add(name, data)` does in a script.
    /// [`component`](Self::component) has an example.
    pub fn set_component(
        &self,
        world: &mut World,
        entity: Entity,
        name: &str,
        data: &(impl Serialize + ?Sized),
    ) -> Result<()> {
        let value = Value::from_serde(data)?;
        self.vm.enter(world, |stack, world| {
            let component = world.find_component(name)?;
            let fields = convert::push_fields(stack, world, &value)?;
            spawn::add_component(stack, world, entity, component, fields)
                .map(|()| changes::flush(stack, world))
        })
    }

    fn access<R: Send>(
        &self,
        world: &World,
        work: impl FnOnce(&mut Stack<'_>) -> Result<R> + Send,
    ) -> Result<R> {
        self.vm.access(|stack| stack.bindings().ensure_own(world).and_then(|()| work(stack)))
    }
}

/// # Types for an editor
impl Scripts {
    /// The name of the file that [`write_definitions`](Self::write_definitions) writes.
    pub const DEFINITIONS_FILE: &str = "undangle.d.lua";

    /// Definitions for lua-language-server of all that scripts can use by now: the API, their own
    /// components, the reflected Rust types, and the host's globals and methods. So ask once the
    /// game is loaded. The same game gives the same text, but another release may word it otherwise.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect)]
    /// struct Homing { target: Option<Entity> }
    ///
    /// # let mut world = World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// assert!(scripts.definitions(&mut world)?.contains("---@field target Entity?"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn definitions(&self, world: &mut World) -> Result<String> {
        self.vm.enter(world, |stack, world| {
            Ok(types::definitions(stack, world, &self.additions.lock()))
        })
    }

    /// Writes the [`definitions`](Self::definitions) into `folder`, where an editor that has opened
    /// it finds them, and returns the file's path. It replaces only a file that it has written.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_lua::Scripts;
    /// # let mut world = World::new();
    /// # let scripts = Scripts::new(&mut world)?;
    /// # let game = tempfile::tempdir()?;
    /// scripts.run(&mut world, "main.lua", "world:component('Stamina', { points = 0 })")?;
    /// let path = scripts.write_definitions(&mut world, game.path())?;
    /// assert!(path.ends_with(Scripts::DEFINITIONS_FILE));
    /// assert!(std::fs::read_to_string(path)?.contains("Stamina"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn write_definitions(
        &self,
        world: &mut World,
        folder: impl AsRef<Path>,
    ) -> Result<PathBuf> {
        let path = folder.as_ref().join(Self::DEFINITIONS_FILE);
        types::file::write(&path, &self.definitions(world)?).map(|()| path)
    }
}

impl fmt::Debug for Scripts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scripts").finish_non_exhaustive()
    }
}

#[cfg(feature = "_testing")]
#[doc(hidden)]
impl Scripts {
    /// Has the memory limit be 0 during these of the coming allocations, which count from 1.
    /// Returns how many there have been since the last call.
    pub fn fail_allocations(&self, failing: std::ops::Range<u64>) -> u64 {
        self.vm.access(|stack| stack.fail_allocations(failing))
    }
}
