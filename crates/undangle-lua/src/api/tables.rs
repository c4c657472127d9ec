//! Building and copying tables. A plain one is one without a metatable.

use crate::state::{Anchor, Stack, Table, Type, Val};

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

/// Adds an element to the end of an array.
pub(super) fn append<'v>(stack: &mut Stack<'_>, array: Table<'_>, element: impl Into<Val<'v>>) {
    stack.set_element(array, stack.len(array) + 1, element);
}

/// Pushes a new table that is weak as `mode` says.
pub(super) fn push_weak<'s>(stack: &mut Stack<'s>, mode: &str, capacity: usize) -> Table<'s> {
    let table = stack.table(capacity, 0);
    stack.scope(|stack| {
        let (metatable, mode) = (stack.table(0, 1), stack.string(mode));
        stack.set_field(metatable, "__mode", mode);
        stack.set_metatable(table, Some(metatable));
    });
    table
}

/// Pushes what the table under an anchor has for a key.
#[inline]
pub(super) fn look_up<'s, 'k>(
    stack: &mut Stack<'s>,
    table: Anchor,
    key: impl Into<Val<'k>>,
) -> Val<'s> {
    let table = stack.anchored_table(table);
    stack.get(table, key.into())
}

/// Whether the table under an anchor has a key.
#[inline]
pub(super) fn contains<'k>(stack: &mut Stack<'_>, table: Anchor, key: impl Into<Val<'k>>) -> bool {
    let key = key.into();
    stack.scope(|stack| {
        let value = look_up(stack, table, key);
        !stack.is_nil(value)
    })
}

/// Adds a key to the set under an anchor.
pub(super) fn insert<'k>(stack: &mut Stack<'_>, set: Anchor, key: impl Into<Val<'k>>) {
    let key = key.into();
    stack.scope(|stack| {
        let (set, yes) = (stack.anchored_table(set), stack.boolean(true));
        stack.set(set, key, yes);
    });
}

/// Pushes a field of a table, if that is a table too.
pub(super) fn inner<'s>(stack: &mut Stack<'s>, table: Table<'_>, name: &str) -> Option<Table<'s>> {
    let field = stack.get_field(table, name);
    stack.as_table(field)
}

/// Visits the entries whose keys are text.
pub(super) fn visit_fields(
    stack: &mut Stack<'_>,
    table: Table<'_>,
    mut visit: impl for<'i> FnMut(&mut Stack<'i>, &'i str, Val<'i>),
) {
    stack.visit_pairs(table, |stack, key, value| {
        if let Some(name) = stack.as_bytes(key).and_then(|name| str::from_utf8(name).ok()) {
            visit(stack, name, value);
        }
    });
}

/// The most tables that one may inherit from. It ends a circle.
pub(super) const LONGEST_CHAIN: usize = 100;

/// Pushes a table, and each that it inherits from through an `__index` that is a table.
pub(super) fn ancestry<'s: 't, 't>(stack: &mut Stack<'s>, table: Table<'t>) -> Vec<Table<'t>> {
    let parent =
        |&child: &Table<'t>| stack.metatable(child).and_then(|it| inner(stack, it, "__index"));
    std::iter::successors(Some(table), parent).take(LONGEST_CHAIN).collect()
}

/// Lists the keys that are text.
pub(super) fn field_names(stack: &mut Stack<'_>, table: Table<'_>) -> Vec<String> {
    let mut names = Vec::new();
    visit_fields(stack, table, |_, name, _| names.push(name.to_owned()));
    names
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

/// Replaces each table that `root` reaches through values with a copy, if `is_copied(key, table)`
/// holds for it. `world.none` becomes nil on the way. Tables
/// that were shared or circular are so again. It works through a list, so any depth will do.
/// Returns the copies by their originals.
pub(super) fn copy_nested<'s>(
    stack: &mut Stack<'s>,
    root: Table<'_>,
    is_copied: impl Fn(&mut Stack<'_>, Val<'_>, Table<'_>) -> bool,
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
                if !is_copied(stack, key, original) {
                    return;
                }
                let mut copy = stack.get(copies, value);
                if stack.is_nil(copy) {
                    let fresh = stack.shallow_copy(original);
                    let metatable = stack.metatable(original);
                    stack.set_metatable(fresh, metatable);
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
