//! Despawning the shared entities that no root reaches, and explaining those that one does.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Fate;
use crate::site::Site;
use crate::{Entity, EntitySet, Result, World};

/// Cycles are looked for on every tick whose number is a multiple of this.
const CYCLE_INTERVAL: u64 = 60;

/// Why an entity is alive; see [`World::why_alive`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lifeline {
    /// What makes the first entity of the path live.
    pub root: Root,
    /// Each entity holds the next or is its parent. The last is the one asked about.
    pub path: Vec<Entity>,
}

/// The start of a [`Lifeline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Root {
    /// It is neither shared nor below a shared ancestor, so only a despawn ends it.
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
    #[track_caller]
    pub fn collect(&mut self) -> usize {
        self.collect_at(Site::caller())
    }

    /// As [`collect`](Self::collect), on behalf of another line, such as a script's.
    pub fn collect_at(&mut self, site: Site) -> usize {
        if let Err(error) = self.ensure_thawed() {
            self.report(error.context(format_args!("cannot collect at {site}")));
            return 0;
        }
        let deaths = self.despawn_unreached(Some(site), true);
        self.run_deferred();
        deaths
    }

    /// The end of a tick.
    #[inline]
    pub(crate) fn sweep(&mut self) {
        if self.lifetimes.holds.is_in_use {
            self.despawn_unreached(None, self.tick().is_multiple_of(CYCLE_INTERVAL));
        }
    }

    /// Deaths release more holds, so it goes round until nothing is found. Listeners could keep
    /// that up for ever with new entities; what is left past a whole world's worth waits.
    fn despawn_unreached(&mut self, site: Option<Site>, finds_cycles: bool) -> usize {
        let (limit, mut deaths) = (self.len(), 0);
        while deaths <= limit {
            let mut tops = self.lifetimes.holds.take_suspects();
            let holds = &mut self.lifetimes.holds;
            if finds_cycles && std::mem::take(&mut holds.may_have_cycles) {
                tops = holds.shared.keys().collect();
            } else {
                tops.retain(|&suspect| self.exists(suspect) && self.is_abandoned(suspect));
            }
            let unreached = self.unreached_below(tops);
            if unreached.is_empty() {
                break;
            }
            self.orphan_survivors(&unreached);
            // The others are below these, and go with them.
            let is_top = |entity| {
                self.lifetimes.tree.parent(entity).is_none_or(|it| !unreached.contains(it))
            };
            let tops: Vec<Entity> = unreached.iter().filter(|&entity| is_top(entity)).collect();
            for top in tops {
                self.doom(top, Fate::Unheld, site);
            }
            deaths += self.finish_cascade().unwrap_or(unreached.len());
        }
        deaths
    }

    fn direct_root(&self, living: Entity) -> Option<Root> {
        match self.lifetimes.holds.shared.get(living) {
            Some(_) if self.lifetimes.holds.has_strong(living) => Some(Root::Strong),
            Some(sharing) => sharing.by_world.then_some(Root::World),
            None => self.lifetimes.tree.parent(living).is_none().then_some(Root::Unshared),
        }
    }

    /// Its parent and its holders.
    fn keepers(&self, living: Entity) -> impl Iterator<Item = Entity> {
        self.lifetimes
            .tree
            .parent(living)
            .into_iter()
            .chain(self.lifetimes.holds.graph.sources(living))
    }

    fn is_abandoned(&self, living: Entity) -> bool {
        self.direct_root(living).is_none() && self.keepers(living).next().is_none()
    }

    /// Of `tops` and their subtrees, those that nothing reaches from outside that region. With
    /// every shared entity as a top, all that is outside is a root, and the answer is exact.
    fn unreached_below(&self, tops: Vec<Entity>) -> EntitySet {
        let (tree, graph) = (&self.lifetimes.tree, &self.lifetimes.holds.graph);
        let mut region = EntitySet::new();
        let mut pending = VecDeque::from(tops);
        while let Some(entity) = pending.pop_front() {
            if !self.lifetimes.cascade.is_doomed(entity) && region.insert(entity) {
                pending.extend(tree.children(entity));
            }
        }

        pending.extend(region.iter().filter(|&entity| {
            self.direct_root(entity).is_some()
                || self.keepers(entity).any(|it| !region.contains(it))
        }));
        while let Some(reached) = pending.pop_front() {
            if region.remove(reached) {
                pending.extend(tree.children(reached).chain(graph.targets(reached)));
            }
        }
        region
    }

    fn orphan_survivors(&mut self, unreached: &EntitySet) {
        let children = unreached.iter().flat_map(|parent| self.lifetimes.tree.children(parent));
        let survivors = children.filter(|&child| {
            !unreached.contains(child) && !self.lifetimes.cascade.is_doomed(child)
        });
        for survivor in survivors.collect::<Vec<_>>() {
            self.reparent(survivor, None);
        }
    }

    /// A path from a root to `entity`, or `None` if there is none and it awaits collection.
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

    /// An unshared child of an unshared root is a root itself.
    fn shortened(&self, mut lifeline: Lifeline) -> Lifeline {
        let shared = &self.lifetimes.holds.shared;
        let roots =
            lifeline.path.iter().take_while(|&&entity| !shared.contains_key(entity)).count();
        lifeline.path.drain(..roots.saturating_sub(1));
        lifeline
    }
}
