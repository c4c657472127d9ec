//! Looking up a Lua string without reading it.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use undangle_lua_vm::{Host, Stack, Val};

const RECENT: usize = 256;

/// A map from names. Lua keeps one object for each short string, so its address is the key; the
/// strings are anchored so that no address is reused. Long strings are found by their text.
pub(crate) struct NameMap<V> {
    /// A cache of `by_address`, with one entry for each address.
    recent: [Cell<Option<(usize, V)>>; RECENT],
    by_address: RefCell<FxHashMap<usize, V>>,
    /// Each value with the address of its string.
    by_text: RefCell<FxHashMap<Vec<u8>, (usize, V)>>,
}

impl<V: Copy> NameMap<V> {
    #[inline(always)]
    pub(crate) fn get(&self, stack: &Stack<'_, impl Host>, name: Val<'_>) -> Option<V> {
        self.get_short(stack.address(name)).or_else(|| self.get_by_text(stack.as_bytes(name)?))
    }

    /// Looks a name up by its string's address, which misses a long one.
    #[inline(always)]
    pub(crate) fn get_short(&self, address: usize) -> Option<V> {
        match self.cache_entry(address).get() {
            Some((cached, value)) if cached == address => Some(value),
            _ => self.get_uncached(address),
        }
    }

    #[cold]
    fn get_uncached(&self, address: usize) -> Option<V> {
        let value = *self.by_address.borrow().get(&address)?;
        self.cache_entry(address).set(Some((address, value)));
        Some(value)
    }

    #[inline(never)]
    fn get_by_text(&self, text: &[u8]) -> Option<V> {
        self.by_text.borrow().get(text).map(|&(_, value)| value)
    }

    /// Picks an address's cache entry. Blocks are 16 bytes apart at least, so the lowest bits say
    /// nothing.
    #[inline]
    fn cache_entry(&self, address: usize) -> &Cell<Option<(usize, V)>> {
        &self.recent[address / 16 % RECENT]
    }

    pub(crate) fn insert(&self, stack: &mut Stack<'_, impl Host>, name: &str, value: V) {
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
        self.cache_entry(address).set(None);
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.by_text.borrow().keys().map(|name| String::from_utf8_lossy(name).into()).collect()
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
