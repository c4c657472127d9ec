//! Callbacks for the beginning and the end of each instance of a component.
//!
//! Promise: a hook runs exactly once for an instance, while its value can be read, and its add
//! hooks begin before its remove hooks. A hook may remove or despawn what other hooks are still
//! owed for; so what is owed is listed, and whoever is about to end an instance pays first.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::records::{Kind, Record};
use super::slab::{Slab, TokenList};
use super::{Scope, Token};
use crate::entity::grow_to;
use crate::site::Site;
use crate::storage::ComponentId;
use crate::unwind::HeldPanic;
use crate::{Component, Entity, Error, ErrorKind, Result, World};

type Function = dyn Fn(&mut World, Entity, Cause) -> Result<()> + Send + Sync;
pub(crate) type Components = SmallVec<[ComponentId; 8]>;

/// Why a hook is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The component was spawned or inserted. Overwriting calls no hook.
    Add,
    /// The component is being removed.
    Remove,
    /// Its entity is being despawned.
    Despawn,
    /// Its entity is being [recreated](World::recreate).
    Recreate,
    /// Its entity's level is being loaded.
    Load,
    /// Its entity's level is being unloaded. The value is kept, and comes back as a new instance.
    Unload,
    /// A save is being restored, which ends every instance and then begins the saved ones. The hook
    /// may mirror that to the outside, but may not change entities.
    Restore,
}

impl Cause {
    /// The word that scripts are given.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Remove => "remove",
            Self::Despawn => "despawn",
            Self::Recreate => "recreate",
            Self::Load => "load",
            Self::Unload => "unload",
            Self::Restore => "restore",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Beginning,
    End,
}

pub(super) struct Hook {
    component: ComponentId,
    moment: Moment,
    function: Arc<Function>,
}

#[derive(Default)]
pub(super) struct Hooks {
    /// By component, then by moment.
    lists: Vec<[TokenList; 2]>,
    count: usize,
    /// A stack: whoever pushes entries truncates them again. An entry for an instance's end also
    /// marks it as being removed.
    owed: Vec<Owed>,
    /// Entities that came as a group, whose add hooks have not had their turn yet.
    unwelcomed: FxHashMap<Entity, (Cause, Components)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Instance {
    entity: Entity,
    component: ComponentId,
    /// A hook can recreate the entity, or end a chosen id and spawn it again.
    epoch: u32,
}

type Instances = SmallVec<[Instance; 4]>;

struct Owed {
    instance: Instance,
    moment: Moment,
    cause: Cause,
    /// The next one last.
    hooks: SmallVec<[Token; 2]>,
}

impl Hooks {
    #[inline]
    fn tokens(&self, component: ComponentId, moment: Moment) -> &[Token] {
        self.lists.get(component.index()).map_or(&[], |lists| lists[moment as usize].tokens())
    }

    #[inline]
    pub(super) fn are_on(&self, component: ComponentId) -> bool {
        self.lists
            .get(component.index())
            .is_some_and(|lists| !lists.iter().all(TokenList::is_empty))
    }

    #[inline]
    pub(super) fn are_unused(&self) -> bool {
        self.count == 0
    }

    pub(super) fn note_ended(&mut self, hook: &Hook, slab: &Slab<Record>) {
        self.count -= 1;
        self.lists[hook.component.index()][hook.moment as usize].note_ended(slab);
    }

    fn owed_for(&mut self, instance: Instance, moment: Moment) -> impl Iterator<Item = &mut Owed> {
        self.owed.iter_mut().filter(move |owed| (owed.instance, owed.moment) == (instance, moment))
    }

    fn owe(&mut self, instance: Instance, moment: Moment, cause: Cause) {
        let hooks = self.tokens(instance.component, moment).iter().rev().copied().collect();
        self.owed.push(Owed { instance, moment, cause, hooks });
    }

    fn next_owed(&mut self, instance: Instance, moment: Moment) -> Option<(Token, Cause)> {
        self.owed_for(instance, moment).find_map(|owed| Some((owed.hooks.pop()?, owed.cause)))
    }
}

/// # Hooks
///
/// Hooks run at once, in the order that their components were defined and then as made; types with
/// `#[derive(Reflect)]` come first, by name, and the others as first used. The value
/// can be read in both kinds. An error that one returns is [reported](Self::report).
impl World {
    /// Calls `hook` for each new instance of `T`.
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
        self.add_hook(Hook { component, moment: Moment::Beginning, function: Arc::new(hook) }, site)
    }

    /// As [`on_remove`](Self::on_remove), by id and on behalf of `site`.
    pub fn on_remove_dynamic(
        &mut self,
        component: ComponentId,
        site: Site,
        hook: impl Fn(&mut Self, Entity, Cause) -> Result<()> + Send + Sync + 'static,
    ) -> Token {
        self.add_hook(Hook { component, moment: Moment::End, function: Arc::new(hook) }, site)
    }

    fn add_hook(&mut self, hook: Hook, site: Site) -> Token {
        let (component, moment) = (hook.component, hook.moment);
        let token = self.add_record(Scope::World, site, Kind::Hook(hook));
        let hooks = &mut self.lifetimes.hooks;
        grow_to(&mut hooks.lists, component.index(), Default::default)[moment as usize].push(token);
        hooks.count += 1;
        token
    }

    /// Whether adding or removing these components is more than a change of storage.
    #[inline(always)]
    pub(crate) fn has_hooks(&self, components: impl FnOnce(&Self) -> &[ComponentId]) -> bool {
        let hooks = &self.lifetimes.hooks;
        !hooks.are_unused() && components(self).iter().any(|&component| hooks.are_on(component))
    }

    /// Runs the add hooks of components that `entity` has just gained.
    pub(crate) fn run_add_hooks(
        &mut self,
        entity: Entity,
        added: Components,
        cause: Cause,
        panic: &mut HeldPanic,
    ) {
        self.run_hooks(entity, added, Moment::Beginning, cause, panic);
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
        let told = self.run_hooks(entity, removed, Moment::End, cause, panic);
        self.ensure_alive(entity)?;
        match told.iter().find(|it| self.epoch(entity, it.component) != it.epoch) {
            Some(ended) => Err(self.explain_removal(entity, ended.component, ended.epoch)),
            None => Ok(()),
        }
    }

    /// Whether the remove hooks of a component that `entity` has are running.
    pub(crate) fn is_leaving(&mut self, entity: Entity, component: ComponentId) -> bool {
        let instance = Instance { entity, component, epoch: self.epoch(entity, component) };
        self.lifetimes.hooks.owed_for(instance, Moment::End).next().is_some()
    }

    #[inline]
    pub(super) fn run_despawn_hooks(&mut self, dying: Entity, panic: &mut HeldPanic) {
        if !self.lifetimes.hooks.are_unused() {
            self.run_hooks(dying, self.hooked(dying), Moment::End, Cause::Despawn, panic);
        }
    }

    /// Runs the add hooks of entities that have all just come.
    pub(crate) fn welcome_group(&mut self, group: &[Entity], cause: Cause, panic: &mut HeldPanic) {
        if self.lifetimes.hooks.are_unused() {
            return;
        }
        for &entity in group {
            let hooked = self.hooked(entity);
            if !hooked.is_empty() {
                self.lifetimes.hooks.unwelcomed.insert(entity, (cause, hooked));
            }
        }
        for &entity in group {
            self.run_hooks(entity, Components::new(), Moment::Beginning, cause, panic);
            // It is still listed if every hook has been cancelled meanwhile.
            self.lifetimes.hooks.unwelcomed.remove(&entity);
        }
    }

    /// Runs the add hooks of every entity, in a world that is frozen.
    pub(crate) fn welcome_everything(&mut self, panic: &mut HeldPanic) {
        if !self.lifetimes.hooks.are_unused() {
            let everything: Vec<Entity> = self.storage.entities().collect();
            self.welcome_group(&everything, Cause::Restore, panic);
        }
    }

    /// Ends the tasks that are state, and runs the remove hooks of every entity, in a world that is frozen.
    pub(crate) fn see_everything_off(&mut self, panic: &mut HeldPanic) {
        self.end_state_tasks(panic);
        if !self.lifetimes.hooks.are_unused() {
            for entity in self.storage.entities().collect::<Vec<_>>() {
                self.run_hooks(entity, self.hooked(entity), Moment::End, Cause::Restore, panic);
            }
        }
    }

    /// Whether a hook is running, or others are still to run.
    pub(crate) fn is_in_hooks(&self) -> bool {
        !(self.lifetimes.hooks.owed.is_empty() && self.lifetimes.hooks.unwelcomed.is_empty())
    }

    pub(crate) fn hooked(&self, entity: Entity) -> Components {
        self.components_of(entity).filter(|&id| self.lifetimes.hooks.are_on(id)).collect()
    }

    /// Returns the instances that the hooks were run for.
    fn run_hooks(
        &mut self,
        entity: Entity,
        components: Components,
        moment: Moment,
        cause: Cause,
        panic: &mut HeldPanic,
    ) -> Instances {
        if self.lifetimes.hooks.are_unused() {
            return SmallVec::new();
        }
        let instances = self.instances(entity, components);
        let outer_entries = self.lifetimes.hooks.owed.len();
        let overdue = self.owe_welcome(entity);
        let hooks = &mut self.lifetimes.hooks;
        for &instance in &instances {
            // A despawn in the middle of a removal finishes that removal's hooks, and adds none.
            if moment == Moment::Beginning || hooks.owed_for(instance, moment).next().is_none() {
                hooks.owe(instance, moment, cause);
            }
        }
        for instance in overdue {
            self.pay(instance, Moment::Beginning, panic);
        }
        for &instance in &instances {
            self.pay(instance, Moment::Beginning, panic);
            if moment == Moment::End {
                self.pay(instance, Moment::End, panic);
            }
        }
        self.lifetimes.hooks.owed.truncate(outer_entries);
        instances
    }

    /// In the order that their components were defined.
    fn instances(&self, entity: Entity, mut components: Components) -> Instances {
        components.sort_unstable();
        let instance =
            |component| Instance { entity, component, epoch: self.epoch(entity, component) };
        components.into_iter().map(instance).collect()
    }

    /// Lists the add hooks that an entity of a group is still owed.
    fn owe_welcome(&mut self, entity: Entity) -> Instances {
        let Some((cause, components)) = self.lifetimes.hooks.unwelcomed.remove(&entity) else {
            return Instances::new();
        };
        let instances = self.instances(entity, components);
        for &instance in &instances {
            self.lifetimes.hooks.owe(instance, Moment::Beginning, cause);
        }
        instances
    }

    fn pay(&mut self, instance: Instance, moment: Moment, panic: &mut HeldPanic) {
        while let Some((token, cause)) = self.lifetimes.hooks.next_owed(instance, moment) {
            if let Some(Record { site, kind: Kind::Hook(hook), .. }) =
                self.lifetimes.records.slab.get(token)
            {
                let (site, function) = (*site, hook.function.clone());
                // Strict mode stops the tick afterwards; the change itself must be completed.
                _ = self.run_callback("hook", site, panic, move |world| {
                    function(world, instance.entity, cause)
                });
            }
        }
    }
}
