//! Knowing a map's level again after its map has been edited.
//!
//! Levels are filed by name, but an editor renames them, and two files can have one name. So a save
//! also holds the [`Origin`] of each, and its state goes to the level that has that origin now.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use undangle_storage::{Entity, Error, Result, Uid};

use super::origin::{Origin, Origins};
use super::plans::{Plans, SavedValues};
use crate::membership::Stage;
use crate::world::World;

/// The name that each level of `earlier` has in `now`, if it is there.
type Successors = BTreeMap<Arc<str>, Arc<str>>;

/// Pairs the levels of two times. None is in two pairs.
fn successors(earlier: &Origins, now: &Origins) -> Successors {
    let is_unchanged = |name: &Arc<str>, origin: &Origin| {
        now.get(name)
            .is_some_and(|it| it.keys.first() == origin.keys.first() && !origin.is_unlike(it))
    };
    let (unchanged, mut changed): (Vec<_>, Vec<_>) =
        earlier.iter().partition(|(name, origin)| is_unchanged(name, origin));
    let mut pairs: Successors = unchanged.iter().map(|&(it, _)| (it.clone(), it.clone())).collect();

    let mut by_key = HashMap::new();
    for (name, origin) in now.iter().filter(|(name, _)| !pairs.contains_key(*name)) {
        by_key.extend(origin.keys.iter().chain(&origin.former_keys).map(|key| (key, name)));
    }
    let (mut taken, mut rank) = (HashSet::new(), 0);
    while !changed.is_empty() {
        changed.retain(|&(old, origin)| {
            let Some(key) = origin.keys.get(rank) else { return false };
            let found = by_key.get(key).filter(|&&new| !origin.is_unlike(&now[new]));
            let Some(&new) = found.filter(|&&new| taken.insert(new)) else { return true };
            pairs.insert(old.clone(), new.clone());
            false
        });
        rank += 1;
    }
    pairs
}

impl Plans {
    /// Fails if a level of `earlier` has given way to another of its name, whose objects have ids
    /// that are in use. References to the old level's objects would reach those.
    pub(crate) fn ensure_fits(
        &self,
        earlier: &Origins,
        is_in_use: impl Fn(Uid) -> bool,
    ) -> Result<()> {
        let now = self.origins();
        let pairs = successors(earlier, &now);
        let known: HashSet<_> = pairs.values().collect();
        for (name, old) in earlier.iter().filter(|(name, _)| !pairs.contains_key(*name)) {
            if let Some(new) = now.get(name).filter(|_| !known.contains(name))
                && self.by_name[name].ids.iter().any(|&uid| is_in_use(uid))
            {
                return Err(Error::invalid(format_args!(
                    "the level {name:?} was one of the map {:?}, and {:?} now has another of \
                     that name; give that a prefix or another name, or if it is the same level, call \
                     rename_level({name:?}, {name:?}) in a migration",
                    old.map, new.map
                )));
            }
        }
        Ok(())
    }

    /// Maps the ids that objects have had at the time of `earlier` to the other ones that they have now.
    pub(crate) fn former_uids(&self, earlier: &Origins, saved: SavedValues) -> HashMap<Uid, Uid> {
        let pairs = successors(earlier, &self.origins());
        let by_successor: HashMap<_, _> =
            pairs.iter().map(|(old, new)| (new, &*earlier[old])).collect();
        let of_levels = self.by_name.iter().flat_map(|(name, plan)| {
            plan.blueprint.former_uids(by_successor.get(name).copied(), saved)
        });
        of_levels.filter(|(_, uid)| !uid.is_generated()).collect()
    }
}

impl World {
    /// Gives the state of each level of `earlier` to the level that it is `now`. One that is gone
    /// stays a level without a map, under another name if its own is taken.
    pub(crate) fn follow_origins(&mut self, earlier: Origins, now: &Origins) {
        if earlier == *now {
            return self.feature_mut::<Plans>().undefined.clear();
        }
        let pairs = successors(&earlier, now);
        let mut renames: Vec<_> =
            pairs.clone().into_iter().filter(|(old, new)| old != new).collect();
        let renamed: Vec<_> = renames.iter().map(|(_, new)| new.clone()).collect();

        let mut gone = earlier;
        gone.retain(|name, _| !pairs.contains_key(name));
        let mut in_the_way: Vec<_> =
            gone.keys().filter(|it| now.contains_key(*it)).cloned().collect();
        let is_of_no_map =
            |name: &&Arc<str>| !pairs.contains_key(*name) && !gone.contains_key(*name);
        in_the_way.extend(renamed.iter().filter(is_of_no_map).cloned());
        for name in in_the_way {
            let origin = gone.remove(&name);
            if self.meta.levels.get(&name).is_ok_and(|level| !level.roots.is_empty()) {
                let aside = self.unused_level_name(&name);
                self.warn(format!(
                    "another level is now called {name:?}; the old one is {aside:?}"
                ));
                gone.extend(origin.map(|origin| (aside.clone(), origin)));
                renames.push((name, aside));
            } else {
                self.meta.levels.set_stage(&name, Stage::default());
            }
        }
        self.rename_levels(renames);
        self.feature_mut::<Plans>().undefined = gone;
        renamed.iter().for_each(|name| self.tell_objects_of_rename(name));
    }

    fn unused_level_name(&self, old: &str) -> Arc<str> {
        let mut names = (1_u64..).map(|number| format!("{old} (removed {number})"));
        let is_unused = |name: &String| !self.meta.levels.by_name.contains_key(name.as_str());
        names.find(is_unused).unwrap_or_default().into()
    }

    /// Moves the stages and the members of levels to other names. All move at once, so two may swap.
    fn rename_levels(&mut self, renames: Vec<(Arc<str>, Arc<str>)>) {
        let (levels, mut moving) = (&mut self.meta.levels, Vec::new());
        for (old, new) in renames {
            let Some(level) = levels.by_name.get(&old) else { continue };
            let stage = level.stage;
            let roots: Vec<Entity> = level.roots.iter().collect();
            roots.iter().for_each(|&root| levels.move_root(root, None));
            levels.set_stage(&old, Stage::default());
            levels.forget_if_empty(&old);
            moving.push((new, stage, roots));
        }
        for (name, stage, roots) in moving {
            self.meta.levels.entry(&name).stage = stage;
            roots.into_iter().for_each(|root| self.join_level(root, Some(&name)));
        }
    }

    fn tell_objects_of_rename(&mut self, level: &str) {
        let Some(plan) = self.plans().by_name.get(level).cloned() else { return };
        for &uid in plan.ids.iter() {
            self.edit_object(uid, |world, object| plan.blueprint.note_rename(world, object));
        }
    }
}
