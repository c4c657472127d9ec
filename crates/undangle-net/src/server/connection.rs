//! One client's connection, from its greeting to its end.

use std::time::Duration;

use undangle::{Result, World};

use super::cache::Cache;
use super::joined::{JoinedClient, MessageContext};
use super::prepared::PreparedUpdates;
use super::send_state::Room;
use crate::errors::{invalid, malformed, over_limit};
use crate::wire::{
    ACKNOWLEDGED, ClientMessage, Greeting, Inbox, MAX_DATAGRAM, MAX_ITEM, Outbox, Reader,
    ServerMessage, WINDOW,
};
use crate::{Limits, Packets};

/// How long a client has to greet the server.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);

/// How long the connection of a dropped client stays, so that it can learn the reason.
const LINGER: Duration = Duration::from_secs(1);

/// The most bytes of events that may wait for a client. Unlike states, they cannot be skipped.
const MAX_BACKLOG: usize = 8 << 20;

enum Stage {
    /// Waiting for the client's greeting, to compare it with this one.
    Greeting(Greeting),
    Joined(Box<JoinedClient>),
    Closing,
}

pub(super) struct Connection {
    id: u64,
    stage: Stage,
    /// How long the stage has lasted. It is `None` until its first update, whose elapsed time is
    /// mostly from before the stage.
    time_in_stage: Option<Duration>,
    inbox: Inbox,
    outbox: Outbox,
    unacknowledged: usize,
}

impl Connection {
    pub(super) fn new(id: u64, greeting: Greeting) -> Result<Self> {
        let mut outbox = Outbox::default();
        outbox.push(&[&greeting.to_bytes()?]);
        Ok(Self {
            id,
            stage: Stage::Greeting(greeting),
            time_in_stage: None,
            inbox: Inbox::default(),
            outbox,
            unacknowledged: 0,
        })
    }

    pub(super) fn joined(&self) -> Option<&JoinedClient> {
        match &self.stage {
            Stage::Joined(joined) => Some(joined),
            _ => None,
        }
    }

    pub(super) fn joined_mut(&mut self) -> Option<&mut JoinedClient> {
        match &mut self.stage {
            Stage::Joined(joined) => Some(joined),
            _ => None,
        }
    }

    /// Takes bytes from the client, and acts on its messages. An error is a reason to drop the
    /// client.
    pub(super) fn receive(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        bytes: &[u8],
    ) -> Result<()> {
        if self.is_closing() {
            return Ok(());
        }
        self.inbox.push(bytes);
        if let Stage::Greeting(own) = &self.stage {
            let Some(frame) = self.inbox.pop(MAX_ITEM)? else { return Ok(()) };
            Greeting::ensure_agreement(own, &Greeting::from_bytes(&frame)?)?;
            self.stage = Stage::Joined(Box::new(JoinedClient::new(world, self.id)?));
        }
        while let Some(frame) = self.inbox.pop(context.schema.protocol.limits.event_bytes)? {
            self.serve(world, context, Reader::new(&frame))?;
        }
        Ok(())
    }

    /// As [`receive`](Self::receive), for a datagram. One that has overtaken the greeting is ignored.
    pub(super) fn receive_datagram(
        &mut self,
        world: &World,
        context: MessageContext<'_>,
        datagram: &[u8],
    ) -> Result<()> {
        let Some(joined) = self.joined_mut() else { return Ok(()) };
        if datagram.len() > MAX_DATAGRAM {
            return Err(over_limit(format_args!(
                "a datagram may take at most {MAX_DATAGRAM} bytes"
            )));
        }
        joined.receive_datagram(world, context, Reader::new(datagram))
    }

    fn serve(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        mut at: Reader<'_>,
    ) -> Result<()> {
        let Stage::Joined(joined) = &mut self.stage else { return Ok(()) };
        match ClientMessage::read(&mut at)? {
            ClientMessage::Event(event) => return joined.receive_event(world, context, event, at),
            ClientMessage::Input(number) => {
                return joined.receive_input(world, context, number, at);
            }
            ClientMessage::Acknowledge => {
                let left = self.unacknowledged.checked_sub(ACKNOWLEDGED);
                self.unacknowledged =
                    left.ok_or_else(|| malformed("it acknowledges more than was sent"))?;
            }
            ClientMessage::Resend(id) if joined.send_state.resend(context.cache, id) => {}
            ClientMessage::Resend(_) => return Err(over_limit("it asked for entities too often")),
        }
        at.finish()
    }

    /// Checks the timeouts and the backlog, and renews the allowance of events. An error is a
    /// reason to drop the client.
    pub(super) fn advance_time(
        &mut self,
        world: &World,
        cache: &Cache,
        elapsed: Duration,
        limits: &Limits,
    ) -> Result<()> {
        let time = self.time_in_stage.map_or(Duration::ZERO, |time| time.saturating_add(elapsed));
        self.time_in_stage = Some(time);
        match &mut self.stage {
            Stage::Greeting(_) if time > GREETING_TIMEOUT => {
                Err(over_limit(format_args!("it sent no greeting within {GREETING_TIMEOUT:?}")))
            }
            Stage::Joined(joined) if !world.is_alive(joined.entity) => {
                Err(invalid("the game has despawned or unloaded its entity"))
            }
            Stage::Joined(joined) if joined.send_state.backlog > MAX_BACKLOG => {
                Err(over_limit(format_args!("over {MAX_BACKLOG} bytes of events wait for it")))
            }
            Stage::Joined(joined) => {
                joined.advance_time(cache, elapsed, limits);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn send(
        &mut self,
        cache: &mut Cache,
        prepared: &mut PreparedUpdates,
        budget: usize,
        has_datagrams: bool,
    ) -> Packets {
        let open = budget.min(WINDOW - self.unacknowledged);
        // A frame that has been begun, and the datagrams, are each sure of half of the budget.
        let (waiting, half) = (self.outbox.len(), budget / 2);
        let in_all = budget - waiting.min(half);
        let room = Room { on_stream: open.saturating_sub(waiting), in_all, has_datagrams };
        let datagrams = match &mut self.stage {
            Stage::Joined(joined) => {
                joined.send_state.write(cache, prepared, &mut self.outbox, room)
            }
            _ => Vec::new(),
        };
        let loose: usize = datagrams.iter().map(Vec::len).sum();
        let stream = self.outbox.take(open.min(budget - loose.min(half)));
        self.unacknowledged += stream.len();
        Packets { stream, datagrams }
    }

    /// Tells the client why it is dropped, and ignores it from now on. Gives its state, if it had
    /// joined.
    pub(super) fn close(&mut self, reason: &str) -> Option<JoinedClient> {
        let mut message = Vec::new();
        ServerMessage::Disconnect(reason).write(&mut message);
        self.outbox.push(&[&message]);
        (self.inbox, self.time_in_stage) = (Inbox::default(), None);
        match std::mem::replace(&mut self.stage, Stage::Closing) {
            Stage::Joined(joined) => Some(*joined),
            _ => None,
        }
    }

    pub(super) fn is_closing(&self) -> bool {
        matches!(self.stage, Stage::Closing)
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_closing() && self.time_in_stage > Some(LINGER)
    }
}
