//! The side that keeps replicas.

mod events;
mod local_changes;
mod parts;
mod replicas;
mod session;

use std::fmt;

use undangle::{Entity, Error, Result, World};

use self::events::EventEncoder;
use self::local_changes::LocalChanges;
use self::parts::MessageContext;
use self::replicas::Replicas;
use self::session::{FrameApplier, Session};
use crate::Protocol;
use crate::errors::over_limit;
use crate::recorder::{RecordedEvent, Recorder, Subscriptions};
use crate::schema::Schema;
use crate::wire::{ACKNOWLEDGED, ClientMessage, Greeting, Inbox, MAX_FRAME, MAX_ITEM, Outbox};

/// The most bytes that may wait for the transport before events are refused.
const MAX_BACKLOG: usize = 2 << 20;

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
        let (subscriptions, names) =
            (Subscriptions::default(), protocol.client_events.iter().map(|it| &it.name));
        let events = Recorder::on_events(world, &subscriptions, names);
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

    /// Takes bytes from the server, and applies the changes and emits the events in them.
    ///
    /// An error means that the connection is over: the protocols differ, the server has dropped
    /// this client, or its bytes are malformed. It is returned until [`reset`](Self::reset).
    pub fn receive(&mut self, world: &mut World, bytes: &[u8]) -> Result<()> {
        if let Stage::Failed(error) = &self.connection.stage {
            return Err(error.clone());
        }
        self.connection.inbox.push(bytes);
        self.connection.unacknowledged += bytes.len();
        self.read_frames(world)
            .inspect_err(|error| self.connection.stage = Stage::Failed(error.clone()))
    }

    /// Takes the next bytes for the server. Call it once a tick, and deliver all that it gives. An
    /// event that cannot be sent is [reported](World::report).
    #[must_use]
    pub fn send(&mut self, world: &mut World) -> Vec<u8> {
        self.send_at_most(world, usize::MAX)
    }

    pub(crate) fn send_at_most(&mut self, world: &mut World, room: usize) -> Vec<u8> {
        if let Err(error) = self.applier(world).handle_local_changes() {
            world.report(error);
        }
        for recorded in self.events.drain() {
            let event = recorded.event;
            if let Err(error) = self.queue_event(world, recorded) {
                let name = &self.schema.protocol.client_events[event].name;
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

    /// Ends the connection, and gets ready for another. Every replica is unloaded, and comes back
    /// under the same handle if the same server shows it again.
    pub fn reset(&mut self, world: &mut World) -> Result<()> {
        self.connection = Connection::new(world, &self.schema)?;
        self.replicas.suspend(world, &self.schema)?;
        self.events.drain();
        Ok(())
    }

    fn read_frames(&mut self, world: &mut World) -> Result<()> {
        if let Stage::Greeting(own) = &self.connection.stage {
            let Some(frame) = self.connection.inbox.pop(MAX_ITEM)? else { return Ok(()) };
            let servers = Greeting::from_bytes(&frame)?;
            Greeting::ensure_agreement(&servers, own)?;
            if self.run.replace(servers.run) != Some(servers.run) {
                self.replicas.remove_unconfirmed(world, &self.schema)?;
            }
            self.connection.stage = Stage::Joined;
        }
        while let Some(frame) = self.connection.inbox.pop(MAX_FRAME)? {
            self.applier(world).frame(&frame)?;
        }
        Ok(())
    }

    fn applier<'a>(&'a mut self, world: &'a mut World) -> FrameApplier<'a> {
        let Self { schema, replicas, local_changes, connection, .. } = self;
        FrameApplier { world, schema, replicas, session: &mut connection.session, local_changes }
    }

    fn queue_event(&mut self, world: &World, recorded: RecordedEvent) -> Result<()> {
        let Connection { session, outbox, .. } = &mut self.connection;
        if outbox.len() > MAX_BACKLOG {
            return Err(over_limit(format_args!("over {MAX_BACKLOG} bytes wait to be sent")));
        }
        let context = MessageContext { schema: &self.schema, replicas: &self.replicas };
        outbox.push(&[&EventEncoder { world, context, parts: &session.parts }.request(recorded)?]);
        Ok(())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("entity", &self.entity()).finish_non_exhaustive()
    }
}
