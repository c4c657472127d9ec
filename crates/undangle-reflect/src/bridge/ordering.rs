//! Putting the entries of hash containers in order, so that equal state gives equal bytes.

use std::any::type_name;

use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};
use undangle_storage::{Entity, Result, Uid};

use crate::value::Value;

/// Whether `C` is a hash map or a hash set: std's, or one that is named like it.
///
/// serde does not say whether a collection's order means anything, and that of a list or an indexed
/// map does. So the name of the type is all that there is to go by.
#[inline]
pub(crate) fn is_unordered<C>() -> bool {
    let name = type_name::<C>();
    if name.starts_with("&alloc::") || name.starts_with("&[") {
        return false;
    }
    let path = name.split('<').next().unwrap_or_default();
    path.ends_with("::HashMap") || path.ends_with("::HashSet")
}

/// Where an entity sorts: by its number in a save, or else by its chosen id.
pub(crate) type EntityRank = (Option<u32>, Option<Uid>);

/// Where a value sorts. It depends on what the value is in the save, never on its handles.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Nil,
    Int(i128),
    Float(u64),
    Text(String),
    Entity(EntityRank),
    Parts(Vec<Rank>),
}

/// Sorts entries by their keys. Those of dead entities look alike, so there the values decide.
pub(crate) fn sorted<K: Serialize, V: Serialize>(
    entries: impl IntoIterator<Item = (K, V)>,
    of_entity: &dyn Fn(Entity) -> EntityRank,
) -> Result<Vec<(K, V)>> {
    let mut ranked = Vec::new();
    for (key, value) in entries {
        ranked.push((rank(Value::from_serde(&key)?, of_entity), key, value));
    }
    ranked.sort_by(|a, b| a.0.cmp(&b.0));
    for alike in ranked.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        // A value that cannot be converted fails when it is written.
        alike.sort_by_cached_key(|(.., value)| {
            rank(Value::from_serde(value).unwrap_or_default(), of_entity)
        });
    }
    Ok(ranked.into_iter().map(|(_, key, value)| (key, value)).collect())
}

fn rank(value: Value, of_entity: &dyn Fn(Entity) -> EntityRank) -> Rank {
    let parts =
        |parts: Vec<Value>| Rank::Parts(parts.into_iter().map(|it| rank(it, of_entity)).collect());
    match value {
        Value::Bool(boolean) => Rank::Int(boolean.into()),
        Value::Int(number) => Rank::Int(number),
        Value::Float(number) if number.is_nan() => Rank::Float(f64::NAN.to_bits()),
        Value::Float(number) => Rank::Float(number.to_bits()),
        Value::Text(text) => Rank::Text(text),
        Value::Entity(entity) => Rank::Entity(of_entity(entity)),
        Value::Ref(it) => parts(vec![Value::Entity(it.entity()), Value::Int(it.number().into())]),
        Value::List(list) => parts(list),
        Value::Map(entries) => parts(entries.into_iter().flat_map(<[Value; 2]>::from).collect()),
        _ => Rank::Nil,
    }
}

/// Overrides the two methods by which hash containers give their entries to a serializer, which has
/// `fn rank_of(&self, Entity) -> EntityRank`.
macro_rules! collect_in_order {
    () => {
        #[inline]
        fn collect_seq<I: IntoIterator<Item: Serialize>>(self, elements: I) -> Result<Self::Ok> {
            if !is_unordered::<I>() {
                return write_list(elements, self);
            }
            let sorted = sorted(elements.into_iter().map(|it| (it, ())), &|it| self.rank_of(it))?;
            write_list(sorted.into_iter().map(|(it, ())| it), self)
        }

        fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
            self,
            entries: I,
        ) -> Result<Self::Ok> {
            match is_unordered::<I>() {
                true => write_map(sorted(entries, &|it| self.rank_of(it))?, self),
                false => write_map(entries, self),
            }
        }
    };
}
pub(crate) use collect_in_order;

#[inline]
pub(crate) fn write_list<S: Serializer>(
    elements: impl IntoIterator<Item: Serialize>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    elements.into_iter().try_for_each(|element| list.serialize_element(&element))?;
    list.end()
}

pub(crate) fn write_map<S: Serializer>(
    entries: impl IntoIterator<Item = (impl Serialize, impl Serialize)>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    entries.into_iter().try_for_each(|(key, value)| map.serialize_entry(&key, &value))?;
    map.end()
}
