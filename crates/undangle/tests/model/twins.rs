//! A game is saved, and goes on in four worlds: the original, one that has restored the save, and
//! two that have gone another way first, and then back to their own save or snapshot. All four must
//! stay the same.
//!
//! Moves choose entities by their place in a loop, so a difference in order shows too.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use undangle::dynamic::{Blueprint, DynamicBundle};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Call, Callback, ObjectPlaced, OnTargetDeath, Relation, Result, Uid};

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Points(i64);

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Marked;

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Aim {
    at: Entity,
    points: Option<Ref<Points>>,
}

const LEVELS: [&str; 3] = ["cave", "town", "no map's"];

/// Two objects, each aiming at its like in the other level.
struct Room(usize);

impl Blueprint for Room {
    fn name(&self) -> &str {
        LEVELS[self.0]
    }

    fn uids(&self) -> Vec<Uid> {
        (0..2).map(|number| Uid::named(&format!("{} {number}", self.0))).collect()
    }

    fn build(&self, world: &mut World, position: usize) -> Result<DynamicBundle> {
        let (mut bundle, at) =
            (DynamicBundle::new(), world.refer(Self(1 - self.0).uids()[position])?);
        bundle.add_value(world.component_id::<Aim>(), Box::new(Aim { at, points: None }));
        Ok(bundle)
    }
}

/// A kind of move, and two numbers that choose entities.
pub type Move = (u8, usize, usize);

pub fn moves() -> impl Strategy<Value = Vec<Move>> {
    vec((0..31_u8, 0..100_usize, 0..100_usize), 0..60)
}

pub fn new_game() -> World {
    let mut world = World::with_counter_limit(1000);
    world.set_report_handler(|_| {});
    world.define_levels([0, 1].map(|it| Arc::new(Room(it)) as Arc<dyn Blueprint>)).unwrap();
    world.make_sparse::<Marked>().unwrap();
    world.define_relation("Likes", OnTargetDeath::Unlink).unwrap();
    world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    world.define_handler("score", |world, call: Call| {
        let (target, roll): (Entity, _) = (call.data.read(world)?, world.rng().range(0..=999));
        world.insert_one(target, Points(roll))
    });
    world.define_handler("mourn", |world, call: Call| {
        let roll = world.rng().range(0..=999);
        world.insert_one(call.subject.entity().unwrap(), Points(roll))
    });
    world.on_any(|world, object, _: &ObjectPlaced| world.insert_one(object, Points(7)));
    world.add_system("drain", |world: &mut World| {
        let aims: Vec<_> =
            world.query::<&Aim>().into_iter().map(|aim| (aim.at, aim.points)).collect();
        for (at, points) in aims {
            let roll = world.rng().range(1..=9) * (1 + i64::from(world.is_alive(at)));
            points.and_then(|it| world.try_resolve_mut(it)).into_iter().for_each(|it| it.0 -= roll);
        }
    });
    world
}

pub fn play(world: &mut World, (kind, first, second): Move) -> Result<()> {
    let all: Vec<Entity> = world.query::<Entity>().into_iter().collect();
    if kind < 3 || all.is_empty() {
        return world.try_spawn((Points(first as i64),)).map(drop);
    }
    let (a, b) = (all[first % all.len()], all[second % all.len()]);
    let relation: Relation = world.find_relation(["Likes", "Needs"][first % 2])?;
    let (score, seconds) = (Callback::named("score"), 0.1 + second as f64 / 50.0);
    match kind {
        3 => world.despawn(a),
        4 => world.spawn_as(["red", "blue"][first % 2], (Points(0),)).map(drop),
        5 => world.insert_one(a, Aim { at: b, points: world.reference(b).ok() }),
        6 => world.remove_one::<Points>(a).map(drop),
        7 => world.insert_one(a, Marked),
        8 => {
            let oldest = world.query::<Entity>().with::<Marked>().first();
            world.remove_one::<Marked>(oldest.unwrap_or(a)).map(drop)
        }
        9 => world.set_parent(a, b),
        10 | 11 => world.link(a, relation, b),
        12 => {
            let source = world.linked_by(b, relation)?.next();
            world.unlink(source.unwrap_or(a), relation, b).map(drop)
        }
        13 => world.hold(a, b),
        14 => world.hold(Scope::World, b).and_then(|()| world.release(Scope::World, a)).map(drop),
        15 => world.after_callback(a, seconds, score, Value::Entity(b)).map(drop),
        16 => world.every_callback(Scope::World, seconds, score, Value::Entity(b)).map(drop),
        17 => world.watch_callback(a, b, "despawn", Callback::named("mourn")).map(drop),
        18 => world.recreate(a, (Marked,)).and_then(|()| world.set_name(b, first.to_string())),
        19 => world.save_prefab(a).and_then(|prefab| world.instantiate(&prefab)).map(drop),
        20 | 21 => world.set_level(a, LEVELS[second % 3]),
        22 | 23 => world.load_level(LEVELS[second % 3]),
        24 | 25 => world.unload_level(LEVELS[second % 3]),
        26 => world.reset_level(LEVELS[second % 3]),
        27 => world.set_parent(a, None).map(|()| _ = world.collect()),
        28 => {
            let aimed_at = world.get::<Aim>(a)?.at;
            world.after_callback(aimed_at, seconds, score, Value::Entity(b)).map(drop)
        }
        _ => world.step(0.3),
    }
}

pub fn run(before: &[Move], detour: &[Move], after: &[Move]) {
    let [mut original, mut restored, mut returned, mut rolled_back] = [(); 4].map(|()| new_game());
    for world in [&mut original, &mut returned, &mut rolled_back] {
        before.iter().for_each(|&step| _ = play(world, step));
    }
    let (own_save, snapshot) = (returned.save().unwrap(), rolled_back.snapshot().unwrap());
    assert_eq!(snapshot.skipped(), [""; 0]);
    for world in [&mut restored, &mut returned, &mut rolled_back] {
        detour.iter().for_each(|&step| _ = play(world, step));
    }
    restored.restore(&original.save().unwrap()).unwrap();
    returned.restore(&own_save).unwrap();
    rolled_back.roll_back(&snapshot).unwrap();

    for &step in [(29, 0, 0)].iter().chain(after) {
        let succeeded = play(&mut original, step).is_ok();
        for twin in [&mut restored, &mut returned, &mut rolled_back] {
            assert_eq!(play(twin, step).is_ok(), succeeded);
            assert_eq!(twin.checksum().unwrap(), original.checksum().unwrap());
            twin.check_invariants();
        }
    }
}
