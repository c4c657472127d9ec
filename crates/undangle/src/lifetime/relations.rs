//! Named, many-to-many links between entities, and what a target's death does to them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ByScope;
use super::edges::Graph;
use crate::schedule::Code;
use crate::{Entity, Error, ErrorKind, Result, World};

/// Names a relation within one world; see [`World::define_relation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation {
    position: u32,
    /// The low bits of its world's number.
    world: u32,
}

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
    world: u32,
    definitions: Vec<Definition>,
    by_name: FxHashMap<Box<str>, Relation>,
    /// The relations that each entity has taken part in, so that its death visits no others. They
    /// are in the order defined, which a save need not record.
    joined: ByScope<SmallVec<[Relation; 2]>>,
    /// In all relations together.
    pub(super) link_count: usize,
}

struct Definition {
    name: Box<str>,
    on_target_death: OnTargetDeath,
    /// `None` if only a save, or code that has been replaced, defined it. Then it may be again.
    code: Option<Code>,
    graph: Graph,
}

/// Who had defined each relation, and how, before a reload.
pub(super) struct Claims(Vec<(Option<Code>, OnTargetDeath)>);

impl Relations {
    pub(super) fn new(world: u64) -> Self {
        Self { world: world as u32, ..Self::default() }
    }

    /// The relation called `name`, which is defined with this policy if there is none.
    pub(super) fn find_or_add(&mut self, name: &str, on_target_death: OnTargetDeath) -> Relation {
        *self.by_name.entry(name.into()).or_insert_with(|| {
            let graph = Graph::default();
            self.definitions.push(Definition {
                name: name.into(),
                on_target_death,
                code: None,
                graph,
            });
            Relation { position: self.definitions.len() as u32 - 1, world: self.world }
        })
    }

    pub(super) fn withdraw(&mut self, code: Code) -> Claims {
        let claims = self.definitions.iter().map(|it| (it.code, it.on_target_death)).collect();
        self.definitions.iter_mut().for_each(|it| it.code = it.code.filter(|&by| by != code));
        Claims(claims)
    }

    pub(super) fn reinstate(&mut self, Claims(claims): Claims) {
        self.definitions.iter_mut().for_each(|definition| definition.code = None);
        for (definition, claim) in self.definitions.iter_mut().zip(claims) {
            (definition.code, definition.on_target_death) = claim;
        }
    }

    /// Both have been entangled.
    pub(super) fn link(&mut self, source: Entity, relation: Relation, target: Entity) {
        self.change(relation, |graph| graph.insert(source, target));
        for entity in [source, target] {
            let joined = self.joined.entry(entity);
            if let Err(position) = joined.binary_search_by_key(&relation.position, |it| it.position)
            {
                joined.insert(position, relation);
            }
        }
    }

    /// The relations that an entity has taken part in, with their names, policies and links.
    pub(super) fn of(&self, living: Entity) -> impl Iterator<Item = (&str, OnTargetDeath, &Graph)> {
        let joined = self.joined.get(living).into_iter().flatten();
        let definitions = joined.map(|relation| &self.definitions[relation.position as usize]);
        definitions.map(|it| (&*it.name, it.on_target_death, &it.graph))
    }

    pub(super) fn list(&self) -> impl Iterator<Item = (Relation, &str, OnTargetDeath)> {
        let numbered =
            (0..).map(|position| Relation { position, world: self.world }).zip(&self.definitions);
        numbered.map(|(relation, it)| (relation, &*it.name, it.on_target_death))
    }

    pub(super) fn change<R>(
        &mut self,
        relation: Relation,
        work: impl FnOnce(&mut Graph) -> R,
    ) -> R {
        let graph = &mut self.definitions[relation.position as usize].graph;
        self.link_count -= graph.len();
        let result = work(graph);
        self.link_count += graph.len();
        result
    }

    pub(super) fn clear(&mut self) {
        (self.joined, self.link_count) = (ByScope::default(), 0);
        self.definitions.iter_mut().for_each(|definition| definition.graph = Graph::default());
    }

    fn graph(&self, relation: Relation) -> Result<&Graph> {
        let definition = self
            .definitions
            .get(relation.position as usize)
            .filter(|_| relation.world == self.world);
        Ok(&definition.ok_or_else(|| Error::invalid("the relation is from another world"))?.graph)
    }

    /// Cuts a dying entity's links, and gives `doom` each source that must follow it, with the
    /// position of the relation.
    #[inline]
    pub(super) fn cut(&mut self, dying: Entity, mut doom: impl FnMut(Entity, u32)) {
        let Some(joined) = self.joined.take(dying) else { return };
        for relation in *joined {
            let Some(edges) = self.change(relation, |graph| graph.isolate(dying)) else { continue };
            if self.definitions[relation.position as usize].on_target_death
                == OnTargetDeath::Despawn
            {
                edges.sources.iter().for_each(|source| doom(source, relation.position));
            }
        }
    }

    #[cfg(feature = "_testing")]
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
            world.lifetimes.relations.graph(self.relation).ok().filter(|_| world.exists(target));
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
        let (code, relations) = (self.defining_code(), &mut self.lifetimes.relations);
        let relation = relations.find_or_add(name, on_target_death);
        let definition = &mut relations.definitions[relation.position as usize];
        if definition.code.is_some() {
            let reason = format_args!("relation {name:?} is defined already");
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        (definition.code, definition.on_target_death) = (Some(code), on_target_death);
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

    pub(crate) fn relation_name(&self, position: u32) -> &str {
        &self.lifetimes.relations.definitions[position as usize].name
    }

    /// Links `source` to `target`. Doing it twice is the same as once.
    pub fn link(&mut self, source: Entity, relation: Relation, target: Entity) -> Result<()> {
        let cannot = |error: Error| error.context("cannot link");
        self.lifetimes.relations.graph(relation).map_err(cannot)?;
        self.entangle(source).and_then(|()| self.entangle(target)).map_err(cannot)?;
        self.lifetimes.relations.link(source, relation, target);
        self.touch(source);
        Ok(())
    }

    /// Removes a link, and says whether it was there. `target` may be in any state.
    pub fn unlink(&mut self, source: Entity, relation: Relation, target: Entity) -> Result<bool> {
        self.graph_at(source, relation, "cannot unlink")?;
        self.ensure_thawed().map_err(|error| error.context("cannot unlink"))?;
        self.touch(source);
        Ok(self.lifetimes.relations.change(relation, |graph| graph.remove(source, target)))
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

    /// For an entity whose links are about to be cut.
    #[inline(never)]
    pub(super) fn touch_linked_to(&self, target: Entity) {
        for (.., graph) in self.lifetimes.relations.of(target) {
            graph.sources(target).for_each(|source| self.touch(source));
        }
    }

    fn graph_at(&self, entity: Entity, relation: Relation, attempt: &str) -> Result<&Graph> {
        let graph =
            self.ensure_alive(entity).and_then(|()| self.lifetimes.relations.graph(relation));
        graph.map_err(|error| error.context(attempt))
    }
}
