//! Collections of entities that iterate in insertion order, and so the same way in every run.

use std::collections::hash_map::Entry;
use std::{fmt, iter, slice, vec};

use rustc_hash::FxHashMap;

use super::Entity;

/// A map from entities that iterates in insertion order, also after removals. Insertion, lookup
/// and removal take amortised constant time.
///
/// ```
/// # use undangle::prelude::*;
/// let mut world = World::new();
/// let (orc, elf) = (world.spawn(()), world.spawn(()));
///
/// let mut threat = EntityMap::new();
/// threat.insert(elf, 1);
/// *threat.get_or_insert_with(orc, || 0) += 5;
/// assert_eq!(threat.into_iter().collect::<Vec<_>>(), [(elf, 1), (orc, 5)]);
/// ```
#[derive(Clone)]
pub struct EntityMap<V> {
    /// A removal leaves a gap. Gaps are closed once they outnumber the entries.
    entries: Vec<Option<(Entity, V)>>,
    positions: FxHashMap<Entity, usize>,
}

impl<V> EntityMap<V> {
    /// Makes an empty map. [`EntityMap`] has an example.
    pub fn new() -> Self {
        Self { entries: Vec::new(), positions: FxHashMap::default() }
    }

    /// Returns the number of entries. [`retain`](Self::retain) has an example.
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// Says whether there are no entries. [`retain`](Self::retain) has an example.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// Says whether `entity` has an entry. [`get`](Self::get) has an example.
    pub fn contains_key(&self, entity: Entity) -> bool {
        self.positions.contains_key(&entity)
    }

    /// Returns the value of `entity`.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (knight, mage) = (world.spawn(()), world.spawn(()));
    /// let mut threat = EntityMap::new();
    /// threat.insert(knight, 5);
    /// *threat.get_mut(knight).unwrap() += 3;
    /// assert_eq!((threat.get(knight), threat.get(mage)), (Some(&8), None));
    /// assert_eq!(threat.remove(knight), Some(8));
    /// assert!(!threat.contains_key(knight));
    /// ```
    pub fn get(&self, entity: Entity) -> Option<&V> {
        self.entries[*self.positions.get(&entity)?].as_ref().map(|(_, value)| value)
    }

    /// Returns the value of `entity`, to change. [`get`](Self::get) has an example.
    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut V> {
        self.entries[*self.positions.get(&entity)?].as_mut().map(|(_, value)| value)
    }

    /// Returns the value of `entity`, which is first made if there is none.
    /// [`EntityMap`] has an example.
    pub fn get_or_insert_with(&mut self, entity: Entity, make: impl FnOnce() -> V) -> &mut V {
        let position = match self.positions.entry(entity) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                self.entries.push(Some((entity, make())));
                *entry.insert(self.entries.len() - 1)
            }
        };
        &mut self.entries[position].as_mut().expect("positions name only filled entries").1
    }

    /// Sets the value of `entity` and returns the old one. An existing entry keeps its place.
    /// [`EntityMap`] has an example.
    pub fn insert(&mut self, entity: Entity, value: V) -> Option<V> {
        let position = *self.positions.entry(entity).or_insert(self.entries.len());
        if position == self.entries.len() {
            self.entries.push(None);
        }
        self.entries[position].replace((entity, value)).map(|(_, old)| old)
    }

    /// Takes out the value of `entity`. The others keep their order.
    /// [`get`](Self::get) has an example.
    pub fn remove(&mut self, entity: Entity) -> Option<V> {
        let (_, value) = self.entries[self.positions.remove(&entity)?].take()?;
        self.close_gaps_if_many();
        Some(value)
    }

    /// Keeps only the entries for which `keep` is true.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (knight, mage) = (world.spawn(()), world.spawn(()));
    /// let mut threat = EntityMap::from_iter([(knight, 5), (mage, 9)]);
    /// world.despawn(mage)?;
    /// threat.retain(|foe, _| world.is_alive(foe));
    /// assert_eq!(threat.len(), 1);
    /// threat.clear();
    /// assert!(threat.is_empty());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn retain(&mut self, mut keep: impl FnMut(Entity, &mut V) -> bool) {
        for entry in &mut self.entries {
            if let Some((entity, _)) = entry.take_if(|(entity, value)| !keep(*entity, value)) {
                self.positions.remove(&entity);
            }
        }
        self.close_gaps_if_many();
    }

    /// Removes every entry. [`retain`](Self::retain) has an example.
    pub fn clear(&mut self) {
        self.positions.clear();
        self.entries.clear();
    }

    /// Returns the entries, in insertion order.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (knight, mage) = (world.spawn(()), world.spawn(()));
    /// let mut threat = EntityMap::from_iter([(mage, 9), (knight, 5)]);
    /// threat.iter_mut().for_each(|(_, level)| *level -= 1);
    /// assert_eq!(threat.iter().max_by_key(|&(_, level)| level), Some((mage, &8)));
    /// assert!(threat.keys().eq([mage, knight]) && threat.values().eq(&[8, 4]));
    /// ```
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }

    /// Returns the entries, in insertion order, to change. [`iter`](Self::iter) has an example.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Entity, &mut V)> {
        self.entries.iter_mut().flatten().map(|(entity, value)| (*entity, value))
    }

    /// Returns the entities, in insertion order. [`iter`](Self::iter) has an example.
    pub fn keys(&self) -> impl Iterator<Item = Entity> {
        self.iter().map(|(entity, _)| entity)
    }

    /// Returns the values, in insertion order. [`iter`](Self::iter) has an example.
    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    /// A number that is lower for an entry that comes earlier.
    #[doc(hidden)]
    pub fn position(&self, entity: Entity) -> Option<usize> {
        self.positions.get(&entity).copied()
    }

    fn close_gaps_if_many(&mut self) {
        if self.entries.len() <= 2 * self.len() {
            return;
        }
        self.entries.retain(Option::is_some);
        self.entries.shrink_to(2 * self.len());
        self.positions.shrink_to(2 * self.len());
        for (position, (entity, _)) in self.entries.iter().flatten().enumerate() {
            self.positions.insert(*entity, position);
        }
    }
}

impl<V> Default for EntityMap<V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<V: fmt::Debug> fmt::Debug for EntityMap<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

/// Equal maps have the same entries in the same order.
impl<V: PartialEq> PartialEq for EntityMap<V> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other)
    }
}

impl<V: Eq> Eq for EntityMap<V> {}

impl<V> Extend<(Entity, V)> for EntityMap<V> {
    fn extend<I: IntoIterator<Item = (Entity, V)>>(&mut self, entries: I) {
        for (entity, value) in entries {
            self.insert(entity, value);
        }
    }
}

impl<V> FromIterator<(Entity, V)> for EntityMap<V> {
    fn from_iter<I: IntoIterator<Item = (Entity, V)>>(entries: I) -> Self {
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<V> IntoIterator for EntityMap<V> {
    type Item = (Entity, V);
    type IntoIter = IntoIter<V>;

    fn into_iter(self) -> IntoIter<V> {
        IntoIter(self.entries.into_iter().flatten())
    }
}

impl<'a, V> IntoIterator for &'a EntityMap<V> {
    type Item = (Entity, &'a V);
    type IntoIter = Iter<'a, V>;

    fn into_iter(self) -> Iter<'a, V> {
        Iter(self.entries.iter().flatten())
    }
}

#[derive(Clone, Debug)]
pub struct IntoIter<V>(iter::Flatten<vec::IntoIter<Option<(Entity, V)>>>);

impl<V> Iterator for IntoIter<V> {
    type Item = (Entity, V);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }
}

#[derive(Clone, Debug)]
pub struct Iter<'a, V>(iter::Flatten<slice::Iter<'a, Option<(Entity, V)>>>);

impl<'a, V> Iterator for Iter<'a, V> {
    type Item = (Entity, &'a V);

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(entity, value)| (*entity, value))
    }
}

/// A set of entities that iterates in insertion order; see [`EntityMap`].
///
/// ```
/// # use undangle::prelude::*;
/// # let mut world = World::new();
/// let [archer, knight, mage] = [(); 3].map(|()| world.spawn(()));
/// let mut selected = EntitySet::new();
/// assert!(selected.insert(mage) && selected.insert(archer) && selected.insert(knight));
/// assert!(selected.remove(archer) && !selected.contains(archer));
/// assert_eq!(Vec::from_iter(selected.iter()), [mage, knight]);
///
/// world.despawn(mage)?;
/// selected.retain(|unit| world.is_alive(unit));
/// assert_eq!(selected.len(), 1);
/// selected.clear();
/// assert!(selected.is_empty());
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct EntitySet(EntityMap<()>);

impl EntitySet {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of entities.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no entities.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `entity` is in the set.
    pub fn contains(&self, entity: Entity) -> bool {
        self.0.contains_key(entity)
    }

    /// Adds `entity`, and says whether it was new.
    pub fn insert(&mut self, entity: Entity) -> bool {
        self.0.insert(entity, ()).is_none()
    }

    /// Removes `entity`, and says whether it was there.
    pub fn remove(&mut self, entity: Entity) -> bool {
        self.0.remove(entity).is_some()
    }

    /// Keeps only the entities for which `keep` is true.
    pub fn retain(&mut self, mut keep: impl FnMut(Entity) -> bool) {
        self.0.retain(|entity, ()| keep(entity));
    }

    /// Removes every entity.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The entities, in insertion order.
    pub fn iter(&self) -> <&Self as IntoIterator>::IntoIter {
        self.into_iter()
    }
}

impl fmt::Debug for EntitySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).finish()
    }
}

impl Extend<Entity> for EntitySet {
    fn extend<I: IntoIterator<Item = Entity>>(&mut self, entities: I) {
        self.0.extend(entities.into_iter().map(|entity| (entity, ())));
    }
}

impl FromIterator<Entity> for EntitySet {
    fn from_iter<I: IntoIterator<Item = Entity>>(entities: I) -> Self {
        Self(entities.into_iter().map(|entity| (entity, ())).collect())
    }
}

impl IntoIterator for EntitySet {
    type Item = Entity;
    type IntoIter = Keys<IntoIter<()>>;

    fn into_iter(self) -> Self::IntoIter {
        Keys(self.0.into_iter())
    }
}

impl<'a> IntoIterator for &'a EntitySet {
    type Item = Entity;
    type IntoIter = Keys<Iter<'a, ()>>;

    fn into_iter(self) -> Self::IntoIter {
        Keys(self.0.iter())
    }
}

#[derive(Clone, Debug)]
pub struct Keys<I>(I);

impl<I: Iterator<Item = (Entity, V)>, V> Iterator for Keys<I> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        self.0.next().map(|(entity, _)| entity)
    }
}

/// The entries of a map with their keys by reference, which reflection needs.
pub fn borrowed_entries<V>(map: &EntityMap<V>) -> impl Iterator<Item = (&Entity, &V)> {
    map.entries.iter().flatten().map(|(entity, value)| (entity, value))
}

/// The members of a set by reference.
pub fn borrowed_members(set: &EntitySet) -> impl Iterator<Item = &Entity> {
    borrowed_entries(&set.0).map(|(entity, ())| entity)
}
