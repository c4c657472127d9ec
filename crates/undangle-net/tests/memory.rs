//! Memory and work stay flat. These have a program of their own, since counting slows allocation.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "net/game.rs"]
mod game;
#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "net/wire.rs"]
mod wire;

use undangle_net::{Concealed, Replicated};

use crate::game::*;

/// Everything that it makes is dead and forgotten by its end.
fn churn(game: &mut Game, round: u32) {
    let uid = undangle::Uid::named(&round.to_string());
    let chosen = game.world.spawn_as(uid, (Replicated,)).unwrap();
    let (unseen, units) = (game.world.spawn(()), game.populate(8));
    let aim = AimsAt(game.world.reference(units[1]).unwrap());
    game.world.insert(units[0], (Follows(unseen, 0), aim)).unwrap();
    game.world.insert_one(units[2], Follows(units[2], 2)).unwrap();
    game.world.set_parent(units[3], chosen).unwrap();
    link(&mut game.world, units[4], "Guards", units[5]);
    game.tick();

    game.world.insert_one(units[1], Concealed).unwrap();
    game.world.emit(units[0], Exploded { victims: units.clone() }).unwrap();
    game.world.despawn(unseen).unwrap();
    game.world.despawn(chosen).unwrap();
    game.tick();

    game.world.forget(uid).unwrap();
    units.into_iter().for_each(|unit| _ = game.world.despawn(unit));
    game.tick();

    game.disconnect(1);
    game.connect(1);
    game.tick();
}

#[test]
fn long_churn_and_many_rejoins_take_no_more_memory_on_either_side() {
    let mut game = Game::new();
    game.join_over(new_world(2), wire::Conditions::EVEN);
    game.join();
    game.settle();
    // The worlds remember their last 4,096 deaths.
    (0..600).for_each(|round| churn(&mut game, round));
    let growth =
        allocation_counter::measure(|| (600..1600).for_each(|round| churn(&mut game, round)));
    // A single id left over in each round would be 8,000.
    assert!(growth.bytes_current < 4000, "{growth:?}");
    assert_eq!(game.dropped(), []);
}

#[test]
fn a_tick_does_the_same_work_in_a_world_twenty_times_the_size() {
    let work = |size| {
        let mut game = Game::of(1);
        let units = game.populate(size);
        game.settle();
        units[..100].iter().for_each(|&it| game.world.get_mut::<Position>(it).unwrap().x = 1.0);
        allocation_counter::measure(|| _ = game.tick()).count_total
    };
    let (small, large) = (work(200), work(4000));
    assert!(large <= small + small / 10, "{small} allocations, and then {large}");
}
