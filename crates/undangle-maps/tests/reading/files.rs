//! Paths, formats, prefixes, and the ways in which one map can be saved.

use std::cell::RefCell;
use std::fs;

use undangle::{ErrorKind, Uid};
use undangle_maps::Map;

use crate::support::*;

#[track_caller]
fn reads_the_same(saved: &Folder, maps: &[&str]) {
    for path in maps {
        assert_eq!(saved.read(path).unwrap(), Folder::new().read(path).unwrap());
    }
}

fn paths_asked_for(folder: &Folder, path: &str) -> Vec<String> {
    let asked = RefCell::new(Vec::new());
    let _ = Map::read(path, "", &|path| {
        asked.borrow_mut().push(path.to_owned());
        folder.load(path)
    });
    asked.into_inner()
}

#[test]
fn byte_order_marks_and_line_ends_change_nothing() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in ways {
        let mut folder = Folder::new();
        folder.0.values_mut().for_each(|bytes| *bytes = save(str::from_utf8(bytes).unwrap()));
        reads_the_same(&folder, &[KEEP, OLD, YARD, PIER, COAST]);
    }
}

#[test]
fn minified_json_with_other_keys_in_another_order_reads_the_same() {
    // A `Value` prints its keys sorted, and without spaces.
    let sorted: serde_json::Value = serde_json::from_str(Folder::new().text(KEEP)).unwrap();
    let folder = Folder::new()
        .with(KEEP, sorted.to_string().replace("\"px\"", r#""new":{"px":[null]},"px""#))
        .edit(KEEP, r#""__type":"Int","__value":-3"#, r#""__value":-3,"__type":"Int""#);
    reads_the_same(&folder, &[KEEP]);
}

#[test]
fn minified_xml_with_other_attributes_and_elements_reads_the_same() {
    let minified: String = Folder::new().text(YARD).split("\n ").map(str::trim_start).collect();
    let folder = Folder::new()
        .with(YARD, minified)
        .edit(YARD, r#"id="4" x="1" y="2""#, r#"y='2' mood="new" x="1" id="4""#)
        .edit(YARD, "<imagelayer", r#"<!-- <a> --><new><object id="1"/></new><imagelayer"#);
    reads_the_same(&folder, &[YARD]);
}

#[test]
fn maps_open_from_disk_under_any_name() {
    let root = tempfile::tempdir().unwrap();
    let game = root.path().join("spiel größe");
    for (path, bytes) in Folder::new().0 {
        let path = game.join(path.replace("keep.ldtk", "城.LDtk").replace("yard.tmx", "a.b.TMX"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(Map::open(game.join("maps/城.LDtk")).unwrap().name(), "城");
    let map = Map::open_with_prefix(game.join("maps/a.b.TMX"), "x.").unwrap();
    assert_eq!((map.name(), &*map.levels()[0].name), ("a.b", "x.a.b"));

    fails(Map::open(game.join("none.tmx")), ErrorKind::Io, &["cannot read", "none.tmx"]);
    fs::create_dir(game.join("folder.tmx")).unwrap();
    fails(Map::open(game.join("folder.tmx")), ErrorKind::Io, &["it is not a file"]);
}

#[test]
fn a_prefix_renames_levels_and_derived_ids_but_not_iids() {
    let folder = Folder::new();
    let read = |path| Map::read(path, "2:", &|path| folder.load(path)).unwrap();
    let keep = read(KEEP);
    let hall = keep.level("2:Hall").unwrap();
    assert_eq!(hall.neighbours[0].level, "2:Crypt");
    assert_eq!(hall.objects, folder.read(KEEP).unwrap().levels()[0].objects);
    assert!(folder.read(OLD).unwrap().find_object(read(OLD).levels()[0].objects[0].uid).is_none());
    assert_eq!(read(YARD).levels()[0].objects[0].uid, Uid::named("yard/2:yard/1"));
    assert_eq!(read(YARD).broken_links().len(), 1);
}

#[test]
fn the_loader_is_asked_once_for_each_file_and_only_for_images_without_a_size() {
    assert_eq!(
        paths_asked_for(&Folder::new(), r".\maps//kit/../yard.tmx"),
        [YARD, PROPS, "maps/sky.png", BARREL]
    );
    assert_eq!(paths_asked_for(&Folder::new(), KEEP), [KEEP, CRYPT]);
}

#[test]
fn a_path_that_leaves_the_folder_reaches_the_loader_as_such() {
    for (written, asked) in [
        ("../../../a.tsx", "../../a.tsx"),
        (r"kit\..\..\..\a.tsx", "../a.tsx"),
        ("/kit/./a.tsx", "/kit/a.tsx"),
        (r"C:\kit\a.tsx", "C:/kit/a.tsx"),
    ] {
        let folder = Folder::new().edit(YARD, "kit/props.tsx", written);
        assert_eq!(paths_asked_for(&folder, YARD), [YARD, asked]);
    }
}

#[test]
fn other_formats_are_told_what_is_read() {
    for path in ["a.tsj", "a.png", "tmx", "", CRYPT, PROPS] {
        fails(
            Folder::new().read(path),
            ErrorKind::Invalid,
            &[path, "(.ldtk)", "(.tmx, .tmj)", "(.world)"],
        );
    }
}

#[test]
fn text_in_another_encoding_is_refused_with_the_place() {
    let map = Folder::new().with(YARD, *b"<map>\n Gr\xF6\xDFe").read(YARD);
    fails(map, ErrorKind::Invalid, &["maps/yard.tmx:2:4: the text is not UTF-8"]);
    let without_mark = Vec::from_iter("<map>".encode_utf16().flat_map(u16::to_le_bytes));
    fails(Folder::new().with(YARD, without_mark).read(YARD), ErrorKind::Invalid, &["not UTF-8"]);
    let map = Folder::new().with(YARD, *b"<map>\r\r <tileset>\r</map>").read(YARD);
    fails(map, ErrorKind::Invalid, &["maps/yard.tmx:4:1: "]);
}

#[test]
fn a_map_can_be_shared_between_threads() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<Map>();
}
