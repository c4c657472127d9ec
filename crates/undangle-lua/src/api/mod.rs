//! What scripts see: `world`, entities, components, queries and the restricted library.
//!
//! The modules are listed in layers, from the bottom. Each adds its own methods to the objects.

// Arguments and plain tables.
pub(crate) mod check;
mod tables;
mod weak_handles;

// The identity of entities and of components' instances.
mod handles;
mod instances;

// Values and functions that cross between Lua and Rust.
mod callback;
pub(crate) mod convert;
pub(crate) mod globals;
mod inherit;
mod members;

// Components.
pub(crate) mod components;
mod definition;
mod fields;
pub(crate) mod proxy;
pub(crate) mod spawn;

// What scripts call.
pub(crate) mod entity;
mod events;
mod library;
mod long_loops;
mod loops;
#[cfg(feature = "maps")]
mod maps;
mod migration;
mod persist;
mod query;
mod relations;
pub(crate) mod reload;
mod saves;
mod system;
mod tasks;
mod world;

// What the world calls.
mod extension;

use std::sync::Arc;

use undangle::{Result, SaveFolder, World};

use crate::Options;
use crate::state::{Connection, MAPS, MODULES, RESOURCES, SYSTEMS, Vm};

/// Joins a new VM to its world, and fills it with the API.
pub(crate) fn install(vm: &Arc<Vm>, world: &mut World, options: &Options) -> Result<()> {
    let scripts = Arc::new(extension::ScriptExtension(vm.clone()));
    let extension = world.add_extension(scripts.clone());
    world.view_extension(extension, scripts.clone())?;
    let saved_name = world.save_extension(extension, scripts)?;
    let (weak, step_dt) = (Arc::downgrade(vm), options.dt);
    let connection = Connection { vm: weak, world: world.id(), extension, saved_name, step_dt };
    vm.access(|stack| _ = stack.bindings().connection.set(connection));
    if options.deterministic {
        world.make_repeatable();
    }
    vm.enter(world, |stack, world| {
        stack.bindings().saves.replace(options.saves.clone().map(SaveFolder::new));
        for anchor in [SYSTEMS, RESOURCES, MAPS, MODULES] {
            let table = stack.table(0, 0);
            stack.set_anchor(anchor, table);
        }
        weak_handles::install(stack);
        entity::install(stack);
        world::install(stack);
        globals::storage(stack);
        definition::install(stack);
        proxy::install(stack);
        spawn::install(stack);
        query::install(stack);
        loops::install(stack);
        system::install(stack);
        events::install(stack);
        relations::install(stack);
        #[cfg(feature = "maps")]
        maps::install(stack);
        saves::install(stack);
        persist::install(stack);
        migration::install(stack);
        library::install(stack, world, options)?;
        if options.budget.is_some() {
            long_loops::install(stack, world)?;
        }
        tasks::install(stack, world)
    })
}
