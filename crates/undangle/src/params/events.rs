//! Events and removals as parameters.

use std::fmt;
use std::marker::PhantomData;

use undangle_storage::{ChangeMark, Component, Descriptor, Entity, Result, Site};

use super::Fetch;
use crate::access::Declaration;
use crate::lender::Lender;
use crate::queues::{Reader, Topic};
use crate::scope::Scope;
use crate::world::{Effect, Event, EventReader, Output, World};

impl<E: Event> Fetch for EventReader<E> {
    type State = Self;
    type Item<'a> = Self;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.reads_event(E::NAME);
        declaration.own::<Self>(format_args!("the system's {:?} events", E::NAME))
    }

    fn subscribe(world: &mut World, reader: &Reader) {
        world.queue_of::<E>().subscribe(reader);
    }

    fn take(events: &mut Self, world: &mut World, reader: &Reader, output: &mut Output) {
        *events = world.read_events_as(reader, &mut output.errors);
    }

    fn fetch<'a>(events: &'a mut Self, _: &mut Lender<'a>) -> Result<Self> {
        Ok(std::mem::take(events))
    }
}

/// A system's [parameter](super::Param) that [emits](World::emit) events once the system has run.
/// [`EventReader`] has an example.
///
/// They come before the system's commands, so that an event on an entity that those despawn is heard.
/// From the first event on an entity that is still to be spawned, they come after.
pub struct EventWriter<'s, E>(&'s mut Vec<Written<E>>);

/// An event that is still to be emitted.
pub struct Written<E> {
    source: Scope,
    event: E,
    site: Site,
}

impl<E> EventWriter<'_, E> {
    /// Emits an event on the world. [`EventReader`] has an example.
    #[track_caller]
    pub fn write(&mut self, event: E) {
        self.emit(Scope::World, event);
    }

    /// Emits an event on an entity or on the world. If that is dead, it is reported.
    /// [`EventReader::read_with_sources`] has an example.
    #[track_caller]
    pub fn emit(&mut self, source: impl Into<Scope>, event: E) {
        self.0.push(Written { source: source.into(), event, site: Site::caller() });
    }
}

impl<E> fmt::Debug for EventWriter<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventWriter").field("len", &self.0.len()).finish()
    }
}

/// The effect that emits some events, if there are any.
fn emitting<E: Event>(events: Vec<Written<E>>) -> Option<Effect> {
    if events.is_empty() {
        return None;
    }
    Some(Box::new(|world| {
        for Written { source, event, site } in events {
            if let Err(error) = world.emit(source, event) {
                world.report(error.context(format_args!("skipped the event from {site}")));
            }
        }
    }))
}

impl<E: Event> Fetch for EventWriter<'_, E> {
    type State = Vec<Written<E>>;
    type Item<'a> = EventWriter<'a, E>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.writes_event(E::NAME);
        declaration
            .own::<EventWriter<'static, E>>(format_args!("the writer of {:?} events", E::NAME))
    }

    fn fetch<'a>(events: &'a mut Self::State, _: &mut Lender<'a>) -> Result<Self::Item<'a>> {
        Ok(EventWriter(events))
    }

    fn give_back(events: &mut Self::State, world: &mut World, _: ChangeMark, output: &mut Output) {
        let is_absent = |it: &Written<E>| it.source.entity().is_some_and(|it| !world.is_alive(it));
        let late = events.split_off(events.iter().position(is_absent).unwrap_or(events.len()));
        output.before_commands.extend(emitting(std::mem::take(events)));
        output.after_commands.extend(emitting(late));
    }
}

/// A system's [parameter](super::Param) with the entities that have lost a `T` since the system's last
/// turn, as [`World::read_removed`] gives them.
///
/// ```
/// # use undangle::prelude::*;
/// struct Sprite;
/// struct Drawn(EntitySet);
///
/// fn erase(gone: Removed<Sprite>, mut drawn: ResMut<Drawn>) {
///     for entity in gone.read() {
///         drawn.0.remove(entity);
///     }
/// }
///
/// let mut world = World::new();
/// let ghost = world.spawn((Sprite,));
/// world.insert_resource(Drawn([ghost].into_iter().collect()));
/// world.add_system("erase", erase);
/// world.despawn(ghost)?;
/// world.step(0.1)?;
/// assert!(world.resource::<Drawn>()?.0.is_empty());
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Removed<T>(Vec<Entity>, PhantomData<fn() -> T>);

impl<T> Removed<T> {
    /// Returns the entities, in the order of the removals. [`Removed`] has an example.
    pub fn read(&self) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator {
        self.0.iter().copied()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> fmt::Debug for Removed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Component> Fetch for Removed<T> {
    type State = Vec<Entity>;
    type Item<'a> = Self;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.own::<Self>(format_args!("the system's removals of {}", Descriptor::of::<T>()))
    }

    fn subscribe(world: &mut World, reader: &Reader) {
        let component = world.component_id::<T>();
        world.queue(Topic::Removal(component)).subscribe(reader);
    }

    fn take(entities: &mut Vec<Entity>, world: &mut World, reader: &Reader, _: &mut Output) {
        let component = world.component_id::<T>();
        *entities = world.read_removed_as(reader, component);
    }

    fn fetch<'a>(entities: &'a mut Vec<Entity>, _: &mut Lender<'a>) -> Result<Self> {
        Ok(Self(std::mem::take(entities), PhantomData))
    }
}
