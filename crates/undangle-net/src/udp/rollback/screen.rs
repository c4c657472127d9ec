//! Checking a peer's messages before ggrs sees them.
//!
//! ggrs trusts them: it panics on inputs that run far ahead, on false news of other players and on wild
//! times, and allocates whatever a compressed input claims. Its messages have private fields, so they are
//! read here into types of the same form.

use ggrs::{Frame, Message, NULL_FRAME};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::wire::Reader;

/// How many frames a peer's inputs may be ahead of this side's, and its acknowledgements behind. ggrs
/// keeps 128 of each.
const MAX_LEAD: Frame = 48;

/// The most bytes of a message, and of its inputs once they are unpacked.
pub(super) const MAX_BYTES: usize = 64 << 10;

/// The longest round trip that is believed, in milliseconds.
const MAX_ROUND_TRIP: u128 = 10_000;

#[derive(Serialize, Deserialize)]
struct Fields {
    magic: u16,
    body: Body,
}

#[derive(Serialize, Deserialize)]
enum Body {
    SyncRequest(u32),
    SyncReply(u32),
    Input(Inputs),
    InputAck(Frame),
    QualityReport { frame_advantage: i16, ping: u128 },
    QualityReply { pong: u128 },
    ChecksumReport { checksum: u128, frame: Frame },
    KeepAlive,
}

#[derive(Serialize, Deserialize)]
struct Inputs {
    /// Of each player: whether it has disconnected, and its last frame.
    players: Vec<(bool, Frame)>,
    disconnect_requested: bool,
    start_frame: Frame,
    ack_frame: Frame,
    packed: Vec<u8>,
}

impl Inputs {
    /// Returns the frame of the last input, if they are well packed.
    fn last_frame(&self) -> Option<Frame> {
        let (unpacked, mut count) = (unpack(&self.packed)?, 0);
        let mut rest = &unpacked[..];
        while let Some((&len, after)) = rest.split_first_chunk() {
            rest = after.get(u16::from_le_bytes(len).into()..)?;
            count += 1;
        }
        (self.start_frame >= 0 && count > 0).then(|| self.start_frame.checked_add(count - 1))?
    }
}

/// Undoes a run-length code, in which each number announces a run of 0 or of 255, or bytes that follow.
fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let (mut reader, mut bytes) = (Reader::new(packed), Vec::new());
    while !reader.rest().is_empty() {
        let before = reader.rest().len();
        let code =
            reader.number::<u32>().ok().filter(|_| before - reader.rest().len() <= 5)? as usize;
        let is_run = code & 1 == 1;
        let len = if is_run { code >> 2 } else { code >> 1 };
        if bytes.len() + len > MAX_BYTES {
            return None;
        }
        if is_run {
            bytes.resize(bytes.len() + len, if code & 2 == 0 { 0 } else { u8::MAX });
        } else {
            let (literal, rest) = reader.rest().split_at_checked(len)?;
            bytes.extend_from_slice(literal);
            reader = Reader::new(rest);
        }
    }
    Some(bytes)
}

fn convert<T: DeserializeOwned>(from: &impl Serialize) -> Option<T> {
    bincode::deserialize(&bincode::serialize(from).ok()?).ok()
}

/// What has passed between this side and one peer, by which that one's messages are judged.
pub(super) struct Screen {
    /// The number in the peer's first message. ggrs ignores others, and so this must too.
    magic: Option<u16>,
    players: Option<usize>,
    /// The last frames that this side has sent, and that the peer has acknowledged.
    sent: Frame,
    acknowledged: Frame,
    /// The last of the peer's frames that the session has taken.
    received: Frame,
    /// This side's input delay, which is the first frame that it sends.
    delay: Option<Frame>,
    last_ping: Option<u128>,
    /// The frame of the peer's last checksum, once this side has sent one of its own.
    last_checksum: Option<Frame>,
}

impl Default for Screen {
    fn default() -> Self {
        let (magic, players, delay, last_ping, last_checksum) = Default::default();
        let [sent, acknowledged, received] = [NULL_FRAME; 3];
        Self { magic, players, sent, acknowledged, received, delay, last_ping, last_checksum }
    }
}

impl Screen {
    /// Notes what this side tells the peer.
    pub(super) fn note_sent(&mut self, bytes: &[u8]) {
        match bincode::deserialize(bytes).map(|fields: Fields| fields.body) {
            Ok(Body::Input(inputs)) => {
                self.players = Some(inputs.players.len());
                self.delay.get_or_insert(inputs.start_frame);
                self.sent = self.sent.max(inputs.last_frame().unwrap_or(NULL_FRAME));
            }
            Ok(Body::InputAck(frame)) => self.received = frame,
            Ok(Body::QualityReport { ping, .. }) => self.last_ping = Some(ping),
            Ok(Body::ChecksumReport { .. }) => _ = self.last_checksum.get_or_insert(NULL_FRAME),
            _ => {}
        }
    }

    /// Gives a sign of life on the peer's behalf, until the session has played past its inputs. ggrs panics
    /// if a peer times out in the very frame in which those run out.
    pub(super) fn sign_of_life(&self) -> Option<Message> {
        let last_played = self.sent - self.delay.unwrap_or(0);
        let fields = Fields { magic: self.magic?, body: Body::KeepAlive };
        (last_played <= self.received).then(|| convert(&fields))?
    }

    /// Gives as much of a message as is safe. The rest counts as lost, which an honest peer repeats.
    pub(super) fn pass(&mut self, bytes: &[u8]) -> Option<Message> {
        let Fields { magic, body } = bincode::deserialize(bytes).ok()?;
        if magic != *self.magic.get_or_insert(magic) {
            return None;
        }
        convert(&Fields { magic, body: self.check(body)? })
    }

    fn check(&mut self, body: Body) -> Option<Body> {
        const MAX_ADVANTAGE: i16 = MAX_LEAD as i16;
        match body {
            Body::Input(inputs) => Some(self.check_inputs(inputs)),
            Body::InputAck(frame) => Some(Body::InputAck(self.acknowledge(frame))),
            Body::QualityReport { frame_advantage, ping } => {
                let frame_advantage = frame_advantage.clamp(-MAX_ADVANTAGE, MAX_ADVANTAGE);
                Some(Body::QualityReport { frame_advantage, ping })
            }
            Body::QualityReply { pong } => {
                (self.last_ping?.checked_sub(pong)? <= MAX_ROUND_TRIP).then_some(body)
            }
            Body::ChecksumReport { frame, .. } => {
                let last = self.last_checksum.as_mut()?;
                (*last < frame && frame <= self.sent).then(|| *last = frame).map(|()| body)
            }
            Body::SyncRequest(_) | Body::SyncReply(_) | Body::KeepAlive => Some(body),
        }
    }

    fn check_inputs(&mut self, inputs: Inputs) -> Body {
        let ack_frame = self.acknowledge(inputs.ack_frame);
        let is_near =
            inputs.last_frame().is_some_and(|last| last <= self.sent.saturating_add(MAX_LEAD));
        if !is_near || self.sent - self.acknowledged > MAX_LEAD {
            return Body::InputAck(ack_frame);
        }
        // Each side finds out for itself who has left, by the silence.
        let players = vec![(false, NULL_FRAME); self.players.unwrap_or(inputs.players.len())];
        Body::Input(Inputs { players, disconnect_requested: false, ack_frame, ..inputs })
    }

    fn acknowledge(&mut self, frame: Frame) -> Frame {
        self.acknowledged = frame.clamp(self.acknowledged, self.sent);
        self.acknowledged
    }
}
