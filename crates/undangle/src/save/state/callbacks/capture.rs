//! Describing a world's callbacks, and saying which of them would not come back as they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use undangle_storage::{Error, Result};

use super::{Reason, SavedCallback, SavedCallbacks, SavedTrigger};
use crate::callbacks::{Moment, Record, Timer, Token, Trigger};
use crate::code::Code;
use crate::save::state::{Capture, Purpose};
use crate::world::{Action, Payload, World};

const RUST_CLOSURE: &str = "which runs a closure: give it a name with `define_handler` or `define_task`, or \
    call `mark_callback_transient`";

pub(super) fn all(capture: &mut Capture<'_>) -> Result<SavedCallbacks> {
    let (world, purpose) = (capture.world(), capture.purpose);
    let has_hints = purpose != Purpose::Checksum;
    let code_after = if has_hints { world.callbacks.code_after() } else { FxHashMap::default() };
    let (mut list, mut numbers, mut left_out) = (Vec::new(), FxHashMap::default(), BTreeMap::new());
    for (token, record) in records(capture) {
        let (site, noun) = (record.site, trigger_of(world, &record.trigger).noun());
        if let Some(fault) = fault(record, purpose) {
            *left_out.entry((site.file(), site.line(), noun, fault)).or_insert(0) += 1;
        }
        // Each copy of a prefab starts a named task over.
        let goes_on = purpose != Purpose::Prefab || record.action.handler().is_none();
        let blame = move |error: Error| error.context(format_args!("the {noun} from {site}"));
        let described = describe(world, record, &list, &numbers, goes_on, |payload, is_data| {
            capture.payload(payload, move |error| {
                blame(if is_data { error.in_field("data") } else { error })
            })
        });
        let Some(mut callback) = described? else { continue };
        callback.code_after = code_after.get(&token).copied().unwrap_or(0);
        callback.site = matches!(purpose, Purpose::Save | Purpose::Prefab)
            .then(|| (site.file().to_owned(), site.line()));
        numbers.insert(token, list.len() as u32);
        list.push(callback);
    }

    for ((file, line, noun, fault), count) in left_out {
        let what = if count == 1 { format!("a {noun}") } else { format!("{count} {noun}s") };
        match format!("{what} from {file}:{line}, {fault}") {
            line if fault == RUST_CLOSURE => {
                capture.refused.insert(line);
            }
            line => capture.skipped.push(line),
        }
    }
    let kept = kept_tokens(world, &list, &numbers);
    let hints = kept.iter().filter(|_| matches!(purpose, Purpose::Save | Purpose::Snapshot));
    let tokens = hints.map(|&(token, number)| (token.serial, token.position, number)).collect();
    numbers.extend(kept);
    capture.collector.number_callbacks(&numbers);
    Ok(SavedCallbacks { time: world.time(), list, tokens })
}

/// The tokens that the game may hold for the listed callbacks. That of one which has been brought
/// back is unknown to it.
fn kept_tokens(
    world: &World,
    list: &[SavedCallback],
    numbers: &FxHashMap<Token, u32>,
) -> Vec<(Token, u32)> {
    let renewals =
        world.callbacks.renewals().filter_map(|(kept, now)| Some((kept, *numbers.get(&now)?)));
    let mut kept: Vec<(Token, u32)> = renewals.collect();
    let mut is_known: Vec<bool> = list.iter().map(|callback| callback.wakes.is_some()).collect();
    kept.iter().for_each(|&(_, number)| is_known[number as usize] = true);
    kept.extend(
        numbers
            .iter()
            .map(|(&token, &number)| (token, number))
            .filter(|it| !is_known[it.1 as usize]),
    );
    kept.sort_unstable_by_key(|(token, _)| token.serial);
    kept
}

/// Describes a record that is state, and can be. `earlier` are those described so far, by
/// `numbers`. `take` numbers a payload, and is told whether that is data.
pub(super) fn describe(
    world: &World,
    record: &Record<Action>,
    earlier: &[SavedCallback],
    numbers: &FxHashMap<Token, u32>,
    goes_on: bool,
    mut take: impl FnMut(&Arc<dyn Payload>, bool) -> Result<u32>,
) -> Result<Option<SavedCallback>> {
    let mut callback =
        SavedCallback::new(record.owner.entity(), trigger_of(world, &record.trigger));
    callback.own_site = Some(record.site);
    if let Action::Wake(task, wake) = record.action {
        let task = numbers.get(&task).filter(|&&task| earlier[task as usize].script.is_some());
        return Ok(
            task.map(|&task| SavedCallback { wakes: Some((task, Reason::of(wake))), ..callback })
        );
    }
    let script = record.action.script().filter(|_| goes_on);
    callback.handler = record.action.handler().cloned();
    if record.code.is_some() || script.is_none() && callback.handler.is_none() {
        return Ok(None);
    }
    callback.script = script.map(|script| take(&script, false)).transpose()?;
    callback.data = record.action.data().map(|data| take(data, true)).transpose()?;
    Ok(Some(callback))
}

fn trigger_of(world: &World, trigger: &Trigger) -> SavedTrigger {
    match trigger {
        Trigger::Timer(Timer { due, repeat, .. }) => {
            SavedTrigger::Timer { due: *due, repeat: repeat.as_deref().copied() }
        }
        Trigger::Listener(listener) => match listener.source.scope() {
            Some(source) => {
                SavedTrigger::Listener { event: listener.event.clone(), source: source.entity() }
            }
            None => SavedTrigger::ListenerOnAny { event: listener.event.clone() },
        },
        Trigger::Hook(component, moment) => SavedTrigger::Hook {
            component: world.component_name(*component),
            on_add: *moment == Moment::Add,
        },
        Trigger::Task(_) => SavedTrigger::Task,
    }
}

/// The records of what is being captured, in the order made.
fn records<'w>(capture: &Capture<'w>) -> Vec<(Token, &'w Record<Action>)> {
    let callbacks = &capture.world().callbacks;
    let owned = || capture.entities().iter().flat_map(|&entity| callbacks.owned_by(entity));
    let mut records: Vec<_> = match capture.is_prefab() {
        true => owned().filter_map(|token| Some((token, callbacks.records.get(token)?))).collect(),
        false => callbacks.records.iter().collect(),
    };
    records.sort_unstable_by_key(|(token, _)| token.serial);
    records
}

/// Why a callback would not come back as it is, if there is a reason to say.
fn fault(record: &Record<Action>, purpose: Purpose) -> Option<&'static str> {
    let is_task = matches!(record.trigger, Trigger::Task(_));
    let has_progress =
        is_task || matches!(record.trigger, Trigger::Timer(Timer { repeat: None, .. }));
    match (record.code, record.action.handler()) {
        _ if record.action.is_wait() || record.action.script().is_some() => None,
        (None, None) if is_task && record.site.is_script() => Some("which is running"),
        (None, None) => Some(RUST_CLOSURE),
        _ if purpose != Purpose::Snapshot => None,
        (None, Some(_)) => is_task.then_some("which starts over"),
        (Some(code), _) => (has_progress && code != Code::TRANSIENT)
            .then_some("which is code, and does not go back"),
    }
}
