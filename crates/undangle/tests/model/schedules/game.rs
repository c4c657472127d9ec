//! The components, resources and events that the systems work on. Every write depends on the value
//! before it, so any two that change places give another result.

use serde::{Deserialize, Serialize};
use undangle::Callback;
use undangle::prelude::*;

macro_rules! numbers {
    ($($Type:ident),*) => {$(
        #[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
        pub struct $Type(pub u32);
    )*};
}
// `Glow` is sparse. The last three are resources.
numbers!(Ore, Heat, Glow, Purse, Tally, Echo);

#[derive(Reflect, Serialize, Deserialize, Clone)]
pub struct Branded;

#[derive(Reflect, Serialize, Deserialize, Clone)]
pub struct Prey(pub Entity);

#[derive(Event, Serialize, Deserialize)]
pub struct Clang(pub u32);

#[derive(GameState, Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Calm,
    Storm,
}

/// What a system does. `typed.rs` and `naive.rs` each have all of them.
#[derive(Clone, Copy, Debug)]
pub enum Job {
    StirOre,
    StirBrandedHeat,
    StirUnbrandedHeat,
    HeatFromOre,
    GlowLazily,
    TallyChangedGlow,
    TallyNewOrChanged,
    StrikeTargets,
    Earn,
    TallyChangedPurse,
    RollIntoOre,
    RollIntoPurse,
    Spawn,
    SpawnLater,
    Cull,
    Ring,
    Hear,
    Mourn,
    Count,
    Fail,
    ChangeMode,
}

impl Job {
    pub const ALL: [Self; 21] = {
        use Job::*;
        [
            StirOre,
            StirBrandedHeat,
            StirUnbrandedHeat,
            HeatFromOre,
            GlowLazily,
            TallyChangedGlow,
            TallyNewOrChanged,
            StrikeTargets,
            Earn,
            TallyChangedPurse,
            RollIntoOre,
            RollIntoPurse,
            Spawn,
            SpawnLater,
            Cull,
            Ring,
            Hear,
            Mourn,
            Count,
            Fail,
            ChangeMode,
        ]
    };
}

pub fn stir(value: &mut u32, salt: u32) {
    *value = (value.wrapping_mul(0x9E37_79B9) ^ salt).rotate_left(7).wrapping_add(1);
}

pub fn new_game() -> World {
    let mut world = World::with_seed(1);
    world.set_report_handler(|_| {});
    world.make_sparse::<Glow>().unwrap();
    world.insert_resource(Purse(0));
    world.insert_resource(Tally(0));
    world.insert_resource(Echo(0));
    let mut last = world.spawn((Ore(0),));
    for number in 1..12 {
        let entity = world.spawn((Ore(number), Heat(number), Prey(last)));
        if number % 2 == 0 {
            world.insert_one(entity, Branded).unwrap();
        }
        if number % 3 != 0 {
            world.insert_one(entity, Glow(number)).unwrap();
        }
        last = entity;
    }
    // It changes what later systems read, so they must wait for it.
    world.define_handler("echo", |world, call| {
        let clang: Clang = call.data.read(world)?;
        stir(&mut world.resource_mut::<Echo>()?.0, clang.0);
        world.query::<&mut Ore>().for_each(|ore| stir(&mut ore.0, clang.0));
        Ok(())
    });
    world
}

pub fn listen(world: &mut World) {
    world.watch_callback(Scope::World, Scope::World, Clang::NAME, Callback::named("echo")).unwrap();
}

/// All that the systems can have changed, with ids in place of handles.
pub fn describe(world: &mut World) -> Vec<String> {
    let entity = |it: EntityRef| {
        let values = it.query::<(Option<&Ore>, Option<&Heat>, Option<&Glow>, Has<Branded>)>();
        format!("{} {:?}", world.uid(it.id()).unwrap(), values.unwrap())
    };
    let mut lines: Vec<String> = world.iter().map(entity).collect();
    let resources =
        (world.resource::<Purse>(), world.resource::<Tally>(), world.resource::<Echo>());
    lines.push(format!("{resources:?} {:?}", world.game_state::<Mode>()));
    lines.push(format!("{:?}", world.rng()));
    lines
}
