//! Writing the values of one type into a save, and reading them back.

use serde::Serialize;
use serde::de::DeserializeOwned;
use undangle_storage::tickets::TicketScope;
use undangle_storage::{Entity, Error, Result, Storage, ValueRef, Values};

use crate::access::{ForeignType, RustType};
use crate::bridge::Reader;
use crate::encoding::{Decoder, Encoder, as_saved};
use crate::reflect::Reflect;
use crate::value::Value;

const HAS_IT: &str = "called only for entities that have this type";

/// A failure, and the position of the row that it is about.
pub type RowError = (usize, Error);

/// A save's work on one type. A column is done in one call, so that the loop knows the type.
pub trait Codec: Sync {
    /// Writes the values that these living entities have.
    fn write_rows(
        &self,
        storage: &Storage,
        entities: &[Entity],
        encoder: &mut Encoder,
    ) -> Result<(), RowError>;

    /// Writes one value.
    fn write_one(&self, value: ValueRef<'_>, encoder: &mut Encoder) -> Result<()>;

    /// Reads values.
    fn read_rows(&self, rows: Rows<'_, '_>) -> Result<Values, RowError>;

    /// The value with every field left out, as a save would have it, if serde needs one to fill in
    /// new fields from.
    fn default(&self) -> Option<Value> {
        None
    }
}

/// The codec of a Rust type, which is serde's work.
pub fn codec_of<T: Reflect + Serialize + DeserializeOwned>() -> &'static dyn Codec {
    RustType::<T>::ONE
}

impl<T: Reflect + Serialize + DeserializeOwned> Codec for RustType<T> {
    fn write_rows(
        &self,
        storage: &Storage,
        entities: &[Entity],
        encoder: &mut Encoder,
    ) -> Result<(), RowError> {
        let mut row = 0;
        while row < entities.len() {
            let values =
                storage.neighbours::<T>(&entities[row..entities.len().min(row + ROWS_IN_A_SCOPE)]);
            assert!(!values.is_empty(), "{HAS_IT}");
            let _scope = TicketScope::open();
            for value in values {
                value.serialize(&mut *encoder).map_err(|error| (row, error))?;
                row += 1;
            }
        }
        Ok(())
    }

    fn write_one(&self, value: ValueRef<'_>, encoder: &mut Encoder) -> Result<()> {
        encoder.serialize(value.downcast::<T>().expect("called only for values of this type"))
    }

    fn read_rows(&self, rows: Rows<'_, '_>) -> Result<Values, RowError> {
        rows.read::<T>().map(Values::new)
    }

    fn default(&self) -> Option<Value> {
        as_saved(&T::blank()?).ok()
    }
}

impl<F: ForeignType> Codec for F {
    fn write_rows(
        &self,
        storage: &Storage,
        entities: &[Entity],
        encoder: &mut Encoder,
    ) -> Result<(), RowError> {
        let component = storage.store_for(self.descriptor()).expect(HAS_IT).id();
        entities.iter().enumerate().try_for_each(|(row, &entity)| {
            let value = storage.row(entity).and_then(|it| it.value(component)).expect(HAS_IT);
            self.write_one(value, encoder).map_err(|error| (row, error))
        })
    }

    fn write_one(&self, value: ValueRef<'_>, encoder: &mut Encoder) -> Result<()> {
        encoder.value(&self.to_value(value)?)
    }

    fn read_rows(&self, rows: Rows<'_, '_>) -> Result<Values, RowError> {
        let build =
            |reader: &Reader<'_>, saved: &Value| self.build(reader.fit(saved, self.schema())?);
        let values: Result<_, RowError> = match rows {
            Rows::Encoded(decoder, count) => (0..count)
                .map(|row| {
                    let value = decoder.value().and_then(|saved| build(decoder.reader, &saved));
                    value.map_err(|error| (row, error))
                })
                .collect(),
            Rows::Decoded(reader, values) => (values.iter().enumerate())
                .map(|(row, saved)| build(reader, saved).map_err(|error| (row, error)))
                .collect(),
        };
        Ok(Values::gather(self.descriptor(), values?))
    }
}

/// Where a [`Codec`] reads values from.
pub enum Rows<'r, 'a> {
    /// So many from the bytes of a save.
    Encoded(&'r mut Decoder<'a>, usize),
    /// These.
    Decoded(&'r Reader<'a>, &'r [Value]),
}

impl Rows<'_, '_> {
    /// Reads them all.
    pub fn read<T: DeserializeOwned>(self) -> Result<Vec<T>, RowError> {
        // The count is the file's claim, so only so much is taken on trust.
        const TRUSTED_BYTES: usize = 64 << 20;
        match self {
            Rows::Encoded(decoder, count) => {
                let mut values =
                    Vec::with_capacity(count.min(TRUSTED_BYTES / size_of::<T>().max(1)));
                for first in (0..count).step_by(ROWS_IN_A_SCOPE) {
                    let scope = TicketScope::open();
                    for row in first..count.min(first + ROWS_IN_A_SCOPE) {
                        values.push(decoder.deserialize_in(&scope).map_err(|error| (row, error))?);
                    }
                }
                Ok(values)
            }
            Rows::Decoded(reader, values) => {
                let read = |(row, value)| reader.read(value).map_err(|error| (row, error));
                values.iter().enumerate().map(read).collect()
            }
        }
    }
}

/// How many rows share one scope of tickets. Each scope costs a little, and keeps its tickets to its end.
const ROWS_IN_A_SCOPE: usize = 256;
