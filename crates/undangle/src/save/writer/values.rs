//! The sections of components, resources and extensions' states.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Runs, Writer, extend_runs, write_pairs};
use crate::save::Data;
use crate::save::codec::Treatment;
use crate::save::encoder::Source;
use crate::storage::ComponentId;
use crate::{Entity, Error, Result};

impl<'w> Writer<'w> {
    pub(super) fn write_columns(&mut self) -> Result<()> {
        let world = self.world;
        let mut columns = Vec::new();
        for (component, runs) in self.rows.clone().into_iter().filter(|(_, runs)| !runs.is_empty())
        {
            let name = world.component_name(component);
            match world.treatment(component) {
                Treatment::Transient => {}
                Treatment::Skipped(why) => {
                    self.skipped.push(format!("the component {name}, since {why}"))
                }
                _ => columns.push((world.unambiguous(name)?, Some(component), runs)),
            }
        }
        for (name, values) in &world.saves.strangers.components {
            let mut runs = Runs::new();
            let defined = world.registry.lookup(name)?.filter(|&id| world.treatment(id).is_saved());
            let is_replaced = |entity| {
                // It was alive before the component was defined, so an epoch means that it has had one.
                defined.is_some_and(|id| world.epoch(entity, id) > 0)
            };
            for entity in values
                .keys()
                .filter(|&it| self.is_member(it) && !is_replaced(it))
                .collect::<Vec<_>>()
            {
                let number = self.encoder.number(entity);
                extend_runs(&mut runs, number..number + 1);
            }
            columns.extend((!runs.is_empty()).then(|| (name.clone(), None, runs)));
        }
        columns.sort_by(|(a, ..), (b, ..)| a.cmp(b));

        self.encoder.output.count(columns.len());
        for (name, component, runs) in columns {
            self.encoder.output.text(&name);
            write_pairs(
                &mut self.encoder.output,
                &runs.iter().map(|it| [it.start, it.len() as u32]).collect::<Vec<_>>(),
            );
            self.block(|writer| {
                runs.into_iter().try_for_each(|run| writer.write_run(&name, component, run))
            })?;
            self.written_columns.push(component);
        }
        Ok(())
    }

    /// Without a component, the values are strangers.
    fn write_run(
        &mut self,
        name: &str,
        component: Option<ComponentId>,
        run: Range<u32>,
    ) -> Result<()> {
        let (world, entities) = (self.world, &self.members[run.start as usize..run.end as usize]);
        let blame = |entity: Entity| {
            let stranger = component.is_none().then(|| name.to_owned());
            move |error: Error| {
                let name = component.map(|id| world.component_name(id)).or(stranger.clone());
                error.in_field(name.unwrap_or_default()).context(world.describe(entity))
            }
        };
        let treatment = component.map(|id| (id, world.treatment(id)));
        if let Some((id, Treatment::Rust(codec))) = treatment {
            let living = self.living_count.saturating_sub(run.start as usize).min(entities.len());
            let written =
                (codec.write_rows)(&world.storage, &entities[..living], &mut self.encoder);
            written.map_err(|(row, error)| blame(entities[row])(error))?;
            return entities[living..].iter().try_for_each(|&shelved| {
                let value = world.levels.values_of(shelved).and_then(|values| values.get(id));
                (codec.write_one)(value.expect("it is listed as having one"), &mut self.encoder)
                    .map_err(blame(shelved))
            });
        }
        for &entity in entities {
            let (source, data) = match treatment {
                Some((id, Treatment::Keyed(owner))) => {
                    let shelved = || world.levels.values_of(entity)?.key(id);
                    let key =
                        world.key(entity, id).or_else(shelved).expect("it is listed as having one");
                    (Some(owner), self.tables.saver(owner).component(world, id, key))
                }
                _ => (
                    None,
                    Ok(world.saves.strangers.components[name]
                        .get(entity)
                        .cloned()
                        .unwrap_or_default()),
                ),
            };
            self.tables.write_root(&mut self.encoder, source, data, blame(entity))?;
        }
        Ok(())
    }

    pub(super) fn write_resources(&mut self) -> Result<()> {
        let world = self.world;
        let (mut saved, mut skipped) = (BTreeMap::new(), BTreeSet::new());
        for (info, value) in world.resources.iter().filter(|_| !self.is_prefab) {
            match (world.treatment_of_type(info.id), world.storage.store_of(info.id)) {
                (Treatment::Rust(codec), Some(store)) => {
                    saved
                        .insert(world.unambiguous(world.component_name(store.id))?, (codec, value));
                }
                (Treatment::Skipped(why), _) => {
                    _ = skipped.insert(format!("the resource {info}, since {why}"))
                }
                _ => {}
            }
        }
        self.skipped.extend(skipped);
        let strangers =
            self.unclaimed(&world.saves.strangers.resources, |name| saved.contains_key(name));

        self.encoder.output.count(saved.len() + strangers.len());
        for (name, (codec, value)) in saved {
            self.encoder.output.text(&name);
            let written = self.block(|writer| (codec.write_one)(value, &mut writer.encoder));
            written.map_err(|error| error.in_field(&name))?;
        }
        strangers
            .into_iter()
            .try_for_each(|(name, data)| self.write_named(name, None, Ok(data.clone())))
    }

    pub(super) fn write_states(&mut self) -> Result<()> {
        let world = self.world;
        let names = if self.is_prefab { Vec::new() } else { world.extensions.saved_names() };
        let is_claimed = |name: &str| names.iter().any(|(_, claimed)| claimed == name);
        let strangers = self.unclaimed(&world.saves.strangers.states, is_claimed);

        self.encoder.output.count(names.len() + strangers.len());
        for (extension, name) in &names {
            let state = self.tables.saver(*extension).state(world);
            self.write_named(name, Some(*extension), state)?;
        }
        strangers
            .into_iter()
            .try_for_each(|(name, data)| self.write_named(name, None, Ok(data.clone())))
    }

    /// The strangers whose names the program has not come to use since they were restored.
    fn unclaimed(
        &mut self,
        strangers: &'w BTreeMap<String, Data>,
        is_claimed: impl Fn(&str) -> bool,
    ) -> Vec<(&'w String, &'w Data)> {
        let (claimed, unclaimed): (Vec<_>, _) =
            strangers.iter().filter(|_| !self.is_prefab).partition(|(name, _)| is_claimed(name));
        let describe =
            |(name, _)| format!("what was restored for {name:?} before that was defined");
        self.skipped.extend(claimed.into_iter().map(describe));
        unclaimed
    }

    fn write_named(&mut self, name: &str, source: Source, data: Result<Data>) -> Result<()> {
        self.encoder.output.text(name);
        self.block(|writer| {
            writer.tables.write_root(&mut writer.encoder, source, data, |error| error)
        })
    }
}
