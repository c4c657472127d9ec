//! The parts of [`Reflect`](super::Reflect) that many types implement alike.

/// Implements `set`, which is the same for every type, but a default method could not name `Self` as sized.
#[doc(hidden)]
#[macro_export]
macro_rules! __reflect_set {
    () => {
        #[inline]
        fn set(&mut self, value: $crate::Value) -> $crate::__Result<()> {
            *self = <Self as $crate::Reflect>::from_value(value)?;
            ::core::result::Result::Ok(())
        }
    };
}

/// Implements `Reflect` for a type that shows as the content that these two functions lend, or as
/// nil if it has none.
#[doc(hidden)]
#[macro_export]
macro_rules! __reflect_through {
    ($content:expr, $content_mut:expr) => {
        $crate::__reflect_set!();

        fn view(&self) -> $crate::View<'_> {
            $content(self).map_or($crate::View::Nil, $crate::Reflect::view)
        }

        fn part(&self, position: usize) -> Option<&dyn $crate::Reflect> {
            $content(self)?.part(position)
        }

        fn part_mut(&mut self, position: usize) -> Option<&mut dyn $crate::Reflect> {
            $content_mut(self)?.part_mut(position)
        }

        fn set_part(&mut self, position: usize, value: $crate::Value) -> $crate::__Result<()> {
            $crate::__content_of($content_mut(self))?.set_part(position, value)
        }

        fn push_element(&mut self, element: $crate::Value) -> $crate::__Result<()> {
            $crate::__content_of($content_mut(self))?.push_element(element)
        }

        fn pop_element(&mut self) -> $crate::__Result<()> {
            $crate::__content_of($content_mut(self))?.pop_element()
        }

        fn entries(&self) -> ::std::vec::Vec<(&dyn $crate::Reflect, &dyn $crate::Reflect)> {
            $content(self).map($crate::Reflect::entries).unwrap_or_default()
        }

        fn value_at(&self, key: &$crate::Value) -> $crate::__Result<Option<&dyn $crate::Reflect>> {
            $crate::__content_of($content(self))?.value_at(key)
        }

        fn value_at_mut(&mut self, key: &$crate::Value) -> Option<&mut dyn $crate::Reflect> {
            $content_mut(self)?.value_at_mut(key)
        }

        fn set_entry(&mut self, key: $crate::Value, value: $crate::Value) -> $crate::__Result<()> {
            $crate::__content_of($content_mut(self))?.set_entry(key, value)
        }
    };
}

/// The content that a wrapper lends, or the error for its lack.
#[doc(hidden)]
pub fn content_of<T>(content: Option<T>) -> undangle_storage::Result<T> {
    content.ok_or_else(|| crate::value::Value::Nil.mismatch("a table"))
}
