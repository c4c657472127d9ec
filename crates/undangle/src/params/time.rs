//! Time and chance as parameters.

use undangle_storage::{ChangeMark, Result};

use super::{Fetch, ReadOnlyParam};
use crate::access::Declaration;
use crate::clock::Clock;
use crate::lender::Lender;
use crate::queues::Reader;
use crate::rng::Rng;
use crate::world::{Output, World};

/// A system's [parameter](super::Param) that tells the time.
///
/// ```
/// # use undangle::prelude::*;
/// # let mut world = World::new();
/// world.step(0.5)?;
/// world.add_system("clock", |time: Time| {
///     assert_eq!((time.tick(), time.dt(), time.elapsed()), (2, 0.25, 0.75));
/// });
/// world.step(0.25)?;
/// # Ok::<(), undangle::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Time(Clock);

impl Time {
    /// Returns the seconds that this tick has added, as [`World::dt`] does.
    #[inline]
    pub fn dt(self) -> f64 {
        self.0.dt
    }

    /// Returns the game time in seconds, as [`World::time`] does.
    #[inline]
    pub fn elapsed(self) -> f64 {
        self.0.time
    }

    /// Returns the number of ticks begun, as [`World::tick`] does.
    #[inline]
    pub fn tick(self) -> u64 {
        self.0.tick
    }
}

impl ReadOnlyParam for Time {}

impl Fetch for Time {
    type State = ();
    type Item<'a> = Self;

    fn declare(_: &mut Declaration) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn fetch<'a>((): &'a mut (), lender: &mut Lender<'a>) -> Result<Self> {
        Ok(Self(*lender.clock))
    }
}

/// The systems that draw from the world's generator conflict, and so draw in the declared order.
impl Fetch for &mut Rng {
    type State = Option<Rng>;
    type Item<'a> = &'a mut Rng;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.shared::<&'static mut Rng>(true, "the random generator")
    }

    fn take(rng: &mut Option<Rng>, world: &mut World, _: &Reader, _: &mut Output) {
        *rng = Some(world.rng.clone());
    }

    fn fetch<'a>(rng: &'a mut Option<Rng>, _: &mut Lender<'a>) -> Result<&'a mut Rng> {
        Ok(rng.as_mut().expect("it has been taken"))
    }

    fn give_back(rng: &mut Option<Rng>, world: &mut World, _: ChangeMark, _: &mut Output) {
        if let Some(rng) = rng.take() {
            world.rng = rng;
        }
    }
}
