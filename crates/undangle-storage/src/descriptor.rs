//! What storage needs to know about a component: its size, its alignment and its destructor.

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::mem::needs_drop;
use std::{fmt, ptr};

/// Any type that can be shared between threads and borrows nothing. There is nothing to derive
/// or to register.
pub trait Component: Send + Sync + 'static {}

impl<T: Send + Sync + 'static> Component for T {}

/// Names a component within one world: a Rust type, or one defined at run time.
/// Ids are ordered as their components were defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(crate) u32);

impl ComponentId {
    /// An id that no world has.
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// A small number for side tables: the first component is 0, the next 1, and so on.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The value of a component that an extension owns. Its meaning is up to the extension.
#[derive(Clone, Copy, Debug)]
pub struct Key(pub u32);

/// Stands in for the Rust type of the components that have none. No value of it can exist.
enum Foreign {}

/// A function that destroys the value at an address.
pub type Destructor = unsafe extern "C-unwind" fn(*mut u8);

/// The layout and the destructor of a Rust type, or of a type of another language.
///
/// It displays as the type's name without module paths, which is for messages only.
pub struct Descriptor {
    pub(crate) id: TypeId,
    pub(crate) layout: Layout,
    /// `None` if there is nothing to do.
    pub(crate) drop: Option<Destructor>,
    name: Name,
}

enum Name {
    /// The compiler gives a type's name only at run time.
    Rust(fn() -> &'static str),
    Foreign(&'static str),
}

impl Descriptor {
    /// The descriptor of a Rust type.
    pub const fn of<T: Component>() -> &'static Self {
        &const {
            Self {
                id: TypeId::of::<T>(),
                layout: Layout::new::<T>(),
                drop: if needs_drop::<T>() { Some(drop_value::<T>) } else { None },
                name: Name::Rust(type_name::<T>),
            }
        }
    }

    /// The descriptor of a type of another language, which has any size and alignment. Its address
    /// tells it from all others, so keep it in a `static` or leak it.
    ///
    /// Without a destructor its values are plain bytes, which safe code can make, read and write. With
    /// one they can be made only by unsafe code, such as [`Owned::from_raw`](crate::Owned::from_raw).
    pub const fn foreign(name: &'static str, layout: Layout, drop: Option<Destructor>) -> Self {
        let (id, layout) = (TypeId::of::<Foreign>(), layout.pad_to_align());
        Self { id, layout, drop, name: Name::Foreign(name) }
    }

    /// The id of the Rust type. All foreign descriptors share one.
    #[inline]
    pub fn type_id(&self) -> TypeId {
        self.id
    }

    /// The size and the alignment of a value.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The type's name, with its module paths.
    pub fn full_name(&self) -> &'static str {
        match self.name {
            Name::Rust(name) => name(),
            Name::Foreign(name) => name,
        }
    }

    /// Whether its values have no Rust type.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        self.id == TypeId::of::<Foreign>()
    }

    /// Whether its values are bytes with no destructor.
    pub(crate) fn is_plain(&self) -> bool {
        self.is_foreign() && self.drop.is_none()
    }

    /// Whether a value of one may stand where the other's do.
    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.id == other.id && (!self.is_foreign() || ptr::eq(self, other))
    }
}

/// # Safety
/// `value` points to a `T` that is never used again.
unsafe extern "C-unwind" fn drop_value<T>(value: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { value.cast::<T>().drop_in_place() }
}

impl fmt::Debug for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Descriptor({self})")
    }
}

impl fmt::Display for Descriptor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_paths(self.full_name()))
    }
}

/// A type's name as its user has written it, for messages: without module paths and lifetimes.
pub fn short_type_name<T: ?Sized>() -> String {
    without_paths(type_name::<T>()).replace("'_, ", "").replace("<'_>", "")
}

fn without_paths(name: &str) -> String {
    let ends_a_path = |c: char| !c.is_alphanumeric() && c != '_' && c != ':';
    name.split_inclusive(ends_a_path).map(|path| path.rsplit("::").next().unwrap_or(path)).collect()
}
