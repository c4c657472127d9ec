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
    values: &'a mut Vec<Raw>,
}

impl<H: Host> Steps<'_, H> {
    /// Adds a value. The first of each step must not be nil, or the loop would not end there.
    #[inline(always)]
    pub fn push(&mut self, value: Ready) {
        let value = value.to_raw(self.context);
        layout::prefetch(value.object());
        self.values.push(value);
    }
}

impl<H: Host> Stack<'_, H> {
    /// Has `fill` give the next steps of the running function, which is a loop's, with `width` values each.
    /// A step that lacks some is left out. `taken` is to count those that Lua takes, and begins at 0.
    /// It returns their number.
    #[inline(always)]
    pub fn prepare_steps(
        &mut self,
        width: usize,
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
        fill(&mut Steps { context, values: &mut values });
        // The tables lie all over the heap, and the loop would otherwise wait for each one's fields.
        for &value in &*values {
            // SAFETY: the value is anchored.
            layout::prefetch(unsafe { layout::nodes_of(value) });
        }

        taken.set(0);
        prepared.taken.replace(taken.clone());
        let (count, values, taken) = (values.len() / width, values.as_ptr().cast(), taken.as_ptr());
        // SAFETY: the context keeps the values and the count until the steps are next cancelled.
        unsafe { *prepared.record = ffi::Steps { closure, function, values, width, count, taken } };
        count
    }
}
