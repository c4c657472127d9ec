//! Reading and writing Rust values without knowing their types.
//!
//! `#[derive(Reflect)]` is all that a game needs. The rest of this module is for scripting
//! languages and tools: a [`View`] says what a value is, [`part`](Reflect::part) steps inside it,
//! and a [`Value`] carries data in and out. A [`Schema`] describes a type with no value at hand.
//!
//! ```
//! use undangle::Reflect;
//! use undangle::reflect::{Value, View};
//!
//! #[derive(Reflect)]
//! struct Health { hp: u8 }
//!
//! let mut health = Health { hp: 10 };
//! let View::Struct(fields) = health.view() else { unreachable!() };
//! let hp = health.part_mut(fields.position("hp")?).unwrap();
//!
//! assert!(hp.set(Value::Int(300)).is_err());
//! hp.set(Value::Int(3))?;
//! assert_eq!(health.hp, 3);
//! # Ok::<(), undangle::Error>(())
//! ```

mod access;

pub use undangle_reflect::{
    Access, Described, Enum, Fields, ForeignType, Kind, MAX_DEPTH, Number, Reflect, ReflectedType,
    Schema, Value, View, deeper,
};
