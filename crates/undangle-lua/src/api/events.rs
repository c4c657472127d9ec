//! Timers, listeners, hooks and named handlers, and running a script's value as one of those.

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, Script};
use undangle::{Call, Callback, Cause, Entity, Result, Scope, Token, Wait, Wake, World};

use super::callback::{ScriptPayload, call_back, push_payload};
use super::check::{self, living_scope};
use super::handles::{push_handle, push_scope};
use super::lua_ref::LuaRef;
use super::members::{scope_method, world_method};
use super::{components, registry, tables, tasks, tokens};
use crate::state::mode::{Mode, Setting};
use crate::state::{HANDLERS, Stack, Type, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    scope_method::<3>(stack, "after", after);
    scope_method::<3>(stack, "every", every);
    scope_method::<2>(stack, "on", |stack, world| listen(stack, world, 1));
    scope_method::<3>(stack, "watch", |stack, world| listen(stack, world, 2));
    scope_method::<2>(stack, "emit", emit);
    world_method::<2>(stack, "on_any", |stack, world| {
        let token = world.on_any_callback(event_name(stack, 2)?, callback(stack, world, 3)?);
        tokens::made(stack, world, token)
    });
    world_method::<2>(stack, "handler", define_handler);
    world_method::<2>(stack, "on_add", |stack, world| hook(stack, world, true));
    world_method::<2>(stack, "on_remove", |stack, world| hook(stack, world, false));
}

/// A nil is what a migration has left of a cancelled function, and does nothing.
impl Script for ScriptPayload {
    #[inline]
    fn call(&self, world: &mut World, call: Call<'_>) -> Result<()> {
        let Some(function) = self.value() else { return Ok(()) };
        call_back(function, world, |stack, world, function| {
            call_function(stack, world, function, call)
        })
    }

    fn call_as_hook(
        &self,
        world: &mut World,
        entity: Entity,
        component: ComponentId,
        cause: Cause,
    ) -> Result<()> {
        let Some(function) = self.value() else { return Ok(()) };
        call_back(function, world, |stack, world, function| {
            let instance = components::push_instance(stack, world, entity, component)?;
            let arguments =
                [push_handle(stack, world, entity), instance, stack.string(cause.as_str())];
            match cause {
                Cause::Restore => mirror(stack, world, function, &arguments),
                _ => stack.call(world, function, &arguments).map(drop),
            }
        })
    }

    fn resume(&self, world: &mut World, owner: Scope, wake: Wake<'_>) -> Result<Wait> {
        self.value().map_or(Ok(Wait::DONE), |task| tasks::resume(task, world, owner, wake))
    }

    fn close(&self, world: &mut World) -> Result<()> {
        match self.value() {
            Some(task) => tasks::close(task, world),
            None => Ok(()),
        }
    }
}

/// Calls `function(subject, data)`; a listener gets the source too.
#[inline]
fn call_function(
    stack: &mut Stack<'_>,
    world: &mut World,
    function: Val<'_>,
    call: Call<'_>,
) -> Result<()> {
    let mut arguments = SmallVec::<[_; 3]>::new();
    arguments.push(push_scope(stack, world, call.subject));
    arguments.push(push_payload(stack, world, call.data)?);
    arguments.extend(call.source.map(|source| push_scope(stack, world, source)));
    stack.call(world, function, &arguments).map(drop)
}

/// Runs a hook for a restore. If it has been given the stand-in, what goes wrong after that is not
/// its fault.
fn mirror(
    stack: &mut Stack<'_>,
    world: &mut World,
    hook: Val<'_>,
    arguments: &[Val<'_>],
) -> Result<()> {
    let bindings = stack.bindings();
    let _settings = (
        Setting::new(&bindings.mode, Mode::Mirroring),
        Setting::new(&bindings.has_stood_in, false),
    );
    world.take_refusal();
    let outcome = stack.call(world, hook, arguments).map(drop);
    if bindings.has_stood_in.get() { stack.check_interrupt() } else { outcome }
}

/// Reads an argument that is a function, or the name of a handler.
#[inline]
fn callback(stack: &mut Stack<'_>, world: &World, at: usize) -> Result<Callback> {
    stack.ensure_room_in(world)?;
    match stack.type_of(stack.arg(at)) {
        Type::Function => {
            Ok(Callback::script(ScriptPayload::new(stack, stack.arg(at)), stack.site()))
        }
        Type::String => {
            Ok(Callback::named(check::text(stack, at, "a handler's name")?).at(stack.site()))
        }
        _ => Err(check::mismatch(stack, at, "a callback", "a function or a handler's name")),
    }
}

fn event_name<'s>(stack: &Stack<'s>, at: usize) -> Result<&'s str> {
    check::text(stack, at, "an event's name")
}

/// `source:emit(event, data)` calls the listeners, which have heard a replayed module once already.
fn emit(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (source, event) = (living_scope(stack, world)?, event_name(stack, 2)?);
    if stack.bindings().mode.get() == Mode::ModuleReplay {
        return Ok(());
    }
    stack.ensure_room_in(world)?;
    world.emit_dynamic(source, event, &ScriptPayload::new(stack, stack.arg(3)))
}

/// Reads the owner and the seconds. An unloaded owner may have a timer, which waits for its level.
#[inline]
fn timer_arguments(stack: &Stack<'_>) -> Result<(Scope, f64)> {
    Ok((check::receiving_scope(stack)?, check::number(stack, 2, "a timer's seconds")?))
}

/// `owner:after(seconds, callback, data)` starts a timer that fires once.
fn after(stack: &mut Stack<'_>, world: &mut World) -> Result<Token> {
    let ((owner, seconds), callback) = (timer_arguments(stack)?, callback(stack, world, 3)?);
    let token = match check::is_nil_or_none(stack, stack.arg(4)) {
        true => world.after_callback(owner, seconds, callback, ()),
        false => {
            world.after_callback(owner, seconds, callback, ScriptPayload::new(stack, stack.arg(4)))
        }
    };
    tokens::made(stack, world, token)
}

/// `owner:every(period, callback, data)` starts a timer that repeats.
fn every(stack: &mut Stack<'_>, world: &mut World) -> Result<Token> {
    let ((owner, period), callback) = (timer_arguments(stack)?, callback(stack, world, 3)?);
    let token = match check::is_nil_or_none(stack, stack.arg(4)) {
        true => world.every_callback(owner, period, callback, ()),
        false => {
            world.every_callback(owner, period, callback, ScriptPayload::new(stack, stack.arg(4)))
        }
    };
    tokens::made(stack, world, token)
}

/// Adds a listener. The source is the argument at `at`, and the event and the callback follow it.
fn listen(stack: &mut Stack<'_>, world: &mut World, at: usize) -> Result<Token> {
    let owner = living_scope(stack, world)?;
    let source = check::scope(stack, at, "what is watched")?;
    let token = world.watch_callback(
        owner,
        source,
        event_name(stack, at + 1)?,
        callback(stack, world, at + 2)?,
    );
    tokens::made(stack, world, token)
}

/// `world:on_add(name, hook)` and `world:on_remove(name, hook)` add a hook.
fn hook(stack: &mut Stack<'_>, world: &mut World, on_add: bool) -> Result<Token> {
    stack.ensure_room_in(world)?;
    let component = components::named(stack, world, stack.arg(2))?;
    let hook = ScriptPayload::new(stack, check::function(stack, 3, "a hook")?);
    let token = world.add_script_hook(component, on_add, hook, stack.site());
    tokens::made(stack, world, Ok(token))
}

/// `world:handler(name, function)` names a function for timers, listeners and tasks.
fn define_handler(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let name = check::text(stack, 2, "a handler's name")?;
    registry::set(stack, world, HANDLERS, name, check::function(stack, 3, "a handler")?);
    add_handler(stack, world, name);
    Ok(())
}

/// Has a name in the world run whichever function these scripts have under it. It belongs to no
/// code that a reload replaces.
fn add_handler(stack: &mut Stack<'_>, world: &mut World, name: &str) {
    let key = stack.string(name);
    let [for_calls, for_tasks] = [key; 2].map(|key| LuaRef::new(stack, key));
    world.with_code(None, |world| {
        world.define_handler(name, move |world, call| {
            call_back(&for_calls, world, |stack, world, name| {
                let function = tables::look_up(stack, HANDLERS, name);
                call_function(stack, world, function, call)
            })
        });
        world.define_script_task(name, move |world, call| {
            for_tasks.enter(world, |stack, world| {
                let name = for_tasks.push(stack);
                let body = tables::look_up(stack, HANDLERS, name);
                let data = push_payload(stack, world, call.data)?;
                Ok(tasks::new(stack, body, data))
            })
        });
    });
    stack.bindings().defined.borrow_mut().handlers.insert(name.to_owned());
}

/// Gives the world the handlers that are defined now, in place of those that were.
pub(super) fn follow_registry(stack: &mut Stack<'_>, world: &mut World) {
    let mut earlier = stack.bindings().defined.borrow().handlers.clone();
    for name in registry::names(stack, HANDLERS) {
        if !earlier.remove(&name) {
            stack.scope(|stack| add_handler(stack, world, &name));
        }
    }
    for name in earlier {
        world.remove_handler(&name);
        stack.bindings().defined.borrow_mut().handlers.remove(&name);
    }
}
