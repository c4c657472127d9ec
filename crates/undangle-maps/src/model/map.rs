//! A map's levels, and the links between its objects.

use std::collections::HashMap;
use std::fmt;

use undangle::{Result, Uid};

use crate::errors::duplicate;
use crate::{Level, Object, paths};

/// An LDtk project, a Tiled world, or a Tiled map, which is one level named after its file.
///
/// No two of its levels have the same name, and no two of its objects the same [`Uid`].
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    path: String,
    levels: Vec<Level>,
    warnings: Vec<String>,
    by_name: HashMap<String, usize>,
    /// The index of each object's level, and its index there.
    by_uid: HashMap<Uid, (usize, usize)>,
}

/// A link to an object that is not in the map, most often one that the designer has deleted.
///
/// It prints as one line for that designer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BrokenLink<'a> {
    /// The level that has the link.
    pub level: &'a Level,
    /// The object that has it; `None` for a field of the level itself or of a layer or a group.
    pub object: Option<&'a Object>,
    /// The field that is the link, or that has it somewhere in its lists and records.
    pub field: &'a str,
    /// The id of the missing object.
    pub target: Uid,
}

impl Map {
    pub(crate) fn new(path: &str, levels: Vec<Level>, warnings: Vec<String>) -> Result<Self> {
        let mut by_name = HashMap::with_capacity(levels.len());
        let mut by_uid = HashMap::with_capacity(levels.iter().map(|l| l.objects.len()).sum());
        for (level_index, level) in levels.iter().enumerate() {
            if by_name.insert(level.name.clone(), level_index).is_some() {
                return Err(duplicate(format_args!("duplicate level name {:?}", level.name)));
            }
            for (index, object) in level.objects.iter().enumerate() {
                if let Some((other, twin)) = by_uid.insert(object.uid, (level_index, index)) {
                    let other = &levels[other];
                    return Err(duplicate(format_args!(
                        "duplicate id {}: both {} in level {:?} and {object} in level {:?} have it",
                        object.uid, other.objects[twin], other.name, level.name
                    )));
                }
            }
        }
        Ok(Self { path: path.to_owned(), levels, warnings, by_name, by_uid })
    }

    /// Returns the name of its file, without folder, extension or prefix.
    /// [`read`](Self::read) has an example.
    pub fn name(&self) -> &str {
        paths::stem_and_extension(&self.path).0
    }

    /// Lists what its designer should put right, but for [broken links](Self::broken_links): ids
    /// that objects share, and images whose size is needed and cannot be found.
    /// [`read`](Self::read) has an example.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Returns its levels in the order of the file, world after world.
    /// [`read`](Self::read) has an example.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// Returns the level with this name, prefix included. Takes constant time.
    /// [`read`](Self::read) has an example.
    pub fn level(&self, name: &str) -> Option<&Level> {
        self.position(name).map(|index| &self.levels[index])
    }

    /// Returns the index of that level in [`levels`](Self::levels).
    /// [`read`](Self::read) has an example.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Returns the object that a link leads to, and its level. Takes constant time.
    /// [`broken_links`](Self::broken_links) has an example.
    pub fn find_object(&self, uid: Uid) -> Option<(&Level, &Object)> {
        let &(level, index) = self.by_uid.get(&uid)?;
        let level = &self.levels[level];
        Some((level, &level.objects[index]))
    }

    /// Counts the links in the fields of all objects, layers and levels, broken ones included.
    /// [`broken_links`](Self::broken_links) has an example.
    pub fn reference_count(&self) -> usize {
        let mut count = 0;
        self.for_each_link(|_| count += 1);
        count
    }

    /// Looks through all fields for links whose target is not in this map.
    ///
    /// ```
    /// # use undangle_maps::Map;
    /// # let file = r#"
    /// #     <map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8">
    /// #       <properties><property name="exit" type="object" value="9"/></properties>
    /// #       <objectgroup><object id="1" type="Door" x="8"/></objectgroup>
    /// #     </map>"#;
    /// # let map = Map::read("cellar.tmx", "", &|_| Ok(file.into()))?;
    /// // The level's field `exit` is a link to a door that has been deleted.
    /// let broken = map.broken_links();
    /// assert_eq!((broken.len(), map.reference_count()), (1, 1));
    /// assert_eq!((broken[0].level.name.as_str(), broken[0].field), ("cellar", "exit"));
    /// assert!(map.find_object(broken[0].target).is_none());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn broken_links(&self) -> Vec<BrokenLink<'_>> {
        let mut broken = Vec::new();
        self.for_each_link(|link| {
            if !self.by_uid.contains_key(&link.target) {
                broken.push(link);
            }
        });
        broken
    }

    /// Describes every link, sound or not, as it would be reported if it were broken.
    fn for_each_link<'a>(&'a self, mut visit: impl FnMut(BrokenLink<'a>)) {
        for level in &self.levels {
            let of_layers = level.layers.iter().map(|layer| (None, &layer.fields));
            let of_layers = of_layers.chain(level.groups.iter().map(|group| (None, &group.fields)));
            let of_objects = level.objects.iter().map(|object| (Some(object), &object.fields));
            let owners = [(None, &level.fields)].into_iter().chain(of_layers).chain(of_objects);
            for (object, fields) in owners {
                for (field, value) in fields.iter() {
                    value.for_each_link(&mut |target| {
                        visit(BrokenLink { level, object, field, target });
                    });
                }
            }
        }
    }
}

impl fmt::Display for BrokenLink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "level {:?}: ", self.level.name)?;
        if let Some(object) = self.object {
            write!(f, "{object}: ")?;
        }
        write!(f, "field {:?} links to {}, which is not in the map", self.field, self.target)
    }
}
