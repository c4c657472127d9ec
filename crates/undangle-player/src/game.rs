//! A game with its input, its drawing and its sounds, but no window.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use undangle::{Error, ErrorKind, NewGame, Result, Save, SaveFolder, Scope, Verifier, World};
use undangle_lua::{GameFolder, Options, Scripts};

use crate::api::{self, Stage};
use crate::graphics::DrawnLevels;
use crate::network::{NetworkState, Role};
#[cfg(feature = "network")]
use crate::online::{Connection, Invitation, Online, Rules};
use crate::replay::{Place, Tape};
use crate::{Assets, Canvas, Input, Picture, Recording, audio};

type Painter = dyn FnMut(&World, &mut Canvas) -> Result<()>;

/// A world whose scripts have the global `undangle`, and which has the resources [`Input`] and [`Assets`].
///
/// Make one, [`load`](Self::load) its scripts if it has any, [`begin`](Self::begin) it, and then
/// [`step`](Self::step) and [`draw`](Self::draw) it.
pub struct Game {
    /// Its world.
    pub world: World,
    /// Its scripts.
    pub scripts: Scripts,
    path: PathBuf,
    dt: f64,
    arguments: Vec<String>,
    /// There is none if a link of the usual name leads out of the game's folder.
    saves: Option<PathBuf>,
    stage: Stage,
    /// It is made by the first frame.
    canvas: Option<Canvas>,
    painters: Vec<Box<Painter>>,
    tape: Option<Tape>,
    verifier: Option<Verifier<'static>>,
    #[cfg(feature = "network")]
    connection: Option<Connection>,
    /// The folder of saves in a replay, which must not touch the player's own.
    _replay_saves: Option<TempDir>,
}

/// A moment that a [`Game`] can [go back to](Game::go_back), even after its scripts have been edited.
#[derive(Clone, Debug)]
pub struct Mark {
    save: Save,
    place: Option<Place>,
}

impl Mark {
    /// The bytes that it takes.
    pub fn size(&self) -> usize {
        self.save.bytes().len()
    }
}

/// # Setting up
impl Game {
    /// Makes a game whose files are in the folder `path`, or beside the script `path`.
    pub fn new(mut world: World, path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let folder = GameFolder::open(&path)?;
        let mut options = options.clone();
        options.saves = options.saves.or_else(|| folder.saves());
        add_transient(&mut world, Input::default());
        add_transient(&mut world, Assets::new(folder));
        add_transient(&mut world, DrawnLevels::default());
        add_transient(&mut world, NetworkState::default());
        let (scripts, stage) = (Scripts::with_options(&mut world, &options)?, Stage::default());
        api::install(&scripts, &mut world, &stage)?;
        Ok(Self {
            world,
            scripts,
            path: path.as_ref().to_owned(),
            dt: options.dt,
            arguments: Vec::new(),
            saves: options.saves,
            stage,
            canvas: None,
            painters: Vec::new(),
            tape: None,
            verifier: None,
            #[cfg(feature = "network")]
            connection: None,
            _replay_saves: None,
        })
    }

    /// As [`new`](Self::new), for a game that is to replay a recording. That gives it its ticks' length,
    /// its saves, its `arg`, its start and its input, and a step fails if the game then goes differently.
    pub fn replaying(
        world: World,
        path: impl AsRef<Path>,
        options: &Options,
        recording: Recording,
    ) -> Result<Self> {
        let saves = TempDir::new().map_err(|error| {
            Error::new(ErrorKind::Io, error).context("cannot make a folder for the replay's saves")
        })?;
        let mut options = options.clone();
        (options.dt, options.saves) = (recording.dt(), Some(saves.path().to_owned()));
        let (game, arguments) = (Self::new(world, path, &options)?, recording.arguments().to_vec());
        let tape = Some(Tape::replaying(recording, SaveFolder::new(saves.path()))?);
        Ok(Self { arguments, tape, _replay_saves: Some(saves), ..game })
    }

    /// Runs the top level of its scripts, which find `arguments` in `arg`. Give it the save that it is
    /// to [`begin`](Self::begin) with, if any.
    pub fn load(&mut self, arguments: &[String], save: Option<&Save>) -> Result<()> {
        let start = self.tape.as_ref().and_then(Tape::start).transpose()?;
        if start.is_none() {
            self.arguments = arguments.to_vec();
        }
        // As for Lua's own interpreter, `arg[0]` is the script.
        let words =
            [self.path.to_string_lossy().into_owned()].into_iter().chain(self.arguments.clone());
        self.scripts.set_global(&self.world, "arg", &BTreeMap::from_iter(words.enumerate()))?;
        // A save that cannot be read fails its restore, which says why.
        _ = start.as_ref().or(save).map(|save| self.scripts.expect_save(save));
        self.scripts.load(&mut self.world, &self.path)?;
        #[cfg(feature = "network")]
        if let Some(connection) = &mut self.connection {
            connection.open(&mut self.world, self.dt)?;
        }
        Ok(())
    }

    /// Restores a save, or else starts a new game, unless the top level has restored one or the game is
    /// a server's.
    pub fn begin(&mut self, save: Option<&Save>) -> Result<()> {
        if let Some(tape) = self.tape.as_mut()
            && let Some(start) = tape.start()
        {
            self.world.resume(&start?)?;
            return tape.check(&mut self.world);
        }
        match save {
            Some(save) => self.restore(save),
            None if self.scripts.has_restored() || self.role() == Role::Client => Ok(()),
            None => self.world.emit(Scope::World, NewGame),
        }
    }

    /// Sets the size of its picture and the title of its window, as scripts can.
    pub fn set_mode(&mut self, width: u32, height: u32, title: &str) -> Result<()> {
        self.scripts.call::<()>(&mut self.world, "undangle.window.setMode", (width, height))?;
        self.scripts.call(&mut self.world, "undangle.window.setTitle", (title,))
    }

    /// Has `paint` draw in each frame, after the scripts and those that were added before.
    pub fn on_draw(&mut self, paint: impl FnMut(&World, &mut Canvas) -> Result<()> + 'static) {
        self.painters.push(Box::new(paint));
    }

    /// Has each step be checked against a twin, which is given the same input. That is for a game that is
    /// not online.
    pub fn verify(&mut self, verifier: Verifier<'static>) {
        self.verifier = Some(verifier);
    }

    /// The length of its ticks in seconds.
    pub fn dt(&self) -> f64 {
        self.dt
    }

    /// The words that its scripts have in `arg`, from 1.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The folder of its saves.
    pub fn saves(&self) -> Result<&Path> {
        self.saves.as_deref().ok_or_else(|| Error::invalid("this game has no folder for saves"))
    }
}

/// # Playing
impl Game {
    /// Runs one tick with this input. A game that is online also receives and sends, and may wait, or run
    /// earlier ticks again. Its step fails once when its connection ends, and then it goes on alone.
    pub fn step(&mut self, mut input: Input) -> Result<()> {
        self.place_on_tape()?;
        if let Some(tape) = &mut self.tape {
            input = tape.before_tick(input);
        }
        let tick = |world: &mut World, input: &Input| {
            audio::advance(world, self.dt);
            input.give_to(world).and_then(|()| world.step(self.dt))
        };
        #[cfg(feature = "network")]
        if let Some(link) = self.connection.as_mut().and_then(|it| it.link.as_mut()) {
            return link.step(
                &mut self.world,
                &input,
                Rules { tick: &tick, scripts: &self.scripts },
            );
        }
        match &mut self.verifier {
            Some(verifier) => verifier.step(&mut self.world, |world| tick(world, &input))?,
            None => tick(&mut self.world, &input)?,
        }
        self.tape.as_mut().map_or(Ok(()), |tape| tape.check(&mut self.world))
    }

    /// Draws a frame, which [changes nothing](World::while_drawing) in the game. `ahead` is the share of
    /// a tick that has passed since the last.
    pub fn draw(&mut self, ahead: f64) -> Result<&Picture> {
        let Self { world, scripts, stage, canvas, painters, .. } = self;
        world.while_drawing(|world| {
            let draw = || scripts.call::<()>(world, api::DRAW_FRAME, (ahead,));
            let (lent, drawn) = stage.lend(canvas.take().unwrap_or_default(), draw);
            let canvas = canvas.insert(lent);
            drawn.and_then(|()| painters.iter_mut().try_for_each(|paint| paint(world, canvas)))
        })?;
        Ok(self.picture())
    }

    /// The last frame, as far as it has been drawn.
    pub fn picture(&mut self) -> &Picture {
        self.canvas.get_or_insert_default().picture()
    }

    /// Whether a script has quit, or a replay has reached its end.
    pub fn is_over(&self) -> bool {
        self.scripts.exit_code().is_some() || self.has_replayed()
    }

    /// Reads its scripts, maps and assets again. If that fails, the old scripts go on.
    pub fn reload(&mut self) -> Result<()> {
        self.ensure_may_jump()?;
        self.world.resource::<Assets>()?.forget();
        self.scripts.reload(&mut self.world)?;
        self.note_jump(None);
        Ok(())
    }

    /// Restores a save, and warns of what does not fit.
    pub fn restore(&mut self, save: &Save) -> Result<()> {
        if self.is_replaying() {
            return Err(Error::invalid("a replay cannot go to another save"));
        }
        self.ensure_may_jump()?;
        self.world.restore(save)?.warnings().for_each(|warning| self.world.warn(warning));
        self.note_jump(None);
        Ok(())
    }

    /// Marks the present moment. That costs a save.
    pub fn mark(&mut self) -> Result<Mark> {
        let place = self.place_on_tape()?;
        Ok(Mark { save: self.world.save()?, place })
    }

    /// Goes back to a mark, without the game's knowing. A recording forgets what came after it.
    pub fn go_back(&mut self, mark: &Mark) -> Result<()> {
        self.ensure_may_jump()?;
        self.world.resume(&mark.save)?;
        self.note_jump(mark.place);
        Ok(())
    }

    fn ensure_may_jump(&self) -> Result<()> {
        match self.role() {
            Role::Peer(_) => {
                Err(Error::invalid("in a match, neither player can change the game alone"))
            }
            _ => Ok(()),
        }
    }

    fn note_jump(&mut self, to: Option<Place>) {
        self.verifier.iter_mut().for_each(Verifier::renew);
        self.tape.iter_mut().for_each(|tape| tape.go_to(to));
    }
}

/// # Playing with others
impl Game {
    /// Has the game be played online, in the way that its scripts declare. Call it on a new game, before
    /// [`load`](Self::load), which opens the socket.
    ///
    /// ```
    /// use undangle_player::{Game, Online};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # std::fs::write(folder.path().join("main.lua"), "undangle.network.replicate {}")?;
    /// let mut game = Game::new(undangle::World::new(), &folder, &Default::default())?;
    /// game.go_online(Online::Serve("127.0.0.1:0".parse()?))?;
    /// game.load(&[], None)?;
    /// game.begin(None)?;
    /// println!("join {}", game.invitation().unwrap());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "network")]
    pub fn go_online(&mut self, online: Online) -> Result<()> {
        if self.tape.is_some() {
            return Err(Error::invalid("a game that is recorded or replayed cannot go online"));
        }
        self.connection = Some(Connection::new(&mut self.world, online)?);
        Ok(())
    }

    /// What others need to join this game, once it has been loaded as a server or a host.
    #[cfg(feature = "network")]
    pub fn invitation(&self) -> Option<&Invitation> {
        let listens = matches!(self.role(), Role::Server | Role::Peer(0));
        self.connection.as_ref().filter(|it| listens && it.link.is_some()).map(|it| &it.invitation)
    }

    /// Whether it is played with others.
    pub fn is_online(&self) -> bool {
        self.role() != Role::Alone
    }

    /// Whether its steps run no ticks yet, since the server or the other player is not there.
    pub fn is_waiting(&self) -> bool {
        #[cfg(feature = "network")]
        if let Some(link) = self.connection.as_ref().and_then(|it| it.link.as_ref()) {
            return link.is_waiting();
        }
        false
    }

    /// The ticks that it has run, without those that a rollback has run again.
    pub fn ticks_played(&self) -> u64 {
        if matches!(self.role(), Role::Peer(_)) {
            self.world.tick()
        } else {
            self.world.ticks_run()
        }
    }

    fn role(&self) -> Role {
        self.world.resource::<NetworkState>().map_or(Role::Alone, |state| state.role)
    }
}

/// # Recording
impl Game {
    /// Records from now on, and makes the game [repeatable](World::make_repeatable). The recording
    /// begins anew after a [`restore`](Self::restore) or a [`reload`](Self::reload).
    pub fn record(&mut self) -> Result<()> {
        if self.is_online() {
            return Err(Error::invalid("a game that is online cannot be recorded"));
        }
        let saves = SaveFolder::new(self.saves()?);
        self.tape = Some(Tape::blank(self.dt, self.arguments.clone(), saves));
        self.place_on_tape().map(drop)
    }

    /// Returns what has been recorded up to now.
    pub fn recording(&mut self) -> Result<Recording> {
        let tape =
            self.tape.as_mut().ok_or_else(|| Error::invalid("the game is not being recorded"))?;
        tape.recording(&mut self.world)
    }

    /// Whether it is replaying a recording, and so ignores the input that it is given.
    pub fn is_replaying(&self) -> bool {
        self.tape.as_ref().is_some_and(Tape::is_replaying)
    }

    /// Whether it has replayed all of a recording.
    pub fn has_replayed(&self) -> bool {
        self.tape.as_ref().is_some_and(Tape::has_ended)
    }

    fn place_on_tape(&mut self) -> Result<Option<Place>> {
        self.tape.as_mut().map(|tape| tape.place(&mut self.world)).transpose()
    }
}

fn add_transient<R: undangle::Component>(world: &mut World, resource: R) {
    world.mark_transient::<R>();
    world.insert_resource(resource);
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Game").field("path", &self.path).finish_non_exhaustive()
    }
}
