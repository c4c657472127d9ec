use undangle::prelude::*;

struct Score(u32);

fn plain_reference(_: &Score) {}

fn main() {
    let mut world = World::new();
    world.add_system("plain", plain_reference);
    let _ = Order::new().run_if(|score: ResMut<Score>| score.0 > 0);

    let mut scores = world.query::<&mut Score>();
    let (first, second) = (scores.iter_mut(), scores.iter_mut());
    first.zip(second).for_each(drop);
}
