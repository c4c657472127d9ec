//! Listing callbacks, relations and holds, for tools.

use undangle_storage::{Entity, Site};

use crate::callbacks::{Token, Trigger};
use crate::scope::Scope;
use crate::ties::{OnTargetDeath, Relation};
use crate::world::World;

/// One timer, listener or task; see [`World::callbacks`], which has an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallbackInfo<'w> {
    /// Where it is in the list. A listing goes on from one past this.
    pub position: usize,
    /// The callback's token.
    pub token: Token,
    /// What it is.
    pub kind: CallbackKind,
    /// What it ends with.
    pub owner: Scope,
    /// What it listens to, unless that is any entity.
    pub source: Option<Scope>,
    /// What it listens for.
    pub event: Option<&'w str>,
    /// The name of what it runs.
    pub handler: Option<&'w str>,
    /// The line that made it.
    pub site: Site,
    /// The seconds of game time until it fires, not counting those for which its owner is unloaded.
    pub due_in: Option<f64>,
    /// The seconds between its firings.
    pub period: Option<f64>,
}

/// What a [`CallbackInfo`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallbackKind {
    /// A timer.
    Timer,
    /// A listener.
    Listener,
    /// A task, with what it waits for now.
    Task,
}

/// One of the calls in which a script's task waits; see [`World::waiting_calls`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaitingCall {
    /// The function that has made it, under the name that a migration knows it by.
    pub function: String,
    /// The file and the line, such as `ai.lua:12`.
    pub site: String,
}

impl WaitingCall {
    /// Describes a call that a function has made on a line of its script.
    pub fn new(function: String, script: &str, line: u32) -> Self {
        Self { function, site: format!("{script}:{line}") }
    }
}

/// # Inspecting ties and callbacks
impl World {
    /// Returns the timers, listeners and tasks from a position on, which at first is 0. A listing
    /// can pause while the world changes, and still meets each that stays exactly once.
    ///
    /// ```
    /// # use undangle::{prelude::*, inspect::CallbackKind};
    /// # let mut world = World::new();
    /// let bomb = world.spawn(());
    /// world.after(bomb, 3.0, move |world| world.despawn(bomb))?;
    /// let fuse = world.callbacks(0).find(|it| it.owner == Scope::Entity(bomb)).unwrap();
    /// assert_eq!((fuse.kind, fuse.due_in), (CallbackKind::Timer, Some(3.0)));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn callbacks(&self, from: usize) -> impl Iterator<Item = CallbackInfo<'_>> {
        self.callbacks.records.iter_from(from).filter_map(|(token, _)| self.callback_info(token))
    }

    /// Describes a callback, unless it has ended, is a hook or is a part of a task.
    pub(super) fn callback_info(&self, token: Token) -> Option<CallbackInfo<'_>> {
        let slab = &self.callbacks.records;
        let record = slab.get(token)?;
        let (kind, triggers) = match &record.trigger {
            Trigger::Hook(..) => return None,
            _ if record.action.is_wait() => return None,
            Trigger::Timer(_) => (CallbackKind::Timer, [Some(token), None]),
            Trigger::Listener(_) => (CallbackKind::Listener, [Some(token), None]),
            Trigger::Task(waits) => (CallbackKind::Task, **waits),
        };
        let mut info = CallbackInfo {
            position: token.position as usize,
            token,
            kind,
            owner: record.owner,
            source: None,
            event: None,
            handler: record.action.handler().map(|name| &**name),
            site: record.site,
            due_in: self.remaining(token),
            period: None,
        };
        for trigger in triggers.into_iter().flatten().filter_map(|it| slab.get(it)) {
            add_trigger(&mut info, &trigger.trigger);
        }
        Some(info)
    }

    /// The calls in which a script's task waits, from the innermost. There are none for a task that
    /// is running, has yet to start or is written in Rust, nor for any other callback.
    pub fn waiting_calls(&self, task: Token) -> Vec<WaitingCall> {
        let script = self.callbacks.records.get(task).and_then(|record| record.action.script());
        let Some(script) = script else { return Vec::new() };
        self.viewers().find_map(|(_, mut it)| it.waiting_calls(&*script)).unwrap_or_default()
    }

    /// Returns each relation, with its name and its policy, in the order defined.
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// # let mut world = World::new();
    /// let targets = world.define_relation("Targets", OnTargetDeath::Unlink)?;
    /// assert!(world.relations().eq([(targets, "Targets", OnTargetDeath::Unlink)]));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn relations(&self) -> impl Iterator<Item = (Relation, &str, OnTargetDeath)> {
        self.meta.links.list()
    }

    /// Returns what an entity, or the world, [holds](Self::hold). A dead entity holds nothing.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (sprite, texture) = (world.spawn(()), world.spawn(()));
    /// world.hold(sprite, texture)?;
    /// assert_eq!(Vec::from_iter(world.holds(sprite)), [texture]);
    /// assert_eq!(Vec::from_iter(world.held_by(texture)), [Scope::Entity(sprite)]);
    /// assert!(world.is_shared(texture) && !world.is_shared(sprite));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn holds(&self, holder: impl Into<Scope>) -> impl Iterator<Item = Entity> {
        let holder = holder.into();
        let of_world = (holder == Scope::World).then_some(&self.holds.shared);
        let of_world =
            of_world.into_iter().flatten().filter_map(|(it, how)| how.by_world.then_some(it));
        let entity = holder.entity().filter(|&entity| self.storage.exists(entity));
        of_world.chain(entity.into_iter().flat_map(|it| self.holds.graph.targets(it)))
    }

    /// Returns who holds an entity. [`Strong`](crate::Strong)s are not listed.
    /// [`holds`](Self::holds) has an example.
    pub fn held_by(&self, target: Entity) -> impl Iterator<Item = Scope> {
        let holds = &self.holds;
        holds.shared.get(target).into_iter().flat_map(move |sharing| {
            let world = sharing.by_world.then_some(Scope::World);
            world.into_iter().chain(holds.graph.sources(target).map(Scope::Entity))
        })
    }

    /// Says whether an entity has ever been held, and so lives only while a root reaches it.
    /// [`holds`](Self::holds) has an example.
    pub fn is_shared(&self, entity: Entity) -> bool {
        self.holds.shared.contains_key(entity)
    }
}

fn add_trigger<'w>(info: &mut CallbackInfo<'w>, trigger: &'w Trigger) {
    match trigger {
        Trigger::Timer(timer) => {
            info.period = timer.repeat.as_ref().map(|repeat| repeat.period);
        }
        Trigger::Listener(listener) => {
            (info.source, info.event) = (listener.source.scope(), Some(&*listener.event));
        }
        Trigger::Hook(..) | Trigger::Task(_) => {}
    }
}
