//! The sections that hold values.

use std::collections::BTreeMap;
use std::ops::Range;

use undangle_reflect::Value;
use undangle_storage::{ComponentId, Error, Result};

use super::Writer;
use super::members::{Runs, extend_runs};
use crate::save::scripts::SavedPayload;
use crate::save::state::{Capture, Purpose, REMARKS};
use crate::save::types::Treatment;
use crate::save::unknown::Section;

impl Writer<'_> {
    pub(super) fn write_columns(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        let (world, mut columns) = (self.world, Vec::new());
        for (&component, runs) in self.members.rows.iter().filter(|(_, runs)| !runs.is_empty()) {
            match world.treatment(component) {
                Treatment::Transient => {}
                Treatment::Refused(why) => {
                    capture.refused.insert(format!(
                        "the component {}, since {why}",
                        world.component_name(component)
                    ));
                }
                _ => columns.push((world.saved_name_of(component)?, Some(component), runs.clone())),
            }
        }
        for (name, values) in &world.unknown_data().components {
            // An entity was alive before the component was defined, so an epoch means that it has had one.
            let defined = world.saved_component(name)?;
            let kept =
                values.keys().filter(|&it| defined.is_none_or(|id| world.epoch(it, id) == 0));
            let mut runs = Runs::new();
            for number in kept.filter_map(|entity| self.members.number(&self.encoder, entity)) {
                extend_runs(&mut runs, number..number + 1);
            }
            if !runs.is_empty() {
                columns.push((name.clone(), None, runs));
            }
        }
        columns.sort_by(|(a, ..), (b, ..)| a.cmp(b));

        self.encoder.output.count(columns.len());
        for (name, component, runs) in columns {
            self.encoder.output.text(&name);
            self.encoder.output.list(&runs, |output, run| {
                output.number(run.start);
                output.count(run.len());
            });
            self.block(|writer| {
                runs.into_iter()
                    .try_for_each(|run| writer.write_run(&name, component, run, capture))
            })?;
            self.written_columns.push(component);
        }
        Ok(())
    }

    /// Writes the values of some members. Without a component, they are unknown data.
    fn write_run(
        &mut self,
        name: &str,
        component: Option<ComponentId>,
        run: Range<u32>,
        capture: &mut Capture<'_>,
    ) -> Result<()> {
        let (world, encoder) = (self.world, &mut self.encoder);
        let entities = &self.members.entities[run.start as usize..run.end as usize];
        let blame = |entity, error: Error| error.in_field(name).context(world.describe(entity));
        let treatment = component.map(|id| (id, world.treatment(id)));
        if let Some((id, Treatment::Typed(codec))) = treatment {
            let living_count = self.members.living_count.saturating_sub(run.start as usize);
            let (living, shelved) = entities.split_at(living_count.min(entities.len()));
            codec
                .write_rows(&world.storage, living, encoder)
                .map_err(|(row, error)| blame(living[row], error))?;
            return shelved.iter().try_for_each(|&entity| {
                let value = world.storage.shelved_parts(entity).and_then(|parts| parts.get(id));
                codec
                    .write_one(value.expect("it is listed as having one"), encoder)
                    .map_err(|it| blame(entity, it))
            });
        }
        for &entity in entities {
            let value = match treatment {
                Some((id, Treatment::Keyed(saver))) => {
                    capture.collector.instance(saver, entity, id)?
                }
                _ => capture.collector.unknown(
                    world.unknown_data().components[name].get(entity).unwrap_or(&Value::Nil),
                )?,
            };
            encoder.value(&value).map_err(|error| blame(entity, error))?;
        }
        Ok(())
    }

    pub(super) fn write_resources(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        let (world, mut saved) = (self.world, BTreeMap::new());
        for value in world.meta.resources.iter().filter(|_| !self.members.is_prefab) {
            let ty = value.descriptor();
            match (world.treatment_of_type(ty), world.storage.store_of(ty.type_id())) {
                (Treatment::Typed(codec), Some(store)) => {
                    _ = saved.insert(world.saved_name_of(store.id())?, (codec, value))
                }
                (Treatment::Refused(why), _) => {
                    _ = capture.refused.insert(format!("the resource {ty}, since {why}"))
                }
                _ => {}
            }
        }
        self.write_named(Section::Resources, saved, capture, |writer, name, (codec, value)| {
            codec.write_one(value, &mut writer.encoder).map_err(|error| error.in_field(name))
        })
    }

    pub(super) fn write_states(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        let captured =
            self.world.states().map(|kind| Ok((kind.name.to_owned(), (kind.capture)(capture)?)));
        let captured = captured.collect::<Result<_>>()?;
        self.write_named(Section::States, captured, capture, |writer, _, state| {
            state.encode(&mut writer.encoder)
        })
    }

    pub(super) fn write_extensions(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        let states =
            if self.members.is_prefab { Vec::new() } else { capture.collector.states()? };
        let states = states.into_iter().collect();
        self.write_named(Section::Extensions, states, capture, |writer, _, state| {
            writer.encoder.value(&state)
        })
    }

    pub(super) fn write_notes(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        if capture.purpose == Purpose::Checksum {
            self.encoder.output.count(0);
            return Ok(());
        }
        let notes = capture.collector.notes()?.into_iter().collect();
        self.write_named(Section::Notes, notes, capture, |writer, _, notes| {
            writer.encoder.value(&notes)
        })
    }

    /// Writes each table that has been met, after its number.
    pub(super) fn write_tables(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        capture.collector.gather_tables()?;
        let mut number = 0;
        while let Some(&id) = self.encoder.tables.list.get(number) {
            self.encoder.output.count(number);
            self.encoder.value(&capture.collector.tables[id as usize])?;
            number += 1;
        }
        Ok(())
    }

    pub(super) fn write_remarks(&mut self, capture: &mut Capture<'_>) -> Result<()> {
        let kinds = if capture.purpose == Purpose::Save { REMARKS } else { &[] };
        capture.absent.clone_from(&self.encoder.others.list);
        capture.instances.clone_from(&self.encoder.instances.list);
        self.encoder.output.count(kinds.len());
        kinds.iter().try_for_each(|kind| {
            let captured = (kind.capture)(capture)?;
            self.encoder.output.text(kind.name);
            self.block(|writer| captured.encode(&mut writer.encoder))
        })
    }

    /// Writes a section of named values, and after those the unknown ones whose names are still free.
    fn write_named<T>(
        &mut self,
        section: Section,
        known: BTreeMap<String, T>,
        capture: &mut Capture<'_>,
        write: impl Fn(&mut Self, &str, T) -> Result<()>,
    ) -> Result<()> {
        let unknown = self
            .world
            .unknown_data()
            .named
            .iter()
            .filter(|((of, _), _)| *of == section && !self.members.is_prefab);
        let (replaced, unknown): (Vec<_>, Vec<_>) =
            unknown.partition(|((_, name), _)| known.contains_key(name));
        let describe = |((_, name), _): (&(_, String), _)| {
            format!("what was restored for {name:?} before that was defined")
        };
        capture.skipped.extend(replaced.into_iter().map(describe));

        self.encoder.output.count(known.len() + unknown.len());
        for (name, value) in known {
            self.encoder.output.text(&name);
            self.block(|writer| write(writer, &name, value))?;
        }
        for ((_, name), value) in unknown {
            self.encoder.output.text(name);
            self.block(|writer| writer.encoder.value(&capture.collector.unknown(value)?))?;
        }
        Ok(())
    }

    pub(super) fn write_payloads(&mut self, payloads: &[SavedPayload]) -> Result<()> {
        self.encoder.output.count(payloads.len());
        payloads.iter().try_for_each(|payload| {
            let SavedPayload::Copy(extension, value) = payload else {
                unreachable!("only a snapshot keeps originals")
            };
            self.encoder.output.text(extension);
            self.encoder.value(value)
        })
    }
}
