//! Keeping a game's strings, which may be of any length, to a size that a page can show.

use std::fmt::{self, Display, Write};

const LONGEST: usize = 2000;
const ELLIPSIS: char = '…';

/// Formats a text, and cuts it to the length that the page shows.
///
/// Formatting stops at the limit, so a long text costs no more than a short one.
pub(crate) fn clip(text: impl Display) -> String {
    let mut clipped = Bounded(String::new());
    if write!(clipped, "{text}").is_err() {
        clipped.0.push(ELLIPSIS);
    }
    clipped.0
}

/// Whether what [`clip`] has returned is surely all that it was given.
pub(crate) fn is_whole(clipped: &str) -> bool {
    clipped.len() < LONGEST || !clipped.ends_with(ELLIPSIS)
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let end = piece.floor_char_boundary(LONGEST - self.0.len());
        self.0.push_str(&piece[..end]);
        if end == piece.len() { Ok(()) } else { Err(fmt::Error) }
    }
}
