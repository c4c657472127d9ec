//! Connections over UDP.

use std::io::Read;
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use undangle::Rng;
use undangle_net::{ClientDisconnected, Replicated, ServerKey, UdpClient, UdpServer};

use crate::churn::*;
use crate::game::*;
use crate::loopback::*;
use crate::refusals::damage;
use crate::relay::Online;
use crate::wire::Conditions;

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

    // An event brings what it mentions up to date, so nothing is older than this note.
    let victims = host.world.query::<undangle::Entity>().with::<Replicated>().into_iter().collect();
    host.world.emit(undangle::Scope::World, Exploded { victims }).unwrap();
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
    assert_mentions(guest.end(|| ()), "has ended: the server has stopped");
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

    let protocol = limited(|it| (it.udp_clients, it.udp_clients_per_address) = (2, Some(2)));
    let mut host = Host::on(UdpServer::bind(LOOPBACK.into(), &protocol).unwrap());
    let _guests = [host.welcome(), host.welcome()];
    assert_mentions(Guest::new(host.address(), &protocol).end(|| host.update()), "it is full");
}

#[test]
fn one_address_gets_a_quarter_of_the_places_and_each_client_an_id_of_its_own() {
    let mut host = Host::new();
    let mut guests = Vec::from_iter((0..16).map(|_| host.welcome()));
    let refusal = Guest::new(host.address(), &protocol()).end(|| host.update());
    assert_mentions(refusal, "16 from this address already");
    assert_eq!(host.server.clients().len(), 16);

    guests.pop();
    host.welcome();
}

fn holder(key: &ServerKey, host: &Host, id: u64, lifetime: Duration) -> Guest {
    with_ticket(&key.ticket(id, host.address(), lifetime).unwrap())
}

fn with_ticket(ticket: &[u8]) -> Guest {
    Guest::on(UdpClient::authenticated(ticket, &protocol()).unwrap(), &protocol())
}

#[test]
fn an_authenticated_server_admits_only_its_own_fresh_tickets() {
    let key = ServerKey::random();
    let mut host = Host::with_key(&ServerKey::from_bytes(key.to_bytes()));
    // The id follows the server's fingerprint.
    let mut forged = key.ticket(1, host.address(), LIFETIME).unwrap();
    forged[16] = 9;
    let relay = crate::relay::Relay::new(host.address(), 1, Conditions::EVEN);
    let refused = [
        (holder(&ServerKey::random(), &host, 1, LIFETIME), "another key"),
        (Guest::new(host.address(), &protocol()), "only those with a ticket"),
        (with_ticket(&forged), "only those with a ticket"),
        (
            with_ticket(&key.ticket(1, relay.address(), LIFETIME).unwrap()),
            "only those with a ticket",
        ),
        (holder(&key, &host, 2, Duration::ZERO), "expired"),
    ];
    let mut relay = relay;
    for (mut guest, words) in refused {
        let step = || {
            relay.pass_on();
            host.update();
        };
        assert_mentions(guest.end(step), words);
    }
    let mut guest = holder(&key, &host, 3, Duration::MAX);
    host.serve_until(&mut guest, Guest::has_joined);
    assert_eq!(host.server.clients(), [3]);
}

#[test]
fn a_fresh_ticket_takes_over_at_once_even_on_a_full_server_and_a_used_one_does_not() {
    let (key, socket) = (ServerKey::random(), new_socket());
    let (addresses, one) = ([socket.local_addr().unwrap()], limited(|it| it.udp_clients = 1));
    let mut host = Host::on(UdpServer::authenticated(socket, &addresses, &key, &one).unwrap());
    let ticket = key.ticket(7, host.address(), LIFETIME).unwrap();
    let mut crashed = with_ticket(&ticket);
    host.serve_until(&mut crashed, Guest::has_joined);
    assert_mentions(with_ticket(&ticket).end(|| host.update()), "has been used");

    // The clock stands still, so no timeout can help.
    let (mut returned, now) = (holder(&key, &host, 7, LIFETIME), std::time::Instant::now());
    let before = host.joined();
    repeat_until(|| {
        host.socket.update_at(&mut host.server, &mut host.world, now).unwrap();
        returned.socket.update_at(&mut returned.client, &mut returned.world, now).unwrap();
        returned.has_joined()
    });
    assert_eq!(host.server.clients(), [7]);
    assert!(!host.world.is_alive(before[0]));
    assert_mentions(crashed.end(|| ()), "another connection has taken over");
}

#[test]
fn a_client_with_a_fingerprint_accepts_no_other_server() {
    let key = ServerKey::random();
    let mut host = Host::on(UdpServer::bind_with_key(LOOPBACK.into(), &key, &protocol()).unwrap());
    let guest = |host: &Host| {
        let socket = UdpClient::connect_verified(host.address(), key.fingerprint(), &protocol());
        Guest::on(socket.unwrap(), &protocol())
    };
    host.serve_until(&mut guest(&host), Guest::has_joined);
    let mut impostor = Host::new();
    assert_mentions(guest(&impostor).end(|| impostor.update()), "another key");
    assert_ne!(impostor.socket.fingerprint(), Host::new().socket.fingerprint());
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
    let longer = [&ticket[..], &[0]].concat();
    for ticket in [&[], &ticket[..ticket.len() - 1], &longer] {
        assert_mentions(UdpClient::authenticated(ticket, &protocol()).unwrap_err(), "damaged");
    }
}

fn online(conditions: Conditions) -> Online {
    Online::new([new_world(1), new_world(2)], &protocol(), conditions)
}

#[test]
fn someone_on_the_way_can_neither_read_nor_repeat_nor_forge_packets() {
    const SECRET: &str = "the treasure is under the oak";
    let mut online = online(Conditions::EVEN);
    let heard = Log::new();
    let log = heard.clone();
    online.host.world.tap_event("say", move |_, _| log.push(()));
    online.host.world.spawn((Replicated, Note(SECRET.into())));
    online.relay.overheard = Some(Vec::new());
    let mut online = online.joined();
    let words = undangle::reflect::Value::Text(SECRET.into());
    online.guest.world.emit_dynamic(undangle::Scope::World, "say", &words).unwrap();
    online.run(10);
    assert!(online.guest.has_note());

    let (packets, mut rng) = (online.relay.overheard.take().unwrap(), Rng::new(1));
    assert!(!packets.concat().windows(SECRET.len()).any(|it| it == SECRET.as_bytes()));
    for _ in 0..20 {
        let damaged = packets.iter().map(|packet| damage(packet, 0, &mut rng));
        let all = Vec::from_iter(damaged.chain(packets.clone()));
        online.relay.deliver(|_| [all.clone(), all]);
        online.run(1);
    }
    assert_eq!((heard.take().len(), online.host.joined().len()), (1, 1));
}

#[test]
fn both_sides_know_the_round_trip_and_the_loss_and_the_client_the_servers_tick() {
    let mut online = online(Conditions { faults: 0.1, ..Conditions::EVEN }).joined();
    online.run(900);
    let on_server = online.host.socket.statistics(online.id()).unwrap();
    for statistics in [on_server, online.guest.socket.statistics()] {
        assert!((100..150).contains(&statistics.round_trip.as_millis()), "{statistics:?}");
        assert!((0.05..0.16).contains(&statistics.loss), "{statistics:?}");
    }
    online.set_conditions(Conditions::EVEN);
    online.run(10);
    assert_eq!(online.guest.client.server_tick(), online.host.world.tick() - 3);
}

#[test]
fn either_side_can_end_a_connection_and_the_other_learns_so_at_once() {
    let mut left = online(Conditions::EVEN).joined();
    left.guest.socket.disconnect();
    (0..5).for_each(|_| _ = left.try_tick());
    assert!(left.host.server.clients().is_empty());

    let mut kicked = online(Conditions::EVEN).joined();
    kicked.guest.world.queue_events::<ClientDisconnected>();
    let id = kicked.id();
    kicked.host.server.kick(&mut kicked.host.world, id, "cheating");
    (0..10).for_each(|_| _ = kicked.try_tick());
    assert_eq!(dropped(&mut kicked.host.world), [(id, "cheating".to_owned())]);
    let [(_, event)] = &kicked.guest.world.drain_events::<ClientDisconnected>().unwrap()[..] else {
        panic!("it is emitted once");
    };
    assert_eq!(event.reason, "the server has dropped this client: cheating");
}

#[test]
fn a_silence_of_15_seconds_ends_a_connection_and_a_shorter_one_does_not() {
    let mut online = online(Conditions::EVEN).joined();
    let cut = Conditions { faults: 1.0, ..Conditions::EVEN };
    online.set_conditions(cut);
    online.run(10 * 60);
    online.set_conditions(Conditions::EVEN);
    online.host.world.spawn((Replicated, Note(String::new())));
    online.run_until(|online| online.guest.has_note());
    online.run(120);

    online.set_conditions(cut);
    online.run(14 * 60);
    (0..3 * 60).for_each(|_| _ = online.try_tick());
    assert_mentions(online.try_tick().unwrap_err(), "the other side is silent");
    assert!(online.host.server.clients().is_empty());
}

#[test]
fn handshakes_that_are_never_finished_take_no_place_and_do_not_last() {
    let mut host =
        Host::on(UdpServer::bind(LOOPBACK.into(), &limited(|it| it.udp_clients = 1)).unwrap());
    let mut now = std::time::Instant::now();
    // Each sends its first packet, and again with the proof of its address, and then falls silent.
    let mut loiterers = Vec::from_iter((0..16).map(|_| Guest::new(host.address(), &protocol())));
    let mut exchange = |host: &mut Host, guests: &mut [Guest], ticks| {
        for _ in 0..ticks {
            now += TICK;
            guests
                .iter_mut()
                .for_each(|it| it.socket.update_at(&mut it.client, &mut it.world, now).unwrap());
            host.socket.update_at(&mut host.server, &mut host.world, now).unwrap();
        }
    };
    exchange(&mut host, &mut loiterers, 2);
    let mut guest = [Guest::new(host.address(), &protocol())];
    exchange(&mut host, &mut guest, 10);
    assert!(host.server.clients().is_empty(), "one address may have only so many at a time");

    exchange(&mut host, &mut [], 12 * 60);
    let mut guest = [Guest::new(host.address(), &protocol())];
    exchange(&mut host, &mut guest, 10);
    assert!(guest[0].has_joined());
}

#[test]
fn a_churning_world_converges_through_loss_duplication_and_delay() {
    let (mut online, mut churn) = (online(Conditions::AWFUL), Churn::new(5, 2000));
    let mut witness = Witness::default();
    churn.fill(&mut online.host.world);
    online.run_until(|online| !online.host.joined().is_empty());
    for _ in 0..200 {
        churn.step(&mut online.host.world, 50);
        online.run(1);
        witness.check(&online.guest.world);
    }
    let expected = sight_on_server(&online.host.world, online.host.joined()[0]);
    assert!(expected.len() > 1000);
    online.run_until(|online| {
        for _ in 0..20 {
            online.run(1);
            witness.check(&online.guest.world);
        }
        sight_of_client(&online.guest.world) == expected
    });
    assert!(witness.handles() > 2000);
}

#[test]
fn a_late_joiner_gets_more_than_the_window_holds() {
    let mut online = online(Conditions::USUAL);
    online
        .host
        .world
        .spawn_batch((0..5000).map(|it| (Replicated, Label(it), Note("x".repeat(500)))));
    let online = online.joined();
    assert_eq!(labels(&online.guest.world), labels(&online.host.world));
}
