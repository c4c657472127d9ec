//! What one top level or one module has left.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use undangle::save::CallbackCopy;
use undangle::{Token, World};
use undangle_lua_vm::{Closure, Variable};

use super::checkpoint::Checkpoint;
use super::running;
use crate::api::callback::ScriptPayload;
use crate::api::lua_ref::LuaRef;
use crate::api::sources::{self, Function};
use crate::api::{builtins, globals, inherit, instances, objects, tables, transient};
use crate::files;
use crate::state::recording::{Reading, Recording, add_input};
use crate::state::{Stack, Table, Type, Val};

/// What has left a layer.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::api) enum Kind {
    TopLevel,
    /// A top level that has run ticks, or has begun in play, so that its data may be play's.
    Played,
    /// One that has not ended yet. The same goes for its data.
    Running,
    /// A module that was first required in play.
    Module(String),
    /// A later top level of the set-up, with its name and how many before it have had that.
    Addition(String, usize),
}

impl Kind {
    /// Finds a module's own file among the inputs of its layer.
    pub(in crate::api) fn own_file<'i>(
        &self,
        inputs: &'i BTreeMap<String, u64>,
    ) -> Option<&'i str> {
        let Self::Module(name) = self else { return None };
        let paths = inputs.keys().filter(|path| files::is_file_of_module(path, name));
        paths.min_by_key(|path| path.len()).map(String::as_str)
    }
}

/// A callback that a top level or a module has given to the world, as it was when that ended.
pub(in crate::api) struct Original {
    pub(in crate::api) token: Token,
    pub(in crate::api) copy: CallbackCopy,
}

/// All that is known of how a layer has come about.
#[derive(Clone, Default)]
pub(in crate::api) struct Trace {
    /// The hash of each script and each file of data, by its name.
    pub(in crate::api) inputs: BTreeMap<String, u64>,
    pub(in crate::api) readings: Vec<Reading>,
    /// Whether another seed or clock might have left something else.
    pub(super) uses_chance: bool,
    pub(in crate::api) originals: Vec<Arc<Original>>,
    pub(in crate::api) transient_callbacks: Vec<Token>,
}

impl Trace {
    /// Adds a run that has just ended, or has come so far.
    pub(super) fn with(mut self, world: &World, run: &Recording) -> Self {
        run.inputs.iter().for_each(|(name, &content)| add_input(&mut self.inputs, name, content));
        self.readings.extend(run.readings.iter().cloned());
        self.uses_chance |=
            run.has_drawn || run.readings.iter().skip(1).any(|it| !it.is_of_saves());
        for &token in run.callbacks.iter().filter(|&&token| world.is_active(token)) {
            match world.copy_callback(token) {
                Some(copy) => {
                    if copy.is_worlds() {
                        self.originals.push(Arc::new(Original { token, copy }));
                    }
                }
                None => self.transient_callbacks.push(token),
            }
        }
        self
    }
}

/// One step of a path to an object.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::api) enum Step<'n> {
    /// A root, a table's field or a closure's variable.
    Name(Cow<'n, [u8]>),
    /// Among the entries of a table that have no names: twice the position for a key, and one more
    /// for a value.
    Item(usize),
    /// A table's metatable, a variable's value, or what an object keeps.
    Inner,
    /// What an original runs, or with `true` its data.
    Callback(usize, bool),
}

pub(in crate::api) struct Layer {
    pub(in crate::api) kind: Kind,
    pub(in crate::api) trace: Trace,
    pub(super) checkpoint: Checkpoint,
    /// The objects that paths begin with, by name: the variables of top levels, and the libraries
    /// or what was put into those.
    pub(super) roots: LuaRef,
    /// For a layer after the first: by library, and for `storage`, the fields that it has set.
    pub(super) additions: LuaRef,
    /// The addresses of the objects that a path can lead to. Those of entities and of coroutines
    /// are play's.
    members: FxHashSet<usize>,
    /// The addresses of the tables that were in `storage`.
    pub(super) stored: FxHashSet<usize>,
    /// For an addition: its text.
    pub(super) text: String,
    /// For a module: the names to which its text gives only constants.
    pub(super) constants: FxHashSet<Box<[u8]>>,
}

impl Layer {
    /// Takes a first layer: all that the libraries reach, as far as its address `is_own`. `world`
    /// is given if what it holds has come from the same code.
    pub(super) fn of_everything(
        stack: &mut Stack<'_>,
        world: Option<&World>,
        kind: Kind,
        trace: Trace,
        earlier: Option<&Self>,
        is_own: impl Fn(usize) -> bool,
    ) -> Self {
        let (roots, beyond) = (stack.table(0, 0), held_by_the_world(stack, world));
        if kind == Kind::Running {
            let locals = running::all(stack);
            stack.visit_pairs(locals, |stack, variable, name| _ = stack.set(roots, name, variable));
        }
        builtins::visit_libraries(stack, |stack, library, _| {
            if let Some(name) = builtins::name_of(stack, library) {
                stack.set_field(roots, name, library);
            }
        });
        Self::take(stack, (kind, trace), [roots, beyond], earlier, is_own)
    }

    /// Takes a later layer: the objects that are `new`, as far as `additions` or its callbacks reach them.
    pub(super) fn of_additions(
        stack: &mut Stack<'_>,
        kind: Kind,
        trace: Trace,
        additions: Table<'_>,
        new: &FxHashSet<usize>,
    ) -> Self {
        let (roots, beyond) = (stack.table(0, 0), stack.table(0, 0));
        stack.visit_pairs(additions, |stack, library, fields| {
            let (library, Some(fields)) =
                (builtins::name_of(stack, library).unwrap_or("storage"), stack.as_table(fields))
            else {
                return;
            };
            tables::visit_fields(stack, fields, |stack, key, value| {
                stack.set_field(roots, &format!("{library}.{key}"), value)
            });
        });
        let own_scripts = sources::scripts(stack)
            .into_iter()
            .filter(|it| trace.inputs.contains_key(&it.source.name));
        let constants = own_scripts.flat_map(|it| {
            it.source.outline.iter().flat_map(|it| it.constants.clone()).collect::<Vec<_>>()
        });
        let (constants, additions) = (constants.collect(), LuaRef::new(stack, additions));
        Self {
            constants,
            additions,
            ..Self::take(stack, (kind, trace), [roots, beyond], None, |address| {
                new.contains(&address)
            })
        }
    }

    /// Copies what `named` and the originals reach. `beyond` is only searched for the variables of
    /// top levels.
    fn take(
        stack: &mut Stack<'_>,
        (kind, trace): (Kind, Trace),
        [named, beyond]: [Table<'_>; 2],
        earlier: Option<&Self>,
        is_own: impl Fn(usize) -> bool,
    ) -> Self {
        let roots = stack.table(0, 0);
        let mut seen = FxHashSet::default();
        let mut members = FxHashSet::default();
        let is_state = |stack: &mut Stack<'_>, object: Val<'_>| {
            is_own(stack.address(object))
                && !stack
                    .as_table(object)
                    .is_some_and(|it| instances::is_or_was_instance(stack, it))
        };
        add_starting_points(stack, named, &trace, beyond);
        let search =
            Checkpoint::take(stack, beyond, earlier.map(|it| &it.checkpoint), |stack, object| {
                let is_state = is_state(stack, object);
                stack
                    .as_closure(object)
                    .filter(|_| is_state)
                    .inspect(|&it| add_top_level_variables(stack, it, roots, &mut seen));
                is_state
            });

        // The search has no order of its own, and that of the roots decides between paths of one length.
        let found = roots;
        let roots = stack.table(0, 0);
        let mut names = tables::field_names(stack, found);
        names.sort_unstable();
        for name in names {
            stack.scope(|stack| {
                let variable = stack.get_field(found, &name);
                stack.set_field(roots, &name, variable);
            });
        }
        tables::copy_fields(stack, named, roots);
        let starting_points = stack.table(0, 0);
        add_starting_points(stack, roots, &trace, starting_points);
        let checkpoint =
            Checkpoint::take(stack, starting_points, Some(&search), |stack, object| {
                let is_state = is_state(stack, object);
                members.extend(
                    (is_state && can_have_path(stack, object)).then(|| stack.address(object)),
                );
                is_state
            });
        stack.visit_pairs(named, |stack, _, root| {
            members.extend(stack.as_variable(root).map(|it| stack.address(it)))
        });

        let (stored, additions) = (stored_tables(stack, &members), LuaRef::to_new_table(stack));
        Self {
            kind,
            trace,
            checkpoint,
            roots: LuaRef::new(stack, roots),
            additions,
            members,
            stored,
            constants: FxHashSet::default(),
            text: String::new(),
        }
    }

    /// Whether a path can lead to a value. A transient has one, but nothing in it has.
    pub(super) fn can_name(&self, stack: &mut Stack<'_>, value: Val<'_>) -> bool {
        self.has(stack.address(value))
            || matches!(stack.type_of(value), Type::Table | Type::Object)
                && transient::is(stack, value)
    }

    #[inline]
    pub(super) fn has(&self, address: usize) -> bool {
        self.members.contains(&address)
    }

    /// Pushes the value that one of its variables had.
    pub(super) fn value_of<'s>(&self, stack: &mut Stack<'s>, variable: Variable<'_>) -> Val<'s> {
        // A running one is not copied, but such a layer is used at once.
        stack.value_in(&self.checkpoint.image, variable).unwrap_or_else(|| stack.value_of(variable))
    }

    /// Visits what one of its objects led to.
    pub(super) fn visit_steps(
        &self,
        stack: &mut Stack<'_>,
        object: Val<'_>,
        mut visit: impl for<'i> FnMut(&mut Stack<'i>, Step<'i>, Val<'i>),
    ) {
        let image = &self.checkpoint.image;
        let inner = if let Some(table) = stack.as_table(object) {
            let Some((entries, metatable)) = stack.table_in(image, table) else { return };
            let mut position = 0;
            stack.visit_pairs(entries, |stack, key, value| match stack.as_bytes(key) {
                Some(name) => visit(stack, Step::Name(name.into()), value),
                None => {
                    visit(stack, Step::Item(position), key);
                    visit(stack, Step::Item(position + 1), value);
                    position += 2;
                }
            });
            metatable.map(Val::from)
        } else if let Some(closure) = stack.as_closure(object) {
            let prototype = stack.prototype_of(closure);
            for (position, capture) in stack.listing(prototype).captures.iter().enumerate() {
                let step = Step::Name(capture.name.as_bytes().to_vec().into());
                stack.scope(|stack| {
                    stack
                        .variable_in(image, closure, position)
                        .map(|it| visit(stack, step, it.into()))
                });
            }
            None
        } else if let Some(variable) = stack.as_variable(object) {
            Some(self.value_of(stack, variable))
        } else {
            Some(stack.attached(object)).filter(|&kept| stack.type_of(kept) == Type::Table)
        };
        stack.scope(|stack| {
            inner.map(|inner| stack.copy(inner)).map(|inner| visit(stack, Step::Inner, inner))
        });
    }

    /// Puts its objects back as they were, and sets its additions.
    pub(super) fn put_back(&self, stack: &mut Stack<'_>) {
        self.checkpoint.put_back(stack);
        let additions = self.additions.push_table(stack);
        stack.visit_pairs(additions, |stack, library, fields| {
            stack
                .as_table(fields)
                .zip(stack.as_table(library))
                .inspect(|&(fields, it)| tables::copy_fields(stack, fields, it));
        });
    }
}

impl Original {
    /// Finds the function that it runs, which for a task is the body. A named one has none of its own.
    pub(in crate::api) fn function<'s>(&self, stack: &mut Stack<'s>) -> Option<Function<'s>> {
        let script = Some(self.push(stack, false)).filter(|_| self.copy.handler().is_none())?;
        let closure = stack.as_table(script).map_or(script, |task| stack.get_field(task, "body"));
        Function::of_closure(stack, stack.as_closure(closure)?)
    }

    /// Pushes what it runs, or its data; nil if that is no script's.
    pub(in crate::api) fn push<'s>(&self, stack: &mut Stack<'s>, is_data: bool) -> Val<'s> {
        let payload = if is_data { self.copy.data() } else { self.copy.script() };
        payload.and_then(|it| ScriptPayload::push_own(stack, it)).unwrap_or_else(|| stack.nil())
    }
}

/// Adds the roots, the values of those that are running variables, and the originals' values to an array.
fn add_starting_points(stack: &mut Stack<'_>, roots: Table<'_>, trace: &Trace, array: Table<'_>) {
    stack.visit_pairs(roots, |stack, _, root| {
        tables::append(stack, array, root);
        if let Some(it) = stack.as_variable(root).map(|it| stack.value_of(it)) {
            tables::append(stack, array, it);
        }
    });
    for (original, is_data) in trace.originals.iter().flat_map(|it| [(it, false), (it, true)]) {
        stack.scope(|stack| {
            let value = original.push(stack, is_data);
            tables::append(stack, array, value);
        });
    }
}

/// Pushes an array of the objects that components and callbacks hold.
pub(super) fn held_by_the_world<'s>(stack: &mut Stack<'s>, world: Option<&World>) -> Table<'s> {
    let held = stack.table(0, 0);
    let Some(world) = world else { return held };
    for (_, key) in instances::all_keys(stack, world) {
        stack.scope(|stack| {
            let instance = stack.anchored_table(key);
            stack.visit_pairs(instance, |stack, _, value| {
                if matches!(stack.type_of(value), Type::Table | Type::Function | Type::Thread) {
                    tables::append(stack, held, value);
                }
            });
        });
    }
    for (_, payload) in world.callback_payloads() {
        stack.scope(|stack| {
            ScriptPayload::push_own(stack, &*payload).map(|it| tables::append(stack, held, it))
        });
    }
    held
}

/// Adds a closure's variables that are a top level's to the roots. A name that several have, as in
/// a loop, names none.
fn add_top_level_variables(
    stack: &mut Stack<'_>,
    closure: Closure<'_>,
    roots: Table<'_>,
    seen: &mut FxHashSet<usize>,
) {
    let Some(function) = Function::of_closure(stack, closure) else { return };
    let mut positions = 0..;
    while let Some((position, variable)) =
        positions.next().and_then(|it| Some((it, stack.variable_of(closure, it)?)))
    {
        if seen.insert(stack.address(variable))
            && let Some(name) = function.top_level_name(stack, position)
        {
            let root = if tables::has_field(stack, roots, &name) {
                stack.boolean(false)
            } else {
                variable.into()
            };
            stack.set_field(roots, &name, root);
        }
    }
}

fn can_have_path(stack: &mut Stack<'_>, object: Val<'_>) -> bool {
    match stack.as_variable(object) {
        Some(variable) => !stack.is_open(variable),
        None => {
            stack.as_table(object).is_some()
                || stack.as_closure(object).is_some()
                || objects::is_constant(stack, object)
        }
    }
}

/// Finds the members that `storage` has, in any depth. A class is code, wherever it is kept.
fn stored_tables(stack: &mut Stack<'_>, members: &FxHashSet<usize>) -> FxHashSet<usize> {
    let storage = globals::get(stack, "storage");
    let pending = tables::push_array(stack, [storage], |stack, it| stack.copy(it));
    let mut stored = FxHashSet::default();
    stored.insert(stack.address(storage));
    stack.visit_pairs(pending, |stack, _, table| {
        let Some(table) = stack.as_table(table) else { return };
        stack.visit_pairs(table, |stack, _, value| {
            if let Some(inner) =
                stack.as_table(value).filter(|&it| members.contains(&stack.address(it)))
                && !inherit::is_class(stack, inner)
                && !builtins::is_library(stack, inner)
                && stored.insert(stack.address(inner))
            {
                tables::append(stack, pending, inner);
            }
        });
    });
    stored
}
