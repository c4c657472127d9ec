//! A recording, and its file.
//!
//! The file is [`MAGIC`], a byte with its version, and a gzip stream of the fields in postcard's format.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};
use undangle::{Error, ErrorKind, Result, Save, files};

use crate::Input;

const MAGIC: &[u8; 8] = b"\x89UDR\r\n\x1a\n";
const VERSION: u8 = 1;
/// The most that a file may unpack to.
const MAX_BYTES: u64 = 512 << 20;

/// All that it takes to play a part of a game again exactly, on any platform, with the same scripts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    /// The length of its ticks.
    pub(super) dt: f64,
    pub(super) arguments: Vec<String>,
    /// The save that it begins with.
    pub(super) start: Vec<u8>,
    /// The game's own saves at that moment, by name, since it may load one.
    pub(super) saves: Vec<(String, Vec<u8>)>,
    pub(super) ticks: u64,
    /// The input, from each tick on at which it changes. Ticks count from 0.
    pub(super) inputs: Vec<(u64, Input)>,
    /// The game's checksum after so many ticks, now and then and at the end.
    pub(super) checksums: Vec<(u64, u128)>,
}

impl Recording {
    /// The length of its ticks in seconds, which a game that replays it must have too.
    pub fn dt(&self) -> f64 {
        self.dt
    }

    /// How many ticks it has.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// The words that the game had in `arg`, from 1.
    pub fn arguments(&self) -> &[String] {
        &self.arguments
    }

    /// The save that it begins with.
    pub fn start(&self) -> Result<Save> {
        Save::from_bytes(self.start.clone())
    }

    /// Reads a recording from a file.
    pub fn read_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file = files::open(path).map_err(|error| Error::new(ErrorKind::Io, error));
        file.and_then(Self::read)
            .map_err(|error| error.context(format_args!("cannot read {}", path.display())))
    }

    /// Writes it to a file, which it replaces only once all is written.
    pub fn write_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let write = |file: &mut File| {
            file.write_all(MAGIC)?;
            file.write_all(&[VERSION])?;
            let mut packed = GzEncoder::new(file, Compression::default());
            packed.write_all(&postcard::to_stdvec(self).map_err(io::Error::other)?)?;
            packed.try_finish()
        };
        let cannot = |error| Error::new(ErrorKind::Io, error);
        files::replace(path, write)
            .map_err(|it| cannot(it).context(format_args!("cannot write {}", path.display())))
    }

    fn read(mut file: File) -> Result<Self> {
        let damaged = |reason: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Damaged, format_args!("the recording is damaged: {reason}"))
        };
        let mut header = [0; MAGIC.len() + 1];
        if file.read_exact(&mut header).is_err() || !header.starts_with(MAGIC) {
            return Err(Error::new(ErrorKind::Damaged, "it is not a recording"));
        }
        if header[MAGIC.len()] != VERSION {
            return Err(Error::new(ErrorKind::TooNew, "the recording is from a newer undangle"));
        }
        let mut bytes = Vec::new();
        GzDecoder::new(file).take(MAX_BYTES).read_to_end(&mut bytes).map_err(|it| damaged(&it))?;
        if bytes.len() as u64 == MAX_BYTES {
            let reason = format_args!("it unpacks to over {} MiB", MAX_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, reason));
        }
        let recording: Self = postcard::from_bytes(&bytes).map_err(|it| damaged(&it))?;
        recording.is_consistent().then_some(recording).ok_or_else(|| damaged(&"its parts disagree"))
    }

    /// Whether it is in order, and is checked as often as one that has been recorded. So no small file
    /// asks for an endless replay.
    fn is_consistent(&self) -> bool {
        let checked = self.checksums.iter().map(|&(ticks, _)| ticks);
        let expected = (0..self.ticks).step_by(super::tape::CHECK_PERIOD as usize);
        self.dt.is_finite()
            && self.dt > 0.0
            && self.inputs.is_sorted_by_key(|(tick, _)| tick)
            && checked.eq(expected.chain([self.ticks]))
    }
}
