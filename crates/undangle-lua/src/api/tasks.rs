//! Tasks: coroutines that the world resumes. Only Lua code can yield, so that half is `tasks.lua`.

use std::sync::Arc;

use undangle::{EntityState, Result, Scope, Token, Wait, Wake, World};

use super::callback::{LuaRef, ScriptPayload, push_payload};
use super::members::{method, scope_method};
use super::{check, globals, handles};
use crate::state::{CLOSE_TASK, Member, OWN_CHUNK, RESUME_TASK, Stack, Type, Val, WorldObject};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    scope_method::<2>(stack, "task", start);
    let planners = [method::<1>(stack, plan_wait), method::<3>(stack, plan_wait_for)];
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("tasks.lua"))?;
    let exports = stack.call(world, chunk, &planners)?;
    let exports = check::table(stack, exports, "the exports")?;

    for (name, anchor) in [("resume", RESUME_TASK), ("close", CLOSE_TASK)] {
        let function = stack.get_field(exports, name);
        stack.set_anchor(anchor, function);
    }
    for path in ["coroutine.close", "coroutine.resume"] {
        let function = stack.get_field(exports, &path.replace('.', "_"));
        globals::set(stack, path, function)?;
    }
    for name in ["wait", "wait_for"] {
        let function = stack.get_field(exports, name);
        let method = Member::Method(stack.anchor(function));
        stack.bindings().world_members.insert(stack, name, method);
    }
    Ok(())
}

/// `owner:task(body, data)` starts a task, from a function or a handler's name.
fn start(stack: &mut Stack<'_>, world: &mut World) -> Result<Token> {
    let (owner, data, site) = (check::living_scope(stack, world)?, stack.arg(3), stack.site());
    stack.ensure_room_in(world)?;
    if stack.type_of(stack.arg(2)) == Type::String {
        let name = check::text(stack, 2, "a handler's name")?;
        return world.task_named_at(owner, name, ScriptPayload::new(stack, data), site);
    }
    let body = check::function(stack, 2, "a task that is no handler's name")?;
    let task = new_task(stack, world, body, owner, data);
    world.task_at(owner, site, body_of(task))
}

/// Lets a handler be started as a task.
pub(super) fn define(world: &mut World, name: &str, body: LuaRef) {
    world.define_task(name, move |world, call| {
        let task = body.vm.enter(world, |stack, world| {
            let (body, data) = (body.push(stack), push_payload(stack, world, call.data)?);
            Ok(new_task(stack, world, body, call.subject, data))
        })?;
        Ok(body_of(task))
    });
}

/// Makes the table from which `tasks.lua` starts the coroutine, and in which it keeps that.
fn new_task(
    stack: &mut Stack<'_>,
    world: &World,
    body: Val<'_>,
    owner: Scope,
    data: Val<'_>,
) -> LuaRef {
    let task = stack.table(3, 1);
    let data = if check::is_nil_or_none(stack, data) { stack.nil() } else { data };
    let arguments = [body, handles::push_scope(stack, world, owner), data];
    (1..).zip(arguments).for_each(|(index, value)| stack.set_element(task, index, value));
    LuaRef::new(stack, task)
}

/// Makes what the world runs for a task. Each of its waits says how to close it.
fn body_of(task: LuaRef) -> impl FnMut(&mut World, Wake<'_>) -> Result<Wait> + Send + use<> {
    let task = Arc::new(task);
    let ended = task.clone();
    let cleanup = Arc::new(move |world: &mut World| {
        ended.call_back(world, |stack, world, task| {
            let close = stack.anchored(CLOSE_TASK);
            stack.call(world, close, &[task]).map(drop)
        })
    });
    move |world, wake| {
        let wait = resume(world, &task, wake)?;
        Ok(wait.map_or(Wait::DONE, |wait| wait.with_cleanup(cleanup.clone())))
    }
}

/// Runs the coroutine up to its next wait, which is given the two values that `wake` means.
/// Returns `None` if it has finished.
fn resume(world: &mut World, task: &LuaRef, wake: Wake<'_>) -> Result<Option<Wait>> {
    let mut next = None;
    task.call_back(world, |stack, world, task| {
        let (came, detail) = match wake {
            Wake::Event(data) => (true, push_payload(stack, world, data)?),
            Wake::Dead => (false, stack.string("dead")),
            Wake::Timeout => (false, stack.string("timeout")),
            _ => (true, stack.nil()),
        };
        let first = match (wake, world.running_task()) {
            (Wake::Start, Some(token)) => stack.object(token),
            _ => stack.boolean(came),
        };
        let resume = stack.anchored(RESUME_TASK);
        let state = stack.call(world, resume, &[task, first, detail]);
        let planned = stack.bindings().planned_wait.take();
        let state = state?;
        if stack.type_of(state) == Type::String {
            return Err(stack.script_error(state));
        }
        if stack.is_truthy(state) {
            // A plain `coroutine.yield()` plans nothing, and waits for the next tick.
            next = Some(planned.map_or_else(|| Wait::seconds(0.0), Ok)?);
        }
        Ok(())
    })?;
    Ok(next)
}

/// Notes what `world:wait` is about to wait for, from its arguments.
fn plan_wait(stack: &mut Stack<'_>, _: &mut World) -> Result<()> {
    check::receiver::<WorldObject>(stack, "the world")?;
    let seconds = check::optional(stack, 2, "the seconds to wait", check::number)?;
    Wait::seconds(seconds.unwrap_or(0.0)).map(|it| stack.bindings().planned_wait.set(Some(it)))
}

/// Notes the same for `world:wait_for`. Returns false if there is no source left to wait on.
fn plan_wait_for(stack: &mut Stack<'_>, world: &mut World) -> Result<bool> {
    check::receiver::<WorldObject>(stack, "the world")?;
    let source = check::scope(stack, 2, "what is waited on")?;
    let event = check::text(stack, 3, "an event's name")?;
    let timeout = check::optional(stack, 4, "a timeout", check::number)?;
    stack.bindings().planned_wait.set(Some(Wait::event(source, event, timeout)?));
    Ok(source.entity().is_none_or(|entity| world.state(entity) != EntityState::Dead))
}
