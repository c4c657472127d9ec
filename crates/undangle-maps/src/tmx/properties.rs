//! Tiled's properties, on their way into the `tiled` crate and out of it.
//!
//! The crate rounds a float to 32 bits, and refuses a colour that is not set. Both therefore
//! travel as text, under the type `file`. That type is free, since a real path travels as a string.

use tiled::{Properties, PropertyValue};
use undangle::Result;

use super::Reader;
use super::xml::Element;
use crate::{Field, Fields};

const FLOAT_OR_NULL: &str = "file";

pub(super) fn is_value(element: &Element) -> bool {
    matches!(element.name.as_str(), "property" | "item")
}

/// Whether a `property` or an `item` has others inside it.
pub(super) fn nests(element: &Element) -> bool {
    matches!(element.get("type"), Some("class" | "list"))
}

pub(super) fn mend(element: &mut Element) -> Result<()> {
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
    pub(super) fn fields(&self, properties: &Properties) -> Result<Fields> {
        Fields::new(self.entries(properties)?)
    }

    /// An object's own fields, and those of its tile that it does not override.
    pub(super) fn fields_over(&mut self, own: &Properties, tile: &Properties) -> Result<Fields> {
        let mut entries = self.entries(own)?;
        for (name, value) in tile.iter().filter(|(name, _)| !own.contains_key(*name)) {
            let field = self.field(value)?;
            self.budget.decode(name.len() + field.size())?;
            entries.push((name.clone(), field));
        }
        Fields::new(entries)
    }

    fn entries(&self, properties: &Properties) -> Result<Vec<(String, Field)>> {
        properties.iter().map(|(name, value)| Ok((name.clone(), self.field(value)?))).collect()
    }

    fn field(&self, value: &PropertyValue) -> Result<Field> {
        Ok(match value {
            PropertyValue::BoolValue(value) => Field::Bool(*value),
            PropertyValue::IntValue(value) => Field::Int((*value).into()),
            PropertyValue::StringValue(text) => Field::Text(text.clone()),
            PropertyValue::FileValue(text) => text.parse().map_or(Field::Null, Field::Float),
            PropertyValue::ObjectValue(0) => Field::Null,
            PropertyValue::ObjectValue(id) => Field::Link(self.naming.uid(self.level, id)),
            PropertyValue::ListValue(items) => {
                Field::List(items.iter().map(|item| self.field(item)).collect::<Result<_>>()?)
            }
            PropertyValue::ClassValue { properties, .. } => Field::Record(self.fields(properties)?),
            // `mend` has given both another type.
            PropertyValue::FloatValue(_) | PropertyValue::ColorValue(_) => Field::Null,
        })
    }
}
