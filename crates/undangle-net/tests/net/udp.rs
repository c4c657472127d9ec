//! Real sockets, on loopback.

use std::io::Read;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use renet_netcode::{
    ClientAuthentication, ConnectToken, NetcodeClientTransport, NetcodeServerTransport,
    ServerAuthentication, ServerConfig,
};
use undangle::prelude::*;
use undangle_net::{Client, ClientDropped, Protocol, Replicated, Server, UdpClient, UdpServer};

use crate::churn::*;
use crate::game::*;

const LOOPBACK: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

/// Set to the server's address, it makes this program a client.
const SERVER: &str = "UNDANGLE_TEST_SERVER";

/// The deadline only keeps a failure from hanging.
#[track_caller]
fn repeat_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

struct Host {
    world: World,
    server: Server,
    socket: UdpServer,
}

impl Host {
    fn new() -> Self {
        Self::on(UdpServer::bind(LOOPBACK.into(), &protocol()).unwrap())
    }

    fn on(socket: UdpServer) -> Self {
        let mut world = new_world(1);
        let server = Server::new(&mut world, &protocol()).unwrap();
        Self { world, server, socket }
    }

    fn address(&self) -> SocketAddr {
        self.socket.transport().addresses()[0]
    }

    fn update(&mut self) {
        self.socket.update(&mut self.server, &mut self.world).unwrap();
    }

    fn joined(&self) -> Vec<Entity> {
        self.server.clients().into_iter().filter_map(|id| self.server.entity(id)).collect()
    }

    fn serve_until(&mut self, guest: &mut Guest, is_done: impl Fn(&Guest) -> bool) {
        repeat_until(|| {
            self.update();
            guest.update().unwrap();
            is_done(guest)
        });
    }
}

struct Guest {
    world: World,
    client: Client,
    socket: UdpClient,
}

impl Guest {
    fn new(server: SocketAddr, protocol: &Protocol) -> Self {
        let mut world = new_world(2);
        let client = Client::new(&mut world, protocol).unwrap();
        Self { world, client, socket: UdpClient::connect(server, protocol).unwrap() }
    }

    fn update(&mut self) -> undangle::Result<()> {
        self.socket.update(&mut self.client, &mut self.world)
    }

    fn has_joined(&self) -> bool {
        self.client.entity().is_some()
    }

    fn has_note(&self) -> bool {
        self.world.query_ref::<&Note>().first().is_some()
    }
}

/// It is killed if the test fails.
struct Process(Child);

impl Process {
    fn of_client(server: SocketAddr) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([
            "--exact",
            "--nocapture",
            "udp::two_client_processes_end_with_the_servers_state",
        ]);
        Self(command.env(SERVER, server.to_string()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn sight(&mut self) -> Sight {
        let mut output = String::new();
        self.0.stdout.take().unwrap().read_to_string(&mut output).unwrap();
        assert!(self.0.wait().unwrap().success());
        let lines = output.lines().filter_map(|line| line.strip_prefix("sees ")?.split_once(": "));
        lines.map(|(label, text)| (label.parse().unwrap(), text.to_owned())).collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn print_what_a_client_sees(server: SocketAddr) {
    let (mut guest, mut witness) = (Guest::new(server, &protocol()), Witness::default());
    repeat_until(|| {
        guest.update().unwrap();
        witness.check(&guest.world);
        guest.has_note()
    });
    let sight = sight_of_client(&guest.world);
    drop(guest);
    println!();
    sight.iter().for_each(|(label, text)| println!("sees {label}: {text}"));
}

#[test]
fn two_client_processes_end_with_the_servers_state() {
    if let Ok(server) = std::env::var(SERVER) {
        return print_what_a_client_sees(server.parse().unwrap());
    }
    let (mut host, mut churn) = (Host::new(), Churn::new(3, 500));
    let (mut processes, mut clients) = (Vec::new(), Vec::new());
    for _ in 0..2 {
        processes.push(Process::of_client(host.address()));
        repeat_until(|| {
            host.update();
            host.joined().len() == processes.len()
        });
        clients.extend(host.joined().into_iter().find(|it| !clients.contains(it)));
        for _ in 0..100 {
            churn.step(&mut host.world, 100);
            host.update();
        }
    }
    let expected: Vec<_> = clients.iter().map(|&it| sight_on_server(&host.world, it)).collect();
    assert!(expected[0].len() > 200 && expected[0] != expected[1]);

    host.world.spawn((Replicated, Note("the end".into())));
    repeat_until(|| {
        host.update();
        host.server.clients().is_empty()
    });
    processes.iter_mut().zip(&expected).for_each(|(it, all)| assert_same_sight(&it.sight(), all));
}

#[test]
fn a_client_rejoins_with_its_handles() {
    let mut host = Host::new();
    host.world.spawn((Replicated, Label(1)));
    let mut guest = Guest::new(host.address(), &protocol());
    host.serve_until(&mut guest, Guest::has_joined);
    let replica = labelled(&guest.world, 1);

    guest.socket = UdpClient::connect(host.address(), &protocol()).unwrap();
    guest.client.reset(&mut guest.world).unwrap();
    host.serve_until(&mut guest, Guest::has_joined);
    assert_eq!(labelled(&guest.world, 1), replica);
    assert_eq!(host.joined().len(), 1);

    drop(host);
    repeat_until(|| guest.update().inspect_err(|it| assert_mentions(it, "has ended")).is_err());
}

#[test]
fn a_mismatch_is_named_and_its_connection_closed() {
    let mut host = Host::new();
    let mut guest = Guest::new(host.address(), &protocol().server_event("extra"));
    repeat_until(|| {
        host.update();
        guest.update().inspect_err(|it| assert_mentions(it, r#"server event "extra""#)).is_err()
    });
    repeat_until(|| {
        host.update();
        host.socket.transport().connected_clients() == 0
    });
}

#[test]
fn a_port_in_use_is_named() {
    let host = Host::new();
    let error = UdpServer::bind(host.address(), &protocol()).unwrap_err();
    assert_mentions(error, &format!("cannot listen on {}", host.address()));
}

const GAME: u64 = 7;
const KEY: [u8; 32] = [1; 32];

fn now() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap()
}

fn authenticated_host() -> Host {
    let socket = UdpSocket::bind(LOOPBACK).unwrap();
    let config = ServerConfig {
        current_time: now(),
        max_clients: 4,
        protocol_id: GAME,
        public_addresses: vec![socket.local_addr().unwrap()],
        authentication: ServerAuthentication::Secure { private_key: KEY },
    };
    Host::on(UdpServer::new(NetcodeServerTransport::new(config, socket).unwrap(), &protocol()))
}

fn token(host: &Host, id: u64, key: &[u8; 32]) -> ClientAuthentication {
    let token = ConnectToken::generate(now(), GAME, 300, id, 60, vec![host.address()], None, key);
    ClientAuthentication::Secure { connect_token: token.unwrap() }
}

fn guest_with(host: &Host, token: ClientAuthentication) -> Guest {
    let transport = NetcodeClientTransport::new(now(), token, UdpSocket::bind(LOOPBACK).unwrap());
    let socket = UdpClient::new(transport.unwrap(), &protocol());
    Guest { socket, ..Guest::new(host.address(), &protocol()) }
}

#[test]
fn an_authenticated_server_admits_only_its_own_tokens() {
    let mut host = authenticated_host();
    let mut stranger = guest_with(&host, token(&host, 1, &[2; 32]));
    let mut guest = guest_with(&host, token(&host, 2, &KEY));
    repeat_until(|| {
        stranger.update().unwrap();
        guest.update().unwrap();
        host.update();
        guest.has_joined()
    });
    assert_eq!(host.server.clients(), [2]);
}

#[test]
fn a_token_that_expires_before_it_was_made_does_not_hang_the_client() {
    let host = authenticated_host();
    let mut token = token(&host, 1, &KEY);
    if let ClientAuthentication::Secure { connect_token } = &mut token {
        connect_token.expire_timestamp = 0;
    }
    let mut guest = guest_with(&host, token);
    _ = guest.update();
    assert!(!guest.has_joined());
}

/// Client 1, whose packets a test writes itself.
struct BareClient {
    netcode: renetcode::NetcodeClient,
    socket: UdpSocket,
}

impl BareClient {
    fn of(host: &mut Host) -> Self {
        let mut netcode = renetcode::NetcodeClient::new(now(), token(host, 1, &KEY)).unwrap();
        let socket = UdpSocket::bind(LOOPBACK).unwrap();
        socket.set_nonblocking(true).unwrap();
        repeat_until(|| {
            if let Some((packet, address)) = netcode.update(TICK) {
                socket.send_to(packet, address).unwrap();
            }
            host.update();
            let mut buffer = [0; 1400];
            while let Ok(len) = socket.recv(&mut buffer) {
                netcode.process_packet(&mut buffer[..len]);
            }
            netcode.is_connected()
        });
        Self { netcode, socket }
    }

    fn send_to_renet(&mut self, payload: &[u8]) {
        let (address, packet) = self.netcode.generate_payload_packet(payload).unwrap();
        self.socket.send_to(packet, address).unwrap();
    }
}

#[test]
fn packets_that_the_transport_panics_on_do_not_stop_the_server() {
    let mut host = authenticated_host();
    let mut sender = BareClient::of(&mut host);
    // For renet, a reliable slice on channel 0: the sixth of two, with a full payload.
    sender.send_to_renet(&[&[2, 0, 0, 0, 5, 2, 0x44, 0xb0][..], &[0; 1200]].concat());
    // For netcode, a payload whose sequence number claims 15 bytes.
    sender.socket.send_to(&[0xf5; 18], host.address()).unwrap();

    let mut guest = guest_with(&host, token(&host, 2, &KEY));
    host.serve_until(&mut guest, Guest::has_joined);
}

#[test]
fn a_packet_that_renet_refuses_drops_that_client_alone_and_says_why() {
    const TOO_MANY_SLICES: &[u8] = &[2, 0, 0, 0, 0, 0x7f, 0xff, 1, 0];
    let cases: [(&[u8], &str); 3] =
        [(&[9, 0], "packet type"), (&[0, 0, 7, 0, 0], "channel"), (TOO_MANY_SLICES, "memory")];
    for (packet, words) in cases {
        let mut host = authenticated_host();
        host.world.queue_events::<ClientDropped>();
        let mut guest = guest_with(&host, token(&host, 2, &KEY));
        host.serve_until(&mut guest, Guest::has_joined);
        BareClient::of(&mut host).send_to_renet(packet);
        repeat_until(|| {
            host.update();
            host.server.clients() == [2]
        });

        let [(_, dropped)] =
            host.world.drain_events::<ClientDropped>().unwrap().try_into().unwrap();
        assert_eq!(dropped.id, 1);
        assert_mentions(dropped.reason, words);
    }
}
