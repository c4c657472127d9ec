//! A Tiled world: maps, each with its place.

use std::collections::{HashMap, HashSet};

use regex_lite::RegexBuilder;
use serde::Deserialize;
use undangle::Result;

use super::library::Library;
use super::{map, neighbours};
use crate::errors::invalid;
use crate::files::{Files, Source};
use crate::naming::Naming;
use crate::numbers::{self, Real};
use crate::{Level, json, limits, paths};

/// The extensions that Tiled saves a map with.
pub(crate) const MAP_EXTENSIONS: &[&str] = &["tmx", "tmj", "json", "xml"];

/// How large a pattern may be once it is compiled. The time for each file grows with that.
const MAX_PATTERN_BYTES: usize = 1 << 16;

#[derive(Deserialize)]
#[serde(expecting = "a Tiled world")]
struct World {
    maps: Option<Vec<Entry>>,
    patterns: Option<Vec<Pattern>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a map of the world")]
struct Entry {
    file_name: String,
    #[serde(default)]
    x: Real,
    #[serde(default)]
    y: Real,
}

/// The maps in the world's folder whose names hold their column and row.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a pattern")]
struct Pattern {
    regexp: String,
    multiplier_x: Option<Real>,
    multiplier_y: Option<Real>,
    #[serde(default)]
    offset_x: Real,
    #[serde(default)]
    offset_y: Real,
}

/// Reads each map of a world as a level.
pub(crate) fn read(source: &Source, naming: Naming, files: &mut Files) -> Result<Vec<Level>> {
    let world: World = json::parse(source)?;
    let levels = entries(world, &source.path, files).and_then(|entries| {
        let mut levels = read_maps(&entries, &source.path, naming, &mut Library::new(files))?;
        neighbours::add(&mut levels, &mut files.budget).map(|()| levels)
    });
    levels.map_err(|error| error.context(&source.path))
}

/// Lists the maps of the world at `path`, with their paths resolved. As in Tiled, a map that comes
/// twice has its first place.
fn entries(World { maps, patterns }: World, path: &str, files: &mut Files) -> Result<Vec<Entry>> {
    if maps.is_none() && patterns.is_none() {
        return Err(invalid("this is not a Tiled world: it has neither maps nor patterns"));
    }
    let (mut entries, patterns) = (maps.unwrap_or_default(), patterns.unwrap_or_default());
    limits::check_world_patterns(patterns.len())?;
    if !patterns.is_empty() {
        let mut names = files.list(paths::parent(path).unwrap_or_default())?;
        // Tiled passes over hidden files too.
        names.retain(|name| paths::has_extension(name, MAP_EXTENSIONS) && !name.starts_with('.'));
        for pattern in patterns {
            let found = pattern.take_matches(&mut names, &mut entries);
            found
                .map_err(|error| error.context(format_args!("the pattern {:?}", pattern.regexp)))?;
        }
    }
    let mut seen = HashSet::new();
    for entry in &mut entries {
        entry.file_name = files.resolve(path, &entry.file_name)?;
    }
    entries.retain(|entry| seen.insert(entry.file_name.clone()));
    limits::check_world_maps(entries.len()).map(|()| entries)
}

impl Pattern {
    /// Moves the files that it matches from `names` to `entries`.
    fn take_matches(&self, names: &mut Vec<String>, entries: &mut Vec<Entry>) -> Result<()> {
        limits::check_length("a pattern", &self.regexp)?;
        let regex = RegexBuilder::new(&self.regexp).size_limit(MAX_PATTERN_BYTES).build();
        let regex = regex.map_err(invalid)?;
        if regex.captures_len() != 3 {
            return Err(invalid("it must capture two numbers, for x and y"));
        }
        for name in std::mem::take(names) {
            let Some(captures) = regex.captures(&name) else {
                names.push(name);
                continue;
            };
            let place = |group, multiplier: Option<Real>, Real(offset)| {
                let text = captures.get(group).map_or("", |it| it.as_str());
                let number = numbers::whole::<i32>(text).map(f64::from);
                let number =
                    number.ok_or_else(|| invalid(format!("{text:?} in {name} is no number")));
                number.map(|it| Real(it * multiplier.map_or(1.0, |Real(it)| it) + offset))
            };
            let x = place(1, self.multiplier_x, self.offset_x)?;
            let y = place(2, self.multiplier_y, self.offset_y)?;
            entries.push(Entry { file_name: name, x, y });
        }
        Ok(())
    }
}

fn read_maps(
    entries: &[Entry],
    world: &str,
    naming: Naming,
    library: &mut Library,
) -> Result<Vec<Level>> {
    let mut uses = HashMap::<&str, usize>::new();
    for entry in entries {
        *uses.entry(paths::stem_and_extension(&entry.file_name).0).or_default() += 1;
    }
    let folder = paths::parent(world).unwrap_or_default();
    let level = |Entry { file_name: path, x: Real(x), y: Real(y) }: &Entry| {
        let (stem, _) = paths::stem_and_extension(path);
        let name = match uses[stem] {
            1 => stem.to_owned(),
            _ => paths::without_extension(&paths::relative(folder, path)).to_owned(),
        };
        let source = library.files.read(path)?;
        Ok(Level { x: *x, y: *y, ..map::read(&source, &name, naming, library)? })
    };
    entries.iter().map(level).collect()
}
