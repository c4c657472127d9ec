//! Turning what is playing into samples.

use std::fmt;
use std::sync::Arc;

use parking_lot::Mutex;
use undangle::World;

use super::clip::Clip;
use super::sound::{MAX_VOICES, PlayingSounds, Sound, Voice};
use crate::Assets;

/// A device is a little behind the game. So a sound that has ended in the game may finish, if no more
/// than these seconds are left of it.
const TAIL: f64 = 0.2;

/// A sound that has moved on by more seconds than this since it was last followed has jumped.
const LONGEST_STEP: f64 = 1.0;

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
    /// The seconds into the clip that the game was at when it was last followed.
    followed: f64,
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
            let Some(clip) = clip else { continue };
            let mut channel = Channel::new(voice, clip);
            match channels.iter_mut().find(|it| it.number == voice.number) {
                Some(earlier) => {
                    if channel.goes_on_from(earlier) {
                        channel.position = earlier.position;
                    }
                    *earlier = channel;
                }
                None => channels.push(channel),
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
    fn new(voice: &Voice, clip: Arc<Clip>) -> Self {
        let (position, followed) = (voice.position * clip.rate, voice.position);
        Self { number: voice.number, sound: voice.sound.clone(), clip, position, followed }
    }

    /// Whether the game has merely played on. After a restore or an edit, a voice's number may be
    /// another sound's, or the same one's at another place.
    fn goes_on_from(&self, earlier: &Self) -> bool {
        let mut step = self.followed - earlier.followed;
        if step < 0.0 && self.sound.is_looping {
            step += self.clip.seconds();
        }
        let longest = LONGEST_STEP * self.sound.pitch.max(1.0);
        Arc::ptr_eq(&self.clip, &earlier.clip) && (0.0..=longest).contains(&step)
    }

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
