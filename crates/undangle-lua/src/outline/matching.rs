//! Finding, in edited scripts, the functions of a save.
//!
//! A function is looked for among the children of its parent's match, by ever weaker evidence, and
//! at last anywhere by its text. Where the evidence fits several, it has no match.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Function, labels};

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
            search
                .new
                .successor_of(version)
                .into_iter()
                .for_each(|successor| search.pair((script, 0), (successor, 0)));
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

    /// Sorts functions into lists of those that have the same key, each in order.
    fn groups<K: Hash + Eq>(
        &self,
        functions: &[Position],
        key: impl Fn(&'a Function) -> K,
    ) -> FxHashMap<K, Vec<Position>> {
        let mut groups = FxHashMap::<K, Vec<_>>::default();
        functions.iter().for_each(|&it| groups.entry(key(self.function(it))).or_default().push(it));
        groups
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
            self.match_siblings(&children(&self.old, old), &children(&self.new, new));
        }
    }

    fn match_siblings(&mut self, old: &[Position], new: &[Position]) {
        // Functions with equal labels and texts are as good as one another.
        for (old, new) in self.alike(self.unmatched(old, new), |it| (&it.label, it.text)) {
            old.into_iter().zip(new).for_each(|(old, new)| self.pair(old, new));
        }
        self.pair_unique(self.unmatched(old, new), |it| {
            (labels::without_texts(&it.label), it.text)
        });

        for (old, new) in self.alike((old.to_vec(), new.to_vec()), |it| (&it.label, it.shape)) {
            self.pair_in_place(&old, &new);
        }
        for (old, new) in self.alike((old.to_vec(), new.to_vec()), |it| &it.label) {
            self.pair_in_place(&old, &new);
        }
        for (old, new) in self
            .alike((old.to_vec(), new.to_vec()), |it| (labels::without_texts(&it.label), it.shape))
        {
            if old.iter().all(|&it| self.old.function(it).label.contains('(')) {
                self.pair_in_place(&old, &new);
            }
        }
    }

    /// Pairs by position, if no function has come, gone or moved: one that has been edited freely,
    /// or several whose literals have been.
    fn pair_in_place(&mut self, old: &[Position], new: &[Position]) {
        let pairs = || old.iter().copied().zip(new.iter().copied());
        let has_moved = |(old, new)| self.found.get(&old).is_some_and(|&found| found != new);
        if old.len() == new.len() && !pairs().any(has_moved) {
            let mut left: Vec<_> =
                pairs().filter(|(old, _)| !self.found.contains_key(old)).collect();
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
        let free = Vec::from_iter(
            self.new.inner_functions().into_iter().filter(|it| !is_found.contains(it)),
        );
        let by_text = self.new.groups(&free, |it| it.text);
        for old in self.old.inner_functions() {
            if let Some(&[new]) = by_text.get(&self.old.function(old).text).map(Vec::as_slice) {
                self.pair(old, new);
                self.descend();
            }
        }
    }

    fn pair_unique<K: Hash + Eq>(&mut self, functions: Siblings, key: impl Fn(&'a Function) -> K) {
        for (old, new) in self.alike(functions, key) {
            if let (&[old], &[new]) = (&old[..], &new[..]) {
                self.pair(old, new);
            }
        }
    }

    fn unmatched(&self, old: &[Position], new: &[Position]) -> Siblings {
        let script = old.first().map_or(0, |it| it.0);
        (
            old.iter().copied().filter(|it| !self.found.contains_key(it)).collect(),
            new.iter().copied().filter(|&it| !self.taken.contains(&(script, it))).collect(),
        )
    }

    /// The old and the new functions that have each key.
    fn alike<K: Hash + Eq>(
        &self,
        (old, new): Siblings,
        key: impl Fn(&'a Function) -> K,
    ) -> Vec<Siblings> {
        let mut new = self.new.groups(&new, &key);
        self.old
            .groups(&old, &key)
            .into_iter()
            .filter_map(|(key, old)| Some((old, new.remove(&key)?)))
            .collect()
    }
}

/// Some old functions, and some new ones.
type Siblings = (Vec<Position>, Vec<Position>);
