//! Tiled's JSON.

use undangle::ErrorKind;
use undangle_maps::Property;

use crate::support::*;

#[test]
fn any_mixture_of_json_and_xml_reads_the_same() {
    let expected = Folder::new().level(PIER_XML);
    for mixture in 0..8 {
        let choose = |bit: u8, json, xml| if mixture & bit == 0 { json } else { xml };
        let (map, tileset, template) =
            (choose(1, PIER, PIER_XML), choose(2, SEA, SEA_XML), choose(4, BUOY, BUOY_XML));
        // The content of a file decides how it is read, and not its name.
        let mut folder = Folder::new();
        for (names, content) in [([SEA, SEA_XML], tileset), ([BUOY, BUOY_XML], template)] {
            let text = folder.text(content).to_owned();
            folder = folder.with(names[0], &*text).with(names[1], text);
        }
        let mut level = folder.level(map);
        assert_eq!(level.objects, expected.objects, "{mixture}");
        assert_eq!(level.layers, expected.layers, "{mixture}");
        assert_eq!((&level.groups, level.background), (&expected.groups, expected.background));
        assert_eq!(std::mem::take(&mut level.fields), expected.fields);
    }
}

#[test]
fn json_from_before_tiled_1_2_has_its_properties_and_tiles() {
    let dune = Folder::new().level(DUNE);
    let fields: Vec<_> = dune.fields.iter().map(|(_, value)| value.clone()).collect();
    assert_eq!(fields, [text("dry"), Property::Float(2.0)]);
    let tile = dune.layers[0].tile(1, 1).unwrap();
    assert_eq!(tile.details.kind, "Sand");
    assert_eq!(tile.details.fields.get("sound"), Some(&text("maps/coast/step.ogg")));
}

#[test]
fn a_file_that_ends_in_json_may_be_of_any_format() {
    for (path, copy, levels) in
        [(KEEP, "maps/a.json", 2), (PIER, "maps/coast/a.json", 1), (COAST, "maps/coast/a.json", 2)]
    {
        let folder = Folder::new().with(copy, Folder::new().text(path));
        assert_eq!(folder.read(copy).unwrap().levels().len(), levels, "{path}");
    }
}

#[test]
fn a_malformed_file_is_refused_with_the_place() {
    for (path, old, new, message) in [
        (
            PIER,
            r#""x": 4"#,
            r#""x": "left""#,
            r#"pier.tmj:12:11: the x of <object> cannot be "left""#,
        ),
        (PIER, "[1, 0,", "[1, -1,", r#"pier.tmj:9:7: a cell cannot be "-1""#),
        (PIER, "[1, 0,", "[1,", "pier.tmj:9:7: 3 cells are too few"),
        (PIER, r#""value": 30"#, r#""value": 0.5"#, "pier.tmj:14:15: "),
        (PIER, r#""type": "tilelayer","#, "", "pier.tmj:9:7: the layer has no type"),
        (PIER, r#""objects": ["#, r#""objects": [1,"#, r#""objects" must be an array of objects"#),
        (PIER, r#""height": 2,"#, r#""height": 2"#, "pier.tmj:2:27: expected `,`"),
        (PIER, "sea.tsj", "buoy.tj", "buoy.tj:1:1: expected Tiled's tileset"),
        (SEA, r#""tilewidth": 16,"#, "", "sea.tsj:1:3: <tileset> has no tilewidth"),
    ] {
        fails(Folder::new().edit(path, old, new).read(PIER), ErrorKind::Invalid, &[message]);
    }
}

#[test]
fn nesting_is_limited_as_in_xml() {
    let with_value = |depth: usize| {
        let value = format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
        let value = format!(r#""type": "class", "value": {value}"#);
        Folder::new().edit(PIER, r#""type": "int", "value": 30"#, &value).read(PIER)
    };
    with_value(32).unwrap();
    for depth in [33, 20_000] {
        fails(with_value(depth), ErrorKind::Limit, &[PIER, "nesting is over the limit of 32"]);
    }
}
