//! Cutting a stream into frames, each after its length. A transport may cut the stream anywhere
//! else, so a frame can be larger than a tick's budget.

use undangle::Result;

use super::{Put, Reader};
use crate::errors::over_limit;

#[derive(Default)]
pub(crate) struct Outbox(Vec<u8>);

impl Outbox {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Adds one frame, made of these pieces.
    pub(crate) fn push(&mut self, pieces: &[&[u8]]) {
        self.0.put_size(pieces.iter().map(|piece| piece.len()).sum());
        pieces.iter().for_each(|piece| self.0.extend_from_slice(piece));
    }

    pub(crate) fn take(&mut self, at_most: usize) -> Vec<u8> {
        let rest = self.0.split_off(at_most.min(self.0.len()));
        std::mem::replace(&mut self.0, rest)
    }
}

#[derive(Default)]
pub(crate) struct Inbox {
    bytes: Vec<u8>,
    /// How many of them have been given out.
    consumed: usize,
}

impl Inbox {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes.drain(..std::mem::take(&mut self.consumed));
        self.bytes.extend_from_slice(bytes);
    }

    /// Takes the next frame, if all of it is here. One that is too large fails as soon as its
    /// length is.
    pub(crate) fn pop(&mut self, limit: usize) -> Result<Option<Vec<u8>>> {
        let mut reader = Reader::new(&self.bytes[self.consumed..]);
        if !reader.has_number() {
            return Ok(None);
        }
        let len: usize = reader.number()?;
        if len > limit {
            return Err(over_limit(format_args!(
                "a message of {len} bytes is over the limit of {limit}"
            )));
        }
        let Some((frame, rest)) = reader.rest().split_at_checked(len) else { return Ok(None) };
        self.consumed = self.bytes.len() - rest.len();
        Ok(Some(frame.to_vec()))
    }
}
