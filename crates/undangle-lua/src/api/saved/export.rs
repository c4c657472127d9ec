//! From Lua values to a save's.

use std::rc::Rc;
use std::sync::Arc;

use undangle::dynamic::{AnyRef, ComponentId};
use undangle::reflect::Value;
use undangle::save::Saver;
use undangle::{Entity, Payload, Result, Token, World};

use super::{Lost, TableIds, state_with};
use crate::api::callback::Parcel;
use crate::api::check::{describe, invalid};
use crate::api::{globals, proxy, script_component};
use crate::raw::{Anchor, Number, Stack, Table, Type, Val, Vm};

/// Nothing here recurses: a table is only numbered where it is met, and read when asked for.
pub(in crate::api) struct Export<'a>(pub(in crate::api) &'a mut TableIds);

impl Export<'_> {
    pub(in crate::api) fn value(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Result<Value> {
        if let Some(number) = stack.as_number(value) {
            return Ok(match number {
                Number::Int(number) => Value::Int(number.into()),
                Number::Float(number) => Value::Float(number),
            });
        }
        if let Some(bytes) = stack.as_bytes(value) {
            return Ok(String::from_utf8(bytes.to_owned())
                .map_or_else(|it| Value::Bytes(it.into_bytes()), Value::Text));
        }
        match stack.type_of(value) {
            Type::Nil | Type::None => Ok(Value::Nil),
            Type::Boolean => Ok(Value::Bool(stack.is_truthy(value))),
            Type::Table => Ok(match script_component::living_instance(stack, value) {
                Some(instance) => Value::Ref(instance.into()),
                None => Value::Table(self.0.id_of(stack, value)),
            }),
            _ => self.object(stack, value),
        }
    }

    fn object(&mut self, stack: &mut Stack<'_>, value: Val<'_>) -> Result<Value> {
        if let Some(entity) = stack.as_object::<Entity>(value) {
            return Ok(Value::Entity(entity));
        }
        if let Some(reference) = stack.as_object::<AnyRef>(value) {
            return Ok(Value::Ref(reference.into()));
        }
        match stack.as_object::<Rc<Lost>>(value).as_deref() {
            Some(Lost::Instance(instance)) => Ok(Value::Ref(instance.clone())),
            Some(Lost::Ended(_)) => Ok(Value::Table(self.0.id_of(stack, value))),
            None => {
                Err(invalid(format_args!("{} cannot be saved", describe_unsaved(stack, value))))
            }
        }
    }

    /// The content of a table that has been met.
    pub(in crate::api) fn table(&mut self, stack: &mut Stack<'_>, id: u64) -> Result<Value> {
        let value = self.0.push(stack, id);
        if let Some(Lost::Ended(name)) = stack.as_object::<Rc<Lost>>(value).as_deref() {
            return Ok(Value::Text(name.clone()));
        }
        let table = stack.as_table(value).ok_or_else(|| invalid("no such table has been met"))?;
        match script_component::definition_of(stack, table) {
            Some(ended) => Ok(Value::Text(ended.name.clone())),
            None => self.entries(stack, table),
        }
    }

    /// A list if the keys are 1 to n, and otherwise a map.
    pub(in crate::api) fn entries(
        &mut self,
        stack: &mut Stack<'_>,
        table: Table<'_>,
    ) -> Result<Value> {
        if stack.metatable(table).is_some() {
            return Err(invalid("a table with a metatable cannot be saved"));
        }
        let mut entries = Vec::new();
        stack.for_each_pair(table, |stack, key, value| {
            let key = self.value(stack, key).map_err(|error| error.in_field("(a key)"))?;
            let value = self.value(stack, value).map_err(|error| key.blame(error))?;
            entries.push((key, value));
            Ok(())
        })?;
        let len = entries.len();
        let position = |key: &Value| match *key {
            Value::Int(index) if (1..=len as i128).contains(&index) => Some(index as usize - 1),
            _ => None,
        };
        if !entries.iter().all(|(key, _)| position(key).is_some()) {
            return Ok(Value::Map(entries));
        }
        entries.sort_unstable_by_key(|(key, _)| position(key));
        Ok(Value::List(entries.into_iter().map(|(_, element)| element).collect()))
    }
}

#[cold]
pub(super) fn describe_unsaved(stack: &mut Stack<'_>, value: Val<'_>) -> String {
    match stack.as_object::<Token>(value) {
        Some(_) => "a token".to_owned(),
        _ if proxy::is_part(stack, value) => "a resource or a part of a Rust component".to_owned(),
        _ => describe(stack, value),
    }
}

pub(in crate::api) struct ScriptSaver {
    vm: Arc<Vm>,
    ids: TableIds,
}

impl ScriptSaver {
    pub(in crate::api) fn new(vm: &Arc<Vm>) -> Self {
        Self { vm: vm.clone(), ids: TableIds::new(0) }
    }

    fn export<R: Send>(
        &mut self,
        work: impl FnOnce(&mut Stack<'_>, &mut Export<'_>) -> R + Send,
    ) -> R {
        self.vm.access(|stack| work(stack, &mut Export(&mut self.ids)))
    }
}

impl Saver for ScriptSaver {
    fn state(&mut self, _: &World) -> Result<Value> {
        self.export(|stack, export| {
            let storage = globals::saved_storage(stack)?;
            export.value(stack, storage.into()).map(state_with)
        })
    }

    /// Fields that are nil are there too, to tell them from those that a later version adds.
    fn component(&mut self, world: &World, component: ComponentId, key: u32) -> Result<Value> {
        self.export(|stack, export| {
            let definition = stack.bindings().script_components.definition(world, component)?;
            let instance = stack.anchored_table(Anchor::from_key(key));
            let read = |name: &Arc<str>| {
                let value = stack.scope(|stack| {
                    let value = stack.get_field(instance, name);
                    export.value(stack, value)
                });
                Ok((name.clone(), value.map_err(|error| error.in_field(name))?))
            };
            definition.fields.iter().map(read).collect::<Result<_>>().map(Value::Fields)
        })
    }

    fn payload(&mut self, _: &World, payload: &dyn Payload) -> Option<Result<Value>> {
        self.export(|stack, export| {
            Parcel::push_own(stack, payload).map(|it| export.value(stack, it))
        })
    }

    fn table(&mut self, _: &World, id: u64) -> Result<Value> {
        self.export(|stack, export| export.table(stack, id))
    }
}
