//! One connection, with its one stream and its datagrams.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::{
    Connection, ConnectionError, Dir, Event, Side, StreamId, TransportConfig, VarInt,
};

use super::key::Credentials;
use super::socket::Socket;
use super::throttle::Throttle;
use super::window::FixedWindows;
use crate::Packets;
use crate::errors::printable;
use crate::wire::WINDOW;

/// The silence after which either side ends a connection.
const TIMEOUT_MILLISECONDS: u32 = 15_000;

/// How a connection is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// How long a packet and its answer take, with the wait for the next update on each side.
    pub round_trip: Duration,
    /// The share of this side's last 500 packets or so that have been lost, from 0 to 1.
    pub loss: f64,
    /// All that this side has sent, with QUIC's own bytes but not those of UDP and IP.
    pub bytes_sent: u64,
    /// All that it has received, counted in the same way.
    pub bytes_received: u64,
}

/// Gives the settings of every connection. They bound what the other side can make this one keep.
pub(super) fn settings() -> Arc<TransportConfig> {
    let (mut config, window) = (TransportConfig::default(), VarInt::from_u32(2 * WINDOW as u32));
    config
        .max_concurrent_bidi_streams(1_u8.into())
        .max_concurrent_uni_streams(0_u8.into())
        .stream_receive_window(window)
        .receive_window(window)
        .send_window(window.into())
        .datagram_receive_buffer_size(Some(WINDOW))
        .datagram_send_buffer_size(WINDOW)
        .max_idle_timeout(Some(VarInt::from_u32(TIMEOUT_MILLISECONDS).into()))
        .keep_alive_interval(Some(Duration::from_secs(1)))
        .initial_rtt(Duration::from_millis(100))
        // A tick's packets leave together, so one that is overtaken by a few others is not lost.
        .packet_threshold(64)
        .time_threshold(1.5)
        .mtu_discovery_config(None)
        .congestion_controller_factory(Arc::new(FixedWindows));
    Arc::new(config)
}

pub(super) struct Link {
    pub(super) connection: Connection,
    pub(super) began: Instant,
    /// Whether the other side has been let in. Until then it counts as a handshake.
    pub(super) is_admitted: bool,
    /// Why it is over, if it is.
    pub(super) end: Option<String>,
    /// The side that has dialled opens it, once the handshake is done.
    stream: Option<StreamId>,
    /// What the stream has had no room for yet.
    unsent: Vec<u8>,
    /// As much of the other side's credentials as has come.
    credentials: Vec<u8>,
    throttle: Throttle,
}

impl Link {
    pub(super) fn new(connection: Connection, now: Instant) -> Self {
        let (stream, end, unsent, credentials) = Default::default();
        let throttle = Throttle::new(now);
        Self {
            connection,
            began: now,
            is_admitted: false,
            end,
            stream,
            unsent,
            credentials,
            throttle,
        }
    }

    pub(super) fn address(&self) -> SocketAddr {
        self.connection.remote_address()
    }

    /// Says whether the handshake is done, and the stream is there.
    pub(super) fn has_opened(&self) -> bool {
        self.stream.is_some()
    }

    pub(super) fn statistics(&self) -> Statistics {
        let stats = self.connection.stats();
        Statistics {
            round_trip: stats.path.rtt,
            loss: self.throttle.loss(),
            bytes_sent: stats.udp_tx.bytes,
            bytes_received: stats.udp_rx.bytes,
        }
    }

    /// Ends it, and has the other side told why.
    pub(super) fn close(&mut self, now: Instant, reason: &str) {
        self.end.get_or_insert_with(|| reason.to_owned());
        self.connection.close(now, VarInt::default(), reason.as_bytes().to_vec().into());
    }
}

/// # Receiving
impl Link {
    /// Acts on the time, and on the packets that the connection has been given.
    pub(super) fn poll(&mut self, now: Instant) {
        if self.connection.poll_timeout().is_some_and(|due| due <= now) {
            self.connection.handle_timeout(now);
        }
        while let Some(event) = self.connection.poll() {
            if let Event::ConnectionLost { reason } = event {
                self.end = self.end.take().or(Some(self.describe(reason)));
            }
        }
        if self.stream.is_none() && !self.connection.is_handshaking() && self.end.is_none() {
            self.stream = match self.connection.side() {
                Side::Client => self.connection.streams().open(Dir::Bi),
                Side::Server => self.connection.streams().accept(Dir::Bi),
            };
        }
    }

    fn describe(&self, error: ConnectionError) -> String {
        printable(&match error {
            ConnectionError::ApplicationClosed(close) => {
                String::from_utf8_lossy(&close.reason).into()
            }
            ConnectionError::TimedOut if self.has_opened() => "the other side is silent".into(),
            ConnectionError::TimedOut => "nothing answers".into(),
            error => error.to_string(),
        })
    }

    /// Returns the first bytes of the stream, once all of them have come.
    pub(super) fn read_credentials(&mut self) -> Option<Credentials> {
        let bytes = self.read(size_of::<Credentials>() - self.credentials.len());
        self.credentials.extend(bytes);
        self.credentials[..].try_into().ok()
    }

    /// Takes what has come.
    pub(super) fn receive(&mut self) -> Packets {
        let datagrams = std::iter::from_fn(|| self.connection.datagrams().recv().map(Vec::from));
        Packets { datagrams: datagrams.collect(), stream: self.read(usize::MAX) }
    }

    fn read(&mut self, at_most: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        let Some(id) = self.stream else { return bytes };
        let mut stream = self.connection.recv_stream(id);
        // A stream that the other side has ended just gives no more.
        if let Ok(mut chunks) = stream.read(true) {
            while bytes.len() < at_most
                && let Ok(Some(chunk)) = chunks.next(at_most - bytes.len())
            {
                bytes.extend_from_slice(&chunk.bytes);
            }
            _ = chunks.finalize();
        }
        bytes
    }
}

/// # Sending
impl Link {
    /// Returns the bytes that may be sent in this tick. Call it once in each.
    pub(super) fn take_budget(&mut self, now: Instant) -> usize {
        self.throttle.tick(now, &self.connection);
        self.throttle.budget.saturating_sub(self.unsent.len())
    }

    /// Returns the bytes that wait for room on the stream.
    #[cfg(feature = "ggrs")]
    pub(super) fn backlog(&self) -> usize {
        self.unsent.len()
    }

    /// Queues packets for the next [`transmit`](Self::transmit). Datagrams are lost until it has opened.
    pub(super) fn send(&mut self, Packets { stream, datagrams }: Packets) {
        self.unsent.extend(stream);
        for datagram in datagrams {
            // One that the other side does not take is lost.
            _ = self.connection.datagrams().send(datagram.into(), true);
        }
    }

    /// Puts what is due on the network. Once connected, it takes every failure for a loss.
    pub(super) fn transmit(&mut self, now: Instant, socket: &Socket) {
        if let Some(id) = self.stream.filter(|_| !self.unsent.is_empty() && self.end.is_none())
            && let Ok(written) = self.connection.send_stream(id).write(&self.unsent)
        {
            self.unsent.drain(..written);
        }
        let mut packet = Vec::new();
        while let Some(transmit) = self.connection.poll_transmit(now, 1, &mut packet) {
            if let Err(error) = socket.send(&packet[..transmit.size], transmit.destination)
                && !self.has_opened()
            {
                self.close(now, &error.to_string());
            }
            packet.clear();
        }
    }
}
