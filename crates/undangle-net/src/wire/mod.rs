//! The bytes that cross.
//!
//! Each direction is one reliable, ordered stream of frames, and begins with a greeting. After
//! that, a frame of the server's holds [`ServerMessage`]s and one of a client's holds one
//! [`ClientMessage`]. Whatever is read here is untrusted: every length, count and depth is bounded.

mod bytes;
mod frames;
mod greeting;
mod messages;
mod shapes;
mod values;

pub(crate) use bytes::{Put, Reader};
pub(crate) use frames::{Inbox, Outbox};
pub(crate) use greeting::{Greeting, ProtocolEntry};
pub(crate) use messages::{ClientMessage, Presence, ServerMessage};
pub(crate) use shapes::{ReceivedShapes, SentShapes};
pub(crate) use values::{Content, InstanceName, RefDecoder, RefEncoder, Shape, decode, encode};

/// The server's number for an entity. It is the same for all clients, so that a value is encoded
/// once, and is never given twice, so that a late message cannot name another entity.
pub(crate) type Id = u64;

/// A part's place in the schema, which is the same on both sides.
pub(crate) type PartNumber = usize;

/// No entity has this id.
pub(crate) const NO_ENTITY: Id = 0;

/// The most bytes of a greeting, of one entity's parts, of one event, and of all field names.
pub(crate) const MAX_ITEM: usize = 1 << 20;

/// The most bytes of a server's frame: room for the largest item, and for introducing each entity
/// that it mentions.
pub(crate) const MAX_FRAME: usize = 32 << 20;

/// The most bytes that the server sends beyond those a client has read. A transport's own
/// acknowledgements would not do: they also cover what waits behind a lost packet, or for a client
/// that is busy, and renet ends a connection where too much waits.
pub(crate) const WINDOW: usize = 512 << 10;

/// How many bytes one [`ClientMessage::Acknowledge`] stands for.
pub(crate) const ACKNOWLEDGED: usize = 16 << 10;
