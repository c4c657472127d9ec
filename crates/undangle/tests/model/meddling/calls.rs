//! Every kind of call that changes a world. What they return does not matter: each may be refused.

use std::panic::panic_any;

use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Callback, Despawn, NewGame, OnTargetDeath, Result, Wait, Wake};

use super::probe::{Outside, Probe};
use super::{Scene, new_world};
use crate::tracked::{Dense, Kind, Plain, PlannedPanic, Sparse, Tag};

/// The number in every value that a call gives.
pub const GIVEN: u32 = 1000;

type WithWorld = fn(&mut World, &Scene, Entity) -> Result<()>;

/// For a call that returns no `Result`.
fn done<T>(_: T) -> Result<()> {
    Ok(())
}

pub const WITH_WORLD: &[WithWorld] = &[
    // Entities and components.
    |world, _, _| world.try_spawn((Dense::new(GIVEN), Tag)).map(drop),
    |world, _, _| world.spawn_as("newcomer", (Sparse::new(GIVEN),)).map(drop),
    |world, _, target| world.despawn(target),
    |world, _, target| world.recreate(target, (Dense::new(GIVEN),)),
    |world, _, target| world.insert(target, (Dense::new(GIVEN), Plain::new(GIVEN))),
    |world, _, target| world.insert_one(target, Sparse::new(GIVEN)),
    |world, _, target| world.remove_one::<Dense>(target).map(drop),
    |world, _, target| world.remove::<(Sparse, Probe)>(target).map(drop),
    |world, _, target| world.get_mut::<Dense>(target).map(|it| *it = Dense::new(GIVEN)),
    |world, _, target| world.reference::<Sparse>(target).map(drop),
    |world, _, _| {
        done(world.query::<&mut Dense>().into_iter().map(|it| *it = Dense::new(GIVEN)).count())
    },
    |world, _, target| world.set_name(target, "named"),
    |world, _, target| {
        let mut commands = world.commands();
        commands.spawn((Dense::new(GIVEN),));
        commands.despawn(target);
        world.apply(commands)
    },
    |world, _, _| done(world.commands().spawn(())),
    // How components are stored and saved.
    |world, _, _| world.make_sparse::<Dense>(),
    |world, _, _| world.make_sparse::<Probe>(),
    |world, _, _| world.make_sparse::<Tag>(),
    |world, _, _| done(world.component_id::<[u64; 9]>()),
    |world, _, _| {
        world.track_changes::<Dense>();
        done(world.mark_changes())
    },
    |world, _, _| {
        let (journal, component) = (world.open_journal(), world.component_id::<Sparse>());
        world
            .follow_component(&journal, component)
            .and_then(|()| world.read_journal(&journal))
            .map(drop)
    },
    |world, _, _| {
        world.register_cloned::<Dense>();
        world.mark_transient::<Tag>();
        world.register_saved::<Plain>("Plain")
    },
    |world, _, target| {
        let component = world.component_id::<Dense>();
        world.import_component(target, component, &Value::Int(GIVEN.into()))
    },
    // Resources.
    |world, _, _| done(world.insert_resource(Dense::new(GIVEN))),
    |world, _, _| done(world.remove_resource::<Probe>()),
    // Ids.
    |world, _, _| world.refer("awaited").map(drop),
    |world, _, _| world.refer("awaited").and_then(|_| world.forget("awaited")).map(drop),
    |world, _, target| world.uid(target).and_then(|uid| world.refer(uid)).map(drop),
    |world, _, _| world.refer_replica("remote".into()).and_then(|it| world.load_replica(it)),
    // Ties.
    |world, scene, target| world.set_parent(target, scene.entities[0]),
    |world, _, target| world.set_parent(target, None),
    |world, scene, target| world.link(target, world.find_relation("Needs")?, scene.entities[1]),
    |world, scene, target| {
        world.unlink(target, world.find_relation("Needs")?, scene.entities[1]).map(drop)
    },
    |world, _, _| world.define_relation("Likes", OnTargetDeath::Unlink).map(drop),
    |world, scene, target| world.hold(scene.entities[0], target),
    |world, scene, target| world.release(scene.entities[3], target).map(drop),
    |world, _, target| world.share(target).map(drop),
    |world, _, _| done(world.collect()),
    // Callbacks.
    |world, _, target| {
        world.after_callback(target, 0.0, Callback::named("idle"), Value::Entity(target)).map(drop)
    },
    |world, _, target| world.after(target, 0.0, move |world| world.despawn(target)).map(drop),
    |world, scene, target| world.watch(scene.entities[0], target, |_, _: &Despawn| {}).map(drop),
    |world, _, target| world.task(target, |_: &mut World, _: Wake| Wait::seconds(9.0)).map(drop),
    |world, _, target| world.every(target, 1.0, |_| {}).map(|token| _ = world.cancel(token)),
    |world, _, _| done(world.on_remove::<Dense>(|world, entity, _| world.despawn(entity))),
    |world, _, _| world.emit(Scope::World, NewGame),
    |world, _, target| world.defer(move |world| world.despawn(target)),
    // Levels.
    |world, _, target| world.set_level(target, "cave"),
    |world, _, target| world.set_level(target, None),
    |world, _, _| world.load_level("hills"),
    |world, _, _| world.unload_level("hills"),
    |world, _, _| world.unload_level("cave"),
    |world, _, _| world.reset_level("cave"),
    // The whole world.
    |world, _, _| world.step(1.0),
    |world, _, _| world.set_time_scale(2.0),
    |world, _, _| world.checksum().map(drop),
    |world, _, _| world.save().map(drop),
    |world, _, _| world.snapshot().map(drop),
    |world, _, target| world.save_prefab(target).map(drop),
    |world, scene, _| world.restore(&scene.save).map(drop),
    |world, scene, _| world.roll_back(&scene.snapshot),
    |world, scene, _| world.instantiate(&scene.prefab).map(drop),
    |world, _, _| {
        let mut other = new_world();
        std::mem::swap(world, &mut other);
        let spawned = world.try_spawn((Dense::new(GIVEN),));
        std::mem::swap(world, &mut other);
        spawned.map(drop)
    },
    // These have no `Result`, and panic where they are refused.
    |world, _, _| refusable(|| world.clear()),
    |world, _, _| refusable(|| _ = world.spawn((Dense::new(GIVEN),))),
    |world, _, _| refusable(|| _ = world.spawn_batch([(Dense::new(GIVEN),), (Dense::new(GIVEN),)])),
    |_, _, _| panic_any(PlannedPanic),
];

fn refusable(call: impl FnOnce()) -> Result<()> {
    done(std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)))
}

pub const WITHOUT_WORLD: &[fn(&mut Outside)] = &[
    |outside| _ = outside.commands.spawn((Dense::new(GIVEN),)),
    |outside| (0..300).for_each(|_| _ = outside.commands.spawn(())),
    |outside| outside.commands.despawn(outside.scene.entities[0]),
    |outside| outside.strongs.clear(),
    |outside| outside.strongs.extend(outside.strongs.first().cloned()),
    |outside| {
        let mut other = new_world();
        other.restore(&outside.scene.save).unwrap();
        assert_eq!(other.checksum().unwrap(), outside.scene.checksum);
    },
    |outside| assert!(new_world().roll_back(&outside.scene.snapshot).is_err()),
    |outside| {
        let value = Value::from_serde(&outside.scene.entities).unwrap();
        assert_eq!(value.into_serde::<Vec<Entity>>().unwrap(), outside.scene.entities);
    },
    |_| {
        if !std::thread::panicking() {
            panic_any(PlannedPanic);
        }
    },
];
