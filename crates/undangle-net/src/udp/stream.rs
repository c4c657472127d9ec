//! One end of a reliable, ordered stream, made of packets that may be lost.

use std::time::Duration;

use renet::{Bytes, ChannelConfig, ConnectionConfig, DisconnectReason, RenetClient, SendType};
use renetcode::NETCODE_MAX_PAYLOAD_BYTES;
use undangle::Result;

use super::filter::ensure_safe_for_renet;
use crate::Limits;
use crate::errors::{malformed, over_limit};
use crate::wire::WINDOW;

const CHANNEL: u8 = 0;

/// A message of this size fills one of renet's packets, and is not sliced.
const MESSAGE: usize = 1180;

/// The most bytes that may wait for the other side's acknowledgement.
const MAX_UNACKNOWLEDGED: usize = 2 * WINDOW;

/// The most bytes that may wait behind a lost packet. A server never sends more than its window,
/// but a client's burst of events can be larger.
const MAX_HELD_UP: usize = 4 << 20;

/// An error from any call means that the stream is broken.
pub(super) struct Stream {
    /// The state of renet, whose `RenetClient` serves for either end of a connection.
    renet: RenetClient,
    /// How many messages have been given out.
    delivered: u64,
}

impl Stream {
    pub(super) fn new(limits: &Limits) -> Self {
        let channels = |max_memory_usage_bytes| {
            let send_type = SendType::ReliableOrdered { resend_time: Duration::from_millis(200) };
            vec![ChannelConfig { channel_id: CHANNEL, max_memory_usage_bytes, send_type }]
        };
        let fresh = limits.bytes_per_tick.clamp(MESSAGE, WINDOW) as u64;
        let mut renet = RenetClient::new(ConnectionConfig {
            // What is resent counts too.
            available_bytes_per_tick: fresh + fresh / 4,
            client_channels_config: channels(MAX_UNACKNOWLEDGED),
            server_channels_config: channels(MAX_HELD_UP),
        });
        renet.set_connected();
        Self { renet, delivered: 0 }
    }

    pub(super) fn advance_time(&mut self, elapsed: Duration) {
        self.renet.update(elapsed);
    }

    /// Takes a packet, and gives the bytes that the stream has gained by it.
    pub(super) fn receive(&mut self, packet: &[u8]) -> Result<Vec<u8>> {
        ensure_safe_for_renet(packet, self.delivered)?;
        self.renet.process_packet(packet);
        let mut bytes = Vec::new();
        while let Some(message) = self.renet.receive_message(CHANNEL) {
            self.delivered += 1;
            bytes.extend_from_slice(&message);
        }
        match self.renet.disconnect_reason() {
            None => Ok(bytes),
            Some(DisconnectReason::ReceiveChannelError { .. }) => {
                Err(over_limit(format_args!("over {MAX_HELD_UP} bytes follow a lost message")))
            }
            Some(reason) => Err(malformed(reason)),
        }
    }

    /// Returns the most bytes that [`send`](Self::send) can take now.
    pub(super) fn room(&self) -> usize {
        self.renet.channel_available_memory(CHANNEL)
    }

    /// Adds bytes to the stream, and gives the packets that are due. Each fits a datagram.
    pub(super) fn send(&mut self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        for message in bytes.chunks(MESSAGE) {
            self.renet.send_message(CHANNEL, Bytes::copy_from_slice(message));
        }
        // renet lists every gap in what it has received in one packet, however many there are.
        let packets = self.renet.get_packets_to_send();
        let is_too_long = |packet: &Vec<u8>| packet.len() > NETCODE_MAX_PAYLOAD_BYTES;
        if self.renet.is_disconnected() || packets.iter().any(is_too_long) {
            return Err(over_limit("the packets that came are too scattered to acknowledge"));
        }
        Ok(packets)
    }
}
