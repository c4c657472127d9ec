//! Several files or messages in one input. A separator stands between them, and not a length, so a
//! mutation can make one longer without spoiling the rest.

const SEPARATOR: &[u8] = b"\n~~\n";

pub fn join(parts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    parts.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(SEPARATOR)
}

/// There is always at least one.
pub fn split(mut input: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while let Some(end) = input.windows(SEPARATOR.len()).position(|it| it == SEPARATOR) {
        parts.push(&input[..end]);
        input = &input[end + SEPARATOR.len()..];
    }
    parts.push(input);
    parts
}
