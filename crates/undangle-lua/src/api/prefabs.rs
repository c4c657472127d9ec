//! `world:prefab`, `world:save_prefab` and `world:instantiate`.
//!
//! A prefab's bytes are a Lua string, which the memory limit counts. Its object keeps an array of
//! what its copies share with the game, such as classes, so that is saved and reloaded like any
//! other value.

use undangle::{Entity, Result, Save, World};

use super::members::world_method;
use super::{check, save_folder, tables};
use crate::state::{PREFAB_REFERENCES, PREFABS, Returns, Stack, Type, Val};

#[derive(Clone, Copy)]
struct Prefab;

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Prefab>("prefab");
    world_method::<1>(stack, "prefab", make_object);
    world_method::<2>(stack, "save_prefab", |stack, world| {
        let folder = save_folder::folder(stack)?;
        let name = save_folder::name(stack)?;
        let prefab = save(stack, world, 3)?;
        match stack.bindings().mode.get().permits_lasting_effects()? {
            true => folder.write(name, &prefab),
            false => Ok(()),
        }
    });
    world_method::<1>(stack, "instantiate", instantiate);
}

/// Pushes the object for a prefab's bytes.
pub(super) fn push<'s>(stack: &mut Stack<'s>, bytes: &[u8]) -> Val<'s> {
    let all = stack.anchored_table(PREFABS);
    let bytes = stack.string(bytes);
    let object = stack.object(Prefab);
    stack.set(all, object, bytes);
    object
}

/// Pushes the bytes of a value, if it is a prefab.
pub(super) fn bytes<'s>(stack: &mut Stack<'s>, value: Val<'_>) -> Option<&'s [u8]> {
    let bytes = tables::look_up(stack, PREFABS, value);
    stack.as_bytes(bytes)
}

fn save(stack: &Stack<'_>, world: &mut World, at: usize) -> Result<Save> {
    let prefab = world.save_prefab(check::entity(stack, at, "a prefab's root")?)?;
    prefab.warnings().for_each(|warning| world.warn(warning));
    Ok(prefab)
}

/// Runs `work`, in which the scripts' share of one prefab is written or read with these references.
fn with_references<R>(
    stack: &mut Stack<'_>,
    references: Val<'_>,
    work: impl FnOnce(&mut Stack<'_>) -> R,
) -> R {
    stack.set_anchor(PREFAB_REFERENCES, references);
    let (result, none) = (work(stack), stack.boolean(false));
    stack.set_anchor(PREFAB_REFERENCES, none);
    result
}

/// `world:prefab(root)` saves an entity and its descendants to an object.
fn make_object(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let references = stack.table(0, 0);
    let prefab = with_references(stack, references.into(), |stack| save(stack, world, 2))?;
    let object = push(stack, prefab.bytes());
    stack.attach(object, references);
    stack.enforce_memory_limit().map(|()| stack.give(object))
}

/// `world:instantiate(prefab or name)` spawns a copy of a prefab, and returns its root.
fn instantiate(stack: &mut Stack<'_>, world: &mut World) -> Result<Entity> {
    let (prefab, references) = match bytes(stack, stack.arg(2)) {
        Some(bytes) => (Save::from_bytes(bytes)?, stack.attached(stack.arg(2))),
        None if stack.type_of(stack.arg(2)) == Type::String => {
            (save_folder::folder(stack)?.read(save_folder::name(stack)?)?, stack.nil())
        }
        None => {
            return Err(check::mismatch(stack, 2, "what is instantiated", "a prefab or its name"));
        }
    };
    stack.ensure_room_in(world)?;
    with_references(stack, references, |_| world.instantiate(&prefab))
}
