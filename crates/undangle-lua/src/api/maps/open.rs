//! The maps that scripts have opened. They stay open, whatever becomes of the game's state.
//!
//! `MAPS` has each by its path and its prefix, and the first of each path by that alone.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use undangle::{Error, Result, World};
use undangle_maps::Map;

use super::reading::{self, Inputs};
use crate::api::{registry, tables};
use crate::state::{MAPS, Stack, Val};

/// What stands between the path and the prefix in a key.
const SEPARATOR: char = '\0';

/// The payload of a map's object, which its layers share.
pub(super) struct OpenMap {
    pub(super) path: String,
    pub(super) prefix: String,
    /// A reload replaces it.
    pub(super) version: RefCell<Version>,
    /// The levels that a top level has loaded.
    pub(super) loaded_at_start: RefCell<BTreeSet<String>>,
}

/// A map as it was read at one time.
pub(super) struct Version {
    pub(super) map: Arc<Map>,
    pub(super) inputs: Inputs,
}

impl OpenMap {
    pub(super) fn map(&self) -> Arc<Map> {
        self.version.borrow().map.clone()
    }
}

pub(super) fn key(path: &str, prefix: &str) -> String {
    format!("{path}{SEPARATOR}{prefix}")
}

/// Lists the maps that are open.
pub(super) fn all(stack: &mut Stack<'_>) -> Vec<Rc<OpenMap>> {
    let keys = registry::names(stack, MAPS).into_iter().filter(|key| key.contains(SEPARATOR));
    let open = |key: String| {
        stack.scope(|stack| {
            let object = registry::get(stack, MAPS, &key);
            stack.as_object(object)
        })
    };
    keys.filter_map(open).collect()
}

/// Pushes a map, which it first reads unless it is open.
pub(super) fn map<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    path: &str,
    prefix: Option<&str>,
) -> Result<Val<'s>> {
    let path = undangle_maps::normalise_path(path);
    let keys = [path.clone(), key(&path, prefix.unwrap_or_default())];
    let maps = stack.anchored_table(MAPS);
    let mut object = stack.get_field(maps, &keys[usize::from(prefix.is_some())]);
    if stack.is_nil(object) {
        let open = read(stack, world, &path, prefix.unwrap_or_default())?;
        object = stack.object(Rc::new(open));
        for key in &keys {
            if !tables::has_field(stack, maps, key) {
                stack.set_field(maps, key, object);
            }
        }
    }

    let open = stack.as_object::<Rc<OpenMap>>(object);
    let content = open.map_or(0, |open| open.version.borrow().inputs.content());
    stack.bindings().recorder.note(|recording| _ = recording.inputs.insert(path, content));
    Ok(object)
}

fn read(stack: &Stack<'_>, world: &mut World, path: &str, prefix: &str) -> Result<OpenMap> {
    let game = stack.bindings().game.borrow().clone();
    let game =
        game.ok_or_else(|| Error::invalid(format!("cannot read {path}: no game is loaded")))?;
    let (map, inputs) = reading::read(&game, path, prefix)?;
    let version = RefCell::new(Version { map: map.add_to(world)?, inputs });
    let (path, prefix) = (path.to_owned(), prefix.to_owned());
    Ok(OpenMap { path, prefix, version, loaded_at_start: RefCell::default() })
}
