//! A server and its clients on real sockets, on loopback.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use undangle::prelude::*;
use undangle_net::{Client, ClientDropped, Protocol, Server, ServerKey, UdpClient, UdpServer};

use crate::game::*;

pub const LOOPBACK: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);
pub const LIFETIME: Duration = Duration::from_secs(300);

/// It never waits.
pub fn new_socket() -> UdpSocket {
    let socket = UdpSocket::bind(LOOPBACK).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

/// Each with its sender.
pub fn datagrams(socket: &UdpSocket) -> Vec<(SocketAddr, Vec<u8>)> {
    let mut buffer = [0; 1400];
    let next = || socket.recv_from(&mut buffer).ok().map(|(len, it)| (it, buffer[..len].to_vec()));
    std::iter::from_fn(next).collect()
}

/// The deadline only keeps a failure from hanging.
#[track_caller]
pub fn repeat_until(mut is_done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub struct Host {
    pub world: World,
    pub server: Server,
    pub socket: UdpServer,
}

impl Host {
    pub fn new() -> Self {
        Self::on(UdpServer::bind(LOOPBACK.into(), &protocol()).unwrap())
    }

    pub fn with_key(key: &ServerKey) -> Self {
        let socket = new_socket();
        let addresses = [socket.local_addr().unwrap()];
        Self::on(UdpServer::authenticated(socket, &addresses, key, &protocol()).unwrap())
    }

    pub fn on(socket: UdpServer) -> Self {
        Self::with(new_world(1), socket, &protocol())
    }

    pub fn with(mut world: World, socket: UdpServer, protocol: &Protocol) -> Self {
        let server = Server::new(&mut world, protocol).unwrap();
        world.queue_events::<ClientDropped>();
        Self { world, server, socket }
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.address()
    }

    pub fn update(&mut self) {
        self.socket.update(&mut self.server, &mut self.world).unwrap();
    }

    pub fn joined(&self) -> Vec<Entity> {
        self.server.clients().into_iter().filter_map(|id| self.server.entity(id)).collect()
    }

    pub fn serve_until(&mut self, guest: &mut Guest, is_done: impl Fn(&Guest) -> bool) {
        repeat_until(|| {
            self.update();
            guest.update().unwrap();
            is_done(guest)
        });
    }

    pub fn serve_until_gone(&mut self, id: u64) {
        repeat_until(|| {
            self.update();
            self.socket.address_of(id).is_none()
        });
    }

    /// A guest that has joined.
    pub fn welcome(&mut self) -> Guest {
        let mut guest = Guest::new(self.address(), &protocol());
        self.serve_until(&mut guest, Guest::has_joined);
        guest
    }
}

pub struct Guest {
    pub world: World,
    pub client: Client,
    pub socket: UdpClient,
}

impl Guest {
    pub fn new(server: SocketAddr, protocol: &Protocol) -> Self {
        Self::on(UdpClient::connect(server, protocol).unwrap(), protocol)
    }

    pub fn on(socket: UdpClient, protocol: &Protocol) -> Self {
        Self::with(new_world(2), socket, protocol)
    }

    pub fn with(mut world: World, socket: UdpClient, protocol: &Protocol) -> Self {
        let client = Client::new(&mut world, protocol).unwrap();
        Self { world, client, socket }
    }

    pub fn update(&mut self) -> undangle::Result<()> {
        self.socket.update(&mut self.client, &mut self.world)
    }

    /// Updates it, after `step`, until its connection is over. Gives the reason.
    pub fn end(&mut self, mut step: impl FnMut()) -> undangle::Error {
        repeat_until(|| {
            step();
            self.update().is_err()
        });
        self.update().unwrap_err()
    }

    pub fn has_joined(&self) -> bool {
        self.client.entity().is_some()
    }

    pub fn has_note(&self) -> bool {
        self.world.query_ref::<&Note>().first().is_some()
    }
}
