//! Levels whose first entities come from a map.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use undangle_storage::{Entity, Error, ErrorKind, Result, Uid};

use crate::phase::Phase;
use crate::world::{CheckedBundle, DynamicBundle, World};

/// What a map has placed in one level; see [`World::define_levels`].
pub trait Blueprint: Send + Sync + 'static {
    /// The level's name.
    fn name(&self) -> &str;

    /// The chosen id of each object.
    fn uids(&self) -> Vec<Uid>;

    /// The components of the object at this position, and its name. It may
    /// [refer](World::refer) to entities, but not change any.
    fn build(&self, world: &mut World, position: usize) -> Result<DynamicBundle>;
}

/// The blueprints, by the names of their levels.
type Plans = HashMap<Arc<str>, Plan>;

/// A blueprint, with the ids that it has given.
#[derive(Clone)]
struct Plan {
    blueprint: Arc<dyn Blueprint>,
    ids: Arc<[Uid]>,
}

/// An object that has been built, and is not in the world yet.
pub(crate) struct Built {
    pub(crate) uid: Uid,
    pub(crate) entity: Entity,
    pub(crate) bundle: CheckedBundle,
}

/// # Levels from maps
impl World {
    /// Defines levels, all or none. They stay through restores and reloads, and begin unloaded, unless
    /// a restore has brought them already. It fails if a name or an id is another blueprint's.
    pub fn define_levels(
        &mut self,
        blueprints: impl IntoIterator<Item = Arc<dyn Blueprint>>,
    ) -> Result<()> {
        let plan = |blueprint: Arc<dyn Blueprint>| Plan { ids: blueprint.uids().into(), blueprint };
        let plans: Vec<Plan> = blueprints.into_iter().map(plan).collect();
        let duplicate = |reason| Err(Error::new(ErrorKind::Duplicate, reason));
        let (mut names, mut ids) = (HashSet::new(), HashSet::new());
        for Plan { blueprint, ids: own } in &plans {
            let name = blueprint.name();
            if !names.insert(name) || self.meta.levels.get(name).is_ok_and(|level| level.has_map) {
                return duplicate(format!(
                    "another map has a level {name:?}; give this one a prefix"
                ));
            }
            for &uid in own.iter() {
                if uid.is_generated() {
                    return Err(Error::invalid(format_args!(
                        "the level {name:?} has the generated id {uid}"
                    )));
                }
                if !ids.insert(uid) || self.meta.levels.homes.contains_key(&uid) {
                    let other = self
                        .meta
                        .levels
                        .home(uid)
                        .map(|it| format!(", as {it:?} does"))
                        .unwrap_or_default();
                    return duplicate(format!("the level {name:?} has the id {uid} again{other}"));
                }
            }
        }
        for plan in plans.iter().cloned() {
            let name = Arc::<str>::from(plan.blueprint.name());
            self.meta.levels.homes.extend(plan.ids.iter().map(|&uid| (uid, name.clone())));
            self.meta.levels.add_map(&name);
            self.feature_mut::<Plans>().insert(name, plan);
        }
        Ok(())
    }

    /// Builds those of a level's objects that are `wanted`. No entity changes.
    pub(crate) fn build_objects(
        &mut self,
        name: &str,
        wanted: fn(&Self, Entity) -> bool,
    ) -> Result<Vec<Built>> {
        let Some(Plan { blueprint, ids }) = self.feature_mut::<Plans>().get(name).cloned() else {
            return Ok(Vec::new());
        };
        let id = self.id();
        let built = self.during(Phase::LevelBuild, |world| {
            let mut built = Vec::new();
            for (position, &uid) in ids.iter().enumerate() {
                let entity = world.refer(uid)?;
                if wanted(world, entity) {
                    let bundle = blueprint.build(world, position)?;
                    built.push(Built {
                        uid,
                        entity,
                        bundle: world.check_bundle(bundle)?.without_place(),
                    });
                }
            }
            Ok(built)
        });
        self.ensure_is(id).and(built)
    }

    /// Brings objects to life in a level, without their hooks. Returns those that were not alive yet.
    pub(crate) fn place_objects(&mut self, name: &str, objects: Vec<Built>) -> Vec<Entity> {
        let mut placed = Vec::with_capacity(objects.len());
        for Built { uid, bundle, .. } in objects {
            match self.revive(uid) {
                Ok(entity) => {
                    self.insert_checked(entity, bundle);
                    self.join_level(entity, Some(name));
                    placed.push(entity);
                }
                Err(error) => {
                    self.report(error.context(format_args!("cannot place an object of {name:?}")))
                }
            }
        }
        placed
    }

    /// Whether a chosen id has not been spawned in this timeline, and is this world's to spawn.
    pub(crate) fn is_still_to_come(&self, chosen: Entity) -> bool {
        self.meta.ids.choice(chosen).is_some_and(|choice| !choice.has_lived && !choice.is_replica)
    }
}
