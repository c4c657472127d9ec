//! The names of levels, the ids of objects, and what saves know both by.
//!
//! Saves keep all that is made here, so its output must never change.

use std::collections::HashMap;
use std::fmt;

use twox_hash::XxHash3_128;
use undangle::dynamic::Origin;
use undangle::{Result, Uid};

use crate::model::Identity;
use crate::{Level, Object, Properties, Property, limits, paths};

/// What the levels of one map are named with.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    pub(crate) prefix: &'a str,
    /// The folder that a path is no different for: where the game happens to be installed.
    pub(crate) root: &'a str,
}

/// What a level is known by in its file.
pub(crate) enum LevelId<'a> {
    /// The level has no id, and is known by its name alone.
    None,
    /// A number, which is unique in that file.
    Number(i64),
    /// An id that is unique everywhere. It may have been known by a number before.
    Global(&'a str, Option<i64>),
}

impl Naming<'_> {
    /// Makes an empty level of the file at `path`. Its name gets the prefix.
    pub(crate) fn level(self, path: &str, name: &str, id: LevelId) -> Result<Level> {
        let (prefix, (stem, _)) = (self.prefix, paths::stem_and_extension(path));
        let name = format!("{prefix}{name}");
        limits::check_length("a level's name", &name)?;
        let (global, number) = match id {
            LevelId::None => (None, None),
            LevelId::Number(number) => (None, Some(format!("#{number}"))),
            LevelId::Global(id, number) => (Some(id), number.map(|number| format!("#{number}"))),
        };
        let local = number.as_ref().map_or_else(|| name.clone(), |it| format!("{prefix}{it}"));

        // An export to another of Tiled's formats is still the same map.
        let in_file = format!("{local}|{}", paths::without_extension(self.shorten(path)));
        // A copy of a project has the ids of its original, so a global id alone is not enough.
        let (keys, former_keys) = match global {
            Some(id) => {
                (vec![format!("{prefix}{stem}|{id}"), format!("{name}|{id}")], vec![in_file])
            }
            None => (vec![in_file], Vec::new()),
        };
        let identity = Identity {
            scope: format!("{stem}/{local}"),
            numbering: format!("{stem}/{name}"),
            origin: Origin { keys, former_keys, ..Origin::default() },
        };
        Ok(Level { name, id: global.map(str::to_owned).or(number), identity, ..Level::default() })
    }

    /// Gives a path as saves have it.
    pub(crate) fn shorten(self, path: &str) -> &str {
        paths::inside(self.root, path)
    }
}

impl Identity {
    /// Makes the id of the object that has this number in its file.
    pub(crate) fn numbered(&self, number: impl fmt::Display) -> Uid {
        Uid::named(&format!("{}/{number}", self.numbering))
    }
}

/// Gives ids to the objects of a level that have none of their own, once it has been read.
pub(crate) fn complete(level: &mut Level) {
    if level.objects.iter().any(|object| object.has_derived_id) {
        let derived = derived_uids(level);
        let objects = level.objects.iter_mut().zip(derived);
        objects.filter(|(it, _)| it.has_derived_id).for_each(|(object, uid)| object.uid = uid);
        level.identity.origin.has_derived_ids = true;
    }
    // Without a global id, a file that has moved is known again by having the very same objects.
    if level.identity.origin.former_keys.is_empty() {
        let mut all = Content::default();
        for object in &level.objects {
            all.text(&object.uid.to_string());
            all.object(level, object);
        }
        level.identity.origin.keys.push(format!("{}|{:032x}", level.name, all.hash()));
    }
}

/// Describes the objects with the lowest numbers in their file, which are `numbers`.
pub(crate) fn samples(level: &Level, numbers: &[u32]) -> Vec<(u32, u32, u32)> {
    const COUNT: usize = 32;
    let mut numbered: Vec<_> = numbers.iter().zip(&level.objects).collect();
    numbered.retain(|(_, object)| !object.has_derived_id);
    numbered.sort_unstable_by_key(|&(number, _)| number);
    let sample = |(&number, object): (&u32, &Object)| {
        let (mut what, mut place) = (Content::default(), Content::default());
        what.text(&object.kind);
        what.text(object.name.as_deref().unwrap_or_default());
        place.numbers([object.x, object.y]);
        (number, what.hash() as u32, place.hash() as u32)
    };
    numbered.into_iter().take(COUNT).map(sample).collect()
}

/// Makes an id for each object from its content. Objects that are alike in every way are told apart
/// by their order, which is then all that an editor tells them apart by.
pub(crate) fn derived_uids(level: &Level) -> Vec<Uid> {
    let mut counts = HashMap::<u128, usize>::new();
    let uid = |object| {
        let mut content = Content::default();
        content.object(level, object);
        let hash = content.hash();
        let count = counts.entry(hash).and_modify(|count| *count += 1).or_insert(1);
        Uid::named(&format!("{}/{hash:032x}/{count}", level.identity.scope))
    };
    level.objects.iter().map(uid).collect()
}

/// A hash of what the designer has given to objects.
#[derive(Default)]
struct Content(XxHash3_128);

impl Content {
    fn hash(&self) -> u128 {
        self.0.finish_128()
    }

    fn object(&mut self, level: &Level, object: &Object) {
        let Object { x, y, width, height, rotation, shape, .. } = object;
        self.text(&object.kind);
        self.text(object.name.as_deref().unwrap_or_default());
        self.text(&level.layers[object.layer].name);
        self.numbers([*x, *y, *width, *height, *rotation]);
        self.text(shape.name());
        self.text(shape.text().unwrap_or_default());
        self.numbers(shape.points().iter().flat_map(|&(x, y)| [x, y]));
        if let Some(tile) = &object.tile {
            self.path_or_text(tile.image.as_deref().unwrap_or_default());
            self.numbers([tile.source.x, tile.source.y].map(f64::from));
        }
        self.fields(&object.fields);
    }

    fn fields(&mut self, fields: &Properties) {
        for (name, value) in fields.iter() {
            self.text(name);
            self.value(value);
        }
        self.text("}");
    }

    fn value(&mut self, value: &Property) {
        match value {
            Property::Null => self.text("null"),
            Property::Bool(boolean) => self.text(&boolean.to_string()),
            Property::Int(number) => self.text(&number.to_string()),
            Property::Float(number) => self.numbers([*number]),
            Property::Text(text) => self.path_or_text(text),
            // Its target's id may be one of those that are being made.
            Property::Link(_) => self.text("link"),
            Property::List(items) => {
                items.iter().for_each(|item| self.value(item));
                self.text("]");
            }
            Property::Record(fields) => self.fields(fields),
        }
    }

    /// Adds a text from its last slash on, since a path's folders depend on where the game is.
    fn path_or_text(&mut self, text: &str) {
        self.text(text.rsplit_once('/').map_or(text, |(_, name)| name));
    }

    fn text(&mut self, text: &str) {
        self.0.write(&(text.len() as u64).to_le_bytes());
        self.0.write(text.as_bytes());
    }

    fn numbers(&mut self, numbers: impl IntoIterator<Item = f64>) {
        numbers.into_iter().for_each(|number| self.0.write(&number.to_le_bytes()));
    }
}
