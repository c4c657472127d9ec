use undangle::prelude::*;

struct Texture;
struct Health(u32);

#[derive(Reflect)]
struct Sprite {
    size: f32,
    texture: Texture,
}

#[derive(Query)]
struct Patient<'a> {
    name: &'a String,
    health: Health,
}

#[derive(Bundle)]
struct Shared {
    health: Health,
    counter: std::rc::Rc<u32>,
}

#[derive(GameState, Clone, Copy)]
enum Mode {
    Menu,
    Level(u32),
}

fn main() {}
