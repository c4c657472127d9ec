//! Which systems there are, whether their `init` has run, and what Rust's keep.

use std::any::Any;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use undangle_reflect::Value;
use undangle_storage::{Error, HeldPanic, Result};

use super::{Arrival, Capture, Purpose, State};
use crate::schedule::{Entry, Kind, Stage};
use crate::world::{Runner, World};

pub(in crate::save) struct Systems;

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedSystems {
    /// In the order added. A checksum leaves out those of Rust that keep nothing.
    pub(in crate::save) list: Vec<SavedSystem>,
    /// The names of the set-up's Rust systems that play has removed or replaced.
    displaced: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedSystem {
    pub(in crate::save) name: String,
    /// Whether a set-up has given it its place, and not play. A checksum has false.
    has_setup_place: bool,
    has_started: bool,
    /// The number of its [state](crate::System::state).
    pub(in crate::save) state: Option<u32>,
}

impl State for Systems {
    const NAME: &str = "systems";
    /// `None` for a prefab, and for format 1.
    type Captured = Option<SavedSystems>;

    fn capture(capture: &mut Capture<'_>) -> Result<Self::Captured> {
        if capture.is_prefab() {
            return Ok(None);
        }
        let (schedule, mut list) = (&capture.world().schedule, Vec::new());
        let has_hints = capture.purpose != Purpose::Checksum;
        for entry in schedule.present().filter(|entry| entry.kind != Kind::Transient) {
            let name = entry.name.clone();
            if entry.kind == Kind::Play {
                capture.refused.insert(format!(
                    "the system {name:?}, which Rust has added in play: add it outside any tick or callback, or call \
                    `mark_system_transient`"
                ));
            }
            let state = entry.system.look(saved_state).transpose();
            let state = state.map_err(|error| about_state(&name, error))?.flatten();
            let state = state
                .map(|state| capture.payload(&(std::sync::Arc::new(state) as _), |error| error))
                .transpose()?;
            if has_hints || state.is_some() || entry.kind == Kind::Script {
                let has_setup_place = has_hints && entry.has_setup_place;
                let has_started = entry.stage == Stage::Ready;
                list.push(SavedSystem { name, has_setup_place, has_started, state });
            }
        }
        Ok(Some(SavedSystems { list, displaced: schedule.displaced() }))
    }

    /// Scripts' systems are there only once their extension has settled.
    fn install(_: &mut World, saved: Self::Captured, arrival: &mut Arrival) {
        if !arrival.is_prefab() {
            let (payloads, earlier_time) = (arrival.payloads.clone(), arrival.earlier_time);
            arrival.before_hooks.push(Box::new(move |world, panic| {
                let state = |number: u32| payloads.get(number as usize)?.downcast_ref();
                world.put_back_systems(saved, state, earlier_time, panic);
            }));
        }
    }
}

/// A copy of what a system keeps: its one state, or a list if it has several `Local`s.
fn saved_state(system: &mut Runner) -> Result<Option<Value>> {
    let mut parts: Vec<Value> =
        system.states().iter().map(|it| it.to_saved()).collect::<Result<_>>()?;
    Ok(if parts.len() > 1 { Some(Value::List(parts)) } else { parts.pop() })
}

/// Reads such a copy, and changes nothing.
fn read_state(system: &mut Runner, saved: &Value) -> Result<Vec<Box<dyn Any>>> {
    let own = system.states();
    let parts = match saved {
        _ if own.len() <= 1 => std::slice::from_ref(saved),
        Value::List(parts) if parts.len() == own.len() => parts,
        _ => {
            return Err(Error::invalid(
                "it was saved with another number of `Local`s; add a field to one of them instead, or \
                rename the system to start it afresh",
            ));
        }
    };
    own.iter().zip(parts).map(|(own, part)| own.read_saved(part)).collect()
}

fn about_state(system: &str, error: Error) -> Error {
    error.context(format_args!("the state of the system {system:?}"))
}

impl World {
    /// Runs the `init` of each Rust system that has started in a saved game. So it sets up what is
    /// not saved, and the save then replaces whatever else it has done.
    pub(in crate::save) fn start_systems_of(&mut self, saved: &Option<SavedSystems>) {
        for SavedSystem { name, .. } in
            saved.iter().flat_map(|it| &it.list).filter(|it| it.has_started)
        {
            let is_due = |entry: &mut Entry<_>| {
                entry.kind == Kind::Setup && entry.stage == Stage::AwaitsInit
            };
            if self.schedule.get_mut(name).is_some_and(is_due) {
                self.without_deferred_work(|world| {
                    world.schedule.position(name).map(|it| world.start_system(it))
                });
            }
        }
    }

    /// Fails unless the set-up's system of that name can take a saved state. It says whether there
    /// is such a system.
    pub(in crate::save) fn check_system_state(&self, name: &str, state: &Value) -> Result<bool> {
        let system = self.schedule.setup_system(name);
        let read = system.and_then(|it| it.look(|system| read_state(system, state))).transpose();
        Ok(read.map_err(|error| about_state(name, error))?.is_some_and(|parts| !parts.is_empty()))
    }

    fn put_back_systems<'a>(
        &mut self,
        saved: Option<SavedSystems>,
        state: impl Fn(u32) -> Option<&'a Value>,
        earlier_time: f64,
        panic: &mut HeldPanic,
    ) {
        if let Some(SavedSystems { list, displaced }) = &saved {
            self.schedule.set_displaced(displaced);
            self.schedule.arrange(list.iter().map(|it| (&*it.name, it.has_setup_place)));
        }
        let saved: FxHashMap<&str, &SavedSystem> =
            saved.iter().flat_map(|it| &it.list).map(|it| (&*it.name, it)).collect();
        let mut rewound = Vec::new();
        for entry in self.schedule.entries.iter_mut().filter(|entry| entry.stage != Stage::Removed)
        {
            let Some(saved) = saved.get(&*entry.name).filter(|_| entry.kind != Kind::Transient)
            else {
                note_unsaved(entry, earlier_time);
                continue;
            };
            entry.added_at_time = None;
            if !saved.has_started {
                entry.stage = Stage::AwaitsInit;
                rewound.extend(entry.init_code.take().filter(|code| code.is_hosts()));
            } else if entry.kind == Kind::Script {
                entry.stage = Stage::Ready;
            }
            if let Some(system) = entry.system()
                && let Some(Ok(read)) =
                    saved.state.and_then(&state).map(|it| read_state(system, it))
            {
                for (own, read) in system.states().into_iter().zip(read) {
                    panic.catch(|| own.replace(read));
                }
            }
        }
        self.schedule.changed = true;
        rewound.into_iter().for_each(|code| self.cancel_code(code, panic));
    }
}

/// Deals with a system that the save lacks. What a script's `init` has done has gone with the
/// state, so it runs again. Its timers count from when the system was added.
fn note_unsaved<S>(entry: &mut Entry<S>, earlier_time: f64) {
    if entry.kind == Kind::Script && entry.stage == Stage::Ready {
        (entry.stage, entry.added_at_time) = (Stage::AwaitsInit, Some(0.0));
    } else if entry.stage == Stage::AwaitsInit {
        entry.added_at_time.get_or_insert(earlier_time);
    }
}
