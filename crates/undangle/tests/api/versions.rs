//! Saves that another version of the game has made. The types are generic, so that each world can
//! be given its own under one name.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use undangle::Reflect;
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::save::Migration;
use undangle::{Callback, Error, ErrorKind, Save, Wait, Wake};

use crate::assert_fails;

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Before<T> {
    hp: u8,
    obsolete: T,
}

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
struct After<T> {
    armour: T,
    hp: u32,
    #[serde(default = "three")]
    lives: u8,
}

fn three() -> u8 {
    3
}

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq, Default)]
enum Stance {
    Low,
    #[default]
    High,
}

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Holder<T>(T);

fn game<T: Reflect + Serialize + DeserializeOwned>(name: &'static str) -> World {
    let mut world = World::new();
    world.register_saved::<T>(name).unwrap();
    world
}

/// "hero" has the old Vitals, and "medic" refers to them.
fn old_save() -> Save {
    let mut world = game::<Before<bool>>("Vitals");
    world.register_saved::<Holder<Ref<Before<bool>>>>("Patient").unwrap();
    let hero = world.spawn_as("hero", (Before { hp: 7, obsolete: true },)).unwrap();
    world.spawn_as("medic", (Holder(world.reference::<Before<bool>>(hero).unwrap()),)).unwrap();
    world.insert_resource(Before { hp: 1, obsolete: false });
    world.save().unwrap()
}

fn hero<T: Reflect>(world: &World) -> &T {
    world.get(world.find("hero").unwrap()).unwrap()
}

fn patient<T: Reflect>(world: &World) -> undangle::Result<&T> {
    world.resolve(world.get::<Holder<Ref<T>>>(world.find("medic").unwrap()).unwrap().0)
}

#[test]
fn an_added_field_takes_its_default() {
    #[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
    struct Sturdy {
        hp: u8,
        armour: u16,
        #[serde(default = "three")]
        lives: u8,
    }
    impl Default for Sturdy {
        fn default() -> Self {
            Self { hp: 100, armour: 50, lives: 0 }
        }
    }
    let mut old = game::<Before<bool>>("Frail");
    old.spawn_as("hero", (Before { hp: 7, obsolete: true },)).unwrap();
    let mut world = World::new();
    world.add_migration(1, |_, save| {
        save.rename("Frail", "Sturdy").and(save.remove_field("Sturdy", "obsolete"))
    });
    world.restore(&old.save().unwrap()).unwrap();
    assert_eq!(*hero::<Sturdy>(&world), Sturdy { hp: 7, armour: 50, lives: 3 });
}

#[test]
fn a_removed_field_is_reported() {
    #[derive(Reflect, Serialize, Deserialize)]
    struct Lean<T> {
        hp: T,
    }
    let mut world = game::<Lean<u8>>("Vitals");
    assert_eq!(world.restore(&old_save()).unwrap().dropped, ["the field obsolete of Vitals"]);
    assert_eq!(hero::<Lean<u8>>(&world).hp, 7);
}

#[test]
fn a_type_that_has_lost_one_field_and_gained_another_needs_a_step() {
    let mut world = game::<After<bool>>("Vitals");
    let steps = [
        r#"gained "armour", "lives""#,
        r#"rename_field("Vitals", "obsolete", its new name)"#,
        r#"remove_field("Vitals", "obsolete")"#,
    ];
    assert_fails(world.restore(&old_save()), ErrorKind::Invalid, &steps);
    assert!(world.is_empty());
    world.add_migration(1, |_, save| save.rename_field("Vitals", "obsolete", "armour"));
    world.restore(&old_save()).unwrap();
    assert!(hero::<After<bool>>(&world).armour);
}

#[test]
fn a_step_that_would_lose_a_value_to_a_slip_fails() {
    type Step = fn(&mut Migration) -> undangle::Result<()>;
    let slips: [(Step, &str); 6] = [
        (|save| save.rename_field("Vitals", "obsolte", "armour"), "did you mean \"obsolete\""),
        (|save| save.remove_field("Vitals", "obsolte"), "did you mean \"obsolete\""),
        (|save| save.rename_field("Vitals", "obsolete", "hp"), "has a field \"hp\" already"),
        (|save| save.rename("Vitols", "Condition"), "did you mean \"Vitals\""),
        (|save| save.rename("Vitals", "Conditoin"), "did you mean \"Condition\""),
        (|save| save.convert("Vitals", |old: After<bool>| old), "armour"),
    ];
    for (step, message) in slips {
        let mut world = game::<Before<bool>>("Condition");
        world.add_migration(1, move |_, save| step(save));
        let error = world.restore(&old_save()).expect_err(message).to_string();
        assert!(error.contains(message) && world.is_empty(), "{error}");
    }
}

#[test]
fn without_a_default_an_added_field_is_empty_unless_it_is_a_reference() {
    type Added = (Vec<u8>, Option<Entity>, Stance, [f32; 2]);
    let mut world = game::<After<Added>>("Vitals");
    world.add_migration(1, |_, save| save.remove_field("Vitals", "obsolete"));
    world.restore(&old_save()).unwrap();
    assert_eq!(
        *hero::<After<Added>>(&world),
        After::<Added> { armour: (vec![], None, Stance::High, [0.0; 2]), hp: 7, lives: 3 }
    );
    assert_eq!(world.resource::<After<Added>>().unwrap().hp, 1);

    let mut world = game::<After<Entity>>("Vitals");
    world.add_migration(1, |_, save| save.remove_field("Vitals", "obsolete"));
    assert_fails(world.restore(&old_save()), ErrorKind::Invalid, &["Vitals.armour", "migration"]);
    assert!(world.is_empty());
}

#[test]
fn references_follow_a_renamed_and_converted_component() {
    let mut world = game::<After<u16>>("Condition");
    world.register_saved::<Holder<Ref<After<u16>>>>("Patient").unwrap();
    // They run by version, not as added.
    world.add_migration(5, |_, save| {
        save.convert("Patient", |reference: Ref<After<u16>>| Holder(reference))?;
        save.convert("Condition", |old: After<bool>| After {
            armour: u16::from(old.armour),
            hp: old.hp * 10,
            lives: 1,
        })
    });
    world.add_migration(2, |_, save| {
        save.rename("Vitals", "Condition").and(save.rename_field("Condition", "obsolete", "armour"))
    });

    let report = world.restore(&old_save()).unwrap();
    assert!(report.dropped.is_empty() && report.kept.is_empty());
    let expected = After { armour: 1_u16, hp: 70, lives: 1 };
    assert_eq!(*patient::<After<u16>>(&world).unwrap(), expected);
    assert_eq!(world.resource::<After<u16>>().unwrap().hp, 10);

    let current = world.save().unwrap();
    world.restore(&current).unwrap();
    assert_eq!((current.version(), hero(&world)), (5, &expected));
}

#[test]
fn a_reference_to_what_a_migration_has_removed_never_reaches_a_later_instance() {
    let mut world = game::<Before<bool>>("Vitals");
    world.register_saved::<Holder<Ref<Before<bool>>>>("Patient").unwrap();
    world.add_migration(1, |world, save| {
        save.remove("Vitals");
        save.add(world.refer("medic")?, "Stance", Value::from_serde(&Stance::Low)?)
    });
    world.restore(&old_save()).unwrap();
    assert_eq!(world.query::<&Stance>().first(), Some(&Stance::Low));
    for _ in 0..3 {
        world.recreate(world.find("hero").unwrap(), (Before { hp: 0, obsolete: false },)).unwrap();
        assert!(patient::<Before<bool>>(&world).is_err());
    }
}

#[test]
fn a_migration_that_fails_or_changes_entities_leaves_the_world_and_spends_its_handles() {
    let mut old = World::new();
    old.spawn(());
    for tries_to_spawn in [false, true] {
        let mut world = World::new();
        world.add_migration(4, move |world, save| {
            world.insert_resource(save.entities()[0]);
            let is_refused = tries_to_spawn && world.try_spawn(()).is_err();
            if is_refused { Ok(()) } else { Err(Error::other("no")) }
        });
        let error = world.restore(&old.save().unwrap()).unwrap_err();
        assert!(
            error.to_string().contains("migration to version 4") && world.is_empty(),
            "{error}"
        );
        let leaked = *world.resource::<Entity>().unwrap();
        assert!((0..200).all(|_| world.spawn(()) != leaked));
    }
}

#[test]
fn unknown_types_are_kept_and_written_back() {
    let mut ignorant = World::new();
    let report = ignorant.restore(&old_save()).unwrap();
    assert_eq!(
        report.kept,
        ["the component Patient", "the component Vitals", "the resource Vitals"]
    );
    let original = ignorant.find("hero").unwrap();
    assert_eq!(ignorant.components_of(original).count(), 0);
    let copy =
        ignorant.save_prefab(original).and_then(|prefab| ignorant.instantiate(&prefab)).unwrap();
    ignorant.insert_one(copy, Stance::Low).unwrap();

    let mut world = game::<Before<bool>>("Vitals");
    world.register_saved::<Holder<Ref<Before<bool>>>>("Patient").unwrap();
    world.restore(&ignorant.save().unwrap()).unwrap();
    assert_eq!(*patient::<Before<bool>>(&world).unwrap(), Before { hp: 7, obsolete: true });
    assert_eq!(world.query::<&Before<bool>>().count(), 2);
    assert_eq!(world.resource::<Before<bool>>().unwrap().hp, 1);

    // They belong to one life of their entity.
    ignorant.despawn(original).and_then(|()| ignorant.spawn_as("hero", ())).unwrap();
    ignorant.recreate(copy, ()).unwrap();
    world.restore(&ignorant.save().unwrap()).unwrap();
    assert!(
        world.query::<&Before<bool>>().count() == 0 && patient::<Before<bool>>(&world).is_err()
    );
}

#[test]
fn a_cancelled_handler_s_callbacks_end_and_the_others_go_on() {
    let set_up = || {
        let mut world = World::new();
        for name in ["cancelled", "kept"] {
            world.define_handler(name, move |world, _| _ = world.spawn((name,)));
        }
        world.define_task("cancelled task", |world, _| {
            world.spawn(("task",));
            Ok(|_: &mut World, _: Wake| Wait::seconds(9.0))
        });
        world
    };
    let mut old = set_up();
    let owner = old.spawn(());
    old.after_callback(Scope::World, 1.0, Callback::named("cancelled"), ()).unwrap();
    old.every_callback(owner, 1.0, Callback::named("cancelled"), ()).unwrap();
    old.after_callback(owner, 1.0, Callback::named("kept"), ()).unwrap();
    old.task_named(owner, "cancelled task", ()).unwrap();
    let sign_of_task = old.query::<Entity>().with::<&str>().first().unwrap();
    old.despawn(sign_of_task).unwrap();

    let mut new = set_up();
    new.add_migration(1, |_, save| {
        save.cancel("cancelled");
        save.cancel("cancelled task");
        Ok(())
    });
    new.restore(&old.save().unwrap()).unwrap();
    new.step(1.0).unwrap();
    assert_eq!(Vec::from_iter(new.query::<&&str>()), [&"kept"]);
}

#[test]
fn a_nested_field_is_renamed_by_its_path() {
    #[derive(Reflect, Serialize, Deserialize)]
    struct Party<T> {
        members: Vec<Option<T>>,
    }
    let mut old = game::<Party<Before<bool>>>("Party");
    let members = vec![None, Some(Before { hp: 7, obsolete: true })];
    old.spawn_as("hero", (Party { members },)).unwrap();
    let (save, mut world) = (old.save().unwrap(), game::<Party<After<bool>>>("Party"));
    assert_fails(world.restore(&save), ErrorKind::Invalid, &["with a path"]);

    world.add_migration(1, |_, save| save.rename_field("Party", "members.obsolete", "armour"));
    world.restore(&save).unwrap();
    let renamed = After { armour: true, hp: 7, lives: 3 };
    assert_eq!(hero::<Party<After<bool>>>(&world).members, [None, Some(renamed)]);
}

#[test]
fn the_data_of_timers_and_queued_events_follows_its_type() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    struct Loot {
        hp: u8,
        bonus: u8,
    }
    #[derive(Deserialize)]
    struct Data<T> {
        loot: T,
    }
    /// Gives what a timer and a reader of events make of the old data.
    fn read<T: DeserializeOwned + Send + 'static>(renames: bool) -> Vec<T> {
        let nested = BTreeMap::from([("loot", Before { hp: 7, obsolete: true })]);
        let data = Value::from_serde(&nested).unwrap();
        let mut old = World::new();
        old.define_handler("drop", |_, _| {});
        old.after_callback(Scope::World, 1.0, Callback::named("drop"), data.clone()).unwrap();
        old.read_events_dynamic("drop");
        old.emit_dynamic(Scope::World, "drop", &data).unwrap();

        let (mut world, (sender, fired)) = (World::new(), std::sync::mpsc::channel());
        world.define_handler("drop", move |world, call| {
            assert!(call.data.downcast_ref::<Value>().is_some());
            _ = sender.send(call.data.read(world));
        });
        world.add_migration(1, move |_, save| match renames {
            true => save.rename_field("drop", "loot.obsolete", "armour"),
            false => save.remove_field("drop", "loot.obsolete"),
        });
        world.restore(&old.save().unwrap()).unwrap();
        let queued = world.read_events_dynamic("drop");
        world.step(1.0).unwrap();
        let all = fired.try_iter().chain(queued.iter().map(|(_, data)| data.read(&world)));
        all.map(|data: undangle::Result<Data<T>>| data.unwrap().loot).collect()
    }
    assert_eq!(read::<Loot>(false), [(); 2].map(|()| Loot { hp: 7, bonus: 0 }));
    assert_eq!(
        read::<After<bool>>(true),
        [(); 2].map(|()| After { armour: true, hp: 7, lives: 3 })
    );
}

#[test]
fn a_renamed_component_is_not_new_to_its_systems_and_keeps_its_removals() {
    type Coin = Holder<u8>;
    fn counting(name: &'static str) -> World {
        let mut world = game::<Coin>(name);
        world.register_saved::<Holder<(usize, usize)>>("Counts").unwrap();
        world.insert_resource(Holder((0_usize, 0_usize)));
        let count = |added: Query<Entity, Added<Coin>>,
                     removed: Removed<Coin>,
                     mut counts: ResMut<Holder<(usize, usize)>>| {
            counts.0 = (added.count(), removed.read().len());
        };
        world.add_system("count", count);
        world
    }
    let mut old = counting("Penny");
    let [spent, _] = [1_u8, 2].map(|worth| old.spawn((Holder(worth),)));
    old.step(1.0).unwrap();
    old.despawn(spent).unwrap();

    let mut world = counting("Coin");
    world.add_migration(1, |_, save| save.rename("Penny", "Coin"));
    world.restore(&old.save().unwrap()).unwrap();
    world.step(1.0).unwrap();
    assert_eq!(world.resource::<Holder<(usize, usize)>>().unwrap().0, (0, 1));
}

#[test]
fn a_relation_that_is_called_as_one_of_the_worlds_states_migrates_alone() {
    let mut old = World::new();
    old.define_relation("names", undangle::OnTargetDeath::Unlink).unwrap();
    let hero = old.spawn_as("hero", ()).unwrap();
    old.set_name(hero, "Ada").unwrap();

    let mut world = World::new();
    world.add_migration(1, |_, save| save.rename("names", "christens"));
    world.restore(&old.save().unwrap()).unwrap();
    assert_eq!(world.name(world.find("hero").unwrap()).unwrap(), Some("Ada"));
}
