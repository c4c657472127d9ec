//! The modules that edited scripts will require in play, as far as a save may have their state.
//!
//! One may have been the top level's when the save was made. Or it may be the successor of a file
//! that has gone, which only an import can tell, so its layer is *on offer* until then.

use std::collections::BTreeSet;

use undangle::{Result, World};

use super::layer::{Kind, Layer};
use super::layers::Baseline;
use super::replay::{SavedLayer, replay_module};
use crate::api::{globals, registry, sources};
use crate::files;
use crate::outline::Requires;
use crate::state::{MODULES, Stack};

/// Adds the layers of those modules. The game's objects are as the baseline has them.
pub(super) fn replay_required(
    stack: &mut Stack<'_>,
    world: &mut World,
    baseline: &mut Baseline,
    saved: &[SavedLayer],
) -> Result<()> {
    let has_lost_a_file = |layer: &&SavedLayer| {
        let mut scripts = layer.inputs.keys().filter(|path| path.ends_with(".lua"));
        !matches!(layer.kind, Kind::Addition(..))
            && scripts.any(|path| !baseline.has_input(path) && is_gone(stack, path))
    };
    let with_lost_file = saved.iter().find(has_lost_a_file);

    let mut tried = BTreeSet::new();
    while let Some(name) =
        requires_of(stack, baseline).names.into_iter().find(|it| !tried.contains(it))
    {
        if let Some(path) = stack.scope(|stack| path_if_unloaded(stack, &name))
            && let Some(layer) =
                saved.iter().find(|it| it.inputs.contains_key(&path)).or(with_lost_file)
        {
            replay_module(stack, world, baseline, &name, &layer.readings)?;
        }
        tried.insert(name);
    }
    Ok(())
}

/// Gathers what the functions of a baseline's scripts may require.
pub(in crate::api) fn requires_of(stack: &mut Stack<'_>, baseline: &Baseline) -> Requires {
    let mut all = Requires::default();
    stack.scope(|stack| {
        for script in sources::scripts(stack) {
            if let Some(outline) = &script.source.outline
                && baseline.has_input(&script.source.name)
            {
                all.names.extend(outline.requires.names.iter().cloned());
                all.has_computed |= outline.requires.has_computed;
            }
        }
    });
    all
}

/// Finds the file of a module that is still to be loaded.
fn path_if_unloaded(stack: &mut Stack<'_>, name: &str) -> Option<String> {
    if registry::has(stack, MODULES, name) {
        return None;
    }
    let patterns = globals::get(stack, "package.path");
    let patterns = str::from_utf8(stack.as_bytes(patterns)?).ok()?;
    let game = stack.bindings().game.borrow().clone()?;
    files::find_module(&*game.loader, name, patterns).ok().map(|(path, _)| path)
}

/// Whether the game has no file with a path.
pub(in crate::api) fn is_gone(stack: &Stack<'_>, path: &str) -> bool {
    let game = stack.bindings().game.borrow().clone();
    files::ensure_inside(path).is_ok()
        && game.is_some_and(|game| (game.loader)(path).is_err_and(|it| files::is_absence(&it)))
}

/// Returns the file of a layer's own module, if the saved game had not loaded that.
pub(in crate::api) fn file_on_offer<'l>(layer: &'l Layer, saved: &[SavedLayer]) -> Option<&'l str> {
    let path = layer.kind.own_file(&layer.trace.inputs)?;
    let was_loaded = |it: &SavedLayer| it.kind == layer.kind || it.inputs.contains_key(path);
    (!saved.iter().any(was_loaded)).then_some(path)
}
