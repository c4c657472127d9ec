//! What is said about a map: a lint for its designer.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use undangle::Uid;
use undangle_maps::{BrokenLink, Map};

use super::printable;
use crate::summary::counted;

#[derive(Serialize)]
pub(super) struct Figures<'a> {
    kind: &'static str,
    levels: usize,
    entities: usize,
    /// How many objects there are of each kind.
    kinds: BTreeMap<&'a str, usize>,
    references: usize,
    broken: usize,
    broken_references: Vec<Broken<'a>>,
}

#[derive(Serialize)]
struct Broken<'a> {
    level: &'a str,
    holder: Option<Uid>,
    object: Option<String>,
    path: &'a str,
    target: Uid,
    #[serde(skip)]
    link: BrokenLink<'a>,
}

impl<'a> Figures<'a> {
    pub(super) fn of(map: &'a Map) -> Self {
        let mut kinds = BTreeMap::new();
        for object in map.levels().iter().flat_map(|level| &level.objects) {
            *kinds.entry(&*object.kind).or_default() += 1;
        }
        let describe = |link: BrokenLink<'a>| Broken {
            level: &link.level.name,
            holder: link.object.map(|object| object.uid),
            object: link.object.map(ToString::to_string),
            path: link.field,
            target: link.target,
            link,
        };
        let broken_references: Vec<_> = map.broken_links().into_iter().map(describe).collect();
        Self {
            kind: "map",
            levels: map.levels().len(),
            entities: kinds.values().sum(),
            kinds,
            references: map.reference_count(),
            broken: broken_references.len(),
            broken_references,
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "a map of {}", counted(self.levels as u64, "level", "levels"))?;
        let kinds = self
            .kinds
            .iter()
            .map(|(&kind, &count)| (if kind.is_empty() { "(no class)" } else { kind }, count));
        super::write_counts(out, self.entities, kinds, self.references, self.broken)?;
        for broken in &self.broken_references {
            writeln!(out, "  {}", printable(&broken.link.to_string()))?;
        }
        Ok(())
    }
}
