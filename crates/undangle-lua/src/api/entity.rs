//! What a handle can do: `e.name`, `e.Health`, `e:despawn()` and the rest.

use undangle::dynamic::ComponentId;
use undangle::{Entity, EntityState, Error, Result, World};

use super::check::{self, invalid, wrong_receiver};
use super::{components, migration, spawn};
use crate::raw::{Anchor, Returns, Stack, Val};

type Getter = for<'s> fn(&mut Stack<'s>, &World, Entity) -> Result<Val<'s>>;
type Setter = fn(&mut Stack<'_>, &mut World, Entity, Val<'_>) -> Result<()>;

#[derive(Clone, Copy)]
pub(super) enum Member {
    Method(Anchor),
    Property(Getter, Option<Setter>),
    /// Added when a script first mentions it.
    Component(ComponentId),
}

impl From<Anchor> for Member {
    fn from(method: Anchor) -> Self {
        Self::Method(method)
    }
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Entity>("entity");
    stack.metamethod_with_shortcut("__index", index_method, index);
    stack.metamethod("__newindex", assign);
    stack.metamethod("__tostring", to_string);

    let members = &stack.bindings().entity_members;
    members.insert(stack, "valid", Member::Property(valid, None));
    members.insert(stack, "state", Member::Property(state, None));
    members.insert(stack, "uid", Member::Property(uid, None));
    members.insert(stack, "name", Member::Property(name, Some(set_name)));
    members.method::<2>(stack, "add", add);
    members.method::<1>(stack, "remove", remove);
    members.method::<1>(stack, "has", has);
    members.method::<0>(stack, "despawn", despawn);
    members.method::<2>(stack, "recreate", spawn::recreate);
    members.method::<0>(stack, "components", all_components);
}

pub(crate) fn add_entity_method(stack: &mut Stack<'_>, name: &str, method: Val<'_>) -> Result<()> {
    if check::is_capitalised(name) {
        return Err(invalid(format_args!("{name:?} is capitalised, which is for components")));
    }
    let method = stack.anchor(method);
    stack.bindings().entity_members.insert(stack, name, Member::Method(method));
    Ok(())
}

/// The entity that a method was called on, in any state.
#[inline(always)]
pub(super) fn receiver(stack: &mut Stack<'_>) -> Result<Entity> {
    migration::ensure_outside(stack)?;
    stack.as_object(stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "an entity"))
}

#[inline(always)]
pub(crate) fn living_receiver(stack: &mut Stack<'_>, world: &World) -> Result<Entity> {
    let entity = receiver(stack)?;
    world.ensure_alive(entity)?;
    Ok(entity)
}

#[inline(always)]
fn index_method(stack: &mut Stack<'_>, _: &mut World, _: Entity) -> Option<Returns> {
    let members = &stack.bindings().entity_members;
    let Member::Method(method) = members.get_recent(stack, stack.arg(2))? else { return None };
    Some(stack.give_anchored(method))
}

#[inline(always)]
fn index(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Returns> {
    let value = match member(stack, world, entity)? {
        Member::Method(method) => stack.anchored(method),
        Member::Property(get, None) => get(stack, world, entity)?,
        // What can be written is the entity's state, and what cannot says only which entity it is.
        Member::Property(get, Some(_)) => {
            migration::ensure_outside(stack).and_then(|()| get(stack, world, entity))?
        }
        Member::Component(component) => {
            migration::ensure_outside(stack)?;
            match components::push_instance(stack, world, entity, component)? {
                Some(instance) => instance,
                None => world.ensure_alive(entity).map(|()| stack.nil())?,
            }
        }
    };
    Ok(stack.give(value))
}

fn assign(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Returns> {
    migration::ensure_outside(stack)?;
    let member = member(stack, world, entity)?;
    world.ensure_alive(entity)?;
    let name = check::text(stack, stack.arg(2), "a member's name")?;
    match member {
        Member::Property(_, Some(set)) => set(stack, world, entity, stack.arg(3))?,
        Member::Component(_) => {
            return Err(invalid(format_args!(
                "cannot assign to a component; use e:add({name:?}, fields) or e:remove({name:?})"
            )));
        }
        _ => return Err(invalid(format_args!("an entity's {name:?} is read-only"))),
    }
    Ok(Returns::NOTHING)
}

#[inline(always)]
fn member(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Member> {
    match stack.bindings().entity_members.get(stack, stack.arg(2)) {
        Some(member) => Ok(member),
        None => first_mention(stack, world, entity),
    }
}

#[cold]
fn first_mention(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Member> {
    world.ensure_alive(entity)?;
    let (key, members) = (stack.arg(2), &stack.bindings().entity_members);
    let name = stack.as_bytes(key).and_then(|name| str::from_utf8(name).ok());
    let Some(name) = name.filter(|name| check::is_capitalised(name)) else {
        return Err(unknown_member(stack, world, key));
    };
    let member = Member::Component(components::named(stack, world, key)?);
    members.insert(stack, name, member);
    Ok(member)
}

/// `e.health` most likely means `e.Health`, which no script need have mentioned yet.
fn unknown_member(stack: &mut Stack<'_>, world: &mut World, key: Val<'_>) -> Error {
    let name = String::from_utf8_lossy(stack.as_bytes(key).unwrap_or_default());
    let mut letters = name.chars();
    let capitalised: String =
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    match world.find_component(&capitalised) {
        Ok(_) => Error::unknown_name("entity member", &name, [capitalised]),
        Err(_) => stack.bindings().entity_members.unknown(stack, "entity member", key),
    }
}

fn to_string(stack: &mut Stack<'_>, world: &mut World, entity: Entity) -> Result<Returns> {
    let text = stack.string(world.describe(entity));
    Ok(stack.give(text))
}

fn valid<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Result<Val<'s>> {
    Ok(stack.boolean(world.is_alive(entity)))
}

fn state<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Result<Val<'s>> {
    Ok(stack.string(match world.state(entity) {
        EntityState::Alive => "alive",
        EntityState::Unloaded => "unloaded",
        EntityState::Dead => "dead",
    }))
}

fn uid<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Result<Val<'s>> {
    Ok(stack.string(world.uid(entity)?.to_string()))
}

fn name<'s>(stack: &mut Stack<'s>, world: &World, entity: Entity) -> Result<Val<'s>> {
    Ok(match world.name(entity)? {
        Some(name) => stack.string(name),
        None => stack.nil(),
    })
}

fn set_name(stack: &mut Stack<'_>, world: &mut World, entity: Entity, name: Val<'_>) -> Result<()> {
    match check::optional(stack, name, "a name", check::text)? {
        Some(name) => stack.ensure_room_in(world).and_then(|()| world.set_name(entity, name)),
        None => world.remove_name(entity).map(drop),
    }
}

fn add(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = living_receiver(stack, world)?;
    let component = components::named(stack, world, stack.arg(2))?;
    spawn::add_component(stack, world, entity, component, stack.arg(3))?;
    Ok(match components::push_instance(stack, world, entity, component)? {
        Some(instance) => stack.give(instance),
        None => Returns::NOTHING,
    })
}

fn remove(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = living_receiver(stack, world)?;
    let component = components::named(stack, world, stack.arg(2))?;
    let was_there = world.remove_dynamic(entity, component, stack.site())?;
    Ok(stack.give_boolean(was_there))
}

fn has(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = living_receiver(stack, world)?;
    let component = components::named(stack, world, stack.arg(2))?;
    Ok(stack.give_boolean(world.has_dynamic(entity, component)))
}

fn despawn(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = receiver(stack)?;
    let dies_now = (world.is_alive(entity) || world.state(entity) != EntityState::Dead)
        && !world.is_dying(entity);
    if dies_now {
        world.despawn_at(entity, stack.site())?;
    }
    Ok(stack.give_boolean(dies_now))
}

/// Rust types without `Reflect` are left out.
fn all_components(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = living_receiver(stack, world)?;
    let by_name = stack.table(0, 4);
    for component in world.components_of(entity) {
        let is_scripted = stack.bindings().script_components.is_defined(component);
        if is_scripted || world.reflected_type(component).is_some() {
            stack.scope(|stack| -> Result<()> {
                if let Some(instance) = components::push_instance(stack, world, entity, component)?
                {
                    stack.set_field(by_name, &world.component_name(component), instance);
                }
                Ok(())
            })?;
        }
    }
    Ok(stack.give(by_name))
}
