//! A recording that is being made or replayed, and how far it has come.

use std::time::SystemTime;

use undangle::{Error, Result, Save, SaveFolder, World};

use super::Recording;
use crate::Input;

/// The ticks between two checksums, which is how closely a replay finds where it has gone astray.
pub(super) const CHECK_PERIOD: u64 = 60;

pub(crate) struct Tape {
    recording: Recording,
    place: Place,
    role: Role,
    /// The game's own.
    saves: SaveFolder,
}

/// A moment in a tape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    /// How often the recording had begun anew.
    generation: u64,
    ticks: u64,
}

enum Role {
    Replaying,
    /// With what the game's saves were like at the start.
    Recording(Vec<(String, u64, Option<SystemTime>)>),
    /// The game has jumped to where the recording does not lead, so that is to begin anew.
    NeedsRestart,
}

impl Tape {
    /// Makes one that begins to record with the next tick.
    pub(crate) fn blank(dt: f64, arguments: Vec<String>, folder: SaveFolder) -> Self {
        let (start, saves, inputs, checksums) = Default::default();
        let recording = Recording { dt, arguments, start, saves, ticks: 0, inputs, checksums };
        Self {
            recording,
            place: Place { generation: 0, ticks: 0 },
            role: Role::NeedsRestart,
            saves: folder,
        }
    }

    /// Makes one that replays, and fills an empty folder with the saves that the game had.
    pub(crate) fn replaying(recording: Recording, folder: SaveFolder) -> Result<Self> {
        for (name, bytes) in &recording.saves {
            folder.write(name, &Save::from_bytes(bytes.clone())?)?;
        }
        Ok(Self {
            recording,
            place: Place { generation: 0, ticks: 0 },
            role: Role::Replaying,
            saves: folder,
        })
    }

    pub(crate) fn is_replaying(&self) -> bool {
        matches!(self.role, Role::Replaying)
    }

    /// The save that it replays from, if it does.
    pub(crate) fn start(&self) -> Option<Result<Save>> {
        self.is_replaying().then(|| self.recording.start())
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.is_replaying() && self.place.ticks >= self.recording.ticks
    }

    /// Returns where it is, once it has begun there if need be.
    pub(crate) fn place(&mut self, world: &mut World) -> Result<Place> {
        if matches!(self.role, Role::NeedsRestart) {
            self.begin(world).map_err(|error| error.context("cannot record"))?;
        }
        Ok(self.place)
    }

    /// Returns the input of the next tick: `live`, which it records, or else what it has recorded.
    pub(crate) fn before_tick(&mut self, live: Input) -> Input {
        let (inputs, tick) = (&mut self.recording.inputs, self.place.ticks);
        self.place.ticks += 1;
        if matches!(self.role, Role::Replaying) {
            let begun = &inputs[..inputs.partition_point(|&(from, _)| from <= tick)];
            return begun.last().map(|(_, input)| input.clone()).unwrap_or_default();
        }
        if inputs.last().is_none_or(|(_, last)| *last != live) {
            inputs.push((tick, live.clone()));
        }
        live
    }

    /// Notes the game's checksum if it is time, or fails if a replay has another.
    pub(crate) fn check(&mut self, world: &mut World) -> Result<()> {
        let (ticks, is_replaying) = (self.place.ticks, self.is_replaying());
        let checksums = &mut self.recording.checksums;
        if !is_replaying && ticks.is_multiple_of(CHECK_PERIOD) {
            checksums.push((ticks, world.checksum()?));
        } else if let Ok(found) = checksums.binary_search_by_key(&ticks, |&(ticks, _)| ticks)
            && checksums[found].1 != world.checksum()?
        {
            let when = match found.checked_sub(1) {
                Some(before) => format!("between its ticks {} and {ticks}", checksums[before].0),
                None => "from the start".to_owned(),
            };
            return Err(Error::other(format_args!(
                "the replay differs from the recording {when}; has the game been edited, or does it \
                 depend on the clock or on something transient?"
            )));
        }
        Ok(())
    }

    /// Follows a game that has gone back to a place, or has jumped to none.
    pub(crate) fn go_to(&mut self, place: Option<Place>) {
        let place = place
            .filter(|it| it.generation == self.place.generation && it.ticks <= self.place.ticks);
        match (&self.role, place) {
            (Role::Replaying, _) => self.place = place.unwrap_or(self.place),
            // A save that has been written since is still there, though the replay would not write it.
            (Role::Recording(saves), Some(place))
                if list(&self.saves).is_ok_and(|it| it == *saves) =>
            {
                self.recording.inputs.retain(|&(from, _)| from < place.ticks);
                self.recording.checksums.retain(|&(ticks, _)| ticks <= place.ticks);
                self.place = place;
            }
            _ => self.role = Role::NeedsRestart,
        }
    }

    /// Returns what has been recorded up to now.
    pub(crate) fn recording(&mut self, world: &mut World) -> Result<Recording> {
        let ticks = self.place(world)?.ticks;
        let mut recording = Recording { ticks, ..self.recording.clone() };
        recording.inputs.retain(|&(from, _)| from < ticks);
        recording.checksums.retain(|&(after, _)| after < ticks);
        recording.checksums.push((ticks, world.checksum()?));
        Ok(recording)
    }

    fn begin(&mut self, world: &mut World) -> Result<()> {
        world.make_repeatable();
        let listed = list(&self.saves)?;
        let read = |(name, ..): &(String, _, _)| {
            self.saves.read(name).ok().map(|save| (name.clone(), save.bytes().to_vec()))
        };
        self.recording.saves = listed.iter().filter_map(read).collect();
        self.recording.start = world.save()?.bytes().to_vec();
        self.recording.inputs.clear();
        self.recording.checksums = vec![(0, world.checksum()?)];
        (self.place, self.role) =
            (Place { generation: self.place.generation + 1, ticks: 0 }, Role::Recording(listed));
        Ok(())
    }
}

fn list(folder: &SaveFolder) -> Result<Vec<(String, u64, Option<SystemTime>)>> {
    Ok(folder.list()?.into_iter().map(|it| (it.name, it.size, it.modified)).collect())
}
