//! The term that marks a row as changed only once it is written.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::{Fetch, Terms};
use crate::columns::{ChangeMark, Stamper, Store};
use crate::descriptor::{Component, Descriptor};
use crate::entity::Entity;
use crate::query::candidates::Span;
use crate::slots::{ArchetypeId, Location};
use crate::storage::Storage;

/// A term like `&mut T`, whose row counts as changed only if it is written through.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(i32);
///
/// let mut world = World::new();
/// world.track_changes::<Health>();
/// let (wounded, _whole) = (world.spawn((Health(4),)), world.spawn((Health(10),)));
///
/// let mark = world.mark_changes();
/// for mut health in world.query::<Mut<Health>>() {
///     if health.0 < 10 {
///         health.0 += 1;
///     }
/// }
/// let healed = world.query::<Entity>().changed::<Health>().since(mark);
/// assert_eq!(Vec::from_iter(healed), [wounded]);
/// ```
pub struct Mut<'a, T: ?Sized> {
    value: &'a mut T,
    /// Whose it is: one entity, or one for each element of a slice.
    entities: &'a [Entity],
    /// Where the first of those is.
    at: Location,
    store: &'a Store,
    now: ChangeMark,
}

impl<'a, T: ?Sized> Mut<'a, T> {
    /// Overwrites the value unless it is equal already, and says whether it has.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(PartialEq)]
    /// enum Facing { Left, Right }
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Facing::Left,));
    /// let mut facing = world.query_one::<Mut<Facing>>(orc)?;
    /// assert!(!facing.set_if_neq(Facing::Left)); // No change, so no new sprite.
    /// assert!(facing.set_if_neq(Facing::Right));
    /// assert!(*facing.into_inner() == Facing::Right);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq + Sized,
    {
        let differs = *self.value != value;
        if differs {
            **self = value;
        }
        differs
    }

    /// Turns it into a plain borrow, which counts as a change.
    /// [`set_if_neq`](Self::set_if_neq) has an example.
    #[inline]
    pub fn into_inner(self) -> &'a mut T {
        self.mark();
        self.value
    }

    #[inline]
    fn mark(&self) {
        if let Some(stamper) = self.store.stamper(self.entities[0], self.at, self.entities.len()) {
            stamper.mark_all(self.entities, self.now);
        }
    }
}

impl<T: ?Sized> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: ?Sized> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.mark();
        self.value
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: Component> Terms for Mut<'_, T> {
    type Item<'a> = Mut<'a, T>;
    type Fetch = Mut<'static, T>;
}

/// What a [`Mut`] is made from.
type Plain<T> = (&'static mut T, Entity);

impl<T: Component> Fetch for Mut<'static, T> {
    type Item<'a> = Mut<'a, T>;
    type Slice<'a> = Mut<'a, [T]>;
    type Stores<'w> = (&'w Store, ChangeMark);
    type Start = (<Plain<T> as Fetch>::Start, Location, NonNull<Store>, ChangeMark);
    type Stampers<'w> = ();

    #[inline]
    fn each_borrow(visit: &mut impl FnMut(&'static Descriptor, bool)) {
        Plain::<T>::each_borrow(visit);
    }

    #[inline]
    fn each_needed(visit: &mut impl FnMut(&'static Descriptor)) {
        Plain::<T>::each_needed(visit);
    }

    #[inline]
    fn stores(storage: &Storage, now: ChangeMark) -> Option<Self::Stores<'_>> {
        Plain::<T>::stores(storage, now).map(|(columns, ())| (columns.store, now))
    }

    #[inline]
    fn each_required<'w>((store, _): Self::Stores<'w>, visit: &mut impl FnMut(&'w Store)) {
        visit(store);
    }

    #[inline]
    fn goes_by_row((store, _): Self::Stores<'_>) -> bool {
        store.is_sparse()
    }

    #[inline]
    fn may_match((store, _): Self::Stores<'_>, archetype: ArchetypeId) -> bool {
        store.may_be_in(archetype)
    }

    #[inline]
    unsafe fn start((store, now): Self::Stores<'_>, span: Span<'_>) -> Option<Self::Start> {
        // SAFETY: the caller's promise carries over.
        let rows = unsafe { Plain::<T>::start((store.columns(), ()), span)? };
        Some((rows, span.at, NonNull::from(store), now))
    }

    #[inline]
    fn stampers<'w>(_: Self::Stores<'w>, _: Self::Start, _: Span<'_>) -> Self::Stampers<'w> {}

    #[inline]
    fn each_stamper<'w>((): Self::Stampers<'w>, _: &mut impl FnMut(Stamper<'w>)) {}

    #[inline]
    unsafe fn item<'a>(start: Self::Start, offset: usize) -> Mut<'a, T> {
        let ((values, entities), first, store, now) = start;
        // SAFETY: the caller's promise carries over, and the storage stays borrowed for `'a`.
        unsafe {
            let value = values.add(offset).as_mut();
            let entities = Entity::slice(entities.add(offset), 1);
            Mut { value, entities, at: first.plus(offset), store: store.as_ref(), now }
        }
    }

    #[inline]
    unsafe fn slice<'a>((rows, at, store, now): Self::Start, len: usize) -> Mut<'a, [T]> {
        // SAFETY: as above.
        unsafe {
            let (value, entities) = Plain::<T>::slice(rows, len);
            Mut { value, entities, at, store: store.as_ref(), now }
        }
    }

    #[inline]
    fn start_of(Mut { value, entities, at, store, now }: Self::Slice<'_>) -> Self::Start {
        (Plain::<T>::start_of((value, entities)), at, NonNull::from(store), now)
    }
}
