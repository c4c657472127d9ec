//! LDtk projects.

use serde_json::json;
use undangle::ErrorKind;
use undangle_maps::{Direction, LayerKind, Property};

use crate::support::*;

const LEVER: &str = "00000000-0000-1000-8000-00000000000a";
const GATE: &str = "00000000-0000-1000-8000-00000000000b";
const DELETED: &str = "00000000-0000-1000-8000-0000000000ff";

#[test]
fn a_level_has_its_place_fields_and_neighbours() {
    let map = Folder::new().read(KEEP).unwrap();
    let hall = map.level("Hall").unwrap();
    assert_eq!((map.name(), map.levels().len()), ("keep", 2));
    assert_eq!([hall.x, hall.y, hall.width, hall.height], [-32.0, 16.0, 48.0, 32.0]);
    assert_eq!(hall.fields.get("music"), Some(&text("Größe 城")));
    let neighbours: Vec<_> = hall.neighbours.iter().map(|n| (&*n.level, n.direction)).collect();
    assert_eq!(neighbours, [("Crypt", Direction::SouthEast)]);
    assert!(map.level("hall").is_none());
}

#[test]
fn an_entity_is_placed_as_the_file_says_under_its_iid() {
    let map = Folder::new().read(KEEP).unwrap();
    let (hall, lever) = map.find_object(LEVER.into()).unwrap();
    assert_eq!((&*lever.kind, &lever.name), ("Lever", &None));
    assert_eq!([lever.x, lever.y, lever.width, lever.height], [24.0, 32.0, 16.0, 8.0]);
    assert_eq!([lever.pivot_x, lever.pivot_y], [0.5, 1.0]);
    assert_eq!(hall.layers[lever.layer].name, "Things");
}

#[test]
fn every_type_of_field_is_read() {
    let map = Folder::new().read(KEEP).unwrap();
    let fields = &map.levels()[0].objects[0].fields;
    for (name, value) in [
        ("uses", Property::Int(-3)),
        ("delay", Property::Float(2.0)),
        ("stuck", Property::Bool(true)),
        ("sign", text("a\nb")),
        ("tint", text("#FF8800")),
        ("sound", text("maps/clank.ogg")),
        ("metal", text("Iron")),
        ("loot", Property::List(vec![text("Key"), Property::Null])),
        ("owner", Property::Null),
        (
            "opens",
            Property::List(vec![Property::Link(GATE.into()), Property::Link(DELETED.into())]),
        ),
    ] {
        assert_eq!(fields.get(name), Some(&value), "{name}");
    }
    let aim: Vec<_> = record(fields, "aim").iter().collect();
    assert_eq!(aim, [("cx", &Property::Int(2)), ("cy", &Property::Int(1))]);
    let part = ["x", "y", "width", "height"].map(|name| record(fields, "icon").get(name).cloned());
    assert_eq!(part, [8, 0, 8, 8].map(|number| Some(Property::Int(number))));
    assert_eq!(record(fields, "icon").get("image"), Some(&text("art/stone.png")));
    let of_unknown_type =
        Property::List(vec![Property::Int(1), Property::Float(0.5), Property::Bool(false)]);
    assert_eq!(record(fields, "later").get("at"), Some(&of_unknown_type));
    assert!(fields.iter().map(|(name, _)| name).is_sorted());
}

#[test]
fn links_cross_files_and_a_broken_one_is_listed() {
    let map = Folder::new().read(KEEP).unwrap();
    assert_eq!(map.find_object(GATE.into()).unwrap().0.name, "Crypt");
    assert_eq!(map.reference_count(), 3);
    let [broken] = map.broken_links()[..] else { panic!() };
    assert_eq!((broken.object.unwrap().uid, broken.target), (LEVER.into(), DELETED.into()));
    let place = r#"level "Hall": Lever at (24, 32): field "opens""#;
    assert_eq!(broken.to_string(), format!("{place} links to {DELETED}, which is not in the map"));
}

#[test]
fn layers_come_hindmost_first_with_cells_and_tiles() {
    let map = Folder::new().read(KEEP).unwrap();
    let [walls, trim, things] = &map.levels()[0].layers[..] else { panic!() };
    let kinds = [walls.kind, trim.kind, things.kind];
    assert_eq!(kinds, [LayerKind::Grid, LayerKind::Tiles, LayerKind::Objects]);

    assert_eq!((walls.columns(), walls.rows(), walls.cell_width), (0..3, 0..2, 16));
    assert_eq!([walls.get(0, 0), walls.get(1, 0), walls.get(2, 1)], [Some(1), Some(0), Some(2)]);
    assert_eq!([walls.get(3, 0), walls.get(0, -1), walls.get(i32::MIN, i32::MAX)], [None; 3]);
    assert!(walls.tiles().next().unwrap().flip_x);

    assert_eq!((trim.get(1, 1), trim.get(0, 0)), (Some(14), Some(0)));
    assert_eq!((trim.opacity, trim.visible), (0.5, false));
    let top = trim.tiles().nth(1).unwrap();
    assert_eq!(drawn(&top), ("art/stone.png", [8, 24, 8, 8], [18.0, 15.0]));
    assert_eq!((top.flip_x, top.flip_y, top.opacity), (false, true, 0.25));
}

#[test]
fn a_project_older_than_iids_takes_sizes_from_definitions() {
    let map = Folder::new().read(OLD).unwrap();
    let level = map.level("A").unwrap();
    let bat = &level.objects[1];
    assert_eq!([bat.width, bat.height, bat.pivot_x, bat.pivot_y], [12.0, 20.0, 0.5, 1.0]);
    assert_eq!(level.neighbours[0].level, "B");
    let walls = level.layer("Walls").unwrap();
    assert_eq!((walls.get(0, 1), walls.get(1, 0)), (Some(1), Some(0)));
}

#[test]
fn worlds_lay_out_their_own_levels_and_tell_namesakes_apart() {
    let level = |name| json!({"identifier": name, "pxWid": 10, "pxHei": 20, "layerInstances": []});
    let (day, night) = (["A", "B"].map(level), ["C", "A"].map(level));
    let project = json!({"levels": [], "worlds": [
        {"identifier": "Day", "worldLayout": "LinearHorizontal", "levels": day},
        {"identifier": "Night", "worldLayout": "LinearVertical", "levels": night},
    ]});
    let map = read_ldtk(project).unwrap();
    let levels: Vec<_> = map.levels().iter().map(|l| (&*l.name, l.x, l.y)).collect();
    let expected = [("Day/A", 0.0, 0.0), ("B", 10.0, 0.0), ("C", 0.0, 0.0), ("Night/A", 0.0, 20.0)];
    assert_eq!(levels, expected);
    assert_eq!(map.level("C").unwrap().world.as_deref(), Some("Night"));
}

#[test]
fn duplicates_are_refused_with_both_places() {
    let edited = |path, old, new| Folder::new().edit(path, old, new).read(KEEP);
    let both = [KEEP, LEVER, r#"Lever at (24, 32) in level "Hall""#, r#"(0, 0) in level "Crypt""#];
    fails(edited(CRYPT, GATE, LEVER), ErrorKind::Duplicate, &both);
    fails(edited(KEEP, r#""Crypt""#, r#""Hall""#), ErrorKind::Duplicate, &[KEEP, "level name"]);
    let levels = edited(KEEP, r#""iid": "hall""#, r#""iid": "crypt""#);
    fails(levels, ErrorKind::Duplicate, &[KEEP, "Hall", "Crypt"]);
    fails(edited(KEEP, "delay", "uses"), ErrorKind::Duplicate, &[KEEP, "Lever", "uses"]);
}

#[test]
fn a_missing_level_file_is_named() {
    fails(Folder::new().without(CRYPT).read(KEEP), ErrorKind::Io, &[KEEP, "\"Crypt\"", CRYPT]);
}

#[test]
fn a_malformed_file_is_refused_with_the_place() {
    for (path, old, new, message) in [
        (KEEP, "[24, 32]", "[24, true]", "maps/keep.ldtk:17:29: invalid type"),
        (CRYPT, "[0, 0]", "[0 0]", "maps/split/crypt.ldtkl:9:"),
        (KEEP, "-3 }", "\"x\" }", r#"level "Hall": Lever at (24, 32): uses: invalid type"#),
        (KEEP, "{ \"entityIid", "{ \"other", "opens[1]: missing field `entityIid`"),
        (KEEP, "0, 0, 2]", "2]", r#"layer "Walls": it is 3 by 2, but has 4 cells"#),
        (KEEP, "\"split/crypt.ldtkl\"", "null", r#"level "Crypt": it has no layerInstances"#),
        (KEEP, LEVER, "00000000-0000-8da9-8000-000000000001", "only a world makes"),
    ] {
        fails(Folder::new().edit(path, old, new).read(KEEP), ErrorKind::Invalid, &[path, message]);
    }
    fails(read_ldtk("{}"), ErrorKind::Invalid, &["m.ldtk: this is not an LDtk project"]);
    fails(read_ldtk("7"), ErrorKind::Invalid, &["m.ldtk:1:1", "expected an LDtk project"]);
}
