//! Random edits of a map, between a save and its restore or in a running game. No reference may
//! reach another object, and one whose object can be known again must reach that.
//!
//! `UNDANGLE_SEEDS` says how many seeds there are.

mod design;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{Result, Rng};
use undangle_maps::{Fields, Level, Map, Placed, Properties, Property};

use self::design::{Design, below};
use crate::support::quiet_world;

/// What the game has kept, each with the serial of its object or of its level.
#[derive(Reflect, Serialize, Deserialize, Clone, Default)]
struct Kept {
    objects: Vec<(Entity, i64)>,
    /// Entities of the game's own.
    coins: Vec<(Entity, i64)>,
    loaded: Vec<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Restore,
    RestoreBeforeTheMapIsAdded,
    Replace,
}

fn serial(fields: &Properties) -> i64 {
    let Some(&Property::Int(serial)) = fields.get("serial") else { panic!("there is no serial") };
    serial
}

fn read(design: &Design) -> Map {
    design.files().read(design.path()).unwrap()
}

/// Visits some levels, kills and carries off some objects, and keeps a reference to each.
fn play(rng: &mut Rng, design: &Design) -> (World, Arc<Map>) {
    let (mut world, mut kept) = (quiet_world(), Kept::default());
    let map = read(design).add_to(&mut world).unwrap();
    for level in map.levels() {
        let refer = |it: &undangle_maps::Object| (world.refer(it.uid).unwrap(), serial(&it.fields));
        let objects: Vec<_> = level.objects.iter().map(refer).collect();
        kept.objects.extend(&objects);
        if below(rng, 4) == 0 {
            continue;
        }
        world.load_level(&level.name).unwrap();
        let coin = world.spawn(());
        world.set_level(coin, &*level.name).unwrap();
        kept.coins.push((coin, serial(&level.fields)));
        for (object, _) in objects {
            match below(rng, 6) {
                0 => world.despawn(object).unwrap(),
                1 => world.set_level(object, None).unwrap(),
                _ => {}
            }
        }
        match below(rng, 2) {
            0 => world.unload_level(&level.name).unwrap(),
            _ => kept.loaded.push(serial(&level.fields)),
        }
    }
    world.insert_resource(kept);
    (world, map)
}

/// Brings a game to the edited design.
fn carry_over(way: Way, (mut old, map): (World, Arc<Map>), edited: &Design) -> Result<World> {
    let (save, mut new) = (old.save().unwrap(), quiet_world());
    match way {
        Way::Restore => read(edited).add_to(&mut new).and_then(|_| new.restore(&save)).map(|_| new),
        Way::RestoreBeforeTheMapIsAdded => {
            new.restore(&save).and_then(|_| read(edited).add_to(&mut new)).map(|_| new)
        }
        Way::Replace => read(edited).replace(&map, &mut old).map(|_| old),
    }
}

fn check_levels(world: &World, (design, edited): (&Design, &Design)) {
    let kept = world.resource::<Kept>().unwrap();
    for &(coin, expected) in &kept.coins {
        let name = world.level(coin).unwrap().unwrap();
        assert_eq!(world.is_level_loaded(name), kept.loaded.contains(&expected), "{name}");
        match Level::find(world, name) {
            Ok(level) => assert_eq!(serial(&level.fields), expected, "a coin is in another level"),
            Err(_) => assert!(!design.must_keep_level(edited, expected), "{name} is lost"),
        }
    }
}

/// A reset builds every object anew from the map, which shows what each id stands for now.
fn check_objects(world: &mut World, (design, edited): (&Design, &Design)) {
    let (kept, map) = (world.resource::<Kept>().unwrap().clone(), read(edited));
    for is_reset in [false, true] {
        for level in map.levels() {
            world.load_level(&level.name).unwrap();
            if is_reset {
                world.reset_level(&level.name).unwrap();
            }
        }
        world.check_invariants();
        for &(object, expected) in &kept.objects {
            let must_live = is_reset && design.must_keep_thing(edited, expected);
            let Ok(Fields(fields)) = world.get::<Fields>(object) else {
                assert!(!must_live, "object {expected} is lost");
                continue;
            };
            assert_eq!(fields["serial"], Value::Int(expected.into()), "another object is reached");
            let home = map.find_object(world.uid(object).unwrap()).map(|(level, _)| &level.name);
            assert!(home.is_some() || !must_live, "object {expected} is not the map's");
            assert!(home.is_none_or(|it| *it == world.get::<Placed>(object).unwrap().level));
        }
    }
}

#[test]
fn no_edit_makes_a_reference_reach_another_object() {
    let seeds = std::env::var("UNDANGLE_SEEDS").map_or(0, |count| count.parse().unwrap()).max(300);
    let mut refused = 0;
    for seed in 0..seeds {
        for way in [Way::Restore, Way::RestoreBeforeTheMapIsAdded, Way::Replace] {
            println!("seed {seed}, {way:?}");
            let rng = &mut Rng::new(seed);
            let mut design = Design::new(rng);
            (0..below(rng, 3)).for_each(|_| design.edit(rng));
            let (game, mut edited) = (play(rng, &design), design.clone());
            (0..=below(rng, 5)).for_each(|_| edited.edit(rng));

            match carry_over(way, game, &edited) {
                Ok(mut world) => {
                    check_levels(&world, (&design, &edited));
                    check_objects(&mut world, (&design, &edited));
                }
                Err(error) => {
                    assert!(
                        design.may_refuse(&edited) && error.to_string().contains(design.path()),
                        "{error}"
                    );
                    refused += 1;
                }
            }
        }
    }
    println!("{refused} of {} games were refused", seeds * 3);
    assert!((1..seeds).contains(&refused));
}
