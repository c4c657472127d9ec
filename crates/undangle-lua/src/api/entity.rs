//! What a handle can do: `e.name`, `e.Health`, `e:despawn()` and the rest.

use undangle::dynamic::ComponentId;
use undangle::{Entity, EntityState, Error, Result, World};

use super::check::{self, living_receiver};
use super::members::{self, entity_method, give};
use super::{components, spawn, stand_in};
use crate::state::mode::Mode;
use crate::state::{Bindings, Key, Member, Ready, Returns, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Entity>("entity");
    stack.metamethod("__index", index);
    stack.index_shortcut(index_quickly);
    stack.metamethod("__newindex", assign);
    stack.metamethod("__tostring", |stack, world, e: Entity| give(stack, world, world.describe(e)));

    let members = &stack.bindings().entity_members;
    members.insert(stack, "valid", Member::Validity);
    let mut property = |name, get, set| members.insert(stack, name, Member::Property(get, set));
    property("state", state, None);
    property("uid", |stack, world, e| give(stack, world, world.uid(e)?.to_string()), None);
    property("last_uid", last_uid, None);
    property("last_name", last_name, None);
    property("name", |stack, world, e| give(stack, world, world.name(e)?), Some(set_name));
    property("level", |stack, world, e| give(stack, world, world.level(e)?), Some(set_level));
    property("parent", |stack, world, e| give(stack, world, world.parent(e)?), Some(set_parent));
    property("root", |stack, world, e| give(stack, world, world.root(e)?), None);

    entity_method::<2>(stack, "add", add);
    entity_method::<1>(stack, "remove", |stack, world| {
        let (entity, component) = component_arguments(stack, world)?;
        world.remove_dynamic(entity, component, stack.site())
    });
    entity_method::<1>(stack, "has", |stack, world| {
        component_arguments(stack, world).map(|(entity, id)| world.has_dynamic(entity, id))
    });
    entity_method::<0>(stack, "despawn", despawn);
    entity_method::<0>(stack, "components", all_components);
}

/// Adds a method of the host's to every entity.
pub(crate) fn add_method(stack: &mut Stack<'_>, name: &str, method: Val<'_>) -> Result<()> {
    if check::is_capitalised(name) {
        return Err(Error::invalid(format_args!(
            "{name:?} is capitalised, which is for components"
        )));
    }
    let method = members::anchor_method(stack, "entity", name, method);
    stack.bindings().entity_members.insert(stack, name, Member::Method(method));
    Ok(())
}

/// Answers `__index` in the common cases: a method, `valid`, and a living entity's component.
#[inline(always)]
fn index_quickly(
    bindings: &Bindings,
    world: &World,
    entity: Entity,
    key: Key<'_>,
) -> Option<Ready> {
    match bindings.entity_members.get_short(key.address())? {
        Member::Method(method) => Some(Ready::Anchored(method)),
        Member::Validity => Some(Ready::Boolean(world.is_alive(entity))),
        Member::Component(component) if bindings.mode.get() != Mode::Migration => {
            components::ready_instance(bindings, world.row(entity)?, component)
        }
        _ => None,
    }
}

fn index(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Returns> {
    match member(stack, world, entity)? {
        Member::Method(method) => Ok(stack.give_anchored(method)),
        Member::Validity => give(stack, world, world.is_alive(entity)),
        Member::Property(get, None) => get(stack, world, entity),
        // What can be written is the entity's state, and what cannot says only which entity it is.
        Member::Property(get, Some(_)) => {
            stack.bindings().ensure_not_migrating().and_then(|()| get(stack, world, entity))
        }
        Member::Component(component) => {
            stack.bindings().ensure_not_migrating()?;
            let instance = components::push_instance(stack, world, entity, component)?;
            if stack.is_nil(instance) {
                world.ensure_alive(entity)?;
            }
            Ok(stack.give(instance))
        }
    }
}

fn assign(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Returns> {
    stack.bindings().ensure_not_migrating()?;
    let member = member(stack, world, entity)?;
    world.ensure_alive(entity)?;
    let name = check::text(stack, 2, "a member's name")?;
    match member {
        Member::Property(_, Some(set)) => match set(stack, world, entity) {
            Ok(()) => Ok(Returns::NOTHING),
            Err(error) => stand_in::or_fail(stack, world, error),
        },
        Member::Component(_) => Err(Error::invalid(format_args!(
            "cannot assign to a component; use e:add({name:?}, fields) or e:remove({name:?})"
        ))),
        _ => Err(Error::invalid(format_args!("an entity's {name:?} is read-only"))),
    }
}

fn member(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Member<Entity>> {
    match stack.bindings().entity_members.get(stack, stack.arg(2)) {
        Some(member) => Ok(member),
        None => world.ensure_alive(entity).and_then(|()| add_component_member(stack, world)),
    }
}

/// Makes a member of the component that the key names, when a script first mentions it.
#[cold]
fn add_component_member(stack: &mut Stack<'_>, world: &mut World) -> Result<Member<Entity>> {
    let (key, members) = (stack.arg(2), &stack.bindings().entity_members);
    let name = stack.as_bytes(key).and_then(|name| str::from_utf8(name).ok()).unwrap_or_default();
    if check::is_capitalised(name) {
        let member = Member::Component(components::named(stack, world, key)?);
        members.insert(stack, name, member);
        return Ok(member);
    }
    // `e.health` most likely means `e.Health`, which no script need have mentioned yet.
    let mut letters = name.chars();
    let capitalised: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    Err(match world.find_component(&capitalised) {
        Ok(_) => Error::unknown_name("entity member", name, [capitalised]),
        Err(_) => check::unknown_key(stack, "entity member", key, members.names()),
    })
}

fn state(stack: &mut Stack<'_>, world: &World, entity: Entity) -> Result<Returns> {
    let state = match world.state(entity) {
        EntityState::Alive => "alive",
        EntityState::Unloaded => "unloaded",
        EntityState::Dead => "dead",
    };
    give(stack, world, state)
}

/// `e.last_name` is `e.name` for a log line: it never fails, and the dead have theirs for as long
/// as they are remembered.
fn last_name(stack: &mut Stack<'_>, world: &World, entity: Entity) -> Result<Returns> {
    give(stack, world, world.name(entity).ok().flatten().or_else(|| world.obituary(entity)?.name))
}

/// `e.last_uid` is the same for `e.uid`.
fn last_uid(stack: &mut Stack<'_>, world: &World, entity: Entity) -> Result<Returns> {
    let uid = world.uid(entity).ok().or_else(|| world.obituary(entity)?.uid);
    give(stack, world, uid.map(|uid| uid.to_string()))
}

fn set_name(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<()> {
    match check::optional(stack, 3, "a name", check::text)? {
        Some(name) => stack.ensure_room_in(world).and_then(|()| world.set_name(entity, name)),
        None => world.remove_name(entity).map(drop),
    }
}

fn set_level(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<()> {
    world.set_level(entity, check::optional(stack, 3, "a level's name", check::text)?)
}

fn set_parent(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<()> {
    world.set_parent(entity, check::optional(stack, 3, "a parent", check::entity)?)
}

#[inline]
fn component_arguments(stack: &mut Stack<'_>, world: &mut World) -> Result<(Entity, ComponentId)> {
    Ok((living_receiver(stack, world)?, components::named(stack, world, stack.arg(2))?))
}

/// `e:add(name, fields)` returns the instance, unless a hook has taken it away already.
fn add(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (entity, component) = component_arguments(stack, world)?;
    spawn::add_component(stack, world, entity, component, stack.arg(3))?;
    let instance = components::push_instance(stack, world, entity, component)?;
    Ok(if stack.is_nil(instance) { Returns::NOTHING } else { stack.give(instance) })
}

fn despawn(stack: &mut Stack<'_>, world: &mut World) -> Result<bool> {
    let entity = check::game_receiver(stack, "an entity")?;
    let dies_now = (world.is_alive(entity) || world.state(entity) != EntityState::Dead)
        && !world.is_dying(entity);
    if dies_now {
        world.despawn_at(entity, stack.site())?;
    }
    Ok(dies_now)
}

/// `e:components()` returns the instances by name. Rust types without `Reflect` are left out.
fn all_components(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (entity, by_name) = (living_receiver(stack, world)?, stack.table(0, 4));
    let scripted = &stack.bindings().script_components.definitions;
    for id in world.components_of(entity) {
        if scripted.borrow().contains_key(&id) || world.reflected_type(id).is_some() {
            stack.scope(|stack| {
                let instance = components::push_instance(stack, world, entity, id);
                instance.map(|it| stack.set_field(by_name, &world.component_name(id), it))
            })?;
        }
    }
    Ok(stack.give(by_name))
}
