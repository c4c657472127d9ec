//! Replication on a renet that the game drives, over a bad network.

use std::collections::BTreeMap;

use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer};
use undangle::Rng;
use undangle::World;
use undangle_net::{Client, Replicated, Server};

use crate::churn::*;
use crate::game::*;

/// One direction of a connection. Packets take from 1 to 12 ticks, and so overtake one another.
pub struct Wire {
    rng: Rng,
    /// The chance that a packet is lost, and that it is doubled.
    faults: f64,
    by_arrival: BTreeMap<u64, Vec<Vec<u8>>>,
}

impl Wire {
    pub fn new(seed: u64, faults: f64) -> Self {
        Self { rng: Rng::new(seed), faults, by_arrival: BTreeMap::new() }
    }

    /// Takes a tick's packets, and gives those that arrive in it.
    pub fn carry(&mut self, now: u64, packets: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        for packet in packets {
            let (is_lost, is_doubled) =
                (self.rng.float() < self.faults, self.rng.float() < self.faults);
            for _ in 0..if is_lost { 0 } else { 1 + u8::from(is_doubled) } {
                let arrival = now + self.rng.range(1..=12) as u64;
                self.by_arrival.entry(arrival).or_default().push(packet.clone());
            }
        }
        self.by_arrival.remove(&now).unwrap_or_default()
    }
}

struct Peer {
    world: World,
    client: Client,
    renet: RenetClient,
    up: Wire,
    down: Wire,
}

struct Network {
    world: World,
    server: Server,
    renet: RenetServer,
    peers: Vec<Peer>,
    now: u64,
}

impl Network {
    fn new() -> Self {
        let mut world = new_world(1);
        let server = Server::new(&mut world, &protocol()).unwrap();
        let renet = RenetServer::new(ConnectionConfig::default());
        Self { world, server, renet, peers: Vec::new(), now: 0 }
    }

    fn join(&mut self, faults: f64) {
        let id = self.peers.len() as u64;
        let mut world = new_world(id);
        let client = Client::new(&mut world, &protocol()).unwrap();
        self.server.connect(&mut self.world, id).unwrap();
        let (up, down) = (Wire::new(2 * id, faults), Wire::new(2 * id + 1, faults));
        self.peers.push(Peer { world, client, renet: self.renet.new_local_client(id), up, down });
    }

    /// It fails if a connection ends.
    fn tick(&mut self) {
        let channel = u8::from(DefaultChannel::ReliableOrdered);
        self.now += 1;
        self.renet.update(TICK);
        self.server.update(&mut self.world, TICK).unwrap();
        for (id, peer) in (0..).zip(&mut self.peers) {
            self.renet.send_message(id, channel, self.server.send(id));
            peer.renet.update(TICK);
            let packets = peer.down.carry(self.now, self.renet.get_packets_to_send(id).unwrap());
            packets.iter().for_each(|packet| peer.renet.process_packet(packet));
            while let Some(bytes) = peer.renet.receive_message(channel) {
                peer.client.receive(&mut peer.world, &bytes).unwrap();
            }
            peer.renet.send_message(channel, peer.client.send(&mut peer.world));
            for packet in peer.up.carry(self.now, peer.renet.get_packets_to_send()) {
                self.renet.process_packet_from(&packet, id).unwrap();
            }
            while let Some(bytes) = self.renet.receive_message(id, channel) {
                self.server.receive(&mut self.world, id, &bytes);
            }
            assert!(self.renet.is_connected(id));
        }
    }
}

#[test]
fn ten_thousand_churning_entities_converge_through_loss_duplication_and_delay() {
    let (mut network, mut churn) = (Network::new(), Churn::new(7, 10_000));
    let mut witnesses: [Witness; 2] = Default::default();
    let mut tick = |network: &mut Network| {
        network.tick();
        witnesses.iter_mut().zip(&network.peers).for_each(|(it, peer)| it.check(&peer.world));
    };
    churn.fill(&mut network.world);
    for now in 0..400 {
        if now == 0 || now == 150 {
            network.join(0.2);
        }
        churn.step(&mut network.world, 250);
        tick(&mut network);
    }
    // Changes arrive in order, so this is the last.
    network.world.spawn((Replicated, Note("the end".into())));
    while network.peers.iter().any(|it| it.world.query_ref::<&Note>().first().is_none()) {
        assert!(network.now < 2000, "the clients never catch up");
        tick(&mut network);
    }

    for (id, peer) in (0..).zip(&network.peers) {
        let expected = sight_on_server(&network.world, network.server.entity(id).unwrap());
        assert!(expected.len() > 5000);
        assert_same_sight(&sight_of_client(&peer.world), &expected);
    }
    let handles = witnesses.map(|witness| witness.handles());
    assert!(handles.iter().all(|&count| count > 12_000), "{handles:?} at tick {}", network.now);
}

#[test]
fn a_late_joiner_gets_more_than_renets_channel_holds() {
    let mut network = Network::new();
    let units = (0..100_000).map(|label| (Replicated, Label(label), Note("x".repeat(50))));
    network.world.spawn_batch(units);
    network.join(0.05);
    while network.peers[0].client.entity().is_none() {
        assert!(network.now < 2000, "the client never catches up");
        network.tick();
    }
    assert_eq!(labels(&network.peers[0].world), labels(&network.world));
}
