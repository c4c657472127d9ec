//! What a save had that this program does not know. It is kept as it came, and saved again.

use std::collections::BTreeMap;

use super::Data;
use crate::reflect::Value;
use crate::{Entity, EntityMap, Error, Payload, Result, World};

#[derive(Clone, Default)]
pub(crate) struct Strangers {
    /// The values of entities that have died stay, so that a death costs nothing, and are ignored.
    pub(super) components: BTreeMap<String, EntityMap<Data>>,
    pub(super) resources: BTreeMap<String, Data>,
    /// By extension.
    pub(super) states: BTreeMap<String, Data>,
    pub(super) tables: Vec<Data>,
}

/// The data of a timer or a task, from an extension that is not here.
pub(super) struct StrangePayload {
    pub(super) extension: String,
    pub(super) data: Data,
}

impl Payload for StrangePayload {
    fn to_value(&self, _: &World) -> Result<Value> {
        Err(Error::invalid(format_args!("the data is for {:?}, which is not here", self.extension)))
    }
}

impl Strangers {
    /// For an entity that starts afresh under the same handle.
    pub(crate) fn drop_entity(&mut self, entity: Entity) {
        for values in self.components.values_mut() {
            values.remove(entity);
        }
    }

    /// Adds those of a prefab. Its tables have been numbered to follow these.
    pub(super) fn absorb(&mut self, more: Self) {
        for (name, values) in more.components {
            self.components.entry(name).or_default().extend(values);
        }
        self.tables.extend(more.tables);
    }

    /// Takes a copy of the save's tables if these, or `payloads`, refer to any. Their numbers
    /// begin at `first`.
    pub(super) fn keep_tables<'a>(
        &'a mut self,
        payloads: impl Iterator<Item = &'a mut Data>,
        tables: &[Data],
        first: u64,
    ) {
        let mut are_needed = false;
        let mut renumber = |leaf: &mut Data| {
            if let Data::Table(id) = leaf {
                (*id, are_needed) = (*id + first, true);
            }
        };
        let components =
            self.components.values_mut().flat_map(|it| it.iter_mut().map(|(_, data)| data));
        let others = self.resources.values_mut().chain(self.states.values_mut());
        components.chain(others).chain(payloads).for_each(|data| data.for_each_leaf(&mut renumber));
        if are_needed {
            self.tables = tables.to_vec();
            for table in &mut self.tables {
                table.for_each_leaf(&mut |leaf| {
                    if let Data::Table(id) = leaf {
                        *id += first;
                    }
                });
            }
        }
    }

    pub(super) fn describe(&self) -> Vec<String> {
        let components = self.components.keys().map(|name| format!("the component {name}"));
        let resources = self.resources.keys().map(|name| format!("the resource {name}"));
        let states = self.states.keys().map(|name| format!("the state of {name:?}"));
        components.chain(resources).chain(states).collect()
    }
}
