//! The restricted standard library. `library.lua` does the cutting; here are the functions that
//! need the world, the host or the guards.

use std::io::Write;
use std::time::SystemTime;

use undangle::{Error, ErrorKind, Result, Rng, World};

use super::members::{Give, Native, world_method};
use super::sources::{self, Role};
use super::{baseline, builtins, check, globals, instances, tables};
use crate::state::recording::Reading;
use crate::state::{
    BUILTINS, LOAD_MODULE, MODULES, Number, OWN_CHUNK, PRIVILEGED, Returns, Stack, Val,
};
use crate::{Options, files, hash};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World, options: &Options) -> Result<()> {
    world_method::<1>(stack, "read_file", read_file);
    replace(stack, "rawset", rawset)?;
    replace(stack, "setmetatable", setmetatable)?;
    replace(stack, "warn", warn)?;
    replace(stack, "math.random", random)?;
    replace(stack, "math.randomseed", randomseed)?;

    replace(stack, "os.clock", clock)?;
    replace(stack, "os.date", date)?;
    replace(stack, "os.time", time)?;

    let host = stack.table(0, 8);
    for (name, value) in [
        ("write", stack.function(write)),
        ("compile", stack.function(compile)),
        ("find_module", stack.function(find_module)),
        ("require_in_play", stack.function(require_in_play)),
        ("system_access", stack.boolean(options.system_access)),
        ("loaded", stack.anchored(MODULES)),
    ] {
        stack.set_field(host, name, value);
    }
    let chunk = stack.compile(OWN_CHUNK, include_bytes!("library.lua"))?;
    stack
        .call(world, chunk, &[host.into()])
        .map(|load_module| stack.set_anchor(LOAD_MODULE, load_module))
}

/// Names all that scripts start with, so that saves can refer to it.
pub(super) fn name_all(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    const HIDDEN: &[u8] = b"return { ['(strings)'] = getmetatable(''), ['ipairs step'] = ipairs({}), \
                            ['utf8.codes step'] = utf8.codes(''), ['utf8.codes lax step'] = utf8.codes('', true) }";
    let (globals, main, chunk) =
        (stack.globals(), stack.running_coroutines()[0], stack.compile(OWN_CHUNK, HIDDEN)?);
    builtins::add_library(stack, builtins::GLOBALS, globals);
    builtins::name(stack, "(main coroutine)", main);
    let hidden = stack.call(world, chunk, &[])?;
    tables::visit_fields(
        stack,
        check::table(stack, hidden, "what is hidden")?,
        |stack, name, value| match stack.as_table(value) {
            Some(library) => builtins::add_library(stack, name, library),
            None => builtins::name(stack, name, value),
        },
    );

    if stack.bindings().connection().has_system_access {
        let all = stack.anchored_table(BUILTINS);
        tables::visit_fields(stack, all, |stack, name, value| {
            let is_harmless = matches!(name, "os.clock" | "os.date" | "os.time");
            if matches!(
                name.split('.').next(),
                Some("_G" | "io" | "load" | "os" | "package" | "require")
            ) && !is_harmless
            {
                tables::insert(stack, PRIVILEGED, value);
            }
        });
    }
    Ok(())
}

/// Puts a native function in the place of a standard one, which becomes its upvalue.
fn replace(stack: &mut Stack<'_>, path: &str, body: impl Native) -> Result<()> {
    let original = globals::get(stack, path);
    let function = stack
        .function_with(&[original], move |stack, world| Ok(body(stack, world)?.give(stack, world)));
    globals::replace(stack, path, function)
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
    if metatable.is_some_and(|it| stack.has_finalizer(it)) {
        return Err(Error::invalid(
            "scripts cannot have __gc; use __close, or listen for \"despawn\"",
        ));
    }
    stack.set_metatable(table, metatable);
    Ok(stack.give(table))
}

/// Passes a warning to the world. Warnings are always on, so `@on` and its kin do nothing.
fn warn(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let count = stack.arg_count().max(1);
    let pieces = (1..=count).map(|position| check::text(stack, position, "a warning"));
    let text = pieces.collect::<Result<String>>()?;
    if (count > 1 || !text.starts_with('@')) && !stack.bindings().mode.get().is_replay() {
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
        _ if stack.is_nil(seed) => {
            world.randomize();
            if let Reading::Seed(time) =
                stack.bindings().recorder.read(Reading::Seed(world.saved_time()))
            {
                world.set_saved_time(&time);
            }
        }
        _ => return Err(check::mismatch(stack, seed, "a seed", "a number")),
    }
    Ok(())
}

/// Hands a line of `print` to the host's handler, or to stdout.
fn write(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    if stack.bindings().mode.get().is_replay() {
        return Ok(Returns::NOTHING);
    }
    let line = stack.as_bytes(stack.arg(1)).unwrap_or_default();
    let output = stack.bindings().print_handler.borrow().clone();
    stack.printing(|| match output {
        Some(output) => output(line),
        // As with Lua's own `print`, a closed stdout is not the script's error.
        None => _ = std::io::stdout().write_all(line),
    });
    Ok(Returns::NOTHING)
}

/// Calls the standard function that the running one has replaced.
fn call_original<'s>(
    stack: &mut Stack<'s>,
    world: &mut World,
    arguments: &[Val<'_>],
) -> Result<Val<'s>> {
    let original = stack.upvalue();
    // As an error of this function's, it gets the script's line.
    stack.call(world, original, arguments).map_err(|error| Error::invalid(error.reason()))
}

/// `os.clock()`. What a top level reads of the clocks is saved, so that an edited one can be given the same.
fn clock(stack: &mut Stack<'_>, world: &mut World) -> Result<f64> {
    let now =
        call_original(stack, world, &[]).and_then(|now| check::number(stack, now, "the clock"))?;
    Ok(if let Reading::Clock(seconds) = stack.bindings().recorder.read(Reading::Clock(now)) {
        seconds
    } else {
        now
    })
}

fn now(stack: &Stack<'_>) -> i64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_secs().cast_signed());
    if let Reading::Time(seconds) = stack.bindings().recorder.read(Reading::Time(now)) {
        seconds
    } else {
        now
    }
}

fn time(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let seconds = if stack.is_nil(stack.arg(1)) {
        stack.integer(now(stack))
    } else {
        call_original(stack, world, &[stack.arg(1)])?
    };
    Ok(stack.give(seconds))
}

fn date(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let seconds = if stack.is_nil(stack.arg(2)) { stack.integer(now(stack)) } else { stack.arg(2) };
    call_original(stack, world, &[stack.arg(1), seconds]).map(|date| stack.give(date))
}

/// Compiles a text for `load`, under a name and perhaps with an environment. It returns nil and the error if that fails.
fn compile(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let text = stack.as_bytes(stack.arg(1)).unwrap_or_default();
    let name = stack
        .as_bytes(stack.arg(2))
        .ok_or_else(|| check::mismatch(stack, 2, "a chunk's name", "a string"))?;
    let results = match sources::compile_chunk(stack, &String::from_utf8_lossy(name), text) {
        Ok(main) => {
            let environment = stack.as_closure(main).and_then(|main| stack.variable_of(main, 0));
            environment
                .filter(|_| stack.arg_count() > 2)
                .into_iter()
                .for_each(|it| stack.set_variable(it, stack.arg(3)));
            vec![main]
        }
        Err(error) => vec![stack.nil(), stack.string(error.reason())],
    };
    stack.enforce_memory_limit().map(|()| stack.give_all(&results))
}

/// Returns a module's compiled chunk and its path; or nothing, if there is none and the third argument allows that.
fn find_module(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (name, patterns) =
        (check::text(stack, 1, "a module's name")?, check::text(stack, 2, "package.path")?);
    let game = stack.bindings().game.borrow().clone();
    let no_game = || {
        Error::new(ErrorKind::UnknownName, format!("module {name:?} not found: no game is loaded"))
    };
    let (path, source) = match game
        .ok_or_else(no_game)
        .and_then(|game| files::find_module(&*game.loader, name, patterns))
    {
        Err(error) if error.kind() == ErrorKind::UnknownName && stack.is_truthy(stack.arg(3)) => {
            return Ok(Returns::NOTHING);
        }
        found => found?,
    };
    let results = [
        sources::compile_script(stack, &path, &files::decode(&path, &source)?, Role::Module)?,
        stack.string(&path),
    ];
    Ok(stack.give_all(&results))
}

/// Loads a module and returns true, unless it is part of a top level or of another module.
fn require_in_play(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (name, is_in_play) =
        (check::text(stack, 1, "a module's name")?, !stack.bindings().recorder.is_on());
    if is_in_play {
        baseline::require_in_play(stack, world, name)?;
    }
    Ok(stack.give_boolean(is_in_play))
}

/// `world:read_file(path)` returns the bytes of one of the game's files.
fn read_file(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (path, game) =
        (check::text(stack, 2, "a file's path")?, stack.bindings().game.borrow().clone());
    let game =
        game.ok_or_else(|| Error::invalid(format!("cannot read {path}: no game is loaded")))?;
    let bytes = files::ensure_inside(path)
        .and_then(|()| (game.loader)(path))
        .map_err(|error| files::cannot_read(path, &error))?;
    stack
        .bindings()
        .recorder
        .note(|recording| _ = recording.inputs.insert(path.to_owned(), hash::of_bytes(0, &bytes)));
    let content = stack.string(bytes);
    stack.enforce_memory_limit().map(|()| stack.give(content))
}
