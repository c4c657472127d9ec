//! A game folder in memory, and small maps to put in it.

use std::collections::BTreeMap;
use std::io;

use undangle::{ErrorKind, Result};
use undangle_maps::{Map, Properties, Property, Tile};

pub const KEEP: &str = "maps/keep.ldtk";
pub const CRYPT: &str = "maps/split/crypt.ldtkl";
pub const OLD: &str = "maps/old.ldtk";
pub const YARD: &str = "maps/yard.tmx";
pub const PROPS: &str = "maps/kit/props.tsx";
pub const BARREL: &str = "maps/kit/barrel.tx";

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
        Map::read(path, "", &|path| self.load(path))
    }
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
