//! Which changes each system's filters have yet to see.
//!
//! Marks mean nothing in another world. So the marks that systems measure from are numbered from 1,
//! by age, and a change is saved as the number of the latest mark that it has come after.

use std::any::TypeId;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use undangle_storage::{ChangeMark, ComponentId, Descriptor, Entity, Result, Store};

use super::{Arrival, Capture, State};
use crate::schedule::Kind;
use crate::world::World;

pub(in crate::save) struct Changes;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct SavedChanges {
    /// The components that are tracked.
    components: Vec<Tracked>,
    /// The resources that have changed after any mark.
    resources: Vec<ChangedResource>,
    /// The mark of each system that has run.
    systems: Vec<(String, usize)>,
    /// The mark of whatever runs outside systems; 0 before the first tick.
    outside: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tracked {
    name: String,
    /// A snapshot can hold a type that has no name.
    #[serde(skip)]
    id: Option<ComponentId>,
    /// The instances that have changed after any mark: when each was added, and when it last changed.
    rows: Vec<(Entity, usize, usize)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct ChangedResource {
    name: String,
    /// A snapshot can hold a type that has no name.
    #[serde(skip)]
    ty: Option<TypeId>,
    changed: usize,
}

impl SavedChanges {
    /// The names of the components and the resources that it lists.
    pub(in crate::save) fn names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let components = self.components.iter_mut().map(|it| &mut it.name);
        components.chain(self.resources.iter_mut().map(|it| &mut it.name))
    }
}

impl State for Changes {
    const NAME: &str = "changes";
    type Captured = SavedChanges;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedChanges> {
        let world = capture.world();
        let stores: Vec<&Store> =
            world.storage.stores().iter().filter(|store| store.is_tracked()).collect();
        if stores.is_empty() && world.meta.resources.iter().next().is_none() {
            return Ok(SavedChanges::default());
        }
        let systems = || world.schedule.present().filter(|entry| entry.kind != Kind::Transient);
        let outside = world.changes_at_next_tick.unwrap_or(world.changes_since);
        let mut marks: Vec<ChangeMark> =
            systems().map(|entry| entry.last_run).chain([outside]).collect();
        marks.retain(|&mark| mark != ChangeMark::default());
        marks.sort_unstable();
        marks.dedup();

        let number = |mark| marks.partition_point(|&it| it <= mark);
        let tracked = |store: &Store| {
            let (storage, id) = (&world.storage, store.id());
            let row = |&entity: &Entity| {
                let changed =
                    marks.partition_point(|&mark| storage.changed_since(id, entity, mark));
                (changed > 0).then(|| {
                    (
                        entity,
                        marks.partition_point(|&mark| storage.added_since(id, entity, mark)),
                        changed,
                    )
                })
            };
            let rows = storage.holders(store).flatten().filter_map(row).collect();
            Tracked { name: world.component_name(id), id: Some(id), rows }
        };
        let resource = |ty: &Descriptor| {
            let changed = marks.partition_point(|&mark| world.meta.resources.changed_at(ty) > mark);
            (changed > 0).then(|| ChangedResource {
                name: name_of(world, ty),
                ty: Some(ty.type_id()),
                changed,
            })
        };
        Ok(SavedChanges {
            components: stores.into_iter().map(tracked).collect(),
            resources: world
                .meta
                .resources
                .iter()
                .filter_map(|it| resource(it.descriptor()))
                .collect(),
            systems: systems().map(|entry| (entry.name.clone(), number(entry.last_run))).collect(),
            outside: number(outside),
        })
    }

    fn install(world: &mut World, saved: SavedChanges, arrival: &mut Arrival) {
        if arrival.is_prefab() {
            return;
        }
        let find =
            |it: &Tracked| it.id.or_else(|| world.meta.registry.lookup(&it.name).ok().flatten());
        let components: Vec<_> =
            saved.components.iter().filter_map(|it| Some((find(it)?, &it.rows))).collect();
        for id in world.storage.stores().iter().map(Store::id).collect::<Vec<_>>() {
            match components.iter().any(|&(tracked, _)| tracked == id) {
                true => world.storage.track(&world.storage.stores()[id.index()]),
                false => world.storage.untrack(id),
            }
        }

        // Every instance has just been stamped. Those that are to lie after a mark are stamped
        // again once that is made.
        let mut stamps = Vec::new();
        for (id, rows) in components {
            for &(entity, added, changed) in rows.iter().filter(|row| world.has_dynamic(row.0, id))
            {
                stamps.extend([(added, false, id, entity), (changed, true, id, entity)]);
            }
        }
        stamps.sort_by_key(|&(number, is_change, ..)| (number, is_change));
        let mut stamps = stamps.into_iter().filter(|&(number, ..)| number > 0).peekable();
        let resource_type = |saved: &ChangedResource| {
            let mut types = world.meta.resources.iter().map(|it| it.descriptor());
            saved.ty.or_else(|| {
                types.find(|ty| name_of(world, ty) == saved.name).map(Descriptor::type_id)
            })
        };
        let resources: Vec<_> = saved
            .resources
            .iter()
            .filter_map(|it| Some((resource_type(it)?, it.changed)))
            .collect();
        let mut marks = vec![ChangeMark::default()];
        for number in 1..=saved.systems.len() + 1 {
            marks.push(world.mark_changes());
            for &(ty, _) in resources.iter().filter(|&&(_, changed)| changed == number) {
                world.meta.resources.note_change(ty, world.storage.now());
            }
            while let Some((_, is_change, id, entity)) = stamps.next_if(|&(at, ..)| at == number) {
                if is_change {
                    world.storage.note_changed(id, entity)
                } else {
                    world.storage.note_added(id, entity)
                }
            }
        }

        world.changes_at_next_tick = Some(marks.get(saved.outside).copied().unwrap_or_default());
        let by_name: FxHashMap<String, usize> = saved.systems.into_iter().collect();
        arrival.before_hooks.push(Box::new(move |world, _| {
            for entry in
                world.schedule.entries.iter_mut().filter(|entry| entry.kind != Kind::Transient)
            {
                entry.last_run = by_name
                    .get(&entry.name)
                    .and_then(|&number| marks.get(number).copied())
                    .unwrap_or_default();
            }
        }));
    }
}

/// A resource's name as saves know it or, for a type that they do not, as Rust does.
fn name_of(world: &World, ty: &Descriptor) -> String {
    let store = world.storage.store_of(ty.type_id());
    store.map_or_else(|| ty.to_string(), |store| world.component_name(store.id()))
}
