//! Turning a save's values into the scripts', while nothing that those can see changes.
//!
//! A record either *is* an object that exists already, such as one of the baseline's, or becomes a
//! new one. What an existing one is to hold goes into a *twin*, which takes its place later. An
//! object is made empty where it is met, and filled from a list, so any depth and any cycle will
//! do; and what nothing reaches is never made, so it cannot fail.

mod callbacks;
mod classes;
mod closures;
mod coroutines;
mod functions;
mod instances;
mod matching;
mod moves;
mod pairing;
mod paths;
mod saved;
mod tables;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Error, Result, Token, World};
use undangle_lua_vm::{Gmatch, NewFrame};

use self::callbacks::Findings;
use self::functions::Functions;
use self::moves::Moves;
use self::saved::Origin;
pub(super) use self::saved::{Saved, SavedCallback};
use super::staged::Staged;
use super::unresolved::Unresolved;
use crate::api::baseline::{Baseline, Kind, Mark, SavedLayer};
use crate::api::lua_ref::LuaRef;
use crate::api::record::{self, damaged};
use crate::api::{builtins, convert, handles, loops, objects};
use crate::state::{MIGRATED_OBJECTS, Stack, Table, Type, Val};

/// How a save is merged with a baseline.
#[derive(Clone, Default)]
pub(super) struct Merge {
    pub(super) baseline: Baseline,
    /// The save's layers, if the scripts have been edited.
    pub(super) edited_layers: Vec<SavedLayer>,
    /// By each of those: the baseline's, if that has it. An import finds them. It is empty if the
    /// scripts are the same, so that nothing follows the text.
    pub(super) counterparts: Vec<Option<usize>>,
    /// Whether what only the baseline has is added.
    pub(super) adds_new: bool,
    /// Whether the save is from a top level that was still running.
    pub(super) was_running: bool,
    /// Whether a running top level is continuing a game that was saved after its own had ended.
    pub(super) continues: bool,
    /// Whether the objects that this VM knows again are taken before those with the same paths.
    pub(super) prefers_own: bool,
    /// Whether the game goes on from where it is. It then may keep old code.
    pub(super) is_reload: bool,
    /// Whether the instances that the world has now are going to stay.
    pub(super) keeps_world: bool,
}

impl Merge {
    /// Returns the baseline's layer for the saved one that has left a value as it is.
    fn counterpart(&self, mark: Mark) -> Option<usize> {
        if let Mark::Follows(layer) = mark {
            *self.counterparts.get(usize::from(layer))?
        } else {
            None
        }
    }

    /// Whether a value is taken from the baseline, whose layer `giver` has given its own. Two texts
    /// that a host has run under one name may have nothing to do with each other, so what an
    /// addition has left yields only to what that gives now.
    fn follows(&self, mark: Mark, giver: usize) -> bool {
        self.counterpart(mark).is_some_and(|layer| {
            layer == giver || !matches!(self.baseline.layer(layer).kind, Kind::Addition(..))
        })
    }

    fn is_edited(&self) -> bool {
        !self.counterparts.is_empty()
    }
}

pub(super) struct Import<'a> {
    world: &'a World,
    saved: Saved<'a>,
    merge: Merge,
    functions: Functions<'a>,
    moves: Moves,
    /// The records that are used as classes, once that has been asked.
    classes: OnceCell<FxHashSet<usize>>,
    origins: FxHashMap<usize, Origin<'a>>,
    weak_entries: FxHashMap<usize, &'a Value>,
    /// By record, from 1: the very object that was saved, if this VM still has it.
    own: Table<'a>,
    /// By record, from 1: its object; or `false` for a function or a class that has been cancelled.
    objects: Table<'a>,
    /// The records whose objects were there before, each with whether its path has led to that.
    existing: FxHashMap<usize, bool>,
    /// The addresses of those objects.
    taken: FxHashSet<usize>,
    unfilled: Vec<usize>,
    /// The function that takes the steps of each loop, by the loop's object.
    steps: Table<'a>,
    /// The object of each instance, as an index into the staged array of them, so that all who
    /// refer to one get the same.
    instances: FxHashMap<AnyRef, i64>,
    findings: Findings,
    /// The variables that have become the locals of coroutines.
    locals: FxHashSet<usize>,
    /// The coroutines that come back finished, since their tasks end or start over.
    ended: FxHashSet<usize>,
    /// The names of the functions that tasks wait in, once an error has needed them.
    in_tasks: OnceCell<FxHashSet<&'a str>>,
    /// The coroutines that are still to be given their frames, each with those and an array of
    /// their values.
    waiting: Vec<(usize, Vec<NewFrame>, LuaRef)>,
    /// With system access: each variable that has been bound, with its name there.
    bindings: Vec<(usize, String)>,
    pub(super) dropped: BTreeSet<String>,
    pub(super) restarted: Vec<String>,
    pub(super) staged: Staged,
}

impl<'a> Import<'a> {
    /// Begins an import. `own` has the objects that are known again by their records, if the caller
    /// knows those.
    pub(super) fn new<'s: 'a>(
        stack: &mut Stack<'s>,
        world: &'a World,
        saved: Saved<'a>,
        mut merge: Merge,
        own: Table<'a>,
    ) -> Result<Self> {
        saved.ensure_short_records()?;
        let (existing, taken, unfilled, instances, ended, waiting, bindings, restarted) =
            Default::default();
        let functions = Functions::new(stack, saved)?;
        let mut staged = Staged::new(stack);
        staged.offered = merge.baseline.clone();
        let moves = Moves::find(stack, &mut merge, &functions);
        Ok(Self {
            dropped: moves::unreachable(stack, &merge, &functions),
            moves,
            functions,
            classes: OnceCell::new(),
            origins: saved.origins(),
            weak_entries: saved.pairs("weak").collect(),
            objects: stack.table(saved.records.len(), 0),
            steps: stack.table(0, 0),
            locals: FxHashSet::default(),
            findings: Findings::default(),
            staged,
            in_tasks: OnceCell::new(),
            world,
            saved,
            merge,
            own,
            existing,
            taken,
            unfilled,
            instances,
            ended,
            waiting,
            bindings,
            restarted,
        })
    }

    /// Pushes the Lua value for one of the save's.
    #[inline]
    pub(super) fn value<'s>(&mut self, stack: &mut Stack<'s>, data: &Value) -> Result<Val<'s>> {
        self.value_in_place_of(stack, data, None)
    }

    /// As [`value`](Self::value), for a place where the baseline has `earlier`. Only that may be a
    /// privileged value.
    #[inline]
    fn value_in_place_of<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        data: &Value,
        earlier: Option<Val<'_>>,
    ) -> Result<Val<'s>> {
        match data {
            Value::Bytes(bytes) => Ok(stack.string(bytes)),
            Value::Ref(instance) => Ok(self.instance(stack, *instance)),
            Value::Some(content) => self.value(stack, content),
            &Value::Table(id) => {
                let object = self.object(stack, id as usize)?;
                if stack.type_of(object) == Type::Variable {
                    return Err(damaged("a variable is used as a value"));
                }
                ensure_in_place(stack, object, earlier).map(|()| object)
            }
            Value::List(_) | Value::Map(_) | Value::Fields(_) => self.inline_table(stack, data),
            leaf => convert::push_value(stack, self.world, leaf),
        }
    }

    /// Pushes the object of a record, if it has one yet.
    #[inline]
    fn made<'s>(&self, stack: &mut Stack<'s>, id: usize) -> Option<Val<'s>> {
        Some(stack.get_element(self.objects, (id as i64).wrapping_add(1)))
            .filter(|&it| !stack.is_nil(it))
    }

    /// Pushes the object of a record, which it makes the first time; nil for a function that has
    /// been cancelled.
    fn object<'s>(&mut self, stack: &mut Stack<'s>, id: usize) -> Result<Val<'s>> {
        let object = match self.made(stack, id) {
            Some(object) => object,
            None if self.adopt_own(stack, id) => self.made(stack, id).expect("it has been adopted"),
            None => {
                let object = stack.build(|stack| self.make(stack, id))?;
                stack.set_element(self.objects, id as i64 + 1, object);
                self.unfilled.push(id);
                object
            }
        };
        Ok(if stack.is_truthy(object) { object } else { stack.nil() })
    }

    fn make<'s>(&mut self, stack: &mut Stack<'s>, id: usize) -> Result<Val<'s>> {
        if self.is_lost_class(id) {
            return self.ensure_class_is_cancelled(id).map(|()| stack.boolean(false));
        }
        let record = self.saved.record(id);
        let named = |stack: &mut Stack<'s>, name: &str| {
            let unknown = || {
                Error::invalid(format_args!(
                    "the save refers to {name}, which this program does not give to scripts"
                ))
            };
            Some(builtins::named(stack, name)).filter(|&it| !stack.is_nil(it)).ok_or_else(unknown)
        };
        Ok(match (record.0, record.kind()) {
            (Value::List(list), _) => stack.table(list.len(), 0).into(),
            (Value::Map(entries), _) => stack.table(0, entries.len()).into(),
            (Value::Text(name), _) => match stack.bindings().script_components.named(name) {
                Some(definition) => crate::api::instances::push_ended(stack, &definition),
                None => stack.object(Rc::new(Unresolved::Ended(name.clone()))),
            },
            (_, "builtin") => named(stack, record.text("builtin").unwrap_or_default())?,
            (_, "entries" | "transient") => match record.text("library") {
                Some(name) => named(stack, name)?,
                None => stack.table(0, 0).into(),
            },
            (_, "value") => stack.variable().into(),
            (_, "running") => self.running_variable(stack, record)?,
            (_, "function") => self.closure(stack, record)?,
            (_, "status") => stack.coroutine().into(),
            (_, "wrap") => {
                let coroutine = self.object_of_kind(
                    stack,
                    record.id("wrap"),
                    &["status", "builtin", "unsaved"],
                )?;
                stack.wrap(
                    stack
                        .as_coroutine(coroutine)
                        .ok_or_else(|| damaged("no coroutine is wrapped"))?,
                )
            }
            (_, "gmatch") => {
                let iterator = stack.gmatch(
                    record.string("gmatch").unwrap_or_default(),
                    record.string("pattern").unwrap_or_default(),
                );
                stack.set_gmatch(
                    iterator,
                    Gmatch {
                        position: record.number("position").unwrap_or_default(),
                        has_matched: record.is("has_matched"),
                    },
                );
                iterator
            }
            (_, "token") => {
                let callback = record
                    .number("token")
                    .and_then(|number: usize| self.saved.callbacks.get(number));
                stack.object(callback.map_or(Token::ENDED, |it| it.token))
            }
            (_, objects::LOOP) => {
                let state = objects::rebuild_loop(stack, self.world, record)?;
                let (object, step) = loops::push(stack, state);
                stack.set(self.steps, object, step);
                object
            }
            (_, "step") => {
                let state = self.object_of_kind(stack, record.id("step"), &[objects::LOOP])?;
                stack.get(self.steps, state)
            }
            (_, "migrated") => {
                let all = stack.anchored_table(MIGRATED_OBJECTS);
                Some(stack.get_element(all, record.number("migrated").unwrap_or_default()))
                    .filter(|&it| !stack.is_nil(it))
                    .ok_or_else(|| damaged("an object is missing"))?
            }
            (_, "reference") => {
                return Err(Error::invalid(
                    "it refers to a class or a function that these scripts do not have",
                ));
            }
            _ => objects::rebuild(stack, self.world, record)
                .ok_or_else(|| damaged("an object is missing, or is of no known kind"))??,
        })
    }

    /// Pushes an object that another is made from. Its kind is one that needs no further ones, so
    /// this does not recurse.
    fn object_of_kind<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        id: Option<usize>,
        kinds: &[&str],
    ) -> Result<Val<'s>> {
        let id = id.filter(|&id| kinds.contains(&self.saved.record(id).kind()));
        self.object(stack, id.ok_or_else(|| damaged("an object is of the wrong kind"))?)
    }

    /// Pushes what is to hold the content of a record's object: the twin of one that exists, and
    /// otherwise itself.
    fn target<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        id: usize,
        object: Val<'s>,
        twin: impl FnOnce(&mut Stack<'s>) -> Val<'s>,
    ) -> Val<'s> {
        if !self.existing.contains_key(&id) {
            return object;
        }
        let (twins, twin) = (self.staged.twins.push_table(stack), twin(stack));
        stack.set(twins, object, twin);
        twin
    }

    /// Pushes what has the content that an object is going to have.
    fn content_of<'s>(&self, stack: &mut Stack<'s>, object: Val<'_>) -> Val<'s> {
        let twins = self.staged.twins.push_table(stack);
        let twin = stack.get(twins, object);
        if stack.is_nil(twin) { stack.copy(object) } else { twin }
    }

    fn fill(&mut self, stack: &mut Stack<'_>, id: usize) -> Result<()> {
        let Some(object) = self.made(stack, id).filter(|&it| stack.is_truthy(it)) else {
            return Ok(());
        };
        let record = self.saved.record(id);
        match (record.0, record.kind()) {
            (Value::List(_) | Value::Map(_), _) | (_, "entries" | "transient") => {
                self.fill_table(stack, id, object)
            }
            (_, "value") => self.fill_variable(stack, id, object),
            (_, "function") => self.fill_closure(stack, id, object),
            (_, "status") => self.fill_coroutine(stack, id, object),
            (_, crate::api::proxy::saved::KIND) => {
                self.staged.add_part(stack, object, without_objects(record.0.clone())?);
                Ok(())
            }
            (_, objects::QUERY | objects::LOOP | objects::PREFAB | "unsaved") => {
                self.fill_attachment(stack, id, object)
            }
            _ => Ok(()),
        }
    }

    /// Fills the array that an object keeps: a query's predicates, or a prefab's references, among
    /// which are variables.
    fn fill_attachment(&mut self, stack: &mut Stack<'_>, id: usize, object: Val<'_>) -> Result<()> {
        let (record, is_by_path) = (self.saved.record(id), self.existing.get(&id) == Some(&true));
        if record.get("attached").is_none() || stack.type_of(object) != Type::Object || is_by_path {
            return Ok(());
        }
        let is_prefab = crate::api::prefabs::bytes(stack, object).is_some();
        let array = stack.table(0, 0);
        for (index, element) in (1..).zip(record.list("attached")) {
            stack.scope(|stack| {
                let element = match record::as_id(element) {
                    Some(id) if is_prefab => self.object(stack, id),
                    _ => self.value(stack, element),
                };
                element.map(|it| stack.set_element(array, index, it))
            })?;
        }
        if self.existing.contains_key(&id) {
            let (twins, kept) = (self.staged.twins.push_table(stack), stack.attached(object));
            stack.set(twins, kept, array);
        } else {
            stack.attach(object, array);
        }
        Ok(())
    }

    fn instance<'s>(&mut self, stack: &mut Stack<'s>, instance: AnyRef) -> Val<'s> {
        if let Some(&index) = self.instances.get(&instance) {
            let all = self.staged.instances.push_table(stack);
            return stack.get_element(all, index);
        }
        let all = &stack.bindings().script_components;
        let object = match instance.keyed_component().and_then(|id| all.get(self.world, id).ok()) {
            Some(of) => match crate::api::instances::key_of(stack, self.world, instance)
                .filter(|_| self.merge.keeps_world)
            {
                Some(key) => stack.anchored(key),
                None => crate::api::instances::push_ended(stack, &of),
            },
            None if instance.is_typed() => handles::push_reference(stack, self.world, instance),
            None => stack.object(Rc::new(Unresolved::Instance(instance))),
        };
        self.set_instance(stack, instance, object);
        object
    }

    pub(super) fn set_instance(
        &mut self,
        stack: &mut Stack<'_>,
        instance: AnyRef,
        object: Val<'_>,
    ) {
        let all = self.staged.instances.push_table(stack);
        let index = self.instances.len() as i64 + 1;
        stack.set_element(all, *self.instances.entry(instance).or_insert(index), object);
    }

    /// Fills every object that has been met, and all that those lead to.
    pub(super) fn finish(&mut self, stack: &mut Stack<'_>) -> Result<()> {
        while let Some(id) = self.unfilled.pop() {
            stack.scope(|stack| self.fill(stack, id))?;
        }
        self.check_bindings(stack)?;
        self.note_dropped_variables(stack);
        std::mem::take(&mut self.waiting)
            .into_iter()
            .try_for_each(|it| stack.scope(|stack| self.set_frames(stack, it)))
    }
}

/// Fails if the record of a part refers to an object. The part would keep that number, which means
/// nothing in the next save.
fn without_objects(mut part: Value) -> Result<Value> {
    let mut has_object = false;
    part.for_each_leaf(&mut |leaf| has_object |= matches!(leaf, Value::Table(_)));
    if has_object {
        Err(damaged("a part of a Rust value holds a script's object"))
    } else {
        Ok(part)
    }
}

/// Fails for a value that leads out of the default sandbox, unless the baseline has it in that very place.
#[inline]
fn ensure_in_place(stack: &mut Stack<'_>, value: Val<'_>, earlier: Option<Val<'_>>) -> Result<()> {
    if !builtins::is_privileged(stack, value)
        || earlier.is_some_and(|it| stack.are_identical(it, value))
    {
        return Ok(());
    }
    let name = builtins::name_of(stack, value).unwrap_or_default();
    Err(Error::invalid(format_args!(
        "scripts have system access, so a save may have {name} only where a top level has put it"
    )))
}
