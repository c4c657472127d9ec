//! Making types a world's components, and adding and removing their values.

use std::mem::{self, MaybeUninit};

use undangle::dynamic::DynamicBundle;
use undangle::{Entity, Error, ErrorKind, Result, World};

use crate::arguments::{array, offer};
use crate::handles::{UndangleEntity, UndangleType, UndangleWorld};
use crate::host::{Host, UndangleSite, call};
use crate::status::UndangleStatus;
use crate::types::{UndangleCopy, UndangleData};

/// The components that a call has been given to take over. Those that no world takes are destroyed with
/// this, so the host need not ask what a failure has left it.
// Invariant: no value in `list` has been moved.
pub(super) struct Handover<'a> {
    list: &'a [UndangleData],
    /// Why the list could not be read.
    fault: Option<Error>,
}

impl<'a> Handover<'a> {
    /// # Safety
    /// `first` points to `count` components, which the host hands over.
    #[inline]
    pub(super) unsafe fn new(first: *const UndangleData, count: usize) -> Self {
        // SAFETY: the caller's promise.
        match unsafe { array(first, count, "the list of components") } {
            Ok(list) => Self { list, fault: None },
            Err(fault) => Self { list: &[], fault: Some(fault) },
        }
    }

    #[inline]
    pub(super) fn list(&mut self) -> Result<&'a [UndangleData]> {
        self.fault.take().map_or(Ok(self.list), Err)
    }

    /// Gives up the values, which are about to be moved.
    #[inline]
    pub(super) fn release(&mut self) -> &'a [UndangleData] {
        mem::take(&mut self.list)
    }

    /// Undoes [`release`](Self::release), for values that have not been moved after all.
    pub(super) fn take_back(&mut self, list: &'a [UndangleData]) {
        self.list = list;
    }

    /// Moves the values to the heap. It fails if a type comes twice, which may be one value.
    pub(super) fn take_bundle(&mut self, world: &mut World, host: &Host) -> Result<DynamicBundle> {
        let mut components = Vec::new();
        for data in self.list()? {
            let component = host.component(world, data.check()?.0.id)?;
            if components.contains(&component.id) {
                let reason = format_args!("the bundle has {} twice", component.ty.descriptor);
                return Err(Error::new(ErrorKind::Duplicate, reason));
            }
            components.push(component.id);
        }
        let mut bundle = DynamicBundle::new();
        for (data, component) in self.release().iter().zip(components) {
            // SAFETY: the invariant, and the value has left the list.
            bundle.add_value(component, unsafe { data.take() }?);
        }
        Ok(bundle)
    }

    #[cold]
    fn destroy(&self) {
        for (position, data) in self.list.iter().enumerate() {
            if !self.list[..position].iter().any(|earlier| earlier.address() == data.address()) {
                // SAFETY: the invariant, and no value is taken twice.
                drop(unsafe { data.take() });
            }
        }
    }
}

impl Drop for Handover<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.list.is_empty() {
            self.destroy();
        }
    }
}

impl Host {
    /// Adds components to an entity, now or when the loops have ended.
    pub(super) fn insert(
        &self,
        world: &mut World,
        entity: Entity,
        bundle: DynamicBundle,
    ) -> Result<()> {
        world.ensure_alive(entity).map_err(|error| error.context("cannot insert"))?;
        self.change(world, None, move |world| world.insert_dynamic(entity, bundle))
    }
}

/// Makes a type a component of this world. Its first use does that too, but a script or a restore
/// knows only the types that are registered by then.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_register(world: UndangleWorld, r#type: UndangleType) -> UndangleStatus {
    call(world, |world, host| host.component(world, r#type).map(drop))
}

/// Has snapshots copy a type that has a destructor with this function. With none they copy what is
/// described of it, and fail if nothing is.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_register_cloned(
    world: UndangleWorld,
    r#type: UndangleType,
    copy: UndangleCopy,
) -> UndangleStatus {
    call(world, |world, host| host.component(world, r#type)?.ty.register_cloned(world, copy))
}

/// Says that a type is no part of the game's state, so that saves leave it out. Otherwise a save fails
/// on a component that is not described.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_mark_transient(
    world: UndangleWorld,
    r#type: UndangleType,
) -> UndangleStatus {
    call(world, |world, host| {
        host.component(world, r#type).map(|component| world.mark_transient_dynamic(component.id))
    })
}

/// Adds `count` components to an entity, and takes them over. One that it has already is overwritten,
/// and references to that stay good. Inside a loop it happens when the loop ends.
///
/// # Safety
/// `components` points to that many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn undangle_add(
    world: UndangleWorld,
    entity: UndangleEntity,
    components: *const UndangleData,
    count: usize,
) -> UndangleStatus {
    // SAFETY: the caller's promise.
    let mut given = unsafe { Handover::new(components, count) };
    call(world, |world, host| {
        let bundle = given.take_bundle(world, host)?;
        host.insert(world, entity.read()?, bundle)
    })
}

/// Removes a component if the entity has it. References to it then fail, and name `site`. Inside a loop
/// it happens when the loop ends. `was_there` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_remove(
    world: UndangleWorld,
    entity: UndangleEntity,
    r#type: UndangleType,
    site: UndangleSite,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> UndangleStatus {
    call(world, |world, host| {
        let (entity, site, id) =
            (entity.read()?, host.site(&site)?, host.component(world, r#type)?.id);
        world.ensure_alive(entity).map_err(|error| error.context("cannot remove"))?;
        offer(was_there, world.has_dynamic(entity, id));
        // An entity that has died meanwhile has lost it too.
        let remove = move |world: &mut World| match world.is_alive(entity) {
            true => world.remove_dynamic(entity, id, site).map(drop),
            false => Ok(()),
        };
        host.change(world, Some(site), remove)
    })
}
