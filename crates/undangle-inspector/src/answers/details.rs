//! One entity's place in the world, and what keeps it there.

use std::iter;

use serde::Serialize;
use undangle::{Entity, Result, Root, World};

use super::Reader;
use super::slice::Slice;
use crate::endpoints::Endpoint;
use crate::question::{Chain, Window};
use crate::text::clip;

const ANCESTORS_SHOWN: usize = 8;
/// Of a longer lifeline, this many are shown at each end.
const KEEPERS_SHOWN: usize = 4;

#[derive(Serialize)]
pub(super) struct Details {
    entity: Endpoint,
    uid: Option<String>,
    level: Option<String>,
    /// The nearest ones, the parent last. A `None` stands for the rest.
    ancestors: Vec<Option<Endpoint>>,
    /// `None` unless it, or an ancestor, is shared.
    lifeline: Option<Lifeline>,
}

#[derive(Serialize)]
struct Lifeline {
    /// `None` if it awaits collection.
    root: Option<&'static str>,
    /// A `None` stands for the middle of a long one.
    path: Vec<Option<Endpoint>>,
}

impl Reader<'_> {
    pub(super) fn details(&mut self, handle: &str) -> Result<Details> {
        let (world, entity) = (self.world, self.find(handle)?);
        let is_shared =
            ancestry(world, entity).take(self.budget.longest_list).any(|it| world.is_shared(it));
        let mut above = ancestry(world, entity).skip(1);
        let mut ancestors: Vec<_> =
            above.by_ref().take(ANCESTORS_SHOWN).map(|it| Some(self.endpoint(it))).collect();
        ancestors.extend(above.next().map(|_| None));
        ancestors.reverse();
        Ok(Details {
            entity: self.endpoint(entity),
            uid: world.uid(entity).ok().map(|uid| uid.to_string()),
            level: world.level(entity).ok().flatten().map(clip),
            ancestors,
            lifeline: is_shared.then(|| self.lifeline(entity)).transpose()?,
        })
    }

    /// Lists a whole chain, of which [`Details`] may leave out a part.
    pub(super) fn chain(
        &mut self,
        handle: &str,
        of: Chain,
        window: Window,
    ) -> Result<Slice<Endpoint>> {
        let (entity, mut slice) = (self.find(handle)?, Slice::new(window));
        let chain = match of {
            Chain::Keepers => self.world.why_alive(entity)?.map(|it| it.path).unwrap_or_default(),
            Chain::Ancestors => {
                let mut ancestors: Vec<_> = ancestry(self.world, entity).skip(1).collect();
                ancestors.reverse();
                ancestors
            }
        };
        for link in chain {
            slice.offer(|| self.endpoint(link));
        }
        Ok(slice)
    }

    fn lifeline(&mut self, entity: Entity) -> Result<Lifeline> {
        let Some(lifeline) = self.world.why_alive(entity)? else {
            return Ok(Lifeline { root: None, path: Vec::new() });
        };
        let root = match lifeline.root {
            Root::World => "world",
            Root::Strong => "host",
            _ => "unshared",
        };
        let mut path: Vec<_> = lifeline.path.into_iter().map(Some).collect();
        if path.len() > 2 * KEEPERS_SHOWN + 1 {
            path.splice(KEEPERS_SHOWN..path.len() - KEEPERS_SHOWN, [None]);
        }
        let path = path.into_iter().map(|keeper| keeper.map(|it| self.endpoint(it))).collect();
        Ok(Lifeline { root: Some(root), path })
    }
}

/// Lists an entity and its ancestors, the nearest first.
fn ancestry(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    iter::successors(Some(entity), |&child| world.parent(child).ok().flatten())
}
