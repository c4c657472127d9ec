//! A game folder in memory, and small maps to put in it.

use std::collections::BTreeMap;
use std::io;

use undangle::{ErrorKind, Result, World};
use undangle_maps::{Level, Map, Properties, Property, Tile};

pub const KEEP: &str = "maps/keep.ldtk";
pub const CRYPT: &str = "maps/split/crypt.ldtkl";
pub const OLD: &str = "maps/old.ldtk";
pub const YARD: &str = "maps/yard.tmx";
pub const PROPS: &str = "maps/kit/props.tsx";
pub const BARREL: &str = "maps/kit/barrel.tx";
pub const PIER: &str = "maps/coast/pier.tmj";
pub const PIER_XML: &str = "maps/coast/pier.tmx";
pub const SEA: &str = "maps/coast/sea.tsj";
pub const SEA_XML: &str = "maps/coast/sea.tsx";
pub const BUOY: &str = "maps/coast/buoy.tj";
pub const BUOY_XML: &str = "maps/coast/buoy.tx";
pub const COAST: &str = "maps/coast/coast.world";
pub const DUNE: &str = "maps/coast/dune_1_0.json";
pub const PROJECT: &str = "maps/coast/coast.tiled-project";

#[derive(Clone)]
pub struct Folder(pub BTreeMap<String, Vec<u8>>);

impl Folder {
    /// With the files that lie beside these tests.
    pub fn new() -> Self {
        let files = [
            (KEEP, include_str!("maps/keep.ldtk")),
            (CRYPT, include_str!("maps/split/crypt.ldtkl")),
            (OLD, include_str!("maps/old.ldtk")),
            (YARD, include_str!("maps/yard.tmx")),
            (PROPS, include_str!("maps/kit/props.tsx")),
            (BARREL, include_str!("maps/kit/barrel.tx")),
            (PIER, include_str!("maps/coast/pier.tmj")),
            (PIER_XML, include_str!("maps/coast/pier.tmx")),
            (SEA, include_str!("maps/coast/sea.tsj")),
            (SEA_XML, include_str!("maps/coast/sea.tsx")),
            (BUOY, include_str!("maps/coast/buoy.tj")),
            (BUOY_XML, include_str!("maps/coast/buoy.tx")),
            (COAST, include_str!("maps/coast/coast.world")),
            (DUNE, include_str!("maps/coast/dune_1_0.json")),
            (PROJECT, include_str!("maps/coast/coast.tiled-project")),
        ];
        // Git may have checked them out with CRLF.
        Self(files.map(|(path, text)| (path.into(), text.replace('\r', "").into())).into())
    }

    pub fn with(mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Self {
        self.0.insert(path.into(), bytes.into());
        self
    }

    pub fn without(mut self, path: &str) -> Self {
        self.0.remove(path);
        self
    }

    pub fn text(&self, path: &str) -> &str {
        str::from_utf8(&self.0[path]).unwrap()
    }

    #[track_caller]
    pub fn edit(self, path: &str, old: &str, new: &str) -> Self {
        assert!(self.text(path).contains(old), "{path} has no {old}");
        let text = self.text(path).replacen(old, new, 1);
        self.with(path, text)
    }

    pub fn load(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn read(&self, path: &str) -> Result<Map> {
        Map::read_from(path, "", self)
    }

    #[track_caller]
    pub fn level(&self, path: &str) -> Level {
        self.read(path).unwrap().levels()[0].clone()
    }
}

impl undangle_maps::Folder for Folder {
    fn read(&self, path: &str, _: u64) -> io::Result<Vec<u8>> {
        self.load(path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let paths = self.0.keys().map(|path| path.rsplit_once('/').unwrap_or(("", path)));
        Ok(paths.filter(|&(it, _)| it == folder).map(|(_, name)| name.to_owned()).collect())
    }
}

/// Makes a world that keeps its warnings to itself.
pub fn quiet_world() -> World {
    let mut world = World::new();
    world.set_warning_handler(|_| {});
    world
}

/// A map of 2 by 2 cells of 16 by 8 pixels. `attributes` must have its orientation.
pub fn tmx_with(attributes: &str, contents: &str) -> String {
    format!(
        r#"<map width="2" height="2" tilewidth="16" tileheight="8" {attributes}>{contents}</map>"#
    )
}

pub fn tmx(contents: &str) -> String {
    tmx_with(r#"orientation="orthogonal""#, contents)
}

pub fn infinite_tmx(contents: &str) -> String {
    tmx_with(r#"orientation="orthogonal" infinite="1""#, contents)
}

pub fn read_tmx(text: String) -> Result<Map> {
    Folder::new().with("m.tmx", text).read("m.tmx")
}

pub fn read_ldtk(text: impl ToString) -> Result<Map> {
    Folder::new().with("m.ldtk", text.to_string()).read("m.ldtk")
}

#[track_caller]
pub fn fails(result: Result<Map>, kind: ErrorKind, parts: &[&str]) {
    let Err(error) = result else { panic!("the map was read") };
    for part in parts {
        assert!(error.to_string().contains(part), "no `{part}` in: {error}");
    }
    assert_eq!(error.kind(), kind, "{error}");
}

pub fn text(text: &str) -> Property {
    Property::Text(text.into())
}

#[track_caller]
pub fn record<'a>(fields: &'a Properties, name: &str) -> &'a Properties {
    match fields.get(name) {
        Some(Property::Record(members)) => members,
        other => panic!("{name} is {other:?}"),
    }
}

/// Its image, its source rectangle and its place.
pub fn drawn(tile: &Tile) -> (&str, [u32; 4], [f64; 2]) {
    let source = [tile.source.x, tile.source.y, tile.source.width, tile.source.height];
    (tile.image.as_deref().unwrap_or_default(), source, [tile.x, tile.y])
}
