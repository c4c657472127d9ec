//! Turning scripts' values into a save's. The manual describes the records, under "The save format".

mod coroutines;
mod functions;
mod instances;
mod origins;
mod tables;
mod weak;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::reflect::Value;
use undangle::save::Notes;
use undangle::{Error, Result, Token, World};

use super::notes::CodeNotes;
use super::numbers::Numbers;
use super::serials;
use super::unresolved::Unresolved;
use crate::api::baseline::{Baseline, Keeper, running};
use crate::api::loops::Loop;
use crate::api::lua_ref::LuaRef;
use crate::api::record::{self, Record};
use crate::api::sources::Source;
use crate::api::{builtins, check, convert, globals, objects, transient};
use crate::state::parts::Part;
use crate::state::{PREFAB_REFERENCES, Stack, Type, Val};

/// What values are exported for.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::api) enum Goal {
    Save,
    /// What its copies share with the game is only referred to.
    Prefab,
    /// A checksum, which leaves out what differs between equal games, and refuses nothing.
    Checksum,
    /// Plain data alone.
    Exchange,
    /// A reload, which takes in the transients too. What has no record stays the very object that
    /// it is.
    Reload,
}

/// One reading of scripts' values, in which each object keeps its number.
pub(in crate::api) struct Exporter {
    goal: Goal,
    pub(super) numbers: Numbers,
    /// By number: whether the record has been made.
    is_made: Vec<bool>,
    /// Those that have been made for the notes, before they were asked for.
    made_ahead: FxHashMap<usize, Result<Value>>,
    /// The number of each function, by its key, and of each source, by its version.
    functions: FxHashMap<(u64, Option<usize>), usize>,
    /// The number of each callback, by any of its tokens.
    pub(in crate::api) callbacks: FxHashMap<Token, u32>,
    baseline: Option<Baseline>,
    /// The names of the running variables, by those.
    running: Option<LuaRef>,
    /// The addresses of the libraries and the transients.
    special_tables: Option<FxHashSet<usize>>,
    /// The tables that have been met as metatables.
    metatables: FxHashSet<usize>,
    /// The weak tables whose entries are still to be looked at.
    weak_tables: Vec<usize>,
    /// The objects that only this VM can know again.
    with_serials: Vec<usize>,
    /// The objects of the baseline that a prefab refers to.
    references: Vec<usize>,
    /// The names of fields, each with its hash, by the address of the string.
    field_names: FxHashMap<usize, (Arc<str>, u64)>,
    /// The hashes of the orders in which instances have had their fields.
    field_orders: FxHashSet<u64>,
}

impl Exporter {
    pub(in crate::api) fn new(goal: Goal) -> Self {
        let (numbers, is_made, made_ahead, functions, callbacks, baseline, running) =
            Default::default();
        let (
            special_tables,
            metatables,
            weak_tables,
            with_serials,
            references,
            field_names,
            field_orders,
        ) = Default::default();
        Self {
            goal,
            numbers,
            is_made,
            made_ahead,
            functions,
            callbacks,
            baseline,
            running,
            special_tables,
            metatables,
            weak_tables,
            with_serials,
            references,
            field_names,
            field_orders,
        }
    }

    /// Makes one for a reload, which compares with a baseline of the caller's choosing.
    pub(super) fn against(baseline: Baseline) -> Self {
        Self { baseline: Some(baseline), ..Self::new(Goal::Reload) }
    }

    fn baseline(&mut self, stack: &mut Stack<'_>, world: &World) -> Baseline {
        self.baseline.get_or_insert_with(|| Keeper::of(stack).current(stack, world)).clone()
    }

    /// Whether what is exported goes into a file.
    fn is_for_file(&self) -> bool {
        matches!(self.goal, Goal::Save | Goal::Prefab)
    }

    /// Exports `storage` and the libraries, from which all else but entities and callbacks is reached.
    pub(in crate::api) fn state(&mut self, stack: &mut Stack<'_>, world: &World) -> Result<Value> {
        let storage = globals::checked_storage(stack)?;
        let mut state = record::of([("storage", self.refer(stack, storage))]);
        builtins::visit_libraries(stack, |stack, library, given| {
            let is_untouched = self.is_untouched(stack, world, library, given);
            if let Some(name) = builtins::name_of(stack, library).filter(|_| !is_untouched) {
                record::add(&mut state, name, self.refer(stack, library));
            }
        });
        Ok(state)
    }

    /// Exports a value. An object is only numbered.
    #[inline]
    pub(in crate::api) fn value(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Result<Value> {
        self.ensure_unprivileged(stack, value).map(|()| self.any_value(stack, value))
    }

    #[inline]
    fn any_value(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Value {
        let leaf = match stack.type_of(value) {
            Type::Table => crate::api::instances::living(stack, value).map(Value::Ref),
            Type::None if self.goal != Goal::Exchange => None,
            _ => convert::to_leaf(stack, value).or_else(|| {
                match *stack.as_object::<Rc<Unresolved>>(value)? {
                    Unresolved::Instance(instance) => Some(Value::Ref(instance)),
                    _ => None,
                }
            }),
        };
        leaf.unwrap_or_else(|| self.refer(stack, value))
    }

    #[inline]
    fn refer<'v>(&mut self, stack: &mut Stack<'_>, object: impl Into<Val<'v>>) -> Value {
        Value::Table(self.numbers.number(stack, object) as u64)
    }

    /// Fails for a value that leads out of the default sandbox. The caller has found that the top
    /// level has not put it there.
    #[inline]
    fn ensure_unprivileged(&self, stack: &mut Stack<'_>, value: Val<'_>) -> Result<()> {
        if !(builtins::is_privileged(stack, value) && self.is_for_file()) {
            return Ok(());
        }
        let name = builtins::name_of(stack, value).unwrap_or_default();
        Err(Error::invalid(format_args!(
            "scripts have system access, so {name} can be saved only where a top level has put it"
        )))
    }

    /// Returns the record of the object with a number.
    pub(in crate::api) fn record(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
    ) -> Result<Value> {
        if let Some(record) = self.made_ahead.remove(&number) {
            return record;
        }
        self.is_made.resize(self.numbers.count(), false);
        *self
            .is_made
            .get_mut(number)
            .ok_or_else(|| Error::invalid("no such object has been met"))? = true;
        stack.scope(|stack| {
            let object = self.numbers.push(stack, number);
            self.describe(stack, world, number, object)
        })
    }

    fn describe(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
        object: Val<'_>,
    ) -> Result<Value> {
        if let Some(table) = stack.as_table(object) {
            return self.table(stack, world, number, table);
        }
        if let Some(Unresolved::Ended(name)) = stack.as_object::<Rc<Unresolved>>(object).as_deref()
        {
            return Ok(record::text(name));
        }
        if self.goal == Goal::Exchange {
            return Err(Error::invalid(check::describe(stack, object) + " cannot leave its world"));
        }
        if let Some(name) = builtins::name_of(stack, object) {
            return Ok(record::of([("builtin", record::text(name))]));
        }
        if self.goal == Goal::Prefab
            && let Some(reference) = self.reference(stack, world, number, object)
        {
            return Ok(reference);
        }

        if let Some(variable) = stack.as_variable(object) {
            Ok(self.variable(stack, number, variable))
        } else if let Some(closure) = stack.as_closure(object) {
            self.closure(stack, world, closure)
        } else if let Some(prototype) = stack.as_prototype(object) {
            self.function(stack, prototype)
        } else if stack.as_object::<Arc<Source>>(object).is_some() {
            Ok(Self::source(stack, object))
        } else if let Some(coroutine) = stack.as_coroutine(object) {
            self.coroutine(stack, world, number, coroutine)
        } else if let Some(coroutine) = stack.as_wrapped(object) {
            Ok(record::of([("wrap", self.refer(stack, coroutine))]))
        } else {
            self.native_object(stack, world, number, object)
        }
    }

    /// Describes an object or a function that has come from the API or from Lua's library.
    fn native_object(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
        object: Val<'_>,
    ) -> Result<Value> {
        let is_object = stack.type_of(object) == Type::Object;
        let kept = if is_object { stack.attached(object) } else { stack.native_upvalue(object, 1) };
        let described = if self.goal == Goal::Reload {
            objects::describe_fixed(stack, world, object)
        } else if let Some(token) = stack.as_object::<Token>(object) {
            if transient::is(stack, object) {
                self.with_serials.push(number);
            }
            Some(record::of([(
                "token",
                self.callbacks.get(&token).map_or(Value::Nil, |&it| Value::Int(it.into())),
            )]))
        } else if let Some(state) = stack.as_gmatch(object) {
            let [text, pattern] = [kept, stack.native_upvalue(object, 2)]
                .map(|it| record::string(stack.as_bytes(it).unwrap_or_default()));
            let state = [
                ("position", record::count(state.position)),
                ("has_matched", Value::Bool(state.has_matched)),
            ];
            Some(record::of([("gmatch", text), ("pattern", pattern)].into_iter().chain(state)))
        } else if !is_object && stack.as_object::<Rc<Loop>>(kept).is_some() {
            return Ok(record::of([("step", self.refer(stack, kept))]));
        } else {
            objects::describe(stack, world, object)
        };

        let mut described = described
            .map_or_else(|| self.unsaved(check::describe(stack, object) + " from the host"), Ok)?;
        if self.goal == Goal::Checksum && Record(&described).kind() == objects::PREFAB {
            // Its bytes tell which world has made it.
            described = record::of([(objects::PREFAB, Value::Nil)]);
        }
        if let Some(kept) =
            stack.as_table(kept).filter(|_| stack.as_object::<Rc<Part>>(object).is_none())
        {
            let elements = (1..=stack.len(kept)).map(|index| {
                stack.scope(|stack| {
                    let element = stack.get_element(kept, index);
                    self.value(stack, element)
                })
            });
            record::add(&mut described, "attached", Value::List(elements.collect::<Result<_>>()?));
        }
        Ok(described)
    }

    /// Refuses something that has no record, or else makes one that stands for it.
    fn unsaved(&self, what: String) -> Result<Value> {
        match self.is_for_file() {
            true => Err(Error::invalid(format_args!(
                "{what} cannot be saved; keep it in a table from world:transient"
            ))),
            false => Ok(record::of([("unsaved", Value::Nil)])),
        }
    }

    /// Describes an object of the baseline for a prefab, whose copies are to share it.
    fn reference(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        number: usize,
        object: Val<'_>,
    ) -> Option<Value> {
        let is_shared = transient::is(stack, object)
            || self.baseline(stack, world).node_of(stack, world, object).is_some();
        is_shared.then(|| {
            self.references.push(number);
            self.with_serials.push(number);
            record::of([("reference", record::count(self.references.len()))])
        })
    }

    /// Returns the name of a variable, if it is running.
    fn running_name<'s>(&mut self, stack: &mut Stack<'s>, variable: Val<'_>) -> Option<&'s [u8]> {
        let all = self.running.get_or_insert_with(|| {
            let all = running::captured(stack);
            LuaRef::new(stack, all)
        });
        let all = all.push_table(stack);
        let name = stack.get(all, variable);
        stack.as_bytes(name)
    }

    /// Says what a restore needs beyond the records. All other values have been exported.
    pub(in crate::api) fn notes(&mut self, stack: &mut Stack<'_>, world: &World) -> Result<Notes> {
        let mut code = CodeNotes::default();
        let mut values = record::of([("weak", self.weak_entries(stack, world)?)]);
        if self.goal == Goal::Prefab {
            self.hand_over_references(stack);
        } else {
            let baseline = self.baseline(stack, world);
            code = CodeNotes::of(stack, &baseline);
            record::add(&mut values, "originals", self.originals(stack, world, &baseline));
            Keeper::of(stack).has_been_saved.set(true);
            // A running top level holds objects that no restore could give it again.
            if baseline.is_running() || stack.bindings().is_in_top_level.get() {
                self.with_serials = (0..self.numbers.count()).collect();
            }
        }
        record::add(&mut values, "origins", self.origins(stack, world));

        if self.is_for_file() && !self.with_serials.is_empty() {
            let keeper = Keeper::of(stack);
            code.maker = Some((keeper.signature, keeper.generation.get()));
            record::add(&mut values, "serials", self.serials(stack));
        }
        Ok(Notes { code: Value::from_serde(&code)?, values })
    }

    /// Gives the objects that a prefab refers to to the script that is making it, if one is.
    fn hand_over_references(&mut self, stack: &mut Stack<'_>) {
        let wanted = stack.anchored(PREFAB_REFERENCES);
        let Some(array) = stack.as_table(wanted) else { return };
        for (index, &number) in (1..).zip(&self.references) {
            stack.scope(|stack| {
                let object = self.numbers.push(stack, number);
                stack.set_element(array, index, object);
            });
        }
    }

    fn serials(&mut self, stack: &mut Stack<'_>) -> Value {
        let mut pairs = Vec::new();
        for number in std::mem::take(&mut self.with_serials) {
            stack.scope(|stack| {
                let object = self.numbers.push(stack, number);
                let is_known_again = match stack.as_variable(object) {
                    Some(variable) => {
                        !stack.is_open(variable) || self.running_name(stack, object).is_some()
                    }
                    None => {
                        stack.address(object) != 0
                            && stack.as_prototype(object).is_none()
                            && stack.as_object::<Arc<Source>>(object).is_none()
                    }
                };
                if is_known_again {
                    pairs.push(Value::List(vec![
                        Value::Table(number as u64),
                        Value::Int(serials::of(stack, object).into()),
                    ]));
                }
            });
        }
        Value::List(pairs)
    }
}
