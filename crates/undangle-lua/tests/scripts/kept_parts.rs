//! What Rust's changes do to the parts of its values that scripts have kept.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use undangle::Uid;
use undangle::prelude::*;

use crate::Game;

#[derive(Reflect, Serialize, Deserialize, Clone, Default)]
struct Coin {
    worth: u32,
}

#[derive(Reflect, Serialize, Deserialize, Clone)]
enum Lock {
    Open,
    Jammed(Coin),
}

#[derive(Reflect, Serialize, Deserialize, Clone)]
struct Chest {
    weight: u32,
    seal: Box<Coin>,
    coins: Vec<Coin>,
    hidden: Option<Coin>,
    owed: BTreeMap<Uid, Coin>,
    lock: Lock,
}

/// A game that has kept a part of each kind, in a component and in a resource. All the coins are equal.
fn keeping() -> (Game, Entity) {
    let chest = Chest {
        weight: 0,
        seal: Box::default(),
        coins: vec![Coin::default(); 2],
        hidden: Some(Coin::default()),
        owed: [("smith".into(), Coin::default())].into(),
        lock: Lock::Jammed(Coin::default()),
    };
    let mut game = Game::new();
    game.world.insert_resource(chest.clone());
    let entity = game.world.spawn((chest,));
    game.run(
        r#"local function keep(it) return { whole = it, seal = it.seal, it.coins[1], it.hidden, it.owed.smith, it.lock.Jammed } end
           e = world:query("Chest"):first()
           component, resource = keep(e.Chest), keep(world:resource("Chest"))
           function works(kept)
             for _, coin in ipairs(kept) do coin.worth = coin.worth + 1 end
           end
           function has_ended(kept)
             for _, coin in ipairs(kept) do
               raises(function() return coin.worth end, "handle is not valid", "look it up again")
             end
             kept.seal.worth, kept.whole.coins[1].worth = 8, 9
             assert(kept.whole.seal.worth == 8 and kept.whole.coins[1].worth == 9)
           end"#,
    );
    (game, entity)
}

#[test]
fn a_change_to_a_component_ends_its_movable_parts() {
    let changes: [fn(&mut World, Entity); 3] = [
        |world, entity| world.get_mut::<Chest>(entity).unwrap().coins.swap(0, 1),
        |world, _| world.query::<&mut Chest>().for_each(|chest| _ = chest.coins.remove(0)),
        |world, entity| {
            let equal = world.get::<Chest>(entity).unwrap().clone();
            world.insert(entity, (equal,)).unwrap();
        },
    ];
    for change in changes {
        let (mut game, entity) = keeping();
        game.run("works(component)");
        change(&mut game.world, entity);
        // A script's own write must not hide the change before it.
        game.run("e.Chest.weight = 1 has_ended(component) works(resource)");
    }
}

#[test]
fn a_change_to_a_resource_ends_its_movable_parts() {
    let changes: [fn(&mut World); 2] = [
        |world| world.resource_mut::<Chest>().unwrap().coins.swap(0, 1),
        |world| {
            let chest = world.remove_resource::<Chest>().unwrap();
            world.insert_resource(chest);
        },
    ];
    for change in changes {
        let (mut game, _) = keeping();
        change(&mut game.world);
        game.run("has_ended(resource) works(component)");
    }
}

#[test]
fn a_restore_and_a_rollback_bring_them_back_as_they_were() {
    const CHECK: &str = "works(component) same(e.Chest.coins[1].worth, 1) same(e.Chest.lock.Jammed.worth, 1) has_ended(resource)";
    let (mut game, _) = keeping();
    game.world.resource_mut::<Chest>().unwrap().weight += 1;
    let (save, snapshot) = (game.world.save().unwrap(), game.world.snapshot().unwrap());
    game.world.step(1.0).unwrap();

    game.run("e.Chest.coins[1] = { worth = 7 }");
    game.world.roll_back(&snapshot).unwrap();
    game.run(CHECK);
    game.world.restore(&save).unwrap();
    game.run(CHECK);
}

#[test]
fn they_outlast_all_that_leaves_their_container_alone() {
    let (mut game, entity) = keeping();
    let other = game.world.spawn((game.world.get::<Chest>(entity).unwrap().clone(),));
    game.world.get_mut::<Chest>(other).unwrap().lock = Lock::Open;
    game.world.insert(entity, (Coin::default(),)).unwrap();
    game.world.checksum().unwrap();
    game.world.step(0.1).unwrap();
    game.scripts.add_method_mut("polish", |coin: &mut Coin, ()| {
        coin.worth += 10;
        Ok(())
    });
    game.run(
        r#"e.Chest.weight, resource.whole.weight = 1, 1
           world:query():fields("Chest.weight"):set(e, 2)
           component[1]:polish()
           works(component) works(resource)"#,
    );
    assert_eq!(game.world.get::<Chest>(entity).unwrap().coins[0].worth, 11);
}

#[test]
fn a_method_that_changes_their_container_ends_them() {
    let (mut game, _) = keeping();
    game.scripts.add_method_mut("shake", |chest: &mut Chest, ()| {
        chest.coins.reverse();
        Ok(())
    });
    game.run("e.Chest:shake() has_ended(component)");
}

#[test]
fn an_entry_is_the_same_however_its_key_is_spelt() {
    let (mut game, _) = keeping();
    game.run(&format!(
        r#"e.Chest.owed["{}"] = {{ worth = 5 }}
           raises(function() return component[3].worth end, "replaced")"#,
        Uid::from("smith").to_string().to_uppercase()
    ));
}

#[test]
fn a_move_that_would_lose_a_hidden_field_raises_and_changes_nothing() {
    #[derive(Reflect, Debug, PartialEq)]
    struct Scroll {
        title: u8,
        #[reflect(skip)]
        spell: u8,
    }
    #[derive(Reflect, Debug, PartialEq)]
    struct Satchel {
        left: Scroll,
        right: Scroll,
        spare: Vec<Scroll>,
    }
    let satchel = || {
        let [left, right, third, fourth] = [1, 2, 3, 4].map(|it| Scroll { title: it, spell: it });
        Satchel { left, right, spare: vec![third, fourth] }
    };
    let mut game = Game::new();
    game.world.insert_resource(satchel());
    game.run(
        r#"local it = world:resource("Satchel")
           raises(function() it.left, it.right = it.right, it.left end, "hidden fields")
           raises(function() table.remove(it.spare, 1) end, "hidden fields")
           raises(function() table.insert(it.spare, 1, { title = 9 }) end, "hidden fields")
           it.left.title = it.left.title"#,
    );
    assert_eq!(*game.world.resource::<Satchel>().unwrap(), satchel());
}
