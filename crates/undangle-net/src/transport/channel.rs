//! One channel of a renet connection, whatever carries its packets.

use std::time::Duration;

use renet::{Bytes, DisconnectReason, RenetClient, RenetServer, ServerEvent};
use undangle::{Result, World};

use crate::errors::connection_failed;
use crate::{Client, Server};

/// A message of this size fills one of renet's packets, and is not sliced.
pub(super) const MESSAGE: usize = 1180;

fn messages(bytes: Vec<u8>) -> impl Iterator<Item = Bytes> {
    let bytes = Bytes::from(bytes);
    (0..bytes.len()).step_by(MESSAGE).map(move |at| bytes.slice(at..bytes.len().min(at + MESSAGE)))
}

/// Whether renet itself has ended a connection, as it does for a malformed packet.
fn is_fault(reason: DisconnectReason) -> bool {
    use DisconnectReason::{DisconnectedByClient, DisconnectedByServer, Transport};
    !matches!(reason, Transport | DisconnectedByClient | DisconnectedByServer)
}

/// # On renet
impl Server {
    /// Does a tick's receiving, [updating](Self::update) and sending, on a renet server whose
    /// transport the game drives. [`UdpServer`](crate::UdpServer) does that too.
    ///
    /// It takes renet's events, and needs a reliable, ordered `channel` to itself, with at least
    /// 1 MiB of memory. `DefaultChannel::ReliableOrdered` is one.
    ///
    /// # Panics
    /// As renet does, if there is no such channel.
    pub fn exchange(
        &mut self,
        world: &mut World,
        renet: &mut RenetServer,
        channel: impl Into<u8>,
        elapsed: Duration,
    ) -> Result<()> {
        let channel = channel.into();
        while let Some(event) = renet.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => self.connect(world, client_id)?,
                ServerEvent::ClientDisconnected { client_id, reason } => {
                    if is_fault(reason) {
                        self.drop_client(world, client_id, &connection_failed(reason));
                    }
                    self.disconnect(world, client_id);
                }
            }
        }
        for id in self.clients() {
            while let Some(message) = renet.receive_message(id, channel) {
                self.receive(world, id, &message);
            }
        }

        self.update(world, elapsed)?;

        let kept = self.clients();
        for id in renet.clients_id() {
            if kept.binary_search(&id).is_err() {
                renet.disconnect(id);
            }
        }
        for id in kept {
            let bytes = self.send_at_most(id, renet.channel_available_memory(id, channel));
            messages(bytes).for_each(|message| renet.send_message(id, channel, message));
        }
        Ok(())
    }
}

/// # On renet
impl Client {
    /// Does a tick's receiving and sending, on a renet client whose transport the game drives; see
    /// [`Server::exchange`]. An error means that the connection is over.
    ///
    /// # Panics
    /// As renet does, if there is no such channel.
    pub fn exchange(
        &mut self,
        world: &mut World,
        renet: &mut RenetClient,
        channel: impl Into<u8>,
    ) -> Result<()> {
        if let Some(reason) = renet.disconnect_reason() {
            return Err(connection_failed(format_args!("the connection has ended: {reason}")));
        }
        if !renet.is_connected() {
            return Ok(());
        }
        let channel = channel.into();
        let received = std::iter::from_fn(|| renet.receive_message(channel))
            .try_for_each(|message| self.receive(world, &message));
        // Also after a failure, since the server learns of a mismatch from the greeting.
        let bytes = self.send_at_most(world, renet.channel_available_memory(channel));
        messages(bytes).for_each(|message| renet.send_message(channel, message));
        received
    }
}
