//! Timers, listeners, hooks and named handlers, and the tokens that stand for them.

use smallvec::SmallVec;
use undangle::dynamic::ComponentId;
use undangle::{Call, Callback, Cause, Entity, Result, Scope, Token, World};

use super::bindings::CANCEL;
use super::callback::{Kept, Parcel, push_payload};
use super::check::{self, wrong_receiver};
use super::world::{self, living_scope, push_scope};
use super::{components, handles, migration, names, reload, tasks};
use crate::raw::{Returns, Stack, Type, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Token>("token");
    stack.metamethod("__index", index_token);
    let cancel = check::method::<0>(stack, |stack, world| {
        let token =
            stack.as_object(stack.arg(1)).ok_or_else(|| wrong_receiver(stack, "a token"))?;
        migration::ensure_outside(stack)?;
        Ok(stack.give_boolean(reload::cancel(stack, world, token)))
    });
    stack.set_anchor(CANCEL, cancel);

    world::scope_method::<3>(stack, "after", after);
    world::scope_method::<3>(stack, "every", every);
    world::scope_method::<2>(stack, "on", |stack, world| listen(stack, world, 1));
    world::scope_method::<3>(stack, "watch", |stack, world| listen(stack, world, 2));
    world::scope_method::<2>(stack, "emit", emit);
    world::method::<2>(stack, "on_any", on_any);
    world::method::<2>(stack, "handler", define_handler);
    world::method::<2>(stack, "on_add", |stack, world| {
        let (component, hook) = hook_arguments(stack, world)?;
        Ok(give_token(stack, world.on_add_dynamic(component, stack.site(), hook)))
    });
    world::method::<2>(stack, "on_remove", |stack, world| {
        let (component, hook) = hook_arguments(stack, world)?;
        Ok(give_token(stack, world.on_remove_dynamic(component, stack.site(), hook)))
    });
}

fn index_token(stack: &mut Stack<'_>, world: &mut World, token: Token) -> Result<Returns> {
    let member = match stack.as_bytes(stack.arg(2)) {
        Some(b"active") => stack.boolean(reload::is_active(stack, world, token)),
        Some(b"cancel") => stack.anchored(CANCEL),
        _ => {
            return Err(names::unknown_key(
                stack,
                "token member",
                stack.arg(2),
                ["active", "cancel"],
            ));
        }
    };
    Ok(stack.give(member))
}

#[inline]
pub(super) fn give_token(stack: &mut Stack<'_>, token: Token) -> Returns {
    if !stack.is_result_wanted() {
        return Returns::NOTHING;
    }
    let object = stack.object(token);
    stack.give(object)
}

/// Calls a Lua function as `function(subject, data)`, and for a listener with the source too.
fn calling(function: Kept) -> impl Fn(&mut World, Call<'_>) -> Result<()> + Send + Sync {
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

/// From a function, or the name of a handler.
fn callback(stack: &mut Stack<'_>, world: &World, value: Val<'_>) -> Result<Callback> {
    stack.ensure_room_in(world)?;
    let callback = match stack.type_of(value) {
        Type::Function => Callback::new(calling(Kept::new(stack, value))),
        Type::String => Callback::named(check::text(stack, value, "a handler's name")?),
        _ => {
            return Err(check::mismatch(
                stack,
                value,
                "a callback",
                "a function or a handler's name",
            ));
        }
    };
    Ok(callback.at(stack.site()))
}

pub(super) fn event_name<'s>(stack: &mut Stack<'s>, position: usize) -> Result<&'s str> {
    check::text(stack, stack.arg(position), "an event's name")
}

/// The owner and the seconds. An unloaded owner may have a timer, which waits for its level.
#[inline(always)]
fn timer_arguments(stack: &mut Stack<'_>) -> Result<(Scope, f64)> {
    Ok((world::receiving_scope(stack)?, check::number(stack, stack.arg(2), "a timer's seconds")?))
}

/// `owner:after(seconds, callback, data)`
fn after(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let ((owner, seconds), action, data) = (timer_arguments(stack)?, stack.arg(3), stack.arg(4));
    // The commonest timer of all fits the world's own record, and so allocates nothing.
    let token = if stack.type_of(action) == Type::Function && stack.is_nil(data) {
        stack.ensure_room_in(world)?;
        let function = Kept::new(stack, action);
        world.after_at(owner, stack.site(), seconds, move |world, owner| {
            function.call_back(world, |stack, world, function| {
                let arguments = [push_scope(stack, world, owner), stack.nil()];
                stack.call(world, function, &arguments).map(drop)
            })
        })
    } else {
        let callback = callback(stack, world, action)?;
        world.after_callback(owner, seconds, callback, Parcel::new(stack, data))
    };
    Ok(give_token(stack, token?))
}

/// `owner:every(period, callback, data)`
fn every(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (owner, period) = timer_arguments(stack)?;
    let (callback, data) = (callback(stack, world, stack.arg(3))?, stack.arg(4));
    let token = world.every_callback(owner, period, callback, Parcel::new(stack, data))?;
    Ok(give_token(stack, token))
}

/// The source is the argument at `at`, and the event and the callback follow it.
fn listen(stack: &mut Stack<'_>, world: &mut World, at: usize) -> Result<Returns> {
    let owner = living_scope(stack, world)?;
    let source = world::scope(stack, stack.arg(at), "what is watched")?;
    let (event, callback) =
        (event_name(stack, at + 1)?, callback(stack, world, stack.arg(at + 2))?);
    Ok(give_token(stack, world.watch_callback(owner, source, event, callback)?))
}

fn on_any(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (event, callback) = (event_name(stack, 2)?, callback(stack, world, stack.arg(3))?);
    Ok(give_token(stack, world.on_any_callback(event, callback)?))
}

fn emit(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (source, event) = (living_scope(stack, world)?, event_name(stack, 2)?);
    world.emit_dynamic(source, event, &Parcel::new(stack, stack.arg(3))).map(|()| Returns::NOTHING)
}

fn define_handler(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::text(stack, stack.arg(2), "a handler's name")?;
    let function = check::function(stack, stack.arg(3), "a handler")?;
    tasks::define(world, name, Kept::new(stack, function));
    world.define_handler(name, calling(Kept::new(stack, function)));
    Ok(Returns::NOTHING)
}

type Hook = Box<dyn Fn(&mut World, Entity, Cause) -> Result<()> + Send + Sync>;

fn hook_arguments(stack: &mut Stack<'_>, world: &mut World) -> Result<(ComponentId, Hook)> {
    let component = components::named(stack, world, stack.arg(2))?;
    let function = check::function(stack, stack.arg(3), "a hook")?;
    let function = Kept::new(stack, function);
    let hook = move |world: &mut World, entity, cause: Cause| {
        function.call_back(world, |stack, world, function| {
            let handle = handles::push_handle(stack, world, entity);
            let value = components::push_instance_or_nil(stack, world, entity, component)?;
            let arguments = [handle, value, stack.string(cause.as_str())];
            stack.call(world, function, &arguments).map(drop)
        })
    };
    Ok((component, Box::new(hook)))
}
