//! The last sections: what the numbers in the others stand for, and the hints.

use super::Writer;
use crate::Result;
use crate::save::wire::absence;
use crate::save::wire::{Output, zigzag};

impl Writer<'_> {
    pub(super) fn write_legend(&mut self) -> Result<()> {
        let (world, ids) = (self.world, &self.world.storage.ids);
        if !self.is_prefab {
            // That a chosen id has died is state, even if nothing refers to it.
            let mut dead: Vec<_> =
                ids.lived().filter(|&(_, entity)| !world.exists(entity)).collect();
            dead.sort_unstable_by_key(|&(uid, _)| uid);
            dead.into_iter().for_each(|(_, entity)| _ = self.encoder.number(entity));
        }
        let mut output = std::mem::take(&mut self.encoder.output);
        output.list(self.absent(), |output, &entity| {
            let (code, uid) = match (ids.choice(entity), world.exists(entity)) {
                (Some(choice), false) if choice.has_lived => {
                    (absence::DEAD_CHOSEN, Some(choice.uid))
                }
                (Some(choice), _) => (absence::UNLOADED, Some(choice.uid)),
                (None, true) => (absence::OUTSIDE, world.uid(entity).ok()),
                (None, false) => (absence::DEAD, None),
            };
            output.byte(code);
            uid.inspect(|uid| output.raw(&uid.to_saved()));
        });
        output.list(&self.encoder.instances.list, |output, instance| {
            let (name, is_there) = world.describe_instance(instance);
            output.number(self.encoder.known_number(instance.entity).expect("numbered with it"));
            output.text(name);
            output.byte((is_there && self.is_member(instance.entity)).into());
        });
        output.list(&self.encoder.shapes.list, |output, shape| {
            output.list(shape.iter(), |output, name| output.text(&**name));
        });
        output.count(self.encoder.tables.list.len());
        self.encoder.output = output;
        Ok(())
    }

    /// The sections that make a restore more exact, but are no part of the state.
    pub(super) fn write_hints(&mut self) {
        let (world, mut output) = (self.world, std::mem::take(&mut self.encoder.output));
        output.block(|output| {
            output.list(&self.sites, |output, site| {
                let (file, line) = (site.file(), site.line());
                output.text(file);
                output.number(line);
            });
            let stores = world.storage.stores().iter().filter(|_| !self.is_prefab);
            let known: Vec<_> =
                stores.map(|it| it.id).filter(|&id| world.treatment(id).is_saved()).collect();
            output.list(&known, |output, &id| output.text(world.component_name(id)));
            output.list(&self.archetypes, |output, components| {
                output.list(components, |output, id| {
                    output.count(known.partition_point(|it| it < id))
                });
            });
        });
        output.block(|output| self.write_handles(output));
        self.encoder.output = output;
    }

    /// What only this world can use: each entity's handle, and each instance's epoch.
    fn write_handles(&self, output: &mut Output) {
        output.raw(&self.world.saves.signature.to_le_bytes());
        let mut last = [0, 0];
        for entity in self.members.iter().chain(self.absent()) {
            let parts = [entity.index() as u64, entity.serial().into()];
            (0..2).for_each(|part| output.number(zigzag(last[part], parts[part])));
            last = parts;
        }
        self.encoder.instances.list.iter().for_each(|instance| output.number(instance.epoch));
        for component in &self.written_columns {
            output.byte(component.is_some().into());
            let Some(store) = component.and_then(|id| self.world.storage.store(id)) else {
                continue;
            };
            output.block(|output| {
                let rows =
                    self.rows[&store.id].iter().filter(|_| store.has_epochs()).cloned().flatten();
                rows.for_each(|number| output.number(store.epoch(self.members[number as usize])));
            });
        }
    }
}
