//! All of a save as a tree that JSON can hold, in an order that makes two saves easy to compare.

use std::collections::BTreeMap;

use serde::ser::{Error as _, Serialize, SerializeMap, Serializer};

use super::contents::{Absent, Callback, read_value};
use super::decoder::Decoder;
use super::{Data, Inspection};
use crate::lifetime::Trigger;
use crate::{Entity, Result, Scope};

/// A table that is mentioned once is shown in place, down to this depth.
const MAX_INLINED: usize = 32;

enum Tree {
    Plain(Data),
    List(Vec<Tree>),
    Object(Vec<(String, Tree)>),
}

fn text(text: impl ToString) -> Tree {
    Tree::Plain(Data::Text(text.to_string()))
}

fn object<const N: usize>(fields: [(&str, Tree); N]) -> Tree {
    Tree::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

impl Inspection<'_> {
    /// Everything in the save, for a format such as JSON. Entities are keyed and sorted by id, so a
    /// change to one shows as a change to its own lines.
    pub fn dump(&self) -> impl Serialize {
        Dump(self)
    }
}

struct Dump<'i, 'a>(&'i Inspection<'a>);

/// The tables that have been referred to by number, and so must be listed.
#[derive(Default)]
struct Listed {
    numbers: BTreeMap<u64, usize>,
    ids: Vec<u64>,
}

/// Entities go one at a time, so that no tree of them all is ever built.
struct Entities<'d, 'i, 'a> {
    dump: &'d Dump<'i, 'a>,
    listed: &'d std::cell::RefCell<Listed>,
}

impl Serialize for Dump<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (save, listed) = (self.0, std::cell::RefCell::default());
        let (contents, mut map) = (&save.contents, serializer.serialize_map(None)?);
        map.serialize_entry("kind", if contents.is_prefab { "prefab" } else { "save" })?;
        map.serialize_entry("version", &save.version)?;
        map.serialize_entry("tick", &contents.clock.tick)?;
        map.serialize_entry("time", &contents.clock.time)?;
        map.serialize_entry("time_scale", &contents.clock.scale)?;
        map.serialize_entry("random", &format!("{:016x}", contents.rng))?;
        map.serialize_entry("next_id", &contents.lineage.uid(contents.next_birth))?;
        map.serialize_entry("entities", &Entities { dump: self, listed: &listed })?;
        let rest = self.rest(&mut listed.borrow_mut()).map_err(S::Error::custom)?;
        rest.iter().try_for_each(|(name, tree)| map.serialize_entry(name, tree))?;
        map.end()
    }
}

impl Serialize for Entities<'_, '_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (save, ties) = (self.dump.0, self.dump.ties());
        let mut numbers: Vec<u32> = (0..save.uids.len() as u32).collect();
        numbers.sort_unstable_by_key(|&number| save.uids[number as usize]);
        let mut map = serializer.serialize_map(Some(numbers.len()))?;
        for number in numbers {
            let entity = self.dump.entity(number, &ties, &mut self.listed.borrow_mut());
            map.serialize_entry(&save.uids[number as usize], &entity.map_err(S::Error::custom)?)?;
        }
        map.end()
    }
}

/// For each entity, under a heading: the entities that it is tied to.
type Ties = BTreeMap<u32, BTreeMap<String, Vec<u32>>>;

impl Dump<'_, '_> {
    fn ties(&self) -> Ties {
        let (saved, mut ties) = (&self.0.contents.ties, Ties::new());
        let mut add = |heading: &str, pairs: &[[u32; 2]]| {
            for &[from, to] in pairs {
                ties.entry(from).or_default().entry(heading.to_owned()).or_default().push(to);
            }
        };
        add("children", &saved.children);
        add("holds", &saved.holds.by_source);
        saved
            .links
            .iter()
            .for_each(|it| add(&format!("links {}", it.relation), &it.edges.by_source));
        ties
    }

    fn entity(&self, number: u32, ties: &Ties, listed: &mut Listed) -> Result<Tree> {
        let (save, mut fields) = (self.0, Vec::new());
        fields.extend(save.names.get(&number).map(|name| ("name".to_owned(), text(name))));
        for (heading, targets) in ties.get(&number).into_iter().flatten() {
            let targets =
                targets.iter().map(|&it| text(self.label(save.legend.entities[it as usize])));
            fields.push((heading.clone(), Tree::List(targets.collect())));
        }
        let cells = &save.cells[save.cells.partition_point(|cell| cell.0 < number)..];
        let mut components = Vec::new();
        for &(_, position, left) in cells.iter().take_while(|cell| cell.0 == number) {
            let column = &save.contents.columns[position as usize];
            let bytes = &column.values.0[column.values.0.len() - left as usize..];
            let value = Decoder::new(bytes, &save.legend).data()?;
            components.push((column.name.to_owned(), self.value(&value, 0, listed)));
        }
        fields.push(("components".to_owned(), Tree::Object(components)));
        Ok(Tree::Object(fields))
    }

    fn rest(&self, listed: &mut Listed) -> Result<[(&str, Tree); 7]> {
        let (save, mut resources) = (self.0, Vec::new());
        for &(name, value) in &save.contents.resources {
            resources
                .push((name.to_owned(), self.value(&read_value(value, &save.legend)?, 0, listed)));
        }
        let states =
            save.states.iter().map(|(name, state)| (name.clone(), self.value(state, 0, listed)));
        let states = Tree::Object(states.collect());
        let callbacks =
            Tree::List(save.callbacks.iter().map(|it| self.callback(it, listed)).collect());
        let shared = save.contents.ties.shared.iter().map(|&(number, by_world)| {
            (
                save.uids[number as usize].to_string(),
                object([("held_by_world", Tree::Plain(Data::Bool(by_world)))]),
            )
        });
        let dead = save.contents.absent.iter().filter_map(|absent| match absent {
            Absent::Chosen { uid, is_dead: true } => Some(text(uid)),
            _ => None,
        });
        let levels = save.contents.levels.iter().map(|level| {
            let roots = level.roots.iter().map(|&root| text(save.uids[root as usize]));
            let is_loaded = Tree::Plain(Data::Bool(level.unloaded_since.is_none()));
            (
                level.name.clone(),
                object([("loaded", is_loaded), ("roots", Tree::List(roots.collect()))]),
            )
        });
        let mut tables = Vec::new();
        while let Some(&id) = listed.ids.get(tables.len()) {
            tables.push((
                (tables.len() + 1).to_string(),
                self.value(&save.tables[id as usize], 0, listed),
            ));
        }
        Ok([
            ("levels", Tree::Object(levels.collect())),
            ("dead_ids", Tree::List(dead.collect())),
            ("shared", Tree::Object(shared.collect())),
            ("resources", Tree::Object(resources)),
            ("scripts", states),
            ("callbacks", callbacks),
            ("tables", Tree::Object(tables)),
        ])
    }

    fn callback(&self, callback: &Callback, listed: &mut Listed) -> Tree {
        let scope = |scope: Option<Scope>| match scope {
            None => text("any"),
            Some(Scope::World) => text("world"),
            Some(Scope::Entity(entity)) => text(self.label(entity)),
        };
        let seconds = |seconds| self.value(&Data::Float(seconds), 0, &mut Listed::default());
        let details = match &callback.trigger {
            Trigger::Timer { due, repeat: None } => object([("due", seconds(*due))]),
            Trigger::Timer { due, repeat: Some(repeat) } => {
                object([("due", seconds(*due)), ("period", seconds(repeat.period))])
            }
            Trigger::Listener { source, event } => {
                object([("event", text(event)), ("on", scope(*source))])
            }
            Trigger::Task => object([]),
        };
        object([
            ("owner", scope(Some(callback.owner))),
            ("handler", text(&callback.handler)),
            (callback.trigger.noun(), details),
            ("data", self.value(&callback.data.1, 0, listed)),
        ])
    }

    /// Its id. A dead entity that had a generated one has none, and is numbered instead.
    fn label(&self, entity: Entity) -> String {
        match self.0.absent(entity) {
            None => self.0.uids[entity.index()].to_string(),
            Some(Absent::Chosen { uid, .. } | Absent::Outside(uid)) => uid.to_string(),
            Some(Absent::Dead) => format!("dead {}", entity.index() - self.0.uids.len() + 1),
        }
    }

    /// What JSON lacks becomes an object whose first key begins with `$`.
    fn value(&self, data: &Data, depth: usize, listed: &mut Listed) -> Tree {
        let mut inner = |part| self.value(part, depth + 1, listed);
        match data {
            Data::Float(number) if !number.is_finite() => object([("$float", text(number))]),
            Data::Bytes(bytes) => object([("$bytes", text(bytes.escape_ascii()))]),
            Data::Entity(entity) => object([("$entity", text(self.label(*entity)))]),
            Data::Instance(instance) => {
                let (name, is_there) = self.0.instance(instance);
                let kind = if is_there { "$component" } else { "$former" };
                object([(kind, text(name)), ("of", text(self.label(instance.entity)))])
            }
            Data::Some(content) => object([("$some", inner(content))]),
            Data::List(list) => Tree::List(list.iter().map(inner).collect()),
            Data::Fields(fields) => Tree::Object(
                fields.iter().map(|(name, value)| (name.to_string(), inner(value))).collect(),
            ),
            Data::Map(entries) => {
                let names = entries.iter().map(|(key, _)| match key {
                    Data::Text(name) if !name.starts_with('$') => Some(name.clone()),
                    _ => None,
                });
                if let Some(names) = names.collect::<Option<Vec<String>>>() {
                    return Tree::Object(
                        names.into_iter().zip(entries.iter().map(|it| inner(&it.1))).collect(),
                    );
                }
                let pairs =
                    entries.iter().map(|(key, value)| Tree::List(vec![inner(key), inner(value)]));
                object([("$map", Tree::List(pairs.collect()))])
            }
            Data::Table(id) => self.table(*id, depth, listed),
            plain => Tree::Plain(plain.clone()),
        }
    }

    fn table(&self, id: u64, depth: usize, listed: &mut Listed) -> Tree {
        match &self.0.tables[id as usize] {
            Data::Text(name) => object([("$former", text(name))]),
            content if self.0.mentions[id as usize] == 1 && depth < MAX_INLINED => {
                self.value(content, depth, listed)
            }
            _ => {
                let number = *listed.numbers.entry(id).or_insert_with(|| {
                    listed.ids.push(id);
                    listed.ids.len()
                });
                object([("$table", Tree::Plain(Data::Int(number as i128)))])
            }
        }
    }
}

impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(Data::Bool(boolean)) => serializer.serialize_bool(*boolean),
            Self::Plain(Data::Int(number)) => serializer.serialize_i128(*number),
            Self::Plain(Data::Float(number)) => serializer.serialize_f64(*number),
            Self::Plain(Data::Text(text)) => serializer.serialize_str(text),
            Self::Plain(_) => serializer.serialize_unit(),
            Self::List(list) => serializer.collect_seq(list),
            Self::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
            }
        }
    }
}
