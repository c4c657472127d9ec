//! Fitting a save to maps that have been edited since.

use std::cell::{LazyCell, RefCell};
use std::collections::{HashMap, HashSet};

use undangle_reflect::encoding::{Decoder, Legend};
use undangle_reflect::{Reader, Value};
use undangle_storage::{Result, Uid};

use super::contents::{Absent, Contents};
use super::loaded::Loaded;
use crate::save::state::LevelOrigins;
use crate::world::World;

impl Contents<'_> {
    /// Gives the maps' objects the ids that they have now.
    pub(in crate::save) fn with_ids_of_now(mut self, world: &World) -> Result<Self> {
        let earlier = self.plain_state::<LevelOrigins>()?.levels;
        let columns = RefCell::new(HashMap::new());
        let mut former = world.plans().former_uids(&earlier, &|uid, component| {
            let mut columns = columns.borrow_mut();
            let column = columns.entry(component.to_owned());
            column.or_insert_with(|| self.plain_values(component)).get(&uid).cloned()
        });
        if former.is_empty() {
            return Ok(self);
        }
        // No two entities may end up with one id.
        let mut taken: HashSet<Uid> = self.chosen_uids().collect();
        former.retain(|old, new| taken.contains(old) && taken.insert(*new));
        let absent = self.absent.iter_mut().filter_map(|it| match it {
            Absent::Chosen { uid, .. } => Some(uid),
            _ => None,
        });
        for uid in self.chosen.iter_mut().chain(absent) {
            *uid = former.get(uid).copied().unwrap_or(*uid);
        }
        Ok(self)
    }

    /// Fails if its references would reach the objects of another map than their own. Migrations
    /// have changed `loaded`.
    pub(super) fn ensure_levels_fit(&self, loaded: &Loaded, world: &World) -> Result<()> {
        let in_use = LazyCell::new(|| self.chosen_uids().collect::<HashSet<Uid>>());
        let earlier = loaded.state::<LevelOrigins>()?.levels;
        world.plans().ensure_fits(&earlier, |uid| in_use.contains(&uid))
    }

    /// The chosen ids of its members, and of the entities that it only refers to.
    fn chosen_uids(&self) -> impl Iterator<Item = Uid> {
        let absent = self.absent.iter().filter_map(|it| match *it {
            Absent::Chosen { uid, .. } => Some(uid),
            _ => None,
        });
        self.chosen.iter().copied().chain(absent)
    }

    /// Reads the values of a component, up to the first that holds a reference.
    fn plain_values(&self, component: &str) -> HashMap<Uid, Value> {
        let uids: Vec<Uid> = self.uids().collect();
        let legend = Legend { shapes: self.shapes.clone(), ..Legend::default() };
        let (reader, mut values) = (Reader::default(), HashMap::new());
        for column in self.columns.iter().filter(|column| column.name == component) {
            let mut decoder = Decoder::new(column.values.0, &legend, &reader);
            let members = column.runs.iter().cloned().flatten();
            values.extend(members.map_while(|it| Some((uids[it as usize], decoder.value().ok()?))));
        }
        values
    }
}
