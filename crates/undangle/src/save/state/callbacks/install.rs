//! Adding saved callbacks to a world, and fitting those that stay to the game that has come.

use std::sync::Arc;

use undangle_storage::{EntitySet, Site};

use super::{Reason, SavedCallback, SavedCallbacks, SavedTrigger};
use crate::callbacks::{Moment, Origin, Record, Repeat, Source, Token, Trigger};
use crate::save::Saves;
use crate::save::state::Arrival;
use crate::scope::Scope;
use crate::side_table::TableBit;
use crate::world::{Action, Payload, Target, Task, Wake, World};

pub(super) fn all(world: &mut World, mut saved: SavedCallbacks, arrival: &mut Arrival) {
    if arrival.is_prefab() {
        saved.put_off(world.time() - saved.time);
    } else {
        fit_survivors(world, arrival);
    }
    let kept = arrival.tokens.take().unwrap_or_else(|| saved.own_tokens().collect());
    let has_owner = |world: &World, callback: &SavedCallback| {
        callback.owner.map_or(!arrival.is_prefab(), |owner| arrival.brings(world, owner))
    };
    let tokens = add(world, saved.list, &arrival.payloads, has_owner);
    for (kept, number) in kept {
        tokens
            .get(number as usize)
            .into_iter()
            .flatten()
            .for_each(|&now| world.callbacks.renew(kept, now));
    }
    arrival.afterwards.push(Box::new(|world, panic| {
        // Each failure is reported, and the other tasks must still start.
        for task in std::mem::take(&mut world.feature_mut::<Saves>().tasks_to_start) {
            _ = world.wake(task, Wake::Start, panic);
        }
    }));
}

impl SavedCallbacks {
    /// Has every timer come so many seconds later.
    pub(super) fn put_off(&mut self, seconds: f64) {
        for callback in &mut self.list {
            if let SavedTrigger::Timer { due, repeat } = &mut callback.trigger {
                *due = (*due + seconds).max(0.0);
                *repeat = repeat.map(|it| Repeat { start: it.start + seconds, ..it });
            }
        }
    }
}

/// Adds those of the callbacks that have an owner, and returns each one's token.
pub(super) fn add(
    world: &mut World,
    list: Vec<SavedCallback>,
    payloads: &[Arc<dyn Payload>],
    has_owner: impl Fn(&World, &SavedCallback) -> bool,
) -> Vec<Option<Token>> {
    let have_started: Vec<bool> = list.iter().map(|callback| callback.script.is_some()).collect();
    let mut tokens = Vec::with_capacity(list.len());
    for callback in list {
        tokens.push(match callback.wakes {
            _ if !has_owner(world, &callback) => None,
            Some((task, reason)) => {
                let task = tokens.get(task as usize).copied().flatten();
                task.and_then(|task| add_wait(world, task, callback.trigger, reason))
            }
            None => add_one(world, callback, payloads),
        });
    }
    for (token, _) in tokens.iter_mut().zip(have_started).filter(|(_, has_started)| *has_started) {
        if let Some(stranded) = token.take_if(|&mut it| waits_for_nothing(world, it)) {
            world.callbacks.end(stranded);
        }
    }
    tokens
}

/// Whether a callback is a task without a wait. One that has started could never go on, and
/// only a damaged save has it.
fn waits_for_nothing(world: &mut World, token: Token) -> bool {
    world.task_record(token).is_some_and(|(_, waits, _)| *waits == [None, None])
}

/// Adds a callback that is no task's wait. Its handler may be unknown: it is kept and saved again
/// all the same, and fails when it is called.
fn add_one(
    world: &mut World,
    callback: SavedCallback,
    payloads: &[Arc<dyn Payload>],
) -> Option<Token> {
    let SavedCallback { owner, trigger, handler, script, data, code_after, site, own_site, .. } =
        callback;
    let [script, data] = [script, data].map(|number| payloads.get(number? as usize).cloned());
    let (file, line) = site.unwrap_or_default();
    let origin = Origin {
        owner: owner.map_or(Scope::World, Scope::Entity),
        site: own_site.unwrap_or_else(|| Site::script(&file, line)),
        code: None,
        is_paused: owner.is_some_and(|it| !world.is_alive(it)),
    };
    let has_started = script.is_some();
    let is_task = matches!(trigger, SavedTrigger::Task);
    let target = script.clone().map(Target::Script);
    let action = match is_task {
        true if has_started || handler.is_some() => {
            Action::Task(Box::new(Task::new(script, handler.map(|it| (it, data)))))
        }
        true => return None,
        false => Action::Call(target.or(handler.map(Target::Handler))?, data),
    };
    let token = add_record(world, origin, trigger, action)?;
    world.callbacks.move_before_code(token, code_after);
    if is_task && !has_started {
        world.feature_mut::<Saves>().tasks_to_start.push(token);
    }
    Some(token)
}

/// Adds a record that wakes a task. If what that waits on is dead, it is told so in the next tick.
fn add_wait(
    world: &mut World,
    task: Token,
    trigger: SavedTrigger,
    reason: Reason,
) -> Option<Token> {
    let (origin, ..) = world.task_record(task)?;
    let (place, trigger) = match trigger {
        SavedTrigger::Listener { source: Some(source), .. }
            if !world.lookup().may_yet_live(source) =>
        {
            (0, SavedTrigger::Timer { due: 0.0, repeat: None })
        }
        SavedTrigger::Listener { .. } => (0, trigger),
        SavedTrigger::Timer { repeat: None, .. } => (1, trigger),
        _ => return None,
    };
    let token = add_record(world, origin, trigger, Action::Wake(task, reason.wake()))?;
    let earlier = world.task_record(task)?.1[place].replace(token);
    world.callbacks.end_waits([earlier, None]);
    Some(token)
}

/// Adds a record, unless its source is dead or its component is unknown.
fn add_record(
    world: &mut World,
    origin: Origin,
    trigger: SavedTrigger,
    action: Action,
) -> Option<Token> {
    let source = if let SavedTrigger::Listener { source, .. } = trigger { source } else { None };
    if source.is_some_and(|it| !world.lookup().may_yet_live(it)) {
        return None;
    }
    origin
        .owner
        .entity()
        .into_iter()
        .chain(source)
        .for_each(|entity| world.marks.set(entity, TableBit::CALLBACKS));
    let callbacks = &mut world.callbacks;
    Some(match trigger {
        SavedTrigger::Timer { due, repeat } => callbacks.add_timer(origin, due, repeat, || action),
        SavedTrigger::Listener { event, source } => callbacks.add_listener(
            origin,
            Source::One(source.map_or(Scope::World, Scope::Entity)),
            event,
            action,
        ),
        SavedTrigger::ListenerOnAny { event } => {
            callbacks.add_listener(origin, Source::AnyEntity, event, action)
        }
        SavedTrigger::Hook { component, on_add } => {
            let component = world.meta.registry.lookup(&component).ok().flatten()?;
            callbacks.add_hook(
                origin,
                component,
                if on_add { Moment::Add } else { Moment::Remove },
                action,
            )
        }
        SavedTrigger::Task => callbacks.add(origin, Trigger::Task(Box::default()), || action),
    })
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
