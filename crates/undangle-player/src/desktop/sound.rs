//! Keeping a mixer on whichever sound device is the default.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::devices::speaker;
use crate::Mixer;

/// The system's default sound device. Without one, the game is silent.
pub(super) struct Speaker {
    stream: Option<Box<dyn Any>>,
    /// Set when the device has gone, as headphones do.
    is_lost: Arc<AtomicBool>,
    opened: Instant,
}

impl Speaker {
    pub(super) fn open(mixer: &Mixer) -> Self {
        let is_lost = Arc::<AtomicBool>::default();
        let stream = speaker::open(mixer.clone(), is_lost.clone());
        let stream = stream.ok().map(|stream| Box::new(stream) as _);
        Self { stream, is_lost, opened: Instant::now() }
    }

    /// Goes over to the new default device if the last has gone, and tries that once a second until
    /// there is one.
    pub(super) fn follow_default(&mut self, mixer: &Mixer) {
        if self.is_lost.load(Relaxed) && self.opened.elapsed() > Duration::from_secs(1) {
            *self = Self::open(mixer);
            self.is_lost.fetch_or(self.stream.is_none(), Relaxed);
        }
    }
}
