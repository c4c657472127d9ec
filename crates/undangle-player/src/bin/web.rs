//! The program that a game's page runs. `page/main.js` puts the files in place, and then calls the
//! functions at the end of this file.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use undangle::{Error, ErrorKind, Result, Save, World};
use undangle_lua::Options;
use undangle_player::{Game, Gamepad, Host, InputEvent, Pace, Recording, Session};

const REWIND_BYTES: usize = 64 << 20;

/// What the page has been asked for in its address.
#[derive(Deserialize)]
struct Settings {
    /// The folder that the browser keeps.
    saves: String,
    seed: Option<u64>,
    ticks: Option<u64>,
}

#[derive(Deserialize)]
enum Message {
    /// With the key's code, and whether it has gone down.
    Key(String, bool),
    Event(InputEvent),
    Gamepads(Vec<Gamepad>),
    Blur,
}

/// A frame, as the page reads it from memory.
#[repr(C)]
#[derive(Default)]
struct Frame {
    pixels: usize,
    width: u32,
    height: u32,
    title: usize,
    title_len: usize,
    is_over: u32,
}

struct Page {
    session: Session<Settings>,
    frame: Frame,
    samples: Vec<f32>,
}

thread_local! {
    static PAGE: RefCell<Option<Page>> = const { RefCell::new(None) };
}

impl Host for Settings {
    fn start(&mut self) -> Result<Game> {
        unpack()
            .map_err(|error| Error::new(ErrorKind::Io, error).context("cannot unpack the game"))?;
        let (world, mut options) =
            (self.seed.map_or_else(World::new, World::with_seed), Options::default());
        options.saves = Some(self.saves.clone().into());

        let given = |path| Path::new(path).exists().then_some(path);
        let save = given("/load").map(Save::read_file).transpose()?;
        let mut game = match given("/replay").map(Recording::read_file).transpose()? {
            Some(recording) => Game::replaying(world, "/game", &options, recording)?,
            None => Game::new(world, "/game", &options)?,
        };
        game.load(&[], save.as_ref())?;
        game.begin(save.as_ref()).map(|()| game)
    }

    fn pace(&mut self, game: Option<&mut Game>) -> Pace {
        let limit = game.zip(self.ticks);
        if limit.is_some_and(|(game, ticks)| game.world.ticks_run() >= ticks) {
            Pace::Quit
        } else {
            Pace::Play
        }
    }
}

/// Writes the game's files. `tar` would also set their permissions, which it cannot do here.
fn unpack() -> io::Result<()> {
    for file in tar::Archive::new(File::open("/game.tar")?).entries()? {
        let mut file = file?;
        let path = Path::new("/game").join(file.path()?);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        io::copy(&mut file, &mut File::create(path)?)?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let settings = serde_json::from_str(&std::env::args().nth(1).unwrap_or_default())?;
    let session = Session::new(settings, REWIND_BYTES);
    PAGE.set(Some(Page { session, frame: Frame::default(), samples: Vec::new() }));
    Ok(())
}

fn with_page<R>(work: impl FnOnce(&mut Page) -> R) -> R {
    PAGE.with_borrow_mut(|page| work(page.as_mut().expect("the page calls `main` first")))
}

/// Takes a [`Message`] in JSON.
///
/// # Safety
/// `json` is a C string.
// SAFETY: nothing else has a symbol with this project's prefix, here or below.
#[unsafe(no_mangle)]
unsafe extern "C" fn undangle_send(json: *const c_char) {
    // SAFETY: the caller's promise.
    let json = unsafe { CStr::from_ptr(json) };
    with_page(|Page { session, .. }| match serde_json::from_slice(json.to_bytes()) {
        Ok(Message::Key(code, is_down)) => {
            if let Some(event) = InputEvent::of_key(&code, is_down) {
                session.send(event);
            }
        }
        Ok(Message::Event(event)) => session.send(event),
        Ok(Message::Gamepads(gamepads)) => session.set_gamepads(gamepads),
        Ok(Message::Blur) => session.release_all(),
        Err(error) => eprintln!("error: the page has sent a bad message: {error}"),
    });
}

/// Plays for so many seconds. What it returns is good until the next call into this program.
#[unsafe(no_mangle)]
extern "C" fn undangle_frame(seconds: f64) -> *const Frame {
    with_page(|Page { session, frame, .. }| {
        let picture = session.frame(Duration::try_from_secs_f64(seconds).unwrap_or_default());
        (frame.width, frame.height) = picture.size();
        frame.pixels = picture.bytes().as_ptr().expose_provenance();
        frame.title = picture.title().as_ptr().expose_provenance();
        frame.title_len = picture.title().len();
        frame.is_over = session.is_over().into();
        if session.is_over()
            && let Some(Ok(checksum)) = session.game().map(|game| game.world.checksum())
        {
            println!("checksum: {checksum:032x}");
        }
        &raw const *frame
    })
}

/// Mixes so many samples for each ear, which are good until the next call of this function.
#[unsafe(no_mangle)]
extern "C" fn undangle_mix(count: usize, rate: f64) -> *const f32 {
    with_page(|Page { session, samples, .. }| {
        samples.resize(2 * count, 0.0);
        session.mixer().mix(samples, rate);
        samples.as_ptr()
    })
}
