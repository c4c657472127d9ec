//! Reads Tiled's maps and worlds, with their tilesets, templates and projects.
//!
//! Each file is parsed once, from XML or from JSON, into one tree of `element`s. All that gives
//! those a meaning is written once for both.
//!
//! The `tiled` crate is not used because it trusts its input: it recurses without bound, allocates
//! what `tilecount` says, and inflates cells without limit.

mod colliders;
mod data;
mod document;
mod element;
mod geometry;
mod images;
mod json;
mod layers;
mod library;
mod map;
mod neighbours;
mod objects;
mod outline;
mod project;
mod projection;
mod properties;
mod tilesets;
mod world;
mod xml;

use undangle::Result;

use self::library::Library;
pub(crate) use self::project::PROJECT_EXTENSION;
pub(crate) use self::world::{MAP_EXTENSIONS, read as read_world};
use crate::files::{Files, Source};
use crate::naming::Naming;
use crate::{Level, paths};

/// Reads a map as one level, which is named after its file.
pub(crate) fn read_map(source: &Source, naming: Naming, files: &mut Files) -> Result<Level> {
    let (name, _) = paths::stem_and_extension(&source.path);
    map::read(source, name, naming, &mut Library::new(files))
}
