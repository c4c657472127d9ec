//! Building and copying tables. A plain one is one without a metatable.

use crate::state::{Stack, Table, Type, Val};

/// Pushes a new array with what `push` makes of each item.
pub(super) fn push_array<'s, T>(
    stack: &mut Stack<'s>,
    items: impl IntoIterator<Item = T>,
    mut push: impl for<'i> FnMut(&mut Stack<'i>, T) -> Val<'i>,
) -> Table<'s> {
    let items = items.into_iter();
    let array = stack.table(items.size_hint().0, 0);
    for (index, item) in (1..).zip(items) {
        stack.scope(|stack| {
            let element = push(stack, item);
            stack.set_element(array, index, element);
        });
    }
    array
}

/// Whether a table has a field of its own by that name.
pub(super) fn has_field(stack: &mut Stack<'_>, table: Table<'_>, name: &str) -> bool {
    let field = stack.get_field(table, name);
    !stack.is_nil(field)
}

/// Copies the fields of `source` into another table.
pub(super) fn copy_fields(stack: &mut Stack<'_>, source: Table<'_>, target: Table<'_>) {
    stack.visit_pairs(source, |stack, key, value| _ = stack.set(target, key, value));
}

pub(super) fn shallow_copy<'s>(stack: &mut Stack<'s>, source: Table<'_>) -> Table<'s> {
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

/// Replaces each table that `root` reaches through values with a copy: every plain one, and any
/// other for which `copies_object(key, table)` holds. `world.none` becomes nil on the way. Tables
/// that were shared or circular are so again. It works through a list, so any depth will do.
/// Returns the copies by their originals.
pub(super) fn copy_nested<'s>(
    stack: &mut Stack<'s>,
    root: Table<'_>,
    copies_object: impl Fn(&mut Stack<'_>, Val<'_>, Table<'_>) -> bool,
) -> Table<'s> {
    let (copies, unvisited) = (stack.table(0, 0), stack.table(1, 0));
    stack.set_element(unvisited, 1, root);
    let mut pending = 1;
    while pending > 0 {
        stack.scope(|stack| {
            let table = stack.get_element(unvisited, pending);
            let table = stack.as_table(table).expect("only tables are listed");
            pending -= 1;
            stack.visit_pairs(table, |stack, key, value| {
                if stack.type_of(value) == Type::None {
                    let nil = stack.nil();
                    stack.set(table, key, nil);
                }
                let Some(original) = stack.as_table(value) else { return };
                let metatable = stack.metatable(original);
                if metatable.is_some() && !copies_object(stack, key, original) {
                    return;
                }
                let mut copy = stack.get(copies, value);
                if stack.is_nil(copy) {
                    let fresh = shallow_copy(stack, original);
                    metatable.into_iter().for_each(|it| share_metatable(stack, fresh, it));
                    copy = fresh.into();
                    stack.set(copies, value, copy);
                    pending += 1;
                    stack.set_element(unvisited, pending, copy);
                }
                stack.set(table, key, copy);
            });
        });
    }
    copies
}

/// Gives a copy its original's metatable. A script may have added `__gc` to that since, which Lua
/// must not see now: it would run the finalizer, with nothing to stop it.
fn share_metatable(stack: &mut Stack<'_>, copy: Table<'_>, metatable: Table<'_>) {
    let (finalizer, nil) = (stack.get_field(metatable, "__gc"), stack.nil());
    stack.set_field(metatable, "__gc", nil);
    stack.set_metatable(copy, Some(metatable));
    stack.set_field(metatable, "__gc", finalizer);
}

/// Visits the keys and values of a table in which both are tables.
pub(super) fn for_each_table_pair(
    stack: &mut Stack<'_>,
    pairs: Table<'_>,
    visit: impl Fn(&mut Stack<'_>, Table<'_>, Table<'_>),
) {
    stack.visit_pairs(pairs, |stack, key, value| {
        stack.as_table(key).zip(stack.as_table(value)).inspect(|&(key, it)| visit(stack, key, it));
    });
}

/// Notes the fields of `roots`, and of every table that they reach through values. Returns a shallow
/// copy of each, by the original.
pub(super) fn back_up<'s>(stack: &mut Stack<'s>, roots: &[Table<'_>]) -> Table<'s> {
    let unvisited = push_array(stack, roots, |stack, &root| stack.copy(root));
    let (copies, mut pending) = (stack.table(0, 0), stack.len(unvisited));
    while pending > 0 {
        stack.scope(|stack| {
            let value = stack.get_element(unvisited, pending);
            pending -= 1;
            let known = stack.get(copies, value);
            let Some(table) = stack.as_table(value).filter(|_| stack.is_nil(known)) else { return };
            let copy = shallow_copy(stack, table);
            stack.set(copies, value, copy);
            stack.visit_pairs(copy, |stack, _, value| {
                if stack.as_table(value).is_some() {
                    pending += 1;
                    stack.set_element(unvisited, pending, value);
                }
            });
        });
    }
    copies
}

/// Gives each table of a backup its fields again. One that has not changed keeps its layout, so a task
/// that waits in `pairs` can go on.
pub(super) fn restore(stack: &mut Stack<'_>, backup: Table<'_>) {
    for_each_table_pair(stack, backup, |stack, table, copy| {
        stack.visit_pairs(table, |stack, key, _| {
            let earlier = stack.get(copy, key);
            stack.set(table, key, earlier);
        });
        copy_fields(stack, copy, table);
    });
}
