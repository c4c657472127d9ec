//! What the two sides say after their greetings. Each message is a tag and then its numbers.

use undangle::Result;

use super::{Clock, Id, PartNumber, Put, Reader};
use crate::errors::malformed;

/// What a client is to make of one of the server's entities.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Alive,
    Unloaded,
    /// Dead under a chosen id, which may be spawned again.
    Dead,
    /// Dead for good.
    Gone,
}

/// What both sides call an entity that an input has spawned, until the server has given it an id.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SpawnName {
    /// The input's number.
    pub(crate) input: u64,
    pub(crate) kind: String,
    /// How many of that kind the input had spawned before it.
    pub(crate) rank: usize,
}

/// A message from the server to a client.
pub(crate) enum ServerMessage<'a> {
    /// The start of a frame.
    Clock(Clock),
    /// The next [`Shape`](super::Shape).
    Shape(&'a [u8]),
    /// An id that is new to this connection, as yet unloaded. Its uid comes as the exclusive or
    /// with the one before, since generated ones differ in few bits. 0 stands for none.
    Introduce {
        id: Id,
        uid_change: u128,
    },
    /// As [`Introduce`](Self::Introduce), for one that is alive, and that the client may have predicted.
    /// All of its parts follow.
    Confirm {
        id: Id,
        uid_change: u128,
        name: SpawnName,
    },
    /// An entity's new presence. After [`Presence::Alive`], all of its parts follow.
    Presence(Id, Presence),
    /// The entity is gone, and its id will not be used again.
    Forget(Id),
    /// The number of the part's instance follows, and then its value.
    Set(Id, PartNumber),
    Unset(Id, PartNumber),
    /// What an [`UpdateWriter`](super::UpdateWriter) has written.
    Updates(&'a [u8]),
    /// These are the entities that the client is to predict, and it has been sent them as they are after
    /// so many of its inputs.
    Outcome {
        inputs: u64,
        ids: Vec<Id>,
    },
    /// Its data follows. A source of [`NO_ENTITY`](super::NO_ENTITY) is the world.
    Event {
        event: usize,
        source: Id,
    },
    /// The client has been sent all that it could see when it joined. This is its own entity.
    /// It comes again if a restore has given the client another.
    CaughtUp(Id),
    /// Why the server ends the connection.
    Disconnect(&'a str),
}

/// A message from a client to the server.
pub(crate) enum ClientMessage {
    /// The client has read a further [`ACKNOWLEDGED`](super::ACKNOWLEDGED) bytes.
    Acknowledge,
    /// Its game has ended a replica. It may ask once for each time that it was shown one.
    Resend(Id),
    /// Its data follows.
    Event(usize),
    /// The input with this number, which counts from 1. Its data follows.
    Input(u64),
}

mod server_tag {
    pub(super) const SHAPE: usize = 0;
    pub(super) const INTRODUCE: usize = 1;
    pub(super) const ALIVE: usize = 2;
    pub(super) const UNLOADED: usize = 3;
    pub(super) const DEAD: usize = 4;
    pub(super) const GONE: usize = 5;
    pub(super) const FORGET: usize = 6;
    pub(super) const UNSET: usize = 7;
    pub(super) const EVENT: usize = 8;
    pub(super) const CAUGHT_UP: usize = 9;
    pub(super) const DISCONNECT: usize = 10;
    pub(super) const CLOCK: usize = 11;
    pub(super) const CONFIRM: usize = 12;
    pub(super) const UPDATES: usize = 13;
    pub(super) const OUTCOME: usize = 14;
    /// The commonest message has its part's number added to its tag.
    pub(super) const SET: usize = 15;
}

mod client_tag {
    pub(super) const ACKNOWLEDGE: usize = 0;
    pub(super) const RESEND: usize = 1;
    pub(super) const EVENT: usize = 2;
    pub(super) const INPUT: usize = 3;
}

#[inline]
fn put_about(out: &mut Vec<u8>, tag: usize, id: Id) {
    out.put_size(tag);
    out.put_number(id);
}

impl<'a> ServerMessage<'a> {
    #[inline]
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Clock(clock) => {
                out.put_size(server_tag::CLOCK);
                clock.write(out);
            }
            Self::Shape(names) => {
                out.put_size(server_tag::SHAPE);
                out.put_bytes(names);
            }
            Self::Introduce { id, uid_change } => {
                put_about(out, server_tag::INTRODUCE, id);
                out.put_number(uid_change);
            }
            Self::Confirm { id, uid_change, ref name } => {
                put_about(out, server_tag::CONFIRM, id);
                out.put_number(uid_change);
                out.put_number(name.input);
                out.put_text(&name.kind);
                out.put_size(name.rank);
            }
            Self::Presence(id, Presence::Alive) => put_about(out, server_tag::ALIVE, id),
            Self::Presence(id, Presence::Unloaded) => put_about(out, server_tag::UNLOADED, id),
            Self::Presence(id, Presence::Dead) => put_about(out, server_tag::DEAD, id),
            Self::Presence(id, Presence::Gone) => put_about(out, server_tag::GONE, id),
            Self::Forget(id) => put_about(out, server_tag::FORGET, id),
            Self::Set(id, part) => put_about(out, server_tag::SET + part, id),
            Self::Unset(id, part) => {
                put_about(out, server_tag::UNSET, id);
                out.put_size(part);
            }
            Self::Updates(updates) => {
                out.put_size(server_tag::UPDATES);
                out.put_bytes(updates);
            }
            Self::Outcome { inputs, ref ids } => {
                out.put_size(server_tag::OUTCOME);
                out.put_number(inputs);
                out.put_size(ids.len());
                ids.iter().for_each(|&id| out.put_number(id));
            }
            Self::Event { event, source } => {
                put_about(out, server_tag::EVENT, source);
                out.put_size(event);
            }
            Self::CaughtUp(id) => put_about(out, server_tag::CAUGHT_UP, id),
            Self::Disconnect(reason) => {
                out.put_size(server_tag::DISCONNECT);
                out.put_text(reason);
            }
        }
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(match reader.number()? {
            server_tag::CLOCK => Self::Clock(Clock::read(reader)?),
            server_tag::SHAPE => Self::Shape(reader.bytes()?),
            server_tag::INTRODUCE => {
                Self::Introduce { id: reader.number()?, uid_change: reader.number()? }
            }
            server_tag::CONFIRM => {
                let (id, uid_change, input) =
                    (reader.number()?, reader.number()?, reader.number()?);
                let name = SpawnName { input, kind: reader.text()?.into(), rank: reader.number()? };
                Self::Confirm { id, uid_change, name }
            }
            server_tag::ALIVE => Self::Presence(reader.number()?, Presence::Alive),
            server_tag::UNLOADED => Self::Presence(reader.number()?, Presence::Unloaded),
            server_tag::DEAD => Self::Presence(reader.number()?, Presence::Dead),
            server_tag::GONE => Self::Presence(reader.number()?, Presence::Gone),
            server_tag::FORGET => Self::Forget(reader.number()?),
            server_tag::UNSET => Self::Unset(reader.number()?, reader.number()?),
            server_tag::UPDATES => Self::Updates(reader.bytes()?),
            server_tag::OUTCOME => {
                let (inputs, count) = (reader.number()?, reader.number::<usize>()?);
                let ids = (0..count).map(|_| reader.number()).collect::<Result<_>>()?;
                Self::Outcome { inputs, ids }
            }
            server_tag::EVENT => Self::Event { source: reader.number()?, event: reader.number()? },
            server_tag::CAUGHT_UP => Self::CaughtUp(reader.number()?),
            server_tag::DISCONNECT => Self::Disconnect(reader.text()?),
            tag => Self::Set(reader.number()?, tag - server_tag::SET),
        })
    }
}

impl ClientMessage {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match *self {
            Self::Acknowledge => out.put_size(client_tag::ACKNOWLEDGE),
            Self::Resend(id) => put_about(&mut out, client_tag::RESEND, id),
            Self::Event(event) => {
                out.put_size(client_tag::EVENT);
                out.put_size(event);
            }
            Self::Input(number) => {
                out.put_size(client_tag::INPUT);
                out.put_number(number);
            }
        }
        out
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self> {
        match reader.number()? {
            client_tag::ACKNOWLEDGE => Ok(Self::Acknowledge),
            client_tag::RESEND => Ok(Self::Resend(reader.number()?)),
            client_tag::EVENT => Ok(Self::Event(reader.number()?)),
            client_tag::INPUT => Ok(Self::Input(reader.number()?)),
            _ => Err(malformed("it is of an unknown kind")),
        }
    }
}
