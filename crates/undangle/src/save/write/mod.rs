//! Writing a world, or a subtree of it, section by section.

mod legend;
mod members;
mod values;

use twox_hash::XxHash3_128;
use undangle_reflect::encoding::{Encoder, zigzag};
use undangle_storage::{ComponentId, Entity, Result};

use self::members::Members;
pub(super) use self::members::extend_runs;
use super::Save;
use super::file::HEADER_LEN;
use super::state::{Capture, Purpose};
use crate::ids::Id;
use crate::phase::Act;
use crate::world::World;

/// # Saving
impl World {
    /// Saves the whole state of the game: entities, the components and resources that derive
    /// `Reflect` and serde's traits, ties, callbacks, queued events, time, the random
    /// generator, and all that scripts can reach.
    ///
    /// It fails, and names the type or the line, if it would leave out a component, a resource or a
    /// closure that is not [marked transient](Self::mark_transient). It also fails inside a tick or a
    /// callback; [`defer`](Self::defer) it from there.
    ///
    /// A closure that the world itself owns is no failure if it was given outside any tick or
    /// callback, or in a system's `init`. That is code: it is not saved, and stays through a restore.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
    /// struct Follows(Entity);
    ///
    /// let mut world = World::new();
    /// let leader = world.spawn(());
    /// world.spawn_as("scout", (Follows(leader),))?;
    /// let save = world.save()?;
    ///
    /// let mut other = World::new();
    /// other.restore(&save)?;
    /// let followed = other.get::<Follows>(other.find("scout").unwrap())?.0;
    /// assert_eq!(other.uid(followed)?, world.uid(leader)?);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn save(&mut self) -> Result<Save> {
        self.ensure_at_rest("save")?;
        self.write(|world| Ok(Members::of_world(world)), Purpose::Save)
            .map_err(|error| error.context("cannot save"))
    }

    /// Saves an entity and its subtree, for [`instantiate`](Self::instantiate).
    /// [`instantiate`](Self::instantiate) has an example.
    pub fn save_prefab(&mut self, root: Entity) -> Result<Save> {
        let saved = self.write(|world| Members::of_subtree(world, root), Purpose::Prefab);
        saved.map_err(|error| error.context("cannot save a prefab"))
    }

    /// Returns a number that is equal for worlds whose saves would hold the same state, in any
    /// process, and in practice differs otherwise. It costs about as much as a save.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// let (mut host, mut guest) = (World::with_seed(7), World::with_seed(7));
    /// host.step(0.1)?;
    /// guest.step(0.1)?;
    /// assert_eq!(host.checksum()?, guest.checksum()?);
    ///
    /// guest.rng().bits(); // One roll too many.
    /// assert_ne!(host.checksum()?, guest.checksum()?);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn checksum(&mut self) -> Result<u128> {
        let allowed = self.phases.check(Act::Checksum);
        let (members, encoder) = Members::of_world(self);
        let mut writer =
            Writer { world: self, members: &members, encoder, written_columns: Vec::new() };
        let written = allowed.and_then(|()| writer.write_state(Purpose::Checksum));
        written.map_err(|error| error.context("cannot make a checksum"))?;
        Ok(XxHash3_128::oneshot(&writer.encoder.output.0[HEADER_LEN..]))
    }

    /// A save of only what a checksum covers, in which to look for a difference.
    pub(super) fn comparable_save(&mut self) -> Result<Save> {
        self.write(|world| Ok(Members::of_world(world)), Purpose::Checksum)
    }

    fn write(
        &mut self,
        members: impl FnOnce(&Self) -> Result<(Members, Encoder)>,
        purpose: Purpose,
    ) -> Result<Save> {
        let signature = self.signature();
        let (members, encoder) = members(self)?;
        let mut writer =
            Writer { world: self, members: &members, encoder, written_columns: Vec::new() };
        let skipped = writer.write_state(purpose)?;
        writer.write_hints(signature);
        Save::seal(writer.encoder.output.0, self.save_version(), skipped)
    }
}

struct Writer<'w> {
    world: &'w World,
    members: &'w Members,
    encoder: Encoder,
    /// The component of each column, unless it is unknown, for the hints.
    written_columns: Vec<Option<ComponentId>>,
}

impl Writer<'_> {
    /// Writes the sections that the checksum covers, and returns what has been skipped. Those that list
    /// what was met come last.
    fn write_state(&mut self, purpose: Purpose) -> Result<Vec<String>> {
        let mut capture = Capture::new(self.world, purpose, Some(&self.members.entities));
        self.encoder.has_one_nan = purpose == Purpose::Checksum;
        self.encoder.output.raw(&[0; HEADER_LEN]);
        self.block(Self::write_members)?;
        self.block(|writer| writer.write_columns(&mut capture))?;
        self.block(|writer| writer.write_resources(&mut capture))?;
        self.block(|writer| writer.write_states(&mut capture))?;
        capture.ensure_complete()?;
        self.block(|writer| writer.write_extensions(&mut capture))?;
        self.block(|writer| writer.write_payloads(&capture.payloads))?;
        self.block(|writer| writer.write_notes(&mut capture))?;
        self.block(|writer| writer.write_tables(&mut capture))?;
        self.block(|writer| writer.write_remarks(&mut capture))?;
        self.block(Self::write_legend).map(|()| capture.skipped)
    }

    fn block(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.encoder.output.begin_block();
        write(self).map(|()| self.encoder.output.end_block(start))
    }

    fn write_members(&mut self) -> Result<()> {
        let (ids, members, output) = (&self.world.meta.ids, self.members, &mut self.encoder.output);
        output.byte(members.is_prefab.into());
        output.number(ids.next_birth);
        output.count(members.entities.len() - members.living_count);
        let mut last_birth = 0;
        output.list(&members.entities, |output, &member| match ids.id(member) {
            Id::Born(birth) => {
                output.number(zigzag(std::mem::replace(&mut last_birth, birth), birth) + 1)
            }
            Id::Chosen(uid) => {
                output.byte(0);
                legend::write_chosen(output, uid);
            }
        });
        Ok(())
    }
}
