use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::{assert_says, inspect};

/// The small maps that `undangle-maps` is tested with.
const MAPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../undangle-maps/tests/reading/maps");

#[test]
fn inspect_lists_each_broken_link_with_its_level_and_object() {
    let keep = Path::new(MAPS).join("keep.ldtk");
    let text = inspect(&keep, &[]).stdout;
    for piece in ["2 levels", "1  Lever", "3 references, 1 broken", "\"Hall\"", "opens", "00ff"] {
        assert!(text.contains(piece), "{text:?} lacks {piece:?}");
    }
    let mut figures: Value = serde_json::from_str(&inspect(&keep, &["--json"]).stdout).unwrap();
    assert!(text.contains(figures["broken_references"][0]["message"].take().as_str().unwrap()));
    let lever = "00000000-0000-1000-8000-00000000000a";
    let expected = json!({
        "kind": "map", "levels": 2, "entities": 2, "kinds": { "Gate": 1, "Lever": 1 },
        "references": 3, "broken": 1,
        "broken_references": [{ "level": "Hall", "holder": lever, "path": "opens", "message": null }],
    });
    assert_eq!(figures, expected);
}

#[test]
fn inspect_names_the_file_that_is_missing_or_malformed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Keep.LDTK");
    fs::copy(Path::new(MAPS).join("keep.ldtk"), &path).unwrap();
    assert_says(&inspect(&path, &[]), 1, &["crypt.ldtkl"]);
    fs::write(&path, "{\n  \"levels\": [,]\n}").unwrap();
    assert_says(&inspect(&path, &["--json"]), 1, &["Keep.LDTK:2:"]);
}

#[test]
fn inspect_reads_a_world_and_warns_of_what_a_map_lacks() {
    let coast = inspect(&Path::new(MAPS).join("coast/coast.world"), &[]).stdout;
    assert!(coast.contains("2 levels") && coast.contains("1  Rock"), "{coast}");
    let yard = inspect(&Path::new(MAPS).join("yard.tmx"), &[]).stdout;
    assert!(yard.contains("warning: ") && yard.contains("sky.png"), "{yard}");
}
