//! The last sections: what the numbers in the others stand for, and the hints.

use undangle_reflect::encoding::{Output, zigzag};
use undangle_storage::{Entity, Result, Uid};

use super::Writer;
use crate::ids::stand_in;
use crate::save::file::absence;

/// Writes a chosen id. Only a replica's can be a generated one, which no save may have.
pub(super) fn write_chosen(output: &mut Output, uid: Uid) {
    output.raw(&if uid.is_generated() { stand_in(uid) } else { uid }.to_bits().to_be_bytes());
}

impl Writer<'_> {
    /// The entities that are only referred to. A prefab's members are numbered like those.
    fn absent(&self) -> &[Entity] {
        &self.encoder.others.list
            [if self.members.is_prefab { self.members.entities.len() } else { 0 }..]
    }

    pub(crate) fn write_legend(&mut self) -> Result<()> {
        let (world, ids) = (self.world, &self.world.meta.ids);
        if !self.members.is_prefab {
            // That a chosen id has died is state, even if nothing refers to it.
            let mut dead: Vec<_> =
                ids.lived().filter(|&(_, entity)| !world.storage.exists(entity)).collect();
            dead.sort_unstable_by_key(|&(uid, _)| uid);
            dead.into_iter().for_each(|(_, entity)| _ = self.encoder.number(entity));
        }
        let mut output = std::mem::take(&mut self.encoder.output);
        output.list(self.absent(), |output, &entity| {
            let (code, uid) = match (ids.choice(entity), world.storage.exists(entity)) {
                (Some(choice), false) if choice.has_lived => {
                    (absence::DEAD_CHOSEN, Some(choice.uid))
                }
                (Some(choice), _) => (absence::UNLOADED, Some(choice.uid)),
                (None, true) => (absence::OUTSIDE, world.uid(entity).ok()),
                (None, false) => (absence::DEAD, None),
            };
            output.byte(code);
            match uid {
                Some(uid) if code == absence::OUTSIDE => output.raw(&uid.to_bits().to_be_bytes()),
                Some(uid) => write_chosen(output, uid),
                None => {}
            }
        });
        output.list(&self.encoder.instances.list, |output, &instance| {
            let (name, is_there) = world.describe_instance(instance);
            output.number(self.encoder.known_number(instance.entity()).expect("numbered with it"));
            output.text(name);
            output.byte(
                (is_there && self.members.number(&self.encoder, instance.entity()).is_some())
                    .into(),
            );
        });
        output.list(self.encoder.shapes(), |output, shape| {
            output.list(shape.iter(), |output, name| output.text(&**name));
        });
        output.count(self.encoder.tables.list.len());
        self.encoder.output = output;
        Ok(())
    }

    /// Writes the sections that a restore needs, but that differ between equal games.
    pub(crate) fn write_hints(&mut self, signature: u128) {
        let (world, mut output) = (self.world, std::mem::take(&mut self.encoder.output));
        output.block(|output| {
            let ids = &world.meta.ids;
            let births = self.members.entities.iter().map(|it| ids.births.at(it.index()));
            output.byte(ids.is_repeatable().into());
            output.list(ids.lineages.used_by(births).0, |output, (first_birth, lineage)| {
                output.number(first_birth);
                output.number(lineage.0);
            });
            let stores = world.storage.stores().iter().filter(|_| !self.members.is_prefab);
            let known: Vec<_> =
                stores.map(|it| it.id()).filter(|&id| world.treatment(id).is_saved()).collect();
            output.list(&known, |output, &id| output.text(world.component_name(id)));
            output.list(&self.members.archetypes, |output, components| {
                output.list(components, |output, id| {
                    output.count(known.partition_point(|it| it < id))
                });
            });
        });
        output.block(|output| self.write_handles(output, signature));
        self.encoder.output = output;
    }

    /// Writes what only this world can use: each entity's handle, and each instance's epoch.
    fn write_handles(&self, output: &mut Output, signature: u128) {
        output.raw(&signature.to_le_bytes());
        let mut last = [0, 0];
        for entity in self.members.entities.iter().chain(self.absent()) {
            let parts = [entity.index() as u64, entity.serial().into()];
            output.pair([0, 1].map(|part| zigzag(last[part], parts[part])));
            last = parts;
        }
        self.encoder.instances.list.iter().for_each(|instance| output.number(instance.number()));
        for component in &self.written_columns {
            output.byte(component.is_some().into());
            let Some(store) = component.and_then(|id| self.world.storage.store(id)) else {
                continue;
            };
            output.block(|output| {
                let rows = self.members.rows[&store.id()]
                    .iter()
                    .filter(|_| store.has_epochs())
                    .cloned()
                    .flatten();
                rows.for_each(|number| {
                    output.number(store.epoch(self.members.entities[number as usize]))
                });
            });
        }
    }
}
