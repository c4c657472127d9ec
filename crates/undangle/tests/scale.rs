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

#[test]
fn a_chain_grows_by_pairs_and_tells_each_its_level() {
    let mut world = World::new();
    let mut last = world.spawn(());
    world.set_level(last, "deep").unwrap();
    for _ in 0..200_000 {
        let (upper, lower) = (world.spawn(()), world.spawn(()));
        world.set_parent(lower, upper).unwrap();
        world.set_parent(upper, last).unwrap();
        assert_eq!(world.level(lower).unwrap(), Some("deep"));
        last = lower;
    }
}

#[test]
fn systems_chain_in_either_direction_and_still_refuse_a_cycle() {
    const SYSTEMS: usize = 30_000;
    let mut world = World::new();
    for number in 1..SYSTEMS {
        let order = Order::new().after((number - 1).to_string()).before("last").in_set("all");
        world.add_system_ordered(number.to_string(), order, |_: Query<&mut u8>| {}).unwrap();
    }
    assert!(world.add_system_ordered("0", Order::new().after("last"), || {}).is_err());
    world.add_system("0", || {});
    world.add_system("last", || {});
    world.step(1.0).unwrap();
    assert!(world.reports().is_empty());
}

#[test]
fn a_search_for_cycles_looks_only_where_a_hold_has_ended() {
    let mut world = World::new();
    let owner = world.spawn(());
    let held: Vec<_> = world.spawn_batch((0..100_000).map(|_| ())).collect();
    for pair in held.chunks(2) {
        for (holder, target) in [(owner, pair[0]), (pair[0], pair[1]), (pair[1], pair[0])] {
            world.hold(holder, target).unwrap();
        }
    }
    for pair in held.chunks(2) {
        world.release(owner, pair[0]).unwrap();
        assert_eq!(world.collect(), 2);
    }
}

#[test]
fn a_restore_passes_over_the_chosen_ids_that_it_has_undone() {
    let mut world = World::new();
    let empty = world.save().unwrap();
    let mut spawn_and_undo = |number: usize| {
        let entity = world.spawn_as(&*format!("u{number}"), ()).unwrap();
        world.restore(&empty).unwrap();
        entity
    };
    let handles: Vec<_> = (0..30_000).map(&mut spawn_and_undo).collect();
    assert_eq!(world.spawn_as("u0", ()).unwrap(), handles[0]);
    assert_eq!(world.len(), 1);
}

#[test]
fn a_world_of_chunks_forgets_the_names_of_empty_ones() {
    let mut world = World::new();
    let resident = world.spawn(());
    world.set_level(resident, "a home").unwrap();
    world.unload_level("a home").unwrap();
    assert!(world.load_level("a hmoe").is_err());
    for number in 0..5000 {
        let (name, tree) = (format!("chunk {number}"), world.spawn(()));
        world.set_level(tree, &*name).unwrap();
        world.despawn(tree).unwrap();
        world.unload_level(&name).unwrap();
    }
    assert_eq!(world.levels().count(), 1024);

    let mut twin = World::new();
    twin.restore(&world.save().unwrap()).unwrap();
    for world in [&mut world, &mut twin] {
        assert!(!world.levels().any(|name| name == "chunk 0"));
        world.unload_level("chunk 0").unwrap();
        world.load_level("chunk 0").unwrap();
        world.load_level("a home").unwrap();
        assert!(world.is_level_loaded("chunk 0") && world.len() == 1);
    }
    assert!(world.levels().eq(twin.levels()));
}
