//! Despawning the shared entities that no root reaches, and explaining those that one does.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use undangle_storage::{Entity, EntitySet, Result, Site};

use super::World;
use crate::history::DeathCause;
use crate::phase::Act;
use crate::side_table::TableBit;

/// Cycles are looked for on every tick whose number is a multiple of this.
const CYCLE_INTERVAL: u64 = 60;

/// Why an entity is alive; see [`World::why_alive`], which has an example.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lifeline {
    /// What makes the first entity of the path live.
    pub root: Root,
    /// Each entity holds the next or is its parent. The last is the one asked about.
    pub path: Vec<Entity>,
}

/// The start of a [`Lifeline`]. [`World::why_alive`] has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Root {
    /// The entity is neither shared nor below a shared ancestor, so only a despawn ends it.
    Unshared,
    /// The world holds it.
    World,
    /// There is a [`Strong`](crate::Strong) of it.
    Strong,
}

/// # Collection
impl World {
    /// Despawns every shared entity that no root reaches, cycles included, and returns how many
    /// entities died. A child that a root does reach survives its parent, as an orphan.
    ///
    /// Each tick does this by itself for entities that nobody holds, and every 60th for cycles.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (portal, exit) = (world.spawn(()), world.spawn(()));
    /// world.hold(portal, exit)?;
    /// world.hold(exit, portal)?;
    /// assert_eq!(world.collect(), 2); // Nothing else holds either.
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn collect(&mut self) -> usize {
        self.collect_at(Site::caller())
    }

    /// As [`collect`](Self::collect), on behalf of another line, such as a script's.
    pub fn collect_at(&mut self, site: Site) -> usize {
        if let Err(error) = self.phases.check(Act::ChangeEntities) {
            self.report(error.context(format_args!("cannot collect at {site}")));
            return 0;
        }
        let deaths = self.despawn_unreached(Some(site), true);
        self.finish_call();
        deaths
    }

    /// Collects what the end of a tick does.
    #[inline]
    pub(crate) fn collect_after_tick(&mut self) {
        if self.holds.is_in_use {
            self.despawn_unreached(None, self.tick().is_multiple_of(CYCLE_INTERVAL));
        }
    }

    /// Despawns what no root reaches. Deaths release more holds, so it goes round until nothing is
    /// found. Listeners could keep that up for ever with new entities; what is left past a whole
    /// world's worth waits.
    fn despawn_unreached(&mut self, site: Option<Site>, finds_cycles: bool) -> usize {
        let (limit, mut deaths) = (self.len(), 0);
        while deaths <= limit {
            let mut tops = self.holds.take_suspects();
            if finds_cycles {
                tops = self.find_unreached_shared();
            } else {
                tops.retain(|&suspect| self.storage.exists(suspect) && self.is_abandoned(suspect));
            }
            let unreached = self.unreached_below(tops);
            if unreached.is_empty() {
                break;
            }
            self.orphan_survivors(&unreached);
            // The others are below these, and go with them.
            let is_top = |entity| {
                self.meta.hierarchy.parent(entity).is_none_or(|it| !unreached.contains(it))
            };
            let tops: Vec<Entity> = unreached.iter().filter(|&entity| is_top(entity)).collect();
            for top in tops {
                self.queue_despawn(top, DeathCause::Unheld, site);
            }
            deaths += self.run_despawns().unwrap_or(unreached.len());
        }
        deaths
    }

    /// What makes an entity a root, if anything does.
    fn direct_root(&self, living: Entity) -> Option<Root> {
        match self.holds.shared.get(living) {
            Some(_) if self.holds.has_strong(living) => Some(Root::Strong),
            Some(sharing) => sharing.by_world.then_some(Root::World),
            None => self.meta.hierarchy.parent(living).is_none().then_some(Root::Unshared),
        }
    }

    /// The entities that keep one alive: its parent and its holders.
    fn keepers(&self, living: Entity) -> impl Iterator<Item = Entity> {
        self.meta.hierarchy.parent(living).into_iter().chain(self.holds.graph.sources(living))
    }

    /// Whether an entity is no root, and has neither a parent nor a holder.
    fn is_abandoned(&self, living: Entity) -> bool {
        self.direct_root(living).is_none() && self.keepers(living).next().is_none()
    }

    /// Lists the shared entities that no root reaches, in the order that they became shared. It looks
    /// only at what the suspects keep, and stops at whatever a root keeps itself.
    fn find_unreached_shared(&mut self) -> Vec<Entity> {
        let mut pending = Vec::from_iter(std::mem::take(&mut self.holds.cycle_suspects));
        pending.retain(|&suspect| self.storage.exists(suspect));
        let (mut met, mut region) = (EntitySet::new(), EntitySet::new());
        while let Some(entity) = pending.pop() {
            let is_root = |entity| self.direct_root(entity).is_some();
            let is_kept = || is_root(entity) || self.keepers(entity).any(is_root);
            if met.insert(entity) && !self.marks.of(entity).has(TableBit::DYING) && !is_kept() {
                region.insert(entity);
                pending.extend(self.kept_by(entity));
            }
        }
        let mut unreached = Vec::from_iter(self.unreached_among(region));
        unreached.retain(|&entity| self.holds.shared.contains_key(entity));
        unreached.sort_by_cached_key(|&entity| self.holds.shared.position(entity));
        unreached
    }

    /// The entities that one keeps alive: its children, and those that it holds.
    fn kept_by(&self, living: Entity) -> impl Iterator<Item = Entity> {
        self.meta.hierarchy.children(living).chain(self.holds.graph.targets(living))
    }

    /// Of `tops` and their subtrees, those that nothing reaches from outside that region.
    fn unreached_below(&self, tops: Vec<Entity>) -> EntitySet {
        let mut region = EntitySet::new();
        let mut pending = VecDeque::from(tops);
        while let Some(entity) = pending.pop_front() {
            if !self.marks.of(entity).has(TableBit::DYING) && region.insert(entity) {
                pending.extend(self.meta.hierarchy.children(entity));
            }
        }
        self.unreached_among(region)
    }

    /// Those of a region that neither a root in it nor anything outside it reaches.
    fn unreached_among(&self, mut region: EntitySet) -> EntitySet {
        let mut pending = VecDeque::from_iter(region.iter().filter(|&entity| {
            self.direct_root(entity).is_some()
                || self.keepers(entity).any(|it| !region.contains(it))
        }));
        while let Some(reached) = pending.pop_front() {
            if region.remove(reached) {
                pending.extend(self.kept_by(reached));
            }
        }
        region
    }

    /// Takes the children that a root still reaches away from their unreached parents.
    fn orphan_survivors(&mut self, unreached: &EntitySet) {
        let children = unreached.iter().flat_map(|parent| self.meta.hierarchy.children(parent));
        let survivors = children.filter(|&child| {
            !unreached.contains(child) && !self.marks.of(child).has(TableBit::DYING)
        });
        for survivor in survivors.collect::<Vec<_>>() {
            self.reparent(survivor, None);
        }
    }

    /// Returns a path from a root to `entity`, or `None` if there is none and it awaits collection.
    ///
    /// ```
    /// # use undangle::{prelude::*, Root};
    /// let mut world = World::new();
    /// let (level, texture) = (world.spawn(()), world.spawn(()));
    /// let _keep = world.share(level)?;
    /// world.hold(level, texture)?;
    ///
    /// let lifeline = world.why_alive(texture)?.unwrap();
    /// assert_eq!((lifeline.root, lifeline.path), (Root::Strong, vec![level, texture]));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn why_alive(&self, entity: Entity) -> Result<Option<Lifeline>> {
        self.ensure_alive(entity).map_err(|error| error.context("cannot say why it is alive"))?;
        // Breadth first against the edges, noting for each entity the one that it keeps.
        let mut keeps = FxHashMap::from_iter([(entity, None)]);
        let mut pending = VecDeque::from([entity]);
        if let Some(root) = self.direct_root(entity) {
            return Ok(Some(Lifeline { root, path: vec![entity] }));
        }
        while let Some(current) = pending.pop_front() {
            for keeper in self.keepers(current) {
                let Entry::Vacant(unseen) = keeps.entry(keeper) else { continue };
                unseen.insert(Some(current));
                if let Some(root) = self.direct_root(keeper) {
                    let path = std::iter::successors(Some(keeper), |it| keeps[it]).collect();
                    return Ok(Some(self.shortened(Lifeline { root, path })));
                }
                pending.push_back(keeper);
            }
        }
        Ok(None)
    }

    /// Begins a path at its last unshared root: an unshared child of an unshared root is a root itself.
    fn shortened(&self, mut lifeline: Lifeline) -> Lifeline {
        let shared = &self.holds.shared;
        let roots =
            lifeline.path.iter().take_while(|&&entity| !shared.contains_key(entity)).count();
        lifeline.path.drain(..roots.saturating_sub(1));
        lifeline
    }
}
