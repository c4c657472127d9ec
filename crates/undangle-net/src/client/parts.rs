//! The latest value of each part that the server has sent, and when that reaches the world.
//!
//! As a rule it does so at once. An interpolated part goes by its track, and one of a predicted entity
//! waits for a correction.
//!
//! A handle comes alive by itself. But a parent or a link can only be a living entity, and a reference
//! to a component only an instance that is here. So a value with any of those is applied again whenever
//! one of its targets arrives.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Entity, ErrorKind, Result, World};

use super::apply::{MessageContext, Place, remove_component};
use super::interpolation::{Interpolation, MAX_SAMPLE_BYTES, blend};
use crate::errors::malformed;
use crate::schema::Part;
use crate::wire::{
    Change, Id, InstanceName, NO_ENTITY, Packed, PartNumber, Reader, ReceivedShapes, RefDecoder,
    Shape, Stamp, Update, decode_event, decode_part, restore,
};

/// A replica, or with a number one of its components.
type Target = (Id, Option<PartNumber>);

fn places_of(id: Id) -> RangeInclusive<Place> {
    (id, PartNumber::MIN)..=(id, PartNumber::MAX)
}

struct ReceivedPart {
    /// The server's number for the instance.
    instance: u32,
    value: Packed,
    /// Those whose arrival has it applied again.
    targets: Vec<Target>,
}

#[derive(Default)]
pub(super) struct Parts {
    pub(super) shapes: ReceivedShapes,
    pub(super) interpolation: Interpolation,
    received: BTreeMap<Place, ReceivedPart>,
    /// When the parts of each replica that is shown were as they are here. Anything older is ignored.
    stamps: BTreeMap<Id, Stamp>,
    /// Each target of each value.
    waiting: BTreeSet<(Target, Place)>,
    /// The targets that have come since the last [`apply_pending`](Self::apply_pending).
    arrived: BTreeSet<Target>,
    /// Parents that would make a cycle until the rest of a change of the hierarchy has come.
    blocked: BTreeSet<Place>,
    /// The replicas that are ahead of these values, since the client predicts them.
    pub(super) predicted: BTreeSet<Id>,
    /// Whether those are to be compared with what has been predicted.
    pub(super) needs_check: bool,
    /// Whether something has happened to them that the comparison would not show.
    pub(super) needs_correction: bool,
}

/// # Reading
impl Parts {
    /// Returns the server's number for the instance that a replica has.
    pub(super) fn instance(&self, place: Place) -> Option<u32> {
        self.received.get(&place).map(|received| received.instance)
    }

    /// Says whether the server shows a replica, and the game has not ended it.
    pub(super) fn has(&self, id: Id) -> bool {
        self.stamps.contains_key(&id)
    }

    pub(super) fn decode_event(
        &self,
        world: &World,
        context: MessageContext<'_>,
        reader: &mut Reader<'_>,
    ) -> Result<Value> {
        decode_event(reader, &mut IntroducedRefs::new(world, context, self))
    }

    /// Returns the latest value of a part, if there is one that [can be read](Self::decode).
    pub(super) fn latest(
        &self,
        world: &World,
        context: MessageContext<'_>,
        place: Place,
    ) -> Option<Value> {
        let decoded = self.decode(world, context, place, &self.received.get(&place)?.value);
        decoded.ok().flatten().map(|(data, _)| data)
    }

    /// Decodes a value, and lists what it mentions. It gives `None` if that names an id that has been
    /// forgotten, which means that a newer value is on its way.
    fn decode(
        &self,
        world: &World,
        context: MessageContext<'_>,
        (_, number): Place,
        value: &Packed,
    ) -> Result<Option<(Value, Vec<Target>)>> {
        let mut refs = IntroducedRefs::new(world, context, self);
        match decode_part(value, context.schema.floats(number).precision, &mut refs) {
            Ok(data) => Ok(Some((data, refs.targets))),
            Err(_) if refs.lacks_id => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// # Following the server
impl Parts {
    pub(super) fn note_arrival(&mut self, id: Id, stamp: Stamp) {
        self.stamps.insert(id, stamp);
        self.note_return(id);
    }

    /// Notes that a replica is alive again, so that what refers to it is put back.
    pub(super) fn note_return(&mut self, id: Id) {
        self.arrived.insert((id, None));
    }

    /// Takes a part's instance and value, or with `None` its removal.
    pub(super) fn set(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        place @ (id, number): Place,
        stamp: Stamp,
        value: Option<(u32, Packed)>,
    ) -> Result<()> {
        let part = context.part(place)?;
        if id != NO_ENTITY && !self.has(id) {
            return context.replicas.entity(id).map(drop);
        }
        let since = self.stamps.insert(id, stamp).unwrap_or(0);
        let Some((instance, value)) = value else {
            self.release(place);
            return self.apply(world, context, place, None);
        };

        let former = self.instance(place);
        if former != Some(instance) {
            self.release(place);
            if matches!(part, Part::Component(_)) {
                self.arrived.insert((id, Some(number)));
            }
            // References to the former instance must end here as they have on the server. But one that the
            // client has added ahead of the server is this very one.
            if let Part::Component(component) = part
                && (former.is_some() || !self.predicted.contains(&id))
                && let Some(entity) = context.replicas.living(world, id)?
            {
                remove_component(world, entity, component)?;
                self.needs_correction |= self.predicted.contains(&id);
            }
        }
        if self.store(world, context, place, (since, stamp), instance, value)? {
            Ok(())
        } else {
            Err(malformed("it names an entity that was not introduced"))
        }
    }

    /// Takes new values, unless later ones have come.
    pub(super) fn update(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        stamp: Stamp,
        Update { id, changes }: Update,
    ) -> Result<()> {
        let Some(latest) = self.stamps.get_mut(&id).filter(|latest| **latest < stamp) else {
            return Ok(());
        };
        let since = std::mem::replace(latest, stamp);
        for (number, change) in changes {
            let received = self.received.get_mut(&(id, number));
            let &mut ReceivedPart { instance, value: ref mut former, .. } =
                received.ok_or_else(|| malformed("it changes a part that is not there"))?;
            let value = match change {
                Change::Whole(value) => *value,
                Change::Numbers(digest) => {
                    let numbers = restore(&digest, &former.numbers, stamp - since)?;
                    Packed { layout: former.layout.clone(), numbers }
                }
            };
            if value == *former {
                // It is repeated until it has been acknowledged, or it has come back with other trends.
                *former = value;
            } else {
                self.store(world, context, (id, number), (since, stamp), instance, value)?;
            }
        }
        Ok(())
    }

    /// Keeps a value that has come about between two stamps, and sees to its reaching the world. Says
    /// whether it [could be read](Self::decode).
    fn store(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        place @ (id, number): Place,
        between: (Stamp, Stamp),
        instance: u32,
        value: Packed,
    ) -> Result<bool> {
        let (data, targets) = self.decode(world, context, place, &value)?.unzip();
        let is_tie = context.schema.builtin_parts().contains(&number);
        let mut targets = targets.unwrap_or_default();
        targets.retain(|(_, component)| is_tie || component.is_some());
        // A large value changes in steps, since its samples would take too much memory.
        let is_blended = context.schema.floats(number).are_interpolated
            && !self.predicted.contains(&id)
            && value.size() <= MAX_SAMPLE_BYTES;
        if !is_blended {
            self.interpolation.remove(place);
        }
        let sample = is_blended.then(|| value.clone());

        let former = self.replace(place, ReceivedPart { instance, value, targets });
        match (former.zip(sample), &data) {
            (Some((former, sample)), _) => self.interpolation.push(place, between, former, sample),
            (None, Some(data)) => self.apply(world, context, place, Some(data))?,
            (None, None) => {}
        }
        Ok(data.is_some())
    }

    /// Keeps a part, and gives the value that it had.
    fn replace(&mut self, place: Place, part: ReceivedPart) -> Option<Packed> {
        let targets = part.targets.clone();
        let former =
            self.received.insert(place, part).map(|former| self.stop_waiting(place, former));
        self.waiting.extend(targets.into_iter().map(|target| (target, place)));
        former
    }

    fn stop_waiting(&mut self, place: Place, part: ReceivedPart) -> Packed {
        part.targets.into_iter().for_each(|target| _ = self.waiting.remove(&(target, place)));
        part.value
    }

    /// Forgets what a part held.
    fn release(&mut self, place: Place) {
        self.interpolation.remove(place);
        if let Some(former) = self.received.remove(&place) {
            self.stop_waiting(place, former);
        }
    }

    pub(super) fn release_all(&mut self, id: Id) {
        self.stamps.remove(&id);
        self.needs_check |= self.predicted.remove(&id);
        while let Some((&place, _)) = self.received.range(places_of(id)).next() {
            self.release(place);
        }
    }
}

/// # Writing to the world
impl Parts {
    /// Applies again the values whose targets have arrived.
    pub(super) fn apply_pending(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
    ) -> Result<()> {
        let mut due = std::mem::take(&mut self.blocked);
        for target in std::mem::take(&mut self.arrived) {
            let holders = (target, (Id::MIN, 0))..=(target, (Id::MAX, PartNumber::MAX));
            due.extend(self.waiting.range(holders).map(|&(_, place)| place));
        }
        for place in due {
            if !self.interpolation.has(place)
                && let Some(data) = self.latest(world, context, place)
            {
                self.apply(world, context, place, Some(&data))?;
            }
        }
        Ok(())
    }

    /// Gives each interpolated part the value that it has at the present moment of the playback.
    pub(super) fn apply_tracks(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
    ) -> Result<()> {
        for (place, earlier, later) in self.interpolation.samples() {
            let decode = |value| self.decode(world, context, place, value);
            let Some((mut data, _)) = decode(earlier)? else { continue };
            if let Some((later, share)) = later
                && let Some((later, _)) = decode(later)?
            {
                blend(&mut data, &later, share);
            }
            context.apply(world, place, Some(&data))?;
        }
        self.interpolation.forget_past();
        Ok(())
    }

    /// Makes a replica, or the world's resources, as the server has last sent them.
    pub(super) fn apply_latest(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        id: Id,
    ) -> Result<()> {
        let schema = context.schema;
        for number in if id == NO_ENTITY { schema.resources() } else { schema.entity_parts() } {
            let place = (id, number);
            self.interpolation.remove(place);
            let data = self.latest(world, context, place);
            if data.is_some() || (id != NO_ENTITY && !self.received.contains_key(&place)) {
                self.write(world, context, place, data.as_ref())?;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        place @ (id, _): Place,
        data: Option<&Value>,
    ) -> Result<()> {
        if self.predicted.contains(&id) {
            self.needs_check = true;
            return Ok(());
        }
        self.write(world, context, place, data)
    }

    fn write(
        &mut self,
        world: &mut World,
        context: MessageContext<'_>,
        place @ (id, number): Place,
        data: Option<&Value>,
    ) -> Result<()> {
        // The game may have removed it, and then references to it need the new instance.
        if let (Part::Component(component), Some(_)) = (context.part(place)?, data)
            && !world.has_dynamic(context.replicas.entity(id)?, component)
        {
            self.arrived.insert((id, Some(number)));
        }
        match context.apply(world, place, data) {
            Err(error) if error.kind() == ErrorKind::Cycle => {
                self.blocked.insert(place);
                context.apply(world, place, None)
            }
            outcome => outcome,
        }
    }
}

/// Lets the server name only what it has introduced, and so never one of the client's own entities.
struct IntroducedRefs<'a> {
    world: &'a World,
    context: MessageContext<'a>,
    parts: &'a Parts,
    targets: Vec<Target>,
    /// Whether it has failed for an id that the client does not know.
    lacks_id: bool,
}

impl<'a> IntroducedRefs<'a> {
    fn new(world: &'a World, context: MessageContext<'a>, parts: &'a Parts) -> Self {
        Self { world, context, parts, targets: Vec::new(), lacks_id: false }
    }

    fn target(&mut self, target @ (id, _): Target) -> Result<Entity> {
        self.targets.push(target);
        self.context.replicas.entity(id).inspect_err(|_| self.lacks_id = true)
    }
}

impl RefDecoder for IntroducedRefs<'_> {
    fn entity(&mut self, id: Id) -> Result<Entity> {
        self.target((id, None))
    }

    fn instance(&mut self, InstanceName { id, part, number }: InstanceName) -> Result<AnyRef> {
        let component = self.context.schema.component(part)?;
        let entity = self.target((id, Some(part)))?;
        let is_here = number.is_some() && self.parts.instance((id, part)) == number;
        let named = self.world.instance(entity, component).filter(|_| is_here);
        Ok(named.unwrap_or_else(|| self.world.ended_instance(entity, component)))
    }

    fn shape(&self, number: usize) -> Option<Shape> {
        self.parts.shapes.get(number)
    }
}
