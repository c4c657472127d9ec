//! serde's traits for handles, references and ids.
//!
//! A handle's bits mean nothing outside its world, so it serialises only while undangle itself is
//! converting something, and is an error anywhere else. It then travels as a ticket: bytes that
//! number an entry in this thread's table. Bytes survive serde's buffering of untagged and
//! flattened data, and a script cannot forge them, since its strings are text.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, Deserialize, Deserializer, MapAccess, Visitor};
use serde::ser::{self, Serialize, Serializer};

use crate::descriptor::{Component, Descriptor};
use crate::entity::{Entity, EntityMap, EntitySet};
use crate::reference::{AnyRef, Ref};
use crate::uid::Uid;

const TICKET_PREFIX: &[u8; 8] = b"\xFFundangl";
const OUTSIDE_SCOPE: &str =
    "a handle means nothing outside its world, and cannot be serialised here";

thread_local! {
    static OPEN_SCOPES: Cell<usize> = const { Cell::new(0) };
    static REFERENCES: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
    static ANY_ISSUED: Cell<bool> = const { Cell::new(false) };
}

/// What a ticket stands for.
#[derive(Clone, Copy, Debug)]
pub enum Handle {
    /// An entity.
    Entity(Entity),
    /// An instance of a component.
    Ref(AnyRef),
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Entity(entity) => write!(f, "entity {entity}"),
            Self::Ref(reference) => write!(f, "a {} component", reference.info),
        }
    }
}

/// Lets references through serde while it lives.
pub struct TicketScope(());

impl TicketScope {
    /// Opens a scope. Tickets are good until the outermost one ends.
    #[inline]
    pub fn open() -> Self {
        OPEN_SCOPES.set(OPEN_SCOPES.get() + 1);
        Self(())
    }
}

impl Drop for TicketScope {
    #[inline(always)]
    fn drop(&mut self) {
        OPEN_SCOPES.set(OPEN_SCOPES.get() - 1);
        if ANY_ISSUED.get() && OPEN_SCOPES.get() == 0 {
            void_tickets();
        }
    }
}

#[cold]
fn void_tickets() {
    ANY_ISSUED.set(false);
    REFERENCES.with_borrow_mut(Vec::clear);
}

/// The bytes that stand for a reference.
pub fn issue_ticket(reference: Handle) -> [u8; 16] {
    ANY_ISSUED.set(true);
    let number = REFERENCES.with_borrow_mut(|references| {
        references.push(reference);
        references.len() as u64 - 1
    });
    let mut ticket = [0; 16];
    ticket[..8].copy_from_slice(TICKET_PREFIX);
    ticket[8..].copy_from_slice(&number.to_le_bytes());
    ticket
}

/// The reference that `bytes` stand for, if they are a ticket.
pub fn redeem_ticket(bytes: &[u8]) -> Option<Handle> {
    let number = u64::from_le_bytes(bytes.strip_prefix(TICKET_PREFIX)?.try_into().ok()?);
    REFERENCES.with_borrow(|references| references.get(usize::try_from(number).ok()?).copied())
}

/// Serialises a reference as a ticket, or fails outside a scope.
pub fn serialize_reference<S: Serializer>(
    reference: Handle,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match OPEN_SCOPES.get() {
        0 => Err(ser::Error::custom(OUTSIDE_SCOPE)),
        _ => serializer.serialize_bytes(&issue_ticket(reference)),
    }
}

fn deserialize_reference<'de, T, D: Deserializer<'de>>(
    expected: &dyn fmt::Display,
    narrow: impl FnOnce(Handle) -> Option<T>,
    deserializer: D,
) -> Result<T, D::Error> {
    struct Ticket<'a>(&'a dyn fmt::Display);

    impl Visitor<'_> for Ticket<'_> {
        type Value = Handle;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.0.fmt(f)
        }

        fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Handle, E> {
            redeem_ticket(bytes).ok_or_else(|| E::custom(OUTSIDE_SCOPE))
        }
    }

    if OPEN_SCOPES.get() == 0 {
        return Err(de::Error::custom(OUTSIDE_SCOPE));
    }
    let handle = deserializer.deserialize_bytes(Ticket(expected))?;
    narrow(handle)
        .ok_or_else(|| de::Error::custom(format_args!("expected {expected}, got {handle}")))
}

impl Serialize for Entity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_reference(Handle::Entity(*self), serializer)
    }
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let narrow = |handle| match handle {
            Handle::Entity(entity) => Some(entity),
            Handle::Ref(_) => None,
        };
        deserialize_reference(&"an entity", narrow, deserializer)
    }
}

impl Serialize for AnyRef {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_reference(Handle::Ref(*self), serializer)
    }
}

impl<'de> Deserialize<'de> for AnyRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let narrow = |handle| match handle {
            Handle::Ref(reference) => Some(reference),
            Handle::Entity(_) => None,
        };
        deserialize_reference(&"a component", narrow, deserializer)
    }
}

impl<T: Component> Serialize for Ref<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_reference(Handle::Ref((*self).into()), serializer)
    }
}

impl<'de, T: Component> Deserialize<'de> for Ref<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let narrow = |handle| match handle {
            Handle::Ref(reference) => reference.downcast(),
            Handle::Entity(_) => None,
        };
        deserialize_reference(
            &format_args!("a {} component", Descriptor::of::<T>()),
            narrow,
            deserializer,
        )
    }
}

impl<V: Serialize> Serialize for EntityMap<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self)
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for EntityMap<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<V>(PhantomData<V>);

        impl<'de, V: Deserialize<'de>> Visitor<'de> for Entries<V> {
            type Value = EntityMap<V>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map from entities")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

impl Serialize for EntitySet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self)
    }
}

impl<'de> Deserialize<'de> for EntitySet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::deserialize(deserializer)?.into_iter().collect())
    }
}

/// As text, which is how scripts have it.
impl Serialize for Uid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Uid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self::from(text.as_str()))
    }
}
