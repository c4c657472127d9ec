use undangle::prelude::*;

fn two_mutable_queries(world: &mut World) {
    let first = world.query::<&mut u8>();
    let second = world.query::<&mut u8>();
    drop((first, second));
}

fn despawn_inside_a_loop(world: &mut World) {
    for entity in world.query_ref::<Entity>() {
        world.despawn(entity).unwrap();
    }
}

fn one_query_looped_twice(world: &mut World) {
    let query = world.query::<&mut u8>();
    drop((query.first(), query.first()));
}

fn two_lookups_that_write(world: &mut World, a: Entity, b: Entity) {
    let mut bytes = world.query::<&mut u8>();
    std::mem::swap(bytes.get_mut(a).unwrap(), bytes.get_mut(b).unwrap());
}

fn writing_others_while_reading_them(world: &mut World, a: Entity) {
    world.query::<Entity>().for_each_with_mut(|_, others| {
        let read = others.get::<u8>(a).unwrap();
        others.query::<&mut u8>().for_each(|byte| *byte = *read);
    });
}

fn main() {}
