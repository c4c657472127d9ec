//! One Tiled map, as a level.

use std::collections::HashMap;
use std::sync::Arc;

use undangle::{Result, Uid};

use super::document;
use super::geometry::Geometry;
use super::layers::LayerReader;
use super::library::Library;
use super::properties::linked_number;
use crate::files::Source;
use crate::naming::{self, LevelId, Naming};
use crate::{Level, Property};

/// Reads a map as the level that is called `name` after the prefix.
pub(super) fn read(
    source: &Source,
    name: &str,
    naming: Naming,
    library: &mut Library,
) -> Result<Level> {
    let level = naming.level(&source.path, name, LevelId::None);
    let mut level = level.map_err(|error| error.context(&source.path))?;
    let map = document::parse(source, "map", &mut library.files.budget)?;
    let geometry = Geometry::of(&map)?;
    library.begin_map(&source.path)?;
    map.get("class").unwrap_or_default().clone_into(&mut level.class);
    level.background = map.color("backgroundcolor");
    level.fields = library.classes.fields(&map, "map", library.files)?;

    let tilesets = library.tilesets_of(&map)?;
    let lookup = Arc::new(geometry.lookup(tilesets.for_drawing()));
    let (geometry, ids) = (&geometry, Vec::new());
    let ids =
        LayerReader { library, geometry, tilesets, lookup, level: &mut level, ids }.read(&map)?;
    [level.left, level.top, level.width, level.height] = geometry.bounds(&level.layers);

    let shared = give_ids(&mut level, &ids);
    let warning =
        |id| format!("{}: several objects have the id {id}; links reach the first", source.path);
    library.files.warnings.extend(shared.into_iter().map(warning));
    Ok(level)
}

/// Gives the objects their ids, and the links their targets. It returns the ids that several share.
///
/// None of those gets the id that they share, since an edit can change which of them comes first.
fn give_ids(level: &mut Level, ids: &[u32]) -> Vec<u32> {
    let (mut first, mut shared) = (HashMap::with_capacity(ids.len()), Vec::new());
    for (position, &id) in ids.iter().enumerate().filter(|&(_, &id)| id != 0) {
        if *first.entry(id).or_insert(position) != position {
            shared.push(id);
        }
    }
    shared.sort_unstable();
    shared.dedup();
    for (object, id) in level.objects.iter_mut().zip(ids) {
        if *id != 0 && shared.binary_search(id).is_err() {
            (object.uid, object.has_derived_id) = (level.identity.numbered(id), false);
        }
    }
    naming::complete(level);
    level.identity.origin.samples = naming::samples(level, ids);

    let uids: Vec<Uid> = level.objects.iter().map(|object| object.uid).collect();
    let Level { fields, layers, groups, objects, identity, .. } = level;
    let link = |target| {
        let id = linked_number(target);
        Property::Link(first.get(&id).map_or_else(|| identity.numbered(id), |&it| uids[it]))
    };
    fields.replace_links(&link);
    layers.iter_mut().for_each(|layer| layer.fields.replace_links(&link));
    groups.iter_mut().for_each(|group| group.fields.replace_links(&link));
    objects.iter_mut().for_each(|object| object.fields.replace_links(&link));
    shared
}
