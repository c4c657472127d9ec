//! The readers of LDtk and Tiled. An input is a map's files, as [parts](crate::parts).

use std::io;

use undangle::prelude::*;
use undangle_maps::{Folder, Layer, Map, Placed, Tile};

use crate::game::{check_sound, quiet_world};
use crate::mutation::Mutator;
use crate::tally::{attempt, count};
use crate::{Target, parts};

macro_rules! fixture {
    ($path:literal) => {
        include_str!(concat!("../../crates/undangle-maps/tests/reading/maps/", $path))
    };
}

pub(crate) const OLD_PROJECT: &str = fixture!("old.ldtk");
const PIER: [&str; 3] =
    [fixture!("coast/pier.tmj"), fixture!("coast/sea.tsj"), fixture!("coast/buoy.tj")];
const DUNE: &str = fixture!("coast/dune_1_0.json");
const PROJECT: &str = fixture!("coast/coast.tiled-project");

pub const LDTK: Target = Target {
    name: "ldtk",
    seeds: ldtk_seeds,
    depths,
    mutate: Mutator::text,
    check: |input| check(input, "maps/main.ldtk", &[&["ldtk"], &["ldtkl"]]),
};

pub const TILED: Target = Target {
    name: "tiled",
    seeds: tiled_seeds,
    depths,
    mutate: Mutator::text,
    check: |input| check(input, "maps/main.tmx", TILED_PARTS),
};

pub const TILED_WORLD: Target = Target {
    name: "tiled_world",
    seeds: world_seeds,
    depths,
    mutate: Mutator::text,
    check: |input| check(input, "maps/main.world", TILED_PARTS),
};

/// The header of an image whose size a map leaves out.
pub const IMAGE: Target = Target {
    name: "image",
    seeds: image_seeds,
    depths: || vec!["has a size".into()],
    mutate: Mutator::anyhow,
    check: check_image,
};

/// The extensions that each part of an input is the file for.
type Parts = &'static [&'static [&'static str]];

const TILED_PARTS: Parts = &[
    &["tmx", "tmj"],
    &["tsx", "tsj"],
    &["tx", "tj"],
    &["tiled-project"],
    &["world"],
    &["json", "xml"],
];

fn depths() -> Vec<String> {
    ["read", "add to a world", "has objects"].map(String::from).into()
}

fn ldtk_seeds() -> Vec<Vec<u8>> {
    let worlds = r#"{"worlds": [
        {"identifier": "Up", "worldLayout": "LinearVertical", "levels": [
            {"identifier": "A", "pxHei": 8, "layerInstances": []},
            {"identifier": "B", "layerInstances": []}]},
        {"identifier": "Down", "levels": [{"identifier": "A", "layerInstances": []}]}]}"#;
    let pictures = r##"{"defs": {
        "tilesets": [{"uid": 7, "tileGridSize": 8, "__cWid": 4, "spacing": 1, "padding": 1,
            "enumTags": [{"enumValueId": "A", "tileIds": [1]}], "customData": [{"tileId": 1, "data": "x"}]}],
        "layers": [{"uid": 1, "parallaxFactorX": 0.5, "parallaxScaling": true, "tilePivotY": 1}],
        "entities": [{"uid": 2, "tileRenderMode": "Cover", "tags": ["FitInside", "FullSizeCropped"]},
            {"uid": 3, "tileRenderMode": "NineSlice", "nineSliceBorders": [1, 1, 1, 1]}]},
        "levels": [{"identifier": "A", "__bgColor": "#102030", "bgRelPath": "a", "bgPos": "Repeat",
            "__bgPos": {"topLeftPx": [0, 0], "scale": [1, 1], "cropRect": [0, 0, 8, 8]},
            "layerInstances": [{"__identifier": "L", "__type": "Tiles", "layerDefUid": 1,
                "__cWid": 1, "__cHei": 1, "__gridSize": 16, "__tilesetDefUid": 7,
                "gridTiles": [{"px": [0, 0], "src": [8, 0], "t": 1}],
                "entityInstances": [{"__identifier": "E", "defUid": 2, "px": [1, 2], "width": 4, "height": 9,
                    "__tile": {"tilesetUid": 7, "x": 10, "y": 1, "w": 8, "h": 8}}]}]}]}"##;
    vec![
        pictures.into(),
        parts::join(&[fixture!("keep.ldtk"), fixture!("split/crypt.ldtkl")]),
        OLD_PROJECT.into(),
        worlds.into(),
    ]
}

fn tiled_seeds() -> Vec<Vec<u8>> {
    /// Each has the one cell 1.
    const ENCODINGS: [(&str, &str); 6] = [
        ("", r#"<tile gid="1"/>"#),
        (r#"encoding="csv""#, "1"),
        (r#"encoding="base64""#, "AQAAAA=="),
        (r#"encoding="base64" compression="zlib""#, "eJxjZGBgAAAACAAC"),
        (r#"encoding="base64" compression="gzip""#, "H4sIAAAAAAACA2NkYGAAAHm4+JkEAAAA"),
        (r#"encoding="base64" compression="zstd""#, "KLUv/SAEIQAAAQAAAA=="),
    ];
    const SHAPES: [&str; 6] = [
        r#"orientation="orthogonal""#,
        r#"orientation="orthogonal" infinite="1""#,
        r#"orientation="isometric""#,
        r#"orientation="oblique" skewx="2" skewy="-1""#,
        r#"orientation="staggered" staggeraxis="y" staggerindex="odd" infinite="1""#,
        r#"orientation="hexagonal" staggeraxis="x" staggerindex="even" hexsidelength="4""#,
    ];
    let small_maps = ENCODINGS.iter().zip(SHAPES).map(|((encoding, cells), shape)| {
        let cells = match shape.contains("infinite") {
            true => format!(r#"<chunk x="-1" y="2" width="1" height="1">{cells}</chunk>"#),
            false => cells.to_string(),
        };
        let map = format!(
            r#"<map {shape} width="1" height="1" tilewidth="8" tileheight="8">
            <tileset firstgid="1" tilewidth="8" tileheight="8"><image source="a" width="8"/></tileset>
            <layer width="1" height="1"><data {encoding}>{cells}</data></layer>
            <objectgroup><object gid="1"/><object><ellipse/></object></objectgroup></map>"#
        );
        map.into_bytes()
    });
    let yard = [fixture!("yard.tmx"), fixture!("kit/props.tsx"), fixture!("kit/barrel.tx")];
    let in_xml = [fixture!("coast/pier.tmx"), fixture!("coast/sea.tsx"), fixture!("coast/buoy.tx")];
    let with_project = |files: &[&str]| parts::join(&[files, &[PROJECT]].concat());
    let larger = [parts::join(&yard), with_project(&in_xml), with_project(&PIER), DUNE.into()];
    small_maps.chain(larger).collect()
}

fn world_seeds() -> Vec<Vec<u8>> {
    let small = r#"<map orientation="orthogonal" width="1" height="1" tilewidth="8" tileheight="8">
        <objectgroup><object id="1" type="Guard"/></objectgroup></map>"#;
    let listed =
        r#"{"maps": [{"fileName": "a/in.tmx"}, {"fileName": "../in.tmx", "x": 8, "y": 8}]}"#;
    let old_project = r#"{"folders": [".."], "objectTypesFile": "types.xml"}"#;
    let types = r#"<objecttypes><objecttype name="Guard">
        <property name="hp" type="int" default="1"/></objecttype></objecttypes>"#;
    vec![
        parts::join(&[small, "", "", PROJECT, fixture!("coast/coast.world"), DUNE]),
        parts::join(&[small, "", "", old_project, listed, types]),
    ]
}

/// Each says that it is 3 by 2.
fn image_seeds() -> Vec<Vec<u8>> {
    let headers: [&[u8]; 9] = [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x03\0\0\0\x02",
        b"GIF89a\x03\0\x02\0\0\0",
        b"BM\0\0\0\0\0\0\0\0\0\0\0\0\x28\0\0\0\x03\0\0\0\x02\0\0\0",
        b"\xff\xd8\xff\xe0\0\x04\0\0\xff\xc0\0\x0b\x08\0\x02\0\x03",
        b"RIFF\0\0\0\0WEBPVP8X\0\0\0\0\0\0\0\0\x02\0\0\x01\0\0",
        b"II*\0\x08\0\0\0\x02\0\0\x01\x03\0\x01\0\0\0\x03\0\0\0\x01\x01\x03\0\x01\0\0\0\x02\0\0\0",
        b"qoif\0\0\0\x03\0\0\0\x02",
        b"\0\0\0\0\xe0\xa5\x01\0\x03\0\x02\0",
        b"\0\0\x02\0\0\0\0\0\0\0\0\0\x03\0\x02\0\x18\0\0\0\0\0\0\0\0\0TRUEVISION-XFILE.\0",
    ];
    headers.map(Vec::from).into()
}

fn check_image(input: &[u8]) -> bool {
    let text = r#"<map orientation="orthogonal" width="1" height="1" tilewidth="1" tileheight="1">
        <tileset firstgid="1" tilewidth="1" tileheight="1"><image source="a"/></tileset>
        <layer width="1" height="1"><data encoding="csv">2</data></layer></map>"#;
    let loader = |path: &str| Ok(if path == "a" { input.into() } else { text.into() });
    let map = Map::read("main.tmx", "", &loader).unwrap();
    map.levels()[0].layers.iter().for_each(check_layer);
    count("has a size", map.warnings().is_empty());
    map.warnings().is_empty()
}

/// A folder in which any file is the part of an input that is for its extension.
struct Input<'a> {
    files: Vec<&'a [u8]>,
    parts: Parts,
}

impl Folder for Input<'_> {
    fn read(&self, path: &str, _: u64) -> io::Result<Vec<u8>> {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let file = self.parts.iter().zip(&self.files).find(|(it, _)| it.contains(&extension));
        file.map(|(_, bytes)| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, _: &str) -> io::Result<Vec<String>> {
        let names = ["a.tiled-project", "dune_1_0.json", "dune_-1_0.tmx"].map(String::from);
        Ok(names.into_iter().filter(|name| self.read(name, 0).is_ok()).collect())
    }
}

fn check(input: &[u8], path: &str, parts: Parts) -> bool {
    let folder = Input { files: parts::split(input), parts };
    let outcome = Map::read_from(path, "", &folder).inspect_err(|error| {
        let names_a_file = |extension: &&str| error.to_string().contains(extension);
        assert!(parts.concat().iter().any(names_a_file), "no file is named in: {error}");
    });
    let Some(map) = attempt("read", outcome) else { return false };

    assert!(map.broken_links().len() <= map.reference_count());
    for level in map.levels() {
        assert!(
            [level.x, level.y, level.left, level.top, level.width].iter().all(|it| it.is_finite())
        );
        level.layers.iter().for_each(check_layer);
        let of_objects = level.objects.iter().filter_map(|object| object.tile.as_deref());
        of_objects.chain(&level.background_image).for_each(check_tile);
    }
    play(map);
    true
}

fn check_tile(tile: &Tile) {
    assert!([tile.x, tile.y, tile.width, tile.height].iter().all(|it| it.is_finite()));
    assert!(
        tile.colliders()
            .all(|it| [it.x, it.y, it.width, it.rotation].iter().all(|it| it.is_finite()))
    );
}

fn check_layer(layer: &Layer) {
    layer.tiles().take(1000).for_each(|tile| check_tile(&tile));
    let (columns, rows) = (layer.columns(), layer.rows());
    assert_eq!(layer.get(columns.end, rows.start), None);
    if !columns.is_empty() && !rows.is_empty() {
        assert!(layer.get(columns.start, rows.start).is_some());
        assert!(layer.get(columns.end - 1, rows.end - 1).is_some());
        layer.tile(columns.end - 1, rows.end - 1).iter().for_each(check_tile);
    }
}

fn play(map: Map) {
    let mut world = quiet_world();
    let Some(map) = attempt("add to a world", map.add_to(&mut world)) else { return };
    let for_each_level = |world: &mut World, act: fn(&mut World, &str) -> undangle::Result<()>| {
        map.levels().iter().for_each(|level| act(world, &level.name).unwrap());
        check_sound(world);
    };
    let objects = || map.levels().iter().flat_map(|level| &level.objects);
    count("has objects", objects().next().is_some());

    for_each_level(&mut world, |world, level| world.load_level(level));
    for object in objects() {
        let entity = world.find(object.uid).unwrap();
        let placed = world.get::<Placed>(entity).unwrap();
        assert!(placed.kind == object.kind && placed.x.is_finite() && placed.y.is_finite());
    }
    if let Some(object) = objects().next() {
        world.despawn(world.find(object.uid).unwrap()).unwrap();
    }
    for_each_level(&mut world, |world, level| world.unload_level(level));
    assert!(world.is_empty());
    for_each_level(&mut world, |world, level| {
        world.reset_level(level).and(world.load_level(level))
    });
    assert_eq!(world.len(), objects().count());

    // It is known again by its own save, and as its own next version.
    let save = world.save().unwrap();
    world.restore(&save).unwrap();
    Map::clone(&map).replace(&map, &mut world).unwrap();
    assert!(map.levels().iter().all(|level| world.is_level_loaded(&level.name)));
    assert_eq!(world.len(), objects().count());
    check_sound(&mut world);
}
