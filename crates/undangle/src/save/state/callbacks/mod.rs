//! Timers, listeners, tasks and scripts' hooks, as far as they are state.

mod capture;
mod copy;
mod install;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use undangle_reflect::encoding::damaged;
use undangle_storage::{Entity, Result, Site};

pub use self::copy::{CallbackCopy, Lateness};
use super::{Arrival, Capture, State};
use crate::callbacks::{Repeat, Token};
use crate::world::{Wake, World};

pub(in crate::save) struct Callbacks;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct SavedCallbacks {
    /// When they were captured, which a prefab's timers count from.
    pub(in crate::save) time: f64,
    /// In the order made. A callback's position is its number.
    pub(in crate::save) list: Vec<SavedCallback>,
    /// The tokens that the game knows them by, which mean something only to the world that gave
    /// them: the two parts of each, and its callback's number. A checksum has none.
    pub(in crate::save) tokens: Vec<(u64, u32, u32)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedCallback {
    /// `None` for the world.
    pub(in crate::save) owner: Option<Entity>,
    pub(in crate::save) trigger: SavedTrigger,
    pub(in crate::save) handler: Option<Arc<str>>,
    /// The number of the extension's value that it runs. A named task that lacks one starts over.
    pub(in crate::save) script: Option<u32>,
    /// The number of its data.
    pub(in crate::save) data: Option<u32>,
    /// If it is one of a task's waits: that one's number, and what it is told unless an event comes.
    pub(in crate::save) wakes: Option<(u32, Reason)>,
    /// How many listeners or hooks that are code are called after it. A checksum has 0.
    pub(in crate::save) code_after: u32,
    /// The file and the line that made it. A checksum has none, and a snapshot has `own_site`.
    pub(in crate::save) site: Option<(String, u32)>,
    #[serde(skip)]
    pub(in crate::save) own_site: Option<Site>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) enum SavedTrigger {
    Timer {
        due: f64,
        repeat: Option<Repeat>,
    },
    /// A listener on an entity or, with `None`, on the world.
    Listener {
        event: Arc<str>,
        source: Option<Entity>,
    },
    ListenerOnAny {
        event: Arc<str>,
    },
    Hook {
        component: String,
        on_add: bool,
    },
    Task,
}

/// A [`Wake`] without data.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::save) enum Reason {
    Start,
    Elapsed,
    Dead,
    Timeout,
}

impl Reason {
    fn of(wake: Wake<'_>) -> Self {
        match wake {
            Wake::Start => Self::Start,
            Wake::Elapsed => Self::Elapsed,
            Wake::Timeout => Self::Timeout,
            Wake::Dead | Wake::Event(_) => Self::Dead,
        }
    }

    fn wake(self) -> Wake<'static> {
        match self {
            Self::Start => Wake::Start,
            Self::Elapsed => Wake::Elapsed,
            Self::Dead => Wake::Dead,
            Self::Timeout => Wake::Timeout,
        }
    }
}

impl SavedTrigger {
    pub(in crate::save) fn noun(&self) -> &'static str {
        match self {
            Self::Timer { .. } => "timer",
            Self::Listener { .. } | Self::ListenerOnAny { .. } => "listener",
            Self::Hook { .. } => "hook",
            Self::Task => "task",
        }
    }
}

impl SavedCallback {
    /// One that runs nothing yet.
    pub(in crate::save) fn new(owner: Option<Entity>, trigger: SavedTrigger) -> Self {
        let (handler, script, data, wakes, site, own_site) = Default::default();
        Self { owner, trigger, handler, script, data, wakes, code_after: 0, site, own_site }
    }

    /// What it is called in a path, such as `timer "explode"` or `task from main.lua:3`.
    pub(in crate::save) fn label(&self) -> String {
        match (&self.handler, &self.site) {
            (Some(handler), _) => format!("{} {handler:?}", self.trigger.noun()),
            (None, Some((file, line))) => format!("{} from {file}:{line}", self.trigger.noun()),
            (None, None) => self.trigger.noun().to_owned(),
        }
    }
}

impl SavedCallbacks {
    /// The tokens, each with its callback's number.
    pub(in crate::save) fn own_tokens(&self) -> impl Iterator<Item = (Token, u32)> {
        self.tokens.iter().map(|&(serial, position, number)| (Token { serial, position }, number))
    }
}

impl State for Callbacks {
    const NAME: &str = "callbacks";
    type Captured = SavedCallbacks;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedCallbacks> {
        capture::all(capture)
    }

    fn prepare(saved: &SavedCallbacks) -> Result<()> {
        let is_time = |time: f64| time.is_sign_positive() && !time.is_nan();
        let is_sound = |callback: &SavedCallback| match callback.trigger {
            SavedTrigger::Timer { due, repeat } => {
                is_time(due) && repeat.is_none_or(Repeat::is_sound)
            }
            _ => true,
        };
        match is_time(saved.time) && saved.time.is_finite() && saved.list.iter().all(is_sound) {
            true => Ok(()),
            false => Err(damaged("a timer is impossible")),
        }
    }

    fn install(world: &mut World, saved: SavedCallbacks, arrival: &mut Arrival) {
        install::all(world, saved, arrival);
    }
}
