//! Sounds from files.

use std::error::Error;
use std::io::Cursor;
use std::io::ErrorKind::UnexpectedEof;
use std::sync::Arc;

use symphonia::core::errors::Error::{DecodeError, IoError};
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::Assets;

/// The most samples of one channel that a sound can have: 23 minutes at 48 kHz, in 256 MiB.
const MAX_FRAMES: usize = 1 << 26;

/// A WAV, an Ogg Vorbis or an MP3 file, decoded whole.
pub(super) struct Clip {
    /// Left and right.
    pub(super) frames: Vec<[i16; 2]>,
    /// Frames in a second.
    pub(super) rate: f64,
}

impl Clip {
    pub(super) fn get(assets: &Assets, path: &str) -> undangle::Result<Arc<Self>> {
        assets.get("sound", path, Self::decode)
    }

    pub(super) fn seconds(&self) -> f64 {
        self.frames.len() as f64 / self.rate
    }

    fn decode(bytes: Vec<u8>) -> Result<Self, Box<dyn Error>> {
        let stream = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let probe = symphonia::default::get_probe();
        let mut file =
            probe.probe(&Default::default(), stream, Default::default(), Default::default())?;
        let track = file.default_track(TrackType::Audio).ok_or("it has no sound")?;
        let parameters = track.codec_params.as_ref().and_then(|it| it.audio());
        let parameters = parameters.ok_or("it has no sound")?;
        let rate =
            parameters.sample_rate.filter(|&rate| rate > 0).ok_or("it has no sample rate")?;
        let codecs = symphonia::default::get_codecs();
        let (mut decoder, track) =
            (codecs.make_audio_decoder(parameters, &Default::default())?, track.id);

        let (mut frames, mut samples) = (Vec::new(), Vec::<i16>::new());
        let mut damage = None;
        loop {
            let packet = match file.next_packet() {
                Ok(Some(packet)) => packet,
                // A recorder that writes to a pipe cannot go back to put the true length in the header.
                Err(IoError(error)) if error.kind() == UnexpectedEof && !frames.is_empty() => break,
                Ok(None) => break,
                Err(error) => return Err(error.into()),
            };
            if packet.track_id == track {
                let decoded = match decoder.decode(&packet) {
                    Ok(decoded) => decoded,
                    // Players pass over a bad packet, so its maker may never have noticed.
                    Err(error @ (DecodeError(_) | IoError(_))) => {
                        damage = Some(error);
                        continue;
                    }
                    Err(error) => return Err(error.into()),
                };
                decoded.copy_to_vec_interleaved(&mut samples);
                let channels = decoded.spec().channels().count().max(1);
                let sides = |all: &[i16]| [all[0], all[1.min(channels - 1)]];
                frames.extend(samples.chunks_exact(channels).map(sides));
            }
            if frames.len() > MAX_FRAMES {
                return Err(format!("it is over the limit of {MAX_FRAMES} samples").into());
            }
        }
        match damage {
            Some(error) if frames.is_empty() => Err(error.into()),
            _ => Ok(Self { frames, rate: rate.into() }),
        }
    }
}
