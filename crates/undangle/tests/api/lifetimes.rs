use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Call, Callback, Despawn, Error, ErrorKind, OnTargetDeath, Root, Wait, Wake};

use crate::assert_fails;

#[derive(Event, Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Hit(u8);

struct Body(u8);

fn new_world() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world.insert_resource(Vec::<String>::new());
    world
}

fn log(world: &mut World, line: impl ToString) {
    world.resource_mut::<Vec<String>>().unwrap().push(line.to_string());
}

fn logged(world: &mut World) -> String {
    world.insert_resource(Vec::<String>::new()).unwrap().join(" ")
}

fn named<const N: usize>(world: &mut World, names: [&str; N]) -> [Entity; N] {
    names.map(|name| {
        let entity = world.spawn(());
        world.set_name(entity, name).map(|()| entity).unwrap()
    })
}

fn step(world: &mut World, ticks: u32) {
    (0..ticks).for_each(|_| world.step(1.0 / 60.0).unwrap());
}

#[test]
fn a_subtree_dies_children_first_and_onlookers_survive() {
    let world = &mut new_world();
    let [ship, turret, barrel, onlooker] = named(world, ["ship", "turret", "barrel", "onlooker"]);
    world.set_parent(turret, ship).unwrap();
    world.set_parent(barrel, turret).unwrap();
    for part in [ship, turret, barrel] {
        let note = move |world: &mut World, _: &Despawn| {
            let names = [part, ship].map(|entity| world.name(entity).unwrap().unwrap()).join("/");
            assert_fails(world.insert_one(ship, Body(0)), ErrorKind::Dying, &["being despawned"]);
            log(world, names);
        };
        world.watch(onlooker, part, note).unwrap();
    }
    assert_fails(world.set_parent(ship, barrel), ErrorKind::Cycle, &["\"ship\"", "own ancestor"]);
    world.despawn(ship).unwrap();
    assert_eq!(logged(world), "barrel/ship turret/ship ship/ship");
    assert!(world.is_alive(onlooker));
    assert_fails(
        world.name(barrel),
        ErrorKind::Dead,
        &[file!(), "with its ancestor entity \"ship\""],
    );
}

#[test]
fn relations_clean_up_after_a_target_cycles_included() {
    let world = &mut new_world();
    let likes = world.define_relation("Likes", OnTargetDeath::Unlink).unwrap();
    let needs = world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    let [a, b, fan] = named(world, ["a", "b", "fan"]);
    for (source, relation, target) in [(a, needs, b), (b, needs, a), (fan, likes, a)] {
        world.link(source, relation, target).unwrap();
    }
    assert!(world.linked_by(a, likes).unwrap().eq([fan]));
    assert_eq!(world.query::<Entity>().unlinked(needs, None).first(), Some(fan));
    world.despawn(a).unwrap();
    assert_fails(world.name(b), ErrorKind::Dead, &["with its Needs target entity \"a\""]);
    assert_eq!(world.links(fan, likes).unwrap().count(), 0);
    assert_fails(world.find_relation("Neds"), ErrorKind::UnknownName, &["\"Needs\""]);
}

#[test]
fn timers_fire_on_time_and_end_with_their_owner() {
    let world = &mut new_world();
    let (owner, captured) = (world.spawn(()), Arc::new(()));
    world.after(owner, 1.0, |world| log(world, format!("boom@{}", world.tick()))).unwrap();
    let kept = captured.clone();
    let beat = world.every(owner, 0.25, move |world| {
        log(world, world.tick() * Arc::strong_count(&kept) as u64 / 2)
    });
    step(world, 60);
    assert_eq!(logged(world), "15 30 45 boom@60 60");
    world.despawn(owner).unwrap();
    assert_eq!(Arc::strong_count(&captured), 1);
    world.spawn(());
    step(world, 60);
    assert!(logged(world).is_empty() && world.is_idle() && !world.cancel(beat.unwrap()));
}

#[test]
fn timers_catch_up_in_order_and_new_ones_wait_a_tick() {
    let world = &mut new_world();
    world.every(Scope::World, 0.4, |world| log(world, "every")).unwrap();
    let chain = |world: &mut World| {
        log(world, "after");
        world.after(Scope::World, 0.0, |world| log(world, "next")).map(drop)
    };
    world.after(Scope::World, 0.5, chain).unwrap();
    world.step(1.0).unwrap();
    assert_eq!(logged(world), "every after every");
    world.set_time_scale(0.0).unwrap();
    world.step(1.0).unwrap();
    assert_eq!(logged(world), "");
    world.set_time_scale(0.1).unwrap();
    world.step(1.0).unwrap();
    assert_eq!(logged(world), "next");
}

#[test]
fn a_repeating_timer_does_not_drift() {
    let world = &mut new_world();
    world.every(Scope::World, 0.1, |world| assert_eq!(world.tick() % 6, 0)).unwrap();
    step(world, 300_000);
    assert!(!world.is_idle());
}

#[test]
fn bad_timers_are_refused() {
    let world = &mut new_world();
    for bad in [f64::NAN, -1.0, f64::INFINITY] {
        assert_fails(
            world.after(Scope::World, bad, |_| {}),
            ErrorKind::Invalid,
            &["a delay", &bad.to_string()],
        );
        assert_fails(Wait::seconds(bad), ErrorKind::Invalid, &["a wait"]);
    }
    assert_fails(world.every(Scope::World, 0.0, |_| {}), ErrorKind::Invalid, &["at least 0.0001"]);
    world.define_handler("explode", |_, _| {});
    let misspelt = world.after_callback(Scope::World, 1.0, Callback::named("explod"), Value::Nil);
    assert_fails(misspelt, ErrorKind::UnknownName, &["did you mean \"explode\""]);
    assert!(world.is_idle());

    let hopeless = world.every(Scope::World, 0.001, |_| {}).unwrap();
    world.step(1e12).unwrap();
    assert!(!world.is_active(hopeless) && world.reports()[0].error.kind() == ErrorKind::Limit);
}

#[test]
fn a_listener_that_kills_the_target_ends_the_dispatch() {
    let world = &mut new_world();
    let orc = world.spawn(());
    world.on_any(|world, source, _: &Hit| log(world, format!("any:{}", world.is_alive(source))));
    world.on(orc, move |world, _: &Hit| world.despawn(orc)).unwrap();
    world.on(orc, |world, _: &Hit| log(world, "second")).unwrap();
    world.emit(orc, Hit(1)).unwrap();
    assert_eq!(logged(world), "any:false");
    assert_fails(world.emit(orc, Hit(1)), ErrorKind::Dead, &["cannot emit \"hit\""]);
    assert_fails(world.emit(Scope::World, Despawn), ErrorKind::Invalid, &["only a despawn"]);
}

#[test]
fn events_can_be_queued_and_emitted_from_commands() {
    let world = &mut new_world();
    assert_fails(world.drain_events::<Hit>(), ErrorKind::Missing, &["queue_events"]);
    world.queue_events::<Hit>();
    world.queue_events::<Hit>();
    let mut commands = world.commands();
    let orc = commands.spawn(());
    commands.emit(orc, Hit(1));
    commands.emit(Scope::World, Hit(2));
    world.apply(commands).unwrap();
    assert_eq!(world.drain_events().unwrap(), [(orc.into(), Hit(1)), (Scope::World, Hit(2))]);
    assert_eq!(world.drain_events::<Hit>().unwrap(), []);
}

#[test]
fn a_failing_callback_stops_nothing_else_unless_strict() {
    let world = &mut new_world();
    let line = line!() + 1;
    world.on(Scope::World, |_, _: &Hit| Err(Error::other("ouch"))).unwrap();
    world.on(Scope::World, |world, _: &Hit| log(world, "second")).unwrap();
    world.emit(Scope::World, Hit(1)).unwrap();
    let message = format!("the \"hit\" listener from {}:{line} failed: ouch", file!());
    assert_eq!((logged(world), world.reports()[0].error.to_string()), ("second".into(), message));
    world.set_strict(true);
    assert!(world.emit(Scope::World, Hit(1)).is_err() && logged(world).is_empty());
}

#[test]
fn runaway_recursion_is_cut_short() {
    let world = &mut new_world();
    let twice = |world: &mut World, hit: &Hit| {
        log(world, hit.0);
        (0..2).try_for_each(|_| world.emit(Scope::World, Hit(hit.0 + 1)))
    };
    world.on(Scope::World, twice).unwrap();
    world.emit(Scope::World, Hit(1)).unwrap();
    assert!(logged(world).ends_with(" 63 64"));
    assert!(world.take_reports()[0].error.to_string().contains("at most 64 deep"));

    world.on_add::<Body>(|world, _, _| world.try_spawn((Body(0),)).map(drop));
    world.spawn((Body(0),));
    assert_eq!((world.len(), world.reports()[0].error.kind()), (65, ErrorKind::Limit));
}

#[test]
fn a_cascade_that_feeds_itself_ends() {
    let world = &mut new_world();
    world.on_any(|world, _, _: &Despawn| {
        let next = world.spawn(());
        world.despawn(next)
    });
    world.spawn(());
    world.clear();
    assert!(world.is_empty() && world.reports()[0].error.kind() == ErrorKind::Limit);
}

#[test]
fn a_panic_in_a_callback_leaves_nothing_half_dead() {
    let world = &mut new_world();
    let (parent, child) = (world.spawn((Body(1),)), world.spawn((Body(2),)));
    world.set_parent(child, parent).unwrap();
    world.on(child, |_, _: &Despawn| -> () { panic!("listener") }).unwrap();
    world.on_remove::<Body>(|_, _, _| panic!("hook"));
    world.on_remove::<Body>(|world, entity, _| {
        world.get::<Body>(entity).map(|it| it.0).map(|id| log(world, id))
    });
    assert!(catch_unwind(AssertUnwindSafe(|| world.despawn(parent))).is_err());
    assert!(world.is_empty() && logged(world) == "2 1");

    let fragile = world.every(Scope::World, 1.0, |world| assert_ne!(world.tick(), 1)).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| world.step(1.0))).is_err());
    assert!(world.step(1.0).is_ok() && world.is_active(fragile));
    world.check_invariants();
}

#[test]
fn a_waiting_task_is_told_of_a_death_and_a_dead_owner_never_resumes() {
    let world = &mut new_world();
    let [director, actor, extra] = named(world, ["director", "actor", "extra"]);
    let script = move |world: &mut World, wake: Wake<'_>| {
        match wake {
            Wake::Event(data) => data.read(world).map(|Hit(damage)| log(world, damage))?,
            _ => log(world, format!("{wake:?}")),
        }
        if let Wake::Dead = wake { Ok(Wait::DONE) } else { Wait::event(actor, Hit::NAME, None) }
    };
    let task = world.task(director, script).unwrap();
    let ghost = |world: &mut World, _: Wake<'_>| {
        log(world, "ghost");
        Wait::seconds(0.01)
    };
    world.task(extra, ghost).unwrap();
    world.despawn(extra).unwrap();
    world.emit(actor, Hit(7)).unwrap();
    step(world, 1);
    world.despawn(actor).unwrap();
    assert_eq!(logged(world), "Start ghost 7 Dead");
    assert!(!world.is_active(task) && world.is_idle());
}

#[test]
fn hooks_see_the_value_and_the_cause_in_the_order_of_definition() {
    let world = &mut new_world();
    let note = |world: &mut World, entity, cause: undangle::Cause| {
        let id = world.get::<Body>(entity)?.0;
        log(world, format!("{}:{id}", cause.as_str()));
        Ok(())
    };
    world.on_add::<Body>(note);
    let on_remove = world.on_remove::<Body>(note);
    world.on_add::<u8>(|world, entity, _| {
        world.remove_one::<u8>(entity).map(|byte| log(world, byte))
    });
    let [a, b, c] =
        world.spawn_batch((1..=3).map(|id| (id * 10, Body(id)))).collect::<Vec<_>>()[..]
    else {
        unreachable!()
    };
    assert_eq!(logged(world), "add:1 10 add:2 20 add:3 30");

    world.insert_one(a, Body(9)).unwrap();
    assert!(world.remove::<(Body, bool)>(a).is_err());
    world.remove_one::<Body>(a).unwrap();
    world.despawn(b).unwrap();
    world.cancel(on_remove);
    world.despawn(c).unwrap();
    assert_eq!(logged(world), "remove:9 despawn:2");
}

#[test]
fn a_shared_entity_lives_while_held_and_cycles_are_collected() {
    let world = &mut new_world();
    let [a, b, texture] = named(world, ["a", "b", "texture"]);
    [a, b].into_iter().for_each(|holder| world.hold(holder, texture).unwrap());
    world.despawn(a).unwrap();
    step(world, 1);
    assert!(world.is_alive(texture) && world.release(b, texture).unwrap());
    step(world, 1);
    assert_fails(world.name(texture), ErrorKind::Dead, &["on tick 2, since nothing held it"]);

    let make_ring = |world: &mut World| {
        let ring: Vec<_> = world.spawn_batch((0..100).map(|_| ())).collect();
        (0..100).for_each(|at| world.hold(ring[at], ring[(at + 1) % 100]).unwrap());
        ring
    };
    let ring = make_ring(world);
    world.hold(b, ring[0]).unwrap();
    let lifeline = world.why_alive(ring[1]).unwrap().unwrap();
    assert_eq!(
        (world.collect(), lifeline.root, lifeline.path),
        (0, Root::Unshared, vec![b, ring[0], ring[1]])
    );
    world.release(b, ring[0]).unwrap();
    assert_eq!((world.why_alive(ring[1]).unwrap(), world.collect()), (None, 100));

    make_ring(world);
    step(world, 57);
    assert_eq!(world.len(), 101);
    step(world, 1);
    assert!(world.len() == 1 && world.is_alive(b));
}

#[test]
fn the_last_strong_may_drop_on_any_thread_and_a_held_child_survives() {
    let world = &mut new_world();
    let [level, wall, music, sample] = named(world, ["level", "wall", "music", "sample"]);
    [wall, music].into_iter().for_each(|child| world.set_parent(child, level).unwrap());
    world.hold(Scope::World, music).unwrap();
    let owned = world.share(sample).unwrap();
    world.insert_one(wall, owned).unwrap();

    let (first, second) = (world.share(level).unwrap(), world.share(level).unwrap());
    drop(first);
    step(world, 1);
    assert!(world.is_alive(second.entity()));
    std::thread::spawn(move || drop(second)).join().unwrap();
    step(world, 1);
    assert_eq!((world.len(), world.parent(music).unwrap()), (1, None));
}

#[test]
fn a_tap_hears_events_in_the_order_emitted_on_entities_and_on_the_world() {
    let mut world = World::new();
    world.insert_resource(Vec::<(&str, Scope)>::new());
    let orc = world.spawn(());
    let die = Callback::new(move |world, _| world.emit_dynamic(Scope::World, "died", &Value::Nil));
    world.watch_callback(orc, orc, "hit", die).unwrap();
    let taps = ["hit", "died", "despawn"].map(|event| {
        world.tap_event(event, move |world, call: Call| {
            world.resource_mut::<Vec<(&str, Scope)>>().map(|log| log.push((event, call.subject)))
        })
    });

    world.emit_dynamic(orc, "hit", &Value::Nil).unwrap();
    world.cancel(taps[1]);
    world.emit_dynamic(Scope::World, "died", &Value::Nil).unwrap();
    let loner = world.spawn(());
    world.despawn(loner).unwrap();
    world.check_invariants();
    assert_eq!(
        world.resource::<Vec<(&str, Scope)>>().unwrap(),
        &[("hit", orc.into()), ("died", Scope::World), ("despawn", loner.into())]
    );
}

#[test]
fn the_hooks_of_derived_types_run_by_name_whatever_has_looked_at_the_world() {
    #[derive(Reflect)]
    struct Zebra;
    #[derive(Reflect)]
    struct Aardvark;

    for looks_first in [false, true] {
        let mut world = World::new();
        if looks_first {
            world.checksum().unwrap();
        }
        world.insert_resource(String::new());
        world.on_add::<Zebra>(|world, _, _| world.resource_mut::<String>().map(|it| it.push('z')));
        world.on_add::<Aardvark>(|world, _, _| {
            world.resource_mut::<String>().map(|it| it.push('a'))
        });
        world.spawn((Zebra, Aardvark));
        assert_eq!(world.resource::<String>().unwrap(), "az");
    }
}

#[test]
fn a_tree_dies_whole_in_a_world_large_enough_to_fetch_its_rows_ahead() {
    let mut world = World::new();
    let all: Vec<_> = world.spawn_batch((0..40_000_u32).map(|number| (number, ()))).collect();
    all[1..30].iter().for_each(|&child| world.set_parent(child, all[0]).unwrap());
    world.despawn(all[0]).unwrap();
    for (number, &entity) in (0..).zip(&all) {
        assert_eq!(world.try_get::<u32>(entity), (number >= 30).then_some(&number));
    }
}

#[test]
fn a_relation_of_another_world_is_refused() {
    let (mut world, mut other) = (World::new(), World::new());
    let own = world.define_relation("Likes", OnTargetDeath::Unlink).unwrap();
    let foreign = other.define_relation("Hates", OnTargetDeath::Unlink).unwrap();
    let orc = world.spawn(());
    assert_fails(world.link(orc, foreign, orc), ErrorKind::Invalid, &["another world"]);
    assert_eq!(world.links(orc, own).unwrap().count(), 0);
}
