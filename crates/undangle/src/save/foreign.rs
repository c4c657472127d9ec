//! Making a type of another language known to scripts, saves and tools.

use undangle_reflect::{ForeignType, ReflectedType};
use undangle_storage::{ComponentId, Error, Result};

use crate::world::World;

/// # Types of other languages
impl World {
    /// Makes a type that another language has described known under `name`, as `#[derive(Reflect)]`
    /// and serde's traits do for one of Rust. Doing it twice is the same as once.
    ///
    /// It fails if a save with such components has been restored before, since those have been kept
    /// out of sight, and the game would go on without them.
    pub fn register_foreign(
        &mut self,
        name: &'static str,
        ty: &'static impl ForeignType,
    ) -> Result<ComponentId> {
        let known = self.storage.store_for(ty.descriptor()).map(|store| store.id());
        if let Some(id) = known.filter(|&id| self.meta.registry.name(id).is_some()) {
            return Ok(id);
        }
        if self.unknown_data().components.get(name).is_some_and(|it| !it.is_empty()) {
            return Err(Error::invalid(format_args!(
                "a save with {name} was restored before the world knew that type; register it first"
            )));
        }
        // Two types may share a name, as derived ones may. That fails once the name is used.
        if !self.meta.registry.types().any(|other| other.name() == name) {
            self.meta.registry.ensure_free(name)?;
        }
        let id = self.foreign_component_id(ty.descriptor())?;
        self.meta.registry.add_reflected(ReflectedType::foreign(name, ty), id);
        Ok(id)
    }
}
