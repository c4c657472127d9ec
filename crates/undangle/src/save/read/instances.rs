//! Deciding each instance's epoch, and so where each reference to a component leads.

use rustc_hash::FxHashMap;
use undangle_reflect::encoding::damaged;
use undangle_storage::{AnyRef, ComponentId, Entity, Error, GONE, Result};

use super::handles::{Epochs, Handle};
use super::staging::Staging;
use crate::save::install::Rows;
use crate::save::types::Treatment;
use crate::world::World;

impl Staging<'_> {
    /// Gives each instance its epoch, and each reference the epoch of what it leads to.
    pub(crate) fn plan_instances(&mut self, world: &mut World, epochs: &Epochs<'_>) -> Result<()> {
        let mut references = self.stale_references(world, epochs)?;
        let mut awaited = FxHashMap::<&str, FxHashMap<u32, Vec<usize>>>::default();
        for (position, (saved, name)) in
            self.contents.instances.iter().zip(&self.loaded.referred).enumerate()
        {
            if saved.is_in_save {
                awaited.entry(name).or_default().entry(saved.entity).or_default().push(position);
            }
        }

        let members = &self.plan.handles[..self.loaded.member_count];
        let (any_same, any_other) =
            (members.contains(&Handle::Same), members.contains(&Handle::Other));
        let any_other = any_other || any_same && self.contents.living_count < members.len();
        for (name, column) in &self.loaded.components {
            if let Some(number) = column.repeated_row() {
                let error = Error::invalid(format_args!("it has {name} twice"));
                return Err(error.context(self.describe(number)));
            }
            let (component, awaited) = (world.saved_component(name)?, awaited.get(&**name));
            let mut saved_epochs =
                column.encoded.as_ref().and_then(|(_, at)| *epochs.of_columns.get(*at)?);
            let is_keyed =
                component.is_some_and(|id| matches!(world.treatment(id), Treatment::Keyed(_)));
            let has_epochs =
                component.is_some_and(|id| world.storage.stores()[id.index()].has_epochs());
            let are_all_zero = !has_epochs && saved_epochs.is_some_and(|input| input.0.is_empty());
            // Most columns need nothing: every epoch stays, and nobody asks what it is.
            if !any_other && (!any_same || are_all_zero) && !is_keyed && awaited.is_none() {
                continue;
            }
            let mut keyed_epochs = Vec::new();
            for number in column.numbers() {
                let saved = match &mut saved_epochs {
                    Some(input) if input.0.is_empty() => Some(0),
                    Some(input) => Some(input.number()?),
                    None => None,
                };
                // The values of an unloaded entity are no instances, so none that there was comes back.
                let saved = saved.filter(|_| (number as usize) < self.contents.living_count);
                let (entity, handle) =
                    (self.plan.entities[number as usize], self.plan.handles[number as usize]);
                let epoch = component
                    .map(|id| plan_epoch(world, &mut self.rows, entity, handle, id, saved));
                let epoch = epoch.transpose()?;
                keyed_epochs.extend(epoch.filter(|_| is_keyed));
                for &position in awaited.and_then(|it| it.get(&number)).into_iter().flatten() {
                    let reference = &mut references[position];
                    *reference = match component.zip(epoch) {
                        Some((id, epoch)) => aim(world, entity, id, epoch, reference.number()),
                        None if reference.unknown_tag().is_some() => {
                            world.unknown_reference(*reference, name, true)
                        }
                        None => *reference,
                    };
                }
            }
            self.keyed_epochs.extend(component.filter(|_| is_keyed).map(|id| (id, keyed_epochs)));
        }
        self.loaded.resolve(references);
        Ok(())
    }

    /// Each reference as it is to be if its instance is not in the save: the very one that was saved,
    /// where that still means something, and otherwise one that leads nowhere for good.
    fn stale_references(&self, world: &mut World, epochs: &Epochs<'_>) -> Result<Vec<AnyRef>> {
        let mut references = self.loaded.legend.instances.clone();
        for (position, (reference, name)) in
            references.iter_mut().zip(&self.loaded.referred).enumerate()
        {
            let Some(store) =
                world.meta.registry.lookup(name)?.and_then(|id| world.storage.store(id))
            else {
                *reference = world.unknown_reference(*reference, name, false);
                continue;
            };
            let handle = self.plan.handles[self.contents.instances[position].entity as usize];
            let was_given =
                |&&epoch: &&u32| epoch >= GONE || store.has_given_epoch(reference.entity(), epoch);
            let saved = epochs
                .of_references
                .get(position)
                .filter(|_| handle == Handle::Same)
                .filter(was_given);
            *reference =
                store.reference(reference.entity(), saved.copied().unwrap_or(reference.number()));
        }
        Ok(references)
    }
}

/// The epoch of an instance that is to come. `saved` is the one that it had in this world.
#[inline]
fn plan_epoch(
    world: &mut World,
    rows: &mut Rows,
    entity: Entity,
    handle: Handle,
    component: ComponentId,
    saved: Option<u32>,
) -> Result<u32> {
    let store = &world.storage.stores()[component.index()];
    let current = store.epoch(entity);
    let epoch = match (handle, saved) {
        (Handle::Reserved, _) => current,
        (Handle::Same, Some(saved)) if saved == current || store.has_given_epoch(entity, saved) => {
            saved
        }
        (Handle::Same, Some(_)) => {
            return Err(damaged("it has an instance that this world never had"));
        }
        _ => world.storage.plan_epoch(entity, component),
    };
    if epoch != current {
        rows.epochs.push((entity, component, epoch));
    }
    Ok(epoch)
}

/// A reference to an instance that is to come. If its epochs are used up, that is one with the
/// number `stale`.
fn aim(world: &World, entity: Entity, component: ComponentId, epoch: u32, stale: u32) -> AnyRef {
    let store = &world.storage.stores()[component.index()];
    store.reference(entity, if store.can_refer_to(epoch) { epoch } else { stale | GONE })
}
