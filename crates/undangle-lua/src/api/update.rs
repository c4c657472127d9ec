//! `q:update(f)`: the fields of every match become what a function makes of them.
//!
//! A function that only does arithmetic is run on blocks of rows, with no call. From the first row for
//! which that cannot be done, the function is called for each, which also says what is wrong.

use smallvec::SmallVec;
use undangle::dynamic::Roster;
use undangle::{Entity, Error, Result, World};

use super::check;
use super::fields::{self, Field, MAX_TERMS};
use super::members::query_method;
use super::query::{self, Query};
use crate::state::{Anchor, BLOCK, Formula, Key, Stack, Table, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    query_method::<1>(stack, "update", update);
}

fn update(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (query, predicates) = query::receiver(stack)?;
    let function = check::function(stack, 2, "the argument of update")?;
    let chosen = query.fields.as_deref();
    let fields = chosen.ok_or_else(|| Error::invalid("update needs a query from q:fields"))?;
    let mut roster = query.roster(stack, world)?;
    let formula = predicates.is_none().then(|| stack.formula(function, fields.len())).flatten();
    if let Some(formula) = formula.filter(|it| it.results().len() <= fields.len()) {
        Blocks::new(stack, world, fields, formula).run(stack, world, &mut roster);
    }
    for entity in roster {
        stack.scope(|stack| update_one(stack, world, (&query, predicates), function, entity))?;
    }
    Ok(())
}

/// Calls the function for an entity that still matches, and writes the results unless it has stopped matching.
fn update_one(
    stack: &mut Stack<'_>,
    world: &mut World,
    (query, predicates): (&Query, Option<Table<'_>>),
    function: Val<'_>,
    entity: Entity,
) -> Result<()> {
    let fields = query.fields.as_deref().unwrap_or_default();
    let matches = query.matches(stack, world, predicates, entity)?;
    let Some(row) = world.row(entity).filter(|_| matches) else { return Ok(()) };
    let mut values = SmallVec::<[_; MAX_TERMS]>::new();
    for field in fields {
        values.push(field.push(stack, world, row)?);
    }
    values = stack.call_for_all(world, function, &values)?.collect();
    match query.filter.recheck(world, entity) {
        Some(_) => fields::set(stack, world, entity, fields, &values),
        None => Ok(()),
    }
}

/// A formula, and where its numbers come from and go to. No script runs meanwhile, so every entity
/// of the roster matches.
struct Blocks<'f, 's> {
    formula: Formula,
    sources: Vec<(&'f Field, Option<Key<'s>>)>,
    /// For each field of a script's component, the table of each row of the block.
    tables: Vec<[Anchor; BLOCK]>,
}

impl<'f, 's> Blocks<'f, 's> {
    fn new(stack: &mut Stack<'s>, world: &World, fields: &'f [Field], formula: Formula) -> Self {
        let source = |field: &'f Field| {
            let is_scripted = world.reflected_type(field.component).is_none();
            let name = is_scripted.then(|| stack.string(field.inner_path()));
            (field, name.map(|name| stack.key(name)))
        };
        let tables = vec![[Anchor::from_key(0); BLOCK]; fields.len()];
        Self { formula, sources: fields.iter().map(source).collect(), tables }
    }

    /// Updates the roster's entities for as long as it can.
    fn run(mut self, stack: &mut Stack<'_>, world: &mut World, roster: &mut Roster) {
        loop {
            let block = &roster.ahead()[..roster.ahead().len().min(BLOCK)];
            if block.is_empty() || self.read(stack, world, block).is_none() {
                return;
            }
            self.formula.evaluate(block.len());
            let (written, len) = (self.write(stack, world, block), block.len());
            roster.pass(written);
            if written < len {
                return;
            }
        }
    }

    /// Gives the formula its arguments, unless one is no number.
    fn read(&mut self, stack: &Stack<'_>, world: &World, block: &[Entity]) -> Option<()> {
        for (position, &(field, name)) in self.sources.iter().enumerate() {
            let earlier =
                self.sources[..position].iter().position(|it| it.0.component == field.component);
            match (name, earlier) {
                (None, _) => {}
                (_, Some(earlier)) => self.tables[position] = self.tables[earlier],
                (_, None) => find_tables(stack, world, block, field, &mut self.tables[position])?,
            }
        }
        let columns = self.formula.arguments().zip(&self.sources).zip(&self.tables);
        for ((column, &(field, name)), tables) in columns {
            for ((number, &entity), &table) in column.iter_mut().zip(block).zip(tables) {
                *number = match name {
                    Some(name) => stack.number_in(table, name)?,
                    None => field.number(world, world.row(entity)?)?,
                };
            }
        }
        Some(())
    }

    /// Writes the results, and returns for how many rows. Only a Rust field can refuse one.
    fn write(&self, stack: &mut Stack<'_>, world: &mut World, block: &[Entity]) -> usize {
        let results = self.formula.results().zip(&self.sources);
        let of_rust = results.clone().filter(|(_, (_, name))| name.is_none());
        let mut is_written = |&(row, &entity): &(usize, &Entity)| {
            let numbers = of_rust.clone().map(|(column, &(field, _))| (field, Some(column[row])));
            fields::set_numbers(stack.bindings(), world, entity, numbers)
        };
        let written = match of_rust.clone().next() {
            Some(_) => block.iter().enumerate().take_while(|it| is_written(it)).count(),
            None => block.len(),
        };
        for ((column, &(_, name)), tables) in results.zip(&self.tables) {
            let Some(name) = name else { continue };
            for (&number, &table) in column[..written].iter().zip(tables) {
                stack.replace_number_in(table, name, number);
            }
        }
        written
    }
}

/// Finds the table that has a field for each entity of a block, and asks the processor for those.
fn find_tables(
    stack: &Stack<'_>,
    world: &World,
    block: &[Entity],
    field: &Field,
    tables: &mut [Anchor; BLOCK],
) -> Option<()> {
    let mut found = 0;
    while found < block.len() {
        let keys = Some(world.neighbouring_keys(&block[found..], field.component))
            .filter(|it| it.len() > 0)?;
        let stretch = &mut tables[found..][..keys.len()];
        stretch.iter_mut().zip(keys).for_each(|(table, key)| *table = Anchor::from_key(key));
        found += stretch.len();
    }
    tables[..found].iter().for_each(|&table| stack.prefetch(table));
    tables[..found].iter().for_each(|&table| stack.prefetch_fields(table));
    Some(())
}
