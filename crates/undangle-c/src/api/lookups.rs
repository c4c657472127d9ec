//! Reaching one value: by its entity, or through a reference.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;

use undangle::dynamic::AnyRef;
use undangle::{Entity, Error, ErrorKind, Result, World};

use crate::arguments::{give, null};
use crate::handles::{UndangleEntity, UndangleRef, UndangleType, UndangleWorld};
use crate::host::{Component, call, peek};
use crate::status::{UndangleStatus, fail};

/// What is to be done with a component.
pub type UndangleUse = u32;
/// It is only read.
pub const UNDANGLE_READ: UndangleUse = 0;
/// It may be written, and counts as changed.
pub const UNDANGLE_WRITE: UndangleUse = 1;
/// A loop leaves out the entities that have it.
pub const UNDANGLE_WITHOUT: UndangleUse = 2;

/// A component, what it is wanted for, and the size that the caller takes it to have. `UNDANGLE_TERM`
/// makes one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct UndangleTerm {
    pub(super) r#type: UndangleType,
    pub(super) usage: UndangleUse,
    pub(super) size: usize,
}

impl UndangleTerm {
    /// Whether it writes. It fails unless it does that or reads.
    pub(super) fn writes(self) -> Result<bool> {
        match self.usage {
            UNDANGLE_READ => Ok(false),
            UNDANGLE_WRITE => Ok(true),
            other => Err(Error::invalid(format_args!("the use {other} neither reads nor writes"))),
        }
    }
}

#[inline(always)]
fn get(
    world: &mut World,
    entity: Entity,
    of: Component,
    usage: UndangleUse,
) -> Option<*mut c_void> {
    match usage {
        UNDANGLE_READ => Some(world.row(entity)?.value(of.id)?.as_ptr().cast_mut().cast()),
        UNDANGLE_WRITE => Some(world.value_mut(entity, of.id)?.as_ptr().cast()),
        _ => None,
    }
}

/// Returns the address of an entity's component, or null if `undangle_get` would fail. It makes no
/// message, so a miss is quick.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_try_get(
    world: UndangleWorld,
    entity: UndangleEntity,
    term: UndangleTerm,
) -> *mut c_void {
    // SAFETY: this only finds an address.
    let found = unsafe {
        peek(world, |world, host| {
            get(world, entity.get()?, host.known(term.r#type, term.size)?, term.usage)
        })
    };
    found.unwrap_or(ptr::null_mut())
}

/// Gives the address of an entity's component, or says why it has none.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_get(
    world: UndangleWorld,
    entity: UndangleEntity,
    term: UndangleTerm,
    value: Option<&mut MaybeUninit<*mut c_void>>,
) -> UndangleStatus {
    call(world, |world, host| {
        give(value, || {
            let component =
                term.writes().and_then(|_| host.sized(world, term.r#type, term.size))?;
            let entity = entity.read().map_err(|error| cannot("get", component, error))?;
            get(world, entity, component, term.usage)
                .ok_or_else(|| explain_missing(world, entity, component))
        })
    })
}

#[cold]
fn explain_missing(world: &World, entity: Entity, component: Component) -> Error {
    let error = world.ensure_alive(entity).err().unwrap_or_else(|| {
        let reason = format!("{} has no {}", world.describe(entity), component.ty.descriptor);
        Error::new(ErrorKind::Missing, reason).about(entity)
    });
    cannot("get", component, error)
}

#[cold]
fn cannot(verb: &str, component: Component, error: Error) -> Error {
    error.context(format_args!("cannot {verb} {}", component.ty.descriptor))
}

/// Gives a reference to the instance of a component that an entity has now.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_reference(
    world: UndangleWorld,
    entity: UndangleEntity,
    r#type: UndangleType,
    reference: Option<&mut MaybeUninit<UndangleRef>>,
) -> UndangleStatus {
    call(world, |world, host| {
        give(reference, || {
            let component = host.component(world, r#type)?;
            let instance = world.reference_dynamic(entity.read()?, component.id)?.number();
            Ok(UndangleRef { world: host.handle, entity, instance, component: r#type })
        })
    })
}

impl UndangleRef {
    #[inline(always)]
    fn to(&self, component: Component) -> Option<AnyRef> {
        let entity = self.entity.get().filter(|_| self.component == component.ty.id)?;
        Some(AnyRef::foreign(&component.ty.descriptor, Some(component.id), entity, self.instance))
    }
}

#[inline(always)]
fn follow(world: &mut World, reference: AnyRef, usage: UndangleUse) -> Option<*mut c_void> {
    match usage {
        UNDANGLE_READ => Some(world.try_resolve_value(reference)?.as_ptr().cast_mut().cast()),
        UNDANGLE_WRITE => Some(world.try_resolve_value_mut(reference)?.as_ptr().cast()),
        _ => None,
    }
}

/// Returns the address of the instance that a reference names, or null if `undangle_follow` would
/// fail. It makes no message, so a miss is quick.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_try_follow(
    reference: Option<&UndangleRef>,
    term: UndangleTerm,
) -> *mut c_void {
    let Some(reference) = reference else { return ptr::null_mut() };
    // SAFETY: this only finds an address.
    let found = unsafe {
        peek(reference.world, |world, host| {
            follow(world, reference.to(host.known(term.r#type, term.size)?)?, term.usage)
        })
    };
    found.unwrap_or(ptr::null_mut())
}

/// Gives the address of the instance that a reference names, or says what has ended it, and where.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_follow(
    reference: Option<&UndangleRef>,
    term: UndangleTerm,
    value: Option<&mut MaybeUninit<*mut c_void>>,
) -> UndangleStatus {
    let Some(reference) = reference.filter(|it| it.entity != UndangleEntity::NULL) else {
        return fail(null("the reference"));
    };
    call(reference.world, |world, host| {
        give(value, || {
            let component =
                term.writes().and_then(|_| host.sized(world, term.r#type, term.size))?;
            let followed =
                reference.to(component).ok_or_else(|| Error::invalid("it is to another type"));
            let followed = followed.and_then(|it| world.ensure_instance(it).map(|()| it));
            let followed = followed.map_err(|it| cannot("follow a reference to", component, it))?;
            Ok(follow(world, followed, term.usage).expect("found just above"))
        })
    })
}
