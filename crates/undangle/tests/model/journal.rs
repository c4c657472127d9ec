//! A copy of a game that is kept up only where the journal points must equal one that is made afresh.

use std::collections::HashMap;

use undangle::dynamic::AnyRef;
use undangle::dynamic::ComponentId;
use undangle::prelude::*;
use undangle::reflect::Value;

use crate::twins::{Move, new_game, play};

#[derive(Debug, Default, PartialEq)]
struct Copy {
    values: HashMap<(Entity, ComponentId), (AnyRef, Value)>,
    ties: HashMap<Entity, Ties>,
}

/// A name, a parent, and the targets of links.
type Ties = (Option<String>, Option<Entity>, Vec<Entity>);

impl Copy {
    fn of(world: &World, components: &[ComponentId]) -> Self {
        let mut copy = Self::default();
        for entity in world.query_ref::<Entity>() {
            copy.read_ties(world, entity);
            components.iter().for_each(|&component| copy.read_value(world, entity, component));
        }
        copy
    }

    fn read_value(&mut self, world: &World, entity: Entity, id: ComponentId) {
        match world.instance(entity, id).zip(world.export_component(entity, id).ok()) {
            Some(value) => self.values.insert((entity, id), value),
            None => self.values.remove(&(entity, id)),
        };
    }

    fn read_ties(&mut self, world: &World, entity: Entity) {
        self.ties.remove(&entity);
        let Ok(name) = world.name(entity) else {
            return self.values.retain(|&(holder, _), _| holder != entity);
        };
        let links = world.relations().flat_map(|(it, ..)| world.links(entity, it).unwrap());
        let ties =
            (name.map(String::from), world.parent(entity).unwrap(), links.collect::<Vec<_>>());
        if ties != Ties::default() {
            self.ties.insert(entity, ties);
        }
    }
}

pub fn run(moves: &[Move]) {
    let mut world = new_game();
    let journal = world.open_journal();
    let components = ["Points", "Marked", "Aim"].map(|name| world.find_component(name).unwrap());
    components.iter().for_each(|&id| world.follow_component(&journal, id).unwrap());

    let mut copy = Copy::default();
    for &step in moves {
        _ = play(&mut world, step);
        let touched = world.read_journal(&journal).unwrap();
        for (entity, id) in touched.components {
            copy.read_value(&world, entity, id);
        }
        for &entity in &touched.entities {
            copy.read_ties(&world, entity);
            components.iter().for_each(|&id| copy.read_value(&world, entity, id));
        }
        assert_eq!(copy, Copy::of(&world, &components));
    }
}
