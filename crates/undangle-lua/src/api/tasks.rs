//! Tasks: coroutines that the world resumes. Only Lua code can yield, so that half is `tasks.lua`.

use std::sync::Arc;

use undangle::{EntityState, Result, Scope, Wait, Wake, World};

use super::bindings::{CLOSE_TASK, RESUME_TASK};
use super::callback::{Kept, Parcel, push_payload};
use super::world::{self, Member};
use super::{check, events, globals};
use crate::raw::{OWN_CHUNK, Returns, Stack, Type, Val};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    world::scope_method::<2>(stack, "task", start);
    let (plan_wait, plan_wait_for) =
        (check::method::<1>(stack, plan_wait), check::method::<3>(stack, plan_wait_for));
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("tasks.lua"))?;
    let exports = stack.call(world, chunk, &[plan_wait, plan_wait_for])?;
    let exports = check::table(stack, exports, "the exports")?;

    for (name, anchor) in [("resume", RESUME_TASK), ("close", CLOSE_TASK)] {
        let function = stack.get_field(exports, name);
        stack.set_anchor(anchor, function);
    }
    for path in ["coroutine.close", "coroutine.resume"] {
        let function = stack.get_field(exports, &path.replace('.', "_"));
        globals::set_global(stack, path, function)?;
    }
    for name in ["wait", "wait_for"] {
        let function = stack.get_field(exports, name);
        let method = Member::Method(stack.anchor(function));
        stack.bindings().world_members.insert(stack, name, method);
    }
    Ok(())
}

/// `owner:task(body, data)`
fn start(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let owner = world::living_scope(stack, world)?;
    stack.ensure_room_in(world)?;
    let (body, data, site) = (stack.arg(2), stack.arg(3), stack.site());
    let token = if stack.type_of(body) == Type::String {
        let name = check::text(stack, body, "a handler's name")?;
        world.task_named_at(owner, name, Parcel::new(stack, data), site)?
    } else {
        check::function(stack, body, "a task that is no handler's name")?;
        let task = new_task(stack, world, body, owner, data);
        world.task_at(owner, site, body_of(task))?
    };
    Ok(events::give_token(stack, token))
}

/// Lets a handler be started as a task.
pub(super) fn define(world: &mut World, name: &str, body: Kept) {
    world.define_task(name, move |world, call| {
        let task = body.vm().enter(world, |stack, world| {
            let (body, data) = (body.push(stack), push_payload(stack, world, call.data)?);
            Ok(new_task(stack, world, body, call.subject, data))
        })?;
        Ok(body_of(task))
    });
}

/// `tasks.lua` makes the coroutine from this, and keeps it in here.
fn new_task(
    stack: &mut Stack<'_>,
    world: &World,
    body: Val<'_>,
    owner: Scope,
    data: Val<'_>,
) -> Kept {
    let task = stack.table(3, 1);
    let data = if check::is_absent(stack, data) { stack.nil() } else { data };
    let arguments = [body, world::push_scope(stack, world, owner), data];
    (1..).zip(arguments).for_each(|(index, value)| stack.set_element(task, index, value));
    Kept::new(stack, task)
}

/// What the world runs for a task. Each of its waits says how to close it.
fn body_of(task: Kept) -> impl FnMut(&mut World, Wake<'_>) -> Result<Wait> + Send + use<> {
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

/// Runs the coroutine up to its next wait, which is given the two values that `wake` means. `None` if it has finished.
fn resume(world: &mut World, task: &Kept, wake: Wake<'_>) -> Result<Option<Wait>> {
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
        match stack.type_of(state) {
            Type::String => return Err(stack.script_error(state)),
            // A plain `coroutine.yield()` plans nothing, and waits for the next tick.
            _ if stack.is_truthy(state) => {
                next = Some(planned.map_or_else(|| Wait::seconds(0.0), Ok)?)
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(next)
}

/// The arguments are those of `world:wait`.
fn plan_wait(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    world::ensure_receiver(stack)?;
    let seconds = check::optional(stack, stack.arg(2), "the seconds to wait", check::number)?;
    stack.bindings().planned_wait.set(Some(Wait::seconds(seconds.unwrap_or(0.0))?));
    Ok(Returns::NOTHING)
}

/// The arguments are those of `world:wait_for`. Returns false if there is no source left to wait on.
fn plan_wait_for(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    world::ensure_receiver(stack)?;
    let (source, event) =
        (world::scope(stack, stack.arg(2), "what is waited on")?, events::event_name(stack, 3)?);
    let wait = Wait::event(
        source,
        event,
        check::optional(stack, stack.arg(4), "a timeout", check::number)?,
    )?;
    let is_there = source.entity().is_none_or(|entity| world.state(entity) != EntityState::Dead);
    stack.bindings().planned_wait.set(Some(wait));
    Ok(stack.give_boolean(is_there))
}
