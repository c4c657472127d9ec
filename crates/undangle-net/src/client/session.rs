//! Acting on the server's messages, during one connection.

use undangle::{Entity, Result, Scope, Uid, World};

use super::apply::{MessageContext, Place};
use super::local_changes::LocalChanges;
use super::parts::Parts;
use super::prediction::Prediction;
use super::replicas::Replicas;
use crate::errors::{connection_failed, malformed, printable};
use crate::inputs::Spawns;
use crate::schema::Schema;
use crate::wire::{
    Header, Id, NO_ENTITY, Packed, Presence, Reader, Receipts, ServerMessage, SpawnName, Stamp,
    UpdateReader,
};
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
    /// That of the last frame.
    stamp: Stamp,
    /// How many frames have been applied.
    pub(super) frames: u64,
    pub(super) receipts: Receipts,
    pub(super) prediction: Prediction,
    /// What inputs have spawned, until the server has answered them.
    pub(super) spawns: Spawns,
}

/// Applies frames and datagrams to a world. Its hooks and listeners run meanwhile, and can do anything to it.
pub(super) struct FrameApplier<'a> {
    pub(super) world: &'a mut World,
    pub(super) schema: &'a Schema,
    pub(super) replicas: &'a mut Replicas,
    pub(super) session: &'a mut Session,
    pub(super) local_changes: &'a LocalChanges,
}

impl FrameApplier<'_> {
    pub(super) fn frame(&mut self, frame: &[u8]) -> Result<()> {
        self.session.frames += 1;
        self.messages(frame).inspect_err(|_| self.unload_incomplete())
    }

    pub(super) fn datagram(&mut self, datagram: &[u8]) -> Result<()> {
        self.handle_local_changes()?;
        let mut reader = Reader::new(datagram);
        let Header { number, clock } = Header::read(&mut reader)?;
        self.session.receipts.insert(number);
        self.session.parts.interpolation.note_clock(clock);
        self.updates(clock.stamp, reader.rest())?;
        self.apply_pending()
    }

    pub(super) fn context(&self) -> MessageContext<'_> {
        MessageContext { schema: self.schema, replicas: self.replicas }
    }

    /// Unloads the replicas that a failed frame has left incomplete. They will never be whole, and
    /// without their tag would pass for the game's own entities.
    fn unload_incomplete(&mut self) {
        for id in std::mem::take(&mut self.session.arriving) {
            if let Ok(Some(_)) = self.replicas.living(self.world, id) {
                // The frame's own error is the one to tell.
                _ = self.depart(id, Presence::Unloaded);
            }
        }
    }

    fn messages(&mut self, frame: &[u8]) -> Result<()> {
        self.handle_local_changes()?;
        let (mut reader, mut has_applied_pending) = (Reader::new(frame), false);
        while !reader.rest().is_empty() {
            let message = ServerMessage::read(&mut reader)?;
            // These come after all of a frame's values, and their listeners expect them in place.
            if !has_applied_pending
                && matches!(message, ServerMessage::Event { .. } | ServerMessage::CaughtUp(_))
            {
                self.apply_pending()?;
                has_applied_pending = true;
            }
            self.message(message, &mut reader)?;
        }
        self.apply_pending()
    }

    fn message(&mut self, message: ServerMessage<'_>, reader: &mut Reader<'_>) -> Result<()> {
        match message {
            ServerMessage::Clock(clock) => {
                self.session.stamp = clock.stamp;
                self.session.parts.interpolation.note_clock(clock);
                Ok(())
            }
            ServerMessage::Shape(names) => self.session.parts.shapes.add(names),
            ServerMessage::Introduce { id, uid_change } => self.introduce(id, uid_change, None),
            ServerMessage::Confirm { id, uid_change, name } => self.confirm(id, uid_change, &name),
            ServerMessage::Presence(id, Presence::Alive) => self.arrive(id),
            ServerMessage::Presence(id, absence) => self.depart(id, absence),
            ServerMessage::Forget(id) => {
                self.depart(id, Presence::Gone)?;
                self.replicas.forget(self.world, self.schema, id)
            }
            ServerMessage::Set(id, part) => {
                self.set((id, part), Some((reader.number()?, Packed::read(reader)?)))
            }
            ServerMessage::Unset(id, part) => self.set((id, part), None),
            ServerMessage::Updates(updates) => self.updates(self.session.stamp, updates),
            ServerMessage::Outcome { inputs, ids } => self.take_outcome(inputs, ids),
            ServerMessage::Event { event, source } => self.emit(event, source, reader),
            ServerMessage::CaughtUp(id) => self.catch_up(id),
            ServerMessage::Disconnect(reason) => Err(connection_failed(format_args!(
                "the server has dropped this client: {}",
                printable(reason)
            ))),
        }
    }

    fn introduce(&mut self, id: Id, uid_change: u128, predicted: Option<Entity>) -> Result<()> {
        self.session.last_uid ^= uid_change;
        let uid = (self.session.last_uid != 0).then_some(Uid::from_bits(self.session.last_uid));
        self.replicas.introduce(self.world, self.schema, id, uid, predicted)
    }

    /// Gives an entity that an input has spawned the handle that the client has predicted for it, if any.
    fn confirm(&mut self, id: Id, uid_change: u128, name: &SpawnName) -> Result<()> {
        let predicted = self.session.spawns.get(name).copied();
        self.introduce(id, uid_change, predicted)?;
        if self.session.spawns.remove(name).is_none() {
            return self.arrive(id);
        }
        self.session.parts.note_arrival(id, self.session.stamp);
        self.session.parts.predicted.insert(id);
        Ok(())
    }

    fn set(&mut self, place: Place, value: Option<(u32, Packed)>) -> Result<()> {
        let context = MessageContext { schema: self.schema, replicas: self.replicas };
        self.session.parts.set(self.world, context, place, self.session.stamp, value)
    }

    fn updates(&mut self, stamp: Stamp, bytes: &[u8]) -> Result<()> {
        let context = MessageContext { schema: self.schema, replicas: self.replicas };
        let mut reader = UpdateReader::new(bytes)?;
        while let Some(update) = reader.read()? {
            self.session.parts.update(self.world, context, stamp, update)?;
        }
        Ok(())
    }

    /// Makes a replica, or the world's resources, as the server has last sent them.
    pub(super) fn apply_latest(&mut self, id: Id) -> Result<()> {
        let context = MessageContext { schema: self.schema, replicas: self.replicas };
        self.session.parts.apply_latest(self.world, context, id)
    }

    fn arrive(&mut self, id: Id) -> Result<()> {
        // Whatever the game has left of it goes first.
        self.depart(id, Presence::Unloaded)?;
        // If that has taken its tag, this must not pass for a loss once it is alive again.
        self.note_losses();
        self.replicas.set_presence(self.world, self.schema, id, Presence::Alive)?;
        self.session.parts.note_arrival(id, self.session.stamp);
        self.session.arriving.push(id);
        Ok(())
    }

    fn depart(&mut self, id: Id, absence: Presence) -> Result<()> {
        self.replicas.entity(id)?;
        self.session.parts.release_all(id);
        self.replicas.set_presence(self.world, self.schema, id, absence)
    }

    fn apply_pending(&mut self) -> Result<()> {
        let context = MessageContext { schema: self.schema, replicas: self.replicas };
        self.session.parts.apply_pending(self.world, context)?;
        for id in std::mem::take(&mut self.session.arriving) {
            // The same frame may have had it forgotten.
            let Ok(entity) = self.replicas.entity(id) else { continue };
            if self.world.insert_one(entity, Replicated).is_err() {
                self.lose(entity);
            }
        }
        self.reconcile()
    }

    /// Asks again for what the game has ended, and ends what it has brought back.
    pub(super) fn handle_local_changes(&mut self) -> Result<()> {
        self.note_losses();
        if self.local_changes.restores.drain().is_empty() {
            return Ok(());
        }
        self.replicas.undo_restore(self.world, self.schema)?;
        self.note_losses();
        self.session.parts.needs_correction = true;
        self.apply_latest(NO_ENTITY)
    }

    pub(super) fn note_losses(&mut self) {
        self.local_changes.untagged.drain().into_iter().for_each(|entity| self.lose(entity));
    }

    pub(super) fn lose(&mut self, entity: Entity) {
        if let Some(id) = self.replicas.lose(entity) {
            self.session.parts.release_all(id);
            self.session.lost.push(id);
        }
    }

    fn emit(&mut self, event: usize, source: Id, reader: &mut Reader<'_>) -> Result<()> {
        let name = self.schema.protocol.server_events.get(event);
        let name = name.ok_or_else(|| malformed("it names an unknown event"))?;
        let data = self.session.parts.decode_event(self.world, self.context(), reader)?;
        let source = match source {
            NO_ENTITY => Scope::World,
            id => Scope::Entity(self.replicas.entity(id)?),
        };
        // This fails if the game has despawned the source, or for a listener, which is reported.
        _ = self.world.emit_dynamic(source, name, &data);
        Ok(())
    }

    fn catch_up(&mut self, id: Id) -> Result<()> {
        let entity = self.replicas.entity(id)?;
        if self.session.entity.replace(entity).is_none() {
            self.replicas.remove_unconfirmed(self.world, self.schema)?;
        }
        _ = self.world.emit(entity, ClientJoined);
        Ok(())
    }
}
