//! The logic behind `#[derive(Bundle)]`, so that the macro writes little but names.
#![allow(missing_docs, reason = "hidden, and called only by generated code")]

use std::marker::PhantomData;

use undangle_storage::{Bundle, Component, Descriptor, Storage};

/// A struct that derives `Bundle`. As a field of another, it is nested.
pub trait DerivedBundle {}

/// `<IsBundle<T>>::VALUE` says whether `T` derives `Bundle`. Lookup tries the inherent constant first,
/// and reaches that of [`IsNoBundle`] only if its bound fails.
pub struct IsBundle<T>(PhantomData<T>);

impl<T: DerivedBundle> IsBundle<T> {
    pub const VALUE: bool = true;
}

pub trait IsNoBundle {
    const VALUE: bool = false;
}

impl<T> IsNoBundle for IsBundle<T> {}

/// Makes a bundle of a field, which is one already if it is `NESTED`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a bundle",
    note = "a component is `Send + Sync + 'static`, so use `Arc` for `Rc` and `Mutex` for `RefCell`; \
        a field marked `#[bundle]` is a tuple, or a struct that derives `Bundle`"
)]
pub trait Field<const NESTED: bool> {
    type Bundle: Bundle;

    fn into_bundle(self) -> Self::Bundle;

    fn from_bundle(bundle: Self::Bundle) -> Self;
}

#[diagnostic::do_not_recommend]
impl<B: Bundle> Field<true> for B {
    type Bundle = Self;

    #[inline]
    fn into_bundle(self) -> Self {
        self
    }

    #[inline]
    fn from_bundle(bundle: Self) -> Self {
        bundle
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> Field<false> for T {
    type Bundle = (T,);

    #[inline]
    fn into_bundle(self) -> (T,) {
        (self,)
    }

    #[inline]
    fn from_bundle((component,): (T,)) -> T {
        component
    }
}

/// A struct that derives `Bundle`, as the linker lists it.
pub struct LinkedBundle(&'static Descriptor);

impl LinkedBundle {
    pub const fn of<B: Bundle>() -> Self {
        Self(Descriptor::of::<B>())
    }
}

inventory::collect!(LinkedBundle);

/// Has storage refuse each derived bundle where a component is expected.
pub(crate) fn note_bundle_types(storage: &mut Storage) {
    for LinkedBundle(ty) in inventory::iter::<LinkedBundle> {
        storage.note_bundle_type(ty.type_id());
    }
}
