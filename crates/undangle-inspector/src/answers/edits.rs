//! Finding the field that an edit means, and reading its new value from text.

use std::ops::ControlFlow;

use undangle::inspect::{Leaf, Path, Subject};
use undangle::reflect::Value;
use undangle::{Error, ErrorKind, Result};

use super::Reader;
use super::values::id_of;
use crate::question::Edit;
use crate::text::clip;

impl Reader<'_> {
    /// Turns an edit into the arguments for [`undangle::World::edit`].
    pub(super) fn resolve_edit(&self, edit: &Edit) -> Result<(Subject, Path, Value)> {
        let refusal = |kind, reason| {
            Error::new(kind, reason).context(format_args!("cannot edit {}", edit.path))
        };
        let gone = || refusal(ErrorKind::Missing, "it is no longer there".to_owned());
        let mut subjects = self.subjects(edit.entity.as_deref())?.into_iter().map(|(_, it)| it);
        let subject = subjects.find(|&it| id_of(it) == edit.subject).ok_or_else(gone)?;

        let mut matches = self.leaves_at(subject, &edit.path)?.into_iter();
        let (path, leaf) = matches.next().ok_or_else(gone)?;
        if matches.next().is_some() {
            return Err(refusal(ErrorKind::Duplicate, "another field is shown alike".to_owned()));
        }
        let value =
            parse(&edit.text, &leaf).map_err(|reason| refusal(ErrorKind::Invalid, reason))?;
        Ok((subject, path, value))
    }

    /// Finds the first two leaves whose path is shown as `shown`, to tell if just one is meant.
    fn leaves_at(&self, subject: Subject, shown: &str) -> Result<Vec<(Path, Leaf)>> {
        let (mut found, mut left) = (Vec::new(), self.budget.longest_list);
        self.world.visit(subject, |path, leaf| {
            if clip(path) == shown {
                found.push((path.clone(), leaf));
            }
            left -= 1;
            match found.len() == 2 || left == 0 {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })?;
        Ok(found)
    }
}

/// Reads `text` as a boolean, a number or a text, whichever `present` is.
fn parse(text: &str, present: &Leaf) -> Result<Value, String> {
    let (value, expected) = match present {
        Leaf::Text(_) => return Ok(Value::Text(text.to_owned())),
        Leaf::Bool(_) => (text.trim().parse().map(Value::Bool).ok(), "true or false"),
        Leaf::Int(_) | Leaf::Float(_) | Leaf::Float32(_) => {
            (parse_number(text.trim(), present), "a number")
        }
        _ => return Err("it is no number, boolean or text".to_owned()),
    };
    value.ok_or_else(|| format!("expected {expected}, got {text:?}"))
}

/// Reads a number as Lua does: `7` is an integer and `7.0` a float. A script's field takes either,
/// and a Rust field converts it or refuses it.
fn parse_number(text: &str, present: &Leaf) -> Option<Value> {
    // Past 64 bits, a float's field takes it as a float, and an integer's must not round it.
    let is_integer =
        |whole: &i128| matches!(present, Leaf::Int(_)) || i64::try_from(*whole).is_ok();
    if let Some(whole) = text.parse().ok().filter(is_integer) {
        return Some(Value::Int(whole));
    }
    let number: f64 = text.parse().ok()?;
    let has_overflowed = number.is_infinite() && text.contains(|it: char| it.is_ascii_digit());
    (!has_overflowed).then_some(Value::Float(number))
}
