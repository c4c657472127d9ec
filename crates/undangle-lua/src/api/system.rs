//! Systems written in Lua.

use smallvec::SmallVec;
use undangle::{Error, Order, Result, System, World};

use super::callback::LuaRef;
use super::members::world_method;
use super::{check, inherit};
use crate::state::{SYSTEMS, Stack, Table, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<2>(stack, "system", define);
    world_method::<1>(stack, "get_system", |stack, world| {
        let (name, systems) = (name_argument(stack)?, stack.anchored_table(SYSTEMS));
        let it = if world.has_system(name) { stack.get_field(systems, name) } else { stack.nil() };
        Ok(stack.give(it))
    });
    world_method::<1>(stack, "remove_system", |stack, world| {
        let name = name_argument(stack)?;
        remember(stack, name, None);
        Ok(world.remove_system(name))
    });
}

struct ScriptSystem {
    /// The table form's table, which its functions get as `self`.
    this: Option<LuaRef>,
    init: Option<LuaRef>,
    run: Option<LuaRef>,
}

impl ScriptSystem {
    fn call(&self, world: &mut World, function: Option<&LuaRef>, dt: Option<f64>) -> Result<()> {
        let Some(function) = function else { return Ok(()) };
        function.call_back(world, |stack, world, function| {
            let this = self.this.as_ref().map(|this| this.push(stack));
            let dt = dt.map(|dt| stack.float(dt));
            let arguments: SmallVec<[_; 2]> = this.into_iter().chain(dt).collect();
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

/// `world:system(name, run)` or `world:system(name, table)` adds a system.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let (name, table) = (name_argument(stack)?, stack.as_table(stack.arg(3)));
    let (system, order) = match table {
        Some(table) => (from_table(stack, table)?, order_of(stack, table)?),
        None => {
            let run = LuaRef::new(stack, check::function(stack, 3, "a system that is no table")?);
            (ScriptSystem { this: None, init: None, run: Some(run) }, Order::new())
        }
    };
    world.add_system_ordered(name, order, system).map(|_| remember(stack, name, table))
}

fn from_table(stack: &mut Stack<'_>, table: Table<'_>) -> Result<ScriptSystem> {
    let mut function = |name: &str| -> Result<Option<LuaRef>> {
        let (value, role) = (inherit::field(stack, table, name), format!("a system's {name}"));
        Ok(check::optional(stack, value, &role, check::function)?.map(|it| LuaRef::new(stack, it)))
    };
    let (init, run) = (function("init")?, function("run")?);
    if init.is_none() && run.is_none() {
        return Err(Error::invalid("a system's table needs a run or an init function"));
    }
    Ok(ScriptSystem { this: Some(LuaRef::new(stack, table)), init, run })
}

fn order_of(stack: &mut Stack<'_>, table: Table<'_>) -> Result<Order> {
    let mut names = |key: &str| {
        let role = format!("a system's {key}");
        let read = |stack: &Stack<'_>, it: Val<'_>| Ok(check::text(stack, it, &role)?.to_owned());
        let value = inherit::field(stack, table, key);
        match stack.as_table(value) {
            Some(array) => inherit::elements(stack, array, read),
            None if check::is_nil_or_none(stack, value) => Ok(Vec::new()),
            None => Ok(vec![read(stack, value)?]),
        }
    };
    let order = names("before")?.into_iter().fold(Order::new(), Order::before);
    Ok(names("after")?.into_iter().fold(order, Order::after))
}

fn name_argument<'s>(stack: &Stack<'s>) -> Result<&'s str> {
    check::text(stack, 2, "a system's name")
}

fn remember(stack: &mut Stack<'_>, name: &str, table: Option<Table<'_>>) {
    let (systems, nil) = (stack.anchored_table(SYSTEMS), stack.nil());
    stack.set_field(systems, name, table.map_or(nil, Val::from));
}
