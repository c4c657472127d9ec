//! The handles that C keeps by value. All zeros is the null of each, and any bits are safe to pass.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use undangle::{Entity, Error, ErrorKind, Result, Scope, Token};

use crate::arguments::null;

/// Names one world for ever. Once that has been freed, every call with it fails.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct UndangleWorld {
    pub(crate) bits: u64,
}

/// Names one entity for ever. Its bits mean nothing outside this process.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub struct UndangleEntity {
    bits: u64,
}

/// The bits of `UNDANGLE_THE_WORLD`, which stands where an entity or the world may.
pub const UNDANGLE_THE_WORLD_BITS: u64 = 1;

impl UndangleEntity {
    pub(crate) const NULL: Self = Self { bits: 0 };

    /// The entity, unless no entity can have these bits.
    #[inline]
    pub(crate) fn get(self) -> Option<Entity> {
        Entity::from_bits(self.bits)
    }

    /// The entity, unless the handle is null.
    pub(crate) fn optional(self) -> Result<Option<Entity>> {
        (self != Self::NULL).then(|| self.read()).transpose()
    }

    #[inline]
    pub(crate) fn read(self) -> Result<Entity> {
        self.get().ok_or_else(|| match self.bits {
            0 => null("the entity"),
            bits => Error::invalid(format_args!("no entity has the bits {bits}")),
        })
    }

    pub(crate) fn scope(self) -> Result<Scope> {
        match self.bits {
            UNDANGLE_THE_WORLD_BITS => Ok(Scope::World),
            _ => self.read().map(Scope::Entity),
        }
    }
}

impl From<Entity> for UndangleEntity {
    #[inline]
    fn from(entity: Entity) -> Self {
        Self { bits: entity.to_bits().get() }
    }
}

impl From<Scope> for UndangleEntity {
    fn from(scope: Scope) -> Self {
        scope.entity().map_or(Self { bits: UNDANGLE_THE_WORLD_BITS }, Self::from)
    }
}

impl<T: Into<Self>> From<Option<T>> for UndangleEntity {
    fn from(entity: Option<T>) -> Self {
        entity.map_or(Self::NULL, T::into)
    }
}

/// Names a type for as long as the process lasts, in every world. 0 is none.
pub type UndangleType = u32;

/// Names one instance of a component for ever. It ends when the component is removed or the entity
/// despawned; adding the component again does not revive it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct UndangleRef {
    pub(crate) world: UndangleWorld,
    pub(crate) entity: UndangleEntity,
    pub(crate) instance: u32,
    pub(crate) component: UndangleType,
}

impl UndangleRef {
    pub(crate) const NULL: Self = Self {
        world: UndangleWorld { bits: 0 },
        entity: UndangleEntity::NULL,
        instance: 0,
        component: 0,
    };
}

/// Names one timer, listener or hook for ever.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct UndangleToken {
    serial: u64,
    position: u32,
}

impl From<Token> for UndangleToken {
    fn from(token: Token) -> Self {
        let (serial, position) = token.to_bits();
        Self { serial, position }
    }
}

impl From<UndangleToken> for Token {
    fn from(token: UndangleToken) -> Self {
        Self::from_bits((token.serial, token.position))
    }
}

/// Objects that C names by numbers, which never repeat. They may outlive their world, and may be freed
/// on any thread.
pub(crate) struct Objects<T> {
    what: &'static str,
    /// The last number given, and the objects.
    table: Mutex<(u64, BTreeMap<u64, T>)>,
}

impl<T: Clone> Objects<T> {
    /// `what` names one of them in errors.
    pub(crate) const fn new(what: &'static str) -> Self {
        Self { what, table: Mutex::new((0, BTreeMap::new())) }
    }

    pub(crate) fn add(&self, object: T) -> u64 {
        let (last, objects) = &mut *self.lock();
        *last += 1;
        objects.insert(*last, object);
        *last
    }

    pub(crate) fn get(&self, number: u64) -> Result<T> {
        self.lock().1.get(&number).cloned().ok_or_else(|| self.explain_absence(number))
    }

    /// Takes an object out. The caller drops it, so no destructor runs under the lock.
    pub(crate) fn remove(&self, number: u64) -> Result<T> {
        self.lock().1.remove(&number).ok_or_else(|| self.explain_absence(number))
    }

    fn lock(&self) -> MutexGuard<'_, (u64, BTreeMap<u64, T>)> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn explain_absence(&self, number: u64) -> Error {
        match number {
            0 => null(self.what),
            _ => Error::new(ErrorKind::Dead, format_args!("{} has been freed", self.what)),
        }
    }
}
