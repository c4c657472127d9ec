//! Looking up a Lua string without reading it.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use undangle_lua_vm::{Host, Stack, Val};

const RECENT: usize = 64;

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
        self.get_recent(stack, name)
            .or_else(|| self.get_uncached(stack.address(name), stack.as_bytes(name)?))
    }

    /// Looks a name up in the cache alone, so it may miss one that has not been asked for lately.
    #[inline(always)]
    pub(crate) fn get_recent(&self, stack: &Stack<'_, impl Host>, name: Val<'_>) -> Option<V> {
        let address = stack.address(name);
        let (cached, value) = self.cache_entry(address).get()?;
        (cached == address).then_some(value)
    }

    #[inline(never)]
    fn get_uncached(&self, address: usize, text: &[u8]) -> Option<V> {
        let Some(&value) = self.by_address.borrow().get(&address) else {
            return self.by_text.borrow().get(text).map(|&(_, value)| value);
        };
        self.cache_entry(address).set(Some((address, value)));
        Some(value)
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
