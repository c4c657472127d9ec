//! The options that say when a system, or a set of systems, runs.
//!
//! They are checked and copied into the definition, from which the world's [`Order`] can be made again
//! after a restore.

use undangle::{Error, Order, Result};

use super::callback::call_back;
use super::lua_ref::LuaRef;
use super::{check, inherit, tables};
use crate::state::{Anchor, Stack, Table, Val};

/// The options that are a name or an array of names.
const LISTS: [&str; 4] = ["before", "after", "set", "in_state"];
/// The options that choose a schedule, of which a system has one.
const SCHEDULES: [&str; 3] = ["schedule", "on_enter", "on_exit"];
const CONDITION: &str = "run_if";

/// Copies the options in the argument at `at`, if that is given, into a definition.
pub(super) fn read_options(stack: &mut Stack<'_>, at: usize, definition: Table<'_>) -> Result<()> {
    let Some(options) = inherit::argument(stack, at, "the options")? else { return Ok(()) };
    let known = || LISTS.into_iter().chain(SCHEDULES).chain([CONDITION]);
    stack.for_each_pair(options, |stack, key, value| {
        match known().find(|name| stack.as_bytes(key) == Some(name.as_bytes())) {
            None => return Err(check::unknown_key(stack, "system option", key, known())),
            Some(list) if LISTS.contains(&list) => {
                return copy_names(stack, options, list, definition);
            }
            Some(CONDITION) => {
                check::function(stack, value, CONDITION)?;
            }
            Some(schedule) => {
                check::text(stack, value, schedule)?;
            }
        }
        stack.set(definition, key, value);
        Ok(())
    })?;
    match SCHEDULES.iter().filter(|key| tables::has_field(stack, definition, key)).count() {
        0 | 1 => Ok(()),
        _ => Err(Error::invalid("a system takes only one of schedule, on_enter and on_exit")),
    }
}

/// Adds the names in a field of `table` to those that a definition has under the same key.
pub(super) fn copy_names(
    stack: &mut Stack<'_>,
    table: Table<'_>,
    key: &str,
    definition: Table<'_>,
) -> Result<()> {
    let names = [names_in(stack, definition, key)?, names_in(stack, table, key)?].concat();
    let names = tables::push_array(stack, names, |stack, name| stack.string(name));
    stack.set_field(definition, key, names);
    Ok(())
}

/// Reads a field that is a name, or an array of names.
fn names_in(stack: &mut Stack<'_>, table: Table<'_>, key: &str) -> Result<Vec<String>> {
    let role = format!("a system's {key}");
    let read = |stack: &Stack<'_>, it: Val<'_>| Ok(check::text(stack, it, &role)?.to_owned());
    let value = inherit::field(stack, table, key);
    match stack.as_table(value) {
        Some(array) => inherit::elements(stack, array, read),
        None if check::is_nil_or_none(stack, value) => Ok(Vec::new()),
        None => Ok(vec![read(stack, value)?]),
    }
}

/// Makes the order of the definition that the table under `registry` has, or is to have, for `name`.
pub(super) fn of(
    stack: &mut Stack<'_>,
    registry: Anchor,
    name: &str,
    definition: Table<'_>,
) -> Result<Order> {
    let mut order = Order::new();
    for key in LISTS.into_iter().chain(SCHEDULES) {
        for name in names_in(stack, definition, key)? {
            order = with_option(order, key, &name)?;
        }
    }
    if tables::has_field(stack, definition, CONDITION) {
        order = with_condition(stack, order, registry, name);
    }
    Ok(order)
}

fn with_option(order: Order, key: &str, name: &str) -> Result<Order> {
    let by_state = match key {
        "before" => return Ok(order.before(name)),
        "after" => return Ok(order.after(name)),
        "set" => return Ok(order.in_set(name)),
        "schedule" => return Ok(order.in_schedule(name)),
        "on_enter" => Order::on_enter_named,
        "on_exit" => Order::on_exit_named,
        _ => Order::in_state_named,
    };
    let malformed =
        || Error::invalid(format_args!("{key} must be like \"Mode.playing\", not {name:?}"));
    let (machine, state) = name.split_once('.').ok_or_else(malformed)?;
    Ok(by_state(order, machine, state))
}

/// Adds a condition that calls whichever function the definition of that name has by then.
fn with_condition(stack: &mut Stack<'_>, order: Order, registry: Anchor, name: &str) -> Order {
    let key = stack.string(name);
    let key = LuaRef::new(stack, key);
    order.run_if_world(move |world| {
        let mut holds = false;
        call_back(&key, world, |stack, world, name| {
            let definition = tables::look_up(stack, registry, name);
            if let Some(definition) = stack.as_table(definition) {
                let condition = stack.get_field(definition, CONDITION);
                let answer = stack.call(world, condition, &[])?;
                holds = stack.is_truthy(answer);
            }
            Ok(())
        })?;
        Ok(holds)
    })
}
