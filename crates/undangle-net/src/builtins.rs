//! The components, relations and events through which a game, or its scripts, steers replication.

use serde::{Deserialize, Serialize};
use undangle::{Event, Reflect};

/// On the server, this tag chooses an entity for replication.
///
/// On a client every replica has it. It is added last, so its add hook finds the replica whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
pub struct Replicated;

/// Hides a [`Replicated`] entity from every client but those that it is [`VISIBLE_TO`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
pub struct Concealed;

/// The relation from a [`Concealed`] entity to a client's entity, or to one that clients
/// [see as](SEES_AS). The server defines it.
pub const VISIBLE_TO: &str = "VisibleTo";

/// The relation from a client's entity to another, such as a team or a room. The client then sees
/// whatever is [`VISIBLE_TO`] that. The server defines it.
pub const SEES_AS: &str = "SeesAs";

/// The relation from an entity to that of the client that predicts it. Both sides define it, and its
/// links are replicated, if the protocol has an [input](crate::Protocol::input).
pub const PREDICTED_BY: &str = "PredictedBy";

/// Says how much an entity's changes matter when not all fit a client's budget. Those that have
/// waited longest go first, and each one's wait is multiplied by its weight.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
pub struct SendPriority {
    /// An entity without this component has the weight 1.
    pub weight: f32,
}

/// Marks the entity that stands for a client on the server. It is always shown to that client, and
/// is despawned when the client leaves. Despawning it drops the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RemoteClient {
    /// The transport's number for the client.
    pub id: u64,
}

/// Emitted on a client's entity: on the server before the client is sent anything, and on the
/// client once it has caught up with the world. Scripts know it as "client_joined".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Event)]
#[non_exhaustive]
pub struct ClientJoined;

/// Emitted on the server's world when it refuses or drops a client. Scripts know it as
/// "client_dropped".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Event)]
#[non_exhaustive]
pub struct ClientDropped {
    /// The transport's number for the client.
    pub id: u64,
    /// Why, in the words that the client is told too.
    pub reason: String,
}

/// Emitted on a client's world when its connection over UDP has ended, or could not be made. Scripts
/// know it as "client_disconnected".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Event)]
#[non_exhaustive]
pub struct ClientDisconnected {
    /// Why, in the words of the error that the client's `update` returns.
    pub reason: String,
}
