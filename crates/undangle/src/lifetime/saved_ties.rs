//! Parents, links and holds as a save has them: between entities' numbers, in their order.

use std::collections::BTreeMap;

use super::OnTargetDeath;
use super::edges::Graph;
use crate::{Entity, World};

#[derive(Default)]
pub(crate) struct Ties {
    /// Parent and child. No child has two parents, or is its own ancestor.
    pub(crate) children: Vec<[u32; 2]>,
    pub(crate) links: Vec<Links>,
    pub(crate) holds: Edges,
    /// Each shared entity, and whether the world holds it.
    pub(crate) shared: Vec<(u32, bool)>,
}

pub(crate) struct Links {
    pub(crate) relation: String,
    pub(crate) on_target_death: OnTargetDeath,
    pub(crate) edges: Edges,
}

/// Pairs of a source and a target. Both ends list their edges in the order made, and neither
/// order follows from the other.
#[derive(Default)]
pub(crate) struct Edges {
    pub(crate) by_source: Vec<[u32; 2]>,
    /// Only for targets that have several sources.
    pub(crate) by_target: Vec<[u32; 2]>,
}

impl Edges {
    fn gather(&mut self, graph: &Graph, member: Entity, members: &mut Members<'_>) {
        let own = (members.number)(member);
        self.by_source.extend(graph.targets(member).map(|target| [own, (members.number)(target)]));
        let sources: Vec<Entity> =
            graph.sources(member).filter(|&it| (members.contain)(it)).collect();
        if sources.len() > 1 {
            self.by_target
                .extend(sources.into_iter().map(|source| [(members.number)(source), own]));
        }
    }
}

struct Members<'a> {
    contain: &'a dyn Fn(Entity) -> bool,
    number: &'a mut dyn FnMut(Entity) -> u32,
}

impl World {
    /// The ties that go out from `group`, whose members `is_member` knows.
    pub(crate) fn ties_of(
        &self,
        group: &[Entity],
        is_member: &dyn Fn(Entity) -> bool,
        number: &mut dyn FnMut(Entity) -> u32,
    ) -> Ties {
        let (lifetimes, mut members) = (&self.lifetimes, Members { contain: is_member, number });
        let (mut ties, mut links) = (Ties::default(), BTreeMap::new());
        for &member in group.iter().filter(|&&member| lifetimes.cascade.is_entangled(member)) {
            let own = (members.number)(member);
            let children = lifetimes.tree.children(member);
            ties.children.extend(children.map(|child| [own, (members.number)(child)]));
            ties.holds.gather(&lifetimes.holds.graph, member, &mut members);
            for (name, policy, graph) in lifetimes.relations.of(member) {
                let (_, edges) = links.entry(name).or_insert((policy, Edges::default()));
                edges.gather(graph, member, &mut members);
            }
        }
        links.retain(|_, (_, edges)| !edges.by_source.is_empty());
        for (name, (on_target_death, edges)) in links {
            ties.links.push(Links { relation: name.to_owned(), on_target_death, edges });
        }
        ties
    }

    /// Those of the living and the shelved that may have ties, in an order that is the same in twins.
    pub(crate) fn entangled_entities(&self) -> Vec<Entity> {
        let cascade = &self.lifetimes.cascade;
        if cascade.is_unused() {
            return Vec::new();
        }
        let shelved = self.unloaded_members();
        self.storage.entities().chain(shelved).filter(|&it| cascade.is_entangled(it)).collect()
    }

    /// Each shared entity, and whether the world holds it.
    pub(crate) fn shared_entities(&self) -> impl Iterator<Item = (Entity, bool)> {
        self.lifetimes.holds.shared.iter().map(|(entity, sharing)| (entity, sharing.by_world))
    }

    pub(crate) fn clear_ties(&mut self) {
        let lifetimes = &mut self.lifetimes;
        lifetimes.cascade = Default::default();
        lifetimes.tree = Default::default();
        lifetimes.relations.clear();
        lifetimes.holds.clear();
    }

    /// Ties entities that have just come. A tie to one that the world lacks is left out.
    pub(crate) fn add_ties(&mut self, ties: &Ties, entities: &[Entity]) {
        for [parent, child] in self.entangle_pairs(&ties.children, entities) {
            self.lifetimes.tree.attach(child, parent);
        }
        for links in &ties.links {
            let relation =
                self.lifetimes.relations.find_or_add(&links.relation, links.on_target_death);
            for [source, target] in self.entangle_pairs(&links.edges.by_source, entities) {
                self.lifetimes.relations.link(source, relation, target);
            }
            for [source, target] in self.entangle_pairs(&links.edges.by_target, entities) {
                self.lifetimes
                    .relations
                    .change(relation, |graph| graph.move_source_last(target, source));
            }
        }
        for &(number, by_world) in &ties.shared {
            let entity = entities[number as usize];
            self.lifetimes.cascade.entangle(entity);
            self.lifetimes.holds.share(entity).by_world = by_world;
            // A `Strong` that is not here may have been all that kept it.
            self.lifetimes.holds.suspect(entity);
        }
        for [holder, target] in self.entangle_pairs(&ties.holds.by_source, entities) {
            self.lifetimes.holds.share(target);
            self.lifetimes.holds.graph.insert(holder, target);
        }
        for [holder, target] in self.entangle_pairs(&ties.holds.by_target, entities) {
            self.lifetimes.holds.graph.move_source_last(target, holder);
        }
    }

    fn entangle_pairs(&mut self, pairs: &[[u32; 2]], entities: &[Entity]) -> Vec<[Entity; 2]> {
        let pairs = pairs.iter().map(|pair| pair.map(|number| entities[number as usize]));
        let living: Vec<_> = pairs.filter(|pair| pair.iter().all(|&it| self.exists(it))).collect();
        living.iter().flatten().for_each(|&entity| self.lifetimes.cascade.entangle(entity));
        living
    }
}
