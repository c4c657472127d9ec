//! Both ends of replication, after a real greeting. An input is a list of [parts](crate::parts): the
//! first chooses the end, and each other is a step, whose first byte says what to do with the rest.

use std::sync::LazyLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle_net::{Client, Protocol, Server};

use crate::game::{Game, Health};
use crate::mutation::Mutator;
use crate::tally::{attempt, count};
use crate::{Target, parts};

pub const TARGET: Target = Target {
    name: "packet",
    seeds,
    depths: || {
        let stages = ["Client::receive", "the client catches up", "Server::receive"];
        stages.map(String::from).into()
    },
    mutate: Mutator::messages,
    check,
};

const TO_CLIENT: u8 = 0;
const TO_SERVER: u8 = 1;

/// The steps. With any other byte, the rest is delivered as one frame.
const FRAME: u8 = 0;
const UNFRAMED: u8 = 1;
const REJOIN: u8 = 2;
const DESPAWN: u8 = 3;
const RESTORE: u8 = 4;

const FUZZED: u64 = 1;
const HONEST: u64 = 2;
const TICK: Duration = Duration::from_millis(16);

/// What the server's scripts do in each tick of the recorded session.
const STORY: [&str; 5] = [
    "for e in world:each() do e:add('Replicated') end",
    "world:find('king').Health.hp = 1 world:emit('news', { world:find('dog'), 0.5, 'text' })",
    "world:find('dog'):remove('Replicated') world:find('king'):remove('Health')",
    "world:load_level('hills') storage.hermit:add('Replicated') storage.hermit:emit('news', storage.quest)",
    "world:unload_level('hills') world:find('king'):despawn()",
];

/// The server passes on whatever a client says, which must do the other clients no harm.
const RELAY: &str = "
    local board = world:spawn { Replicated = {}, Quest = {} }
    world:on_any('say', function(client, data)
      board.Quest.giver = data
      world:emit('news', { client, data })
    end)";

#[derive(Serialize, Deserialize, Event)]
struct Attack {
    target: Entity,
    aim: Option<Ref<Health>>,
}

fn protocol() -> Protocol {
    let components = ["Health", "Inventory", "Brain", "Plan", "Quest", "Marked"];
    (components.into_iter().fold(Protocol::new("fuzz"), Protocol::component))
        .relation("Follows")
        .relation("Likes")
        .server_event("news")
        .client_event("say")
        .typed_client_event::<Attack>()
}

/// A server with one honest client.
struct Session {
    game: Game,
    server: Server,
    view: Game,
    client: Client,
}

impl Session {
    fn new() -> Self {
        let (mut game, mut view) = (Game::running(), Game::defined());
        game.run(RELAY);
        game.run(STORY[0]);
        let mut server = Server::new(&mut game.world, &protocol()).unwrap();
        let client = Client::new(&mut view.world, &protocol()).unwrap();
        server.connect(&mut game.world, HONEST).unwrap();
        Self { game, server, view, client }
    }

    /// Returns what the honest client has received, and what it has sent.
    fn tick(&mut self) -> [Vec<u8>; 2] {
        let upward = self.client.send(&mut self.view.world);
        self.server.receive(&mut self.game.world, HONEST, &upward);
        self.server.update(&mut self.game.world, TICK).unwrap();
        let downward = self.server.send(HONEST);
        self.client.receive(&mut self.view.world, &downward).unwrap();
        [downward, upward]
    }
}

/// The frames that each end gets in a real session. The first is the greeting.
static RECORDING: LazyLock<[Vec<Vec<u8>>; 2]> = LazyLock::new(|| {
    let mut session = Session::new();
    let mut ticks = vec![session.tick(), session.tick()];
    let target = session.view.world.find("king").unwrap();
    let attack = Attack { target, aim: session.view.world.reference(target).ok() };
    session.view.world.emit(Scope::World, attack).unwrap();
    session.view.run(
        "local king = world:find('king')
        world:emit('say', { king, { [king] = -0.1, text = 'å', far = 1 << 40 }, true })
        world:emit('say', world:find('dog').Brain)
        world:find('dog'):despawn()",
    );
    for source in STORY {
        ticks.push(session.tick());
        session.game.run(source);
    }
    ticks.push(session.tick());
    [0, 1].map(|end| frames(&ticks.iter().flat_map(|tick| tick[end].clone()).collect::<Vec<_>>()))
});

/// A frame follows its length, which has seven bits in each byte.
pub(crate) fn frames(mut stream: &[u8]) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    while let Some(last) = stream.iter().position(|&byte| byte < 0x80) {
        let (digits, rest) = stream.split_at(last + 1);
        let len = digits.iter().rev().fold(0, |len, byte| len << 7 | usize::from(byte & 0x7F));
        frames.push(rest[..len].to_vec());
        stream = &rest[len..];
    }
    frames
}

pub(crate) fn framed(frame: &[u8]) -> Vec<u8> {
    let (mut bytes, mut len) = (Vec::new(), frame.len());
    while len >= 0x80 {
        bytes.push(len as u8 | 0x80);
        len >>= 7;
    }
    bytes.push(len as u8);
    bytes.extend(frame);
    bytes
}

fn greeting(end: u8) -> Vec<u8> {
    framed(&RECORDING[usize::from(end)][0])
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for end in [TO_CLIENT, TO_SERVER] {
        let frames = RECORDING[usize::from(end)][1..].iter();
        let steps: Vec<_> = frames.map(|frame| [&[FRAME], &frame[..]].concat()).collect();
        seeds.push(parts::join(&[&[vec![end]], &steps[..]].concat()));
        for step in [REJOIN, DESPAWN, RESTORE] {
            let opening = [vec![end], vec![RESTORE], steps[0].clone(), vec![step]];
            seeds.push(parts::join(&[&opening, &steps[usize::from(step != REJOIN)..]].concat()));
        }
    }
    seeds
}

fn check(input: &[u8]) -> bool {
    let parts = parts::split(input);
    let steps = parts[1..].iter().filter_map(|part| part.split_first());
    match parts[0] {
        [TO_SERVER, ..] => check_server(steps),
        _ => check_client(steps),
    }
}

/// Does to a world what a game may do between packets, or else gives the bytes to deliver.
fn take_step(world: &mut World, step: u8, rest: &[u8]) -> Vec<u8> {
    match step {
        DESPAWN => {
            let position = rest.first().map_or(0, |&byte| byte.into());
            let entity = world.query::<Entity>().into_iter().nth(position);
            entity.inspect(|&entity| world.despawn(entity).unwrap());
        }
        RESTORE => _ = world.save().map(|save| world.restore(&save).unwrap()),
        UNFRAMED => return rest.to_vec(),
        _ => return framed(rest),
    }
    Vec::new()
}

fn check_client<'a>(steps: impl Iterator<Item = (&'a u8, &'a [u8])>) -> bool {
    let world = &mut Game::defined().world;
    let mut client = Client::new(world, &protocol()).unwrap();
    client.receive(world, &greeting(TO_CLIENT)).unwrap();
    let mut is_accepted = true;
    for (&step, rest) in steps {
        if step == REJOIN {
            client.reset(world).unwrap();
            client.receive(world, &greeting(TO_CLIENT)).unwrap();
            continue;
        }
        let bytes = take_step(world, step, rest);
        is_accepted &= attempt("Client::receive", client.receive(world, &bytes)).is_some();
        _ = client.send(world);
        world.check_invariants();
    }
    count("the client catches up", client.entity().is_some());

    _ = world.step(1.0);
    client.reset(world).unwrap();
    world.check_invariants();
    assert!(world.is_empty(), "a replica has outlived its connection");
    is_accepted
}

fn check_server<'a>(steps: impl Iterator<Item = (&'a u8, &'a [u8])>) -> bool {
    let join = |session: &mut Session| {
        session.server.connect(&mut session.game.world, FUZZED).unwrap();
        session.server.receive(&mut session.game.world, FUZZED, &greeting(TO_SERVER));
        assert!(session.server.entity(FUZZED).is_some());
        session.tick();
        _ = session.server.send(FUZZED);
    };
    let mut session = Session::new();
    session.tick();
    join(&mut session);
    for (&step, rest) in steps {
        let Session { game: Game { world, .. }, server, .. } = &mut session;
        match step {
            REJOIN => join(&mut session),
            // It could be the honest client's entity.
            DESPAWN => _ = world.find("king").map(|king| world.despawn(king)),
            _ => {
                let bytes = take_step(world, step, rest);
                server.receive(world, FUZZED, &bytes);
                count("Server::receive", server.entity(FUZZED).is_some());
            }
        }
        session.tick();
        _ = session.server.send(FUZZED);
    }
    assert!(session.server.entity(HONEST).is_some(), "another client has been dropped");
    session.game.world.check_invariants();
    session.view.world.check_invariants();
    session.server.entity(FUZZED).is_some()
}
