//! Listing entities and components.

use undangle_storage::{ComponentId, Entity, Site, Uid};

use crate::history::DeathCause;
use crate::world::{CopiedBytes, World};

/// What the world remembers of a recent death. [`World::obituary`] has an example.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Obituary<'w> {
    /// The name that the entity had.
    pub name: Option<&'w str>,
    /// The id that it had, unless a restore or a rollback has ended it.
    pub uid: Option<Uid>,
    /// The tick on which it died.
    pub tick: u64,
    /// The line that despawned it; `None` if the tick itself did.
    pub site: Option<Site>,
}

/// # Inspecting entities
impl World {
    /// One more than the highest [index](Entity::index) that a living entity can have.
    /// [`entity_in_slot`](Self::entity_in_slot) has an example.
    pub fn slot_count(&self) -> usize {
        self.storage.slots().span()
    }

    /// Returns the living entity that has this [index](Entity::index). A scan by index can pause
    /// while the world changes, and still meets each entity that stays exactly once.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (orc, elf) = (world.spawn(()), world.spawn(()));
    /// world.despawn(orc)?;
    /// let living = (0..world.slot_count()).filter_map(|index| world.entity_in_slot(index));
    /// assert_eq!(Vec::from_iter(living), [elf]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn entity_in_slot(&self, index: usize) -> Option<Entity> {
        self.storage.slots().occupant(index)
    }

    /// Returns each component that entities have, and how many do. It looks at no entity.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Bullet;
    ///
    /// let mut world = World::new();
    /// world.spawn_batch([(Bullet,), (Bullet,)]);
    /// let (commonest, count) = world.component_counts().max_by_key(|&(_, n)| n).unwrap();
    /// assert_eq!((world.component_name(commonest).as_str(), count), ("Bullet", 2));
    /// ```
    pub fn component_counts(&self) -> impl Iterator<Item = (ComponentId, usize)> {
        let counts = self.storage.stores().iter().map(|store| {
            (store.id(), self.storage.holders(store).map(<[Entity]>::len).sum::<usize>())
        });
        counts.filter(|&(_, count)| count > 0)
    }

    /// Returns a measure in bytes, for quotas: 64 for each entity, loaded or not, chosen id, link
    /// and hold; 256 for each timer, listener, hook, task and queue; and the size of entities'
    /// names, of links' data and of the events that only scripts are to read. It does not look at
    /// components, and its weights may change in a later release.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let empty = world.nominal_size();
    /// world.spawn_batch([(); 100]);
    /// assert_eq!(world.nominal_size() - empty, 100 * 64);
    /// ```
    pub fn nominal_size(&self) -> usize {
        let entities = self.len() + self.storage.shelved().len() + self.meta.ids.chosen_count();
        64 * (entities + self.meta.links.link_count + self.holds.graph.len())
            + 256 * (self.callbacks.records.len() + self.queues.len())
            + self.meta.names.bytes()
            + self.meta.links.data.bytes()
            + self.feature::<CopiedBytes>().map_or(0, CopiedBytes::get)
    }

    /// Returns the name of an entity that is alive or unloaded, or whose death is among the latest
    /// 4,096. [`obituary`](Self::obituary) has an example.
    pub fn known_name(&self, entity: Entity) -> Option<&str> {
        self.lookup().known_name(entity)
    }

    /// Returns the last death of an entity that is not alive, if it is among the latest 4,096.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let orc = world.spawn(());
    /// world.set_name(orc, "Grub")?;
    /// world.step(0.1)?;
    /// world.despawn(orc)?;
    /// assert_eq!(world.obituary(orc).unwrap().tick, 1);
    /// assert_eq!(world.known_name(orc), Some("Grub"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn obituary(&self, entity: Entity) -> Option<Obituary<'_>> {
        let death =
            self.meta.history.death_of(entity).filter(|_| !self.lookup().may_yet_live(entity))?;
        Some(Obituary {
            name: self.meta.history.name_of(entity),
            uid: (!matches!(death.cause, DeathCause::Restored)).then_some(death.uid),
            tick: death.tick,
            site: death.site,
        })
    }
}
