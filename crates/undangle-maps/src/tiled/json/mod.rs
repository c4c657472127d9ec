//! Tiled's JSON, as the elements that its XML would have.

mod builder;
mod documents;
mod properties;
mod tree;

use undangle::Result;

use self::builder::Builder;
use self::tree::Json;
use super::element::Element;
use crate::errors::invalid;
use crate::files::Source;
use crate::limits::Budget;

/// Reads a file that must be a `map`, a `tileset`, a `template`, a `project` or `objecttypes`, as
/// `root` says.
pub(super) fn parse<'a>(
    source: &'a Source,
    root: &str,
    budget: &mut Budget,
) -> Result<Element<'a>> {
    let tree = tree::parse(source, budget)?;
    let mut builder = Builder { source, budget };
    let object = match &tree {
        Json::Array(types) if root == "objecttypes" => return builder.object_types(types),
        Json::Object(object) if object.text("type").is_none_or(|it| it == root) => object,
        _ => return Err(invalid(format_args!("expected Tiled's {root}")).context(source.place(0))),
    };
    match root {
        "map" => builder.map(object),
        "tileset" => builder.tileset(object),
        "template" => builder.template(object),
        _ => builder.project(object),
    }
}
