//! Tiled's properties, on their way into the `tiled` crate and out of it.
//!
//! The crate rounds a float to 32 bits, and refuses a colour that is not set. Both therefore
//! travel as text, under the type `file`. That type is free, since a real path travels as a string.

use tiled::PropertyValue;
use undangle::Result;

use super::Reader;
use super::xml::Element;
use crate::{Properties, Property};

const FLOAT_OR_NULL: &str = "file";

pub(super) fn is_value(element: &Element) -> bool {
    matches!(element.name.as_str(), "property" | "item")
}

/// Whether a `property` or an `item` has others inside it.
pub(super) fn nests(element: &Element) -> bool {
    matches!(element.get("type"), Some("class" | "list"))
}

pub(super) fn mend(element: &mut Element) -> Result<()> {
    // A value that is left out is its type's zero.
    if element.get("value") == Some("") {
        match element.get("type") {
            Some("int" | "float" | "object") => element.set("value", 0),
            Some("bool") => element.set("value", false),
            _ => {}
        }
    }
    let travels_as = match element.get("type").unwrap_or_default() {
        "bool" | "int" | "object" | "class" | "list" => return Ok(()),
        "float" => {
            // In its shortest form, since it is parsed again for each object that inherits it.
            let number: f64 = element.number("value")?;
            element.set("value", format_args!("{number:e}"));
            FLOAT_OR_NULL
        }
        "color" if element.get("value") == Some("") => FLOAT_OR_NULL,
        _ => "string",
    };
    element.set("type", travels_as);
    Ok(())
}

impl Reader<'_> {
    pub(super) fn fields(&self, properties: &tiled::Properties) -> Result<Properties> {
        Properties::new(self.entries(properties)?)
    }

    /// An object's own fields, and those of its tile that it does not override.
    pub(super) fn fields_over(
        &mut self,
        own: &tiled::Properties,
        tile: &tiled::Properties,
    ) -> Result<Properties> {
        let mut entries = self.entries(own)?;
        for (name, value) in tile.iter().filter(|(name, _)| !own.contains_key(*name)) {
            let field = self.field(value)?;
            self.budget.decode(name.len() + field.size())?;
            entries.push((name.clone(), field));
        }
        Properties::new(entries)
    }

    fn entries(&self, properties: &tiled::Properties) -> Result<Vec<(String, Property)>> {
        properties.iter().map(|(name, value)| Ok((name.clone(), self.field(value)?))).collect()
    }

    fn field(&self, value: &PropertyValue) -> Result<Property> {
        Ok(match value {
            PropertyValue::BoolValue(value) => Property::Bool(*value),
            PropertyValue::IntValue(value) => Property::Int((*value).into()),
            PropertyValue::StringValue(text) => Property::Text(text.clone()),
            PropertyValue::FileValue(text) => text.parse().map_or(Property::Null, Property::Float),
            PropertyValue::ObjectValue(0) => Property::Null,
            PropertyValue::ObjectValue(id) => Property::Link(self.naming.uid(self.level, id)),
            PropertyValue::ListValue(items) => {
                Property::List(items.iter().map(|item| self.field(item)).collect::<Result<_>>()?)
            }
            PropertyValue::ClassValue { properties, .. } => {
                Property::Record(self.fields(properties)?)
            }
            // `mend` has given both another type.
            PropertyValue::FloatValue(_) | PropertyValue::ColorValue(_) => Property::Null,
        })
    }
}
