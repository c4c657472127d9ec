//! Playing a game in real time, whatever shows it.

mod history;
mod host;
mod overlay;

use std::fmt;
use std::time::{Duration, Instant};

use undangle::{Error, Result, SaveFolder};

use self::history::History;
pub use self::host::{Host, Pace};
use crate::{Canvas, Game, Gamepad, Input, InputEvent, Mixer, Picture};

/// The keys that are the player's own. A game never hears of them.
const QUICK_SAVE: &str = "f5";
const REWIND: &str = "f8";
const QUICK_LOAD: &str = "f9";

/// A game that has fallen further behind than this slows down, and does not race to catch up.
const MAX_LAG: Duration = Duration::from_millis(100);
const NOTICE_SECONDS: f64 = 2.0;

/// Runs a game's fixed ticks as time passes, and draws it in each frame. F5 saves it and F9 loads that,
/// and it runs backwards while F8 is held. An error pauses it and is shown, until an edit has mended that.
/// In a game that is online those keys do nothing, and no error pauses it.
pub struct Session<H> {
    host: H,
    /// There is none if it has failed to start.
    game: Option<Game>,
    history: History,
    input: Input,
    mixer: Mixer,
    /// The seconds that have passed and have not been played.
    lag: f64,
    is_rewinding: bool,
    is_over: bool,
    /// The error that has paused the game.
    error: Option<String>,
    /// Whether that is only of an edit which did not load, and has left the game as it was.
    is_error_of_edit: bool,
    /// How many of the world's reports have been shown.
    reports_seen: usize,
    /// A few words for the player, and the seconds for which they stay.
    notice: Option<(String, f64)>,
    /// The game's picture with an error or a notice on it.
    overlaid: Option<Canvas>,
}

impl<H: Host> Session<H> {
    /// Starts a game, whose past is kept within `rewind_bytes` of memory.
    pub fn new(host: H, rewind_bytes: usize) -> Self {
        let mut session = Self {
            host,
            game: None,
            history: History::new(rewind_bytes),
            input: Input::default(),
            mixer: Mixer::default(),
            lag: 0.0,
            is_rewinding: false,
            is_over: false,
            error: None,
            is_error_of_edit: false,
            reports_seen: 0,
            notice: None,
            overlaid: None,
        };
        session.start();
        session
    }

    /// Takes something that the player has done.
    pub fn send(&mut self, event: InputEvent) {
        match &event {
            InputEvent::KeyPressed(key)
                if self.is_online() && [QUICK_SAVE, REWIND, QUICK_LOAD].contains(&key.as_str()) =>
            {
                self.tell("Not in a game that is online");
            }
            InputEvent::KeyPressed(key) if key == QUICK_SAVE => self.quick_save(),
            InputEvent::KeyPressed(key) if key == QUICK_LOAD => self.quick_load(),
            InputEvent::KeyPressed(key) if key == REWIND => self.is_rewinding = true,
            InputEvent::KeyReleased(key) if key == REWIND => self.is_rewinding = false,
            InputEvent::KeyPressed(key) if key == "return" && self.is_paused_by_error() => {
                self.error = None;
            }
            _ => self.input.apply(event),
        }
    }

    /// Takes the state of the gamepads.
    pub fn set_gamepads(&mut self, gamepads: Vec<Gamepad>) {
        self.input.set_gamepads(gamepads);
    }

    /// Lets go of every key and button.
    pub fn release_all(&mut self) {
        self.input.release_all();
        self.is_rewinding = false;
    }

    /// Plays or rewinds for the time that has passed, and draws a frame.
    pub fn frame(&mut self, passed: Duration) -> &Picture {
        let seconds = passed.min(MAX_LAG).as_secs_f64();
        if self.host.take_edit() {
            self.reload();
        }
        if self.is_rewinding {
            self.rewind(seconds);
        } else {
            self.play(seconds);
        }
        // A frame that fails may be one that never ends, so the last picture has to do.
        if self.error.is_none() && !self.is_over {
            self.draw();
        }
        self.notice = self.notice.take().map(|(text, left)| (text, left - seconds));
        self.notice.take_if(|(_, left)| *left <= 0.0);
        self.picture()
    }

    /// What is to be heard.
    pub fn mixer(&self) -> &Mixer {
        &self.mixer
    }

    /// The error that is being shown, if one is.
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Whether an error has stopped the game, which may have left it in mid-tick. An edit that fails to
    /// load does not count, and nor does an error that a game which is online has played on after.
    pub fn has_failed(&self) -> bool {
        let has_played_on = self.is_online() && !self.host.is_strict();
        self.error.is_some() && !self.is_error_of_edit && !has_played_on
    }

    /// The game, unless it has failed to start.
    pub fn game(&mut self) -> Option<&mut Game> {
        self.game.as_mut()
    }

    /// Whether the game or the host has ended it.
    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Gives back the host and the game.
    pub fn end(self) -> (H, Option<Game>) {
        (self.host, self.game)
    }

    fn is_online(&self) -> bool {
        self.game.as_ref().is_some_and(Game::is_online)
    }

    fn is_paused_by_error(&self) -> bool {
        self.error.is_some() && self.game.is_some()
    }

    fn start(&mut self) {
        (self.game, self.error, self.reports_seen) = (None, None, 0);
        self.history.clear();
        let started = self.host.start().map(|game| self.game = Some(game));
        self.note(started);
    }

    /// Reloads. If an error had paused the game, it goes on from just before that.
    fn reload(&mut self) {
        let has_failed = self.has_failed();
        self.forget_errors();
        // One that has failed before its first tick may be only half made.
        let Some(game) = self.game.as_mut().filter(|_| !(has_failed && self.history.is_empty()))
        else {
            return self.start();
        };
        let reloaded = match game.reload() {
            Ok(()) if has_failed => self.history.rewind(game, 0.0),
            Err(error) if !has_failed => {
                self.host.show_error(Some(game), &error);
                (self.error, self.is_error_of_edit) = (Some(error.to_string()), true);
                return;
            }
            reloaded => reloaded,
        };
        self.tell("Reloaded");
        self.note(reloaded);
    }

    fn play(&mut self, seconds: f64) {
        let started = Instant::now();
        self.lag += seconds;
        loop {
            let pace = self.host.pace(self.game.as_mut());
            self.is_over |= pace == Pace::Quit || self.game.as_ref().is_some_and(Game::is_over);
            // The others would take a pause for a lost connection.
            let is_paused = self.error.is_some() && !self.is_online();
            let may_play = pace == Pace::Play && !is_paused && !self.is_over;
            let Some(game) = self.game.as_mut().filter(|_| may_play) else {
                return self.stand_still();
            };
            if self.lag < game.dt() {
                return;
            }
            self.lag = if started.elapsed() < MAX_LAG { self.lag - game.dt() } else { 0.0 };
            if !game.is_online()
                && let Err(error) = self.history.before_tick(game)
            {
                game.world.warn(format!("cannot rewind to here: {error}"));
            }
            let stepped = game.step(self.input.take());
            self.mixer.follow(&game.world);
            if game.is_waiting() {
                self.notice = Some((waiting_notice(game), 2.0 * MAX_LAG.as_secs_f64()));
            }
            self.note(stepped);
        }
    }

    fn rewind(&mut self, seconds: f64) {
        self.stand_still();
        self.is_over |= self.host.pace(self.game.as_mut()) == Pace::Quit;
        let Some(game) = self.game.as_mut().filter(|_| !self.history.is_empty()) else { return };
        match self.history.rewind(game, seconds / game.dt()) {
            Ok(()) => {
                self.notice = Some(("◀◀".to_owned(), 2.0 * seconds));
                self.leave_error();
            }
            Err(error) => self.tell(error.context("cannot rewind further")),
        }
    }

    /// Lets time and input pass the game by.
    fn stand_still(&mut self) {
        self.lag = 0.0;
        self.input.drop_passing_events();
        self.mixer.silence();
    }

    fn draw(&mut self) {
        let Some(game) = &mut self.game else { return };
        if let Err(error) = game.draw(self.lag / game.dt()) {
            game.world.report(error.context("cannot draw"));
        }
        self.note(Ok(()));
    }

    fn picture(&mut self) -> &Picture {
        let advice = match &self.game {
            Some(game) if game.is_online() => "The game goes on, and Enter shows it again.",
            Some(_) => {
                "Mend it and save the file, and the game goes on. F8 rewinds, and Enter ignores it."
            }
            None => "Mend it and save the file, and the game starts.",
        };
        let blank = self.game.is_none().then(Canvas::default);
        let picture = self.game.as_mut().map(Game::picture);
        let overlay = |picture: &Picture| match (&self.error, &self.notice) {
            (Some(error), _) => Some(overlay::with_error(picture, error, advice)),
            (None, notice) => notice.as_ref().map(|(text, _)| overlay::with_notice(picture, text)),
        };
        self.overlaid = picture.or(blank.as_ref().map(Canvas::picture)).and_then(overlay);
        let overlaid = self.overlaid.as_ref().map(Canvas::picture);
        overlaid.or(picture).expect("without a game there is an error")
    }

    /// Pauses for an error that has come back from a call, or else for one that the world has newly reported.
    fn note(&mut self, outcome: Result<()>) {
        let reports = self.game.as_ref().map_or(&[][..], |game| game.world.reports());
        let reported = reports.get(self.reports_seen).map(|report| report.error.clone());
        self.reports_seen = reports.len();
        // In strict mode, a call returns what it has reported.
        if let Some(error) = outcome.as_ref().err().filter(|_| reported.is_none()) {
            self.host.show_error(self.game.as_ref(), error);
        }
        if let Some(error) = reported.or(outcome.err()) {
            (self.error, self.is_error_of_edit) = (Some(error.to_string()), false);
            self.is_over |= self.host.is_strict();
        }
    }

    /// Ends a pause for an error, now that the game has gone back to before that.
    fn leave_error(&mut self) {
        if self.error.is_some() {
            self.forget_errors();
        }
    }

    /// Has every error count as new when it next happens.
    fn forget_errors(&mut self) {
        if let Some(game) = &mut self.game {
            game.world.take_reports();
        }
        (self.error, self.reports_seen) = (None, 0);
    }

    fn tell(&mut self, notice: impl fmt::Display) {
        self.notice = Some((notice.to_string(), NOTICE_SECONDS));
    }

    fn quick_save(&mut self) {
        let Some(game) = self.game.as_mut().filter(|_| self.error.is_none()) else { return };
        let saved = game.world.save().and_then(|save| quick_saves(game)?.write("last", &save));
        self.tell_outcome(saved, "Saved. F9 comes back here");
    }

    fn quick_load(&mut self) {
        let Some(game) = &mut self.game else { return };
        let loaded =
            quick_saves(game).and_then(|it| it.read("last")).and_then(|it| game.restore(&it));
        if loaded.is_ok() {
            self.leave_error();
            self.history.note_jump();
            self.stand_still();
        }
        self.tell_outcome(loaded, "Loaded");
    }

    fn tell_outcome(&mut self, outcome: Result<(), Error>, success: &str) {
        match outcome {
            Ok(()) => self.tell(success),
            Err(error) => self.notice = Some((error.to_string(), 3.0 * NOTICE_SECONDS)),
        }
    }
}

/// Says what the game waits for. A packed game may have no console to print its invitation on.
fn waiting_notice(#[cfg_attr(not(feature = "network"), expect(unused))] game: &Game) -> String {
    #[cfg(feature = "network")]
    if let Some(invitation) = game.invitation() {
        return format!("Waiting for the other side, who plays with --join {invitation}");
    }
    "Waiting for the other side".to_owned()
}

/// Gives the folder of the quick saves. It is their own, so that the game does not find them among its saves.
fn quick_saves(game: &Game) -> Result<SaveFolder> {
    Ok(SaveFolder::new(game.saves()?.join("quick")))
}

impl<H> fmt::Debug for Session<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").field("game", &self.game).finish_non_exhaustive()
    }
}
