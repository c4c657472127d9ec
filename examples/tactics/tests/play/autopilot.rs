//! Whole games, AI against AI.

use tactics::rules::turn::Turn;
use tactics::rules::{Figure, Scene, Team, Verdict};
use tactics::{FOLDER, Game, Player};
use undangle::{Save, World};

use crate::session::{load, step_until};

const SEED: u64 = 0;

/// Heroes who cannot fall win whatever their luck.
const HARDY_HEROES: &str = r#"
    for _, template in pairs(require "templates") do
      if template.team == "Heroes" then template.health = 10000 end
    end
"#;

fn begin(seed: u64) -> Game {
    let mut game = load(FOLDER, seed, Player::Autopilot);
    game.begin().unwrap();
    game
}

fn verdict(world: &World) -> Option<Verdict> {
    world.resource::<Scene>().unwrap().verdict
}

fn turn(world: &World) -> (u32, Team) {
    world.resource::<Turn>().map(|turn| (turn.round, turn.team)).unwrap()
}

fn checksum_at_the_end(seed: u64) -> u128 {
    let mut game = begin(seed);
    step_until(&mut game.world, |world| verdict(world).is_some());
    game.world.checksum().unwrap()
}

/// At each pause the game goes on in a new world, with new scripts, from the bytes of a save.
fn play_in_pieces(is_pause: impl Fn(&World, (u32, Team)) -> bool) -> (u128, usize) {
    let (mut game, mut pieces) = (begin(SEED), 0);
    while verdict(&game.world).is_none() {
        let first_turn = turn(&game.world);
        step_until(&mut game.world, |it| verdict(it).is_some() || is_pause(it, first_turn));
        let save = game.world.save().unwrap();
        assert_eq!(save.skipped(), [""; 0]);

        game = load(FOLDER, 99, Player::Autopilot);
        game.world.restore(&Save::from_bytes(save.bytes()).unwrap()).unwrap();
        pieces += 1;
    }
    (game.world.checksum().unwrap(), pieces)
}

#[test]
fn a_whole_game_goes_through_both_levels_and_the_gate() {
    let mut game = load(FOLDER, SEED, Player::Autopilot);
    game.scripts.run(&mut game.world, "test.lua", HARDY_HEROES).unwrap();
    game.begin().unwrap();
    let world = &mut game.world;
    let shows =
        |world: &World, figure| world.query_ref::<&Figure>().into_iter().any(|&it| it == figure);

    step_until(world, |world| world.is_level_loaded("Crypt"));
    assert!(!world.is_level_loaded("Courtyard"));
    step_until(world, |world| shows(world, Figure::PulledLever));
    step_until(world, |world| world.is_level_loaded("Courtyard"));
    assert!(shows(world, Figure::Gate) && !shows(world, Figure::Skeleton));
    step_until(world, |world| shows(world, Figure::OpenGate));
    step_until(world, |world| verdict(world).is_some());

    assert_eq!(verdict(world), Some(Verdict::Victory));
    assert!(!shows(world, Figure::Lich) && !shows(world, Figure::Brute));
}

#[test]
fn saving_and_restoring_at_every_turn_ends_as_an_unbroken_game() {
    let (checksum, pieces) = play_in_pieces(|world, first_turn| turn(world) != first_turn);
    assert_eq!(checksum, checksum_at_the_end(SEED));
    assert!(pieces > 20, "only {pieces} turns");
    assert_ne!(checksum, checksum_at_the_end(SEED + 1));
}

#[test]
fn so_does_saving_in_the_middle_of_walks_blows_and_cutscenes() {
    let is_speech = |world: &World| world.resource::<Scene>().unwrap().speech.is_some();
    let (checksum, pieces) = play_in_pieces(|world, _| world.tick() % 53 == 0 || is_speech(world));
    assert_eq!(checksum, checksum_at_the_end(SEED));
    assert!(pieces > 50, "only {pieces} saves");
}
