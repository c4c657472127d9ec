//! Packets that no `UdpServer` or `UdpClient` would send, on which renet or renetcode would panic or
//! grow without end.

use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use renetcode::{
    ClientAuthentication, ConnectToken, NetcodeClient, NetcodeServer, ServerAuthentication,
    ServerConfig, ServerResult,
};
use undangle::Rng;
use undangle::prelude::*;
use undangle_net::{Client, Replicated, ServerKey, UdpClient};

use crate::game::*;
use crate::loopback::*;
use crate::refusals::damage;

type Packet = Vec<u8>;

const PROTOCOL: u64 = u64::from_le_bytes(*b"undangle");

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

fn token(host: &Host, id: u64) -> ConnectToken {
    // A server without authentication has this key.
    let ticket = ServerKey::from_bytes([0; 32]).ticket(id, host.address(), LIFETIME).unwrap();
    ConnectToken::read(&mut &ticket[..]).unwrap()
}

/// A client whose packets a test writes itself.
struct BareClient {
    netcode: NetcodeClient,
    socket: UdpSocket,
}

impl BareClient {
    fn new(connect_token: ConnectToken) -> Self {
        let netcode = NetcodeClient::new(now(), ClientAuthentication::Secure { connect_token });
        Self { netcode: netcode.unwrap(), socket: new_socket() }
    }

    /// It is connected with the id 1, and has sent its first message.
    fn of(host: &mut Host) -> Self {
        let mut client = Self::new(token(host, 1));
        while !client.netcode.is_connected() {
            client.shake_hands(host);
        }
        client.send(&greeting());
        client
    }

    /// Sends the next packet of the handshake, and reads the answer.
    fn shake_hands(&mut self, host: &mut Host) {
        let (datagram, address) = self.netcode.update(Duration::from_secs(1)).unwrap();
        self.socket.send_to(datagram, address).unwrap();
        repeat_until(|| {
            host.update();
            let mut answers = datagrams(&self.socket);
            answers.iter_mut().for_each(|(_, it)| _ = self.netcode.process_packet(it));
            !answers.is_empty()
        });
    }

    fn send(&mut self, packet: &[u8]) {
        let (address, datagram) = self.netcode.generate_payload_packet(packet).unwrap();
        self.socket.send_to(datagram, address).unwrap();
    }
}

/// A server whose packets a test writes itself.
struct BareServer {
    netcode: NetcodeServer,
    socket: UdpSocket,
}

impl BareServer {
    /// With a guest that is connected, and has been sent the first message.
    fn new() -> (Self, Guest) {
        let socket = new_socket();
        let mut guest = Guest::new(socket.local_addr().unwrap(), &protocol());
        let mut netcode = NetcodeServer::new(ServerConfig {
            current_time: now(),
            max_clients: 1,
            protocol_id: PROTOCOL,
            public_addresses: Vec::new(),
            authentication: ServerAuthentication::Unsecure,
        });
        let mut has_spoken = false;
        repeat_until(|| {
            guest.update().unwrap();
            for (sender, mut datagram) in datagrams(&socket) {
                match netcode.process_packet(sender, &mut datagram) {
                    ServerResult::PacketToSend { payload, .. }
                    | ServerResult::ClientConnected { payload, .. } => {
                        socket.send_to(payload, sender).unwrap();
                    }
                    ServerResult::Payload { .. } => has_spoken = true,
                    _ => {}
                }
            }
            has_spoken
        });
        let mut server = Self { netcode, socket };
        server.send(&greeting());
        (server, guest)
    }

    fn guest_address(&self) -> SocketAddr {
        self.netcode.client_addr(self.netcode.clients_id()[0]).unwrap()
    }

    fn send(&mut self, packet: &[u8]) {
        let id = self.netcode.clients_id()[0];
        let (address, datagram) = self.netcode.generate_payload_packet(id, packet).unwrap();
        self.socket.send_to(datagram, address).unwrap();
    }
}

/// In the longest of renet's forms.
fn number(number: u64) -> [u8; 8] {
    (number | 3 << 62).to_be_bytes()
}

/// renet's packet for one message on a reliable channel.
fn message(sequence: u64, id: u64, bytes: &[u8]) -> Packet {
    let len = number(bytes.len() as u64);
    [&[0][..], &number(sequence), &[0, 0, 1], &number(id), &len, bytes].concat()
}

/// It serves for either side.
fn greeting() -> Packet {
    let mut world = new_world(2);
    message(0, 0, &Client::new(&mut world, &protocol()).unwrap().send(&mut world))
}

/// renet's packet for a full slice of the second message on a reliable channel.
fn slice(index: u64, count: u64) -> Packet {
    [&[2, 0, 0, 1][..], &number(index), &number(count), &number(1200), &[0; 1200]].concat()
}

/// Each series, with words of the reason that its sender is dropped for.
fn bad_packets() -> Vec<(Vec<Packet>, &'static str)> {
    // Each number is below the last, and far enough from it to take 8 bytes to acknowledge.
    let scattered = |count: u64| (0..count).rev().map(|it| message(it << 40, 2, &[0])).collect();
    vec![
        (vec![slice(5, 2)], "never sent"),
        // renet would free the room of 800 slices, having taken that of 2.
        (vec![slice(0, 2), slice(1, 800)], "never sent"),
        (vec![slice(0, 1_000_000)], "never sent"),
        (vec![vec![1, 0, 0, 0, 0]], "never sent"),
        (vec![vec![3, 0, 0, 0, 5, 2, 0]], "never sent"),
        (vec![vec![9, 0]], "never sent"),
        (vec![vec![0, 0, 7, 0, 0]], "invalid channel 7"),
        (vec![vec![0, 0, 0, 0xff, 0xff]], "ends early"),
        (vec![[&[0, 0, 0, 0, 1, 0][..], &[0xff; 8]].concat()], "ends early"),
        (vec![vec![4, 0, 1, 2, 0]], "invalid ack range"),
        (vec![[&[4, 0, 9, 0][..], &[0xff; 8]].concat()], "too short"),
        (vec![message(1, 2, &[])], "it is empty"),
        (vec![message(1, 16_386, &[0])], "over 16384 messages follow a lost one"),
        // The first is too much for netcode, and the second for renet itself.
        (scattered(150), "too scattered"),
        (scattered(170), "too scattered"),
    ]
}

/// Sequence numbers of every length that a datagram can claim, with and without room for them.
fn bad_datagrams() -> impl Iterator<Item = Vec<Packet>> {
    let lens = [0, 1, 16, 17, 18, 24, 25, 40, 2000];
    (0..=u8::MAX).map(move |prefix| {
        let datagram = |len| std::iter::once(prefix).chain([0xff; 2000]).take(len).collect();
        lens.map(datagram).into()
    })
}

#[test]
fn a_bad_packet_drops_that_client_alone_and_says_why() {
    let mut host = Host::new();
    let mut guest = host.welcome();
    for (packets, words) in bad_packets() {
        let mut sender = BareClient::of(&mut host);
        packets.iter().for_each(|packet| sender.send(packet));
        host.serve_until_gone(1);
        let [(1, reason)] = &dropped(&mut host.world)[..] else { panic!("not alone: {words}") };
        assert_mentions(reason, words);
        guest.update().unwrap();
    }
    host.world.spawn((Replicated, Note("still here".into())));
    host.serve_until(&mut guest, Guest::has_note);
}

#[test]
fn a_bad_packet_ends_a_clients_connection_and_says_why() {
    for (packets, words) in bad_packets() {
        let (mut server, mut guest) = BareServer::new();
        packets.iter().for_each(|packet| server.send(packet));
        assert_mentions(guest.end(|| ()), words);
    }
}

#[test]
fn either_side_holds_16384_messages_and_4_mib_behind_a_lost_one() {
    let mut host = Host::new();
    let mut sender = BareClient::of(&mut host);
    let (mut server, mut guest) = BareServer::new();
    let mut send = |packet: &[u8]| {
        sender.send(packet);
        server.send(packet);
    };
    // The largest sequence number, and an acknowledgement of every one, do no harm either.
    send(&message((1 << 62) - 1, 1 + 16_384, &[0]));
    send(&[&[4, 0][..], &[0xff; 16], &[0]].concat());
    for (id, bytes) in (2..).zip(vec![0; (4 << 20) - 1].chunks(1200)) {
        send(&message(id, id, bytes));
        host.update();
        guest.update().unwrap();
    }
    assert_eq!(dropped(&mut host.world), []);

    const REASON: &str = "over 4194304 bytes follow a lost message";
    send(&message(1, 16_000, &[0]));
    assert_mentions(guest.end(|| ()), REASON);
    host.serve_until_gone(1);
    assert_eq!(dropped(&mut host.world), [(1, REASON.to_owned())]);
}

#[test]
fn a_server_ignores_bad_datagrams_from_any_stage_of_a_connection() {
    let mut host = Host::new();
    let (connected, stranger) = (BareClient::of(&mut host), new_socket());
    let mut halfway = BareClient::new(token(&host, 2));
    halfway.shake_hands(&mut host);

    for datagrams in bad_datagrams() {
        for socket in [&stranger, &halfway.socket, &connected.socket] {
            datagrams.iter().for_each(|it| _ = socket.send_to(it, host.address()).unwrap());
        }
        host.update();
    }
    halfway.shake_hands(&mut host);
    assert_eq!(host.server.clients(), [1, 2]);
    assert_eq!(dropped(&mut host.world), []);
}

#[test]
fn a_client_ignores_bad_datagrams_from_its_server() {
    let (mut server, mut guest) = BareServer::new();
    for datagrams in bad_datagrams() {
        let address = server.guest_address();
        datagrams.iter().for_each(|it| _ = server.socket.send_to(it, address).unwrap());
        guest.update().unwrap();
    }
    server.send(&message(1, 1, b"\x05\x0a\x03bye"));
    assert_mentions(guest.end(|| ()), "has dropped this client: bye");
}

#[test]
fn damaged_packets_never_panic() {
    let acknowledgements = vec![4, 7, 60, 2, 3, 1, 4, 0, 0, 9, 2];
    let two_messages = vec![0, 3, 0, 0, 2, 2, 1, 7, 3, 2, 7, 7];
    let (mut host, mut rng, mut refused) = (Host::new(), Rng::new(1), 0);
    let mut sender = BareClient::of(&mut host);
    for packet in [acknowledgements, two_messages].iter().cycle().take(1000) {
        sender.send(&damage(packet, 0, &mut rng));
        host.update();
        if !dropped(&mut host.world).is_empty() {
            refused += 1;
            // After a fault in its stream, a client is not hung up on at once.
            host.server.disconnect(&mut host.world, 1);
            host.update();
            sender = BareClient::of(&mut host);
        }
    }
    assert!((100..900).contains(&refused), "{refused} were refused");
}

#[test]
fn an_update_returns_though_packets_keep_coming() {
    let mut host = Host::new();
    let mut sender = BareClient::of(&mut host);
    let say = |id| message(id, id, &[3, 2, 1, 0]);
    sender.send(&say(1));

    // Each event that the server hears has another waiting on its socket.
    let (sender, heard) = (std::sync::Mutex::new((sender, 1)), Log::new());
    let log = heard.clone();
    let echo = undangle::Callback::new(move |_: &mut World, _| {
        let (sender, id) = &mut *sender.lock().unwrap();
        *id += 1;
        sender.send(&say(*id));
        log.push(());
    });
    host.world.on_any_callback("say", echo).unwrap();
    for _ in 0..3 {
        repeat_until(|| {
            host.update();
            let count = heard.take().len();
            assert!(count <= 1);
            count == 1
        });
    }
}

#[test]
fn silence_ends_a_connection_on_either_side() {
    let (mut host, mut ticket) = (Host::new(), Vec::new());
    assert_eq!(token(&host, 1).timeout_seconds, 15);
    // Both sides take the timeout from the ticket, so a shorter one spares the wait.
    let (addresses, key) = (vec![host.address()], [0; 32]);
    let token = ConnectToken::generate(now(), PROTOCOL, 300, 1, 4, addresses, None, &key).unwrap();
    token.write(&mut ticket).unwrap();
    let mut guest = Guest::on(UdpClient::authenticated(&ticket, &protocol()).unwrap(), &protocol());
    host.serve_until(&mut guest, Guest::has_joined);

    // Without the host's update, it has nothing to hear.
    assert_mentions(guest.end(|| ()), "has ended: connection timed out");
    host.serve_until_gone(1);
    assert_eq!(host.world.len(), 0);
}

#[test]
fn a_client_that_connects_twice_under_one_id_is_dropped() {
    let mut host = Host::new();
    let twin_token = token(&host, 1);
    let client_to_server_key = twin_token.client_to_server_key;
    let mut twin = BareClient::new(twin_token);
    twin.shake_hands(&mut host);
    let _first = BareClient::of(&mut host);

    // netcode looks for the id of the challenge among its clients, and admits that of the request.
    let mut other = BareClient::new(ConnectToken { client_to_server_key, ..token(&host, 2) });
    other.shake_hands(&mut host);
    other.socket = twin.socket;
    other.shake_hands(&mut host);
    assert_eq!(dropped(&mut host.world), [(1, "it has connected twice under one id".to_owned())]);
    assert_eq!((host.server.clients(), host.socket.address_of(1)), (Vec::new(), None));
}
