//! The fields of components, resources and storage.

use std::ops::ControlFlow;

use serde::Serialize;
use undangle::Result;
use undangle::inspect::{Leaf, Path, Subject};

use super::Reader;
use super::slice::MOST_ROWS;
use super::sorted_page::SortedPage;
use crate::endpoints::Endpoint;
use crate::question::{FieldPage, Values};
use crate::text::{clip, is_whole};

/// One page of the fields of one subject.
#[derive(Serialize)]
pub(super) struct Card {
    id: String,
    name: String,
    fields: Vec<Field>,
    /// The matching fields before this page.
    skip: usize,
    /// The matching fields of all pages.
    total: usize,
    /// Whether it was too long to read to its end.
    is_cut_short: bool,
}

#[derive(Serialize)]
struct Field {
    path: String,
    kind: Kind,
    text: String,
    editable: bool,
    target: Option<Endpoint>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Bool,
    Int,
    Float,
    Text,
    Other,
}

impl Reader<'_> {
    pub(super) fn values(&mut self, values: &Values) -> Result<Vec<Card>> {
        let subjects = self.subjects(values.entity.as_deref())?;
        subjects.into_iter().map(|(name, subject)| self.card(&name, subject, values)).collect()
    }

    /// Lists an entity's components or, without one, what the world itself has.
    pub(super) fn subjects(&self, handle: Option<&str>) -> Result<Vec<(String, Subject)>> {
        let Some(handle) = handle else { return Ok(self.globals.to_vec()) };
        let (world, entity) = (self.world, self.find(handle)?);
        let ids = world.components_of(entity);
        Ok(ids.map(|id| (world.component_name(id), Subject::Component(entity, id))).collect())
    }

    fn card(&mut self, name: &str, subject: Subject, values: &Values) -> Result<Card> {
        let id = id_of(subject);
        let FieldPage { filter, skip } = values.pages.get(&id).cloned().unwrap_or_default();
        let mut page = SortedPage::new(skip, values.take.min(MOST_ROWS));
        let (longest, mut leaves) = (self.budget.longest_list, 0);
        self.world.visit(subject, |path, leaf| {
            leaves += 1;
            if leaves > longest {
                return ControlFlow::Break(());
            }
            let is_tag = leaf == Leaf::Empty && *path == Path::default();
            if !is_tag && (filter.is_empty() || clip(path).contains(&filter)) {
                page.offer(path, leaf);
            }
            ControlFlow::Continue(())
        })?;
        let total = page.total;
        let (skip, shown) = page.finish();
        let fields = shown.iter().map(|(path, leaf)| self.field(path, leaf)).collect();
        Ok(Card { id, name: clip(name), fields, skip, total, is_cut_short: leaves > longest })
    }

    fn field(&mut self, path: &Path, leaf: &Leaf) -> Field {
        let (kind, text) = match leaf {
            Leaf::Bool(boolean) => (Kind::Bool, boolean.to_string()),
            Leaf::Int(number) => (Kind::Int, number.to_string()),
            Leaf::Float(number) => (Kind::Float, format!("{number:?}")),
            Leaf::Float32(number) => (Kind::Float, format!("{number:?}")),
            Leaf::Text(text) => (Kind::Text, clip(text)),
            Leaf::Nil => (Kind::Other, "nil".to_owned()),
            Leaf::Empty => (Kind::Other, "empty".to_owned()),
            Leaf::Opaque(what) => (Kind::Other, clip(what)),
            _ => (Kind::Other, String::new()),
        };
        // An edit of a text that the page's one-line box cannot hold would lose the rest.
        let fits = is_whole(&text) && !text.contains(['\n', '\r', char::REPLACEMENT_CHARACTER]);
        let editable = !matches!(kind, Kind::Other) && fits && !path.is_key();
        Field { path: clip(path), kind, text, editable, target: self.target(leaf) }
    }
}

/// Tells a subject from the others of its entity, or of the world. Names may repeat.
pub(super) fn id_of(subject: Subject) -> String {
    match subject {
        Subject::Component(_, id) | Subject::Resource(id) => id.index().to_string(),
        Subject::State(number) => format!("state {number}"),
        other => format!("{other:?}"),
    }
}
