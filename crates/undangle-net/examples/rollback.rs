//! Two peers race for the same coins, over UDP on loopback. Each guesses the other's input and rolls
//! back when it was wrong, and their purses, which hold references, end the same.
//!
//! ```text
//! cargo run -p undangle-net --example rollback
//! ```

use std::error::Error;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Result, Snapshot};
use undangle_net::ggrs::{
    self, GgrsRequest, InputStatus, P2PSession, PlayerType, SessionBuilder, SessionState,
};
use undangle_net::{Rollback, RollbackSocket, ServerKey};

const PLAYERS: [&str; 2] = ["red", "blue"];

/// Coins appear and players grab until this frame.
const LAST_FRAME: i32 = 120;

struct Race;

impl ggrs::Config for Race {
    /// Whether the player grabs.
    type Input = bool;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Arc<Snapshot>;
    type Address = SocketAddr;
}

#[derive(Clone, Reflect, Serialize, Deserialize)]
struct Coin {
    worth: i64,
}

#[derive(Clone, Reflect, Serialize, Deserialize)]
struct OnFloor;

#[derive(Clone, Reflect, Serialize, Deserialize)]
struct Purse(Vec<Entity>);

fn advance(world: &mut World, inputs: &[(bool, InputStatus)]) -> Result<()> {
    if world.tick() >= LAST_FRAME as u64 {
        return Ok(());
    }
    if world.tick().is_multiple_of(10) {
        let worth = world.rng().range(1..=9);
        world.spawn((Coin { worth }, OnFloor));
    }
    for (player, &(grabs, _)) in PLAYERS.into_iter().zip(inputs) {
        if grabs && let Some(coin) = world.query::<Entity>().with::<OnFloor>().first() {
            world.remove_one::<OnFloor>(coin)?;
            let player = world.refer(player)?;
            world.get_mut::<Purse>(player)?.0.push(coin);
        }
    }
    world.step(1.0 / 60.0)
}

struct Peer {
    player: usize,
    world: World,
    session: P2PSession<Race>,
    rollbacks: usize,
}

impl Peer {
    fn new(
        player: usize,
        socket: RollbackSocket,
        other: SocketAddr,
    ) -> Result<Self, Box<dyn Error>> {
        let mut world = World::with_seed(7);
        for name in PLAYERS {
            world.spawn_as(name, (Purse(Vec::new()),))?;
        }
        let session = SessionBuilder::new()
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), 1 - player)?
            .start_p2p_session(socket)?;
        Ok(Self { player, world, session, rollbacks: 0 })
    }

    fn tick(&mut self) -> Result<(), Box<dyn Error>> {
        self.session.poll_remote_clients();
        if self.session.current_state() != SessionState::Running {
            return Ok(());
        }
        let frame = self.session.current_frame();
        let grabs = frame < LAST_FRAME && frame % [13, 7][self.player] == 3;
        self.session.add_local_input(self.player, grabs)?;

        let requests = self.session.advance_frame()?;
        let loads = requests.iter().filter(|it| matches!(it, GgrsRequest::LoadGameState { .. }));
        self.rollbacks += loads.count();
        Ok(Rollback::default().serve(&mut self.world, requests, advance)?)
    }

    fn print_purses(&mut self) -> Result<()> {
        println!("{}'s world, after {} rollbacks:", PLAYERS[self.player], self.rollbacks);
        for name in PLAYERS {
            let (player, world) = (self.world.refer(name)?, &self.world);
            let coins = world.get::<Purse>(player)?.0.iter();
            let worths: Result<Vec<_>> =
                coins.map(|&it| Ok(world.get::<Coin>(it)?.worth)).collect();
            println!("  {name} has {:?}", worths?);
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    // The players of a match share a key, and nobody else is heard.
    let (key, any_port) = (ServerKey::random(), "127.0.0.1:0".parse()?);
    let (first, second) =
        (RollbackSocket::bind(any_port, &key)?, RollbackSocket::bind(any_port, &key)?);
    let addresses = (first.address(), second.address());
    let mut peers = [Peer::new(0, first, addresses.1)?, Peer::new(1, second, addresses.0)?];
    while peers.iter().any(|peer| peer.session.confirmed_frame() <= LAST_FRAME) {
        peers.iter_mut().try_for_each(Peer::tick)?;
        std::thread::sleep(Duration::from_millis(2));
    }

    peers.iter_mut().try_for_each(Peer::print_purses)?;
    let [red, blue] = peers.map(|mut peer| peer.world.checksum());
    if red? == blue? { Ok(()) } else { Err("the worlds have drifted apart".into()) }
}
