//! What has failed: the world's reports, and the errors that only the host has seen.

use serde::Serialize;
use undangle::{Entity, Error, World};

use crate::text::clip;

/// The most different errors of the host that are kept. The oldest goes first.
const MOST_KEPT: usize = 1000;

/// A failure and its repeats, as the page shows them.
#[derive(Clone, Serialize)]
pub(crate) struct Failure {
    message: String,
    traceback: Option<String>,
    tick: u64,
    count: u64,
}

impl Failure {
    fn new(error: &Error, tick: u64, count: u64) -> Self {
        let (whole, traceback) = (error.to_string(), error.traceback());
        let message = traceback.and_then(|it| whole.strip_suffix(it)).unwrap_or(&whole);
        Self { message: clip(message.trim_end()), traceback: traceback.map(clip), tick, count }
    }

    /// Finds the entities that its message names, as `entity 3v1` or as `entity "orc" (3v1)`.
    ///
    /// It reads the text, since an error that has passed through a script is nothing else.
    pub(crate) fn entities(&self, world: &World) -> Vec<Entity> {
        let is_of_world =
            |it: Entity| it.index() < world.slot_count() || world.obituary(it).is_some();
        let mut entities = Vec::new();
        for lead in ["entity ", "\" ("] {
            for entity in self.message.split(lead).skip(1).filter_map(leading_handle) {
                if is_of_world(entity) && !entities.contains(&entity) {
                    entities.push(entity);
                }
            }
        }
        entities
    }
}

/// Reads the handle that a text begins with, if it does.
fn leading_handle(text: &str) -> Option<Entity> {
    let word = text.split(|it: char| !it.is_ascii_alphanumeric()).next()?;
    let (slot, serial) = word.split_once('v')?;
    Entity::from_parts(slot.parse().ok()?, serial.parse().ok()?)
}

/// Lists the host's errors among the world's reports.
#[derive(Default)]
pub(crate) struct Failures {
    /// The oldest first, each with the number of the world's reports that came before it.
    of_host: Vec<(usize, Failure)>,
}

impl Failures {
    /// Records an error of the host. A repeat is only counted.
    pub(crate) fn add(&mut self, world: &World, error: &Error) {
        let new = Failure::new(error, world.tick(), 1);
        if let Some((_, old)) = self.of_host.iter_mut().find(|(_, it)| it.message == new.message) {
            old.count += 1;
            return;
        }
        if self.of_host.len() == MOST_KEPT {
            self.of_host.remove(0);
        }
        self.of_host.push((world.report_history().len(), new));
    }

    /// Counts the different failures.
    pub(crate) fn count(&self, world: &World) -> usize {
        self.of_host.len() + world.report_history().len()
    }

    /// Lists every failure, the newest first.
    pub(crate) fn newest_first(&self, world: &World) -> Vec<Failure> {
        let reports = world.report_history().map(|it| Failure::new(&it.error, it.tick, it.count));
        let mut all: Vec<_> = self.of_host.iter().cloned().chain(reports.enumerate()).collect();
        all.sort_by_key(|&(earlier_reports, _)| earlier_reports);
        all.into_iter().rev().map(|(_, failure)| failure).collect()
    }
}
