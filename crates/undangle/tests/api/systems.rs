use std::panic::{AssertUnwindSafe, catch_unwind};

use undangle::prelude::*;
use undangle::{Error, ErrorKind, Result, Rng};

use crate::assert_fails;

use undangle::NewGame;

type Log = Vec<String>;

struct Logger(&'static str);

impl System for Logger {
    fn init(&mut self, world: &mut World) -> Result<()> {
        world.resource_mut::<Log>().map(|log| log.push(format!("init-{}", self.0)))
    }

    fn run(&mut self, world: &mut World) -> Result<()> {
        world.resource_mut::<Log>().map(|log| log.push(self.0.to_owned()))
    }
}

fn logging_world() -> World {
    let mut world = World::new();
    world.insert_resource(Log::new());
    world.set_report_handler(|_| {});
    world
}

fn step(world: &mut World) -> String {
    world.step(1.0).unwrap();
    world.insert_resource(Log::new()).unwrap().join(" ")
}

#[test]
fn systems_start_once_and_run_in_order() {
    let mut world = logging_world();
    world.add_system_ordered("c", Order::new().after("b"), Logger("c")).unwrap();
    world.add_system("d", Logger("d"));
    world.add_system("b", Logger("b"));
    world.add_system_ordered("a", Order::new().before("b"), Logger("a")).unwrap();
    assert_eq!(step(&mut world), "init-a init-b init-c init-d a b c d");
    world.add_system("b", Logger("B"));
    assert!(world.remove_system("d") && !world.remove_system("d"));
    assert_eq!(step(&mut world), "init-B a B c");
}

#[test]
fn a_cycle_is_named_and_changes_nothing() {
    let mut world = logging_world();
    world.add_system_ordered("a", Order::new().after("b"), Logger("a")).unwrap();
    world.add_system_ordered("b", Order::new().after("c"), Logger("b")).unwrap();
    let closing = world.add_system_ordered("c", Order::new().after("a"), Logger("c"));
    assert_fails(closing, ErrorKind::Cycle, &[r#""a" after "b" after "c" after "a""#]);
    assert_eq!(step(&mut world), "init-b init-a b a");
    assert!(world.reports()[0].error.to_string().contains(r#"system "b": unknown system "c""#));
}

#[test]
fn a_running_system_may_change_the_schedule() {
    let mut world = logging_world();
    world.add_system("first", |world: &mut World| {
        world.add_system("first", Logger("heir"));
        world.add_system("new", Logger("new"));
        world.remove_system("doomed");
        assert_fails(world.step(1.0), ErrorKind::Invalid, &["inside a tick"]);
    });
    world.add_system("doomed", Logger("doomed"));
    world.add_system("last", |world: &mut World| {
        world.remove_system("last");
        Logger("last").run(world)
    });
    assert_eq!(step(&mut world), "init-doomed last");
    assert_eq!(step(&mut world), "init-heir init-new heir new");
}

#[test]
fn one_system_fetches_another() {
    let mut world = logging_world();
    assert_fails(world.system_mut::<Logger>(), ErrorKind::Missing, &["Logger"]);
    world.add_system("rename", |world: &mut World| {
        world.system_mut::<Logger>().map(|it| it.0 = "renamed")
    });
    world.add_system("log", Logger("log"));
    assert_eq!(step(&mut world), "init-log renamed");
}

#[test]
fn a_failure_is_folded_and_stops_nothing_unless_strict() {
    let mut world = logging_world();
    world
        .add_system("bad", |world: &mut World| Err(Error::other(format!("tick {}", world.tick()))));
    world.add_system("good", Logger("good"));
    assert_eq!([step(&mut world), step(&mut world)], ["init-good good", "good"]);
    let [report] = world.reports() else { panic!("expected one report") };
    assert_eq!((report.tick, report.count), (1, 2));

    world.set_strict(true);
    assert_fails(world.step(1.0), ErrorKind::Other, &[r#"system "bad" failed: tick 3"#]);
    assert_eq!(*world.resource::<Log>().unwrap(), Log::new());
}

#[test]
fn a_system_that_panics_runs_again() {
    let mut world = logging_world();
    world.add_system("fragile", |world: &mut World| {
        assert_ne!(world.tick(), 1);
        Logger("recovered").run(world)
    });
    assert!(catch_unwind(AssertUnwindSafe(|| world.step(1.0))).is_err());
    assert_eq!(step(&mut world), "recovered");
}

#[test]
fn time_does_not_drift_and_can_pause() {
    let mut world = World::new();
    (0..216_000).for_each(|_| world.step(1.0 / 60.0).unwrap());
    assert_eq!((world.tick(), world.time()), (216_000, 3600.0));
    world.set_time_scale(0.0).unwrap();
    world.step(1.0).unwrap();
    assert_eq!((world.tick(), world.time(), world.dt()), (216_001, 3600.0, 0.0));
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_fails(world.step(bad), ErrorKind::Invalid, &["tick's length"]);
        assert_fails(world.set_time_scale(bad), ErrorKind::Invalid, &["time_scale"]);
    }
}

#[test]
fn the_generator_is_splitmix64_and_covers_its_range() {
    // The reference implementation's first outputs for the seed 0.
    let mut rng = Rng::new(0);
    assert_eq!([rng.bits(), rng.bits()], [0xE220_A839_7B1D_CDAF, 0x6E78_9E6A_A1B9_65F4]);
    let drawn: std::collections::BTreeSet<i64> = (0..200).map(|_| rng.range(-2..=2)).collect();
    assert_eq!(Vec::from_iter(drawn), [-2, -1, 0, 1, 2]);
    assert_eq!(rng.range(i64::MAX..=i64::MAX), i64::MAX);
    assert_ne!(rng.range(i64::MIN..=i64::MAX), rng.range(i64::MIN..=i64::MAX));
}

#[test]
fn deferred_work_may_fan_out_but_not_multiply_for_ever() {
    fn twice(world: &mut World) -> undangle::Result<()> {
        world.emit(Scope::World, Twice)
    }
    #[derive(Event, serde::Serialize, serde::Deserialize)]
    struct Twice;

    let mut world = World::new();
    for _ in 0..5000 {
        world
            .on(Scope::World, |world, _: &NewGame| world.defer(|world| _ = world.spawn(())))
            .unwrap();
    }
    world
        .after(Scope::World, 0.0, |world| world.defer(|world| world.emit(Scope::World, NewGame)))
        .unwrap();
    world.step(1.0).unwrap();
    assert!(world.len() == 5000 && world.reports().is_empty());

    world.set_report_handler(|_| {});
    world.on(Scope::World, |world, _: &Twice| world.defer(twice).and(world.defer(twice))).unwrap();
    twice(&mut world).unwrap();
    assert_eq!(world.reports()[0].error.kind(), ErrorKind::Limit);
}

#[test]
fn a_tick_that_strict_mode_cuts_short_leaves_no_deferred_work_behind() {
    let mut world = World::new();
    world.set_strict(true);
    world.set_report_handler(|_| {});
    let fail = |world: &mut World| {
        world.defer(|world| _ = world.spawn(())).and(Err(undangle::Error::other("broken")))
    };
    world.after(Scope::World, 0.0, fail).unwrap();
    assert_fails(world.step(1.0), ErrorKind::Other, &["broken"]);
    world.step(1.0).unwrap();
    assert!(world.is_empty());
}
