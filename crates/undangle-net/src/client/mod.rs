//! The side that keeps replicas.

mod apply;
mod events;
mod interpolation;
mod local_changes;
mod parts;
mod prediction;
mod replicas;
mod session;

use std::fmt;
use std::time::Duration;

use undangle::reflect::Value;
use undangle::{Entity, Error, Result, Scope, World};

use self::apply::MessageContext;
use self::events::EventEncoder;
use self::local_changes::LocalChanges;
use self::replicas::Replicas;
use self::session::{FrameApplier, Session};
use crate::errors::{invalid, over_limit};
use crate::recorder::{RecordedEvent, Recorder, Subscriptions};
use crate::schema::{Part, Schema};
use crate::wire::{
    ACKNOWLEDGED, ClientMessage, Greeting, Inbox, MAX_DATAGRAM, MAX_FRAME, MAX_ITEM,
    MAX_PENDING_INPUTS, Outbox, Put, Report,
};
use crate::{Packets, Protocol};

/// How many inputs a datagram repeats. So many in a row can be lost without holding up the next.
const REPEATED_INPUTS: usize = 8;

/// The most bytes that may wait for the transport before events are refused.
const MAX_BACKLOG: usize = 2 << 20;

/// The ticks for which an event waits to be sent. A game that plays on without a connection must not pile
/// its commands up for the next server.
const PATIENCE: u64 = 120;

/// Keeps replicas of a [`Server`](crate::Server)'s entities in a world, beside the world's own.
///
/// It knows no transport. Each tick, pass on what has come with [`receive`](Self::receive), and
/// deliver what [`send`](Self::send) gives. Keep one `Client` for the life of the world, and call
/// [`reset`](Self::reset) between connections: then handles last through a rejoin.
pub struct Client {
    schema: Schema,
    replicas: Replicas,
    /// The [run](Greeting::run) of the server that the replicas' ids are from.
    run: Option<u64>,
    /// The protocol's input is numbered after its events.
    events: Recorder<RecordedEvent>,
    local_changes: LocalChanges,
    connection: Connection,
}

struct Connection {
    stage: Stage,
    session: Session,
    inbox: Inbox,
    outbox: Outbox,
    unacknowledged: usize,
}

enum Stage {
    /// Waiting for the server's greeting, to compare it with this one.
    Greeting(Greeting),
    Joined,
    Failed(Error),
}

impl Connection {
    fn new(world: &mut World, schema: &Schema) -> Result<Self> {
        let (greeting, mut outbox) =
            (Greeting { run: 0, entries: schema.entries(world)? }, Outbox::default());
        outbox.push(&[&greeting.to_bytes()?]);
        Ok(Self {
            stage: Stage::Greeting(greeting),
            session: Session::default(),
            inbox: Inbox::default(),
            outbox,
            unacknowledged: 0,
        })
    }
}

impl Client {
    /// Makes a client for `world`, which must have defined all that the protocol lists.
    pub fn new(world: &mut World, protocol: &Protocol) -> Result<Self> {
        let schema = Schema::new(world, protocol)?;
        let connection = Connection::new(world, &schema)?;
        let subscriptions = Subscriptions::default();
        let names = protocol.client_events.iter().chain(&protocol.input).map(|it| &it.name);
        let events = Recorder::on_events(world, &subscriptions, names, PATIENCE);
        let local_changes = LocalChanges::watch(world, &subscriptions);
        Ok(Self {
            schema,
            replicas: Replicas::default(),
            run: None,
            events,
            local_changes,
            connection,
        })
    }

    /// Returns the replica of this client's own entity, once it has caught up with the server's
    /// world.
    pub fn entity(&self) -> Option<Entity> {
        self.connection.session.entity
    }

    /// Returns the tick that the server's world was at when it sent the latest that has arrived.
    pub fn server_tick(&self) -> u64 {
        self.connection.session.parts.interpolation.clock.tick
    }

    /// Returns how often in this connection the server's outcome of an [input](Protocol::input) has
    /// differed from the prediction.
    pub fn corrections(&self) -> u64 {
        self.connection.session.prediction.corrections
    }

    /// Takes bytes from the server, and applies the changes and emits the events in them.
    ///
    /// An error means that the connection is over: the protocols differ, the server has dropped
    /// this client, or its bytes are malformed. It is returned until [`reset`](Self::reset).
    pub fn receive(&mut self, world: &mut World, bytes: &[u8]) -> Result<()> {
        self.unless_failed(|client| {
            client.connection.inbox.push(bytes);
            client.connection.unacknowledged += bytes.len();
            client.read_frames(world)
        })
    }

    /// Takes one of the datagrams of the server's [`Packets`], and applies those of its values that are
    /// the latest. It fails as [`receive`](Self::receive) does.
    pub fn receive_datagram(&mut self, world: &mut World, datagram: &[u8]) -> Result<()> {
        self.unless_failed(|client| match client.connection.stage {
            Stage::Joined => client.applier(world).datagram(datagram),
            _ => Ok(()),
        })
    }

    /// Moves the [interpolated](Protocol::interpolate) values on by the real time since the last call. Call
    /// it after receiving, once a tick or once a frame; `UdpClient::update` does so. It fails as
    /// [`receive`](Self::receive) does.
    pub fn interpolate(&mut self, world: &mut World, elapsed: Duration) -> Result<()> {
        self.unless_failed(|client| {
            client.applier(world).handle_local_changes()?;
            let Self { schema, replicas, connection, .. } = client;
            let parts = &mut connection.session.parts;
            parts.interpolation.advance(elapsed, schema.protocol.interpolation_delay);
            parts.apply_tracks(world, MessageContext { schema, replicas })
        })
    }

    /// Predicts the [inputs](Protocol::input) that have been emitted, and takes the next bytes for the
    /// server. Call it once a tick, and deliver all that it gives. An event that cannot be sent is
    /// [reported](World::report).
    #[must_use]
    pub fn send(&mut self, world: &mut World) -> Vec<u8> {
        self.take_stream(world, usize::MAX)
    }

    /// As [`send`](Self::send), for a transport that has datagrams too; see
    /// [`Server::send_packets`](crate::Server::send_packets).
    #[must_use]
    pub fn send_packets(&mut self, world: &mut World) -> Packets {
        self.send_at_most(world, usize::MAX)
    }

    pub(crate) fn send_at_most(&mut self, world: &mut World, room: usize) -> Packets {
        Packets { stream: self.take_stream(world, room), datagrams: vec![self.report()] }
    }

    /// Ends the connection, and gets ready for another. Every replica is unloaded, and comes back
    /// under the same handle if the same server shows it again.
    pub fn reset(&mut self, world: &mut World) -> Result<()> {
        let fresh = Connection::new(world, &self.schema)?;
        let ended = std::mem::replace(&mut self.connection, fresh);
        self.replicas.suspend(world, &self.schema)?;
        ended.session.spawns.into_values().try_for_each(|entity| world.forget_replica(entity))?;
        self.events.drain();
        Ok(())
    }

    /// Does some work unless the connection is over, and ends that if the work fails.
    fn unless_failed(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if let Stage::Failed(error) = &self.connection.stage {
            return Err(error.clone());
        }
        work(self).inspect_err(|error| self.connection.stage = Stage::Failed(error.clone()))
    }

    fn read_frames(&mut self, world: &mut World) -> Result<()> {
        if let Stage::Greeting(own) = &self.connection.stage {
            let Some(frame) = self.connection.inbox.pop(MAX_ITEM)? else { return Ok(()) };
            let servers = Greeting::from_bytes(&frame)?;
            Greeting::ensure_agreement(&servers, own)?;
            if self.run.replace(servers.run).is_some_and(|earlier| earlier != servers.run) {
                self.forget_server(world)?;
            }
            self.connection.stage = Stage::Joined;
        }
        while let Some(frame) = self.connection.inbox.pop(MAX_FRAME)? {
            self.applier(world).frame(&frame)?;
        }
        Ok(())
    }

    /// Removes what is left of an earlier server, of which this one would say nothing.
    fn forget_server(&mut self, world: &mut World) -> Result<()> {
        for number in self.schema.resources() {
            if let Part::Resource(resource) = self.schema.part(number)? {
                world.import_resource(resource, None)?;
            }
        }
        self.replicas.remove_unconfirmed(world, &self.schema)
    }

    fn applier<'a>(&'a mut self, world: &'a mut World) -> FrameApplier<'a> {
        let Self { schema, replicas, local_changes, connection, .. } = self;
        FrameApplier { world, schema, replicas, session: &mut connection.session, local_changes }
    }
}

/// # Sending
impl Client {
    fn take_stream(&mut self, world: &mut World, room: usize) -> Vec<u8> {
        if let Err(error) = self.applier(world).handle_local_changes() {
            world.report(error);
        }
        for recorded in self.events.drain_fresh(world, PATIENCE) {
            let event = recorded.event;
            if let Err(error) = self.queue(world, recorded) {
                let Protocol { client_events, input, .. } = &self.schema.protocol;
                let name = client_events.get(event).or(input.as_ref()).map_or("", |it| &it.name);
                world.report(error.context(format_args!("cannot send the event {name:?}")));
            }
        }

        let Connection { session, outbox, unacknowledged, .. } = &mut self.connection;
        session.lost.drain(..).for_each(|id| outbox.push(&[&ClientMessage::Resend(id).to_bytes()]));
        while *unacknowledged >= ACKNOWLEDGED {
            *unacknowledged -= ACKNOWLEDGED;
            outbox.push(&[&ClientMessage::Acknowledge.to_bytes()]);
        }
        outbox.take(room.min(self.schema.protocol.limits.bytes_per_tick))
    }

    fn queue(
        &mut self,
        world: &mut World,
        RecordedEvent { event, source, data, .. }: RecordedEvent,
    ) -> Result<()> {
        let is_input = event == self.schema.protocol.client_events.len();
        match source {
            Scope::World if is_input => self.queue_input(world, data),
            Scope::World => self.queue_message(world, ClientMessage::Event(event), &data).map(drop),
            // That is the prediction itself.
            Scope::Entity(_) if is_input => Ok(()),
            Scope::Entity(_) => {
                Err(invalid("a client emits its events on the world, not on an entity"))
            }
        }
    }

    /// Sends and predicts an input. It is dropped before the client has joined, and while the server has
    /// not answered for so long that predicting further would be pointless.
    fn queue_input(&mut self, world: &mut World, data: Value) -> Result<()> {
        let Connection { session, stage, .. } = &self.connection;
        let has_joined = matches!(stage, Stage::Joined) && session.entity.is_some();
        if has_joined && session.prediction.pending_count() < MAX_PENDING_INPUTS {
            let message = ClientMessage::Input(session.prediction.next_number());
            let bytes = self.queue_message(world, message, &data)?;
            self.applier(world).predict(data, bytes);
        }
        Ok(())
    }

    /// Adds a message to the stream, and returns the bytes of its data.
    fn queue_message(
        &mut self,
        world: &World,
        message: ClientMessage,
        data: &Value,
    ) -> Result<Vec<u8>> {
        let Connection { session, outbox, .. } = &mut self.connection;
        if outbox.len() > MAX_BACKLOG {
            return Err(over_limit(format_args!("over {MAX_BACKLOG} bytes wait to be sent")));
        }
        let context = MessageContext { schema: &self.schema, replicas: &self.replicas };
        let header = message.to_bytes();
        let bytes =
            EventEncoder { world, context, parts: &session.parts }.encode(header.len(), data)?;
        outbox.push(&[&header, &bytes]);
        Ok(bytes)
    }

    /// Makes the datagram that says what has arrived, with as many of the latest inputs as fit.
    fn report(&self) -> Vec<u8> {
        const FOR_A_LENGTH: usize = 2;
        let Session { frames, receipts, ref prediction, .. } = self.connection.session;
        let mut size = Report::MAX_BYTES;
        let latest = prediction.unanswered().take(REPEATED_INPUTS).take_while(|input| {
            size += FOR_A_LENGTH + input.len();
            size <= MAX_DATAGRAM
        });
        let inputs = Vec::from_iter(latest);
        let first_input = prediction.next_number() - inputs.len() as u64;
        let mut bytes = Report { frames, receipts, first_input }.to_bytes();
        inputs.into_iter().rev().for_each(|input| bytes.put_bytes(input));
        bytes
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("entity", &self.entity()).finish_non_exhaustive()
    }
}
