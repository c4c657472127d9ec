//! Rows for saving a world to memory, and restoring it into a new one.

use std::any::TypeId;

use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use undangle::Save;

use super::{contenders, populated};
use crate::components::{Health, Position, Rotation, Velocity};
use crate::ecs::{Ecs, Hecs, Ours};
use crate::harness::{Contender, Role, Sample, timed};
use crate::heap;

trait SavingEcs: Ecs {
    type Saved;

    fn save(&mut self) -> Self::Saved;
    fn bytes(saved: &Self::Saved) -> &[u8];
    /// From bytes as a file would give them, with every check that the library makes of those.
    fn restore(bytes: Vec<u8>) -> Self;
}

impl SavingEcs for Ours {
    type Saved = Save;

    fn save(&mut self) -> Save {
        self.0.save().unwrap()
    }

    fn bytes(saved: &Save) -> &[u8] {
        saved.bytes()
    }

    fn restore(bytes: Vec<u8>) -> Self {
        let mut ecs = Self::new();
        ecs.0.restore(&Save::from_bytes(bytes).unwrap()).unwrap();
        ecs
    }
}

impl SavingEcs for Hecs {
    type Saved = Vec<u8>;

    fn save(&mut self) -> Vec<u8> {
        let mut serializer = postcard::Serializer { output: postcard::ser_flavors::StdVec::new() };
        column::serialize(&self.0, &mut Columns::default(), &mut serializer).unwrap();
        postcard::ser_flavors::Flavor::finalize(serializer.output).unwrap()
    }

    fn bytes(saved: &Vec<u8>) -> &[u8] {
        saved
    }

    fn restore(bytes: Vec<u8>) -> Self {
        let mut deserializer = postcard::Deserializer::from_bytes(&bytes);
        Self(column::deserialize(&mut Columns::default(), &mut deserializer).unwrap())
    }
}

/// The mapping code that hecs asks of its users. It holds the ids of the archetype being read.
#[derive(Default)]
struct Columns(Vec<u8>);

/// Evaluates `$body` for each saved component, with its type as `$T` and its id as `$id`.
macro_rules! for_each_component {
    (|$T:ident, $id:ident| $body:expr) => {
        for_each_component!($T, $id, $body, 0 Position, 1 Velocity, 2 Rotation, 3 Health)
    };
    ($T:ident, $id:ident, $body:expr, $($number:literal $Component:ident),*) => {{$({
        type $T = $Component;
        let $id: u8 = $number;
        $body;
    })*}};
}

impl SerializeContext for Columns {
    fn component_count(&self, archetype: &Archetype) -> usize {
        let mut count = 0;
        for_each_component!(|T, _id| count += usize::from(archetype.has_dynamic(TypeId::of::<T>())));
        count
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        for_each_component!(|T, id| column::try_serialize_id::<T, _, _>(archetype, &id, &mut out)?);
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        for_each_component!(|T, _id| column::try_serialize::<T, _>(archetype, &mut out)?);
        out.end()
    }
}

impl DeserializeContext for Columns {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<ColumnBatchType, A::Error> {
        self.0.clear();
        let mut batch = ColumnBatchType::new();
        while let Some(found) = ids.next_element::<u8>()? {
            for_each_component!(|T, id| if id == found {
                batch.add::<T>();
            });
            self.0.push(found);
        }
        Ok(batch)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        count: u32,
        mut columns: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        for &found in &self.0 {
            for_each_component!(|T, id| if id == found {
                column::deserialize_column::<T, _>(count, &mut columns, batch)?;
            });
        }
        Ok(())
    }
}

pub fn save(n: usize) -> Vec<Contender> {
    fn round<E: SavingEcs>(n: usize) -> impl FnMut() -> Sample {
        let (mut ecs, _) = populated(E::new(), n);
        move || {
            let (cost, saved) = timed(n, || ecs.save());
            Sample::new(cost, E::restore(E::bytes(&saved).to_vec()).checksum())
        }
    }
    contenders!(round(n) for Ours, Hecs)
}

pub fn restore(n: usize) -> Vec<Contender> {
    fn round<E: SavingEcs>(n: usize) -> impl FnMut() -> Sample {
        let saved = populated(E::new(), n).0.save();
        move || {
            let bytes = E::bytes(&saved).to_vec();
            let (cost, mut restored) = timed(n, || E::restore(bytes));
            Sample::new(cost, restored.checksum())
        }
    }
    contenders!(round(n) for Ours, Hecs)
}

/// The most that a save holds at once, its own bytes included.
pub fn save_memory(n: usize) -> Vec<Contender> {
    beside_the_world(n, |ecs| heap::peak_of(|| ecs.save()).1)
}

/// The same for a restore, with the bytes of its save, into a world that is as large as that.
pub fn restore_memory(n: usize) -> Vec<Contender> {
    beside_the_world(n, move |ecs| {
        let save = populated(Ours::new(), n).0.save();
        save.bytes().len() + heap::peak_of(|| ecs.0.restore(&save).unwrap()).1
    })
}

fn beside_the_world(n: usize, peak: impl Fn(&mut Ours) -> usize + 'static) -> Vec<Contender> {
    let ours = move || {
        let (mut ecs, _) = populated(Ours::new(), n);
        Sample::new(peak(&mut ecs) as f64 / n as f64, ecs.checksum())
    };
    let world = move || {
        let (mut ecs, bytes) = heap::held_by(|| populated(Ours::new(), n).0);
        Sample::new(bytes as f64 / n as f64, ecs.checksum())
    };
    vec![
        Contender::new(Ours::NAME, Role::Ours, ours),
        Contender::new("the world", Role::Peer, world),
    ]
}
