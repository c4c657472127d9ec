//! Events and removals that wait for their readers. It holds their data as any `D`, and runs nothing.
//!
//! Each topic has one queue, and each reader its place in that. An entry goes once all have read it.

use std::collections::{BTreeMap, VecDeque};

use undangle_storage::ComponentId;

use crate::scope::Scope;

/// The most entries that a queue keeps past the end of a tick for a reader that has stopped reading.
pub(crate) const MOST_UNREAD: usize = 1 << 20;

/// What a queue lists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic<'a> {
    /// The events of this name.
    Event(&'a str),
    /// The entities that have lost this component.
    Removal(ComponentId),
}

/// Who reads a queue.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
pub enum Reader {
    /// Whoever calls `drain_events`.
    Drain,
    /// Whatever runs outside systems.
    Outside,
    System(String),
}

/// The entries of one topic. `T` is what is known of their Rust type.
pub(crate) struct Queue<D, T> {
    pub(crate) entries: VecDeque<(Scope, D)>,
    /// How many of the entries each reader has read.
    pub(crate) readers: BTreeMap<Reader, usize>,
    pub(crate) ty: Option<T>,
    /// Whether this program drains it. A save can bring that reader to one that does not.
    pub(crate) is_drained: bool,
}

impl<D, T> Default for Queue<D, T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), readers: BTreeMap::new(), ty: None, is_drained: false }
    }
}

impl<D: Clone, T> Queue<D, T> {
    /// Has a reader hear of the entries to come, unless it does already.
    pub(crate) fn subscribe(&mut self, reader: &Reader) {
        if !self.readers.contains_key(reader) {
            self.readers.insert(reader.clone(), self.entries.len());
        }
    }

    /// The entries that a reader has not read.
    pub(crate) fn unread(&self, reader: &Reader) -> impl Iterator<Item = &(Scope, D)> {
        self.entries.range(self.readers.get(reader).map_or(self.entries.len(), |&read| read)..)
    }

    /// Takes the entries that a reader has not read. A new reader begins with none.
    pub(crate) fn read(&mut self, reader: &Reader) -> Vec<(Scope, D)> {
        self.subscribe(reader);
        let unread = self.unread(reader).cloned().collect();
        self.skip(reader);
        unread
    }

    /// Has every entry count as read by a reader, if it is one.
    pub(crate) fn skip(&mut self, reader: &Reader) {
        if let Some(read) = self.readers.get_mut(reader) {
            *read = self.entries.len();
            self.drop_read();
        }
    }

    /// Drops the entries that every reader has read.
    pub(crate) fn drop_read(&mut self) {
        self.drop_oldest(self.readers.values().copied().min().unwrap_or(self.entries.len()));
    }

    fn drop_oldest(&mut self, count: usize) {
        self.readers.values_mut().for_each(|read| *read = read.saturating_sub(count));
        self.entries.drain(..count);
    }

    /// Removes one of the entries that a reader has not read, for every reader.
    pub(crate) fn remove_unread(&mut self, reader: &Reader, place: usize) {
        let position = self.readers.get(reader).map_or(0, |read| read + place);
        self.readers.values_mut().for_each(|read| *read -= usize::from(*read > position));
        self.entries.remove(position);
    }

    /// Drops the entries from `len` on.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.readers.values_mut().for_each(|read| *read = len.min(*read));
        self.entries.truncate(len);
    }

    /// Has each reader that lags by more than [`MOST_UNREAD`] miss the rest, and returns those.
    pub(crate) fn limit(&mut self) -> Vec<Reader> {
        let (excess, mut laggards) = (self.entries.len().saturating_sub(MOST_UNREAD), Vec::new());
        for (reader, read) in &mut self.readers {
            if *read < excess && !(self.is_drained && *reader == Reader::Drain) {
                *read = excess;
                laggards.push(reader.clone());
            }
        }
        self.drop_read();
        laggards
    }

    fn is_wanted(&self) -> bool {
        self.is_drained || self.readers.keys().any(|reader| *reader != Reader::Drain)
    }
}

/// The queues of one world.
pub(crate) struct Queues<D, T> {
    events: BTreeMap<Box<str>, Queue<D, T>>,
    removals: BTreeMap<ComponentId, Queue<D, T>>,
}

impl<D, T> Default for Queues<D, T> {
    fn default() -> Self {
        Self { events: BTreeMap::new(), removals: BTreeMap::new() }
    }
}

impl<D: Clone, T> Queues<D, T> {
    #[inline]
    pub(crate) fn are_unused(&self) -> bool {
        self.events.is_empty() && self.removals.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.events.len() + self.removals.len()
    }

    pub(crate) fn get(&self, topic: Topic<'_>) -> Option<&Queue<D, T>> {
        match topic {
            Topic::Event(name) => self.events.get(name),
            Topic::Removal(component) => self.removals.get(&component),
        }
    }

    /// The queue of a topic, if anybody is to read what joins it.
    #[inline]
    pub(crate) fn wanted(&mut self, topic: Topic<'_>) -> Option<&mut Queue<D, T>> {
        let queue = match topic {
            Topic::Event(name) => self.events.get_mut(name),
            Topic::Removal(component) => self.removals.get_mut(&component),
        };
        queue.filter(|queue| queue.is_wanted())
    }

    /// The queue of a topic, which is made when first asked for.
    pub(crate) fn entry(&mut self, topic: Topic<'_>) -> &mut Queue<D, T> {
        match topic {
            Topic::Event(name) => self.events.entry(name.into()).or_default(),
            Topic::Removal(component) => self.removals.entry(component).or_default(),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Topic<'_>, &Queue<D, T>)> {
        let events = self.events.iter().map(|(name, queue)| (Topic::Event(name), queue));
        events.chain(self.removals.iter().map(|(&id, queue)| (Topic::Removal(id), queue)))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = (Topic<'_>, &mut Queue<D, T>)> {
        let events = self.events.iter_mut().map(|(name, queue)| (Topic::Event(name), queue));
        events.chain(self.removals.iter_mut().map(|(&id, queue)| (Topic::Removal(id), queue)))
    }

    /// Forgets the systems that are not kept, as readers of every queue.
    pub(crate) fn retain_systems(&mut self, is_kept: impl Fn(&str) -> bool) {
        for (_, queue) in self.iter_mut() {
            queue
                .readers
                .retain(|reader, _| !matches!(reader, Reader::System(name) if !is_kept(name)));
            queue.drop_read();
        }
        self.events.retain(|_, queue| queue.ty.is_some() || !queue.readers.is_empty());
    }
}
