//! Parents and children, links, and holds.

use std::mem::MaybeUninit;

use undangle::{OnTargetDeath, Relation, Result, Strong, World};

use crate::arguments::{UndangleString, give, offer};
use crate::handles::{Objects, UndangleEntity, UndangleWorld};
use crate::host::call;
use crate::lent::{self, UndangleEntities};
use crate::status::{UndangleStatus, guard};

/// Makes `child` the last child of `parent`, or with the null handle of nobody. A child is despawned
/// with its parent.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_set_parent(
    world: UndangleWorld,
    child: UndangleEntity,
    parent: UndangleEntity,
) -> UndangleStatus {
    call(world, |world, _| world.set_parent(child.read()?, parent.optional()?))
}

/// Gives an entity's parent, or the null handle if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_parent(
    world: UndangleWorld,
    child: UndangleEntity,
    parent: Option<&mut MaybeUninit<UndangleEntity>>,
) -> UndangleStatus {
    call(world, |world, _| give(parent, || Ok(world.parent(child.read()?)?.into())))
}

/// Lists an entity's children, in the order that they came.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_children(
    world: UndangleWorld,
    parent: UndangleEntity,
    children: Option<&mut MaybeUninit<UndangleEntities>>,
) -> UndangleStatus {
    call(world, |world, _| give(children, || world.children(parent.read()?).map(lent::entities)))
}

/// Defines a relation, a kind of link. When a target dies its links go, and if the relation
/// `despawns_sources`, so do the entities that were linked to it.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_define_relation(
    world: UndangleWorld,
    name: UndangleString,
    despawns_sources: bool,
) -> UndangleStatus {
    let policy = if despawns_sources { OnTargetDeath::Despawn } else { OnTargetDeath::Unlink };
    call(world, |world, _| world.define_relation(name.read("the relation")?, policy).map(drop))
}

fn find(world: &World, relation: UndangleString) -> Result<Relation> {
    world.find_relation(relation.read("the relation")?)
}

/// Links `source` to `target`. Doing it twice is the same as once.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_link(
    world: UndangleWorld,
    source: UndangleEntity,
    relation: UndangleString,
    target: UndangleEntity,
) -> UndangleStatus {
    call(world, |world, _| world.link(source.read()?, find(world, relation)?, target.read()?))
}

/// Removes a link. `was_there` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_unlink(
    world: UndangleWorld,
    source: UndangleEntity,
    relation: UndangleString,
    target: UndangleEntity,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> UndangleStatus {
    call(world, |world, _| {
        let unlinked = world.unlink(source.read()?, find(world, relation)?, target.read()?);
        unlinked.map(|it| offer(was_there, it))
    })
}

/// Lists what `source` is linked to, in the order made.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_links(
    world: UndangleWorld,
    source: UndangleEntity,
    relation: UndangleString,
    targets: Option<&mut MaybeUninit<UndangleEntities>>,
) -> UndangleStatus {
    call(world, |world, _| {
        give(targets, || world.links(source.read()?, find(world, relation)?).map(lent::entities))
    })
}

/// Lists what is linked to `target`, in the order made.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_linked_by(
    world: UndangleWorld,
    target: UndangleEntity,
    relation: UndangleString,
    sources: Option<&mut MaybeUninit<UndangleEntities>>,
) -> UndangleStatus {
    call(world, |world, _| {
        give(sources, || {
            world.linked_by(target.read()?, find(world, relation)?).map(lent::entities)
        })
    })
}

/// Has an entity, or the world, keep `target` alive. From its first hold on, an entity is despawned at
/// the end of a tick in which nothing keeps it.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_hold(
    world: UndangleWorld,
    holder: UndangleEntity,
    target: UndangleEntity,
) -> UndangleStatus {
    call(world, |world, _| world.hold(holder.scope()?, target.read()?))
}

/// Ends a hold. `was_there` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_release(
    world: UndangleWorld,
    holder: UndangleEntity,
    target: UndangleEntity,
    was_there: Option<&mut MaybeUninit<bool>>,
) -> UndangleStatus {
    call(world, |world, _| {
        world.release(holder.scope()?, target.read()?).map(|it| offer(was_there, it))
    })
}

/// A hold from outside the world. It may outlive that, and may be freed in a destructor or on any thread.
#[repr(C)]
pub struct UndangleStrong {
    bits: u64,
}

static STRONGS: Objects<Strong> = Objects::new("the strong handle");

/// Holds an entity until `undangle_free_strong`. An explicit despawn still ends it.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_share(
    world: UndangleWorld,
    entity: UndangleEntity,
    strong: Option<&mut MaybeUninit<UndangleStrong>>,
) -> UndangleStatus {
    call(world, |world, _| {
        give(strong, || Ok(UndangleStrong { bits: STRONGS.add(world.share(entity.read()?)?) }))
    })
}

/// Ends a hold that `undangle_share` has made.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_free_strong(strong: UndangleStrong) -> UndangleStatus {
    guard(|| STRONGS.remove(strong.bits).map(drop))
}
