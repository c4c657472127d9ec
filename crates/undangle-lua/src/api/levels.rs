//! `e.level`, and loading levels by name, whether or not a map has defined them.

use undangle::{Entity, Result, World};

use super::entity::Member;
use super::{check, world};
use crate::raw::{Returns, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.bindings().entity_members.insert(
        stack,
        "level",
        Member::Property(level, Some(set_level)),
    );
    world::method::<1>(stack, "load_level", load);
    world::method::<1>(stack, "unload_level", unload);
    world::method::<1>(stack, "reset_level", reset);
    world::method::<1>(stack, "is_level_loaded", |stack, world| {
        let is_loaded = world.is_level_loaded(name_argument(stack)?);
        Ok(stack.give_boolean(is_loaded))
    });
}

fn level<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Result<Val<'s>> {
    Ok(match world.level(entity)? {
        Some(name) => stack.string(name),
        None => stack.nil(),
    })
}

fn set_level(
    stack: &mut Stack<'_>,
    world: &mut World,
    entity: Entity,
    name: Val<'_>,
) -> Result<()> {
    world.set_level(entity, check::optional(stack, name, "a level's name", check::text)?)
}

pub(super) fn name_argument<'s>(stack: &mut Stack<'s>) -> Result<&'s str> {
    check::text(stack, stack.arg(2), "a level's name")
}

pub(super) fn load(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    world.load_level(name_argument(stack)?).map(|()| Returns::NOTHING)
}

pub(super) fn unload(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    world.unload_level(name_argument(stack)?).map(|()| Returns::NOTHING)
}

pub(super) fn reset(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    world.reset_level_at(name_argument(stack)?, stack.site()).map(|()| Returns::NOTHING)
}
