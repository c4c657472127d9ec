//! A client's socket.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use renetcode::{ClientAuthentication, ConnectToken, DisconnectReason, NetcodeClient};
use undangle::{Error, Result, World};

use super::key::{ServerKey, read_ticket};
use super::socket::Socket;
use super::stream::Stream;
use super::{failed, restart_timer, unix_time};
use crate::errors::connection_failed;
use crate::ids::random_number;
use crate::{Client, Protocol};

/// The lifetime of a ticket that a client makes for itself, and so how far its clock may be behind
/// the server's.
const CLOCK_ERROR: Duration = Duration::from_hours(48);

/// One connection of a [`Client`] to a [`UdpServer`](crate::UdpServer). Dropping it disconnects.
///
/// To rejoin, [`reset`](Client::reset) the client and make another.
pub struct UdpClient {
    socket: Socket,
    netcode: NetcodeClient,
    stream: Stream,
    /// Time runs from the first update, since nothing is sent before that.
    last_update: Option<Instant>,
    /// Why the connection is over.
    end: Option<Error>,
}

impl UdpClient {
    /// Begins to connect to a server that has no authentication, under a random id.
    pub fn connect(server: SocketAddr, protocol: &Protocol) -> Result<Self> {
        // It fits a script's integers.
        let id = random_number() >> 1;
        Self::with_token(ServerKey::PUBLIC.token(id, server, CLOCK_ERROR)?, protocol)
    }

    /// Begins to connect to the server that a [ticket](ServerKey::ticket) is for. Each connection
    /// needs a new ticket.
    pub fn authenticated(ticket: &[u8], protocol: &Protocol) -> Result<Self> {
        Self::with_token(read_ticket(ticket)?, protocol)
    }

    fn with_token(connect_token: ConnectToken, protocol: &Protocol) -> Result<Self> {
        let authentication = ClientAuthentication::Secure { connect_token };
        let netcode = NetcodeClient::new(unix_time(), authentication).map_err(connection_failed)?;
        let server = netcode.server_addr();
        let own = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((own, 0)).and_then(Socket::new);
        let socket = socket.map_err(failed(format!("cannot connect to {server}")))?;
        let stream = Stream::new(&protocol.limits);
        Ok(Self { socket, netcode, stream, last_update: None, end: None })
    }

    /// Receives and sends. Call it once a tick. An error means that the connection is over, and
    /// says why. It is returned from then on.
    pub fn update(&mut self, client: &mut Client, world: &mut World) -> Result<()> {
        if let Some(error) = &self.end {
            return Err(error.clone());
        }
        self.exchange(client, world).inspect_err(|error| {
            self.end = Some(error.clone());
            self.disconnect();
        })
    }

    fn exchange(&mut self, client: &mut Client, world: &mut World) -> Result<()> {
        let elapsed = restart_timer(self.last_update.get_or_insert_with(Instant::now));
        self.stream.advance_time(elapsed);
        // This comes first, since a server that has hung up may have said why.
        self.receive(client, world)?;
        if self.netcode.is_connected() {
            self.send(client, world)?;
        }
        self.update_netcode(elapsed)
    }

    fn receive(&mut self, client: &mut Client, world: &mut World) -> Result<()> {
        for (sender, mut datagram) in self.socket.receive() {
            if sender == self.netcode.server_addr()
                && let Some(packet) = self.netcode.process_packet(&mut datagram)
            {
                client.receive(world, &self.stream.receive(packet)?)?;
            }
        }
        Ok(())
    }

    fn send(&mut self, client: &mut Client, world: &mut World) -> Result<()> {
        let bytes = client.send_at_most(world, self.stream.room());
        for packet in self.stream.send(&bytes)? {
            let sealed = self.netcode.generate_payload_packet(&packet);
            let (server, datagram) = sealed.map_err(connection_failed)?;
            self.socket.send(datagram, server);
        }
        Ok(())
    }

    /// Sends the handshake and the keep-alive packets, and fails on a timeout.
    fn update_netcode(&mut self, elapsed: Duration) -> Result<()> {
        let (server, is_connecting) = (self.netcode.server_addr(), self.netcode.is_connecting());
        let attempt = || format!("cannot connect to {server}");
        if let Some((datagram, server)) = self.netcode.update(elapsed)
            && let Err(error) = self.socket.try_send(datagram, server)
            && is_connecting
        {
            return Err(failed(attempt())(error));
        }
        match self.netcode.disconnect_reason() {
            None => Ok(()),
            Some(DisconnectReason::ConnectionDenied) => Err(failed(attempt())("it is full")),
            Some(DisconnectReason::ConnectionRequestTimedOut) => {
                Err(failed(attempt())("nothing answers, or it does not admit this client"))
            }
            Some(reason) if is_connecting => Err(failed(attempt())(reason)),
            Some(reason) => Err(failed("the connection has ended")(reason)),
        }
    }

    fn disconnect(&mut self) {
        if !self.netcode.is_disconnected()
            && let Ok((server, datagram)) = self.netcode.disconnect()
        {
            self.socket.send(datagram, server);
        }
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        self.disconnect();
    }
}

/// Prints the connection without its keys.
impl fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpClient")
            .field("server", &self.netcode.server_addr())
            .finish_non_exhaustive()
    }
}
