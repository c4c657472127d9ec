//! `math.random` and `math.randomseed`, on the world's generator.

use undangle::{Error, Result, Rng, World};

use super::replace;
use crate::api::check;
use crate::api::members::Give;
use crate::state::recording::Reading;
use crate::state::{Number, Returns, Stack};

pub(super) fn install(stack: &mut Stack<'_>) -> Result<()> {
    replace(stack, "math.random", random)?;
    replace(stack, "math.randomseed", randomseed)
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
