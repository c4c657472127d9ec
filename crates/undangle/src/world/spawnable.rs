//! What `spawn` and `insert` take: a bundle, a builder or a template.

use undangle_storage::{Bundle, Entity, Result};

use super::entities::cannot_spawn;
use super::{DynamicBundle, World};
use crate::builder::{EntityBuilder, Template};

/// Components to spawn or to insert: a [`Bundle`], an [`EntityBuilder`] or a `&`[`Template`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle",
    note = "a bundle is a tuple of `Send + Sync + 'static` values, or a struct that derives \
        `Bundle`; write one component as `(value,)`"
)]
pub trait Spawnable: sealed::IntoContent {}

#[diagnostic::do_not_recommend]
impl<B: Bundle> Spawnable for B {}
impl Spawnable for EntityBuilder {}
impl Spawnable for &Template {}

pub(crate) mod sealed {
    use super::{Entity, Result, World};

    pub trait IntoContent {
        /// The components in a form that borrows nothing, so that a command can keep it.
        type Content: Content;

        fn into_content(self) -> Self::Content;
    }

    pub trait Content: Send + 'static {
        /// Spawns it, under the reserved handle if one is given.
        fn spawn(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity>;

        fn insert(self, world: &mut World, entity: Entity) -> Result<()>;
    }
}

impl<B: Bundle> sealed::IntoContent for B {
    type Content = Self;

    #[inline]
    fn into_content(self) -> Self {
        self
    }
}

impl<B: Bundle> sealed::Content for B {
    #[inline(always)]
    fn spawn(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity> {
        world.spawn_bundle(self, reserved)
    }

    #[inline(always)]
    fn insert(self, world: &mut World, entity: Entity) -> Result<()> {
        world.insert_bundle(entity, self)
    }
}

impl sealed::IntoContent for EntityBuilder {
    type Content = Self;

    fn into_content(self) -> Self {
        self
    }
}

impl sealed::IntoContent for &Template {
    type Content = EntityBuilder;

    fn into_content(self) -> EntityBuilder {
        self.builder()
    }
}

impl sealed::Content for EntityBuilder {
    fn spawn(self, world: &mut World, reserved: Option<Entity>) -> Result<Entity> {
        let bundle = world.bundle_of(self).map_err(cannot_spawn)?;
        world.spawn_parts(bundle, reserved)
    }

    fn insert(self, world: &mut World, entity: Entity) -> Result<()> {
        let bundle = world.bundle_of(self).map_err(|error| error.context("cannot insert"))?;
        world.insert_dynamic(entity, bundle)
    }
}

impl World {
    /// Gives a builder's components their ids in this world.
    fn bundle_of(&mut self, builder: EntityBuilder) -> Result<DynamicBundle> {
        let mut bundle = DynamicBundle::new();
        for value in builder.values {
            let ty = value.get().descriptor();
            self.storage.ensure_not_bundle(ty)?;
            bundle.add_value(self.storage.register(ty), value);
        }
        if let Some(name) = builder.name {
            bundle.set_name(name);
        }
        Ok(bundle)
    }
}
