//! Each job as a system that has the whole world, and so runs alone and does all that it does at once.

use std::sync::{Arc, Mutex};

use undangle::prelude::*;
use undangle::{Error, Result};

use super::game::*;

/// The salts of the entities that are to be spawned, and the system that does that.
#[derive(Clone, Default)]
pub struct Deferring(Arc<Mutex<Vec<u32>>>);

impl System for Deferring {
    fn run(&mut self, world: &mut World) -> Result<()> {
        for salt in self.0.lock().unwrap().drain(..) {
            world.spawn((Heat(salt), Glow(salt), Branded));
        }
        Ok(())
    }
}

struct Naive {
    job: Job,
    salt: u32,
    runs: u32,
    salted: u32,
    deferring: Deferring,
}

pub fn add(
    world: &mut World,
    name: &str,
    order: Order,
    job: Job,
    salt: u32,
    deferring: &Deferring,
) -> Result<()> {
    world.add_system_ordered(
        name,
        order,
        Naive { job, salt, runs: 0, salted: 0, deferring: deferring.clone() },
    )
}

fn tally(world: &mut World, amount: u32) -> Result<()> {
    world.resource_mut::<Tally>().map(|tally| stir(&mut tally.0, amount))
}

impl System for Naive {
    fn init(&mut self, world: &mut World) -> Result<()> {
        world.track_changes::<Ore>();
        world.track_changes::<Heat>();
        world.track_changes::<Glow>();
        match self.job {
            Job::Hear => _ = world.read_events::<Clang>(),
            Job::Mourn => _ = world.read_removed::<Heat>(),
            _ => {}
        }
        Ok(())
    }

    fn run(&mut self, world: &mut World) -> Result<()> {
        let (salt, tick) = (self.salt, world.tick());
        let all: Vec<Entity> = world.iter().map(EntityRef::id).collect();
        let purse = world.resource::<Purse>()?.0;
        match self.job {
            Job::StirOre => world.query::<&mut Ore>().for_each(|ore| stir(&mut ore.0, salt)),
            Job::StirBrandedHeat => {
                world.query::<&mut Heat>().with::<Branded>().for_each(|it| stir(&mut it.0, salt))
            }
            Job::StirUnbrandedHeat => {
                world.query::<&mut Heat>().without::<Branded>().for_each(|it| stir(&mut it.0, salt))
            }
            Job::HeatFromOre => {
                world
                    .query::<(&mut Heat, &Ore)>()
                    .without::<Glow>()
                    .for_each(|(heat, ore)| stir(&mut heat.0, ore.0));
            }
            Job::GlowLazily => {
                for entity in all {
                    let Ok((_, heat)) = world.query_one::<(&Glow, &mut Heat)>(entity) else {
                        continue;
                    };
                    stir(&mut heat.0, salt);
                    if heat.0 % 3 == 0 {
                        stir(&mut world.get_mut::<Glow>(entity)?.0, salt);
                    }
                }
            }
            Job::TallyChangedGlow => {
                let changed = world.query::<&Glow>().changed::<Glow>();
                let mixed = changed.into_iter().fold(0, |all, glow| all ^ glow.0);
                tally(world, mixed)?;
            }
            Job::TallyNewOrChanged => {
                let mut rows: EntitySet =
                    world.query::<Entity>().added::<Heat>().into_iter().collect();
                rows.extend(world.query::<Entity>().changed::<Ore>());
                tally(world, rows.len() as u32)?;
            }
            Job::StrikeTargets => {
                let rows = world
                    .query::<(&Prey, &Heat)>()
                    .into_iter()
                    .map(|(prey, heat)| (prey.0, heat.0));
                for (target, heat) in Vec::from_iter(rows) {
                    world
                        .try_get_mut::<Ore>(target)
                        .into_iter()
                        .for_each(|ore| stir(&mut ore.0, heat));
                }
            }
            Job::Earn if tick % 3 == 0 => {}
            Job::Earn => {
                let amount = salt + (world.dt() * 8.0) as u32;
                stir(&mut world.resource_mut::<Purse>()?.0, amount);
            }
            Job::TallyChangedPurse => {
                tally(world, u32::from(world.is_resource_changed::<Purse>()))?
            }
            Job::RollIntoOre => {
                let mut rng = world.rng().clone();
                world
                    .query::<&mut Ore>()
                    .with::<Branded>()
                    .for_each(|ore| stir(&mut ore.0, rng.bits() as u32));
                *world.rng() = rng;
            }
            Job::RollIntoPurse => {
                let roll = world.rng().bits() as u32;
                stir(&mut world.resource_mut::<Purse>()?.0, roll);
            }
            Job::Spawn => _ = world.spawn((Ore(purse), Heat(salt))),
            Job::SpawnLater => self.deferring.0.lock().unwrap().push(salt),
            Job::Cull => {
                let rows =
                    world.query::<(Entity, &Heat)>().into_iter().map(|(it, heat)| (it, heat.0));
                for (entity, heat) in Vec::from_iter(rows) {
                    match heat % 16 {
                        0 => world.despawn(entity)?,
                        1 => _ = world.remove_one::<Heat>(entity)?,
                        _ => {}
                    }
                }
            }
            Job::Ring => {
                let echo = world.resource::<Echo>()?.0;
                world.emit(Scope::World, Clang(salt))?;
                world.emit(Scope::World, Clang(echo))?;
            }
            Job::Hear => {
                world.read_events::<Clang>().read().try_for_each(|clang| tally(world, clang.0))?
            }
            Job::Mourn => {
                for entity in world.read_removed::<Heat>() {
                    tally(world, u32::from(world.is_alive(entity)))?;
                }
            }
            Job::Count => {
                self.runs += 1;
                stir(&mut self.salted, salt);
                stir(&mut world.resource_mut::<Echo>()?.0, self.runs ^ self.salted);
            }
            Job::Fail if purse % 3 == 0 => {}
            Job::Fail => return Err(Error::other(format_args!("{salt} has failed at {purse}"))),
            Job::ChangeMode => {
                world.set_game_state(Mode::ALL[(tick as usize + salt as usize) / 2 % 2])?
            }
        }
        Ok(())
    }
}
