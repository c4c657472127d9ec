//! Looking into a save without the game that made it.

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashMap;
use undangle_reflect::Value;
use undangle_storage::{AnyRef, Entity, GONE, Result, Uid};

use super::Save;
use super::read::{Absent, Contents, Loaded};
use super::scripts::SavedPayload;
use super::state::{Callbacks, Names, QueuedEvents, State, Time, is_built_in};
use super::unknown::Section;
use crate::clock::Clock;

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
    pub(super) loaded: Loaded,
    pub(super) clock: Clock,
    pub(super) uids: Vec<Uid>,
    pub(super) names: FxHashMap<Entity, Box<str>>,
    pub(super) search: Search,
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
    Entry(&'d Value),
    TheKeyItself,
}

impl<'a> Inspection<'a> {
    /// Reads the whole save, and fails if any of it is damaged.
    pub fn of(save: &'a Save) -> Result<Self> {
        let contents = Contents::parse(save)?;
        let entities =
            (0..contents.entity_count() as u32).filter_map(|number| Entity::from_parts(number, 1));
        let loaded = Loaded::new(save, &contents, Vec::from_iter(entities).into())?;
        let time = loaded.state::<Time>()?;
        Time::prepare(&time)?;
        let mut inspection = Self {
            version: save.version(),
            clock: time.clock,
            uids: contents.uids().collect(),
            names: loaded.state::<Names>()?.into_iter().collect(),
            search: Search::default(),
            contents,
            loaded,
        };
        inspection.search = Search::through(&inspection)?;
        Ok(inspection)
    }

    /// Whether it is a prefab, and not a whole world.
    pub fn is_prefab(&self) -> bool {
        self.contents.is_prefab
    }

    /// The tick that it was made on.
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    /// The game time that it was made at.
    pub fn time(&self) -> f64 {
        self.clock.time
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

    /// The number of references in components, resources, scripts' state, and callbacks' and events' data.
    pub fn reference_count(&self) -> usize {
        self.search.references
    }

    /// Those of them that lead nowhere.
    pub fn broken(&self) -> &[BrokenReference] {
        &self.search.broken
    }

    pub(crate) fn absent(&self, entity: Entity) -> Option<Absent> {
        entity.index().checked_sub(self.uids.len()).map(|position| self.contents.absent[position])
    }

    /// The name of its component, and whether it is in the save.
    pub(crate) fn instance(&self, placeholder: &AnyRef) -> (&str, bool) {
        let saved = &self.contents.instances[(placeholder.number() - GONE) as usize];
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
    fn fault(&self, data: &Value) -> Option<Option<String>> {
        Some(match data {
            Value::Entity(entity) => self.absent(*entity).map(|_| self.describe(*entity)),
            Value::Ref(instance) => match self.instance(instance) {
                (_, true) => None,
                (name, false) => {
                    Some(format!("a former {name} of {}", self.describe(instance.entity())))
                }
            },
            Value::Table(id) => match &self.loaded.tables[*id as usize] {
                Value::Text(name) => Some(format!("a former {name}")),
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// The references of a save.
#[derive(Default)]
pub(super) struct Search {
    /// By table: how many values refer to it.
    pub(super) mentions: Vec<u32>,
    references: usize,
    broken: Vec<BrokenReference>,
}

impl Search {
    fn through(save: &Inspection<'_>) -> Result<Self> {
        let loaded = &save.loaded;
        let mut search = Self { mentions: vec![0; loaded.tables.len()], ..Self::default() };
        for (name, column) in &loaded.components {
            let mut holders =
                column.numbers().map(|number| loaded.legend.entities[number as usize]);
            loaded.for_each(column, |value| search.value(save, holders.next(), name, &value))?;
        }
        for ((section, name), column) in &loaded.named {
            let root = if *section == Section::Extensions { "" } else { name };
            // A tie to an entity outside a prefab is not a broken reference.
            let is_searched = *section != Section::States || !is_built_in(name);
            loaded.for_each(column, |value| {
                _ = is_searched.then(|| search.value(save, None, root, &value))
            })?;
        }
        let callbacks = loaded.state::<Callbacks>()?.list.into_iter();
        let callbacks = callbacks.filter_map(|it| {
            Some((it.owner, format!("({} {:?})", it.trigger.noun(), it.handler), it.data?))
        });
        let events = loaded.state::<QueuedEvents>()?.into_iter().flat_map(|(name, events)| {
            events.into_iter().map(move |(_, data)| (None, format!("(event {name:?})"), data))
        });
        let mut is_seen = vec![false; loaded.payloads.len()];
        for (holder, root, number) in callbacks.chain(events) {
            if let Some(SavedPayload::Copy(_, value)) = loaded.payloads.get(number as usize)
                && !std::mem::replace(&mut is_seen[number as usize], true)
            {
                search.value(save, holder, &root, value);
            }
        }
        Ok(search)
    }

    /// Goes through a value, and through the tables that it is the first to reach.
    fn value<'d>(
        &mut self,
        save: &'d Inspection<'_>,
        holder: Option<Entity>,
        root: &str,
        data: &'d Value,
    ) {
        let (mut steps, mut pending) =
            (Vec::new(), std::collections::VecDeque::from([(None, data)]));
        while let Some((way, data)) = pending.pop_front() {
            let mut enter = |key, part| {
                steps.push(Step { earlier: way, key });
                pending.push_back((Some(steps.len() - 1), part));
            };
            match data {
                Value::List(list) => {
                    list.iter().enumerate().for_each(|(at, it)| enter(Key::Element(at), it))
                }
                Value::Fields(fields) => {
                    fields.iter().for_each(|(name, it)| enter(Key::Field(name), it))
                }
                Value::Map(entries) => {
                    for (key, value) in entries {
                        enter(Key::TheKeyItself, key);
                        enter(Key::Entry(key), value);
                    }
                }
                Value::Some(content) => pending.push_back((way, content)),
                Value::Table(id) => {
                    self.mentions[*id as usize] += 1;
                    if self.mentions[*id as usize] == 1 {
                        pending.push_back((way, &save.loaded.tables[*id as usize]));
                    }
                }
                _ => {}
            }
            let Some(fault) = save.fault(data) else { continue };
            self.references += 1;
            self.broken.extend(fault.map(|target| BrokenReference {
                holder: holder.and_then(|it| save.uids.get(it.index()).copied()),
                holder_name: holder.and_then(|it| Some(save.names.get(&it)?.to_string())),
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
        Key::Entry(Value::Text(name)) => format!(".{name:.LONGEST_NAME$}"),
        Key::Element(position) => format!("[{}]", position + 1),
        Key::Entry(Value::Int(number)) => format!("[{number}]"),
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
