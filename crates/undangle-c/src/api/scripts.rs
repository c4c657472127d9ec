//! Running scripts, and calls between them and the host.

use std::time::Duration;

use undangle::reflect::Value;
use undangle::{Error, Result};

use crate::arguments::{UndangleString, UndangleText, array};
use crate::callback::{Closure, Occasion, UndangleCallback};
use crate::handles::UndangleWorld;
use crate::host::{call, call_outside_loops};
use crate::lent::UNDANGLE_MAX_ARGUMENTS;
use crate::status::UndangleStatus;
use crate::types::UndangleData;

/// Sets how long one call into scripts may take, and how many bytes they may hold; 0 is no limit. They
/// are 10 s and 1 GiB at first. Call it before anything else about scripts.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_limit_scripts(
    world: UndangleWorld,
    seconds: f64,
    bytes: usize,
) -> UndangleStatus {
    call(world, |_, host| {
        if host.scripts.get().is_some() {
            return Err(Error::invalid("the world has its scripts already"));
        }
        let budget = Duration::try_from_secs_f64(seconds).map_err(Error::invalid)?;
        let mut options = host.options.borrow_mut();
        options.budget = Some(budget).filter(|it| !it.is_zero());
        options.memory = Some(bytes).filter(|&it| it > 0);
        Ok(())
    })
}

/// Runs a game's top level. `path` is a script, or a folder with `main.lua`. Scripts see the described
/// types that are registered by then, and their systems run in `undangle_step`.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_load_scripts(
    world: UndangleWorld,
    path: UndangleString,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        host.scripts(world)?.load(world, path.read("the path")?)
    })
}

/// Reads the game that was last loaded again, and keeps what play has changed. If the new text fails,
/// the old goes on.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_reload_scripts(world: UndangleWorld) -> UndangleStatus {
    call_outside_loops(world, |world, host| host.scripts(world)?.reload(world))
}

/// Runs source text as a top level. `name` is the file that messages blame.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_run_script(
    world: UndangleWorld,
    name: UndangleString,
    source: UndangleText,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        host.scripts(world)?.run(world, name.read("the script's name")?, source.read("the source")?)
    })
}

/// Gives scripts a global function, or one inside a global table, like "audio.play". It takes up to
/// `arity` arguments by `undangle_read`, and may `undangle_return` a result. A failure that it returns
/// is raised in the script.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_add_function(
    world: UndangleWorld,
    name: UndangleString,
    arity: usize,
    function: UndangleCallback,
) -> UndangleStatus {
    type Arguments = (Value, Value, Value, Value, Value, Value, Value, Value);

    let closure = Closure::new(world, function);
    call_outside_loops(world, |world, host| {
        if arity > UNDANGLE_MAX_ARGUMENTS {
            let reason =
                format_args!("a function takes at most {UNDANGLE_MAX_ARGUMENTS} arguments");
            return Err(Error::invalid(reason));
        }
        let (closure, name) = (closure.checked()?, name.read("the function's name")?);
        host.scripts(world)?.add_function(name, move |world, arguments: Arguments| {
            let arguments = Vec::from(<[Value; UNDANGLE_MAX_ARGUMENTS]>::from(arguments));
            if arguments[arity..].iter().any(|extra| *extra != Value::Nil) {
                return Err(Error::invalid(format_args!("it takes at most {arity} arguments")));
            }
            closure.call(world, Occasion { arguments: Ok(arguments), ..Occasion::default() })
        })
    })
}

/// Calls a global function of the scripts with copies of `count` arguments, and copies its result over
/// `result`, which may be none.
///
/// # Safety
/// `arguments` points to that many.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn undangle_call(
    world: UndangleWorld,
    name: UndangleString,
    arguments: *const UndangleData,
    count: usize,
    result: UndangleData,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        // SAFETY: the caller's promise.
        let arguments = unsafe { array(arguments, count, "the list of arguments") }?;
        let arguments = arguments.iter().map(UndangleData::read).collect::<Result<Vec<_>>>()?;
        let name = name.read("the function's name")?;
        let returned = host.scripts(world)?.call(world, name, arguments)?;
        result.write(world, returned).map_err(|it| it.context(format_args!("bad result of {name}")))
    })
}

/// Writes `undangle.d.lua` into a folder, which gives an editor the types of all that scripts can use by
/// now: the API, their own components, the host's described types, and the names of its functions.
#[unsafe(no_mangle)]
pub extern "C" fn undangle_write_definitions(
    world: UndangleWorld,
    folder: UndangleString,
) -> UndangleStatus {
    call_outside_loops(world, |world, host| {
        host.scripts(world)?.write_definitions(world, folder.read("the folder")?).map(drop)
    })
}
