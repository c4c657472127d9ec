//! Says where a test was when it failed, whether in an assertion or by a panic of the library.

use std::path::Path;
use std::{fs, thread};

use crate::program::{Sources, listing};

pub struct Note<F: Fn() -> String>(F);

/// Returns a guard that prints the text if a panic drops it.
pub fn note<F: Fn() -> String>(text: F) -> Note<F> {
    Note(text)
}

impl<F: Fn() -> String> Drop for Note<F> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("... {}", self.0());
        }
    }
}

/// Lists scripts, and writes them to a folder of that name, where the command can run them.
pub fn exhibit(name: &str, sources: &Sources) -> String {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("twins").join(name);
    let written = fs::create_dir_all(&folder).and_then(|()| {
        sources.iter().try_for_each(|(path, text)| fs::write(folder.join(path), text))
    });
    let place = written.map_or_else(|error| error.to_string(), |()| folder.display().to_string());
    format!("{name} ({place}):\n{}", listing(sources))
}
