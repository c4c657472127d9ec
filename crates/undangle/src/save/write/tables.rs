//! Writing the tables that extensions' values share, as one graph.
//!
//! Equal state must give equal bytes. So a table is numbered when it is first met, and its entries
//! are sorted by what their keys are in the save, never by what they are in this process.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use twox_hash::XxHash3_128;
use undangle_reflect::Value;
use undangle_reflect::encoding::Encoder;
use undangle_storage::{Entity, Result, Uid};

use crate::ids::Id;
use crate::world::World;

/// How many tables deep it looks for a difference between keys that are tables, or are dead.
const DIGEST_DEPTH: u8 = 8;

/// Tables whose entries are put in order as they are needed.
pub(in crate::save) struct SortedTables<'w> {
    world: &'w World,
    tables: Vec<Value>,
    /// By table and depth.
    digests: FxHashMap<(u64, u8), u64>,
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
    NewInstance(u32, &'d str),
    Table(u32),
    /// Something that has no number yet, with a digest of whatever tells it from the like.
    Unnumbered(u64),
}

impl<'w> SortedTables<'w> {
    pub(in crate::save) fn new(world: &'w World, tables: Vec<Value>) -> Self {
        Self { world, tables, digests: FxHashMap::default() }
    }

    /// Writes each table that the encoder has met, after its number.
    pub(super) fn write_all(&mut self, encoder: &mut Encoder) -> Result<()> {
        // Tables with keys that nothing tells apart yet. Other tables may give those their numbers.
        let mut postponed = VecDeque::new();
        let mut met = 0..;
        loop {
            let may_wait = met.start < encoder.tables.list.len();
            let next = if may_wait { met.next() } else { postponed.pop_front() };
            let Some(number) = next else { return Ok(()) };
            let (content, is_decided) = self.sorted(encoder, encoder.tables.list[number]);
            if is_decided || !may_wait {
                encoder.output.count(number);
                encoder.value(content)?;
            } else {
                postponed.push_back(number);
            }
        }
    }

    /// The content of a table with its entries sorted, and whether that has left no choice.
    pub(in crate::save) fn sorted(&mut self, encoder: &Encoder, id: u64) -> (&Value, bool) {
        let Self { world, tables, digests } = self;
        let Value::Map(entries) = &tables[id as usize] else { return (&tables[id as usize], true) };
        let mut ranking = Ranking { world, tables, digests, encoder };
        let mut ranks = Vec::with_capacity(entries.len());
        for (position, (key, value)) in entries.iter().enumerate() {
            let rank = ranking.rank(key);
            let tie = matches!(rank, Rank::Unnumbered(_)).then(|| ranking.rank(value));
            ranks.push(((rank, tie), position));
        }
        ranks.sort_unstable();
        let is_decided = ranks.windows(2).all(|pair| pair[0].0 != pair[1].0);
        let order: Vec<usize> = ranks.into_iter().map(|(_, position)| position).collect();
        if let Value::Map(entries) = &mut tables[id as usize] {
            *entries =
                order.into_iter().map(|position| std::mem::take(&mut entries[position])).collect();
        }
        (&tables[id as usize], is_decided)
    }
}

struct Ranking<'a> {
    world: &'a World,
    tables: &'a [Value],
    digests: &'a mut FxHashMap<(u64, u8), u64>,
    encoder: &'a Encoder,
}

impl<'a> Ranking<'a> {
    fn rank(&mut self, value: &'a Value) -> Rank<'a> {
        let (world, encoder) = (self.world, self.encoder);
        let rank = match value {
            Value::Bool(boolean) => Some(Rank::Bool(*boolean)),
            Value::Int(number) => Some(Rank::Int(*number)),
            Value::Float(number) => Some(Rank::Float(number.to_bits())),
            Value::Text(text) => Some(Rank::Text(text.as_bytes())),
            Value::Bytes(bytes) => Some(Rank::Text(bytes)),
            Value::Entity(entity) => encoder
                .known_number(*entity)
                .map(Rank::Entity)
                .or_else(|| world.chosen_uid(*entity).map(Rank::Chosen)),
            Value::Ref(instance) => {
                encoder.instances.known(instance).map(Rank::Instance).or_else(|| {
                    let (name, is_there) = world.describe_instance(*instance);
                    Some(Rank::NewInstance(
                        encoder.known_number(instance.entity()).filter(|_| is_there)?,
                        name,
                    ))
                })
            }
            Value::Table(id) => encoder.tables.known(id).map(Rank::Table),
            _ => Some(Rank::Other),
        };
        rank.unwrap_or_else(|| Rank::Unnumbered(self.digest(value, DIGEST_DEPTH)))
    }

    /// A hash of a value. It counts only what stays the same while a save is written, so that of a table
    /// is worked out once.
    fn digest(&mut self, value: &Value, depth: u8) -> u64 {
        let id = match value {
            Value::Table(id) if depth > 0 => *id,
            Value::Table(_) => return 0,
            Value::Entity(entity) => return self.digest_of_entity(*entity),
            Value::Ref(instance) => return self.digest_of_entity(instance.entity()),
            Value::Bool(boolean) => return 2 + u64::from(*boolean),
            Value::Int(number) => return hash(&[4, *number as u64]),
            Value::Float(number) => return hash(&[5, number.to_bits()]),
            Value::Text(text) => return XxHash3_128::oneshot(text.as_bytes()) as u64,
            Value::Bytes(bytes) => return XxHash3_128::oneshot(bytes) as u64,
            _ => return 6,
        };
        if let Some(&known) = self.digests.get(&(id, depth)) {
            return known;
        }
        let content = &self.tables[id as usize];
        let mut inner = |part| self.digest(part, depth - 1);
        let digest = match content {
            Value::List(list) => hash(&list.iter().map(inner).collect::<Vec<_>>()),
            Value::Map(entries) => entries
                .iter()
                .map(|(key, value)| hash(&[inner(key), inner(value)]))
                .fold(7, u64::wrapping_add),
            other => inner(other),
        };
        self.digests.insert((id, depth), digest);
        digest
    }

    fn digest_of_entity(&self, entity: Entity) -> u64 {
        let existing = self.world.storage.exists(entity).then(|| self.world.meta.ids.id(entity));
        match existing.or_else(|| self.world.chosen_uid(entity).map(Id::Chosen)) {
            Some(Id::Born(birth)) => hash(&[birth]),
            Some(Id::Chosen(uid)) => hash(&[uid.to_bits() as u64, (uid.to_bits() >> 64) as u64]),
            None => 1,
        }
    }
}

fn hash(parts: &[u64]) -> u64 {
    XxHash3_128::oneshot(&parts.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>()) as u64
}
