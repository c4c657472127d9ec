//! A new version of a map in a running game.

use std::sync::Arc;

use undangle::prelude::*;
use undangle::reflect::Value;
use undangle::{EntityState, ObjectEdited};
use undangle_maps::{Fields, Level, Map, Placed};

use crate::support::*;

struct Game {
    world: World,
    map: Arc<Map>,
    /// The yard's, as it was first.
    objects: Vec<Entity>,
}

impl Game {
    fn new() -> Self {
        let mut world = quiet_world();
        let map = Folder::new().read(YARD).unwrap().add_to(&mut world).unwrap();
        world.load_level("yard").unwrap();
        world.queue_events::<ObjectEdited>();
        let objects =
            map.levels()[0].objects.iter().map(|it| world.find(it.uid).unwrap()).collect();
        Self { world, map, objects }
    }

    fn replace(&mut self, folder: &Folder) {
        self.map = folder.read(YARD).unwrap().replace(&self.map, &mut self.world).unwrap();
        self.world.check_invariants();
    }

    fn edited(&mut self) -> Vec<Scope> {
        self.world.drain_events::<ObjectEdited>().unwrap().into_iter().map(|(it, _)| it).collect()
    }
}

#[test]
fn an_edited_object_gets_the_designer_s_changes_and_keeps_play_s() {
    let edited = Folder::new()
        .edit(YARD, r#"name="Größe 城" type="Lever" x="0.1""#, r#"name="pull" type="Lever" x="7""#)
        .edit(YARD, r#"value="-3""#, r#"value="5""#)
        .edit(YARD, r#"name="tint""#, r#"name="dye""#);
    for is_unloaded in [false, true] {
        let mut game = Game::new();
        let lever = game.objects[0];
        game.world.insert(lever, (String::from("of the game"),)).unwrap();
        game.world.mark_transient::<String>();
        game.world.get_mut::<Fields>(lever).unwrap().0.insert("delay".into(), Value::Int(9));
        if is_unloaded {
            game.world.unload_level("yard").unwrap();
        }
        game.replace(&edited);
        if is_unloaded {
            assert_eq!((game.world.state(lever), game.edited()), (EntityState::Unloaded, vec![]));
        }
        game.world.load_level("yard").unwrap();

        assert_eq!(game.edited(), [lever.into()]);
        let (world, Fields(fields)) = (&game.world, game.world.get(lever).unwrap());
        assert_eq!(
            (world.get::<Placed>(lever).unwrap().x, world.name(lever).unwrap()),
            (7.0, Some("pull"))
        );
        assert_eq!([&fields["uses"], &fields["delay"]], [&Value::Int(5), &Value::Int(9)]);
        assert!(
            fields.contains_key("dye")
                && !fields.contains_key("tint")
                && world.has::<String>(lever)
        );
    }
}

#[test]
fn objects_come_and_go_and_a_deletion_can_be_undone() {
    let mut game = Game::new();
    let (killed, deleted) = (game.objects[0], game.objects[3]);
    game.world.despawn(killed).unwrap();
    game.replace(&Folder::new().edit(YARD, r#"<object id="4""#, r#"<object id="40""#));
    assert_eq!([killed, deleted].map(|it| game.world.state(it)), [EntityState::Dead; 2]);
    assert!(game.world.find(game.map.levels()[0].objects[3].uid).is_some());

    game.replace(&Folder::new());
    assert_eq!((game.world.is_alive(deleted), game.world.len(), game.edited()), (true, 4, vec![]));
}

#[test]
fn a_replacement_that_is_cancelled_or_refused_changes_nothing() {
    let Game { mut world, map, .. } = Game::new();
    let (checksum, wider) =
        (world.checksum().unwrap(), Folder::new().edit(YARD, r#"width="3""#, r#"width="9""#));
    let replacement = wider.read(YARD).unwrap().begin_replacing(&map, &mut world).unwrap();
    assert_eq!(Level::find(&world, "yard").unwrap().width, 144.0);
    replacement.cancel(&mut world).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);

    world.add_system("edit", move |world: &mut World| {
        let error = wider.read(YARD).unwrap().replace(&map, world).unwrap_err();
        assert!(error.to_string().contains("inside a tick"), "{error}");
    });
    world.step(1.0).unwrap();
    assert_eq!(Level::find(&world, "yard").unwrap().width, 48.0);
}

#[test]
fn a_snapshot_from_before_a_level_was_renamed_follows_it() {
    let mut world = quiet_world();
    let map = Folder::new().read(KEEP).unwrap().add_to(&mut world).unwrap();
    world.load_level("Hall").unwrap();
    let (snapshot, lever) =
        (world.snapshot().unwrap(), world.find(map.levels()[0].objects[0].uid).unwrap());

    let renamed =
        Folder::new().edit(KEEP, "\"Crypt\"", "\"Cellar\"").edit(KEEP, "\"Hall\"", "\"Crypt\"");
    renamed.read(KEEP).unwrap().replace(&map, &mut world).unwrap();
    world.roll_back(&snapshot).unwrap();
    assert!(world.levels().eq(["Cellar", "Crypt"]));
    assert_eq!(
        [world.level(lever).unwrap().unwrap(), &world.get::<Placed>(lever).unwrap().level],
        ["Crypt"; 2]
    );
    world.check_invariants();
}
