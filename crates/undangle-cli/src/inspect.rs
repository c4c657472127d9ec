//! `undangle inspect`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use serde::Serialize;
use undangle::save::{BrokenReference, Inspection};
use undangle::{Error, ErrorKind, Result, Save, Uid};

use crate::arguments::InspectArguments;
use crate::summary::counted;

pub(crate) fn inspect(arguments: &InspectArguments) -> ExitCode {
    let Err(error) = inspect_save(arguments) else { return ExitCode::SUCCESS };
    // With stderr gone there is nobody left to tell.
    _ = writeln!(io::stderr(), "error: {error}");
    ExitCode::FAILURE
}

fn inspect_save(arguments: &InspectArguments) -> Result<()> {
    let save = Save::read_file(&arguments.file)?;
    let cannot_read =
        |error: Error| error.context(format_args!("cannot read {}", arguments.file.display()));
    let inspection = Inspection::of(&save).map_err(cannot_read)?;
    let figures = Figures::of(&save, &inspection);
    print(|out| match arguments {
        InspectArguments { dump: true, .. } => write_json(out, &inspection.dump()),
        InspectArguments { json: true, .. } => write_json(out, &figures),
        _ => figures.write(out),
    })
}

/// A reader that has seen enough, like `head`, is no failure.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(ErrorKind::Io, error).context("cannot write to stdout"))
        }
        _ => Ok(()),
    }
}

fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

#[derive(Serialize)]
struct Figures<'a> {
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
    fn of(save: &Save, inspection: &'a Inspection<'_>) -> Self {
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

    /// Names come from the file, so they are escaped: none may pass for a terminal's command.
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { kind, version, tick, time, broken, .. } = self;
        writeln!(out, "a {kind} of game version {version}, from tick {tick} ({time:.2} s)")?;
        writeln!(out, "{}", counted(self.entities as u64, "entity", "entities"))?;
        let width = self.entities.to_string().len();
        for (name, count) in &self.components {
            writeln!(out, "  {count:width$}  {}", printable(name))?;
        }
        writeln!(
            out,
            "{}, {broken} broken",
            counted(self.references as u64, "reference", "references")
        )?;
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

fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
