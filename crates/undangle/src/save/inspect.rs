//! Looking into a save without the game that made it.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use rustc_hash::FxHashMap;
use undangle_reflect::Value;
use undangle_storage::{AnyRef, Entity, GONE, Result, Uid};

use super::Save;
use super::paths::{Steps, function_of_frame, parts_of, parts_of_object, script_of};
use super::read::{Absent, Contents, Loaded};
use super::scripts::SavedPayload;
use super::state::{Callbacks, Names, QueuedEvents, State, Systems, Time, is_built_in};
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
    /// The values read from the save. Their handles belong to no world: each one's slot is its
    /// number in the save.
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

/// A script's task or coroutine, and where it waits.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Waiting {
    /// The entity that owns the task, or has the coroutine.
    pub holder: Option<Uid>,
    /// That entity's name.
    pub holder_name: Option<String>,
    /// Where the coroutine is kept, such as `(task from main.lua:3).coroutine`.
    pub path: String,
    /// The innermost function, under the name that a migration knows it by.
    pub function: String,
    /// The file and the line in that, such as `ai.lua:12`.
    pub site: String,
}

/// A value that lies in no other.
pub(super) struct Root {
    pub(super) holder: Option<Entity>,
    /// How paths begin with it.
    pub(super) name: String,
    pub(super) value: Value,
    /// Whether it is one of the states that every world has.
    is_built_in: bool,
}

impl<'a> Inspection<'a> {
    /// Reads the whole save, and fails if any of it is damaged. [`Inspection`] has an example.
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

    /// Says whether it is a prefab, and not a whole world.
    /// [`entity_count`](Self::entity_count) has an example.
    pub fn is_prefab(&self) -> bool {
        self.contents.is_prefab
    }

    /// Returns the tick that it was made on. [`entity_count`](Self::entity_count) has an example.
    pub fn tick(&self) -> u64 {
        self.clock.tick
    }

    /// Returns the game time that it was made at.
    /// [`entity_count`](Self::entity_count) has an example.
    pub fn time(&self) -> f64 {
        self.clock.time
    }

    /// Returns the number of entities, those of unloaded levels included.
    ///
    /// ```
    /// # use undangle::{prelude::*, save::Inspection};
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Escort(Entity);
    ///
    /// let mut world = World::new();
    /// let king = world.spawn(());
    /// world.spawn((Escort(king),));
    /// world.step(90.0)?;
    /// let save = world.save()?;
    ///
    /// let slot = Inspection::of(&save)?; // For a menu of saves: nothing is restored.
    /// assert_eq!((slot.tick(), slot.time(), slot.entity_count()), (1, 90.0, 2));
    /// assert_eq!((slot.component_counts()["Escort"], slot.reference_count()), (1, 1));
    /// assert!(!slot.is_prefab() && slot.waiting().is_empty());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn entity_count(&self) -> usize {
        self.uids.len()
    }

    /// Returns how many entities have each component, by its name.
    /// [`entity_count`](Self::entity_count) has an example.
    pub fn component_counts(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        for column in &self.contents.columns {
            *counts.entry(column.name).or_default() +=
                column.runs.iter().map(|run| run.len()).sum::<usize>();
        }
        counts
    }

    /// Returns the number of references in components, resources, scripts' state, and callbacks'
    /// and events' data. [`entity_count`](Self::entity_count) has an example.
    pub fn reference_count(&self) -> usize {
        self.search.references
    }

    /// Returns the references that lead nowhere. [`Inspection`] has an example.
    pub fn broken(&self) -> &[BrokenReference] {
        &self.search.broken
    }

    /// Returns the scripts' tasks and coroutines that wait.
    /// [`entity_count`](Self::entity_count) has an example.
    pub fn waiting(&self) -> &[Waiting] {
        &self.search.waiting
    }

    /// Gives `visit` each value that lies in no other: the scripts' state, the components, the
    /// resources, the callbacks' and the events' data, and the other states.
    fn visit_roots(&self, mut visit: impl FnMut(Root)) -> Result<()> {
        let loaded = &self.loaded;
        let mut visit = |holder, name: &str, value, is_built_in| {
            visit(Root { holder, name: name.to_owned(), value, is_built_in })
        };
        let named =
            |wanted| loaded.named.iter().filter(move |((section, _), _)| *section == wanted);
        for (_, column) in named(Section::Extensions) {
            loaded.for_each(column, |value| visit(None, "", value, false))?;
        }
        for (name, column) in &loaded.components {
            let mut holders =
                column.numbers().map(|number| loaded.legend.entities[number as usize]);
            loaded.for_each(column, |value| visit(holders.next(), name, value, false))?;
        }
        for ((_, name), column) in named(Section::Resources) {
            loaded.for_each(column, |value| visit(None, name, value, false))?;
        }
        for (payload, (holder, name)) in loaded.payloads.iter().zip(self.payload_places()?) {
            if let SavedPayload::Copy(_, value) = payload {
                visit(holder, &format!("({name})"), value.clone(), false);
            }
        }
        named(Section::States).try_for_each(|((_, name), column)| {
            loaded.for_each(column, |value| visit(None, name, value, is_built_in(name)))
        })
    }

    /// All of those values.
    pub(super) fn roots(&self) -> Result<Vec<Root>> {
        let mut roots = Vec::new();
        self.visit_roots(|root| roots.push(root)).map(|()| roots)
    }

    /// Who holds each payload, and as what.
    fn payload_places(&self) -> Result<Vec<(Option<Entity>, String)>> {
        let mut places = vec![(None, String::new()); self.loaded.payloads.len()];
        let mut note = |number: Option<u32>, holder, name: String| {
            if let Some(place) = number.and_then(|it| places.get_mut(it as usize)) {
                *place = (holder, name);
            }
        };
        for callback in self.loaded.state::<Callbacks>()?.list {
            note(callback.script, callback.owner, callback.label());
            note(callback.data, callback.owner, callback.label());
        }
        for queue in self.loaded.state::<QueuedEvents>()? {
            for (_, data) in queue.entries {
                note(data, None, format!("event {:?}", queue.name));
            }
        }
        for system in self.loaded.state::<Systems>()?.into_iter().flat_map(|it| it.list) {
            note(system.state, None, format!("system {:?}", system.name));
        }
        Ok(places)
    }

    /// What goes before the path of a value that an entity has.
    pub(super) fn holder_prefix(&self, holder: Option<Entity>) -> String {
        let name = holder.and_then(|it| self.names.get(&it)).map(|name| format!("entity {name:?}"));
        name.or(holder.map(|it| self.describe(it)))
            .map(|who| format!("{who}: "))
            .unwrap_or_default()
    }

    /// A value in a few words.
    pub(super) fn show(&self, value: &Value) -> String {
        match value {
            Value::Entity(entity) => self.describe(*entity),
            Value::Ref(instance) => self.fault(value).flatten().unwrap_or_else(|| {
                format!("the {} of {}", self.instance(instance).0, self.describe(instance.entity()))
            }),
            other => other.to_string(),
        }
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
    waiting: Vec<Waiting>,
}

impl Search {
    fn through(save: &Inspection<'_>) -> Result<Self> {
        let mut search = Self { mentions: vec![0; save.loaded.tables.len()], ..Self::default() };
        // A tie to an entity outside a prefab is not a broken reference.
        save.visit_roots(|root| _ = (!root.is_built_in).then(|| search.value(save, &root)))?;
        Ok(search)
    }

    /// Goes through a value, and through the tables that it is the first to reach.
    fn value<'d>(&mut self, save: &'d Inspection<'_>, root: &'d Root) {
        let holder = root.holder.and_then(|it| save.uids.get(it.index()).copied());
        let holder_name = || root.holder.and_then(|it| Some(save.names.get(&it)?.to_string()));
        let tables = &save.loaded.tables;
        let mut steps = Steps::default();
        let mut pending = VecDeque::from([(None, &root.value)]);
        while let Some((way, data)) = pending.pop_front() {
            let parts = match *data {
                Value::Table(id) => {
                    self.mentions[id as usize] += 1;
                    let object =
                        Some(&tables[id as usize]).filter(|_| self.mentions[id as usize] == 1);
                    if let Some((function, site)) = object.and_then(|it| wait_of(it, tables)) {
                        let path = steps.path(&root.name, way);
                        self.waiting.push(Waiting {
                            holder,
                            holder_name: holder_name(),
                            path,
                            function,
                            site,
                        });
                    }
                    object.map(|it| parts_of_object(it, tables)).unwrap_or_default()
                }
                _ => parts_of(data),
            };
            pending.extend(parts.into_iter().map(|(key, part)| (steps.take(way, key), part)));

            let Some(fault) = save.fault(data) else { continue };
            self.references += 1;
            let path = || steps.path(&root.name, way);
            self.broken.extend(fault.map(|target| BrokenReference {
                holder,
                holder_name: holder_name(),
                path: path(),
                target,
            }));
        }
    }
}

/// The function in which an object waits, and the file and line there, if it is a coroutine that does.
fn wait_of(object: &Value, tables: &[Value]) -> Option<(String, String)> {
    let Value::List(frames) = object.field("frames")? else { return None };
    let (frame, function) =
        frames.iter().rev().find_map(|frame| Some((frame, function_of_frame(frame, tables)?)))?;
    let Value::Text(name) = function.field("name")? else { return None };
    Some((name.clone(), format!("{}:{}", script_of(function), frame.field("line")?)))
}

impl fmt::Debug for Inspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspection").field("entities", &self.uids.len()).finish_non_exhaustive()
    }
}
