//! A callback is given `&mut World`, and so can put another world in that one's place.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use undangle::dynamic::{Blueprint, ComponentId, DynamicBundle, Extension, ExtensionId};
use undangle::prelude::*;
use undangle::{Despawn, ErrorKind, Result, Uid};

use crate::assert_fails;

struct Notes;

impl Extension for Notes {}

/// One bat with a note. While it is built, `meddle` runs.
struct Cave {
    notes: ExtensionId,
    note: ComponentId,
    meddle: fn(&mut World),
}

impl Blueprint for Cave {
    fn name(&self) -> &str {
        "cave"
    }

    fn uids(&self) -> Vec<Uid> {
        vec!["bat".into()]
    }

    fn build(&self, world: &mut World, _: usize) -> Result<DynamicBundle> {
        (self.meddle)(world);
        let mut bundle = DynamicBundle::new();
        bundle.add_key(self.notes, self.note, 0xdead);
        Ok(bundle)
    }
}

fn world_with_a_cave(meddle: fn(&mut World)) -> World {
    let mut world = World::new();
    let notes = world.add_extension(Arc::new(Notes));
    let note = world.define_component("Note", notes).unwrap();
    world.define_levels([Arc::new(Cave { notes, note, meddle }) as Arc<dyn Blueprint>]).unwrap();
    world
}

/// Its boxes have the id that notes have in the other.
fn put_a_world_of_boxes(world: &mut World) {
    *world = World::new();
    let first = world.spawn((Box::new(7_u64),));
    world.set_level(first, "cave").unwrap();
}

#[track_caller]
fn assert_has_only_its_own_box(world: &mut World) {
    assert_eq!(world.query::<&Box<u64>>().into_iter().map(|it| **it).collect::<Vec<_>>(), [7]);
    world.step(1.0).unwrap();
}

#[test]
fn a_reset_puts_nothing_into_a_world_that_a_listener_has_swapped_in() {
    let mut world = world_with_a_cave(|_| {});
    world.load_level("cave").unwrap();
    world.despawn(world.find("bat").unwrap()).unwrap();
    let stray = world.spawn(());
    world.set_level(stray, "cave").unwrap();
    world.on(stray, |world, _: &Despawn| put_a_world_of_boxes(world)).unwrap();

    assert_fails(world.reset_level("cave"), ErrorKind::Invalid, &["swapped"]);
    assert_has_only_its_own_box(&mut world);
}

#[test]
fn a_load_puts_nothing_into_a_world_that_a_blueprint_has_swapped_in() {
    let mut world = world_with_a_cave(put_a_world_of_boxes);
    let outcome = catch_unwind(AssertUnwindSafe(|| world.load_level("cave")));
    assert!(!matches!(outcome, Ok(Ok(()))));
    assert_has_only_its_own_box(&mut world);
}
