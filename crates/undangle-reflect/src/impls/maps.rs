//! `Reflect` for maps and sets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

use undangle_storage::{Entity, EntityMap, EntitySet, Result, borrowed_entries, borrowed_members};

use crate::reflect::{Kind, Reflect, Schema, View};
use crate::value::Value;

/// The keys of a map, or the members of a set.
fn key<K: Reflect>(key: Value) -> Result<K> {
    K::from_value(key).map_err(|error| error.in_field("(a key)"))
}

fn value_under<V: Reflect>(key: &Value, value: Value) -> Result<V> {
    V::from_value(value).map_err(|error| match key {
        Value::Text(name) => error.in_field(name),
        other => error.in_key(other),
    })
}

/// `$($by)?` is how its methods take a key: by reference, or by value.
macro_rules! reflect_map {
    ([$($generics:tt)*] $Map:ty, $K:ty, $entries:expr, $($by:tt)?) => {
        impl<$($generics)*> Reflect for $Map {
            crate::__reflect_set!();

            fn view(&self) -> View<'_> {
                View::Map(self.len())
            }

            fn entries(&self) -> Vec<(&dyn Reflect, &dyn Reflect)> {
                $entries(self).map(|(key, value)| (key as &dyn Reflect, value as &dyn Reflect)).collect()
            }

            fn value_at(&self, given: &Value) -> Result<Option<&dyn Reflect>> {
                Ok(self.get($($by)? key::<$K>(given.clone())?).map(|value| value as &dyn Reflect))
            }

            fn value_at_mut(&mut self, given: &Value) -> Option<&mut dyn Reflect> {
                Some(self.get_mut($($by)? key::<$K>(given.clone()).ok()?)?)
            }

            fn set_entry(&mut self, given: Value, value: Value) -> Result<()> {
                match value {
                    Value::Nil => self.remove($($by)? key::<$K>(given)?),
                    value => self.insert(key(given.clone())?, value_under(&given, value)?),
                };
                Ok(())
            }

            fn schema_kind() -> Kind {
                Kind::Map(Schema::of::<$K>(), Schema::of::<V>())
            }

            fn from_value(value: Value) -> Result<Self> {
                let entry = |(given, value): (Value, Value)| Ok((key(given.clone())?, value_under(&given, value)?));
                value.into_entries()?.into_iter().map(entry).collect()
            }

            fn blank() -> Option<Self> {
                Some(Self::default())
            }
        }
    };
}
reflect_map!([K: Reflect + Ord, V: Reflect] BTreeMap<K, V>, K, BTreeMap::iter, &);
reflect_map!([K: Reflect + Eq + Hash, V: Reflect, S: Hasher] HashMap<K, V, S>, K, HashMap::iter, &);
reflect_map!([V: Reflect] EntityMap<V>, Entity, borrowed_entries,);

macro_rules! reflect_set {
    ([$($generics:tt)*] $Set:ty, $K:ty, $members:expr, $($by:tt)?) => {
        impl<$($generics)*> Reflect for $Set {
            crate::__reflect_set!();

            fn view(&self) -> View<'_> {
                View::Map(self.len())
            }

            fn entries(&self) -> Vec<(&dyn Reflect, &dyn Reflect)> {
                $members(self).map(|member| (member as &dyn Reflect, &true as &dyn Reflect)).collect()
            }

            fn value_at(&self, given: &Value) -> Result<Option<&dyn Reflect>> {
                Ok(self.contains($($by)? key::<$K>(given.clone())?).then_some(&true))
            }

            fn set_entry(&mut self, given: Value, value: Value) -> Result<()> {
                match value_under::<Option<bool>>(&given, value)? {
                    Some(true) => self.insert(key(given)?),
                    _ => self.remove($($by)? key::<$K>(given)?),
                };
                Ok(())
            }

            fn schema_kind() -> Kind {
                Kind::Set(Schema::of::<$K>())
            }

            fn from_value(value: Value) -> Result<Self> {
                members(value)?.into_iter().map(key::<$K>).collect()
            }

            fn blank() -> Option<Self> {
                Some(Self::default())
            }
        }
    };
}
reflect_set!([K: Reflect + Ord] BTreeSet<K>, K, BTreeSet::iter, &);
reflect_set!([K: Reflect + Eq + Hash, S: Hasher] HashSet<K, S>, K, HashSet::iter, &);
reflect_set!([] EntitySet, Entity, borrowed_members,);

/// The members of a set, from a list of them, or a map from them to `true`.
fn members(value: Value) -> Result<Vec<Value>> {
    match value {
        Value::List(list) if !list.iter().all(|it| matches!(it, Value::Bool(_))) => Ok(list),
        map => {
            let mut members = Vec::new();
            for (member, is_in) in map.into_entries()? {
                if value_under::<bool>(&member, is_in)? {
                    members.push(member);
                }
            }
            Ok(members)
        }
    }
}

pub trait Hasher: BuildHasher + Default + Send + Sync + 'static {}

impl<S: BuildHasher + Default + Send + Sync + 'static> Hasher for S {}
