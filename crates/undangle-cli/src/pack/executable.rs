//! A game as one executable: this program, the game's archive, its length, and [`MARK`].

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use clap::Parser;
use tempfile::TempDir;
use undangle::{Error, ErrorKind, Result, files};

use crate::arguments::PlayArguments;
use crate::game;

const MARK: &[u8; 16] = b"\0packed undangle";
const TRAILER_LEN: u64 = 8 + MARK.len() as u64;
/// The extension that takes the place of a packed game's own for its folder of saves.
const SAVES: &str = "saves";

/// The game that this program has been packed with, in a folder that lasts as long as this.
pub(crate) struct PackedGame {
    folder: TempDir,
    program: PathBuf,
}

impl PackedGame {
    pub(crate) fn in_this_program() -> Result<Option<Self>> {
        let Ok(program) = env::current_exe() else { return Ok(None) };
        let Ok(Some(archive)) = open_archive(&program) else { return Ok(None) };
        let folder = game::temporary_folder()?;
        let cannot = |error| Error::new(ErrorKind::Io, error).context("cannot unpack the game");
        tar::Archive::new(archive).unpack(folder.path()).map_err(cannot)?;
        Ok(Some(Self { folder, program }))
    }

    /// Reads the command line as that of `undangle play`, with this game's path put in.
    pub(crate) fn arguments(&self) -> Result<PlayArguments, clap::Error> {
        let mut words: Vec<OsString> = env::args_os().collect();
        words.insert(words.len().min(1), self.folder.path().into());
        let mut arguments = PlayArguments::try_parse_from(words)?;
        arguments.run.saves.get_or_insert_with(|| saves_of(&self.program));
        Ok(arguments)
    }
}

fn saves_of(program: &Path) -> PathBuf {
    program.with_added_extension(SAVES)
}

pub(super) fn is_packed(path: &Path) -> bool {
    path.is_file() && open_archive(path).is_ok_and(|archive| archive.is_some())
}

/// Whether a folder holds the saves of a packed game beside it.
pub(super) fn is_saves_folder(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == SAVES) && is_packed(&path.with_extension(""))
}

/// Writes the executable. It replaces only another packed game.
pub(super) fn write(path: &Path, archive: &[u8]) -> io::Result<()> {
    if path.exists() && !is_packed(path) {
        return Err(io::Error::other(format!("{} exists, and is no packed game", path.display())));
    }
    let this = env::current_exe()?;
    let mut program = fs::read(&this)?;
    if cfg!(windows) {
        hide_console(&mut program);
    }
    files::replace(path, |file| {
        for part in [&program[..], archive, &(archive.len() as u64).to_le_bytes(), MARK] {
            file.write_all(part)?;
        }
        file.set_permissions(this.metadata()?.permissions())
    })
}

/// Marks a Windows program as one with windows of its own, so that no console opens beside the game.
fn hide_console(program: &mut [u8]) -> Option<()> {
    const HEADER_POINTER: usize = 0x3c;
    const SUBSYSTEM: usize = 0x5c;
    const GRAPHICAL: u8 = 2;
    let header = u32::from_le_bytes(*program.get(HEADER_POINTER..)?.first_chunk()?);
    program.get_mut(header as usize + SUBSYSTEM).map(|subsystem| *subsystem = GRAPHICAL)
}

fn open_archive(program: &Path) -> io::Result<Option<impl Read + use<>>> {
    let mut file = File::open(program)?;
    let Some(end) = file.metadata()?.len().checked_sub(TRAILER_LEN) else { return Ok(None) };
    let (mut len, mut mark) = ([0; 8], [0; MARK.len()]);
    file.seek(SeekFrom::Start(end))?;
    file.read_exact(&mut len).and_then(|()| file.read_exact(&mut mark))?;
    let len = u64::from_le_bytes(len);
    let Some(start) = end.checked_sub(len).filter(|_| mark == *MARK) else { return Ok(None) };
    file.seek(SeekFrom::Start(start))?;
    Ok(Some(file.take(len)))
}
