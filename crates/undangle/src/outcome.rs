//! What the closures that the world calls may return.

use undangle_storage::Result;

/// What a closure that the world calls may return: `()`, or `Result<()>` so that it can use `?`.
pub trait Outcome: sealed::IntoResult {}

impl Outcome for () {}

impl Outcome for Result<()> {}

pub(crate) mod sealed {
    use super::Result;

    pub trait IntoResult {
        fn into_result(self) -> Result<()>;
    }

    impl IntoResult for () {
        #[inline]
        fn into_result(self) -> Result<()> {
            Ok(())
        }
    }

    impl IntoResult for Result<()> {
        #[inline]
        fn into_result(self) -> Result<()> {
            self
        }
    }
}
