//! Snapshots. `tests/model` checks at random that a rollback brings back the very same world.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Call, Callback, Cause, ErrorKind, NewGame, Restored, Wait};

use crate::assert_fails;

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Ammo(u32);

#[test]
fn a_snapshot_fails_rather_than_leave_out_what_is_not_transient() {
    #[derive(Clone, Debug, PartialEq)]
    struct Gold(u32);
    struct Socket;
    let mut world = World::new();
    world.insert_resource(Socket);
    let guard = world.spawn((Gold(50),));
    let closure = world.after(guard, 1.0, |_| {}).unwrap();
    let causes = ["component Gold", "register_cloned", "resource Socket", "a timer from"];
    assert_fails(world.snapshot(), ErrorKind::Invalid, &causes);

    world.register_cloned::<Gold>();
    world.mark_transient::<Socket>();
    world.mark_callback_transient(closure);
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Gold>(guard).unwrap().0 = 0;
    world.roll_back(&snapshot).unwrap();
    assert_eq!(world.get::<Gold>(guard).unwrap(), &Gold(50));
    assert!(world.resource::<Socket>().is_ok() && world.is_active(closure));
}

#[test]
fn what_does_not_go_back_exactly_is_listed() {
    let mut world = World::new();
    world.define_task("patrol", |_, _| Ok(|_: &mut World, _: undangle::Wake| Wait::seconds(9.0)));
    let guard = world.spawn((Ammo(1),));
    world.after(Scope::World, 1.0, |_| {}).unwrap();
    world.task_named(guard, "patrol", Value::Nil).unwrap();
    let _kept = world.share(guard).unwrap();

    let snapshot = world.snapshot().unwrap();
    let expected = ["`Strong`", "is code", "starts over"];
    assert_eq!(snapshot.skipped().len(), expected.len(), "{:?}", snapshot.skipped());
    for (line, piece) in snapshot.skipped().iter().zip(expected) {
        assert!(line.contains(piece), "{line}");
    }
}

#[test]
fn a_sparse_component_that_only_mirrors_the_game_stays_on_the_entities_that_do() {
    struct Texture;
    let mut world = World::new();
    world.mark_transient::<Texture>();
    world.make_sparse::<Texture>().unwrap();
    let [stays, returns] = [(); 2].map(|()| world.spawn((Ammo(1),)));
    let snapshot = world.snapshot().unwrap();
    world.insert_one(stays, Texture).and(world.despawn(returns)).unwrap();
    let (texture, ghost) = (world.reference::<Texture>(stays).unwrap(), world.spawn((Texture,)));
    assert_eq!((ghost.index(), world.snapshot().unwrap().skipped()), (returns.index(), &[][..]));

    world.roll_back(&snapshot).unwrap();
    world.check_invariants();
    assert!(world.resolve(texture).is_ok() && !world.has::<Texture>(returns));
}

#[test]
fn queued_events_go_back_too() {
    let mut world = World::new();
    let before_the_queue = world.snapshot().unwrap();
    world.queue_events::<NewGame>();
    world.emit(Scope::World, NewGame).unwrap();
    let snapshot = world.snapshot().unwrap();
    for _ in 0..2 {
        world.emit(Scope::World, NewGame).and(world.roll_back(&snapshot)).unwrap();
        assert_eq!(world.drain_events::<NewGame>().unwrap().len(), 1);
    }
    world.roll_back(&before_the_queue).unwrap();
    assert!(world.drain_events::<NewGame>().unwrap().is_empty());
}

#[test]
fn a_token_in_a_component_goes_on_naming_its_timer() {
    let mut world = World::new();
    world.register_cloned::<undangle::Token>();
    world.define_handler("explode", |world, call: Call| {
        world.despawn(call.subject.entity().unwrap())
    });
    let bomb = world.spawn(());
    let fuse = world.after_callback(bomb, 1.0, Callback::named("explode"), Value::Nil).unwrap();
    world.insert_one(bomb, fuse).unwrap();

    for _ in 0..3 {
        let snapshot = world.snapshot().unwrap();
        let later =
            world.after_callback(bomb, 0.5, Callback::named("explode"), Value::Nil).unwrap();
        world.step(2.0).unwrap();
        assert!(!world.is_alive(bomb) && !world.is_active(fuse));
        world.roll_back(&snapshot).unwrap();
        assert!(world.is_active(fuse) && !world.is_active(later));
    }
    assert!(world.cancel(*world.get(bomb).unwrap()));
    world.step(2.0).unwrap();
    assert!(world.is_alive(bomb));
}

#[test]
fn resources_go_back_and_hooks_run_but_no_event_tells() {
    let mut world = World::new();
    world.mark_transient::<Vec<Cause>>();
    world.insert_resource(Vec::<Cause>::new());
    world.spawn((Ammo(1),));
    let note =
        |world: &mut World, _, cause| world.resource_mut::<Vec<Cause>>().map(|it| it.push(cause));
    world.on_add::<Ammo>(note);
    world.on_remove::<Ammo>(note);
    world.queue_events::<Restored>();

    let without = world.snapshot().unwrap();
    world.insert_resource(Ammo(5));
    let with = world.snapshot().unwrap();
    world.roll_back(&without).unwrap();
    assert!(world.resource::<Ammo>().is_err());
    world.roll_back(&with).unwrap();
    assert_eq!(world.resource::<Ammo>().unwrap(), &Ammo(5));
    assert_eq!(world.resource::<Vec<Cause>>().unwrap(), &[Cause::Restore; 4]);
    assert!(world.drain_events::<Restored>().unwrap().is_empty());
}

#[test]
fn a_rollback_that_cannot_be_done_changes_nothing() {
    struct Fragile(bool);
    impl Clone for Fragile {
        fn clone(&self) -> Self {
            assert!(!self.0, "a clone cannot be cloned");
            Self(true)
        }
    }
    let mut world = World::new();
    world.register_cloned::<Fragile>();
    let vase = world.spawn((Fragile(false), Ammo(1)));
    let snapshot = world.snapshot().unwrap();
    assert_fails(World::new().roll_back(&snapshot), ErrorKind::Invalid, &["another world's"]);

    world.insert_one(vase, Ammo(2)).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| world.roll_back(&snapshot))).is_err());
    world.check_invariants();
    assert_eq!(world.get::<Ammo>(vase).unwrap(), &Ammo(2));
}

#[test]
fn neither_rollbacks_nor_restores_use_up_slots() {
    for is_by_save in [false, true] {
        let mut world = World::new();
        let mut doomed: Vec<_> =
            world.spawn_batch((0..100).map(|number| (Ammo(number),))).collect();
        for _ in 0..100 {
            let (snapshot, save) = (world.snapshot().unwrap(), world.save().unwrap());
            doomed.iter().take(50).for_each(|&entity| world.despawn(entity).unwrap());
            let mut commands = world.commands();
            let ghosts: Vec<Entity> = (0..80).map(|_| commands.spawn((Ammo(0),))).collect();
            world.apply(commands).unwrap();
            if is_by_save { world.restore(&save).map(drop) } else { world.roll_back(&snapshot) }
                .unwrap();
            assert!(ghosts.iter().all(|&ghost| !world.is_alive(ghost)) && world.len() == 100);
            doomed.rotate_left(7);
        }
        world.check_invariants();
        assert!(world.slot_count() < 400, "{}", world.slot_count());
    }
}
