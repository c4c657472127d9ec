//! What `undangle run`, `serve` and `play` do around a game's ticks.

use std::process::ExitCode;
use std::time::Instant;

use undangle::{Error, Result};
use undangle_inspector::Inspector;
use undangle_lua::Watcher;
use undangle_player::{Game, Host, Online, Pace, is_asset_file};

use crate::arguments::RunArguments;
use crate::console::Console;
use crate::summary::Summary;
use crate::{game, twin};

pub(crate) struct Runner<'a> {
    arguments: &'a RunArguments,
    online: Option<Online>,
    pub(crate) console: Console,
    watcher: Option<Watcher>,
    inspector: Option<Inspector>,
    started: Instant,
    /// The ticks that the top level has run, which `--ticks` does not count.
    earlier_ticks: u64,
}

impl<'a> Runner<'a> {
    /// Begins to watch, if asked to. That comes before the scripts are read, so that no change is missed.
    pub(crate) fn new(arguments: &'a RunArguments, online: Option<Online>) -> Result<Self> {
        if online.is_some() && (arguments.verify.is_some() || arguments.record.is_some()) {
            return Err(Error::invalid(
                "a game that is online can be neither verified nor recorded",
            ));
        }
        let watch = || Watcher::with_assets(&arguments.path, is_asset_file);
        let watcher = (arguments.watch && arguments.path.exists()).then(watch).transpose()?;
        let (console, started) = (Console::open(), Instant::now());
        Ok(Self { arguments, online, console, watcher, inspector: None, started, earlier_ticks: 0 })
    }

    /// Loads the game, says how others can join it, and opens the inspector.
    pub(crate) fn load(&mut self) -> Result<Game> {
        let game = game::load(self.arguments, self.online.clone(), &self.console)?;
        if let Some(invitation) = game.invitation() {
            self.console
                .eprint_line(format_args!("listening; others play with --join {invitation}"));
            if invitation.address.ip().is_unspecified() {
                let ip = invitation.address.ip();
                self.console.eprint_line(format_args!(
                    "in place of {ip}, they need this machine's address"
                ));
            }
        }
        if let Some(port) = self.arguments.inspect.filter(|_| self.inspector.is_none()) {
            let address = self.inspector.insert(Inspector::listen(port)?).address();
            self.console.eprint_line(format_args!("inspector: {address}"));
        }
        Ok(game)
    }

    /// Starts a new game unless one has been restored, and has it verified and recorded.
    pub(crate) fn begin(&mut self, game: &mut Game) -> Result<()> {
        let arguments = self.arguments;
        if arguments.load.is_none() && arguments.replay.is_none() {
            game.begin(None)?;
        }
        if let Some(report) = game.world.reports().first().filter(|_| arguments.strict) {
            return Err(report.error.clone());
        }
        self.earlier_ticks = game.ticks_played();
        if let Some(period) = arguments.verify {
            game.verify(twin::verifier(period, game, arguments));
        }
        if arguments.record.is_some() { game.record() } else { Ok(()) }
    }

    pub(crate) fn ticks(&self, game: &Game) -> u64 {
        game.ticks_played().saturating_sub(self.earlier_ticks)
    }

    /// Writes what was asked for, sums the run up, and returns the exit code. `has_ended_cleanly` says that no
    /// error has stopped the game: one that is in mid-tick is not worth an earlier save.
    pub(crate) fn finish(mut self, game: &mut Game, has_ended_cleanly: bool) -> ExitCode {
        self.console.end_progress();
        let RunArguments { save, record, screenshot, checksum, .. } = self.arguments;
        let save = save.as_ref().filter(|_| has_ended_cleanly).map(|path| {
            let save = game.world.save()?;
            save.warnings().for_each(|warning| game.world.warn(warning));
            save.write_file(path)
        });
        let record = record.as_ref().map(|path| game.recording()?.write_file(path));
        let screenshot = screenshot.as_ref().map(|path| game.draw(0.0)?.write_png(path));
        let checksum = checksum.then(|| {
            let checksum = game.world.checksum()?;
            self.console.eprint_line(format_args!("checksum: {checksum:032x}"));
            Ok(())
        });
        let outcomes = [save, record, screenshot, checksum].into_iter().flatten();
        let errors = Vec::from_iter(outcomes.filter_map(Result::err));
        errors.iter().for_each(|error| self.show_error(Some(game), error));

        if has_ended_cleanly && game.has_replayed() {
            self.console.eprint_line("the replay ends as the recording did");
        }
        self.console.eprint_line(Summary { world: &game.world, elapsed: self.started.elapsed() });
        if let Some(inspector) = self.inspector {
            inspector.close(&mut game.world);
        }
        let is_clean = has_ended_cleanly && errors.is_empty() && game.world.reports().is_empty();
        match game.scripts.exit_code() {
            Some(code) if code != 0 => ExitCode::from(code),
            _ if is_clean && !self.console.output_failed() => ExitCode::SUCCESS,
            _ => ExitCode::FAILURE,
        }
    }
}

impl Host for Runner<'_> {
    fn start(&mut self) -> Result<Game> {
        let mut game = self.load()?;
        self.begin(&mut game).map(|()| game)
    }

    fn take_edit(&mut self) -> bool {
        self.watcher.as_mut().is_some_and(Watcher::take_change)
    }

    fn pace(&mut self, game: Option<&mut Game>) -> Pace {
        let ticks = game.as_deref().map(|game| self.ticks(game));
        let is_at_limit = self.arguments.ticks.is_some_and(|limit| ticks >= Some(limit));
        if is_at_limit || self.console.is_interrupted() {
            return Pace::Quit;
        }
        let inspected = self.inspector.as_mut().zip(game);
        let may_run = inspected.is_none_or(|(inspector, game)| inspector.serve(&mut game.world));
        if may_run { Pace::Play } else { Pace::Pause }
    }

    fn show_error(&mut self, game: Option<&Game>, error: &Error) {
        self.console.error(error);
        if let Some((inspector, game)) = self.inspector.as_mut().zip(game) {
            inspector.show_error(&game.world, error);
        }
    }

    fn is_strict(&self) -> bool {
        self.arguments.strict
    }
}
