//! One client's stream, from its greeting to its goodbye.

use std::time::Duration;

use undangle::{Result, World};

use super::member::{Member, RequestContext};
use super::mirror::Mirror;
use crate::Limits;
use crate::errors::{invalid, malformed, over_limit};
use crate::wire::{
    ACKNOWLEDGED, Greeting, Inbox, MAX_ITEM, Notice, Outbox, Reader, Request, WINDOW,
};

/// How long a client has to greet the server.
const PATIENCE: Duration = Duration::from_secs(10);

/// How long the connection of a dropped client stays, so that it can learn the reason.
const LINGER: Duration = Duration::from_secs(1);

/// The most bytes of events that may wait for a client. Unlike states, they cannot be skipped.
const MAX_BACKLOG: usize = 8 << 20;

enum Stage {
    /// With the server's own greeting.
    Greeting(Greeting),
    Joined(Box<Member>),
    Closing,
}

pub(super) struct Connection {
    id: u64,
    stage: Stage,
    /// `None` until its first update, whose elapsed time is mostly from before the stage.
    time_in_stage: Option<Duration>,
    inbox: Inbox,
    outbox: Outbox,
    unacknowledged: usize,
}

impl Connection {
    pub(super) fn new(id: u64, greeting: Greeting) -> Result<Self> {
        let mut outbox = Outbox::default();
        outbox.push(&[&greeting.to_bytes()?]);
        Ok(Self {
            id,
            stage: Stage::Greeting(greeting),
            time_in_stage: None,
            inbox: Inbox::default(),
            outbox,
            unacknowledged: 0,
        })
    }

    pub(super) fn member(&self) -> Option<&Member> {
        match &self.stage {
            Stage::Joined(member) => Some(member),
            _ => None,
        }
    }

    pub(super) fn member_mut(&mut self) -> Option<&mut Member> {
        match &mut self.stage {
            Stage::Joined(member) => Some(member),
            _ => None,
        }
    }

    /// An error is a reason to drop the client.
    pub(super) fn receive(
        &mut self,
        world: &mut World,
        context: RequestContext<'_>,
        bytes: &[u8],
    ) -> Result<()> {
        if self.is_closing() {
            return Ok(());
        }
        self.inbox.push(bytes);
        if let Stage::Greeting(own) = &self.stage {
            let Some(frame) = self.inbox.pop(MAX_ITEM)? else { return Ok(()) };
            Greeting::ensure_agreement(own, &Greeting::from_bytes(&frame)?)?;
            self.stage = Stage::Joined(Box::new(Member::new(world, self.id)?));
        }
        while let Some(frame) = self.inbox.pop(context.schema.protocol.limits.event_bytes)? {
            self.serve(world, context, Reader::new(&frame))?;
        }
        Ok(())
    }

    fn serve(
        &mut self,
        world: &mut World,
        context: RequestContext<'_>,
        mut at: Reader<'_>,
    ) -> Result<()> {
        let Stage::Joined(member) = &mut self.stage else { return Ok(()) };
        match Request::read(&mut at)? {
            Request::Event(event) => return member.receive_event(world, context, event, at),
            Request::Acknowledge => {
                let left = self.unacknowledged.checked_sub(ACKNOWLEDGED);
                self.unacknowledged =
                    left.ok_or_else(|| malformed("it acknowledges more than was sent"))?;
            }
            Request::Resend(id) if member.feed.resend(context.mirror, id) => {}
            Request::Resend(_) => return Err(over_limit("it asked for entities too often")),
        }
        at.finish()
    }

    /// An error is a reason to drop the client.
    pub(super) fn pass_time(
        &mut self,
        world: &World,
        elapsed: Duration,
        limits: &Limits,
    ) -> Result<()> {
        let time = self.time_in_stage.map_or(Duration::ZERO, |time| time.saturating_add(elapsed));
        self.time_in_stage = Some(time);
        match &mut self.stage {
            Stage::Greeting(_) if time > PATIENCE => {
                Err(over_limit(format_args!("it sent no greeting within {PATIENCE:?}")))
            }
            Stage::Joined(member) if !world.is_alive(member.entity) => {
                Err(invalid("the game has despawned or unloaded its entity"))
            }
            Stage::Joined(member) if member.feed.backlog > MAX_BACKLOG => {
                Err(over_limit(format_args!("over {MAX_BACKLOG} bytes of events wait for it")))
            }
            Stage::Joined(member) => {
                member.pass_time(elapsed, limits);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn send(&mut self, mirror: &mut Mirror, at_most: usize) -> Vec<u8> {
        let allowance = at_most.min(WINDOW - self.unacknowledged);
        if let Stage::Joined(member) = &mut self.stage {
            let room = allowance.saturating_sub(self.outbox.len());
            member.feed.write(mirror, &mut self.outbox, room);
        }
        let bytes = self.outbox.take(allowance);
        self.unacknowledged += bytes.len();
        bytes
    }

    /// Says goodbye, and ignores the client from now on. Gives the member that it was.
    pub(super) fn close(&mut self, reason: &str) -> Option<Member> {
        let mut goodbye = Vec::new();
        Notice::Goodbye(reason).write(&mut goodbye);
        self.outbox.push(&[&goodbye]);
        (self.inbox, self.time_in_stage) = (Inbox::default(), None);
        match std::mem::replace(&mut self.stage, Stage::Closing) {
            Stage::Joined(member) => Some(*member),
            _ => None,
        }
    }

    pub(super) fn is_closing(&self) -> bool {
        matches!(self.stage, Stage::Closing)
    }

    pub(super) fn is_over(&self) -> bool {
        self.is_closing() && self.time_in_stage > Some(LINGER)
    }
}
