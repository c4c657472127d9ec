//! A server and its clients, which run the same scripts.

use std::time::Duration;

use undangle::{Call, Error, Event, Result, World, dynamic};
use undangle_net::{
    Client, ClientJoined, Limits, Protocol, RemoteClient, Server, UdpClient, UdpServer,
};

use super::invitation::{Code, Invitation};
use super::{Link, Rules};
use crate::Input;
use crate::network::{ListedLimits, Listing, NetworkState, Statistics};

pub(super) struct ServerLink {
    server: Server,
    socket: UdpServer,
}

impl ServerLink {
    /// Listens on the invitation's address, and completes the invitation.
    pub(super) fn open(
        world: &mut World,
        listing: &Listing,
        dt: f64,
        invitation: &mut Invitation,
    ) -> Result<Self> {
        let protocol = protocol(listing, dt)?;
        let server = Server::new(world, &protocol)?;
        let socket = UdpServer::bind(invitation.address, &protocol)?;
        *invitation = Invitation {
            address: socket.address(),
            code: Some(Code::Server(socket.fingerprint())),
        };
        Ok(Self { server, socket })
    }
}

impl Link for ServerLink {
    fn step(&mut self, world: &mut World, input: &Input, rules: Rules<'_>) -> Result<()> {
        (rules.tick)(world, input)?;
        for (client, reason) in std::mem::take(&mut world.resource_mut::<NetworkState>()?.leaving) {
            if let Some(&RemoteClient { id, .. }) = world.try_get(client) {
                self.server.kick(world, id, &reason);
            }
        }
        self.socket.update(&mut self.server, world)?;

        let read = |id| {
            Some((self.server.entity(id)?, statistics(self.socket.statistics(id)?, world.tick())))
        };
        let all = self.server.clients().into_iter().filter_map(read).collect();
        world.resource_mut::<NetworkState>().map(|state| state.statistics = all)
    }
}

/// It has nothing once the connection is over. The game then goes on alone.
pub(super) struct ClientLink(Option<(Client, UdpClient)>);

impl ClientLink {
    pub(super) fn open(
        world: &mut World,
        listing: &Listing,
        dt: f64,
        invitation: &Invitation,
    ) -> Result<Self> {
        let protocol = protocol(listing, dt)?;
        let socket = match invitation.code {
            Some(Code::Server(it)) => {
                UdpClient::connect_verified(invitation.address, it, &protocol)?
            }
            _ => UdpClient::connect(invitation.address, &protocol)?,
        };
        // A tap comes before the game's listeners, which may ask for the client.
        let note_client = |world: &mut World, call: Call<'_>| {
            world.resource_mut::<NetworkState>().map(|state| state.client = call.subject.entity())
        };
        world.with_code(Some(dynamic::Code::unique()), |it| {
            it.tap_event(ClientJoined::NAME, note_client)
        });
        Ok(Self(Some((Client::new(world, &protocol)?, socket))))
    }
}

impl Link for ClientLink {
    fn step(&mut self, world: &mut World, input: &Input, rules: Rules<'_>) -> Result<()> {
        if !self.is_waiting() {
            (rules.tick)(world, input)?;
        }
        let Some((client, socket)) = &mut self.0 else { return Ok(()) };
        let updated = socket.update(client, world);
        let own = statistics(socket.statistics(), client.server_tick());
        let own = Statistics { corrections: Some(client.corrections()), ..own };

        let state = world.resource_mut::<NetworkState>()?;
        let goes_on = updated.is_ok() && std::mem::take(&mut state.leaving).is_empty();
        state.client = client.entity().filter(|_| goes_on);
        state.statistics = state.client.map(|client| (client, own)).into_iter().collect();
        if !goes_on {
            client.reset(world)?;
            self.0 = None;
        }
        updated
    }

    fn is_waiting(&self) -> bool {
        self.0.as_ref().is_some_and(|(client, _)| client.entity().is_none())
    }
}

fn statistics(of: undangle_net::Statistics, server_tick: u64) -> Statistics {
    let undangle_net::Statistics { round_trip, loss, bytes_sent, bytes_received, .. } = of;
    let round_trip = round_trip.as_secs_f64();
    Statistics { round_trip, loss, bytes_sent, bytes_received, server_tick, corrections: None }
}

/// Makes the protocol of a game whose ticks last `dt`, on which the two sides must agree too.
fn protocol(listing: &Listing, dt: f64) -> Result<Protocol> {
    let name = format!("{} with ticks of {dt} s", listing.name);
    let mut protocol = Protocol::new(name.trim_start()).limits(limits(listing.limits));
    protocol = listing.components.iter().fold(protocol, Protocol::component);
    protocol = listing.resources.iter().fold(protocol, Protocol::resource);
    protocol = listing.relations.iter().fold(protocol, Protocol::relation);
    protocol = listing.server_events.iter().fold(protocol, Protocol::server_event);
    protocol = listing.client_events.iter().fold(protocol, Protocol::client_event);
    protocol = listing.input.iter().fold(protocol, Protocol::input);
    protocol =
        listing.precision.iter().fold(protocol, |it, (name, &step)| it.precision(name, step));
    protocol = listing.interpolate.iter().fold(protocol, Protocol::interpolate);
    let Some(seconds) = listing.interpolation_delay else { return Ok(protocol) };
    let delay = Duration::try_from_secs_f64(seconds)
        .map_err(|_| Error::invalid("interpolation_delay must be finite and not negative"))?;
    Ok(protocol.interpolation_delay(delay))
}

fn limits(listed: ListedLimits) -> Limits {
    let mut limits = Limits::default();
    limits.bytes_per_tick = listed.bytes_per_tick.unwrap_or(limits.bytes_per_tick);
    limits.event_bytes = listed.event_bytes.unwrap_or(limits.event_bytes);
    limits.events_per_second = listed.events_per_second.unwrap_or(limits.events_per_second);
    limits.replicas = listed.replicas.unwrap_or(limits.replicas);
    limits.udp_clients = listed.udp_clients.unwrap_or(limits.udp_clients);
    limits.udp_clients_per_address = listed.udp_clients_per_address;
    limits
}
