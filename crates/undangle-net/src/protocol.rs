//! What a game says may cross the network.

use std::time::Duration;

use serde::de::DeserializeOwned;
use undangle::reflect::Value;
use undangle::{Event, Payload, Result, World};

use crate::errors::invalid;
use crate::wire::MAX_ITEM;

/// The components, resources, relations and events that cross, by name, so Rust's and scripts' alike.
///
/// The server and its clients list the same things in the same order, and define them alike. A
/// client that differs is refused, and both sides are told the name of the first difference.
///
/// ```
/// let protocol = undangle_net::Protocol::new("skirmish 1.2")
///     .component("Position")
///     .relation("Guards")
///     .server_event("exploded")
///     .client_event("attack");
/// ```
#[derive(Clone, Debug)]
pub struct Protocol {
    pub(crate) name: String,
    pub(crate) components: Vec<String>,
    pub(crate) resources: Vec<String>,
    pub(crate) relations: Vec<String>,
    pub(crate) server_events: Vec<String>,
    pub(crate) client_events: Vec<ClientEvent>,
    pub(crate) input: Option<ClientEvent>,
    pub(crate) precisions: Vec<(String, f64)>,
    pub(crate) interpolated: Vec<String>,
    pub(crate) interpolation_delay: Duration,
    pub(crate) limits: Limits,
}

#[derive(Clone, Debug)]
pub(crate) struct ClientEvent {
    pub(crate) name: String,
    pub(crate) check: fn(&World, &Value) -> Result<()>,
}

impl ClientEvent {
    fn untyped(name: String) -> Self {
        Self { name, check: |_, _| Ok(()) }
    }

    fn typed<E: Event + DeserializeOwned>() -> Self {
        let check = |world: &World, data: &Value| (data as &dyn Payload).read::<E>(world).map(drop);
        Self { name: E::NAME.to_owned(), check }
    }
}

impl Protocol {
    /// Makes an empty protocol. Put the game's version in `name` to keep other versions out.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            components: Vec::new(),
            resources: Vec::new(),
            relations: Vec::new(),
            server_events: Vec::new(),
            client_events: Vec::new(),
            input: None,
            precisions: Vec::new(),
            interpolated: Vec::new(),
            interpolation_delay: Duration::from_millis(100),
            limits: Limits::default(),
        }
    }

    /// Replicates a script's component, or a Rust type with `Reflect` and serde's traits. A replica
    /// gains its components in the order listed.
    #[must_use]
    pub fn component(mut self, name: impl Into<String>) -> Self {
        self.components.push(name.into());
        self
    }

    /// Replicates a resource to every client. It is a Rust type with `Reflect` and serde's traits.
    #[must_use]
    pub fn resource(mut self, name: impl Into<String>) -> Self {
        self.resources.push(name.into());
        self
    }

    /// Has the floats of a listed component or resource cross as multiples of `step`, which takes far
    /// fewer bytes. The server keeps its own values, and entities that a client predicts cross exactly.
    ///
    /// ```
    /// let to_a_centimetre = undangle_net::Protocol::new("race").component("Position").precision("Position", 0.01);
    /// ```
    #[must_use]
    pub fn precision(mut self, name: impl Into<String>, step: f64) -> Self {
        self.precisions.push((name.into(), step));
        self
    }

    /// Has a listed component or resource move smoothly on a client, a little in the past. Its floats are
    /// blended, and the rest changes in steps; see [`Client::interpolate`](crate::Client::interpolate).
    #[must_use]
    pub fn interpolate(mut self, name: impl Into<String>) -> Self {
        self.interpolated.push(name.into());
        self
    }

    /// Sets how far interpolated values are behind the latest that have arrived. That hides losses and
    /// delays up to the same length. It is 100 ms by default.
    #[must_use]
    pub fn interpolation_delay(self, interpolation_delay: Duration) -> Self {
        Self { interpolation_delay, ..self }
    }

    /// Replicates the links of a relation.
    #[must_use]
    pub fn relation(mut self, name: impl Into<String>) -> Self {
        self.relations.push(name.into());
        self
    }

    /// Forwards an event from the server: one on an entity to the clients that see it, and one on
    /// the world to all.
    #[must_use]
    pub fn server_event(mut self, name: impl Into<String>) -> Self {
        self.server_events.push(name.into());
        self
    }

    /// Forwards an event that a client emits on its world. The server emits it on that client's
    /// entity. Its data can have any shape, so listeners must check it.
    #[must_use]
    pub fn client_event(mut self, name: impl Into<String>) -> Self {
        self.client_events.push(ClientEvent::untyped(name.into()));
        self
    }

    /// Forwards an event as [`client_event`](Self::client_event) does, and drops a client whose
    /// data is not an `E`.
    #[must_use]
    pub fn typed_client_event<E: Event + DeserializeOwned>(mut self) -> Self {
        self.client_events.push(ClientEvent::typed::<E>());
        self
    }

    /// Names the event that a client emits on its world once a tick, with what its player is doing.
    ///
    /// Both sides then emit it on that client's entity: the client at once, and the server when it gets
    /// there. So a listener that both have is a rule that the client predicts. It may change the client's
    /// entity and those that are [`PREDICTED_BY`](crate::PREDICTED_BY) it, and call
    /// [`spawn_predicted`](crate::spawn_predicted). Where the server's outcome differs, the client goes
    /// back to that, and [replays](crate::is_replaying) its later inputs.
    #[must_use]
    pub fn input(self, name: impl Into<String>) -> Self {
        Self { input: Some(ClientEvent::untyped(name.into())), ..self }
    }

    /// Names the event as [`input`](Self::input) does, and drops a client whose data is not an `E`.
    #[must_use]
    pub fn typed_input<E: Event + DeserializeOwned>(self) -> Self {
        Self { input: Some(ClientEvent::typed::<E>()), ..self }
    }

    /// Replaces the default limits. Each side applies its own.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}

/// How much may cross; see [`Protocol::limits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes that a client is sent in a tick. What does not fit waits. 48,000 by default.
    pub bytes_per_tick: usize,
    /// The largest event or input that a client may send, in bytes: from 16 to 1 MiB, and 4,096 by default.
    pub event_bytes: usize,
    /// How many events a client may send in a second, on average. Ten seconds' worth may come at
    /// once, as they do after an outage. 200 by default.
    pub events_per_second: u32,
    /// How many of the server's entities a client will keep track of. 4,000,000 by default.
    pub replicas: usize,
    /// How many clients a `UdpServer` lets in at a time: from 1 to 1,024, and 64 by default.
    pub udp_clients: usize,
    /// How many of those may have one IP address, unless they have tickets. By default it is a quarter of
    /// them, rounded up, so that one stranger cannot take every place.
    pub udp_clients_per_address: Option<usize>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes_per_tick: 48_000,
            event_bytes: 4096,
            events_per_second: 200,
            replicas: 4_000_000,
            udp_clients: 64,
            udp_clients_per_address: None,
        }
    }
}

impl Limits {
    pub(crate) fn check(&self) -> Result<()> {
        /// `event_bytes` bounds every frame of a client's, and its other requests must fit.
        const LARGEST_REQUEST: usize = 16;
        if self.bytes_per_tick == 0 {
            return Err(invalid("bytes_per_tick must be at least 1"));
        }
        if !(LARGEST_REQUEST..=MAX_ITEM).contains(&self.event_bytes) {
            let reason = format_args!("event_bytes must be from {LARGEST_REQUEST} to {MAX_ITEM}");
            return Err(invalid(reason));
        }
        Ok(())
    }
}
