//! Looking up a Lua string without reading it.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use undangle::Error;

use super::check::{self, Native, describe};
use crate::raw::{Anchor, Stack, Val};

const RECENT: usize = 64;

/// A map from names. Lua keeps one object for each short string, so its address is the key; the
/// strings are anchored so that no address is reused. Long strings are found by their text.
pub(super) struct NameMap<V> {
    /// A cache of `by_address`, with one place for each address.
    recent: [Cell<Option<(usize, V)>>; RECENT],
    by_address: RefCell<FxHashMap<usize, V>>,
    /// Each with the address of its string.
    by_text: RefCell<FxHashMap<Vec<u8>, (usize, V)>>,
}

impl<V: Copy> NameMap<V> {
    #[inline(always)]
    pub(super) fn get(&self, stack: &Stack<'_>, name: Val<'_>) -> Option<V> {
        self.get_recent(stack, name)
            .or_else(|| self.get_uncached(stack.address(name), stack.as_bytes(name)?))
    }

    /// As [`get`](Self::get), but it may miss a name that has not been asked for lately.
    #[inline(always)]
    pub(super) fn get_recent(&self, stack: &Stack<'_>, name: Val<'_>) -> Option<V> {
        let address = stack.address(name);
        let (cached, value) = self.place_in_cache(address).get()?;
        (cached == address).then_some(value)
    }

    #[inline(never)]
    fn get_uncached(&self, address: usize, text: &[u8]) -> Option<V> {
        let Some(&value) = self.by_address.borrow().get(&address) else {
            return self.by_text.borrow().get(text).map(|&(_, value)| value);
        };
        self.place_in_cache(address).set(Some((address, value)));
        Some(value)
    }

    /// Blocks are 16 bytes apart at least, so the lowest bits say nothing.
    #[inline(always)]
    fn place_in_cache(&self, address: usize) -> &Cell<Option<(usize, V)>> {
        &self.recent[address / 16 % RECENT]
    }

    pub(super) fn insert(&self, stack: &mut Stack<'_>, name: &str, value: V) {
        let mut by_text = self.by_text.borrow_mut();
        let address = match by_text.get(name.as_bytes()) {
            Some(&(address, _)) => address,
            None => stack.scope(|stack| {
                let string = stack.string(name);
                stack.anchor(string);
                stack.address(string)
            }),
        };
        by_text.insert(name.as_bytes().into(), (address, value));
        self.by_address.borrow_mut().insert(address, value);
        self.place_in_cache(address).set(None);
    }

    /// The error for a key that is not in the map.
    #[cold]
    pub(super) fn unknown(&self, stack: &mut Stack<'_>, what: &str, key: Val<'_>) -> Error {
        let by_text = self.by_text.borrow();
        unknown_key(stack, what, key, by_text.keys().map(|name| String::from_utf8_lossy(name)))
    }
}

impl<V: Copy + From<Anchor>> NameMap<V> {
    /// Adds a method that takes at most `MOST` arguments after its receiver.
    pub(super) fn method<const MOST: usize>(
        &self,
        stack: &mut Stack<'_>,
        name: &str,
        body: impl Native,
    ) {
        let anchor = stack.scope(|stack| {
            let function = check::method::<MOST>(stack, body);
            stack.anchor(function)
        });
        self.insert(stack, name, anchor.into());
    }
}

impl<V> Default for NameMap<V> {
    fn default() -> Self {
        Self {
            recent: [const { Cell::new(None) }; RECENT],
            by_address: RefCell::default(),
            by_text: RefCell::default(),
        }
    }
}

/// Says that `key`, which may be any value, names no `what`.
#[cold]
pub(super) fn unknown_key(
    stack: &mut Stack<'_>,
    what: &str,
    key: Val<'_>,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> Error {
    match stack.as_bytes(key) {
        Some(name) => Error::unknown_name(what, &String::from_utf8_lossy(name), known),
        None => {
            let reason = format!("unknown {what}: expected a name, got {}", describe(stack, key));
            Error::new(undangle::ErrorKind::UnknownName, reason)
        }
    }
}
