//! Each job as a function with typed parameters.

use undangle::prelude::*;
use undangle::{Error, Result};

use super::game::*;

type NewOrChanged = Or<(Added<Heat>, Changed<Ore>)>;

pub fn add(world: &mut World, name: &str, order: Order, job: Job, salt: u32) -> Result<()> {
    macro_rules! add {
        ($system:expr) => {
            world.add_system_ordered(name, order, $system)
        };
    }
    match job {
        Job::StirOre => {
            add!(move |ores: Query<&mut Ore>| ores.for_each(|it| stir(&mut it.0, salt)))
        }
        Job::StirBrandedHeat => add!(move |mut heats: Query<&mut Heat, With<Branded>>| {
            for heat in &mut heats {
                stir(&mut heat.0, salt);
            }
        }),
        Job::StirUnbrandedHeat => add!(move |heats: Query<&mut Heat, Without<Branded>>| {
            heats.par_for_each(|heat| stir(&mut heat.0, salt));
        }),
        Job::HeatFromOre => add!(|rows: Query<(&mut Heat, &Ore), Without<Glow>>| {
            rows.for_each(|(heat, ore)| stir(&mut heat.0, ore.0));
        }),
        Job::GlowLazily => add!(move |rows: Query<(Mut<Glow>, &mut Heat)>| {
            for (mut glow, heat) in rows {
                stir(&mut heat.0, salt);
                if heat.0 % 3 == 0 {
                    stir(&mut glow.0, salt);
                }
            }
        }),
        Job::TallyChangedGlow => {
            add!(|glows: Query<&Glow, Changed<Glow>>, mut tally: ResMut<Tally>| {
                stir(&mut tally.0, glows.iter().fold(0, |all, glow| all ^ glow.0));
            })
        }
        Job::TallyNewOrChanged => {
            add!(|rows: Query<Entity, NewOrChanged>, mut tally: ResMut<Tally>| {
                stir(&mut tally.0, rows.count() as u32);
            })
        }
        Job::StrikeTargets => add!(|rows: Query<(&Prey, &Heat)>, mut ores: Query<&mut Ore>| {
            for (prey, heat) in rows {
                ores.try_get_mut(prey.0).into_iter().for_each(|ore| stir(&mut ore.0, heat.0));
            }
        }),
        Job::Earn => add!(move |mut purse: ResMut<Purse>, time: Time| {
            if !time.tick().is_multiple_of(3) {
                stir(&mut purse.0, salt + (time.dt() * 8.0) as u32);
            }
        }),
        Job::TallyChangedPurse => add!(|purse: Res<Purse>, mut tally: ResMut<Tally>| {
            stir(&mut tally.0, u32::from(purse.is_changed()));
        }),
        Job::RollIntoOre => add!(|ores: Query<&mut Ore, With<Branded>>, rng: &mut Rng| {
            ores.for_each(|ore| stir(&mut ore.0, rng.bits() as u32));
        }),
        Job::RollIntoPurse => add!(|mut purse: ResMut<Purse>, rng: &mut Rng| {
            stir(&mut purse.0, rng.bits() as u32);
        }),
        Job::Spawn => add!(move |commands: &mut Commands, purse: Res<Purse>| {
            commands.spawn((Ore(purse.0), Heat(salt)));
        }),
        Job::SpawnLater => add!(move |mut commands: DeferredCommands| {
            commands.spawn((Heat(salt), Glow(salt), Branded));
        }),
        Job::Cull => add!(|rows: Query<(Entity, &Heat)>, commands: &mut Commands| {
            for (entity, heat) in rows {
                match heat.0 % 16 {
                    0 => commands.despawn(entity),
                    1 => commands.remove_one::<Heat>(entity),
                    _ => {}
                }
            }
        }),
        Job::Ring => add!(move |mut clangs: EventWriter<Clang>, echo: Res<Echo>| {
            clangs.write(Clang(salt));
            clangs.write(Clang(echo.0));
        }),
        Job::Hear => add!(|clangs: EventReader<Clang>, mut tally: ResMut<Tally>| {
            clangs.read().for_each(|clang| stir(&mut tally.0, clang.0));
        }),
        Job::Mourn => add!(|cold: Removed<Heat>, entities: Entities, mut tally: ResMut<Tally>| {
            cold.read().for_each(|it| stir(&mut tally.0, u32::from(entities.is_alive(it))));
        }),
        Job::Count => {
            add!(move |mut runs: Local<u32>, mut salted: Local<u32>, mut echo: ResMut<Echo>| {
                *runs += 1;
                stir(&mut salted, salt);
                stir(&mut echo.0, *runs ^ *salted);
            })
        }
        Job::Fail => add!(move |purse: Res<Purse>| match purse.0 % 3 {
            0 => Ok(()),
            _ => Err(Error::other(format_args!("{salt} has failed at {}", purse.0))),
        }),
        Job::ChangeMode => add!(move |mut next: NextState<Mode>, time: Time| {
            next.set(Mode::ALL[(time.tick() as usize + salt as usize) / 2 % 2]);
        }),
    }
}
