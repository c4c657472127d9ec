//! What is said about a map: a lint for its designer.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use undangle_maps::{BrokenLink, Map};

use super::{Broken, References, write_entities};
use crate::text::counted;

#[derive(Serialize)]
pub(super) struct Statistics<'a> {
    kind: &'static str,
    levels: usize,
    entities: usize,
    /// How many objects there are of each kind.
    kinds: BTreeMap<&'a str, usize>,
    #[serde(flatten)]
    references: References<'a>,
}

impl<'a> Statistics<'a> {
    pub(super) fn of(map: &'a Map) -> Self {
        let mut kinds = BTreeMap::new();
        for object in map.levels().iter().flat_map(|level| &level.objects) {
            *kinds.entry(&*object.kind).or_default() += 1;
        }
        let describe = |link: BrokenLink<'a>| Broken {
            level: Some(&link.level.name),
            holder: link.object.map(|object| object.uid),
            path: link.field,
            message: link.to_string(),
        };
        let broken = map.broken_links().into_iter().map(describe).collect();
        Self {
            kind: "map",
            levels: map.levels().len(),
            entities: kinds.values().sum(),
            kinds,
            references: References::new(map.reference_count(), broken),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "a map of {}", counted(self.levels as u64, "level", "levels"))?;
        let kinds = self
            .kinds
            .iter()
            .map(|(&kind, &count)| (if kind.is_empty() { "(no class)" } else { kind }, count));
        write_entities(out, self.entities, kinds)?;
        self.references.write(out)
    }
}
