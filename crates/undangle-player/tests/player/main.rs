//! The player, without a window.

mod drawing;
mod input;
mod levels;
#[cfg(feature = "network")]
mod online;
mod replays;
mod session;
mod sound;

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use undangle::{Result, World};
use undangle_lua::Options;
use undangle_player::{Game, Input, InputEvent};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const WHITE: [u8; 3] = [255; 3];
const BLACK: [u8; 3] = [0; 3];

/// Makes a game's folder. Its `four.png` has red and green above blue and white, and its `tone.wav`
/// lasts half a second at a quarter of the full level.
fn folder(main: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_main(folder.path(), main);
    let pixels = [RED, GREEN, BLUE, WHITE].concat();
    image::save_buffer(folder.path().join("four.png"), &pixels, 2, 2, image::ColorType::Rgb8)
        .unwrap();

    let words = |all: &[u32]| Vec::from_iter(all.iter().flat_map(|it| it.to_le_bytes()));
    let format = words(&[16, 0x0001_0001, 8000, 16_000, 0x0010_0002]);
    let samples = 8192_i16.to_le_bytes().repeat(4000);
    let wave =
        [b"RIFF", &words(&[8036])[..], b"WAVEfmt ", &format, b"data", &words(&[8000]), &samples];
    fs::write(folder.path().join("tone.wav"), wave.concat()).unwrap();
    folder
}

/// Writes a script that has `g` for `undangle.graphics`, and a picture of 40 by 30.
fn write_main(folder: &Path, main: &str) {
    let opening = "local g = undangle.graphics; undangle.window.setMode(40, 30); ";
    fs::write(folder.join("main.lua"), opening.to_owned() + main).unwrap();
}

fn quiet_world() -> World {
    let mut world = World::with_seed(1);
    world.set_report_handler(|_| {});
    world
}

fn options() -> Options {
    let mut options = Options::default();
    // No test may depend on how fast the machine is.
    options.budget = None;
    options
}

fn try_start(folder: &Path) -> Result<Game> {
    let mut game = Game::new(quiet_world(), folder, &options())?;
    game.load(&[], None)?;
    game.begin(None).map(|()| game)
}

fn start(main: &str) -> (Game, TempDir) {
    let folder = folder(main);
    (try_start(folder.path()).unwrap(), folder)
}

#[track_caller]
fn step(game: &mut Game, ticks: usize) {
    (0..ticks).for_each(|_| game.step(Input::default()).unwrap());
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
}

fn press(key: &str) -> InputEvent {
    InputEvent::KeyPressed(key.into())
}

fn release(key: &str) -> InputEvent {
    InputEvent::KeyReleased(key.into())
}

#[track_caller]
fn assert_fails<T>(result: Result<T>, pieces: &[&str]) {
    let Err(error) = result else { panic!("it did not fail") };
    for piece in pieces {
        assert!(error.to_string().contains(piece), "{error} lacks {piece:?}");
    }
}

/// Shows the top left corner of a game's next frame, with a letter for each pixel.
fn sketch(game: &mut Game, width: u32, height: u32) -> Vec<String> {
    let picture = game.draw(0.0).unwrap();
    let letter = |x, y| match picture.pixel(x, y).unwrap() {
        RED => 'r',
        GREEN => 'g',
        BLUE => 'b',
        WHITE => 'w',
        BLACK => '.',
        _ => '?',
    };
    (0..height).map(|y| (0..width).map(|x| letter(x, y)).collect()).collect()
}
