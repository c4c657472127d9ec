//! A server and a client on loopback, with a bad network between them and a simulated clock.

use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;

use undangle::World;
use undangle_net::{Protocol, UdpClient, UdpServer};

use crate::game::*;
use crate::loopback::*;
use crate::wire::{Conditions, Wire};

/// Stands between a host and one guest, which takes it for the host.
pub struct Relay {
    socket: UdpSocket,
    host: SocketAddr,
    guest: Option<SocketAddr>,
    pub up: Wire,
    pub down: Wire,
    /// All that has been sent either way, if this is kept.
    pub overheard: Option<Vec<Vec<u8>>>,
}

impl Relay {
    pub fn new(host: SocketAddr, seed: u64, conditions: Conditions) -> Self {
        let (up, down) = (Wire::new(2 * seed, conditions), Wire::new(2 * seed + 1, conditions));
        Self { socket: new_socket(), host, guest: None, up, down, overheard: None }
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.local_addr().unwrap()
    }

    /// Lets one tick pass.
    pub fn pass_on(&mut self) {
        let [mut up, mut down] = [Vec::new(), Vec::new()];
        for (sender, datagram) in datagrams(&self.socket) {
            self.overheard.iter_mut().for_each(|all| all.push(datagram.clone()));
            if sender == self.host {
                down.push(datagram);
            } else {
                self.guest = Some(sender);
                up.push(datagram);
            }
        }
        self.deliver(|relay| [relay.up.carry(up), relay.down.carry(down)]);
    }

    /// Sends packets to the host and to the guest, as though they came from each other.
    pub fn deliver(&mut self, packets: impl FnOnce(&mut Self) -> [Vec<Vec<u8>>; 2]) {
        let Some(guest) = self.guest else { return };
        for (datagrams, receiver) in packets(self).into_iter().zip([self.host, guest]) {
            datagrams.iter().for_each(|datagram| _ = self.socket.send_to(datagram, receiver));
        }
    }
}

pub struct Online {
    pub host: Host,
    pub guest: Guest,
    pub relay: Relay,
    now: Instant,
}

impl Online {
    /// With the server's world and the client's.
    pub fn new([world, view]: [World; 2], protocol: &Protocol, conditions: Conditions) -> Self {
        let host = Host::with(world, UdpServer::bind(LOOPBACK.into(), protocol).unwrap(), protocol);
        let relay = Relay::new(host.address(), 1, conditions);
        let guest =
            Guest::with(view, UdpClient::connect(relay.address(), protocol).unwrap(), protocol);
        Self { host, guest, relay, now: Instant::now() }
    }

    pub fn try_tick(&mut self) -> undangle::Result<()> {
        let Self { host, guest, relay, now } = self;
        *now += TICK;
        host.world.step(TICK.as_secs_f64()).unwrap();
        host.socket.update_at(&mut host.server, &mut host.world, *now).unwrap();
        relay.pass_on();
        guest.socket.update_at(&mut guest.client, &mut guest.world, *now)
    }

    #[track_caller]
    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.try_tick().unwrap();
        }
    }

    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..5000 {
            if is_done(self) {
                return;
            }
            self.run(1);
        }
        panic!("it never happened");
    }

    /// Runs until the client has joined.
    #[track_caller]
    pub fn joined(mut self) -> Self {
        self.run_until(|online| online.guest.has_joined());
        self
    }

    pub fn set_conditions(&mut self, conditions: Conditions) {
        (self.relay.up.conditions, self.relay.down.conditions) = (conditions, conditions);
    }

    pub fn id(&self) -> u64 {
        self.host.server.clients()[0]
    }
}
