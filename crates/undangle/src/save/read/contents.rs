//! Reading the sections of a save, and checking that they fit together. No world is needed, and no
//! value is read yet.

use std::ops::Range;
use std::sync::Arc;

use undangle_reflect::encoding::{
    Decoder, Input, Legend, Shape, damaged, ensure_field_name_fits, unzigzag,
};
use undangle_reflect::{Reader, Value};
use undangle_storage::{Lineage, Result, Uid};

use super::format1::OldSections;
use crate::ids::{CHOSEN, Lineages};
use crate::save::Save;
use crate::save::file::{HEADER_LEN, absence};
use crate::save::scripts::name_of_code;
use crate::save::state::State;

/// Values with their names, as a section has them.
type Named<'a> = Vec<(&'a str, Input<'a>)>;

/// The sections of one save.
#[derive(Default)]
pub(crate) struct Contents<'a> {
    pub(crate) is_prefab: bool,
    pub(crate) lineages: Lineages,
    pub(crate) next_birth: u64,
    /// Whether the game had been asked for repeatable ids.
    pub(crate) is_repeatable: bool,
    /// By member: its birth number, or [`CHOSEN`] if it is the next in `chosen`.
    pub(crate) births: Vec<u64>,
    pub(crate) chosen: Vec<Uid>,
    /// How many of the members, from the first, are not in an unloaded level.
    pub(crate) living_count: usize,
    /// The entities that are only referred to. Their numbers follow those of the members.
    pub(crate) absent: Vec<Absent>,
    pub(crate) columns: Vec<SavedColumn<'a>>,
    pub(crate) resources: Named<'a>,
    pub(crate) states: Named<'a>,
    pub(crate) extensions: Named<'a>,
    pub(crate) notes: Named<'a>,
    pub(crate) payloads: Input<'a>,
    pub(crate) tables: Input<'a>,
    pub(crate) instances: Vec<SavedInstance<'a>>,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) table_count: usize,
    /// The types that the program which wrote it could save.
    pub(crate) known_types: Vec<&'a str>,
    /// Positions in `known_types`.
    pub(crate) archetypes: Vec<Vec<u32>>,
    pub(crate) handles: Input<'a>,
    /// What format 1 has in place of `states` and `payloads`.
    pub(super) old: Option<OldSections<'a>>,
}

/// Why an entity that is referred to is not in the save.
#[derive(Clone, Copy)]
pub(crate) enum Absent {
    Dead,
    Chosen {
        uid: Uid,
        is_dead: bool,
    },
    /// The entity was alive, but is no part of this prefab.
    Outside(Uid),
}

/// The values of one component.
pub(crate) struct SavedColumn<'a> {
    pub(crate) name: &'a str,
    pub(crate) runs: Vec<Range<u32>>,
    pub(crate) values: Input<'a>,
}

/// What a reference to a component leads to.
pub(crate) struct SavedInstance<'a> {
    pub(crate) entity: u32,
    pub(crate) component: &'a str,
    pub(crate) is_in_save: bool,
}

impl<'a> Contents<'a> {
    pub(crate) fn parse(save: &'a Save) -> Result<Self> {
        let mut contents = Self::default();
        let mut body = Input(&save.bytes()[HEADER_LEN..]);
        let [columns, resources, extensions, legend] = match save.format() {
            1 => contents.read_format_1(&mut body)?,
            _ => contents.read_format_2(&mut body)?,
        };
        // A later release may add sections that a restore can do without.
        while !body.0.is_empty() {
            body.block()?;
        }
        legend.whole(|input| contents.read_legend(input))?;
        contents.columns =
            columns.whole(|it| it.list(|it| read_column(it, contents.births.len())))?;
        contents.resources = read_named(resources)?;
        contents.extensions = read_named(extensions)?;
        // Counters stay far enough below their ends that no game can reach those.
        let lineages = &contents.lineages.0;
        let is_sound = contents.next_birth <= Lineage::MAX_BIRTH / 2
            && lineages.first().is_some_and(|&(first_birth, _)| first_birth == 0)
            && lineages.is_sorted_by(|a, b| a.0 < b.0)
            && lineages
                .iter()
                .all(|&(first, it)| first <= contents.next_birth && it.0 <= Lineage::MAX);
        if is_sound { Ok(contents) } else { Err(damaged("a counter is impossible")) }
    }

    /// Reads what differs between formats, and returns the four sections that do not.
    fn read_format_2(&mut self, body: &mut Input<'a>) -> Result<[Input<'a>; 4]> {
        let [members, columns, resources, states, extensions, payloads] = sections(body)?;
        let [notes, tables, remarks, legend, hints, handles] = sections(body)?;
        self.states = read_named(states)?;
        self.payloads = payloads;
        self.tables = tables;
        self.handles = handles;
        self.states.extend(read_named(remarks)?);
        self.notes = read_named(notes)?;
        members.whole(|input| {
            (self.is_prefab, self.next_birth) = (input.flag()?, input.number()?);
            let unloaded = input.number()?;
            self.read_members(input, unloaded)
        })?;
        hints.whole(|input| {
            self.is_repeatable = input.flag()?;
            self.lineages.0 = input.list(|it| Ok((it.number()?, Lineage(it.number()?))))?;
            self.read_archetypes(input)
        })?;
        Ok([columns, resources, extensions, legend])
    }

    /// Reads one of the states that every world has, which has no references.
    pub(in crate::save) fn plain_state<S: State>(&self) -> Result<S::Captured> {
        let read = self.read_plain(&self.states, S::NAME, |decoder| decoder.deserialize());
        read.map_err(|error| damaged(error.in_field(S::NAME)))
    }

    /// Reads what an extension has noted about its code.
    pub(crate) fn code_notes(&self, extension: &str) -> Result<Value> {
        self.read_plain(&self.notes, &name_of_code(extension), |decoder| decoder.value())
    }

    fn read_plain<T: Default>(
        &self,
        section: &Named<'_>,
        name: &str,
        read: impl FnOnce(&mut Decoder<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some((_, value)) = section.iter().rfind(|(it, _)| *it == name) else {
            return Ok(T::default());
        };
        let legend = Legend { shapes: self.shapes.clone(), ..Legend::default() };
        read(&mut Decoder::new(value.0, &legend, &Reader::default()))
    }

    pub(crate) fn entity_count(&self) -> usize {
        self.births.len() + self.absent.len()
    }

    /// The id of each member.
    pub(crate) fn uids(&self) -> impl Iterator<Item = Uid> {
        let mut chosen = self.chosen.iter().copied();
        self.births.iter().filter_map(move |&birth| match birth {
            CHOSEN => chosen.next(),
            birth => Some(self.lineages.uid(birth)),
        })
    }

    /// Reads the ids of the members, of which the last are `unloaded`.
    pub(super) fn read_members(&mut self, input: &mut Input<'_>, unloaded: usize) -> Result<()> {
        let count = input.count()?;
        self.living_count =
            count.checked_sub(unloaded).ok_or_else(|| damaged("too many entities are unloaded"))?;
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
        self.shapes
            .iter()
            .flat_map(|it| it.iter())
            .try_for_each(|it| ensure_field_name_fits(it))?;
        self.table_count = input.number()?;
        match self.table_count <= self.tables.0.len() {
            true => Ok(()),
            false => Err(damaged("it claims more tables than it has room for")),
        }
    }

    pub(super) fn read_archetypes(&mut self, input: &mut Input<'a>) -> Result<()> {
        self.known_types = input.list(Input::text)?;
        self.archetypes = input.list(|it| it.list(|it| it.below(self.known_types.len())))?;
        Ok(())
    }
}

/// The next `N` sections.
pub(super) fn sections<'a, const N: usize>(body: &mut Input<'a>) -> Result<[Input<'a>; N]> {
    let mut sections = [Input::default(); N];
    for section in &mut sections {
        *section = body.block()?;
    }
    Ok(sections)
}

fn read_named(section: Input<'_>) -> Result<Named<'_>> {
    section.whole(|input| input.list(|it| Ok((it.text()?, it.block()?))))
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
