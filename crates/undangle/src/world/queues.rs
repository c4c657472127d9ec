//! Keeping events and removals for those who read them later, and reading them.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use undangle_storage::{Component, ComponentId, Entity, Error, ErrorKind, Result};

use super::callbacks::{Typed, convert};
use super::{Event, Payload, World};
use crate::callbacks::DESPAWN;
use crate::queues::{self, MOST_UNREAD, Reader, Topic};
use crate::scope::Scope;

/// The queues of a world. A removal has no data.
pub(crate) type Queues = queues::Queues<Option<Arc<dyn Payload>>, EventType>;
pub(crate) type Queue = queues::Queue<Option<Arc<dyn Payload>>, EventType>;

/// The Rust type that the events of one name are kept as.
#[derive(Clone, Copy)]
pub(crate) struct EventType {
    pub(crate) id: TypeId,
    convert: fn(&World, &dyn Payload) -> Result<Arc<dyn Payload>>,
}

/// The events of one type that one reader has not had yet: on any entity or on the world, from Rust or
/// from scripts, in the order emitted.
///
/// As a [system's parameter](crate::Param) it has those since the system's last turn, whether that
/// looks at them or not. So a system that its condition skips misses the events meanwhile.
///
/// ```
/// # use undangle::prelude::*;
/// #[derive(Event)]
/// struct Scored(u32);
///
/// struct Total(u32);
///
/// fn shoot(mut scores: EventWriter<Scored>) {
///     scores.write(Scored(3));
/// }
///
/// fn count(scores: EventReader<Scored>, mut total: ResMut<Total>) {
///     total.0 += scores.read().map(|scored| scored.0).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Total(0));
/// world.add_system("shoot", shoot);
/// world.add_system("count", count);
/// world.emit(Scope::World, Scored(1))?;
/// world.step(0.1)?;
/// assert_eq!(world.resource::<Total>()?.0, 4);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct EventReader<E>(Vec<(Scope, Arc<Typed<E>>)>);

impl<E> EventReader<E> {
    /// Returns the events. [`EventReader`] has an example.
    pub fn read(&self) -> impl DoubleEndedIterator<Item = &E> + ExactSizeIterator {
        self.read_with_sources().map(|(_, event)| event)
    }

    /// Returns the events, each with what it was emitted on. That may have died since.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Event)]
    /// struct Shot(u32);
    ///
    /// let mut world = World::new();
    /// let turret = world.spawn(());
    /// world.add_system("fire", move |mut shots: EventWriter<Shot>| shots.emit(turret, Shot(5)));
    /// world.add_system("listen", move |shots: EventReader<Shot>| {
    ///     assert!(!shots.is_empty() && shots.len() == 1);
    ///     let (source, shot) = shots.read_with_sources().next().unwrap();
    ///     assert_eq!((source.entity(), shot.0), (Some(turret), 5));
    /// });
    /// world.step(0.1)?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn read_with_sources(
        &self,
    ) -> impl DoubleEndedIterator<Item = (Scope, &E)> + ExactSizeIterator {
        self.0.iter().map(|(source, event)| (*source, &event.0))
    }

    /// Returns the number of events. [`read_with_sources`](Self::read_with_sources) has an example.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Says whether there are none. [`read_with_sources`](Self::read_with_sources) has an example.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<E> Default for EventReader<E> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<E: fmt::Debug> fmt::Debug for EventReader<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.read_with_sources()).finish()
    }
}

/// # Reading events and removals later
///
/// Each system is a reader of its own, and all the code outside systems is one more. A reader's first
/// call gives nothing and begins the keeping, so make it early, as in a system's `init`. What has not
/// been read is part of the game's state.
impl World {
    /// Returns the events of type `E` that the running system has not read yet.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Event)]
    /// struct Footstep;
    ///
    /// let mut world = World::new();
    /// assert!(world.read_events::<Footstep>().is_empty());
    /// world.emit(Scope::World, Footstep)?;
    /// assert_eq!(world.read_events::<Footstep>().len(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn read_events<E: Event>(&mut self) -> EventReader<E> {
        let mut errors = Vec::new();
        let events = self.read_events_as(&self.running_reader(), &mut errors);
        errors.into_iter().for_each(|error| self.report(error));
        events
    }

    /// As [`read_events`](Self::read_events), for an event's name, with the data in any form.
    #[cfg(feature = "reflect")]
    pub fn read_events_dynamic(&mut self, event: &str) -> Vec<(Scope, Arc<dyn Payload>)> {
        let reader = self.running_reader();
        let unread = self.queue(Topic::Event(event)).read(&reader);
        unread.into_iter().filter_map(|(source, data)| Some((source, data?))).collect()
    }

    /// Returns the entities that have lost a `T` since the running system last asked: by a removal,
    /// a despawn, a recreation or an unload. They may be dead, or have a `T` again.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Shield;
    ///
    /// let mut world = World::new();
    /// let knight = world.spawn((Shield,));
    /// assert_eq!(world.read_removed::<Shield>(), []);
    /// world.remove_one::<Shield>(knight)?;
    /// assert_eq!(world.read_removed::<Shield>(), [knight]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn read_removed<T: Component>(&mut self) -> Vec<Entity> {
        let component = self.component_id::<T>();
        self.read_removed_dynamic(component)
    }

    /// As [`read_removed`](Self::read_removed), by id.
    pub fn read_removed_dynamic(&mut self, component: ComponentId) -> Vec<Entity> {
        self.read_removed_as(&self.running_reader(), component)
    }

    /// From now on keeps each `E`, on any entity or on the world, for
    /// [`drain_events`](Self::drain_events). They pile up until drained, and are part of the
    /// game's state unless `E` is marked transient.
    ///
    /// ```
    /// # use undangle::{prelude::*, Despawn};
    /// let mut world = World::new();
    /// world.queue_events::<Despawn>();
    /// let orc = world.spawn(());
    /// world.despawn(orc)?;
    /// assert_eq!(world.drain_events()?, [(Scope::Entity(orc), Despawn)]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn queue_events<E: Event + Clone>(&mut self) {
        let queue = self.queue_of::<E>();
        queue.is_drained = true;
        queue.subscribe(&Reader::Drain);
    }

    /// Takes the events that have been queued, with their sources. Other readers still get them. If
    /// one from a save no longer fits `E`, it fails and takes only that one.
    /// [`queue_events`](Self::queue_events) has an example.
    pub fn drain_events<E: Event + Clone>(&mut self) -> Result<Vec<(Scope, E)>> {
        let Some(queue) = self.queues.get(Topic::Event(E::NAME)).filter(|queue| queue.is_drained)
        else {
            let reason =
                format_args!("{:?} events are not kept; call `queue_events` first", E::NAME);
            return Err(Error::new(ErrorKind::Missing, reason));
        };
        let mut events = Vec::new();
        let outcome = queue.unread(&Reader::Drain).try_for_each(|(source, data)| {
            events.push((*source, self.typed::<E>(data.clone())?.0.clone()));
            Ok(())
        });
        let queue = self.queue_of::<E>();
        match outcome {
            Ok(()) => queue.skip(&Reader::Drain),
            Err(_) => queue.remove_unread(&Reader::Drain, events.len()),
        }
        let cannot =
            |error: Error| error.context(format_args!("cannot drain {:?} events", E::NAME));
        outcome.map(|()| events).map_err(cannot)
    }

    /// The reader that the code which is running now is.
    pub(crate) fn running_reader(&self) -> Reader {
        let running = self.runs.system.and_then(|position| self.schedule.entries.get(position));
        running.map_or(Reader::Outside, |entry| Reader::System(entry.name.clone()))
    }

    /// Takes a reader's events. One from a save that no longer fits `E` is left out, with an error.
    pub(crate) fn read_events_as<E: Event>(
        &mut self,
        reader: &Reader,
        errors: &mut Vec<Error>,
    ) -> EventReader<E> {
        let mut events = Vec::new();
        for (source, data) in self.queue_of::<E>().read(reader) {
            match self.typed(data) {
                Ok(event) => events.push((source, event)),
                Err(error) => {
                    errors.push(error.context(format_args!("cannot read a {:?} event", E::NAME)))
                }
            }
        }
        EventReader(events)
    }

    pub(crate) fn read_removed_as(
        &mut self,
        reader: &Reader,
        component: ComponentId,
    ) -> Vec<Entity> {
        let unread = self.queue(Topic::Removal(component)).read(reader);
        unread.into_iter().filter_map(|(source, _)| source.entity()).collect()
    }

    /// A queued event as an `E`, which it has not been since a save or a script has brought it.
    fn typed<E: Event>(&self, data: Option<Arc<dyn Payload>>) -> Result<Arc<Typed<E>>> {
        let data = data.unwrap_or_else(|| Arc::new(()));
        let own = (data.clone() as Arc<dyn Any + Send + Sync>).downcast();
        own.or_else(|_| convert(self, &*data).map(|event| Arc::new(Typed(event))))
    }

    /// The queue of a topic, which is filled from now on if it has a reader.
    pub(crate) fn queue(&mut self, topic: Topic<'_>) -> &mut Queue {
        match topic {
            Topic::Event(DESPAWN) => self.callbacks.listeners.are_despawns_queued = true,
            Topic::Event(_) => {}
            Topic::Removal(component) => self.callbacks.hooks.queue_removals(component),
        }
        self.queues.entry(topic)
    }

    /// The same for an event, which is kept as an `E` whoever emits it.
    pub(crate) fn queue_of<E: Event>(&mut self) -> &mut Queue {
        let queue = self.queue(Topic::Event(E::NAME));
        queue.ty.get_or_insert(EventType {
            id: TypeId::of::<E>(),
            convert: |world, data| Ok(Arc::new(Typed(convert::<E>(world, data)?))),
        });
        queue
    }

    /// Keeps an event, if it has readers. Data that cannot be kept is reported, and is an error in
    /// strict mode.
    #[inline]
    pub(super) fn queue_event(
        &mut self,
        source: Scope,
        event: &str,
        data: &dyn Payload,
        shared: Option<&Arc<dyn Payload>>,
    ) -> Result<()> {
        let Some(ty) = self.queues.wanted(Topic::Event(event)).map(|queue| queue.ty) else {
            return Ok(());
        };
        match shared.cloned().map_or_else(|| self.copy_for_queue(ty, data), Ok) {
            Ok(data) => {
                let queue = self.queues.wanted(Topic::Event(event));
                if let Some(queue) = queue {
                    queue.entries.push_back((source, Some(data.clone())));
                }
                Ok(())
            }
            Err(error) => {
                let error =
                    error.context(format_args!("cannot keep a {event:?} event for its readers"));
                self.report(error.clone());
                if self.is_strict() { Err(error) } else { Ok(()) }
            }
        }
    }

    fn copy_for_queue(
        &mut self,
        ty: Option<EventType>,
        data: &dyn Payload,
    ) -> Result<Arc<dyn Payload>> {
        match ty {
            Some(ty) => (ty.convert)(self, data),
            #[cfg(feature = "reflect")]
            None => self.copy_event(data),
            #[cfg(not(feature = "reflect"))]
            None => Ok(Arc::new(())),
        }
    }

    /// Keeps the news that an entity is losing a component, if that has readers.
    pub(super) fn queue_removal(&mut self, entity: Entity, component: ComponentId) {
        if let Some(queue) = self.queues.wanted(Topic::Removal(component)) {
            queue.entries.push_back((entity.into(), None));
        }
    }

    /// Has a system whose turn has passed miss all that it has not read.
    pub(super) fn skip_unread(&mut self, position: usize) {
        if let Some(entry) =
            self.schedule.entries.get(position).filter(|_| !self.queues.are_unused())
        {
            let reader = Reader::System(entry.name.clone());
            self.queues.iter_mut().for_each(|(_, queue)| queue.skip(&reader));
        }
    }

    /// Drops what only systems that have gone would read, and what is past the limit.
    #[inline]
    pub(super) fn tidy_queues(&mut self) {
        if self.queues.are_unused() {
            return;
        }
        self.queues.retain_systems(|name| self.schedule.contains(name));
        let mut laggards = Vec::new();
        for (topic, queue) in self.queues.iter_mut() {
            laggards.extend(queue.limit().into_iter().map(|reader| (reader, describe(topic))));
        }
        for (reader, topic) in laggards {
            let who = match reader {
                Reader::System(name) => format!("the system {name:?}"),
                Reader::Outside | Reader::Drain => "the code outside systems".to_owned(),
            };
            let reason = format_args!(
                "{who} has left more than {MOST_UNREAD} {topic} unread, and misses the oldest"
            );
            self.report(Error::new(ErrorKind::Limit, reason));
        }
    }
}

fn describe(topic: Topic<'_>) -> String {
    match topic {
        Topic::Event(name) => format!("{name:?} events"),
        Topic::Removal(_) => "removals".to_owned(),
    }
}
