//! The records of closures, their variables, their functions and the scripts that those are in.

use undangle::reflect::Value;
use undangle::{Error, Result, World};
use undangle_lua_vm::{Closure, Prototype, Variable};

use super::{Exporter, Goal};
use crate::api::sources::{ENVIRONMENT, Function, Role};
use crate::api::{builtins, record};
use crate::outline;
use crate::state::{Stack, Val};

impl Exporter {
    pub(super) fn closure(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        closure: Closure<'_>,
    ) -> Result<Value> {
        let Some(function) = Function::of_closure(stack, closure) else {
            return self.unsaved("a function of the runtime's".to_owned());
        };
        let is_forbidden = function.source.outline.is_none()
            && stack.bindings().connection().has_system_access
            && self.is_for_file();
        if is_forbidden
            && self.baseline(stack, world).node_of(stack, world, closure.into()).is_none()
        {
            let name = &function.source.name;
            return Err(Error::invalid(format_args!(
                "scripts have system access, so a function from {name} cannot be saved with its text"
            )));
        }

        let prototype = stack.prototype_of(closure);
        let mut described = record::of([("function", self.refer_to_function(stack, &function))]);
        for (position, capture) in stack.listing(prototype).captures.iter().enumerate() {
            let variable =
                stack.variable_of(closure, position).expect("it has each that it captures");
            record::add(
                &mut described,
                &capture.name,
                self.refer_to_variable(stack, world, &capture.name, variable)?,
            );
        }
        Ok(described)
    }

    /// Refers to a variable that is known by a name.
    pub(super) fn refer_to_variable(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        name: &str,
        variable: Variable<'_>,
    ) -> Result<Value> {
        let (value, globals) = (stack.value_of(variable), stack.globals());
        if builtins::is_privileged(stack, value)
            && !(name == ENVIRONMENT && stack.are_identical(value, globals.into()))
        {
            let earlier = self.baseline(stack, world).value_of(stack, variable);
            if earlier.is_none_or(|it| !stack.are_identical(it, value)) {
                self.ensure_unprivileged(stack, value).map_err(|error| error.in_field(name))?;
            }
        }
        Ok(self.refer(stack, variable))
    }

    pub(super) fn variable(
        &mut self,
        stack: &mut Stack<'_>,
        number: usize,
        variable: Variable<'_>,
    ) -> Value {
        // Each copy of a prefab gets a variable of its own.
        let may_be_running = stack.is_open(variable) && self.goal != Goal::Prefab;
        if let Some(name) =
            may_be_running.then(|| self.running_name(stack, variable.into())).flatten()
        {
            self.with_serials.push(number);
            return record::of([("running", record::string(name))]);
        }
        let value = stack.value_of(variable);
        record::of([("value", self.any_value(stack, value))])
    }

    /// Refers to a function. Equal texts that have been compiled apart are one.
    pub(super) fn refer_to_function(
        &mut self,
        stack: &mut Stack<'_>,
        function: &Function<'_>,
    ) -> Value {
        let number = self
            .functions
            .entry((function.source.version, Some(function.position)))
            .or_insert_with(|| {
                let prototype = function.prototype(stack);
                self.numbers.number(stack, prototype)
            });
        Value::Table(*number as u64)
    }

    pub(super) fn function(
        &mut self,
        stack: &mut Stack<'_>,
        prototype: Prototype<'_>,
    ) -> Result<Value> {
        let function = Function::of(stack, prototype)
            .ok_or_else(|| Error::invalid("no such function has been met"))?;
        let mut described = record::of([
            ("script", record::text(&function.source.name)),
            ("name", record::text(function.name())),
        ]);
        if self.goal != Goal::Checksum {
            let source = self
                .functions
                .entry((function.source.version, None))
                .or_insert_with(|| self.numbers.number(stack, function.object));
            record::add(&mut described, "source", Value::Table(*source as u64));
            record::add(&mut described, "position", record::count(function.position));
            record::add(&mut described, "line", Value::Int(stack.listing(prototype).line.into()));
        } else if function.source.outline.is_none() {
            record::add(&mut described, "version", Value::Int(function.source.version.into()));
        }
        Ok(described)
    }

    /// Describes a script by its outline, and a chunk by its text.
    pub(super) fn source(stack: &mut Stack<'_>, object: Val<'_>) -> Value {
        let main = Function {
            source: stack.as_object(object).expect("it is a source"),
            object,
            position: 0,
        };
        let mut described = record::of([("version", Value::Int(main.source.version.into()))]);
        if let Some(outline) = &main.source.outline {
            let entry = |outline::Function { parent, label, text, shape }: &_| {
                Value::List(vec![
                    record::count(*parent),
                    record::text(label),
                    Value::Int((*text).into()),
                    Value::Int((*shape).into()),
                ])
            };
            record::add(&mut described, "name", record::text(&main.source.name));
            record::add(&mut described, "is_module", Value::Bool(main.source.role == Role::Module));
            record::add(
                &mut described,
                "outline",
                Value::List(outline.functions.iter().map(entry).collect()),
            );
        } else if !stack.bindings().connection().has_system_access {
            let [name, text] = main.chunk(stack);
            record::add(&mut described, "name", record::string(name));
            record::add(&mut described, "text", record::string(text));
        }
        described
    }
}
