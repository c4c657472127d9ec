//! The moments at which callbacks may look at entities, but not change them.

use crate::unwind::finally;
use crate::{Entity, Error, ErrorKind, Result, World};

#[derive(Default)]
pub(super) struct Guard {
    /// Whether any of the rest applies, so that a change tests one flag.
    is_up: bool,
    /// What is going on, while no entity may change.
    frozen_by: Option<&'static str>,
    /// The first change that was refused. Whoever tried it may have ignored the error.
    refusal: Option<Error>,
    /// Entities whose old components are being told of their end.
    emptying: Vec<Entity>,
}

impl Guard {
    fn update(&mut self) {
        self.is_up = self.frozen_by.is_some() || !self.emptying.is_empty();
    }
}

impl World {
    /// Runs `work` while no entity may change, and also returns the first refusal.
    pub(crate) fn frozen<R>(
        &mut self,
        by: &'static str,
        work: impl FnOnce(&mut Self) -> R,
    ) -> (R, Option<Error>) {
        let outer = self.guard.frozen_by.replace(by);
        self.guard.update();
        self.guard.refusal = None;
        let result = finally(self, work, |world| {
            world.guard.frozen_by = outer;
            world.guard.update();
        });
        (result, self.guard.refusal.take())
    }

    /// Runs `work` while nothing may be added to `entity`.
    pub(crate) fn while_emptying(&mut self, entity: Entity, work: impl FnOnce(&mut Self)) {
        self.guard.emptying.push(entity);
        self.guard.update();
        finally(self, work, |world| {
            world.guard.emptying.pop();
            world.guard.update();
        });
    }

    #[inline]
    pub(crate) fn is_frozen(&self) -> bool {
        self.guard.frozen_by.is_some()
    }

    #[inline(always)]
    pub(crate) fn ensure_thawed(&mut self) -> Result<()> {
        if self.guard.is_up { self.refuse_if_frozen() } else { Ok(()) }
    }

    #[cold]
    fn refuse_if_frozen(&mut self) -> Result<()> {
        let Some(by) = self.guard.frozen_by else { return Ok(()) };
        let error = Error::invalid(format_args!("entities may not change during {by}"));
        self.guard.refusal.get_or_insert_with(|| error.clone());
        Err(error)
    }

    #[inline]
    pub(crate) fn ensure_may_change(&mut self, entity: Entity) -> Result<()> {
        self.ensure_alive(entity).and_then(|()| self.ensure_thawed())
    }

    /// Fails if `entity` may not gain components now. It may be in any state.
    #[inline(always)]
    pub(crate) fn ensure_may_gain(&mut self, entity: Entity) -> Result<()> {
        if self.is_guarded() { self.refuse_to_add(entity) } else { Ok(()) }
    }

    /// Whether some change may be refused now.
    #[inline(always)]
    pub(super) fn is_guarded(&self) -> bool {
        self.guard.is_up || self.is_in_cascade()
    }

    #[inline(never)]
    fn refuse_to_add(&mut self, entity: Entity) -> Result<()> {
        self.ensure_thawed()?;
        if self.guard.emptying.contains(&entity) {
            let reason = format!("{} is being recreated or unloaded", self.describe(entity));
            return Err(Error::new(ErrorKind::Dying, reason).about(entity));
        }
        if self.is_dying(entity) { self.ensure_not_dying(entity) } else { Ok(()) }
    }
}
