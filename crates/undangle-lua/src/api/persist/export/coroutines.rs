//! The records of coroutines.

use undangle::reflect::Value;
use undangle::{Result, World};
use undangle_lua_vm::{Coroutine, Frame, LuaFrame, Status};

use super::tables::Weakness;
use super::{Exporter, Goal};
use crate::api::record;
use crate::api::sources::Function;
use crate::state::{Number, Stack, Table};

/// The highest rank of an integer key, which is its own rank.
const LAST_INTEGER: u64 = i64::MAX as u64;

impl Exporter {
    pub(super) fn coroutine(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
        coroutine: Coroutine<'_>,
    ) -> Result<Value> {
        let status = |status| ("status", record::text(status));
        Ok(match stack.status(coroutine) {
            Status::Finished => record::of([status("finished")]),
            Status::Unstarted => {
                record::of([status("unstarted"), ("body", self.slot(stack, coroutine, 1)?)])
            }
            Status::Running => {
                self.with_serials.push(number);
                record::of([status("running")])
            }
            Status::Failed => {
                let error = self.slot(stack, coroutine, stack.slot_count(coroutine) - 1)?;
                let to_close = self.slots(stack, coroutine, stack.slots_to_close(coroutine))?;
                record::of([status("failed"), ("error", error), ("to_close", to_close)])
            }
            Status::Waiting => {
                let frames = stack.frames(coroutine);
                if let Some(place) =
                    frames.iter().find_map(|frame| unsaved_place(stack, coroutine, frame))
                {
                    return self.unsaved(format!("a coroutine that waits {place}"));
                }
                let open = stack.open_variables(coroutine);
                let frames = frames.iter().map(|frame| {
                    stack.scope(|stack| self.frame(stack, world, coroutine, open, frame))
                });
                record::of([
                    status("waiting"),
                    ("frames", Value::List(frames.collect::<Result<_>>()?)),
                ])
            }
        })
    }

    fn slot(
        &mut self,
        stack: &mut Stack<'_>,
        coroutine: Coroutine<'_>,
        slot: usize,
    ) -> Result<Value> {
        stack.scope(|stack| {
            let value = stack.slot(coroutine, slot);
            self.value(stack, value)
        })
    }

    fn slots(
        &mut self,
        stack: &mut Stack<'_>,
        coroutine: Coroutine<'_>,
        slots: impl IntoIterator<Item = usize>,
    ) -> Result<Value> {
        slots
            .into_iter()
            .map(|slot| self.slot(stack, coroutine, slot))
            .collect::<Result<_>>()
            .map(Value::List)
    }

    fn frame(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        coroutine: Coroutine<'_>,
        open: Table<'_>,
        frame: &Frame,
    ) -> Result<Value> {
        let frame = match frame {
            Frame::Lua(frame) => frame,
            &Frame::Xpcall(handler) => {
                return Ok(record::of([("xpcall", self.slot(stack, coroutine, handler)?)]));
            }
            _ => return Ok(record::of([("pcall", Value::Nil)])),
        };
        let mut described = record::of([
            ("closure", self.slot(stack, coroutine, frame.closure)?),
            ("call", record::count(frame.wait.call)),
            ("is_tail_call", Value::Bool(frame.is_tail_call)),
            ("varargs", self.slots(stack, coroutine, frame.varargs.clone())?),
            ("locals", self.locals(stack, world, coroutine, open, frame)?),
        ]);
        if self.goal != Goal::Checksum {
            let text_before = function_at(stack, coroutine, frame.closure)
                .and_then(|it| it.text_before(stack, frame.wait.call));
            record::add(&mut described, "line", Value::Int(frame.wait.line.into()));
            record::add(
                &mut described,
                "text_before",
                text_before.map_or(Value::Nil, |it| Value::Int(it.into())),
            );
        }
        Ok(described)
    }

    fn locals(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        coroutine: Coroutine<'_>,
        open: Table<'_>,
        frame: &LuaFrame,
    ) -> Result<Value> {
        let mut locals = Vec::with_capacity(frame.wait.registers.len());
        for (slot, name) in (frame.closure + 1..).zip(&frame.wait.registers) {
            let shared = stack.get_element(open, slot as i64);
            let value = match stack.as_variable(shared) {
                Some(variable) => self.refer_to_variable(stack, world, name, variable),
                None => self.slot(stack, coroutine, slot).map_err(|error| error.in_field(name)),
            };
            locals.push((name.clone(), value?));
        }

        for &first in &frame.wait.generic_loops {
            let [table, reached, last] =
                [1, 2, 3].map(|offset| stack.slot(coroutine, frame.closure + 1 + first + offset));
            if let (Some(table), Some(Number::Int(reached)), Some(Number::Int(last))) =
                (stack.as_table(table), stack.as_number(reached), stack.as_number(last))
            {
                if reached.cast_unsigned() > LAST_INTEGER {
                    locals[first + 2].1 = self.key_after(stack, table, reached.cast_unsigned())?;
                }
                locals[first + 3].1 =
                    self.key_after(stack, table, last.cast_unsigned().max(LAST_INTEGER))?;
            }
        }
        Ok(Value::Fields(locals))
    }

    /// Exports a place in a loop over `next`. A rank means nothing elsewhere, so it is a list of
    /// the key that follows, if any.
    fn key_after(
        &mut self,
        stack: &mut Stack<'_>,
        table: Table<'_>,
        mut rank: u64,
    ) -> Result<Value> {
        let is_ignored =
            self.goal == Goal::Checksum && self.weakness(stack, table) != Weakness::default();
        let Some((key, value)) = stack.pair_after(table, &mut rank).filter(|_| !is_ignored) else {
            return Ok(Value::List(Vec::new()));
        };
        if self.weakness(stack, table).values {
            // The entry must come back for its key to be found.
            self.value(stack, value)?;
        }
        Ok(Value::List(vec![self.value(stack, key)?]))
    }
}

fn function_at<'s>(
    stack: &mut Stack<'s>,
    coroutine: Coroutine<'_>,
    slot: usize,
) -> Option<Function<'s>> {
    let closure = stack.slot(coroutine, slot);
    Function::of_closure(stack, stack.as_closure(closure)?)
}

/// Says where a frame is, if it cannot be built again.
fn unsaved_place(stack: &mut Stack<'_>, coroutine: Coroutine<'_>, frame: &Frame) -> Option<String> {
    stack.scope(|stack| match *frame {
        Frame::Metamethod(slot, line) => {
            let script = function_at(stack, coroutine, slot)
                .map(|it| it.source.name.clone())
                .unwrap_or_default();
            Some(format!("inside a metamethod, at {script}:{line},"))
        }
        Frame::Lua(LuaFrame { closure, .. })
            if function_at(stack, coroutine, closure).is_some() =>
        {
            None
        }
        Frame::Lua(_) | Frame::Native => Some("inside a function of the library".to_owned()),
        Frame::Pcall | Frame::Xpcall(_) => None,
    })
}
