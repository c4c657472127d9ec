//! `undangle run` and `undangle serve`.

use std::process::ExitCode;

use undangle::Result;
use undangle_player::{Game, Host, Input, Online, Pace};

use crate::arguments::RunArguments;
use crate::pacer::Pacer;
use crate::runner::Runner;

/// Plays a game to its end with no window, and returns the exit code.
pub(crate) fn run(arguments: &RunArguments, online: Option<Online>) -> Result<ExitCode> {
    let mut runner = Runner::new(arguments, online)?;
    let mut game = runner.load()?;
    let played = runner.begin(&mut game).and_then(|()| tick(&mut runner, &mut game, arguments));
    // In strict mode the failure that ended the game has been reported already.
    let is_reported = arguments.strict && !game.world.reports().is_empty();
    if let Some(error) = played.as_ref().err().filter(|_| !is_reported) {
        runner.show_error(Some(&game), error);
    }
    Ok(runner.finish(&mut game, played.is_ok()))
}

/// Ticks until something stops the game.
fn tick(runner: &mut Runner<'_>, game: &mut Game, arguments: &RunArguments) -> Result<()> {
    let is_live = arguments.watch || arguments.inspect.is_some() || game.is_online();
    let mut pacer = is_live.then(|| Pacer::new(game.dt()));
    // A reload can give an idle game work again, and so can a replay's input.
    let stops_when_idle = pacer.is_none() && !game.is_replaying();
    while !(game.is_over() || stops_when_idle && game.world.is_idle()) {
        if runner.take_edit() {
            match game.reload() {
                Ok(()) => runner.console.eprint_line("reloaded"),
                Err(error) => runner.show_error(Some(game), &error),
            }
            continue;
        }
        match runner.pace(Some(game)) {
            Pace::Quit => break,
            Pace::Pause => Pacer::sleep(),
            Pace::Play if pacer.as_mut().is_none_or(Pacer::is_tick_due) => {
                game.step(Input::default())?;
                runner.console.show_progress(&game.world, runner.ticks(game), arguments.ticks);
            }
            Pace::Play => {}
        }
    }
    Ok(())
}
