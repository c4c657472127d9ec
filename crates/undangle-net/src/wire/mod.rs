//! The bytes that cross.
//!
//! Each direction has one reliable, ordered stream of frames, which begins with a greeting. After
//! that, a frame of the server's holds [`ServerMessage`]s and one of a client's holds one
//! [`ClientMessage`]. A transport may carry datagrams too. The server's hold [`Update`]s of values, and
//! a client's each hold a [`Report`] of what has arrived.
//!
//! Whatever is read here is untrusted: every length, count and depth is bounded.

mod bits;
mod bytes;
mod datagrams;
mod frames;
mod greeting;
mod low_bits;
mod messages;
mod packed;
mod shapes;
mod updates;
mod values;

pub(crate) use bytes::{Put, Reader};
pub(crate) use datagrams::{Clock, Header, Receipts, Report};
pub(crate) use frames::{Inbox, Outbox};
pub(crate) use greeting::{Greeting, ProtocolEntry};
pub(crate) use low_bits::{Digest, digest, restore};
pub(crate) use messages::{ClientMessage, Presence, ServerMessage, SpawnName};
pub(crate) use packed::{Numbers, Packed};
pub(crate) use shapes::{ReceivedShapes, SentShapes};
pub(crate) use updates::{Change, Update, UpdateReader, UpdateWriter};
pub(crate) use values::{
    InstanceName, RefDecoder, RefEncoder, Shape, decode_event, decode_part, encode_event,
    encode_part,
};

/// The server's number for an entity. It is the same for all clients, so that a value is encoded
/// once, and is never given twice, so that a late message cannot name another entity.
pub(crate) type Id = u64;

/// A part's place in the schema, which is the same on both sides.
pub(crate) type PartNumber = usize;

/// Counts the times that the server has read its world, from 1.
pub(crate) type Stamp = u64;

/// No entity has this id. Where a message is about it, it means the world, whose parts are its
/// resources.
pub(crate) const NO_ENTITY: Id = 0;

/// The most bytes of a greeting, of one entity's parts, of one event, and of all field names.
pub(crate) const MAX_ITEM: usize = 1 << 20;

/// The most bytes of a server's frame: room for the largest item, and for introducing each entity
/// that it mentions.
pub(crate) const MAX_FRAME: usize = 32 << 20;

/// The most bytes of a datagram. With QUIC's own, that fits the packets that every path must carry.
pub(crate) const MAX_DATAGRAM: usize = 1150;

/// The most bytes that the server streams beyond those a client has read. A transport's own
/// acknowledgements would not do, since they also cover what waits for a client that is busy.
pub(crate) const WINDOW: usize = 512 << 10;

/// How many bytes one [`ClientMessage::Acknowledge`] stands for.
pub(crate) const ACKNOWLEDGED: usize = 16 << 10;

/// The most inputs that a client may be ahead of the server by.
pub(crate) const MAX_PENDING_INPUTS: usize = 120;
