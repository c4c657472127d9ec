//! The maps' share of a reload.

use std::rc::Rc;

use undangle::{Result, World};
use undangle_maps::Replacement;

use super::open::{self, OpenMap, Version};
use super::reading;
use crate::files;
use crate::state::{Game, Stack, Vm};

/// A map that scripts see the new version of.
struct Edited {
    open: Rc<OpenMap>,
    old: Version,
    replacement: Replacement,
}

/// Reads the open maps whose files have changed, and runs `reload`, which sees the new versions.
/// Then their objects follow. If anything fails, the old versions stay.
pub(crate) fn with_edited_maps(
    vm: &Vm,
    world: &mut World,
    reload: fn(&mut Stack<'_>, &mut World) -> Result<()>,
) -> Result<()> {
    let replacements = vm.enter(world, |stack, world| {
        let mut edited = Vec::new();
        match begin_all(stack, world, &mut edited).and_then(|()| reload(stack, world)) {
            Ok(()) => Ok(Vec::from_iter(edited.into_iter().map(|it| it.replacement))),
            Err(error) => {
                edited.into_iter().rev().for_each(|it| it.cancel(world));
                Err(error)
            }
        }
    })?;
    replacements.into_iter().try_for_each(|replacement| replacement.finish(world).map(drop))
}

impl Edited {
    fn cancel(self, world: &mut World) {
        match self.replacement.cancel(world) {
            Ok(_) => drop(self.open.version.replace(self.old)),
            Err(error) => world.report(error),
        }
    }
}

fn begin_all(stack: &mut Stack<'_>, world: &mut World, edited: &mut Vec<Edited>) -> Result<()> {
    let Some(game) = stack.bindings().game.borrow().clone() else { return Ok(()) };
    for open in open::all(stack) {
        edited.extend(begin(&game, world, open)?);
    }
    Ok(())
}

/// Begins to replace a map, if it has changed. One whose file has gone stays as it is, since the
/// new scripts may have no use for it.
fn begin(game: &Game, world: &mut World, open: Rc<OpenMap>) -> Result<Option<Edited>> {
    let is_gone = || (game.loader)(&open.path).is_err_and(|error| files::is_absence(&error));
    if !open.version.borrow().inputs.have_changed(game) || is_gone() {
        return Ok(None);
    }
    let (map, inputs) = reading::read(game, &open.path, &open.prefix)?;
    let replacement = map.begin_replacing(&open.map(), world)?;
    let old = open.version.replace(Version { map: replacement.map().clone(), inputs });
    Ok(Some(Edited { open, old, replacement }))
}
