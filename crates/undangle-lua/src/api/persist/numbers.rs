//! Numbering objects as they are met.

use rustc_hash::FxHashMap;

use crate::api::lua_ref::LuaRef;
use crate::state::{Stack, Table, Val};

/// Which object each [`Value::Table`](undangle::reflect::Value::Table) is. Nothing that uses it
/// recurses: an object is only numbered where it is met, and read when asked for.
#[derive(Default)]
pub(in crate::api) struct Numbers {
    /// An array of the objects, which keeps their identities from being reused. It is made when the
    /// first is met, so that looking at values without any leaves no garbage.
    objects: Option<LuaRef>,
    by_identity: FxHashMap<usize, usize>,
    count: usize,
}

impl Numbers {
    /// Starts numbering at `taken`. The numbers below that are those of a save's objects.
    pub(in crate::api) fn after(taken: usize) -> Self {
        Self { count: taken, ..Self::default() }
    }

    /// One more than the highest number.
    pub(in crate::api) fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub(in crate::api) fn get<'v>(
        &self,
        stack: &Stack<'_>,
        object: impl Into<Val<'v>>,
    ) -> Option<usize> {
        self.by_identity.get(&stack.identity(object)).copied()
    }

    /// Returns an object's number, which is the next one unless it has been met.
    #[inline]
    pub(in crate::api) fn number<'v>(
        &mut self,
        stack: &mut Stack<'_>,
        object: impl Into<Val<'v>>,
    ) -> usize {
        let object = object.into();
        self.get(stack, object).unwrap_or_else(|| {
            self.count += 1;
            self.insert(stack, self.count - 1, object);
            self.count - 1
        })
    }

    pub(in crate::api) fn insert(&mut self, stack: &mut Stack<'_>, number: usize, object: Val<'_>) {
        self.by_identity.insert(stack.identity(object), number);
        stack.scope(|stack| {
            let objects = self.push_all(stack);
            stack.set_element(objects, number as i64 + 1, object);
        });
    }

    /// Pushes an object, or nil if none has that number.
    #[inline]
    pub(in crate::api) fn push<'s>(&mut self, stack: &mut Stack<'s>, number: usize) -> Val<'s> {
        let objects = self.push_all(stack);
        stack.get_element(objects, (number as i64).wrapping_add(1))
    }

    /// Pushes the array of the objects.
    #[inline]
    pub(super) fn push_all<'s>(&mut self, stack: &mut Stack<'s>) -> Table<'s> {
        self.objects.get_or_insert_with(|| LuaRef::to_new_table(stack)).push_table(stack)
    }
}
