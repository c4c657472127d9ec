//! Tuples of components, and what storage remembers about each tuple type.

use std::any::TypeId;
use std::ops::{Index, IndexMut};

use super::Storage;
use super::spawning::SpawnTarget;
use crate::descriptor::{Component, ComponentId, Descriptor};
use crate::error::{Error, ErrorKind, Result};
use crate::slots::ArchetypeId;
use crate::type_map::TypeMap;

pub(crate) const MAX_LEN: usize = 12;

/// A tuple of up to 12 components, each of another type. One component is `(value,)`.
#[diagnostic::on_unimplemented(
    note = "a bundle is a tuple of `Send + Sync + 'static` values; write one as `(value,)`"
)]
pub trait Bundle: Tuple {}

/// The sealed half of [`Bundle`]: hands the values over one by one, with their types intact.
pub trait Tuple: Component + Sized {
    const TYPES: &'static [&'static Descriptor];

    /// An `Option` of each component: the values that were overwritten.
    type Replaced;

    /// Gives each value to `sink` once, with its position in `TYPES`.
    fn give(self, sink: &mut impl Sink) -> Self::Replaced;

    /// Takes each value from `source` once, by its position in `TYPES`.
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
        impl<$($T: Component),*> Bundle for ($($T,)*) {}

        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple")]
        impl<$($T: Component),*> Tuple for ($($T,)*) {
            const TYPES: &'static [&'static Descriptor] = &[$(Descriptor::of::<$T>()),*];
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
    pub(crate) fn bundle_id<B: Bundle>(&mut self) -> Result<BundleId<B>> {
        let index = match self.bundles.by_type.get(TypeId::of::<B>()) {
            Some(index) => index,
            None => self.register_bundle(TypeId::of::<B>(), B::TYPES)?,
        };
        Ok(BundleId(index as usize, std::marker::PhantomData))
    }

    /// The components of a bundle, in its order. It fails if that has one type twice.
    #[inline]
    pub fn bundle_components<B: Bundle>(&mut self) -> Result<&[ComponentId]> {
        self.bundle_id::<B>().map(|id| &*self.bundles[id].components)
    }

    #[cold]
    fn register_bundle(&mut self, tuple: TypeId, types: &[&'static Descriptor]) -> Result<u32> {
        for (position, info) in types.iter().enumerate() {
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
