//! From a file to its elements.

use undangle::Result;

use super::element::Element;
use super::{json, xml};
use crate::files::Source;
use crate::limits::Budget;

/// Reads a file whose root must be a `root`. Tiled takes either syntax under any extension.
pub(super) fn parse<'a>(
    source: &'a Source,
    root: &'static str,
    budget: &mut Budget,
) -> Result<Element<'a>> {
    match source.text.trim_start().starts_with(['{', '[']) {
        true => json::parse(source, root, budget),
        false => xml::parse(source, root, budget),
    }
}
