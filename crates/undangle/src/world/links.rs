//! Named, many-to-many links between entities.

use undangle_storage::{Entity, Error, Result};
#[cfg(feature = "reflect")]
use {serde::Serialize, serde::de::DeserializeOwned, undangle_reflect::Value};

use super::World;
use crate::phase::Act;
use crate::side_table::TableBit;
use crate::ties::{OnTargetDeath, Relation};

/// # Relations
///
/// Links do not split archetypes. Linking and unlinking take amortised constant time.
impl World {
    /// Defines a relation, under a name that no other has.
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// let mut world = World::new();
    /// let summoned_by = world.define_relation("SummonedBy", OnTargetDeath::Despawn)?;
    /// let (wizard, imp) = (world.spawn(()), world.spawn(()));
    /// world.link(imp, summoned_by, wizard)?;
    /// assert_eq!(world.query::<Entity>().linked(summoned_by, wizard).first(), Some(imp));
    ///
    /// world.despawn(wizard)?;
    /// assert!(!world.is_alive(imp));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn define_relation(
        &mut self,
        name: &str,
        on_target_death: OnTargetDeath,
    ) -> Result<Relation> {
        self.meta.links.define(name, on_target_death, self.defining_code())
    }

    /// Returns the relation called `name`. The error suggests the nearest.
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// # let mut world = World::new();
    /// let targets = world.define_relation("Targets", OnTargetDeath::Unlink)?;
    /// assert_eq!(world.find_relation("Targets")?, targets);
    /// assert_eq!(world.relation_name(targets), Some("Targets"));
    /// assert!(world.find_relation("Target").unwrap_err().reason().contains("did you mean"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn find_relation(&self, name: &str) -> Result<Relation> {
        self.meta.links.find(name)
    }

    /// Returns the name of a relation, unless that is another world's.
    /// [`find_relation`](Self::find_relation) has an example.
    pub fn relation_name(&self, relation: Relation) -> Option<&str> {
        self.meta.links.name_of(relation)
    }

    /// Links `source` to `target`. Doing it twice is the same as once, and keeps the link's data.
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// # let mut world = World::new();
    /// let targets = world.define_relation("Targets", OnTargetDeath::Unlink)?;
    /// let [archer, mage, orc] = [(); 3].map(|()| world.spawn(()));
    /// world.link(archer, targets, orc)?;
    /// world.link(mage, targets, orc)?;
    /// assert_eq!(Vec::from_iter(world.linked_by(orc, targets)?), [archer, mage]);
    ///
    /// assert!(world.unlink(mage, targets, orc)?);
    /// assert_eq!(Vec::from_iter(world.links(archer, targets)?), [orc]);
    /// assert_eq!(world.links(mage, targets)?.count(), 0);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn link(&mut self, source: Entity, relation: Relation, target: Entity) -> Result<()> {
        let cannot = |error: Error| error.context("cannot link");
        self.meta.links.graph(relation).map_err(cannot)?;
        self.mark(source, TableBit::LINKS)
            .and_then(|()| self.mark(target, TableBit::LINKS))
            .map_err(cannot)?;
        self.meta.links.link(source, relation, target);
        self.change_log.touch(source);
        Ok(())
    }

    /// Removes a link, and says whether it was there. `target` may be in any state.
    /// [`link`](Self::link) has an example.
    pub fn unlink(&mut self, source: Entity, relation: Relation, target: Entity) -> Result<bool> {
        self.lookup().graph_at(source, relation, "cannot unlink")?;
        self.phases.check(Act::ChangeEntities).map_err(|error| error.context("cannot unlink"))?;
        self.change_log.touch(source);
        Ok(self.meta.links.unlink(source, relation, target))
    }

    /// Returns what `source` is linked to, in the order made. [`link`](Self::link) has an example.
    pub fn links(
        &self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().links(source, relation)
    }

    /// Returns what is linked to `target`, in the order made. [`link`](Self::link) has an example.
    pub fn linked_by(
        &self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        self.lookup().linked_by(target, relation)
    }
}

/// # Data on links
#[cfg(feature = "reflect")]
impl World {
    /// Makes a [link](Self::link) with data, in place of any that it has. That is kept as a plain
    /// value, which scripts can read and saves hold, and it goes with the link.
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Debt { gold: u32 }
    ///
    /// let mut world = World::new();
    /// let owes = world.define_relation("Owes", OnTargetDeath::Unlink)?;
    /// let (thief, fence) = (world.spawn(()), world.spawn(()));
    /// world.link_with(thief, owes, fence, &Debt { gold: 30 })?;
    /// assert_eq!(world.link_data::<Debt>(thief, owes, fence)?.gold, 30);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn link_with(
        &mut self,
        source: Entity,
        relation: Relation,
        target: Entity,
        data: &impl Serialize,
    ) -> Result<()> {
        let data = Value::from_serde(data).map_err(|error| error.context("cannot link"))?;
        self.link_with_value(source, relation, target, data)
    }

    /// Works like [`link_with`](Self::link_with), for data that is a plain value already.
    ///
    /// ```
    /// # use undangle::{prelude::*, reflect::Value, OnTargetDeath};
    /// # let mut world = World::new();
    /// let fears = world.define_relation("Fears", OnTargetDeath::Unlink)?;
    /// let (goblin, wolf) = (world.spawn(()), world.spawn(()));
    /// world.link_with_value(goblin, fears, wolf, Value::Int(9))?;
    /// assert_eq!(*world.link_value(goblin, fears, wolf)?, Value::Int(9));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn link_with_value(
        &mut self,
        source: Entity,
        relation: Relation,
        target: Entity,
        data: Value,
    ) -> Result<()> {
        self.link(source, relation, target)?;
        self.meta.links.data.set((source, relation, target), data);
        Ok(())
    }

    /// Returns a copy of a link's data. It fails if there is no such link, or if the data is not a
    /// `T`. Read a link that may have none as an `Option`.
    /// [`link_with`](Self::link_with) has an example.
    pub fn link_data<T: DeserializeOwned>(
        &self,
        source: Entity,
        relation: Relation,
        target: Entity,
    ) -> Result<T> {
        self.lookup().link_data(source, relation, target)
    }

    /// Returns a link's data as a plain value, which is nil if it has none.
    /// [`link_with_value`](Self::link_with_value) has an example.
    pub fn link_value(&self, source: Entity, relation: Relation, target: Entity) -> Result<&Value> {
        self.lookup().link_value(source, relation, target)
    }
}
