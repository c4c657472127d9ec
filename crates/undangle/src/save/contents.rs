//! Reading the sections of a save, and checking that they fit together. No world is needed, and no
//! value is read yet.

use std::ops::Range;
use std::sync::Arc;

use super::decoder::{Decoder, Legend};
use super::file::HEADER_LEN;
use super::shapes::Shape;
use super::wire::{Input, absence, damaged, policy, stage, trigger, unzigzag};
use super::{Data, Save};
use crate::entity::{CHOSEN, Lineage, MAX_BIRTH};
use crate::level::SavedLevel;
use crate::lifetime::{Edges, Links, Repeat, SavedCallback, Ties, Trigger};
use crate::schedule::Clock;
use crate::site::Site;
use crate::{OnTargetDeath, Result, Scope, Uid};

#[derive(Default)]
pub(super) struct Contents<'a> {
    pub(super) is_prefab: bool,
    pub(super) clock: Clock,
    pub(super) rng: u64,
    pub(super) lineage: Lineage,
    pub(super) next_birth: u64,
    /// By member: its birth number, or [`CHOSEN`] if it is the next in `chosen`.
    pub(super) births: Vec<u64>,
    pub(super) chosen: Vec<Uid>,
    /// Their numbers follow those of the members.
    pub(super) absent: Vec<Absent>,
    pub(super) names: Vec<(u32, &'a str)>,
    pub(super) ties: Ties,
    pub(super) levels: Vec<SavedLevel>,
    /// How many of the members, from the first, are not in an unloaded level.
    pub(super) living_count: usize,
    pub(super) columns: Vec<SavedColumn<'a>>,
    pub(super) resources: Vec<(&'a str, Input<'a>)>,
    pub(super) instances: Vec<SavedInstance<'a>>,
    pub(super) shapes: Vec<Shape>,
    pub(super) table_count: usize,
    /// The types that the program which wrote it could save.
    pub(super) known_types: Vec<&'a str>,
    /// Positions in `known_types`.
    pub(super) archetypes: Vec<Vec<u32>>,
    pub(super) handles: Input<'a>,
    states: Vec<(&'a str, Input<'a>)>,
    callbacks: Input<'a>,
    tables: Input<'a>,
    sites: Vec<(&'a str, u32)>,
}

#[derive(Clone, Copy)]
pub(super) enum Absent {
    Dead,
    Chosen {
        uid: Uid,
        is_dead: bool,
    },
    /// It was alive, but is no part of this prefab.
    Outside(Uid),
}

pub(super) struct SavedColumn<'a> {
    pub(super) name: &'a str,
    pub(super) runs: Vec<Range<u32>>,
    pub(super) values: Input<'a>,
}

pub(super) struct SavedInstance<'a> {
    pub(super) entity: u32,
    pub(super) component: &'a str,
    pub(super) is_in_save: bool,
}

/// The data of a callback, with the name of the extension that it is from, or an empty one.
pub(super) type Callback = SavedCallback<(String, Data)>;

impl<'a> Contents<'a> {
    pub(super) fn parse(save: &'a Save) -> Result<Self> {
        let mut body = Input(&save.bytes()[HEADER_LEN..]);
        let mut sections = [Input::default(); 13];
        for section in &mut sections {
            *section = body.block()?;
        }
        // A later release may add sections that a restore can do without.
        while !body.0.is_empty() {
            body.block()?;
        }
        let [
            world,
            entities,
            names,
            ties,
            levels,
            columns,
            resources,
            states,
            callbacks,
            tables,
            legend,
            hints,
            handles,
        ] = sections;

        let mut contents = Self { callbacks, tables, handles, ..Self::default() };
        world.whole(|input| contents.read_world(input))?;
        entities.whole(|input| contents.read_entities(input))?;
        legend.whole(|input| contents.read_legend(input))?;
        hints.whole(|input| contents.read_hints(input))?;
        let members = contents.births.len();
        contents.names = names.whole(|it| it.list(|it| Ok((it.below(members)?, it.text()?))))?;
        contents.ties = ties.whole(|input| read_ties(input, members, contents.entity_count()))?;
        levels.whole(|input| contents.read_levels(input))?;
        contents.columns = columns.whole(|it| it.list(|it| read_column(it, members)))?;
        let named_blocks = |input: &mut Input<'a>| input.list(|it| Ok((it.text()?, it.block()?)));
        (contents.resources, contents.states) =
            (resources.whole(named_blocks)?, states.whole(named_blocks)?);
        Ok(contents)
    }

    pub(super) fn entity_count(&self) -> usize {
        self.births.len() + self.absent.len()
    }

    /// By member.
    pub(super) fn uids(&self) -> impl Iterator<Item = Uid> {
        let mut chosen = self.chosen.iter().copied();
        self.births.iter().filter_map(move |&birth| match birth {
            CHOSEN => chosen.next(),
            birth => Some(self.lineage.uid(birth)),
        })
    }

    fn read_world(&mut self, input: &mut Input<'_>) -> Result<()> {
        self.is_prefab = input.flag()?;
        let tick = input.number()?;
        let [time, excess, dt, scale] =
            [input.float()?, input.float()?, input.float()?, input.float()?];
        self.clock = Clock { tick, time, excess, dt, scale };
        (self.rng, self.lineage.0, self.next_birth) =
            (input.number()?, input.number()?, input.number()?);
        // Counters stay far enough below their ends that no game can reach those.
        let counts_on =
            self.next_birth.max(tick) <= MAX_BIRTH / 2 && self.lineage.0 <= Lineage::MAX;
        if counts_on && self.clock.is_sound() {
            Ok(())
        } else {
            Err(damaged("its clock or a counter is impossible"))
        }
    }

    fn read_entities(&mut self, input: &mut Input<'_>) -> Result<()> {
        let count = input.count()?;
        self.births.reserve_exact(count);
        let mut last_birth = 0;
        for _ in 0..count {
            let Some(step) = input.number::<u64>()?.checked_sub(1) else {
                self.births.push(CHOSEN);
                self.chosen.push(read_chosen(input)?);
                continue;
            };
            last_birth = unzigzag(last_birth, step);
            if last_birth >= self.next_birth {
                return Err(damaged("an entity has not been born yet"));
            }
            self.births.push(last_birth);
        }
        if self.is_prefab && count == 0 {
            return Err(damaged("the prefab has no root"));
        }
        let births = self.births.iter().copied().filter(|&birth| birth != CHOSEN);
        match has_repeats(births) || has_repeats(self.chosen.iter().copied()) {
            true => Err(damaged("two entities have one id")),
            false => Ok(()),
        }
    }

    fn read_legend(&mut self, input: &mut Input<'a>) -> Result<()> {
        self.absent = input.list(|input| match input.byte()? {
            absence::DEAD => Ok(Absent::Dead),
            absence::UNLOADED => Ok(Absent::Chosen { uid: read_chosen(input)?, is_dead: false }),
            absence::DEAD_CHOSEN => Ok(Absent::Chosen { uid: read_chosen(input)?, is_dead: true }),
            absence::OUTSIDE => read_uid(input).map(Absent::Outside),
            other => Err(damaged(format_args!("no entity is absent in the way {other}"))),
        })?;
        let entities = self.entity_count();
        self.instances = input.list(|it| {
            Ok(SavedInstance {
                entity: it.below(entities)?,
                component: it.text()?,
                is_in_save: it.flag()?,
            })
        })?;
        self.shapes = input.list(|it| Ok(it.list(|it| it.text().map(Arc::from))?.into()))?;
        self.table_count = input.number()?;
        match self.table_count <= self.tables.0.len() {
            true => Ok(()),
            false => Err(damaged("it claims more tables than it has room for")),
        }
    }

    fn read_levels(&mut self, input: &mut Input<'_>) -> Result<()> {
        let members = self.births.len();
        self.living_count = members - input.below(members + 1)? as usize;
        self.levels = input.list(|input| {
            let (name, stage) = (input.text()?.to_owned(), input.below(3)? as u8);
            let unloaded_since = (stage != stage::LOADED).then(|| input.float()).transpose()?;
            let mut members = || input.list(|it| it.below(members));
            let roots = members()?;
            let renewed = if stage == stage::RESET { members()? } else { Vec::new() };
            Ok(SavedLevel { name, unloaded_since, roots, renewed })
        })?;
        let roots = self.levels.iter().flat_map(|level| level.roots.iter().copied());
        let children =
            self.ties.children.iter().map(|&[_, child]| child).filter(|_| !self.levels.is_empty());
        let is_past = |since: f64| (0.0..=self.clock.time).contains(&since);
        let is_sound = !has_repeats(roots.chain(children))
            && !has_repeats(self.levels.iter().map(|level| &level.name))
            && self.levels.iter().all(|level| level.unloaded_since.is_none_or(is_past));
        if is_sound { Ok(()) } else { Err(damaged("a level is impossible")) }
    }

    fn read_hints(&mut self, input: &mut Input<'a>) -> Result<()> {
        self.sites = input.list(|it| Ok((it.text()?, it.number()?)))?;
        self.known_types = input.list(Input::text)?;
        self.archetypes = input.list(|it| it.list(|it| it.below(self.known_types.len())))?;
        Ok(())
    }

    /// Each extension's state, under its name.
    pub(super) fn read_states(&self, legend: &Legend) -> Result<Vec<(String, Data)>> {
        self.states
            .iter()
            .map(|&(name, value)| Ok((name.to_owned(), read_value(value, legend)?)))
            .collect()
    }

    /// The content of each table, by its number.
    pub(super) fn read_tables(&self, legend: &Legend) -> Result<Vec<Data>> {
        let mut tables = vec![Data::Nil; self.table_count];
        let mut decoder = Decoder::new(self.tables.0, legend);
        for _ in 0..tables.len() {
            let number = decoder.input.below(tables.len())?;
            tables[number as usize] = decoder.data()?;
        }
        decoder.input.finish()?;
        match tables
            .iter()
            .all(|table| matches!(table, Data::List(_) | Data::Map(_) | Data::Text(_)))
        {
            true => Ok(tables),
            false => Err(damaged("a table is missing")),
        }
    }

    pub(super) fn read_callbacks(&self, legend: &Legend) -> Result<Vec<Callback>> {
        let mut decoder = Decoder::new(self.callbacks.0, legend);
        if decoder.input.count()? != self.sites.len() {
            return Err(damaged("its callbacks and their sites differ in number"));
        }
        let read = |&(file, line): &(&str, u32)| {
            let input = &mut decoder.input;
            let owner =
                read_scope(input, legend)?.ok_or_else(|| damaged("a callback has no owner"))?;
            let (handler, trigger) = (input.text()?.into(), read_trigger(input, legend)?);
            let data = (input.text()?.to_owned(), decoder.data()?);
            Ok(Callback { owner, site: Site::script(file, line), handler, trigger, data })
        };
        let callbacks = self.sites.iter().map(read).collect::<Result<_>>()?;
        decoder.input.finish().map(|()| callbacks)
    }
}

pub(super) fn read_value(value: Input<'_>, legend: &Legend) -> Result<Data> {
    let mut decoder = Decoder::new(value.0, legend);
    let data = decoder.data()?;
    decoder.input.finish().map(|()| data)
}

fn has_repeats<T: Ord>(items: impl Iterator<Item = T> + Clone) -> bool {
    if items.clone().is_sorted_by(|a, b| a < b) {
        return false;
    }
    let mut sorted: Vec<T> = items.collect();
    sorted.sort_unstable();
    sorted.windows(2).any(|pair| pair[0] == pair[1])
}

fn read_uid(input: &mut Input<'_>) -> Result<Uid> {
    input.array().map(|bytes| Uid::from_bits(u128::from_be_bytes(bytes)))
}

fn read_chosen(input: &mut Input<'_>) -> Result<Uid> {
    Some(read_uid(input)?)
        .filter(|uid| !uid.is_generated())
        .ok_or_else(|| damaged("a chosen id is a generated one"))
}

fn read_column<'a>(input: &mut Input<'a>, members: usize) -> Result<SavedColumn<'a>> {
    let name = input.text()?;
    let runs = input.list(|input| {
        let start = input.below(members)?;
        Ok(start..start + input.below(members - start as usize + 1)?)
    })?;
    let (rows, values) = (runs.iter().map(|run| run.len() as u64).sum::<u64>(), input.block()?);
    match rows <= values.0.len() as u64 {
        true => Ok(SavedColumn { name, runs, values }),
        false => {
            Err(damaged(format_args!("it claims {rows} of {name} in {} bytes", values.0.len())))
        }
    }
}

fn read_ties(input: &mut Input<'_>, members: usize, entities: usize) -> Result<Ties> {
    let pairs = |input: &mut Input<'_>, targets| {
        input.list(|it| Ok([it.below(members)?, it.below(targets)?]))
    };
    let edges = |input: &mut Input<'_>| {
        Ok(Edges { by_source: pairs(input, entities)?, by_target: pairs(input, members)? })
    };
    let children = pairs(input, members)?;
    ensure_forest(&children, members)?;
    let links = input.list(|input| {
        let relation = input.text()?.to_owned();
        let on_target_death = match input.byte()? {
            policy::UNLINK => OnTargetDeath::Unlink,
            policy::DESPAWN => OnTargetDeath::Despawn,
            other => return Err(damaged(format_args!("no relation has the policy {other}"))),
        };
        Ok(Links { relation, on_target_death, edges: edges(input)? })
    })?;
    let holds = edges(input)?;
    Ok(Ties {
        children,
        links,
        holds,
        shared: input.list(|it| Ok((it.below(members)?, it.flag()?)))?,
    })
}

/// Fails if a child has two parents, or is its own ancestor.
fn ensure_forest(children: &[[u32; 2]], members: usize) -> Result<()> {
    let mut parents = vec![None; if children.is_empty() { 0 } else { members }];
    for &[parent, child] in children {
        if parents[child as usize].replace(parent).is_some() {
            return Err(damaged("an entity has two parents"));
        }
    }
    // Each walk goes up until it meets one that was made before. Meeting itself is a cycle.
    let mut walked_by = vec![None; parents.len()];
    for start in 0..parents.len() as u32 {
        let mut current = Some(start);
        while let Some(entity) = current.filter(|&it| walked_by[it as usize].is_none()) {
            walked_by[entity as usize] = Some(start);
            current = parents[entity as usize];
        }
        if current.is_some_and(|met| walked_by[met as usize] == Some(start)) {
            return Err(damaged("an entity is its own ancestor"));
        }
    }
    Ok(())
}

fn read_scope(input: &mut Input<'_>, legend: &Legend) -> Result<Option<Scope>> {
    Ok(match input.below(legend.entities.len() + 2)? {
        0 => None,
        1 => Some(Scope::World),
        code => Some(Scope::Entity(legend.entities[code as usize - 2])),
    })
}

fn read_trigger(input: &mut Input<'_>, legend: &Legend) -> Result<Trigger> {
    let (due, repeat) = match input.byte()? {
        trigger::AFTER => (input.float()?, None),
        trigger::EVERY => {
            let due = input.float()?;
            (
                due,
                Some(Repeat {
                    start: input.float()?,
                    period: input.float()?,
                    periods: input.float()?,
                }),
            )
        }
        trigger::EVENT => {
            let event = input.text()?.into();
            return Ok(Trigger::Listener { event, source: read_scope(input, legend)? });
        }
        trigger::TASK => return Ok(Trigger::Task),
        other => return Err(damaged(format_args!("no callback is of the kind {other}"))),
    };
    match due.is_sign_positive() && !due.is_nan() && repeat.is_none_or(Repeat::is_sound) {
        true => Ok(Trigger::Timer { due, repeat }),
        false => Err(damaged("a timer is impossible")),
    }
}
