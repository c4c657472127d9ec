//! Tiled's worlds.

use undangle::ErrorKind;
use undangle_maps::{Direction, Map};

use crate::support::*;

fn places(map: &Map) -> Vec<(&str, f64, f64)> {
    map.levels().iter().map(|level| (&*level.name, level.x, level.y)).collect()
}

#[test]
fn listed_maps_and_those_of_patterns_are_levels_in_their_places() {
    let dune = Folder::new().text(DUNE).to_owned();
    let folder = Folder::new()
        .with("maps/coast/dune_-1_-1.json", &*dune)
        .with("maps/coast/dune_2_2.json.bak", dune);
    let coast = folder.read(COAST).unwrap();
    let expected = [("pier", 0.0, 8.0), ("dune_-1_-1", -32.0, -28.0), ("dune_1_0", 32.0, 4.0)];
    assert_eq!(places(&coast), expected);
    assert_eq!(coast.levels()[0].objects, folder.level(PIER).objects);
}

#[test]
fn maps_that_touch_are_neighbours() {
    let entry = |(name, x, y)| format!(r#"{{"fileName": "{name}.tmx", "x": {x}, "y": {y}}}"#);
    let maps = [("a", 0, 0), ("b", 32, 8), ("c", -32, -16), ("d", 8, 15), ("far", 0, 100)];
    let mut folder =
        Folder::new().with("w.world", format!(r#"{{"maps": [{}]}}"#, maps.map(entry).join(",")));
    for (name, ..) in maps {
        folder = folder.with(&format!("{name}.tmx"), tmx(""));
    }
    let world = folder.read("w.world").unwrap();
    let of = |name| {
        Vec::from_iter(
            world.level(name).unwrap().neighbours.iter().map(|it| (&*it.level, it.direction)),
        )
    };
    assert_eq!(
        of("a"),
        [("b", Direction::East), ("c", Direction::NorthWest), ("d", Direction::Overlapping)]
    );
    assert_eq!((of("c"), of("far")), (vec![("a", Direction::SouthEast)], vec![]));
}

#[test]
fn maps_of_one_name_are_called_by_their_paths() {
    let world = r#"{"maps": [{"fileName": "town/in.tmx"}, {"fileName": "../cave/in.tmx"}, {"fileName": "./town/in.tmx", "x": 9}]}"#;
    let map = tmx(r#"<objectgroup><object id="1"/></objectgroup>"#);
    let folder = Folder::new()
        .with("w/w.world", world)
        .with("w/town/in.tmx", &*map)
        .with("cave/in.tmx", map);
    assert_eq!(
        places(&folder.read("w/w.world").unwrap()),
        [("town/in", 0.0, 0.0), ("../cave/in", 0.0, 0.0)]
    );
}

#[test]
fn a_faulty_world_is_refused_with_the_cause() {
    let edited = |old, new| Folder::new().edit(COAST, old, new).read(COAST);
    fails(edited("pier.tmj", "gone.tmx"), ErrorKind::Io, &[COAST, "gone.tmx"]);
    fails(edited("pier.tmj", "coast.world"), ErrorKind::Invalid, &[COAST, "expected Tiled's map"]);
    fails(edited("dune_(", "dune_(?:"), ErrorKind::Invalid, &[COAST, "capture two numbers"]);
    fails(edited("dune_(", "dune_(("), ErrorKind::Invalid, &[COAST, "the pattern"]);
    fails(edited("dune_(", "(?:a{999}){999}("), ErrorKind::Invalid, &[COAST, "size limit"]);
    fails(edited("dune_(", "(dune_"), ErrorKind::Invalid, &[COAST, "dune_1_0.json is no number"]);
    fails(Folder::new().with(COAST, "{}").read(COAST), ErrorKind::Invalid, &["not a Tiled world"]);

    let folder = Folder::new();
    let without_listing = Map::read(COAST, "", &|path| folder.load(path));
    fails(without_listing, ErrorKind::Io, &[COAST, "Map::read_from"]);
}
