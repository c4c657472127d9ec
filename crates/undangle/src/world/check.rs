//! The whole-state checker, for this project's tests.

use undangle_storage::Entity;

use super::World;
use crate::callbacks::Trigger;
use crate::membership::Stage;
use crate::phase::Phase;
use crate::scope::Scope;

#[doc(hidden)]
impl World {
    /// A world whose slots retire after `limit` serials or epochs, so that tests reach that path.
    pub fn with_counter_limit(limit: u32) -> Self {
        Self::with_limit(limit)
    }

    /// Panics if any invariant of the world is broken.
    pub fn check_invariants(&self) {
        let existing: Vec<Entity> = self.storage.entities().chain(self.storage.shelved()).collect();
        let markable: Vec<Entity> =
            existing.iter().copied().chain(self.meta.ids.awaited()).collect();
        self.storage.check();
        self.marks.check(&markable, self.phases.is_in(Phase::Despawn));
        self.meta.hierarchy.check(&existing);
        self.meta.links.check(&existing);
        self.holds.graph.check(&existing);
        assert!(self.holds.shared.keys().all(|entity| self.storage.exists(entity)));
        let mut held = existing.iter().flat_map(|&holder| self.holds.graph.targets(holder));
        assert!(held.all(|target| self.holds.shared.contains_key(target)));
        self.check_callbacks();
        self.check_levels();
    }

    fn check_callbacks(&self) {
        self.callbacks.check();
        for (_, record) in self.callbacks.records.iter() {
            let owner = record.owner.entity();
            assert!(
                owner.is_none_or(|it| self.storage.exists(it)),
                "a record has outlived its owner"
            );
            assert_eq!(record.is_paused, owner.is_some_and(|it| !self.is_alive(it)));
            match &record.trigger {
                Trigger::Listener(listener) => {
                    let source = listener.source.scope().and_then(Scope::entity);
                    let is_there = source.is_none_or(|it| self.lookup().may_yet_live(it));
                    assert!(is_there, "a listener has outlived its source");
                }
                Trigger::Task(waits) => {
                    let is_waiting = waits.iter().flatten().any(|&wait| self.is_active(wait));
                    assert!(
                        is_waiting || self.phases.is_in(Phase::Callback),
                        "a task waits for nothing"
                    );
                }
                Trigger::Timer(_) | Trigger::Hook(..) => {}
            }
        }
    }

    fn check_levels(&self) {
        let (levels, hierarchy) = (&self.meta.levels, &self.meta.hierarchy);
        for (name, level) in &levels.by_name {
            let is_root =
                |root| levels.of_root(root) == Some(name) && hierarchy.parent(root).is_none();
            assert!(level.roots.iter().all(is_root));
            let is_right =
                |it| self.storage.exists(it) && self.is_alive(it) == level.stage.is_loaded();
            let members = hierarchy.with_descendants(level.roots.iter().collect());
            assert!(level.stage == Stage::Leaving || members.into_iter().all(is_right));
        }
        assert_eq!(
            levels.by_name.values().map(|it| it.roots.len()).sum::<usize>(),
            levels.of_roots.len()
        );
        assert!(self.storage.shelved().all(|entity| self.lookup().level_of(entity).is_some()));
    }
}
