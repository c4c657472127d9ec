//! Rollback's socket: who is heard on it, and what a peer can do through it.

use std::net::SocketAddr;
use std::time::Duration;

use serde::Serialize;
use undangle_net::ggrs::{
    self, DesyncDetection, GgrsEvent, GgrsRequest, Message, NonBlockingSocket, P2PSession,
    PlayerType, SessionBuilder, SessionState,
};
use undangle_net::{RollbackSocket, ServerKey};

use crate::game::assert_mentions;
use crate::loopback::*;
use crate::relay::Relay;
use crate::wire::Conditions;

/// A game whose state is a hash of all inputs so far.
struct Sum;

impl ggrs::Config for Sum {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = u64;
    type Address = SocketAddr;
}

struct Peer {
    session: P2PSession<Sum>,
    player: usize,
    /// The state before each frame.
    states: Vec<u64>,
    rollbacks: usize,
}

impl Peer {
    fn new(player: usize, socket: RollbackSocket, other: SocketAddr, timeout: Duration) -> Self {
        let session = SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(timeout)
            .add_player(PlayerType::Local, player)
            .and_then(|it| it.add_player(PlayerType::Remote(other), 1 - player))
            .and_then(|it| it.start_p2p_session(socket));
        Self { session: session.unwrap(), player, states: vec![0], rollbacks: 0 }
    }

    fn tick(&mut self) {
        self.session.poll_remote_clients();
        if self.session.current_state() != SessionState::Running {
            return;
        }
        let input = self.session.current_frame() / (3 + self.player as i32);
        self.session.add_local_input(self.player, input as u8).unwrap();
        for request in self.session.advance_frame().unwrap() {
            let state = *self.states.last().unwrap();
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(state), Some(state.into()))
                }
                GgrsRequest::LoadGameState { frame, .. } => {
                    self.states.truncate(frame as usize + 1);
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    let mix = |state: u64, &(input, _): &(u8, _)| {
                        state.wrapping_mul(31) ^ u64::from(input)
                    };
                    self.states.push(inputs.iter().fold(state, mix));
                }
            }
        }
    }
}

fn bind(key: &ServerKey) -> RollbackSocket {
    RollbackSocket::bind(LOOPBACK.into(), key).unwrap()
}

#[test]
fn two_peers_agree_through_loss_duplication_and_delay() {
    let key = ServerKey::random();
    let mut host = bind(&key);
    let mut relay = Relay::new(host.address(), 1, Conditions { faults: 0.05, ..Conditions::AWFUL });
    let mut guest = RollbackSocket::connect(relay.address(), &key).unwrap();
    repeat_until(|| {
        relay.pass_on();
        guest.peers().unwrap();
        !host.peers().unwrap().is_empty()
    });
    let mut peers = [
        Peer::new(0, host, relay.address(), LIFETIME),
        Peer::new(1, guest, relay.address(), LIFETIME),
    ];
    repeat_until(|| {
        relay.pass_on();
        peers.iter_mut().for_each(Peer::tick);
        peers.iter().all(|peer| peer.session.confirmed_frame() > 220)
    });
    assert_eq!(peers[0].states[..200], peers[1].states[..200]);
    assert!(peers.iter().all(|peer| peer.rollbacks > 10));
}

#[test]
fn one_without_the_key_is_not_let_in() {
    let mut host = bind(&ServerKey::random());
    let mut stranger = RollbackSocket::connect(host.address(), &ServerKey::random()).unwrap();
    repeat_until(|| {
        assert_eq!(host.peers().unwrap(), []);
        stranger.peers().is_err()
    });
    assert_mentions(stranger.peers().unwrap_err(), "another key");
    let zeros = ServerKey::from_bytes([0; 32]);
    assert_mentions(RollbackSocket::bind(LOOPBACK.into(), &zeros).unwrap_err(), "all zeros");
}

/// Builds one of ggrs's messages from the number of its kind and its fields.
fn message(kind: u32, fields: impl Serialize) -> Message {
    bincode::deserialize(&bincode::serialize(&(1_u16, kind, fields)).unwrap()).unwrap()
}

/// Packs so many inputs of one byte, as bytes that follow their count.
fn packed(inputs: usize) -> Vec<u8> {
    let code = 3 * inputs * 2;
    [vec![code as u8 | 0x80, (code >> 7) as u8], [1, 0, 7].repeat(inputs)].concat()
}

fn inputs(players: [(bool, i32); 2], start_frame: i32, ack_frame: i32, packed: Vec<u8>) -> Message {
    message(2, (players.to_vec(), false, start_frame, ack_frame, packed))
}

/// A peer that has the key, and so can say anything to a session.
struct Rogue {
    socket: RollbackSocket,
    victim: Peer,
    address: SocketAddr,
}

impl Rogue {
    fn new(timeout: Duration) -> Self {
        let key = ServerKey::random();
        let (honest, socket) = (bind(&key), bind(&key));
        let (address, victim) = (honest.address(), Peer::new(0, honest, socket.address(), timeout));
        let mut rogue = Self { socket, victim, address };
        repeat_until(|| {
            rogue.say(&message(7, ()));
            for (_, heard) in rogue.socket.receive_all_messages() {
                if let Ok((_, 0, number)) =
                    bincode::deserialize::<(u16, u32, u32)>(&bincode::serialize(&heard).unwrap())
                {
                    rogue.say(&message(1, number));
                }
            }
            rogue.victim.session.current_frame() > 0
        });
        rogue
    }

    fn say(&mut self, message: &Message) {
        self.socket.send_to(message, &self.address);
        self.victim.tick();
    }
}

#[test]
fn no_message_of_a_peers_makes_ggrs_panic_or_allocate_without_limit() {
    const WELL: [(bool, i32); 2] = [(false, -1); 2];
    let mut rogue = Rogue::new(LIFETIME);
    let messages = [
        inputs(WELL, 0, -1, packed(300)),
        inputs(WELL, i32::MAX, -1, packed(2)),
        inputs(WELL, 0, -1, vec![0xfd, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]),
        inputs(WELL, 0, -1, vec![0x80]),
        inputs(WELL, 0, -1, vec![0xff; 2000]),
        inputs([(false, -1), (true, -100)], 0, i32::MAX, packed(1)),
        message(5, 0_u128),
        message(6, (0_u128, i32::MIN)),
    ];
    for message in messages {
        (0..10).for_each(|_| rogue.say(&message));
    }
    // It is still heard.
    assert_eq!(rogue.victim.session.confirmed_frame(), 0);
    (0..10).for_each(|_| rogue.say(&inputs(WELL, 0, -1, packed(5))));
    assert_eq!(rogue.victim.session.confirmed_frame(), 4);
}

#[test]
fn a_peer_that_acknowledges_nothing_only_stalls_the_game() {
    let mut rogue = Rogue::new(LIFETIME);
    for _ in 0..300 {
        let next = rogue.victim.session.confirmed_frame() + 1;
        rogue.say(&inputs([(false, -1); 2], next, -1, packed(1)));
        rogue.socket.receive_all_messages();
    }
    assert!((40..64).contains(&rogue.victim.session.current_frame()));
}

#[test]
fn a_peer_may_fall_silent_just_as_its_inputs_run_out() {
    const TIMEOUT: Duration = Duration::from_millis(100);
    let mut rogue = Rogue::new(TIMEOUT);
    rogue.say(&inputs([(false, -1); 2], 0, -1, packed(20)));
    while rogue.victim.session.current_frame() < 20 {
        rogue.victim.tick();
    }
    std::thread::sleep(2 * TIMEOUT);
    repeat_until(|| {
        rogue.victim.tick();
        rogue.victim.session.events().any(|event| matches!(event, GgrsEvent::Disconnected { .. }))
    });
}
