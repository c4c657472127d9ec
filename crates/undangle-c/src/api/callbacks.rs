//! Timers, events and hooks, and the data that their callbacks read.

use std::mem::MaybeUninit;

use undangle::dynamic::Site;
use undangle::reflect::Value;
use undangle::{Call, Callback, Cause, Entity, Error, Result, Token, World};

use crate::arguments::{UndangleString, offer};
use crate::callback::{Closure, Occasion, UndangleCallback};
use crate::handles::{UndangleEntity, UndangleToken, UndangleType, UndangleWorld};
use crate::host::{UndangleSite, call, peek};
use crate::status::UndangleStatus;
use crate::types::UndangleData;

/// What a timer or a listener runs: a handler by its name, or else a callback.
///
/// A save can hold a name, and not a function. So it fails on a callback that belongs to an entity or
/// was given during play, unless that is marked transient.
#[repr(C)]
pub struct UndangleAction {
    handler: UndangleString,
    callback: UndangleCallback,
    /// The line that reports blame.
    site: UndangleSite,
}

/// Runs `add` with the core's form of an action, and offers the token that it returns.
fn add_action(
    world: UndangleWorld,
    action: UndangleAction,
    token: Option<&mut MaybeUninit<UndangleToken>>,
    add: impl FnOnce(&mut World, Callback) -> Result<Token>,
) -> UndangleStatus {
    let UndangleAction { handler, callback, site } = action;
    let closure = Closure::new(world, callback);
    call(world, |world, host| {
        let callback = match handler.optional("the handler's name")? {
            Some(name) if closure.is_null() => Callback::named(name),
            Some(_) => return Err(Error::invalid("the action has both a handler and a callback")),
            None => Callback::new(with_data(closure.checked()?)),
        };
        add(world, callback.at(host.site(&site)?)).map(|added| offer(token, added.into()))
    })
}

/// A function that gives a closure the data of its timer or event, as its one argument.
fn with_data(closure: Closure) -> impl Fn(&mut World, Call<'_>) -> Result<()> {
    move |world, Call { subject, source, data, .. }| {
        let arguments = data.to_value(world).map(|data| vec![data]);
        let occasion = Occasion { subject: Some(subject), source, text: "", arguments };
        closure.call(world, occasion).map(drop)
    }
}

/// Gives a callback a name for timers and listeners, also those of scripts, or replaces the one that had it.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_define_handler(
    world: UndangleWorld,
    name: UndangleString,
    callback: UndangleCallback,
) -> UndangleStatus {
    let closure = Closure::new(world, callback);
    call(world, |world, _| {
        world.define_handler(name.read("the handler's name")?, with_data(closure.checked()?));
        Ok(())
    })
}

/// Runs an action once, after `seconds` of game time, with a copy of `data`. The timer belongs to an
/// entity or to the world, and ends with that. `token` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_after(
    world: UndangleWorld,
    owner: UndangleEntity,
    seconds: f64,
    action: UndangleAction,
    data: UndangleData,
    token: Option<&mut MaybeUninit<UndangleToken>>,
) -> UndangleStatus {
    add_action(world, action, token, |world, callback| {
        world.after_callback(owner.scope()?, seconds, callback, data.read()?)
    })
}

/// As `undangle_after`, once for each `period` that passes.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_every(
    world: UndangleWorld,
    owner: UndangleEntity,
    period: f64,
    action: UndangleAction,
    data: UndangleData,
    token: Option<&mut MaybeUninit<UndangleToken>>,
) -> UndangleStatus {
    add_action(world, action, token, |world, callback| {
        world.every_callback(owner.scope()?, period, callback, data.read()?)
    })
}

/// Listens for an event on `source`, for as long as both it and `owner` live. Each is an entity or the
/// world. The runtime emits "despawn" on an entity just before it dies. `token` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_listen(
    world: UndangleWorld,
    owner: UndangleEntity,
    source: UndangleEntity,
    event: UndangleString,
    action: UndangleAction,
    token: Option<&mut MaybeUninit<UndangleToken>>,
) -> UndangleStatus {
    add_action(world, action, token, |world, callback| {
        world.watch_callback(owner.scope()?, source.scope()?, event.read("the event")?, callback)
    })
}

/// Listens for an event on every entity. `token` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_on_any(
    world: UndangleWorld,
    event: UndangleString,
    action: UndangleAction,
    token: Option<&mut MaybeUninit<UndangleToken>>,
) -> UndangleStatus {
    add_action(world, action, token, |world, callback| {
        world.on_any_callback(event.read("the event")?, callback)
    })
}

/// Calls the listeners on an entity or on the world, also those of scripts, with a copy of `data`.
/// Inside a loop they are called when the loop ends.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_emit(
    world: UndangleWorld,
    source: UndangleEntity,
    event: UndangleString,
    data: UndangleData,
) -> UndangleStatus {
    call(world, |world, host| {
        let (source, event, data) =
            (source.scope()?, event.read("the event")?.to_owned(), data.read()?);
        let is_alive = source.entity().map_or(Ok(()), |entity| world.ensure_alive(entity));
        is_alive.map_err(|error| error.context(format_args!("cannot emit {event:?}")))?;
        host.change(world, None, move |world| world.emit_dynamic(source, &event, &data))
    })
}

/// Calls a hook for each new instance of a component, or if `is_for_removal`, just before each goes.
/// The value can be read in both. `token` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_add_hook(
    world: UndangleWorld,
    r#type: UndangleType,
    is_for_removal: bool,
    hook: UndangleCallback,
    site: UndangleSite,
    token: Option<&mut MaybeUninit<UndangleToken>>,
) -> UndangleStatus {
    let closure = Closure::new(world, hook);
    call(world, |world, host| {
        let (closure, site): (_, Site) = (closure.checked()?, host.site(&site)?);
        let hook = move |world: &mut World, entity: Entity, cause: Cause| {
            let (subject, text) = (Some(entity.into()), cause.as_str());
            closure.call(world, Occasion { subject, text, ..Occasion::default() }).map(drop)
        };
        let component = host.component(world, r#type)?.id;
        let added = match is_for_removal {
            true => world.on_remove_dynamic(component, site, hook),
            false => world.on_add_dynamic(component, site, hook),
        };
        offer(token, added.into());
        Ok(())
    })
}

/// Whether a timer, listener or hook can still run. It is false too if the world is freed or busy.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_is_active(world: UndangleWorld, token: UndangleToken) -> bool {
    // SAFETY: this only reads a table.
    unsafe { peek(world, |world, _| Some(world.is_active(token.into()))) }.unwrap_or(false)
}

/// Ends a timer, listener or hook. It is safe with any token at any time. `was_active` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_cancel(
    world: UndangleWorld,
    token: UndangleToken,
    was_active: Option<&mut MaybeUninit<bool>>,
) -> UndangleStatus {
    call(world, |world, _| {
        offer(was_active, world.cancel(token.into()));
        Ok(())
    })
}

/// Says that a timer or a listener is no part of the game's state, so that saves leave it out.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_mark_callback_transient(
    world: UndangleWorld,
    token: UndangleToken,
) -> UndangleStatus {
    call(world, |world, _| {
        world.mark_callback_transient(token.into());
        Ok(())
    })
}

/// Runs a callback once no tick, callback or loop is in progress, which may be at once. This is how a
/// system saves or restores.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_defer(world: UndangleWorld, job: UndangleCallback) -> UndangleStatus {
    let closure = Closure::new(world, job);
    call(world, |world, host| {
        let closure = closure.checked()?;
        let job = move |world: &mut World| closure.call(world, Occasion::default()).map(drop);
        host.change(world, None, |world| world.defer(job))
    })
}

/// Copies an argument of the running callback over `data`, or fails and changes nothing. The data of a
/// timer or an event is at position 0. Fields that the argument lacks stay as they are.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_read(
    world: UndangleWorld,
    position: usize,
    data: UndangleData,
) -> UndangleStatus {
    call(world, |world, host| {
        let argument =
            |arguments: &Vec<Value>| arguments.get(position).cloned().unwrap_or_default();
        let argument = match host.frames.borrow().last() {
            Some(frame) => frame.arguments.as_ref().map(argument).map_err(Error::clone),
            None => return Err(no_callback()),
        };
        let written = argument.and_then(|argument| data.write(world, argument));
        written.map_err(|error| {
            error.context(format_args!("bad argument {}", position.saturating_add(1)))
        })
    })
}

/// Gives a copy of `data` to the script that has called the running function, as its result.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_return(world: UndangleWorld, data: UndangleData) -> UndangleStatus {
    call(world, |_, host| {
        let result = data.read()?;
        host.frames.borrow_mut().last_mut().ok_or_else(no_callback)?.result = result;
        Ok(())
    })
}

fn no_callback() -> Error {
    Error::invalid("no callback is running")
}
