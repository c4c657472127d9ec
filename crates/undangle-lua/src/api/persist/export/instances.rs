//! The values of scripts' components.

use std::sync::Arc;

use undangle::dynamic::ComponentId;
use undangle::reflect::Value;
use undangle::{Result, World};

use super::{Exporter, Goal};
use crate::api::record;
use crate::hash;
use crate::state::{Anchor, Stack, Val};

/// A save lists each order of names once, and can list only so many. Instances with further orders
/// are saved as maps.
const MAX_ORDERS: usize = 4096;

impl Exporter {
    /// Exports an instance's fields in their order, and then those that are nil, to tell them from
    /// any that a later version adds.
    pub(in crate::api) fn instance(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        component: ComponentId,
        key: Anchor,
    ) -> Result<Value> {
        let definition = stack.bindings().script_components.get(world, component)?;
        let declared = definition.field_names();
        let instance = stack.anchored_table(key);
        let mut order = 0_u64;
        let mut fields = Vec::with_capacity(declared.len());
        stack.for_each_pair(instance, |stack, key, value| {
            let (name, name_hash) = self.field_name(stack, key);
            order = order.rotate_left(5).wrapping_mul(31) ^ name_hash;
            let value = self.value(stack, value).map_err(|error| error.in_field(&name))?;
            fields.push((name, value));
            Ok(())
        })?;
        if fields.len() < declared.len() {
            let unset: Vec<_> =
                declared.iter().filter(|&name| !fields.iter().any(|(it, _)| it == name)).collect();
            fields.extend(unset.into_iter().map(|name| (name.clone(), Value::Nil)));
        }

        if self.goal == Goal::Exchange {
            fields.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        } else if self.field_orders.len() < MAX_ORDERS {
            self.field_orders.insert(order);
        } else if !self.field_orders.contains(&order) {
            return Ok(Value::Map(
                fields.into_iter().map(|(name, value)| (record::text(&*name), value)).collect(),
            ));
        }
        Ok(Value::Fields(fields))
    }

    #[inline]
    fn field_name(&mut self, stack: &Stack<'_>, key: Val<'_>) -> (Arc<str>, u64) {
        let read = || {
            let name = stack.as_bytes(key).unwrap_or_default();
            (String::from_utf8_lossy(name).into(), hash::of_bytes(0, name))
        };
        self.field_names.entry(stack.address(key)).or_insert_with(read).clone()
    }
}
