//! How a failure crosses the boundary: as a status, and a message that the thread keeps.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use undangle::{Error, ErrorKind, Result};

/// `UNDANGLE_OK`, or the class of a failure. `undangle_last_error` gives its message.
pub type UndangleStatus = i32;

/// The call has succeeded.
pub const UNDANGLE_OK: UndangleStatus = 0;
/// The entity has been despawned, or the world or another object has been freed.
pub const UNDANGLE_DEAD: UndangleStatus = 1;
/// The entity is known, but is not here now.
pub const UNDANGLE_UNLOADED: UndangleStatus = 2;
/// The entity is being despawned, or the component is being removed.
pub const UNDANGLE_DYING: UndangleStatus = 3;
/// The instance that a reference names has gone, though its entity lives.
pub const UNDANGLE_STALE: UndangleStatus = 4;
/// The entity lacks the component.
pub const UNDANGLE_MISSING: UndangleStatus = 5;
/// One value would be lent twice, once of them for writing.
pub const UNDANGLE_ALIASED: UndangleStatus = 6;
/// A type or a name was given twice.
pub const UNDANGLE_DUPLICATE: UndangleStatus = 7;
/// Nothing has that name.
pub const UNDANGLE_UNKNOWN_NAME: UndangleStatus = 8;
/// An argument is null, or has the wrong type, size or range; or the call is not allowed now.
pub const UNDANGLE_INVALID: UndangleStatus = 9;
/// An order or a hierarchy would run in a circle.
pub const UNDANGLE_CYCLE: UndangleStatus = 10;
/// A documented limit was reached.
pub const UNDANGLE_LIMIT: UndangleStatus = 11;
/// A file could not be read or written.
pub const UNDANGLE_IO: UndangleStatus = 12;
/// The bytes are not a whole, sound save.
pub const UNDANGLE_DAMAGED: UndangleStatus = 13;
/// The save is from a later undangle, or from a later version of the game.
pub const UNDANGLE_TOO_NEW: UndangleStatus = 14;
/// A script failed.
pub const UNDANGLE_SCRIPT: UndangleStatus = 15;
/// Any other failure, such as one of the game's own.
pub const UNDANGLE_OTHER: UndangleStatus = 16;

const KINDS: [(UndangleStatus, ErrorKind); 15] = [
    (UNDANGLE_DEAD, ErrorKind::Dead),
    (UNDANGLE_UNLOADED, ErrorKind::Unloaded),
    (UNDANGLE_DYING, ErrorKind::Dying),
    (UNDANGLE_STALE, ErrorKind::Stale),
    (UNDANGLE_MISSING, ErrorKind::Missing),
    (UNDANGLE_ALIASED, ErrorKind::Aliased),
    (UNDANGLE_DUPLICATE, ErrorKind::Duplicate),
    (UNDANGLE_UNKNOWN_NAME, ErrorKind::UnknownName),
    (UNDANGLE_INVALID, ErrorKind::Invalid),
    (UNDANGLE_CYCLE, ErrorKind::Cycle),
    (UNDANGLE_LIMIT, ErrorKind::Limit),
    (UNDANGLE_IO, ErrorKind::Io),
    (UNDANGLE_DAMAGED, ErrorKind::Damaged),
    (UNDANGLE_TOO_NEW, ErrorKind::TooNew),
    (UNDANGLE_SCRIPT, ErrorKind::Script),
];

thread_local! {
    static LAST: RefCell<Option<(Error, CString)>> = const { RefCell::new(None) };
}

/// Runs the body of an exported function. Neither its error nor its panic gets out.
#[inline(always)]
pub(crate) fn guard(body: impl FnOnce() -> Result<()>) -> UndangleStatus {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => UNDANGLE_OK,
        Ok(Err(error)) => fail(error),
        Err(panic) => fail(error_of_panic(&*panic)),
    }
}

/// Keeps an error as the thread's last, and returns its status.
#[cold]
pub(crate) fn fail(error: Error) -> UndangleStatus {
    let known = KINDS.iter().find(|(_, kind)| *kind == error.kind());
    let message = CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default();
    // A destructor of a static object may call this after the thread's own data has gone.
    _ = LAST.try_with(|last| last.replace(Some((error, message))));
    known.map_or(UNDANGLE_OTHER, |(status, _)| *status)
}

/// A clone has no way to fail but to unwind, and does that with an [`Error`].
#[cold]
fn error_of_panic(panic: &(dyn Any + Send)) -> Error {
    if let Some(error) = panic.downcast_ref::<Error>() {
        return error.clone();
    }
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("with no message");
    Error::other(format_args!("undangle has panicked: {text}"))
}

/// The kind of error that a status stands for.
pub(crate) fn kind_of(status: UndangleStatus) -> ErrorKind {
    KINDS.iter().find(|(known, _)| *known == status).map_or(ErrorKind::Other, |(_, kind)| *kind)
}

/// Calls a function of the host's. If that fails, the error is the last that it has met or made.
pub(crate) fn call_host(function: impl FnOnce() -> UndangleStatus) -> Result<()> {
    let take_last = || LAST.try_with(RefCell::take).ok().flatten().map(|(error, _)| error);
    take_last();
    match function() {
        UNDANGLE_OK => Ok(()),
        status => Err(take_last().unwrap_or_else(|| {
            Error::new(kind_of(status), format_args!("the host has returned the status {status}"))
        })),
    }
}

/// Returns the message of this thread's last failure. It holds until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_last_error() -> *const c_char {
    let message = LAST.try_with(|last| last.borrow().as_ref().map(|(_, it)| it.as_ptr()));
    message.ok().flatten().unwrap_or(c"".as_ptr())
}
