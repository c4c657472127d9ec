//! Copying tables. A plain one is one without a metatable.

use undangle::Result;

use crate::raw::{Stack, Table, Val};

fn as_plain<'v>(stack: &mut Stack<'_>, value: Val<'v>) -> Option<Table<'v>> {
    stack.as_table(value).filter(|&table| stack.scope(|stack| stack.metatable(table).is_none()))
}

/// Copies the fields of `source` into another table.
pub(super) fn copy_fields(stack: &mut Stack<'_>, source: Table<'_>, target: Table<'_>) {
    stack.visit_pairs(source, |stack, key, value| _ = stack.set(target, key, value));
}

pub(super) fn shallow<'s>(stack: &mut Stack<'s>, source: Table<'_>) -> Table<'s> {
    let copy = stack.table(0, 0);
    copy_fields(stack, source, copy);
    copy
}

/// Gives `target` the fields of `source` in place of its own.
pub(super) fn refill(stack: &mut Stack<'_>, target: Table<'_>, source: Table<'_>) {
    if stack.address(target) != stack.address(source) {
        stack.clear(target);
        copy_fields(stack, source, target);
    }
}

/// Replaces every plain table that `root` reaches through values with a copy. Tables that were
/// shared or circular are so again. It works through a list, so any depth will do.
pub(super) fn deepen(stack: &mut Stack<'_>, root: Table<'_>) -> Result<()> {
    stack.scope(|stack| {
        let (copies, unvisited) = (stack.table(0, 0), stack.table(1, 0));
        stack.set_element(unvisited, 1, root);
        let mut pending = 1;
        while pending > 0 {
            stack.scope(|stack| {
                let table = stack.get_element(unvisited, pending);
                let table = stack.as_table(table).expect("only tables are listed");
                pending -= 1;
                stack.for_each_pair(table, |stack, key, value| {
                    let Some(original) = as_plain(stack, value) else { return Ok(()) };
                    let mut copy = stack.get(copies, value);
                    if stack.is_nil(copy) {
                        copy = shallow(stack, original).into();
                        stack.set(copies, value, copy);
                        pending += 1;
                        stack.set_element(unvisited, pending, copy);
                    }
                    stack.set(table, key, copy);
                    Ok(())
                })
            })?;
        }
        Ok(())
    })
}

/// The fields that some tables have now, and those of every table that they reach through values.
pub(super) struct Backup<'s> {
    /// A shallow copy of each, by the original.
    copies: Table<'s>,
}

impl<'s> Backup<'s> {
    pub(super) fn of(stack: &mut Stack<'s>, roots: &[Table<'_>]) -> Self {
        let (copies, unvisited) = (stack.table(0, 0), stack.table(roots.len(), 0));
        let mut pending = 0;
        for &root in roots {
            pending += 1;
            stack.set_element(unvisited, pending, root);
        }
        while pending > 0 {
            stack.scope(|stack| {
                let value = stack.get_element(unvisited, pending);
                pending -= 1;
                let known = stack.get(copies, value);
                let Some(table) = stack.as_table(value).filter(|_| stack.is_nil(known)) else {
                    return;
                };
                let copy = shallow(stack, table);
                stack.set(copies, value, copy);
                stack.visit_pairs(copy, |stack, _, value| {
                    if stack.as_table(value).is_some() {
                        pending += 1;
                        stack.set_element(unvisited, pending, value);
                    }
                });
            });
        }
        Self { copies }
    }

    /// A table that has not changed keeps its layout, so a task that waits in `pairs` can go on.
    pub(super) fn put_back(&self, stack: &mut Stack<'_>) {
        stack.visit_pairs(self.copies, |stack, table, copy| {
            let (Some(table), Some(copy)) = (stack.as_table(table), stack.as_table(copy)) else {
                return;
            };
            stack.visit_pairs(table, |stack, key, _| {
                let earlier = stack.get(copy, key);
                stack.set(table, key, earlier);
            });
            copy_fields(stack, copy, table);
        });
    }
}
