//! Sound through PulseAudio's protocol, which PipeWire speaks too.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{ChannelMap, PlaybackStreamParams, SampleFormat, SampleSpec};
use pulseaudio::{AsPlaybackSource, Client};

use crate::Mixer;

const RATE: u32 = 48_000;
/// What is mixed ahead: a twentieth of a second, of two channels with four bytes a sample.
const LEAD_BYTES: u32 = RATE / 20 * 2 * 4;

/// Plays a mixer until the result is dropped. It is never lost, since the server moves it to another device.
pub(in crate::desktop) fn open(
    mixer: Mixer,
    _is_lost: Arc<AtomicBool>,
) -> Result<impl Sized, Box<dyn Error>> {
    let parameters = PlaybackStreamParams {
        sample_spec: SampleSpec { format: SampleFormat::Float32Le, channels: 2, sample_rate: RATE },
        channel_map: ChannelMap::stereo(),
        buffer_attr: BufferAttr { target_length: LEAD_BYTES, ..BufferAttr::default() },
        flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
        ..PlaybackStreamParams::default()
    };
    let mut samples = Vec::new();
    let fill = move |bytes: &mut [u8]| {
        let (cells, _) = bytes.as_chunks_mut();
        samples.resize(cells.len(), 0.0);
        mixer.mix(&mut samples, RATE.into());
        cells.iter_mut().zip(&samples).for_each(|(cell, sample)| *cell = sample.to_le_bytes());
        bytes.len()
    };
    let client = Client::from_env(c"undangle")?;
    let stream =
        pollster::block_on(client.create_playback_stream(parameters, fill.as_playback_source()))?;
    Ok((stream, client))
}
