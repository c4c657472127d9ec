//! The blueprints that a world has been given.

use std::collections::{BTreeMap, BTreeSet};
#[cfg(not(feature = "reflect"))]
use std::convert::Infallible as Value;
use std::sync::{Arc, LazyLock};

#[cfg(feature = "reflect")]
use undangle_reflect::Value;
use undangle_storage::{Entity, Result, Uid};

use super::origin::{Origin, Origins};
use crate::world::{DynamicBundle, World};

/// What a map has placed in one level; see [`World::define_levels`].
pub trait Blueprint: Send + Sync + 'static {
    /// The level's name.
    fn name(&self) -> &str;

    /// The chosen id of each object.
    fn uids(&self) -> Vec<Uid>;

    /// The components of the object at this position, and its name. It may
    /// [refer](World::refer) to entities, but not change any.
    fn build(&self, world: &mut World, position: usize) -> Result<DynamicBundle>;

    /// What the level is known by in saves. Without an origin, that is its name.
    fn origin(&self) -> Option<Origin> {
        None
    }

    /// The objects that had other ids when the level had the origin `earlier`, or in a save without
    /// one. Each comes as its id of then and its id of now.
    fn former_uids(&self, _earlier: Option<&Origin>, _saved: SavedValues) -> Vec<(Uid, Uid)> {
        Vec::new()
    }

    /// Updates the values of an object that was built when the level had another name.
    fn note_rename(&self, _world: &mut World, _object: Entity) {}
}

/// Gives a chosen id's value of the component with a name, in the save that is being restored. It
/// gives none at any other time, nor for a component that holds references.
pub type SavedValues<'a> = &'a dyn Fn(Uid, &str) -> Option<Value>;

/// A blueprint, with what it has said of itself.
#[derive(Clone)]
pub(super) struct Plan {
    pub(super) blueprint: Arc<dyn Blueprint>,
    pub(super) ids: Arc<[Uid]>,
    origin: Option<Arc<Origin>>,
}

impl Plan {
    pub(super) fn new(blueprint: Arc<dyn Blueprint>) -> Self {
        Self { ids: blueprint.uids().into(), origin: blueprint.origin().map(Arc::new), blueprint }
    }
}

/// What a world knows of its maps' levels.
#[derive(Default)]
pub(crate) struct Plans {
    pub(super) by_name: BTreeMap<Arc<str>, Plan>,
    /// The origins of levels that a save or an earlier map has had, and no blueprint has now.
    pub(crate) undefined: Origins,
    /// The unloaded objects that have been edited, which is announced when they are loaded.
    pub(crate) edited: BTreeSet<Uid>,
}

impl Plans {
    /// The origins of the blueprints.
    pub(crate) fn origins(&self) -> Origins {
        let origin = |(name, plan): (&Arc<str>, &Plan)| Some((name.clone(), plan.origin.clone()?));
        self.by_name.iter().filter_map(origin).collect()
    }

    /// The origins of some blueprints, and of the levels that have none.
    pub(super) fn origins_with_undefined<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> Origins {
        let origin = |name| Some((Arc::from(name), self.by_name.get(name)?.origin.clone()?));
        names.filter_map(origin).chain(self.undefined.clone()).collect()
    }
}

impl World {
    pub(crate) fn plans(&self) -> &Plans {
        static NONE: LazyLock<Plans> = LazyLock::new(Plans::default);
        self.feature().unwrap_or(&NONE)
    }
}
