//! The data that links carry.

use rustc_hash::FxHashMap;
use undangle_storage::Entity;

/// What a link carries.
#[cfg(feature = "reflect")]
pub(super) type Data = undangle_reflect::Value;
#[cfg(not(feature = "reflect"))]
pub(super) type Data = ();

/// The data of links, by source, relation and target.
#[derive(Default)]
pub(crate) struct LinkData {
    by_link: FxHashMap<Link, Data>,
    bytes: usize,
}

type Link = (Entity, super::Relation, Entity);

impl LinkData {
    pub(crate) fn get(&self, link: Link) -> Option<&Data> {
        self.by_link.get(&link)
    }

    /// Gives data to a link that is there.
    pub(crate) fn set(&mut self, link: Link, data: Data) {
        self.remove(link);
        self.bytes += size_of_data(&data);
        self.by_link.insert(link, data);
    }

    #[inline]
    pub(super) fn remove(&mut self, link: Link) {
        if !self.by_link.is_empty() {
            self.bytes -= self.by_link.remove(&link).as_ref().map_or(0, size_of_data);
        }
    }

    /// About how much memory all of it takes.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    #[cfg(feature = "_testing")]
    pub(super) fn links(&self) -> impl Iterator<Item = Link> {
        self.by_link.keys().copied()
    }
}

fn size_of_data(data: &Data) -> usize {
    #[cfg(feature = "reflect")]
    return data.size_in_bytes();
    #[cfg(not(feature = "reflect"))]
    size_of_val(data)
}
