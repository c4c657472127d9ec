//! A game that does everything at random, and what its clients must make of it.

use std::collections::BTreeMap;

use undangle::prelude::*;
use undangle::{EntityState, Rng, Uid};
use undangle_net::{Concealed, RemoteClient, Replicated, SEES_AS, VISIBLE_TO};

use crate::game::*;

const CHOSEN_IDS: i64 = 4;

pub struct Churn {
    pub rng: Rng,
    /// Entities in any state, with their labels. A dead one is soon replaced.
    places: Vec<Option<(Entity, u32)>>,
    labels: EntityMap<u32>,
}

impl Churn {
    pub fn new(seed: u64, size: usize) -> Self {
        Self { rng: Rng::new(seed), places: vec![None; size], labels: EntityMap::new() }
    }

    pub fn fill(&mut self, world: &mut World) {
        (0..self.places.len()).for_each(|place| self.spawn(world, place));
    }

    pub fn step(&mut self, world: &mut World, changes: usize) {
        for _ in 0..changes {
            let (place, other) = (self.below(self.places.len()), self.below(self.places.len()));
            match (self.places[place], self.places[other]) {
                (Some((entity, _)), Some(other)) if world.is_alive(entity) => {
                    // It fails where the other is dead, or would make a cycle.
                    _ = self.change(world, entity, other);
                }
                (Some((entity, _)), None) if world.is_alive(entity) => {}
                _ => self.spawn(world, place),
            }
        }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.range(0..=bound as i64 - 1) as usize
    }

    fn spawn(&mut self, world: &mut World, place: usize) {
        let uid = Uid::named(&self.rng.range(0..=CHOSEN_IDS).to_string());
        // It fails for an id that is alive, or in a level that is out.
        let chosen = (self.below(8) == 0).then(|| world.spawn_as(uid, ()).ok()).flatten();
        let entity = chosen.unwrap_or_else(|| world.spawn(()));
        let next = self.labels.len() as u32;
        let label = *self.labels.get_or_insert_with(entity, || next);
        world.insert(entity, (Replicated, Label(label), self.position())).unwrap();
        self.places[place] = Some((entity, label));
    }

    /// One of so many that each stays small.
    fn level(&mut self) -> String {
        format!("level {}", self.below(self.places.len().div_ceil(24)))
    }

    fn position(&mut self) -> Position {
        Position { x: self.rng.float() as f32, y: 0.0 }
    }

    fn change(
        &mut self,
        world: &mut World,
        entity: Entity,
        (other, label): (Entity, u32),
    ) -> undangle::Result<()> {
        let clients: Vec<_> = world.query::<Entity>().with::<RemoteClient>().into_iter().collect();
        let client = clients.get(self.below(3)).copied().unwrap_or(other);
        match self.below(24) {
            0..=2 => world.despawn(entity),
            3 | 4 => world.insert_one(entity, self.position()),
            5 => world.remove_one::<Position>(entity).map(drop),
            6 | 7 => world.insert_one(entity, Follows(other, label)),
            8 => world.insert_one(entity, AimsAt(world.reference(other)?)),
            9 => world.set_name(entity, label.to_string()),
            10 => world.set_parent(entity, other),
            11 => world.set_parent(entity, None),
            12 => toggle_link(world, entity, "Guards", other),
            13 => toggle_link(world, entity, "SummonedBy", other),
            14 => toggle(world, entity, Concealed),
            15 => toggle(world, entity, Replicated),
            16 => toggle_link(world, entity, VISIBLE_TO, client),
            17 => toggle_link(world, entity, VISIBLE_TO, other),
            18 => toggle_link(world, client, SEES_AS, entity),
            19 => world.set_level(entity, self.level().as_str()),
            20 => world.unload_level(&self.level()),
            21 => world.load_level(&self.level()),
            22 => {
                let own = *world.get::<Label>(entity)?;
                world.recreate(entity, (Replicated, own, self.position()))
            }
            _ => world.emit(entity, Exploded { victims: vec![other] }),
        }
    }
}

fn toggle<T: undangle::Component>(
    world: &mut World,
    entity: Entity,
    tag: T,
) -> undangle::Result<()> {
    world.remove_one::<T>(entity).map(drop).or_else(|_| world.insert_one(entity, tag))
}

fn toggle_link(world: &mut World, from: Entity, name: &str, to: Entity) -> undangle::Result<()> {
    let relation = relation(world, name);
    if world.unlink(from, relation, to)? { Ok(()) } else { world.link(from, relation, to) }
}

/// All about each labelled entity, in words that are the same in any world.
pub type Sight = BTreeMap<u32, String>;

pub fn sight_of_client(view: &World) -> Sight {
    sight(view, |entity| view.has::<Replicated>(entity))
}

/// What a client should see, worked out the slow way.
pub fn sight_on_server(world: &World, client: Entity) -> Sight {
    let mut roles: EntitySet = links(world, client, SEES_AS).into_iter().collect();
    roles.insert(client);
    let is_admitted = |it| links(world, it, VISIBLE_TO).iter().any(|&role| roles.contains(role));
    sight(world, |it| {
        world.has::<Replicated>(it) && (!world.has::<Concealed>(it) || is_admitted(it))
    })
}

fn sight(world: &World, is_shown: impl Fn(Entity) -> bool) -> Sight {
    let label = |it| world.try_get::<Label>(it).filter(|_| is_shown(it)).map(|label| label.0);
    let describe = |entity: Entity| {
        let follows = world.try_get::<Follows>(entity);
        let follows = follows.map(|it| (label(it.0), world.state(it.0) == EntityState::Dead));
        let aim = world.try_get::<AimsAt>(entity);
        let aim = aim.map(|it| label(it.0.entity()).zip(world.try_resolve(it.0)));
        let [guards, summoners] = ["Guards", "SummonedBy"]
            .map(|name| links(world, entity, name).into_iter().flat_map(label).collect::<Vec<_>>());
        let (name, position) = (world.name(entity).unwrap(), world.try_get::<Position>(entity));
        let parent = world.parent(entity).unwrap().and_then(label);
        format!("{name:?} {position:?} {follows:?} {aim:?} {parent:?} {guards:?} {summoners:?}")
    };
    let entities = world.query_ref::<Entity>().into_iter();
    entities.filter_map(|entity| Some((label(entity)?, describe(entity)))).collect()
}

#[track_caller]
pub fn assert_same_sight(client: &Sight, server: &Sight) {
    for label in client.keys().chain(server.keys()) {
        assert_eq!(client.get(label), server.get(label), "label {label}, on the client and server");
    }
}

/// Remembers every handle that a client has had, with the label that it must have.
#[derive(Default)]
pub struct Witness(EntityMap<u32>);

impl Witness {
    /// Fails if a handle, kept or in a component, reaches a wrong entity.
    pub fn check(&mut self, view: &World) {
        let owned = view.query_ref::<(Entity, &Label)>().into_iter().map(|(it, own)| (it, own.0));
        let followed = view.query_ref::<&Follows>().into_iter().map(|it| (it.0, it.1));
        for (entity, label) in owned.chain(followed) {
            assert_eq!(*self.0.get_or_insert_with(entity, || label), label);
        }
    }

    pub fn handles(&self) -> usize {
        self.0.len()
    }
}
