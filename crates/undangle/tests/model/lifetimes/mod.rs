//! Random programs over the hierarchy, links, holds, timers, listeners, tasks and hooks, whose
//! callbacks run random programs too.
//!
//! A naive model follows along. It checks that each thing that happens may happen, and after each
//! action that all that had to happen did.

mod actions;
mod program;
mod shadow;

use undangle::{Cause, OnTargetDeath, World};

pub use program::any_program;

use actions::{Body, perform, run_script, with_shadow};
use program::Program;
use shadow::Shadow;

/// How many actions the callbacks of one top-level action may perform, so that they end.
const FUEL: usize = 25;

pub fn run(program: Program) {
    let mut world = World::with_counter_limit(3);
    let policies = [("Likes", OnTargetDeath::Unlink), ("Needs", OnTargetDeath::Despawn)];
    let relations = policies.map(|(name, policy)| world.define_relation(name, policy).unwrap());
    world.insert_resource(Shadow::new(program.scripts, relations));
    for hook in 0..2 {
        world.on_add::<Body>(move |world, entity, _| on_hook(world, entity, hook));
        world.on_remove::<Body>(move |world, entity, cause| {
            assert!(cause == Cause::Remove || world.is_dying(entity));
            on_hook(world, entity, 2 + hook)
        });
    }

    for action in &program.main {
        with_shadow(&mut world, |shadow, _| shadow.fuel = FUEL);
        perform(&mut world, action);
        with_shadow(&mut world, Shadow::compare);
        world.check_invariants();
    }

    with_shadow(&mut world, |shadow, _| {
        shadow.fuel = 0;
        shadow.living().into_iter().for_each(|entity| shadow.doom(entity));
    });
    world.clear();
    with_shadow(&mut world, Shadow::compare);
    assert!(world.is_empty() && world.reports().is_empty(), "{:?}", world.reports());
}

fn on_hook(world: &mut World, entity: undangle::Entity, hook: usize) -> undangle::Result<()> {
    let instance = world.get::<Body>(entity)?.0;
    with_shadow(world, |shadow, _| {
        let calls = &mut shadow.bodies[instance].1;
        assert!(calls[..hook].iter().all(|&count| count == 1), "a hook ran out of turn");
        calls[hook] += 1;
    });
    run_script(world, hook);
    Ok(())
}
