//! Small changes that a format is likely to survive. With libFuzzer's own alone, over 99 inputs in
//! 100 are refused for their syntax, and what comes after the parser is hardly tried.

use std::ops::Range;

use libfuzzer_sys::fuzzer_mutate;
use undangle::Rng;

use crate::parts;

pub struct Mutator(Rng);

impl Mutator {
    pub fn new(seed: u32) -> Self {
        Self(Rng::new(seed.into()))
    }

    /// It is 0 if `end` is.
    pub fn below(&mut self, end: usize) -> usize {
        (self.0.bits() as usize).checked_rem(end).unwrap_or(0)
    }

    pub fn one_of<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        choices.get(self.below(choices.len())).cloned()
    }

    /// One of libFuzzer's own changes.
    pub fn anyhow(&mut self, bytes: &mut Vec<u8>) {
        let (len, room) = (bytes.len(), bytes.len() + 256);
        bytes.resize(room, 0);
        let len = fuzzer_mutate(bytes, len, room);
        bytes.truncate(len);
    }

    /// For a binary format, whose tags, counts and references are small numbers.
    pub fn binary(&mut self, bytes: &mut Vec<u8>) {
        let position = self.below(bytes.len());
        match (self.below(8), bytes.get_mut(position)) {
            (0 | 1, Some(byte)) => *byte = self.below(17) as u8,
            (2, Some(byte)) => *byte = byte.wrapping_add(1),
            (3, Some(byte)) => *byte = byte.wrapping_sub(1),
            (4, Some(byte)) => *byte = self.below(256) as u8,
            // A number of seven bits a byte, just below a power of two.
            (5, Some(_)) => {
                let (len, top) =
                    self.one_of(&[(4, 0x07), (4, 0x0F), (8, 0x3F), (8, 0x7F), (9, 0x01)]).unwrap();
                bytes.splice(position..=position, [vec![0xFF; len], vec![top]].concat());
            }
            _ => self.anyhow(bytes),
        }
    }

    /// For binary [parts]: changes, repeats or drops one, or adds a single byte as another.
    pub fn messages(&mut self, bytes: &mut Vec<u8>) {
        let mut messages: Vec<_> = parts::split(bytes).into_iter().map(<[u8]>::to_vec).collect();
        let (chosen, other) = (self.below(messages.len()), self.below(messages.len()));
        match self.below(12) {
            0 => messages.insert(chosen + 1, messages[other].clone()),
            1 => messages.insert(chosen + 1, vec![self.below(8) as u8]),
            2 => _ = messages.remove(chosen),
            _ if messages[other].len() > messages[chosen].len() => {
                self.binary(&mut messages[other])
            }
            _ => self.binary(&mut messages[chosen]),
        }
        *bytes = parts::join(&messages);
    }

    /// For JSON or XML: changes a number, what is in quotes, or a line.
    pub fn text(&mut self, bytes: &mut Vec<u8>) {
        #[rustfmt::skip]
        const NUMBERS: [&str; 12] = [
            "0", "1", "2", "-1", "0.5", "65536", "536870913", "2147483647", "-2147483648",
            "4294967295", "3e38", "1e308",
        ];
        let is_number = |span: &Range<usize>| bytes[span.start].is_ascii_digit();
        let numbers = spans(bytes, |a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let numbers: Vec<_> = numbers.filter(is_number).collect();
        let quotes: Vec<_> = (0..bytes.len()).filter(|&it| bytes[it] == b'"').collect();
        let quoted: Vec<_> = quotes.chunks_exact(2).map(|pair| pair[0] + 1..pair[1]).collect();
        let lines: Vec<_> = spans(bytes, |&a, _| a != b'\n').collect();

        let any = |this: &mut Self, spans: &[Range<usize>]| this.one_of(spans).unwrap_or(0..0);
        let (place, content) = match self.below(8) {
            0 | 1 => (any(self, &numbers), self.one_of(&NUMBERS).unwrap().into()),
            2 => (any(self, &quoted), bytes[any(self, &quoted)].to_vec()),
            3 => {
                let place = any(self, &quoted);
                let mut content = bytes[place.clone()].to_vec();
                self.anyhow(&mut content);
                (place, content)
            }
            4 => (any(self, &lines), Vec::new()),
            5 => {
                let start = any(self, &lines).start;
                (start..start, bytes[any(self, &lines)].to_vec())
            }
            _ => return self.anyhow(bytes),
        };
        bytes.splice(place, content);
    }
}

/// Cuts `bytes` between any two that do not belong together.
fn spans(
    bytes: &[u8],
    belong_together: fn(&u8, &u8) -> bool,
) -> impl Iterator<Item = Range<usize>> {
    bytes.chunk_by(belong_together).scan(0, |end, span| {
        *end += span.len();
        Some(*end - span.len()..*end)
    })
}
