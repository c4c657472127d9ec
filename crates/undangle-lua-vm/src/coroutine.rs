//! Reading the calls in which a coroutine waits, and building one that waits in given calls.
//!
//! What is built may come from a hostile file. So a frame is given only as a closure, one of its
//! calls, and values. Whatever else Lua trusts is derived from the code, and so are the types that
//! it assumes of registers.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr;
use std::rc::Rc;

use undangle_lua_sys as ffi;
use undangle_storage::{Error, ErrorKind, Result};

use crate::function::typed_value;
use crate::host::Host;
use crate::layout::Raw;
use crate::{Closure, Number, Stack, Table, Type, Val, Variable, WaitPoint};

typed_value! {
    /// A thread of Lua's.
    Coroutine
}

/// How far a coroutine has come.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Status {
    /// The coroutine has not begun. Its body is in slot 1.
    Unstarted,
    /// The coroutine is running, or has resumed one that is.
    Running,
    /// The coroutine has yielded.
    Waiting,
    /// The coroutine has returned, or has been closed.
    Finished,
    /// The coroutine has raised the error in its last slot.
    Failed,
}

/// One of the calls in which a coroutine waits. Its values are given by their slots.
pub enum Frame {
    /// A Lua function that has made a call.
    Lua(LuaFrame),
    /// `pcall`.
    Pcall,
    /// `xpcall`, with its handler.
    Xpcall(usize),
    /// A Lua function, with its line, that has set off a metamethod.
    Metamethod(usize, u32),
    /// A native function that cannot be built again.
    Native,
}

/// A Lua function that has made a call.
pub struct LuaFrame {
    /// The function. Its registers follow it.
    pub closure: usize,
    /// The call.
    pub wait: Rc<WaitPoint>,
    /// The values of `...`.
    pub varargs: Range<usize>,
    /// Whether a tail call has led to it, which only tracebacks show.
    pub is_tail_call: bool,
}

/// One of the calls that a coroutine is to wait in, and the values that it takes.
#[derive(Clone, Copy)]
pub enum NewFrame {
    /// A call of a Lua function. It takes a closure, the values of `...`, and one for each register
    /// of that call. A [`Variable`] in a register becomes that local.
    #[allow(missing_docs, reason = "as in `LuaFrame`")]
    Lua { call: usize, varargs: usize, is_tail_call: bool },
    /// A call of `pcall`, which takes nothing.
    Pcall,
    /// A call of `xpcall`, which takes the handler.
    Xpcall,
}

/// The elements of an array, one after another.
struct Values<'t> {
    array: Table<'t>,
    taken: i64,
}

impl Values<'_> {
    fn next<'s>(&mut self, stack: &mut Stack<'s, impl Host>) -> Val<'s> {
        self.taken += 1;
        stack.get_element(self.array, self.taken)
    }
}

impl<'s, H: Host> Stack<'s, H> {
    /// The value, if it is a coroutine.
    #[inline]
    pub fn as_coroutine<'v>(&self, value: Val<'v>) -> Option<Coroutine<'v>> {
        (self.type_of(value) == Type::Thread).then_some(Coroutine(value))
    }

    pub(crate) fn thread_of(&self, coroutine: Coroutine<'_>) -> *mut ffi::lua_State {
        self.object_of(coroutine).cast()
    }

    /// Pushes a new coroutine that has finished.
    pub fn coroutine(&mut self) -> Coroutine<'s> {
        // SAFETY: `pushed` makes room.
        Coroutine(self.pushed(|state| unsafe { _ = ffi::lua_newthread(state) }))
    }

    /// Pushes the coroutine that this stack is of.
    pub fn own_coroutine(&mut self) -> Coroutine<'s> {
        // SAFETY: `pushed` makes room.
        Coroutine(self.pushed(|state| unsafe { _ = ffi::lua_pushthread(state) }))
    }

    /// Pushes the coroutine of a function that has come from `coroutine.wrap`.
    pub fn as_wrapped(&mut self, value: Val<'_>) -> Option<Coroutine<'s>> {
        // SAFETY: the index is acceptable.
        (unsafe { ffi::is_wrapped(self.state, value.index) } != 0)
            .then(|| Coroutine(self.native_upvalue(value, 1)))
    }

    /// Pushes what `coroutine.wrap` makes of a coroutine.
    pub fn wrap(&mut self, coroutine: Coroutine<'_>) -> Val<'s> {
        let function = self.copy(coroutine);
        // SAFETY: the function replaces the copy on top, which nothing has seen.
        unsafe { ffi::wrap(self.state) };
        function
    }

    /// Whether the running native function may yield.
    pub fn can_yield(&self) -> bool {
        // SAFETY: the thread is alive.
        unsafe { ffi::lua_isyieldable(self.state) != 0 }
    }

    /// How far a coroutine has come.
    pub fn status(&self, coroutine: Coroutine<'_>) -> Status {
        let thread = self.thread_of(coroutine);
        if thread == self.state
            || thread == self.context.scratch
            || self.context.running_threads.borrow().contains(&thread)
        {
            return Status::Running;
        }
        // SAFETY: the coroutine is on the stack.
        match unsafe { ffi::lua_status(thread) } {
            ffi::LUA_YIELD => Status::Waiting,
            ffi::LUA_OK if self.slot_count(coroutine) > 1 => Status::Unstarted,
            ffi::LUA_OK => Status::Finished,
            _ => Status::Failed,
        }
    }

    /// How many slots a coroutine has in use. The first is no value's.
    pub fn slot_count(&self, coroutine: Coroutine<'_>) -> usize {
        // SAFETY: the coroutine is on the stack.
        unsafe { ffi::slot_count(self.thread_of(coroutine)) as usize }
    }

    /// Pushes the value in a slot; nil past the last.
    pub fn slot(&mut self, coroutine: Coroutine<'_>, slot: usize) -> Val<'s> {
        if slot >= self.slot_count(coroutine) {
            return self.nil();
        }
        // SAFETY: the coroutine is on the stack, and keeps the values in its slots.
        unsafe {
            self.push_raw(Raw::load(ffi::slot(self.thread_of(coroutine), slot as c_int).cast()))
        }
    }

    /// The slots of the values that are still to be closed, from the lowest.
    pub fn slots_to_close(&self, coroutine: Coroutine<'_>) -> Vec<usize> {
        let previous = |&slot: &c_int| {
            // SAFETY: the coroutine is on the stack, and each slot is one that the last call has given.
            Some(unsafe { ffi::previous_to_close(self.thread_of(coroutine), slot) })
                .filter(|&it| it > 0)
        };
        let mut slots: Vec<usize> =
            std::iter::successors(Some(0), previous).skip(1).map(|it| it as usize).collect();
        slots.reverse();
        slots
    }

    /// Pushes a table of the locals that a coroutine shares with closures, by their slots.
    pub fn open_variables(&mut self, coroutine: Coroutine<'_>) -> Table<'s> {
        let (by_slot, thread) = (self.table(0, 0), self.thread_of(coroutine));
        let (mut variable, mut slot) = (ptr::null_mut(), 0);
        loop {
            // SAFETY: the coroutine is on the stack, and keeps its open variables. Nothing in this
            // loop closes one.
            variable = unsafe { ffi::next_open(thread, variable, &mut slot) };
            if variable.is_null() {
                return by_slot;
            }
            self.scope(|stack| {
                // SAFETY: as above.
                let variable = unsafe { stack.push_raw(Raw::of_object(variable, ffi::LUA_TUPVAL)) };
                stack.set_element(by_slot, slot.into(), variable);
            });
        }
    }

    fn raw_frames(&self, coroutine: Coroutine<'_>) -> Vec<ffi::Frame> {
        let (mut frames, mut frame, mut call) = (Vec::new(), ffi::Frame::default(), ptr::null());
        loop {
            // SAFETY: the coroutine is on the stack, and the call is the one that has just been given.
            call = unsafe { ffi::next_frame(self.thread_of(coroutine), call, &mut frame) };
            if call.is_null() {
                return frames;
            }
            frames.push(frame);
        }
    }

    /// The calls in which a coroutine waits, from the outermost. The native function that has
    /// yielded is left out.
    pub fn frames(&mut self, coroutine: Coroutine<'_>) -> Vec<Frame> {
        let frames =
            self.raw_frames(coroutine).into_iter().filter(|frame| frame.kind != ffi::FRAME_YIELD);
        frames.map(|frame| self.scope(|stack| stack.describe_frame(coroutine, frame))).collect()
    }

    fn describe_frame(&mut self, coroutine: Coroutine<'_>, frame: ffi::Frame) -> Frame {
        let slot = frame.function as usize;
        let function = self.slot(coroutine, slot);
        let closure = match (frame.kind, self.as_closure(function)) {
            (ffi::FRAME_LUA, Some(closure)) => closure,
            (ffi::FRAME_PCALL, _) => return Frame::Pcall,
            (ffi::FRAME_XPCALL, _) => return Frame::Xpcall(slot + 2),
            _ => return Frame::Native,
        };
        let prototype = self.prototype_of(closure);
        let Some(wait) = self.listing(prototype).wait_point_at(frame.instruction as usize) else {
            // SAFETY: the prototype is on the stack, and the instruction is one of its own.
            return Frame::Metamethod(slot, unsafe {
                ffi::line_of(self.object_of(prototype), frame.instruction)
            } as u32);
        };
        let varargs = slot - frame.varargs as usize..slot;
        Frame::Lua(LuaFrame { closure: slot, wait, varargs, is_tail_call: frame.is_tail_call != 0 })
    }

    /// Pushes each thread that is running, from the main one on.
    pub fn running_coroutines(&mut self) -> Vec<Coroutine<'s>> {
        let threads = self.context.running_threads.borrow().clone();
        // SAFETY: a thread that is running is alive.
        let push = |thread: *mut ffi::lua_State| unsafe {
            self.push_raw(Raw::of_object(thread.cast(), ffi::LUA_TTHREAD))
        };
        threads.into_iter().map(push).map(Coroutine).collect()
    }

    /// Lists the locals of a coroutine's Lua functions: the slot of each one's closure, its
    /// position among all the locals of that, and its own slot.
    pub fn locals(&mut self, coroutine: Coroutine<'_>) -> Vec<(usize, usize, usize)> {
        let mut locals = Vec::new();
        for frame in
            self.raw_frames(coroutine).into_iter().filter(|frame| frame.kind == ffi::FRAME_LUA)
        {
            let slot = frame.function as usize;
            let listing = self.scope(|stack| {
                let function = stack.slot(coroutine, slot);
                let prototype = stack.prototype_of(stack.as_closure(function)?);
                Some(stack.listing(prototype))
            });
            let in_scope = listing.iter().flat_map(|it| it.locals_at(frame.instruction as usize));
            locals.extend(in_scope.zip(slot + 1..).map(|(local, own)| (slot, local, own)));
        }
        locals
    }

    /// Gives a finished coroutine a body, with which it is to start.
    pub fn set_body(&mut self, coroutine: Coroutine<'_>, body: Val<'_>) -> Result<()> {
        self.build_coroutine(coroutine, |stack| stack.add_slot(coroutine, body).map(drop))
    }

    /// Makes a finished coroutine one that has raised `error`, and has yet to close the elements of
    /// `to_close`.
    pub fn set_failure(
        &mut self,
        coroutine: Coroutine<'_>,
        error: Val<'_>,
        to_close: Table<'_>,
    ) -> Result<()> {
        self.build_coroutine(coroutine, |stack| {
            let thread = stack.thread_of(coroutine);
            stack.for_each_pair(to_close, |stack, _, value| {
                // SAFETY: the slot is in use, and above all that have been marked.
                stack
                    .add_slot(coroutine, value)
                    .map(|slot| unsafe { ffi::mark_to_close(thread, slot) })
            })?;
            // SAFETY: the coroutine has no calls, and the error is in its last slot.
            stack.add_slot(coroutine, error).map(|_| unsafe { ffi::mark_failed(thread) })
        })
    }

    /// Makes a finished coroutine one that waits in these calls, which take their values from an array.
    pub fn set_frames(
        &mut self,
        coroutine: Coroutine<'_>,
        frames: &[NewFrame],
        values: Table<'_>,
    ) -> Result<()> {
        let mut values = Values { array: values, taken: 0 };
        self.build_coroutine(coroutine, |stack| {
            for &frame in frames {
                stack.scope(|stack| match frame {
                    NewFrame::Lua { call, varargs, is_tail_call } => {
                        stack.add_lua_frame(coroutine, (call, varargs, is_tail_call), &mut values)
                    }
                    NewFrame::Pcall => {
                        let slots = [stack.nil(), stack.boolean(true)];
                        stack.add_native_frame(coroutine, ffi::FRAME_PCALL, &slots)
                    }
                    NewFrame::Xpcall => {
                        let slots =
                            [stack.nil(), stack.nil(), values.next(stack), stack.boolean(true)];
                        ensure(
                            stack.type_of(slots[2]) == Type::Function,
                            "a handler is no function",
                        )?;
                        stack.add_native_frame(coroutine, ffi::FRAME_XPCALL, &slots)
                    }
                })?;
            }
            let function = stack.nil();
            stack.add_native_frame(coroutine, ffi::FRAME_YIELD, &[function])
        })
    }

    /// Runs `build`, which must not run the collector, on a finished coroutine. If that fails, it
    /// is one again.
    fn build_coroutine(
        &mut self,
        coroutine: Coroutine<'_>,
        build: impl FnOnce(&mut Stack<'_, H>) -> Result<()>,
    ) -> Result<()> {
        /// Discards a half-built coroutine, also on a panic.
        struct Unfinished(*mut ffi::lua_State);

        impl Drop for Unfinished {
            fn drop(&mut self) {
                // SAFETY: the coroutine is on the stack, and is not running.
                unsafe { ffi::discard_frames(self.0) }
            }
        }

        ensure(self.status(coroutine) == Status::Finished, "it is built twice")?;
        let unfinished = Unfinished(self.thread_of(coroutine));
        self.scope(build).map(|()| std::mem::forget(unfinished))
    }

    /// Puts a value into the next slot of a coroutine that is being built, and returns that.
    fn add_slot(&mut self, coroutine: Coroutine<'_>, value: Val<'_>) -> Result<c_int> {
        let slot = self.slot_count(coroutine) as c_int;
        self.copy(value);
        self.top -= 1;
        // SAFETY: the coroutine is not running, and the call pops the copy.
        match unsafe { ffi::add_slot(self.thread_of(coroutine), self.state) } {
            0 => Err(Error::new(ErrorKind::Limit, "a coroutine's stack is too large")),
            _ => Ok(slot),
        }
    }

    fn add_native_frame(
        &mut self,
        coroutine: Coroutine<'_>,
        kind: c_int,
        slots: &[Val<'_>],
    ) -> Result<()> {
        let frame = ffi::Frame {
            kind,
            function: self.slot_count(coroutine) as c_int,
            ..Default::default()
        };
        slots.iter().try_for_each(|&value| self.add_slot(coroutine, value).map(drop))?;
        // SAFETY: the slots are those that this kind of function has while it waits.
        unsafe { ffi::add_frame(self.thread_of(coroutine), &frame) };
        Ok(())
    }

    fn add_lua_frame(
        &mut self,
        coroutine: Coroutine<'_>,
        (call, varargs, is_tail_call): (usize, usize, bool),
        values: &mut Values<'_>,
    ) -> Result<()> {
        let (function, nil, thread) = (values.next(self), self.nil(), self.thread_of(coroutine));
        let closure: Closure<'_> =
            self.as_closure(function).ok_or_else(|| unfit("it waits in no function"))?;
        let prototype = self.prototype_of(closure);
        let listing = self.listing(prototype);
        let wait = listing.wait_point(call).ok_or_else(|| unfit("it waits in no call"))?;
        ensure(listing.is_vararg || varargs == 0, "a function has no `...`")?;

        // A function with `...` leaves the place where it was called, and runs above its arguments.
        let mut slot = self.add_slot(coroutine, function)?;
        if listing.is_vararg {
            (0..listing.parameter_count)
                .try_for_each(|_| self.add_slot(coroutine, nil).map(drop))?;
            for _ in 0..varargs {
                self.scope(|stack| {
                    let value = values.next(stack);
                    stack.add_slot(coroutine, value)
                })?;
            }
            slot = self.add_slot(coroutine, function)?;
        }

        let registers: Vec<Val<'_>> = wait.registers.iter().map(|_| values.next(self)).collect();
        self.check_registers(&wait, &registers)?;
        for (register, &given) in registers.iter().enumerate() {
            let variable = self.as_variable(given);
            let value = variable.map_or(given, |variable| self.value_of(variable));
            let slot = self.add_slot(coroutine, value)?;
            if let Some(variable) = variable {
                ensure(
                    wait.captured.contains(&register) && !self.is_open(variable),
                    "a local is shared in vain",
                )?;
                // SAFETY: the slot is the highest yet, and the code closes it when its scope ends.
                unsafe { ffi::open_variable(thread, self.object_of(variable), slot) };
            }
            // The fourth register of a loop over `next` is no value to close, but a rank.
            let closes_loop = wait.generic_loops.iter().any(|first| first + 3 == register)
                && self.type_of(value) != Type::Number;
            if (closes_loop || wait.to_close.contains(&register)) && self.is_truthy(value) {
                // SAFETY: the slot is the highest yet, and the code closes it when its scope ends.
                unsafe { ffi::mark_to_close(thread, slot) };
            }
        }
        let (instruction, varargs) = (wait.instruction as c_int, varargs as c_int);
        let frame = ffi::Frame {
            kind: ffi::FRAME_LUA,
            function: slot,
            instruction,
            varargs,
            is_tail_call: is_tail_call.into(),
        };
        // SAFETY: the slots are as the code has them at that call, which is all that lies below its callee.
        unsafe { ffi::add_frame(thread, &frame) };
        Ok(())
    }

    /// Fails unless the registers have the types that the code assumes without looking.
    fn check_registers(&self, wait: &WaitPoint, registers: &[Val<'_>]) -> Result<()> {
        for &first in &wait.numeric_loops {
            let numbers = [0, 1, 2]
                .map(|offset| registers.get(first + offset).and_then(|&it| self.as_number(it)));
            let are_alike = matches!(
                numbers,
                [Some(Number::Int(_)), Some(Number::Int(_)), Some(Number::Int(_))]
                    | [Some(Number::Float(_)), Some(Number::Float(_)), Some(Number::Float(_))]
            );
            ensure(are_alike, "a loop has no numbers")?;
        }
        let is_table = |&register: &usize| {
            registers.get(register).is_some_and(|&it| self.type_of(it) == Type::Table)
        };
        ensure(wait.constructors.iter().all(is_table), "a constructor has no table")
    }

    /// Whether a variable is still the local of a function in progress.
    pub fn is_open(&self, variable: Variable<'_>) -> bool {
        // SAFETY: the variable is on the stack.
        unsafe { ffi::is_open(self.object_of(variable)) != 0 }
    }
}

fn ensure(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(unfit(fault)) }
}

fn unfit(fault: &str) -> Error {
    Error::new(ErrorKind::Damaged, format_args!("a coroutine cannot be built: {fault}"))
}
