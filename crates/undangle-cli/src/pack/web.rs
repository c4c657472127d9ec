//! A game as the static files of a web page.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use undangle_player::web::{PAGE, SOURCE};

const TARGET: &str = "wasm32-unknown-emscripten";
/// What the build leaves: the program, and Emscripten's script that starts it.
const PROGRAM: [&str; 2] = ["undangle_web.wasm", "undangle-web.js"];

pub(super) fn is_packed(folder: &Path) -> bool {
    folder.join(PROGRAM[0]).exists()
}

/// Writes the page into a folder that is new, empty, or has been written so before.
pub(super) fn write(folder: &Path, archive: &[u8]) -> io::Result<()> {
    if folder.exists() && !is_packed(folder) && fs::read_dir(folder)?.next().is_some() {
        return Err(io::Error::other(format!("{} has other files in it", folder.display())));
    }
    let built = build()?;
    fs::create_dir_all(folder)?;
    PROGRAM.iter().try_for_each(|name| fs::copy(built.join(name), folder.join(name)).map(drop))?;
    PAGE.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    fs::write(folder.join("game.tar"), archive)
}

/// Builds the player for the browser, from the source that this command was built from, and returns the
/// folder of the result. It is the same for every game, so only the first build is slow.
fn build() -> io::Result<PathBuf> {
    let manifest = Path::new(SOURCE).join("Cargo.toml");
    if !manifest.exists() {
        return Err(io::Error::other(format!(
            "the player's source has gone from {SOURCE}; install undangle again"
        )));
    }
    let cache = || dirs::cache_dir().map(|it| it.join("undangle-web"));
    let output = env::var_os("CARGO_TARGET_DIR").map(PathBuf::from).or_else(cache);
    let output =
        output.ok_or_else(|| io::Error::other("set CARGO_TARGET_DIR to a folder to build in"))?;
    let mut cargo = Command::new("cargo");
    cargo.args([
        "build",
        "--release",
        "--no-default-features",
        "--features",
        "web",
        "--target",
        TARGET,
    ]);
    cargo.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(&output);
    match cargo.status() {
        Ok(status) if status.success() => Ok(output.join(TARGET).join("release")),
        _ => Err(io::Error::other(format!(
            "the build has failed; it needs cargo, `rustup target add {TARGET}`, and Emscripten's emcc"
        ))),
    }
}
