use undangle::prelude::*;

fn component_outlives_a_change(world: &mut World, entity: Entity) -> u8 {
    let value = world.get::<u8>(entity).unwrap();
    world.clear();
    *value
}

fn row_outlives_its_turn(world: &mut World) {
    let mut kept = Vec::new();
    world.query::<&mut u8>().for_each_with(|row, _| kept.push(row));
}

fn other_outlives_its_turn(world: &mut World, entity: Entity) {
    let mut kept = Vec::new();
    world.query::<&mut u8>().for_each_with(|_, others| kept.push(others.try_get::<u8>(entity)));
}

fn main() {}
