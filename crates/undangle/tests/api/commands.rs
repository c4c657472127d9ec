use std::collections::HashSet;

use undangle::prelude::*;
use undangle::{EntityState, ErrorKind};

use crate::assert_fails;

fn quiet_world() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world
}

#[test]
fn threads_reserve_while_the_world_spawns() {
    let mut world = World::new();
    let mut all = Vec::new();
    for _ in 0..3 {
        let lists = [(); 4].map(|()| world.commands());
        let recorded = std::thread::scope(|scope| {
            let threads = lists.map(|mut commands| {
                scope.spawn(move || {
                    let entities: Vec<_> =
                        (0..2000_u32).map(|number| commands.spawn((number,))).collect();
                    (commands, entities)
                })
            });
            all.extend((0..2000).map(|_| world.spawn(())));
            threads.map(|thread| thread.join().unwrap())
        });
        for (commands, entities) in recorded {
            assert_fails(world.get::<u32>(entities[0]), ErrorKind::Unloaded, &["commands"]);
            world.apply(commands).unwrap();
            assert!(
                (0..)
                    .zip(&entities)
                    .all(|(number, &entity)| world.try_get::<u32>(entity) == Some(&number))
            );
            all.extend(entities);
        }
        world.check_invariants();
        world.clear();
    }
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
}

#[test]
fn spawning_only_through_commands_reuses_slots() {
    let mut world = World::new();
    let mut highest = 0;
    for _ in 0..200 {
        let mut commands = world.commands();
        highest = (0..10).map(|_| commands.spawn(()).index()).fold(highest, usize::max);
        world.apply(commands).unwrap();
        world.clear();
    }
    assert!(highest < 40, "slot {highest} for 10 entities at a time");
}

#[test]
fn a_command_on_a_dead_entity_is_skipped_and_reported_with_both_lines() {
    for strict in [false, true] {
        let mut world = quiet_world();
        world.set_strict(strict);
        let orc = world.spawn(());
        let mut commands = world.commands();
        let line = line!() + 1;
        commands.despawn(orc);
        commands.insert_one(orc, 1_u8);
        let later = commands.spawn(());

        assert_eq!(world.apply(commands).is_err(), strict);
        assert!(world.is_alive(later));
        let [report] = world.reports() else { panic!("expected one report") };
        let lines = [
            format!("command from {}:{}", file!(), line + 1),
            format!("despawned at {}:{line}", file!()),
        ];
        assert_fails::<()>(Err(report.error.clone()), ErrorKind::Dead, &[&lines[0], &lines[1]]);
    }
}

#[test]
fn dropped_commands_are_reported_and_their_entities_die() {
    let mut world = quiet_world();
    let never = world.commands().spawn(());
    world.step(1.0).unwrap();
    assert_eq!(world.state(never), EntityState::Dead);
    assert!(world.reports()[0].error.to_string().contains("without `World::apply`"));
}

#[test]
fn a_spawn_that_fails_leaves_a_dead_handle() {
    let mut world = quiet_world();
    let mut commands = world.commands();
    let never = commands.spawn((1_u8, 2_u8));
    world.apply(commands).unwrap();
    assert_eq!(
        (world.state(never), world.reports()[0].error.kind()),
        (EntityState::Dead, ErrorKind::Duplicate)
    );
}

#[test]
fn commands_belong_to_one_world() {
    let mut commands = World::new().commands();
    commands.spawn(());
    assert_fails(World::new().apply(commands), ErrorKind::Invalid, &["another world"]);
}
