//! What scripts see: `world`, entities, components, queries and the restricted library. It is all
//! safe Rust, on the `raw` layer below and the core's public API beside it.

mod absent;
mod bindings;
mod callback;
mod check;
mod components;
pub(crate) mod convert;
mod copy;
mod definition;
mod entity;
mod events;
mod fields;
mod globals;
mod handles;
mod inherit;
mod levels;
mod library;
mod long_loops;
mod loops;
#[cfg(feature = "maps")]
mod maps;
mod migration;
mod names;
mod place;
mod proxy;
mod query;
mod reload;
mod saved;
mod saves;
mod script_component;
mod spawn;
mod system;
mod tasks;
mod ties;
mod world;

use std::sync::Arc;

use undangle::dynamic::{ComponentId, Extension};
use undangle::inspect::{Viewable, Viewer};
use undangle::save::{Incoming, Prepared, SavedExtension, Saver};
use undangle::{Entity, Result, World};

pub(crate) use bindings::Bindings;
pub(crate) use check::{at_most_arguments, wrong_receiver};
pub(crate) use definition::Definition;
pub(crate) use entity::{add_entity_method, living_receiver};
pub(crate) use globals::{global, set_global};
pub(crate) use place::Place;
pub(crate) use proxy::parts::write_inside;
pub(crate) use proxy::{add_type_method, as_place};
pub(crate) use reload::{Game, reload};
pub(crate) use script_component::{definitions, read_component};
pub(crate) use spawn::add_component;

use crate::Options;
use crate::raw::{Anchor, Vm};
use script_component::Instance;

/// Fills a new VM with the API, and has the world keep it informed.
pub(crate) fn install(vm: &Arc<Vm>, world: &mut World, options: &Options) -> Result<()> {
    let mirror = Arc::new(Mirror(vm.clone()));
    let extension = world.add_extension(mirror.clone());
    world.view_extension(extension, mirror.clone())?;
    let saved_name = world.save_extension(extension, mirror)?;
    if options.deterministic {
        world.make_repeatable();
    }
    vm.enter(world, |stack, world| {
        stack.bindings().connect(vm, extension, saved_name);
        bindings::make_tables(stack);
        entity::install(stack);
        proxy::install(stack);
        world::install(stack);
        query::install(stack);
        loops::install(stack);
        events::install(stack);
        ties::install(stack);
        levels::install(stack);
        #[cfg(feature = "maps")]
        maps::install(stack);
        saves::install(stack);
        saved::install(stack);
        migration::install(stack);
        library::install(stack, world, options)?;
        if options.budget.is_some() {
            long_loops::install(stack, world)?;
        }
        tasks::install(stack, world)
    })
}

/// Follows the world's changes at once, whoever makes them, so that no script sees a gone instance.
struct Mirror(Arc<Vm>);

impl Extension for Mirror {
    fn key_added(&self, entity: Entity, component: ComponentId, number: u32, key: u32) {
        let (instance, table) = (Instance { entity, component, number }, Anchor::from_key(key));
        self.0.access(|stack| script_component::begin_instance(stack, instance, table));
    }

    fn key_released(&self, _: Entity, _: ComponentId, key: u32) {
        self.0.access(|stack| script_component::end_instance(stack, Anchor::from_key(key)));
    }

    fn key_shelved(&self, _: Entity, component: ComponentId, key: u32) -> u32 {
        self.0.access(|stack| {
            script_component::shelve_instance(stack, component, Anchor::from_key(key)).key()
        })
    }

    fn entity_died(&self, entity: Entity) {
        self.0.access(|stack| handles::let_go(stack, entity));
    }
}

impl Viewable for Mirror {
    fn viewer(&self) -> Box<dyn Viewer + '_> {
        Box::new(saved::ScriptViewer::new(&self.0))
    }
}

impl SavedExtension for Mirror {
    fn name(&self) -> &str {
        "lua"
    }

    fn field_names(&self, world: &World, component: ComponentId) -> Result<Vec<Arc<str>>> {
        self.0.access(|stack| {
            Ok(stack.bindings().script_components.definition(world, component)?.fields.clone())
        })
    }

    fn saver(&self) -> Box<dyn Saver + '_> {
        Box::new(saved::ScriptSaver::new(&self.0))
    }

    fn prepare(&self, world: &World, incoming: Incoming<'_>) -> Result<Prepared> {
        saved::prepare(&self.0, world, incoming)
    }
}
