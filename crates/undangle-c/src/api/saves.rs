//! Saves, migrations and snapshots.

use std::mem::MaybeUninit;
use std::sync::Arc;

use undangle::dynamic::Site;
use undangle::{Error, Result, Save, Snapshot, World};

use crate::arguments::{UndangleString, UndangleText, give};
use crate::handles::{Objects, UndangleWorld};
use crate::host::{UndangleSite, call, call_outside_loops};
use crate::status::{UndangleStatus, guard};

fn save(world: &mut World) -> Result<Save> {
    world.save().inspect(|save| save.warnings().for_each(|warning| world.warn(warning)))
}

fn restore(world: &mut World, save: &Save, site: Site) -> Result<()> {
    world.restore_at(save, site).map(|report| report.warnings().for_each(|it| world.warn(it)))
}

/// Saves the whole game, with its scripts. The bytes have no zero after them, and hold until the
/// world's next save or its end. It fails inside a tick or a callback; see `undangle_defer`.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_save(
    world: UndangleWorld,
    bytes: Option<&mut MaybeUninit<UndangleText>>,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        give(bytes, || {
            let save = save(world)?;
            // SAFETY: the host keeps the save, and its bytes do not move with it.
            Ok(unsafe {
                UndangleText::pointing_at(host.last_save.borrow_mut().insert(save).bytes())
            })
        })
    })
}

/// Replaces the whole game with a save's, or fails and changes nothing. Every described entity and
/// reference in it comes back naming the same thing.
///
/// After this world's own save, the handles that the host has kept are good again too. After any other
/// they are dead, but for those of chosen ids.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_restore(
    world: UndangleWorld,
    bytes: UndangleText,
    site: UndangleSite,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        restore(world, &Save::from_bytes(bytes.read("the save")?)?, host.site(&site)?)
    })
}

/// As `undangle_save`, to a file. A full disk or a crash leaves an earlier file of that name whole.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_save_file(world: UndangleWorld, path: UndangleString) -> UndangleStatus {
    call_outside_loops(world, |world, _| save(world)?.write_file(path.read("the path")?))
}

/// As `undangle_restore`, from a file.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_restore_file(
    world: UndangleWorld,
    path: UndangleString,
    site: UndangleSite,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        restore(world, &Save::read_file(path.read("the path")?)?, host.site(&site)?)
    })
}

/// Has the saves from before `version` of the game, which counts from 1, call a component or a field by
/// its `new_name`. If `field` is null it is the component. If `new_name` is null, that is dropped.
///
/// A nested field is named by its path, such as "stats.damage". The data of timers goes by their handler's
/// name, in place of a component's. A field that has only come or gone needs none of this.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_add_rename(
    world: UndangleWorld,
    version: u32,
    component: UndangleString,
    field: UndangleString,
    new_name: UndangleString,
) -> UndangleStatus {
    call(world, |world, _| {
        if version == 0 {
            return Err(Error::invalid("a migration's version counts from 1"));
        }
        let component = component.read("the component")?.to_owned();
        let field = field.optional("the field")?.map(str::to_owned);
        let new_name = new_name.optional("the new name")?.map(str::to_owned);
        world.add_migration(version, move |_, save| match (&field, &new_name) {
            (Some(field), Some(new)) => save.rename_field(&component, field, new),
            (Some(field), None) => save.remove_field(&component, field),
            (None, Some(new)) => save.rename(&component, new),
            (None, None) => {
                save.remove(&component);
                Ok(())
            }
        });
        Ok(())
    })
}

/// Gives a hash of all that a save would hold, which is equal for equal games.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_checksum(
    world: UndangleWorld,
    checksum: Option<&mut MaybeUninit<u64>>,
) -> UndangleStatus {
    call_outside_loops(world, |world, _| give(checksum, || Ok(world.checksum()? as u64)))
}

/// The state of one world at one moment, in memory. It may outlive that world.
#[repr(C)]
pub struct UndangleSnapshot {
    bits: u64,
}

static SNAPSHOTS: Objects<Arc<Snapshot>> = Objects::new("the snapshot");

/// Copies the state that a save would hold, for `undangle_roll_back`. That is far quicker than a save.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_snapshot(
    world: UndangleWorld,
    snapshot: Option<&mut MaybeUninit<UndangleSnapshot>>,
) -> UndangleStatus {
    call_outside_loops(world, |world, _| {
        give(snapshot, || {
            let taken = world.snapshot()?;
            taken.skipped().iter().for_each(|it| world.warn(format!("not in a snapshot: {it}")));
            Ok(UndangleSnapshot { bits: SNAPSHOTS.add(Arc::new(taken)) })
        })
    })
}

/// Goes back to one of this world's snapshots, any number of times. Its entities and instances have the
/// very handles and references that they had, and those of everything else are dead.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_roll_back(
    world: UndangleWorld,
    snapshot: UndangleSnapshot,
    site: UndangleSite,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        world.roll_back_at(&*SNAPSHOTS.get(snapshot.bits)?, host.site(&site)?)
    })
}

/// Frees a snapshot, and destroys its copies of components.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_free_snapshot(snapshot: UndangleSnapshot) -> UndangleStatus {
    guard(|| SNAPSHOTS.remove(snapshot.bits).map(drop))
}
