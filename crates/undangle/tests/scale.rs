//! Sizes at which recursion would overflow the stack, and quadratic work would never end.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use undangle::prelude::*;
use undangle::{Despawn, OnTargetDeath};

const MILLION: usize = 1_000_000;

thread_local! {
    static HEAP_BYTES: Cell<isize> = const { Cell::new(0) };
}

/// Counts by thread, so that tests can run side by side.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[allow(unsafe_code)]
// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.set(HEAP_BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promises carry over.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HEAP_BYTES.set(HEAP_BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promises carry over.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Ties each entity after the first to the one at `other(position)`, then ends the first.
fn ends_with_the_first(
    count: usize,
    other: fn(usize) -> usize,
    tie: impl Fn(&mut World, Entity, Entity) -> undangle::Result<()>,
) {
    let mut world = World::new();
    world.define_relation("Needs", OnTargetDeath::Despawn).unwrap();
    let bystander = world.spawn(());
    let entities: Vec<_> = world.spawn_batch((0..count).map(|_| ())).collect();
    for position in 1..count {
        tie(&mut world, entities[position], entities[other(position)]).unwrap();
    }
    world.despawn(entities[0]).unwrap();
    world.step(1.0).unwrap();
    assert!(world.len() == 1 && world.is_alive(bystander));
}

const CHAIN: fn(usize) -> usize = |position| position - 1;
const STAR: fn(usize) -> usize = |_| 0;

#[test]
fn a_chain_a_million_deep_despawns() {
    ends_with_the_first(MILLION, CHAIN, |world, child, parent| world.set_parent(child, parent));
}

#[test]
fn a_parent_of_a_million_despawns() {
    ends_with_the_first(MILLION, STAR, |world, child, parent| world.set_parent(child, parent));
}

#[test]
fn links_holds_and_listeners_carry_a_death_along_chains_and_stars() {
    for shape in [CHAIN, STAR] {
        ends_with_the_first(100_000, shape, |world, source, target| {
            world.link(source, world.find_relation("Needs")?, target)
        });
        ends_with_the_first(100_000, shape, |world, held, holder| world.hold(holder, held));
        ends_with_the_first(100_000, shape, |world, watcher, source| {
            world.watch(watcher, source, move |world, _: &Despawn| world.despawn(watcher)).map(drop)
        });
    }
}

#[test]
fn a_million_timers_wait_unseen_and_give_their_memory_back() {
    let mut world = World::new();
    let owner = world.spawn(());
    let mut tokens = Vec::with_capacity(MILLION);
    let before = HEAP_BYTES.get();
    tokens.extend((0..MILLION).map(|number| {
        world.after(owner, 1e6, move |world| _ = world.insert_resource(number)).unwrap()
    }));
    // Were each tick to look at each timer, this would be 10^11 steps.
    (0..100_000).for_each(|_| world.step(1.0).unwrap());

    let held = HEAP_BYTES.get() - before;
    assert!(tokens[..MILLION - 1].iter().all(|&token| world.cancel(token)));
    let left = HEAP_BYTES.get() - before;
    assert!(left < held / 100, "{left} of {held} bytes are still held");
    world.step(1e6).unwrap();
    assert_eq!(world.remove_resource(), Some(MILLION - 1));
}

#[test]
fn churn_leaves_nothing_behind() {
    let mut world = World::new();
    let likes = world.define_relation("Likes", OnTargetDeath::Unlink).unwrap();
    let anchor = world.spawn(());
    let mut churn = || {
        for _ in 0..10_000 {
            let entity = world.spawn(());
            let _strong = world.share(entity).unwrap();
            world.set_parent(entity, anchor).unwrap();
            world.link(entity, likes, anchor).unwrap();
            world.hold(anchor, entity).unwrap();
            world.every(entity, 1e6, |_| {}).unwrap();
            world.watch(anchor, entity, |_, _: &Despawn| {}).unwrap();
            world.watch(entity, anchor, |_, _: &Despawn| {}).unwrap();
            world.despawn(entity).unwrap();
            world.step(1.0).unwrap();
        }
        HEAP_BYTES.get()
    };
    let warm = churn();
    let growth = churn() - warm;
    assert!(growth < 4096, "the heap grew by {growth} bytes");
}

#[test]
fn a_chain_a_million_deep_is_saved_restored_and_copied() {
    let mut world = World::new();
    let entities: Vec<_> = world.spawn_batch((0..MILLION).map(|_| ())).collect();
    entities.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    let (save, prefab) = (world.save().unwrap(), world.save_prefab(entities[0]).unwrap());
    world.clear();
    world.restore(&save).unwrap();
    assert_eq!(world.parent(entities[MILLION - 1]).unwrap(), Some(entities[MILLION - 2]));
    let copy = world.instantiate(&prefab).unwrap();
    assert_eq!(world.len(), 2 * MILLION);
    world.despawn(copy).unwrap();
    assert_eq!(world.len(), MILLION);
}
