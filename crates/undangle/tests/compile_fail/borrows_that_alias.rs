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

fn main() {}
