//! Keeping a save's values out of the baseline of a top level that restores it.
//!
//! The baseline is then what the top level had made before its restore, with what it has defined
//! since. To take that, the objects are put back for a moment as they were.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use undangle::{Result, Save, Token, World};

use super::keeper::Keeper;
use super::layer::{Original, Trace};
use super::moment::{Moment, Return};
use crate::api::lua_ref::LuaRef;
use crate::state::{Stack, Type, Val};

/// What a top level had made before it restored a save.
pub(super) struct Pristine {
    before: Moment,
    /// What the restore, its listeners and its `done` have left.
    restored: Moment,
    /// The top level's callbacks, before the save gave them its progress.
    originals: Vec<Arc<Original>>,
    /// The callbacks that had been made when the restore ended.
    earlier_callbacks: FxHashSet<Token>,
    ticks_run: u64,
}

/// Runs `restore`, a script's attempt to restore a save, which may not even have been read.
/// `scripts` is any value of that script's VM.
pub(in crate::api) fn around_restore(
    scripts: &LuaRef,
    world: &mut World,
    save: Option<&Save>,
    restore: impl FnOnce(&mut World) -> Result<()> + Send,
) -> Result<()> {
    if scripts.access(|stack| Keeper::of(stack).is_setting_up(world)) != Some(true) {
        return restore(world);
    }
    scripts.enter(world, |stack, world| {
        let (keeper, recorder) = (Keeper::of(stack), &stack.bindings().recorder);
        recorder.note(|recording| recording.note_draws(world.rng()));
        let (before, originals) = stack.scope(|stack| {
            let earlier = keeper.pristine(world);
            let _now = earlier.as_ref().map(|it| it.put_back(stack, world));
            let trace = keeper.running_trace(stack, world);
            let trace = if let Some(earlier) = &earlier { earlier.mend(trace) } else { trace };
            (Moment::take(stack, world, None), trace.originals)
        });

        restore(world)?;
        let mut earlier_callbacks: FxHashSet<_> = originals.iter().map(|it| it.token).collect();
        recorder.note(|recording| {
            recording.generator = Some(world.rng().clone());
            earlier_callbacks.extend(&recording.callbacks);
        });
        let pristine = Pristine {
            restored: stack.scope(|stack| Moment::take(stack, world, Some(&before))),
            before,
            originals,
            earlier_callbacks,
            ticks_run: world.ticks_run(),
        };
        if let Some(continued) = keeper.continued.borrow_mut().as_mut()
            && std::mem::take(&mut continued.lacks_saved_luck)
        {
            continued.to_repeat = save.cloned();
        }
        keeper.pristine.replace(Some(Rc::new(pristine)));
        Ok(())
    })
}

impl Pristine {
    /// Whether no tick has run since. After one, nothing tells the top level's work from play's.
    pub(super) fn is_current(&self, world: &World) -> bool {
        self.ticks_run == world.ticks_run()
    }

    /// Whether the object at an address has come with the save.
    pub(super) fn is_from_save(&self, address: usize) -> bool {
        self.restored.has(address) && !self.before.has(address)
    }

    /// Whether the top level has made a callback since the restore.
    pub(super) fn is_later(&self, token: Token) -> bool {
        !self.earlier_callbacks.contains(&token)
    }

    /// Gives a trace the originals as they were before the restore.
    pub(super) fn mend(&self, mut trace: Trace) -> Trace {
        trace.originals.retain(|it| self.is_later(it.token));
        trace.originals.splice(..0, self.originals.iter().cloned());
        trace
    }

    /// Has the objects be as the top level alone has made them, until the result is dropped.
    #[must_use]
    pub(super) fn put_back(&self, stack: &mut Stack<'_>, world: &World) -> Return {
        stack.scope(|stack| {
            let now = Return(Moment::take(stack, world, Some(&self.before)));
            self.before.put_back(stack);
            let objects = self.before.objects.push_table(stack);
            stack.visit_pairs(objects, |stack, _, object| {
                self.define_again(stack, &now.0, object);
            });
            now
        })
    }

    /// Gives an object what the top level has defined in it between the restore and `now`.
    fn define_again(&self, stack: &mut Stack<'_>, now: &Moment, object: Val<'_>) -> Option<()> {
        if let Some(variable) = stack.as_variable(object) {
            let restored = self.restored.value_of(stack, variable)?;
            let value = now.value_of(stack, variable)?;
            return self
                .is_definition(stack, restored, value)
                .then(|| stack.set_variable(variable, value));
        }
        let table = stack.as_table(object)?;
        let restored = self.restored.entries_of(stack, table)?;
        let entries = now.entries_of(stack, table)?;
        stack.visit_pairs(entries, |stack, key, value| {
            let restored = stack.get(restored, key);
            if stack.as_bytes(key).is_some() && self.is_definition(stack, restored, value) {
                stack.set(table, key, value);
            }
        });
        Some(())
    }

    /// Whether a value that has taken the place of a `restored` one is the text's. A number or a
    /// string may have been computed from that, so it counts as play's.
    fn is_definition(&self, stack: &mut Stack<'_>, restored: Val<'_>, value: Val<'_>) -> bool {
        let is_object = matches!(stack.type_of(value), Type::Table | Type::Function | Type::Object);
        !stack.are_identical(restored, value)
            && (is_object || stack.is_nil(restored))
            && !self.is_from_save(stack.address(value))
    }
}
