//! The maps that scripts have opened. They stay open, whatever becomes of the game's state.
//!
//! `MAPS` has each by its path and its prefix, and the first of each path by that alone. A map's
//! object keeps the hash of its files.

use std::cell::Cell;

use undangle::{Error, Result, World};
use undangle_maps::Map;

use crate::api::tables;
use crate::state::{MAPS, Stack, Val};
use crate::{files, hash};

/// What stands between the path and the prefix in a key.
pub(super) const SEPARATOR: char = '\0';

/// Pushes a map, which it first reads unless it is open.
pub(super) fn map<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    path: &str,
    prefix: Option<&str>,
) -> Result<Val<'s>> {
    let normal = undangle_maps::normalise_path(path);
    let keys = [normal.clone(), format!("{normal}{SEPARATOR}{}", prefix.unwrap_or_default())];
    let maps = stack.anchored_table(MAPS);
    let mut object = stack.get_field(maps, &keys[usize::from(prefix.is_some())]);
    if stack.is_nil(object) {
        object = read(stack, world, path, prefix.unwrap_or_default())?;
        for key in &keys {
            if !tables::has_field(stack, maps, key) {
                stack.set_field(maps, key, object);
            }
        }
    }

    let content = stack.attached(object);
    let content = stack.as_integer(content).unwrap_or_default().cast_unsigned();
    stack.bindings().recorder.note(|recording| _ = recording.inputs.insert(normal, content));
    Ok(object)
}

fn read<'s>(stack: &mut Stack<'s>, world: &mut World, path: &str, prefix: &str) -> Result<Val<'s>> {
    let game = stack.bindings().game.borrow().clone();
    let game =
        game.ok_or_else(|| Error::invalid(format!("cannot read {path}: no game is loaded")))?;
    let content = Cell::new(0);
    let confined = |path: &str| {
        let bytes = files::ensure_inside(path).and_then(|()| (game.loader)(path));
        bytes.inspect(|bytes| content.update(|all| hash::of_bytes(all, bytes)))
    };
    let object = stack.object(Map::read(path, prefix, &confined)?.add_to(world)?);
    let content = stack.integer(content.get().cast_signed());
    stack.attach(object, content);
    Ok(object)
}
