//! Sound through the system's default device.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cpal::ErrorKind::{DeviceNotAvailable, StreamInvalidated};
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use crate::Mixer;

/// Plays a mixer until the result is dropped. It sets `is_lost` when it has to be opened again.
pub(in crate::desktop) fn open(
    mixer: Mixer,
    is_lost: Arc<AtomicBool>,
) -> Result<impl Sized, Box<dyn Error>> {
    let device = cpal::default_host().default_output_device().ok_or("there is no sound device")?;
    let format = device.default_output_config()?.config();
    let (channels, rate) = (usize::from(format.channels.max(1)), format.sample_rate.into());
    let mut samples = Vec::new();
    let fill = move |output: &mut [f32], _: &_| {
        samples.resize(2 * (output.len() / channels), 0.0);
        mixer.mix(&mut samples, rate);
        output.fill(0.0);
        // A device's first two channels are its left and its right.
        for (frame, sides) in output.chunks_mut(channels).zip(samples.chunks(2)) {
            frame.iter_mut().zip(sides).for_each(|(to, from)| *to = *from);
        }
    };
    let note_loss = move |error: cpal::Error| {
        if matches!(error.kind(), DeviceNotAvailable | StreamInvalidated) {
            is_lost.store(true, Relaxed);
        }
    };
    let stream = device.build_output_stream(format, fill, note_loss, None)?;
    stream.play()?;
    Ok(stream)
}
