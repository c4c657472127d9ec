//! Despawning, with everything that follows from it.
//!
//! An entity is queued first, with its whole subtree, and is *dying* until its turn comes. One queue
//! serves every despawn, so one in a listener joins those that are running, and nothing recurses.
//!
//! Invariant: the children of a dying entity are dying, and ahead of it in the queue. That is why
//! a dying entity can neither gain a child nor change its parent.

use std::collections::VecDeque;

use undangle_storage::{Entity, Error, ErrorKind, HeldPanic, Owned, Result, Site};

use super::World;
use crate::history::{Death, DeathCause};
use crate::phase::{Act, Phase};
use crate::side_table::TableBit;

/// How many entities more than there were at its start one despawn may announce. Past that, its
/// callbacks are feeding it with new ones, and would never stop.
const MAX_GROWTH: usize = 1_000_000;

/// The entities that are dying.
#[derive(Default)]
pub(super) struct Queue {
    /// The entities of each of `subtrees` in turn, each run ending with its top.
    entities: VecDeque<Entity>,
    subtrees: VecDeque<Subtree>,
    /// The entity that is being [taken](World::take), with its values once it has died.
    pub(super) taken: Option<(Entity, Vec<Owned>)>,
}

/// The end of one subtree.
#[derive(Clone, Copy)]
struct Subtree {
    top: Entity,
    cause: DeathCause,
    site: Option<Site>,
}

/// # Despawning
impl World {
    /// Ends an entity and its whole subtree. From now on every reference to them fails, and says
    /// that they were despawned by the line that made this call.
    ///
    /// Children go first. For each entity its [`Despawn`](crate::Despawn) listeners run, then its
    /// remove hooks, and then its components drop. A despawn from inside one of those joins the
    /// running one: it returns at once, and its entity is [dying](Self::is_dying) until its turn.
    ///
    /// ```
    /// # use undangle::{prelude::*, ErrorKind};
    /// # let mut world = World::new();
    /// let (knight, sword, squire) = (world.spawn(()), world.spawn(()), world.spawn(()));
    /// world.set_parent(sword, knight)?;
    /// world.despawn(knight)?;
    /// assert!(!world.is_alive(sword) && world.is_alive(squire));
    /// assert_eq!(world.despawn(knight).unwrap_err().kind(), ErrorKind::Dead);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        self.despawn_at(entity, Site::caller())
    }

    /// Works like [`despawn`](Self::despawn), on behalf of another line, such as a script's.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle::dynamic::Site;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// world.despawn_at(orc, Site::script("traps.lua", 12))?;
    /// assert!(world.ensure_alive(orc).unwrap_err().reason().contains("at traps.lua:12"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn despawn_at(&mut self, entity: Entity, site: Site) -> Result<()> {
        if !self.can_skip_despawn_queue(entity) {
            return self.despawn_by_queue(entity, site);
        }
        let mut panic = HeldPanic::default();
        self.end_entity(entity, DeathCause::Despawned, Some(site), &mut panic);
        panic.resume();
        Ok(())
    }

    #[inline(never)]
    fn despawn_by_queue(&mut self, entity: Entity, site: Site) -> Result<()> {
        let allowed =
            self.ensure_not_dying(entity).and_then(|()| self.phases.check(Act::ChangeEntities));
        allowed.map_err(|error| error.context("cannot despawn"))?;
        self.despawn_all([entity], site);
        self.finish_call();
        Ok(())
    }

    /// Despawns every entity, also those of unloaded levels. No handle comes back to life. Resources,
    /// systems and what the world itself owns stay, and so does whatever listeners spawn meanwhile.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Asteroid;
    /// struct HighScore(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(HighScore(900));
    /// world.spawn_batch([(Asteroid,), (Asteroid,)]);
    /// assert_eq!(world.len(), 2);
    ///
    /// world.clear();
    /// assert!(world.is_empty());
    /// assert_eq!(world.resource::<HighScore>()?.0, 900);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn clear(&mut self) {
        if let Err(error) = self.phases.check(Act::ChangeEntities) {
            return self.report(error.context("cannot clear"));
        }
        let tops = self.storage.entities().filter(|&it| self.meta.hierarchy.parent(it).is_none());
        let tops: Vec<Entity> = tops.chain(self.meta.levels.unloaded_roots()).collect();
        self.despawn_all(tops, Site::caller());
        self.finish_call();
    }

    /// Despawns entities that are alive or on the shelf, with their subtrees.
    pub(crate) fn despawn_all(&mut self, tops: impl IntoIterator<Item = Entity>, site: Site) {
        for top in tops {
            self.queue_despawn(top, DeathCause::Despawned, Some(site));
        }
        self.run_despawns();
    }

    /// Says whether an entity has been despawned but is still alive, because listeners or hooks are
    /// running. It can be read, but not despawned, reparented or added to.
    ///
    /// ```
    /// # use undangle::{prelude::*, Despawn};
    /// struct Corpse;
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn(());
    /// world.on(orc, move |world, _: &Despawn| {
    ///     assert!(world.is_dying(orc) && world.is_alive(orc));
    ///     world.spawn((Corpse,));
    /// })?;
    /// world.despawn(orc)?;
    /// assert_eq!(world.query::<&Corpse>().count(), 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[inline]
    pub fn is_dying(&self, entity: Entity) -> bool {
        self.marks.of(entity).has(TableBit::DYING) && self.is_alive(entity)
    }

    /// Whether an entity may die now, with nothing to follow from that and nobody to hear of it.
    #[inline(always)]
    fn can_skip_despawn_queue(&self, entity: Entity) -> bool {
        self.is_alive(entity)
            && self.phases.no_entity_is_changing()
            && self.marks.of(entity).is_empty()
            && !self.callbacks.listeners.hear_every_despawn()
            && (self.callbacks.hooks.are_unused() || self.hooked(entity).is_empty())
    }

    /// Queues a subtree, children first, without the parts of it that are dying already.
    pub(super) fn queue_despawn(&mut self, top: Entity, cause: DeathCause, site: Option<Site>) {
        let (tree, marks, queue) = (&self.meta.hierarchy, &mut self.marks, &mut self.despawns);
        if marks.of(top).has(TableBit::DYING) {
            return;
        }
        queue.subtrees.push_back(Subtree { top, cause, site });
        let mut current = top;
        loop {
            while !marks.of(current).has(TableBit::DYING)
                && let Some(child) = tree.first_child(current)
            {
                current = child;
            }
            // Up from here, until there is a sibling to go down into.
            loop {
                if !marks.of(current).has(TableBit::DYING) {
                    marks.set(current, TableBit::DYING);
                    queue.entities.push_back(current);
                }
                if current == top {
                    return;
                }
                if let Some(sibling) = tree.next_sibling(current) {
                    current = sibling;
                    break;
                }
                current = tree.parent(current).expect("it is below the top");
            }
        }
    }

    /// Works off the queue, and returns how many died; `None` if a despawn further out is doing that.
    pub(super) fn run_despawns(&mut self) -> Option<usize> {
        const KEPT_CAPACITY: usize = 1024;
        if self.phases.is_in(Phase::Despawn) {
            return None;
        }
        let (outer, mut panic) = (self.phases.enter(Phase::Despawn), HeldPanic::default());
        let (limit, mut deaths) = (self.len() + self.storage.shelved().len() + MAX_GROWTH, 0);
        while let Some(Subtree { top, cause, site }) = self.despawns.subtrees.pop_front() {
            self.storage.prefetch_rows(self.despawns.entities.iter().copied());
            while let Some(dying) = self.despawns.entities.pop_front() {
                deaths += 1;
                let cause = if dying == top { cause } else { DeathCause::WithAncestor(top) };
                self.despawn_queued(dying, cause, site, deaths <= limit, &mut panic);
                if dying == top {
                    break;
                }
            }
        }
        self.phases.leave(outer);
        if deaths > KEPT_CAPACITY {
            self.despawns.entities.shrink_to(KEPT_CAPACITY);
            self.despawns.subtrees.shrink_to(KEPT_CAPACITY);
        }
        if deaths > limit {
            let reason = format_args!(
                "the callbacks of one despawn may spawn and despawn at most {MAX_GROWTH} entities"
            );
            self.report(Error::new(ErrorKind::Limit, reason));
        }
        panic.resume();
        Some(deaths)
    }

    /// The steps of one entity's death, in their order. No callback runs unless it `runs_callbacks`.
    #[inline(always)]
    fn despawn_queued(
        &mut self,
        dying: Entity,
        cause: DeathCause,
        site: Option<Site>,
        runs_callbacks: bool,
        panic: &mut HeldPanic,
    ) {
        if runs_callbacks {
            self.emit_despawn(dying, panic);
            self.run_despawn_hooks(dying, panic);
        }
        self.meta.hierarchy.detach(dying);
        let is_in_tables = self.marks.of(dying).is_in_tables();
        if is_in_tables {
            self.leave_tables_and_queue_dependants(dying, site, panic);
        }
        self.marks.clear(dying);
        self.move_values_out_if_taken(dying);
        self.end_entity(dying, cause, site, panic);
        if is_in_tables {
            self.dispose_of_ended_callbacks(runs_callbacks, panic);
        }
    }

    #[inline]
    fn move_values_out_if_taken(&mut self, dying: Entity) {
        if let Some((_, values)) = self.despawns.taken.as_mut().filter(|(it, _)| *it == dying) {
            values.extend(self.storage.take_values(dying));
        }
    }

    /// Takes a dying entity out of the side tables, and queues those that depend on it.
    #[inline(never)]
    fn leave_tables_and_queue_dependants(
        &mut self,
        dying: Entity,
        site: Option<Site>,
        panic: &mut HeldPanic,
    ) {
        for (dependant, cause) in self.leave_side_tables(dying, None, panic).dependants {
            if self.storage.exists(dependant) {
                self.queue_despawn(dependant, cause, site);
            }
        }
    }

    /// Ends an entity that nothing depends on any more, and drops its components.
    #[inline(always)]
    fn end_entity(
        &mut self,
        entity: Entity,
        cause: DeathCause,
        site: Option<Site>,
        panic: &mut HeldPanic,
    ) {
        self.remember_death(entity, cause, site);
        if self.extensions.is_empty() && !self.change_log.has_readers() && self.is_alive(entity) {
            self.storage.despawn(entity, panic);
        } else {
            self.remove_from_storage(entity, panic);
        }
    }

    /// Notes a death for errors to quote, and takes the entity's name there.
    #[inline(always)]
    pub(crate) fn remember_death(&mut self, entity: Entity, cause: DeathCause, site: Option<Site>) {
        let (name, uid) = (self.meta.names.take(entity), self.meta.ids.uid_if_known(entity));
        self.meta
            .history
            .current
            .note_death(Death { entity, uid, tick: self.tick(), cause, site }, name);
    }

    /// Ends an entity that is alive or on the shelf in storage, and tells extensions and the change log.
    #[inline(never)]
    pub(crate) fn remove_from_storage(&mut self, entity: Entity, panic: &mut HeldPanic) {
        if self.is_alive(entity) {
            let keys = self.keys_of(entity);
            self.storage.despawn(entity, panic);
            self.release_keys(entity, keys.iter().copied(), panic);
        } else if let Some(parts) = self.storage.despawn_shelved(entity) {
            self.discard_parts(entity, parts, panic);
        }
        self.change_log.touch(entity);
        self.tell_of_death(entity, panic);
    }
}
