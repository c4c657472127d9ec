//! Listing callbacks, relations and holds, for tools.

use super::records::Kind;
use super::{Payload, Relation, Scope, Token};
use crate::site::Site;
use crate::{Entity, Error, ErrorKind, OnTargetDeath, Result, World};

/// One timer, listener or task; see [`World::callbacks`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallbackInfo<'w> {
    /// Where it is in the list. A listing goes on from one past this.
    pub position: usize,
    /// Its token.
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

/// # Inspecting ties and callbacks
impl World {
    /// The timers, listeners and tasks from a position on, which at first is 0. A listing can pause
    /// while the world changes, and still meets each that stays exactly once.
    pub fn callbacks(&self, from: usize) -> impl Iterator<Item = CallbackInfo<'_>> {
        let slab = &self.lifetimes.records.slab;
        slab.iter_from(from).filter_map(move |(token, record)| {
            let (kind, triggers) = match &record.kind {
                Kind::Hook(_) => return None,
                wait if wait.waiting_task().is_some() => return None,
                Kind::Timer(_) => (CallbackKind::Timer, [Some(token), None]),
                Kind::Listener(_) => (CallbackKind::Listener, [Some(token), None]),
                Kind::Task(task) => (CallbackKind::Task, task.waits),
            };
            let mut info = CallbackInfo {
                position: token.position as usize,
                token,
                kind,
                owner: record.owner,
                source: None,
                event: None,
                handler: record.kind.handler().map(|name| &**name),
                site: record.site,
                due_in: None,
                period: None,
            };
            for trigger in triggers.into_iter().flatten().filter_map(|it| slab.get(it)) {
                self.add_trigger(&mut info, &trigger.kind);
            }
            Some(info)
        })
    }

    fn add_trigger<'w>(&self, info: &mut CallbackInfo<'w>, trigger: &'w Kind) {
        match trigger {
            Kind::Timer(timer) => {
                let paused = info.owner.entity().and_then(|owner| self.paused_since(owner));
                info.due_in = Some((timer.due - paused.unwrap_or(self.time())).max(0.0));
                info.period = timer.repeat.as_ref().map(|repeat| repeat.period);
            }
            Kind::Listener(listener) => {
                (info.source, info.event) = (listener.source, Some(&*listener.event));
            }
            Kind::Hook(_) | Kind::Task(_) => {}
        }
    }

    pub(crate) fn callback_data(&self, token: Token) -> Result<Option<&dyn Payload>> {
        let record = self.lifetimes.records.slab.get(token);
        let record =
            record.ok_or_else(|| Error::new(ErrorKind::Missing, "the callback has ended"))?;
        Ok(record.kind.data().map(|data| &**data))
    }

    /// Each relation, with its name and its policy, in the order defined.
    pub fn relations(&self) -> impl Iterator<Item = (Relation, &str, OnTargetDeath)> {
        self.lifetimes.relations.list()
    }

    /// What an entity, or the world, [holds](Self::hold). A dead entity holds nothing.
    pub fn holds(&self, holder: impl Into<Scope>) -> impl Iterator<Item = Entity> {
        let holder = holder.into();
        let of_world = (holder == Scope::World).then(|| self.shared_entities());
        let of_world = of_world.into_iter().flatten().filter_map(|(it, held)| held.then_some(it));
        let entity = holder.entity().filter(|&entity| self.exists(entity));
        of_world.chain(entity.into_iter().flat_map(|it| self.lifetimes.holds.graph.targets(it)))
    }

    /// Who holds an entity. [`Strong`](crate::Strong)s are not listed.
    pub fn held_by(&self, target: Entity) -> impl Iterator<Item = Scope> {
        let holds = &self.lifetimes.holds;
        holds.shared.get(target).into_iter().flat_map(move |sharing| {
            let world = sharing.by_world.then_some(Scope::World);
            world.into_iter().chain(holds.graph.sources(target).map(Scope::Entity))
        })
    }

    /// Whether an entity has ever been held, and so lives only while a root reaches it.
    pub fn is_shared(&self, entity: Entity) -> bool {
        self.lifetimes.holds.shared.contains_key(entity)
    }
}
