//! Making elements of JSON's objects.

use undangle::Result;

use super::tree::{Json, Members};
use crate::files::Source;
use crate::limits::Budget;
use crate::tiled::element::Element;

pub(super) struct Builder<'a, 'b> {
    pub(super) source: &'a Source,
    pub(super) budget: &'b mut Budget,
}

impl<'a> Builder<'a, '_> {
    /// Makes an empty element, whose place in the file is that of an object.
    pub(super) fn empty(&mut self, name: &'static str, at: &Members) -> Result<Element<'a>> {
        Element::new(self.source, at.offset, name, self.budget)
    }

    /// Makes an element whose attributes are those members of an object that have nothing inside.
    pub(super) fn flat(&mut self, name: &'static str, object: &Members) -> Result<Element<'a>> {
        let mut element = self.empty(name, object)?;
        for (key, value) in &object.entries {
            if let Some(text) = value.scalar() {
                element.set(key, &text)?;
            }
        }
        Ok(element)
    }

    /// Gives `parent` a child for each object in the array `key`.
    pub(super) fn add_each(
        &mut self,
        parent: &mut Element<'a>,
        (object, key): (&Members, &str),
        mut make: impl FnMut(&mut Self, &Members) -> Result<Element<'a>>,
    ) -> Result<()> {
        for item in objects(parent, object, key)? {
            parent.children.push(make(self, item)?);
        }
        Ok(())
    }
}

/// Lists the objects in the array `key` of the object that `element` is made of. That may be missing.
pub(super) fn objects<'j, 't>(
    element: &Element,
    object: &'j Members<'t>,
    key: &str,
) -> Result<Vec<&'j Members<'t>>> {
    let wrong = || element.error(format_args!("{key:?} must be an array of objects"));
    let members =
        |item: &'j Json<'t>| if let Json::Object(it) = item { Ok(it) } else { Err(wrong()) };
    match object.get(key) {
        None => Ok(Vec::new()),
        Some(Json::Array(items)) => items.iter().map(members).collect(),
        Some(_) => Err(wrong()),
    }
}
