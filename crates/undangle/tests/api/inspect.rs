//! Listing what a world holds, and looking inside Rust values.

use std::ops::ControlFlow;

use undangle::inspect::{CallbackKind, Leaf, Path, Subject};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Despawn, ErrorKind, Wait};

use crate::assert_fails;

#[derive(Reflect)]
enum Duty {
    Rest,
    Guard(Entity),
    March { steps: (u8, u8) },
}

#[derive(Reflect)]
struct Captain {
    duties: Vec<Duty>,
    grudges: EntityMap<u8>,
}

fn leaves(world: &World, subject: Subject) -> Vec<(Path, Leaf)> {
    let mut leaves = Vec::new();
    let collect = |path: &Path, leaf| {
        leaves.push((path.clone(), leaf));
        ControlFlow::Continue(())
    };
    world.visit(subject, collect).unwrap();
    leaves
}

#[test]
fn every_leaf_has_a_path_by_which_it_can_be_edited() {
    let mut world = World::new();
    let foe = world.spawn(());
    let duties = vec![Duty::Rest, Duty::Guard(foe), Duty::March { steps: (1, 2) }];
    let entity = world.spawn((Captain { duties, grudges: [(foe, 3)].into_iter().collect() },));
    let subject = Subject::Component(entity, world.find_component("Captain").unwrap());
    let found = leaves(&world, subject);
    let expected = [
        ("duties[1]".to_owned(), Leaf::Text("Rest".into())),
        ("duties[2].Guard".to_owned(), Leaf::Entity(foe)),
        ("duties[3].March.steps[1]".to_owned(), Leaf::Int(1)),
        ("duties[3].March.steps[2]".to_owned(), Leaf::Int(2)),
        ("grudges.(a key)".to_owned(), Leaf::Entity(foe)),
        (format!("grudges[entity {foe}]"), Leaf::Int(3)),
    ];
    assert_eq!(
        Vec::from_iter(found.iter().map(|(path, leaf)| (path.to_string(), leaf.clone()))),
        expected
    );

    for at in [3, 5] {
        world.edit(subject, &found[at].0, Value::Int(9)).unwrap();
        assert_fails(
            world.edit(subject, &found[at].0, Value::Int(-1)),
            ErrorKind::Invalid,
            &["-1"],
        );
        assert_eq!(leaves(&world, subject)[at].1, Leaf::Int(9));
    }
    assert_fails(world.edit(subject, &found[4].0, Value::Nil), ErrorKind::Invalid, &["a key"]);
    world.get_mut::<Captain>(entity).unwrap().duties.reverse();
    assert_fails(
        world.edit(subject, &found[3].0, Value::Int(0)),
        ErrorKind::Missing,
        &["no longer"],
    );
}

#[test]
fn callbacks_and_holds_are_listed_with_what_they_refer_to() {
    let mut world = World::new();
    let [guard, gate] = [(); 2].map(|()| world.spawn((0_u8,)));
    world.every(guard, 2.0, |_| {}).unwrap();
    world.watch(guard, gate, |_, _: &Despawn| {}).unwrap();
    world.task(guard, move |_, _| Wait::event(gate, "opened", Some(5.0))).unwrap();
    world.hold(guard, gate).and_then(|()| world.hold(Scope::World, gate)).unwrap();
    world.step(0.5).unwrap();

    let listed: Vec<_> =
        world.callbacks(0).map(|it| (it.kind, it.source, it.event, it.due_in)).collect();
    let expected = [
        (CallbackKind::Timer, None, None, Some(1.5)),
        (CallbackKind::Listener, Some(gate.into()), Some("despawn"), None),
        (CallbackKind::Task, Some(gate.into()), Some("opened"), Some(4.5)),
    ];
    assert_eq!(listed, expected);
    let after_first = world.callbacks(0).next().unwrap().position + 1;
    assert_eq!(world.callbacks(after_first).count(), 2);
    assert_eq!(Vec::from_iter(world.held_by(gate)), [Scope::World, guard.into()]);
    assert_eq!(Vec::from_iter(world.holds(guard).chain(world.holds(Scope::World))), [gate, gate]);

    world.set_name(guard, "guard").and_then(|()| world.despawn(guard)).unwrap();
    assert_eq!(world.obituary(guard).map(|it| (it.name, it.tick)), Some((Some("guard"), 1)));
    assert_eq!(
        Vec::from_iter((0..world.slot_count()).filter_map(|it| world.entity_in_slot(it))),
        [gate]
    );
    assert_eq!(Vec::from_iter(world.component_counts().map(|(_, count)| count)), [1]);
}
