//! A map's levels in a world.

use serde::Deserialize;
use undangle::prelude::*;
use undangle::{EntityState, ErrorKind};
use undangle_maps::{Fields, Level, Placed};

use crate::support::*;

const LEVER: &str = "00000000-0000-1000-8000-00000000000a";
const GATE: &str = "00000000-0000-1000-8000-00000000000b";

/// Makes a world with a map, whose warnings it keeps as a transient resource.
fn world_with(folder: &Folder, path: &str) -> World {
    let (mut world, (sender, warnings)) = (World::new(), std::sync::mpsc::channel());
    world.set_warning_handler(move |warning| _ = sender.send(warning.to_owned()));
    folder.read(path).unwrap().add_to(&mut world).unwrap();
    world.mark_transient::<Vec<String>>();
    world.insert_resource(Vec::from_iter(warnings.try_iter()));
    world
}

fn refer(world: &mut World, uid: &str) -> Entity {
    world.refer(uid).unwrap()
}

#[test]
fn fields_are_read_as_a_serde_type_with_their_references() {
    #[derive(Deserialize, Debug, PartialEq)]
    enum Word {
        Iron,
        Key,
    }
    #[derive(Deserialize, Debug)]
    struct Lever {
        uses: i8,
        delay: f32,
        metal: Word,
        loot: Vec<Option<Word>>,
        owner: Option<Entity>,
        opens: [Entity; 2],
    }
    #[derive(Deserialize, Debug)]
    struct Counted {
        #[serde(rename = "uses")]
        _uses: u8,
    }

    let mut world = world_with(&Folder::new(), KEEP);
    world.load_level("Hall").unwrap();
    let (lever, gate) = (refer(&mut world, LEVER), refer(&mut world, GATE));
    let fields = world.get::<Fields>(lever).unwrap();
    let read: Lever = fields.read().unwrap();
    assert_eq!((read.uses, read.delay, read.metal, read.owner), (-3, 2.0, Word::Iron, None));
    assert_eq!((&*read.loot, read.opens[0]), (&[Some(Word::Key), None][..], gate));
    let error = fields.read::<Counted>().unwrap_err().to_string();
    assert!(error.contains("uses") && error.contains("-3"), "{error}");

    assert_eq!(read.opens.map(|it| world.state(it)), [EntityState::Unloaded, EntityState::Dead]);
    world.load_level("Crypt").unwrap();
    assert_eq!(world.get::<Placed>(read.opens[0]).unwrap().kind, "Gate");
}

#[test]
fn a_broken_link_is_one_warning_that_names_its_level_object_and_field() {
    let world = world_with(&Folder::new(), KEEP);
    let [warning] = &world.resource::<Vec<String>>().unwrap()[..] else { panic!("not one") };
    for piece in ["Hall", "Lever", "opens", "00ff"] {
        assert!(warning.contains(piece), "{warning}");
    }
}

#[test]
fn a_map_that_clashes_defines_nothing() {
    let mut world = world_with(&Folder::new(), KEEP);
    let other = Folder::new().edit(KEEP, "Hall", "Attic");
    let error = other.read(KEEP).unwrap().add_to(&mut world).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Duplicate);
    assert!(world.levels().eq(["Crypt", "Hall"]));
}

#[test]
fn a_save_loads_after_the_designer_has_added_and_removed_objects() {
    const CHEST: &str = "00000000-0000-1000-8000-00000000000c";
    for is_crypt_loaded in [false, true] {
        let mut old = world_with(&Folder::new(), KEEP);
        old.load_level("Hall").and(old.load_level("Crypt")).unwrap();
        if !is_crypt_loaded {
            old.unload_level("Crypt").unwrap();
        }
        let save = old.save().unwrap();

        let edited = Folder::new().edit(CRYPT, GATE, CHEST).edit(CRYPT, "Gate", "Chest");
        let mut new = world_with(&edited, KEEP);
        new.restore(&save).unwrap();
        let [lever, gate, chest] = [LEVER, GATE, CHEST].map(|uid| refer(&mut new, uid));
        assert_eq!(new.is_alive(chest), is_crypt_loaded);

        // What the save holds is kept, since the game may have built on it, until a reset.
        new.load_level("Crypt").unwrap();
        assert_eq!([lever, gate, chest].map(|it| new.is_alive(it)), [true; 3]);
        new.reset_level("Crypt").unwrap();
        assert_eq!([lever, gate, chest].map(|it| new.is_alive(it)), [true, false, true]);
        new.check_invariants();
    }
}

#[test]
fn a_map_may_be_added_after_the_restore_that_needs_it() {
    let mut old = world_with(&Folder::new(), KEEP);
    old.load_level("Hall").and(old.load_level("Crypt")).unwrap();
    let gate = refer(&mut old, GATE);
    old.despawn(gate).unwrap();

    let mut new = World::new();
    new.set_warning_handler(|_| {});
    new.restore(&old.save().unwrap()).unwrap();
    Folder::new().read(KEEP).unwrap().add_to(&mut new).unwrap();
    new.load_level("Crypt").unwrap();
    assert_eq!((new.len(), new.checksum().unwrap()), (1, old.checksum().unwrap()));
    new.reset_level("Crypt").unwrap();
    assert_eq!(new.len(), 2);
}

#[test]
fn a_level_is_found_in_any_map_of_a_world_and_through_a_restore() {
    let (folder, mut world) = (Folder::new(), World::new());
    world.set_warning_handler(|_| {});
    assert_eq!(Level::find(&world, "Hall").unwrap_err().kind(), ErrorKind::UnknownName);
    for path in [KEEP, YARD] {
        folder.read(path).unwrap().add_to(&mut world).unwrap();
    }

    let save = world.save().unwrap();
    assert!(save.skipped().is_empty(), "{:?}", save.skipped());
    world.restore(&save).unwrap();
    let walls = Level::find(&world, "Hall").unwrap().layer("Walls").unwrap();
    assert_eq!(walls.get(2, 1), Some(2));
    assert_eq!(Level::find(&world, "yard").unwrap().width, 48.0);
    let misspelt = Level::find(&world, "Cript").unwrap_err().to_string();
    assert!(misspelt.contains("Cript") && misspelt.contains("Crypt"), "{misspelt}");
}

#[test]
fn a_world_with_maps_saves_and_rolls_back_whole() {
    let mut world = world_with(&Folder::new(), KEEP);
    Folder::new().read(YARD).unwrap().add_to(&mut world).unwrap();
    for level in ["Hall", "Crypt", "yard"] {
        world.load_level(level).unwrap();
    }
    world.unload_level("Crypt").unwrap();
    let (save, snapshot) = (world.save().unwrap(), world.snapshot().unwrap());
    assert_eq!([save.skipped(), snapshot.skipped()], [&[] as &[String]; 2]);

    let checksum = world.checksum().unwrap();
    world.unload_level("yard").unwrap();
    world.roll_back(&snapshot).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    assert!(Level::find(&world, "yard").is_ok());
}
