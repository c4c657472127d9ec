//! From a save's values to Lua's.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Error, Result, World};

use super::values::{STORAGE, TableIds, Unresolved};
use crate::api::{convert, handles, instances};
use crate::state::{Anchor, Stack, Table, Val};

/// Makes Lua values of a save's. A table is made empty where it is met, and filled by
/// [`finish`](Self::finish), so that any depth and any cycle will do.
pub(crate) struct Import<'a> {
    pub(super) world: &'a World,
    tables: &'a [Value],
    ids: &'a mut TableIds,
    unfilled: Vec<u64>,
    /// The object of each instance, so that all who refer to one are given the same. They are in
    /// `objects`, at these indices.
    instances: FxHashMap<AnyRef, i64>,
    pub(super) objects: Table<'a>,
    /// Whether the instances that the world has now are going to stay.
    keeps_world: bool,
}

impl<'a> Import<'a> {
    pub(crate) fn new<'s: 'a>(
        stack: &mut Stack<'s>,
        world: &'a World,
        tables: &'a [Value],
        ids: &'a mut TableIds,
        keeps_world: bool,
    ) -> Self {
        let (instances, objects) = (FxHashMap::default(), stack.table(0, 0));
        Self { world, tables, ids, unfilled: Vec::new(), instances, objects, keeps_world }
    }

    fn content(&self, id: u64) -> Result<&'a Value> {
        self.tables
            .get(id as usize)
            .ok_or_else(|| Error::invalid("a table is missing from the save"))
    }

    /// Fills `target` with the `storage` of a saved state. What refers to that is given `storage`
    /// itself.
    pub(crate) fn state(
        &mut self,
        stack: &mut Stack<'_>,
        mut state: Value,
        storage: Table<'_>,
        target: Table<'_>,
    ) -> Result<()> {
        let Some(saved) = state.field_mut(STORAGE) else { return Ok(()) };
        let Value::Table(id) = *saved else {
            return Err(Error::invalid("the saved storage is no table"));
        };
        self.ids.insert(stack, id, storage.into());
        self.fill(stack, target, self.content(id)?)
    }

    pub(super) fn set_instance(&mut self, stack: &mut Stack<'_>, instance: AnyRef, it: Val<'_>) {
        let index = self.instances.len() as i64 + 1;
        stack.set_element(self.objects, index, it);
        self.instances.insert(instance, index);
    }

    pub(crate) fn value<'s>(&mut self, stack: &mut Stack<'s>, data: &Value) -> Result<Val<'s>> {
        match data {
            Value::Bytes(bytes) => Ok(stack.string(bytes)),
            Value::Ref(instance) => Ok(self.instance(stack, *instance)),
            Value::Some(content) => self.value(stack, content),
            Value::Table(id) => self.table(stack, *id),
            Value::List(_) | Value::Map(_) | Value::Fields(_) => {
                let table = stack.table(0, 0);
                self.fill(stack, table, data).map(|()| table.into())
            }
            leaf => convert::push_value(stack, self.world, leaf),
        }
    }

    fn table<'s>(&mut self, stack: &mut Stack<'s>, id: u64) -> Result<Val<'s>> {
        let content = self.content(id)?;
        let known = self.ids.push(stack, id);
        if !stack.is_nil(known) {
            return Ok(known);
        }
        let table = match content {
            Value::Text(name) => match stack.bindings().script_components.named(name) {
                Some(definition) => instances::push_ended(stack, &definition),
                None => stack.object(Rc::new(Unresolved::Ended(name.clone()))),
            },
            _ => {
                self.unfilled.push(id);
                stack.table(0, 0).into()
            }
        };
        self.ids.insert(stack, id, table);
        Ok(table)
    }

    fn instance<'s>(&mut self, stack: &mut Stack<'s>, instance: AnyRef) -> Val<'s> {
        if let Some(&index) = self.instances.get(&instance) {
            return stack.get_element(self.objects, index);
        }
        let all = &stack.bindings().script_components;
        let object = match instance.keyed_component().and_then(|id| all.get(self.world, id).ok()) {
            Some(of) => match existing(stack, self.world, instance).filter(|_| self.keeps_world) {
                Some(key) => stack.anchored(key),
                None => instances::push_ended(stack, &of),
            },
            None if instance.is_rust() => handles::push_reference(stack, self.world, instance),
            None => stack.object(Rc::new(Unresolved::Instance(instance))),
        };
        self.set_instance(stack, instance, object);
        object
    }

    /// Fills a table. In a list or a map, where nil would leave a hole, it becomes `world.none`.
    fn fill(&mut self, stack: &mut Stack<'_>, table: Table<'_>, content: &Value) -> Result<()> {
        let mut set = |key: &Value, value: &Value| {
            let was_set = stack.scope(|stack| {
                let key = self.value_or_none(stack, key)?;
                self.value_or_none(stack, value).map(|value| stack.set(table, key, value))
            });
            match was_set.map_err(|error| key.blame(error))? {
                true => Ok(()),
                false => Err(Error::invalid("NaN cannot be the key of a table")),
            }
        };
        if let Value::Fields(fields) = content {
            let mut given = fields.iter().filter(|(_, value)| *value != Value::Nil);
            return given.try_for_each(|(name, value)| set(&Value::Text(name.to_string()), value));
        }
        convert::for_each_entry(content, set).ok_or_else(|| Error::invalid("expected a table"))?
    }

    fn value_or_none<'s>(&mut self, stack: &mut Stack<'s>, data: &Value) -> Result<Val<'s>> {
        let value = self.value(stack, data)?;
        Ok(if stack.is_nil(value) { stack.none() } else { value })
    }

    pub(crate) fn finish(&mut self, stack: &mut Stack<'_>) -> Result<()> {
        while let Some(id) = self.unfilled.pop() {
            stack.scope(|stack| {
                let table = self.ids.push(stack, id);
                let table = stack.as_table(table).expect("only tables are left unfilled");
                self.fill(stack, table, self.content(id)?)
            })?;
        }
        Ok(())
    }
}

/// Finds the key of a script component's instance, if the world has that very one.
pub(super) fn existing(stack: &mut Stack<'_>, world: &World, instance: AnyRef) -> Option<Anchor> {
    let key = Anchor::from_key(world.key(instance.entity(), instance.keyed_component()?)?);
    let living = stack.scope(|stack| {
        let table = stack.anchored(key);
        instances::living(stack, table)
    });
    (living == Some(instance)).then_some(key)
}
