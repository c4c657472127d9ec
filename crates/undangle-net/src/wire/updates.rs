//! New values for parts that a client has already, packed into bits.
//!
//! Entities come in the order of their ids. One that has the same parts as the entity before says so
//! in one bit, and so does a number that has the same width as its like in that entity.

use smallvec::SmallVec;
use undangle::Result;

use super::bits::{BitReader, BitWriter};
use super::low_bits::{Digest, LowBits};
use super::{Id, Packed, PartNumber, Put, Reader};
use crate::errors::malformed;

/// The bits that a width, from 0 to 64, takes.
const WIDTH_BITS: u32 = 7;

/// The new values of one entity.
pub(crate) struct Update {
    pub(crate) id: Id,
    pub(crate) changes: SmallVec<[(PartNumber, Change); 1]>,
}

pub(crate) enum Change {
    Whole(Box<Packed>),
    /// The layout is as it was. There is at least one number.
    Numbers(Digest),
}

/// A part, with how many numbers it has, or with 0 if it comes whole.
type Column = (PartNumber, usize);

impl Update {
    /// Estimates the bits that it takes among others.
    pub(crate) fn bits(&self) -> usize {
        const FOR_AN_ID: usize = 6;
        let bits = |(_, change): &(_, Change)| match change {
            Change::Whole(value) => 8 * (value.size() + 4),
            Change::Numbers(numbers) => numbers.iter().map(|it| it.width as usize + 2).sum(),
        };
        FOR_AN_ID + self.changes.iter().map(bits).sum::<usize>()
    }

    fn columns(&self) -> impl Iterator<Item = Column> {
        self.changes.iter().map(|(part, change)| match change {
            Change::Whole(_) => (*part, 0),
            Change::Numbers(numbers) => (*part, numbers.len()),
        })
    }
}

#[derive(Default)]
pub(crate) struct UpdateWriter {
    bits: BitWriter,
    count: usize,
    /// The lowest id that may come next.
    next_id: Id,
    columns: Vec<Column>,
    /// One for each number of the columns.
    widths: Vec<Width>,
}

#[derive(Clone, Copy, Default)]
struct Width {
    bits: u32,
    /// The bits that it has spent on narrower numbers since one last needed all of it.
    wasted: u32,
}

impl Width {
    /// Makes room for a number, and says whether that has changed the width. It narrows only once it has
    /// wasted what narrowing and widening again would cost.
    #[inline]
    fn fit(&mut self, needed: u32) -> bool {
        let spare = self.bits.checked_sub(needed);
        let wasted = spare.map(|spare| if spare == 0 { 0 } else { self.wasted + spare });
        let kept = wasted.filter(|&wasted| wasted <= 2 * WIDTH_BITS);
        *self = kept.map_or(Self { bits: needed, wasted: 0 }, |wasted| Self { wasted, ..*self });
        kept.is_none()
    }
}

impl UpdateWriter {
    /// The most bytes that a datagram's count of updates takes.
    const COUNT_BYTES: usize = 2;

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Adds an update, whose id must be higher than those before.
    pub(crate) fn push(&mut self, update: &Update) {
        self.bits.put_count(update.id - self.next_id);
        (self.count, self.next_id) = (self.count + 1, update.id + 1);
        self.put_columns(update);

        let mut widths = self.widths.iter_mut();
        for (_, change) in &update.changes {
            match change {
                Change::Whole(value) => {
                    let mut bytes = Vec::new();
                    value.write(&mut bytes);
                    self.bits.put_bytes(&bytes);
                }
                Change::Numbers(numbers) => {
                    for (low, width) in numbers.iter().zip(&mut widths) {
                        let has_changed = width.fit(low.width);
                        self.bits.put_flag(has_changed);
                        if has_changed {
                            self.bits.put(width.bits.into(), WIDTH_BITS);
                        }
                        self.bits.put(low.number, width.bits);
                    }
                }
            }
        }
    }

    /// Adds an update if all then take at most `room` bytes, and says whether they do. After a refusal,
    /// nothing more may be added.
    pub(crate) fn push_within(&mut self, update: &Update, room: usize) -> bool {
        let mark = self.bits.mark();
        self.push(update);
        let fits = Self::COUNT_BYTES + self.bits.len() <= room;
        if !fits {
            self.bits.go_back(mark);
            self.count -= 1;
        }
        fits
    }

    pub(crate) fn append_to(&self, out: &mut Vec<u8>) {
        out.put_size(self.count);
        self.bits.append_to(out);
    }

    fn put_columns(&mut self, update: &Update) {
        let are_new = !update.columns().eq(self.columns.iter().copied());
        self.bits.put_flag(are_new);
        if !are_new {
            return;
        }
        self.columns.clear();
        self.columns.extend(update.columns());
        self.bits.put_count(self.columns.len() as u64);
        self.widths.clear();
        for &(part, numbers) in &self.columns {
            self.bits.put_count(part as u64);
            self.bits.put_count(numbers as u64);
            self.widths.resize(self.widths.len() + numbers, Width::default());
        }
    }
}

pub(crate) struct UpdateReader<'a> {
    bits: BitReader<'a>,
    left: usize,
    next_id: Id,
    columns: Vec<Column>,
    /// It grows as numbers are read, since the columns' counts are only claims.
    widths: Vec<u32>,
}

impl<'a> UpdateReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new(bytes);
        let (left, bits) = (reader.number()?, BitReader::new(reader.rest()));
        Ok(Self { bits, left, next_id: 0, columns: Vec::new(), widths: Vec::new() })
    }

    /// Reads the next update, if there is one.
    pub(crate) fn read(&mut self) -> Result<Option<Update>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let id = self.next_id.checked_add(self.bits.count()?).filter(|&id| id < Id::MAX);
        let id = id.ok_or_else(|| malformed("a number is out of range"))?;
        (self.left, self.next_id) = (left, id + 1);
        if self.bits.flag()? {
            let (count, bits) = (self.bits.count::<usize>()?, &mut self.bits);
            let columns = (0..count).map(|_| Ok((bits.count()?, bits.count()?)));
            self.columns = columns.collect::<Result<_>>()?;
            self.widths.clear();
        }

        let (mut changes, mut position) = (SmallVec::new(), 0);
        for column in 0..self.columns.len() {
            let (part, count) = self.columns[column];
            let change = if count == 0 {
                Change::Whole(Box::new(Packed::read(&mut Reader::new(&self.bits.bytes()?))?))
            } else {
                let numbers = (0..count).map(|offset| self.number(position + offset));
                Change::Numbers(numbers.collect::<Result<_>>()?)
            };
            position += count;
            changes.push((part, change));
        }
        Ok(Some(Update { id, changes }))
    }

    fn number(&mut self, position: usize) -> Result<LowBits> {
        if position == self.widths.len() {
            self.widths.push(0);
        }
        if self.bits.flag()? {
            self.widths[position] = self.bits.take(WIDTH_BITS)? as u32;
        }
        match self.widths[position] {
            width @ ..=u64::BITS => Ok(LowBits { number: self.bits.take(width)?, width }),
            _ => Err(malformed("a number is too long")),
        }
    }
}
