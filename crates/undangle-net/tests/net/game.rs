//! A server and its clients in one process, with nothing between them or with a bad network.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{OnTargetDeath, Relation, Result};
use undangle_net::{Client, ClientDropped, Limits, Packets, Protocol, Replicated, Server};

use crate::wire::{Channel, Conditions};

pub const TICK: Duration = Duration::from_micros(16_667);

/// Gives 20 seeds, or as many as `UNDANGLE_SEEDS` says if that is more.
pub fn seeds() -> std::ops::Range<u64> {
    let asked = std::env::var("UNDANGLE_SEEDS");
    0..asked.map_or(0, |count| count.parse().expect("UNDANGLE_SEEDS must be a count")).max(20)
}

/// Tells a test which entity it has reached.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

/// With the label that its target must have.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub struct Follows(pub Entity, pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub struct AimsAt(pub Ref<Position>);

#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub struct Note(pub String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Event)]
pub struct Exploded {
    pub victims: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Event)]
pub struct Attack {
    pub target: Entity,
    pub aim: Option<Ref<Position>>,
}

pub fn protocol() -> Protocol {
    Protocol::new("test")
        .component("Label")
        .component("Position")
        .component("Follows")
        .component("AimsAt")
        .component("Note")
        .relation("Guards")
        .relation("SummonedBy")
        .server_event(Exploded::NAME)
        .server_event("news")
        .typed_client_event::<Attack>()
        .client_event("say")
}

pub fn limited(change: impl FnOnce(&mut Limits)) -> Protocol {
    let mut limits = Limits::default();
    change(&mut limits);
    protocol().limits(limits)
}

pub fn new_world(seed: u64) -> World {
    let mut world = World::with_seed(seed);
    world.define_relation("Guards", OnTargetDeath::Unlink).unwrap();
    world.define_relation("SummonedBy", OnTargetDeath::Despawn).unwrap();
    world.set_report_handler(|_| {});
    world
}

pub fn relation(world: &World, name: &str) -> Relation {
    world.find_relation(name).unwrap()
}

pub fn link(world: &mut World, source: Entity, name: &str, target: Entity) {
    world.link(source, relation(world, name), target).unwrap();
}

pub fn unlink(world: &mut World, source: Entity, name: &str, target: Entity) {
    assert!(world.unlink(source, relation(world, name), target).unwrap());
}

pub fn links(world: &World, source: Entity, name: &str) -> Vec<Entity> {
    world.links(source, relation(world, name)).unwrap().collect()
}

pub fn labels(world: &World) -> Vec<u32> {
    let mut labels: Vec<_> = world.query_ref::<&Label>().into_iter().map(|it| it.0).collect();
    labels.sort_unstable();
    labels
}

#[track_caller]
pub fn labelled(world: &World, label: u32) -> Entity {
    let mut all = world.query_ref::<(Entity, &Label)>().into_iter();
    all.find(|(_, it)| it.0 == label).expect("no entity has that label").0
}

/// The one failure that the world has reported.
#[track_caller]
pub fn report(world: &mut World) -> String {
    let reports = world.take_reports();
    assert_eq!(reports.len(), 1, "{reports:?}");
    reports[0].error.to_string()
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "{text:?} does not mention {words:?}");
}

/// What callbacks have seen.
#[derive(Clone)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, item: T) {
        self.0.lock().unwrap().push(item);
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

pub struct Player {
    pub world: World,
    pub client: Client,
    /// While this is set it does not read or send, and what it is sent piles up.
    pub is_stalled: bool,
    pub unread: Vec<u8>,
    /// Without this, it has only a stream, which takes no time.
    network: Option<Network>,
}

struct Network {
    conditions: Conditions,
    up: Channel,
    down: Channel,
}

impl Network {
    fn new(seed: u64, conditions: Conditions) -> Self {
        Self {
            conditions,
            up: Channel::new(seed, conditions),
            down: Channel::new(!seed, conditions),
        }
    }
}

impl Player {
    pub fn receive(&mut self, packets: &Packets) -> Result<()> {
        self.unread.extend(&packets.stream);
        if self.is_stalled {
            return Ok(());
        }
        let Self { client, world, unread, .. } = self;
        client.receive(world, &std::mem::take(unread))?;
        packets
            .datagrams
            .iter()
            .try_for_each(|datagram| client.receive_datagram(world, datagram))?;
        client.interpolate(world, TICK)
    }
}

/// A player's id is its place.
pub struct Game {
    pub world: World,
    pub server: Server,
    pub protocol: Protocol,
    pub players: Vec<Player>,
}

impl Game {
    pub fn new() -> Self {
        Self::with(new_world(1), protocol())
    }

    pub fn with(mut world: World, protocol: Protocol) -> Self {
        let server = Server::new(&mut world, &protocol).unwrap();
        world.queue_events::<ClientDropped>();
        Self { world, server, protocol, players: Vec::new() }
    }

    /// With players that have caught up.
    pub fn of(players: usize) -> Self {
        let mut game = Self::new();
        (0..players).for_each(|_| _ = game.join());
        game.settle();
        game
    }

    pub fn join(&mut self) -> usize {
        self.join_with(new_world(2))
    }

    pub fn join_with(&mut self, mut world: World) -> usize {
        let client = Client::new(&mut world, &self.protocol).unwrap();
        self.players.push(Player {
            world,
            client,
            is_stalled: false,
            unread: Vec::new(),
            network: None,
        });
        let player = self.players.len() - 1;
        self.connect(player);
        player
    }

    /// The player's transport has datagrams too.
    pub fn join_over(&mut self, mut world: World, conditions: Conditions) {
        let network = Network::new(world.rng().bits() ^ self.world.rng().bits(), conditions);
        let player = self.join_with(world);
        self.players[player].network = Some(network);
    }

    pub fn connect(&mut self, player: usize) {
        self.server.connect(&mut self.world, player as u64).unwrap();
    }

    pub fn disconnect(&mut self, player: usize) {
        self.server.disconnect(&mut self.world, player as u64);
        let Player { world, client, unread, network, .. } = &mut self.players[player];
        client.reset(world).unwrap();
        unread.clear();
        *network = network.take().map(|it| Network::new(self.world.rng().bits(), it.conditions));
    }

    pub fn spawn(&mut self, label: u32) -> Entity {
        self.world.spawn((Replicated, Label(label)))
    }

    pub fn populate(&mut self, count: u32) -> Vec<Entity> {
        let position = Position { x: 0.1, y: 0.2 };
        self.world
            .spawn_batch((0..count).map(|label| (Replicated, Label(label), position)))
            .collect()
    }

    pub fn view(&mut self, player: usize) -> &mut World {
        &mut self.players[player].world
    }

    #[track_caller]
    pub fn replica(&self, player: usize, label: u32) -> Entity {
        labelled(&self.players[player].world, label)
    }

    pub fn entity_of(&self, player: usize) -> Entity {
        self.server.entity(player as u64).unwrap()
    }

    /// Gives the number of bytes that the server has sent, without datagrams that only tell the time.
    pub fn try_tick(&mut self) -> Result<usize> {
        self.server.clients().into_iter().for_each(|id| self.hear(id));
        self.server.update(&mut self.world, TICK)?;
        self.server.clients().into_iter().map(|id| self.tell(id)).sum()
    }

    fn hear(&mut self, id: u64) {
        let Some(player) = self.players.get_mut(id as usize).filter(|it| !it.is_stalled) else {
            return;
        };
        let Some(network) = &mut player.network else {
            return self.server.receive(
                &mut self.world,
                id,
                &player.client.send(&mut player.world),
            );
        };
        let packets = network.up.carry(player.client.send_packets(&mut player.world));
        self.server.receive(&mut self.world, id, &packets.stream);
        packets
            .datagrams
            .iter()
            .for_each(|it| self.server.receive_datagram(&mut self.world, id, it));
    }

    fn tell(&mut self, id: u64) -> Result<usize> {
        let (player, mut packets) = (self.players.get_mut(id as usize), Packets::default());
        match player.as_ref().is_some_and(|player| player.network.is_some()) {
            true => packets = self.server.send_packets(id),
            false => packets.stream = self.server.send(id),
        }
        let Some(player) = player else { return Ok(0) };
        // After the four numbers of its header, a datagram with no updates has just the count of those.
        let has_updates = |it: &&Vec<u8>| {
            it.iter().filter(|&&byte| byte < 0x80).count() > 5 || it.last() != Some(&0)
        };
        let sent = packets.stream.len()
            + packets.datagrams.iter().filter(has_updates).map(Vec::len).sum::<usize>();
        if let Some(network) = &mut player.network {
            packets = network.down.carry(packets);
        }
        player.receive(&packets).map(|()| sent)
    }

    #[track_caller]
    pub fn tick(&mut self) -> usize {
        self.try_tick().unwrap()
    }

    /// Ticks until all have joined and nothing more is sent.
    #[track_caller]
    pub fn settle(&mut self) {
        let longest = |player: &Player| Some(player.network.as_ref()?.conditions.delay.1);
        // By then all that is on its way has arrived, and what is lost has been sent again.
        let patience = self.players.iter().filter_map(longest).max().map_or(2, |it| 20 + 7 * it);
        let mut quiet = 0;
        for _ in 0..100_000 {
            quiet = if self.tick() == 0 { quiet + 1 } else { 0 };
            let has_joined = |id| self.server.entity(id).is_some();
            if quiet >= patience && self.server.clients().into_iter().all(has_joined) {
                return;
            }
        }
        panic!("the server never falls silent");
    }

    pub fn dropped(&mut self) -> Vec<(u64, String)> {
        dropped(&mut self.world)
    }
}

/// The clients that a server has dropped, each with its reason.
pub fn dropped(world: &mut World) -> Vec<(u64, String)> {
    let events = world.drain_events::<ClientDropped>().unwrap();
    events.into_iter().map(|(_, it)| (it.id, it.reason)).collect()
}
