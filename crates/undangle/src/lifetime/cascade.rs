//! Despawning, with everything that follows from it.
//!
//! An entity is *doomed* first, with its whole subtree, and then dies when its turn comes. One
//! queue serves every doom, so a despawn in a listener joins the cascade that is running, and
//! nothing recurses.
//!
//! Invariant: the children of a doomed entity are doomed, and ahead of it in the queue. That is why
//! a dying entity can neither gain a child nor change its parent.

use std::collections::VecDeque;

use super::records::{Kind, Record};
use super::{Wake, listeners};
use crate::entity::grow_to;
use crate::site::Site;
use crate::unwind::HeldPanic;
use crate::{Entity, Error, ErrorKind, Result, World};

/// How many entities more than there were at its start a cascade may announce. Past that, its
/// callbacks are feeding it with new ones, and would never stop.
const MAX_GROWTH: usize = 1_000_000;

/// Why an entity dies.
#[derive(Clone, Copy)]
pub(crate) enum Fate {
    Despawned,
    WithAncestor(Entity),
    /// With the position of the relation.
    WithTarget(u32, Entity),
    Unheld,
    /// A save that lacks it has been restored.
    Restored,
}

#[derive(Default)]
pub(super) struct Cascade {
    /// By slot.
    standings: Vec<Standing>,
    /// The entities of each of `dooms` in turn, each run ending with its top.
    queue: VecDeque<Entity>,
    dooms: VecDeque<Doom>,
    is_running: bool,
}

#[derive(Clone, Copy, Default)]
struct Standing {
    bonds: Bonds,
    is_doomed: bool,
}

/// Which of this module's tables an entity may be in.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Bonds {
    /// None, so that its death concerns only storage.
    #[default]
    None,
    Hierarchy,
    Any,
}

/// The end of one subtree.
#[derive(Clone, Copy)]
struct Doom {
    top: Entity,
    fate: Fate,
    site: Option<Site>,
}

impl Cascade {
    #[inline]
    fn standing(&self, living: Entity) -> Standing {
        self.standings.get(living.index()).copied().unwrap_or_default()
    }

    #[inline]
    fn standing_mut(&mut self, living: Entity) -> &mut Standing {
        grow_to(&mut self.standings, living.index(), Standing::default)
    }

    #[inline]
    pub(super) fn entangle(&mut self, living: Entity) {
        self.standing_mut(living).bonds = Bonds::Any;
    }

    /// As [`entangle`](Self::entangle), for no table but the hierarchy.
    #[inline]
    pub(super) fn entangle_kin(&mut self, living: Entity) {
        let bonds = &mut self.standing_mut(living).bonds;
        *bonds = Bonds::Hierarchy.max(*bonds);
    }

    pub(super) fn loosen(&mut self, absent: Entity) {
        if self.is_entangled(absent) {
            *self.standing_mut(absent) = Standing::default();
        }
    }

    pub(super) fn is_unused(&self) -> bool {
        self.standings.is_empty()
    }

    #[inline]
    pub(super) fn is_doomed(&self, existing: Entity) -> bool {
        self.standing(existing).is_doomed
    }

    #[inline]
    pub(super) fn is_entangled(&self, living: Entity) -> bool {
        let Standing { bonds, is_doomed } = self.standing(living);
        bonds != Bonds::None || is_doomed
    }

    #[cfg(feature = "_testing")]
    pub(super) fn check(&self, living: &[Entity]) {
        let has_bonds = |standing: &Standing| standing.bonds != Bonds::None;
        let bound = living.iter().map(|&it| self.standing(it)).filter(has_bonds).count();
        assert_eq!(
            self.standings.iter().filter(|it| has_bonds(it)).count(),
            bound,
            "a dead entity is entangled"
        );
        let is_any_doomed = self.standings.iter().any(|standing| standing.is_doomed);
        assert!(
            self.is_running || (self.queue.is_empty() && self.dooms.is_empty() && !is_any_doomed)
        );
    }
}

/// # Despawning
impl World {
    /// Ends an entity and its whole subtree. From now on every reference to them fails, and says
    /// that they were despawned by the line that made this call.
    ///
    /// Children go first. For each entity its [`Despawn`](crate::Despawn) listeners run, then its
    /// remove hooks, and then its components drop. A despawn from inside one of those joins the
    /// running one: it returns at once, and its entity is [dying](Self::is_dying) until its turn.
    #[inline]
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        self.despawn_at(entity, Site::caller())
    }

    /// As [`despawn`](Self::despawn), on behalf of another line, such as a script's.
    pub fn despawn_at(&mut self, entity: Entity, site: Site) -> Result<()> {
        if !self.dies_quietly(entity) {
            return self.despawn_by_cascade(entity, site);
        }
        let mut panic = HeldPanic::default();
        self.bury(entity, Fate::Despawned, Some(site), &mut panic);
        panic.resume();
        Ok(())
    }

    #[inline(never)]
    fn despawn_by_cascade(&mut self, entity: Entity, site: Site) -> Result<()> {
        let allowed = self.ensure_not_dying(entity).and_then(|()| self.ensure_thawed());
        allowed.map_err(|error| error.context("cannot despawn"))?;
        self.doom(entity, Fate::Despawned, Some(site));
        self.finish_cascade();
        self.run_deferred();
        Ok(())
    }

    /// Despawns every entity, also those of unloaded levels. No handle comes back to life. Resources, systems and what the world
    /// itself owns stay, and so does whatever listeners spawn meanwhile.
    #[track_caller]
    pub fn clear(&mut self) {
        if let Err(error) = self.ensure_thawed() {
            return self.report(error.context("cannot clear"));
        }
        let tops = self.storage.entities().filter(|&it| self.lifetimes.tree.parent(it).is_none());
        self.despawn_all(tops.chain(self.levels.unloaded_roots()).collect(), Site::caller());
        self.run_deferred();
    }

    /// They are alive or unloaded.
    pub(crate) fn despawn_all(&mut self, tops: Vec<Entity>, site: Site) {
        for top in tops {
            self.doom(top, Fate::Despawned, Some(site));
        }
        self.finish_cascade();
    }

    /// Whether an entity has been despawned but is still alive, because listeners or hooks are
    /// running. It can be read, but not despawned, reparented or added to.
    #[inline]
    pub fn is_dying(&self, entity: Entity) -> bool {
        self.lifetimes.cascade.is_doomed(entity) && self.is_alive(entity)
    }

    /// Fails for an entity that is dying or not alive.
    #[inline]
    pub(crate) fn ensure_not_dying(&self, entity: Entity) -> Result<()> {
        self.ensure_alive(entity)?;
        if self.is_dying(entity) { Err(self.dying(entity)) } else { Ok(()) }
    }

    #[cold]
    fn dying(&self, entity: Entity) -> Error {
        let reason = format!("{} is being despawned", self.describe(entity));
        Error::new(ErrorKind::Dying, reason).about(entity)
    }

    #[inline(always)]
    pub(crate) fn is_in_cascade(&self) -> bool {
        self.lifetimes.cascade.is_running
    }

    /// Whether an entity may die now, with nothing to follow from that and nobody to hear of it.
    #[inline(always)]
    fn dies_quietly(&self, entity: Entity) -> bool {
        let lifetimes = &self.lifetimes;
        self.is_alive(entity)
            && !self.is_frozen()
            && !lifetimes.cascade.is_entangled(entity)
            && !lifetimes.cascade.is_running
            && !lifetimes.listeners.hear_every_despawn()
            && (lifetimes.hooks.are_unused() || !self.is_hooked(entity))
    }

    #[inline(never)]
    fn is_hooked(&self, living: Entity) -> bool {
        self.components_of(living).any(|id| self.lifetimes.hooks.are_on(id))
    }

    /// Queues a subtree, children first, without the parts of it that are doomed already.
    pub(super) fn doom(&mut self, top: Entity, fate: Fate, site: Option<Site>) {
        let (tree, cascade) = (&self.lifetimes.tree, &mut self.lifetimes.cascade);
        if cascade.is_doomed(top) {
            return;
        }
        cascade.dooms.push_back(Doom { top, fate, site });
        let mut current = top;
        loop {
            while !cascade.is_doomed(current)
                && let Some(child) = tree.first_child(current)
            {
                current = child;
            }
            // Up from here, until there is a sibling to go down into.
            loop {
                if !std::mem::replace(&mut cascade.standing_mut(current).is_doomed, true) {
                    cascade.queue.push_back(current);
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

    /// Carries out every doom, and returns how many died; `None` if a cascade further out will.
    pub(super) fn finish_cascade(&mut self) -> Option<usize> {
        const KEPT_CAPACITY: usize = 1024;
        if std::mem::replace(&mut self.lifetimes.cascade.is_running, true) {
            return None;
        }
        let (mut panic, mut ended) = (HeldPanic::default(), Vec::new());
        let (limit, mut deaths) = (self.len() + self.levels.shelved_count() + MAX_GROWTH, 0);
        while let Some(Doom { top, fate, site }) = self.lifetimes.cascade.dooms.pop_front() {
            self.storage.warm_up(self.lifetimes.cascade.queue.iter().copied());
            while let Some(dying) = self.lifetimes.cascade.queue.pop_front() {
                deaths += 1;
                if deaths <= limit {
                    self.announce_despawn(dying, &mut panic);
                    self.run_despawn_hooks(dying, &mut panic);
                }
                self.lifetimes.tree.detach(dying);
                if self.lifetimes.cascade.standing(dying).bonds == Bonds::Any {
                    self.disentangle(dying, site, &mut ended);
                }
                *self.lifetimes.cascade.standing_mut(dying) = Standing::default();
                let fate = if dying == top { fate } else { Fate::WithAncestor(top) };
                match self.is_alive(dying) {
                    true => self.bury(dying, fate, site, &mut panic),
                    false => self.bury_shelved(dying, fate, site, &mut panic),
                }
                if !ended.is_empty() {
                    ended.drain(..).for_each(|it| self.dispose(it, deaths <= limit, &mut panic));
                }
                if dying == top {
                    break;
                }
            }
        }
        let cascade = &mut self.lifetimes.cascade;
        cascade.is_running = false;
        if deaths > KEPT_CAPACITY {
            cascade.queue.shrink_to(KEPT_CAPACITY);
            cascade.dooms.shrink_to(KEPT_CAPACITY);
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

    /// Takes an entity out of every table but the hierarchy, and dooms the sources of links that
    /// depend on it. No code of a user's runs here: the records that end go to `ended`.
    #[inline(never)]
    fn disentangle(&mut self, dying: Entity, site: Option<Site>, ended: &mut Vec<Record>) {
        self.levels.remove_root(dying);
        self.lifetimes.holds.cut(dying);
        if self.log.is_some() {
            self.touch_linked_to(dying);
        }
        let mut dependants = Vec::new();
        self.lifetimes.relations.cut(dying, |source, relation| dependants.push((source, relation)));
        for (source, relation) in dependants {
            self.doom(source, Fate::WithTarget(relation, dying), site);
        }
        self.end_owned(dying, ended);
        self.end_listeners_on(dying, ended);
    }

    /// Takes a childless entity out of every table, as its death would. Nothing follows it, and
    /// others' listeners on it stay.
    pub(crate) fn untie(&mut self, living: Entity, panic: &mut HeldPanic) {
        self.lifetimes.tree.detach(living);
        self.levels.remove_root(living);
        self.lifetimes.holds.cut(living);
        self.touch_linked_to(living);
        self.lifetimes.relations.cut(living, |_, _| {});
        self.cancel_owned(living, panic);
    }

    /// Drops a record that a death has ended. If it was another's task waiting there, that is told.
    pub(super) fn dispose(&mut self, record: Record, may_wake: bool, panic: &mut HeldPanic) {
        match record.kind {
            Kind::Listener(listeners::Listener {
                action: listeners::Action::Wake(task), ..
            }) => {
                if may_wake {
                    _ = self.wake(task, Wake::Dead, panic);
                } else {
                    panic.catch(|| self.cancel(task));
                }
            }
            other => _ = panic.catch(|| drop(other)),
        }
    }
}
