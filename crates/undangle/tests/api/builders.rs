//! Derived bundles, builders and `take`. `tests/model/borrows.rs` has them in combination.

use std::sync::Arc;

use undangle::prelude::*;
use undangle::{ErrorKind, Result};

use crate::assert_fails;

#[derive(Bundle, Clone)]
struct Pair(u8, u16);

#[derive(Bundle)]
struct Wrapped<T, B: Bundle> {
    value: T,
    #[bundle]
    inner: B,
    #[bundle]
    tuple: (bool, char),
}

#[derive(Query)]
struct Both<'a, T> {
    value: Mut<'a, T>,
    small: Small<'a>,
}

#[derive(Query)]
struct Small<'a>(&'a u8);

#[test]
fn derives_take_generic_and_tuple_structs() -> Result<()> {
    let mut world = World::new();
    let entity = world.spawn(Wrapped { value: 5_u64, inner: Pair(1, 2), tuple: (true, 'x') });
    assert_eq!(
        world.entity(entity)?.query::<(&u64, &u8, &u16, &bool, &char)>()?,
        (&5, &1, &2, &true, &'x')
    );

    let mut both = world.query_one::<Both<u64>>(entity)?;
    *both.value += u64::from(*both.small.0);
    assert_eq!(world.remove::<Wrapped<u64, Pair>>(entity)?.value, 6);
    assert_eq!(world.components_of(entity).count(), 0);
    Ok(())
}

#[test]
fn a_bundle_may_have_more_components_than_a_tuple() -> Result<()> {
    struct Nth<const N: u8>(u8);
    let first =
        (Nth::<0>(0), Nth::<1>(1), Nth::<2>(2), Nth::<3>(3), Nth::<4>(4), Nth::<5>(5), Nth::<6>(6));
    let second =
        (Nth::<7>(7), Nth::<8>(8), Nth::<9>(9), Nth::<10>(10), Nth::<11>(11), Nth::<12>(12));
    let mut world = World::new();
    let entity = world.spawn_batch([first.and(second).and(Pair(13, 14))]).next().unwrap();
    assert_eq!((world.components_of(entity).count(), world.get::<Nth<12>>(entity)?.0), (15, 12));
    Ok(())
}

#[test]
fn a_bundle_is_never_taken_for_a_component() {
    let mut world = World::new();
    let pieces = ["Pair is a bundle", "`and`"];
    assert_fails(world.try_spawn((Pair(1, 2), true)), ErrorKind::Invalid, &pieces);
    assert_fails(
        world.try_spawn(EntityBuilder::new().add(Pair(1, 2)).build()),
        ErrorKind::Invalid,
        &pieces,
    );
    assert_fails(world.try_spawn(Pair(1, 2).and((3_u8,))), ErrorKind::Duplicate, &["u8 twice"]);
    assert!(world.is_empty());
}

#[test]
fn a_builder_can_be_looked_into_and_drops_what_it_has_once() {
    let counter = Arc::new(());
    let mut builder = EntityBuilder::new();
    builder.add(counter.clone()).add(counter.clone()).add_bundle(Pair(1, 2));
    assert_eq!(Arc::strong_count(&counter), 2);
    *builder.get_mut::<u8>().unwrap() += 1;
    assert_eq!(
        (builder.remove::<u8>(), builder.has::<u8>(), builder.get::<u16>()),
        (Some(2), false, Some(&2))
    );
    assert_eq!(builder.components().len(), 2);
    drop(builder);
    assert_eq!(Arc::strong_count(&counter), 1);
}

#[test]
fn taking_an_entity_is_a_despawn_that_keeps_its_values() -> Result<()> {
    let (mut world, counter) = (World::new(), Arc::new(()));
    let (ship, turret) = (world.spawn((counter.clone(), 1_u8)), world.spawn((counter.clone(),)));
    world.set_name(ship, "ship")?;
    world.set_parent(turret, ship)?;
    world.on_remove::<u8>(|world, entity, _| {
        assert_fails(world.take(entity), ErrorKind::Dying, &["cannot take"]);
        world.get_mut::<u8>(entity).map(|it| *it += 1)
    });

    let taken = world.take(ship)?;
    assert_eq!((taken.get::<u8>(), Arc::strong_count(&counter), world.len()), (Some(&2), 2, 0));
    assert_fails(
        world.take(ship),
        ErrorKind::Dead,
        &["\"ship\"", "was despawned at", "builders.rs"],
    );
    let again = world.spawn(taken);
    assert_eq!(world.name(again)?, Some("ship"));
    Ok(())
}

#[test]
fn more_room_than_a_world_can_have_is_refused() {
    assert_fails(World::new().reserve::<(u8,)>(usize::MAX), ErrorKind::Limit, &["cannot reserve"]);
}
