//! From a save's values to Lua's.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use undangle::dynamic::AnyRef;
use undangle::reflect::Value;
use undangle::{Result, World};

use super::{Lost, TableIds};
use crate::api::check::invalid;
use crate::api::{convert, handles, script_component};
use crate::raw::{Anchor, Stack, Table, Val};

/// A table is made empty where it is met, and filled by [`finish`](Self::finish), so that any depth
/// and any cycle will do.
pub(in crate::api) struct Import<'a> {
    pub(super) world: &'a World,
    tables: &'a [Value],
    pub(super) ids: &'a mut TableIds,
    unfilled: Vec<u64>,
    /// The object of each instance, so that all who refer to one are given the same. They are in
    /// `objects`, at these indices.
    instances: FxHashMap<AnyRef, i64>,
    objects: Table<'a>,
    /// Whether the instances that the world has now are going to stay.
    keeps_world: bool,
}

impl<'a> Import<'a> {
    pub(in crate::api) fn new(
        world: &'a World,
        tables: &'a [Value],
        ids: &'a mut TableIds,
        objects: Table<'a>,
        keeps_world: bool,
    ) -> Self {
        let instances = FxHashMap::default();
        Self { world, tables, ids, unfilled: Vec::new(), instances, objects, keeps_world }
    }

    pub(super) fn content(&self, id: u64) -> Result<&'a Value> {
        self.tables.get(id as usize).ok_or_else(|| invalid("a table is missing from the save"))
    }

    pub(super) fn set_instance(
        &mut self,
        stack: &mut Stack<'_>,
        instance: AnyRef,
        object: Val<'_>,
    ) {
        let index = self.instances.len() as i64 + 1;
        stack.set_element(self.objects, index, object);
        self.instances.insert(instance, index);
    }

    pub(in crate::api) fn value<'s>(
        &mut self,
        stack: &mut Stack<'s>,
        data: &Value,
    ) -> Result<Val<'s>> {
        Ok(match data {
            Value::Nil => stack.nil(),
            Value::Bool(boolean) => stack.boolean(*boolean),
            Value::Int(number) => convert::push_integer(stack, *number)?,
            Value::Float(number) => stack.float(*number),
            Value::Text(text) => stack.string(text),
            Value::Bytes(bytes) => stack.string(bytes),
            Value::Entity(entity) => handles::push_handle(stack, self.world, *entity),
            Value::Ref(instance) => self.instance(stack, *instance)?,
            Value::Some(content) => self.value(stack, content)?,
            Value::Table(id) => self.table(stack, *id)?,
            inline => {
                let table = stack.table(0, 0);
                self.fill(stack, table, inline).map(|()| table.into())?
            }
        })
    }

    fn table<'s>(&mut self, stack: &mut Stack<'s>, id: u64) -> Result<Val<'s>> {
        let content = self.content(id)?;
        let known = self.ids.push(stack, id);
        if !stack.is_nil(known) {
            return Ok(known);
        }
        let table = match content {
            Value::Text(name) => match stack.bindings().script_components.named(name) {
                Some(definition) => script_component::push_ended(stack, &definition).into(),
                None => stack.object(Rc::new(Lost::Ended(name.clone()))),
            },
            _ => {
                self.unfilled.push(id);
                stack.table(0, 0).into()
            }
        };
        self.ids.insert(stack, id, table);
        Ok(table)
    }

    fn instance<'s>(&mut self, stack: &mut Stack<'s>, instance: AnyRef) -> Result<Val<'s>> {
        if let Some(&index) = self.instances.get(&instance) {
            return Ok(stack.get_element(self.objects, index));
        }
        let all = &stack.bindings().script_components;
        let definition =
            instance.keyed_component().and_then(|id| all.definition(self.world, id).ok());
        let object = match (instance.is_rust(), definition) {
            (true, _) => handles::push_reference(stack, self.world, instance)?,
            (_, Some(definition)) => {
                match existing(stack, self.world, instance).filter(|_| self.keeps_world) {
                    Some(key) => stack.anchored(key),
                    None => script_component::push_ended(stack, &definition).into(),
                }
            }
            _ => stack.object(Rc::new(Lost::Instance(instance))),
        };
        self.set_instance(stack, instance, object);
        Ok(object)
    }

    /// In a list or a map, where nil would leave a hole, it becomes `world.none`.
    pub(super) fn fill(
        &mut self,
        stack: &mut Stack<'_>,
        table: Table<'_>,
        content: &Value,
    ) -> Result<()> {
        let mut set = |key: &Value, value: &Value| {
            let was_set = stack.scope(|stack| {
                let (key, value) =
                    (self.value_or_none(stack, key)?, self.value_or_none(stack, value)?);
                Ok(stack.set(table, key, value))
            });
            match was_set.map_err(|error| key.blame(error))? {
                true => Ok(()),
                false => Err(invalid("NaN cannot be the key of a table")),
            }
        };
        match content {
            Value::List(list) => {
                (1..).zip(list).try_for_each(|(index, it)| set(&Value::Int(index), it))
            }
            Value::Map(entries) => entries.iter().try_for_each(|(key, value)| set(key, value)),
            Value::Fields(fields) => {
                let mut given = fields.iter().filter(|(_, value)| *value != Value::Nil);
                given.try_for_each(|(name, value)| set(&Value::Text(name.to_string()), value))
            }
            _ => Err(invalid("expected a table")),
        }
    }

    fn value_or_none<'s>(&mut self, stack: &mut Stack<'s>, data: &Value) -> Result<Val<'s>> {
        let value = self.value(stack, data)?;
        Ok(if stack.is_nil(value) { stack.none() } else { value })
    }

    pub(in crate::api) fn finish(&mut self, stack: &mut Stack<'_>) -> Result<()> {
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

/// The key of a script component's instance, if the world has that very one.
pub(super) fn existing(stack: &mut Stack<'_>, world: &World, instance: AnyRef) -> Option<Anchor> {
    let key = Anchor::from_key(world.key(instance.entity(), instance.keyed_component()?)?);
    let living = stack.scope(|stack| {
        let table = stack.anchored(key);
        script_component::living_instance(stack, table)
    });
    living.is_some_and(|living| living.number == instance.number()).then_some(key)
}
