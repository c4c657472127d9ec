use undangle::prelude::*;

fn write(world: &World) {
    world.query_ref::<&mut u8>();
}

fn main() {}
