//! Values of the host's as `&dyn Reflect`, so that scripts and the inspector treat them as Rust's.
//!
//! Such a borrow must point at a Rust value, and a column holds only the host's bytes. So it points at
//! a [`Lens`], which knows the place. The thread keeps one for each place that has been looked at,
//! until its outermost call into a world returns, when no borrow of any world is left.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::ptr::NonNull;

use rustc_hash::FxHashMap;
use undangle::reflect::{Kind, Value, View};
use undangle::{Error, Reflect, Result};

use super::place::{Path, Place, Reader};
use super::{Leaf, Shape};
use crate::handles::UndangleWorld;

type Lenses = FxHashMap<(Option<NonNull<u8>>, u32, Path), KeptLens>;

thread_local! {
    /// The world of the innermost call, and whether any lens is kept.
    static VISITED: (Cell<Option<UndangleWorld>>, Cell<bool>) = const { (Cell::new(None), Cell::new(false)) };
    static LENSES: RefCell<Lenses> = RefCell::default();
}

/// A call into a world that is in progress on this thread. A world is borrowed only during one.
pub(crate) struct Visit {
    outer: Option<UndangleWorld>,
}

impl Visit {
    #[inline]
    pub(crate) fn begin(world: UndangleWorld) -> Self {
        Self { outer: VISITED.with(|(visited, _)| visited.replace(Some(world))) }
    }

    /// The world whose references are being written into the host's values.
    pub(super) fn world() -> UndangleWorld {
        VISITED.with(|(visited, _)| visited.get()).expect("values are reached only in a call")
    }
}

impl Drop for Visit {
    #[inline]
    fn drop(&mut self) {
        VISITED.with(|(visited, has_lenses)| {
            visited.set(self.outer);
            if self.outer.is_none() && has_lenses.take() {
                drop(LENSES.take());
            }
        });
    }
}

/// What stands for a place. It has a borrow's rights to that, and no more.
pub(super) struct Lens {
    place: Place,
    /// What it has last lent of a text, and of a `float`.
    text: UnsafeCell<String>,
    single: UnsafeCell<f32>,
}

// SAFETY: a lens is lent only to this crate's worlds and scripts, which keep it on the calling thread.
unsafe impl Send for Lens {}
// SAFETY: as above.
unsafe impl Sync for Lens {}

/// Owns a lens that is lent meanwhile, which a `Box` may not.
struct KeptLens(NonNull<Lens>);

impl Drop for KeptLens {
    fn drop(&mut self) {
        // SAFETY: it came from a `Box`, and the last borrow of a world has ended.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl Lens {
    /// # Safety
    /// The place may be read for `'a`, which ends before the [`Visit`] in progress does.
    pub(super) unsafe fn of<'a>(place: Place) -> &'a dyn Reflect {
        // SAFETY: the lens is kept for that long. It is borrowed exclusively only while its place is.
        unsafe { Self::keep(place).as_ref() }
    }

    /// # Safety
    /// As for [`of`](Self::of), and nothing else uses the place.
    pub(super) unsafe fn of_mut<'a>(place: Place) -> &'a mut dyn Reflect {
        // SAFETY: as above. Each other borrow of this lens would be one of the place.
        unsafe { Self::keep(place).as_mut() }
    }

    fn keep(place: Place) -> NonNull<Self> {
        VISITED.with(|(_, has_lenses)| has_lenses.set(true));
        LENSES.with_borrow_mut(|lenses| {
            let identity = place.identity();
            let new = || {
                let lens = Self { place, text: Default::default(), single: Default::default() };
                KeptLens(Box::leak(Box::new(lens)).into())
            };
            lenses.entry(identity).or_insert_with(new).0
        })
    }

    fn try_view(&self) -> Option<View<'_>> {
        let place = self.place.content()?;
        Some(match place.shape().ok()? {
            Shape::Struct(fields, _) => View::Struct(fields),
            Shape::Array(..) | Shape::List(_) => View::List(place.len().ok()?),
            Shape::Leaf(_) | Shape::Optional(_) => match place.read(Reader::Script).ok()? {
                Value::Bool(boolean) => View::Bool(boolean),
                Value::Int(number) => View::Int(number),
                Value::Float(number) => View::Float(number),
                Value::Entity(entity) => View::Entity(entity),
                Value::Ref(reference) => View::Ref(reference),
                Value::Text(text) => View::Text(lend::<String>(&self.text, text, String::eq)),
                _ => return None,
            },
        })
    }

    fn container(&self) -> Result<Place> {
        self.place.content().ok_or_else(|| Value::Nil.mismatch("a table"))
    }
}

/// Lends the copy that a lens has just made of its place.
fn lend<T>(cell: &UnsafeCell<T>, copy: T, is_same: fn(&T, &T) -> bool) -> &T {
    // SAFETY: the copy differs from the last only if the place has been written since, which has ended
    // every borrow of that.
    unsafe {
        if !is_same(&*cell.get(), &copy) {
            *cell.get() = copy;
        }
        &*cell.get()
    }
}

impl Reflect for Lens {
    /// What cannot be read shows as nil, such as text that is not UTF-8.
    fn view(&self) -> View<'_> {
        self.try_view().unwrap_or(View::Nil)
    }

    fn part(&self, position: usize) -> Option<&dyn Reflect> {
        // SAFETY: a part may be read for as long as the whole.
        Some(unsafe { Self::of(self.place.content()?.part(position)?) })
    }

    fn part_mut(&mut self, position: usize) -> Option<&mut dyn Reflect> {
        // SAFETY: the whole is borrowed exclusively for as long.
        Some(unsafe { Self::of_mut(self.place.content()?.part(position)?) })
    }

    fn set(&mut self, value: Value) -> Result<()> {
        self.place.set(value)
    }

    fn push_element(&mut self, element: Value) -> Result<()> {
        self.container()?.push(element)
    }

    fn pop_element(&mut self) -> Result<()> {
        self.container()?.pop()
    }

    /// A `float` is an `f32` here, so that the inspector shows no more digits than it has.
    fn content(&self) -> Option<&dyn Reflect> {
        let is_single = |it: &Place| matches!(it.shape(), Ok(Shape::Leaf(Leaf::F32)));
        let number = self.place.content().filter(is_single)?.read(Reader::Script).ok()?;
        Some(lend::<f32>(&self.single, f32::from_value(number).ok()?, |a, b| {
            a.to_bits() == b.to_bits()
        }))
    }

    fn from_value(_: Value) -> Result<Self> {
        Err(Error::invalid("a lens is no value of its own"))
    }

    fn blank() -> Option<Self> {
        None
    }

    fn schema_kind() -> Kind {
        Kind::Any
    }
}
