//! `undangle play`.

use std::process::ExitCode;

use undangle::Result;
use undangle_player::{Session, Window};

use crate::arguments::PlayArguments;
use crate::runner::Runner;

/// Plays a game in a window, and returns the exit code.
pub(crate) fn play(PlayArguments { run, others, rewind }: &PlayArguments) -> Result<ExitCode> {
    // No edit could mend a path that is wrong, so that gets no window.
    undangle_lua::GameFolder::open(&run.path)?;
    let window = Window::connect().map_err(|error| {
        undangle::Error::new(error.kind(), format_args!("{error}; `undangle run` needs none"))
    })?;
    let mut session =
        Session::new(Runner::new(run, others.online())?, rewind.saturating_mul(1 << 20));
    let shown = window.play(&mut session);
    let has_ended_cleanly = !session.has_failed();
    let code = match session.end() {
        (runner, Some(mut game)) => runner.finish(&mut game, has_ended_cleanly),
        (_, None) => ExitCode::FAILURE,
    };
    shown.map(|()| code)
}
