//! Levels whose first entities come from a map.

use std::collections::HashSet;
use std::sync::Arc;

use undangle_storage::{Entity, Error, ErrorKind, Result, Uid};

use super::plans::{Blueprint, Plan, Plans};
use crate::phase::Phase;
use crate::world::{CheckedBundle, World};

/// An object that has been built, and is not in the world yet.
pub(crate) struct Built {
    pub(crate) uid: Uid,
    pub(crate) entity: Entity,
    pub(crate) bundle: CheckedBundle,
}

/// # Levels from maps
impl World {
    /// Defines levels, all or none. They stay through restores and reloads, and begin unloaded, unless
    /// a restore has brought them already. It fails if a name or an id is another blueprint's, or if
    /// a restored level of another [origin](Blueprint::origin) has it.
    pub fn define_levels(
        &mut self,
        blueprints: impl IntoIterator<Item = Arc<dyn Blueprint>>,
    ) -> Result<()> {
        self.redefine_levels(&[], blueprints)
    }

    /// As [`define_levels`](Self::define_levels), in place of the blueprints of the levels `old`. The
    /// members of a level follow it to its new name. No object comes or goes until
    /// [`update_objects`](Self::update_objects).
    pub fn redefine_levels(
        &mut self,
        old: &[&str],
        blueprints: impl IntoIterator<Item = Arc<dyn Blueprint>>,
    ) -> Result<()> {
        let old: HashSet<&str> = old.iter().copied().collect();
        let new = self.plan_levels(&old, blueprints)?;
        let earlier = self.plans().origins_with_undefined(old.iter().copied());
        let now = new.origins();
        new.ensure_fits(&earlier, |uid| self.meta.ids.chosen(uid).is_some())?;

        for (former, uid) in new.former_uids(&earlier, &|_, _| None) {
            self.change_chosen_id(former, uid);
        }
        old.iter().for_each(|name| self.forget_plan(name));
        for (name, plan) in new.by_name {
            self.meta.levels.homes.extend(plan.ids.iter().map(|&uid| (uid, name.clone())));
            self.meta.levels.add_map(&name);
            self.feature_mut::<Plans>().by_name.insert(name, plan);
        }
        self.follow_origins(earlier, &now);
        // A level that has left its map is kept only for the sake of its members.
        old.iter().for_each(|name| self.meta.levels.forget_if_empty(name));
        Ok(())
    }

    /// Fails if blueprints clash with each other, or with those that are not `old`.
    fn plan_levels(
        &self,
        old: &HashSet<&str>,
        blueprints: impl IntoIterator<Item = Arc<dyn Blueprint>>,
    ) -> Result<Plans> {
        let duplicate = |reason| Err(Error::new(ErrorKind::Duplicate, reason));
        let (mut plans, mut ids) = (Plans::default(), HashSet::new());
        for plan in blueprints.into_iter().map(Plan::new) {
            let name = Arc::<str>::from(plan.blueprint.name());
            let is_taken = self.plans().by_name.contains_key(&name) && !old.contains(&*name);
            if is_taken || plans.by_name.contains_key(&name) {
                return duplicate(format!(
                    "another map has a level {name:?}; give this one a prefix"
                ));
            }
            for &uid in plan.ids.iter() {
                if uid.is_generated() {
                    return Err(Error::invalid(format_args!(
                        "the level {name:?} has the generated id {uid}"
                    )));
                }
                let home = self.meta.levels.home(uid).filter(|home| !old.contains(&***home));
                if !ids.insert(uid) || home.is_some() {
                    let other = home.map(|it| format!(", as {it:?} does")).unwrap_or_default();
                    return duplicate(format!("the level {name:?} has the id {uid} again{other}"));
                }
            }
            plans.by_name.insert(name, plan);
        }
        Ok(plans)
    }

    fn forget_plan(&mut self, name: &str) {
        let Some(plan) = self.feature_mut::<Plans>().by_name.remove(name) else { return };
        plan.ids.iter().for_each(|uid| _ = self.meta.levels.homes.remove(uid));
        self.meta.levels.remove_map(name);
    }

    /// Gives the handle of the id `former` to `uid`, unless that has one.
    fn change_chosen_id(&mut self, former: Uid, uid: Uid) {
        let ids = &mut self.meta.ids;
        let (Some(entity), None) = (ids.chosen(former), ids.chosen(uid)) else { return };
        let Some(choice) = ids.choice(entity).filter(|it| !it.is_replica) else { return };
        ids.forget(former);
        ids.choose(uid, entity);
        if choice.has_lived {
            ids.note_lived(entity);
        }
    }

    /// Builds those of a level's objects that are `wanted`. No entity changes.
    pub(crate) fn build_objects(
        &mut self,
        name: &str,
        wanted: fn(&Self, Entity) -> bool,
    ) -> Result<Vec<Built>> {
        let Some(Plan { blueprint, ids, .. }) = self.plans().by_name.get(name).cloned() else {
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
