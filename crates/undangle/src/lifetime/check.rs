//! The whole-state checker for lifetimes.

use super::records::Kind;
use super::{Lifetimes, Scope};
use crate::{Entity, World};

impl World {
    /// Panics if any invariant of this module is broken.
    pub(crate) fn check_lifetimes(&self) {
        let living: Vec<Entity> = self.storage.entities().chain(self.levels.shelved()).collect();
        let is_alive = |scope: Scope| scope.entity().is_none_or(|entity| self.is_alive(entity));
        let exists = |scope: Scope| scope.entity().is_none_or(|entity| self.exists(entity));
        let Lifetimes { cascade, tree, relations, holds, records, listeners, timers, .. } =
            &self.lifetimes;
        cascade
            .check(&living.iter().copied().chain(self.storage.ids.awaited()).collect::<Vec<_>>());
        tree.check(&living);
        relations.check(&living);
        holds.graph.check(&living);
        assert!(holds.shared.keys().all(|entity| self.exists(entity)));
        let is_shared = |target| holds.shared.contains_key(target);
        assert!(living.iter().flat_map(|&holder| holds.graph.targets(holder)).all(is_shared));

        for &owner in &living {
            assert!(records.owned_by(owner).is_sorted_by_key(|token| token.serial));
        }
        let (mut timer_count, mut task_count, mut paused_count) = (0, 0, 0);
        for (token, record) in records.slab.iter() {
            assert!(exists(record.owner), "a record has outlived its owner");
            assert_eq!(record.is_paused, !is_alive(record.owner));
            paused_count += usize::from(record.is_paused && record.kind.keeps_game_going());
            if let Some(owner) = record.owner.entity() {
                assert!(records.owned_by(owner).any(|owned| owned == token));
            }
            match &record.kind {
                Kind::Timer(timer) => {
                    timer_count += 1;
                    let entries = timers.tokens().filter(|&queued| queued == token).count();
                    assert!(
                        entries == usize::from(timer.is_queued)
                            && (entries == 1 || record.is_paused)
                    );
                }
                Kind::Listener(listener) => {
                    assert!(
                        listener
                            .source
                            .and_then(Scope::entity)
                            .is_none_or(|it| self.can_be_watched(it)),
                        "a listener has outlived its source"
                    );
                    let listed = match listener.is_tap {
                        true => listeners.taps(&listener.event),
                        false => listeners.tokens(listener.source, &listener.event),
                    };
                    assert!(listed.contains(&token));
                }
                Kind::Task(task) => {
                    task_count += 1;
                    let is_waiting = task.waits.iter().flatten().any(|&wait| self.is_active(wait));
                    assert!(is_waiting || self.is_in_callback(), "a task waits for nothing");
                }
                Kind::Hook(_) => {}
            }
        }
        assert_eq!((timer_count, task_count), (timers.len(), records.task_count));
        assert_eq!(paused_count, records.paused_count);
    }
}
