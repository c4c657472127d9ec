//! The command: the game in a window, or played by its own AI.

mod window;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use tactics::rules::turn::Turn;
use tactics::rules::{Scene, Team, Unit, name_of};
use tactics::{Game, Player, TICK, control};
use undangle::{Entity, Error, Result, SaveFolder};
use undangle_inspector::Inspector;
use undangle_lua::Watcher;

use window::Session;

/// Twenty minutes of play, where a game takes two. An edited script may leave two sides that never meet.
const MAX_HEADLESS_TICKS: u64 = 20 * 60 * 60;

/// The Hollow Keep, a turn-based strategy game on undangle.
#[derive(Parser)]
struct Arguments {
    /// Let the AI play both sides without a window, and print the result
    #[arg(long)]
    headless: bool,
    /// The seed of a new game's luck
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start a new game, rather than continue the last
    #[arg(long)]
    new: bool,
    /// Serve a live web page of the world, and print its address
    #[arg(long, conflicts_with = "headless")]
    inspect: bool,
    /// Only write definitions for lua-language-server into the game's folder
    #[arg(long, conflicts_with_all = ["headless", "inspect"])]
    types: bool,
    /// The folder of the scripts and the map
    #[arg(long, value_name = "DIR", default_value = tactics::FOLDER, hide_default_value = true)]
    game: PathBuf,
    /// The folder of the saves [default: saves, in the game's folder]
    #[arg(long, value_name = "DIR")]
    saves: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match arguments {
        Arguments { types: true, .. } => write_types(&arguments),
        Arguments { headless: true, .. } => play_headless(&arguments),
        _ => play(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn play(arguments: &Arguments) -> Result<()> {
    let watcher = Watcher::new(&arguments.game)?;
    let saves = arguments.saves.clone().unwrap_or_else(|| arguments.game.join("saves"));
    let player = Player::Human(SaveFolder::new(saves));
    let mut game = Game::load(&arguments.game, arguments.seed, player)?;
    let cannot_resume = |error: Error| error.context("cannot continue (--new starts afresh)");
    let is_resumed = !arguments.new && control::resume(&mut game.world).map_err(cannot_resume)?;
    let inspector = arguments.inspect.then(|| Inspector::listen(0)).transpose()?;
    if let Some(inspector) = &inspector {
        eprintln!("inspector: {}", inspector.address());
    }
    window::run(Session { game, is_resumed, watcher, inspector });
    Ok(())
}

fn write_types(arguments: &Arguments) -> Result<()> {
    let Game { mut world, scripts } = Game::load(&arguments.game, 0, Player::Autopilot)?;
    println!("{}", scripts.write_definitions(&mut world, &arguments.game)?.display());
    Ok(())
}

fn play_headless(arguments: &Arguments) -> Result<()> {
    let mut game = Game::load(&arguments.game, arguments.seed, Player::Autopilot)?;
    game.world.set_strict(true);
    game.world.set_report_handler(|_| {});
    game.begin()?;
    let world = &mut game.world;
    while world.tick() < MAX_HEADLESS_TICKS {
        world.step(TICK)?;
        if let Some(verdict) = world.resource::<Scene>()?.verdict {
            let heroes =
                world.query_ref::<(Entity, &Unit)>().filter(|it| it.1.team == Team::Heroes);
            let names = heroes.into_iter().map(|(hero, _)| name_of(world, hero));
            let mut names = names.collect::<Result<Vec<_>>>()?;
            names.sort_unstable();
            let survivors = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let round = world.resource::<Turn>()?.round;
            println!("{verdict:?} in round {round}. Survivors: {survivors}.");
            return Ok(());
        }
    }
    Err(Error::other("nobody has won after twenty minutes of the game's time"))
}
