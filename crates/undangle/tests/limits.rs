//! Limits of docs/limits.md, each at its figure and one past it.
//!
//! The heavy ones take gigabytes: `cargo test --release -p undangle --test limits -- --ignored`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use undangle::dynamic::{DynamicBundle, Extension};
use undangle::prelude::*;
use undangle::{Despawn, Error, ErrorKind, Result};

#[derive(Reflect, Serialize, Deserialize)]
struct Number(usize);

#[derive(Reflect, Serialize, Deserialize)]
struct Text(String);

fn quiet_world() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world
}

#[track_caller]
fn assert_names_limit(error: &Error, figure: &str) {
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(figure), "{error}");
}

/// `run` must have a world report nothing at `most`, and that limit for one more.
#[track_caller]
fn assert_reported_past(most: usize, run: impl Fn(&mut World, usize)) {
    let (mut within, mut past) = (quiet_world(), quiet_world());
    run(&mut within, most);
    assert!(within.reports().is_empty(), "{:?}", within.reports());
    run(&mut past, most + 1);
    assert_names_limit(&past.reports().first().expect("a report").error, &most.to_string());
}

#[test]
fn a_world_has_65_536_component_types() {
    struct Keys;
    impl Extension for Keys {}

    let mut world = World::new();
    let owner = world.add_extension(Arc::new(Keys));
    let linked = ["Number", "Text"].len();
    let components: Vec<_> = (linked..65_536)
        .map(|number| world.define_component(&format!("C{number}"), owner).unwrap())
        .collect();
    assert_names_limit(&world.define_component("Surplus", owner).unwrap_err(), "65536");

    for (key, &component) in (0..).zip(components.iter().rev().take(4096)) {
        let mut bundle = DynamicBundle::new();
        bundle.add_key(owner, component, key);
        let entity = world.spawn_dynamic(bundle).unwrap();
        assert_eq!(world.key(entity, component), Some(key));
    }
}

#[test]
fn deferred_work_sets_off_more_for_64_rounds() {
    fn defer_in_turn(world: &mut World, rounds: usize) -> Result<()> {
        match rounds {
            0 => Ok(()),
            _ => world.defer(move |world| {
                world.insert_resource(Number(rounds - 1));
                world.emit_dynamic(Scope::World, "next", &undangle::reflect::Value::Nil)
            }),
        }
    }
    assert_reported_past(64, |world, rounds| {
        let next = |world: &mut World, _: undangle::Call<'_>| {
            defer_in_turn(world, world.resource::<Number>()?.0)
        };
        world
            .watch_callback(Scope::World, Scope::World, "next", undangle::Callback::new(next))
            .unwrap();
        world.add_system("first", move |world: &mut World| defer_in_turn(world, rounds));
        world.step(1.0).unwrap();
    });
}

#[test]
fn a_timer_makes_up_a_million_periods() {
    assert_reported_past(1_000_000, |world, periods| {
        world.every(Scope::World, 1.0, |_| {}).unwrap();
        world.step(periods as f64).unwrap();
    });
}

#[test]
fn errors_say_where_for_the_last_4096_deaths_and_256_removals() {
    let says_where = |error: Error| error.to_string().contains("limits.rs");
    let mut world = World::new();
    let entities: Vec<Entity> = (0..=4096).map(|number| world.spawn((Number(number),))).collect();
    let references: Vec<_> =
        entities[..=256].iter().map(|&it| world.reference::<Number>(it).unwrap()).collect();

    references.iter().for_each(|it| _ = world.remove_one::<Number>(it.entity()).unwrap());
    let known = [0, 1].map(|age| says_where(world.resolve(references[age]).err().unwrap()));
    assert_eq!(known, [false, true]);

    entities.iter().for_each(|&entity| world.despawn(entity).unwrap());
    let known = [0, 1].map(|age| says_where(world.ensure_alive(entities[age]).unwrap_err()));
    assert_eq!(known, [false, true]);
}

#[test]
fn a_world_keeps_1000_different_reports_and_gives_1000_warnings() {
    // Failures that differ only in their numbers count as one.
    let word = |number: usize| -> String {
        number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect()
    };
    let (mut world, warnings) = (quiet_world(), Arc::new(AtomicUsize::new(0)));
    let given = warnings.clone();
    world.set_warning_handler(move |_| _ = given.fetch_add(1, Relaxed));
    for number in 0..1005 {
        world.report(Error::other(word(number)));
        world.warn(word(number));
    }
    let (rest, kept) = world.reports().split_last().unwrap();
    // One more warning says that the rest are not given.
    assert_eq!((kept.len(), rest.count, warnings.load(Relaxed)), (1000, 5, 1001));
    assert_names_limit(&rest.error, "1000");
}

#[test]
#[ignore = "it is heavy"]
fn one_despawn_sets_off_a_million_more() {
    assert_reported_past(1_000_000, |world, count| {
        world.insert_resource(Number(count));
        world.on_any(|world, _, _: &Despawn| {
            let left = &mut world.resource_mut::<Number>()?.0;
            let Some(fewer) = left.checked_sub(1) else { return Ok(()) };
            *left = fewer;
            let next = world.spawn(());
            world.despawn(next)
        });
        let first = world.spawn(());
        world.despawn(first).unwrap();
    });
}

#[test]
#[ignore = "it is heavy"]
fn seventeen_million_entities_are_looped_over_saved_restored_and_despawned() {
    const COUNT: usize = 17_000_000;
    let mut world = World::new();
    let last = (0..COUNT).map(|number| world.spawn((Number(number),))).last().unwrap();
    let (save, uid) = (world.save().unwrap(), world.uid(last).unwrap());
    world.clear();
    assert!(world.is_empty() && !world.is_alive(last));
    world.restore(&save).unwrap();
    assert_eq!(world.find(uid), Some(last));
    assert!(world.query::<&Number>().into_iter().map(|number| number.0).eq(0..COUNT));
}

#[test]
#[ignore = "it is heavy"]
fn a_save_holds_2_gib() {
    const ALMOST: usize = (2 << 30) - 4096;
    let mut world = World::new();
    let large = world.spawn((Text("x".repeat(ALMOST)),));
    world.save().and_then(|save| world.restore(&save)).unwrap();
    assert_eq!(world.get::<Text>(large).unwrap().0.len(), ALMOST);
    world.spawn((Text("x".repeat(4096)),));
    assert_names_limit(&world.save().unwrap_err(), "2 GiB");
}

#[test]
fn a_reader_may_leave_1_048_576_events_unread() {
    #[derive(Event)]
    struct Drip;

    assert_reported_past(1 << 20, |world, count| {
        let in_frame = Order::new().in_schedule("frame");
        let read = |drips: EventReader<Drip>| assert_eq!(drips.len(), 1 << 20);
        world.add_system_ordered("late", in_frame, read).unwrap();
        (0..count).for_each(|_| world.emit(Scope::World, Drip).unwrap());
        world.step(1.0).unwrap();
        world.run_schedule("frame", 0.0).unwrap();
    });
}

#[test]
fn schedules_nest_16_deep() {
    assert_reported_past(16, |world, deepest| {
        for depth in 1..=deepest {
            let (name, next) = (depth.to_string(), (depth + 1).to_string());
            let descend = move |world: &mut World| {
                if depth < deepest { world.run_schedule(&next, 0.0) } else { Ok(()) }
            };
            world.add_system_ordered(&name, Order::new().in_schedule(&name), descend).unwrap();
        }
        world.run_schedule("1", 0.0).unwrap();
    });
}
