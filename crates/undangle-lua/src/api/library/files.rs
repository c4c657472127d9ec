//! Reading the game's files: `world:read_file`, and an `io` that can do no more than that and `print`.

use std::io;

use undangle::{Error, Result, World};

use super::{base, output, run_lua};
use crate::api::members::world_method;
use crate::api::{builtins, check, globals};
use crate::state::{OWN_CHUNK, Returns, Stack, Table, Val};
use crate::{Options, files, hash};

/// The numbers that C has for these errors, which `io.open` returns.
const NO_SUCH_FILE: i64 = 2;
const PERMISSION_DENIED: i64 = 13;

/// `io.stdin`, `io.stdout` or `io.stderr`, with its methods attached. It has no state, so a save
/// needs only its name.
#[derive(Clone)]
struct StandardFile;

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World, options: &Options) -> Result<()> {
    world_method::<1>(stack, "read_file", read_file);
    stack.define_class::<StandardFile>("file");
    stack.metamethod::<StandardFile, _>("__index", index_standard_file);

    let (methods, shared) = (stack.table(0, 0), stack.table(0, 0));
    let host = [
        ("methods", methods.into()),
        ("shared", shared.into()),
        ("stdin", standard_file(stack, methods)),
        ("stdout", standard_file(stack, methods)),
        ("stderr", standard_file(stack, methods)),
        ("own_chunk", stack.string(OWN_CHUNK)),
        ("compile", stack.function(base::compile)),
        ("fail", stack.function(fail)),
        ("read", stack.function(read)),
        ("write", stack.function(output::write)),
        ("write_error", stack.function(output::write_error)),
    ];
    let io = run_lua(stack, world, include_str!("files.lua"), &host)?;
    // Every save names these two, so they are there with system access too.
    builtins::add_library(stack, "(file)", methods);
    builtins::add_library(stack, "(io)", shared);
    if options.system_access { Ok(()) } else { globals::replace(stack, "io", io) }
}

fn standard_file<'s>(stack: &mut Stack<'s>, methods: Table<'_>) -> Val<'s> {
    let file = stack.object(StandardFile);
    stack.attach(file, methods);
    file
}

fn index_standard_file(stack: &mut Stack<'_>, _: &mut World, _: StandardFile) -> Result<Returns> {
    let methods = stack.attached(stack.arg(1));
    let methods = check::table(stack, methods, "a file's methods")?;
    let method = stack.get(methods, stack.arg(2));
    Ok(stack.give(method))
}

/// Raises an error that blames the script's line, however deep in the runtime's own Lua it is called.
fn fail(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    Err(Error::invalid(String::from_utf8_lossy(stack.as_bytes(stack.arg(1)).unwrap_or_default())))
}

/// Reads one of the game's files. It counts as an input of a running top level, so that a restore
/// notices an edit.
pub(super) fn read_input(stack: &Stack<'_>, path: &str) -> io::Result<Vec<u8>> {
    let path = path.trim_start_matches("./");
    let game = stack.bindings().game.borrow().clone();
    let game = game.ok_or_else(|| io::Error::other("no game is loaded"))?;
    files::ensure_inside(path)?;
    let bytes = (game.loader)(path)?;
    stack
        .bindings()
        .recorder
        .note(|recording| _ = recording.inputs.insert(path.to_owned(), hash::of_bytes(0, &bytes)));
    Ok(bytes)
}

/// `world:read_file(path)` returns the bytes of one of the game's files.
fn read_file(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let path = check::text(stack, 2, "a file's path")?;
    let bytes = read_input(stack, path).map_err(|error| files::cannot_read(path, &error))?;
    let content = stack.string(bytes);
    stack.enforce_memory_limit().map(|()| stack.give(content))
}

/// Returns the bytes of one of the game's files, or what `io.open` does on failure: nil, a message
/// and a number.
fn read(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let path = check::text(stack, 1, "a file's path")?;
    let results = match read_input(stack, path) {
        Ok(bytes) => vec![stack.string(bytes)],
        Err(error) => {
            // Each system has its own words for a missing file, and a game must not differ by them.
            let (reason, number) = match files::is_absence(&error) {
                true => ("No such file or directory".to_owned(), NO_SUCH_FILE),
                false => (error.to_string(), PERMISSION_DENIED),
            };
            vec![stack.nil(), stack.string(format!("{path}: {reason}")), stack.integer(number)]
        }
    };
    stack.enforce_memory_limit().map(|()| stack.give_all(&results))
}
