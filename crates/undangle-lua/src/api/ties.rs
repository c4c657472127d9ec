//! Ties between entities: parents, links and holds.

use undangle::{Entity, OnTargetDeath, Relation, Result, Root, World};

use super::entity::{Member, living_receiver};
use super::{check, handles, names, world};
use crate::raw::{Returns, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    let members = &stack.bindings().entity_members;
    members.insert(stack, "parent", Member::Property(parent, Some(set_parent)));
    members.method::<0>(stack, "children", children);
    members.method::<2>(stack, "link", link);
    members.method::<2>(stack, "unlink", unlink);
    members.method::<1>(stack, "links", links);
    members.method::<1>(stack, "linked_by", linked_by);
    members.method::<0>(stack, "why_alive", why_alive);
    world::scope_method::<1>(stack, "hold", hold);
    world::scope_method::<1>(stack, "release", release);
    world::method::<2>(stack, "relation", define_relation);
    world::method::<0>(stack, "collect", collect);
}

fn parent<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Result<Val<'s>> {
    Ok(match world.parent(entity)? {
        Some(parent) => handles::push_handle(stack, world, parent),
        None => stack.nil(),
    })
}

fn set_parent(
    stack: &mut Stack<'_>,
    world: &mut World,
    entity: Entity,
    parent: Val<'_>,
) -> Result<()> {
    world.set_parent(entity, check::optional(stack, parent, "a parent", check::entity)?)
}

fn children(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = living_receiver(stack, world)?;
    Ok(handles::give_handles(stack, world, world.children(entity)?))
}

fn define_relation(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    const POLICY: &str = "on_target_death";
    const POLICIES: [&str; 2] = ["unlink", "despawn"];
    let name = check::capitalised(stack, stack.arg(2), "a relation's name")?;
    let mut policy = OnTargetDeath::Unlink;
    if let Some(options) = check::optional(stack, stack.arg(3), "the options", check::data)? {
        stack.for_each_pair(options, |stack, key, value| {
            if stack.as_bytes(key) != Some(POLICY.as_bytes()) {
                return Err(names::unknown_key(stack, "relation option", key, [POLICY]));
            }
            policy = match check::optional(stack, value, POLICY, check::text)?.unwrap_or("unlink") {
                "unlink" => OnTargetDeath::Unlink,
                "despawn" => OnTargetDeath::Despawn,
                other => {
                    return Err(check::invalid(format_args!(
                        "{POLICY} must be one of {POLICIES:?}, not {other:?}"
                    )));
                }
            };
            Ok(())
        })?;
    }
    world.define_relation(name, policy).map(|_| Returns::NOTHING)
}

/// The relation that the argument after the receiver names.
pub(super) fn relation_argument(stack: &mut Stack<'_>, world: &World) -> Result<Relation> {
    world.find_relation(check::text(stack, stack.arg(2), "a relation's name")?)
}

fn link_arguments(stack: &mut Stack<'_>, world: &World) -> Result<(Entity, Relation, Entity)> {
    let (source, relation) = (living_receiver(stack, world)?, relation_argument(stack, world)?);
    Ok((source, relation, check::entity(stack, stack.arg(3), "a link's target")?))
}

fn link(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (source, relation, target) = link_arguments(stack, world)?;
    stack.ensure_room_in(world)?;
    world.link(source, relation, target).map(|()| Returns::NOTHING)
}

fn unlink(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (source, relation, target) = link_arguments(stack, world)?;
    Ok(stack.give_boolean(world.unlink(source, relation, target)?))
}

fn links(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (source, relation) = (living_receiver(stack, world)?, relation_argument(stack, world)?);
    Ok(handles::give_handles(stack, world, world.links(source, relation)?))
}

fn linked_by(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (target, relation) = (living_receiver(stack, world)?, relation_argument(stack, world)?);
    Ok(handles::give_handles(stack, world, world.linked_by(target, relation)?))
}

fn hold(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let holder = world::living_scope(stack, world)?;
    stack.ensure_room_in(world)?;
    world
        .hold(holder, check::entity(stack, stack.arg(2), "what is held")?)
        .map(|()| Returns::NOTHING)
}

fn release(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let holder = world::living_scope(stack, world)?;
    let target = check::entity(stack, stack.arg(2), "what is released")?;
    Ok(stack.give_boolean(world.release(holder, target)?))
}

fn collect(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let deaths = stack.integer(world.collect_at(stack.site()) as i64);
    Ok(stack.give(deaths))
}

/// Returns the path and the kind of its root, or nil.
fn why_alive(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = living_receiver(stack, world)?;
    let Some(lifeline) = world.why_alive(entity)? else {
        let nil = stack.nil();
        return Ok(stack.give(nil));
    };
    let path = handles::push_handles(stack, world, lifeline.path);
    let root = stack.string(match lifeline.root {
        Root::Unshared => "unshared",
        Root::World => "world",
        Root::Strong => "host",
        _ => "unknown",
    });
    Ok(stack.give_all(&[path.into(), root]))
}
