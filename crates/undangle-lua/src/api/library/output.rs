//! Where the scripts' output goes: to the host's print handler, or to the world's warnings.

use std::io::Write;

use undangle::{Result, World};

use crate::api::check;
use crate::state::{Returns, Stack};

/// Hands a text to the host's handler, or to stdout.
pub(super) fn write(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    if stack.bindings().mode.get().is_replay() {
        return Ok(Returns::NOTHING);
    }
    let text = stack.as_bytes(stack.arg(1)).unwrap_or_default();
    let output = stack.bindings().print_handler.borrow().clone();
    stack.printing(|| match output {
        Some(output) => output(text),
        // As with Lua's own `print`, a closed stdout is not the script's error.
        None => {
            let _ = std::io::stdout().write_all(text);
        }
    });
    Ok(Returns::NOTHING)
}

/// Makes a warning of a text for `io.stderr`, unless it is blank.
pub(super) fn write_error(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let text = stack.as_bytes(stack.arg(1)).unwrap_or_default().trim_ascii_end();
    if !text.is_empty() {
        give_warning(stack, world, &String::from_utf8_lossy(text));
    }
    Ok(Returns::NOTHING)
}

/// Passes a warning to the world. Warnings are always on, so `@on` and its kin do nothing.
pub(super) fn warn(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let count = stack.arg_count().max(1);
    let pieces = (1..=count).map(|position| check::text(stack, position, "a warning"));
    let text = pieces.collect::<Result<String>>()?;
    if count > 1 || !text.starts_with('@') {
        give_warning(stack, world, &text);
    }
    Ok(())
}

fn give_warning(stack: &Stack<'_>, world: &mut World, text: &str) {
    if !stack.bindings().mode.get().is_replay() {
        let warning = format!("{}: {text}", stack.site());
        stack.printing(|| world.warn(warning));
    }
}
