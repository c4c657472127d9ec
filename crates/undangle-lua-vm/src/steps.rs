//! Working out the next steps of a loop at once, which Lua then takes without a call.
//!
//! They are dropped as soon as Rust code runs that could change the world, and the loop's function is
//! then called as usual. So a loop never sees a value that is out of date.

use std::cell::Cell;
use std::rc::Rc;

use undangle_lua_sys as ffi;

use crate::context::Context;
use crate::host::Host;
use crate::layout::{self, Raw};
use crate::{Ready, Stack};

/// The values of some steps, one step after another.
pub struct Steps<'a, H: Host> {
    context: &'a Context<H>,
    values: &'a mut [Raw],
    width: usize,
    /// How many steps have all the values that have been given so far.
    count: usize,
}

impl<H: Host> Steps<'_, H> {
    /// Gives each step its value at a position. Those for which there is none are left out. The first value
    /// of a step must not be nil, since the loop would not end there.
    #[inline(always)]
    pub fn fill(&mut self, position: usize, values: impl Iterator<Item = Ready>) {
        let mut filled = 0;
        for (step, value) in self.values.chunks_exact_mut(self.width).take(self.count).zip(values) {
            step[position].assign(value.to_raw(self.context));
            filled += 1;
        }
        self.count = filled;
    }

    /// Asks the processor for the objects among the values, and for the fields of the tables. They lie all
    /// over the heap, and the loop would otherwise wait for each.
    #[inline]
    pub fn prefetch(&self) {
        let values = &self.values[..self.count * self.width];
        values.iter().for_each(|value| layout::prefetch(value.object()));
        // SAFETY: each value is anchored.
        values.iter().for_each(|&value| layout::prefetch(unsafe { layout::nodes_of(value) }));
    }
}

impl<H: Host> Stack<'_, H> {
    /// Has `fill` give up to `most` next steps of the running function, which is a loop's, with `width`
    /// values each. It returns their number. `taken` is to count those that Lua takes, and begins at 0.
    #[inline(always)]
    pub fn prepare_steps(
        &mut self,
        (most, width): (usize, usize),
        taken: &Rc<Cell<usize>>,
        fill: impl FnOnce(&mut Steps<'_, H>),
    ) -> usize {
        let (context, prepared) = (self.context, &self.context.steps);
        prepared.cancel();
        // SAFETY: the thread is alive.
        let Some((closure, function)) = (unsafe { layout::running_closure(self.state) }) else {
            return 0;
        };
        // No anchor can change meanwhile, since that asks for the values.
        let mut values = prepared.values.borrow_mut();
        values.clear();
        values.resize(most * width, Raw::NIL);
        let mut steps = Steps { context, values: &mut values, width, count: most };
        fill(&mut steps);

        taken.set(0);
        prepared.taken.replace(taken.clone());
        let (count, values, taken) = (steps.count, values.as_ptr().cast(), taken.as_ptr());
        // SAFETY: the context keeps the values and the count until the steps are next cancelled.
        unsafe { *prepared.record = ffi::Steps { closure, function, values, width, count, taken } };
        count
    }
}
