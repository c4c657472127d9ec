//! The values that a designer gives to objects, layers and levels.

use std::collections::BTreeMap;

use undangle::{Result, Uid};

use crate::errors::duplicate;

/// The value of an LDtk field or a Tiled property.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Property {
    /// Left empty in the editor.
    Null,
    /// A tick box.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A field of the editor's type for fractions, even when its value is whole.
    Float(f64),
    /// Text, an enum's value, a file's path or a colour. LDtk writes a colour
    /// as `#rrggbb`, and Tiled as `#aarrggbb`. A path starts where that of a [`Tile`](crate::Tile) does.
    Text(String),
    /// A reference to the object with this id, which [may be missing](crate::Map::broken_links).
    Link(Uid),
    /// An LDtk array or a Tiled list.
    List(Vec<Property>),
    /// The members of a value of a Tiled class; an LDtk point (`cx`, `cy`); or an LDtk tile
    /// (`image` as in [`Tile`](crate::Tile), and the `x`, `y`, `width` and `height` of its part).
    Record(Properties),
}

/// Fields by name. They are sorted by it, so their order does not depend on the editor.
///
/// ```
/// # use undangle_maps::{Map, Property};
/// # let file = r#"
/// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
/// #       <objectgroup><object id="1" type="Chest"><properties>
/// #         <property name="gold" type="int" value="30"/>
/// #       </properties></object></objectgroup>
/// #     </map>"#;
/// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
/// let chest = &map.levels()[0].objects[0].fields;
/// assert_eq!(chest.get("gold"), Some(&Property::Int(30)));
/// assert_eq!(Vec::from_iter(chest.iter().map(|(name, _)| name)), ["gold"]);
/// assert!(chest.len() == 1 && !chest.is_empty());
///
/// #[derive(serde::Deserialize)]
/// struct Loot { gold: u32 }
/// assert_eq!(chest.to_fields().read::<Loot>()?.gold, 30);
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties(Box<[(String, Property)]>);

impl Property {
    pub(crate) fn for_each_link(&self, visit: &mut impl FnMut(Uid)) {
        match self {
            Self::Link(target) => visit(*target),
            Self::List(items) => items.iter().for_each(|item| item.for_each_link(visit)),
            Self::Record(fields) => fields.iter().for_each(|(_, field)| field.for_each_link(visit)),
            _ => {}
        }
    }

    /// Puts what `replace` gives in place of each link.
    pub(crate) fn replace_links(&mut self, replace: &impl Fn(Uid) -> Self) {
        match self {
            Self::Link(target) => *self = replace(*target),
            Self::List(items) => items.iter_mut().for_each(|item| item.replace_links(replace)),
            Self::Record(fields) => fields.replace_links(replace),
            _ => {}
        }
    }

    /// Counts the lists and records that lie one inside another.
    pub(crate) fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Record(fields) => 1 + fields.iter().map(|(_, it)| it.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// Estimates the bytes that a copy takes.
    pub(crate) fn size(&self) -> usize {
        let contents = match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Record(fields) => {
                fields.iter().map(|(name, field)| name.len() + field.size()).sum()
            }
            _ => 0,
        };
        size_of::<(String, Self)>() + contents
    }
}

impl Properties {
    pub(crate) fn from_map(entries: BTreeMap<String, Property>) -> Self {
        Self(entries.into_iter().collect())
    }

    /// Sorts the entries. It fails if two have one name.
    pub(crate) fn new(mut entries: Vec<(String, Property)>) -> Result<Self> {
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(duplicate(format_args!("duplicate field {:?}", pair[0].0))),
            None => Ok(Self(entries.into())),
        }
    }

    pub(crate) fn replace_links(&mut self, replace: &impl Fn(Uid) -> Property) {
        self.0.iter_mut().for_each(|(_, field)| field.replace_links(replace));
    }

    /// Returns the field with this name.
    pub fn get(&self, name: &str) -> Option<&Property> {
        let index = self.0.binary_search_by(|(other, _)| other.as_str().cmp(name)).ok()?;
        Some(&self.0[index].1)
    }

    /// Lists each name with its value, null ones included.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Property)> {
        self.0.iter().map(|(name, field)| (name.as_str(), field))
    }

    /// Counts the fields.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Says whether there are no fields.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
