//! Functions of the host's that a world keeps and calls.

use std::ffi::c_void;

use undangle::reflect::Value;
use undangle::{Error, Result, Scope, World};

use crate::arguments::{UndangleText, null};
use crate::handles::{UndangleEntity, UndangleWorld};
use crate::host::{self, Frame};
use crate::status::{UndangleStatus, call_host};

/// What a callback is called with. It holds until that returns.
#[repr(C)]
pub struct UndangleCall {
    world: UndangleWorld,
    /// The owner of a timer or a listener; the entity of a hook, or of a listener on any entity.
    subject: UndangleEntity,
    /// What the event was emitted on, for a listener.
    source: UndangleEntity,
    /// A hook's cause, such as "add", "remove", "despawn" or "restore"; the text for a log.
    text: UndangleText,
}

/// A function that a world calls. A failure that it returns is reported, and the game goes on.
pub type UndangleFunction =
    Option<unsafe extern "C" fn(context: *mut c_void, call: *const UndangleCall) -> UndangleStatus>;

/// A function and its context. `free`, unless it is null, is called once when the world is done with
/// them, also if the call that they are given to fails.
#[repr(C)]
pub struct UndangleCallback {
    function: UndangleFunction,
    context: *mut c_void,
    free: Option<unsafe extern "C" fn(context: *mut c_void)>,
}

/// What a callback is to be told.
pub(crate) struct Occasion<'a> {
    pub(crate) subject: Option<Scope>,
    pub(crate) source: Option<Scope>,
    pub(crate) text: &'a str,
    pub(crate) arguments: Result<Vec<Value>>,
}

impl Default for Occasion<'_> {
    fn default() -> Self {
        Self { subject: None, source: None, text: "", arguments: Ok(Vec::new()) }
    }
}

/// A callback that one world has been given.
pub(crate) struct Closure {
    world: UndangleWorld,
    callback: UndangleCallback,
}

// SAFETY: the header says that callbacks run on whichever thread uses their world.
unsafe impl Send for Closure {}
// SAFETY: as above, and one thread at a time does.
unsafe impl Sync for Closure {}

impl Closure {
    /// Takes a callback over. An exported function does this first, so that no failure can leak it.
    pub(crate) fn new(world: UndangleWorld, callback: UndangleCallback) -> Self {
        Self { world, callback }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.callback.function.is_none()
    }

    /// Itself, unless it has no function.
    pub(crate) fn checked(self) -> Result<Self> {
        if self.is_null() { Err(null("the callback's function")) } else { Ok(self) }
    }

    /// Calls it with the world, and returns what it has given to `undangle_return`.
    pub(crate) fn call(&self, world: &mut World, occasion: Occasion<'_>) -> Result<Value> {
        let Occasion { subject, source, text, arguments } = occasion;
        let (frame, has_left_loop, outcome) = host::lend(self.world, world, |host| {
            host.frames.borrow_mut().push(Frame { arguments, result: Value::Nil });
            let outcome = self.invoke(subject, source, text.as_bytes());
            // A loop that it has left open would keep rows from moving for ever.
            let has_left_loop = host.loops.borrow_mut().end_all();
            if has_left_loop {
                host::call(self.world, |world, host| {
                    host.catch_up(world);
                    Ok(())
                });
            }
            (host.frames.borrow_mut().pop(), has_left_loop, outcome)
        });
        outcome?;
        match has_left_loop {
            true => Err(Error::invalid("it has returned without ending its loop")),
            false => Ok(frame.map(|frame| frame.result).unwrap_or_default()),
        }
    }

    /// Calls it as a log, which may not use the world and cannot fail.
    pub(crate) fn log(&self, text: &[u8]) {
        _ = self.invoke(None, None, text);
    }

    fn invoke(&self, subject: Option<Scope>, source: Option<Scope>, text: &[u8]) -> Result<()> {
        let UndangleCallback { function: Some(function), context, .. } = self.callback else {
            return Ok(());
        };
        let ended = if text.is_empty() { Vec::new() } else { [text, &[0]].concat() };
        let ended = if text.is_empty() { &[0] } else { &ended[..] };
        // SAFETY: the text outlasts the call. The function is given the context that came with it.
        call_host(|| unsafe {
            let text = UndangleText::pointing_at(&ended[..text.len()]);
            let (subject, source) = (subject.into(), source.into());
            function(context, &UndangleCall { world: self.world, subject, source, text })
        })
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        if let Some(free) = self.callback.free {
            // SAFETY: it is given the context that came with it, once.
            unsafe { free(self.callback.context) }
        }
    }
}
