//! Spawning, despawning, naming and finding entities.

use std::mem::MaybeUninit;

use undangle::dynamic::{DynamicBundle, Loose};
use undangle::{Entity, Result, World};

use super::components::Handover;
use crate::arguments::{UndangleString, UndangleText, give, null, offer};
use crate::handles::{UndangleEntity, UndangleWorld};
use crate::host::{Host, UndangleSite, call, peek};
use crate::lent;
use crate::status::UndangleStatus;
use crate::types::UndangleData;

/// Makes an entity from `count` components, and takes those over. `entity` may be null.
///
/// Inside a loop the entity is alive at once, and gets its components when the loop ends.
///
/// # Safety
/// `components` points to that many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn undangle_spawn(
    world: UndangleWorld,
    components: *const UndangleData,
    count: usize,
    entity: Option<&mut MaybeUninit<UndangleEntity>>,
) -> UndangleStatus {
    // SAFETY: the caller's promise.
    let mut given = unsafe { Handover::new(components, count) };
    call(world, |world, host| {
        let is_in_loop = host.loops.borrow().are_open();
        let spawned = match is_in_loop {
            true => spawn_from_heap(world, host, &mut given, None),
            false => spawn_in_place(world, host, &mut given),
        };
        spawned.map(|spawned| offer(entity, spawned.into()))
    })
}

#[inline(always)]
fn spawn_in_place(world: &mut World, host: &Host, given: &mut Handover<'_>) -> Result<Entity> {
    // The list is taken out, since a hook may spawn too.
    let mut values = host.values.take();
    for data in given.list()? {
        let component = host.sized(world, data.r#type, data.size)?;
        let value = data.address().ok_or_else(|| null("a component"))?;
        // SAFETY: the host has handed the value over, and `given` is told below if it has been moved.
        values.push(unsafe { Loose::new(component.id, &component.ty.descriptor, value) });
    }
    let list = given.release();
    let spawned = world.spawn_loose(&mut values).inspect_err(|_| given.take_back(list))?;
    host.values.replace(values);
    Ok(spawned)
}

#[inline(never)]
fn spawn_from_heap(
    world: &mut World,
    host: &Host,
    given: &mut Handover<'_>,
    uid: Option<&str>,
) -> Result<Entity> {
    let mut components = given.take_bundle(world, host)?;
    if !host.loops.borrow().are_open() {
        uid.into_iter().for_each(|uid| components.set_uid(uid));
        return world.spawn_dynamic(components);
    }
    // No loop is over entities without components, and no hook runs for one.
    let mut bare = DynamicBundle::new();
    uid.into_iter().for_each(|uid| bare.set_uid(uid));
    let entity = world.spawn_dynamic(bare)?;
    host.insert(world, entity, components).map(|()| entity)
}

/// As `undangle_spawn`, under a chosen id such as "player", which must not be alive. If it has lived
/// before, this is the same entity again.
///
/// # Safety
/// `components` points to `count` of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn undangle_spawn_as(
    world: UndangleWorld,
    uid: UndangleString,
    components: *const UndangleData,
    count: usize,
    entity: Option<&mut MaybeUninit<UndangleEntity>>,
) -> UndangleStatus {
    // SAFETY: the caller's promise.
    let mut given = unsafe { Handover::new(components, count) };
    call(world, |world, host| {
        let spawned = spawn_from_heap(world, host, &mut given, Some(uid.read("the id")?));
        spawned.map(|spawned| offer(entity, spawned.into()))
    })
}

/// Ends an entity and its subtree. From then on every reference to them fails, and names `site`.
///
/// Inside a loop that happens when the loop ends, and asking twice is the same as once.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_despawn(
    world: UndangleWorld,
    entity: UndangleEntity,
    site: UndangleSite,
) -> UndangleStatus {
    call(world, |world, host| {
        let (entity, site) = (entity.read()?, host.site(&site)?);
        world.ensure_alive(entity).map_err(|error| error.context("cannot despawn"))?;
        let despawn = move |world: &mut World| match world.is_alive(entity) {
            true => world.despawn_at(entity, site),
            false => Ok(()),
        };
        host.change(world, Some(site), despawn)
    })
}

/// Whether a handle reaches an entity. It is false too if the world is freed or busy.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_is_alive(world: UndangleWorld, entity: UndangleEntity) -> bool {
    // SAFETY: this only reads a slot.
    unsafe { peek(world, |world, _| world.is_alive(entity.get()?).then_some(())) }.is_some()
}

/// As `undangle_is_alive`, with the reason if it is not.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_ensure_alive(
    world: UndangleWorld,
    entity: UndangleEntity,
) -> UndangleStatus {
    call(world, |world, _| world.ensure_alive(entity.read()?))
}

/// Counts the living entities.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_count(
    world: UndangleWorld,
    count: Option<&mut MaybeUninit<usize>>,
) -> UndangleStatus {
    call(world, |world, _| give(count, || Ok(world.len())))
}

/// Names an entity. Errors quote the name, also after its death.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_set_name(
    world: UndangleWorld,
    entity: UndangleEntity,
    name: UndangleString,
) -> UndangleStatus {
    call(world, |world, _| world.set_name(entity.read()?, name.read("the name")?))
}

/// Gives an entity's name. Its `data` is null if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_name(
    world: UndangleWorld,
    entity: UndangleEntity,
    name: Option<&mut MaybeUninit<UndangleText>>,
) -> UndangleStatus {
    call(world, |world, _| {
        give(name, || {
            Ok(world
                .name(entity.read()?)?
                .map_or(UndangleText::NONE, |it| lent::text(it.as_bytes())))
        })
    })
}

/// Gives an entity's lasting id, a UUID. Unlike its handle, that is the same after a save in any process.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_uid(
    world: UndangleWorld,
    entity: UndangleEntity,
    uid: Option<&mut MaybeUninit<UndangleText>>,
) -> UndangleStatus {
    call(world, |world, _| {
        give(uid, || Ok(lent::text(world.uid(entity.read()?)?.to_string().as_bytes())))
    })
}

/// Finds the living entity that has this UUID or chosen id. It gives the null handle if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_find(
    world: UndangleWorld,
    uid: UndangleString,
    entity: Option<&mut MaybeUninit<UndangleEntity>>,
) -> UndangleStatus {
    call(world, |world, _| give(entity, || Ok(world.find(uid.read("the id")?).into())))
}

/// Gives the handle of a chosen id, also before that is spawned. It stays the same through every restore.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_refer(
    world: UndangleWorld,
    uid: UndangleString,
    entity: Option<&mut MaybeUninit<UndangleEntity>>,
) -> UndangleStatus {
    call(world, |world, _| give(entity, || Ok(world.refer(uid.read("the id")?)?.into())))
}
