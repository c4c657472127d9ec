//! Bringing the cache up to date with the world.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, DynamicQuery, Touched};
use undangle::reflect::Value;
use undangle::{Entity, EntitySet, Error, Result, Scope, World};

use super::audience::{Audience, Visibility};
use super::cache::{Cache, presence_in};
use super::cell::{Encoded, Mentions, Slot};
use crate::errors::over_limit;
use crate::recorder::RecordedEvent;
use crate::schema::{Part, Schema};
use crate::wire::{
    Id, InstanceName, MAX_ITEM, NO_ENTITY, PartNumber, Presence, RefEncoder, encode_event,
    encode_part,
};
use crate::{Replicated, SendPriority};

/// An event, encoded once for all who are to hear it.
pub(super) struct EncodedEvent {
    pub(super) event: usize,
    /// The entity that it was emitted on, which is among the mentions, or `None` for the
    /// world.
    pub(super) source: Option<Slot>,
    pub(super) data: Vec<u8>,
    pub(super) mentions: Mentions,
}

impl EncodedEvent {
    /// Estimates the bytes that it takes in memory.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>() + self.data.len()
    }

    /// Drops one holder's share. The last one releases the records that it mentions.
    pub(super) fn release(self: Arc<Self>, cache: &mut Cache) {
        if let Some(last) = Arc::into_inner(self) {
            cache.release(&last.mentions);
        }
    }
}

/// The parts that do not fit beside the rest of their entities, by id and part.
pub(super) type OversizedParts = BTreeMap<(Id, PartNumber), OversizedPart>;

pub(super) struct OversizedPart {
    bytes: usize,
    is_reported: bool,
}

/// One pass over what has changed. What cannot be sent is reported, and clients keep what they had.
pub(super) struct Scan<'a> {
    pub(super) world: &'a mut World,
    pub(super) schema: &'a Schema,
    pub(super) visibility: &'a Visibility,
    pub(super) cache: &'a mut Cache,
    pub(super) oversized: &'a mut OversizedParts,
    /// The change stamp that each resource had when it was last read.
    pub(super) resource_stamps: &'a mut BTreeMap<PartNumber, Option<u64>>,
    pub(super) scratch: Vec<u8>,
}

impl Scan<'_> {
    pub(super) fn read(&mut self, touched: Touched) {
        let mut entities: EntitySet = touched.entities.into_iter().collect();
        if touched.everything {
            let records = self.cache.slots().map(|slot| &self.cache[slot]);
            entities.extend(records.filter(|it| it.id != NO_ENTITY).map(|it| it.entity));
            self.resource_stamps.clear();
            entities.extend(self.world.query_ref::<Entity>().with::<Replicated>());
        }
        // Joining changes nothing that the journal follows.
        let is_cached =
            |it| self.cache.slot_of(it).is_some_and(|it| self.cache[it].is_replicated());
        entities.extend(self.visibility.clients.iter().filter(|&client| !is_cached(client)));

        let mut components = Vec::with_capacity(touched.components.len());
        for (entity, component) in touched.components {
            match self.schema.number_of(component) {
                Some(part) => components.push((entity, part)),
                // The only others that are followed decide who sees it, and how soon.
                None => _ = entities.insert(entity),
            }
        }

        // Values mention records, so which entity has which is settled first.
        let slots: Vec<_> = entities.iter().filter_map(|it| self.read_presence(it)).collect();
        slots.into_iter().for_each(|slot| self.read_parts(slot));
        for (entity, part) in components {
            if !entities.contains(entity) {
                self.read_component(entity, part);
            }
        }
        self.compare_script_components();
        self.read_resources();
        self.retry_oversized();
        self.read_last_audiences();
    }

    /// Stores who could see the entities that have not lasted the tick, and so gets their last
    /// events.
    fn read_last_audiences(&mut self) {
        for (entity, audience) in self.visibility.last_audiences.drain() {
            if let Some(slot) = self.cache.slot_of(entity)
                && self.cache[slot].presence != Presence::Alive
            {
                self.cache[slot].audience = audience;
            }
        }
    }

    /// Gives the entity's slot, if it is of any concern to clients.
    fn read_presence(&mut self, entity: Entity) -> Option<Slot> {
        let presence = presence_in(self.world, entity);
        let audience = self.visibility.audience_of(self.world, entity);
        let slot = match self.cache.slot_of(entity) {
            None if audience == Audience::Nobody => return None,
            Some(slot) if self.cache[slot].presence != Presence::Gone => slot,
            Some(_) if presence == Presence::Gone => return None,
            _ => self.cache.add(self.world, entity),
        };

        let record = &mut self.cache[slot];
        let mut has_changed = std::mem::replace(&mut record.presence, presence) != presence;
        if presence == Presence::Alive {
            has_changed |= record.audience != audience;
            record.audience = audience;
            let priority = self.world.try_get::<SendPriority>(entity);
            record.weight = priority.map_or(1.0, |it| bounded(it.weight));
            // An entity that was mentioned while its commands waited had none.
            record.uid = self.world.uid(entity).ok();
        }
        if has_changed {
            self.cache.note_change(slot);
        }
        Some(slot)
    }

    fn read_parts(&mut self, slot: Slot) {
        let record = &self.cache[slot];
        let mut parts: SmallVec<[PartNumber; 16]> = record.cells.iter().map(|it| it.part).collect();
        if !record.is_replicated() {
            parts.into_iter().for_each(|part| self.cache.set(slot, part, None, true));
            return;
        }
        let components = self.world.components_of(record.entity);
        parts.extend(components.filter_map(|component| self.schema.number_of(component)));
        parts.extend(self.schema.builtin_parts());
        parts.sort_unstable();
        parts.dedup();
        parts.into_iter().for_each(|part| self.read_part(slot, part));
    }

    fn read_component(&mut self, entity: Entity, part: PartNumber) {
        if let Some(slot) = self.cache.slot_of(entity)
            && self.cache[slot].is_replicated()
        {
            self.read_part(slot, part);
        }
    }

    /// Reads every replicated component of a script's, since the journal cannot see writes to
    /// those.
    fn compare_script_components(&mut self) {
        let replicated = self.world.component_id::<Replicated>();
        for (part, component) in self.schema.components() {
            if self.world.reflected_type(component).is_none() {
                let query = DynamicQuery::new().with(component).with(replicated);
                let entities = query.entities(self.world).chain(&self.visibility.clients);
                for entity in entities.collect::<Vec<_>>() {
                    self.read_component(entity, part);
                }
            }
        }
    }

    fn read_resources(&mut self) {
        let Some(slot) = self.cache.slot_with(NO_ENTITY) else { return };
        for part in self.schema.resources() {
            let Ok(Part::Resource(resource)) = self.schema.part(part) else { continue };
            let stamp = self.world.change_stamp(Scope::World, resource);
            if self.resource_stamps.insert(part, stamp) != Some(stamp) {
                self.read_part(slot, part);
            }
        }
    }

    /// Tries again the parts that did not fit. The rest of an entity may have shrunk since, in this
    /// pass or in a later one.
    fn retry_oversized(&mut self) {
        for ((id, part), excess) in std::mem::take(self.oversized) {
            let slot = self.cache.slot_with(id).filter(|&slot| self.cache[slot].is_replicated());
            let Some(slot) = slot else { continue };
            if excess.bytes <= self.cache[slot].room_for(part) {
                self.read_part(slot, part);
                continue;
            }
            if !excess.is_reported {
                self.report(slot, part, too_large());
            }
            self.oversized.insert((id, part), OversizedPart { is_reported: true, ..excess });
        }
    }

    fn read_part(&mut self, slot: Slot, part: PartNumber) {
        let place = (self.cache[slot].id, part);
        self.oversized.remove(&place);
        match self.encode_part(slot, part) {
            Ok(Some(value)) if value.packed.size() > self.cache[slot].room_for(part) => {
                let excess = OversizedPart { bytes: value.packed.size(), is_reported: false };
                self.oversized.insert(place, excess);
            }
            Ok(value) => {
                self.cache.set(slot, part, value, self.schema.builtin_parts().contains(&part));
            }
            Err(error) => self.report(slot, part, error),
        }
    }

    fn report(&mut self, slot: Slot, part: PartNumber, error: Error) {
        let what = self.schema.describe(self.world, part);
        let whose = match &self.cache[slot] {
            record if record.id == NO_ENTITY => "the world".to_owned(),
            record => self.world.describe(record.entity),
        };
        self.world.report(error.context(format_args!("cannot send {what} of {whose}")));
    }

    fn encode_part(&mut self, slot: Slot, part: PartNumber) -> Result<Option<Encoded>> {
        let (entity, kind) = (self.cache[slot].entity, self.schema.part(part)?);
        let Some((instance, data)) = kind.export(self.world, entity)? else { return Ok(None) };
        // A client could never predict a value that has been rounded.
        let precision = self.schema.floats(part).precision.filter(|_| !self.is_predicted(entity));
        let Self { world, schema, cache, scratch, .. } = self;
        let mut refs = MentionCollector { world, schema, cache, slots: Mentions::new() };
        let packed = encode_part(&data, precision, &mut refs, scratch)?;
        Ok(Some(Encoded { instance, packed, mentions: refs.slots }))
    }

    fn is_predicted(&self, entity: Entity) -> bool {
        self.schema.predicted_by.is_some_and(|relation| {
            let has_link =
                self.world.links(entity, relation).is_ok_and(|mut it| it.next().is_some());
            has_link || self.visibility.clients.contains(entity)
        })
    }

    /// Encodes an event once for all clients, or gives `None` if it can go to none.
    pub(super) fn encode_event(&mut self, recorded: RecordedEvent) -> Option<Arc<EncodedEvent>> {
        let source = match recorded.source {
            Scope::World => None,
            Scope::Entity(entity) => Some(self.cache.slot_of(entity)?),
        };
        if source.is_some_and(|slot| self.cache[slot].audience == Audience::Nobody) {
            return None;
        }
        let Self { world, schema, cache, .. } = self;
        let mut refs = MentionCollector { world, schema, cache, slots: Mentions::new() };
        let mut data = Vec::new();
        let encoded = encode_event(&recorded.data, &mut refs, &mut data)
            .and_then(|()| if data.len() > MAX_ITEM { Err(too_large()) } else { Ok(refs.slots) });
        let name = &schema.protocol.server_events[recorded.event];
        let report = |error: Error| {
            world.report(error.context(format_args!("cannot send the event {name:?}")))
        };
        let mut mentions = encoded.map_err(report).ok()?;
        mentions.extend(source);
        cache.retain(&mentions);
        Some(Arc::new(EncodedEvent { event: recorded.event, source, data, mentions }))
    }
}

/// Keeps a weight within bounds, so that every entity's turn comes in the end.
fn bounded(weight: f32) -> f32 {
    if weight.is_nan() { 1.0 } else { weight.clamp(0.001, 1000.0) }
}

fn too_large() -> Error {
    over_limit(format_args!("an entity or an event may take at most {MAX_ITEM} bytes"))
}

/// Gives each entity in a value a record, and lists them.
struct MentionCollector<'a> {
    world: &'a World,
    schema: &'a Schema,
    cache: &'a mut Cache,
    slots: Mentions,
}

impl RefEncoder for MentionCollector<'_> {
    fn entity(&mut self, entity: Entity) -> Result<Id> {
        let slot = self.cache.slot_or_add(self.world, entity);
        self.slots.push(slot);
        Ok(self.cache[slot].id)
    }

    fn instance(&mut self, instance: AnyRef) -> Result<InstanceName> {
        let part = self.schema.number_of_instance(self.world, instance)?;
        let id = self.entity(instance.entity())?;
        Ok(InstanceName { id, part, number: Some(instance.number()) })
    }

    fn shape(&mut self, fields: &[(Arc<str>, Value)]) -> Result<usize> {
        self.cache.shapes.number_of(fields)
    }
}
