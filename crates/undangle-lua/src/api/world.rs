//! The `world` object.

use undangle::{Entity, Result, Scope, World};

use super::bindings::WORLD;
use super::check::{self, ANY, Native, invalid, wrong_receiver};
use super::{
    components, definition, handles, loops, migration, proxy, query, script_component, spawn,
    system,
};
use crate::raw::{Anchor, Returns, Stack, Val};

type Getter = for<'s> fn(&mut Stack<'s>, &World) -> Val<'s>;
type Setter = fn(&mut Stack<'_>, &mut World, Val<'_>) -> Result<()>;

#[derive(Clone, Copy)]
pub(super) enum Member {
    Method(Anchor),
    Property(Getter, Option<Setter>),
}

impl From<Anchor> for Member {
    fn from(method: Anchor) -> Self {
        Self::Method(method)
    }
}

/// The payload of the `world` object.
#[derive(Clone, Copy)]
pub(super) struct TheWorld;

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<TheWorld>("world");
    stack.metamethod_with_shortcut("__index", index_method, index);
    stack.metamethod("__newindex", assign);
    let (globals, object) = (stack.globals(), stack.object(TheWorld));
    stack.set_field(globals, "world", object);
    stack.set_anchor(WORLD, object);

    let members = &stack.bindings().world_members;
    let mut property = |name, get, set| members.insert(stack, name, Member::Property(get, set));
    property("none", none, None);
    property("tick", |stack, world| stack.integer(world.tick() as i64), None);
    property("time", |stack, world| stack.float(world.time()), None);
    property("time_scale", |stack, world| stack.float(world.time_scale()), Some(set_time_scale));

    method::<3>(stack, "component", definition::define);
    method::<2>(stack, "spawn", spawn::spawn);
    method::<1>(stack, "find", find);
    method::<1>(stack, "refer", refer);
    method::<1>(stack, "forget", forget);
    method::<1>(stack, "valid", valid);
    method::<0>(stack, "count", count);
    method::<1>(stack, "owner", owner);
    method::<1>(stack, "resource", proxy::resource);
    method::<ANY>(stack, "query", query::new);
    method::<ANY>(stack, "each", loops::each_of_world);
    method::<2>(stack, "system", system::define);
    method::<1>(stack, "get_system", system::get);
    method::<1>(stack, "remove_system", system::remove);
    method::<1>(stack, "step", step);
    method::<1>(stack, "quit", quit);
}

/// Adds a method, which is called only if its first argument is the world.
pub(super) fn method<const MOST: usize>(stack: &mut Stack<'_>, name: &str, body: impl Native) {
    stack.bindings().world_members.method::<MOST>(stack, name, move |stack, world| {
        ensure_receiver(stack).and_then(|()| body(stack, world))
    });
}

/// Adds a method that both entities and the world have.
pub(super) fn scope_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    method::<MOST>(stack, name, body);
    stack.bindings().entity_members.method::<MOST>(stack, name, body);
}

#[inline]
pub(super) fn ensure_receiver(stack: &mut Stack<'_>) -> Result<()> {
    stack
        .as_object(stack.arg(1))
        .map(|TheWorld| ())
        .ok_or_else(|| wrong_receiver(stack, "the world"))
}

#[inline(always)]
fn as_scope(stack: &Stack<'_>, value: Val<'_>) -> Option<Scope> {
    stack
        .as_object(value)
        .map(Scope::Entity)
        .or_else(|| stack.as_object(value).map(|TheWorld| Scope::World))
}

/// The world, or an entity in any state.
pub(super) fn scope(stack: &mut Stack<'_>, value: Val<'_>, role: &str) -> Result<Scope> {
    as_scope(stack, value)
        .ok_or_else(|| check::mismatch(stack, value, role, "an entity or the world"))
}

/// The world, or the entity in any state, that a method was called on.
#[inline]
pub(super) fn receiving_scope(stack: &mut Stack<'_>) -> Result<Scope> {
    migration::ensure_outside(stack)?;
    as_scope(stack, stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "an entity"))
}

/// The world or the living entity that a method was called on.
pub(super) fn living_scope(stack: &mut Stack<'_>, world: &World) -> Result<Scope> {
    let scope = receiving_scope(stack)?;
    scope.entity().map_or(Ok(()), |entity| world.ensure_alive(entity)).map(|()| scope)
}

#[inline]
pub(super) fn push_scope<'s>(stack: &mut Stack<'s>, world: &World, scope: Scope) -> Val<'s> {
    match scope {
        Scope::World => stack.anchored(WORLD),
        Scope::Entity(entity) => handles::push_handle(stack, world, entity),
    }
}

fn member(stack: &mut Stack<'_>) -> Result<Member> {
    let (members, key) = (&stack.bindings().world_members, stack.arg(2));
    members.get(stack, key).ok_or_else(|| members.unknown(stack, "world member", key))
}

#[inline(always)]
fn index_method(stack: &mut Stack<'_>, _: &mut World, _: TheWorld) -> Option<Returns> {
    let members = &stack.bindings().world_members;
    let Member::Method(method) = members.get_recent(stack, stack.arg(2))? else { return None };
    Some(stack.give_anchored(method))
}

fn index(stack: &mut Stack<'_>, world: &mut World, _: TheWorld) -> Result<Returns> {
    let value = match member(stack)? {
        Member::Method(method) => stack.anchored(method),
        Member::Property(get, _) => get(stack, world),
    };
    Ok(stack.give(value))
}

fn assign(stack: &mut Stack<'_>, world: &mut World, _: TheWorld) -> Result<Returns> {
    let Member::Property(_, Some(set)) = member(stack)? else {
        let name = check::text(stack, stack.arg(2), "a member's name")?;
        return Err(invalid(format_args!("the world's {name:?} is read-only")));
    };
    migration::ensure_outside(stack)?;
    set(stack, world, stack.arg(3)).map(|()| Returns::NOTHING)
}

/// `world.none`. Lua calls no metamethod when a field that is set is assigned, so a component could not
/// turn it into nil. That is done here, before the assignment.
fn none<'s>(stack: &mut Stack<'s>, _: &World) -> Val<'s> {
    match stack.store_target().and_then(|target| script_component::living_instance(stack, target)) {
        Some(_) => stack.nil(),
        None => stack.none(),
    }
}

fn set_time_scale(stack: &mut Stack<'_>, world: &mut World, scale: Val<'_>) -> Result<()> {
    world.set_time_scale(check::number(stack, scale, "time_scale")?)
}

fn uid_argument<'s>(stack: &mut Stack<'s>) -> Result<&'s str> {
    check::text(stack, stack.arg(2), "a uid")
}

fn find(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let found = match world.find(uid_argument(stack)?) {
        Some(entity) => handles::push_handle(stack, world, entity),
        None => stack.nil(),
    };
    Ok(stack.give(found))
}

fn refer(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    stack.ensure_room_in(world)?;
    let entity = world.refer(uid_argument(stack)?)?;
    let handle = handles::push_handle(stack, world, entity);
    Ok(stack.give(handle))
}

fn forget(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let uid = uid_argument(stack)?;
    let was_known =
        world.forget(uid).map_err(|error| error.context(format_args!("uid {uid:?}")))?;
    Ok(stack.give_boolean(was_known))
}

fn valid(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let value = stack.arg(2);
    let is_valid = match stack.as_object::<Entity>(value) {
        Some(entity) => world.is_alive(entity),
        None => {
            script_component::living_instance(stack, value).is_some()
                || proxy::is_valid(stack, world, value)
        }
    };
    Ok(stack.give_boolean(is_valid))
}

fn count(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let count = stack.integer(world.len() as i64);
    Ok(stack.give(count))
}

fn owner(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let value = stack.arg(2);
    let entity = components::owner(stack, world, value)?
        .ok_or_else(|| check::mismatch(stack, value, "the argument of owner", "a component"))?;
    let handle = handles::push_handle(stack, world, entity);
    Ok(stack.give(handle))
}

fn step(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let ticks = check::optional(stack, stack.arg(2), "the number of ticks", check::integer)?;
    let ticks = u64::try_from(ticks.unwrap_or(1))
        .map_err(|_| invalid("the number of ticks cannot be negative"))?;
    let bindings = stack.bindings();
    for _ in (0..ticks).take_while(|_| bindings.exit_code.get().is_none()) {
        let stepped = world.step(bindings.step_dt);
        stack.check_interrupt().and(stepped)?;
    }
    Ok(Returns::NOTHING)
}

fn quit(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (role, given) = ("the exit code", stack.arg(2));
    let code = check::optional(stack, given, role, check::integer)?.unwrap_or(0);
    let code =
        u8::try_from(code).map_err(|_| check::mismatch(stack, given, role, "from 0 to 255"))?;
    let exit_code = &stack.bindings().exit_code;
    exit_code.set(exit_code.get().or(Some(code)));
    Ok(Returns::NOTHING)
}
