//! Components that record their own life, and that can panic when dropped.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use serde::{Deserialize, Serialize};
use undangle::Reflect;

thread_local! {
    /// During a restore a value and its saved copy live side by side.
    static LIVING: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    static DROPPED_TWICE: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    static ARMED: RefCell<BTreeSet<u32>> = const { RefCell::new(BTreeSet::new()) };
}

pub struct PlannedPanic;

/// A value with a unique number.
#[derive(Reflect, Serialize, Deserialize)]
#[serde(from = "u32")]
pub struct Tracked(pub u32);

impl From<u32> for Tracked {
    fn from(number: u32) -> Self {
        LIVING.with_borrow_mut(|living| living.push(number));
        Self(number)
    }
}

impl Clone for Tracked {
    fn clone(&self) -> Self {
        Self::from(self.0)
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        let remove = |living: &mut Vec<u32>| {
            Some(living.remove(living.iter().position(|&it| it == self.0)?))
        };
        if LIVING.with_borrow_mut(remove).is_none() {
            DROPPED_TWICE.with_borrow_mut(|twice| twice.push(self.0));
        }
        if ARMED.with_borrow_mut(|armed| armed.remove(&self.0)) && !std::thread::panicking() {
            panic::panic_any(PlannedPanic);
        }
    }
}

/// Makes a value panic when it is dropped.
pub fn arm(number: u32) {
    ARMED.with_borrow_mut(|armed| armed.insert(number));
}

/// Sorted, with each copy of a value.
pub fn living() -> Vec<u32> {
    assert_eq!(DROPPED_TWICE.take(), [], "values were dropped twice");
    let mut living = LIVING.with_borrow(Clone::clone);
    living.sort_unstable();
    living
}

pub fn reset() {
    LIVING.take();
    ARMED.take();
}

/// `None` if `work` ended in a planned panic.
pub fn surviving<R>(work: impl FnOnce() -> R) -> Option<R> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(payload) if payload.is::<PlannedPanic>() => None,
        Err(payload) => panic::resume_unwind(payload),
    }
}

pub fn silence_planned_panics() {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let default = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !info.payload().is::<PlannedPanic>() {
                default(info);
            }
        }));
    });
}

/// One component type for each way of being stored.
pub trait Kind: undangle::Component {
    const INDEX: usize;
    /// Whether it holds a `Tracked`.
    const DROPS: bool = true;
    fn new(number: u32) -> Self;
    /// `None` if it has no room for one.
    fn number(&self) -> Option<u32>;
}

pub const KINDS: usize = 5;

#[derive(Reflect, Serialize, Deserialize, Clone)]
pub struct Dense(Tracked);
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub struct Sparse(Tracked);
/// The one kind that is transient.
#[repr(align(128))]
pub struct Aligned(Tracked);
/// Seven bytes that need no drop.
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub struct Plain([u8; 7]);
#[derive(Reflect, Serialize, Deserialize, Clone)]
pub struct Tag;

macro_rules! tracked_kinds {
    ($($Kind:ident $index:literal),*) => {$(
        impl Kind for $Kind {
            const INDEX: usize = $index;

            fn new(number: u32) -> Self {
                Self(Tracked::from(number))
            }

            fn number(&self) -> Option<u32> {
                assert!(std::ptr::from_ref(self).is_aligned());
                Some(self.0.0)
            }
        }
    )*};
}
tracked_kinds!(Dense 0, Sparse 1, Aligned 2);

impl Kind for Plain {
    const INDEX: usize = 3;
    const DROPS: bool = false;

    fn new(number: u32) -> Self {
        let [a, b, c, d] = number.to_le_bytes();
        Self([a, b, c, d, !a, !b, !c])
    }

    fn number(&self) -> Option<u32> {
        let [a, b, c, d, tail @ ..] = self.0;
        assert_eq!(tail, [!a, !b, !c], "the value was copied in part");
        Some(u32::from_le_bytes([a, b, c, d]))
    }
}

impl Kind for Tag {
    const INDEX: usize = 4;
    const DROPS: bool = false;

    fn new(_: u32) -> Self {
        Self
    }

    fn number(&self) -> Option<u32> {
        None
    }
}

/// Evaluates `$body` with `$K` as the kind at an index.
macro_rules! with_kind {
    ($index:expr, $K:ident => $body:expr) => {
        with_kind!($index, $K, $body, Dense, Sparse, Aligned, Plain, Tag)
    };
    ($index:expr, $K:ident, $body:expr, $($Kind:ident),*) => {
        match $index {
            $($crate::tracked::$Kind::INDEX => {
                type $K = $crate::tracked::$Kind;
                $body
            })*
            _ => unreachable!(),
        }
    };
}
pub(crate) use with_kind;

pub fn disarm_all() {
    ARMED.take();
}
