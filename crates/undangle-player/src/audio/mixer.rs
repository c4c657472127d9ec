//! Turning what is playing into samples.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use undangle::World;

use super::clip::Clip;
use super::sound::{MAX_VOICES, PlayingSounds, Sound};
use crate::Assets;

/// A device is a little behind the game. So a sound that has ended in the game may finish, if no more
/// than these seconds are left of it.
const TAIL: f64 = 0.2;

/// Mixes the sounds of a game, for a device to take on a thread of its own. Its clones are the same mixer.
#[derive(Clone, Default)]
pub struct Mixer(Arc<Mutex<Vec<Channel>>>);

struct Channel {
    /// That of its voice.
    number: u64,
    sound: Sound,
    clip: Arc<Clip>,
    /// In the clip's frames.
    position: f64,
}

impl Mixer {
    /// Starts, changes and stops sounds so that they are those which a game is playing.
    pub fn follow(&self, world: &World) {
        let voices = world.resource::<PlayingSounds>().map_or(&[][..], |all| &all.voices);
        let playing = || voices.iter().take(MAX_VOICES).filter(|voice| !voice.is_paused);
        let clip = |path| Clip::get(world.resource::<Assets>().ok()?, path).ok();
        // Decoding may be slow, and must not keep the device waiting.
        let clips: Vec<_> = playing().map(|voice| clip(&voice.sound.path)).collect();

        let mut channels = self.0.lock();
        channels
            .retain(|it| playing().any(|voice| voice.number == it.number) || it.is_nearly_over());
        for (voice, clip) in playing().zip(clips) {
            let (number, sound) = (voice.number, voice.sound.clone());
            if let Some(channel) = channels.iter_mut().find(|it| it.number == number) {
                channel.sound = sound;
            } else if let Some(clip) = clip {
                channels.push(Channel {
                    number,
                    sound,
                    position: voice.position * clip.rate,
                    clip,
                });
            }
        }
    }

    /// Stops all sound, as when the game pauses or jumps. Each goes on from its place in the game when
    /// that is next followed.
    pub fn silence(&self) {
        self.0.lock().clear();
    }

    /// Fills a buffer with the next samples, left and right in turn, for a device with this many a second.
    pub fn mix(&self, samples: &mut [f32], rate: f64) {
        samples.fill(0.0);
        for channel in self.0.lock().iter_mut() {
            for frame in samples.as_chunks_mut::<2>().0 {
                let Some([left, right]) = channel.next_frame(rate) else { break };
                *frame = [frame[0] + left, frame[1] + right];
            }
        }
        samples.iter_mut().for_each(|sample| *sample = sample.clamp(-1.0, 1.0));
    }
}

impl Channel {
    fn is_nearly_over(&self) -> bool {
        let left = self.clip.seconds() - self.position / self.clip.rate;
        !self.sound.is_looping && left > 0.0 && left < TAIL
    }

    fn next_frame(&mut self, rate: f64) -> Option<[f32; 2]> {
        let frames = &self.clip.frames;
        if self.sound.is_looping && self.position >= frames.len() as f64 {
            self.position %= frames.len() as f64;
        }
        let (index, between) = (self.position as usize, self.position.fract() as f32);
        let earlier = frames.get(index)?.map(f32::from);
        let later = frames.get(index + 1).map_or(earlier, |frame| frame.map(f32::from));
        self.position += self.sound.pitch * self.clip.rate / rate;
        let gain = self.sound.volume as f32 / -f32::from(i16::MIN);
        Some([0, 1].map(|side| (earlier[side] + (later[side] - earlier[side]) * between) * gain))
    }
}

impl fmt::Debug for Mixer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mixer").finish_non_exhaustive()
    }
}
