//! Connections over UDP.

use std::io::Read;
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use undangle_net::{Replicated, ServerKey, UdpClient, UdpServer};

use crate::churn::*;
use crate::game::*;
use crate::loopback::*;
use crate::lossy::Wire;

/// Set to the server's address, it makes this program a client.
const SERVER: &str = "UNDANGLE_TEST_SERVER";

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
    let mut guest = host.welcome();
    let replica = labelled(&guest.world, 1);

    guest.socket = UdpClient::connect(host.address(), &protocol()).unwrap();
    guest.client.reset(&mut guest.world).unwrap();
    host.serve_until(&mut guest, Guest::has_joined);
    assert_eq!(labelled(&guest.world, 1), replica);
    assert_eq!(host.joined().len(), 1);

    drop(host);
    assert_mentions(guest.end(|| ()), "has ended");
}

#[test]
fn a_mismatch_is_named_and_its_connection_closed() {
    let mut host = Host::new();
    let mut guest = Guest::new(host.address(), &protocol().server_event("extra"));
    assert_mentions(guest.end(|| host.update()), r#"server event "extra""#);
    repeat_until(|| {
        host.update();
        host.server.clients().is_empty()
    });
    assert_mentions(&dropped(&mut host.world)[0].1, r#"server event "extra""#);
}

#[test]
fn a_client_that_has_been_busy_still_learns_why_it_was_dropped() {
    let mut host = Host::new();
    let mut guest = host.welcome();
    let id = host.server.clients()[0];
    assert!(host.socket.address_of(id).is_some());
    host.world.despawn(host.joined()[0]).unwrap();
    host.serve_until_gone(id);
    assert_mentions(guest.end(|| ()), "the game has despawned");
}

#[test]
fn a_port_in_use_is_named() {
    let host = Host::new();
    let error = UdpServer::bind(host.address(), &protocol()).unwrap_err();
    assert_mentions(error, &format!("cannot listen on {}", host.address()));
}

#[test]
fn a_server_lets_in_as_many_as_its_limit() {
    let bind = |clients| UdpServer::bind(LOOPBACK.into(), &limited(|it| it.udp_clients = clients));
    for clients in [0, 1025] {
        assert_mentions(bind(clients).unwrap_err(), "udp_clients must be from 1 to 1024");
    }
    bind(1024).unwrap();

    let mut host = Host::on(bind(2).unwrap());
    let _guests = [host.welcome(), host.welcome()];
    assert_mentions(Guest::new(host.address(), &protocol()).end(|| host.update()), "it is full");
}

#[test]
fn an_authenticated_server_admits_only_its_own_fresh_tickets() {
    let key = ServerKey::random();
    let mut host = Host::with_key(&ServerKey::from_bytes(key.to_bytes()));
    let guest = |key: &ServerKey, id, lifetime| {
        let ticket = key.ticket(id, host.address(), lifetime).unwrap();
        Guest::on(UdpClient::authenticated(&ticket, &protocol()).unwrap(), &protocol())
    };
    let mut strangers =
        [guest(&ServerKey::random(), 1, LIFETIME), Guest::new(host.address(), &protocol())];
    let (mut late, mut guest) = (guest(&key, 2, Duration::ZERO), guest(&key, 3, Duration::MAX));
    assert_mentions(late.end(|| host.update()), "expired");
    repeat_until(|| {
        strangers.iter_mut().for_each(|stranger| _ = stranger.update());
        guest.update().unwrap();
        host.update();
        guest.has_joined()
    });
    assert_eq!(host.server.clients(), [3]);
}

#[test]
fn what_cannot_authenticate_is_refused() {
    let (host, key) = (Host::new(), ServerKey::random());
    let serve =
        |addresses, key| UdpServer::authenticated(new_socket(), addresses, key, &protocol());
    assert_mentions(serve(&[], &key).unwrap_err(), "needs a public address");
    let (addresses, zeros) = ([host.address()], ServerKey::from_bytes([0; 32]));
    assert_mentions(serve(&addresses, &zeros).unwrap_err(), "all zeros");
    assert_mentions(key.ticket(1, LOOPBACK.into(), LIFETIME).unwrap_err(), "no address");
    assert_eq!(format!("{key:?}"), "ServerKey { .. }");
}

#[test]
fn a_damaged_ticket_is_refused() {
    let host = Host::new();
    let ticket = ServerKey::random().ticket(1, host.address(), LIFETIME).unwrap();
    let damages: [fn(&mut renetcode::ConnectToken); 2] =
        [|token| token.expire_timestamp = 0, |token| token.server_addresses = [None; 32]];
    let damaged = damages.map(|damage| {
        let (mut token, mut bytes) =
            (renetcode::ConnectToken::read(&mut &ticket[..]).unwrap(), Vec::new());
        damage(&mut token);
        token.write(&mut bytes).unwrap();
        bytes
    });
    for ticket in damaged.iter().map(Vec::as_slice).chain([&[], &ticket[..ticket.len() - 1]]) {
        assert_mentions(UdpClient::authenticated(ticket, &protocol()).unwrap_err(), "damaged");
    }
}

/// Stands between a host and one guest, which takes it for the host.
struct Relay {
    socket: UdpSocket,
    host: SocketAddr,
    guest: Option<SocketAddr>,
}

type Datagrams = Vec<Vec<u8>>;

impl Relay {
    fn new(host: &Host) -> (Self, Guest) {
        let relay = Self { socket: new_socket(), host: host.address(), guest: None };
        let guest = Guest::new(relay.socket.local_addr().unwrap(), &protocol());
        (relay, guest)
    }

    /// `meddle` is given what is on its way to the host, and to the guest.
    fn pass_on(&mut self, meddle: impl FnOnce([Datagrams; 2]) -> [Datagrams; 2]) {
        let [mut up, mut down] = [Vec::new(), Vec::new()];
        for (sender, datagram) in datagrams(&self.socket) {
            if sender == self.host {
                down.push(datagram);
            } else {
                self.guest = Some(sender);
                up.push(datagram);
            }
        }
        let Some(guest) = self.guest else { return };
        for (datagrams, receiver) in meddle([up, down]).into_iter().zip([self.host, guest]) {
            datagrams.iter().for_each(|datagram| _ = self.socket.send_to(datagram, receiver));
        }
    }
}

#[test]
fn a_client_joins_though_the_end_of_the_handshake_is_lost() {
    const KEEP_ALIVE: u8 = 4;
    let (mut host, mut is_lost) = (Host::new(), false);
    let (mut relay, mut guest) = Relay::new(&host);
    repeat_until(|| {
        host.update();
        relay.pass_on(|[up, mut down]| {
            down.retain(|it| it[0] & 0xf != KEEP_ALIVE || std::mem::replace(&mut is_lost, true));
            [up, down]
        });
        guest.update().unwrap();
        guest.has_joined()
    });
    assert!(is_lost);
}

#[test]
fn a_churning_world_converges_through_loss_duplication_and_delay() {
    let (mut host, mut churn, mut witness) = (Host::new(), Churn::new(5, 2000), Witness::default());
    let (mut relay, mut guest) = Relay::new(&host);
    let ([mut to_host, mut to_guest], mut now) = ([1, 2].map(|seed| Wire::new(seed, 0.2)), 0);
    let mut tick = |host: &mut Host, guest: &mut Guest| {
        now += 1;
        host.update();
        relay.pass_on(|[up, down]| [to_host.carry(now, up), to_guest.carry(now, down)]);
        guest.update().unwrap();
        witness.check(&guest.world);
    };
    churn.fill(&mut host.world);
    repeat_until(|| {
        tick(&mut host, &mut guest);
        !host.joined().is_empty()
    });
    for _ in 0..100 {
        churn.step(&mut host.world, 50);
        tick(&mut host, &mut guest);
    }
    // Changes arrive in order, so this is the last.
    host.world.spawn((Replicated, Note("the end".into())));
    repeat_until(|| {
        tick(&mut host, &mut guest);
        guest.has_note()
    });
    let expected = sight_on_server(&host.world, host.joined()[0]);
    assert!(expected.len() > 1000);
    assert_same_sight(&sight_of_client(&guest.world), &expected);
}
