//! Building coroutines that wait where the saved ones did.

use undangle::reflect::Value;
use undangle::{Error, Result};
use undangle_lua_vm::{Closure, NewFrame, WaitPoint};

use super::Import;
use super::closures::refusal;
use crate::api::lua_ref::LuaRef;
use crate::api::record::{self, Record, damaged};
use crate::api::sources::Function;
use crate::state::{Stack, Table, Val};

/// The values that a coroutine's frames take, as they are gathered.
struct Values<'t> {
    array: Table<'t>,
    count: i64,
}

impl Values<'_> {
    fn push<'v>(&mut self, stack: &mut Stack<'_>, value: impl Into<Val<'v>>) {
        self.count += 1;
        stack.set_element(self.array, self.count, value);
    }
}

/// The field of that array that lists the places in loops, whose ranks are known only once the
/// tables are filled: for each the index of the rank, that of the table, and the key that follows
/// the place, or else `false`.
const PLACES: &str = "places";

impl<'a> Import<'a> {
    /// Lists the records of the functions that a coroutine waits in, or is to start with.
    pub(super) fn functions_of(&self, coroutine: Record<'a>) -> impl Iterator<Item = Record<'a>> {
        let closures = coroutine
            .list("frames")
            .iter()
            .map(|frame| self.saved.follow(Record(frame), "closure"));
        closures
            .chain([self.saved.follow(coroutine, "body")])
            .map(|closure| self.saved.follow(closure, "function"))
    }

    /// Fails unless each function that a coroutine waits in can go on.
    pub(super) fn ensure_can_go_on(
        &self,
        stack: &mut Stack<'_>,
        coroutine: Record<'_>,
    ) -> Result<()> {
        let mut frames =
            coroutine.list("frames").iter().map(Record).filter(|frame| frame.kind() == "closure");
        frames.try_for_each(|frame| {
            stack.scope(|stack| self.function_of_frame(stack, frame).map(drop))
        })
    }

    /// Finds the function in which a frame is to go on: its closure's, if that has only other
    /// literals, or the same text before the wait. Both kinds of edit at once may be a line added
    /// to a row of like ones. After a reload it may be the old function.
    fn function_of_frame<'s>(
        &self,
        stack: &mut Stack<'s>,
        frame: Record<'_>,
    ) -> Result<Function<'s>> {
        let closure = self.saved.follow(frame, "closure");
        let made = frame
            .id("closure")
            .and_then(|id| self.made(stack, id))
            .and_then(|it| stack.as_closure(it));
        let function = made
            .and_then(|it| Function::of_closure(stack, it))
            .map_or_else(|| self.function_for(stack, closure), Ok)?;
        let record = self.saved.follow(closure, "function");
        let call = frame.number("call").unwrap_or(usize::MAX);
        let is_same = self.functions.saved_key(record) == Some(function.key())
            || function.shape().is_some_and(|it| Some(it) == self.functions.saved_shape(record))
            || function
                .text_before(stack, call)
                .is_some_and(|text| Some(text) == frame.number("text_before"));

        let prototype = function.prototype(stack);
        let locals = Record(frame.get("locals").unwrap_or(&Value::Nil));
        let has_those_locals = |wait: &WaitPoint| {
            wait.registers.iter().map(|name| &**name).eq(locals.fields().map(|(name, _)| name))
        };
        if is_same
            && stack.listing(prototype).wait_point(call).is_some_and(|wait| has_those_locals(&wait))
        {
            return Ok(function);
        }
        let fault = "has been edited before this line, where a coroutine of the save waits";
        self.old_function(stack, closure)
            .ok_or_else(|| refusal(record, frame.number("line"), fault, self.endings(record)))
    }

    pub(super) fn fill_coroutine(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        object: Val<'_>,
    ) -> Result<()> {
        let record = self.saved.record(id);
        let coroutine = stack.as_coroutine(object).expect("it is a coroutine");
        let is_cancelled = !self.saved.remedies.is_empty()
            && self.functions_of(record).any(|it| self.is_cancelled(it.text("name")));
        if is_cancelled || self.ended.contains(&id) || self.existing.contains_key(&id) {
            return Ok(());
        }
        let field = |name| record.get(name).unwrap_or(&Value::Nil);
        match record.text("status") {
            Some("unstarted") => {
                self.value(stack, field("body")).and_then(|body| stack.set_body(coroutine, body))
            }
            Some("failed") => {
                let error = self.value(stack, field("error"))?;
                let to_close = self.inline_table(stack, field("to_close"))?;
                stack.set_failure(
                    coroutine,
                    error,
                    stack.as_table(to_close).expect("it is a table"),
                )
            }
            Some("waiting") => {
                let mut values = Values { array: stack.table(0, 1), count: 0 };
                let places = stack.table(0, 0);
                stack.set_field(values.array, PLACES, places);
                let frames = record.list("frames").iter().map(|it| {
                    stack.scope(|stack| self.frame(stack, Record(it), &mut values, places))
                });
                let frames = frames.collect::<Result<_>>()?;
                self.waiting.push((id, frames, LuaRef::new(stack, values.array)));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Gathers the values of one frame.
    fn frame(
        &mut self,
        stack: &mut Stack<'_>,
        frame: Record<'_>,
        values: &mut Values<'_>,
        places: Table<'_>,
    ) -> Result<NewFrame> {
        if let Some(handler) = frame.get("xpcall") {
            return self
                .value(stack, handler)
                .map(|handler| values.push(stack, handler))
                .map(|()| NewFrame::Xpcall);
        }
        if frame.kind() != "closure" {
            return Ok(NewFrame::Pcall);
        }

        let closure = self.closure_of_frame(stack, frame)?;
        let call = frame.number("call").unwrap_or_default();
        values.push(stack, closure);
        for value in frame.list("varargs") {
            stack.scope(|stack| self.value(stack, value).map(|value| values.push(stack, value)))?;
        }

        let prototype = stack.prototype_of(closure);
        let wait = stack
            .listing(prototype)
            .wait_point(call)
            .ok_or_else(|| damaged("a wait is in no call"))?;
        let first = values.count + 1;
        for (register, (name, saved)) in
            Record(frame.get("locals").unwrap_or(&Value::Nil)).fields().enumerate()
        {
            stack.scope(|stack| {
                let in_loop = wait
                    .generic_loops
                    .iter()
                    .find(|&&start| (start + 2..start + 4).contains(&register));
                let value = match (saved, in_loop) {
                    (Value::List(key), Some(&start)) => {
                        let key = key
                            .first()
                            .map(|it| self.value(stack, it))
                            .transpose()?
                            .unwrap_or_else(|| stack.boolean(false));
                        let place = [
                            stack.integer(first + register as i64),
                            stack.integer(first + start as i64 + 1),
                            key,
                        ];
                        let place = crate::api::tables::push_array(stack, place, |stack, it| {
                            stack.copy(it)
                        });
                        let has_key = stack.boolean(*saved != Value::List(Vec::new()));
                        stack.set(places, place.into(), has_key);
                        stack.nil()
                    }
                    _ => self.local(stack, name, saved, wait.captured.contains(&register))?,
                };
                values.push(stack, value);
                Ok::<_, Error>(())
            })?;
        }
        Ok(NewFrame::Lua {
            call,
            varargs: frame.list("varargs").len(),
            is_tail_call: frame.is("is_tail_call"),
        })
    }

    fn closure_of_frame<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        frame: Record<'_>,
    ) -> Result<Closure<'s>> {
        let function = self.function_of_frame(stack, frame)?;
        let shared = self.object_of_kind(stack, frame.id("closure"), &["function", "reference"])?;
        let shared =
            stack.as_closure(shared).ok_or_else(|| damaged("a coroutine waits in no function"))?;
        if Function::of_closure(stack, shared).is_some_and(|it| it.key() == function.key()) {
            return Ok(shared);
        }
        let prototype = function.prototype(stack);
        let with_old_code = stack.closure(prototype);
        self.bind_variables(stack, self.saved.follow(frame, "closure"), with_old_code, None, false)
            .map(|()| with_old_code)
    }

    /// Pushes the value of a local, or the variable that it is to be if closures share it.
    fn local<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        name: &str,
        saved: &Value,
        can_be_shared: bool,
    ) -> Result<Val<'s>> {
        let Some(id) = record::as_id(saved).filter(|&id| self.saved.record(id).kind() == "value")
        else {
            return self.value(stack, saved);
        };
        // Each further use would make another copy of its value.
        if !self.locals.insert(id) {
            return Err(damaged("a variable is two locals"));
        }
        if !can_be_shared {
            return self.value(stack, self.saved.record(id).get("value").unwrap_or(&Value::Nil));
        }
        let variable = self.variable(stack, id, name)?;
        if self.existing.contains_key(&id) {
            Err(damaged("a local is a variable of the top level"))
        } else {
            Ok(variable.into())
        }
    }

    /// Has a coroutine wait in its frames, once all else is filled.
    pub(super) fn set_frames(
        &self,
        stack: &mut Stack<'_>,
        (id, frames, values): (usize, Vec<NewFrame>, LuaRef),
    ) -> Result<()> {
        let coroutine = self.made(stack, id).and_then(|it| stack.as_coroutine(it));
        let values = values.push_table(stack);
        let places =
            crate::api::tables::inner(stack, values, PLACES).expect("it has been given that");
        stack.visit_pairs(places, |stack, place, has_key| {
            let place = stack.as_table(place).expect("it is an array");
            let [own, table, key] = [1, 2, 3].map(|index| stack.get_element(place, index));
            let table = stack.get(values, table);
            let content = self.content_of(stack, table);
            let rank = stack
                .as_table(content)
                .filter(|_| stack.is_truthy(has_key))
                .and_then(|it| stack.rank(it, key));
            let rank = stack.integer(rank.map_or(stack.last_rank(), |rank| rank - 1).cast_signed());
            stack.set(values, own, rank);
        });
        stack.set_frames(coroutine.expect("it has been made"), &frames, values)
    }
}
