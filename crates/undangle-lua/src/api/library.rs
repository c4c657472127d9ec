//! The restricted standard library. `library.lua` does the cutting; here are the functions that
//! need the world, the host or the guards.

use std::io::Write;

use undangle::{Entity, Error, Result, Rng, Uid, World};

use super::members::{Give, Native};
use super::{check, globals, instances, tables};
use crate::state::{MODULES, Number, OWN_CHUNK, Returns, Stack, Type};
use crate::{Options, files};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World, options: &Options) -> Result<()> {
    replace(stack, "rawset", rawset)?;
    replace(stack, "setmetatable", setmetatable)?;
    replace(stack, "warn", warn)?;
    replace(stack, "math.random", random)?;
    replace(stack, "math.randomseed", randomseed)?;
    replace(stack, "coroutine.resume", switch_coroutine)?;
    replace(stack, "coroutine.close", switch_coroutine)?;

    let host = stack.table(0, 8);
    for (name, value) in [
        ("write", stack.function(write)),
        ("find_module", stack.function(find_module)),
        ("is_stopping", stack.function(is_stopping)),
        ("system_access", stack.boolean(options.system_access)),
        ("modules", stack.anchored(MODULES)),
        ("run_as_code", stack.function(run_as_code)),
        (
            "sorted_keys",
            if options.deterministic { stack.function(sorted_keys) } else { stack.nil() },
        ),
    ] {
        stack.set_field(host, name, value);
    }
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("library.lua"))?;
    stack.call(world, chunk, &[host.into()]).map(drop)
}

/// Says whether scripts are being stopped, or could not be.
fn is_stopping(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    Ok(stack.give_boolean(stack.check_interrupt().is_err() || !stack.is_guarded()))
}

/// Puts a native function in the place of a standard one, which becomes its upvalue.
fn replace(stack: &mut Stack<'_>, path: &str, body: impl Native) -> Result<()> {
    let original = globals::get(stack, path);
    let function = stack
        .function_with(&[original], move |stack, world| Ok(body(stack, world)?.give(stack, world)));
    globals::set(stack, path, function)
}

/// Sets a field with no metamethod, but on a component it is checked like any assignment.
fn rawset(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let table = check::table(stack, 1, "the first argument of rawset")?;
    let (key, value) = (stack.arg(2), stack.arg(3));
    if !instances::set_checked(stack, world, table, key, value)? && !stack.set(table, key, value) {
        return Err(Error::invalid("a table's key cannot be nil or NaN"));
    }
    Ok(stack.give(table))
}

/// Sets a metatable, unless it has `__gc`.
fn setmetatable(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let table = check::table(stack, 1, "the first argument of setmetatable")?;
    let metatable = check::optional(stack, 2, "a metatable", check::table)?;
    if stack.metatable(table).is_some_and(|it| tables::has_field(stack, it, "__metatable")) {
        return Err(Error::invalid("cannot change a protected metatable"));
    }
    if !stack.set_metatable(table, metatable) {
        return Err(Error::invalid(
            "scripts cannot have __gc; use __close, or listen for \"despawn\"",
        ));
    }
    Ok(stack.give(table))
}

/// Passes a warning to the world. Warnings are always on, so `@on` and its kin do nothing.
fn warn(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let count = stack.arg_count().max(1);
    let pieces = (1..=count).map(|position| check::text(stack, position, "a warning"));
    let text = pieces.collect::<Result<String>>()?;
    if count > 1 || !text.starts_with('@') {
        let warning = format!("{}: {text}", stack.site());
        stack.printing(|| world.warn(warning));
    }
    Ok(())
}

fn random(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let bound = |position| check::integer(stack, position, "a bound of math.random");
    let range = match stack.arg_count() {
        0 => return Ok(world.rng().float().give(stack, world)),
        1 => match bound(1)? {
            0 => i64::MIN..=i64::MAX,
            high => 1..=high,
        },
        2 => bound(1)?..=bound(2)?,
        _ => return Err(Error::invalid("math.random takes at most two arguments")),
    };
    if range.is_empty() {
        return Err(Error::invalid("the interval of math.random is empty"));
    }
    Ok(world.rng().range(range).give(stack, world))
}

/// Seeds the world's generator. Without a seed it does nothing in a run that is to be repeatable.
fn randomseed(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let seed = stack.arg(1);
    match (stack.as_integer(seed), stack.as_number(seed)) {
        (Some(whole), _) => *world.rng() = Rng::new(whole as u64),
        (_, Some(Number::Float(fraction))) => *world.rng() = Rng::new(fraction.to_bits()),
        _ if stack.is_nil(seed) => world.randomize(),
        _ => return Err(check::mismatch(stack, seed, "a seed", "a number")),
    }
    Ok(())
}

fn switch_coroutine(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    match stack.type_of(stack.arg(1)) {
        Type::Thread => stack.forward_to_coroutine(world),
        _ => Err(check::mismatch(stack, 1, "the first argument", "a coroutine")),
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

/// Lists a table's keys in the order of a deterministic `pairs`.
fn sorted_keys(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (table, unsorted) = (check::table(stack, 1, "what is iterated")?, stack.table(0, 0));
    let mut ranks = Vec::new();
    stack.visit_pairs(table, |stack, key, _| {
        let living = stack.as_object::<Entity>(key).filter(|&it| world.is_alive(it));
        let rank = match (stack.as_number(key), stack.as_bytes(key)) {
            (Some(Number::Int(number)), _) => Rank::Number(number as f64, number),
            (Some(Number::Float(number)), _) => Rank::Number(number, i64::MAX),
            (_, Some(text)) => Rank::Text(text.to_owned()),
            _ if stack.type_of(key) == Type::Boolean => Rank::Bool(stack.is_truthy(key)),
            _ => living.and_then(|it| world.uid(it).ok()).map_or(Rank::Other, Rank::Entity),
        };
        ranks.push((rank, ranks.len() as i64 + 1));
        stack.set_element(unsorted, ranks.len() as i64, key);
    });
    ranks.sort_by(|a, b| a.partial_cmp(b).expect("NaN is never a key"));
    let sorted = tables::push_array(stack, ranks, |stack, (_, at)| stack.get_element(unsorted, at));
    Ok(stack.give(sorted))
}

/// Hands a line of `print` to the host's handler, or to stdout.
fn write(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let line = stack.as_bytes(stack.arg(1)).unwrap_or_default();
    let output = stack.bindings().print_handler.borrow().clone();
    stack.printing(|| match output {
        Some(output) => output(line),
        // As with Lua's own `print`, a closed stdout is not the script's error.
        None => _ = std::io::stdout().write_all(line),
    });
    Ok(Returns::NOTHING)
}

/// Runs a module as the game's code, even if a callback requires it, so that a reload replaces what
/// it defines.
fn run_as_code(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let code = stack.bindings().game.borrow().as_ref().map(|game| game.code.get());
    let arguments = [stack.arg(2), stack.arg(3)];
    let module = world.with_code(code, |world| stack.call(world, stack.arg(1), &arguments))?;
    Ok(stack.give(module))
}

/// Returns a module's compiled chunk, its path, and whether it is asked for outside any top level.
fn find_module(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::text(stack, 1, "a module's name")?;
    let game = stack.bindings().game.borrow().clone();
    let game = game
        .ok_or_else(|| Error::invalid(format!("module {name:?} not found: no game is loaded")))?;
    let (path, source) = files::find_module(&*game.loader, name)?;
    let results = [
        stack.compile(&path, files::decode(&path, &source)?.as_bytes())?,
        stack.string(&path),
        stack.boolean(world.running_code().is_none()),
    ];
    Ok(stack.give_all(&results))
}
