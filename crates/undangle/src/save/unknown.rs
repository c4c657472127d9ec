//! What a save had that this program does not know. It is kept as it came, and saved again.

use std::collections::BTreeMap;

use undangle_reflect::Value;
use undangle_storage::{AnyRef, Entity, EntityMap, Error, Result};

use super::Saves;
use crate::side_table::{Despawning, SideTable};
use crate::world::{Payload, World};

/// The parts of a save that go by name, but for components.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    Resources,
    States,
    Extensions,
    Notes,
}

/// All that is unknown in one world.
#[derive(Clone, Default)]
pub(super) struct UnknownData {
    pub(super) components: BTreeMap<String, EntityMap<Value>>,
    pub(super) named: BTreeMap<(Section, String), Value>,
    /// The tables that these values, and the unknown payloads, refer to.
    pub(super) tables: Vec<Value>,
}

/// The data of a timer or a task, from an extension that is not here.
pub(super) struct UnknownPayload {
    pub(super) extension: String,
    pub(super) value: Value,
}

impl Payload for UnknownPayload {
    fn to_value(&self, _: &World) -> Result<Value> {
        Err(Error::invalid(format_args!("the data is for {:?}, which is not here", self.extension)))
    }
}

impl SideTable for UnknownData {
    fn on_despawn(&mut self, entity: Entity, _: &mut Despawning) {
        self.on_recreate(entity);
    }

    fn on_recreate(&mut self, entity: Entity) {
        self.components.values_mut().for_each(|values| _ = values.remove(entity));
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl UnknownData {
    /// Takes a copy of the save's tables if these values, or `payloads`, refer to any. Their numbers
    /// begin at `first`.
    pub(super) fn keep_tables<'a>(
        &'a mut self,
        payloads: impl Iterator<Item = &'a mut Value>,
        tables: &[Value],
        first: u64,
    ) {
        let renumber = |value: &mut Value| {
            let mut has_tables = false;
            value.for_each_leaf(&mut |leaf| {
                if let Value::Table(id) = leaf {
                    (*id, has_tables) = (*id + first, true);
                }
            });
            has_tables
        };
        let components =
            self.components.values_mut().flat_map(|it| it.iter_mut().map(|(_, value)| value));
        let values = components.chain(self.named.values_mut()).chain(payloads);
        if values.fold(false, |any, value| renumber(value) | any) {
            self.tables = tables.to_vec();
            self.tables.iter_mut().for_each(|table| _ = renumber(table));
        }
    }

    /// A line for each thing, for the report.
    pub(super) fn describe(&self) -> Vec<String> {
        let components = self.components.keys().map(|name| format!("the component {name}"));
        let named = self.named.keys().filter_map(|(section, name)| match section {
            Section::Resources => Some(format!("the resource {name}")),
            Section::States | Section::Extensions => Some(format!("the state of {name:?}")),
            Section::Notes => None,
        });
        components.chain(named).collect()
    }
}

impl World {
    pub(super) fn unknown_data(&self) -> &UnknownData {
        static NONE: UnknownData =
            UnknownData { components: BTreeMap::new(), named: BTreeMap::new(), tables: Vec::new() };
        self.side_table().unwrap_or(&NONE)
    }

    /// Adds unknown data, whose tables have been numbered to follow those that the world has.
    pub(super) fn add_unknown_data(&mut self, more: UnknownData) {
        let (_, mark) = self.side_table_entry::<UnknownData>();
        more.components.values().flat_map(EntityMap::keys).for_each(|it| self.marks.set(it, mark));
        let (kept, _) = self.side_table_entry::<UnknownData>();
        for (name, values) in more.components {
            kept.components.entry(name).or_default().extend(values);
        }
        kept.named.extend(more.named);
        kept.tables.extend(more.tables);
    }

    /// A stale reference to a component that this program does not know. It remembers the name, and
    /// whether it is to the instance that is kept.
    pub(super) fn unknown_reference(
        &mut self,
        placeholder: AnyRef,
        name: &str,
        is_kept: bool,
    ) -> AnyRef {
        let name = self.feature_mut::<Saves>().unknown_names.number(name.into());
        AnyRef::unknown(placeholder.entity(), placeholder.number(), name << 1 | u32::from(is_kept))
    }

    /// The name of a reference's component, and whether the world has that instance to save.
    pub(super) fn describe_instance(&self, reference: AnyRef) -> (&str, bool) {
        if let Some(tag) = reference.unknown_tag() {
            let name = self.saves().unknown_names.list.get(tag as usize >> 1).map_or("", |it| it);
            let values = self.unknown_data().components.get(name);
            let is_there =
                tag & 1 == 1 && values.is_some_and(|it| it.contains_key(reference.entity()));
            return (name, is_there && self.is_alive(reference.entity()));
        }
        let component = self.component_of_reference(reference);
        match component.and_then(|id| Some((id, self.meta.registry.name(id)?))) {
            Some((id, name)) => {
                (name, self.has_instance(reference) && self.treatment(id).is_saved())
            }
            None => ("", false),
        }
    }
}
