//! What play has made of a schedule, and putting that back as a save or a snapshot has it.

use rustc_hash::FxHashMap;

use super::{Entry, Schedule, Stage};
use crate::exclusive::Exclusive;

/// Where a system comes from, which says how a restore can bring it back.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// The system is Rust's, and a set-up has added it, which any run of the program does again.
    Setup,
    /// The system is Rust's, and play has added it. Nothing can make it again.
    Play,
    /// An extension makes it from its own state.
    Script,
    /// The system is no part of the game's state.
    Transient,
}

impl<S> Entry<S> {
    /// Goes on from the system that had this name before a reload. Only a script's has its state
    /// carried over.
    pub(super) fn take_over_from(&mut self, earlier: &Self) {
        self.time = earlier.time;
        if (self.kind, earlier.kind) == (Kind::Script, Kind::Script)
            && earlier.stage == Stage::Ready
        {
            (self.stage, self.last_run) = (Stage::Ready, earlier.last_run);
        }
    }
}

impl<S> Schedule<S> {
    /// Takes the system out of an entry. It is returned, unless play displaces a set-up's, which is
    /// set aside.
    pub(super) fn displace(&mut self, position: usize, is_play: bool) -> Option<S> {
        let entry = &mut self.entries[position];
        if !is_play || entry.kind != Kind::Setup {
            return entry.system().take();
        }
        let (name, order, access) = (entry.name.clone(), entry.order.clone(), entry.access.clone());
        self.set_aside.insert(
            name.clone(),
            Entry { name, order, access, system: std::mem::take(&mut entry.system), ..*entry },
        );
        None
    }

    /// Takes a system that has been displaced while it ran. It is returned, unless its entry has
    /// been set aside.
    pub(crate) fn take_back(&mut self, position: usize, system: S) -> Option<S> {
        let name = self.entries.get(position).map(|entry| &entry.name);
        let aside = name.and_then(|name| self.set_aside.get_mut(name)).map(Entry::system);
        match aside.filter(|it| it.is_none()) {
            Some(place) => place.replace(system),
            None => Some(system),
        }
    }

    /// The names of the set-up's Rust systems that play has removed or replaced, sorted.
    pub(crate) fn displaced(&self) -> Vec<String> {
        let mut names = Vec::from_iter(self.set_aside.keys().cloned());
        names.sort_unstable();
        names
    }

    /// The system of a set-up, wherever play has left it.
    pub(crate) fn setup_system(&self, name: &str) -> Option<&Exclusive<S>> {
        let present =
            || Some(&self.entries[*self.positions.get(name)?]).filter(|it| it.kind == Kind::Setup);
        self.set_aside.get(name).or_else(present).map(|entry| &entry.system)
    }

    /// Undoes what play has done to Rust's systems, and then sets aside the set-up's with these names.
    pub(crate) fn set_displaced(&mut self, displaced: &[String]) {
        let added =
            self.present().filter(|entry| entry.kind == Kind::Play).map(|entry| entry.name.clone());
        for name in added.collect::<Vec<_>>() {
            self.remove(&name, true);
        }
        for (_, entry) in
            self.set_aside.extract_if(|name, _| !displaced.contains(name)).collect::<Vec<_>>()
        {
            // It stays out if its order has since become impossible.
            if self.ensure_may_order(&entry.name, &entry.order).is_ok() {
                self.add(entry, true);
            }
        }
        for name in displaced {
            if self.get_mut(name).is_some_and(|entry| entry.kind == Kind::Setup) {
                self.remove(name, true);
            }
        }
    }

    /// Puts the systems in the order in which they were added in a saved game, which says of each
    /// whether it had its set-up's place. If this program's set-up is another, that comes first.
    pub(crate) fn arrange<'a>(&mut self, saved: impl Iterator<Item = (&'a str, bool)>) {
        let saved: FxHashMap<&str, (usize, bool)> =
            saved.enumerate().map(|(at, (name, it))| (name, (at, it))).collect();
        let saved_place =
            |entry: &Entry<S>| saved.get(&*entry.name).map_or(usize::MAX, |&(place, _)| place);
        for entry in &mut self.entries {
            let had_place = saved.get(&*entry.name).is_none_or(|&(_, had_place)| had_place);
            entry.has_setup_place = had_place && self.setup_places.contains_key(&entry.name);
        }
        let setup_place = |entry: &Entry<S>| {
            self.setup_places.get(&entry.name).filter(|_| entry.has_setup_place).copied()
        };
        self.entries.retain(|entry| entry.stage != Stage::Removed);
        self.entries
            .sort_by_key(|entry| (setup_place(entry).unwrap_or(u64::MAX), saved_place(entry)));
        if self.entries.iter().filter(|entry| entry.has_setup_place).map(saved_place).is_sorted() {
            self.entries.sort_by_key(saved_place);
        }
        // The next tick sorts again, and reports the names that are unknown.
        self.sort();
        self.changed = true;
    }

    /// Has the set-up's places follow the order of the entries, after a reload has put new ones among them.
    pub(super) fn renumber_setup_places(&mut self) {
        for entry in self.entries.iter().filter(|entry| entry.has_setup_place) {
            self.setup_places.insert(entry.name.clone(), self.next_setup_place);
            self.next_setup_place += 1;
        }
    }
}
