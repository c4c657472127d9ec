//! The way to a value inside others, as messages give it: `storage.bosses[2]` or
//! `units.lua: local queue[3].hp`.
//!
//! It knows how scripts' objects are saved, which the manual describes under "The save format".

use std::fmt::Write;

use undangle_reflect::Value;

const MOST_STEPS: usize = 32;
const LONGEST_NAME: usize = 100;

/// One step into a value.
#[derive(Clone, Copy)]
pub(super) enum Key<'d> {
    Field(&'d str),
    Element(usize),
    Entry(&'d Value),
    TheKeyItself,
    /// A variable of a script. Its name says more than the way to it, so a path begins anew.
    Local {
        script: &'d str,
        name: &'d str,
    },
    /// A step that a script's author does not think of as one.
    Silent,
}

/// The values directly inside another.
pub(super) fn parts_of(value: &Value) -> Vec<(Key<'_>, &Value)> {
    match value {
        Value::List(list) => {
            list.iter().enumerate().map(|(position, it)| (Key::Element(position), it)).collect()
        }
        Value::Fields(fields) => fields.iter().map(|(name, it)| (Key::Field(name), it)).collect(),
        Value::Map(entries) => entries
            .iter()
            .flat_map(|(key, it)| [(Key::TheKeyItself, key), (Key::Entry(key), it)])
            .collect(),
        Value::Some(content) => vec![(Key::Silent, content)],
        _ => Vec::new(),
    }
}

/// The same for the content of a [`Value::Table`], which may be any of a script's objects.
pub(super) fn parts_of_object<'d>(
    object: &'d Value,
    tables: &'d [Value],
) -> Vec<(Key<'d>, &'d Value)> {
    let Value::Fields(fields) = object else { return parts_of(object) };
    let script = function_of(object, tables).map(script_of);
    let mut parts = Vec::new();
    for (name, value) in fields {
        match (&**name, script, value) {
            ("function", Some(_), _) | ("entries" | "value", None, _) => {
                parts.push((Key::Silent, value))
            }
            (name, Some(script), _) => parts.push((Key::Local { script, name }, value)),
            ("frames", _, Value::List(frames)) => {
                parts.extend(frames.iter().flat_map(|it| parts_of_frame(it, tables)))
            }
            (name, ..) => parts.push((Key::Field(name), value)),
        }
    }
    parts
}

fn parts_of_frame<'d>(frame: &'d Value, tables: &'d [Value]) -> Vec<(Key<'d>, &'d Value)> {
    let script = function_of_frame(frame, tables).map_or("", script_of);
    let open = |(key, value): (Key<'d>, &'d Value)| match (key, value) {
        (Key::Field("locals"), Value::Fields(locals)) => {
            locals.iter().map(|(name, it)| (Key::Local { script, name }, it)).collect()
        }
        _ => vec![(key, value)],
    };
    parts_of(frame).into_iter().flat_map(open).collect()
}

/// The content of the table that a field refers to.
pub(super) fn follow<'d>(holder: &Value, field: &str, tables: &'d [Value]) -> Option<&'d Value> {
    let &Value::Table(id) = holder.field(field)? else { return None };
    tables.get(id as usize)
}

/// The record of a closure's function. While a save is being made it may still be missing, and is then nil.
fn function_of<'d>(closure: &Value, tables: &'d [Value]) -> Option<&'d Value> {
    closure.field("function").map(|_| follow(closure, "function", tables).unwrap_or(&Value::Nil))
}

/// The record of the function that a coroutine's frame runs.
pub(super) fn function_of_frame<'d>(frame: &Value, tables: &'d [Value]) -> Option<&'d Value> {
    function_of(follow(frame, "closure", tables)?, tables)
}

/// The name of the script that a function is in.
pub(super) fn script_of(function: &Value) -> &str {
    if let Some(Value::Text(script)) = function.field("script") { script } else { "" }
}

/// The steps that have been taken in a search. Each names the one before by its position.
#[derive(Default)]
pub(super) struct Steps<'d>(Vec<(Option<usize>, Key<'d>)>);

impl<'d> Steps<'d> {
    /// Takes a step, and returns the way that it ends.
    pub(super) fn take(&mut self, way: Option<usize>, key: Key<'d>) -> Option<usize> {
        if matches!(key, Key::Silent) {
            return way;
        }
        self.0.push((way, key));
        Some(self.0.len() - 1)
    }

    /// Writes out a way from `root`.
    pub(super) fn path(&self, root: &str, way: Option<usize>) -> String {
        let backwards = std::iter::successors(way, |&step| self.0[step].0);
        write_path(root, backwards.map(|step| self.0[step].1))
    }
}

/// Writes out the steps from `root`, which are given from the last.
pub(super) fn write_path<'d>(root: &str, backwards: impl Iterator<Item = Key<'d>>) -> String {
    let (mut path, mut keys) = (format!("{root:.LONGEST_NAME$}"), Vec::new());
    for key in backwards.filter(|key| !matches!(key, Key::Silent)) {
        match key {
            Key::Local { script: "", name } => path = format!("local {name:.LONGEST_NAME$}"),
            Key::Local { script, name } => {
                path = format!("{script:.LONGEST_NAME$}: local {name:.LONGEST_NAME$}")
            }
            _ if keys.len() == MOST_STEPS => path.push_str(".(further in)"),
            _ => {
                keys.push(key);
                continue;
            }
        }
        break;
    }
    for key in keys.into_iter().rev() {
        _ = match key {
            Key::Field(name) => write!(path, ".{name:.LONGEST_NAME$}"),
            Key::Entry(Value::Text(name)) => write!(path, ".{name:.LONGEST_NAME$}"),
            Key::Element(position) => write!(path, "[{}]", position + 1),
            Key::Entry(key @ (Value::Int(_) | Value::Float(_) | Value::Bool(_))) => {
                write!(path, "[{key}]")
            }
            Key::TheKeyItself => write!(path, ".(a key)"),
            Key::Entry(_) | Key::Local { .. } | Key::Silent => write!(path, "[?]"),
        };
    }
    path.trim_start_matches('.').to_owned()
}

/// The steps from the content of a table to its first mention of another, from the last.
pub(super) fn steps_to<'d>(holder: &'d Value, id: u64, tables: &'d [Value]) -> Vec<Key<'d>> {
    fn search<'d>(parts: Vec<(Key<'d>, &'d Value)>, id: u64) -> Option<Vec<Key<'d>>> {
        parts.into_iter().find_map(|(key, part)| {
            let mut steps =
                if *part == Value::Table(id) { Vec::new() } else { search(parts_of(part), id)? };
            steps.push(key);
            Some(steps)
        })
    }
    search(parts_of_object(holder, tables), id).unwrap_or_default()
}
