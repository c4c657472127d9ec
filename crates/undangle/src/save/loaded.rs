//! A save on its way into a world: what migrations change, and what is then staged.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::contents::{Callback, Contents};
use super::decoder::{Decoder, Legend};
use super::instance::Of;
use super::wire::Input;
use super::writer::extend_runs;
use super::{Data, Instance, Save};
use crate::level::SavedLevel;
use crate::lifetime::Ties;
use crate::storage::GONE;
use crate::{Entity, Result};

#[derive(Default)]
pub(super) struct Loaded {
    pub(super) save: Option<Save>,
    /// Until migrations are over it is not known what references lead to. So each is a placeholder,
    /// whose epoch is its number above [`GONE`], which survives a trip through any `Ref<T>`.
    pub(super) legend: Legend,
    pub(super) member_count: usize,
    pub(super) components: BTreeMap<String, Column>,
    /// Each has one value, and no runs.
    pub(super) resources: BTreeMap<String, Column>,
    pub(super) states: Vec<(String, Data)>,
    pub(super) callbacks: Vec<Callback>,
    pub(super) tables: Vec<Data>,
    pub(super) ties: Ties,
    pub(super) levels: Vec<SavedLevel>,
    /// The component that each reference is to, and those that the writer knew, by today's names.
    pub(super) referred: Vec<String>,
    pub(super) known_types: Vec<String>,
}

#[derive(Default)]
pub(super) struct Column {
    pub(super) runs: Vec<Range<u32>>,
    /// The values while nothing has touched them: where they are in the save, and which column of
    /// it they are.
    pub(super) encoded: Option<(Range<usize>, usize)>,
    pub(super) decoded: Vec<Data>,
}

impl Column {
    pub(super) fn numbers(&self) -> impl Iterator<Item = u32> + use<'_> {
        self.runs.iter().cloned().flatten()
    }

    /// An entity that is in two of its runs.
    pub(super) fn repeated_row(&self) -> Option<u32> {
        let mut runs: Vec<_> = self.runs.iter().filter(|run| !run.is_empty()).collect();
        runs.sort_unstable_by_key(|run| run.start);
        runs.windows(2).find(|pair| pair[0].end > pair[1].start).map(|pair| pair[1].start)
    }

    pub(super) fn rows(&self) -> usize {
        self.runs.iter().map(ExactSizeIterator::len).sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Components,
    Resources,
}

pub(super) fn legend_of(contents: &Contents<'_>, entities: Arc<Vec<Entity>>) -> Legend {
    let placeholders = contents.instances.iter().zip(GONE..).map(|(saved, epoch)| Instance {
        entity: entities[saved.entity as usize],
        epoch,
        of: Of::Unknown { name: Arc::from(saved.component), is_kept: false },
    });
    Legend {
        instances: placeholders.collect(),
        entities,
        tables: (0..contents.table_count as u64).collect(),
        shapes: contents.shapes.clone(),
    }
}

impl Loaded {
    pub(super) fn new(
        save: &Save,
        contents: &mut Contents<'_>,
        entities: Arc<Vec<Entity>>,
    ) -> Result<Self> {
        let legend = legend_of(contents, entities);
        let mut loaded = Self {
            save: Some(save.clone()),
            member_count: contents.births.len(),
            states: contents.read_states(&legend)?,
            callbacks: contents.read_callbacks(&legend)?,
            tables: contents.read_tables(&legend)?,
            ties: std::mem::take(&mut contents.ties),
            levels: std::mem::take(&mut contents.levels),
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
            loaded.add(
                Section::Components,
                saved.name,
                column(saved.runs.clone(), saved.values, position),
            )?;
        }
        for &(name, value) in &contents.resources {
            loaded.add(Section::Resources, name, column(Vec::new(), value, 0))?;
        }
        Ok(loaded)
    }

    pub(super) fn section(&mut self, section: Section) -> &mut BTreeMap<String, Column> {
        match section {
            Section::Components => &mut self.components,
            Section::Resources => &mut self.resources,
        }
    }

    /// Joins the column to one of that name, if there is any. A resource replaces the other.
    pub(super) fn add(&mut self, section: Section, name: &str, mut column: Column) -> Result<()> {
        if let Some(mut earlier) =
            self.section(section).remove(name).filter(|_| section == Section::Components)
        {
            self.decode(section, &mut earlier)?;
            self.decode(section, &mut column)?;
            column.runs.into_iter().for_each(|run| extend_runs(&mut earlier.runs, run));
            earlier.decoded.append(&mut column.decoded);
            column = earlier;
        }
        self.section(section).insert(name.to_owned(), column);
        Ok(())
    }

    pub(super) fn decoder(&self, bytes: Range<usize>) -> Decoder<'_> {
        Decoder::new(self.save.as_ref().map_or(&[], |save| &save.bytes()[bytes]), &self.legend)
    }

    pub(super) fn decode(&self, section: Section, column: &mut Column) -> Result<()> {
        let Some((bytes, _)) = column.encoded.clone() else { return Ok(()) };
        let mut decoder = self.decoder(bytes);
        let rows = if section == Section::Resources { 1 } else { column.rows() };
        column.decoded = (0..rows).map(|_| decoder.data()).collect::<Result<_>>()?;
        column.encoded = None;
        decoder.input.finish()
    }

    /// Puts the real references in place of the placeholders, everywhere.
    pub(super) fn resolve(&mut self, references: Vec<Instance>) {
        let mut replace = |leaf: &mut Data| {
            if let Data::Instance(placeholder) = leaf
                && let Some(number) = placeholder.epoch.checked_sub(GONE)
                && let Some(real) =
                    references.get(number as usize).filter(|it| it.entity == placeholder.entity)
            {
                *placeholder = real.clone();
            }
        };
        let columns = self.components.values_mut().chain(self.resources.values_mut());
        columns
            .flat_map(|column| &mut column.decoded)
            .chain(self.states.iter_mut().map(|(_, state)| state))
            .chain(self.callbacks.iter_mut().map(|callback| &mut callback.data.1))
            .chain(&mut self.tables)
            .filter(|_| !references.is_empty())
            .for_each(|data| data.for_each_leaf(&mut replace));
        self.legend.instances = references;
    }
}
