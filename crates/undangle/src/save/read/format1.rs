//! Reading format 1, which has a section of its own for each kind of state.

use undangle_reflect::encoding::{Decoder, Input, Legend, as_saved, damaged};
use undangle_reflect::{Reader, Value};
use undangle_storage::{Entity, Lineage, Result};

use super::contents::{Contents, sections};
use crate::callbacks::Repeat;
use crate::clock::Clock;
use crate::save::scripts::SavedPayload;
use crate::save::state::{
    Callbacks, Edges, Hierarchy, Holds, Levels, Links, Names, SavedCallback, SavedCallbacks,
    SavedHolds, SavedLevel, SavedLinks, SavedTime, SavedTrigger, State, Time,
};
use crate::ties::OnTargetDeath;

/// The sections of format 1 that have become states.
pub(super) struct OldSections<'a> {
    time: SavedTime,
    names: Input<'a>,
    ties: Input<'a>,
    levels: Input<'a>,
    callbacks: Input<'a>,
    sites: Vec<(&'a str, u32)>,
}

impl<'a> Contents<'a> {
    /// Reads what differs between formats, and returns the four sections that do not.
    pub(super) fn read_format_1(&mut self, body: &mut Input<'a>) -> Result<[Input<'a>; 4]> {
        let [world, members, names, ties, mut levels, columns, resources] = sections(body)?;
        let [extensions, callbacks, tables, legend, mut hints, handles] = sections(body)?;
        let time = world.whole(|it| {
            self.is_prefab = it.flag()?;
            let clock = Clock {
                tick: it.number()?,
                time: it.float()?,
                excess: it.float()?,
                dt: it.float()?,
                scale: it.float()?,
            };
            let random = it.number()?;
            (self.lineages.0, self.next_birth) = (vec![(0, Lineage(it.number()?))], it.number()?);
            Ok(SavedTime { clock, random })
        })?;
        members.whole(|input| self.read_members(input, levels.number()?))?;
        let sites = hints.list(|it| Ok((it.text()?, it.number()?)))?;
        hints.whole(|input| self.read_archetypes(input))?;
        (self.tables, self.handles) = (tables, handles);
        self.old = Some(OldSections { time, names, ties, levels, callbacks, sites });
        Ok([columns, resources, extensions, legend])
    }
}

impl OldSections<'_> {
    /// The states, by name, as format 2 has them. The callbacks' data goes to `payloads`.
    pub(super) fn to_states(
        &self,
        legend: &Legend,
        payloads: &mut Vec<SavedPayload>,
    ) -> Result<[(&'static str, Value); 7]> {
        fn state<S: State>(captured: S::Captured) -> Result<(&'static str, Value)> {
            Ok((S::NAME, as_saved(&captured)?))
        }
        let names =
            self.names.whole(|it| it.list(|it| Ok((entity(it, legend)?, it.text()?.into()))))?;
        let (children, links, holds) = self.ties.whole(|it| {
            let (children, links) = (pairs(it, legend)?, it.list(|it| links(it, legend))?);
            let (edges, shared) =
                (edges(it, legend)?, it.list(|it| Ok((entity(it, legend)?, it.flag()?)))?);
            Ok((children, links, SavedHolds { edges, shared }))
        })?;
        Ok([
            state::<Time>(self.time.clone())?,
            state::<Names>(names)?,
            state::<Hierarchy>(children)?,
            state::<Links>(links)?,
            state::<Holds>(holds)?,
            state::<Levels>(self.levels.whole(|it| it.list(|it| level(it, legend)))?)?,
            state::<Callbacks>(self.callbacks(legend, payloads)?)?,
        ])
    }

    fn callbacks(
        &self,
        legend: &Legend,
        payloads: &mut Vec<SavedPayload>,
    ) -> Result<SavedCallbacks> {
        let reader = Reader::default();
        let mut decoder = Decoder::new(self.callbacks.0, legend, &reader);
        if decoder.input.count()? != self.sites.len() {
            return Err(damaged("its callbacks and their sites differ in number"));
        }
        let mut list = Vec::new();
        for &(file, line) in &self.sites {
            let input = &mut decoder.input;
            let owner = scope(input, legend)?.ok_or_else(|| damaged("a callback has no owner"))?;
            let (handler, trigger) = (input.text()?.into(), trigger(input, legend)?);
            let (data, site) = (Some(payloads.len() as u32), Some((file.to_owned(), line)));
            payloads.push(SavedPayload::Copy(input.text()?.to_owned(), decoder.value()?));
            list.push(SavedCallback {
                handler: Some(handler),
                data,
                site,
                ..SavedCallback::new(owner, trigger)
            });
        }
        decoder.input.finish().map(|()| SavedCallbacks {
            time: self.time.clock.time,
            list,
            tokens: Vec::new(),
        })
    }
}

fn entity(input: &mut Input<'_>, legend: &Legend) -> Result<Entity> {
    Ok(legend.entities[input.below(legend.entities.len())? as usize])
}

fn pairs(input: &mut Input<'_>, legend: &Legend) -> Result<Vec<(Entity, Entity)>> {
    input.list(|it| Ok((entity(it, legend)?, entity(it, legend)?)))
}

fn edges(input: &mut Input<'_>, legend: &Legend) -> Result<Edges> {
    Ok(Edges { by_source: pairs(input, legend)?, by_target: pairs(input, legend)? })
}

fn links(input: &mut Input<'_>, legend: &Legend) -> Result<SavedLinks> {
    let relation = input.text()?.to_owned();
    let on_target_death =
        if input.flag()? { OnTargetDeath::Despawn } else { OnTargetDeath::Unlink };
    Ok(SavedLinks { relation, on_target_death, edges: edges(input, legend)?, data: Vec::new() })
}

fn level(input: &mut Input<'_>, legend: &Legend) -> Result<SavedLevel> {
    const LOADED: u32 = 0;
    const REBUILT: u32 = 2;
    let (name, stage) = (input.text()?.to_owned(), input.below(3)?);
    let unloaded_since = (stage != LOADED).then(|| input.float()).transpose()?;
    let roots = input.list(|it| entity(it, legend))?;
    let rebuilt = if stage == REBUILT { input.list(|it| entity(it, legend))? } else { Vec::new() };
    Ok(SavedLevel { name, unloaded_since, roots, rebuilt })
}

/// `None` for any entity, and `Some(None)` for the world.
fn scope(input: &mut Input<'_>, legend: &Legend) -> Result<Option<Option<Entity>>> {
    let code = input.below(legend.entities.len() + 2)? as usize;
    Ok(code.checked_sub(1).map(|code| code.checked_sub(1).map(|number| legend.entities[number])))
}

fn trigger(input: &mut Input<'_>, legend: &Legend) -> Result<SavedTrigger> {
    Ok(match input.byte()? {
        0 => SavedTrigger::Timer { due: input.float()?, repeat: None },
        1 => SavedTrigger::Timer {
            due: input.float()?,
            repeat: Some(Repeat {
                start: input.float()?,
                period: input.float()?,
                periods: input.float()?,
            }),
        },
        2 => match (input.text()?.into(), scope(input, legend)?) {
            (event, Some(source)) => SavedTrigger::Listener { event, source },
            (event, None) => SavedTrigger::ListenerOnAny { event },
        },
        3 => SavedTrigger::Task,
        other => return Err(damaged(format_args!("no callback is of the kind {other}"))),
    })
}
