//! A ggrs session behind a `RollbackSocket`, with a peer that has the key and says anything, on loopback
//! sockets of this process's own. An input is a list of [parts](crate::parts): each is a message, after which
//! the session runs a frame.

use std::net::SocketAddr;

use serde::Serialize;
use undangle_net::ggrs::{
    self, DesyncDetection, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType,
    SessionBuilder, SessionState,
};
use undangle_net::{RollbackSocket, ServerKey};

use crate::mutation::Mutator;
use crate::tally::count;
use crate::{Target, parts};

pub const TARGET: Target = Target {
    name: "rollback",
    seeds,
    depths: || vec!["the peer's inputs are confirmed".to_owned()],
    mutate: Mutator::messages,
    check,
};

/// The kinds of ggrs's messages.
const SYNC_REQUEST: u32 = 0;
const SYNC_REPLY: u32 = 1;
const INPUT: u32 = 2;
const INPUT_ACK: u32 = 3;
const QUALITY_REPORT: u32 = 4;
const QUALITY_REPLY: u32 = 5;
const CHECKSUM_REPORT: u32 = 6;
const KEEP_ALIVE: u32 = 7;

struct Game;

impl ggrs::Config for Game {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = SocketAddr;
}

fn message(kind: u32, fields: impl Serialize) -> Vec<u8> {
    bincode::serialize(&(1_u16, kind, fields)).unwrap()
}

fn seeds() -> Vec<Vec<u8>> {
    // Two inputs of one byte, each after its length: as they are, and with runs of zeros.
    let codes: [&[u8]; 2] = [&[12, 1, 0, 7, 1, 0, 3], &[2, 1, 9, 2, 1, 9]];
    let inputs = |frame: i32| {
        let packed = codes[frame as usize / 2 % 2].to_vec();
        message(INPUT, (vec![(false, frame); 2], false, frame, frame, packed))
    };
    let others = [
        message(INPUT_ACK, 3),
        message(QUALITY_REPORT, (2_i16, 1_u128)),
        message(QUALITY_REPLY, 1_u128),
        message(CHECKSUM_REPORT, (0_u128, 4)),
    ];
    vec![parts::join(&Vec::from_iter((0..8).map(|n| inputs(2 * n)).chain(others)))]
}

struct Duel {
    session: P2PSession<Game>,
    peer: RollbackSocket,
    address: SocketAddr,
}

impl Duel {
    fn new(input_delay: usize) -> Self {
        let key = ServerKey::random();
        let [own, peer] =
            [(); 2].map(|()| RollbackSocket::bind(([127, 0, 0, 1], 0).into(), &key).unwrap());
        let address = own.address();
        let session = (SessionBuilder::new().with_input_delay(input_delay))
            .with_desync_detection_mode(DesyncDetection::On { interval: 2 })
            .add_player(PlayerType::Local, 0)
            .and_then(|it| it.add_player(PlayerType::Remote(peer.address()), 1))
            .and_then(|it| it.start_p2p_session(own));
        let mut duel = Self { session: session.unwrap(), peer, address };
        while duel.session.current_state() != SessionState::Running {
            duel.say(&message(KEEP_ALIVE, ()));
            duel.answer_requests();
        }
        duel
    }

    fn answer_requests(&mut self) {
        for (_, heard) in self.peer.receive_all_messages() {
            let fields =
                bincode::deserialize::<(u16, u32, u32)>(&bincode::serialize(&heard).unwrap());
            if let Ok((_, SYNC_REQUEST, number)) = fields {
                self.say(&message(SYNC_REPLY, number));
            }
        }
    }

    /// Says whether the bytes are a message at all.
    fn say(&mut self, bytes: &[u8]) -> bool {
        let message = bincode::deserialize::<Message>(bytes);
        let is_message = message.map(|it| self.peer.send_to(&it, &self.address)).is_ok();
        self.session.poll_remote_clients();
        is_message
    }

    fn run_frame(&mut self) {
        self.session.add_local_input(0, self.session.current_frame() as u8 / 4).unwrap();
        for request in self.session.advance_frame().unwrap() {
            if let GgrsRequest::SaveGameState { cell, frame } = request {
                cell.save(frame, Some(()), Some(0));
            }
        }
    }
}

fn check(input: &[u8]) -> bool {
    let (mut duel, mut is_accepted) = (Duel::new(input.len() % 3), true);
    for part in parts::split(input) {
        is_accepted &= duel.say(part);
        duel.run_frame();
    }
    (0..20).for_each(|_| duel.run_frame());
    count("the peer's inputs are confirmed", duel.session.confirmed_frame() > 4);
    is_accepted
}
