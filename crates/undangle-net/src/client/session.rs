//! Acting on the server's notices, during one connection.

use undangle::{Entity, Result, Scope, Uid, World};

use super::meddling::Meddling;
use super::parts::{NoticeContext, Parts};
use super::replicas::Replicas;
use crate::errors::{connection_failed, malformed, printable};
use crate::schema::Schema;
use crate::wire::{Content, Id, NOBODY, Notice, Presence, Reader};
use crate::{ClientJoined, Replicated};

/// What a client knows only for the length of a connection.
#[derive(Default)]
pub(super) struct Session {
    pub(super) parts: Parts,
    /// The client's own entity, once it has caught up.
    pub(super) entity: Option<Entity>,
    /// The replicas that the game has ended, which the server is to send again.
    pub(super) lost: Vec<Id>,
    /// The replicas that are still gaining their parts.
    arriving: Vec<Id>,
    last_uid: u128,
}

/// Applies frames to a world. Its hooks and listeners run meanwhile, and can do anything to it.
pub(super) struct Applying<'a> {
    pub(super) world: &'a mut World,
    pub(super) schema: &'a Schema,
    pub(super) replicas: &'a mut Replicas,
    pub(super) session: &'a mut Session,
    pub(super) meddling: &'a Meddling,
}

impl Applying<'_> {
    pub(super) fn frame(&mut self, frame: &[u8]) -> Result<()> {
        self.notices(frame).inspect_err(|_| self.withdraw_arrivals())
    }

    /// They will never be whole, and without their tag would pass for the game's own entities.
    fn withdraw_arrivals(&mut self) {
        for id in std::mem::take(&mut self.session.arriving) {
            if let Ok(Some(_)) = self.replicas.living(self.world, id) {
                // The frame's own error is the one to tell.
                _ = self.depart(id, Presence::Unloaded);
            }
        }
    }

    fn notices(&mut self, frame: &[u8]) -> Result<()> {
        self.answer_meddling()?;
        let (mut reader, mut has_settled) = (Reader::new(frame), false);
        while !reader.rest().is_empty() {
            let notice = Notice::read(&mut reader)?;
            // These come after all of a frame's values, and their listeners expect them in place.
            if !has_settled && matches!(notice, Notice::Event { .. } | Notice::CaughtUp(_)) {
                self.settle()?;
                has_settled = true;
            }
            self.notice(notice, &mut reader)?;
        }
        self.settle()
    }

    fn notice(&mut self, notice: Notice<'_>, reader: &mut Reader<'_>) -> Result<()> {
        let Self { world, schema, replicas, session, .. } = self;
        let context = NoticeContext { schema, replicas };
        match notice {
            Notice::Shape(names) => session.parts.shapes.add(names),
            Notice::Introduce { id, uid_change } => {
                session.last_uid ^= uid_change;
                let uid = (session.last_uid != 0).then_some(Uid::from_bits(session.last_uid));
                replicas.introduce(world, schema, id, uid)
            }
            Notice::Presence(id, Presence::Alive) => self.arrive(id),
            Notice::Presence(id, absence) => self.depart(id, absence),
            Notice::Forget(id) => {
                self.depart(id, Presence::Gone)?;
                self.replicas.forget(self.world, self.schema, id)
            }
            Notice::Set(id, part) => session.parts.set(world, context, (id, part), reader),
            Notice::Unset(id, part) => session.parts.unset(world, context, (id, part)),
            Notice::Event { event, source } => self.emit(event, source, reader),
            Notice::CaughtUp(id) => self.catch_up(id),
            Notice::Goodbye(reason) => Err(connection_failed(format_args!(
                "the server has dropped this client: {}",
                printable(reason)
            ))),
        }
    }

    fn arrive(&mut self, id: Id) -> Result<()> {
        // Whatever the game has left of it goes first.
        self.depart(id, Presence::Unloaded)?;
        // If that has taken its tag, this must not pass for a loss once it is alive again.
        self.note_losses();
        self.replicas.set_presence(self.world, self.schema, id, Presence::Alive)?;
        self.session.parts.note_arrival(id);
        self.session.arriving.push(id);
        Ok(())
    }

    fn depart(&mut self, id: Id, absence: Presence) -> Result<()> {
        self.replicas.entity(id)?;
        self.session.parts.release_all(id);
        self.replicas.set_presence(self.world, self.schema, id, absence)
    }

    fn settle(&mut self) -> Result<()> {
        let context = NoticeContext { schema: self.schema, replicas: self.replicas };
        self.session.parts.settle(self.world, context)?;
        for id in std::mem::take(&mut self.session.arriving) {
            // The same frame may have had it forgotten.
            let Ok(entity) = self.replicas.entity(id) else { continue };
            if self.world.insert_one(entity, Replicated).is_err() {
                self.lose(entity);
            }
        }
        Ok(())
    }

    /// Asks again for what the game has ended, and ends what it has brought back.
    pub(super) fn answer_meddling(&mut self) -> Result<()> {
        self.note_losses();
        if self.meddling.restores.drain().is_empty() {
            return Ok(());
        }
        self.replicas.undo_restore(self.world, self.schema)?;
        self.note_losses();
        Ok(())
    }

    fn note_losses(&mut self) {
        self.meddling.untagged.drain().into_iter().for_each(|entity| self.lose(entity));
    }

    fn lose(&mut self, entity: Entity) {
        if let Some(id) = self.replicas.lose(entity) {
            self.session.parts.release_all(id);
            self.session.lost.push(id);
        }
    }

    fn emit(&mut self, event: usize, source: Id, reader: &mut Reader<'_>) -> Result<()> {
        let name = self.schema.protocol.server_events.get(event);
        let name = name.ok_or_else(|| malformed("it names an unknown event"))?;
        let context = NoticeContext { schema: self.schema, replicas: self.replicas };
        let (data, _) = self.session.parts.decode(self.world, context, Content::Event, reader)?;
        let source = match source {
            NOBODY => Scope::World,
            id => Scope::Entity(self.replicas.entity(id)?),
        };
        // This fails if the game has despawned the source, or for a listener, which is reported.
        _ = self.world.emit_dynamic(source, name, &data);
        Ok(())
    }

    fn catch_up(&mut self, id: Id) -> Result<()> {
        let entity = self.replicas.entity(id)?;
        if self.session.entity.replace(entity).is_none() {
            self.replicas.end_leftovers(self.world, self.schema)?;
        }
        _ = self.world.emit(entity, ClientJoined);
        Ok(())
    }
}
