//! Systems written in Lua.

use undangle::{Order, Result, System, World};

use super::bindings::SYSTEMS;
use super::callback::Kept;
use super::{check, inherit};
use crate::raw::{Returns, Stack, Table, Val};

struct ScriptSystem {
    /// The table form's table, which its functions get as `self`.
    this: Option<Kept>,
    init: Option<Kept>,
    run: Option<Kept>,
}

impl ScriptSystem {
    fn call(&self, world: &mut World, function: Option<&Kept>, dt: Option<f64>) -> Result<()> {
        let Some(function) = function else { return Ok(()) };
        function.call_back(world, |stack, world, function| {
            let this = self.this.as_ref().map(|this| this.push(stack));
            let dt = dt.map(|dt| stack.float(dt));
            let arguments: smallvec::SmallVec<[_; 2]> = this.into_iter().chain(dt).collect();
            stack.call(world, function, &arguments).map(drop)
        })
    }
}

impl System for ScriptSystem {
    fn init(&mut self, world: &mut World) -> Result<()> {
        self.call(world, self.init.as_ref(), None)
    }

    fn run(&mut self, world: &mut World) -> Result<()> {
        self.call(world, self.run.as_ref(), Some(world.dt()))
    }
}

/// `world:system(name, run)` or `world:system(name, table)`
pub(super) fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (name, given) = (name_argument(stack)?, stack.arg(3));
    let table = stack.as_table(given);
    let (system, order) = match table {
        Some(table) => (from_table(stack, table)?, order_of(stack, table)?),
        None => {
            let run = check::function(stack, given, "a system that is no table")?;
            (
                ScriptSystem { this: None, init: None, run: Some(Kept::new(stack, run)) },
                Order::new(),
            )
        }
    };
    world.add_system_ordered(name, order, system)?;
    remember(stack, name, table);
    Ok(Returns::NOTHING)
}

fn from_table(stack: &mut Stack<'_>, table: Table<'_>) -> Result<ScriptSystem> {
    let mut function = |name: &str| -> Result<Option<Kept>> {
        let value = inherit::field(stack, table, name);
        let function =
            check::optional(stack, value, &format!("a system's {name}"), check::function)?;
        Ok(function.map(|function| Kept::new(stack, function)))
    };
    let (init, run) = (function("init")?, function("run")?);
    if init.is_none() && run.is_none() {
        return Err(check::invalid("a system's table needs a run or an init function"));
    }
    Ok(ScriptSystem { this: Some(Kept::new(stack, table)), init, run })
}

fn order_of(stack: &mut Stack<'_>, table: Table<'_>) -> Result<Order> {
    let mut names = |key: &str| {
        let role = format!("a system's {key}");
        let read = |stack: &mut Stack<'_>, name: Val<'_>| {
            check::text(stack, name, &role).map(str::to_owned)
        };
        let value = inherit::field(stack, table, key);
        match stack.as_table(value) {
            Some(array) => check::elements(stack, array, read),
            None if check::is_absent(stack, value) => Ok(Vec::new()),
            None => Ok(vec![read(stack, value)?]),
        }
    };
    let order = names("before")?.into_iter().fold(Order::new(), Order::before);
    Ok(names("after")?.into_iter().fold(order, Order::after))
}

fn name_argument<'s>(stack: &mut Stack<'s>) -> Result<&'s str> {
    check::text(stack, stack.arg(2), "a system's name")
}

fn remember(stack: &mut Stack<'_>, name: &str, table: Option<Table<'_>>) {
    let (systems, nil) = (stack.anchored_table(SYSTEMS), stack.nil());
    stack.set_field(systems, name, table.map_or(nil, Val::from));
}

/// `world:get_system(name)`
pub(super) fn get(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (name, systems) = (name_argument(stack)?, stack.anchored_table(SYSTEMS));
    let table = if world.has_system(name) { stack.get_field(systems, name) } else { stack.nil() };
    Ok(stack.give(table))
}

/// `world:remove_system(name)`
pub(super) fn remove(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = name_argument(stack)?;
    remember(stack, name, None);
    Ok(stack.give_boolean(world.remove_system(name)))
}
