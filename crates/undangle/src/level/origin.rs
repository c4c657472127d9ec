//! What a map's level is known by.

use std::collections::BTreeMap;
use std::sync::Arc;

/// What a level is known by, whatever it is called; see
/// [`Blueprint::origin`](crate::dynamic::Blueprint::origin).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub struct Origin {
    /// The path of its map, for messages.
    pub map: String,
    /// A saved level is the one that shares a key with it now. Earlier keys go first.
    pub keys: Vec<String>,
    /// Further keys, which only earlier versions of it can have had. They are not saved.
    #[cfg_attr(feature = "save", serde(skip))]
    pub former_keys: Vec<String>,
    /// Whether it has objects whose ids are made from their content, for want of any in the map.
    pub has_derived_ids: bool,
    /// For a level whose keys can pass to another, as a file's path can: a few of its objects, sorted.
    /// Each is its number, a hash of what it is, and a hash of where it is.
    pub samples: Vec<(u32, u32, u32)>,
}

impl Origin {
    /// Whether most of the samples that both have are something else, somewhere else. No edit of one
    /// level is likely to do that.
    pub(super) fn is_unlike(&self, other: &Self) -> bool {
        let (mut alike, mut unlike) = (0, 0);
        for &(number, what, place) in &self.samples {
            let found = other.samples.binary_search_by_key(&number, |&(number, ..)| number);
            match found.map(|position| other.samples[position]) {
                Ok((_, other, elsewhere)) if other != what && elsewhere != place => unlike += 1,
                Ok(_) => alike += 1,
                Err(_) => {}
            }
        }
        unlike > alike
    }
}

/// Origins, by the names of their levels.
pub(crate) type Origins = BTreeMap<Arc<str>, Arc<Origin>>;
