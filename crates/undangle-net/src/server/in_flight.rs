//! The datagrams that are on their way to a client, and what has become of them.

use std::collections::VecDeque;
use std::time::Duration;

use super::cache::Cache;
use super::cell::Slot;
use crate::wire::{Id, Receipts, Stamp};

/// How long a receipt is waited for, also after its datagram has been taken for lost. So a round trip
/// that has grown is still measured.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

/// With so many awaiting their receipts, no more values are sent.
const MAX_IN_FLIGHT: usize = 4096;

/// A datagram's stamp, and the records whose values it has.
pub(super) struct Contents {
    pub(super) stamp: Stamp,
    pub(super) records: Vec<(Slot, Id)>,
}

impl Contents {
    /// Lists the slots that still have those records.
    pub(super) fn slots(&self, cache: &Cache) -> impl Iterator<Item = Slot> {
        let is_there = |&&(slot, id): &&(Slot, Id)| cache.get(slot).is_some_and(|it| it.id == id);
        self.records.iter().filter(is_there).map(|&(slot, _)| slot)
    }
}

struct Datagram {
    number: u64,
    sent: Duration,
    is_overdue: bool,
    contents: Contents,
}

#[derive(Default)]
pub(super) struct InFlight {
    /// In the order sent.
    datagrams: VecDeque<Datagram>,
    last_number: u64,
    now: Duration,
    /// How long a receipt takes as a rule, once one has come.
    round_trip: Option<Duration>,
}

impl InFlight {
    pub(super) fn is_full(&self) -> bool {
        self.datagrams.len() >= MAX_IN_FLIGHT
    }

    pub(super) fn next_number(&self) -> u64 {
        self.last_number + 1
    }

    /// Notes that the datagram with the next number has been sent.
    pub(super) fn push(&mut self, contents: Contents) {
        self.last_number += 1;
        if !contents.records.is_empty() {
            let (number, sent) = (self.last_number, self.now);
            self.datagrams.push_back(Datagram { number, sent, is_overdue: false, contents });
        }
    }

    /// Takes a client's receipts, and hands what has newly arrived to `on_arrival`.
    pub(super) fn acknowledge(
        &mut self,
        receipts: Receipts,
        mut on_arrival: impl FnMut(&Contents),
    ) {
        let is_told_of = |datagram: &Datagram| datagram.number <= receipts.latest;
        // Only those near the latest can be among the receipts.
        let end = self.datagrams.partition_point(is_told_of);
        for position in (end.saturating_sub(Receipts::SPAN)..end).rev() {
            if receipts.contains(self.datagrams[position].number)
                && let Some(Datagram { sent, contents, .. }) = self.datagrams.remove(position)
            {
                let taken = self.now - sent;
                self.round_trip =
                    Some(self.round_trip.map_or(taken, |mean| (mean * 7 + taken) / 8));
                on_arrival(&contents);
            }
        }
    }

    /// Hands the contents of each datagram whose receipt has become overdue to `on_loss`.
    pub(super) fn advance_time(&mut self, elapsed: Duration, mut on_loss: impl FnMut(&Contents)) {
        const BEFORE_ANY_RECEIPT: Duration = Duration::from_millis(250);
        const SLACK: Duration = Duration::from_millis(30);
        self.now += elapsed.min(LONGEST_WAIT);
        let patience = self.round_trip.map_or(BEFORE_ANY_RECEIPT, |mean| mean * 5 / 4 + SLACK);
        let is_late = |it: &&mut Datagram| self.now - it.sent >= patience.min(LONGEST_WAIT);
        for datagram in self.datagrams.iter_mut().take_while(is_late) {
            if !std::mem::replace(&mut datagram.is_overdue, true) {
                on_loss(&datagram.contents);
            }
        }
        let expired = self.datagrams.partition_point(|it| self.now - it.sent >= LONGEST_WAIT);
        self.datagrams.drain(..expired);
    }
}
