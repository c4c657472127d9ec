//! Why the dead have died, and the removed have been removed, as far as the game still refers to them.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use undangle_storage::{AnyRef, Entity, Result, Site, Uid};

use super::{Arrival, Capture, Occasion, Purpose, State};
use crate::history::{Death, DeathCause, Endings, Removal, Ring};
use crate::ties::OnTargetDeath;
use crate::world::World;

pub(in crate::save) struct History;

/// Each entry begins with its age: how many like it have come since. So it is forgotten at the same
/// moment after a restore.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct SavedHistory {
    deaths: Vec<(usize, SavedDeath)>,
    names: Vec<(usize, Entity, String)>,
    /// Each with its tick and its site.
    removals: Vec<(usize, AnyRef, u64, SavedSite)>,
    /// A snapshot has all of it instead.
    #[serde(skip)]
    whole: Option<Endings>,
}

type SavedSite = (String, u32);

#[derive(Clone, Serialize, Deserialize)]
struct SavedDeath {
    entity: Entity,
    uid: Uid,
    tick: u64,
    cause: SavedCause,
    site: Option<SavedSite>,
}

#[derive(Clone, Serialize, Deserialize)]
enum SavedCause {
    Despawned,
    WithAncestor(Entity),
    WithTarget(String, Entity),
    Unheld,
}

impl SavedHistory {
    /// The names of the relations that it blames.
    pub(in crate::save) fn relations_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.deaths.iter_mut().filter_map(|(_, death)| match &mut death.cause {
            SavedCause::WithTarget(relation, _) => Some(relation),
            _ => None,
        })
    }
}

fn save_site(site: Site) -> SavedSite {
    (site.file().to_owned(), site.line())
}

fn load_site((file, line): SavedSite) -> Site {
    Site::script(&file, line)
}

impl State for History {
    const NAME: &str = "history";
    type Captured = SavedHistory;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedHistory> {
        let (world, mut saved) = (capture.world(), SavedHistory::default());
        let endings = &world.meta.history.current;
        if capture.purpose == Purpose::Snapshot {
            return Ok(SavedHistory { whole: Some(endings.clone()), ..saved });
        }

        let mut named: FxHashSet<Entity> = capture.absent.iter().copied().collect();
        let mut unexplained = named.clone();
        for (age, &Death { entity, uid, tick, cause, site }) in endings.deaths.by_age() {
            if !unexplained.remove(&entity) {
                continue;
            }
            let cause = match cause {
                DeathCause::WithAncestor(ancestor) => SavedCause::WithAncestor(ancestor),
                DeathCause::WithTarget(relation, target) => {
                    SavedCause::WithTarget(world.meta.links.name(relation).to_owned(), target)
                }
                DeathCause::Unheld => SavedCause::Unheld,
                DeathCause::Despawned | DeathCause::Restored => SavedCause::Despawned,
            };
            if let SavedCause::WithAncestor(other) | SavedCause::WithTarget(_, other) = cause {
                named.insert(other);
            }
            saved
                .deaths
                .push((age, SavedDeath { entity, uid, tick, cause, site: site.map(save_site) }));
        }
        let names = endings.names.by_age().filter(|(_, (entity, _))| named.remove(entity));
        saved.names.extend(names.map(|(age, (entity, name))| (age, *entity, name.to_string())));

        let key =
            |it: AnyRef| Some(((it.entity(), world.component_of_reference(it)?, it.number()), it));
        let referred: FxHashMap<_, _> = capture.instances.iter().copied().filter_map(key).collect();
        for (age, removal) in endings.removals.by_age() {
            let instance = referred.get(&(removal.entity, removal.component, removal.epoch));
            saved
                .removals
                .extend(instance.map(|&it| (age, it, removal.tick, save_site(removal.site))));
        }
        Ok(saved)
    }

    fn install(world: &mut World, saved: SavedHistory, arrival: &mut Arrival) {
        if arrival.is_prefab() {
            return;
        }
        let SavedHistory { deaths, names, removals, whole } = saved;
        let endings = whole.unwrap_or_else(|| {
            let removals = removals.into_iter().filter_map(|(age, instance, tick, site)| {
                let entity = instance.entity();
                let component = world.component_of_reference(instance)?;
                Some((
                    age,
                    Removal {
                        entity,
                        component,
                        epoch: instance.number(),
                        tick,
                        site: load_site(site),
                    },
                ))
            });
            Endings {
                removals: Ring::of_ages(removals),
                names: Ring::of_ages(
                    names.into_iter().map(|(age, entity, name)| (age, (entity, name.into()))),
                ),
                deaths: Ring::of_ages(
                    deaths.into_iter().map(|(age, death)| (age, load_death(world, death))),
                ),
            }
        });
        let history = &mut world.meta.history;
        let earlier = std::mem::replace(&mut history.current, endings);
        // A snapshot has all the earlier endings itself.
        if arrival.occasion == Occasion::Restore {
            let ended_by_restore = std::mem::replace(&mut history.abandoned, earlier);
            history.abandoned.append(&ended_by_restore);
        }
    }
}

fn load_death(
    world: &mut World,
    SavedDeath { entity, uid, tick, cause, site }: SavedDeath,
) -> Death {
    let cause = match cause {
        SavedCause::Despawned => DeathCause::Despawned,
        SavedCause::WithAncestor(ancestor) => DeathCause::WithAncestor(ancestor),
        SavedCause::WithTarget(relation, target) => DeathCause::WithTarget(
            world.meta.links.find_or_add(&relation, OnTargetDeath::Despawn).position,
            target,
        ),
        SavedCause::Unheld => DeathCause::Unheld,
    };
    Death { entity, uid, tick, cause, site: site.map(load_site) }
}
