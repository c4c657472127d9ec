//! Named, many-to-many links between entities, and what a target's death does to them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ByScope;
use super::edges::Graph;
use crate::{Entity, Error, ErrorKind, Result, World};

/// Names a relation within one world; see [`World::define_relation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation(u32);

/// What becomes of a link's source when its target dies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnTargetDeath {
    /// Only the link goes.
    #[default]
    Unlink,
    /// The source is despawned too, after the target.
    Despawn,
}

#[derive(Default)]
pub(super) struct Relations {
    definitions: Vec<Definition>,
    by_name: FxHashMap<Box<str>, Relation>,
    /// The relations that each entity has taken part in, so that its death visits no others.
    joined: ByScope<SmallVec<[Relation; 4]>>,
}

struct Definition {
    name: Box<str>,
    on_target_death: OnTargetDeath,
    graph: Graph,
}

impl Relations {
    fn graph(&self, relation: Relation) -> Result<&Graph> {
        let definition = self.definitions.get(relation.0 as usize);
        Ok(&definition.ok_or_else(|| Error::invalid("the relation is from another world"))?.graph)
    }

    /// Cuts a dying entity's links, and gives `doom` each source that must follow it.
    #[inline]
    pub(super) fn cut(&mut self, dying: Entity, mut doom: impl FnMut(Entity, Relation)) {
        let Some(joined) = self.joined.take(dying) else { return };
        for relation in *joined {
            let definition = &mut self.definitions[relation.0 as usize];
            let Some(edges) = definition.graph.isolate(dying) else { continue };
            if definition.on_target_death == OnTargetDeath::Despawn {
                edges.sources.iter().for_each(|source| doom(source, relation));
            }
        }
    }

    #[cfg(feature = "testing")]
    pub(super) fn check(&self, living: &[Entity]) {
        self.definitions.iter().for_each(|definition| definition.graph.check(living));
    }
}

/// A query's condition on links: to one target, or to any.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkFilter {
    pub(crate) relation: Relation,
    pub(crate) target: Option<Entity>,
    pub(crate) wanted: bool,
}

impl LinkFilter {
    #[inline]
    pub(crate) fn admits(self, world: &World, living: Entity) -> bool {
        let edges =
            world.lifetimes.relations.graph(self.relation).ok().and_then(|it| it.edges(living));
        let is_linked = edges.is_some_and(|edges| match self.target {
            Some(target) => edges.targets.contains(target),
            None => !edges.targets.is_empty(),
        });
        is_linked == self.wanted
    }

    /// All the entities that it admits, where the reverse index knows them.
    pub(crate) fn sources(self, world: &World) -> Option<impl Iterator<Item = Entity>> {
        let target = self.target.filter(|_| self.wanted)?;
        let graph =
            world.lifetimes.relations.graph(self.relation).ok().filter(|_| world.is_alive(target));
        Some(graph.into_iter().flat_map(move |graph| graph.sources(target)))
    }
}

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
        let relations = &mut self.lifetimes.relations;
        if relations.by_name.contains_key(name) {
            let reason = format_args!("relation {name:?} is defined already");
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        let relation = Relation(relations.definitions.len() as u32);
        relations.definitions.push(Definition {
            name: name.into(),
            on_target_death,
            graph: Graph::default(),
        });
        relations.by_name.insert(name.into(), relation);
        Ok(relation)
    }

    /// The relation called `name`. The error suggests the nearest.
    pub fn find_relation(&self, name: &str) -> Result<Relation> {
        let by_name = &self.lifetimes.relations.by_name;
        by_name
            .get(name)
            .copied()
            .ok_or_else(|| Error::unknown_name("relation", name, by_name.keys()))
    }

    pub(crate) fn relation_name(&self, relation: Relation) -> &str {
        &self.lifetimes.relations.definitions[relation.0 as usize].name
    }

    /// Links `source` to `target`. Doing it twice is the same as once.
    pub fn link(&mut self, source: Entity, relation: Relation, target: Entity) -> Result<()> {
        let cannot = |error: Error| error.context("cannot link");
        self.lifetimes.relations.graph(relation).map_err(cannot)?;
        self.entangle(source).and_then(|()| self.entangle(target)).map_err(cannot)?;
        let relations = &mut self.lifetimes.relations;
        relations.definitions[relation.0 as usize].graph.insert(source, target);
        for entity in [source, target] {
            let joined = relations.joined.entry(entity);
            if !joined.contains(&relation) {
                joined.push(relation);
            }
        }
        Ok(())
    }

    /// Removes a link, and says whether it was there. `target` may be in any state.
    pub fn unlink(&mut self, source: Entity, relation: Relation, target: Entity) -> Result<bool> {
        self.graph_at(source, relation, "cannot unlink")?;
        self.ensure_thawed().map_err(|error| error.context("cannot unlink"))?;
        Ok(self.lifetimes.relations.definitions[relation.0 as usize].graph.remove(source, target))
    }

    /// What `source` is linked to, in the order made.
    pub fn links(
        &self,
        source: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.graph_at(source, relation, "cannot list links")?.targets(source))
    }

    /// What is linked to `target`, in the order made.
    pub fn linked_by(
        &self,
        target: Entity,
        relation: Relation,
    ) -> Result<impl Iterator<Item = Entity>> {
        Ok(self.graph_at(target, relation, "cannot list links")?.sources(target))
    }

    fn graph_at(&self, entity: Entity, relation: Relation, attempt: &str) -> Result<&Graph> {
        let graph =
            self.ensure_alive(entity).and_then(|()| self.lifetimes.relations.graph(relation));
        graph.map_err(|error| error.context(attempt))
    }
}
