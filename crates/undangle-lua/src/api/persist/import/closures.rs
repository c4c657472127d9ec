//! Making closures from the scripts' text as it is now, and giving them their variables by name.

use undangle::reflect::Value;
use undangle::save::Remedy;
use undangle::{Error, ErrorKind, Result};
use undangle_lua_vm::{Closure, Variable};

use super::{Import, ensure_in_place};
use crate::api::baseline::{Mark, Step};
use crate::api::record::{Record, damaged};
use crate::api::sources::{ENVIRONMENT, Function};
use crate::api::{builtins, stand_in};
use crate::state::{Stack, Val};

/// Cuts a name down to what an error shows. One is made for each task that cannot go on, so it must
/// be cheap.
pub(super) fn shortened(name: &str) -> &str {
    const MAX_LEN: usize = 1024;
    &name[..name.floor_char_boundary(MAX_LEN)]
}

/// Makes the error for what is amiss with a function at a line. It has its own place, so no path is
/// put before it.
pub(super) fn refusal(
    function: Record<'_>,
    line: Option<u32>,
    fault: &str,
    remedies: &[&str],
) -> Error {
    let [script, name] =
        ["script", "name"].map(|field| shortened(function.text(field).unwrap_or_default()));
    let remedies: Vec<String> = remedies
        .iter()
        .map(|remedy| format!("save:{}", remedy.replace("NAME", &format!("{name:?}"))))
        .collect();
    let place = format!("{script}:{}", line.or(function.number("line")).unwrap_or_default());
    Error::new(
        ErrorKind::Missing,
        format_args!(
            "{place}: the function {name:?} {fault}; add a migration with {}",
            remedies.join(" or ")
        ),
    )
}

impl Import<'_> {
    /// Whether a migration has cancelled the function or the handler with a name.
    pub(super) fn is_cancelled(&self, name: Option<&str>) -> bool {
        self.saved
            .remedies
            .iter()
            .any(|remedy| matches!(remedy, Remedy::Cancel(it) if Some(&**it) == name))
    }

    /// Pushes a new closure for a record, or `false` if its function has been cancelled.
    pub(super) fn closure<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        closure: Record<'_>,
    ) -> Result<Val<'s>> {
        if self.is_cancelled(self.saved.follow(closure, "function").text("name")) {
            return Ok(stack.boolean(false));
        }
        let prototype = self.function_for(stack, closure)?.prototype(stack);
        Ok(stack.closure(prototype).into())
    }

    /// Finds the function that a closure is to have. After a reload that may be its old one.
    pub(super) fn function_for<'s>(
        &self,
        stack: &mut Stack<'s>,
        closure: Record<'_>,
    ) -> Result<Function<'s>> {
        let record = self.saved.follow(closure, "function");
        let remedies = ["rename_function(NAME, its new name)", "cancel(NAME)"];
        let old = self.old_function(stack, closure);
        let found = if old.is_some() && self.functions.is_of_chunk(record) {
            None
        } else {
            self.functions.find(stack, record)?
        };
        let error = match found
            .map(|function| (self.missing_variable(stack, closure, &function), function))
        {
            Some((None, function)) => return Ok(function),
            Some((Some(name), _)) => refusal(
                record,
                None,
                &format!("now uses the variable {name}, which the save lacks"),
                self.endings(record),
            ),
            None => refusal(
                record,
                None,
                "is in use in the save, but is not for sure any in these scripts",
                &remedies,
            ),
        };
        old.ok_or(error)
    }

    /// In a reload: finds the function that a closure has had.
    pub(super) fn old_function<'s>(
        &self,
        stack: &mut Stack<'s>,
        closure: Record<'_>,
    ) -> Option<Function<'s>> {
        let prototype = stack.get_element(
            self.own,
            closure.id("function").filter(|_| self.merge.is_reload)? as i64 + 1,
        );
        Function::of(stack, stack.as_prototype(prototype)?)
    }

    /// Returns the name of a variable that a function captures, and that neither a saved closure
    /// nor the baseline has.
    fn missing_variable(
        &self,
        stack: &mut Stack<'_>,
        closure: Record<'_>,
        function: &Function<'_>,
    ) -> Option<String> {
        stack.scope(|stack| {
            let prototype = function.prototype(stack);
            let listing = stack.listing(prototype);
            let mut lacking = listing
                .captures
                .iter()
                .enumerate()
                .filter(|(_, it)| closure.id(&it.name).is_none() && &*it.name != ENVIRONMENT);
            lacking
                .find(|&(position, _)| self.top_level_variable(stack, function, position).is_none())
                .map(|(_, it)| it.name.to_string())
        })
    }

    /// Pushes the baseline's variable for one of a function's captures, if that is a variable of a
    /// top level.
    fn top_level_variable<'s>(
        &self,
        stack: &mut Stack<'s>,
        function: &Function<'_>,
        capture: usize,
    ) -> Option<Variable<'s>> {
        let name = function.top_level_name(stack, capture)?;
        let root = self.merge.baseline.root(stack, name.as_bytes());
        stack.as_variable(root)
    }

    pub(super) fn fill_closure(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        object: Val<'_>,
    ) -> Result<()> {
        let (object, record) = (stack.copy(object), self.saved.record(id));
        let Some(closure) = stack.as_closure(object) else { return Ok(()) };
        let prototype = stack.prototype_of(closure);
        let target = self.target(stack, id, object, |stack| stack.closure(prototype).into());
        let existing = self.existing.contains_key(&id).then_some(closure);
        let follows_text = self.existing.get(&id) == Some(&true) && self.merge.is_edited();
        self.bind_variables(
            stack,
            record,
            stack.as_closure(target).expect("it is a closure"),
            existing,
            follows_text,
        )
    }

    /// Gives a closure the variables that a record has under their names. One that it lacks is that
    /// of the `existing` closure, or the baseline's; and so is any of the baseline's own, if the
    /// closure `follows_text`.
    pub(super) fn bind_variables(
        &mut self,
        stack: &mut Stack<'_>,
        record: Record<'_>,
        target: Closure<'_>,
        existing: Option<Closure<'_>>,
        follows_text: bool,
    ) -> Result<()> {
        let prototype = stack.prototype_of(target);
        let function = Function::of(stack, prototype)
            .ok_or_else(|| damaged("a function is none of the scripts'"))?;
        for (position, capture) in stack.listing(prototype).captures.iter().enumerate() {
            stack.scope(|stack| {
                let saved = record
                    .id(&capture.name)
                    .filter(|id| !(follows_text && self.origins.contains_key(id)));
                let variable = match (saved, existing) {
                    (Some(id), _) => {
                        self.adopt_moved_variable(stack, id, &function, position);
                        self.variable(stack, id, &capture.name)?
                    }
                    (None, Some(existing)) => {
                        stack.variable_of(existing, position).expect("it has the same function")
                    }
                    (None, None) => {
                        self.top_level_variable(stack, &function, position).unwrap_or_else(|| {
                            let (environment, globals) = (stack.variable(), stack.globals());
                            stack.set_variable(environment, globals.into());
                            environment
                        })
                    }
                };
                stack.bind(target, position, variable);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Matches a top level's variable that has no match yet with the one that a function now
    /// captures under its name.
    fn adopt_moved_variable(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        function: &Function<'_>,
        capture: usize,
    ) {
        let is_root =
            self.origins.get(&id).is_some_and(|origin| origin.row.get("parent").is_none());
        if is_root
            && self.made(stack, id).is_none()
            && let Some(variable) = self.top_level_variable(stack, function, capture)
        {
            self.adopt(stack, id, variable.into(), true);
        }
    }

    /// Pushes the variable of a record, to be used under a name.
    pub(super) fn variable<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        id: usize,
        name: &str,
    ) -> Result<Variable<'s>> {
        if stack.bindings().connection().has_system_access {
            self.bindings.push((id, name.to_owned()));
        }
        let variable = self.object(stack, id)?;
        stack.as_variable(variable).ok_or_else(|| damaged("a variable is none"))
    }

    /// Pushes the variable that was running when the save was made. That has no value for it, so it
    /// must be here still.
    pub(super) fn running_variable<'s>(
        &self,
        stack: &mut Stack<'s>,
        record: Record<'_>,
    ) -> Result<Val<'s>> {
        let name = record.text("running").unwrap_or_default();
        let reason = format_args!(
            "the variable {name} was a running function's when the save was made, and these scripts lack it"
        );
        let root = self.merge.baseline.root(stack, name.as_bytes());
        stack.as_variable(root).map(Val::from).ok_or_else(|| Error::new(ErrorKind::Missing, reason))
    }

    pub(super) fn fill_variable(
        &mut self,
        stack: &mut Stack<'_>,
        id: usize,
        object: Val<'_>,
    ) -> Result<()> {
        let (object, exists) = (stack.copy(object), self.existing.contains_key(&id));
        let variable = stack.as_variable(object).expect("it is a variable");
        // One that exists and is open is a running function's. Only a saved game that the top
        // level continues has its state in there.
        if exists && stack.is_open(variable) && !self.merge.continues {
            return Ok(());
        }
        let earlier = exists.then(|| self.merge.baseline.value_of(stack, variable)).flatten();
        let origin = self.origins.get(&id).filter(|_| self.existing.get(&id) == Some(&true));
        let follows = origin.is_some_and(|it| {
            self.merge.follows(it.mark(), self.merge.baseline.giver(stack, object, None))
        });
        let value = match (
            earlier.filter(|&it| follows && !stand_in::is(stack, it)),
            self.saved.record(id).get("value").unwrap_or(&Value::Nil),
        ) {
            (Some(earlier), _) => earlier,
            // Whether it may hold the globals depends on its name, which is checked at the end.
            (None, saved) => {
                let globals = Some(stack.globals().into()).filter(|_| {
                    Record::at(Some(saved), self.saved.records).text("library")
                        == Some(builtins::GLOBALS)
                });
                self.value_in_place_of(stack, saved, globals.or(earlier))?
            }
        };
        let target = self.target(stack, id, object, |stack| stack.variable().into());
        stack.set_variable(stack.as_variable(target).expect("it is a variable"), value);
        Ok(())
    }

    /// Fails if a variable with a privileged value has been bound under another name than the
    /// scripts have given it.
    pub(super) fn check_bindings(&mut self, stack: &mut Stack<'_>) -> Result<()> {
        std::mem::take(&mut self.bindings).into_iter().try_for_each(|(id, name)| {
            stack.scope(|stack| {
                let (object, globals) = (self.object(stack, id)?, stack.globals().into());
                let [variable, content] = [object, self.content_of(stack, object)].map(|it| stack.as_variable(it).expect("it has been bound"));
                let (value, baseline) = (stack.value_of(content), &self.merge.baseline);
                let step = baseline.node_of(stack, self.world, object).map(|node| &baseline.node(node).step);
                let has_that_name = matches!(step, Some(Step::Name(own)) if own.rsplit(|&byte| byte == b' ').next() == Some(name.as_bytes()));
                let earlier = if has_that_name { baseline.value_of(stack, variable) } else { None };
                ensure_in_place(stack, value, if name == ENVIRONMENT && stack.are_identical(value, globals) { Some(globals) } else { earlier })
            })
        })
    }

    /// Notes the variables of top levels that play had changed, and that the scripts no longer have.
    pub(super) fn note_dropped_variables(&mut self, stack: &mut Stack<'_>) {
        for (&id, origin) in &self.origins {
            let is_changed = origin.row.get("parent").is_none()
                && origin.row.get("marks").is_some()
                && origin.mark() == Mark::Changed;
            if is_changed
                && self.saved.record(id).kind() == "value"
                && stack.scope(|stack| self.made(stack, id).is_none())
            {
                self.dropped.insert(format!(
                    "the variable {}",
                    origin.row.text("name").unwrap_or_default()
                ));
            }
        }
    }
}
