//! The readers of LDtk and Tiled. An input is a map's files, as [parts](crate::parts).

use std::io;

use undangle::prelude::*;
use undangle_maps::{Layer, Map, Placed};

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

pub const LDTK: Target = Target {
    name: "ldtk",
    seeds: ldtk_seeds,
    depths,
    mutate: Mutator::text,
    check: |input| check(input, &["ldtk", "ldtkl"]),
};

pub const TILED: Target = Target {
    name: "tiled",
    seeds: tiled_seeds,
    depths,
    mutate: Mutator::text,
    check: |input| check(input, &["tmx", "tsx", "tx"]),
};

fn depths() -> Vec<String> {
    ["read", "add to a world", "has objects"].map(String::from).into()
}

fn ldtk_seeds() -> Vec<Vec<u8>> {
    let worlds = r#"{"worlds": [
        {"identifier": "Up", "worldLayout": "LinearVertical", "levels": [
            {"identifier": "A", "pxHei": 8, "layerInstances": []},
            {"identifier": "B", "layerInstances": []}]},
        {"identifier": "Down", "levels": [{"identifier": "A", "layerInstances": []}]}]}"#;
    vec![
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
    small_maps.chain([parts::join(&yard)]).collect()
}

/// The input's first part is the map. Any file with another of the extensions is that part.
fn check(input: &[u8], extensions: &[&str]) -> bool {
    let files = parts::split(input);
    let loader = |path: &str| {
        let mut files = extensions.iter().zip(&files);
        let file = files.find(|(extension, _)| path.ends_with(*extension));
        file.map(|(_, bytes)| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    };
    let path = format!("maps/main.{}", extensions[0]);
    let outcome = Map::read(&path, "", &loader).inspect_err(|error| {
        let names_a_file = |extension: &&str| error.to_string().contains(extension);
        assert!(extensions.iter().any(names_a_file), "no file is named in: {error}");
    });
    let Some(map) = attempt("read", outcome) else { return false };

    assert!(map.broken_links().len() <= map.reference_count());
    map.levels().iter().flat_map(|level| &level.layers).for_each(check_layer);
    play(map);
    true
}

fn check_layer(layer: &Layer) {
    assert!(layer.tiles().take(1000).all(|tile| tile.x.is_finite() && tile.y.is_finite()));
    let (columns, rows) = (layer.columns(), layer.rows());
    assert_eq!(layer.get(columns.end, rows.start), None);
    if !columns.is_empty() && !rows.is_empty() {
        assert!(layer.get(columns.start, rows.start).is_some());
        assert!(layer.get(columns.end - 1, rows.end - 1).is_some());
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
        assert_eq!(world.get::<Placed>(entity).unwrap().kind, object.kind);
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
}
