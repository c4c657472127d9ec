//! Callbacks for the beginning and the end of each instance of a component.
//!
//! A hook runs exactly once for an instance, while its value can be read, and its add hooks begin before
//! its remove hooks. A hook may remove or despawn an instance whose other hooks have not run yet; so those
//! are listed as pending, and whoever is about to end an instance runs them first.

use std::sync::Arc;

use smallvec::SmallVec;
use undangle_storage::{
    Bundle, Component, ComponentId, Entity, Error, ErrorKind, HeldPanic, Result, Site,
};

use super::script::script_of;
use super::{Action, Payload, Runs, Target};
use crate::callbacks::{Cause, Components, Instance, Moment, Origin, Token};
use crate::phase::Phase;
use crate::scope::Scope;
use crate::world::World;

pub(crate) type Function = dyn Fn(&mut World, Entity, Cause) -> Result<()> + Send + Sync;
type Instances = SmallVec<[Instance; 4]>;

/// # Hooks
///
/// Hooks run at once, in the order that their components were defined and then as made; types with
/// `#[derive(Reflect)]` come first, by name, and the others as first used. The value
/// can be read in both kinds. An error that one returns is [reported](Self::report).
impl World {
    /// Calls `hook` for each new instance of `T`.
    ///
    /// ```
    /// # use undangle::{prelude::*, Cause};
    /// struct Enemy;
    /// struct Health(u32);
    ///
    /// let mut world = World::new();
    /// world.on_add::<Enemy>(|world, enemy, cause| match cause {
    ///     Cause::Add => world.insert_one(enemy, Health(10)),
    ///     _ => Ok(()), // One that is loaded or restored has its health already.
    /// });
    /// let orc = world.spawn((Enemy,));
    /// assert_eq!(world.get::<Health>(orc)?.0, 10);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn on_add<T: Component>(
        &mut self,
        hook: impl Fn(&mut Self, Entity, Cause) -> Result<()> + Send + Sync + 'static,
    ) -> Token {
        let component = self.component_id::<T>();
        self.on_add_dynamic(component, Site::caller(), hook)
    }

    /// Calls `hook` just before each instance of `T` goes, but not when the world itself is dropped.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Body(u32);
    /// struct Physics { freed: Vec<u32> }
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Physics { freed: Vec::new() });
    /// world.on_remove::<Body>(|world, entity, _cause| {
    ///     let id = world.get::<Body>(entity)?.0;
    ///     world.resource_mut::<Physics>()?.freed.push(id);
    ///     Ok(())
    /// });
    ///
    /// let crate_ = world.spawn((Body(7),));
    /// world.despawn(crate_)?;
    /// assert_eq!(world.resource::<Physics>()?.freed, [7]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn on_remove<T: Component>(
        &mut self,
        hook: impl Fn(&mut Self, Entity, Cause) -> Result<()> + Send + Sync + 'static,
    ) -> Token {
        let component = self.component_id::<T>();
        self.on_remove_dynamic(component, Site::caller(), hook)
    }

    /// As [`on_add`](Self::on_add), by id and on behalf of `site`.
    pub fn on_add_dynamic(
        &mut self,
        component: ComponentId,
        site: Site,
        hook: impl Fn(&mut Self, Entity, Cause) -> Result<()> + Send + Sync + 'static,
    ) -> Token {
        self.add_hook(component, Moment::Add, site, Arc::new(hook))
    }

    /// As [`on_remove`](Self::on_remove), by id and on behalf of `site`.
    pub fn on_remove_dynamic(
        &mut self,
        component: ComponentId,
        site: Site,
        hook: impl Fn(&mut Self, Entity, Cause) -> Result<()> + Send + Sync + 'static,
    ) -> Token {
        self.add_hook(component, Moment::Remove, site, Arc::new(hook))
    }

    /// Adds an extension's [`Script`](super::Script) as a hook for additions or else removals. It
    /// is saved with the game.
    pub fn add_script_hook(
        &mut self,
        component: ComponentId,
        on_add: bool,
        script: impl Payload,
        site: Site,
    ) -> Token {
        let moment = if on_add { Moment::Add } else { Moment::Remove };
        let action = Action::Call(Target::Script(Arc::new(script)), None);
        self.callbacks.add_hook(
            self.origin(Scope::World, site, Runs::Script),
            component,
            moment,
            action,
        )
    }

    fn add_hook(
        &mut self,
        component: ComponentId,
        moment: Moment,
        site: Site,
        hook: Arc<Function>,
    ) -> Token {
        let origin = Origin {
            owner: Scope::World,
            site,
            code: Some(self.defining_code()),
            is_paused: false,
        };
        self.callbacks.add_hook(origin, component, moment, Action::Hook(hook))
    }

    /// The components of a bundle, if any of them has a hook.
    #[inline(always)]
    pub(crate) fn hooked_in<B: Bundle>(&mut self) -> Option<Components> {
        if self.callbacks.hooks.are_unused() {
            return None;
        }
        let components = self.storage.bundle_components::<B::Flat>().ok()?;
        components.iter().any(|&id| self.callbacks.hooks.are_on(id)).then(|| components.into())
    }

    /// Runs the add hooks of components that `entity` has just gained.
    pub(crate) fn run_add_hooks(
        &mut self,
        entity: Entity,
        added: Components,
        cause: Cause,
        panic: &mut HeldPanic,
    ) {
        self.run_hooks(entity, added, Moment::Add, cause, panic);
    }

    /// Runs the remove hooks of components that `entity` has. It fails if one of them is being
    /// removed already, or if the entity dies meanwhile.
    pub(crate) fn run_remove_hooks(
        &mut self,
        entity: Entity,
        removed: Components,
        cause: Cause,
        panic: &mut HeldPanic,
    ) -> Result<()> {
        if let Some(&leaving) = removed.iter().find(|&&id| self.is_leaving(entity, id)) {
            let (what, who) = (self.component_name(leaving), self.describe(entity));
            let reason = format_args!("{what} of {who} is being removed already");
            return Err(Error::new(ErrorKind::Dying, reason).about(entity));
        }
        let told = self.run_hooks(entity, removed, Moment::Remove, cause, panic);
        self.ensure_alive(entity)?;
        match told.iter().find(|it| self.epoch(entity, it.component) != it.epoch) {
            Some(ended) => Err(self.explain_removal(entity, ended.component, ended.epoch)),
            None => Ok(()),
        }
    }

    /// Whether the remove hooks of a component that `entity` has are running.
    pub(crate) fn is_leaving(&self, entity: Entity, component: ComponentId) -> bool {
        let instance = Instance { entity, component, epoch: self.epoch(entity, component) };
        self.callbacks.hooks.is_pending(instance, Moment::Remove)
    }

    /// Runs the remove hooks of an entity whose turn it is to die.
    #[inline]
    pub(crate) fn run_despawn_hooks(&mut self, dying: Entity, panic: &mut HeldPanic) {
        if !self.callbacks.hooks.are_unused() {
            self.run_hooks(dying, self.hooked(dying), Moment::Remove, Cause::Despawn, panic);
        }
    }

    /// Runs the add hooks of entities that have all just come.
    pub(crate) fn run_add_hooks_of_group(
        &mut self,
        group: &[Entity],
        cause: Cause,
        panic: &mut HeldPanic,
    ) {
        if self.callbacks.hooks.are_unused() {
            return;
        }
        for &entity in group {
            let hooked = self.hooked(entity);
            if !hooked.is_empty() {
                self.callbacks.hooks.waiting.insert(entity, (cause, hooked));
            }
        }
        for &entity in group {
            self.run_hooks(entity, Components::new(), Moment::Add, cause, panic);
            // It is still listed if every hook has been cancelled meanwhile.
            self.callbacks.hooks.waiting.remove(&entity);
        }
    }

    /// Runs the remove hooks of every entity, for a restore.
    pub(crate) fn run_all_remove_hooks(&mut self, panic: &mut HeldPanic) {
        if self.callbacks.hooks.have_callbacks() {
            for entity in self.storage.entities().collect::<Vec<_>>() {
                self.run_hooks(entity, self.hooked(entity), Moment::Remove, Cause::Restore, panic);
            }
        }
    }

    /// The components of an entity that have hooks.
    pub(crate) fn hooked(&self, entity: Entity) -> Components {
        self.components_of(entity).filter(|&id| self.callbacks.hooks.are_on(id)).collect()
    }

    /// Runs the hooks of one moment for some components of an entity, and returns their instances.
    fn run_hooks(
        &mut self,
        entity: Entity,
        components: Components,
        moment: Moment,
        cause: Cause,
        panic: &mut HeldPanic,
    ) -> Instances {
        if self.callbacks.hooks.are_unused() {
            return SmallVec::new();
        }
        let instances = self.instances(entity, components);
        let outer = self.phases.enter(Phase::Hooks);
        let outer_entries = self.callbacks.hooks.pending.len();
        let overdue = self.list_waiting_hooks(entity);
        for &instance in &instances {
            // A despawn in the middle of a removal finishes that removal's hooks, and adds none.
            if moment == Moment::Remove && self.callbacks.hooks.is_pending(instance, moment) {
                continue;
            }
            self.callbacks.hooks.push_pending(instance, moment, cause);
            if moment == Moment::Remove && cause != Cause::Restore {
                self.queue_removal(entity, instance.component);
            }
        }
        for instance in overdue {
            self.run_pending(instance, Moment::Add, panic);
        }
        for &instance in &instances {
            self.run_pending(instance, Moment::Add, panic);
            if moment == Moment::Remove {
                self.run_pending(instance, Moment::Remove, panic);
            }
        }
        self.callbacks.hooks.pending.truncate(outer_entries);
        self.phases.leave(outer);
        instances
    }

    /// An entity's instances of these components, in the order that those were defined.
    fn instances(&self, entity: Entity, mut components: Components) -> Instances {
        components.sort_unstable();
        let instance =
            |component| Instance { entity, component, epoch: self.epoch(entity, component) };
        components.into_iter().map(instance).collect()
    }

    /// Lists the add hooks that an entity of a group is still waiting for.
    fn list_waiting_hooks(&mut self, entity: Entity) -> Instances {
        let Some((cause, components)) = self.callbacks.hooks.waiting.remove(&entity) else {
            return Instances::new();
        };
        let instances = self.instances(entity, components);
        for &instance in &instances {
            self.callbacks.hooks.push_pending(instance, Moment::Add, cause);
        }
        instances
    }

    /// Runs the hooks that are pending for one moment of an instance.
    fn run_pending(&mut self, instance: Instance, moment: Moment, panic: &mut HeldPanic) {
        while let Some((token, cause)) = self.callbacks.hooks.next_pending(instance, moment) {
            let Some(record) = self.callbacks.records.get(token) else { continue };
            let (site, Instance { entity, component, .. }) = (record.site, instance);
            // Strict mode stops the tick afterwards; the change itself must be completed.
            _ = match &record.action {
                Action::Hook(hook) => {
                    let hook = hook.clone();
                    self.run_callback("hook", site, panic, move |world| hook(world, entity, cause))
                }
                other => {
                    let Some(script) = other.script() else { continue };
                    let deferred = self.deferred_count();
                    let outcome = self.run_callback("hook", site, panic, move |world| {
                        script_of(&*script)?.call_as_hook(world, entity, component, cause)
                    });
                    // The save has all that it once did. Rust's may defer a change, to give an
                    // entity its texture.
                    if cause == Cause::Restore {
                        self.drop_deferred_from(deferred);
                    }
                    outcome
                }
            };
        }
    }
}
