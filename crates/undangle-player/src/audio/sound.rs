//! Starting and stopping sounds, and the state of those that are playing.

use serde::{Deserialize, Serialize};
use undangle::{Error, Reflect, Result, World};

use super::clip::Clip;
use crate::Assets;

/// The most sounds that play at once. A further one takes the place of the oldest that does not loop.
pub(super) const MAX_VOICES: usize = 64;

/// A sound of the game's, and how it is played. It is plain data, and can be saved.
///
/// What is playing goes by the game's ticks, whether or not anybody hears it. It is saved too, so music
/// goes on from its place. While a game [is frozen](World::is_frozen), nothing starts or stops.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sound {
    /// Its file in the game's folder.
    pub path: String,
    /// Tells sounds of one file apart, so that they can overlap. Those that loop never do.
    pub copy: i64,
    /// How loud it is; 1 is as recorded.
    pub volume: f64,
    /// How fast and high it is; 2 is an octave up.
    pub pitch: f64,
    /// Whether it begins again at its end.
    pub is_looping: bool,
}

/// The resource of what is playing. The first sound makes it, so that a silent game's saves do not need the player.
#[derive(Clone, Default, Reflect, Serialize, Deserialize)]
#[reflect(name = "UndangleSounds")]
pub(super) struct PlayingSounds {
    #[reflect(skip)]
    pub(super) voices: Vec<Voice>,
    #[reflect(skip)]
    started: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Voice {
    /// How many had started before it.
    pub(super) number: u64,
    pub(super) sound: Sound,
    /// Seconds into its file, and how many that has.
    pub(super) position: f64,
    length: f64,
    pub(super) is_paused: bool,
}

impl Sound {
    /// The sound of a file, as it is recorded.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), copy: 0, volume: 1.0, pitch: 1.0, is_looping: false }
    }

    /// Its length in seconds, at a pitch of 1.
    pub fn duration(&self, world: &World) -> Result<f64> {
        Ok(Clip::get(world.resource::<Assets>()?, &self.path)?.seconds())
    }

    /// Starts it, or has it go on if it is paused or playing already.
    pub fn play(&self, world: &mut World) -> Result<()> {
        let length = self.duration(world)?;
        self.adjust(world)?;
        if let Some(voice) = self.voice_mut(world) {
            voice.is_paused = false;
        } else if !world.is_frozen() {
            if world.resource::<PlayingSounds>().is_err() {
                world.insert_resource(PlayingSounds::default());
            }
            world.resource_mut::<PlayingSounds>()?.start(self.clone(), length);
        }
        Ok(())
    }

    /// Gives it this volume, pitch and looping, if it is playing or paused.
    pub fn adjust(&self, world: &mut World) -> Result<()> {
        if !(self.volume.is_finite()
            && self.volume >= 0.0
            && self.pitch.is_finite()
            && self.pitch > 0.0)
        {
            return Err(Error::invalid("a volume must be 0 or more, and a pitch above 0"));
        }
        if let Some(voice) = self.voice_mut(world) {
            voice.sound = self.clone();
        }
        Ok(())
    }

    /// Holds it where it is.
    pub fn pause(&self, world: &mut World) {
        if let Some(voice) = self.voice_mut(world) {
            voice.is_paused = true;
        }
    }

    /// Ends it.
    pub fn stop(&self, world: &mut World) {
        if let Some(voices) = voices_mut(world) {
            voices.retain(|it| !self.is(it));
        }
    }

    /// Ends every sound.
    pub fn stop_all(world: &mut World) {
        if let Some(voices) = voices_mut(world) {
            voices.clear();
        }
    }

    /// Whether it has started, and has neither ended nor been paused.
    pub fn is_playing(&self, world: &World) -> bool {
        let all = world.resource::<PlayingSounds>();
        all.is_ok_and(|all| all.voices.iter().any(|it| self.is(it) && !it.is_paused))
    }

    fn is(&self, Voice { sound, .. }: &Voice) -> bool {
        sound.path == self.path && (sound.copy == self.copy || sound.is_looping && self.is_looping)
    }

    fn voice_mut<'w>(&self, world: &'w mut World) -> Option<&'w mut Voice> {
        voices_mut(world)?.iter_mut().find(|voice| self.is(voice))
    }
}

impl PlayingSounds {
    fn start(&mut self, sound: Sound, length: f64) {
        if self.voices.len() >= MAX_VOICES {
            self.voices.remove(self.voices.iter().position(|it| !it.sound.is_looping).unwrap_or(0));
        }
        self.voices.push(Voice {
            number: self.started,
            sound,
            position: 0.0,
            length,
            is_paused: false,
        });
        self.started = self.started.wrapping_add(1);
    }
}

fn voices_mut(world: &mut World) -> Option<&mut Vec<Voice>> {
    if world.is_frozen() {
        return None;
    }
    world.resource_mut::<PlayingSounds>().ok().map(|all| &mut all.voices)
}

/// Moves every sound on by one tick, and ends those that are over.
pub(crate) fn advance(world: &mut World, dt: f64) {
    let Some(voices) = voices_mut(world) else { return };
    for voice in voices.iter_mut().filter(|voice| !voice.is_paused) {
        voice.position += dt * voice.sound.pitch;
        if voice.sound.is_looping {
            voice.position %= voice.length;
        }
    }
    voices.retain(|voice| voice.position < voice.length);
}
