//! The pointers that C passes in, and checking each for null.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::slice;

use undangle::{Error, Result};

use crate::status::{UNDANGLE_OK, UNDANGLE_OTHER, UndangleStatus, fail, kind_of};

/// UTF-8 that ends with a zero.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct UndangleString(*const c_char);

impl UndangleString {
    /// Its bytes, unless it is null.
    pub(crate) fn bytes(&self) -> Option<&[u8]> {
        // SAFETY: the header asks that it ends with a zero, and lasts for the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    /// Its text, unless it is null. `what` names it in the error.
    pub(crate) fn optional(&self, what: &str) -> Result<Option<&str>> {
        let text = self.bytes().map(str::from_utf8).transpose();
        text.map_err(|error| Error::invalid(format_args!("{what} is not UTF-8: {error}")))
    }

    pub(crate) fn read(&self, what: &str) -> Result<&str> {
        self.optional(what)?.ok_or_else(|| null(what))
    }
}

/// Bytes and their number. Text that undangle gives out also ends with a zero, which is not counted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct UndangleText {
    data: *const c_char,
    length: usize,
}

impl UndangleText {
    pub(crate) const NONE: Self = Self { data: std::ptr::null(), length: 0 };

    /// Points at bytes, for C to read.
    ///
    /// # Safety
    /// They stay in place for as long as anything reads this.
    pub(crate) unsafe fn pointing_at(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), length: bytes.len() }
    }

    pub(crate) fn read(&self, what: &str) -> Result<&[u8]> {
        // SAFETY: the header asks for that many bytes, which last for the call.
        unsafe { array(self.data.cast(), self.length, what) }
    }
}

/// Borrows an array of C's. An empty one may be null.
///
/// # Safety
/// Unless it is null, `first` points to `count` values that last for `'a`.
#[inline]
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(null(what)),
        _ if count > isize::MAX as usize / size_of::<T>() => {
            Err(Error::invalid(format_args!("{what} cannot be {count} long")))
        }
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { slice::from_raw_parts(first, count) }),
    }
}

/// Runs `work` and writes its result, unless there is no place for that.
#[inline]
pub(crate) fn give<T>(
    out: Option<&mut MaybeUninit<T>>,
    work: impl FnOnce() -> Result<T>,
) -> Result<()> {
    out.ok_or_else(|| null("the place for the result"))?.write(work()?);
    Ok(())
}

/// Writes a result that the caller need not want.
#[inline]
pub(crate) fn offer<T>(out: Option<&mut MaybeUninit<T>>, result: T) {
    if let Some(out) = out {
        out.write(result);
    }
}

#[cold]
pub(crate) fn null(what: &str) -> Error {
    Error::invalid(format_args!("{what} is null"))
}

/// Makes a failure for a callback or a hook to return: `return undangle_fail(UNDANGLE_OTHER, "no fuel");`
#[unsafe(no_mangle)]
pub extern "C" fn undangle_fail(status: UndangleStatus, message: UndangleString) -> UndangleStatus {
    let kind = kind_of(if status == UNDANGLE_OK { UNDANGLE_OTHER } else { status });
    fail(Error::new(kind, String::from_utf8_lossy(message.bytes().unwrap_or_default())))
}
