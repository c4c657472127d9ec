//! Timers, listeners, hooks and named handlers, and the tokens that stand for them.

use smallvec::SmallVec;
use undangle::dynamic::ComponentId;
use undangle::{Call, Callback, Cause, Entity, Result, Scope, Token, World};

use super::callback::{LuaRef, ScriptPayload, push_payload};
use super::check::{self, living_scope};
use super::handles::{push_handle, push_scope};
use super::members::{index_by_name, method, scope_method, world_method};
use super::{components, reload, tasks};
use crate::state::{Returns, Stack, Type};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Token>("token");
    stack.metamethod("__index", index_token);

    scope_method::<3>(stack, "after", after);
    scope_method::<3>(stack, "every", every);
    scope_method::<2>(stack, "on", |stack, world| listen(stack, world, 1));
    scope_method::<3>(stack, "watch", |stack, world| listen(stack, world, 2));
    scope_method::<2>(stack, "emit", |stack, world| {
        let (source, event) = (living_scope(stack, world)?, event_name(stack, 2)?);
        world.emit_dynamic(source, event, &ScriptPayload::new(stack, stack.arg(3)))
    });
    world_method::<2>(stack, "on_any", |stack, world| {
        world.on_any_callback(event_name(stack, 2)?, callback(stack, world, 3)?)
    });
    world_method::<2>(stack, "handler", define_handler);
    world_method::<2>(stack, "on_add", |stack, world| {
        hook(stack, world).map(|(id, hook)| world.on_add_dynamic(id, stack.site(), hook))
    });
    world_method::<2>(stack, "on_remove", |stack, world| {
        hook(stack, world).map(|(id, hook)| world.on_remove_dynamic(id, stack.site(), hook))
    });
}

fn index_token(stack: &mut Stack<'_>, world: &mut World, token: Token) -> Result<Returns> {
    index_by_name! { stack, "token member",
        "active" => stack.boolean(reload::is_active(stack, world, token)),
        "cancel" => method::<0>(stack, cancel),
    }
}

fn cancel(stack: &mut Stack<'_>, world: &mut World) -> Result<bool> {
    let token = check::receiver(stack, "a token")?;
    stack.bindings().ensure_not_migrating().map(|()| reload::cancel(stack, world, token))
}

/// Wraps a Lua function, to be called as `function(subject, data)`; a listener gets the source too.
fn calling(function: LuaRef) -> impl Fn(&mut World, Call<'_>) -> Result<()> + Send + Sync {
    move |world, call| {
        function.call_back(world, |stack, world, function| {
            let mut arguments = SmallVec::<[_; 3]>::new();
            arguments.push(push_scope(stack, world, call.subject));
            arguments.push(push_payload(stack, world, call.data)?);
            arguments.extend(call.source.map(|source| push_scope(stack, world, source)));
            stack.call(world, function, &arguments).map(drop)
        })
    }
}

/// Reads an argument that is a function, or the name of a handler.
fn callback(stack: &mut Stack<'_>, world: &World, at: usize) -> Result<Callback> {
    stack.ensure_room_in(world)?;
    let callback = match stack.type_of(stack.arg(at)) {
        Type::Function => Callback::new(calling(LuaRef::new(stack, stack.arg(at)))),
        Type::String => Callback::named(check::text(stack, at, "a handler's name")?),
        _ => {
            return Err(check::mismatch(stack, at, "a callback", "a function or a handler's name"));
        }
    };
    Ok(callback.at(stack.site()))
}

fn event_name<'s>(stack: &Stack<'s>, at: usize) -> Result<&'s str> {
    check::text(stack, at, "an event's name")
}

/// Reads the owner and the seconds. An unloaded owner may have a timer, which waits for its level.
#[inline]
fn timer_arguments(stack: &Stack<'_>) -> Result<(Scope, f64)> {
    Ok((check::receiving_scope(stack)?, check::number(stack, 2, "a timer's seconds")?))
}

/// `owner:after(seconds, callback, data)` starts a timer that fires once.
fn after(stack: &mut Stack<'_>, world: &mut World) -> Result<Token> {
    let ((owner, seconds), action, data) = (timer_arguments(stack)?, stack.arg(3), stack.arg(4));
    if stack.type_of(action) != Type::Function || !stack.is_nil(data) {
        let callback = callback(stack, world, 3)?;
        return world.after_callback(owner, seconds, callback, ScriptPayload::new(stack, data));
    }
    // The commonest timer of all fits the world's own record, and so allocates nothing.
    stack.ensure_room_in(world)?;
    let function = LuaRef::new(stack, action);
    world.after_at(owner, stack.site(), seconds, move |world, owner| {
        function.call_back(world, |stack, world, function| {
            let arguments = [push_scope(stack, world, owner), stack.nil()];
            stack.call(world, function, &arguments).map(drop)
        })
    })
}

/// `owner:every(period, callback, data)` starts a timer that repeats.
fn every(stack: &mut Stack<'_>, world: &mut World) -> Result<Token> {
    let ((owner, period), callback) = (timer_arguments(stack)?, callback(stack, world, 3)?);
    world.every_callback(owner, period, callback, ScriptPayload::new(stack, stack.arg(4)))
}

/// Adds a listener. The source is the argument at `at`, and the event and the callback follow it.
fn listen(stack: &mut Stack<'_>, world: &mut World, at: usize) -> Result<Token> {
    let (owner, source) =
        (living_scope(stack, world)?, check::scope(stack, at, "what is watched")?);
    world.watch_callback(owner, source, event_name(stack, at + 1)?, callback(stack, world, at + 2)?)
}

/// `world:handler(name, function)` names a function for timers, listeners and tasks.
fn define_handler(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let name = check::text(stack, 2, "a handler's name")?;
    let function = check::function(stack, 3, "a handler")?;
    tasks::define(world, name, LuaRef::new(stack, function));
    world.define_handler(name, calling(LuaRef::new(stack, function)));
    Ok(())
}

type Hook = Box<dyn Fn(&mut World, Entity, Cause) -> Result<()> + Send + Sync>;

/// Reads the arguments of `world:on_add` and `world:on_remove`.
fn hook(stack: &mut Stack<'_>, world: &mut World) -> Result<(ComponentId, Hook)> {
    let component = components::named(stack, world, stack.arg(2))?;
    let function = LuaRef::new(stack, check::function(stack, 3, "a hook")?);
    let hook = move |world: &mut World, entity, cause: Cause| {
        function.call_back(world, |stack, world, function| {
            let handle = push_handle(stack, world, entity);
            let value = components::push_instance(stack, world, entity, component)?;
            let arguments = [handle, value, stack.string(cause.as_str())];
            stack.call(world, function, &arguments).map(drop)
        })
    };
    Ok((component, Box::new(hook)))
}
