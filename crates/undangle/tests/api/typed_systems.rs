//! Systems with typed parameters. `tests/model/schedules` has them in combination.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Error, ErrorKind, Parallelism, Result};

use crate::assert_fails;

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Hull(u32);
struct Shot;
struct Score(u32);

#[derive(Event, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Bang(u32);

fn quiet_world() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world.set_parallelism(Parallelism::Always);
    world
}

fn besides(world: &World) -> Vec<String> {
    world
        .system_timings()
        .iter()
        .map(|it| format!("{}: {}", it.name, it.beside.join(" ")))
        .collect()
}

#[test]
fn conflicting_parameters_are_refused_and_both_named() {
    let mut world = World::new();
    macro_rules! refused {
        ($system:expr, $($piece:literal),*) => {
            let added = world.add_system_ordered("bad", Order::new(), $system);
            assert_fails(added, ErrorKind::Aliased, &["system \"bad\"", $($piece),*]);
        };
    }
    refused!(
        |_: Query<&mut Hull>, _: Time, _: Query<&Hull, With<Shot>>| {},
        "parameter 1 (`Query<&mut Hull>`)",
        "parameter 3 (`Query<&Hull, With<Shot>>`)",
        "`Without`"
    );
    refused!(|_: Query<&mut Hull>, _: Query<Entity, Changed<Hull>>| {}, "parameter 2");
    refused!(
        |_: Query<&mut Hull, Or<(With<Shot>,)>>,
         _: Query<(&Hull, Option<&Shot>), Without<Shot>>| {},
        "Hull"
    );
    refused!(|_: Query<(&mut Hull, Mut<Hull>)>| {}, "borrows Hull twice");
    refused!(|_: Res<Score>, _: Option<ResMut<Score>>| {}, "`Res<Score>`", "the resource Score");
    refused!(|_: &mut Rng, _: &mut Rng| {}, "the random generator");
    refused!(|_: &mut Commands, _: (Time, &mut Commands)| {}, "parameter 2", "commands");
    refused!(|_: EventReader<Bang>, _: EventReader<Bang>| {}, "\"bang\" events");
    assert!(!world.has_system("bad"));

    world
        .add_system("apart", |_: Query<(&mut Hull, &Shot)>, _: Query<&mut Hull, Without<Shot>>| {});
}

#[test]
fn systems_that_do_not_conflict_run_at_the_same_time() {
    let mut world = World::new();
    let ((to_second, from_first), (to_first, from_second)) = (mpsc::channel(), mpsc::channel());
    // Each ends only once the other has begun. The time is only that of giving up.
    let meet = |to: mpsc::Sender<()>, from: mpsc::Receiver<()>| {
        move || {
            to.send(())
                .ok()
                .and(from.recv_timeout(Duration::from_secs(60)).ok())
                .ok_or_else(|| Error::other("alone"))
        }
    };
    world.add_system("first", meet(to_second, from_second));
    world.add_system("second", meet(to_first, from_first));
    world.step(1.0).unwrap();
    assert!(world.reports().is_empty() && world.system_timings()[0].was_on_threads);
}

#[test]
fn each_system_runs_as_early_as_the_result_allows() {
    let mut world = quiet_world();
    world.insert_resource(Score(0));
    world.add_system("hit", |_: Query<&mut Hull>, _: EventWriter<Bang>| {});
    world.add_system("show", |_: Query<&Hull>| {});
    world.add_system("score", |_: ResMut<Score>, _: DeferredCommands| {});
    world.add_system_ordered("told", Order::new().after("show"), || {}).unwrap();
    world.add_system("hear", |_: EventReader<Bang>| {});
    world.add_system("spawn", |_: &mut Commands| {});
    world.add_system("last", || {});
    world.step(1.0).unwrap();
    let expected =
        ["hit: score", "show: ", "score: hit", "told: ", "hear: spawn", "spawn: hear", "last: "];
    assert_eq!(besides(&world), expected);

    world.on(Scope::World, |_, _: &Bang| {}).unwrap();
    world.step(1.0).unwrap();
    assert_eq!(besides(&world)[..2], ["hit: ", "show: score hear spawn"]);
}

#[test]
fn a_missing_resource_fails_only_its_system() {
    let mut world = quiet_world();
    world.add_system("needs", |_: ResMut<Score>| -> Result<()> { unreachable!() });
    world.add_system("may", |score: Option<Res<Score>>, commands: &mut Commands| {
        commands.spawn((score.is_none(),));
    });
    world.step(1.0).unwrap();
    assert_eq!(
        world.reports()[0].error.to_string(),
        "system \"needs\" failed: the world has no resource Score"
    );
    assert!(*world.query::<&bool>().single().unwrap());
}

#[test]
fn strict_mode_begins_nothing_after_a_failure() {
    let mut world = quiet_world();
    world.set_strict(true);
    world.insert_resource(Score(0));
    world.add_system("fail", || Err(Error::other("no")));
    world.add_system("score", |mut score: ResMut<Score>| score.0 += 1);
    assert_fails(world.step(1.0), ErrorKind::Other, &["\"fail\""]);
    assert_eq!(world.resource::<Score>().unwrap().0, 0);
}

#[test]
fn a_panic_on_another_thread_goes_on_and_leaves_the_world_whole() {
    let mut world = quiet_world();
    world.insert_resource(Score(0));
    world.add_system("calm", || {});
    world.add_system("wild", |mut score: ResMut<Score>| {
        score.0 += 1;
        assert!(score.0 > 1, "on purpose");
    });
    world.add_system("later", |mut score: ResMut<Score>| score.0 *= 10);
    assert!(catch_unwind(AssertUnwindSafe(|| world.step(1.0))).is_err());
    assert_eq!(world.resource::<Score>().unwrap().0, 1);
    world.step(1.0).unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 20);
}

#[test]
fn a_loop_in_a_system_reaches_only_what_its_query_names() {
    let mut world = World::new();
    world.insert_resource(Score(0));
    let (ship, shot) = (world.spawn((Hull(1),)), world.spawn((Hull(2), Shot)));
    world.spawn((Hull(3), Shot, 0_u8));
    let system = |shots: Query<(Entity, &mut Hull), With<Shot>>| {
        shots.filter(|&(it, _)| it != shot).for_each_with_mut(|_, others| {
            others.get_mut::<Hull>(shot).unwrap().0 += 10;
            assert_eq!(others.query::<&mut Hull>().count(), 1);
            assert_fails(others.get::<Hull>(ship), ErrorKind::Aliased, &["only what it names"]);
            assert_fails(others.get::<Shot>(shot), ErrorKind::Aliased, &["cannot read Shot"]);
            assert_fails(others.resource::<Score>(), ErrorKind::Aliased, &["resource Score"]);
        });
    };
    world.run(system).unwrap();
    assert_eq!(world.get::<Hull>(shot).unwrap().0, 12);
}

#[test]
#[should_panic(expected = "Query<_, Changed<T>>")]
fn a_system_cannot_filter_by_changes_that_it_has_not_declared() {
    World::new().run(|all: Query<Entity>| all.changed::<Hull>().count()).unwrap();
}

#[test]
fn an_event_is_heard_on_an_entity_that_the_same_system_spawns_or_despawns() {
    let (mut world, heard) = (quiet_world(), Arc::new(Mutex::new(Vec::new())));
    let (old, log) = (world.spawn(()), heard.clone());
    world.on_any(move |_, _, bang: &Bang| log.lock().unwrap().push(bang.0));
    world.add_system("swap", move |commands: &mut Commands, mut bangs: EventWriter<Bang>| {
        commands.despawn(old);
        bangs.emit(old, Bang(1));
        bangs.emit(commands.spawn(()), Bang(2));
    });
    world.step(1.0).unwrap();
    assert!(*heard.lock().unwrap() == [1, 2] && world.reports().is_empty());

    world.step(1.0).unwrap();
    assert!(
        world.reports().iter().any(|it| it.error.to_string().contains("skipped the event from"))
    );
}

#[test]
fn every_reader_gets_each_event_once() {
    let mut world = quiet_world();
    world.insert_resource(Score(0));
    world.queue_events::<Bang>();
    world.read_events::<Bang>();
    let add = |bangs: EventReader<Bang>, mut score: ResMut<Score>| {
        score.0 += bangs.read().map(|it| it.0).sum::<u32>()
    };
    world.add_system("early", add);
    world.add_system("write", |mut bangs: EventWriter<Bang>| bangs.write(Bang(1)));
    world.add_system("late", add);
    world.add_system_ordered("frame", Order::new().in_schedule("frame"), add).unwrap();

    (0..3).for_each(|_| world.step(1.0).unwrap());
    assert_eq!(world.resource::<Score>().unwrap().0, 2 + 3);
    assert_eq!(world.drain_events::<Bang>().unwrap().len(), 3);
    world.run_schedule("frame", 0.0).unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 2 + 3 + 3);
    assert_eq!(world.read_events::<Bang>().len(), 3);
}

#[test]
fn an_event_without_serde_is_rolled_back_and_fails_a_save_only_while_it_waits() {
    #[derive(Event)]
    struct Secret(Arc<()>);

    let (mut world, counter) = (quiet_world(), Arc::new(()));
    world.add_system("read", |secrets: EventReader<Secret>| {
        assert_eq!(Vec::from_iter(secrets.read().map(|it| Arc::strong_count(&it.0))), [2]);
    });
    world.emit(Scope::World, Secret(counter.clone())).unwrap();
    assert_fails(world.save(), ErrorKind::Invalid, &["Secret stays in Rust", "mark_transient"]);
    let snapshot = world.snapshot().unwrap();
    world.step(1.0).unwrap();
    assert!(world.save().is_ok());
    world.roll_back(&snapshot).unwrap();
    world.step(1.0).unwrap();
    drop(snapshot);
    assert_eq!(Arc::strong_count(&counter), 1);
}

#[test]
fn nothing_is_kept_for_a_reader_that_is_skipped_or_has_gone() {
    #[derive(Event)]
    struct Secret(#[expect(dead_code, reason = "it is only counted")] Arc<()>);

    let (mut world, counter) = (quiet_world(), Arc::new(()));
    let read = |_: EventReader<Secret>| {};
    world.add_system_ordered("never", Order::new().run_if(|| false), read).unwrap();
    world.add_system_ordered("gone", Order::new().in_schedule("frame"), read).unwrap();
    world.emit(Scope::World, Secret(counter.clone())).unwrap();
    world.step(1.0).unwrap();
    assert_eq!(Arc::strong_count(&counter), 2);
    world.remove_system("gone");
    assert_eq!(Arc::strong_count(&counter), 1);
}

#[test]
fn a_save_with_another_number_of_locals_is_refused() {
    let (mut old, mut new) = (World::new(), World::new());
    old.add_system("count", |_: Local<u32>| {});
    new.add_system("count", |_: Local<bool>, _: Local<u32>| {});
    assert_fails(new.restore(&old.save().unwrap()), ErrorKind::Invalid, &["\"count\"", "`Local`s"]);
}
