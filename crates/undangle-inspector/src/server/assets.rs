//! The page, as it is embedded in the program.

macro_rules! embed {
    ($($path:literal),* $(,)?) => {
        &[$((concat!("/", $path), include_str!(concat!("../../page/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "index.html",
    "icon.svg",
    "style.css",
    "main.js",
    "dom.js",
    "live.js",
    "ending.js",
    "timings.js",
    "views/browser.js",
    "views/chains.js",
    "views/editor.js",
    "views/entity.js",
    "views/errors.js",
    "views/graph.js",
    "views/header.js",
    "views/parts.js",
    "views/stale.js",
    "views/systems.js",
    "views/tasks.js",
    "views/values.js",
];

/// The media type and the text of the file at `path`.
pub(super) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let path = if path == "/" { "/index.html" } else { path };
    let (_, text) = FILES.iter().find(|(own, _)| *own == path)?;
    let media_type = match path.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
