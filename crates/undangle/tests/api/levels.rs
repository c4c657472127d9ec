//! Levels without a map. Those with one are tested in `undangle-maps`.

use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{
    Call, Callback, Cause, Despawn, EntityState, ErrorKind, LevelLoaded, LevelUnloading,
    OnTargetDeath, Wait, Wake,
};

use crate::assert_fails;
use crate::saves::Life;

fn note(world: &mut World, text: impl ToString) {
    world.resource_mut::<Vec<String>>().unwrap().push(text.to_string());
}

fn notes(world: &mut World) -> String {
    world.check_invariants();
    assert!(world.reports().is_empty(), "{:?}", world.reports());
    world.insert_resource(Vec::<String>::new()).unwrap().join(", ")
}

/// A world with a level "cave" of so many entities, whose lives count from 0.
fn cave<const N: usize>() -> (World, [Entity; N]) {
    let mut world = World::new();
    world.insert_resource(Vec::<String>::new());
    world.mark_transient::<Vec<String>>();
    let members = std::array::from_fn(|number| world.spawn((Life(number as u32),)));
    members.iter().for_each(|&member| world.set_level(member, "cave").unwrap());
    (world, members)
}

#[test]
fn an_unloaded_entity_says_where_it_is_and_comes_back_with_new_instances() {
    let (mut world, [bat]) = cave();
    let (life, uid) = (world.reference::<Life>(bat).unwrap(), world.uid(bat).unwrap());
    world
        .set_name(bat, "bat")
        .and(world.unload_level("cave"))
        .and(world.unload_level("cave"))
        .unwrap();
    assert_fails(world.get::<Life>(bat), ErrorKind::Unloaded, &["\"bat\"", "\"cave\""]);
    assert_fails(world.despawn(bat), ErrorKind::Unloaded, &[]);
    assert_eq!((world.uid(bat).unwrap(), world.find(uid), world.len()), (uid, None, 0));
    let outsider = world.spawn(());
    assert_fails(world.set_level(outsider, "cave"), ErrorKind::Invalid, &["not loaded"]);
    assert_fails(world.load_level("cove"), ErrorKind::UnknownName, &["did you mean \"cave\""]);

    world.load_level("cave").and(world.load_level("cave")).unwrap();
    assert_eq!((world.get::<Life>(bat).unwrap(), world.find(uid)), (&Life(0), Some(bat)));
    assert_fails(world.resolve(life), ErrorKind::Stale, &["unload"]);
}

#[test]
fn a_child_is_in_its_root_s_level_and_stays_there_when_it_leaves_its_parent() {
    let (mut world, [key]) = cave();
    let player = world.spawn(());
    world.set_parent(key, player).unwrap();
    assert_eq!(world.level(key).unwrap(), None);
    assert_fails(world.set_level(key, "cave"), ErrorKind::Invalid, &["root's level"]);
    world
        .set_level(player, "town")
        .and(world.set_parent(key, None))
        .and(world.set_level(player, None))
        .unwrap();
    world.unload_level("town").unwrap();
    assert_eq!(
        (world.state(key), world.level(key).unwrap()),
        (EntityState::Unloaded, Some("town"))
    );
    assert!(world.is_alive(player) && world.levels().eq(["cave", "town"]));
}

#[test]
fn hooks_and_events_come_in_order_and_a_listener_can_take_an_entity_out() {
    let (mut world, [parent, child, player]) = cave();
    world.set_parent(child, parent).unwrap();
    let hook = |world: &mut World, entity, cause: Cause| {
        let text = format!("{} {}", cause.as_str(), world.get::<Life>(entity)?.0);
        note(world, text);
        Ok(())
    };
    world.on_add::<Life>(hook);
    world.on_remove::<Life>(hook);
    let unloading = move |world: &mut World, LevelUnloading(name): &LevelUnloading| {
        note(world, format!("{name} goes"));
        world.unload_level(name).and(world.set_level(player, None))
    };
    world.on(Scope::World, unloading).unwrap();
    world
        .on(Scope::World, |world, LevelLoaded(name): &LevelLoaded| {
            note(world, format!("{name} is in"))
        })
        .unwrap();

    world.unload_level("cave").and(world.load_level("cave")).unwrap();
    assert_eq!(notes(&mut world), "cave goes, unload 1, unload 0, load 0, load 1, cave is in");
}

#[test]
fn an_unload_hook_cannot_leave_the_level_half_in() {
    let (mut world, [parent, child, other]) = cave();
    let outsider = world.spawn(());
    world.set_parent(child, parent).unwrap();
    world.on_remove::<Life>(move |world, entity, cause| {
        note(world, format!("{} {}", cause.as_str(), world.get::<Life>(entity)?.0));
        if (entity, cause) == (other, Cause::Unload) {
            assert!(
                world.set_level(parent, None).is_err()
                    && world.set_parent(outsider, parent).is_err()
            );
            assert!(world.insert_one(other, 1).is_err() && world.checksum().is_err());
            world.despawn(parent).and(world.load_level("cave"))?;
        }
        Ok(())
    });
    world.unload_level("cave").unwrap();
    assert_eq!(notes(&mut world), "unload 1, unload 2, despawn 0");
    assert_eq!(
        [parent, child, other].map(|it| world.state(it)),
        [EntityState::Dead, EntityState::Dead, EntityState::Alive]
    );
}

#[test]
fn timers_listeners_and_tasks_pause_while_their_level_is_out_also_through_a_save() {
    let game = |world: &mut World| {
        world.define_handler("tick", |world, _: Call| note(world, world.time()));
        world.define_task("idle", |_, _| {
            Ok(|world: &mut World, _: Wake| {
                note(world, format!("task at {}", world.time()));
                Wait::seconds(100.0)
            })
        });
    };
    let (mut world, [bat]) = cave();
    game(&mut world);
    world.every_callback(bat, 3.0, Callback::named("tick"), Value::Nil).unwrap();
    world.after_callback(bat, 50.0, Callback::named("tick"), Value::Nil).unwrap();
    world.watch_callback(bat, Scope::World, "noise", Callback::named("tick")).unwrap();
    world.task_named(bat, "idle", Value::Nil).unwrap();
    let pass = |world: &mut World, seconds| (0..seconds).for_each(|_| world.step(1.0).unwrap());
    pass(&mut world, 4);
    world.unload_level("cave").and(world.emit_dynamic(Scope::World, "noise", &Value::Nil)).unwrap();
    pass(&mut world, 10);
    assert!(world.is_idle() && notes(&mut world) == "task at 0, 3");

    let (mut other, []) = cave();
    game(&mut other);
    other.restore(&world.save().unwrap()).unwrap();
    for (world, expected) in [(&mut world, "14, 16, 19"), (&mut other, "14, task at 15, 16, 19")] {
        world
            .load_level("cave")
            .and(world.emit_dynamic(Scope::World, "noise", &Value::Nil))
            .unwrap();
        pass(world, 5);
        assert_eq!(notes(world), expected);
        pass(world, 41);
        assert!(notes(world).ends_with("58, 60"));
    }
}

#[test]
fn a_task_can_unload_its_own_level_and_hears_of_a_death_when_it_is_back() {
    let (mut world, [door]) = cave();
    let player = world.spawn(());
    let body = move |world: &mut World, wake: Wake| {
        note(world, format!("{wake:?}"));
        match wake {
            Wake::Start => world.unload_level("cave").and(Wait::event(player, "never", Some(1.0))),
            _ => Ok(Wait::DONE),
        }
    };
    world.task(door, body).and_then(|_| world.step(5.0)).and(world.despawn(player)).unwrap();
    assert_eq!(notes(&mut world), "Start");
    world.load_level("cave").and(world.step(0.0)).unwrap();
    assert_eq!(notes(&mut world), "Dead");
}

#[test]
fn links_and_holds_last_and_go_on_deciding_who_dies() {
    let (mut world, [imp, sprite]) = cave();
    let [wizard, texture, watcher] = [(); 3].map(|()| world.spawn(()));
    let needs = world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    world
        .link(imp, needs, wizard)
        .and(world.link(watcher, needs, sprite))
        .and(world.hold(sprite, texture))
        .unwrap();
    world.unload_level("cave").unwrap();
    world.watch(watcher, imp, |world, _: &Despawn| note(world, "told")).unwrap();
    world.on_any(|world, entity, _: &Despawn| world.ensure_alive(entity));

    assert_eq!(world.collect(), 0);
    assert_eq!(world.query::<Entity>().linked(needs, sprite).first(), Some(watcher));
    assert!(world.linked_by(wizard, needs).unwrap().eq([imp]));
    world.despawn(wizard).unwrap();
    assert_fails(world.ensure_alive(imp), ErrorKind::Dead, &["Needs"]);
    assert_eq!(notes(&mut world), "told");
    world.clear();
    assert_eq!(world.state(sprite), EntityState::Dead);
}

#[test]
fn an_id_that_is_still_to_come_can_be_watched_until_it_is_forgotten() {
    let (mut world, []) = cave();
    let (hero, heir) = (world.refer("hero").unwrap(), world.refer("heir").unwrap());
    world.watch(Scope::World, hero, |world, _: &Despawn| note(world, "fell")).unwrap();
    let waiting = move |world: &mut World, wake: Wake| {
        note(world, format!("{wake:?}"));
        if matches!(wake, Wake::Start) { Wait::event(heir, "born", None) } else { Ok(Wait::DONE) }
    };
    world.task(Scope::World, waiting).unwrap();
    world.save().and_then(|save| world.restore(&save)).unwrap();
    world
        .spawn_as("hero", ())
        .and_then(|hero| world.despawn(hero))
        .and(world.forget("heir"))
        .unwrap();
    assert_eq!(notes(&mut world), "Start, fell, Dead");
}

#[test]
fn a_timer_that_is_given_to_an_unloaded_entity_counts_from_the_load() {
    let (mut world, [gate]) = cave();
    world.unload_level("cave").and(world.step(5.0)).unwrap();
    world.after(gate, 1.0, |world| note(world, "once")).unwrap();
    world.every(gate, 0.75, |world| note(world, "again")).unwrap();
    world.step(5.0).and(world.load_level("cave")).and(world.step(0.5)).unwrap();
    assert_eq!(notes(&mut world), "");
    world.step(1.0).unwrap();
    assert_eq!(notes(&mut world), "again, once, again");

    let unborn = world.refer("unborn").unwrap();
    assert_fails(world.after(unborn, 1.0, |_| {}), ErrorKind::Unloaded, &["cannot set a timer"]);
}

#[test]
fn a_generated_id_in_an_unloaded_level_cannot_be_forgotten() {
    let mut world = World::new();
    let bat = world.spawn(());
    let uid = world.uid(bat).unwrap();
    world.set_level(bat, "cave").unwrap();
    world.unload_level("cave").unwrap();
    assert_fails(world.forget(uid), ErrorKind::Duplicate, &["in an unloaded level"]);
}
