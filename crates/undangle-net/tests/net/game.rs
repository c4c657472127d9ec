//! A server and its clients in one process, with nothing between them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{OnTargetDeath, Relation, Result};
use undangle_net::{Client, ClientDropped, Limits, Protocol, Replicated, Server};

pub const TICK: Duration = Duration::from_micros(16_667);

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
        self.players.push(Player { world, client, is_stalled: false, unread: Vec::new() });
        let player = self.players.len() - 1;
        self.connect(player);
        player
    }

    pub fn connect(&mut self, player: usize) {
        self.server.connect(&mut self.world, player as u64).unwrap();
    }

    pub fn disconnect(&mut self, player: usize) {
        self.server.disconnect(&mut self.world, player as u64);
        let Player { world, client, unread, .. } = &mut self.players[player];
        client.reset(world).unwrap();
        unread.clear();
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

    /// Gives the number of bytes that the server has sent.
    pub fn try_tick(&mut self) -> Result<usize> {
        for id in self.server.clients() {
            if let Some(player) = self.players.get_mut(id as usize).filter(|it| !it.is_stalled) {
                self.server.receive(&mut self.world, id, &player.client.send(&mut player.world));
            }
        }
        self.server.update(&mut self.world, TICK)?;
        let mut sent = 0;
        for id in self.server.clients() {
            let bytes = self.server.send(id);
            let Some(player) = self.players.get_mut(id as usize) else { continue };
            sent += bytes.len();
            player.unread.extend(bytes);
            if !player.is_stalled {
                player.client.receive(&mut player.world, &std::mem::take(&mut player.unread))?;
            }
        }
        Ok(sent)
    }

    #[track_caller]
    pub fn tick(&mut self) -> usize {
        self.try_tick().unwrap()
    }

    /// Ticks until all have joined and nothing more is sent.
    #[track_caller]
    pub fn settle(&mut self) {
        self.tick();
        for _ in 0..100_000 {
            let has_joined = |id| self.server.entity(id).is_some();
            if self.server.clients().into_iter().all(has_joined) && self.tick() == 0 {
                return;
            }
            self.tick();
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
