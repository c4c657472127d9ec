//! How each type is saved, and which types are.

use std::any::{Any, TypeId};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Data;
use super::decoder::Decoder;
use super::encoder::Encoder;
use crate::reflect::ReflectedType;
use crate::storage::{BoxedValue, ComponentId, Storage, Values};
use crate::{Component, Entity, Error, Reflect, Result, World};

/// serde's work on one type. A column is done in one call, so that the loop knows the type.
#[derive(Clone, Copy)]
pub struct Codec {
    pub(super) write_rows: fn(&Storage, &[Entity], &mut Encoder) -> Result<(), RowError>,
    pub(super) read_rows: fn(&mut Decoder<'_>, usize) -> Result<Values, RowError>,
    pub(super) write_one: fn(&dyn Any, &mut Encoder) -> Result<()>,
    pub(super) read_one: fn(&mut Decoder<'_>) -> Result<BoxedValue>,
    pub(super) default: fn() -> Option<Data>,
}

/// A failure, and the position of the row that it is about.
pub(super) type RowError = (usize, Error);

impl Codec {
    pub(crate) fn of<T: Reflect + Serialize + DeserializeOwned>() -> Self {
        const OWN_TYPE: &str = "called only for values of this type";
        Self {
            write_rows: |storage, entities, encoder| {
                entities.iter().enumerate().try_for_each(|(row, &entity)| {
                    let value = storage.get::<T>(entity, None).expect(OWN_TYPE);
                    encoder.serialize(value).map_err(|error| (row, error))
                })
            },
            read_rows: |decoder, rows| read_values::<T>(decoder, rows).map(Values::new),
            write_one: |value, encoder| {
                encoder.serialize(value.downcast_ref::<T>().expect(OWN_TYPE))
            },
            read_one: |decoder| match read_values::<T>(decoder, 1) {
                Ok(mut values) => Ok(Box::new(values.remove(0))),
                Err((_, error)) => Err(error),
            },
            default: || Data::from_serde(&T::blank()?).ok(),
        }
    }
}

#[inline(never)]
fn read_values<T: DeserializeOwned>(
    decoder: &mut Decoder<'_>,
    rows: usize,
) -> Result<Vec<T>, RowError> {
    // The count is the file's claim, so only so much is taken on trust.
    const TRUSTED_BYTES: usize = 64 << 20;
    let mut values = Vec::with_capacity(rows.min(TRUSTED_BYTES / size_of::<T>().max(1)));
    for row in 0..rows {
        values.push(decoder.deserialize().map_err(|error| (row, error))?);
    }
    Ok(values)
}

/// What a save does with the instances of a component, or with a resource.
#[derive(Clone, Copy)]
pub(super) enum Treatment {
    Rust(Codec),
    /// By the extension at this position.
    Keyed(usize),
    Transient,
    Skipped(&'static str),
}

/// # Saved types
impl World {
    /// As [`register`](Self::register), for a generic type that is also to be saved.
    pub fn register_saved<T: Reflect + Serialize + DeserializeOwned>(
        &mut self,
        name: &'static str,
    ) -> Result<()> {
        self.register::<T>(name)?;
        let id = self.component_id::<T>();
        self.registry.set_codec(id, Codec::of::<T>());
        Ok(())
    }

    /// Says that `T` is not to be saved, and that no report need mention it. A type of one's own
    /// can have `#[reflect(transient)]` instead.
    pub fn mark_transient<T: Component>(&mut self) {
        self.saves.transient.insert(TypeId::of::<T>());
    }

    pub(super) fn treatment(&self, component: ComponentId) -> Treatment {
        match self.extensions.position_of_owner(component) {
            Some(owner) if self.extensions.saved(owner).is_some() => Treatment::Keyed(owner),
            Some(_) => Treatment::Skipped("its extension does not save"),
            None => self.treatment_of_type(self.storage.stores()[component.index()].info.id),
        }
    }

    pub(super) fn treatment_of_type(&self, ty: TypeId) -> Treatment {
        match self.storage.store_of(ty).and_then(|store| self.reflected_type(store.id)) {
            _ if self.saves.transient.contains(&ty) => Treatment::Transient,
            Some(ReflectedType { is_transient: true, .. }) => Treatment::Transient,
            Some(&ReflectedType { codec: Some(codec), .. }) => Treatment::Rust(codec),
            Some(_) => Treatment::Skipped("it lacks `Serialize` or `Deserialize`"),
            None => Treatment::Skipped("it lacks `Reflect`"),
        }
    }
}

impl Treatment {
    pub(super) fn is_saved(self) -> bool {
        matches!(self, Self::Rust(_) | Self::Keyed(_))
    }
}
