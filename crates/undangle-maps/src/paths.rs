//! Paths as text with `/` between folders, worked out without asking the disk.

/// Works out where `path` leads when the file `from` names it.
pub(crate) fn beside(from: &str, path: &str) -> String {
    let path = path.replace('\\', "/");
    match from.rsplit_once('/') {
        Some((folder, _)) if root(&path).is_empty() => normalise(&format!("{folder}/{path}")),
        _ => normalise(&path),
    }
}

/// Rewrites a path as the loader of [`Map::read`](crate::Map::read) is given it: without `.`, empty
/// parts and every `..` that can be resolved. A root or a leading `..` stays, so that a loader can
/// refuse it.
///
/// It makes the keys of an archive, or of a cache of maps, agree with what is asked for.
///
/// ```
/// assert_eq!(undangle_maps::normalise_path(r".\maps\kit/../yard.tmx"), "maps/yard.tmx");
/// ```
pub fn normalise(path: &str) -> String {
    let path = path.replace('\\', "/");
    let root = root(&path);
    let mut parts = Vec::new();
    for part in path[root.len()..].split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|&last| last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    format!("{root}{}", parts.join("/"))
}

/// Returns the start that makes a path absolute, on any system; empty for a relative one.
fn root(path: &str) -> &str {
    match path.as_bytes() {
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => &path[..3],
        [b'/', b'/', ..] => "//",
        [b'/', ..] => "/",
        _ => "",
    }
}

/// Splits a file's name at its last dot.
pub(crate) fn stem_and_extension(path: &str) -> (&str, &str) {
    let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
    name.rsplit_once('.').unwrap_or((name, ""))
}
