//! Tiled's properties.

use std::collections::BTreeMap;

use undangle::Result;

use super::Reader;
use super::xml::{Element, Xml};
use crate::limits;
use crate::model::{Properties, Property};

/// Properties that can still inherit from a template or a tile.
pub(super) type PropertyMap = BTreeMap<String, Property>;

/// Copies the properties that `own` does not override, and returns about how many bytes they take.
pub(super) fn inherit(own: &mut PropertyMap, inherited: &PropertyMap) -> usize {
    let mut bytes = 0;
    for (name, value) in inherited {
        if !own.contains_key(name) {
            bytes += name.len() + value.size();
            own.insert(name.clone(), value.clone());
        }
    }
    bytes
}

impl Reader<'_, '_> {
    /// Reads the open `properties`, which lies inside `depth` lists and classes. Of two with one
    /// name, the last counts.
    pub(super) fn properties(&mut self, xml: &mut Xml, depth: usize) -> Result<PropertyMap> {
        let mut properties = PropertyMap::new();
        while let Some(property) = xml.child_named("property")? {
            let value = self.value(xml, &property, depth)?;
            properties.insert(property.required("name")?, value);
        }
        Ok(properties)
    }

    /// Reads the open `property` or `item`.
    fn value(&mut self, xml: &mut Xml, element: &Element, depth: usize) -> Result<Property> {
        self.count(element, 0)?;
        match element.get("type").unwrap_or_default() {
            "class" => {
                let (depth, mut members) = (element.locate(limits::deeper(depth))?, None);
                while xml.child_named("properties")?.is_some() {
                    members = Some(self.properties(xml, depth)?);
                }
                Ok(Property::Record(Properties::from_map(members.unwrap_or_default())))
            }
            "list" => {
                let (depth, mut items) = (element.locate(limits::deeper(depth))?, Vec::new());
                while let Some(item) = xml.child_named("item")? {
                    items.push(self.value(xml, &item, depth)?);
                }
                Ok(Property::List(items))
            }
            kind => {
                // A value of several lines is the element's text, not its attribute.
                let text = xml.text(|_| Ok(()))?;
                self.scalar(element, kind, element.get("value").unwrap_or(&text))
            }
        }
    }

    /// Parses a value that has no others inside. One that is left out is its type's zero.
    fn scalar(&self, element: &Element, kind: &str, text: &str) -> Result<Property> {
        let or = |zero| if text.is_empty() { zero } else { text };
        Ok(match kind {
            "bool" => Property::Bool(element.parse("value", or("false"))?),
            "int" => Property::Int(element.parse("value", or("0"))?),
            "float" => Property::Float(element.parse("value", or("0"))?),
            "object" => match element.parse::<u32>("value", or("0"))? {
                0 => Property::Null,
                id => Property::Link(self.naming.uid(&self.level, id)),
            },
            "color" if text.is_empty() => Property::Null,
            _ => Property::Text(text.to_owned()),
        })
    }
}
