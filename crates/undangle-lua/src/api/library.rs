//! The restricted standard library. `library.lua` does the cutting; here are the functions that
//! need the world, the host or the guards.

use std::io::Write;

use undangle::{Entity, Result, Rng, Uid, World};

use super::bindings::MODULES;
use super::check::{self, invalid};
use super::{globals, script_component};
use crate::raw::{Number, OWN_CHUNK, Returns, Stack, Type};
use crate::{Options, files};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World, options: &Options) -> Result<()> {
    replace(stack, "rawset", rawset)?;
    replace(stack, "setmetatable", setmetatable)?;
    replace(stack, "warn", warn)?;
    replace(stack, "math.random", random)?;
    replace(stack, "math.randomseed", randomseed)?;
    replace(stack, "coroutine.resume", switch_coroutine)?;
    replace(stack, "coroutine.close", switch_coroutine)?;

    let arguments = [
        stack.function(write),
        stack.function(find_module),
        stack.function(|stack, _| {
            Ok(stack.give_boolean(stack.check_interrupt().is_err() || !stack.is_guarded()))
        }),
        stack.boolean(options.system_access),
        stack.anchored(MODULES),
        stack.function(run_as_code),
        if options.deterministic { stack.function(sorted_keys) } else { stack.nil() },
    ];
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("library.lua"))?;
    stack.call(world, chunk, &arguments).map(drop)
}

/// Puts a native function in the place of a standard one, which becomes its upvalue.
fn replace<F>(stack: &mut Stack<'_>, path: &str, function: F) -> Result<()>
where
    F: Fn(&mut Stack<'_>, &mut World) -> Result<Returns> + Copy + 'static,
{
    let original = globals::global(stack, path);
    let function = stack.function_with(&[original], function);
    globals::set_global(stack, path, function)
}

/// On a component it is checked like any assignment.
fn rawset(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let table = check::table(stack, stack.arg(1), "the first argument of rawset")?;
    let (key, value) = (stack.arg(2), stack.arg(3));
    if !script_component::set_checked(stack, world, table, key, value)?
        && !stack.set(table, key, value)
    {
        return Err(invalid("a table's key cannot be nil or NaN"));
    }
    Ok(stack.give(table))
}

/// Lua runs a finalizer only if the metatable had one when it was set, so this one check is enough.
fn setmetatable(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let table = check::table(stack, stack.arg(1), "the first argument of setmetatable")?;
    let metatable = check::optional(stack, stack.arg(2), "a metatable", check::table)?;
    let current = stack.metatable(table);
    let mut has = |metatable: Option<_>, event| {
        metatable
            .map(|found| stack.get_field(found, event))
            .is_some_and(|field| !stack.is_nil(field))
    };
    if has(current, "__metatable") {
        return Err(invalid("cannot change a protected metatable"));
    }
    if has(metatable, "__gc") {
        return Err(invalid("scripts cannot have __gc; use __close, or listen for \"despawn\""));
    }
    stack.set_metatable(table, metatable);
    Ok(stack.give(table))
}

/// Lua's own has nowhere to write to. Warnings are always on, so `@on` and its kin do nothing.
fn warn(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let count = stack.arg_count().max(1);
    let pieces = (1..=count).map(|position| check::text(stack, stack.arg(position), "a warning"));
    let text = pieces.collect::<Result<String>>()?;
    if count > 1 || !text.starts_with('@') {
        let warning = format!("{}: {text}", stack.site());
        stack.printing(|| world.warn(warning));
    }
    Ok(Returns::NOTHING)
}

fn random(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let count = stack.arg_count();
    let mut bound = |position| check::integer(stack, stack.arg(position), "a bound of math.random");
    let range = match count {
        0 => {
            let number = stack.float(world.rng().float());
            return Ok(stack.give(number));
        }
        1 => match bound(1)? {
            0 => i64::MIN..=i64::MAX,
            high => 1..=high,
        },
        2 => bound(1)?..=bound(2)?,
        _ => return Err(invalid("math.random takes at most two arguments")),
    };
    if range.is_empty() {
        return Err(invalid("the interval of math.random is empty"));
    }
    let number = stack.integer(world.rng().range(range));
    Ok(stack.give(number))
}

/// Without a seed it does nothing, so that a run stays repeatable.
fn randomseed(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let seed = stack.arg(1);
    *world.rng() = Rng::new(match (stack.as_integer(seed), stack.as_number(seed)) {
        (Some(whole), _) => whole as u64,
        (_, Some(Number::Float(fraction))) => fraction.to_bits(),
        _ if stack.is_nil(seed) => {
            world.randomize();
            return Ok(Returns::NOTHING);
        }
        _ => return Err(check::mismatch(stack, seed, "a seed", "a number")),
    });
    Ok(Returns::NOTHING)
}

fn switch_coroutine(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    match stack.type_of(stack.arg(1)) {
        Type::Thread => stack.forward_to_coroutine(world),
        _ => Err(check::mismatch(stack, stack.arg(1), "the first argument", "a coroutine")),
    }
}

/// Where a key comes in a deterministic `pairs`.
#[derive(PartialEq, PartialOrd)]
enum Rank {
    /// Whole numbers too large for a float to tell apart are told by the second.
    Number(f64, i64),
    Text(Vec<u8>),
    Bool(bool),
    Entity(Uid),
    Other,
}

fn sorted_keys(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (table, unsorted) =
        (check::table(stack, stack.arg(1), "what is iterated")?, stack.table(0, 0));
    let mut ranks = Vec::new();
    stack.visit_pairs(table, |stack, key, _| {
        let uid = || {
            stack
                .as_object::<Entity>(key)
                .filter(|&it| world.is_alive(it))
                .and_then(|it| world.uid(it).ok())
        };
        let rank = match (stack.as_number(key), stack.as_bytes(key)) {
            (Some(Number::Int(number)), _) => Rank::Number(number as f64, number),
            (Some(Number::Float(number)), _) => Rank::Number(number, i64::MAX),
            (_, Some(text)) => Rank::Text(text.to_owned()),
            _ if stack.type_of(key) == Type::Boolean => Rank::Bool(stack.is_truthy(key)),
            _ => uid().map_or(Rank::Other, Rank::Entity),
        };
        ranks.push((rank, ranks.len() as i64 + 1));
        stack.set_element(unsorted, ranks.len() as i64, key);
    });
    ranks.sort_by(|a, b| a.partial_cmp(b).expect("NaN is never a key"));

    let sorted = stack.table(ranks.len(), 0);
    for (index, (_, position)) in (1..).zip(ranks) {
        stack.scope(|stack| {
            let key = stack.get_element(unsorted, position);
            stack.set_element(sorted, index, key);
        });
    }
    Ok(stack.give(sorted))
}

fn write(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let line = stack.as_bytes(stack.arg(1)).unwrap_or_default();
    let output = stack.bindings().output.borrow().clone();
    stack.printing(|| match output {
        Some(output) => output(line),
        // As with Lua's own `print`, a closed stdout is not the script's error.
        None => _ = std::io::stdout().write_all(line),
    });
    Ok(Returns::NOTHING)
}

/// A module's top level defines, even if a callback requires it. So a reload replaces what it makes.
fn run_as_code(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let code = stack.bindings().game.borrow().as_ref().map(|game| game.code);
    let module = world
        .with_code(code, |world| stack.call(world, stack.arg(1), &[stack.arg(2), stack.arg(3)]))?;
    Ok(stack.give(module))
}

/// Returns a module's compiled chunk, its path, and whether it is asked for outside any top level.
fn find_module(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::text(stack, stack.arg(1), "a module's name")?;
    let loader = stack.bindings().loader.borrow().clone();
    let loader = loader
        .ok_or_else(|| invalid(format_args!("module {name:?} not found: no game is loaded")))?;
    let (path, source) = files::find_module(&*loader, name)?;
    let results = [
        stack.compile(&path, &files::decode(&source))?,
        stack.string(&path),
        stack.boolean(world.running_code().is_none()),
    ];
    Ok(stack.give_all(&results))
}
