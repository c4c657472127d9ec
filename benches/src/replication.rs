//! What one tick of replication costs, with no transport in between.

use std::error::Error;
use std::fmt::Write;
use std::time::Duration;

use undangle::{Entity, Result, World};
use undangle_net::{Client, Protocol, Replicated, Server};

use crate::components::{Position, body};
use crate::harness::{shuffled, timed};
use crate::output::{short_count, three_digits};

const TICKS: usize = 101;

struct Game {
    world: World,
    server: Server,
    clients: Vec<(Client, World)>,
}

/// Of one tick. The last two are for each client.
struct Cost {
    server_micros: f64,
    client_micros: f64,
    bytes: f64,
}

impl Game {
    /// Its clients have caught up.
    fn new(entities: usize, clients: u64) -> Result<(Self, Vec<Entity>)> {
        let names = ["BodyPosition", "BodyVelocity", "BodyRotation", "BodyHealth"];
        let protocol = names.into_iter().fold(Protocol::new("bench"), Protocol::component);
        let mut world = World::with_seed(1);
        let mut server = Server::new(&mut world, &protocol)?;
        let bodies = (0..entities).map(body).map(|(a, b, c, d)| (a, b, c, d, Replicated));
        let entities: Vec<_> = world.spawn_batch(bodies).collect();
        let join = |id| {
            let mut view = World::new();
            server.connect(&mut world, id)?;
            Ok((Client::new(&mut view, &protocol)?, view))
        };
        let clients = (0..clients).map(join).collect::<Result<_>>()?;
        let mut game = Self { world, server, clients };
        while game.clients.iter().any(|(client, _)| client.entity().is_none()) {
            game.exchange()?;
        }
        Ok((game, entities))
    }

    fn exchange(&mut self) -> Result<Cost> {
        let Self { world, server, clients } = self;
        let replies = Vec::from_iter(clients.iter_mut().map(|(client, view)| client.send(view)));
        let (serving, messages) = timed(1, || {
            (0..).zip(&replies).for_each(|(id, bytes)| server.receive(world, id, bytes));
            let updated = server.update(world, Duration::from_secs(1) / 60);
            updated.map(|()| Vec::from_iter((0..replies.len() as u64).map(|id| server.send(id))))
        });
        let messages = messages?;
        let (receiving, received) = timed(messages.len(), || {
            let mut pairs = clients.iter_mut().zip(&messages);
            pairs.try_for_each(|((client, view), bytes)| client.receive(view, bytes))
        });
        received.map(|()| Cost {
            server_micros: serving / 1e3,
            client_micros: receiving / 1e3,
            bytes: messages.iter().map(Vec::len).sum::<usize>() as f64 / messages.len() as f64,
        })
    }
}

fn checksum(world: &World) -> f64 {
    world.query_ref::<&Position>().into_iter().map(Position::sum).sum()
}

/// The tick whose cost on the server is the median. Each moves other entities.
fn measure(entities: usize, changes: usize, clients: u64) -> Result<Cost, Box<dyn Error>> {
    let (mut game, entities) = Game::new(entities, clients)?;
    let mut costs = Vec::new();
    for movers in shuffled(entities).chunks(changes).cycle().take(TICKS) {
        for &mover in movers {
            game.world.get_mut::<Position>(mover)?.0[0] += 0.5;
        }
        costs.push(game.exchange()?);
    }
    if game.clients.iter().any(|(_, view)| checksum(view) != checksum(&game.world)) {
        return Err("replication: a client's checksum is not the server's".into());
    }
    costs.sort_by(|a, b| a.server_micros.total_cmp(&b.server_micros));
    Ok(costs.swap_remove(TICKS / 2))
}

/// 1% of `size` entities change in each tick, and as many in a world of a tenth and of ten times that.
pub fn table(size: usize) -> Result<String, Box<dyn Error>> {
    let mut table = "\
| Entities | Changes | Clients | Server, µs | Each client, µs | Bytes to each |
|--:|--:|--:|--:|--:|--:|
"
    .to_owned();
    let changes = size / 100;
    for (entities, clients) in [(size, 1), (size, 32), (size / 10, 1), (size * 10, 1)] {
        let Cost { server_micros, client_micros, bytes } = measure(entities, changes, clients)?;
        let [entities, changes] = [entities, changes].map(short_count);
        let costs = [server_micros, client_micros, bytes].map(three_digits).join(" | ");
        writeln!(table, "| {entities} | {changes} | {clients} | {costs} |")?;
    }
    Ok(table)
}
