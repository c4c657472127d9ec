//! Writing the tables that extensions' values share, as one graph.
//!
//! Equal state must give equal bytes. So a table is numbered when it is first met, and its entries
//! are sorted by what their keys are in the save, never by what they are in this process.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::encoder::{Encoder, Source};
use super::wire::damaged;
use super::{Data, Saver};
use crate::{Error, Result, Uid, World};

/// The most steps that an error's path names.
const LONGEST_PATH: usize = 32;

pub(super) struct Tables<'w> {
    world: &'w World,
    /// By extension.
    pub(super) savers: Vec<Option<Box<dyn Saver + 'w>>>,
    /// By table: where it was first met.
    origins: Vec<Origin>,
    /// The values outside tables that were first to mention one, each with what to say of a fault.
    roots: Vec<(Data, Box<Blame<'w>>)>,
}

type Blame<'w> = dyn Fn(Error) -> Error + 'w;

#[derive(Clone, Copy)]
enum Origin {
    Root(usize),
    Table(usize),
}

/// Where a key or a value sorts.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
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
        Self { world, savers: savers.collect(), origins: Vec::new(), roots: Vec::new() }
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
        // Tables with several keys that have no number yet. Other tables may give them theirs.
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
        if let Data::Map(entries) = &mut content {
            let is_unnumbered = |key| matches!(self.rank(encoder, key), Rank::Unnumbered(_));
            if may_wait && entries.iter().filter(|(key, _)| is_unnumbered(key)).count() > 1 {
                return Ok(false);
            }
            self.sort(encoder, entries);
        }
        encoder.output.count(number);
        encoder.data(&content, None)?;
        self.origins.resize(encoder.tables.list.len(), Origin::Table(number));
        Ok(true)
    }

    fn content(&mut self, source: Source, id: u64) -> Result<Data> {
        let world = self.world;
        match source {
            Some(extension) => self.saver(extension).table(world, id),
            None => {
                let table = world.saves.strangers.tables.get(id as usize);
                table.cloned().ok_or_else(|| damaged("a table is missing"))
            }
        }
    }

    fn sort(&mut self, encoder: &Encoder, entries: &mut Vec<(Data, Data)>) {
        let mut ranks = Vec::with_capacity(entries.len());
        for (position, (key, value)) in entries.iter().enumerate() {
            let rank = self.deep_rank(encoder, key);
            let tie = matches!(rank, Rank::Unnumbered(_)).then(|| self.deep_rank(encoder, value));
            ranks.push((rank, tie, position));
        }
        ranks.sort_unstable();
        let order: Vec<usize> = ranks.into_iter().map(|(.., position)| position).collect();
        *entries =
            order.into_iter().map(|position| std::mem::take(&mut entries[position])).collect();
    }

    /// As [`rank`](Self::rank), but a table without a number ranks by the values directly in it.
    fn deep_rank<'d>(&mut self, encoder: &Encoder, data: &'d Data) -> Rank<'d> {
        let (rank @ Rank::Unnumbered(_), &Data::Table(id)) = (self.rank(encoder, data), data)
        else {
            return self.rank(encoder, data);
        };
        let content = self.content(encoder.source, id);
        let digest = |data| FxBuildHasher.hash_one(self.rank(encoder, data));
        Rank::Unnumbered(match &content {
            Ok(Data::List(list)) => {
                FxBuildHasher.hash_one(list.iter().map(digest).collect::<Vec<_>>())
            }
            Ok(Data::Map(entries)) => entries
                .iter()
                .map(|(key, value)| FxBuildHasher.hash_one((digest(key), digest(value))))
                .fold(0, u64::wrapping_add),
            Ok(name) => digest(name),
            Err(_) => return rank,
        })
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
