use std::collections::{BTreeMap, HashMap};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::{env, fs, io};

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{
    Call, Callback, Cause, EntityState, ErrorKind, OnTargetDeath, Restored, Save, SaveFolder, Wait,
    Wake,
};

use crate::assert_fails;

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
pub struct Life(pub u32);

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
enum Errand {
    Rest,
    Escort(Box<Errand>),
    Guard { post: Entity, watched: Ref<Life> },
}

/// A reference in every kind of place.
#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Web {
    field: Entity,
    option: Option<Entity>,
    list: Vec<Entity>,
    keys: HashMap<Entity, u8>,
    ordered_keys: EntityMap<(Entity, bool)>,
    errand: Errand,
    lives: Vec<Ref<Life>>,
}

#[derive(Reflect, Serialize, Deserialize, Debug, PartialEq)]
struct Throne(Entity);

fn named(world: &World, name: &str) -> Entity {
    let mut entities = world.query_ref::<Entity>().into_iter();
    entities.find(|&entity| world.name(entity).unwrap() == Some(name)).unwrap()
}

fn web(a: Entity, b: Entity, world: &World) -> Web {
    let life = |entity| world.reference(entity).unwrap();
    Web {
        field: a,
        option: Some(b),
        list: vec![b, a, b],
        keys: HashMap::from([(a, 1)]),
        ordered_keys: EntityMap::from_iter([(b, (a, true)), (a, (b, false))]),
        errand: Errand::Escort(Box::new(Errand::Guard { post: b, watched: life(a) })),
        lives: vec![life(b), life(a)],
    }
}

/// Something of everything that a save holds.
pub fn busy_world() -> World {
    let mut world = empty_game();
    let [a, b, holder] = ["a", "b", "holder"].map(|name| {
        let entity = world.spawn((Life(0),));
        world.set_name(entity, name).unwrap();
        entity
    });
    world.remove_one::<Life>(a).and_then(|_| world.insert_one(a, Life(1))).unwrap();
    world.insert_one(holder, web(a, b, &world)).unwrap();
    world.insert_resource(Throne(b));
    let (needs, ghost) =
        (world.find_relation("Needs").unwrap(), world.spawn_as("ghost", ()).unwrap());
    world.set_parent(a, holder).and(world.link(a, needs, b)).and(world.hold(holder, b)).unwrap();
    world.every_callback(a, 0.5, Callback::named("note"), Value::Entity(ghost)).unwrap();
    world.watch_callback(b, a, "despawn", Callback::named("note")).unwrap();
    let sleeper = world.spawn((Life(3), Throne(a)));
    world.after_callback(sleeper, 9.0, Callback::named("note"), Value::Nil).unwrap();
    world
        .set_level(sleeper, "out")
        .and(world.set_level(b, "in"))
        .and(world.unload_level("out"))
        .unwrap();
    world.despawn(ghost).and(world.step(0.1)).unwrap();
    world
}

pub fn empty_game() -> World {
    let mut world = World::new();
    world.set_report_handler(|_| {});
    world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    world.define_handler("note", |_, _: Call| {});
    world
}

#[test]
fn references_reach_their_targets_in_a_fresh_process() {
    const FILE: &str = "UNDANGLE_TEST_SAVE";
    if let Some(file) = env::var_os(FILE) {
        return busy_world().save().unwrap().write_file(file).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("spél.sav");
    let mut writer = Command::new(env::current_exe().unwrap());
    writer.args(["--exact", "saves::references_reach_their_targets_in_a_fresh_process"]);
    assert!(writer.env(FILE, &file).output().unwrap().status.success());

    let mut world = empty_game();
    let bystanders: Vec<_> = world.spawn_batch((0..10).map(|_| (Life(9),))).collect();
    world.restore(&Save::read_file(file).unwrap()).unwrap();
    let [a, b, holder] = ["a", "b", "holder"].map(|name| named(&world, name));
    assert_eq!(*world.get::<Web>(holder).unwrap(), web(a, b, &world));
    assert_eq!(world[world.get::<Web>(holder).unwrap().lives[1]], Life(1));
    assert_eq!(*world.resource::<Throne>().unwrap(), Throne(b));
    assert_eq!(world.checksum().unwrap(), busy_world().checksum().unwrap());
    assert_fails(world.get::<Life>(bystanders[0]), ErrorKind::Dead, &["restore", "saves.rs"]);
}

#[test]
fn what_had_gone_stays_gone_and_as_distinct_as_it_was() {
    let mut world = World::new();
    let [holder, first, second] = [(); 3].map(|()| world.spawn((Life(0),)));
    let mut web = web(first, second, &world);
    for _ in 0..2 {
        web.lives.push(world.reference(holder).unwrap());
        world.recreate(holder, (Life(0),)).unwrap();
    }
    world.insert_one(holder, web).and(world.despawn(first)).and(world.despawn(second)).unwrap();

    let mut other = World::new();
    other.restore(&world.save().unwrap()).unwrap();
    other.spawn_batch((0..100).map(|_| (Life(7),)));
    let Web { list, lives, .. } = other.query_ref::<&Web>().first().unwrap();
    assert!(list[0] == list[2] && list[0] != list[1] && lives[2] != lives[3]);
    assert!(list.iter().all(|&entity| other.state(entity) == EntityState::Dead));
    assert!(lives.iter().all(|&life| other.resolve(life).is_err()));
    assert!(other.is_alive(lives[2].entity()));
}

#[test]
fn each_instance_of_a_prefab_points_within_itself() {
    let mut world = empty_game();
    let [root, a, b, outsider] = [(); 4].map(|()| world.spawn((Life(5),)));
    let king = world.spawn_as("king", ()).unwrap();
    let needs = world.find_relation("Needs").unwrap();
    world.set_parent(a, root).and(world.set_parent(b, root)).and(world.link(a, needs, b)).unwrap();
    world.insert_one(root, web(a, b, &world)).unwrap();
    world.insert_one(a, Throne(outsider)).and(world.insert_one(b, Throne(king))).unwrap();
    let prefab = world.save_prefab(root).unwrap();

    let mut other = empty_game();
    for (world, is_own) in [(&mut world, true), (&mut other, false)] {
        let (needs, mut seen) =
            (world.find_relation("Needs").unwrap(), EntitySet::from_iter([root, a, b]));
        for _ in 0..2 {
            let copy = world.instantiate(&prefab).unwrap();
            let [a, b] = world.children(copy).unwrap().collect::<Vec<_>>()[..] else { panic!() };
            assert!([copy, a, b].into_iter().all(|entity| seen.insert(entity)));
            assert_eq!(*world.get::<Web>(copy).unwrap(), web(a, b, world));
            assert!(world.links(a, needs).unwrap().eq([b]));
            let throne = |entity| world.get::<Throne>(entity).unwrap().0;
            let (far, chosen) = (throne(a), throne(b));
            assert_eq!((far == outsider, world.is_alive(far)), (is_own, is_own));
            assert_eq!(chosen, world.refer("king").unwrap());
            assert_eq!(world.find(world.uid(a).unwrap()), Some(a));
        }
        world.check_invariants();
    }
    assert_fails(world.restore(&prefab), ErrorKind::Invalid, &["prefab"]);
    assert_fails(other.instantiate(&world.save().unwrap()), ErrorKind::Invalid, &["not a prefab"]);
}

#[test]
fn a_prefab_s_timers_count_from_each_instance_s_birth() {
    let mut world = World::new();
    world.define_handler("fade", |world, call: Call| world.despawn(call.subject.entity().unwrap()));
    let spark = world.spawn(());
    world.after_callback(spark, 2.0, Callback::named("fade"), Value::Nil).unwrap();
    let prefab = world.save_prefab(spark).unwrap();
    world.step(10.0).unwrap();
    let copy = world.instantiate(&prefab).unwrap();
    world.step(1.5).unwrap();
    assert!(world.is_alive(copy));
    world.step(0.5).unwrap();
    assert!(world.is_empty());
}

#[test]
fn a_hook_that_ends_a_later_member_of_a_prefab_comes_after_that_one_s_add_hook() {
    let mut world = World::new();
    let (root, child) = (world.spawn((Life(1),)), world.spawn((Life(2),)));
    world.set_parent(child, root).unwrap();
    let prefab = world.save_prefab(root).unwrap();
    world.insert_resource(Vec::<(Cause, u32)>::new());
    let note = |world: &mut World, entity, cause| {
        let life = world.get::<Life>(entity)?.0;
        world.resource_mut::<Vec<(Cause, u32)>>()?.push((cause, life));
        world.children(entity).map(Vec::from_iter)?.into_iter().try_for_each(|it| world.despawn(it))
    };
    world.on_add::<Life>(note);
    world.on_remove::<Life>(note);
    world.instantiate(&prefab).unwrap();
    let expected = [(Cause::Add, 1), (Cause::Add, 2), (Cause::Despawn, 2)];
    assert_eq!(*world.resource::<Vec<(Cause, u32)>>().unwrap(), expected);
}

#[test]
fn hooks_see_a_whole_world_and_cannot_change_it() {
    let mut world = busy_world();
    let (save, checksum) = (world.save().unwrap(), world.checksum().unwrap());
    let log = Arc::new(Mutex::new(Vec::new()));
    for is_adding in [false, true] {
        let log = log.clone();
        let hook = move |world: &mut World, entity, cause| {
            assert_eq!(cause, Cause::Restore);
            assert!(world.resolve(world.get::<Web>(entity)?.lives[0]).is_ok());
            assert_fails(world.try_spawn(()), ErrorKind::Invalid, &["during a restore"]);
            assert!(world.despawn(entity).is_err() && world.insert_one(entity, 1).is_err());
            assert!(world.remove_one::<Life>(entity).is_err() && world.save().is_err());
            log.lock().unwrap().push(if is_adding { "add" } else { "remove" });
            Ok(())
        };
        _ = if is_adding { world.on_add::<Web>(hook) } else { world.on_remove::<Web>(hook) };
    }
    let listener_log = log.clone();
    world
        .on(Scope::World, move |_, _: &Restored| listener_log.lock().unwrap().push("restored"))
        .unwrap();

    world.restore(&save).unwrap();
    assert_eq!(*log.lock().unwrap(), ["remove", "add", "restored"]);
    assert!(world.reports().is_empty() && world.checksum().unwrap() == checksum);
}

#[test]
fn a_save_fails_rather_than_leave_out_what_is_not_transient() {
    #[derive(Reflect)]
    struct NoSerde;
    #[derive(Reflect, Serialize, Deserialize)]
    #[reflect(transient)]
    struct Cache;
    #[derive(Clone)]
    struct Texture;
    struct Socket;

    let mut world = World::new();
    let entity = world.spawn((NoSerde, Cache, Texture, Life(1)));
    world.insert_resource(Socket);
    let (closure, line) = (world.after(entity, 1.0, |_| {}).unwrap(), line!());
    let timer = format!("a timer from {}:{line}", file!());
    let of_the_entity = [
        "NoSerde, since it lacks serde",
        "Texture, since it lacks `Reflect`",
        &timer,
        "mark_transient",
    ];
    assert_fails(world.save(), ErrorKind::Invalid, &of_the_entity);
    assert_fails(world.save(), ErrorKind::Invalid, &["the resource Socket"]);
    assert_fails(world.save_prefab(entity), ErrorKind::Invalid, &of_the_entity);

    world.mark_transient::<NoSerde>();
    world.mark_transient::<Texture>();
    world.mark_transient::<Socket>();
    world.mark_callback_transient(closure);
    let save = world.save().unwrap();
    assert!(save.skipped().is_empty());
    world.insert_resource(Throne(entity));
    world.restore(&save).unwrap();
    assert!(world.components_of(entity).count() == 1 && world.is_active(closure));
    assert!(world.resource::<Socket>().is_ok() && world.resource::<Throne>().is_err());
}

#[test]
fn an_unloaded_entity_s_component_is_not_left_out_either() {
    struct Gold;
    let mut world = World::new();
    let chest = world.spawn((Gold,));
    world.set_level(chest, "vault").and_then(|()| world.unload_level("vault")).unwrap();
    assert_fails(world.save(), ErrorKind::Invalid, &["Gold"]);
    assert_fails(world.snapshot(), ErrorKind::Invalid, &["Gold"]);
}

#[test]
fn queued_events_go_back_with_the_world_unless_they_are_transient() {
    #[derive(Event, Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Hit(Entity);
    #[derive(Event, Serialize, Deserialize, Clone, Debug, PartialEq)]
    struct Sound(u8);
    let game = || {
        let mut world = World::new();
        world.queue_events::<Hit>();
        world.queue_events::<Sound>();
        world.mark_transient::<Sound>();
        world
    };
    let mut world = game();
    let [archer, wolf] = ["archer", "wolf"].map(|id| world.spawn_as(id, ()).unwrap());
    let quiet = world.checksum().unwrap();
    world.emit(archer, Hit(wolf)).and_then(|()| world.emit(wolf, Sound(1))).unwrap();
    assert_ne!(world.checksum().unwrap(), quiet);
    let (save, snapshot) = (world.save().unwrap(), world.snapshot().unwrap());

    for is_by_save in [false, true] {
        world.emit(wolf, Hit(archer)).unwrap();
        if is_by_save { world.restore(&save).map(drop) } else { world.roll_back(&snapshot) }
            .unwrap();
        assert_eq!(world.drain_events().unwrap(), [(archer.into(), Hit(wolf))]);
    }
    assert_eq!(world.drain_events().unwrap(), [(wolf.into(), Sound(1))]);

    let mut other = game();
    other.restore(&save).unwrap();
    let [archer, wolf] = ["archer", "wolf"].map(|id| other.find(id).unwrap());
    assert_eq!(other.drain_events().unwrap(), [(archer.into(), Hit(wolf))]);
    assert_eq!(other.drain_events::<Sound>().unwrap(), []);
}

#[test]
fn the_order_inside_a_hash_map_or_a_hash_set_is_no_part_of_the_checksum() {
    use std::collections::{HashMap, HashSet};
    #[derive(Reflect, Serialize, Deserialize)]
    struct Memory {
        prices: HashMap<String, u32>,
        grudges: HashMap<Entity, u32>,
        #[reflect(skip)]
        visited: HashSet<u32>,
    }
    let checksum = |dearest: u32| {
        let mut world = World::new();
        let foes: Vec<Entity> = (0..40).map(|_| world.spawn(())).collect();
        foes.iter().step_by(2).for_each(|&foe| world.despawn(foe).unwrap());
        world.spawn((Memory {
            prices: (0..40).map(|it| (format!("item {it}"), it.min(dearest))).collect(),
            grudges: foes.into_iter().zip(0..).collect(),
            visited: (0..40).collect(),
        },));
        world.checksum().unwrap()
    };
    assert_eq!(checksum(39), checksum(39));
    assert_ne!(checksum(39), checksum(38));
}

#[test]
fn timers_that_are_code_keep_their_phase_and_do_not_catch_up() {
    let game = || {
        let mut world = World::new();
        world.insert_resource(Vec::<f64>::new());
        world.mark_transient::<Vec<f64>>();
        let note = |world: &mut World| {
            let now = world.time();
            world.resource_mut::<Vec<f64>>().map(|times| times.push(now))
        };
        world.every(Scope::World, 4.0, note).and(world.after(Scope::World, 1.0, note)).unwrap();
        world
    };
    let (mut first, mut second) = (game(), game());
    (0..10).for_each(|_| first.step(1.0).unwrap());
    let save = first.save().unwrap();
    (0..10).for_each(|_| first.step(1.0).unwrap());
    for world in [&mut first, &mut second] {
        world.restore(&save).unwrap();
        world.resource_mut::<Vec<f64>>().unwrap().clear();
        (0..7).for_each(|_| world.step(1.0).unwrap());
        assert_eq!(*world.resource::<Vec<f64>>().unwrap(), [12.0, 16.0]);
    }
}

#[test]
fn a_named_task_starts_over_and_one_that_is_code_is_told_of_a_death() {
    let mut world = World::new();
    world.insert_resource(Vec::<String>::new());
    world.mark_transient::<Vec<String>>();
    let note = |world: &mut World, wake: Wake| {
        world.resource_mut::<Vec<String>>().map(|it| it.push(format!("{wake:?}")))
    };
    world.define_task("idle", move |_, _| {
        Ok(move |world: &mut World, wake: Wake| note(world, wake).and(Wait::seconds(9.0)))
    });
    world.task_named(Scope::World, "idle", Value::Nil).unwrap();
    let save = world.save().unwrap();
    let later = world.spawn(());
    let waiting = move |world: &mut World, wake: Wake| match wake {
        Wake::Start => Wait::event(later, "never", None),
        _ => note(world, wake).map(|()| Wait::DONE),
    };
    world.task(Scope::World, waiting).unwrap();

    world.restore(&save).unwrap();
    assert_eq!(*world.resource::<Vec<String>>().unwrap(), ["Start", "Dead", "Start"]);
    world.check_invariants();
}

#[test]
fn a_strong_counts_again_when_its_entity_comes_back() {
    let mut world = World::new();
    let texture = world.spawn(());
    let (strong, save) = (world.share(texture).unwrap(), world.save().unwrap());
    world.despawn(texture).and(world.restore(&save).map(drop)).and(world.step(1.0)).unwrap();
    assert!(world.is_alive(texture));
    drop(strong);
    world.restore(&save).map(drop).and(world.step(1.0)).unwrap();
    assert!(world.is_empty());
}

#[test]
fn commands_from_before_a_restore_spawn_nothing_after_it() {
    let mut world = empty_game();
    let (save, mut commands) = (world.save().unwrap(), world.commands());
    let promised = commands.spawn((Life(1),));
    world.restore(&save).map(drop).and(world.apply(commands)).unwrap();
    assert!(world.state(promised) == EntityState::Dead && world.reports().len() == 1);
    assert!((0..200).all(|_| world.spawn(()) != promised));
}

#[test]
fn inside_a_callback_a_save_must_be_deferred_and_cannot_go_round_for_ever() {
    let mut world = empty_game();
    let save = world.save().unwrap();
    world.add_system("early", |world: &mut World| {
        assert_fails(world.save(), ErrorKind::Invalid, &["inside a tick"]);
        world.defer(|world| world.save().map(|save| _ = world.insert_resource(save)))
    });
    world.add_system("late", |world: &mut World| _ = world.spawn(()));
    world.step(1.0).unwrap();
    let deferred = world.remove_resource::<Save>().unwrap();
    world.restore(&deferred).unwrap();
    assert_eq!((world.len(), world.reports().len()), (1, 0));

    let again = move |world: &mut World, _: &Restored| {
        (0..2).try_for_each(|_| {
            let save = save.clone();
            world.defer(move |world| world.restore(&save).map(drop))
        })
    };
    world.on(Scope::World, again).and_then(|_| world.restore(&deferred)).unwrap();
    assert_eq!(world.reports()[0].error.kind(), ErrorKind::Limit);
}

#[test]
fn all_that_serde_can_say_comes_back() {
    #[derive(Serialize, Deserialize, Debug, PartialEq, Clone)]
    #[serde(untagged)]
    enum Loose {
        Who(Entity),
        Pair { left: Option<Option<()>>, right: char },
    }
    #[derive(Serialize, Deserialize, Debug, PartialEq, Clone)]
    #[serde(tag = "kind")]
    enum Tagged {
        Only { target: Entity },
    }
    #[derive(Serialize, Deserialize, Debug, PartialEq, Clone, Default)]
    struct Oddities {
        loose: Vec<Loose>,
        tagged: Option<Tagged>,
        #[serde(flatten)]
        rest: BTreeMap<String, i64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        sometimes: Option<u8>,
    }
    #[derive(Reflect, Serialize, Deserialize, Debug, PartialEq, Clone)]
    struct Odd {
        #[reflect(skip)]
        oddities: Oddities,
        #[reflect(skip)]
        numbers: (u128, i128, std::time::Duration),
        nothing: Option<Option<Option<u8>>>,
    }

    let mut world = World::new();
    let who = world.spawn(());
    let oddities = Oddities {
        loose: vec![Loose::Who(who), Loose::Pair { left: Some(None), right: 'é' }],
        tagged: Some(Tagged::Only { target: who }),
        rest: BTreeMap::from([("least".to_owned(), i64::MIN)]),
        sometimes: None,
    };
    let odd = Odd {
        oddities,
        numbers: (u128::MAX, i128::MIN, std::time::Duration::MAX),
        nothing: Some(Some(None)),
    };
    world.insert_one(who, odd.clone()).unwrap();
    let save = world.save().unwrap();
    world.restore(&save).unwrap();
    assert_eq!(*world.get::<Odd>(who).unwrap(), odd);
}

#[test]
fn whatever_nests_shallowly_enough_to_be_saved_can_be_restored() {
    let mut world = World::new();
    let nest = |depth| (0..depth).fold(Errand::Rest, |inner, _| Errand::Escort(Box::new(inner)));
    let entity = world.spawn((nest(128),));
    let save = world.save().unwrap();
    world.restore(&save).and_then(|_| world.insert_one(entity, nest(129))).unwrap();
    assert_fails(world.save(), ErrorKind::Limit, &["Errand", "128"]);
}

#[test]
fn a_failing_writer_is_an_error_and_leaves_the_earlier_file_whole() {
    let save = busy_world().save().unwrap();
    for room in [0, 1, save.bytes().len() - 1] {
        assert_fails(save.write_to(&mut vec![0; room][..]), ErrorKind::Io, &["cannot write"]);
    }
    let mut whole = Vec::new();
    save.write_to(io::BufWriter::new(&mut whole)).unwrap();
    assert_eq!(whole, save.bytes());

    let folder = tempfile::tempdir().unwrap();
    assert_fails(save.write_file(folder.path()), ErrorKind::Io, &["not a file"]);
    assert_fails(save.write_file(folder.path().join("no/such")), ErrorKind::Io, &["no/such"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn a_save_waits_for_a_reader_of_the_earlier_one() {
    let (folder, save) = (tempfile::tempdir().unwrap(), World::new().save().unwrap());
    let path = folder.path().join("slot");
    fs::write(&path, "earlier").unwrap();
    let mut options = fs::OpenOptions::new();
    // As a scanner does, it lets nobody replace the file meanwhile.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    let reader = options.read(true).open(&path).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(100));
            drop(reader);
        });
        save.write_file(&path).unwrap();
    });
    assert_eq!(fs::read(&path).unwrap(), save.bytes());
}

#[test]
fn a_folder_lists_its_saves_and_keeps_names_inside() {
    let root = tempfile::tempdir().unwrap();
    let (folder, save) = (SaveFolder::new(root.path().join("saves")), World::new().save().unwrap());
    assert!(folder.list().unwrap().is_empty());
    for name in ["slot 2.sav", "Åsa's game", "slot 2.sav"] {
        folder.write(name, &save).unwrap();
    }
    for name in
        ["", "..", "../x", "a/b", "a\\b", "C:x", ".hidden", "NUL.sav", "CON", "a.", "a ", "a\0"]
    {
        assert_fails(folder.write(name, &save), ErrorKind::Invalid, &["plain file name"]);
    }
    let names = || folder.list().unwrap().into_iter().map(|entry| entry.name).collect::<Vec<_>>();
    assert_eq!(names(), ["slot 2.sav", "Åsa's game"]);
    assert!(folder.delete("slot 2.sav").unwrap() && !folder.delete("slot 2.sav").unwrap());
    assert_eq!(folder.read(&names()[0]).unwrap().bytes(), save.bytes());
}

#[test]
fn links_keep_their_order_at_both_ends_and_released_entities_die_in_one_order() {
    let deaths = |is_restored: bool| {
        let mut world = empty_game();
        let needs = world.find_relation("Needs").unwrap();
        let [hub, a, b, c, d] = [0, 1, 2, 3, 4].map(|number| world.spawn((Life(number),)));
        world.link(b, needs, hub).and(world.link(a, needs, hub)).unwrap();
        [c, d].into_iter().for_each(|held| world.hold(Scope::World, held).unwrap());
        [d, c].into_iter().for_each(|held| _ = world.release(Scope::World, held));
        if is_restored {
            world.save().and_then(|save| world.restore(&save)).unwrap();
        }
        world.queue_events::<undangle::Despawn>();
        world.step(1.0).and(world.despawn(hub)).unwrap();
        let order =
            world.drain_events::<undangle::Despawn>().unwrap().into_iter().map(|(who, _)| who);
        order.eq([c, d, hub, b, a].map(Scope::Entity))
    };
    assert!(deaths(false) && deaths(true));
}

#[test]
fn a_prefab_says_nothing_of_the_random_generator() {
    let mut world = World::new();
    let root = world.spawn(());
    let before = world.save_prefab(root).unwrap();
    world.rng().range(1..=6);
    assert_eq!(world.save_prefab(root).unwrap().bytes(), before.bytes());
}

#[test]
fn a_save_removes_what_crashed_saves_have_left_in_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let an_hour_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3600);
    for name in [".saving-aB3dE9", ".saving-plans.txt", "older"] {
        std::fs::File::create(folder.path().join(name)).unwrap().set_modified(an_hour_ago).unwrap();
    }
    std::fs::write(folder.path().join(".saving-inWork"), "").unwrap();
    World::new().save().unwrap().write_file(folder.path().join("newer")).unwrap();

    let files = std::fs::read_dir(folder.path()).unwrap();
    let mut left: Vec<_> = files.map(|file| file.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".saving-inWork", ".saving-plans.txt", "newer", "older"]);
}

#[test]
fn any_value_that_a_link_can_be_saved_with_comes_back() {
    use undangle::reflect::Value;

    let mut world = World::new();
    let marks = world.define_relation("Marks", undangle::OnTargetDeath::Unlink).unwrap();
    let (source, target) = (world.spawn(()), world.spawn(()));
    let data = Value::List(vec![Value::Bytes(vec![255]), Value::Some(Box::new(Value::Nil))]);
    world.link_with_value(source, marks, target, data.clone()).unwrap();
    let save = world.save().unwrap();
    world.restore(&save).unwrap();
    assert_eq!(world.link_data::<Value>(source, marks, target).unwrap(), data);
}

#[test]
fn a_tick_that_a_panic_cuts_short_is_not_saved_later() {
    let (mut world, (sender, saved)) = (World::new(), std::sync::mpsc::channel());
    world.add_system("autosave", move |world: &mut World| {
        let sender = sender.clone();
        world.defer(move |world| _ = sender.send(world.tick())).unwrap();
        assert_ne!(world.tick(), 1, "a bug");
    });
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.step(1.0))).is_err());
    world.step(1.0).unwrap();
    assert_eq!(Vec::from_iter(saved.try_iter()), [2]);
}

#[test]
fn drawing_neither_changes_a_game_state_nor_leaves_work_for_later() {
    let mut world = World::new();
    world.define_game_states_named("Sky", vec!["Day".into(), "Night".into()]).unwrap();
    world.while_drawing(|world| world.set_game_state_named("Sky", "Night")).unwrap();
    let deferred = world.while_drawing(|world| world.defer(|_| {}));
    assert_fails(deferred, ErrorKind::Invalid, &["inside drawing"]);
    world.step(1.0).unwrap();
    assert_eq!(world.game_state_named("Sky").unwrap(), "Day");
}
