//! Users' code that makes any call at all, while the world is in the middle of a large change.
//!
//! A hook or a listener is given the world. A `Drop`, a `Clone` or a serde implementation is not, but
//! can panic, reserve entities, let go of one, and work on another world. Whatever they do, the world
//! stays sound, each value is dropped once, and no handle or `Ref` comes to reach another's value.

mod calls;
mod probe;

use std::sync::{Arc, Mutex};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use undangle::prelude::*;
use undangle::{Despawn, LevelLoaded, LevelUnloading, OnTargetDeath, Restored, Save, Snapshot};

use self::calls::{WITH_WORLD, WITHOUT_WORLD};
use self::probe::{Moment, Probe};
use crate::tracked::{self, Dense, Kind, Sparse, Tracked, surviving};

/// What the world is in the middle of.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Save,
    Snapshot,
    Restore,
    ForeignRestore,
    Rollback,
    Instantiate,
    Load,
    Unload,
}

const CHANGES: [Change; 8] = {
    use Change::*;
    [Save, Snapshot, Restore, ForeignRestore, Rollback, Instantiate, Load, Unload]
};

/// One call: when it is made, and its position in the list for that moment.
type Meddle = (Moment, usize);

#[derive(Clone, Debug)]
pub struct Plan {
    change: Change,
    meddles: Vec<Meddle>,
    /// Which of the scene's entities the calls are aimed at.
    target: usize,
}

fn all_meddles() -> Vec<Meddle> {
    let count =
        |moment: Moment| if moment.has_world() { WITH_WORLD.len() } else { WITHOUT_WORLD.len() };
    Moment::ALL.into_iter().flat_map(|it| (0..count(it)).map(move |call| (it, call))).collect()
}

pub fn each_single_call() -> impl Iterator<Item = Plan> {
    let pairs = CHANGES
        .into_iter()
        .flat_map(|change| all_meddles().into_iter().map(move |it| (change, it)));
    pairs.zip(0..).map(|((change, meddle), target)| Plan { change, meddles: vec![meddle], target })
}

pub fn any_plan() -> impl Strategy<Value = Plan> {
    (select(&CHANGES), vec(select(all_meddles()), 2..12), 0..64_usize)
        .prop_map(|(change, meddles, target)| Plan { change, meddles, target })
}

/// What the calls work with.
struct Scene {
    /// Each has components with its position as their number. The last ones are not in the save.
    entities: Vec<Entity>,
    refs: Vec<Ref<Dense>>,
    save: Save,
    prefab: Save,
    snapshot: Snapshot,
    checksum: u128,
}

fn new_world() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world.set_warning_handler(|_| {});
    world.make_sparse::<Sparse>().unwrap();
    world.define_handler("idle", |_, _| {});
    world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    world
}

/// Fills a world, saves it, and then lets it move on.
fn scene(world: &mut World) -> Scene {
    let (mut entities, mut refs) = (Vec::new(), Vec::new());
    let mut spawn = |world: &mut World| {
        let number = entities.len() as u32;
        let entity =
            world.spawn((Dense::new(number), Sparse::new(number), Probe(Tracked::from(number))));
        entities.push(entity);
        refs.push(world.reference(entity).unwrap());
        entity
    };
    let [parent, child, bat, hermit, doomed] = [(); 5].map(|()| spawn(world));
    let needs = world.find_relation("Needs").unwrap();
    world.set_parent(child, parent).and(world.link(bat, needs, child)).unwrap();
    world.set_level(bat, "cave").and(world.set_level(hermit, "hills")).unwrap();
    world.hold(hermit, doomed).and(world.unload_level("hills")).unwrap();
    world.insert_resource(Probe(Tracked::from(0)));
    let (save, prefab) = (world.save().unwrap(), world.save_prefab(parent).unwrap());
    let (snapshot, checksum) = (world.snapshot().unwrap(), world.checksum().unwrap());

    world.despawn(doomed).unwrap();
    spawn(world);
    Scene { entities, refs, save, prefab, snapshot, checksum }
}

/// Has each hook and listener make the calls that are left for its moment.
fn listen(world: &mut World, scene: &Arc<Scene>, plan: &Plan) -> Arc<Mutex<Vec<Meddle>>> {
    let pending = Arc::new(Mutex::new(plan.meddles.clone()));
    let at = |moment: Moment| {
        let (pending, scene, target) = (pending.clone(), scene.clone(), plan.target);
        move |world: &mut World| {
            let due: Vec<_> = pending.lock().unwrap().extract_if(.., |it| it.0 == moment).collect();
            for (turn, (_, call)) in due.into_iter().enumerate() {
                let target = scene.entities[(target + turn) % scene.entities.len()];
                _ = WITH_WORLD[call](world, &scene, target);
            }
            Ok(())
        }
    };
    let [added, removed, died, restored, loaded, unloading] = {
        use Moment::*;
        [AddHook, RemoveHook, DespawnListener, Listener, Listener, Listener].map(at)
    };
    world.on_add::<Probe>(move |world, _, _| added(world));
    world.on_remove::<Probe>(move |world, _, _| removed(world));
    world.on_any(move |world, _, _: &Despawn| died(world));
    world.on(Scope::World, move |world, _: &Restored| restored(world)).unwrap();
    world.on(Scope::World, move |world, _: &LevelLoaded| loaded(world)).unwrap();
    world.on(Scope::World, move |world, _: &LevelUnloading| unloading(world)).unwrap();
    pending
}

fn make(change: Change, world: &mut World, scene: &Scene, foreign: &Save) -> undangle::Result<()> {
    match change {
        Change::Save => world.save().map(drop),
        Change::Snapshot => world.snapshot().map(drop),
        Change::Restore => world.restore(&scene.save).map(drop),
        Change::ForeignRestore => world.restore(foreign).map(drop),
        Change::Rollback => world.roll_back(&scene.snapshot),
        Change::Instantiate => world.instantiate(&scene.prefab).map(drop),
        Change::Load => world.load_level("hills"),
        Change::Unload => world.unload_level("cave"),
    }
}

/// Each handle and `Ref` reaches its own value, a value that a call has given, or nothing.
fn check(world: &mut World, scene: &Scene) {
    world.check_invariants();
    let is_right =
        |number: u32, value: Option<u32>| value == Some(number) || value == Some(calls::GIVEN);
    for ((number, &entity), &reference) in (0..).zip(&scene.entities).zip(&scene.refs) {
        assert!(world.try_get::<Dense>(entity).is_none_or(|it| is_right(number, it.number())));
        assert!(world.try_get::<Sparse>(entity).is_none_or(|it| is_right(number, it.number())));
        assert!(world.try_resolve(reference).is_none_or(|it| is_right(number, it.number())));
    }
}

pub fn run(plan: &Plan) {
    tracked::reset();
    let mut world = new_world();
    let scene = Arc::new(scene(&mut world));
    let foreign = {
        let mut other = new_world();
        other.restore(&scene.save).and_then(|_| other.save()).unwrap()
    };
    let pending = listen(&mut world, &scene, plan);
    probe::arm(&mut world, &scene, &plan.meddles);

    surviving(|| make(plan.change, &mut world, &scene, &foreign));
    pending.lock().unwrap().clear();
    let commands = probe::disarm();
    check(&mut world, &scene);
    _ = world.apply(commands);
    for level in ["cave", "hills"] {
        _ = world.unload_level(level).and_then(|()| world.load_level(level));
    }
    surviving(|| world.step(1.0).unwrap());
    check(&mut world, &scene);

    world.restore(&scene.save).unwrap();
    assert_eq!(world.checksum().unwrap(), scene.checksum, "{plan:?}");
    check(&mut world, &scene);
    drop((world, scene));
    assert_eq!(tracked::living(), [], "{plan:?}");
}
