//! What is said about a save.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use undangle::save::{BrokenReference, Inspection};
use undangle::{Save, Uid};

use super::printable;

#[derive(Serialize)]
pub(super) struct Figures<'a> {
    kind: &'static str,
    version: u32,
    tick: u64,
    time: f64,
    entities: usize,
    components: BTreeMap<&'a str, usize>,
    references: usize,
    broken: usize,
    broken_references: Vec<Broken<'a>>,
}

#[derive(Serialize)]
struct Broken<'a> {
    holder: Option<Uid>,
    holder_name: Option<&'a str>,
    path: &'a str,
    target: &'a str,
}

impl<'a> Figures<'a> {
    pub(super) fn of(save: &Save, inspection: &'a Inspection<'_>) -> Self {
        let describe = |broken: &'a BrokenReference| Broken {
            holder: broken.holder,
            holder_name: broken.holder_name.as_deref(),
            path: &broken.path,
            target: &broken.target,
        };
        Self {
            kind: if inspection.is_prefab() { "prefab" } else { "save" },
            version: save.version(),
            tick: inspection.tick(),
            time: inspection.time(),
            entities: inspection.entity_count(),
            components: inspection.component_counts(),
            references: inspection.reference_count(),
            broken: inspection.broken().len(),
            broken_references: inspection.broken().iter().map(describe).collect(),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { kind, version, tick, time, broken, .. } = self;
        writeln!(out, "a {kind} of game version {version}, from tick {tick} ({time:.2} s)")?;
        let components = self.components.iter().map(|(&name, &count)| (name, count));
        super::write_counts(out, self.entities, components, self.references, *broken)?;
        for Broken { holder, holder_name, path, target } in &self.broken_references {
            let holder = match (holder, holder_name) {
                (Some(uid), Some(name)) => format!("entity {name:?} ({uid})"),
                (Some(uid), None) => format!("entity {uid}"),
                (None, _) => "the world".to_owned(),
            };
            writeln!(out, "  {holder}: {} leads to {}", printable(path), printable(target))?;
        }
        Ok(())
    }
}
