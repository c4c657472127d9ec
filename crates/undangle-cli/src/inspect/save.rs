//! What is said about a save.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use undangle::Save;
use undangle::save::{BrokenReference, Inspection};

use super::{Broken, References, write_entities};

#[derive(Serialize)]
pub(super) struct Statistics<'a> {
    kind: &'static str,
    version: u32,
    tick: u64,
    time: f64,
    entities: usize,
    components: BTreeMap<&'a str, usize>,
    #[serde(flatten)]
    references: References<'a>,
}

impl<'a> Statistics<'a> {
    pub(super) fn of(save: &Save, inspection: &'a Inspection<'_>) -> Self {
        let broken = inspection.broken().iter().map(describe).collect();
        Self {
            kind: if inspection.is_prefab() { "prefab" } else { "save" },
            version: save.version(),
            tick: inspection.tick(),
            time: inspection.time(),
            entities: inspection.entity_count(),
            components: inspection.component_counts(),
            references: References::new(inspection.reference_count(), broken),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { kind, version, tick, time, .. } = self;
        writeln!(out, "a {kind} of game version {version}, from tick {tick} ({time:.2} s)")?;
        let components = self.components.iter().map(|(&name, &count)| (name, count));
        write_entities(out, self.entities, components)?;
        self.references.write(out)
    }
}

fn describe(broken: &BrokenReference) -> Broken<'_> {
    let BrokenReference { holder, holder_name, path, target, .. } = broken;
    let who = match (holder, holder_name) {
        (Some(uid), Some(name)) => format!("entity {name:?} ({uid})"),
        (Some(uid), None) => format!("entity {uid}"),
        (None, _) => "the world".to_owned(),
    };
    let message = format!("{who}: {path} leads to {target}");
    Broken { level: None, holder: *holder, path, message }
}
