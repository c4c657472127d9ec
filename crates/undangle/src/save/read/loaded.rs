//! A save on its way into a world: what migrations change, and what is then staged.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use undangle_reflect::encoding::{Decoder, Input, Legend, as_saved, damaged};
use undangle_reflect::{Reader, RowError, Rows, Value};
use undangle_storage::{AnyRef, Entity, GONE, Result};

use super::Contents;
use crate::save::scripts::SavedPayload;
use crate::save::state::State;
use crate::save::unknown::Section;
use crate::save::write::extend_runs;
use crate::save::{Remedy, Save};

/// The values of a save, by name. They stay encoded until something touches them.
#[derive(Default)]
pub(crate) struct Loaded {
    pub(crate) save: Option<Save>,
    /// Until migrations are over it is not known what references lead to. So each is a placeholder,
    /// whose epoch is its number above [`GONE`], which survives a trip through any `Ref<T>`.
    pub(crate) legend: Legend,
    pub(crate) member_count: usize,
    pub(crate) components: BTreeMap<String, Column>,
    /// Each has one value, and no runs.
    pub(in crate::save) named: BTreeMap<(Section, String), Column>,
    pub(in crate::save) payloads: Vec<SavedPayload>,
    pub(crate) tables: Vec<Value>,
    /// The component that each reference is to, and those that the writer knew, by today's names.
    pub(crate) referred: Vec<String>,
    pub(crate) known_types: Vec<String>,
    pub(crate) remedies: Vec<Remedy>,
}

/// The values under one name.
#[derive(Default)]
pub(crate) struct Column {
    /// The members that have them. Without any, there is one value.
    pub(crate) runs: Option<Vec<Range<u32>>>,
    /// The values while nothing has touched them: where they are in the save, and which column of
    /// it they are.
    pub(crate) encoded: Option<(Range<usize>, usize)>,
    pub(crate) decoded: Vec<Value>,
}

impl Column {
    /// A column of one value that belongs to no entity.
    pub(crate) fn of(value: Value) -> Self {
        Self { decoded: vec![value], ..Self::default() }
    }

    /// The number of each row's entity.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = u32> + use<'_> {
        self.runs.iter().flatten().cloned().flatten()
    }

    /// An entity that is in two of its runs.
    pub(crate) fn repeated_row(&self) -> Option<u32> {
        let mut runs: Vec<_> = self.runs.iter().flatten().filter(|run| !run.is_empty()).collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs.windows(2).find(|pair| pair[0].end > pair[1].start).map(|pair| pair[1].start)
    }

    pub(crate) fn rows(&self) -> usize {
        self.runs.as_ref().map_or(1, |runs| runs.iter().map(ExactSizeIterator::len).sum())
    }
}

impl Loaded {
    /// Takes the values of a save whose entities are to have these handles.
    pub(crate) fn new(
        save: &Save,
        contents: &Contents<'_>,
        entities: Arc<Vec<Entity>>,
    ) -> Result<Self> {
        let placeholders = (0..).zip(&contents.instances);
        let legend = Legend {
            instances: placeholders
                .map(|(number, it)| AnyRef::unknown(entities[it.entity as usize], number, 0))
                .collect(),
            entities,
            shapes: contents.shapes.clone(),
            table_count: contents.table_count,
        };
        let mut loaded = Self {
            save: Some(save.clone()),
            member_count: contents.births.len(),
            tables: read_tables(contents, &legend)?,
            referred: contents.instances.iter().map(|it| it.component.to_owned()).collect(),
            known_types: contents.known_types.iter().map(|&name| name.to_owned()).collect(),
            legend,
            ..Self::default()
        };
        let column = |runs, values: Input<'_>, position| {
            let start = values.0.as_ptr().addr() - save.bytes().as_ptr().addr();
            Column {
                runs,
                encoded: Some((start..start + values.0.len(), position)),
                decoded: Vec::new(),
            }
        };
        for (position, saved) in contents.columns.iter().enumerate() {
            loaded
                .add_column(saved.name, column(Some(saved.runs.clone()), saved.values, position))?;
        }
        let sections = [Section::Resources, Section::States, Section::Extensions, Section::Notes];
        for (section, values) in sections.into_iter().zip([
            &contents.resources,
            &contents.states,
            &contents.extensions,
            &contents.notes,
        ]) {
            loaded.named.extend(
                values.iter().map(|&(name, it)| ((section, name.to_owned()), column(None, it, 0))),
            );
        }
        match &contents.old {
            Some(old) => {
                let states = old.to_states(&loaded.legend, &mut loaded.payloads)?;
                loaded.named.extend(
                    states.map(|(name, it)| ((Section::States, name.to_owned()), Column::of(it))),
                );
            }
            None => loaded.payloads = read_payloads(contents, &loaded.legend)?,
        }
        Ok(loaded)
    }

    /// Adds a component's column, which joins one of that name if there is any.
    pub(crate) fn add_column(&mut self, name: &str, mut column: Column) -> Result<()> {
        if let Some(mut earlier) = self.components.remove(name) {
            self.decode(&mut earlier)?;
            self.decode(&mut column)?;
            column
                .runs
                .into_iter()
                .flatten()
                .for_each(|run| extend_runs(earlier.runs.get_or_insert_default(), run));
            earlier.decoded.append(&mut column.decoded);
            column = earlier;
        }
        self.components.insert(name.to_owned(), column);
        Ok(())
    }

    /// Has `read` take all the rows of a column, from wherever they are.
    pub(crate) fn read<T>(
        &self,
        column: &Column,
        reader: &Reader<'_>,
        read: impl FnOnce(Rows<'_, '_>) -> Result<T, RowError>,
    ) -> Result<T, RowError> {
        let Some(((bytes, _), save)) = column.encoded.clone().zip(self.save.as_ref()) else {
            return read(Rows::Decoded(reader, &column.decoded));
        };
        let mut decoder = Decoder::new(&save.bytes()[bytes], &self.legend, reader);
        let values = read(Rows::Encoded(&mut decoder, column.rows()))?;
        decoder.input.finish().map(|()| values).map_err(|error| (0, error))
    }

    /// Gives `visit` each value of a column, and keeps none.
    pub(crate) fn for_each(&self, column: &Column, mut visit: impl FnMut(Value)) -> Result<()> {
        let visited = self.read(column, &Reader::default(), |rows| match rows {
            Rows::Encoded(decoder, count) => (0..count)
                .try_for_each(|row| decoder.value().map(&mut visit).map_err(|it| (row, it))),
            Rows::Decoded(_, values) => {
                values.iter().cloned().for_each(visit);
                Ok(())
            }
        });
        visited.map_err(|(_, error)| error)
    }

    /// Makes a column's values dynamic ones, if they are not yet.
    pub(crate) fn decode(&self, column: &mut Column) -> Result<()> {
        if column.encoded.is_some() {
            let mut values = Vec::new();
            self.for_each(column, |value| values.push(value))?;
            (column.encoded, column.decoded) = (None, values);
        }
        Ok(())
    }

    /// A copy of one of the states that every world has.
    pub(crate) fn state<S: State>(&self) -> Result<S::Captured> {
        let Some(column) = self.named.get(&(Section::States, S::NAME.to_owned())) else {
            return Ok(Default::default());
        };
        let read = self.read(column, &Reader::default(), |rows| rows.read());
        Ok(read.map_err(|(_, error)| damaged(error.in_field(S::NAME)))?.pop().unwrap_or_default())
    }

    /// Changes one of those states.
    pub(crate) fn edit_state<S: State>(
        &mut self,
        edit: impl FnOnce(&mut S::Captured) -> Result<()>,
    ) -> Result<()> {
        let mut state = self.state::<S>()?;
        edit(&mut state)?;
        self.named.insert((Section::States, S::NAME.to_owned()), Column::of(as_saved(&state)?));
        Ok(())
    }

    /// Puts the real references in place of the placeholders, everywhere.
    pub(super) fn resolve(&mut self, references: Vec<AnyRef>) {
        let mut replace = |leaf: &mut Value| {
            if let Value::Ref(placeholder) = leaf
                && let Some(number) = placeholder.number().checked_sub(GONE)
                && let Some(real) =
                    references.get(number as usize).filter(|it| it.entity() == placeholder.entity())
            {
                *placeholder = *real;
            }
        };
        let columns = self.components.values_mut().chain(self.named.values_mut());
        columns
            .flat_map(|column| &mut column.decoded)
            .chain(self.payloads.iter_mut().filter_map(|it| Some(it.copy_mut()?.1)))
            .chain(&mut self.tables)
            .filter(|_| !references.is_empty())
            .for_each(|value| value.for_each_leaf(&mut replace));
        self.legend.instances = references;
    }
}

/// The content of each table, by its number.
fn read_tables(contents: &Contents<'_>, legend: &Legend) -> Result<Vec<Value>> {
    let (mut tables, reader) = (vec![Value::Nil; contents.table_count], Reader::default());
    let mut decoder = Decoder::new(contents.tables.0, legend, &reader);
    for _ in 0..tables.len() {
        let number = decoder.input.below(tables.len())?;
        tables[number as usize] = decoder.value()?;
    }
    decoder.input.finish()?;
    match tables.iter().all(|table| {
        matches!(table, Value::List(_) | Value::Map(_) | Value::Fields(_) | Value::Text(_))
    }) {
        true => Ok(tables),
        false => Err(damaged("a table is missing")),
    }
}

fn read_payloads(contents: &Contents<'_>, legend: &Legend) -> Result<Vec<SavedPayload>> {
    let reader = Reader::default();
    let mut decoder = Decoder::new(contents.payloads.0, legend, &reader);
    let count = decoder.input.count()?;
    let read = |_| Ok(SavedPayload::Copy(decoder.input.text()?.to_owned(), decoder.value()?));
    let payloads = (0..count).map(read).collect::<Result<_>>()?;
    decoder.input.finish().map(|()| payloads)
}
