//! Damaged files are read or refused, and never cause a panic.

use undangle::Rng;

use crate::support::*;

/// Each file, and the map that needs it.
const FILES: [(&str, &str); 14] = [
    (KEEP, KEEP),
    (CRYPT, KEEP),
    (OLD, OLD),
    (YARD, YARD),
    (PROPS, YARD),
    (BARREL, YARD),
    (PIER, PIER),
    (SEA, PIER),
    (BUOY, PIER),
    (PROJECT, PIER),
    (PIER_XML, PIER_XML),
    (SEA_XML, PIER_XML),
    (COAST, COAST),
    (DUNE, DUNE),
];

/// Uses all of a map that is read. Returns whether it was.
fn exercise(folder: &Folder, path: &str) -> bool {
    let map = match folder.read(path) {
        Ok(map) => map,
        Err(error) => {
            assert!(error.to_string().contains("maps/"), "no file is named in: {error}");
            return false;
        }
    };
    assert!(map.broken_links().len() <= map.reference_count());
    for layer in map.levels().iter().flat_map(|level| &level.layers) {
        assert!(layer.tiles().all(|tile| tile.x.is_finite() && tile.y.is_finite()));
        if let (Some(cx), Some(cy)) = (layer.columns().next_back(), layer.rows().next_back()) {
            assert!(layer.get(cx, cy).is_some());
        }
    }
    true
}

#[test]
fn every_truncation_is_refused() {
    let whole = Folder::new();
    for (file, map) in FILES {
        let bytes = whole.text(file).trim_end().as_bytes();
        for length in 0..bytes.len() {
            let folder = whole.clone().with(file, &bytes[..length]);
            assert!(!exercise(&folder, map), "{length} bytes of {file} were read");
        }
    }
}

#[test]
fn flipped_bytes_are_read_or_refused() {
    const SYNTAX: &[u8] = b"<>/!?&;=\"'[]{},:-.09e ";
    let whole = Folder::new();
    let mut rng = Rng::new(1);
    let mut below = |end: usize| rng.bits() as usize % end;
    for (file, map) in FILES {
        let mut read = 0;
        for _ in 0..500 {
            let mut bytes = whole.0[file].clone();
            for _ in 0..=below(3) {
                let index = below(bytes.len());
                bytes[index] = match below(2) {
                    0 => bytes[index] ^ (1 << below(8)),
                    _ => SYNTAX[below(SYNTAX.len())],
                };
            }
            read += usize::from(exercise(&whole.clone().with(file, bytes), map));
        }
        assert!((1..500).contains(&read), "{read} of the damaged copies of {file} were read");
    }
}

#[test]
fn extreme_numbers_are_read_or_refused() {
    const EXTREMES: [&str; 7] =
        ["0", "-1", "2147483647", "-2147483648", "4294967295", "18446744073709551616", "1e308"];
    let whole = Folder::new();
    for (file, map) in FILES {
        let text = whole.text(file);
        let is_digit = |c: char| c.is_ascii_digit();
        let starts = text.match_indices(is_digit).map(|(start, _)| start);
        for start in starts.filter(|&start| !text[..start].ends_with(is_digit)) {
            let (before, after) = (&text[..start], text[start..].trim_start_matches(is_digit));
            for number in EXTREMES {
                exercise(&whole.clone().with(file, format!("{before}{number}{after}")), map);
            }
        }
    }
}
