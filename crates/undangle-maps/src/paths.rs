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

/// Returns the folder that a file or a folder lies in, which is empty for the folder that relative
/// paths start from. There is none above that, nor above a root.
pub(crate) fn parent(path: &str) -> Option<&str> {
    let root = root(path);
    match path[root.len()..].rsplit_once('/').unwrap_or(("", &path[root.len()..])) {
        (_, "" | "..") => None,
        (folder, _) => Some(&path[..root.len() + folder.len()]),
    }
}

/// Gives the path of the entry `name` of a folder.
pub(crate) fn join(folder: &str, name: &str) -> String {
    let separator = if folder.is_empty() || folder.ends_with('/') { "" } else { "/" };
    format!("{folder}{separator}{name}")
}

/// Gives a path from a folder on, or whole if it is not inside that.
pub(crate) fn inside<'p>(folder: &str, path: &'p str) -> &'p str {
    path.strip_prefix(&join(folder, "")).unwrap_or(path)
}

/// Gives the way from a folder to a path, which may lead out of that folder first.
pub(crate) fn relative(folder: &str, path: &str) -> String {
    let folders = std::iter::successors(Some(folder), |it| parent(it));
    let mut around = folders.enumerate().filter(|(_, it)| path.starts_with(&join(it, "")));
    let from_around = |(steps, it)| format!("{}{}", "../".repeat(steps), inside(it, path));
    around.next().map_or_else(|| path.to_owned(), from_around)
}

/// Returns a path without its extension and the dot before that.
pub(crate) fn without_extension(path: &str) -> &str {
    let (_, extension) = stem_and_extension(path);
    path.strip_suffix(extension).and_then(|it| it.strip_suffix('.')).unwrap_or(path)
}

/// Whether a file has one of these extensions, in any letter case.
pub(crate) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let (_, extension) = stem_and_extension(path);
    extensions.iter().any(|it| it.eq_ignore_ascii_case(extension))
}
