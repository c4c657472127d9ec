//! What a top level or a module has taken from outside, and has given to the world, while it ran.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use undangle::save::SavedTime;
use undangle::{Rng, Token};

use crate::hash;

/// Something that differs from run to run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reading {
    /// The world's clock and generator, as the run began.
    Start(SavedTime),
    /// The same after `math.randomseed()`.
    Seed(SavedTime),
    Time(i64),
    Clock(f64),
    /// The names from `world:saves`, by which a top level may choose between a new game and an old one.
    Saves(Vec<String>),
}

impl Reading {
    /// Whether it is a list of saves, and so neither chance nor the clock.
    pub(crate) fn is_of_saves(&self) -> bool {
        matches!(self, Self::Saves(_))
    }
}

/// One run so far.
#[derive(Default)]
pub(crate) struct Recording {
    /// The hash of each script and each file of data, by its name.
    pub(crate) inputs: BTreeMap<String, u64>,
    pub(crate) readings: Vec<Reading>,
    pub(crate) callbacks: Vec<Token>,
    /// How many ticks the world had run when it began.
    pub(crate) ticks_run: u64,
    /// The generator as it began, or as a restore has left it.
    pub(crate) generator: Option<Rng>,
    /// Whether it has used the generator. This is known once it has ended, or restores.
    pub(crate) has_drawn: bool,
}

impl Recording {
    /// Notes whether it has used the world's generator so far.
    pub(crate) fn note_draws(&mut self, generator: &Rng) {
        self.has_drawn |= self.generator.as_ref() != Some(generator);
    }
}

/// Adds the hash of one input. Several texts that the host gives may have one name.
pub(crate) fn add_input(inputs: &mut BTreeMap<String, u64>, name: &str, content: u64) {
    inputs
        .entry(name.to_owned())
        .and_modify(|all| *all = hash::of_number(*all, content))
        .or_insert(content);
}

#[derive(Default)]
pub(crate) struct Recorder {
    /// `None` in play.
    pub(crate) recording: RefCell<Option<Recording>>,
    /// The readings of a saved game, which are to be given in place of new ones.
    pub(crate) planned: RefCell<VecDeque<Reading>>,
}

impl Recorder {
    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.recording.borrow().is_some()
    }

    /// Changes the recording, if there is one.
    #[inline]
    pub(crate) fn note(&self, change: impl FnOnce(&mut Recording)) {
        self.recording.borrow_mut().as_mut().map(change);
    }

    /// Returns the next planned reading of the same kind as `fresh`, or else that, and notes it.
    pub(crate) fn read(&self, fresh: Reading) -> Reading {
        let (mut planned, kind) = (self.planned.borrow_mut(), std::mem::discriminant(&fresh));
        let position = planned
            .iter()
            .position(|it| std::mem::discriminant(it) == kind)
            .filter(|_| self.is_on());
        let reading = position.and_then(|position| planned.remove(position)).unwrap_or(fresh);
        self.note(|recording| recording.readings.push(reading.clone()));
        reading
    }

    pub(crate) fn has_made(&self, token: Token) -> bool {
        self.recording
            .borrow()
            .as_ref()
            .is_some_and(|recording| recording.callbacks.contains(&token))
    }
}
