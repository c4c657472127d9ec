use undangle::prelude::*;

struct Score(u32);

fn plain_reference(_: &Score) {}

fn main() {
    let mut world = World::new();
    world.add_system("plain", plain_reference);
    let _ = Order::new().run_if(|score: ResMut<Score>| score.0 > 0);
}
