//! Properties in JSON.
//!
//! A member of a class's value is written without its type. Its element has the attribute `seems`
//! instead, for want of a project that gives the type.

use std::collections::HashMap;

use undangle::Result;

use super::builder::Builder;
use super::tree::{Json, Members};
use crate::tiled::element::Element;

impl<'a> Builder<'a, '_> {
    /// Gives an element the properties of the object that it is made of.
    pub(super) fn add_properties(
        &mut self,
        owner: &mut Element<'a>,
        object: &Members,
    ) -> Result<()> {
        match object.object("properties") {
            Some(values) => self.add_by_name(owner, values, object.object("propertytypes")),
            None if object.get("properties").is_some() => {
                self.add_listed(owner, (object, "properties"))
            }
            None => Ok(()),
        }
    }

    /// Gives an element the properties in an array, where each has a name, a type and a value.
    pub(super) fn add_listed(
        &mut self,
        owner: &mut Element<'a>,
        array: (&Members, &str),
    ) -> Result<()> {
        let mut properties = self.empty("properties", array.0)?;
        self.add_each(&mut properties, array, |builder, it| builder.typed("property", it))?;
        owner.children.push(properties);
        Ok(())
    }

    /// Gives an element the members of an object as properties. That is how a class's value is
    /// written, and, with their `types` apart, how all properties were before Tiled 1.2.
    pub(super) fn add_by_name(
        &mut self,
        owner: &mut Element<'a>,
        values: &Members,
        types: Option<&Members>,
    ) -> Result<()> {
        let types = types.iter().flat_map(|it| &it.entries);
        let types: HashMap<_, _> =
            types.filter_map(|(name, it)| Some((name, it.scalar()?))).collect();
        let mut properties = self.empty("properties", values)?;
        for (name, value) in &values.entries {
            let mut property = self.empty("property", values)?;
            property.set("name", name)?;
            if let Some(kind) = types.get(name) {
                property.set("type", kind)?;
            }
            properties.children.push(self.with_value(property, value, values)?);
        }
        owner.children.push(properties);
        Ok(())
    }

    /// Makes a property or a list's item that is written with its type.
    fn typed(&mut self, name: &'static str, object: &Members) -> Result<Element<'a>> {
        let mut element = self.empty(name, object)?;
        // A project writes `propertyType`.
        for key in ["name", "type", "propertytype", "propertyType"] {
            if let Some(text) = object.text(key) {
                element.set(&key.to_lowercase(), text)?;
            }
        }
        self.with_value(element, object.get("value").unwrap_or(&Json::Null), object)
    }

    fn with_value(
        &mut self,
        mut element: Element<'a>,
        value: &Json,
        at: &Members,
    ) -> Result<Element<'a>> {
        let seems = match value {
            Json::Bool(_) => "bool",
            Json::Int(_) => "int",
            Json::Float(_) => "float",
            Json::Object(members) => {
                self.add_by_name(&mut element, members, None)?;
                "class"
            }
            Json::Array(items) => {
                for item in items {
                    element.children.push(self.item(item, at)?);
                }
                "list"
            }
            Json::Null => "null",
            _ => "string",
        };
        element.set("seems", seems)?;
        if let Some(text) = value.scalar() {
            element.set("value", &text)?;
        }
        Ok(element)
    }

    fn item(&mut self, item: &Json, at: &Members) -> Result<Element<'a>> {
        match item {
            Json::Object(it) if it.text("type").is_some() && it.get("value").is_some() => {
                self.typed("item", it)
            }
            _ => self.empty("item", at).and_then(|element| self.with_value(element, item, at)),
        }
    }
}
