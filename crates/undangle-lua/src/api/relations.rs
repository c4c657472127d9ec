//! Relations between entities: children, links and holds.

use undangle::{Entity, Error, OnTargetDeath, Relation, Result, Root, World};

use super::check::{self, living_receiver, living_scope};
use super::members::{entity_method, give, scope_method, world_method};
use super::{convert, handles, inherit, registry};
use crate::state::{RELATIONS, Returns, Stack};

pub(super) fn install(stack: &mut Stack<'_>) {
    entity_method::<0>(stack, "children", |stack, world| {
        give_all(stack, world, world.children(living_receiver(stack, world)?)?)
    });
    entity_method::<0>(stack, "ancestors", |stack, world| {
        give_all(stack, world, world.ancestors(living_receiver(stack, world)?)?)
    });
    entity_method::<0>(stack, "descendants", |stack, world| {
        give_all(stack, world, world.descendants(living_receiver(stack, world)?)?)
    });
    world_method::<0>(stack, "roots", |stack, world| {
        stack.bindings().ensure_not_migrating()?;
        give_all(stack, world, world.query_ref::<Entity>().roots())
    });
    world_method::<2>(stack, "relation", define_relation);
    entity_method::<3>(stack, "link", link);
    entity_method::<2>(stack, "link_data", |stack, world| {
        let (source, relation) = receiver(stack, world)?;
        let data = world.link_value(source, relation, target(stack)?)?;
        convert::push_value(stack, world, data).map(|copy| stack.give(copy))
    });
    entity_method::<2>(stack, "unlink", |stack, world| {
        let (source, relation) = receiver(stack, world)?;
        world.unlink(source, relation, target(stack)?)
    });
    entity_method::<1>(stack, "links", |stack, world| {
        let (source, relation) = receiver(stack, world)?;
        give_all(stack, world, world.links(source, relation)?)
    });
    entity_method::<1>(stack, "linked_by", |stack, world| {
        let (target, relation) = receiver(stack, world)?;
        give_all(stack, world, world.linked_by(target, relation)?)
    });
    scope_method::<1>(stack, "hold", |stack, world| {
        let holder = living_scope(stack, world)?;
        stack.ensure_room_in(world)?;
        world.hold(holder, check::entity(stack, 2, "what is held")?)
    });
    scope_method::<1>(stack, "release", |stack, world| {
        world.release(living_scope(stack, world)?, check::entity(stack, 2, "what is released")?)
    });
    world_method::<0>(stack, "collect", |stack, world| Ok(world.collect_at(stack.site()) as i64));
    entity_method::<0>(stack, "why_alive", why_alive);
}

fn give_all(
    stack: &mut Stack<'_>,
    world: &World,
    entities: impl IntoIterator<Item = Entity>,
) -> Result<Returns> {
    let array = handles::push_array(stack, world, entities);
    Ok(stack.give(array))
}

/// `world:relation(name, { on_target_death = })` defines a kind of link.
fn define_relation(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    const OPTION: &str = "on_target_death";
    let name = check::capitalised(stack, 2, "a relation's name")?;
    let given = inherit::only_option(stack, 3, "relation option", OPTION)?;
    let policy = match check::optional(stack, given, OPTION, check::text)? {
        None | Some("unlink") => OnTargetDeath::Unlink,
        Some("despawn") => OnTargetDeath::Despawn,
        Some(other) => {
            let known = ["unlink", "despawn"];
            return Err(Error::invalid(format!(
                "{OPTION} must be one of {known:?}, not {other:?}"
            )));
        }
    };
    // One that these scripts have defined stays in the world when they are rewound.
    let is_rewound = stack.bindings().defined.borrow().relations.get(name) == Some(&policy)
        && !registry::has(stack, RELATIONS, name);
    declare(stack, world, name, policy)
        .or_else(|error| if is_rewound { Ok(()) } else { Err(error) })?;
    let is_defined = stack.boolean(true);
    registry::set(stack, world, RELATIONS, name, is_defined);
    Ok(())
}

/// `e:link(relation, target, data)` links two entities. Without data, a link that is there keeps its own.
fn link(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let ((source, relation), target) = (receiver(stack, world)?, target(stack)?);
    stack.ensure_room_in(world)?;
    if stack.is_nil(stack.arg(4)) {
        return world.link(source, relation, target);
    }
    let data = convert::to_value(stack, world, stack.arg(4))?;
    world.link_with_value(source, relation, target, data)
}

/// Gives the world a relation of these scripts.
pub(super) fn declare(
    stack: &Stack<'_>,
    world: &mut World,
    name: &str,
    policy: OnTargetDeath,
) -> Result<()> {
    world.define_relation(name, policy)?;
    stack.bindings().defined.borrow_mut().relations.insert(name.to_owned(), policy);
    Ok(())
}

/// Finds the relation that the argument after the receiver names.
pub(super) fn relation(stack: &Stack<'_>, world: &World) -> Result<Relation> {
    world.find_relation(check::text(stack, 2, "a relation's name")?)
}

/// Reads the argument after the relation.
pub(super) fn target(stack: &Stack<'_>) -> Result<Entity> {
    check::entity(stack, 3, "a link's target")
}

fn receiver(stack: &Stack<'_>, world: &World) -> Result<(Entity, Relation)> {
    Ok((living_receiver(stack, world)?, relation(stack, world)?))
}

/// `e:why_alive()` returns the path and the kind of its root, or nil.
fn why_alive(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let Some(lifeline) = world.why_alive(living_receiver(stack, world)?)? else {
        return give(stack, world, None::<Entity>);
    };
    let path = handles::push_array(stack, world, lifeline.path);
    let root = stack.string(match lifeline.root {
        Root::Unshared => "unshared",
        Root::World => "world",
        Root::Strong => "host",
        _ => "unknown",
    });
    Ok(stack.give_all(&[path.into(), root]))
}
