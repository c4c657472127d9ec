//! Random games with restores, rollbacks, rejoins, stalls and clients that change their replicas.
//! One client has only a stream. The other has datagrams too, on an awful network.

use undangle::prelude::*;
use undangle_net::Replicated;

use crate::churn::*;
use crate::game::*;
use crate::wire::Conditions;

const PLAYERS: usize = 2;

fn play(seed: u64) {
    let mut churn = Churn::new(seed, 24);
    let budget = [40, 300, 48_000][churn.below(3)];
    let mut protocol = limited(|limits| limits.bytes_per_tick = budget);
    if churn.below(2) == 0 {
        protocol = protocol.interpolate("Position").interpolate("Follows").interpolate("AimsAt");
    }
    let mut game = Game::with(new_world(1), protocol);
    game.join_with(new_world(0));
    game.join_over(new_world(1), Conditions::AWFUL);
    let mut witnesses: [Witness; PLAYERS] = Default::default();
    let (mut save, mut snapshot) = (game.world.save().unwrap(), game.world.snapshot().unwrap());
    let mut local_saves = [0, 1].map(|player| game.view(player).save().unwrap());
    let mut local_snapshots = [0, 1].map(|player| game.view(player).snapshot().unwrap());

    for tick in 1..=300 {
        churn.step(&mut game.world, 8);
        let player = churn.below(PLAYERS);
        match churn.below(60) {
            0 => save = game.world.save().unwrap(),
            1 => _ = game.world.restore(&save).unwrap(),
            2 => snapshot = game.world.snapshot().unwrap(),
            3 => game.world.roll_back(&snapshot).unwrap(),
            4 => {
                game.disconnect(player);
                game.connect(player);
            }
            5..=7 => game.players[player].is_stalled ^= true,
            8..=10 => {
                let view = game.view(player);
                let victim = view.query::<Entity>().with::<Replicated>().into_iter().nth(tick % 9);
                victim.inspect(|&victim| view.despawn(victim).unwrap());
            }
            11 => local_saves[player] = game.view(player).save().unwrap(),
            12 => _ = game.view(player).restore(&local_saves[player]).unwrap(),
            13 => local_snapshots[player] = game.view(player).snapshot().unwrap(),
            // It is refused if one of the snapshot's replicas has gone for good.
            14 => _ = game.view(player).roll_back(&local_snapshots[player]),
            _ => {}
        }
        game.tick();
        witnesses.iter_mut().zip(&game.players).for_each(|(it, player)| it.check(&player.world));

        if tick % 30 == 0 {
            game.players.iter_mut().for_each(|player| player.is_stalled = false);
            game.settle();
            for player in 0..PLAYERS {
                let expected = sight_on_server(&game.world, game.entity_of(player));
                assert_same_sight(&sight_of_client(game.view(player)), &expected);
                game.view(player).check_invariants();
            }
        }
    }
    assert!(witnesses.iter().all(|witness| witness.handles() > 50));
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
}

#[test]
fn clients_converge_and_no_handle_reaches_a_stranger() {
    for seed in seeds() {
        println!("seed {seed}");
        play(seed);
    }
}
