//! Tuples of components, and what storage remembers about each tuple type.

use std::any::TypeId;
use std::ops::{Index, IndexMut};

use super::Storage;
use super::spawning::SpawnTarget;
use crate::descriptor::{Component, ComponentId, Descriptor};
use crate::erased::Owned;
use crate::error::{Error, ErrorKind, Result};
use crate::slots::ArchetypeId;
use crate::type_map::TypeMap;

/// The most components that one bundle has.
pub(crate) const MAX_LEN: usize = 32;

/// Components of different types that are spawned, inserted or removed together: a tuple of up to
/// 12, or a struct that derives `Bundle`. One component is `(value,)`. With nested and joined
/// bundles it may have 32.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(u32);
/// struct Hostile;
///
/// fn orc(health: u32) -> impl Bundle {
///     (Health(health), Hostile)
/// }
///
/// let mut world = World::new();
/// let chief = world.spawn(orc(30));
/// assert_eq!(world.get::<Health>(chief)?.0, 30);
/// # Ok::<(), undangle::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    note = "a bundle is a tuple of `Send + Sync + 'static` values, or a struct that derives \
        `Bundle`; write one component as `(value,)`"
)]
pub trait Bundle: Component + Sized {
    /// The same values in the form that storage takes, in which no code of a user's is left to run.
    #[doc(hidden)]
    type Flat: Tuple;

    /// The components, for messages.
    #[doc(hidden)]
    const TYPES: &'static [&'static Descriptor] = <Self::Flat as Tuple>::COMPONENTS;

    #[doc(hidden)]
    fn flatten(self) -> Self::Flat;

    #[doc(hidden)]
    fn unflatten(flat: Self::Flat) -> Self;

    /// Joins this bundle and another.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Bundle)]
    /// struct Creature { health: u32, speed: f32 }
    ///
    /// let mut world = World::new();
    /// let boss = world.spawn(Creature { health: 90, speed: 1.0 }.and(("dragon",)));
    /// assert!(world.has::<u32>(boss) && world.has::<&str>(boss));
    /// ```
    fn and<B: Bundle>(self, other: B) -> Joined<Self, B> {
        Joined(self, other)
    }
}

/// Two bundles as one; see [`Bundle::and`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Joined<A, B>(pub A, pub B);

impl<A: Bundle, B: Bundle> Bundle for Joined<A, B> {
    type Flat = Joined<A::Flat, B::Flat>;

    #[inline]
    fn flatten(self) -> Self::Flat {
        Joined(self.0.flatten(), self.1.flatten())
    }

    #[inline]
    fn unflatten(Joined(first, second): Self::Flat) -> Self {
        Self(A::unflatten(first), B::unflatten(second))
    }
}

/// The sealed half of [`Bundle`]: hands the values over one by one, with their types intact.
pub trait Tuple: Component + Sized {
    const COMPONENTS: &'static [&'static Descriptor];

    /// An `Option` of each component: the values that were overwritten.
    type Replaced;

    /// Gives each value to `sink` once, with its position in `COMPONENTS`.
    fn give(self, sink: &mut impl Sink) -> Self::Replaced;

    /// Takes each value from `source` once, by its position in `COMPONENTS`.
    fn take(source: &mut impl Source) -> Self;
}

pub trait Sink {
    fn put<T: Component>(&mut self, position: usize, value: T) -> Option<T>;
}

pub trait Source {
    fn take<T: Component>(&mut self, position: usize) -> T;
}

/// Calls a macro for each tuple size from 0 to 12, with a type name and a position per element.
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $implement!();
        $implement!(A 0);
        $implement!(A 0, B 1);
        $implement!(A 0, B 1, C 2);
        $implement!(A 0, B 1, C 2, D 3);
        $implement!(A 0, B 1, C 2, D 3, E 4);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
        $implement!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);
    };
}
pub(crate) use for_each_tuple;

macro_rules! implement_bundle {
    ($($T:ident $position:tt),*) => {
        impl<$($T: Component),*> Bundle for ($($T,)*) {
            type Flat = Self;

            #[inline]
            fn flatten(self) -> Self {
                self
            }

            #[inline]
            fn unflatten(flat: Self) -> Self {
                flat
            }
        }

        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($T: Component),*> Tuple for ($($T,)*) {
            const COMPONENTS: &'static [&'static Descriptor] = &[$(Descriptor::of::<$T>()),*];
            type Replaced = ($(Option<$T>,)*);

            #[inline]
            fn give(self, sink: &mut impl Sink) -> Self::Replaced {
                ($(sink.put($position, self.$position),)*)
            }

            #[inline]
            fn take(source: &mut impl Source) -> Self {
                ($(source.take::<$T>($position),)*)
            }
        }
    };
}
for_each_tuple!(implement_bundle);

impl<A: Tuple, B: Tuple> Joined<A, B> {
    /// The components of both, followed by filler.
    const PADDED: &'static [&'static Descriptor; MAX_LEN] = &{
        let (first, second) = (A::COMPONENTS, B::COMPONENTS);
        assert!(first.len() + second.len() <= MAX_LEN, "a bundle has at most 32 components");
        let mut all = [Descriptor::of::<()>(); MAX_LEN];
        let (head, rest) = all.split_at_mut(first.len());
        head.copy_from_slice(first);
        rest.split_at_mut(second.len()).0.copy_from_slice(second);
        all
    };
}

impl<A: Tuple, B: Tuple> Tuple for Joined<A, B> {
    const COMPONENTS: &'static [&'static Descriptor] =
        Self::PADDED.split_at(A::COMPONENTS.len() + B::COMPONENTS.len()).0;
    type Replaced = (A::Replaced, B::Replaced);

    #[inline]
    fn give(self, sink: &mut impl Sink) -> Self::Replaced {
        (self.0.give(sink), self.1.give(&mut Shifted(sink, A::COMPONENTS.len())))
    }

    #[inline]
    fn take(source: &mut impl Source) -> Self {
        Self(A::take(source), B::take(&mut Shifted(source, A::COMPONENTS.len())))
    }
}

/// A sink or a source for the part of a bundle that begins at this position.
struct Shifted<'a, S>(&'a mut S, usize);

impl<S: Sink> Sink for Shifted<'_, S> {
    #[inline(always)]
    fn put<T: Component>(&mut self, position: usize, value: T) -> Option<T> {
        self.0.put(self.1 + position, value)
    }
}

impl<S: Source> Source for Shifted<'_, S> {
    #[inline(always)]
    fn take<T: Component>(&mut self, position: usize) -> T {
        self.0.take(self.1 + position)
    }
}

/// Moves each value of a bundle to the heap.
pub fn into_values(bundle: impl Bundle) -> Vec<Owned> {
    let mut values = Vec::new();
    bundle.flatten().give(&mut values);
    values
}

impl Sink for Vec<Owned> {
    fn put<T: Component>(&mut self, _: usize, value: T) -> Option<T> {
        self.push(Owned::new(Box::new(value)));
        None
    }
}

/// Names the layout of the bundle type `B` in one storage.
pub(crate) struct BundleId<B>(usize, std::marker::PhantomData<fn() -> B>);

impl<B> Clone for BundleId<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B> Copy for BundleId<B> {}

pub(crate) struct BundleLayout {
    /// In the tuple's order, without repeats.
    pub(crate) components: Box<[ComponentId]>,
    /// By archetype: where an entity goes when it gains this bundle, once that is known.
    pub(crate) on_insert: Vec<Option<ArchetypeId>>,
    /// The same for losing it.
    pub(crate) on_remove: Vec<Option<ArchetypeId>>,
    pub(crate) spawn_target: Option<SpawnTarget>,
}

#[derive(Default)]
pub(crate) struct Bundles {
    by_type: TypeMap,
    layouts: Vec<BundleLayout>,
}

impl Bundles {
    pub(crate) fn forget_edges(&mut self) {
        for layout in &mut self.layouts {
            layout.on_insert.clear();
            layout.on_remove.clear();
            layout.spawn_target = None;
        }
    }
}

impl<B> Index<BundleId<B>> for Bundles {
    type Output = BundleLayout;

    #[inline]
    fn index(&self, id: BundleId<B>) -> &BundleLayout {
        &self.layouts[id.0]
    }
}

impl<B> IndexMut<BundleId<B>> for Bundles {
    #[inline]
    fn index_mut(&mut self, id: BundleId<B>) -> &mut BundleLayout {
        &mut self.layouts[id.0]
    }
}

impl Storage {
    /// Finds or makes the layout of a bundle, or fails if that has one type twice. The id is for
    /// this storage only.
    #[inline(always)]
    pub(crate) fn bundle_id<B: Tuple>(&mut self) -> Result<BundleId<B>> {
        let index = match self.bundles.by_type.get(TypeId::of::<B>()) {
            Some(index) => index,
            None => self.register_bundle(TypeId::of::<B>(), B::COMPONENTS)?,
        };
        Ok(BundleId(index as usize, std::marker::PhantomData))
    }

    /// The components of a bundle, in its order. It fails if that has one type twice.
    #[inline]
    pub fn bundle_components<B: Tuple>(&mut self) -> Result<&[ComponentId]> {
        self.bundle_id::<B>().map(|id| &*self.bundles[id].components)
    }

    /// Has a struct that derives `Bundle` refused as a component.
    pub fn note_bundle_type(&mut self, ty: TypeId) {
        self.bundle_types.push(ty);
    }

    /// Fails for a struct that derives `Bundle`. Stored whole, no query would find its components.
    pub fn ensure_not_bundle(&self, info: &Descriptor) -> Result<()> {
        match self.bundle_types.contains(&info.id) {
            true => Err(Error::invalid(format_args!(
                "{info} is a bundle, and not a component; give it by itself, or join it to others \
                with `and`"
            ))),
            false => Ok(()),
        }
    }

    #[cold]
    fn register_bundle(&mut self, tuple: TypeId, types: &[&'static Descriptor]) -> Result<u32> {
        for (position, info) in types.iter().enumerate() {
            self.ensure_not_bundle(info)?;
            if types[..position].iter().any(|earlier| earlier.id == info.id) {
                let reason = format_args!("the bundle has {info} twice");
                return Err(Error::new(ErrorKind::Duplicate, reason));
            }
        }
        let components = types.iter().map(|info| self.register(info)).collect();
        let index = self.bundles.layouts.len() as u32;
        let layout = BundleLayout {
            components,
            on_insert: Vec::new(),
            on_remove: Vec::new(),
            spawn_target: None,
        };
        self.bundles.layouts.push(layout);
        self.bundles.by_type.insert_new(tuple, index);
        Ok(index)
    }
}
