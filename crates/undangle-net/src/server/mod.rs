//! The side that owns the world.

mod audience;
mod cache;
mod cell;
mod connection;
mod in_flight;
mod input_queue;
mod joined;
mod prepared;
mod scan;
mod send_state;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

use undangle::dynamic::{Journal, Touched};
use undangle::{Entity, Error, ErrorKind, Result, Scope, World};

use self::audience::Visibility;
use self::cache::Cache;
use self::connection::Connection;
use self::joined::{JoinedClient, MessageContext};
use self::prepared::PreparedUpdates;
use self::scan::{OversizedParts, Scan};
use crate::errors::{invalid, printable};
use crate::ids::{dead_handle, random_number};
use crate::recorder::{RecordedEvent, Recorder, Subscriptions};
use crate::schema::Schema;
use crate::wire::{Greeting, PartNumber};
use crate::{ClientDropped, Concealed, Packets, Protocol, RemoteClient, Replicated, SendPriority};

/// Turns a world into a stream of bytes for each client, and clients' bytes into events.
///
/// It knows no transport: any that is reliable and ordered will do, and may cut or join the bytes
/// as it likes. Each tick, pass on what has come with [`receive`](Self::receive), call
/// [`update`](Self::update), and then [`send`](Self::send) for each of the
/// [`clients`](Self::clients). The [crate's example](crate) does so. A transport that has datagrams
/// too calls [`send_packets`](Self::send_packets) instead, and then a loss holds up no later value.
pub struct Server {
    schema: Schema,
    /// The number that its greetings carry as their [`run`](Greeting::run).
    run: u64,
    journal: Journal,
    /// Whether the next scan is the first.
    is_new: bool,
    events: Recorder<RecordedEvent>,
    visibility: Visibility,
    cache: Cache,
    prepared: PreparedUpdates,
    oversized: OversizedParts,
    resource_stamps: BTreeMap<PartNumber, Option<u64>>,
    /// The handle that a client's event gets for an entity that the client is not shown.
    dead_entity: Entity,
    connections: BTreeMap<u64, Connection>,
    /// Keeps the world's [`CurrentServer`] alive.
    _claim: Arc<()>,
}

/// The resource that says whether a world has a server that has not been dropped.
struct CurrentServer(Weak<()>);

impl CurrentServer {
    /// Fails if the world has a server. Two would each despawn the entities of the other's clients.
    fn claim(world: &mut World) -> Result<Arc<()>> {
        if world.resource::<Self>().is_ok_and(|Self(server)| server.strong_count() > 0) {
            let reason = "the world has a server already; drop that one first";
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        let claim = Arc::new(());
        world.mark_transient::<Self>();
        world.insert_resource(Self(Arc::downgrade(&claim)));
        Ok(claim)
    }
}

impl Server {
    /// Serves `world`, which must have defined all that the protocol lists. It fails while the
    /// world has another server.
    pub fn new(world: &mut World, protocol: &Protocol) -> Result<Self> {
        let schema = Schema::new(world, protocol)?;
        let claim = CurrentServer::claim(world)?;
        let journal = world.open_journal();
        let tags = [
            world.component_id::<Replicated>(),
            world.component_id::<Concealed>(),
            world.component_id::<SendPriority>(),
        ];
        for component in schema.components().map(|(_, component)| component).chain(tags) {
            world.follow_component(&journal, component)?;
        }
        let (mut cache, dead_entity) = (Cache::default(), dead_handle(world)?);
        if !schema.resources().is_empty() {
            cache.add_world(dead_entity);
        }
        let subscriptions = Subscriptions::default();
        Ok(Self {
            schema,
            run: random_number(),
            journal,
            is_new: true,
            events: Recorder::on_events(world, &subscriptions, &protocol.server_events, u64::MAX),
            visibility: Visibility::new(world, &subscriptions)?,
            cache,
            prepared: PreparedUpdates::default(),
            oversized: OversizedParts::new(),
            resource_stamps: BTreeMap::new(),
            dead_entity,
            connections: BTreeMap::new(),
            _claim: claim,
        })
    }

    /// Begins a connection, in place of any that has this id. The client gets its entity once it
    /// has shown that it has the same protocol.
    pub fn connect(&mut self, world: &mut World, id: u64) -> Result<()> {
        self.disconnect(world, id);
        let greeting = Greeting { run: self.run, entries: self.schema.entries(world)? };
        self.connections.insert(id, Connection::new(id, greeting)?);
        Ok(())
    }

    /// Ends a connection, if there is one, and despawns the client's entity.
    pub fn disconnect(&mut self, world: &mut World, id: u64) {
        let joined = self.connections.remove(&id).and_then(|mut it| it.close(""));
        self.remove_joined(world, joined);
    }

    /// Drops a client and despawns its entity. The client is told the reason, and [`ClientDropped`] is
    /// emitted. Despawning its entity does the same without a reason of the game's own.
    pub fn kick(&mut self, world: &mut World, id: u64, reason: &str) {
        self.drop_client(world, id, &invalid(reason));
    }

    /// Returns the connections that the transport should keep open, in order. A dropped client is
    /// listed for a second more, so that it can be told why.
    pub fn clients(&self) -> Vec<u64> {
        self.connections.keys().copied().collect()
    }

    #[cfg(feature = "udp")]
    pub(crate) fn has_client(&self, id: u64) -> bool {
        self.connections.contains_key(&id)
    }

    /// Returns the entity of a client that has joined.
    pub fn entity(&self, id: u64) -> Option<Entity> {
        Some(self.connections.get(&id)?.joined()?.entity)
    }

    /// Takes bytes from a client, and emits the events in them. If they are malformed, too large or
    /// too frequent, that client is dropped and [`ClientDropped`] says why.
    pub fn receive(&mut self, world: &mut World, id: u64, bytes: &[u8]) {
        self.serve(world, id, |connection, world, context| {
            connection.receive(world, context, bytes)
        });
    }

    /// Takes one of the datagrams of a client's [`Packets`], as [`receive`](Self::receive) takes its stream.
    pub fn receive_datagram(&mut self, world: &mut World, id: u64, datagram: &[u8]) {
        self.serve(world, id, |it, world, context| it.receive_datagram(world, context, datagram));
    }

    /// Has a connection act on what its client has sent, and drops that if it is at fault.
    fn serve(
        &mut self,
        world: &mut World,
        id: u64,
        act: impl FnOnce(&mut Connection, &mut World, MessageContext<'_>) -> Result<()>,
    ) {
        let Some(connection) = self.connections.get_mut(&id) else { return };
        let context = MessageContext {
            schema: &self.schema,
            cache: &self.cache,
            dead_entity: self.dead_entity,
        };
        let outcome = act(connection, world, context);
        if let Some(joined) = connection.joined() {
            self.visibility.clients.insert(joined.entity);
        }
        if let Err(fault) = outcome {
            self.drop_client(world, id, &fault);
        }
    }

    /// Runs the clients' [inputs](Protocol::input), and then reads what has changed in the world, and the
    /// events to forward. `elapsed` is the real time since the last call. What cannot be sent is
    /// [reported](World::report).
    ///
    /// It fails only for a world that is not the server's.
    pub fn update(&mut self, world: &mut World, elapsed: Duration) -> Result<()> {
        if let Some(input) = &self.schema.protocol.input {
            let joined = self.connections.values_mut().flat_map(Connection::joined_mut);
            joined.for_each(|client| client.run_inputs(world, &input.name));
        }
        let touched = self.read_journal(world)?;
        self.cache.clock.advance(world.tick(), elapsed);
        let Self { schema, visibility, cache, oversized, resource_stamps, connections, .. } = self;
        let scratch = Vec::new();
        let mut scan =
            Scan { world, schema, visibility, cache, oversized, resource_stamps, scratch };
        scan.read(touched);
        let recorded = self.events.drain().into_iter();
        let events: Vec<_> = recorded.filter_map(|it| scan.encode_event(it)).collect();

        let changes = cache.take_changes();
        for client in connections.values_mut().flat_map(Connection::joined_mut) {
            client.send_state.follow(cache, &changes);
            client.send_state.follow_roles(world, visibility, cache, client.entity);
            client.follow_prediction(world, schema, cache);
            events.iter().for_each(|encoded| client.send_state.queue_event(cache, encoded));
        }
        events.into_iter().for_each(|encoded| encoded.release(cache));

        self.advance_time(world, elapsed);
        Ok(())
    }

    /// Takes the next bytes for a client: at most
    /// [`bytes_per_tick`](crate::Limits::bytes_per_tick), and none while it has 512 KiB still to
    /// read. Call it once a tick, and deliver all that it gives.
    #[must_use]
    pub fn send(&mut self, id: u64) -> Vec<u8> {
        self.send_at_most(id, usize::MAX, false).stream
    }

    /// As [`send`](Self::send), for a transport that has datagrams too. New values go in those, and only the
    /// latest of a lost one is sent again. The client must call
    /// [`send_packets`](crate::Client::send_packets) too, which says what has arrived.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_net::{Client, Protocol, Server};
    /// # let (protocol, mut world, mut view) = (Protocol::new("game"), World::new(), World::new());
    /// # let (mut server, mut client) = (Server::new(&mut world, &protocol)?, Client::new(&mut view, &protocol)?);
    /// # server.connect(&mut world, 1)?;
    /// let upward = client.send_packets(&mut view);
    /// server.receive(&mut world, 1, &upward.stream);
    /// upward.datagrams.iter().for_each(|it| server.receive_datagram(&mut world, 1, it));
    /// server.update(&mut world, std::time::Duration::from_millis(16))?;
    ///
    /// let downward = server.send_packets(1);
    /// client.receive(&mut view, &downward.stream)?;
    /// downward.datagrams.iter().try_for_each(|it| client.receive_datagram(&mut view, it))?;
    /// assert!(client.entity().is_some());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[must_use]
    pub fn send_packets(&mut self, id: u64) -> Packets {
        self.send_at_most(id, usize::MAX, true)
    }

    pub(crate) fn send_at_most(&mut self, id: u64, room: usize, has_datagrams: bool) -> Packets {
        let budget = room.min(self.schema.protocol.limits.bytes_per_tick);
        let connection = self.connections.get_mut(&id);
        connection
            .map(|it| it.send(&mut self.cache, &mut self.prepared, budget, has_datagrams))
            .unwrap_or_default()
    }

    fn read_journal(&mut self, world: &mut World) -> Result<Touched> {
        let mut touched = world.read_journal(&self.journal)?;
        touched.everything |= std::mem::take(&mut self.is_new);
        if touched.everything {
            self.match_clients_to_connections(world);
        }
        Ok(touched)
    }

    /// Gives each joined client an entity, and despawns those of other clients. A restore brings
    /// back the entities of clients that have left, and lacks those of later ones.
    fn match_clients_to_connections(&mut self, world: &mut World) {
        let entities = world.query_ref::<Entity>().with::<RemoteClient>().into_iter();
        let left: Vec<_> = entities.filter(|&it| !self.visibility.clients.contains(it)).collect();
        left.into_iter().for_each(|entity| _ = world.despawn(entity));

        for (&id, connection) in &mut self.connections {
            let lacking = connection.joined_mut().filter(|it| !world.is_alive(it.entity));
            let Some(joined) = lacking else { continue };
            self.visibility.clients.remove(joined.entity);
            match joined.respawn(world, id) {
                Ok(()) => _ = self.visibility.clients.insert(joined.entity),
                Err(error) => world.report(error.context(format_args!("cannot keep client {id}"))),
            }
        }
    }

    fn advance_time(&mut self, world: &mut World, elapsed: Duration) {
        let (cache, limits) = (&self.cache, &self.schema.protocol.limits);
        let faults: Vec<_> = (self.connections.iter_mut())
            .filter_map(|(&id, it)| {
                Some((id, it.advance_time(world, cache, elapsed, limits).err()?))
            })
            .collect();
        faults.iter().for_each(|(id, fault)| self.drop_client(world, *id, fault));
        self.connections.retain(|_, connection| !connection.is_over());
    }

    /// Closes a connection, and emits [`ClientDropped`]. It is an event and not a report, since in
    /// strict mode a report would stop the server.
    fn drop_client(&mut self, world: &mut World, id: u64, fault: &Error) {
        let Some(connection) = self.connections.get_mut(&id).filter(|it| !it.is_closing()) else {
            return;
        };
        let reason = printable(&fault.to_string());
        let joined = connection.close(&reason);
        // A listener's failure is the game's, and has been reported.
        _ = world.emit(Scope::World, ClientDropped { id, reason });
        self.remove_joined(world, joined);
    }

    fn remove_joined(&mut self, world: &mut World, joined: Option<JoinedClient>) {
        if let Some(JoinedClient { entity, send_state, .. }) = joined {
            send_state.close(&mut self.cache);
            self.visibility.clients.remove(entity);
            // The game may have done so already.
            _ = world.despawn(entity);
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("clients", &self.clients()).finish_non_exhaustive()
    }
}
