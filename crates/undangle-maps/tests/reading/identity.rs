//! What saves know levels and objects by. `edits` tries the same at random.

use undangle::prelude::*;
use undangle::{Result, Save, Uid};
use undangle_maps::{Map, Placed};

use crate::support::*;

fn with_objects(objects: &str) -> String {
    tmx(&format!("<objectgroup>{objects}</objectgroup>"))
}

/// Makes a world with one map, which has these objects.
fn world_with(path: &str, objects: &str) -> World {
    let mut world = quiet_world();
    Folder::new().with(path, with_objects(objects)).read(path).unwrap().add_to(&mut world).unwrap();
    world
}

/// Saves a game in the level "in" of that map, in which the first object has been named.
fn saved(path: &str, objects: &str) -> Save {
    let mut world = world_with(path, objects);
    world.load_level("in").unwrap();
    let first = world.query::<(Entity, &Placed)>().into_iter().next().unwrap().0;
    world.set_name(first, "friend").unwrap();
    world.save().unwrap()
}

/// Restores a save, and lists the kind of each object, with a star for the one that was named.
fn restored(mut world: World, save: &Save) -> Result<Vec<String>> {
    world.restore(save)?;
    let objects: Vec<_> = world.query_ref::<(Entity, &Placed)>().into_iter().collect();
    let star = |entity| if world.name(entity).unwrap().is_some() { "*" } else { "" };
    let mut kinds: Vec<_> =
        objects.iter().map(|&(it, placed)| placed.kind.clone() + star(it)).collect();
    kinds.sort();
    Ok(kinds)
}

#[test]
fn what_saves_hold_is_made_the_same_in_every_release() {
    let map = read_tmx(with_objects(r#"<object type="Well" x="3"/><object id="7"/>"#)).unwrap();
    let uids = map.levels()[0].objects.iter().map(|object| object.uid);
    assert_eq!(
        Vec::from_iter(uids),
        [Uid::from("7ebf5dfe-0074-5e9e-91bc-d0893287144f"), Uid::named("m/m/7")]
    );
}

#[test]
fn objects_without_ids_are_found_after_an_insertion_and_once_tiled_has_numbered_them() {
    let save = saved("in.tmx", r#"<object type="Chest"/><object type="Well"/>"#);
    for edited in [
        r#"<object type="Barrel"/><object type="Chest"/><object type="Well"/>"#,
        r#"<object id="1" type="Barrel"/><object id="2" type="Chest"/><object id="3" type="Well"/>"#,
    ] {
        assert_eq!(
            restored(world_with("in.tmx", edited), &save).unwrap(),
            ["Barrel", "Chest*", "Well"]
        );
    }
}

#[test]
fn another_map_under_the_same_name_is_refused_unless_a_migration_vouches_for_it() {
    let save = saved("town/in.tmx", r#"<object id="1" type="Baker"/>"#);
    for (path, objects) in [
        ("cave/in.tmx", r#"<object id="1" type="Baker" x="1"/>"#),
        ("town/in.tmx", r#"<object id="1" type="Bat" x="1"/>"#),
    ] {
        let error = restored(world_with(path, objects), &save).unwrap_err().to_string();
        assert!(
            ["town/in.tmx", path, "rename_level"].iter().all(|it| error.contains(it)),
            "{error}"
        );

        let mut world = world_with(path, objects);
        world.add_migration(1, |_, save| save.rename_level("in", "in"));
        assert_eq!(restored(world, &save).unwrap(), ["Baker*"]);
    }
}

#[test]
fn a_map_is_known_again_in_another_folder_or_another_format() {
    let baker = r#"<object id="1" type="Baker"/>"#;
    let save = saved("town/in.tmx", baker);
    for (path, objects) in
        [("maps/town/in.tmx", baker), ("town/in.xml", r#"<object id="1" type="Cook"/>"#)]
    {
        assert_eq!(restored(world_with(path, objects), &save).unwrap(), ["Baker*"]);
    }
}

#[test]
fn a_map_beside_the_program_is_saved_without_the_program_s_folder() {
    let program = std::env::current_exe().unwrap();
    let folder = tempfile::tempdir_in(program.parent().unwrap()).unwrap();
    std::fs::write(folder.path().join("in.tmx"), with_objects(r#"<object id="1"/>"#)).unwrap();
    let mut world = World::new();
    Map::open(folder.path().join("in.tmx")).unwrap().add_to(&mut world).unwrap();
    world.load_level("in").unwrap();

    let path = format!("{}/in.tmx", folder.path().file_name().unwrap().display());
    let elsewhere = world_with(&path, r#"<object id="1" x="5"/>"#);
    assert_eq!(restored(elsewhere, &world.save().unwrap()).unwrap().len(), 1);
}

#[test]
fn where_a_map_lies_is_no_part_of_a_checksum() {
    let [first, second] = ["a/in.tmx", "b/in.tmx"].map(|path| {
        let mut world = World::with_seed(1);
        let folder = Folder::new().with(path, with_objects("<object/>"));
        folder.read(path).unwrap().add_to(&mut world).unwrap();
        world.load_level("in").and_then(|()| world.checksum()).unwrap()
    });
    assert_eq!(first, second);
}

#[test]
fn a_migration_s_new_name_for_an_ldtk_level_is_not_applied_twice() {
    let mut old = quiet_world();
    Folder::new().read(KEEP).unwrap().add_to(&mut old).unwrap();
    old.load_level("Hall").unwrap();

    let swapped =
        Folder::new().edit(KEEP, "\"Crypt\"", "\"Cellar\"").edit(KEEP, "\"Hall\"", "\"Crypt\"");
    let mut new = quiet_world();
    swapped.read(KEEP).unwrap().add_to(&mut new).unwrap();
    new.add_migration(1, |_, save| {
        save.rename_level("Crypt", "Cellar").and(save.rename_level("Hall", "Crypt"))
    });
    new.restore(&old.save().unwrap()).unwrap();
    assert_eq!(["Crypt", "Cellar"].map(|it| new.is_level_loaded(it)), [true, false]);
    assert!(new.levels().eq(["Cellar", "Crypt"]));
}
