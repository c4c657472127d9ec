//! Each extension's share of a snapshot: what it would give to a save, kept as it came.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::lifetime::SavedCallback;
use crate::reflect::Value;
use crate::save::commit::KeyOf;
use crate::save::encoder::Numbering;
use crate::save::{Data, Incoming, Instance};
use crate::storage::{CheckedParts, GONE};
use crate::{Entity, Result, World};

pub(super) struct Share {
    pub(super) extension: usize,
    state: Data,
    instances: Vec<(Instance, Data)>,
    /// By position among the snapshot's callbacks.
    pub(super) payloads: Vec<(usize, Data)>,
    tables: Vec<Data>,
}

impl Share {
    pub(super) fn incoming(&self) -> Incoming<'_> {
        Incoming {
            state: Some(self.state.clone()),
            instances: self.instances.clone(),
            payloads: self.payloads.iter().map(|(_, data)| data.clone()).collect(),
            tables: &self.tables,
        }
    }

    /// Its instances, with the keys that have been prepared for them.
    pub(super) fn with_keys(&self, keys: Vec<u32>) -> impl Iterator<Item = KeyOf> {
        self.instances.iter().zip(keys).filter_map(|((instance, _), key)| {
            Some((instance.entity, instance.keyed_component()?, key))
        })
    }
}

impl World {
    /// The data that a share has taken is replaced by nil in `callbacks`.
    pub(super) fn take_shares(
        &self,
        shelf: &[(Entity, CheckedParts)],
        callbacks: &mut [SavedCallback],
    ) -> Result<Vec<Share>> {
        let mut instances = FxHashMap::<_, Vec<_>>::default();
        let living = self.all_keys().into_iter().map(|it| (it, self.epoch(it.0, it.1)));
        // The values of an unloaded entity are no instances, so they match none that the world has.
        let shelved = shelf.iter().flat_map(|(entity, parts)| {
            parts.keys().map(|(component, key)| ((*entity, component, key), GONE))
        });
        for (key_of, epoch) in living.chain(shelved) {
            let owner = self.extensions.position_of_owner(key_of.1);
            instances.entry(owner).or_default().push((key_of, epoch));
        }

        let mut shares = Vec::new();
        for extension in
            (0..self.extensions.len()).filter(|&it| self.extensions.saved(it).is_some())
        {
            let own = instances.remove(&Some(extension)).unwrap_or_default();
            shares.push(self.take_share(extension, own, callbacks)?);
        }
        Ok(shares)
    }

    fn take_share(
        &self,
        extension: usize,
        own: Vec<(KeyOf, u32)>,
        callbacks: &mut [SavedCallback],
    ) -> Result<Share> {
        let mut saver = self.extensions.saved(extension).expect("it saves").saver();
        let mut met = Numbering::default();
        let state = renumbered(saver.state(self)?, &mut met);
        let mut instances = Vec::with_capacity(own.len());
        for ((entity, component, key), epoch) in own {
            let data = renumbered(saver.component(self, component, key)?, &mut met);
            instances.push((Instance::keyed(entity, component, epoch), data));
        }
        let mut payloads = Vec::new();
        for (position, callback) in callbacks.iter_mut().enumerate() {
            if let Some(data) = saver.payload(self, &*callback.data) {
                payloads.push((position, renumbered(data?, &mut met)));
                callback.data = Arc::new(Value::Nil);
            }
        }
        let mut tables = Vec::new();
        while let Some(&id) = met.list.get(tables.len()) {
            tables.push(renumbered(saver.table(self, id)?, &mut met));
        }
        Ok(Share { extension, state, instances, payloads, tables })
    }
}

/// Numbers tables from 0, as they are met.
fn renumbered(mut data: Data, met: &mut Numbering<u64>) -> Data {
    data.for_each_leaf(&mut |leaf| {
        if let Data::Table(id) = leaf {
            *id = met.number(*id).into();
        }
    });
    data
}
