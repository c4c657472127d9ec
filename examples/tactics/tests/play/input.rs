//! Recorded input, through the input system.

use std::fs;

use tactics::Player;
use tactics::control::Input::{Ability, EndTurn, NewGame, NextHero, QuickLoad, QuickSave, Undo};
use tactics::control::{self, Selection};
use tactics::rules::movement::{self, Walk};
use tactics::rules::turn::Turn;
use tactics::rules::{Cell, Team, Unit};
use undangle::SaveFolder;

use crate::session::{Session, click, load, step_until};

#[test]
fn a_recorded_opening_has_its_outcome() {
    let mut session = Session::new();
    // Aldric steps up and plants the banner. Isolde, who is selected next, calls her wolf.
    session.play(&[click(2, 5), click(4, 5), Ability(0), click(3, 5)]);
    session.play(&[click(3, 6), Ability(0), click(4, 6)]);
    // Wren shoots from beside the banner, and the foes have their turn.
    session.play(&[click(1, 4), click(5, 5), Ability(0), click(7, 4), EndTurn]);

    // The banner adds 1 to the heroes' blows, and takes 1 from the foes'.
    let expected = [
        "Skeleton raises the alarm!",
        "Aldric uses War Banner",
        "Isolde uses Call Wolf",
        "Wren uses Venom Arrow",
        "Wren hits Skeleton for 4",
        "Poison hits Skeleton for 2",
        "Skeleton hits Wren for 2",
        "Skeleton hits Wolf for 2",
        "Bone Archer hits Wren for 1",
    ];
    assert_eq!(session.log(), expected);
    let party = ["Aldric", "Isolde", "Wolf", "Wren"].map(|name| session.find(name).unwrap());
    assert_eq!(party.map(|it| session.cell(it)), [(4, 5), (3, 6), (4, 6), (5, 5)]);
    assert_eq!(party.map(|it| session.hp(it)), [18, 10, 4, 8]);
    assert_eq!(session.notices(), [""; 0]);
}

#[test]
fn a_click_on_a_foe_closes_in_then_attacks_or_else_selects_it() {
    let mut session = Session::new();
    let (wren, archer) = (session.find("Wren").unwrap(), session.place("Bone Archer", 7, 2));
    session.play(&[click(2, 5), click(7, 2)]);
    assert_eq!(session.world().resource::<Selection>().unwrap().unit, Some(archer));

    session.play(&[click(1, 4), click(7, 2)]);
    assert_eq!((session.cell(wren), session.hp(archer)), ((3, 2), 5));
    session.play(&[click(7, 2)]);
    assert_eq!(session.hp(archer), 2);
}

#[test]
fn a_path_goes_round_water_and_pays_for_bushes() {
    let mut session = Session::new();
    let wren = session.place("Wren", 2, 3);
    let reach = movement::reach_with(session.world(), wren, 9).unwrap();
    let route = |x, y| reach.path_to(Cell { x, y });

    let (path, cost) = route(5, 3).unwrap();
    assert_eq!(path, [(2, 2), (3, 2), (4, 2), (5, 2), (5, 3)].map(|(x, y)| Cell { x, y }));
    assert_eq!(cost, 5);
    assert_eq!(route(1, 2).unwrap().1, 3, "a bush takes two steps");
    assert_eq!(route(2, 6).unwrap().1, 3, "through Aldric");
    assert_eq!([route(2, 5), route(3, 3), route(7, 4), route(1, 1)], [None, None, None, None]);
}

#[test]
fn an_order_that_cannot_be_obeyed_says_why_and_changes_nothing() {
    let mut session = Session::new();
    let aldric = session.find("Aldric").unwrap();
    session.play(&[click(2, 5), click(9, 5), click(-7, i32::MAX), Undo, QuickLoad, Ability(9)]);
    session.play(&[Ability(0), click(5, 5)]);
    let expected = [
        "That is out of reach.",
        "That is out of reach.",
        "There is no move to undo.",
        "There is no quicksave yet.",
        "That is no target from here.",
    ];
    assert_eq!(session.notices(), expected);
    assert_eq!(session.cell(aldric), (2, 5));
    assert_eq!(session.world().get::<Unit>(aldric).unwrap().steps, 4);
}

#[test]
fn moves_are_undone_one_by_one_until_someone_acts() {
    let mut session = Session::new();
    let aldric = session.find("Aldric").unwrap();
    session.play(&[click(2, 5), click(3, 5), click(5, 5), Undo]);
    assert_eq!(session.cell(aldric), (3, 5));
    session.play(&[Undo]);
    assert_eq!(session.cell(aldric), (2, 5));

    session.play(&[click(6, 5), Ability(1), click(6, 5), Undo]);
    assert_eq!(session.cell(aldric), (6, 5));
    assert_eq!(session.notices(), ["There is no move to undo."]);
}

#[test]
fn a_quick_players_orders_wait_their_turn() {
    let mut session = Session::new();
    for input in [click(2, 5), click(4, 5), NextHero, click(2, 6)] {
        control::send(session.world(), input).unwrap();
    }
    let isolde = session.find("Isolde").unwrap();
    step_until(session.world(), |world| *world.get::<Cell>(isolde).unwrap() == Cell { x: 2, y: 6 });
    assert_eq!(session.cell(session.find("Aldric").unwrap()), (4, 5));
}

#[test]
fn a_quicksave_in_the_middle_of_a_foes_walk_plays_out_the_same() {
    let mut session = Session::new();
    session.send(EndTurn);
    step_until(session.world(), |world| world.query_ref::<&Walk>().count() > 0);
    session.play(&[QuickSave]);
    let first_time = session.world().checksum().unwrap();

    session.play(&[EndTurn]);
    session.send(QuickLoad);
    assert_eq!(session.world().resource::<Turn>().unwrap().team, Team::Foes);
    session.settle();
    assert_eq!(session.world().checksum().unwrap(), first_time);
}

#[test]
fn a_damaged_quicksave_is_refused_and_the_game_goes_on() {
    let mut session = Session::new();
    fs::write(session.saves.path().join("quicksave"), "not a save").unwrap();
    session.play(&[QuickLoad, click(2, 5), click(3, 5)]);
    assert!(session.notices()[0].contains("quicksave"));
    assert_eq!(session.cell(session.find("Aldric").unwrap()), (3, 5));
}

#[test]
fn a_game_continues_after_a_restart_and_can_be_started_again() {
    let mut session = Session::new();
    let at_first = session.world().len();
    session.play(&[click(2, 5), click(5, 5), Ability(0), click(4, 5), EndTurn]);
    let log = session.log().join("\n");

    session.game = load(tactics::FOLDER, 2, Player::Human(SaveFolder::new(session.saves.path())));
    assert!(control::resume(session.world()).unwrap());
    assert_eq!(session.log().join("\n"), log);
    assert_eq!(session.world().resource::<Turn>().unwrap().round, 2);
    let selected = session.world().resource::<Selection>().unwrap().unit;
    assert_eq!(selected, session.find("Isolde"));

    session.send(NewGame);
    session.read_cutscene();
    assert_eq!(session.cell(session.find("Aldric").unwrap()), (2, 5));
    assert_eq!(session.world().len(), at_first);
}
