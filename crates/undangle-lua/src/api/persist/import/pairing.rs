//! Finding, among the callbacks of today's top level, those of the saved one.
//!
//! Ever weaker evidence is tried. Where it fits several that have come, gone or moved, none is
//! matched, so a callback never gets the progress of its neighbour.

use std::hash::Hash;

use rustc_hash::FxHashSet;
use undangle::reflect::Value;

use crate::api::baseline::Fingerprint;
use crate::groups::Group;

/// What is compared of two originals.
pub(super) struct Traits {
    pub(super) kind: String,
    pub(super) handler: Option<String>,
    /// `None` if it has no function, or has one that has no match.
    pub(super) function: Option<(u64, usize)>,
    pub(super) seconds: u64,
    pub(super) data: Value,
    pub(super) fingerprint: Fingerprint,
}

impl Traits {
    fn role(&self) -> (&str, Option<&str>, Option<(u64, usize)>) {
        (&self.kind, self.handler.as_deref(), self.function)
    }

    /// Whether the new text's callback is another than this one with its function edited.
    pub(super) fn is_replaced_by(&self, new: &Self) -> bool {
        (self.seconds, &self.data) != (new.seconds, &new.data) || self.runs_other_code_than(new)
    }

    fn runs_other_code_than(&self, new: &Self) -> bool {
        self.handler != new.handler
            || self.function.is_some_and(|function| Some(function) != new.function)
    }
}

/// Returns the position of each old callback's match among the new.
pub(super) fn find(old: &[Traits], new: &[Traits], is_edited: bool) -> Vec<Option<usize>> {
    let mut search = Search { old, new, matches: vec![None; old.len()] };
    if is_edited {
        search.pair_equals(|it| (it.role(), it.seconds, it.fingerprint.content));
        search.pair_in_place(|it| (it.role(), it.seconds, it.fingerprint.texts));
        search.pair_in_place(|it| (it.role(), it.fingerprint.content));
        search.pair_in_place(|it| (it.role(), it.fingerprint.texts));
        search.pair_in_place(|it| (it.role(), it.seconds));
        search.pair_in_place(Traits::role);
        search.pair_successors();
    } else {
        // What these hold may differ by chance.
        search.pair_equals(|it| (it.role(), it.seconds));
        search.pair_equals(Traits::role);
    }
    search.matches
}

struct Search<'t> {
    old: &'t [Traits],
    new: &'t [Traits],
    matches: Vec<Option<usize>>,
}

impl<'t> Search<'t> {
    /// Pairs in order those with equal keys, which are as good as one another.
    fn pair_equals<K: Hash + Eq>(&mut self, key: impl Fn(&'t Traits) -> K) {
        for group in self.alike(&self.unmatched(), key) {
            group.pairs().for_each(|(old, new)| self.matches[old] = Some(new));
        }
    }

    /// Pairs by position those with equal keys, if none of them has come, gone or moved.
    fn pair_in_place<K: Hash + Eq>(&mut self, key: impl Fn(&'t Traits) -> K) {
        let taken = self.taken();
        for group in self.alike(&self.all(), key) {
            let is_in_place = |(old, new): (usize, usize)| {
                self.matches[old].map_or(!taken.contains(&new), |found| found == new)
            };
            if group.is_even() && group.pairs().all(is_in_place) {
                group.pairs().for_each(|(old, new)| self.matches[old] = Some(new));
            }
        }
    }

    /// Pairs the rest of each kind, if as many are left on both sides, where the code has been
    /// renamed or rewritten. A timer that has other seconds as well has nothing in common with the
    /// old one.
    fn pair_successors(&mut self) {
        let groups = self.alike(&self.unmatched(), |it| &it.kind);
        for (position, successor) in groups.iter().filter(|it| it.is_even()).flat_map(Group::pairs)
        {
            let (old, new) = (&self.old[position], &self.new[successor]);
            let is_another = old.seconds != new.seconds && old.runs_other_code_than(new);
            if old.role() != new.role() && !is_another {
                self.matches[position] = Some(successor);
            }
        }
    }

    fn alike<K: Hash + Eq>(
        &self,
        callbacks: &Group<usize>,
        key: impl Fn(&'t Traits) -> K,
    ) -> Vec<Group<usize>> {
        callbacks.split(|it| key(&self.old[it]), |it| key(&self.new[it]))
    }

    fn all(&self) -> Group<usize> {
        Group { old: (0..self.old.len()).collect(), new: (0..self.new.len()).collect() }
    }

    fn unmatched(&self) -> Group<usize> {
        let (mut group, taken) = (self.all(), self.taken());
        group.old.retain(|&it| self.matches[it].is_none());
        group.new.retain(|it| !taken.contains(it));
        group
    }

    fn taken(&self) -> FxHashSet<usize> {
        self.matches.iter().flatten().copied().collect()
    }
}
