//! The events that wait in queues.

use std::collections::BTreeMap;

use undangle_storage::{Entity, Error, Result};

use super::{Arrival, Capture, State};
use crate::scope::Scope;
use crate::world::{EventQueue, World};

pub(in crate::save) struct QueuedEvents;

impl State for QueuedEvents {
    const NAME: &str = "events";
    /// By the event's name: each one's source, or `None` for the world, and the number of its data.
    type Captured = Vec<(String, Vec<(Option<Entity>, u32)>)>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let (world, mut saved) = (capture.world(), Vec::new());
        let queues =
            world.feature::<BTreeMap<String, EventQueue>>().filter(|_| !capture.is_prefab());
        for (name, queue) in queues.into_iter().flatten() {
            if !queue.events.is_empty() && !is_transient(world, queue) {
                let blame =
                    move |error: Error| error.context(format_args!("a queued {name:?} event"));
                let events = queue
                    .events
                    .iter()
                    .map(|(source, data)| Ok((source.entity(), capture.payload(data, blame)?)));
                saved.push((name.clone(), events.collect::<Result<_>>()?));
            }
        }
        Ok(saved)
    }

    fn install(world: &mut World, saved: Self::Captured, arrival: &mut Arrival) {
        if arrival.is_prefab() {
            return;
        }
        let mut queues = std::mem::take(world.event_queues());
        for queue in queues.values_mut().filter(|queue| !is_transient(world, queue)) {
            arrival.panic.catch(|| queue.events.clear());
        }
        for (name, events) in saved {
            let restored = |(source, data): (Option<Entity>, _)| {
                Some((source.map_or(Scope::World, Scope::Entity), arrival.payload(data)?))
            };
            let queue = queues.entry(name).or_default();
            if !is_transient(world, queue) {
                queue.events.extend(events.into_iter().filter_map(restored));
            }
        }
        *world.event_queues() = queues;
    }
}

fn is_transient(world: &World, queue: &EventQueue) -> bool {
    let store = queue.ty.and_then(|ty| world.storage.store_of(ty));
    store.and_then(|it| world.meta.registry.get(it.id())).is_some_and(|entry| entry.is_transient)
}
