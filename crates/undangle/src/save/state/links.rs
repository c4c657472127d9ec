//! The links of each relation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use undangle_reflect::Value;
use undangle_storage::{Entity, EntitySet, Result};

use super::{Arrival, Capture, State};
use crate::side_table::TableBit;
use crate::ties::{Graph, OnTargetDeath};
use crate::world::World;

pub(in crate::save) struct Links;

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedLinks {
    pub(in crate::save) relation: String,
    pub(in crate::save) on_target_death: OnTargetDeath,
    pub(in crate::save) edges: Edges,
    /// The source, the target and the data of each link that has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::save) data: Vec<(Entity, Entity, Value)>,
}

/// Pairs of a source and a target. Both ends list their edges in the order made, and neither
/// order follows from the other.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct Edges {
    pub(in crate::save) by_source: Vec<(Entity, Entity)>,
    /// Only for targets that have several sources.
    pub(in crate::save) by_target: Vec<(Entity, Entity)>,
}

impl Edges {
    /// Adds the edges from one entity, and the order of those to it. A prefab has only its `members`.
    pub(super) fn gather(&mut self, graph: &Graph, entity: Entity, members: Option<&EntitySet>) {
        self.by_source.extend(graph.targets(entity).map(|target| (entity, target)));
        let sources =
            || graph.sources(entity).filter(|&it| members.is_none_or(|all| all.contains(it)));
        if sources().nth(1).is_some() {
            self.by_target.extend(sources().map(|source| (source, entity)));
        }
    }

    /// Leaves out the edges whose source is not arriving or whose target is not there, and marks the rest.
    pub(super) fn admit(&mut self, world: &mut World, arrival: &Arrival, mark: TableBit) {
        self.by_source.retain(|&(source, target)| {
            arrival.brings(world, source) && world.storage.exists(target)
        });
        self.by_target.retain(|&(source, target)| {
            arrival.brings(world, source) && arrival.brings(world, target)
        });
        self.by_source
            .iter()
            .flat_map(|&(source, target)| [source, target])
            .for_each(|it| world.marks.set(it, mark));
    }

    /// Puts the sources of each target in their order, once the edges are there.
    pub(super) fn reorder(&self, graph: &mut Graph) {
        self.by_target.iter().for_each(|&(source, target)| graph.move_source_last(target, source));
    }
}

impl State for Links {
    const NAME: &str = "links";
    type Captured = Vec<SavedLinks>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        let (members, mut by_name) = (capture.prefab_members(), BTreeMap::new());
        let links = &capture.world().meta.links;
        for entity in capture.marked(TableBit::LINKS) {
            for (relation, name, on_target_death, graph) in links.of(entity) {
                let saved = by_name.entry(name).or_insert_with(|| SavedLinks {
                    relation: name.to_owned(),
                    on_target_death,
                    edges: Edges::default(),
                    data: Vec::new(),
                });
                saved.edges.gather(graph, entity, members.as_ref());
                saved.data.extend(graph.targets(entity).filter_map(|target| {
                    Some((entity, target, links.data.get((entity, relation, target))?.clone()))
                }));
            }
        }
        Ok(by_name.into_values().filter(|saved| !saved.edges.by_source.is_empty()).collect())
    }

    fn install(world: &mut World, saved: Self::Captured, arrival: &mut Arrival) {
        for SavedLinks { relation, on_target_death, mut edges, data } in saved {
            edges.admit(world, arrival, TableBit::LINKS);
            let links = &mut world.meta.links;
            let relation = links.find_or_add(&relation, on_target_death);
            edges
                .by_source
                .iter()
                .for_each(|&(source, target)| links.link(source, relation, target));
            links.change(relation, |graph| edges.reorder(graph));
            for (source, target, data) in data {
                if arrival.brings(world, source) && world.meta.links.has(source, relation, target) {
                    world.meta.links.data.set((source, relation, target), data);
                }
            }
        }
    }
}
