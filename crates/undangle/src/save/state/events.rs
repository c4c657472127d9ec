//! The events and the removals that wait in queues, and how far each reader has come.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use undangle_storage::{ComponentId, Entity, Error, Result, Store};

use super::{Arrival, Capture, Purpose, State};
use crate::queues::{Reader, Topic};
use crate::schedule::Kind;
use crate::scope::Scope;
use crate::world::{Queue, World};

pub(in crate::save) struct QueuedEvents;

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedQueue {
    /// That of the event, or of the component whose removals it lists.
    pub(in crate::save) name: String,
    pub(in crate::save) is_of_removals: bool,
    /// A snapshot can hold a type whose name another has too.
    #[serde(skip)]
    component: Option<ComponentId>,
    /// Each one's source, or `None` for the world, and the number of an event's data.
    pub(in crate::save) entries: Vec<(Option<Entity>, Option<u32>)>,
    /// Each with the number of entries that it has read. A checksum has only those with more to read.
    readers: Vec<(Reader, usize)>,
}

impl State for QueuedEvents {
    const NAME: &str = "events";
    type Captured = Vec<SavedQueue>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let (world, mut saved) = (capture.world(), Vec::new());
        for (topic, queue) in world.queues.iter() {
            if !capture.is_prefab() && !is_transient(world, topic, queue) {
                saved.extend(capture_queue(capture, topic, queue)?);
            }
        }
        // The ids of components differ from program to program.
        saved.sort_by(|a, b| (a.is_of_removals, &a.name).cmp(&(b.is_of_removals, &b.name)));
        Ok(saved)
    }

    fn install(world: &mut World, saved: Self::Captured, arrival: &mut Arrival) {
        if arrival.is_prefab() {
            return;
        }
        let mut queues = std::mem::take(&mut world.queues);
        for (topic, queue) in queues.iter_mut() {
            if !is_transient(world, topic, queue) {
                queue
                    .readers
                    .retain(|reader, _| is_subscribed_by_code(world, reader, queue.is_drained));
                arrival.panic.catch(|| queue.truncate(0));
            }
        }
        world.queues = queues;
        saved.into_iter().for_each(|queue| install_queue(world, queue, arrival));
    }
}

/// Copies what the readers that are part of the game have not read, if there are any.
fn capture_queue(
    capture: &mut Capture<'_>,
    topic: Topic<'_>,
    queue: &Queue,
) -> Result<Option<SavedQueue>> {
    let world = capture.world();
    let is_saved = |&(reader, &read): &(&Reader, &usize)| {
        let is_state = match reader {
            Reader::System(name) => kind_of(world, name).is_some_and(|it| it != Kind::Transient),
            Reader::Drain | Reader::Outside => true,
        };
        is_state && (read < queue.entries.len() || capture.purpose != Purpose::Checksum)
    };
    let readers: Vec<_> = queue.readers.iter().filter(is_saved).collect();
    let Some(first) = readers.iter().map(|&(_, &read)| read).min() else { return Ok(None) };

    let (name, component) = match topic {
        Topic::Event(name) => (name.to_owned(), None),
        Topic::Removal(component) => (world.component_name(component), Some(component)),
    };
    let event: Arc<str> = name.as_str().into();
    let blame = move |error: Error| error.context(format_args!("a queued {event:?} event"));
    let mut entries = Vec::new();
    for (source, data) in queue.entries.range(first..) {
        let data = data.as_ref().map(|data| capture.payload(data, blame.clone())).transpose()?;
        entries.push((source.entity(), data));
    }
    let readers =
        readers.into_iter().map(|(reader, read)| (reader.clone(), read - first)).collect();
    Ok(Some(SavedQueue { name, is_of_removals: component.is_some(), component, entries, readers }))
}

fn install_queue(world: &mut World, saved: SavedQueue, arrival: &Arrival) {
    let by_name = || {
        let mut components = world.storage.stores().iter().map(Store::id);
        components.find(|&id| world.component_name(id) == saved.name)
    };
    let topic = match saved.is_of_removals {
        true => saved.component.or_else(by_name).map(Topic::Removal),
        false => Some(Topic::Event(&saved.name)),
    };
    let Some(topic) = topic else { return };
    if world.queues.get(topic).is_some_and(|queue| is_transient(world, topic, queue)) {
        return;
    }
    let queue = world.queue(topic);
    queue.entries.extend(saved.entries.into_iter().map(|(source, data)| {
        (source.map_or(Scope::World, Scope::Entity), data.and_then(|it| arrival.payload(it)))
    }));
    // A reader that the save does not know begins now.
    let len = queue.entries.len();
    queue.readers.values_mut().for_each(|read| *read = len);
    queue.readers.extend(saved.readers.into_iter().map(|(reader, read)| (reader, read.min(len))));
}

fn kind_of(world: &World, system: &str) -> Option<Kind> {
    world.schedule.position(system).map(|position| world.schedule.entries[position].kind)
}

/// Whether a reader stays through a restore that does not know it. Any other has begun by reading,
/// which the restore undoes.
fn is_subscribed_by_code(world: &World, reader: &Reader, is_drained: bool) -> bool {
    match reader {
        Reader::Drain => is_drained,
        Reader::Outside => false,
        Reader::System(name) => world.schedule.position(name).is_some_and(|position| {
            let entry = &world.schedule.entries[position];
            entry.access.is_some() || entry.kind == Kind::Transient
        }),
    }
}

/// Whether a queue's event or component is no part of the game's state.
fn is_transient(world: &World, topic: Topic<'_>, queue: &Queue) -> bool {
    let component = match topic {
        Topic::Event(_) => queue.ty.and_then(|ty| world.storage.store_of(ty.id)).map(Store::id),
        Topic::Removal(component) => Some(component),
    };
    component.is_some_and(|component| world.is_transient(component))
}
