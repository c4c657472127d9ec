//! Named timers, listeners and tasks, and what becomes of the others at a restore.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use undangle_reflect::encoding::damaged;
use undangle_storage::{Entity, EntitySet, Error, Result, Site};

use super::{Arrival, Capture, Purpose, State};
use crate::callbacks::{Origin, Record, Repeat, Source, Timer, Token, Trigger};
use crate::code::Code;
use crate::scope::Scope;
use crate::side_table::TableBit;
use crate::world::{Action, Target, Task, Wake, World};

pub(in crate::save) struct Callbacks;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::save) struct SavedCallbacks {
    /// When they were captured, which a prefab's timers count from.
    pub(in crate::save) time: f64,
    /// In the order made.
    pub(in crate::save) list: Vec<SavedCallback>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::save) struct SavedCallback {
    /// `None` for the world.
    pub(in crate::save) owner: Option<Entity>,
    pub(in crate::save) handler: Arc<str>,
    pub(in crate::save) trigger: SavedTrigger,
    /// The number of its data, unless it has none.
    pub(in crate::save) data: Option<u32>,
    /// The file and the line that made it. A checksum has none, and a snapshot has `original`.
    pub(in crate::save) site: Option<(String, u32)>,
    /// In a snapshot: the token that it was first made under, and its site.
    #[serde(skip)]
    pub(in crate::save) original: Option<(Token, Site)>,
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
    Task,
}

impl SavedTrigger {
    /// The trigger of a record that is no hook.
    fn of(trigger: &Trigger) -> Self {
        match trigger {
            Trigger::Timer(Timer { due, repeat, .. }) => {
                Self::Timer { due: *due, repeat: repeat.as_deref().copied() }
            }
            Trigger::Listener(listener) => match listener.source.scope() {
                Some(source) => {
                    Self::Listener { event: listener.event.clone(), source: source.entity() }
                }
                None => Self::ListenerOnAny { event: listener.event.clone() },
            },
            Trigger::Task(_) | Trigger::Hook(..) => Self::Task,
        }
    }

    pub(in crate::save) fn noun(&self) -> &'static str {
        match self {
            Self::Timer { .. } => "timer",
            Self::Listener { .. } | Self::ListenerOnAny { .. } => "listener",
            Self::Task => "task",
        }
    }
}

impl State for Callbacks {
    const NAME: &str = "callbacks";
    type Captured = SavedCallbacks;

    fn capture(capture: &mut Capture<'_>) -> Result<SavedCallbacks> {
        let (world, purpose) = (capture.world(), capture.purpose);
        let first_tokens: FxHashMap<Token, Token> =
            world.callbacks.renewed.iter().map(|(&first, &now)| (now, first)).collect();
        let (mut list, mut left_out) = (Vec::new(), BTreeMap::new());
        for (token, record) in records(capture) {
            let (trigger, site) = (SavedTrigger::of(&record.trigger), record.site);
            let noun = trigger.noun();
            if let Some(fault) = fault(record, purpose) {
                *left_out.entry((site.file(), site.line(), noun, fault)).or_insert(0) += 1;
            }
            let Some(handler) = record.action.handler().filter(|_| record.code.is_none()) else {
                continue;
            };
            let blame = move |error: Error| {
                error.in_field("data").context(format_args!("the {noun} from {site}"))
            };
            list.push(SavedCallback {
                owner: record.owner.entity(),
                handler: handler.clone(),
                trigger,
                data: record.action.data().map(|data| capture.payload(data, blame)).transpose()?,
                site: matches!(purpose, Purpose::Save | Purpose::Prefab)
                    .then(|| (site.file().to_owned(), site.line())),
                original: Some((first_tokens.get(&token).copied().unwrap_or(token), site)),
            });
        }
        for ((file, line, noun, fault), count) in left_out {
            let what = if count == 1 { format!("a {noun}") } else { format!("{count} {noun}s") };
            match format!("{what} from {file}:{line}, {fault}") {
                line if fault == RUST_CLOSURE => _ = capture.refused.insert(line),
                line => capture.skipped.push(line),
            }
        }
        Ok(SavedCallbacks { time: world.time(), list })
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
        let delay = if arrival.is_prefab() { world.time() - saved.time } else { 0.0 };
        if !arrival.is_prefab() {
            fit_survivors(world, arrival);
        }
        let mut tasks = Vec::new();
        for callback in saved.list {
            let (first, is_task) =
                (callback.original, matches!(callback.trigger, SavedTrigger::Task));
            let Some(token) = add(world, callback, delay, arrival) else { continue };
            world.callbacks.renewed.extend(first.map(|(first, _)| (first, token)));
            tasks.extend(is_task.then_some(token));
        }
        arrival.afterwards.push(Box::new(move |world, panic| {
            // Each failure is reported, and the other tasks must still start.
            tasks.into_iter().for_each(|task| _ = world.wake(task, Wake::Start, panic));
        }));
    }
}

const RUST_CLOSURE: &str = "which runs a closure: give it a name with `define_handler` or `define_task`, or \
    call `mark_callback_transient`";

/// The timers, listeners and tasks of what is being captured, in the order made.
fn records<'w>(capture: &Capture<'w>) -> Vec<(Token, &'w Record<Action>)> {
    let callbacks = &capture.world().callbacks;
    let owned = || capture.entities().iter().flat_map(|&entity| callbacks.owned_by(entity));
    let mut records: Vec<_> = match capture.is_prefab() {
        true => owned().filter_map(|token| Some((token, callbacks.records.get(token)?))).collect(),
        false => callbacks.records.iter().collect(),
    };
    records.retain(|(_, it)| !it.action.is_wait() && !matches!(it.trigger, Trigger::Hook(..)));
    records.sort_unstable_by_key(|(token, _)| token.serial);
    records
}

/// Why a callback would not come back as it is, if there is a reason to say.
fn fault(record: &Record<Action>, purpose: Purpose) -> Option<&'static str> {
    let has_progress =
        matches!(record.trigger, Trigger::Task(_) | Trigger::Timer(Timer { repeat: None, .. }));
    match (record.code, record.action.handler()) {
        (None, None) if record.site.is_script() => {
            Some("with a function in place of a handler's name")
        }
        (None, None) => Some(RUST_CLOSURE),
        _ if purpose != Purpose::Snapshot => None,
        (None, Some(_)) => {
            matches!(record.trigger, Trigger::Task(_)).then_some("which starts over")
        }
        (Some(code), _) => (has_progress && code != Code::TRANSIENT)
            .then_some("which is code, and does not go back"),
    }
}

/// Fits the callbacks that are code, or transient, to the entities and the time that have come. Those
/// whose owner or source has gone end, and a task that has waited on such a source is told afterwards.
fn fit_survivors(world: &mut World, arrival: &mut Arrival) {
    world.follow_clock_jump(arrival.earlier_time, &mut arrival.panic);
    let ends = |(token, record): (Token, &Record<Action>)| {
        let source = match &record.trigger {
            Trigger::Listener(listener) => listener.source.scope().and_then(Scope::entity),
            _ => None,
        };
        (token, record.owner.entity(), source)
    };
    let mut survivors: Vec<_> = world.callbacks.records.iter().map(ends).collect();
    survivors.sort_unstable_by_key(|(token, ..)| token.serial);
    let mut owners = EntitySet::new();
    for (token, owner, source) in survivors {
        if owner.is_none_or(|it| world.storage.exists(it))
            && source.is_none_or(|it| world.lookup().may_yet_live(it))
        {
            owner
                .into_iter()
                .chain(source)
                .for_each(|entity| world.marks.set(entity, TableBit::CALLBACKS));
            owners.extend(owner);
        } else {
            world.callbacks.end_later(token);
        }
    }
    for owner in owners {
        world.callbacks.set_paused(owner, world.is_alive(owner).then_some(0.0));
    }
    let orphans = std::mem::take(&mut world.callbacks.ended);
    arrival.afterwards.push(Box::new(move |world, panic| {
        world.callbacks.ended.extend(orphans);
        world.dispose_of_ended_callbacks(true, panic);
    }));
}

/// Adds a callback, with its timer put off by `delay`, unless its owner is not arriving or its source is
/// dead. Its handler may be unknown: it is kept and saved again all the same, and fails when it is called.
fn add(world: &mut World, callback: SavedCallback, delay: f64, arrival: &Arrival) -> Option<Token> {
    let SavedCallback { owner, handler, trigger, data, site, original } = callback;
    let source = match trigger {
        SavedTrigger::Listener { source, .. } => source,
        _ => None,
    };
    let has_owner = owner.map_or(!arrival.is_prefab(), |it| arrival.brings(world, it));
    if !has_owner || source.is_some_and(|it| !world.lookup().may_yet_live(it)) {
        return None;
    }
    owner.into_iter().chain(source).for_each(|entity| world.marks.set(entity, TableBit::CALLBACKS));
    let (file, line) = site.unwrap_or_default();
    let origin = Origin {
        owner: owner.map_or(Scope::World, Scope::Entity),
        site: original.map_or_else(|| Site::script(&file, line), |(_, site)| site),
        code: None,
        is_paused: owner.is_some_and(|it| !world.is_alive(it)),
    };
    let (callbacks, data) = (&mut world.callbacks, data.and_then(|number| arrival.payload(number)));
    let call = |data| Action::Call(Target::Handler(handler.clone()), data);
    Some(match trigger {
        SavedTrigger::Timer { due, repeat } => {
            let repeat = repeat.map(|it| Repeat { start: it.start + delay, ..it });
            callbacks.add_timer(origin, (due + delay).max(0.0), repeat, || call(data))
        }
        SavedTrigger::Listener { event, source } => callbacks.add_listener(
            origin,
            Source::One(source.map_or(Scope::World, Scope::Entity)),
            event,
            call(None),
        ),
        SavedTrigger::ListenerOnAny { event } => {
            callbacks.add_listener(origin, Source::AnyEntity, event, call(None))
        }
        SavedTrigger::Task => {
            let task = Box::new(Task::named(origin.owner, handler, data));
            callbacks.add(origin, Trigger::Task(Box::default()), || Action::Task(task))
        }
    })
}
