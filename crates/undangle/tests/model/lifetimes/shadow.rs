//! The naive model of lifetimes: plain lists, searched from end to end.

use std::collections::HashSet;

use undangle::{Entity, Relation, Scope, Strong, Token, World};

use super::program::Action;

pub const NEEDS: usize = 1;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Stage {
    Living,
    Doomed,
    /// Its despawn listeners have begun.
    Announced,
    Dead,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Ping(Entity),
    Despawn(Entity),
}

/// A timer, a listener or a task.
pub struct Callback {
    pub token: Option<Token>,
    pub owner: Scope,
    pub trigger: Option<Trigger>,
    pub due: Option<u64>,
    pub period: Option<u64>,
    pub is_task: bool,
    pub active: bool,
    /// Calls that it is owed by events in progress.
    pub owed: usize,
}

pub struct Shadow {
    pub scripts: Vec<Vec<Action>>,
    pub relations: [Relation; 2],
    pub fuel: usize,
    pub depth: usize,
    pub entities: Vec<(Entity, Stage)>,
    /// Child and parent, in the order made.
    pub parents: Vec<(Entity, Entity)>,
    pub links: Vec<(Entity, usize, Entity)>,
    pub holds: Vec<(Scope, Entity)>,
    pub strongs: Vec<Strong>,
    pub shared: HashSet<Entity>,
    pub callbacks: Vec<Callback>,
    /// For each instance of `Body`: its entity, and how often each hook has run.
    pub bodies: Vec<(Entity, [u32; 4])>,
}

impl Shadow {
    pub fn new(scripts: Vec<Vec<Action>>, relations: [Relation; 2]) -> Self {
        Self {
            scripts,
            relations,
            fuel: 0,
            depth: 0,
            entities: Vec::new(),
            parents: Vec::new(),
            links: Vec::new(),
            holds: Vec::new(),
            strongs: Vec::new(),
            shared: HashSet::new(),
            callbacks: Vec::new(),
            bodies: Vec::new(),
        }
    }

    pub fn stage(&self, entity: Entity) -> Stage {
        self.entities.iter().find(|(known, _)| *known == entity).unwrap().1
    }

    pub fn set_stage(&mut self, entity: Entity, stage: Stage) {
        self.entities.iter_mut().find(|(known, _)| *known == entity).unwrap().1 = stage;
    }

    pub fn is_alive(&self, scope: impl Into<Scope>) -> bool {
        scope.into().entity().is_none_or(|entity| self.stage(entity) != Stage::Dead)
    }

    pub fn living(&self) -> Vec<Entity> {
        self.entities
            .iter()
            .map(|(entity, _)| *entity)
            .filter(|&entity| self.is_alive(entity))
            .collect()
    }

    /// Mostly one of the last few that live, so that actions meet; now and then any.
    pub fn pick(&self, choice: usize) -> Option<Entity> {
        let all = self.entities.iter().map(|(entity, _)| *entity).collect();
        let pool = if choice.is_multiple_of(10) { all } else { self.living() };
        pool.iter().rev().nth((choice / 10).checked_rem(pool.len().min(8))?).copied()
    }

    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.parents.iter().find(|(child, _)| *child == entity).map(|(_, parent)| *parent)
    }

    pub fn lineage(&self, entity: Entity) -> Vec<Entity> {
        std::iter::successors(Some(entity), |&it| self.parent(it)).collect()
    }

    pub fn children(&self, entity: Entity) -> Vec<Entity> {
        self.parents
            .iter()
            .filter(|(_, parent)| *parent == entity)
            .map(|(child, _)| *child)
            .collect()
    }

    pub fn doom(&mut self, entity: Entity) {
        if self.stage(entity) == Stage::Living {
            self.set_stage(entity, Stage::Doomed);
            self.children(entity).into_iter().for_each(|child| self.doom(child));
        }
    }

    /// The contract's definition, word for word.
    pub fn reached(&self) -> HashSet<Entity> {
        let is_unshared =
            |entity: &Entity| !self.lineage(*entity).iter().any(|it| self.shared.contains(it));
        let mut reached: HashSet<Entity> = self.living().into_iter().filter(is_unshared).collect();
        reached.extend(
            self.strongs.iter().map(Strong::entity).filter(|&entity| self.is_alive(entity)),
        );
        loop {
            let is_reached = |scope: Scope| scope.entity().is_none_or(|it| reached.contains(&it));
            let held = self
                .holds
                .iter()
                .filter(|(holder, _)| is_reached(*holder))
                .map(|(_, target)| *target);
            let children = reached.iter().flat_map(|&parent| self.children(parent));
            let more: Vec<Entity> =
                held.chain(children).filter(|it| !reached.contains(it)).collect();
            if more.is_empty() {
                return reached;
            }
            reached.extend(more);
        }
    }

    /// Catches up with what the world has done by itself since the last callback.
    pub fn catch_up(&mut self, world: &World) {
        for entity in self.living().into_iter().filter(|&entity| !world.is_alive(entity)) {
            self.note_death(entity);
        }
        let is_collected = |it: &Entity| world.is_dying(*it) && self.stage(*it) == Stage::Living;
        let collected: Vec<Entity> = self.living().into_iter().filter(is_collected).collect();
        if collected.is_empty() {
            return;
        }
        let reached = self.reached();
        for entity in collected {
            assert!(!reached.contains(&entity), "{entity} dies, though a root reaches it");
            self.set_stage(entity, Stage::Doomed);
            for orphan in self.children(entity).into_iter().filter(|&child| !world.is_dying(child))
            {
                assert!(self.shared.contains(&orphan), "unshared {orphan} has outlived its parent");
                self.parents.retain(|(child, _)| *child != orphan);
            }
        }
    }

    fn note_death(&mut self, entity: Entity) {
        assert_eq!(self.stage(entity), Stage::Announced, "{entity} died unannounced");
        self.set_stage(entity, Stage::Dead);
        self.parents.retain(|(child, _)| *child != entity);
        self.holds.retain(|&(holder, target)| holder != entity.into() && target != entity);
        for (source, relation, target) in self.links.clone() {
            if (relation, target) == (NEEDS, entity) {
                self.doom(source);
            }
        }
        self.links.retain(|&(source, _, target)| source != entity && target != entity);
        for callback in self.callbacks.iter_mut().filter(|callback| callback.active) {
            if callback.trigger == Some(Trigger::Despawn(entity)) {
                assert_eq!(callback.owed, 0, "a despawn listener was passed over");
            }
            let listens = matches!(callback.trigger, Some(Trigger::Ping(it) | Trigger::Despawn(it)) if it == entity);
            callback.active = callback.owner != entity.into() && (!listens || callback.is_task);
        }
    }

    /// Each listener that is there now is owed one call.
    pub fn begin_event(&mut self, trigger: Trigger) {
        let listeners =
            self.callbacks.iter_mut().filter(|it| it.active && it.trigger == Some(trigger));
        listeners.for_each(|callback| callback.owed += 1);
    }

    /// Between top-level actions nothing is in progress, and everything must agree.
    pub fn compare(&mut self, world: &World) {
        let reached = self.reached();
        assert_eq!(world.len(), self.living().len());
        for &(entity, stage) in &self.entities {
            assert_eq!(stage, if world.is_alive(entity) { Stage::Living } else { Stage::Dead });
        }
        for entity in self.living() {
            assert_eq!(world.children(entity).unwrap().collect::<Vec<_>>(), self.children(entity));
            assert_eq!(world.why_alive(entity).unwrap().is_some(), reached.contains(&entity));
            for (number, &relation) in self.relations.iter().enumerate() {
                let links = || self.links.iter().filter(|link| link.1 == number);
                let targets = links().filter(|link| link.0 == entity).map(|link| link.2);
                assert!(world.links(entity, relation).unwrap().eq(targets));
                let sources = links().filter(|link| link.2 == entity).map(|link| link.0);
                assert!(
                    world.query_ref::<Entity>().linked(relation, entity).into_iter().eq(sources)
                );
            }
        }
        for callback in &self.callbacks {
            assert_eq!(callback.token.is_some_and(|token| world.is_active(token)), callback.active);
            if callback.active {
                assert_eq!(callback.owed, 0, "a listener was passed over");
                assert!(
                    callback.due.is_none_or(|due| due > world.tick()),
                    "a timer was passed over"
                );
                assert!(
                    !matches!(callback.trigger, Some(Trigger::Ping(source)) if !self.is_alive(source))
                );
            }
        }
        for (instance, (entity, calls)) in self.bodies.iter().enumerate() {
            let is_there =
                world.try_get::<super::Body>(*entity).is_some_and(|body| body.0 == instance);
            assert_eq!(*calls, if is_there { [1, 1, 0, 0] } else { [1; 4] });
        }
    }
}
