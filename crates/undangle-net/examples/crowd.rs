//! The benchmark of one server with 64 clients, over UDP on loopback. Each client predicts a pawn of its
//! own, and sees the other pawns and 1,000 movers. The clock is simulated, and only the updates are timed.
//!
//! ```text
//! cargo run --release -p undangle-net --example crowd [TICKS]
//! ```

use std::error::Error;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use undangle::Result;
use undangle::prelude::*;
use undangle_net::{
    Client, ClientJoined, Limits, Protocol, Replicated, Server, UdpClient, UdpServer,
};

const CLIENTS: usize = 64;
const MOVERS: usize = 1000;
const TICK: Duration = Duration::from_micros(16_667);

#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Reflect, Serialize, Deserialize)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Serialize, Deserialize, Event)]
struct Walk(f32);

fn new_world() -> World {
    let mut world = World::new();
    world.on_any(|world, pawn, &Walk(step): &Walk| {
        world.get_mut::<Position>(pawn).map(|it| it.x += step)
    });
    world
}

fn servers_world() -> World {
    let mut world = new_world();
    for _ in 0..MOVERS {
        let [x, y, right, down] = [(); 4].map(|()| world.rng().float() as f32);
        let velocity = Velocity { x: right * 200.0 - 100.0, y: down * 200.0 - 100.0 };
        world.spawn((Replicated, Position { x: x * 1000.0, y: y * 1000.0 }, velocity));
    }
    world.add_system("move", |mut movers: Query<(&mut Position, &Velocity)>| {
        for (position, velocity) in movers.iter_mut() {
            position.x += velocity.x * TICK.as_secs_f32();
            position.y += velocity.y * TICK.as_secs_f32();
        }
    });
    world.on_any(|world, pawn, _: &ClientJoined| {
        world.insert(pawn, (Replicated, Position { x: 0.0, y: 0.0 }))
    });
    world
}

struct Player {
    world: World,
    client: Client,
    socket: UdpClient,
}

struct Crowd {
    world: World,
    server: Server,
    listener: UdpServer,
    players: Vec<Player>,
    now: Instant,
}

impl Crowd {
    fn new() -> Result<Self, Box<dyn Error>> {
        let mut limits = Limits::default();
        limits.udp_clients_per_address = Some(CLIENTS);
        let protocol =
            Protocol::new("crowd").component("Position").typed_input::<Walk>().limits(limits);
        let mut world = servers_world();
        let server = Server::new(&mut world, &protocol)?;
        let listener = UdpServer::bind("127.0.0.1:0".parse()?, &protocol)?;
        let player = |_| {
            let mut world = new_world();
            let client = Client::new(&mut world, &protocol)?;
            Ok(Player { world, client, socket: UdpClient::connect(listener.address(), &protocol)? })
        };
        let players = (0..CLIENTS).map(player).collect::<Result<_>>()?;
        Ok(Self { world, server, listener, players, now: Instant::now() })
    }

    /// Returns how long the server's update has taken, and a client's on average.
    fn tick(&mut self, step: f32) -> Result<[Duration; 2]> {
        self.now += TICK;
        self.world.step(TICK.as_secs_f64())?;
        let started = Instant::now();
        self.listener.update_at(&mut self.server, &mut self.world, self.now)?;
        let on_server = started.elapsed();
        for Player { world, client, socket } in &mut self.players {
            world.emit(Scope::World, Walk(step))?;
            socket.update_at(client, world, self.now)?;
        }
        Ok([on_server, (started.elapsed() - on_server) / CLIENTS as u32])
    }

    fn bytes_received(&self) -> u64 {
        self.players.iter().map(|player| player.socket.statistics().bytes_received).sum()
    }

    /// Says whether every client has every position just as the server has.
    fn agrees(&self) -> bool {
        self.players.iter().all(|player| {
            self.world.query_ref::<(Entity, &Position)>().into_iter().all(|(entity, position)| {
                let replica = self.world.uid(entity).ok().and_then(|uid| player.world.find(uid));
                replica.and_then(|replica| player.world.try_get(replica)) == Some(position)
            })
        })
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let ticks = std::env::args().nth(1).map_or(Ok(600), |ticks| ticks.parse::<usize>())?.max(1);
    let mut crowd = Crowd::new()?;
    while crowd.players.iter().any(|player| player.client.entity().is_none()) {
        crowd.tick(1.0)?;
    }

    let before = crowd.bytes_received();
    let times = (0..ticks).map(|_| crowd.tick(1.0)).collect::<Result<Vec<_>>>()?;
    let bytes = (crowd.bytes_received() - before) / (ticks * CLIENTS) as u64;
    for _ in 0..5 {
        crowd.tick(0.0)?;
    }
    if !crowd.agrees() {
        return Err("a client's world is not the server's".into());
    }

    println!(
        "{CLIENTS} clients and {MOVERS} movers, for {ticks} ticks: {bytes} bytes to each in a tick"
    );
    for (side, name) in ["the server's", "a client's"].into_iter().enumerate() {
        let mut sorted = Vec::from_iter(times.iter().map(|both| both[side]));
        sorted.sort_unstable();
        let (median, slow) = (sorted[ticks / 2], sorted[ticks * 99 / 100]);
        println!(
            "{name} update: {median:.2?} at the median, and {slow:.2?} at the 99th percentile"
        );
    }
    Ok(())
}
