//! Finding, in edited scripts, the functions of a save.
//!
//! A function is looked for among the children of its parent's match, by ever weaker evidence, and
//! at last anywhere by its text. Where the evidence fits several, it has no match.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Function, labels};
use crate::groups::Group;

/// A script, and a function of it.
pub(crate) type Position = (usize, usize);

/// One version of a script.
pub(crate) struct Version<'a> {
    pub(crate) name: &'a str,
    pub(crate) is_module: bool,
    /// Each comes after its parent, and there is at least the script itself.
    pub(crate) functions: &'a [Function],
}

/// Which function of the new scripts each one of the old has become.
pub(crate) struct Matches(FxHashMap<Position, Position>);

impl Matches {
    /// Matches all that it can. The pairs in `renamed` are known beforehand.
    pub(crate) fn find(
        old: &[Version<'_>],
        new: &[Version<'_>],
        renamed: &[(Position, Position)],
    ) -> Self {
        let (old, new) = (Side::of(old), Side::of(new));
        let mut search = Search {
            old,
            new,
            found: FxHashMap::default(),
            taken: FxHashSet::default(),
            parents: Vec::new(),
        };
        renamed.iter().for_each(|&(old, new)| search.pair(old, new));
        for (script, version) in search.old.scripts.iter().enumerate() {
            if let Some(successor) = search.new.successor_of(version) {
                search.pair((script, 0), (successor, 0));
            }
        }
        search.descend();
        search.find_moved();
        Self(search.found)
    }

    pub(crate) fn get(&self, old: Position) -> Option<Position> {
        self.0.get(&old).copied()
    }
}

/// The old scripts, or the new.
struct Side<'a> {
    scripts: &'a [Version<'a>],
    children: FxHashMap<Position, Vec<Position>>,
}

impl<'a> Side<'a> {
    fn of(scripts: &'a [Version<'a>]) -> Self {
        let mut side = Self { scripts, children: FxHashMap::default() };
        for child in side.inner_functions() {
            side.children.entry((child.0, side.function(child).parent)).or_default().push(child);
        }
        side
    }

    fn function(&self, (script, function): Position) -> &'a Function {
        &self.scripts[script].functions[function]
    }

    /// All but the scripts themselves.
    fn inner_functions(&self) -> Vec<Position> {
        let of_script = |(script, it): (usize, &Version<'_>)| {
            (1..it.functions.len()).map(move |function| (script, function))
        };
        self.scripts.iter().enumerate().flat_map(of_script).collect()
    }

    /// The last script with the same name and text; or else with that name, or that text; or else
    /// the last top level for another.
    fn successor_of(&self, old: &Version<'_>) -> Option<usize> {
        let likeness = |new: &Version<'_>| {
            [
                new.name == old.name,
                new.functions[0].text == old.functions[0].text,
                !new.is_module && !old.is_module,
            ]
        };
        let best =
            self.scripts.iter().map(likeness).enumerate().max_by_key(|&(_, likeness)| likeness);
        best.filter(|&(_, likeness)| likeness.contains(&true)).map(|(script, _)| script)
    }
}

struct Search<'a> {
    old: Side<'a>,
    new: Side<'a>,
    found: FxHashMap<Position, Position>,
    /// The new functions that have been found, each with the old script that it was found for. A
    /// save that was made after a reload may have several versions of one script.
    taken: FxHashSet<(usize, Position)>,
    /// The pairs whose children are still to be matched.
    parents: Vec<(Position, Position)>,
}

impl<'a> Search<'a> {
    /// Notes a match, unless either has one.
    fn pair(&mut self, old: Position, new: Position) {
        if !self.found.contains_key(&old) && self.taken.insert((old.0, new)) {
            self.found.insert(old, new);
            self.parents.push((old, new));
        }
    }

    fn descend(&mut self) {
        while let Some((old, new)) = self.parents.pop() {
            let children =
                |side: &Side<'_>, parent| side.children.get(&parent).cloned().unwrap_or_default();
            self.match_siblings(&Group {
                old: children(&self.old, old),
                new: children(&self.new, new),
            });
        }
    }

    fn match_siblings(&mut self, all: &Group<Position>) {
        // Functions with equal labels and texts are as good as one another.
        for group in self.alike(&self.unmatched(all), |it| (&it.label, it.text)) {
            group.pairs().for_each(|(old, new)| self.pair(old, new));
        }
        let bare_label = |it: &Function| labels::without_texts(&it.label);
        for group in self.alike(&self.unmatched(all), |it| (bare_label(it), it.text)) {
            if let (&[old], &[new]) = (&group.old[..], &group.new[..]) {
                self.pair(old, new);
            }
        }

        for group in self.alike(all, |it| (&it.label, it.shape)) {
            self.pair_in_place(&group);
        }
        for group in self.alike(all, |it| &it.label) {
            self.pair_in_place(&group);
        }
        for group in self.alike(all, |it| (bare_label(it), it.shape)) {
            if group.old.iter().all(|&it| self.old.function(it).label.contains('(')) {
                self.pair_in_place(&group);
            }
        }
    }

    /// Pairs by position, if no function has come, gone or moved: one that has been edited freely,
    /// or several whose literals have been.
    fn pair_in_place(&mut self, group: &Group<Position>) {
        let has_moved = |(old, new)| self.found.get(&old).is_some_and(|&found| found != new);
        if group.is_even() && !group.pairs().any(has_moved) {
            let mut left: Vec<_> =
                group.pairs().filter(|(old, _)| !self.found.contains_key(old)).collect();
            let has_same_shape =
                |&(old, new): &_| self.old.function(old).shape == self.new.function(new).shape;
            if left.iter().filter(|pair| !has_same_shape(pair)).count() > 1 {
                left.retain(has_same_shape);
            }
            left.into_iter().for_each(|(old, new)| self.pair(old, new));
        }
    }

    /// Matches the functions that have been renamed or moved, by their text.
    fn find_moved(&mut self) {
        let is_found: FxHashSet<Position> = self.found.values().copied().collect();
        let mut by_text = FxHashMap::<u64, Vec<Position>>::default();
        for free in self.new.inner_functions().into_iter().filter(|it| !is_found.contains(it)) {
            by_text.entry(self.new.function(free).text).or_default().push(free);
        }
        for old in self.old.inner_functions() {
            if let Some(&[new]) = by_text.get(&self.old.function(old).text).map(Vec::as_slice) {
                self.pair(old, new);
                self.descend();
            }
        }
    }

    fn unmatched(&self, Group { old, new }: &Group<Position>) -> Group<Position> {
        let script = old.first().map_or(0, |it| it.0);
        Group {
            old: old.iter().copied().filter(|it| !self.found.contains_key(it)).collect(),
            new: new.iter().copied().filter(|&it| !self.taken.contains(&(script, it))).collect(),
        }
    }

    /// The old and the new functions that have each key.
    fn alike<K: Hash + Eq>(
        &self,
        functions: &Group<Position>,
        key: impl Fn(&'a Function) -> K,
    ) -> Vec<Group<Position>> {
        functions.split(|it| key(self.old.function(it)), |it| key(self.new.function(it)))
    }
}
