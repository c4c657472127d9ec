//! Two peers that run the same game, as though its players shared a keyboard.
//!
//! All that crosses is which of a player's keys are down, as one bit for each.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use undangle::{Error, ErrorKind, Result, Snapshot, World};
use undangle_net::ggrs::{
    self, DesyncDetection, Frame, GgrsEvent, GgrsRequest, NULL_FRAME, P2PSession, PlayerType,
    SessionBuilder, SessionState,
};
use undangle_net::{Rollback, RollbackSocket, ServerKey};

use super::{Link, Rules};
use crate::network::Keys;
use crate::{Input, InputEvent};

/// The ticks by which a player's own keys are late. The other's then need less guessing.
const INPUT_DELAY: usize = 2;

/// The ticks from one comparison of the two games' checksums to the next.
const CHECK_PERIOD: u32 = 30;

/// The silence after which the other player counts as gone.
const TIMEOUT: Duration = Duration::from_secs(5);

struct Match;

impl ggrs::Config for Match {
    type Input = u32;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Arc<Snapshot>;
    type Address = SocketAddr;
}

/// How far the match has come. It is a resource, so that rollbacks rewind it.
#[derive(Clone, Copy, Default)]
struct Progress {
    /// The next to run.
    frame: Frame,
    /// The keys that each player had down in the last.
    down: [u32; 2],
    /// The frame in which a script has quit, and its exit code. That counts only once no guess leads there.
    quit: Option<(Frame, u8)>,
}

enum Stage {
    Meeting(Box<RollbackSocket>),
    Playing(Box<P2PSession<Match>>),
    /// The game goes on with this side's player alone.
    Over,
}

pub(super) struct PeerLink {
    stage: Stage,
    /// When the other player was first reached.
    met: Option<Instant>,
    keys: Keys,
    player: usize,
    ticks_per_second: usize,
    /// The keys that have been pressed since a tick last ran. A short tap would be lost without this.
    tapped: u32,
    /// The last frame that has been given this player's keys.
    last_frame: Frame,
    /// The ticks to let pass, so that the other player catches up.
    ticks_to_skip: u32,
}

impl PeerLink {
    /// The first player listens on `address`, and learns its port. The second connects to it.
    pub(super) fn open(
        world: &mut World,
        keys: Keys,
        player: usize,
        dt: f64,
        key: &ServerKey,
        address: &mut SocketAddr,
    ) -> Result<Self> {
        let socket = match player {
            0 => {
                RollbackSocket::bind(*address, key).inspect(|socket| *address = socket.address())?
            }
            _ => RollbackSocket::connect(*address, key)?,
        };
        world.register_cloned::<Progress>();
        world.mark_transient::<Progress>();
        world.insert_resource(Progress::default());
        let ticks_per_second = dt.recip().round().clamp(1.0, 1000.0) as usize;
        let stage = Stage::Meeting(Box::new(socket));
        Ok(Self {
            stage,
            met: None,
            keys,
            player,
            ticks_per_second,
            tapped: 0,
            last_frame: NULL_FRAME,
            ticks_to_skip: 0,
        })
    }

    fn meet(&self, mut socket: Box<RollbackSocket>) -> Result<Stage> {
        let Some(&other) = socket.peers()?.first() else { return Ok(Stage::Meeting(socket)) };
        let session = SessionBuilder::new()
            .with_input_delay(INPUT_DELAY)
            .with_disconnect_timeout(TIMEOUT)
            .with_desync_detection_mode(DesyncDetection::On { interval: CHECK_PERIOD })
            .with_fps(self.ticks_per_second)
            .and_then(|it| it.add_player(PlayerType::Local, self.player))
            .and_then(|it| it.add_player(PlayerType::Remote(other), 1 - self.player))
            .and_then(|it| it.start_p2p_session(*socket));
        session.map(|session| Stage::Playing(Box::new(session))).map_err(Error::other)
    }

    fn play(
        &mut self,
        session: &mut P2PSession<Match>,
        world: &mut World,
        down: u32,
        rules: Rules<'_>,
    ) -> Result<()> {
        session.poll_remote_clients();
        for event in session.events() {
            match event {
                GgrsEvent::Disconnected { .. } => {
                    return Err(Error::new(ErrorKind::Io, "the other player has left"));
                }
                GgrsEvent::DesyncDetected { frame, .. } => {
                    return Err(Error::other(format_args!(
                        "the two games differ by tick {frame}; do both have the same scripts and arguments, \
                         and does no rule depend on the clock or on something transient?"
                    )));
                }
                GgrsEvent::WaitRecommendation { skip_frames } => self.ticks_to_skip = skip_frames,
                _ => {}
            }
        }
        // ggrs waits for ever for a peer that has never answered, such as one that is in a match already.
        let is_running = session.current_state() == SessionState::Running;
        if !is_running && self.met.get_or_insert_with(Instant::now).elapsed() > TIMEOUT {
            return Err(Error::new(ErrorKind::Io, "the other player does not answer"));
        }
        if !is_running || self.ticks_to_skip > 0 {
            self.ticks_to_skip = self.ticks_to_skip.saturating_sub(1);
            return Ok(());
        }

        // A session that waits for the other player ignores further input for its frame.
        let is_new =
            std::mem::replace(&mut self.last_frame, session.current_frame()) != self.last_frame;
        let tapped = if is_new { std::mem::take(&mut self.tapped) } else { 0 };
        session.add_local_input(self.player, down | tapped).map_err(Error::other)?;
        let requests = session.advance_frame().map_err(Error::other)?;
        let mut rollback = Rollback::default();
        rollback.checksums = requests.iter().any(saves_checked_frame);
        rollback.serve(world, requests, |world, inputs| {
            self.run_tick(world, [inputs[0].0, inputs[1].0], rules)
        })?;
        quit_if_certain(world, session.confirmed_frame(), rules)
    }

    /// Runs a tick in which each player has these keys down.
    fn run_tick(&self, world: &mut World, down: [u32; 2], rules: Rules<'_>) -> Result<()> {
        let Progress { frame, down: before, quit } = *world.resource()?;
        let mut input = Input::default();
        self.set_keys(&mut input, before);
        input.take();
        self.set_keys(&mut input, down);
        (rules.tick)(world, &input)?;
        let quit = quit.or(rules.scripts.exit_code().map(|code| (frame, code)));
        rules.scripts.set_exit_code(None);
        world.insert_resource(Progress { frame: frame.saturating_add(1), down, quit });
        Ok(())
    }

    fn set_keys(&self, input: &mut Input, down: [u32; 2]) {
        for (keys, down) in self.keys.0.iter().zip(down) {
            for (bit, key) in keys.iter().cloned().enumerate() {
                let is_down = down >> bit & 1 == 1;
                input.apply(if is_down {
                    InputEvent::KeyPressed(key)
                } else {
                    InputEvent::KeyReleased(key)
                });
            }
        }
    }

    /// Gives a bit for each key that passes a test. The player here may use either set of keys.
    fn bits(&self, test: impl Fn(&String) -> bool) -> u32 {
        let keys = self.keys.0.iter().flat_map(|keys| keys.iter().enumerate());
        keys.filter(|(_, key)| test(key)).fold(0, |bits, (bit, _)| bits | 1 << bit)
    }
}

/// Whether a request saves a frame whose checksum the peers compare. The others need none.
fn saves_checked_frame(request: &GgrsRequest<Match>) -> bool {
    matches!(request, GgrsRequest::SaveGameState { frame, .. } if frame % CHECK_PERIOD as Frame == 0)
}

fn quit_if_certain(world: &World, confirmed: Frame, rules: Rules<'_>) -> Result<()> {
    if let Some((frame, code)) = world.resource::<Progress>()?.quit
        && frame <= confirmed
    {
        rules.scripts.set_exit_code(Some(code));
    }
    Ok(())
}

impl Link for PeerLink {
    fn step(&mut self, world: &mut World, input: &Input, rules: Rules<'_>) -> Result<()> {
        let down = self.bits(|key| input.is_key_down(key));
        self.tapped |=
            self.bits(|key| input.events().contains(&InputEvent::KeyPressed(key.clone())));
        // After an error it stays over.
        match std::mem::replace(&mut self.stage, Stage::Over) {
            Stage::Meeting(socket) => (self.stage, self.tapped) = (self.meet(socket)?, 0),
            Stage::Playing(mut session) => {
                self.play(&mut session, world, down, rules)?;
                self.stage = Stage::Playing(session);
            }
            Stage::Over => {
                let mut both = [0; 2];
                both[self.player] = down | std::mem::take(&mut self.tapped);
                self.run_tick(world, both, rules)?;
                quit_if_certain(world, Frame::MAX, rules)?;
            }
        }
        Ok(())
    }

    fn is_waiting(&self) -> bool {
        match &self.stage {
            Stage::Meeting(_) => true,
            Stage::Playing(session) => session.current_state() != SessionState::Running,
            Stage::Over => false,
        }
    }
}
