//! `UdpServer` and `UdpClient` after a real handshake, on loopback sockets of this process's own. An
//! input is a list of [parts](crate::parts): the first chooses the end, and each other is sent to it.
//! What the streams carry is left to [`packet`](crate::packet), so these worlds need no scripts.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use renetcode::{
    ClientAuthentication, NetcodeClient, NetcodeServer, ServerAuthentication, ServerConfig,
    ServerResult,
};
use undangle::prelude::*;
use undangle_net::{Client, Protocol, Replicated, Server, UdpClient, UdpServer};

use crate::game::{Health, quiet_world};
use crate::mutation::Mutator;
use crate::tally::{attempt, count};
use crate::{Target, parts};

pub const TARGET: Target = Target {
    name: "datagram",
    seeds,
    depths: || ["UdpClient::update", "the server keeps the sender"].map(String::from).into(),
    mutate: Mutator::messages,
    check,
};

const TO_CLIENT: u8 = 0;
const TO_SERVER: u8 = 1;

/// A part that begins with this is a datagram as it is. Any other is a packet of renet's, and is
/// encrypted and signed.
const UNSEALED: u8 = 0xFF;

const LOOPBACK: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
const NETCODE_PROTOCOL: u64 = u64::from_le_bytes(*b"undangle");
const FUZZED: u64 = 1;

fn protocol() -> Protocol {
    Protocol::new("fuzz").component("Health").client_event("say")
}

fn seeds() -> Vec<Vec<u8>> {
    // In renet's format. Numbers below 64 take one byte.
    let message = |sequence: u8, id: u8, bytes: &[u8]| {
        let len = (bytes.len() as u16 | 1 << 14).to_be_bytes();
        [&[0, sequence, 0, 0, 1, id][..], &len, bytes].concat()
    };
    let world = &mut quiet_world();
    let greeting = Client::new(world, &protocol()).unwrap().send(world);
    let (start, rest) = greeting.split_at(9);
    let parts = [
        message(0, 0, start),
        message(5, 2, &rest[1..]),
        message(2, 1, &rest[..1]),
        vec![4, 6, 0, 0, 0],
        [&[UNSEALED, 0x15][..], &[7; 24]].concat(),
        vec![4, 9, 8, 1, 1, 2, 1],
    ];
    [TO_CLIENT, TO_SERVER].map(|end| parts::join(&[&[vec![end]], &parts[..]].concat())).into()
}

fn check(input: &[u8]) -> bool {
    let parts = parts::split(input);
    match parts[0] {
        [TO_SERVER, ..] => check_server(&parts[1..]),
        _ => check_client(&parts[1..]),
    }
}

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

/// The socket of the end that an input speaks through.
struct Socket(UdpSocket);

impl Socket {
    fn new() -> Self {
        let socket = UdpSocket::bind(LOOPBACK).unwrap();
        socket.set_nonblocking(true).unwrap();
        Self(socket)
    }

    fn receive(&self) -> Option<(SocketAddr, Vec<u8>)> {
        let mut buffer = [0; 1400];
        let (len, sender) = self.0.recv_from(&mut buffer).ok()?;
        Some((sender, buffer[..len].to_vec()))
    }

    fn send(&self, datagram: &[u8], receiver: SocketAddr) {
        self.0.send_to(datagram, receiver).unwrap();
    }

    /// `seal` gives nothing for a packet that is too long.
    fn send_part(
        &self,
        part: &[u8],
        receiver: SocketAddr,
        seal: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
    ) {
        match part {
            [UNSEALED, datagram @ ..] => self.send(datagram, receiver),
            packet => seal(packet).iter().for_each(|datagram| self.send(datagram, receiver)),
        }
    }
}

struct Guest {
    world: World,
    client: Client,
    udp: UdpClient,
}

impl Guest {
    fn new(server: SocketAddr) -> Self {
        let mut world = quiet_world();
        let client = Client::new(&mut world, &protocol()).unwrap();
        Self { world, client, udp: UdpClient::connect(server, &protocol()).unwrap() }
    }

    fn update(&mut self) -> undangle::Result<()> {
        self.udp.update(&mut self.client, &mut self.world)
    }
}

fn check_client(parts: &[&[u8]]) -> bool {
    let socket = Socket::new();
    let mut guest = Guest::new(socket.0.local_addr().unwrap());
    let mut netcode = NetcodeServer::new(ServerConfig {
        current_time: now(),
        max_clients: 1,
        protocol_id: NETCODE_PROTOCOL,
        public_addresses: Vec::new(),
        authentication: ServerAuthentication::Unsecure,
    });
    let (id, address) = loop {
        guest.update().unwrap();
        let Some((sender, mut datagram)) = socket.receive() else { continue };
        match netcode.process_packet(sender, &mut datagram) {
            ServerResult::PacketToSend { payload, .. }
            | ServerResult::ClientConnected { payload, .. } => socket.send(payload, sender),
            ServerResult::Payload { client_id, .. } => break (client_id, sender),
            _ => {}
        }
    };
    let is_accepted = parts.iter().all(|part| {
        socket.send_part(part, address, |packet| {
            netcode.generate_payload_packet(id, packet).ok().map(|(_, sealed)| sealed.to_vec())
        });
        attempt("UdpClient::update", guest.update()).is_some()
    });
    guest.world.check_invariants();
    is_accepted
}

fn check_server(parts: &[&[u8]]) -> bool {
    let world = &mut quiet_world();
    world.spawn((Replicated, Health::default()));
    let server = &mut Server::new(world, &protocol()).unwrap();
    let mut udp = UdpServer::bind(LOOPBACK.into(), &protocol()).unwrap();
    let (socket, address) = (Socket::new(), udp.address());
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: NETCODE_PROTOCOL,
        client_id: FUZZED,
        server_addr: address,
        user_data: None,
    };
    let mut netcode = NetcodeClient::new(now(), authentication).unwrap();
    let mut honest = Guest::new(address);
    while !netcode.is_connected() {
        if let Some((datagram, _)) = netcode.update(Duration::from_millis(250)) {
            socket.send(datagram, address);
        }
        udp.update(server, world).unwrap();
        while let Some((_, mut datagram)) = socket.receive() {
            netcode.process_packet(&mut datagram);
        }
    }

    for part in parts {
        socket.send_part(part, address, |packet| {
            netcode.generate_payload_packet(packet).ok().map(|(_, sealed)| sealed.to_vec())
        });
        udp.update(server, world).unwrap();
        count("the server keeps the sender", server.entity(FUZZED).is_some());
    }
    // Whatever has come, the server still admits another.
    while honest.client.entity().is_none() {
        honest.update().unwrap();
        udp.update(server, world).unwrap();
    }
    world.check_invariants();
    server.entity(FUZZED).is_some()
}
