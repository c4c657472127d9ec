//! The sets of field names in use, numbered as they first appear.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle::Result;
use undangle::reflect::Value;

use super::{MAX_ITEM, Put, Reader, ServerMessage, Shape};
use crate::errors::over_limit;

/// The server's table, which all its clients share.
#[derive(Default)]
pub(crate) struct SentShapes {
    numbers: FxHashMap<Vec<u8>, usize>,
    messages: Vec<u8>,
    scratch: Vec<u8>,
}

impl SentShapes {
    pub(crate) fn number_of(&mut self, fields: &[(Arc<str>, Value)]) -> Result<usize> {
        let names = &mut self.scratch;
        names.clear();
        fields.iter().for_each(|(name, _)| names.put_text(name));
        if let Some(&number) = self.numbers.get(names) {
            return Ok(number);
        }
        ensure_room(self.messages.len() + names.len())?;
        ServerMessage::Shape(names).write(&mut self.messages);
        self.numbers.insert(names.clone(), self.numbers.len());
        Ok(self.numbers.len() - 1)
    }

    /// Returns the messages that define every shape so far. They are only ever added to.
    pub(crate) fn messages(&self) -> &[u8] {
        &self.messages
    }
}

/// A client's table.
#[derive(Default)]
pub(crate) struct ReceivedShapes {
    shapes: Vec<Shape>,
    bytes: usize,
}

impl ReceivedShapes {
    pub(crate) fn add(&mut self, encoded: &[u8]) -> Result<()> {
        ensure_room(self.bytes + encoded.len())?;
        self.bytes += encoded.len() + 1;
        let (mut reader, mut names) = (Reader::new(encoded), Vec::new());
        while !reader.rest().is_empty() {
            names.push(reader.text()?.into());
        }
        self.shapes.push(names.into());
        Ok(())
    }

    pub(crate) fn get(&self, number: usize) -> Option<Shape> {
        self.shapes.get(number).cloned()
    }
}

fn ensure_room(bytes: usize) -> Result<()> {
    if bytes > MAX_ITEM {
        return Err(over_limit(format_args!("field names may take at most {MAX_ITEM} bytes")));
    }
    Ok(())
}
