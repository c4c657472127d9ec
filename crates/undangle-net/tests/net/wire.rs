//! A bad network, whose time is counted in ticks.

use std::collections::BTreeMap;

use undangle::Rng;

#[derive(Clone, Copy)]
pub struct Conditions {
    /// The least and the most ticks that a packet takes. Those of one tick arrive in any order.
    pub delay: (u64, u64),
    /// The chance that a packet is lost, and that it is doubled.
    pub faults: f64,
    /// The bytes that get through in a tick. The rest queues, for up to a second.
    pub capacity: usize,
}

impl Conditions {
    /// A round trip of 100 ms and a little more.
    pub const EVEN: Self = Self { delay: (3, 3), faults: 0.0, capacity: usize::MAX };
    pub const USUAL: Self = Self { faults: 0.02, ..Self::EVEN };
    pub const AWFUL: Self = Self { delay: (1, 8), faults: 0.15, ..Self::EVEN };
}

/// One direction of a connection.
pub struct Wire {
    rng: Rng,
    pub conditions: Conditions,
    now: u64,
    /// The bytes that wait for the capacity.
    queued: usize,
    by_arrival: BTreeMap<u64, Vec<Vec<u8>>>,
}

impl Wire {
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self { rng: Rng::new(seed), conditions, now: 0, queued: 0, by_arrival: BTreeMap::new() }
    }

    /// Takes a tick's packets, and gives those that arrive in it.
    pub fn carry(&mut self, packets: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        let Conditions { delay: (least, most), faults, capacity } = self.conditions;
        self.now += 1;
        self.queued = self.queued.saturating_sub(capacity);
        for packet in packets {
            let wait = (self.queued / capacity) as u64;
            if self.rng.float() < faults || wait > 60 {
                continue;
            }
            self.queued += packet.len();
            for _ in 0..1 + u8::from(self.rng.float() < faults) {
                let delay = wait + self.rng.range(least as i64..=most as i64) as u64;
                let arrivals = self.by_arrival.entry(self.now + delay).or_default();
                arrivals.insert(self.rng.range(0..=arrivals.len() as i64) as usize, packet.clone());
            }
        }
        self.by_arrival.remove(&self.now).unwrap_or_default()
    }
}

/// One direction of a transport with datagrams, and with a stream that is reliable but may stall.
pub struct Channel {
    datagrams: Wire,
    /// The stream's pieces in order, each with the tick from which it may arrive.
    stream: Vec<(u64, Vec<u8>)>,
}

impl Channel {
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self { datagrams: Wire::new(seed, conditions), stream: Vec::new() }
    }

    pub fn carry(&mut self, mut packets: undangle_net::Packets) -> undangle_net::Packets {
        packets.datagrams = self.datagrams.carry(packets.datagrams);
        let Wire { rng, conditions: Conditions { delay, faults, .. }, now, .. } =
            &mut self.datagrams;
        let tries = if rng.float() < *faults { 3 } else { 1 };
        let delay = rng.range(delay.0 as i64..=delay.1 as i64) as u64;
        self.stream.push((*now + tries * delay, packets.stream));
        let arrived = self.stream.iter().take_while(|(arrival, _)| arrival <= now).count();
        packets.stream = self.stream.drain(..arrived).flat_map(|(_, bytes)| bytes).collect();
        packets
    }
}
