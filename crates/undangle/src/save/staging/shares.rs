//! Handing each extension its share of a save: its instances, its state and its callbacks' data.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Staging;
use crate::lifetime::SavedCallback;
use crate::reflect::Value;
use crate::save::loaded::Column;
use crate::save::strangers::StrangePayload;
use crate::save::wire::damaged;
use crate::save::{Data, Incoming, Instance};
use crate::storage::{ComponentId, Key, NewColumn, Values};
use crate::{Payload, Result, World};

/// An extension's share, before it is given to it.
#[derive(Default)]
pub(super) struct Share {
    pub(super) columns: Vec<(ComponentId, Column)>,
    pub(super) instances: Vec<(Instance, Data)>,
    /// Positions among the callbacks.
    callbacks: Vec<usize>,
}

impl Staging<'_> {
    pub(super) fn build_callbacks_and_shares(
        &mut self,
        world: &World,
        mut shares: Vec<Share>,
    ) -> Result<()> {
        let names = world.extensions.saved_names();
        let position_of = |name: &str| names.iter().find(|(_, it)| it == name).map(|&(at, _)| at);
        let (mut states, mut data, mut strange) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (name, state) in std::mem::take(&mut self.loaded.states) {
            match position_of(&name) {
                Some(extension) => states.insert(extension, state),
                None if self.contents.is_prefab => None,
                None => self.staged.strangers.states.insert(name, state),
            };
        }
        for (position, callback) in
            std::mem::take(&mut self.loaded.callbacks).into_iter().enumerate()
        {
            let SavedCallback { owner, site, handler, trigger, data: (extension, mut value) } =
                callback;
            let mut payload = Value::Nil;
            match position_of(&extension) {
                Some(extension) => shares[extension].callbacks.push(position),
                None if extension.is_empty() => {
                    payload = Value::try_from(std::mem::take(&mut value)).map_err(damaged)?
                }
                None => strange.push((
                    position,
                    StrangePayload { extension, data: std::mem::take(&mut value) },
                )),
            }
            data.push(value);
            self.staged.callbacks.push(SavedCallback {
                owner,
                site,
                handler,
                trigger,
                data: Arc::new(payload),
            });
        }

        let first_table =
            if self.contents.is_prefab { world.saves.strangers.tables.len() } else { 0 };
        let strange_data = strange.iter_mut().map(|(_, payload)| &mut payload.data);
        self.staged.strangers.keep_tables(strange_data, &self.loaded.tables, first_table as u64);
        for (position, payload) in strange {
            self.staged.callbacks[position].data = Arc::new(payload);
        }

        for (extension, _) in names.iter().cloned() {
            let mut share = std::mem::take(&mut shares[extension]);
            let incoming = Incoming {
                state: (!self.contents.is_prefab)
                    .then(|| states.remove(&extension).unwrap_or_default()),
                instances: std::mem::take(&mut share.instances),
                payloads: share.callbacks.iter().map(|&at| std::mem::take(&mut data[at])).collect(),
                tables: &self.loaded.tables,
            };
            let prepared = world.prepare_share(extension, incoming)?;
            self.staged.commits.push(prepared.commit);
            self.staged.dropped.extend(prepared.dropped);
            self.place_share(share, prepared.keys, prepared.payloads);
        }
        Ok(())
    }

    fn place_share(&mut self, share: Share, keys: Vec<u32>, payloads: Vec<Arc<dyn Payload>>) {
        let mut keys = keys.into_iter();
        for (component, column) in share.columns {
            let values: Vec<Key> = keys.by_ref().take(column.rows()).map(Key).collect();
            let rows = column.numbers().zip(&values);
            self.staged
                .keys
                .extend(rows.map(|(it, key)| (self.plan.entities[it as usize], component, key.0)));
            self.staged.columns.push(NewColumn {
                component,
                runs: column.runs,
                values: Values::new(values),
            });
        }
        for (position, payload) in share.callbacks.into_iter().zip(payloads) {
            self.staged.callbacks[position].data = payload;
        }
    }
}
