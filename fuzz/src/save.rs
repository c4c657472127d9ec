//! The save reader. An input is a save file whose length and hash need not be right.
//!
//! The offsets in here are those of the manual's page on the format.

use twox_hash::XxHash3_128;
use undangle::prelude::*;
use undangle::save::Inspection;
use undangle::{Call, OnTargetDeath, Save};

use crate::Target;
use crate::game::{Game, Health, check_sound, quiet_world};
use crate::mutation::Mutator;
use crate::tally::attempt;

pub const TARGET: Target = Target {
    name: "save",
    seeds,
    depths: || {
        let stages = [
            "inspect",
            "restore without scripts",
            "restore with scripts",
            "restore with migrations",
            "restore of the world's own",
            "instantiate without scripts",
            "instantiate with scripts",
        ];
        stages.map(String::from).into()
    },
    mutate,
    check,
};

const HEADER_LEN: usize = 40;
const VERSION_AT: usize = 36;

/// In place of a writer's mark, this says that the last section is to be XORed with that of the
/// world's own save. A world reads handles only under its own mark, which is random.
const PATCH: [u8; 16] = [0; 16];

/// A save, taken apart.
pub(crate) struct Sections {
    header: Vec<u8>,
    pub(crate) sections: Vec<Vec<u8>>,
}

impl Sections {
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let (header, mut rest) = bytes.split_at_checked(HEADER_LEN)?;
        let mut sections = Vec::new();
        while let Some((len, after)) = rest.split_first_chunk() {
            let (section, after) = after.split_at_checked(u32::from_le_bytes(*len) as usize)?;
            sections.push(section.to_vec());
            rest = after;
        }
        (!sections.is_empty()).then(|| Self { header: header.to_vec(), sections })
    }

    fn handles(&mut self) -> &mut Vec<u8> {
        self.sections.last_mut().unwrap()
    }

    pub(crate) fn join(self) -> Vec<u8> {
        let mut bytes = self.header;
        for section in self.sections {
            bytes.extend((section.len() as u32).to_le_bytes());
            bytes.extend(section);
        }
        bytes
    }
}

pub(crate) fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    if let Some(body_len) = bytes.len().checked_sub(HEADER_LEN) {
        bytes[28..36].copy_from_slice(&(body_len as u64).to_le_bytes());
        let hash = XxHash3_128::oneshot(&bytes[28..]);
        bytes[12..28].copy_from_slice(&hash.to_le_bytes());
    }
    bytes
}

/// Mostly changes one section, and mends its length.
pub(crate) fn mutate(mutator: &mut Mutator, bytes: &mut Vec<u8>) {
    let save = Sections::of(bytes).filter(|_| mutator.below(16) > 0);
    let Some(mut save) = save else { return mutator.anyhow(bytes) };
    // The longer of two, since there is more in it.
    let choices = [(); 2].map(|()| mutator.below(save.sections.len()));
    let chosen = choices.into_iter().max_by_key(|&it| save.sections[it].len()).unwrap();
    mutator.binary(&mut save.sections[chosen]);
    *bytes = save.join();
}

fn seeds() -> Vec<Vec<u8>> {
    let mut game = Game::running();
    let king = game.world.find("king").unwrap();
    let mut saves = vec![game.world.save(), game.world.save_prefab(king), quiet_world().save()];
    let mut seeds = Vec::new();
    for save in &saves[..2] {
        let mut own = Sections::of(save.as_ref().unwrap().bytes()).unwrap();
        own.handles().fill(0);
        seeds.push(own.join());
    }
    game.run("world:unload_level('A') world:reset_level('A')");
    saves.push(game.world.save());
    seeds.extend(saves.into_iter().map(|save| save.unwrap().bytes().to_vec()));

    // Each again in the version that needs no migration.
    let current = seeds.clone().into_iter().map(|mut bytes| {
        bytes[VERSION_AT] = 2;
        bytes
    });
    seeds.extend(current);
    seeds
}

fn check(input: &[u8]) -> bool {
    let Some(save) = attempt("header", Save::from_bytes(resealed(input.to_vec()))) else {
        return false;
    };
    let inspection = attempt("inspect", Inspection::of(&save));
    if let Some(inspection) = &inspection {
        serde_json::to_string(&inspection.dump()).unwrap();
        assert!(inspection.broken().len() <= inspection.reference_count());
    }

    let is_prefab = inspection.as_ref().is_some_and(Inspection::is_prefab);
    let verb = if is_prefab { "instantiate" } else { "restore" };
    let is_loaded = load(&mut plain_world(), &save, is_prefab, &format!("{verb} without scripts"));
    // Scripts are slow to start, so they are spared what is too damaged to get as far as them.
    if !is_loaded && inspection.is_none() {
        return false;
    }

    let mut game = Game::running();
    game.run(include_str!("migrations.lua"));
    let (save, how) = match as_own(input, &mut game.world, is_prefab) {
        Some(own) => (own, "of the world's own"),
        None if save.version() < 2 => (save.clone(), "with migrations"),
        None => (save.clone(), "with scripts"),
    };
    load(&mut game.world, &save, is_prefab, &format!("{verb} {how}")) || is_loaded
}

/// A program that knows the game's Rust types, and keeps the rest of a save for the next.
fn plain_world() -> World {
    let mut world = quiet_world();
    world.define_relation("Follows", OnTargetDeath::Despawn).unwrap();
    world.define_handler("ring", |_, _: Call| {});
    world.add_migration(2, |_, save| {
        save.rename_field("Weather", "breeze", "wind")?;
        save.convert("Health", |health: Health| health)
    });
    world.spawn_as("king", (Health::default(),)).unwrap();
    world
}

/// The input as a save of that very world, if it is a [`PATCH`].
fn as_own(input: &[u8], world: &mut World, is_prefab: bool) -> Option<Save> {
    let mut save = Sections::of(input)?;
    if !save.handles().starts_with(&PATCH) {
        return None;
    }
    let own = if is_prefab { world.save_prefab(world.find("king")?) } else { world.save() };
    let mut handles = Sections::of(own.unwrap().bytes())?.sections.pop()?;
    handles.iter_mut().zip(save.handles().iter()).for_each(|(byte, patch)| *byte ^= patch);
    *save.handles() = handles;
    Save::from_bytes(resealed(save.join())).ok()
}

/// Returns whether the world took the save. If not, it must be as it was.
fn load(world: &mut World, save: &Save, is_prefab: bool, stage: &str) -> bool {
    let state = |world: &mut World| {
        (world.checksum().unwrap(), world.query::<Entity>().into_iter().collect::<Vec<_>>())
    };
    let before = state(world);
    let outcome =
        if is_prefab { world.instantiate(save).map(drop) } else { world.restore(save).map(drop) };
    if attempt(stage, outcome).is_none() {
        world.check_invariants();
        assert_eq!(state(world), before, "a refused save has changed the world");
        return false;
    }

    check_sound(world);
    let levels: Vec<_> = world.levels().map(str::to_owned).collect();
    for level in &levels {
        _ = world.load_level(level);
        world.check_invariants();
    }
    Inspection::of(&world.save().unwrap()).unwrap();
    world.clear();
    world.check_invariants();
    true
}
