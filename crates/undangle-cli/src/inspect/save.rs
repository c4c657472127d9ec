//! What is said about a save.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use undangle::save::{BrokenReference, Inspection, Waiting};
use undangle::{Save, Uid};

use super::{Broken, References, printable, write_entities};
use crate::text::counted;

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
    waiting: Vec<Wait<'a>>,
}

/// Where a task or a coroutine waits.
#[derive(Serialize)]
struct Wait<'a> {
    holder: Option<Uid>,
    path: &'a str,
    function: &'a str,
    site: &'a str,
    /// For people to read, so its wording may change.
    message: String,
}

impl<'a> Statistics<'a> {
    pub(super) fn of(save: &Save, inspection: &'a Inspection<'_>) -> Self {
        let mut broken: Vec<_> = inspection.broken().iter().map(describe).collect();
        // Those of entities come before the world's.
        broken.sort_by_key(|it| it.holder.is_none());
        Self {
            kind: if inspection.is_prefab() { "prefab" } else { "save" },
            version: save.version(),
            tick: inspection.tick(),
            time: inspection.time(),
            entities: inspection.entity_count(),
            components: inspection.component_counts(),
            references: References::new(inspection.reference_count(), broken),
            waiting: inspection.waiting().iter().map(describe_wait).collect(),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { kind, version, tick, time, .. } = self;
        writeln!(out, "a {kind} of game version {version}, from tick {tick} ({time:.2} s)")?;
        let components = self.components.iter().map(|(&name, &count)| (name, count));
        write_entities(out, self.entities, components)?;
        self.references.write(out)?;
        self.write_waiting(out)
    }

    /// Lists where tasks and coroutines wait. It writes nothing if none does.
    fn write_waiting(&self, out: &mut dyn Write) -> io::Result<()> {
        if !self.waiting.is_empty() {
            let count = self.waiting.len() as u64;
            let heading = counted(count, "task or coroutine waits", "tasks or coroutines wait");
            writeln!(out, "{heading}")?;
        }
        self.waiting.iter().try_for_each(|wait| writeln!(out, "  {}", printable(&wait.message)))
    }
}

fn describe(broken: &BrokenReference) -> Broken<'_> {
    let BrokenReference { holder, holder_name, path, target, .. } = broken;
    let who = describe_holder(*holder, holder_name.as_deref());
    let message = format!("{who}: {path} leads to {target}");
    Broken { level: None, holder: *holder, path, message }
}

fn describe_wait(waiting: &Waiting) -> Wait<'_> {
    let Waiting { holder, holder_name, path, function, site, .. } = waiting;
    let who = describe_holder(*holder, holder_name.as_deref());
    // To its user, a task and its coroutine are one thing.
    let task =
        path.strip_suffix(".coroutine").filter(|it| it.starts_with("(task") && it.ends_with(')'));
    let path = task.unwrap_or(path);
    let message = format!("{who}: {path} waits at {site}, in {function}");
    Wait { holder: *holder, path, function, site, message }
}

fn describe_holder(holder: Option<Uid>, name: Option<&str>) -> String {
    match (holder, name) {
        (Some(uid), Some(name)) => format!("entity {name:?} ({uid})"),
        (Some(uid), None) => format!("entity {uid}"),
        (None, _) => "the world".to_owned(),
    }
}
