//! Running work in a phase, and the checks that come before a change to one entity.

use undangle_storage::{Entity, Error, ErrorKind, Result, finally};

use super::World;
use crate::phase::{Act, Phase};

impl World {
    /// Runs `work` in a phase, which ends also if that panics.
    #[inline]
    pub(crate) fn during<R>(&mut self, phase: Phase, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.phases.enter(phase);
        finally(self, work, |world| world.phases.leave(outer))
    }

    /// As [`during`](Self::during). It also fails if `work` has tried to change an entity and gone on.
    pub(crate) fn strictly_during(
        &mut self,
        phase: Phase,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.phases.refusal = None;
        self.during(phase, work)?;
        self.phases.refusal.take().map_or(Ok(()), Err)
    }

    /// Runs `work` while nothing may be added to `entity`.
    pub(crate) fn while_stripping(&mut self, entity: Entity, work: impl FnOnce(&mut Self)) {
        self.phases.stripping.push(entity);
        finally(
            self,
            |world| world.during(Phase::RemoveAll, work),
            |world| _ = world.phases.stripping.pop(),
        );
    }

    /// Fails unless the world is at rest, and says what was tried. It runs the clean-ups that are left.
    pub(crate) fn ensure_at_rest(&mut self, verb: &str) -> Result<()> {
        self.phases
            .check(Act::UseWholeWorld)
            .map_err(|error| error.context(format_args!("cannot {verb}")))?;
        self.clean_up_tasks();
        Ok(())
    }

    /// Fails unless an entity is alive and may be changed now.
    #[inline]
    pub(crate) fn ensure_may_change(&mut self, entity: Entity) -> Result<()> {
        self.ensure_alive(entity).and_then(|()| self.phases.check(Act::ChangeEntities))
    }

    /// Fails if `entity` may not gain components now. It may be in any state.
    #[inline]
    pub(crate) fn ensure_may_gain(&mut self, entity: Entity) -> Result<()> {
        if self.phases.no_entity_is_changing() {
            Ok(())
        } else {
            self.ensure_may_gain_in_mid_change(entity)
        }
    }

    #[inline(never)]
    fn ensure_may_gain_in_mid_change(&mut self, entity: Entity) -> Result<()> {
        self.phases.check(Act::ChangeEntities)?;
        if self.phases.stripping.contains(&entity) {
            return Err(self.going(entity, "recreated or unloaded"));
        }
        if self.is_dying(entity) { self.ensure_not_dying(entity) } else { Ok(()) }
    }

    /// Fails for an entity that is dying or not alive.
    #[inline]
    pub(crate) fn ensure_not_dying(&self, entity: Entity) -> Result<()> {
        self.ensure_alive(entity)?;
        if self.is_dying(entity) { Err(self.going(entity, "despawned")) } else { Ok(()) }
    }

    /// Fails unless an entity is alive, and neither its death nor its unloading has begun.
    #[inline]
    pub(crate) fn ensure_not_leaving(&self, entity: Entity) -> Result<()> {
        self.ensure_not_dying(entity).and_then(|()| self.ensure_level_stays(entity))
    }

    /// Fails if an entity's level is being unloaded.
    #[inline]
    pub(crate) fn ensure_level_stays(&self, entity: Entity) -> Result<()> {
        match self.meta.levels.is_leaving(entity) {
            true => Err(self.going(entity, "unloaded, with its level")),
            false => Ok(()),
        }
    }

    #[cold]
    fn going(&self, entity: Entity, how: &str) -> Error {
        let reason = format!("{} is being {how}", self.describe(entity));
        Error::new(ErrorKind::Dying, reason).about(entity)
    }
}
