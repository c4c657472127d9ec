//! What lasts how long: poison, summons, the banner, the selection, and the lever's link.

use tactics::control::Input::{Ability, EndTurn, Undo};
use tactics::control::Selection;
use tactics::rules::health::Remains;
use tactics::rules::{Aura, Board, Cell, Verdict};
use undangle::{Entity, EntityState, World};

use crate::session::{Session, click, step_until};

/// Only the sleepers behind the gate are left.
fn quiet_courtyard() -> Session {
    let mut session = Session::new();
    session.run(
        "for foe, cell in world:query('Cell'):with('Unit'):each() do
           if foe.Unit.team == 'Foes' and cell.x < 10 then foe:despawn() end
         end",
    );
    step_until(session.world(), |world| world.query_ref::<&Remains>().count() == 0);
    session
}

#[test]
fn poison_bites_in_three_turns_and_then_wears_off() {
    let mut session = quiet_courtyard();
    let king = session.place("The Hollow King", 5, 4);
    session.play(&[click(1, 4), Ability(0), click(5, 4)]);
    let after_the_shot = session.hp(king);
    let mut losses = Vec::new();
    for _ in 0..4 {
        session.play(&[EndTurn]);
        session.run("for hero in require('units').of('Heroes'):each() do hero.Health.hp = 99 end");
        losses.push(after_the_shot - session.hp(king));
    }
    assert_eq!(losses, [2, 4, 6, 6]);
    assert_eq!(session.find("Poisoned"), None);
}

#[test]
fn a_wolf_dies_with_its_caster_who_stays_selected() {
    let mut session = quiet_courtyard();
    session.play(&[click(1, 6), Ability(0), click(2, 6), click(1, 6)]);
    let (isolde, wolf) = (session.find("Isolde").unwrap(), session.find("Wolf").unwrap());
    session.game.scripts.set_global(&session.game.world, "isolde", &isolde).unwrap();
    session.run("isolde:hurt(99, 'A test')");
    session.play(&[EndTurn]);

    assert!(session.log().ends_with(&["A test hits Isolde for 99", "Isolde falls", "Wolf falls"]));
    assert!(session.find("Aldric").is_some() && !session.world().is_alive(wolf));
    assert_eq!(session.world().query_ref::<&Remains>().count(), 2);
    assert_eq!(session.world().resource::<Selection>().unwrap().unit, Some(isolde));

    session.play(&[Ability(0), click(3, 6)]);
    assert_eq!(session.notices(), [""; 0]);
}

#[test]
fn a_banner_stands_while_any_hero_holds_it() {
    let mut session = quiet_courtyard();
    session.play(&[click(2, 5), Ability(0), click(1, 5), EndTurn]);
    let banner = session.world().query_ref::<Entity>().with::<Aura>().first().unwrap();

    session.play(&[click(2, 5), click(5, 5), click(1, 4), click(2, 2)]);
    assert!(session.world().is_alive(banner), "Isolde holds it still");
    session.play(&[click(1, 6), click(3, 7)]);
    assert!(!session.world().is_alive(banner));
    assert_eq!((session.find("Rallied"), session.log().pop()), (None, Some("The banner falls")));

    session.play(&[Undo]);
    assert!(session.world().is_alive(banner), "the same handle is back");
}

#[test]
fn the_door_is_barred_in_a_fight() {
    let mut session = Session::new();
    session.place("Aldric", 6, 1);
    session.play(&[click(6, 1), click(6, 0)]);
    assert_eq!(session.scene().level, "Courtyard");
    assert_eq!(session.log().pop(), Some("No leaving with foes at your back"));
}

#[test]
fn a_lever_in_the_crypt_opens_the_gate_in_the_courtyard() {
    let mut session = quiet_courtyard();
    let (king, gate) = (session.find("The Hollow King").unwrap(), Cell { x: 10, y: 5 });
    let is_open = |world: &World| Board::of(world).unwrap().cost(gate).is_some();
    let travel = |session: &mut Session, x| {
        session.place("Aldric", x + 1, 1);
        session.play(&[click(x + 1, 1), click(x, 0)]);
    };
    travel(&mut session, 6);
    assert_eq!(session.world().state(king), EntityState::Unloaded);
    session.run("for foe in require('units').of('Foes'):each() do foe:despawn() end");
    travel(&mut session, 2);
    (0..60).for_each(|_| session.send(Ability(9)));
    assert!(!is_open(session.world()), "nobody has pulled it");

    travel(&mut session, 6);
    session.place("Aldric", 12, 8);
    session.play(&[click(12, 8), click(13, 8)]);
    session.read_cutscene();
    travel(&mut session, 2);
    step_until(session.world(), is_open);
    assert_eq!(session.hp(king), 22);
}

#[test]
fn heroes_who_never_fight_back_are_defeated() {
    let mut session = Session::new();
    for _ in 0..20 {
        session.play(&[EndTurn]);
    }
    assert_eq!(session.scene().verdict, Some(Verdict::Defeat));
}
