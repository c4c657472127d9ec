//! Who is to be called when: timers, listeners, hooks and tasks as records with an owner.
//!
//! A record has a trigger, which this module keeps track of, and an action of any type `A`, which it
//! never runs; `world::callbacks` does. An action can do anything to the world, so only handles and
//! tokens are kept across one.

mod due_queue;
mod hooks;
mod listeners;
mod owned;
mod slab;
mod timers;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle_storage::{ComponentId, Entity, Site};

pub use self::hooks::Cause;
use self::hooks::Hooks;
pub(crate) use self::hooks::{Components, Instance, Moment};
use self::listeners::Listeners;
pub(crate) use self::listeners::{DESPAWN, Listener, Source};
use self::owned::{Owned, Siblings};
use self::slab::Slab;
pub use self::slab::Token;
use self::timers::Timers;
pub(crate) use self::timers::{Firing, Repeat, TOLERANCE, Timer};
use crate::code::Code;
use crate::scope::Scope;
use crate::side_table::{Despawning, SideTable};

/// The callbacks of one world.
///
/// Invariant: an entity lists the records that it owns, and is alive unless they are paused.
/// The world never ends, so it needs no list.
pub(crate) struct Callbacks<A> {
    pub(crate) records: Slab<Record<A>>,
    owned: Owned,
    timers: Timers,
    pub(crate) listeners: Listeners,
    pub(crate) hooks: Hooks,
    /// Leads from the token that a game has kept to the callback that a restore or a rollback has
    /// brought back for it.
    renewed: FxHashMap<Token, Token>,
    /// The records that have ended and are still to be dropped, which may run a user's code.
    pub(crate) ended: Vec<Record<A>>,
    /// How many timers and tasks are not paused.
    running_count: usize,
}

/// One timer, listener, hook or task.
pub(crate) struct Record<A> {
    pub(crate) owner: Scope,
    /// Where it was made, for the report if it fails.
    pub(crate) site: Site,
    /// `None` if it is part of the game's state.
    pub(crate) code: Option<Code>,
    /// Whether its owner is unloaded.
    pub(crate) is_paused: bool,
    siblings: Siblings,
    pub(crate) trigger: Trigger,
    pub(crate) action: A,
}

/// What sets a record's action off.
pub(crate) enum Trigger {
    Timer(Timer),
    Listener(Box<Listener>),
    Hook(ComponentId, Moment),
    /// The timer or the listener that it waits for, or both.
    Task(Box<Waits>),
}

/// The records that wake a task. They end with it.
pub(crate) type Waits = [Option<Token>; 2];

/// Who makes a record, and for whom.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    pub(crate) owner: Scope,
    pub(crate) site: Site,
    pub(crate) code: Option<Code>,
    pub(crate) is_paused: bool,
}

impl<A> Record<A> {
    /// Whether it keeps a game from being idle.
    fn is_running(&self) -> bool {
        !self.is_paused && matches!(self.trigger, Trigger::Timer(_) | Trigger::Task(_))
    }

    /// The origin of another record with the same owner, as a task's waits have.
    pub(crate) fn origin(&self) -> Origin {
        Origin { owner: self.owner, site: self.site, code: self.code, is_paused: self.is_paused }
    }
}

impl<A> Callbacks<A> {
    /// An empty table. `world` numbers the world, so that another one's tokens are refused.
    pub(crate) fn new(world: u64) -> Self {
        /// Leaves each world 2^44 serials of its own before they meet those of the next.
        const WORLD_SHIFT: u32 = 44;
        Self {
            records: Slab::new((world << WORLD_SHIFT) % (1 << 63)),
            owned: Owned::default(),
            timers: Timers::default(),
            listeners: Listeners::default(),
            hooks: Hooks::default(),
            renewed: FxHashMap::default(),
            ended: Vec::new(),
            running_count: 0,
        }
    }

    /// The token of the record that `token` stands for now.
    pub(crate) fn current(&self, token: Token) -> Token {
        self.renewed.get(&token).copied().unwrap_or(token)
    }

    /// Has a token that a game may have kept stand for another record.
    pub(crate) fn renew(&mut self, kept: Token, now: Token) {
        if self.renewed.len() > 2 * self.records.len() {
            self.renewed.retain(|_, now| self.records.contains(*now));
        }
        self.renewed.insert(kept, now);
    }

    /// Each token that stands for another, with that one.
    pub(crate) fn renewals(&self) -> impl Iterator<Item = (Token, Token)> {
        self.renewed.iter().map(|(&kept, &now)| (kept, now))
    }

    /// The listeners or hooks that are set off together with a record, itself included.
    fn peers(&self, record: &Record<A>) -> &[Token] {
        match &record.trigger {
            Trigger::Listener(listener) => self.listeners.tokens(listener.source, &listener.event),
            Trigger::Hook(component, moment) => self.hooks.tokens(*component, *moment),
            Trigger::Timer(_) | Trigger::Task(_) => &[],
        }
    }

    /// For each listener or hook that is state: how many that are code are called after it, unless
    /// there are none.
    pub(crate) fn code_after(&self) -> FxHashMap<Token, u32> {
        let (mut counts, mut lists) = (FxHashMap::default(), FxHashSet::default());
        let with_code =
            self.records.iter().filter(|(_, it)| it.code.is_some()).map(|(_, it)| self.peers(it));
        for peers in with_code.filter(|peers| lists.insert(peers.as_ptr())) {
            let mut later = 0;
            for &token in peers.iter().rev() {
                match self.records.get(token).map(|it| it.code) {
                    Some(Some(_)) => later += 1,
                    Some(None) if later > 0 => {
                        counts.insert(token, later);
                    }
                    _ => {}
                }
            }
        }
        counts
    }

    /// Has the listener or hook that was added last called before so many that are code.
    pub(crate) fn move_before_code(&mut self, token: Token, count: u32) {
        let list = match self.records.get(token).map(|it| &it.trigger) {
            Some(Trigger::Listener(listener)) => self.listeners.list_mut(listener),
            Some(Trigger::Hook(component, moment)) => {
                Some(self.hooks.list_mut(*component, *moment))
            }
            _ => None,
        };
        let is_code = |other| self.records.get(other).map(|it| it.code.is_some());
        if let Some(list) = list {
            list.move_last_ahead(count, is_code);
        }
    }

    /// The records of an entity, in the order made.
    pub(crate) fn owned_by(&self, owner: Entity) -> impl Iterator<Item = Token> {
        self.owned.tokens(&self.records, owner)
    }

    /// Whether any timer or task can still run.
    pub(crate) fn is_any_running(&self) -> bool {
        self.running_count > 0
    }

    /// Adds a record, whose owner the caller has marked. The action is large, so it is made in its place.
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        origin: Origin,
        trigger: Trigger,
        action: impl FnOnce() -> A,
    ) -> Token {
        let Origin { owner, site, code, is_paused } = origin;
        self.running_count +=
            usize::from(!is_paused && matches!(trigger, Trigger::Timer(_) | Trigger::Task(_)));
        let token = self.records.insert_with(move || Record {
            owner,
            site,
            code,
            is_paused,
            siblings: Siblings::default(),
            trigger,
            action: action(),
        });
        if let Scope::Entity(owner) = owner {
            self.owned.push(&mut self.records, owner, token);
        }
        token
    }

    /// Takes a record out of every table. The caller drops it.
    #[inline(always)]
    pub(crate) fn end(&mut self, token: Token) -> Option<Record<A>> {
        let record = self.records.remove(token)?;
        self.running_count -= usize::from(record.is_running());
        self.owned.remove(&mut self.records, token, &record);
        match &record.trigger {
            Trigger::Timer(_) => self.timers.note_ended(&self.records),
            Trigger::Listener(listener) => self.listeners.note_ended(listener, &self.records),
            Trigger::Hook(component, moment) => {
                self.hooks.note_ended(*component, *moment, &self.records)
            }
            Trigger::Task(waits) => self.end_waits(**waits),
        }
        Some(record)
    }

    /// Ends what a task has waited for.
    pub(crate) fn end_waits(&mut self, waits: Waits) {
        for token in waits.into_iter().flatten() {
            self.end(token);
        }
    }

    /// Ends a record, and leaves it in `ended`.
    pub(crate) fn end_later(&mut self, token: Token) {
        let record = self.end(token);
        self.ended.extend(record);
    }

    /// Ends all that an entity owns, and leaves it in `ended`.
    #[inline]
    pub(crate) fn end_owned(&mut self, owner: Entity) {
        while let Some(token) = self.owned.first(&self.records, owner) {
            self.end_later(token);
        }
    }

    /// Pauses all that an entity owns. With `Some` it lets that go on, after a pause of so many seconds.
    pub(crate) fn set_paused(&mut self, owner: Entity, resume_after: Option<f64>) {
        for token in self.owned_by(owner).collect::<Vec<_>>() {
            let Some(record) = self.records.get_mut(token) else { continue };
            self.running_count -= usize::from(record.is_running());
            record.is_paused = resume_after.is_none();
            self.running_count += usize::from(record.is_running());
            if let (Trigger::Timer(timer), Some(seconds)) = (&mut record.trigger, resume_after) {
                self.timers.resume(token, timer, seconds);
            }
        }
    }

    /// Panics if the lists of records disagree with the records.
    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self) {
        for (token, record) in self.records.iter() {
            if let Some(owner) = record.owner.entity() {
                assert!(self.owned_by(owner).any(|owned| owned == token));
                assert!(self.owned_by(owner).is_sorted_by_key(|token| token.serial));
            }
            if let Trigger::Listener(listener) = &record.trigger {
                assert!(self.listeners.tokens(listener.source, &listener.event).contains(&token));
            }
        }
        assert_eq!(
            self.records.iter().filter(|(_, it)| it.is_running()).count(),
            self.running_count
        );
        self.timers.check(&self.records);
    }
}

impl<A: Send + Sync + 'static> SideTable for Callbacks<A> {
    fn on_despawn(&mut self, entity: Entity, _: &mut Despawning) {
        self.end_owned(entity);
        self.end_listeners_on(entity);
    }

    fn on_recreate(&mut self, entity: Entity) {
        self.end_owned(entity);
    }

    /// Ends the records that are state. Those that are code stay.
    fn clear(&mut self) {
        let state = self.records.iter().filter(|(_, record)| record.code.is_none());
        let mut tokens: Vec<Token> = state.map(|(token, _)| token).collect();
        tokens.sort_unstable_by_key(|token| token.serial);
        tokens.into_iter().for_each(|token| self.end_later(token));
        self.renewed.retain(|_, now| self.records.contains(*now));
    }
}
