//! Components whose layout is given at run time.

use std::alloc::Layout;

use undangle::dynamic::{Descriptor, DynamicBundle, Owned};
use undangle::{ErrorKind, World};

use crate::assert_fails;

const fn blob(size: usize, align: usize) -> Descriptor {
    let Ok(layout) = Layout::from_size_align(size, align) else { panic!("no such layout") };
    Descriptor::foreign("Blob", layout, None)
}

#[test]
fn values_of_any_size_and_alignment_move_between_archetypes_and_go_back() {
    static BLOBS: [Descriptor; 5] =
        [blob(0, 1), blob(0, 64), blob(3, 1), blob(24, 8), blob(256, 256)];
    for descriptor in &BLOBS {
        let (size, align) = (descriptor.layout().size(), descriptor.layout().align());
        let mut world = World::new();
        world.register_cloned::<u8>();
        let blob = world.foreign_component_id(descriptor).unwrap();
        let spawn = |fill: u8| {
            let mut bundle = DynamicBundle::new();
            bundle.add_value(blob, Owned::from_bytes(descriptor, &vec![fill; size]).unwrap());
            world.spawn_dynamic(bundle).unwrap()
        };
        let all: Vec<_> = (0..20).map(spawn).collect();
        let snapshot = world.snapshot().unwrap();
        let assert_holds = |world: &World, number: usize, fill: u8| {
            let value = world.row(all[number]).unwrap().value(blob).unwrap();
            assert_eq!(
                (value.bytes().unwrap(), value.as_ptr().addr() % align),
                (&*vec![fill; size], 0)
            );
        };

        world.insert_one(all[3], 0_u8).and(world.despawn(all[0])).unwrap();
        world.value_mut(all[19], blob).unwrap().bytes().unwrap().fill(99);
        assert_holds(&world, 3, 3);
        assert_holds(&world, 19, 99);
        world.roll_back(&snapshot).unwrap();
        (0..20).for_each(|number| assert_holds(&world, number, number as u8));
        world.check_invariants();
    }
}

#[test]
fn a_value_of_another_layout_or_type_is_refused() {
    static BLOBS: [Descriptor; 3] = [blob(2, 2), blob(8, 8), blob(8, 8)];
    let [small, large, alike] = &BLOBS;
    let mut world = World::new();
    let blob = world.foreign_component_id(large).unwrap();
    assert_fails(Owned::from_bytes(large, &[0; 2]), ErrorKind::Invalid, &["2 bytes"]);
    assert_fails(
        Owned::from_bytes(Descriptor::of::<String>(), &[0; 24]),
        ErrorKind::Invalid,
        &["String"],
    );
    for value in [
        Owned::from_bytes(small, &[0; 2]).unwrap(),
        Owned::from_bytes(alike, &[0; 8]).unwrap(),
        Box::new(0_u64).into(),
    ] {
        let mut bundle = DynamicBundle::new();
        bundle.add_value(blob, value);
        assert!(world.spawn_dynamic(bundle).is_err() && world.is_empty());
    }
}
