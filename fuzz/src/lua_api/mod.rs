//! Scripts that call the API rightly and wrongly, also from callbacks, loops and tasks. An input is
//! decoded into a few top levels, and what the host does after each.
//!
//! With `SHOW=1` in the environment, they are printed as they run.

mod methods;
mod program;
mod words;

use std::env;
use std::time::Duration;

use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Rng, Save, Snapshot};
use undangle_lua::Options;

use self::methods::METHODS;
use self::program::Writer;
use crate::Target;
use crate::game::{Game, Health, quiet_world};
use crate::mutation::Mutator;
use crate::tally::{self, attempt};

pub const TARGET: Target =
    Target { name: "lua_api", seeds, depths, mutate: Mutator::anyhow, check };

const MAX_TOP_LEVELS: usize = 8;

#[derive(Clone, Copy, Debug)]
enum HostAction {
    Tick,
    Nothing,
    Save,
    Restore,
    Migrate,
    Snapshot,
    RollBack,
    Reload,
}

impl HostAction {
    const ALL: [Self; 8] = [
        Self::Tick,
        Self::Nothing,
        Self::Save,
        Self::Restore,
        Self::Migrate,
        Self::Snapshot,
        Self::RollBack,
        Self::Reload,
    ];
}

fn seeds() -> Vec<Vec<u8>> {
    let mut rng = Rng::new(1);
    (0..200).map(|_| (0..600).map(|_| rng.bits() as u8).collect()).collect()
}

/// The methods that need no earlier call, and no particular callback around them.
fn depths() -> Vec<String> {
    let is_plain = |class, name| {
        class != "Migration" && !matches!(name, "wait" | "wait_for" | "restore" | "set")
    };
    let plain = METHODS.iter().filter(|method| is_plain(method.class, method.name));
    plain.map(|method| method.label()).collect()
}

fn check(input: &[u8]) -> bool {
    let (mut writer, saves) = (Writer::new(input), tempfile::tempdir().unwrap());
    let mut options = Options::default();
    options.budget = Some(Duration::from_millis(250));
    options.memory = Some(2 << 20);
    options.saves = Some(saves.path().into());
    options.deterministic = true;
    let Some(mut host) = Host::new(&options) else { return false };

    let is_shown = env::var_os("SHOW").is_some();
    for _ in 0..MAX_TOP_LEVELS {
        let action = HostAction::ALL[writer.below(HostAction::ALL.len())];
        let mut source = writer.block(12);
        if let HostAction::Migrate = action {
            source += &format!("world:migrate(1, function(a)\n{}end)\n", writer.migration());
        }
        if is_shown {
            eprintln!("{source}-- the host: {action:?}");
        }
        let Game { world, scripts } = &mut host.game;
        attempt("a top level", scripts.run(world, "input.lua", source));
        world.check_invariants();
        attempt(&format!("the host's {action:?}"), host.act(action));
        host.game.world.check_invariants();
        if writer.is_finished() {
            break;
        }
    }
    host.game.world.clear();
    host.game.world.check_invariants();
    true
}

struct Host {
    game: Game,
    first_save: Save,
    save: Save,
    snapshot: Option<Snapshot>,
}

impl Host {
    /// On a busy machine the budget can run out even in here.
    fn new(options: &Options) -> Option<Self> {
        let mut game = attempt("starting", Game::defined_with(options).and_then(Game::begun))?;
        let Game { world, scripts } = &mut game;
        let save = world.save().unwrap();
        let first_save = save.clone();
        scripts.set_print_handler(|_| {});
        scripts.set_global(world, "foreign", &quiet_world().spawn(())).unwrap();
        let functions = [
            scripts.add_function("host.count", |_, (label, is_ok): (String, bool)| {
                tally::count(&label, is_ok);
                Ok(())
            }),
            scripts.add_function("host.echo", |_, (value,): (Value,)| Ok(value)),
            scripts.add_function("host.heal", |world, (health,): (Ref<Health>,)| {
                world.resolve(health).cloned()
            }),
            scripts.add_function("host.clear", |world, ()| {
                world.clear();
                Ok(())
            }),
            scripts.add_function("host.restore", move |world, ()| {
                world.restore(&first_save).map(drop)
            }),
        ];
        functions.into_iter().for_each(Result::unwrap);
        attempt("starting", scripts.run(world, "pools.lua", include_str!("pools.lua")))?;
        Some(Self { game, first_save: save.clone(), save, snapshot: None })
    }

    fn act(&mut self, action: HostAction) -> undangle::Result<()> {
        let Game { world, scripts } = &mut self.game;
        match action {
            HostAction::Tick => world.step(1.0)?,
            HostAction::Nothing => {}
            HostAction::Save => self.save = world.save()?,
            HostAction::Restore => _ = world.restore(&self.save)?,
            HostAction::Migrate => _ = world.restore(&self.first_save)?,
            HostAction::Snapshot => self.snapshot = Some(world.snapshot()?),
            HostAction::RollBack => self.snapshot.iter().try_for_each(|it| world.roll_back(it))?,
            HostAction::Reload => scripts.reload(world)?,
        }
        Ok(())
    }
}
