//! The harmless part of `os`: the clocks.

use std::time::SystemTime;

use undangle::{Error, Result, World};

use super::{replace, run_lua};
use crate::Options;
use crate::api::check;
use crate::state::recording::Reading;
use crate::state::{Returns, Stack, Val};

pub(super) fn install(stack: &mut Stack<'_>, world: &mut World, options: &Options) -> Result<()> {
    replace(stack, "os.clock", clock)?;
    replace(stack, "os.date", date)?;
    replace(stack, "os.time", time)?;
    if !options.system_access {
        run_lua(stack, world, include_str!("os.lua"), &[])?;
    }
    Ok(())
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

/// `os.clock()`. What a top level reads of the clocks is saved, so that an edited one can be given
/// the same.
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
