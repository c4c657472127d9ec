//! What scripts see: `world`, entities, components, queries and the restricted library.
//!
//! The modules are listed in layers, from the bottom. Each adds its own methods to the objects.

// Arguments and plain tables.
mod builtins;
pub(crate) mod check;
mod lua_ref;
mod readers;
mod record;
mod registry;
mod sources;
pub(crate) mod stand_in;
mod tables;
mod update;
mod weak_handles;

// The identity of entities and of components' instances.
pub(crate) mod changes;
mod handles;
pub(crate) mod instances;

// Values and functions that cross between Lua and Rust.
mod callback;
pub(crate) mod convert;
mod game_states;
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
mod long_loops;
mod loops;
#[cfg(feature = "maps")]
pub(crate) mod maps;
mod prefabs;
mod query;
mod relations;
mod save_folder;
mod saves;
mod system;
mod tasks;
mod tokens;
mod transient;
mod world;

// Their state as a whole.
pub(crate) mod baseline;
mod library;
mod migration;
mod objects;
mod order;
pub(crate) mod persist;

// What the world calls.
mod extension;

use std::sync::Arc;

use undangle::{Result, SaveFolder, World};

use crate::Options;
use crate::state::{self, Connection, Stack, Vm};

/// Joins a new VM to its world, and fills it with the API.
pub(crate) fn install(vm: &Arc<Vm>, world: &mut World, options: &Options) -> Result<()> {
    let scripts = Arc::new(extension::ScriptExtension(vm.clone()));
    let extension = world.add_extension(scripts.clone());
    world.view_extension(extension, scripts.clone())?;
    let saved_name = world.save_extension(extension, scripts)?;
    let (weak, step_dt) = (Arc::downgrade(vm), options.dt);
    let connection = Connection {
        vm: weak,
        world: world.id(),
        extension,
        saved_name,
        step_dt,
        has_system_access: options.system_access,
    };
    vm.access(|stack| _ = stack.bindings().connection.set(connection));
    if options.deterministic {
        world.make_repeatable();
    }
    vm.enter(world, |stack, world| {
        stack.bindings().saves.replace(options.saves.clone().map(SaveFolder::new));
        make_tables(stack);
        baseline::Keeper::install(stack);
        registry::install(stack);
        sources::install(stack);
        stand_in::install(stack);
        weak_handles::install(stack);
        entity::install(stack);
        world::install(stack);
        definition::install(stack);
        proxy::install(stack);
        spawn::install(stack);
        query::install(stack);
        loops::install(stack);
        update::install(stack);
        system::install(stack);
        game_states::install(stack);
        readers::install(stack);
        events::install(stack);
        tokens::install(stack);
        transient::install(stack);
        relations::install(stack);
        #[cfg(feature = "maps")]
        maps::install(stack);
        saves::install(stack);
        prefabs::install(stack);
        persist::install(stack);
        migration::install(stack);
        library::install(stack, world, options)?;
        if options.budget.is_some() {
            long_loops::install(stack, world)?;
        }
        tasks::install(stack, world)?;
        library::name_all(stack, world)?;
        globals::storage(stack);
        Ok(())
    })
}

/// Makes the runtime's own tables.
fn make_tables(stack: &mut Stack<'_>) {
    use state::*;
    for anchor in [
        BUILTINS,
        LIBRARIES,
        MAPS,
        MIGRATED_OBJECTS,
        MODULES,
        PRIVILEGED,
        RESOURCES,
        RUNNING_DEFINITIONS,
        SCRIPTS,
    ] {
        let table = stack.table(0, 0);
        stack.set_anchor(anchor, table);
    }
    for (anchor, mode) in
        [(PREFABS, "k"), (SERIALS, "kv"), (SOURCES, "k"), (TASKS, "k"), (TRANSIENTS, "k")]
    {
        let table = tables::push_weak(stack, mode, 0);
        stack.set_anchor(anchor, table);
    }
}
