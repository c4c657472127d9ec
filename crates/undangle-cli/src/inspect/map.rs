//! What is said about a map: a lint for its designer.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use undangle_maps::{BrokenLink, Map};

use super::{Broken, References, printable, write_entities};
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
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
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
            warnings: map.warnings(),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "a map of {}", counted(self.levels as u64, "level", "levels"))?;
        let kinds = self
            .kinds
            .iter()
            .map(|(&kind, &count)| (if kind.is_empty() { "(no class)" } else { kind }, count));
        write_entities(out, self.entities, kinds)?;
        self.references.write(out)?;
        self.warnings
            .iter()
            .try_for_each(|warning| writeln!(out, "warning: {}", printable(warning)))
    }
}
