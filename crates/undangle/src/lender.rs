//! What a function with typed parameters is lent of a world, on any thread.

use undangle_storage::{ChangeMark, Lease};

use crate::clock::Clock;
use crate::metadata::Metadata;

/// The world as one call of a system or a condition has it. Its parameters are made from this.
pub struct Lender<'w> {
    pub(crate) lease: Lease<'w>,
    pub(crate) meta: &'w Metadata,
    pub(crate) clock: &'w Clock,
    /// The moment from which changes count for it.
    pub(crate) since: ChangeMark,
    /// The stamp of its own changes.
    pub(crate) now: ChangeMark,
}
