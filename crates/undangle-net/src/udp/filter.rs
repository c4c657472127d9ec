//! Keeping from renetcode 2.0 and renet 2.0 the packets that make them panic or grow without limit.
//!
//! This reads their formats, which is why the manifest allows no other minor version of either.

use octets::{BufferTooShortError, Octets};
use undangle::Result;

use crate::errors::{malformed, over_limit};

/// How far a message may be ahead of the first that has not come. renet keeps them all meanwhile,
/// and counts their bytes but not their own weight. A sender reaches this only if it makes over
/// 1,000 updates a second, through the longest silence that a connection survives.
const MAX_LEAD: u64 = 16_384;

/// Says whether netcode can be given a datagram: a byte whose high half is the length of a sequence
/// number, that number with its lowest byte first, a body, and a signature.
///
/// netcode trusts the length, and adds to the number, before it has checked the signature. So a bad
/// datagram proves nothing about the address that it bears, and is merely ignored.
pub(super) fn is_safe_for_netcode(datagram: &[u8]) -> bool {
    const SIGNATURE: usize = 16;
    let Some((prefix, rest)) = datagram.split_first() else { return false };
    let Some((sequence, rest)) = rest.split_at_checked((prefix >> 4).into()) else { return false };
    let has_room_to_grow = match sequence {
        [_, _, _, _, _, _, _, highest] => *highest < u8::MAX,
        _ => sequence.len() < size_of::<u64>(),
    };
    has_room_to_grow && rest.len() >= SIGNATURE
}

/// Lets through only what a [`Stream`](super::stream::Stream) sends: acknowledgements, and messages
/// that are whole and not empty. renet trusts the numbers in the slices of a larger one.
///
/// `awaited` is the number of the first message that has not come.
pub(super) fn ensure_safe_for_renet(packet: &[u8], awaited: u64) -> Result<()> {
    const WHOLE_MESSAGES: u8 = 0;
    const ACKNOWLEDGEMENTS: u8 = 4;
    let messages = match packet {
        [ACKNOWLEDGEMENTS, ..] => return Ok(()),
        [WHOLE_MESSAGES, body @ ..] => messages_in(body).map_err(|_| malformed("it ends early"))?,
        _ => return Err(malformed("its packet is of a kind that is never sent")),
    };
    for (number, len) in messages {
        if len == 0 {
            return Err(malformed("it is empty"));
        }
        if number.saturating_sub(awaited) > MAX_LEAD {
            return Err(over_limit(format_args!("over {MAX_LEAD} messages follow a lost one")));
        }
    }
    Ok(())
}

/// Lists the number and the length of each message in a packet.
fn messages_in(body: &[u8]) -> Result<Vec<(u64, usize)>, BufferTooShortError> {
    let mut body = Octets::with_slice(body);
    let (_sequence, _channel, count) = (body.get_varint()?, body.get_u8()?, body.get_u16()?);
    (0..count)
        .map(|_| Ok((body.get_varint()?, body.get_bytes_with_varint_length()?.len())))
        .collect()
}
