//! Both ends of replication with datagrams, interpolation and prediction. An input is a list of
//! [parts](crate::parts). Each is a step for one end, whose first byte says which, and what to do with the rest.
//! These worlds have no scripts, which [`packet`](crate::packet) covers.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::Result;
use undangle::prelude::*;
use undangle_net::{Client, Packets, Protocol, Replicated, Server, spawn_predicted};

use crate::game::quiet_world;
use crate::mutation::Mutator;
use crate::packet::{framed, frames};
use crate::tally::{attempt, count};
use crate::{Target, parts};

pub const TARGET: Target = Target {
    name: "datagram",
    seeds: || vec![parts::join(&recording())],
    depths: || {
        let stages = ["Client::receive_datagram", "the client is corrected", "an input spawns"];
        stages.map(String::from).into()
    },
    mutate: Mutator::messages,
    check,
};

/// One of these is added to a step.
const TO_CLIENT: u8 = 0;
const TO_SERVER: u8 = 8;

/// The steps. With any other byte, a tick passes.
const FRAME: u8 = 0;
const DATAGRAM: u8 = 1;
const DESPAWN: u8 = 2;
const ROLL_BACK: u8 = 3;
const TICK: u8 = 4;

const CLIENT: u64 = 1;
const TICK_LENGTH: Duration = Duration::from_millis(16);

#[derive(Clone, Reflect, Serialize, Deserialize)]
struct Spot(f32, i32);

#[derive(Clone, Reflect, Serialize, Deserialize)]
struct Trail {
    points: Vec<f64>,
    toward: Option<Ref<Spot>>,
}

#[derive(Clone, Reflect, Serialize, Deserialize)]
struct Leader(Entity, u8);

#[derive(Serialize, Deserialize, Event)]
struct Steer {
    by: f32,
    shoots: bool,
}

fn protocol() -> Protocol {
    (Protocol::new("fuzz").component("Spot").component("Trail").resource("Leader"))
        .precision("Trail", 0.25)
        .interpolate("Spot")
        .interpolation_delay(TICK_LENGTH * 2)
        .typed_input::<Steer>()
}

fn new_world() -> World {
    let mut world = quiet_world();
    world.on_any(|world, pawn, steer: &Steer| -> Result<()> {
        let x = world.try_get::<Spot>(pawn).map_or(0.0, |spot| spot.0) + steer.by;
        world.insert_one(pawn, Spot(x, 0))?;
        if steer.shoots {
            let shot = spawn_predicted(world, "shot")?;
            world.insert_one(shot, Spot(x, 1))?;
            world.set_parent(shot, pawn)?;
        }
        Ok(())
    });
    world
}

struct Host(World, Server);

impl Host {
    fn new() -> Self {
        let mut world = new_world();
        let mut server = Server::new(&mut world, &protocol()).unwrap();
        server.connect(&mut world, CLIENT).unwrap();
        for _ in 0..3 {
            world.spawn((Replicated, Spot(1.0, 2), Trail { points: vec![0.5], toward: None }));
        }
        Self(world, server)
    }

    fn tick(&mut self) -> Packets {
        let Self(world, server) = self;
        world.step(TICK_LENGTH.as_secs_f64()).unwrap();
        let (tick, first) = (world.tick(), world.query::<Entity>().with::<Trail>().first());
        // Now and then this moves what the client predicts, too.
        for (spot, trail) in world.query::<(&mut Spot, Option<&Trail>)>() {
            spot.1 -= i32::from(trail.is_some() || tick % 5 == 0);
        }
        if let Some(first) = first {
            let toward = world.reference(first).ok().filter(|_| tick % 4 == 0);
            world.insert_one(first, Trail { points: vec![tick as f64, 0.1], toward }).unwrap();
            world.insert_resource(Leader(first, tick as u8));
        }
        server.update(world, TICK_LENGTH).unwrap();
        server.send_packets(CLIENT)
    }
}

struct Guest(World, Client);

impl Guest {
    fn new() -> Self {
        let mut world = new_world();
        let client = Client::new(&mut world, &protocol()).unwrap();
        Self(world, client)
    }

    fn tick(&mut self) -> Packets {
        let Self(world, client) = self;
        _ = client.interpolate(world, TICK_LENGTH);
        world.step(TICK_LENGTH.as_secs_f64()).unwrap();
        world.emit(Scope::World, Steer { by: 0.5, shoots: world.tick() % 3 == 0 }).unwrap();
        client.send_packets(world)
    }
}

/// Lists the steps by which the two ends go through a real session, in which the client is a tick ahead.
fn recording() -> Vec<Vec<u8>> {
    let (mut host, mut guest, mut all) = (Host::new(), Guest::new(), Vec::new());
    let steps = |end: u8, packets: &Packets| {
        let frames = frames(&packets.stream).into_iter().map(|it| [vec![end + FRAME], it].concat());
        let datagrams = packets.datagrams.iter().map(|it| [&[end + DATAGRAM], &it[..]].concat());
        Vec::from_iter(frames.chain(datagrams))
    };
    let mut on_its_way = Packets::default();
    for _ in 0..12 {
        let upward = std::mem::replace(&mut on_its_way, guest.tick());
        all.extend(steps(TO_SERVER, &upward).into_iter().chain([vec![TO_SERVER + TICK]]));
        host.1.receive(&mut host.0, CLIENT, &upward.stream);
        upward.datagrams.iter().for_each(|it| host.1.receive_datagram(&mut host.0, CLIENT, it));

        let downward = host.tick();
        all.extend([vec![TO_CLIENT + TICK]].into_iter().chain(steps(TO_CLIENT, &downward)));
        guest.1.receive(&mut guest.0, &downward.stream).unwrap();
        downward
            .datagrams
            .iter()
            .for_each(|it| guest.1.receive_datagram(&mut guest.0, it).unwrap());
    }
    all
}

fn check(input: &[u8]) -> bool {
    let parts = parts::split(input);
    let steps = |end: u8| {
        let all = parts.iter().filter_map(|part| part.split_first());
        all.filter(move |(step, _)| *step & TO_SERVER == end)
            .map(move |(step, rest)| (step - end, rest))
    };
    check_client(steps(TO_CLIENT)) & check_server(steps(TO_SERVER))
}

fn despawn_one(world: &mut World, choice: &[u8]) {
    let position = choice.first().map_or(0, |&byte| byte.into());
    let entity = world.query::<Entity>().into_iter().nth(position);
    entity.inspect(|&entity| world.despawn(entity).unwrap());
}

fn check_client<'a>(steps: impl Iterator<Item = (u8, &'a [u8])>) -> bool {
    let (mut guest, mut is_accepted) = (Guest::new(), true);
    let mut past = guest.0.snapshot().unwrap();
    for (step, rest) in steps {
        let Guest(world, client) = &mut guest;
        match step {
            FRAME => {
                is_accepted &=
                    attempt("Client::receive", client.receive(world, &framed(rest))).is_some()
            }
            DATAGRAM => {
                let received = client.receive_datagram(world, rest);
                is_accepted &= attempt("Client::receive_datagram", received).is_some();
            }
            DESPAWN => despawn_one(world, rest),
            ROLL_BACK => {
                let present = world.snapshot().unwrap();
                // It is refused if one of the snapshot's replicas has gone for good.
                _ = world.roll_back(&std::mem::replace(&mut past, present));
            }
            _ => _ = guest.tick(),
        }
        guest.0.check_invariants();
    }
    let Guest(world, client) = &mut guest;
    count("the client is corrected", client.corrections() > 0);
    _ = client.send(world);
    client.reset(world).unwrap();
    world.check_invariants();
    assert!(world.is_empty(), "a replica has outlived its connection");
    is_accepted
}

fn check_server<'a>(steps: impl Iterator<Item = (u8, &'a [u8])>) -> bool {
    let mut host = Host::new();
    for (step, rest) in steps {
        let Host(world, server) = &mut host;
        match step {
            FRAME => server.receive(world, CLIENT, &framed(rest)),
            DATAGRAM => server.receive_datagram(world, CLIENT, rest),
            DESPAWN => despawn_one(world, rest),
            _ => _ = host.tick(),
        }
    }
    host.0.check_invariants();
    count("an input spawns", host.0.len() > 4);
    host.1.entity(CLIENT).is_some()
}
