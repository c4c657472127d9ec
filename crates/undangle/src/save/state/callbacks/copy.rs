//! What an extension needs in order to merge the callbacks that its code makes with those of a game
//! in progress.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{SavedCallbacks, SavedTrigger, capture, install};
use crate::callbacks::{TOLERANCE, Token, Trigger};
use crate::save::Saves;
use crate::world::{Payload, World};

/// One callback as it was at some moment, with the very values that it held; see [`World::copy_callback`].
pub struct CallbackCopy {
    /// The callback and, for a task, its waits.
    saved: SavedCallbacks,
    payloads: Vec<Arc<dyn Payload>>,
}

/// What becomes of a copied timer when it is added later than it was copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lateness {
    /// The timer waits as long as it had to wait then.
    PutOff,
    /// The timer is due when it was, and fires at once if that has passed.
    Fire,
    /// The timer is due when it was, and is not added if that has passed.
    Drop,
}

impl CallbackCopy {
    /// Whether the world owns it.
    pub fn is_worlds(&self) -> bool {
        self.saved.list[0].owner.is_none()
    }

    /// What it is, such as `every`, `on hit` or `on_add Health`.
    pub fn kind(&self) -> String {
        match &self.saved.list[0].trigger {
            SavedTrigger::Timer { repeat: None, .. } => "after".to_owned(),
            SavedTrigger::Timer { .. } => "every".to_owned(),
            SavedTrigger::Listener { event, .. } => format!("on {event}"),
            SavedTrigger::ListenerOnAny { event } => format!("on_any {event}"),
            SavedTrigger::Hook { component, on_add: true } => format!("on_add {component}"),
            SavedTrigger::Hook { component, .. } => format!("on_remove {component}"),
            SavedTrigger::Task => "task".to_owned(),
        }
    }

    /// A timer's period, or its delay; 0 for any other callback.
    pub fn seconds(&self) -> f64 {
        match self.saved.list[0].trigger {
            SavedTrigger::Timer { due, repeat } => {
                repeat.map_or(due - self.saved.time, |it| it.period)
            }
            _ => 0.0,
        }
    }

    /// The name of what it runs.
    pub fn handler(&self) -> Option<&str> {
        self.saved.list[0].handler.as_deref()
    }

    /// The extension's value that it runs.
    pub fn script(&self) -> Option<&dyn Payload> {
        Some(&*self.payloads[self.saved.list[0].script? as usize])
    }

    /// The copied callback's data, if it has any.
    pub fn data(&self) -> Option<&dyn Payload> {
        Some(&*self.payloads[self.saved.list[0].data? as usize])
    }
}

/// # Merging callbacks
impl World {
    /// Copies a callback that is active, and is part of the game's state.
    pub fn copy_callback(&self, token: Token) -> Option<CallbackCopy> {
        let (token, records) = (self.callbacks.current(token), &self.callbacks.records);
        let waits = if let Trigger::Task(waits) = &records.get(token)?.trigger {
            **waits
        } else {
            [None, None]
        };
        let mut list = Vec::new();
        let mut payloads = Vec::new();
        let numbers = FxHashMap::from_iter([(token, 0)]);
        for record in
            [token].into_iter().chain(waits.into_iter().flatten()).filter_map(|it| records.get(it))
        {
            let described = capture::describe(self, record, &list, &numbers, true, |payload, _| {
                payloads.push(payload.clone());
                Ok(payloads.len() as u32 - 1)
            });
            match described.ok().flatten() {
                None if list.is_empty() => return None,
                callback => list.extend(callback),
            }
        }
        Some(CallbackCopy {
            saved: SavedCallbacks { time: self.time(), list, tokens: Vec::new() },
            payloads,
        })
    }

    /// Adds a copied callback that the world owns, and returns its token. A timer that repeats
    /// keeps its phase unless it is put off, and a task's wait always is.
    pub fn add_callback_copy(&mut self, copy: &CallbackCopy, lateness: Lateness) -> Option<Token> {
        let (mut saved, now) = (copy.saved.clone(), self.time());
        match &mut saved.list[0].trigger {
            SavedTrigger::Timer { due, repeat }
                if lateness != Lateness::PutOff && *due <= now + TOLERANCE && now > saved.time =>
            {
                match repeat {
                    Some(repeat) => *due = repeat.skip_to(now),
                    None if lateness == Lateness::Drop => return None,
                    None => {}
                }
            }
            SavedTrigger::Timer { .. } if lateness != Lateness::PutOff => {}
            _ => saved.put_off(now - saved.time),
        }
        install::add(self, saved.list, &copy.payloads, |_, callback| callback.owner.is_none())[0]
    }

    /// Has `other` name the callback that `token` names, from now on.
    pub fn alias_token(&mut self, token: Token, other: Token) {
        let now = self.callbacks.current(token);
        [token, other].into_iter().for_each(|kept| self.callbacks.renew(kept, now));
    }

    /// Has a task start over, once the restore in progress has run its hooks.
    pub fn restart_task(&mut self, token: Token) {
        let token = self.callbacks.current(token);
        self.rewind_task(token);
        self.feature_mut::<Saves>().tasks_to_start.push(token);
    }

    /// The scripts and the data of all callbacks, the transient ones too, each with its callback's token.
    pub fn callback_payloads(&self) -> impl Iterator<Item = (Token, Arc<dyn Payload>)> {
        self.callbacks.records.iter().flat_map(|(token, record)| {
            record.action.payloads().map(move |payload| (token, payload))
        })
    }
}
