//! The `world` object, and those of its members that belong to no other module.

use undangle::dynamic::AnyRef;
use undangle::{Entity, Error, Result, World};

use super::members::{self, give, world_method};
use super::{builtins, changes, check, instances, proxy};
use crate::state::{Bindings, Key, Member, Ready, Returns, Stack, WORLD, WorldObject};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<WorldObject>("world");
    stack.metamethod("__index", index);
    stack.index_shortcut(index_method);
    stack.metamethod("__newindex", assign);
    let (globals, object) = (stack.globals(), stack.object(WorldObject));
    stack.set_field(globals, "world", object);
    stack.set_anchor(WORLD, object);
    let none_itself = stack.none();
    builtins::name(stack, "world.none", none_itself);

    let members = &stack.bindings().world_members;
    let mut property = |name, get, set| members.insert(stack, name, Member::Property(get, set));
    property("none", none, None);
    property("tick", |stack, world, _| give(stack, world, world.tick() as i64), None);
    property("dt", |stack, world, _| give(stack, world, world.dt()), None);
    property("time", |stack, world, _| give(stack, world, world.time()), None);
    property(
        "time_scale",
        |stack, world, _| give(stack, world, world.time_scale()),
        Some(|stack, world, _| world.set_time_scale(check::number(stack, 3, "time_scale")?)),
    );

    world_method::<1>(stack, "find", |stack, world| Ok(world.find(uid(stack)?)));
    world_method::<1>(stack, "refer", |stack, world| {
        stack.ensure_room_in(world).and_then(|()| world.refer(uid(stack)?))
    });
    world_method::<1>(stack, "forget", |stack, world| {
        let uid = uid(stack)?;
        world.forget(uid).map_err(|error| error.context(format_args!("uid {uid:?}")))
    });
    world_method::<1>(stack, "load_level", |stack, world| world.load_level(level(stack)?));
    world_method::<1>(stack, "unload_level", |stack, world| world.unload_level(level(stack)?));
    world_method::<1>(stack, "reset_level", |stack, world| {
        world.reset_level_at(level(stack)?, stack.site())
    });
    world_method::<1>(stack, "is_level_loaded", |stack, world| {
        Ok(world.is_level_loaded(level(stack)?))
    });
    world_method::<0>(stack, "count", |_, world| Ok(world.len() as i64));
    world_method::<1>(stack, "valid", valid);
    world_method::<1>(stack, "owner", owner);
    world_method::<1>(stack, "step", step);
    world_method::<1>(stack, "quit", quit);
}

fn member(stack: &Stack<'_>) -> Result<Member<WorldObject>> {
    members::look_up(stack, &stack.bindings().world_members, "world member")
}

/// Answers `__index` if its key is a method, which is the common case.
#[inline(always)]
fn index_method(bindings: &Bindings, _: &World, _: WorldObject, key: Key<'_>) -> Option<Ready> {
    let Member::Method(method) = bindings.world_members.get_short(key.address())? else {
        return None;
    };
    Some(Ready::Anchored(method))
}

fn index(stack: &mut Stack<'_>, world: &mut World, this: WorldObject) -> Result<Returns> {
    match member(stack)? {
        Member::Method(method) => Ok(stack.give_anchored(method)),
        Member::Property(get, _) => get(stack, world, this),
        Member::Validity | Member::Component(_) => unreachable!("only entities have those"),
    }
}

fn assign(stack: &mut Stack<'_>, world: &mut World, this: WorldObject) -> Result<Returns> {
    let Member::Property(_, Some(set)) = member(stack)? else {
        let name = check::text(stack, 2, "a member's name")?;
        return Err(Error::invalid(format_args!("the world's {name:?} is read-only")));
    };
    stack.bindings().ensure_not_migrating()?;
    set(stack, world, this).map(|()| Returns::NOTHING)
}

/// Returns `world.none`, or nil if it is about to be stored in a component. Lua calls no metamethod
/// when a field that is set is assigned, so the component could not turn it into nil itself.
fn none(stack: &mut Stack<'_>, _: &World, _: WorldObject) -> Result<Returns> {
    let instance = stack.store_target().and_then(|target| instances::living(stack, target));
    let value = if instance.is_some() { stack.nil() } else { stack.none() };
    Ok(stack.give(value))
}

fn uid<'s>(stack: &Stack<'s>) -> Result<&'s str> {
    check::text(stack, 2, "a uid")
}

fn level<'s>(stack: &Stack<'s>) -> Result<&'s str> {
    check::text(stack, 2, "a level's name")
}

fn valid(stack: &mut Stack<'_>, world: &mut World) -> Result<bool> {
    let value = stack.arg(2);
    Ok(match stack.as_object::<Entity>(value) {
        Some(entity) => world.is_alive(entity),
        None => instances::living(stack, value).is_some() || proxy::is_valid(stack, world, value),
    })
}

/// `world:owner(value)` returns the entity of a component or of a part of one, unless that has gone.
fn owner(stack: &mut Stack<'_>, world: &mut World) -> Result<Entity> {
    let instance =
        match (stack.as_table(stack.arg(2)), proxy::as_place(stack, world, stack.arg(2))?) {
            (Some(table), _) => instances::of_table(stack, world, table)?,
            (_, Some(place)) => place.get(world).map(|_| place.reference())?,
            _ => None,
        };
    let mismatch = || check::mismatch(stack, 2, "the argument of owner", "a component");
    instance.map(AnyRef::entity).ok_or_else(mismatch)
}

fn step(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let ticks = check::optional(stack, 2, "the number of ticks", check::integer)?.unwrap_or(1);
    if ticks < 0 {
        return Err(Error::invalid("the number of ticks cannot be negative"));
    }
    changes::flush(stack, world);
    let bindings = stack.bindings();
    (0..ticks).take_while(|_| bindings.exit_code.get().is_none()).try_for_each(|_| {
        let stepped = world.step(bindings.connection().step_dt);
        stack.check_interrupt().and(stepped)
    })
}

fn quit(stack: &mut Stack<'_>, _: &mut World) -> Result<()> {
    let role = "the exit code";
    let code = check::optional(stack, 2, role, check::integer)?.unwrap_or(0);
    let code = u8::try_from(code).map_err(|_| check::mismatch(stack, 2, role, "from 0 to 255"))?;
    if stack.bindings().mode.get().permits_lasting_effects()? {
        stack.bindings().exit_code.update(|first| first.or(Some(code)));
    }
    Ok(())
}
