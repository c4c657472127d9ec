//! Timers, listeners, hooks and tasks as records with an owner, and the one way that they end.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::hooks::Hook;
use super::listeners::{self, Listener};
use super::owned::{Owned, Siblings};
use super::slab::Slab;
use super::tasks::Task;
use super::timers::{self, Timer};
use super::{Payload, Scope, Token};
use crate::schedule::Code;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Entity, World};

/// Invariant: an entity lists the records that it owns, and is alive unless they are paused.
/// The world never ends, so it needs no list.
pub(super) struct Records {
    pub(super) slab: Slab<Record>,
    pub(super) owned: Owned,
    /// A snapshot's components may hold tokens. This leads from those to the callbacks that the last
    /// rollback has brought back.
    pub(super) renewed: FxHashMap<Token, Token>,
    pub(super) task_count: usize,
    /// How many timers and tasks are paused.
    pub(super) paused_count: usize,
}

pub(super) struct Record {
    pub(super) owner: Scope,
    /// Where it was made, for the report if it fails.
    pub(super) site: Site,
    /// `None` if it is part of the game's state.
    pub(super) code: Option<Code>,
    /// Whether its owner is unloaded.
    pub(super) is_paused: bool,
    pub(super) siblings: Siblings,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Timer(Timer),
    Listener(Listener),
    Hook(Hook),
    Task(Task),
}

impl Records {
    pub(super) fn new(world: u64) -> Self {
        /// Leaves each world 2^44 serials of its own before they meet those of the next.
        const WORLD_SHIFT: u32 = 44;
        let first_serial = (world << WORLD_SHIFT) % (1 << 63);
        Self {
            slab: Slab::new(first_serial),
            owned: Owned::default(),
            renewed: FxHashMap::default(),
            task_count: 0,
            paused_count: 0,
        }
    }

    #[inline]
    fn first_owned(&self, owner: Entity) -> Option<Token> {
        self.owned.first(&self.slab, owner)
    }

    /// In the order made.
    pub(super) fn owned_by(&self, owner: Entity) -> impl Iterator<Item = Token> {
        self.owned.tokens(&self.slab, owner)
    }

    fn current(&self, token: Token) -> Token {
        self.renewed.get(&token).copied().unwrap_or(token)
    }
}

impl Kind {
    /// The name of what it runs, if it has one.
    pub(super) fn handler(&self) -> Option<&Arc<str>> {
        match self {
            Self::Timer(Timer { action: timers::Action::Callback(target, _), .. })
            | Self::Listener(Listener { action: listeners::Action::Callback(target), .. }) => {
                target.name()
            }
            Self::Task(task) => task.origin.as_deref().map(|origin| &origin.handler),
            _ => None,
        }
    }

    /// What a timer or a named task has been given to run with.
    pub(super) fn data(&self) -> Option<&Arc<dyn Payload>> {
        match self {
            Self::Timer(timer) => timer.action.data(),
            Self::Task(task) => task.origin.as_ref().map(|origin| &origin.data),
            Self::Listener(_) | Self::Hook(_) => None,
        }
    }

    pub(super) fn keeps_game_going(&self) -> bool {
        matches!(self, Self::Timer(_) | Self::Task(_))
    }

    /// The task that it wakes, if it is one of a task's waits.
    pub(super) fn waiting_task(&self) -> Option<Token> {
        match *self {
            Self::Timer(Timer { action: timers::Action::Wake(task, _), .. })
            | Self::Listener(Listener { action: listeners::Action::Wake(task), .. }) => Some(task),
            _ => None,
        }
    }
}

/// # Tokens
impl World {
    /// Whether a timer, listener, hook or task can still run. One that fires once is no longer
    /// active while it does.
    pub fn is_active(&self, token: Token) -> bool {
        self.lifetimes.records.slab.contains(self.lifetimes.records.current(token))
    }

    /// Ends a timer, listener, hook or task, drops what it captured, and says whether it was still
    /// active. It is safe with any token at any time, also from inside that very callback.
    pub fn cancel(&mut self, token: Token) -> bool {
        self.end_record(self.lifetimes.records.current(token)).is_some()
    }

    /// The owner has been entangled.
    pub(super) fn add_record(&mut self, owner: Scope, site: Site, kind: Kind) -> Token {
        self.add_record_with(owner, site, || kind)
    }

    /// The same for a timer, which is large and comes often: it is made in its place.
    #[inline(always)]
    pub(super) fn add_record_with(
        &mut self,
        owner: Scope,
        site: Site,
        kind: impl FnOnce() -> Kind,
    ) -> Token {
        let is_paused = owner.entity().is_some_and(|owner| !self.is_alive(owner));
        let siblings = Siblings::default();
        let record = || Record { owner, site, code: None, is_paused, siblings, kind: kind() };
        let token = self.lifetimes.records.slab.insert_with(record);

        let kind = &self.lifetimes.records.slab.get(token).expect("it is new").kind;
        let code = if owner == Scope::World { self.code_of(kind) } else { None };
        let (is_task, keeps_game_going) = (matches!(kind, Kind::Task(_)), kind.keeps_game_going());
        let Records { slab, owned, task_count, paused_count, .. } = &mut self.lifetimes.records;
        *paused_count += usize::from(is_paused && keeps_game_going);
        *task_count += usize::from(is_task);
        match owner {
            Scope::Entity(owner) => owned.push(slab, owner, token),
            Scope::World => slab.get_mut(token).expect("it is new").code = code,
        }
        token
    }

    /// For a record that the world is to own. A host has no top level to tell its set-up from its
    /// game by, so whatever it names is state.
    #[inline(always)]
    fn code_of(&self, kind: &Kind) -> Option<Code> {
        match (kind, kind.waiting_task()) {
            (Kind::Hook(_), _) => Some(self.defining_code()),
            (_, Some(task)) => self.lifetimes.records.slab.get(task)?.code,
            _ => self.running_code().filter(|&code| code != Code::HOST || kind.handler().is_none()),
        }
    }

    /// Takes a record out of every table. The caller drops it, which may run a user's code.
    #[inline(always)]
    pub(super) fn end_record(&mut self, token: Token) -> Option<Record> {
        let lifetimes = &mut self.lifetimes;
        let Records { slab, owned, task_count, paused_count, .. } = &mut lifetimes.records;
        let record = slab.remove(token)?;
        *paused_count -= usize::from(record.is_paused && record.kind.keeps_game_going());
        owned.remove(slab, token, &record);
        match &record.kind {
            Kind::Timer(_) => lifetimes.timers.note_ended(slab),
            Kind::Listener(listener) => lifetimes.listeners.note_ended(listener, slab),
            Kind::Hook(hook) => lifetimes.hooks.note_ended(hook, slab),
            Kind::Task(task) => {
                *task_count -= 1;
                lifetimes.tasks.due.extend(task.cleanup.clone().map(|it| (record.site, it)));
                self.end_waits(task.waits);
            }
        }
        Some(record)
    }

    /// Ends all that an entity owns, and gives the records to `ended`.
    #[inline]
    pub(super) fn end_owned(&mut self, owner: Entity, ended: &mut Vec<Record>) {
        while let Some(token) = self.lifetimes.records.first_owned(owner) {
            ended.extend(self.end_record(token));
        }
    }

    pub(crate) fn cancel_owned(&mut self, owner: Entity, panic: &mut HeldPanic) {
        let mut ended = Vec::new();
        self.end_owned(owner, &mut ended);
        for record in ended {
            panic.catch(|| drop(record));
        }
    }

    pub(crate) fn record_count(&self) -> usize {
        self.lifetimes.records.slab.len()
    }

    pub(crate) fn has_timers_or_tasks(&self) -> bool {
        let records = &self.lifetimes.records;
        self.lifetimes.timers.len() + records.task_count > records.paused_count
    }

    /// Pauses all that an entity owns, as it is unloaded.
    pub(crate) fn pause_owned(&mut self, owner: Entity) {
        let tokens: Vec<Token> = self.lifetimes.records.owned_by(owner).collect();
        let Records { slab, paused_count, .. } = &mut self.lifetimes.records;
        for token in tokens {
            if let Some(record) = slab.get_mut(token) {
                record.is_paused = true;
                *paused_count += usize::from(record.kind.keeps_game_going());
            }
        }
    }

    /// Lets it go on, after a pause of so many seconds.
    pub(crate) fn resume_owned(&mut self, owner: Entity, seconds: f64) {
        let tokens: Vec<Token> = self.lifetimes.records.owned_by(owner).collect();
        let Records { slab, paused_count, .. } = &mut self.lifetimes.records;
        for token in tokens {
            let Some(record) = slab.get_mut(token) else { continue };
            record.is_paused = false;
            *paused_count -= usize::from(record.kind.keeps_game_going());
            if let Kind::Timer(timer) = &mut record.kind {
                self.lifetimes.timers.resume(token, timer, seconds);
            }
        }
    }
}
