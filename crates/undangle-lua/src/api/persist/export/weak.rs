//! The entries of weak tables. A save has those that it keeps alive otherwise, which is known only
//! at its end.

use undangle::reflect::Value;
use undangle::{Result, World};

use super::Exporter;
use crate::api::tables;
use crate::state::{Stack, Table};

impl Exporter {
    /// Lists each weak table with its entries. Their strong halves may lead to more objects, and
    /// those may keep more entries.
    pub(super) fn weak_entries(&mut self, stack: &mut Stack<'_>, world: &World) -> Result<Value> {
        let (waiting, mut all, mut next) = (stack.table(0, 0), Vec::new(), 0);
        while next < self.numbers.count() || !self.weak_tables.is_empty() {
            if let Some(table) = self.weak_tables.pop() {
                all.push(table);
                stack.scope(|stack| self.meet_strong_halves(stack, table, waiting));
                continue;
            }
            if self.is_made.get(next) != Some(&true) {
                let record = self.record(stack, world, next);
                self.made_ahead.insert(next, record);
            }
            if !all.is_empty() {
                stack.scope(|stack| self.meet_dependents(stack, next, waiting));
            }
            next += 1;
        }

        let with_entries = |number: usize| {
            stack.scope(|stack| {
                let table = self.numbers.push(stack, number);
                let entries =
                    self.entries(stack, world, stack.as_table(table).expect("it is a weak table"))?;
                Ok(Value::List(vec![Value::Table(number as u64), entries]))
            })
        };
        all.into_iter().map(with_entries).collect::<Result<_>>().map(Value::List)
    }

    /// Meets the strong half of each entry whose weak half is kept, and lists any other in
    /// `waiting`, under the weak one.
    fn meet_strong_halves(&mut self, stack: &mut Stack<'_>, number: usize, waiting: Table<'_>) {
        let table = self.numbers.push(stack, number);
        let table = stack.as_table(table).expect("it is a weak table");
        let weakness = self.weakness(stack, table);
        stack.visit_pairs(table, |stack, key, value| {
            let (weak, strong) = if weakness.keys { (key, value) } else { (value, key) };
            if weakness.keys && weakness.values {
                return;
            }
            if self.is_kept(stack, weak) {
                self.any_value(stack, strong);
            } else {
                let list = stack.get(waiting, weak);
                let list = stack.as_table(list).unwrap_or_else(|| stack.table(1, 0));
                stack.set(waiting, weak, list);
                tables::append(stack, list, strong);
            }
        });
    }

    /// Meets what has waited for an object to be kept.
    fn meet_dependents(&mut self, stack: &mut Stack<'_>, number: usize, waiting: Table<'_>) {
        let object = self.numbers.push(stack, number);
        let list = stack.get(waiting, object);
        if let Some(list) = stack.as_table(list) {
            stack.visit_pairs(list, |stack, _, strong| _ = self.any_value(stack, strong));
        }
    }
}
