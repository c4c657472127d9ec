//! `undangle inspect`.

mod map;
mod save;

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use undangle::save::Inspection;
use undangle::{Error, ErrorKind, Result, Save, Uid};
use undangle_maps::Map;

use crate::arguments::InspectArguments;
use crate::text::counted;

/// Prints what a save or a map holds.
///
/// A save may have any name, so its first bytes decide. A map is known by its extension.
pub(crate) fn inspect(arguments: &InspectArguments) -> Result<()> {
    match Save::read_file(&arguments.file) {
        Ok(save) => inspect_save(&save, arguments),
        Err(error) if error.kind() == ErrorKind::Io => Err(error),
        Err(_) if undangle_maps::is_map_file(&arguments.file) => inspect_map(arguments),
        Err(error) => {
            let maps = "LDtk projects (.ldtk), and Tiled's maps (.tmx, .tmj) and worlds (.world)";
            Err(Error::new(error.kind(), format_args!("{error}\nsaves, {maps} can be inspected")))
        }
    }
}

fn inspect_map(arguments: &InspectArguments) -> Result<()> {
    if arguments.dump {
        return Err(Error::new(ErrorKind::Invalid, "--dump is for saves; a map is text already"));
    }
    let map = Map::open(&arguments.file)?;
    let statistics = map::Statistics::of(&map);
    print(|out| if arguments.json { write_json(out, &statistics) } else { statistics.write(out) })
}

fn inspect_save(save: &Save, arguments: &InspectArguments) -> Result<()> {
    let cannot_read =
        |error: Error| error.context(format_args!("cannot read {}", arguments.file.display()));
    let inspection = Inspection::of(save).map_err(cannot_read)?;
    let statistics = save::Statistics::of(save, &inspection);
    print(|out| match arguments {
        InspectArguments { dump: true, .. } => write_json(out, &inspection.dump()),
        InspectArguments { json: true, .. } => write_json(out, &statistics),
        _ => statistics.write(out),
    })
}

/// Writes to stdout. A reader that has seen enough, like `head`, is no failure.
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

/// What a save and a map both say of their references.
#[derive(Serialize)]
struct References<'a> {
    references: usize,
    broken: usize,
    broken_references: Vec<Broken<'a>>,
}

#[derive(Serialize)]
struct Broken<'a> {
    /// The level that has the reference, in a map.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<&'a str>,
    holder: Option<Uid>,
    path: &'a str,
    /// For people to read, so its wording may change.
    message: String,
}

impl<'a> References<'a> {
    fn new(references: usize, broken_references: Vec<Broken<'a>>) -> Self {
        Self { references, broken: broken_references.len(), broken_references }
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let references = counted(self.references as u64, "reference", "references");
        writeln!(out, "{references}, {} broken", self.broken)?;
        for broken in &self.broken_references {
            writeln!(out, "  {}", printable(&broken.message))?;
        }
        Ok(())
    }
}

fn write_entities<'a>(
    out: &mut dyn Write,
    entities: usize,
    counts: impl Iterator<Item = (&'a str, usize)>,
) -> io::Result<()> {
    writeln!(out, "{}", counted(entities as u64, "entity", "entities"))?;
    let width = entities.to_string().len();
    for (name, count) in counts {
        writeln!(out, "  {count:width$}  {}", printable(name))?;
    }
    Ok(())
}

/// Escapes control characters, so that no name from a file can pass for a terminal's command.
fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
