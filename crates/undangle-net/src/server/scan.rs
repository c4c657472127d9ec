//! Bringing the cache up to date with the world.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use undangle::dynamic::{AnyRef, DynamicQuery, Touched};
use undangle::reflect::Value;
use undangle::{Entity, EntitySet, Error, Result, Scope, World};

use super::audience::{Audience, Visibility};
use super::cache::{Cache, Encoded, Slot, presence_in};
use crate::Replicated;
use crate::errors::over_limit;
use crate::recorder::RecordedEvent;
use crate::schema::{Part, Schema};
use crate::wire::{
    Content, Id, InstanceName, MAX_ITEM, PartNumber, Presence, Put, RefEncoder, encode,
};

/// An event, encoded once for all who are to hear it.
pub(super) struct EncodedEvent {
    pub(super) event: usize,
    /// The entity that it was emitted on, which is among the data's mentions, or `None` for the
    /// world.
    pub(super) source: Option<Slot>,
    pub(super) data: Encoded,
}

impl EncodedEvent {
    /// Estimates the bytes that it takes in memory.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>() + self.data.bytes.len()
    }

    /// Drops one holder's share. The last one releases the records that it mentions.
    pub(super) fn release(self: Arc<Self>, cache: &mut Cache) {
        if let Some(last) = Arc::into_inner(self) {
            cache.release(&last.data.mentions);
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
    pub(super) scratch: Vec<u8>,
}

impl Scan<'_> {
    pub(super) fn read(&mut self, touched: Touched) {
        self.cache.stamp += 1;
        let mut entities: EntitySet = touched.entities.into_iter().collect();
        if touched.everything {
            entities.extend(self.cache.slots().map(|slot| self.cache[slot].entity));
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
                // The only others that are followed are the tags that decide who sees it.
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
            parts.into_iter().for_each(|part| self.cache.set(slot, part, None));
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
            Ok(Some(value)) if value.bytes.len() > self.cache[slot].room_for(part) => {
                let excess = OversizedPart { bytes: value.bytes.len(), is_reported: false };
                self.oversized.insert(place, excess);
            }
            Ok(value) => self.cache.set(slot, part, value),
            Err(error) => self.report(slot, part, error),
        }
    }

    fn report(&mut self, slot: Slot, part: PartNumber, error: Error) {
        let what = self.schema.describe(self.world, part);
        let whose = self.world.describe(self.cache[slot].entity);
        self.world.report(error.context(format_args!("cannot send {what} of {whose}")));
    }

    fn encode_part(&mut self, slot: Slot, part: PartNumber) -> Result<Option<Encoded>> {
        let (entity, kind) = (self.cache[slot].entity, self.schema.part(part)?);
        let Some((instance, data)) = export(self.world, entity, kind)? else { return Ok(None) };
        self.scratch.clear();
        self.scratch.put_number(instance);
        self.encode(&data, Content::Part).map(Some)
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
        self.scratch.clear();
        let encoded = match self.encode(&recorded.data, Content::Event) {
            Ok(data) if data.bytes.len() > MAX_ITEM => Err(too_large()),
            encoded => encoded,
        };
        let name = &self.schema.protocol.server_events[recorded.event];
        let report = |error: Error| {
            self.world.report(error.context(format_args!("cannot send the event {name:?}")));
        };
        let mut data = encoded.map_err(report).ok()?;
        data.mentions.extend(source);
        self.cache.retain(&data.mentions);
        Some(Arc::new(EncodedEvent { event: recorded.event, source, data }))
    }

    /// Appends to the scratch.
    fn encode(&mut self, data: &Value, content: Content) -> Result<Encoded> {
        let Self { world, schema, cache, scratch, .. } = self;
        let mut refs = MentionCollector { world, schema, cache, slots: SmallVec::new() };
        encode(data, content, &mut refs, scratch)?;
        Ok(Encoded { bytes: SmallVec::from_slice(scratch), mentions: refs.slots })
    }
}

fn too_large() -> Error {
    over_limit(format_args!("an entity or an event may take at most {MAX_ITEM} bytes"))
}

/// Returns the number of the part's instance, and its value, if the entity has the part.
fn export(world: &mut World, entity: Entity, part: Part) -> Result<Option<(u32, Value)>> {
    let value = match part {
        Part::Component(component) => {
            let Some(instance) = world.instance(entity, component) else { return Ok(None) };
            return Ok(Some((instance.number(), world.export_component(entity, component)?)));
        }
        Part::Name => world.name(entity)?.map(|name| Value::Text(name.to_owned())),
        Part::Parent => world.parent(entity)?.map(Value::Entity),
        Part::Links(relation) => {
            let targets: Vec<_> = world.links(entity, relation)?.map(Value::Entity).collect();
            (!targets.is_empty()).then_some(Value::List(targets))
        }
    };
    Ok(value.map(|data| (0, data)))
}

/// Gives each entity in a value a record, and lists them.
struct MentionCollector<'a> {
    world: &'a World,
    schema: &'a Schema,
    cache: &'a mut Cache,
    slots: SmallVec<[Slot; 2]>,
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
