//! The other ids that a level's objects may have in a save. Each comes with the id of now.

use std::collections::HashMap;

use serde::Deserialize;
use undangle::Uid;
use undangle::dynamic::SavedValues;

use crate::{Level, Object, naming};

/// Lists those that objects had before an editor gave them ids, as Tiled and LDtk do when they
/// save an old file.
pub(super) fn by_content(level: &Level) -> Vec<(Uid, Uid)> {
    let pairs = naming::derived_uids(level).into_iter().zip(&level.objects);
    pairs.filter(|(_, it)| !it.has_derived_id).map(|(derived, it)| (derived, it.uid)).collect()
}

/// What a saved `Placed` says of its object.
#[derive(Deserialize)]
struct Seen {
    kind: String,
    x: f64,
    y: f64,
}

/// A kind and a place, which format 1 has only to the precision of 32 bits.
type Spot = (String, [u32; 2]);

fn spot(kind: &str, x: f64, y: f64) -> Spot {
    (kind.to_owned(), [x, y].map(|length| (length as f32).to_bits()))
}

/// Lists those of format 1, which knows an object without an id by its position in the file. If the
/// save shows that the positions have changed, it lists only the objects that are found again.
pub(super) fn by_position(level: &Level, saved: SavedValues) -> Vec<(Uid, Uid)> {
    if !level.identity.origin.has_derived_ids {
        return Vec::new();
    }
    let former = |position: usize| level.identity.numbered(format_args!("#{}", position + 1));
    // The level may have had more objects than it has now.
    let seen = (0..).map(|position| (position, saved(former(position), "Placed")));
    let seen =
        seen.take_while(|(position, value)| *position < level.objects.len() || value.is_some());
    let seen: Vec<(usize, Seen)> =
        seen.filter_map(|(position, value)| Some((position, value?.into_serde().ok()?))).collect();

    let mut by_spot = HashMap::<Spot, Vec<usize>>::new();
    for (position, Object { kind, x, y, .. }) in level.objects.iter().enumerate() {
        by_spot.entry(spot(kind, *x, *y)).or_default().push(position);
    }
    let now_at = |it: &Seen| by_spot.get(&spot(&it.kind, it.x, it.y)).map(Vec::as_slice);
    let is_in_place = |(position, it): &(usize, Seen)| match now_at(it) {
        Some(positions) => positions.binary_search(position).is_ok(),
        // The game or the designer has moved it.
        None => level.objects.get(*position).is_some_and(|object| object.kind == it.kind),
    };

    if seen.iter().all(is_in_place) {
        let objects = level.objects.iter().enumerate().filter(|(_, it)| it.has_derived_id);
        return objects.map(|(position, object)| (former(position), object.uid)).collect();
    }
    let found = |(position, it): &(usize, Seen)| match now_at(it)? {
        &[only] => Some((former(*position), level.objects[only].uid)),
        _ => None,
    };
    seen.iter().filter_map(found).collect()
}
