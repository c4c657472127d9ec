//! Finding the function that a record means, in the scripts as they are now.

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::reflect::Value;
use undangle::save::Remedy;
use undangle::{Error, Result};

use super::saved::Saved;
use crate::api::record::{self, Record, damaged};
use crate::api::sources::{self, Function, Role};
use crate::files;
use crate::outline::{self, Matches, Position, Version};
use crate::state::{Stack, Table};

pub(super) struct Functions<'a> {
    saved: Saved<'a>,
    /// The main function of each script.
    scripts: Vec<Function<'a>>,
    /// Their positions, by version.
    versions: FxHashMap<u64, usize>,
    /// If any of the save's scripts is no longer there as it was: the position of each among the
    /// old, by its record.
    edited: Option<(FxHashMap<usize, usize>, Matches)>,
    /// The main closure of each chunk that has been compiled again, by its record.
    chunks: Table<'a>,
}

impl<'a> Functions<'a> {
    pub(super) fn new<'s: 'a>(stack: &mut Stack<'s>, saved: Saved<'a>) -> Result<Self> {
        let records = saved.records.iter().map(Record).enumerate();
        let old: Vec<_> = records
            .filter(|(_, it)| it.kind() == "version" && it.get("outline").is_some())
            .collect();
        let mut tried = FxHashSet::default();
        for &(_, script) in old.iter().filter(|(_, it)| it.is("is_module")) {
            let path = script.text("name").unwrap_or_default();
            stack.scope(|stack| compile_if_missing(stack, path, &mut tried))?;
        }

        for remedy in saved.remedies {
            if let Remedy::Rename(_, new) = remedy {
                let path = new.split_once(':').map_or(&**new, |(path, _)| path);
                if path.ends_with(".lua") {
                    stack.scope(|stack| compile_if_missing(stack, path, &mut tried))?;
                }
            }
        }

        let scripts = if old.is_empty() { Vec::new() } else { sources::scripts(stack) };
        let versions = scripts
            .iter()
            .enumerate()
            .map(|(position, it)| (it.source.version, position))
            .collect();
        let mut functions =
            Self { saved, scripts, versions, edited: None, chunks: stack.table(0, 0) };
        if old.iter().any(|&(_, script)| functions.unedited(script).is_none()) {
            functions.edited = Some(functions.match_edited(&old)?);
        }
        Ok(functions)
    }

    fn unedited(&self, source: Record<'_>) -> Option<&Function<'a>> {
        Some(&self.scripts[*self.versions.get(&source.number("version")?)?])
    }

    fn match_edited(
        &self,
        old: &[(usize, Record<'_>)],
    ) -> Result<(FxHashMap<usize, usize>, Matches)> {
        let positions: FxHashMap<usize, usize> = old.iter().map(|&(id, _)| id).zip(0..).collect();
        let outlines =
            old.iter().map(|&(_, script)| read_outline(script)).collect::<Result<Vec<_>>>()?;
        let old = old.iter().zip(&outlines).map(|((_, script), functions)| Version {
            name: script.text("name").unwrap_or_default(),
            is_module: script.is("is_module"),
            functions,
        });
        let new = self.scripts.iter().filter_map(|Function { source, .. }| {
            Some(Version {
                name: &source.name,
                is_module: source.role == Role::Module,
                functions: &source.outline.as_ref()?.functions,
            })
        });

        let mut renamed = Vec::new();
        for record in self.saved.records.iter().map(Record).filter(|it| it.kind() == "script") {
            if let Some(new_name) = self.new_name(record.text("name").unwrap_or_default()) {
                let place = record
                    .id("source")
                    .and_then(|it| positions.get(&it).copied())
                    .zip(record.number("position"));
                renamed.extend(
                    place
                        .filter(|&(script, it)| it < outlines[script].len())
                        .zip(Some(self.named(new_name)?)),
                );
            }
        }
        Ok((positions, Matches::find(&old.collect::<Vec<_>>(), &new.collect::<Vec<_>>(), &renamed)))
    }

    /// Returns the name that migrations have given a function or a class, if they have.
    pub(super) fn new_name<'n>(&self, old: &'n str) -> Option<&'n str>
    where
        'a: 'n,
    {
        let rename = |name, remedy: &'n Remedy| match remedy {
            Remedy::Rename(old, new) if old == name => &**new,
            _ => name,
        };
        Some(self.saved.remedies.iter().fold(old, rename)).filter(|&new| new != old)
    }

    fn named(&self, name: &str) -> Result<Position> {
        let mut known = Vec::new();
        for (script, main) in self.scripts.iter().enumerate().rev() {
            for function in (0..).map_while(|position| main.sibling(position)) {
                known.push(function.name());
                if known.last().is_some_and(|it| it == name) {
                    return Ok((script, function.position));
                }
            }
        }
        Err(Error::unknown_name("function", name, known).context("rename_function"))
    }

    /// Returns, by the name of a saved script, the one that its functions are in now: most of them,
    /// or one that a migration has renamed.
    pub(super) fn destinations(&self) -> FxHashMap<&'a str, String> {
        let mut found = FxHashMap::default();
        let Some((positions, matches)) = &self.edited else { return found };
        for (&id, &script) in positions {
            let record = self.saved.record(id);
            let count = record.list("outline").len().saturating_sub(1);
            let mut votes = FxHashMap::<usize, usize>::default();
            for (new, _) in (1..=count).filter_map(|function| matches.get((script, function))) {
                *votes.entry(new).or_default() += 1;
            }
            if let Some((&new, _)) = votes.iter().find(|&(_, &votes)| 2 * votes > count) {
                let name = record.text("name").unwrap_or_default();
                found.insert(name, self.scripts[new].source.name.clone());
            }
        }
        for function in self.saved.records.iter().map(Record).filter(|it| self.is_renamed(*it)) {
            if let Some((old, new)) = function.text("script").zip(self.in_scripts(function)) {
                found.insert(old, new.source.name.clone());
            }
        }
        found
    }

    /// Whether a record is that of a function which a migration has renamed.
    pub(super) fn is_renamed(&self, function: Record<'_>) -> bool {
        function.kind() == "script"
            && function.text("name").and_then(|it| self.new_name(it)).is_some()
    }

    /// Whether any function may have changed since the save.
    pub(super) fn are_edited(&self) -> bool {
        self.edited.is_some()
    }

    /// Whether a function's record is that of a chunk.
    pub(super) fn is_of_chunk(&self, function: Record<'_>) -> bool {
        self.saved.follow(function, "source").get("outline").is_none()
    }

    /// Returns the [key](Function::key) that a function had.
    pub(super) fn saved_key(&self, function: Record<'_>) -> Option<(u64, usize)> {
        self.saved.follow(function, "source").number("version").zip(function.number("position"))
    }

    /// Returns the [shape](Function::shape) that a function had.
    pub(super) fn saved_shape(&self, function: Record<'_>) -> Option<u64> {
        let outline = self.saved.follow(function, "source").list("outline");
        let Value::List(entry) = outline.get(function.number::<usize>("position")?)? else {
            return None;
        };
        record::as_number(entry.last()?)
    }

    /// Returns the key that it has now, if it is still there.
    pub(super) fn key(&self, function: Record<'_>) -> Option<(u64, usize)> {
        if self.is_of_chunk(function) {
            self.saved_key(function)
        } else {
            self.in_scripts(function).map(|it| it.key())
        }
    }

    fn in_scripts(&self, function: Record<'_>) -> Option<Function<'a>> {
        let position = function.number("position")?;
        if let Some(main) = self.unedited(self.saved.follow(function, "source")) {
            return main.sibling(position);
        }
        let (positions, matches) = self.edited.as_ref()?;
        let (script, position) =
            matches.get((*positions.get(&function.id("source")?)?, position))?;
        self.scripts[script].sibling(position)
    }

    /// Finds a function, unless it has no match.
    pub(super) fn find<'s>(
        &self,
        stack: &mut Stack<'s>,
        function: Record<'_>,
    ) -> Result<Option<Function<'s>>> {
        if !self.is_of_chunk(function) {
            return Ok(self.in_scripts(function).map(|it| Function {
                object: stack.copy(it.object),
                source: it.source,
                position: it.position,
            }));
        }
        let source = self.saved.follow(function, "source");
        let index = function.id("source").unwrap_or_default() as i64;
        let text =
            source.string("text").filter(|_| !stack.bindings().connection().has_system_access);
        let Some(text) = text else { return Ok(None) };
        let mut main = stack.get_element(self.chunks, index);
        if stack.is_nil(main) {
            // A text that fails is not tried again, for each task that is asked whether it can go on.
            let failed = stack.boolean(false);
            stack.set_element(self.chunks, index, failed);
            main = sources::compile_chunk(stack, source.text("name").unwrap_or_default(), text)?;
            stack.set_element(self.chunks, index, main);
        }
        let main = stack.as_closure(main).and_then(|main| Function::of_closure(stack, main));
        Ok(main
            .zip(function.number("position"))
            .and_then(|(main, position)| main.sibling(position)))
    }
}

/// Compiles a module that a save or a migration names and this game has not required, without running
/// it. A file that has been `tried` is not read again, since a save could spell one path in any
/// number of ways.
fn compile_if_missing(
    stack: &mut Stack<'_>,
    path: &str,
    tried: &mut FxHashSet<String>,
) -> Result<()> {
    let game = stack.bindings().game.borrow().clone();
    let is_missing = sources::scripts(stack).iter().all(|it| it.source.name != path)
        && tried.insert(plain_spelling(path));
    match game
        .filter(|_| is_missing && files::ensure_inside(path).is_ok())
        .map(|game| (game.loader)(path))
    {
        Some(Ok(bytes)) => {
            sources::compile_uncounted(stack, path, &files::decode(path, &bytes)?, Role::Module)
                .map(drop)
        }
        _ => Ok(()),
    }
}

/// Returns what is equal for all the paths that lead to one file of a game folder.
fn plain_spelling(path: &str) -> String {
    let parts: Vec<&str> = path.split('/').filter(|&part| part != ".").collect();
    parts.join("/").to_lowercase()
}

fn read_outline(script: Record<'_>) -> Result<Vec<outline::Function>> {
    let read = |(position, entry): (usize, &Value)| {
        let Value::List(entry) = entry else { return None };
        let [parent, Value::Text(label), text, shape] = &entry[..] else { return None };
        let parent = record::as_number(parent).filter(|&parent| parent < position.max(1))?;
        Some(outline::Function {
            parent,
            label: label.clone(),
            text: record::as_number(text)?,
            shape: record::as_number(shape)?,
        })
    };
    let functions: Option<Vec<_>> = script.list("outline").iter().enumerate().map(read).collect();
    functions.filter(|it| !it.is_empty()).ok_or_else(|| damaged("a script has no outline"))
}
