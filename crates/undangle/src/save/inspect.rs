//! Looking into a save without the game that made it.

use std::collections::BTreeMap;
use std::fmt;

use super::Save;
use super::contents::{Absent, Callback, Contents, read_value};
use super::decoder::{Decoder, Legend};
use super::loaded::legend_of;
use super::{Data, Instance};
use crate::storage::GONE;
use crate::{Entity, Result, Uid};

/// What a save holds, and which of its references lead nowhere.
///
/// ```
/// # use undangle::{prelude::*, save::Inspection};
/// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
/// struct Grudge { against: Entity }
///
/// let mut world = World::new();
/// let foe = world.spawn(());
/// world.spawn((Grudge { against: foe },));
/// world.despawn(foe)?;
///
/// let save = world.save()?;
/// let inspection = Inspection::of(&save)?;
/// assert_eq!(inspection.broken()[0].path, "Grudge.against");
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Inspection<'a> {
    pub(super) version: u32,
    pub(super) contents: Contents<'a>,
    /// Its handles belong to no world: each one's slot is its number in the save.
    pub(super) legend: Legend,
    pub(super) uids: Vec<Uid>,
    pub(super) names: BTreeMap<u32, &'a str>,
    pub(super) states: Vec<(String, Data)>,
    pub(super) callbacks: Vec<Callback>,
    pub(super) tables: Vec<Data>,
    /// By table: how many values refer to it.
    pub(super) mentions: Vec<u32>,
    /// Each component's value: its entity's number, its column, and how many bytes follow its start.
    pub(super) cells: Vec<(u32, u32, u32)>,
    references: usize,
    broken: Vec<BrokenReference>,
}

/// A reference whose target is dead, or is not in the save.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BrokenReference {
    /// The entity that has it, or that owns the timer or task that does.
    pub holder: Option<Uid>,
    /// That entity's name.
    pub holder_name: Option<String>,
    /// Where it is, such as `Target.who` or `storage.bosses[2]`.
    pub path: String,
    /// What it leads to, such as `a dead entity`.
    pub target: String,
}

/// The way to a value. Each step names the one before by its position among all the steps.
struct Step<'d> {
    earlier: Option<usize>,
    key: Key<'d>,
}

#[derive(Clone, Copy)]
enum Key<'d> {
    Field(&'d str),
    Element(usize),
    Entry(&'d Data),
    TheKeyItself,
}

impl<'a> Inspection<'a> {
    /// Reads the whole save, and fails if any of it is damaged.
    pub fn of(save: &'a Save) -> Result<Self> {
        let contents = Contents::parse(save)?;
        let entities =
            (0..contents.entity_count() as u32).filter_map(|number| Entity::from_parts(number, 1));
        let legend = legend_of(&contents, Vec::from_iter(entities).into());
        let mut inspection = Self {
            version: save.version(),
            uids: contents.uids().collect(),
            names: contents.names.iter().copied().collect(),
            states: contents.read_states(&legend)?,
            callbacks: contents.read_callbacks(&legend)?,
            tables: contents.read_tables(&legend)?,
            mentions: Vec::new(),
            cells: Vec::new(),
            references: 0,
            broken: Vec::new(),
            contents,
            legend,
        };
        let mut search = Search { mentions: vec![0; inspection.tables.len()], ..Search::default() };
        inspection.cells = search.everything(&inspection)?;
        inspection.cells.sort_unstable();
        (inspection.mentions, inspection.references, inspection.broken) =
            (search.mentions, search.references, search.broken);
        Ok(inspection)
    }

    /// Whether it is a prefab, and not a whole world.
    pub fn is_prefab(&self) -> bool {
        self.contents.is_prefab
    }

    /// The tick that it was made on.
    pub fn tick(&self) -> u64 {
        self.contents.clock.tick
    }

    /// The game time that it was made at.
    pub fn time(&self) -> f64 {
        self.contents.clock.time
    }

    /// The number of entities, those of unloaded levels included.
    pub fn entity_count(&self) -> usize {
        self.uids.len()
    }

    /// How many entities have each component, by its name.
    pub fn component_counts(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for column in &self.contents.columns {
            *counts.entry(column.name).or_default() +=
                column.runs.iter().map(|run| run.len()).sum::<usize>();
        }
        counts
    }

    /// The number of references in components, resources, scripts' state and callbacks' data.
    pub fn reference_count(&self) -> usize {
        self.references
    }

    /// Those of them that lead nowhere.
    pub fn broken(&self) -> &[BrokenReference] {
        &self.broken
    }

    pub(super) fn absent(&self, entity: Entity) -> Option<Absent> {
        entity.index().checked_sub(self.uids.len()).map(|position| self.contents.absent[position])
    }

    /// The name of its component, and whether it is in the save.
    pub(super) fn instance(&self, placeholder: &Instance) -> (&str, bool) {
        let saved = &self.contents.instances[(placeholder.epoch - GONE) as usize];
        (if saved.component.is_empty() { "component" } else { saved.component }, saved.is_in_save)
    }

    fn describe(&self, entity: Entity) -> String {
        match self.absent(entity) {
            None => format!("entity {}", self.uids[entity.index()]),
            Some(Absent::Dead) => "a dead entity".to_owned(),
            Some(Absent::Chosen { uid, is_dead: true }) => format!("the dead entity {uid}"),
            Some(Absent::Chosen { uid, .. } | Absent::Outside(uid)) => {
                format!("entity {uid}, which is not in the file")
            }
        }
    }

    /// `None` if `data` is no reference. Otherwise what it leads to, if that is nothing.
    fn fault(&self, data: &Data) -> Option<Option<String>> {
        Some(match data {
            Data::Entity(entity) => self.absent(*entity).map(|_| self.describe(*entity)),
            Data::Instance(instance) => match self.instance(instance) {
                (_, true) => None,
                (name, false) => {
                    Some(format!("a former {name} of {}", self.describe(instance.entity)))
                }
            },
            Data::Table(id) => match &self.tables[*id as usize] {
                Data::Text(name) => Some(format!("a former {name}")),
                _ => return None,
            },
            _ => return None,
        })
    }
}

#[derive(Default)]
struct Search {
    mentions: Vec<u32>,
    references: usize,
    broken: Vec<BrokenReference>,
}

impl Search {
    /// Returns the cells.
    fn everything(&mut self, save: &Inspection<'_>) -> Result<Vec<(u32, u32, u32)>> {
        let mut cells = Vec::new();
        for (position, column) in (0..).zip(&save.contents.columns) {
            let mut decoder = Decoder::new(column.values.0, &save.legend);
            for number in column.runs.iter().cloned().flatten() {
                cells.push((number, position, decoder.input.0.len() as u32));
                self.value(save, Some(number), column.name, &decoder.data()?);
            }
            decoder.input.finish()?;
        }
        for &(name, value) in &save.contents.resources {
            self.value(save, None, name, &read_value(value, &save.legend)?);
        }
        save.states.iter().for_each(|(_, state)| self.value(save, None, "", state));
        for Callback { owner, handler, trigger, data: (_, data), .. } in &save.callbacks {
            let owner = owner.entity().map(|entity| entity.index() as u32);
            self.value(save, owner, &format!("({} {handler:?})", trigger.noun()), data);
        }
        Ok(cells)
    }

    /// Goes through a value, and through the tables that it is the first to reach.
    fn value<'d>(
        &mut self,
        save: &'d Inspection<'_>,
        holder: Option<u32>,
        root: &str,
        data: &'d Data,
    ) {
        let (mut steps, mut pending) =
            (Vec::new(), std::collections::VecDeque::from([(None, data)]));
        while let Some((way, data)) = pending.pop_front() {
            let mut enter = |key, part| {
                steps.push(Step { earlier: way, key });
                pending.push_back((Some(steps.len() - 1), part));
            };
            match data {
                Data::List(list) => {
                    list.iter().enumerate().for_each(|(at, it)| enter(Key::Element(at), it))
                }
                Data::Fields(fields) => {
                    fields.iter().for_each(|(name, it)| enter(Key::Field(name), it))
                }
                Data::Map(entries) => {
                    for (key, value) in entries {
                        enter(Key::TheKeyItself, key);
                        enter(Key::Entry(key), value);
                    }
                }
                Data::Some(content) => pending.push_back((way, content)),
                Data::Table(id) => {
                    self.mentions[*id as usize] += 1;
                    if self.mentions[*id as usize] == 1 {
                        pending.push_back((way, &save.tables[*id as usize]));
                    }
                }
                _ => {}
            }
            let Some(fault) = save.fault(data) else { continue };
            self.references += 1;
            self.broken.extend(fault.map(|target| BrokenReference {
                holder: holder.and_then(|number| save.uids.get(number as usize).copied()),
                holder_name: holder.and_then(|number| Some((*save.names.get(&number)?).to_owned())),
                path: path(root, &steps, way),
                target,
            }));
        }
    }
}

fn path(root: &str, steps: &[Step<'_>], last: Option<usize>) -> String {
    const MOST_STEPS: usize = 32;
    const LONGEST_NAME: usize = 100;
    let backwards = std::iter::successors(last, |&step| steps[step].earlier);
    let mut keys: Vec<Key<'_>> =
        backwards.take(MOST_STEPS + 1).map(|step| steps[step].key).collect();
    if let Some(cut) = keys.get_mut(MOST_STEPS) {
        *cut = Key::Field("(further in)");
    }
    let written = keys.into_iter().rev().map(|key| match key {
        Key::Field(name) => format!(".{name:.LONGEST_NAME$}"),
        Key::Entry(Data::Text(name)) => format!(".{name:.LONGEST_NAME$}"),
        Key::Element(position) => format!("[{}]", position + 1),
        Key::Entry(Data::Int(number)) => format!("[{number}]"),
        Key::Entry(_) => "[?]".to_owned(),
        Key::TheKeyItself => ".(a key)".to_owned(),
    });
    format!("{root:.LONGEST_NAME$}{}", written.collect::<String>())
        .trim_start_matches('.')
        .to_owned()
}

impl fmt::Debug for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspection").field("entities", &self.uids.len()).finish_non_exhaustive()
    }
}
