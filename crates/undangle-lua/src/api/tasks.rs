//! Tasks: coroutines that the world resumes.
//!
//! A task is a table: the `body` and the `data` that it can start from, its `coroutine`, and its
//! `token`. No Lua code of the runtime's lies between the world and a wait, so a waiting task has
//! only the game's own frames.

use undangle::{EntityState, Error, Result, Scope, Token, Wait, Wake, World};

use super::callback::{ScriptPayload, call_back, push_payload};
use super::lua_ref::LuaRef;
use super::members::{self, scope_method};
use super::{check, handles, tables, tokens};
use crate::state::mode::Setting;
use crate::state::{
    CLOSE_TASK, OWN_CHUNK, RESUME_TASK, Returns, Stack, TASKS, Table, Type, Val, WorldObject,
};

pub(super) const COROUTINE: &str = "coroutine";

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    scope_method::<2>(stack, "task", start);
    for (name, method) in
        [("wait", stack.yielding_function(wait)), ("wait_for", stack.yielding_function(wait_for))]
    {
        members::add_to_world(stack, name, method);
    }
    stack.on_coroutine_end(end_with_coroutine);

    let chunk = stack.compile(OWN_CHUNK, include_bytes!("tasks.lua"))?;
    let exports = stack.call(world, chunk, &[])?;
    let exports = check::table(stack, exports, "the exports")?;
    for (name, anchor) in [("resume", RESUME_TASK), ("close", CLOSE_TASK)] {
        let function = stack.get_field(exports, name);
        stack.set_anchor(anchor, function);
    }
    Ok(())
}

/// `owner:task(body, data)` starts a task, from a function or a handler's name.
fn start(stack: &mut Stack<'_>, world: &mut World) -> Result<Token> {
    let (owner, data, site) = (check::living_scope(stack, world)?, stack.arg(3), stack.site());
    stack.ensure_room_in(world)?;
    let token = if stack.type_of(stack.arg(2)) == Type::String {
        let name = check::text(stack, 2, "a handler's name")?;
        world.task_named_at(owner, name, ScriptPayload::new(stack, data), site)
    } else {
        let body = check::function(stack, 2, "a task that is no handler's name")?;
        world.task_script(owner, new(stack, body, data), site)
    };
    tokens::made(stack, world, token)
}

/// Makes a task that has yet to start.
pub(super) fn new(stack: &mut Stack<'_>, body: Val<'_>, data: Val<'_>) -> ScriptPayload {
    let task = stack.table(0, 4);
    stack.set_field(task, "body", body);
    if !check::is_nil_or_none(stack, data) {
        stack.set_field(task, "data", data);
    }
    ScriptPayload::new(stack, task)
}

/// Runs a task up to its next wait, which is given the values that `wake` means.
pub(super) fn resume(
    task: &LuaRef,
    world: &mut World,
    owner: Scope,
    wake: Wake<'_>,
) -> Result<Wait> {
    let mut next = Wait::DONE;
    call_back(task, world, |stack, world, task| {
        let task = check::table(stack, task, "a task")?;
        let values = match wake {
            Wake::Start => Some([begin(stack, world, task, owner)?, stack.get_field(task, "data")]),
            Wake::Event(data) => Some([stack.boolean(true), push_payload(stack, world, data)?]),
            Wake::Dead => Some([stack.boolean(false), stack.string("dead")]),
            Wake::Timeout => Some([stack.boolean(false), stack.string("timeout")]),
            _ => None,
        };
        let (resume, coroutine) = (stack.anchored(RESUME_TASK), stack.get_field(task, COROUTINE));
        let _resumed = Setting::new(&stack.bindings().resumed_task, stack.address(coroutine));
        let state = match values {
            Some([first, second]) => stack.call(world, resume, &[coroutine, first, second]),
            None => stack.call(world, resume, &[coroutine]),
        };
        let (planned, state) = (stack.bindings().planned_wait.take(), state?);
        if stack.type_of(state) == Type::String {
            return Err(stack.script_error(state));
        }
        if stack.is_truthy(state) {
            // A plain `coroutine.yield()` plans nothing, and waits for the next tick.
            next = planned.map_or_else(|| Wait::seconds(0.0), Ok)?;
        }
        Ok(())
    })?;
    Ok(next)
}

/// Gives a task a new coroutine, and pushes its owner.
fn begin<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    task: Table<'_>,
    owner: Scope,
) -> Result<Val<'s>> {
    let (coroutine, body) = (stack.coroutine(), stack.get_field(task, "body"));
    stack.set_body(coroutine, body)?;
    stack.set_field(task, COROUTINE, coroutine);
    let token = stack.object(world.running_task().unwrap_or(Token::ENDED));
    stack.set_field(task, "token", token);
    register(stack, task);
    Ok(handles::push_scope(stack, world, owner))
}

/// Has a task found by its coroutine.
pub(super) fn register(stack: &mut Stack<'_>, task: Table<'_>) {
    let (all, coroutine) = (stack.anchored_table(TASKS), stack.get_field(task, COROUTINE));
    stack.set(all, coroutine, task);
}

/// Closes the variables of a task that has been ended while it waited.
pub(super) fn close(task: &LuaRef, world: &mut World) -> Result<()> {
    call_back(task, world, |stack, world, task| {
        let close = stack.anchored(CLOSE_TASK);
        let coroutine = stack.get_field(check::table(stack, task, "a task")?, COROUTINE);
        stack.call(world, close, &[coroutine]).map(drop)
    })
}

/// Ends the task, if any, whose coroutine a script has just closed or run to its end.
fn end_with_coroutine(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let task = tables::look_up(stack, TASKS, stack.arg(1));
    if let Some(task) = stack
        .as_table(task)
        .filter(|_| stack.address(stack.arg(1)) != stack.bindings().resumed_task.get())
    {
        let token = stack.get_field(task, "token");
        tokens::cancel(stack, world, token);
    }
    Ok(Returns::NOTHING)
}

/// Fails unless the running native function, which takes `most` arguments, can have its task wait.
fn ensure_can_wait(stack: &mut Stack<'_>, method: &str, most: usize) -> Result<()> {
    let coroutine = stack.own_coroutine();
    let fault = match stack.address(coroutine) == stack.bindings().resumed_task.get() {
        false => "; start one with world:task or e:task",
        true if !stack.can_yield() => ", not in a callback that the task has set off",
        true => {
            return check::at_most_arguments(stack, 2, most)
                .and(check::receiver(stack, "the world").map(|WorldObject| ()));
        }
    };
    Err(Error::invalid(format_args!("{method} works only inside a task{fault}")))
}

/// `world:wait(seconds)` yields to the world.
fn wait(stack: &mut Stack<'_>, _: &mut World) -> Result<Option<Returns>> {
    ensure_can_wait(stack, "world:wait", 1)?;
    let seconds = check::optional(stack, 2, "the seconds to wait", check::number)?;
    stack.bindings().planned_wait.set(Some(Wait::seconds(seconds.unwrap_or(0.0))?));
    Ok(None)
}

/// `world:wait_for(source, event, timeout)` does too, unless the source is dead and the task goes on.
fn wait_for(stack: &mut Stack<'_>, world: &mut World) -> Result<Option<Returns>> {
    ensure_can_wait(stack, "world:wait_for", 3)?;
    let source = check::scope(stack, 2, "what is waited on")?;
    let event = check::text(stack, 3, "an event's name")?;
    let wait = Wait::event(source, event, check::optional(stack, 4, "a timeout", check::number)?)?;

    // Each return from the world renews the budget, so a task must not be able to make them for ever.
    let is_dead = source.entity().is_some_and(|entity| world.state(entity) == EntityState::Dead);
    if is_dead && world.running_task().is_some_and(|task| world.is_active(task)) {
        let results = [stack.boolean(false), stack.string("dead")];
        return Ok(Some(stack.give_all(&results)));
    }
    stack.bindings().planned_wait.set(Some(wait));
    Ok(None)
}
