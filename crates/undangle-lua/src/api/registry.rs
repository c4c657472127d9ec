//! The tables in which scripts' components, systems, sets, game states, handlers and relations are
//! defined.
//!
//! They are libraries, so a definition that play makes is saved and rewound like any other value.
//! The world is told of each as it is made, and again whenever a restore or a rollback has replaced
//! these tables.

use undangle::World;

use super::{builtins, tables};
use crate::state::mode::Mode;
use crate::state::{
    Anchor, COMPONENTS, GAME_STATES, HANDLERS, MODULES, RELATIONS, RUNNING_DEFINITIONS,
    SYSTEM_SETS, SYSTEMS, Stack, Table, Val,
};

/// Each of the tables, with its name as a library.
pub(super) const ALL: [(Anchor, &str); 6] = [
    (COMPONENTS, "components"),
    (SYSTEMS, "systems"),
    (HANDLERS, "handlers"),
    (RELATIONS, "relations"),
    (SYSTEM_SETS, "sets"),
    (GAME_STATES, "states"),
];

pub(super) fn install(stack: &mut Stack<'_>) {
    for (anchor, name) in ALL {
        let table = stack.table(0, 0);
        stack.set_anchor(anchor, table);
        builtins::add_library(stack, &format!("({name})"), table);
    }
}

/// Whether the world is to be told of a definition at once. Otherwise that may yet be undone.
pub(super) fn reaches_world(stack: &Stack<'_>) -> bool {
    matches!(stack.bindings().mode.get(), Mode::Play | Mode::Reload)
}

/// Whether a table is one of these.
pub(super) fn is_table(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    ALL.iter()
        .map(|&(anchor, _)| stack.anchored_table(anchor))
        .collect::<Vec<_>>()
        .into_iter()
        .any(|it| stack.address(it) == stack.address(table))
}

/// Sets a definition, or with nil takes it away.
pub(super) fn set<'v>(
    stack: &mut Stack<'_>,
    world: &World,
    table: Anchor,
    name: &str,
    definition: impl Into<Val<'v>>,
) {
    let (table, definition) = (stack.anchored_table(table), definition.into());
    stack.set_field(table, name, definition);
    if stack.bindings().is_in_top_level.get() && world.running_code().is_some() {
        tables::insert(stack, RUNNING_DEFINITIONS, definition);
    }
}

/// Runs `change`, which puts the game into an earlier state. What a top level that is still running
/// has defined stays.
pub(super) fn keep_running_definitions(stack: &mut Stack<'_>, change: impl FnOnce(&mut Stack<'_>)) {
    let modules = stack.bindings().recorder.is_on().then_some(MODULES);
    let anchors = ALL.map(|(anchor, _)| anchor).into_iter().chain(modules);
    let kept: Vec<_> = anchors
        .map(|anchor| {
            let (table, kept) = (stack.anchored_table(anchor), stack.table(0, 0));
            stack.visit_pairs(table, |stack, name, definition| {
                if anchor == MODULES || tables::contains(stack, RUNNING_DEFINITIONS, definition) {
                    stack.set(kept, name, definition);
                }
            });
            (kept, table)
        })
        .collect();
    change(stack);
    for (kept, table) in kept {
        tables::copy_fields(stack, kept, table);
    }
}

/// Pushes a definition, or nil.
pub(super) fn get<'s>(stack: &mut Stack<'s>, table: Anchor, name: &str) -> Val<'s> {
    let table = stack.anchored_table(table);
    stack.get_field(table, name)
}

pub(super) fn has(stack: &mut Stack<'_>, table: Anchor, name: &str) -> bool {
    let table = stack.anchored_table(table);
    tables::has_field(stack, table, name)
}

pub(super) fn names(stack: &mut Stack<'_>, table: Anchor) -> Vec<String> {
    let table = stack.anchored_table(table);
    tables::field_names(stack, table)
}
