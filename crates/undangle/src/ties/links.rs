//! Named, many-to-many links between entities, and what a target's death does to them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use undangle_storage::{Entity, Error, ErrorKind, Result};

use super::Graph;
use super::link_data::LinkData;
use crate::code::Code;
use crate::history::DeathCause;
use crate::scope::ByScope;
use crate::side_table::{Despawning, SideTable};

/// Names a relation within one world; see [`World::define_relation`](crate::World::define_relation).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation {
    pub(crate) position: u32,
    /// The low bits of its world's number.
    world: u32,
}

/// What becomes of a link's source when its target dies.
/// [`World::define_relation`](crate::World::define_relation) has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum OnTargetDeath {
    /// Only the link goes.
    #[default]
    Unlink,
    /// The source is despawned too, after the target.
    Despawn,
}

/// The relations of one world, each with its links.
#[derive(Default)]
pub(crate) struct Links {
    world: u32,
    definitions: Vec<Definition>,
    by_name: FxHashMap<Box<str>, Relation>,
    /// The relations that each entity has taken part in, so that its death visits no others. They
    /// are in the order defined, which a save need not record.
    joined: ByScope<SmallVec<[Relation; 2]>>,
    /// In all relations together.
    pub(crate) link_count: usize,
    pub(crate) data: LinkData,
}

struct Definition {
    name: Box<str>,
    on_target_death: OnTargetDeath,
    /// `None` if only a save, or code that has been replaced, defined it. Then it may be again.
    code: Option<Code>,
    graph: Graph,
}

/// Who had defined each relation, and how, before a reload.
pub(crate) struct Claims(Vec<(Option<Code>, OnTargetDeath)>);

impl Links {
    pub(crate) fn new(world: u64) -> Self {
        Self { world: world as u32, ..Self::default() }
    }

    /// The relation called `name`, which is defined with this policy if there is none.
    pub(crate) fn find_or_add(&mut self, name: &str, on_target_death: OnTargetDeath) -> Relation {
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

    /// Claims a name for `code`, which fails if other code has.
    pub(crate) fn define(
        &mut self,
        name: &str,
        on_target_death: OnTargetDeath,
        code: Code,
    ) -> Result<Relation> {
        let relation = self.find_or_add(name, on_target_death);
        let definition = &mut self.definitions[relation.position as usize];
        if definition.code.is_some() {
            let reason = format_args!("relation {name:?} is defined already");
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        (definition.code, definition.on_target_death) = (Some(code), on_target_death);
        Ok(relation)
    }

    /// The relation called `name`. The error suggests the nearest.
    pub(crate) fn find(&self, name: &str) -> Result<Relation> {
        let found = self.by_name.get(name).copied();
        found.ok_or_else(|| Error::unknown_name("relation", name, self.by_name.keys()))
    }

    /// The name of a relation, unless that is another world's.
    pub(crate) fn name_of(&self, relation: Relation) -> Option<&str> {
        self.definitions
            .get(relation.position as usize)
            .filter(|_| relation.world == self.world)
            .map(|it| &*it.name)
    }

    /// The name of the relation at a position.
    pub(crate) fn name(&self, position: u32) -> &str {
        &self.definitions[position as usize].name
    }

    /// Frees the names that `code` has claimed, and returns all the claims that there were.
    pub(crate) fn withdraw(&mut self, code: Code) -> Claims {
        let claims = self.definitions.iter().map(|it| (it.code, it.on_target_death)).collect();
        self.definitions.iter_mut().for_each(|it| it.code = it.code.filter(|&by| by != code));
        Claims(claims)
    }

    /// Undoes a [`withdraw`](Self::withdraw), and every definition since.
    pub(crate) fn reinstate(&mut self, Claims(claims): Claims) {
        self.definitions.iter_mut().for_each(|definition| definition.code = None);
        for (definition, claim) in self.definitions.iter_mut().zip(claims) {
            (definition.code, definition.on_target_death) = claim;
        }
    }

    /// Links two entities, which the caller has marked.
    pub(crate) fn link(&mut self, source: Entity, relation: Relation, target: Entity) {
        self.change(relation, |graph| graph.insert(source, target));
        for entity in [source, target] {
            let joined = self.joined.entry(entity);
            if let Err(position) = joined.binary_search_by_key(&relation.position, |it| it.position)
            {
                joined.insert(position, relation);
            }
        }
    }

    /// Removes a link with its data, and says whether it was there.
    pub(crate) fn unlink(&mut self, living: Entity, relation: Relation, target: Entity) -> bool {
        self.data.remove((living, relation, target));
        self.change(relation, |graph| graph.remove(living, target))
    }

    /// Whether there is a link from an entity that exists.
    pub(crate) fn has(&self, source: Entity, relation: Relation, target: Entity) -> bool {
        LinkFilter { relation, target: Some(target), wanted: true }.admits(self, source)
    }

    /// The relations that an entity has taken part in, with their names, policies and links.
    pub(crate) fn of(
        &self,
        living: Entity,
    ) -> impl Iterator<Item = (Relation, &str, OnTargetDeath, &Graph)> {
        self.joined.get(living).into_iter().flatten().map(|&relation| {
            let Definition { name, on_target_death, graph, .. } =
                &self.definitions[relation.position as usize];
            (relation, &**name, *on_target_death, graph)
        })
    }

    /// Each relation, with its name and its policy.
    pub(crate) fn list(&self) -> impl Iterator<Item = (Relation, &str, OnTargetDeath)> {
        let numbered =
            (0..).map(|position| Relation { position, world: self.world }).zip(&self.definitions);
        numbered.map(|(relation, it)| (relation, &*it.name, it.on_target_death))
    }

    /// Changes a relation's links, and keeps their count.
    pub(crate) fn change<R>(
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

    /// The links of a relation.
    pub(crate) fn graph(&self, relation: Relation) -> Result<&Graph> {
        let definition = self
            .definitions
            .get(relation.position as usize)
            .filter(|_| relation.world == self.world);
        Ok(&definition.ok_or_else(|| Error::invalid("the relation is from another world"))?.graph)
    }

    #[cfg(feature = "_testing")]
    pub(crate) fn check(&self, living: &[Entity]) {
        self.definitions.iter().for_each(|definition| definition.graph.check(living));
        for (source, relation, target) in self.data.links() {
            let is_linked = living.contains(&source) && self.has(source, relation, target);
            assert!(is_linked, "a link that has gone has data");
        }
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
    /// Whether an entity passes.
    #[inline]
    pub(crate) fn admits(self, links: &Links, living: Entity) -> bool {
        let edges = links.graph(self.relation).ok().and_then(|it| it.edges(living));
        let is_linked = edges.is_some_and(|edges| match self.target {
            Some(target) => edges.targets.contains(target),
            None => !edges.targets.is_empty(),
        });
        is_linked == self.wanted
    }
}

impl SideTable for Links {
    fn on_despawn(&mut self, entity: Entity, despawn: &mut Despawning) {
        for relation in self.joined.take(entity).into_iter().flat_map(|joined| *joined) {
            let Some(edges) = self.change(relation, |graph| graph.isolate(entity)) else {
                continue;
            };
            despawn.touched.extend(&edges.sources);
            edges.targets.iter().for_each(|target| self.data.remove((entity, relation, target)));
            edges.sources.iter().for_each(|source| self.data.remove((source, relation, entity)));
            if self.definitions[relation.position as usize].on_target_death
                == OnTargetDeath::Despawn
            {
                let cause = DeathCause::WithTarget(relation.position, entity);
                despawn.dependants.extend(edges.sources.iter().map(|source| (source, cause)));
            }
        }
    }

    fn clear(&mut self) {
        (self.joined, self.link_count, self.data) = Default::default();
        self.definitions.iter_mut().for_each(|definition| definition.graph = Graph::default());
    }
}
