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
    /// The arguments for [`undangle::World::edit`].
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

    /// The first two leaves whose path is shown as `shown`, which is enough to tell if one is meant.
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

/// Reads `text` as a value of the same kind as `present`. A whole number may be given a fraction,
/// which a script's field takes and a Rust integer refuses.
fn parse(text: &str, present: &Leaf) -> Result<Value, String> {
    let word = text.trim();
    let float = || word.parse().map(Value::Float).ok();
    let (value, expected) = match present {
        Leaf::Text(_) => return Ok(Value::Text(text.to_owned())),
        Leaf::Bool(_) => (word.parse().map(Value::Bool).ok(), "true or false"),
        Leaf::Int(_) => (word.parse().map(Value::Int).ok().or_else(float), "a number"),
        Leaf::Float(_) => (float(), "a number"),
        _ => return Err("it is no number, boolean or text".to_owned()),
    };
    value.ok_or_else(|| format!("expected {expected}, got {text:?}"))
}
