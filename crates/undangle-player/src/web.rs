//! What a tool needs to build a game for the browser.

/// The folder of this crate's source, from which the binary `undangle-web` is built.
pub const SOURCE: &str = env!("CARGO_MANIFEST_DIR");

/// The name and the text of each file of the page, which goes beside that binary and `game.tar`.
pub const PAGE: [(&str, &str); 4] = [
    ("index.html", include_str!("../page/index.html")),
    ("main.js", include_str!("../page/main.js")),
    ("input.js", include_str!("../page/input.js")),
    ("sound.js", include_str!("../page/sound.js")),
];
