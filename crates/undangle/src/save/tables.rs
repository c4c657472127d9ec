//! Writing the tables that extensions' values share, as one graph.
//!
//! Equal state must give equal bytes. So a table is numbered when it is first met, and its entries
//! are sorted by what their keys are in the save, never by what they are in this process.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;

use super::encoder::{Encoder, Source};
use super::wire::damaged;
use super::{Data, Instance, Saver};
use crate::{Error, Result, Uid, World};

/// The most steps that an error's path names.
const LONGEST_PATH: usize = 32;
/// How many tables deep it looks for a difference between keys that are tables, or are dead.
const DIGEST_DEPTH: u8 = 8;

pub(super) struct Tables<'w> {
    world: &'w World,
    /// By extension.
    pub(super) savers: Vec<Option<Box<dyn Saver + 'w>>>,
    /// By table: where it was first met.
    origins: Vec<Origin>,
    /// The values outside tables that were first to mention one, each with what to say of a fault.
    roots: Vec<(Data, Box<Blame<'w>>)>,
    /// By table and depth.
    digests: FxHashMap<(Source, u64, u8), u64>,
}

type Blame<'w> = dyn Fn(Error) -> Error + 'w;

#[derive(Clone, Copy)]
enum Origin {
    Root(usize),
    Table(usize),
}

/// Where a key or a value sorts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank<'d> {
    Other,
    Bool(bool),
    Int(i128),
    Float(u64),
    Text(&'d [u8]),
    Entity(u32),
    Chosen(Uid),
    Instance(u32),
    NewInstance(u32, String),
    Table(u32),
    /// Something that has no number yet, with a digest of whatever tells it from the like.
    Unnumbered(u64),
}

impl<'w> Tables<'w> {
    pub(super) fn new(world: &'w World) -> Self {
        let savers =
            (0..world.extensions.len()).map(|at| Some(world.extensions.saved(at)?.saver()));
        Self {
            world,
            savers: savers.collect(),
            origins: Vec::new(),
            roots: Vec::new(),
            digests: FxHashMap::default(),
        }
    }

    pub(super) fn saver(&mut self, extension: usize) -> &mut (dyn Saver + 'w) {
        self.savers[extension].as_deref_mut().expect("only an extension that saves is a source")
    }

    /// Writes a value that may mention the tables of `source`.
    pub(super) fn write_root(
        &mut self,
        encoder: &mut Encoder,
        source: Source,
        data: Result<Data>,
        blame: impl Fn(Error) -> Error + 'w,
    ) -> Result<()> {
        encoder.source = source;
        let data = data.map_err(&blame)?;
        encoder.data(&data, None).map_err(&blame)?;
        if encoder.tables.list.len() > self.origins.len() {
            self.origins.resize(encoder.tables.list.len(), Origin::Root(self.roots.len()));
            self.roots.push((data, Box::new(blame)));
        }
        Ok(())
    }

    /// Writes each table after its number. It works through a list, so any depth will do.
    pub(super) fn write_all(&mut self, encoder: &mut Encoder) -> Result<()> {
        // Tables with keys that nothing tells apart yet. Other tables may give those their numbers.
        let mut postponed = VecDeque::new();
        let mut met = 0..;
        loop {
            let may_wait = met.start < self.origins.len();
            let next = if may_wait { met.next() } else { postponed.pop_front() };
            let Some(number) = next else { return Ok(()) };
            let written = self.write_table(encoder, number, may_wait);
            if !written.map_err(|error| self.locate(encoder, number, error))? {
                postponed.push_back(number);
            }
        }
    }

    /// Says whether it did.
    fn write_table(
        &mut self,
        encoder: &mut Encoder,
        number: usize,
        may_wait: bool,
    ) -> Result<bool> {
        let (source, id) = encoder.tables.list[number];
        encoder.source = source;
        let mut content = self.content(source, id)?;
        if let Data::Map(entries) = &mut content
            && !self.sort(encoder, entries)
            && may_wait
        {
            return Ok(false);
        }
        encoder.output.count(number);
        encoder.data(&content, None)?;
        self.origins.resize(encoder.tables.list.len(), Origin::Table(number));
        Ok(true)
    }

    pub(super) fn content(&mut self, source: Source, id: u64) -> Result<Data> {
        let world = self.world;
        match source {
            Some(extension) => self.saver(extension).table(world, id),
            None => {
                let table = world.saves.strangers.tables.get(id as usize);
                table.cloned().ok_or_else(|| damaged("a table is missing"))
            }
        }
    }

    /// Says whether that has left no choice.
    pub(super) fn sort(&mut self, encoder: &Encoder, entries: &mut Vec<(Data, Data)>) -> bool {
        let mut ranks = Vec::with_capacity(entries.len());
        for (position, (key, value)) in entries.iter().enumerate() {
            let rank = self.deep_rank(encoder, key);
            let tie = matches!(rank, Rank::Unnumbered(_)).then(|| self.deep_rank(encoder, value));
            ranks.push(((rank, tie), position));
        }
        ranks.sort_unstable();
        let is_decided = ranks.windows(2).all(|pair| pair[0].0 != pair[1].0);
        let order: Vec<usize> = ranks.into_iter().map(|(_, position)| position).collect();
        *entries =
            order.into_iter().map(|position| std::mem::take(&mut entries[position])).collect();
        is_decided
    }

    /// As [`rank`](Self::rank), but a table without a number ranks by what is in it.
    fn deep_rank<'d>(&mut self, encoder: &Encoder, data: &'d Data) -> Rank<'d> {
        match self.rank(encoder, data) {
            Rank::Unnumbered(_) => Rank::Unnumbered(self.digest(encoder, data, DIGEST_DEPTH)),
            rank => rank,
        }
    }

    /// It counts only what stays the same while a save is written, so it is worked out once.
    fn digest(&mut self, encoder: &Encoder, data: &Data, depth: u8) -> u64 {
        let hash = |parts: &[u64]| {
            XxHash3_128::oneshot(&parts.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>())
                as u64
        };
        let id = match data {
            Data::Table(id) if depth > 0 => *id,
            Data::Table(_) => return 0,
            Data::Entity(entity) | Data::Instance(Instance { entity, .. }) => {
                let uid = self
                    .world
                    .uid(*entity)
                    .ok()
                    .or_else(|| Some(self.world.storage.ids.choice(*entity)?.uid));
                return uid
                    .map_or(1, |uid| hash(&[uid.to_bits() as u64, (uid.to_bits() >> 64) as u64]));
            }
            Data::Bool(boolean) => return 2 + u64::from(*boolean),
            Data::Int(number) => return hash(&[4, *number as u64]),
            Data::Float(number) => return hash(&[5, number.to_bits()]),
            Data::Text(text) => return XxHash3_128::oneshot(text.as_bytes()) as u64,
            Data::Bytes(bytes) => return XxHash3_128::oneshot(bytes) as u64,
            _ => return 6,
        };
        if let Some(&known) = self.digests.get(&(encoder.source, id, depth)) {
            return known;
        }
        // A table that cannot be saved fails when its own turn comes.
        let content = self.content(encoder.source, id).unwrap_or_default();
        let mut inner = |part| self.digest(encoder, part, depth - 1);
        let digest = match &content {
            Data::List(list) => hash(&list.iter().map(inner).collect::<Vec<_>>()),
            Data::Map(entries) => entries
                .iter()
                .map(|(key, value)| hash(&[inner(key), inner(value)]))
                .fold(7, u64::wrapping_add),
            other => inner(other),
        };
        self.digests.insert((encoder.source, id, depth), digest);
        digest
    }

    fn rank<'d>(&self, encoder: &Encoder, data: &'d Data) -> Rank<'d> {
        let rank = match data {
            Data::Bool(boolean) => Some(Rank::Bool(*boolean)),
            Data::Int(number) => Some(Rank::Int(*number)),
            Data::Float(number) => Some(Rank::Float(number.to_bits())),
            Data::Text(text) => Some(Rank::Text(text.as_bytes())),
            Data::Bytes(bytes) => Some(Rank::Text(bytes)),
            Data::Entity(entity) => {
                let chosen = || Some(Rank::Chosen(self.world.storage.ids.choice(*entity)?.uid));
                encoder.known_number(*entity).map(Rank::Entity).or_else(chosen)
            }
            Data::Instance(instance) => {
                encoder.instances.known(instance).map(Rank::Instance).or_else(|| {
                    let (name, is_there) = self.world.describe_instance(instance);
                    Some(Rank::NewInstance(
                        encoder.known_number(instance.entity).filter(|_| is_there)?,
                        name,
                    ))
                })
            }
            Data::Table(id) => encoder.tables.known(&(encoder.source, *id)).map(Rank::Table),
            _ => Some(Rank::Other),
        };
        rank.unwrap_or(Rank::Unnumbered(0))
    }

    /// Says by which path a table was reached. Paths are not kept, so it is retraced.
    #[cold]
    fn locate(&mut self, encoder: &Encoder, mut number: usize, mut error: Error) -> Error {
        for steps in 0.. {
            let (source, id) = encoder.tables.list[number];
            match self.origins[number] {
                Origin::Root(root) => {
                    let (data, blame) = &self.roots[root];
                    return blame(place_in(data, id, error));
                }
                Origin::Table(parent) => {
                    if steps < LONGEST_PATH
                        && let Ok(content) = self.content(source, encoder.tables.list[parent].1)
                    {
                        error = place_in(&content, id, error);
                    } else if steps == LONGEST_PATH {
                        error = error.in_field("(further in)");
                    }
                    number = parent;
                }
            }
        }
        error
    }
}

/// Says that `error` lies in the table `id`, which is directly in `holder`.
fn place_in(holder: &Data, id: u64, error: Error) -> Error {
    let is_it = |data: &Data| *data == Data::Table(id);
    match holder {
        Data::List(list) => list.iter().position(is_it).into_iter().fold(error, Error::in_element),
        Data::Fields(fields) => match fields.iter().find(|(_, value)| is_it(value)) {
            Some((name, _)) => error.in_field(name),
            None => error,
        },
        Data::Map(entries) => match entries.iter().find(|(_, value)| is_it(value)) {
            Some((key, _)) => key.blame(error),
            None => error.in_field("(a key)"),
        },
        _ => error,
    }
}

impl Data {
    /// Says that `error` lies in the entry that has this key.
    pub fn blame(&self, error: Error) -> Error {
        match self {
            Self::Text(name) => error.in_field(name),
            Self::Int(number) => error.in_key(number),
            Self::Float(number) => error.in_key(number),
            Self::Bool(boolean) => error.in_key(boolean),
            Self::Entity(entity) => error.in_key(format_args!("entity {entity}")),
            _ => error.in_key("?"),
        }
    }
}
