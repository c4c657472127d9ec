//! What `input.lua` calls.

use serde::Serialize;
use undangle::Result;
use undangle_lua::{FromArguments, Scripts};

use crate::{Gamepad, Input};

pub(super) fn install(scripts: &Scripts) -> Result<()> {
    add(scripts, "is_key_down", |input, (key,): (String,)| input.try_is_key_down(&key))?;
    add(scripts, "is_mouse_down", |input, (button,)| Ok(input.is_mouse_down(button)))?;
    add(scripts, "mouse", |input, ()| Ok(input.mouse()))?;
    add(scripts, "gamepad_count", |input, ()| Ok(input.gamepads().len()))?;
    add(scripts, "is_gamepad_down", |input, (button, number): (String, _)| {
        gamepad(input, number).is_down(&button)
    })?;
    add(scripts, "gamepad_axis", |input, (axis, number): (String, _)| {
        gamepad(input, number).axis(&axis)
    })
}

fn add<A: FromArguments, R: Serialize>(
    scripts: &Scripts,
    name: &str,
    read: impl Fn(&Input, A) -> Result<R> + Send + 'static,
) -> Result<()> {
    let name = format!("undangle.native.{name}");
    scripts.add_function(&name, move |world, arguments| read(world.resource()?, arguments))
}

/// Gives the gamepad with a number from 1, or one at rest.
fn gamepad(input: &Input, number: usize) -> Gamepad {
    input.gamepads().get(number.wrapping_sub(1)).cloned().unwrap_or_default()
}
