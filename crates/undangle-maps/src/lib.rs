//! [LDtk](https://ldtk.io) projects and [Tiled](https://www.mapeditor.org) maps and worlds for
//! [`undangle`]. All are read into one immutable [`Map`], whose levels a world can then load and unload.
//!
//! ```
//! use undangle::prelude::*;
//! use undangle_maps::{Fields, Map, Placed};
//!
//! #[derive(serde::Deserialize)]
//! struct Button { opens: Entity }
//!
//! let file = r#"
//!     <map orientation="orthogonal" width="2" height="1" tilewidth="16" tileheight="16">
//!       <layer name="walls" width="2" height="1"><data encoding="csv">0,7</data></layer>
//!       <objectgroup>
//!         <object id="1" type="Button">
//!           <properties><property name="opens" type="object" value="2"/></properties>
//!         </object>
//!         <object id="2" type="Door" x="16"/>
//!       </objectgroup>
//!     </map>"#;
//! let mut world = World::new();
//! let map = Map::read("cellar.tmx", "", &|_path| Ok(file.into()))?.add_to(&mut world)?;
//! world.load_level("cellar")?;
//!
//! let mut placed = world.query::<(&Placed, &Fields)>().into_iter();
//! let button: Button = placed.find(|(placed, _)| placed.kind == "Button").unwrap().1.read()?;
//! # drop(placed);
//! assert_eq!(world.get::<Placed>(button.opens)?.kind, "Door");
//! assert_eq!(map.level("cellar").unwrap().layer("walls").unwrap().get(1, 0), Some(7));
//! # Ok::<(), undangle::Error>(())
//! ```
//!
//! # Limits
//!
//! Below these, time and memory grow with the size of the files and of what they decode to. Past
//! one, reading fails with [`ErrorKind::Limit`](undangle::ErrorKind::Limit).
//!
//! | What | Limit |
//! |---|---|
//! | The files of one map, together | 512 MiB |
//! | Its decoded size | 512 MiB |
//! | Nesting of a field's lists and records, and of layer groups | 32 |
//! | A path, or the name of a level | 4,096 bytes |
//! | Tilesets of a Tiled map or template | 1,024 |
//! | Attributes of an element, in XML or in JSON | 256 |
//! | Maps of a Tiled world; its patterns | 16,384; 256 |
//!
//! The decoded size counts what a little text can make large: Tiled's cells (8 bytes each, 16 in
//! an infinite map) and elements (about 200 bytes each, twice that in JSON), the items of LDtk's arrays, and copies, such as
//! a template's for each of its objects. It is an estimate: the memory used can be a few times it.

mod components;
mod errors;
mod files;
mod folder;
mod json;
mod ldtk;
mod levels;
mod limits;
mod model;
mod naming;
mod numbers;
mod open;
mod paths;
mod tiled;

pub use components::{Fields, Placed};
pub use folder::Folder;
pub use levels::Replacement;
pub use model::{
    BrokenLink, Collider, Color, Direction, Fill, Frame, Group, Layer, LayerKind, Level, Map,
    Neighbour, Object, Parallax, Properties, Property, Rect, Shape, Tile, TileDetails,
};
pub use open::is_map_file;
pub use paths::normalise as normalise_path;
