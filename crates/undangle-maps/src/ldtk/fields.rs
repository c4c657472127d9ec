//! LDtk's field values.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use undangle::Result;

use super::{Reader, schema, uid_of};
use crate::json::without_place;
use crate::{Properties, Property, limits};

impl Reader<'_, '_> {
    pub(super) fn fields(&mut self, written: Vec<schema::Property>) -> Result<Properties> {
        let entries = written.into_iter().map(|field| {
            let value = self.value(&field.kind, field.value, 0);
            let value = value.map_err(|error| error.in_field(&field.identifier))?;
            Ok((field.identifier, value))
        });
        Properties::new(entries.collect::<Result<_>>()?)
    }

    fn value(&mut self, kind: &str, json: &RawValue, depth: usize) -> Result<Property> {
        if json.get() == "null" {
            return Ok(Property::Null);
        }
        if let Some(item) = kind.strip_prefix("Array<").and_then(|rest| rest.strip_suffix('>')) {
            return self.list(item, json, depth);
        }
        match kind {
            "Int" => parse(json).map(Property::Int),
            "Float" => parse(json).map(Property::Float),
            "Bool" => parse(json).map(Property::Bool),
            "String" | "Multilines" | "Color" => parse(json).map(Property::Text),
            "FilePath" => self.files.file_field(self.path, &parse::<String>(json)?),
            "EntityRef" => {
                uid_of(&parse::<schema::EntityRef>(json)?.entity_iid).map(Property::Link)
            }
            "Point" => {
                let schema::Point { cx, cy } = parse(json)?;
                Properties::new(numbers(&[("cx", cx), ("cy", cy)])).map(Property::Record)
            }
            "Tile" => self.tile(parse(json)?),
            _ => self.untyped(json, depth),
        }
    }

    fn list(&mut self, kind: &str, json: &RawValue, depth: usize) -> Result<Property> {
        let depth = limits::deeper(depth)?;
        let items: Vec<&RawValue> = parse(json)?;
        self.files.budget.decode(items.len().saturating_mul(size_of::<Property>()))?;
        let items = items.into_iter().enumerate().map(|(index, item)| {
            self.value(kind, item, depth).map_err(|error| error.in_element(index))
        });
        items.collect::<Result<_>>().map(Property::List)
    }

    fn tile(&mut self, tile: schema::TilesetRect) -> Result<Property> {
        let [x, y, w, h] = tile.rect();
        let image = self.tileset(tile.tileset_uid).and_then(|tileset| tileset.image.as_deref());
        let image = image.map_or(Property::Null, |path| Property::Text(path.to_owned()));
        self.files.budget.decode(image.size())?;
        let mut entries = numbers(&[("x", x), ("y", y), ("width", w), ("height", h)]);
        entries.push(("image".to_owned(), image));
        Properties::new(entries).map(Property::Record)
    }

    /// Reads an enum's value, or one of a type from a later LDtk, as what it looks like.
    fn untyped(&mut self, json: &RawValue, depth: usize) -> Result<Property> {
        match json.get().as_bytes() {
            [b'"', ..] => parse(json).map(Property::Text),
            [b't' | b'f', ..] => parse(json).map(Property::Bool),
            [b'[', ..] => self.list("", json, depth),
            [b'{', ..] => {
                let depth = limits::deeper(depth)?;
                let mut entries = Vec::new();
                for (name, member) in parse::<BTreeMap<String, &RawValue>>(json)? {
                    let value = self.value("", member, depth).map_err(|e| e.in_field(&name))?;
                    entries.push((name, value));
                }
                Properties::new(entries).map(Property::Record)
            }
            _ => parse(json).map(Property::Int).or_else(|_| parse(json).map(Property::Float)),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Result<T> {
    serde_json::from_str(json.get()).map_err(|error| without_place(&error))
}

fn numbers(members: &[(&str, i64)]) -> Vec<(String, Property)> {
    members.iter().map(|&(name, number)| (name.to_owned(), Property::Int(number))).collect()
}
