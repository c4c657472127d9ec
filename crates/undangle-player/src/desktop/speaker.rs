//! The sound device.

use std::any::Any;
use std::path::Path;

use maudio::MaResult;
use maudio::audio::sample_rate::SampleRate;
use maudio::backend::Backend;
use maudio::context::ContextBuilder;
use maudio::device::device_builder::{DeviceBuilder, DeviceBuilderOps};

use crate::Mixer;

/// Opens the device for the first sound, and keeps it. If there is none, the game is silent.
#[derive(Default)]
pub(super) struct Speaker(Option<MaResult<Box<dyn Any>>>);

impl Speaker {
    pub(super) fn follow(&mut self, mixer: &Mixer) {
        if self.0.is_none() && !mixer.is_silent() {
            self.0 = Some(open(mixer.clone()));
        }
    }
}

fn open(mixer: Mixer) -> MaResult<Box<dyn Any>> {
    let mut context = ContextBuilder::new();
    // Without a sound card, ALSA would fill the terminal with complaints.
    if cfg!(target_os = "linux") && !Path::new("/dev/snd").exists() {
        context.preferred_backends([Backend::PulseAudio]);
    }
    let mut device = DeviceBuilder::playback()
        .f32()
        .context(&context.build()?)
        .playback_channels(2)
        .sample_rate(SampleRate::Sr48000)
        .with_callback(move |_, samples| mixer.mix(samples, 48_000.0))?;
    device.device_start()?;
    Ok(Box::new(device))
}
