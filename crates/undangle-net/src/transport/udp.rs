//! renet on renet_netcode's sockets, ready made.

use std::fmt::Display;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant, SystemTime};

use renet::{ChannelConfig, ConnectionConfig, RenetClient, RenetServer, SendType};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};
use undangle::{Error, Result, World};

use super::channel::MESSAGE;
use crate::errors::connection_failed;
use crate::ids::random_number;
use crate::wire::WINDOW;
use crate::{Client, Protocol, Server};

const CHANNEL: u8 = 0;
const MAX_CLIENTS: usize = 64;

/// The same for every game. netcode ignores a mismatch in silence, and the greeting names one.
const NETCODE_PROTOCOL: u64 = u64::from_le_bytes(*b"undangle");

fn connection_config(protocol: &Protocol) -> ConnectionConfig {
    let channel = ChannelConfig {
        channel_id: CHANNEL,
        max_memory_usage_bytes: 2 * WINDOW,
        send_type: SendType::ReliableOrdered { resend_time: Duration::from_millis(200) },
    };
    let fresh = protocol.limits.bytes_per_tick.clamp(MESSAGE, WINDOW) as u64;
    ConnectionConfig {
        available_bytes_per_tick: fresh + fresh / 4,
        server_channels_config: vec![channel.clone()],
        client_channels_config: vec![channel],
    }
}

fn failed<E: Display>(attempt: impl Display) -> impl FnOnce(E) -> Error {
    move |error| connection_failed(error).context(attempt)
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn lap(last: &mut Instant) -> Duration {
    let before = std::mem::replace(last, Instant::now());
    *last - before
}

/// Runs a transport's `update`, which reads every packet that has come.
///
/// A peer can make that panic: renet 2.0 trusts a slice's number, and netcode the length of a
/// sequence number. The packet has left the socket by then, and other connections are untouched.
/// Its sender is known only inside the transport, and so cannot be dropped.
fn read_packets<E>(
    mut elapsed: Duration,
    mut update: impl FnMut(Duration) -> Result<(), E>,
) -> Result<(), E> {
    /// The rest waits for the next tick, so that panics without end cannot hang the game.
    const MOST_PANICS: usize = 256;
    let mut attempt = || catch_unwind(AssertUnwindSafe(|| update(std::mem::take(&mut elapsed))));
    (0..MOST_PANICS).find_map(|_| attempt().ok()).unwrap_or(Ok(()))
}

/// A UDP socket that serves a [`Server`]'s clients. Dropping it disconnects them.
#[derive(Debug)]
pub struct UdpServer {
    renet: RenetServer,
    transport: NetcodeServerTransport,
    last_update: Instant,
}

impl UdpServer {
    /// Lets in up to 64 clients, **with no authentication and no secrecy**. Port 0 picks a free one.
    pub fn bind(address: SocketAddr, protocol: &Protocol) -> Result<Self> {
        let transport = UdpSocket::bind(address).and_then(|socket| {
            let config = ServerConfig {
                current_time: unix_time(),
                max_clients: MAX_CLIENTS,
                protocol_id: NETCODE_PROTOCOL,
                public_addresses: vec![socket.local_addr()?],
                authentication: ServerAuthentication::Unsecure,
            };
            NetcodeServerTransport::new(config, socket)
        });
        Ok(Self::new(transport.map_err(failed(format!("cannot listen on {address}")))?, protocol))
    }

    /// Serves on a transport that the game has set up, such as an authenticated one.
    pub fn new(transport: NetcodeServerTransport, protocol: &Protocol) -> Self {
        let renet = RenetServer::new(connection_config(protocol));
        Self { renet, transport, last_update: Instant::now() }
    }

    /// It knows the server's addresses, and each client's address and user data.
    pub fn transport(&self) -> &NetcodeServerTransport {
        &self.transport
    }

    /// Receives, [updates](Server::update) and sends. Call it once a tick, after the world's step.
    /// No client can make it fail.
    pub fn update(&mut self, server: &mut Server, world: &mut World) -> Result<()> {
        let Self { renet, transport, last_update } = self;
        let elapsed = lap(last_update);
        renet.update(elapsed);
        read_packets(elapsed, |elapsed| transport.update(elapsed, renet))
            .map_err(failed("cannot read from the socket"))?;
        server.exchange(world, renet, CHANNEL, elapsed)?;
        transport.send_packets(renet);
        Ok(())
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        self.transport.disconnect_all(&mut self.renet);
    }
}

/// One connection of a [`Client`] to a [`UdpServer`]. Dropping it disconnects.
///
/// To rejoin, [`reset`](Client::reset) the client and make another.
#[derive(Debug)]
pub struct UdpClient {
    renet: RenetClient,
    transport: NetcodeClientTransport,
    last_update: Instant,
}

impl UdpClient {
    /// Begins to connect to a server that has no authentication, under a random id.
    pub fn connect(server: SocketAddr, protocol: &Protocol) -> Result<Self> {
        let own = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let authentication = ClientAuthentication::Unsecure {
            protocol_id: NETCODE_PROTOCOL,
            // It fits a script's integers.
            client_id: random_number() >> 1,
            server_addr: server,
            user_data: None,
        };
        let attempt = format!("cannot connect to {server}");
        let socket = UdpSocket::bind((own, 0)).map_err(failed(&attempt))?;
        let transport = NetcodeClientTransport::new(unix_time(), authentication, socket);
        Ok(Self::new(transport.map_err(failed(&attempt))?, protocol))
    }

    /// Connects on a transport that the game has set up, such as an authenticated one.
    pub fn new(transport: NetcodeClientTransport, protocol: &Protocol) -> Self {
        let renet = RenetClient::new(connection_config(protocol));
        Self { renet, transport, last_update: Instant::now() }
    }

    /// Receives and sends. Call it once a tick. An error means that the connection is over, and
    /// says why.
    pub fn update(&mut self, client: &mut Client, world: &mut World) -> Result<()> {
        const ENDED: &str = "the connection has ended";
        let Self { renet, transport, last_update } = self;
        let elapsed = lap(last_update);
        renet.update(elapsed);
        read_packets(elapsed, |elapsed| transport.update(elapsed, renet)).map_err(failed(ENDED))?;
        let exchanged = client.exchange(world, renet, CHANNEL);
        let sent = if renet.is_connected() { transport.send_packets(renet) } else { Ok(()) };
        exchanged.and(sent.map_err(failed(ENDED)))
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        self.transport.disconnect();
    }
}
