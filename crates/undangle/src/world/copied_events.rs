//! Copies of the events that wait in a queue without a Rust type. They count towards the world's size.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use undangle_reflect::Value;
use undangle_storage::Result;

use super::{Payload, World};

/// How much memory the copies of one world take.
#[derive(Clone, Default)]
pub(crate) struct CopiedBytes(Arc<AtomicUsize>);

impl CopiedBytes {
    pub(crate) fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}

/// An event's data, which is counted until it is dropped.
struct Copied {
    value: Value,
    total: CopiedBytes,
}

impl Payload for Copied {
    fn to_value(&self, _: &World) -> Result<Value> {
        Ok(self.value.clone())
    }
}

impl Drop for Copied {
    fn drop(&mut self) {
        self.total.0.fetch_sub(self.value.size_in_bytes(), Relaxed);
    }
}

impl World {
    /// Copies an event's data, whose sender may change it afterwards.
    pub(super) fn copy_event(&mut self, data: &dyn Payload) -> Result<Arc<dyn Payload>> {
        let (value, total) = (data.to_value(self)?, self.feature_mut::<CopiedBytes>().clone());
        total.0.fetch_add(value.size_in_bytes(), Relaxed);
        Ok(Arc::new(Copied { value, total }))
    }
}
