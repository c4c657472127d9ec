//! Tiled's properties, and the classes that give them types and defaults.
//!
//! A template or a class may serve several maps. So a link holds only the number of its target,
//! until the level that it ends up in is complete.

use std::collections::{BTreeMap, HashMap};

use undangle::{Result, Uid};

use super::element::Element;
use crate::files::Files;
use crate::limits::{self, Budget};
use crate::{Properties, Property, numbers};

/// Properties that can still inherit from a template, a tile or a class.
pub(super) type PropertyMap = BTreeMap<String, Property>;

/// The classes of a project, by name.
#[derive(Default)]
pub(super) struct Classes(pub(super) HashMap<String, Class>);

#[derive(PartialEq)]
pub(super) struct Class {
    /// What it is for, such as "object" or "tile". Without any it is for everything.
    pub(super) uses: Vec<String>,
    /// The type of each member, and the name of that type if it is one of the designer's.
    pub(super) types: HashMap<String, (String, Option<String>)>,
    pub(super) defaults: PropertyMap,
}

/// Gives the number that a link holds.
pub(super) fn linked_number(target: Uid) -> u32 {
    target.to_bits() as u32
}

/// Lists the `property`s of an element. Only an object type has them right in it.
pub(super) fn properties_of<'e, 'a>(
    owner: &'e Element<'a>,
) -> impl Iterator<Item = &'e Element<'a>> {
    owner.all("properties").chain([owner]).flat_map(|it| it.all("property"))
}

/// Copies the properties that `own` does not override.
pub(super) fn inherit(
    own: &mut PropertyMap,
    inherited: &PropertyMap,
    budget: &mut Budget,
) -> Result<()> {
    for (name, value) in inherited {
        // Looking costs time even where nothing is copied.
        budget.decode(name.len() + 1)?;
        if !own.contains_key(name) {
            budget.decode(value.size())?;
            own.insert(name.clone(), value.clone());
        }
    }
    Ok(())
}

impl Classes {
    /// Reads the properties that are written in an element. Of two with one name, the last counts.
    pub(super) fn own_fields(&self, owner: &Element, files: &mut Files) -> Result<PropertyMap> {
        self.members(owner, None, 0, files)
    }

    /// Reads the properties of an element that has a `class`, with the defaults of that.
    pub(super) fn fields(
        &self,
        owner: &Element,
        usage: &str,
        files: &mut Files,
    ) -> Result<Properties> {
        let (own, class) = (self.own_fields(owner, files)?, owner.get("class").unwrap_or_default());
        owner.locate(self.with_defaults(own, class, usage, &mut files.budget))
    }

    /// Adds the defaults of a class, if the project has one of that name for this usage.
    pub(super) fn with_defaults(
        &self,
        mut own: PropertyMap,
        class: &str,
        usage: &str,
        budget: &mut Budget,
    ) -> Result<Properties> {
        let is_for_usage = |it: &&Class| it.uses.is_empty() || it.uses.iter().any(|it| it == usage);
        if let Some(class) = self.0.get(class).filter(is_for_usage) {
            inherit(&mut own, &class.defaults, budget)?;
        }
        Ok(Properties::from_map(own))
    }

    /// Reads the properties in an element, which is a value of `class` inside `depth` others.
    fn members(
        &self,
        owner: &Element,
        class: Option<&Class>,
        depth: usize,
        files: &mut Files,
    ) -> Result<PropertyMap> {
        let mut members = PropertyMap::new();
        for property in properties_of(owner) {
            let name = property.required("name")?;
            let declared = class.and_then(|class| class.types.get(name));
            members.insert(name.to_owned(), self.value(property, declared, depth, files)?);
        }
        Ok(members)
    }

    /// Reads a `property` or an `item`, whose class may have `declared` its type.
    fn value(
        &self,
        element: &Element,
        declared: Option<&(String, Option<String>)>,
        depth: usize,
        files: &mut Files,
    ) -> Result<Property> {
        // XML leaves out the type of a string, and JSON that of a member.
        let (kind, class) = match (element.get("type"), element.get("seems"), declared) {
            (Some(kind), Some(seems @ ("class" | "list")), _) if kind != seems => {
                return Err(
                    element.error(format_args!("a value of the type {kind} cannot be a {seems}"))
                );
            }
            (Some(kind), ..) => (kind, element.get("propertytype")),
            (None, Some(seems), Some((kind, class))) if can_be(element, seems, kind) => {
                (&**kind, class.as_deref())
            }
            (None, seems, _) => (seems.unwrap_or("string"), None),
        };
        match kind {
            "class" => {
                let depth = element.locate(limits::deeper(depth))?;
                let class = class.and_then(|name| self.0.get(name));
                let mut members = self.members(element, class, depth, files)?;
                if let Some(class) = class {
                    element.locate(inherit(&mut members, &class.defaults, &mut files.budget))?;
                }
                Ok(Property::Record(Properties::from_map(members)))
            }
            "list" => {
                let depth = element.locate(limits::deeper(depth))?;
                let items = element.all("item").map(|item| self.value(item, None, depth, files));
                items.collect::<Result<_>>().map(Property::List)
            }
            _ => scalar(element, kind, files),
        }
    }
}

/// Whether a JSON value that seems of one type can be of another. A member's type may have been
/// changed in the project since the map was saved.
fn can_be(element: &Element, seems: &str, kind: &str) -> bool {
    let text = element.get("value").unwrap_or_default();
    match kind {
        "int" | "object" => numbers::whole::<i64>(text).is_some(),
        "float" => text.parse::<f64>().is_ok(),
        "file" | "color" => seems == "string",
        _ => seems == kind,
    }
}

/// Parses a value that has no others inside. One that is left out is its type's zero.
fn scalar(element: &Element, kind: &str, files: &mut Files) -> Result<Property> {
    // A value of several lines is the element's text, not its attribute. An object type's
    // member has a `default` instead.
    let text = element.get("value").or(element.get("default")).unwrap_or(&element.text);
    let number = if text.is_empty() { "0" } else { text };
    let value = match kind {
        "bool" => numbers::flag(number).map(Property::Bool),
        "int" => numbers::whole(number).map(Property::Int),
        "float" => number.trim().parse().ok().map(Property::Float),
        "object" => numbers::whole::<u32>(number).map(|id| match id {
            0 => Property::Null,
            id => Property::Link(Uid::from_bits(id.into())),
        }),
        "null" => Some(Property::Null),
        "color" if text.is_empty() => Some(Property::Null),
        "file" => Some(element.locate(files.file_field(element.file(), text))?),
        _ => Some(Property::Text(text.to_owned())),
    };
    value.ok_or_else(|| element.bad_value("value", text))
}
