//! Which hooks each component has, and which of them are still to run for each instance.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use undangle_storage::{ComponentId, Entity, grow_to};

use super::slab::{Slab, TokenList};
use super::{Callbacks, Origin, Token, Trigger};

/// Some components of one entity.
pub(crate) type Components = SmallVec<[ComponentId; 8]>;

/// Why a hook is called. [`World::on_add`](crate::World::on_add) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The component was spawned or inserted. Overwriting calls no hook.
    Add,
    /// The component is being removed.
    Remove,
    /// The component's entity is being despawned.
    Despawn,
    /// The component's entity is being [recreated](crate::World::recreate).
    Recreate,
    /// The entity's level is being loaded.
    Load,
    /// The entity's level is being unloaded. The value is kept, and comes back as a new instance.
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

/// When a hook is called.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    Add,
    Remove,
}

/// The hooks of one world.
#[derive(Default)]
pub(crate) struct Hooks {
    /// By component, then by moment.
    lists: Vec<[TokenList; 2]>,
    /// The components whose removals are kept in a queue. Each counts as having a hook, since the
    /// calls that run hooks are those that note a removal.
    queued: Vec<ComponentId>,
    /// How many hooks there are, those included.
    count: usize,
    /// A stack: whoever pushes entries truncates them again. An entry for an instance's removal also
    /// marks it as being removed.
    pub(crate) pending: Vec<Pending>,
    /// Entities that came as a group, whose add hooks have not had their turn yet.
    pub(crate) waiting: FxHashMap<Entity, (Cause, Components)>,
}

/// One instance of a component.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Instance {
    pub(crate) entity: Entity,
    pub(crate) component: ComponentId,
    /// A hook can recreate the entity, or end a chosen id and spawn it again.
    pub(crate) epoch: u32,
}

/// The hooks that are still to run for one moment of one instance.
pub(crate) struct Pending {
    instance: Instance,
    moment: Moment,
    cause: Cause,
    /// The next one last.
    hooks: SmallVec<[Token; 2]>,
}

impl Hooks {
    /// Whether a component has any hook.
    #[inline]
    pub(crate) fn are_on(&self, component: ComponentId) -> bool {
        self.lists
            .get(component.index())
            .is_some_and(|lists| !lists.iter().all(TokenList::is_empty))
            || self.queued.contains(&component)
    }

    /// Has the removals of a component noted from now on.
    pub(crate) fn queue_removals(&mut self, component: ComponentId) {
        if !self.queued.contains(&component) {
            self.queued.push(component);
            self.count += 1;
        }
    }

    /// Whether any hook runs code.
    pub(crate) fn have_callbacks(&self) -> bool {
        self.count > self.queued.len()
    }

    /// Whether no component has any.
    #[inline]
    pub(crate) fn are_unused(&self) -> bool {
        self.count == 0
    }

    /// The hooks of one moment of a component. Some may have ended.
    pub(super) fn tokens(&self, component: ComponentId, moment: Moment) -> &[Token] {
        self.lists.get(component.index()).map_or(&[], |lists| lists[moment as usize].tokens())
    }

    /// The same, for a component that has had a hook.
    pub(super) fn list_mut(&mut self, component: ComponentId, moment: Moment) -> &mut TokenList {
        &mut self.lists[component.index()][moment as usize]
    }

    pub(super) fn note_ended<T>(&mut self, component: ComponentId, moment: Moment, slab: &Slab<T>) {
        self.count -= 1;
        self.list_mut(component, moment).note_ended(slab);
    }

    /// Whether the hooks of this moment have been listed for an instance, and their caller has not
    /// finished.
    pub(crate) fn is_pending(&self, instance: Instance, moment: Moment) -> bool {
        self.pending.iter().any(|it| (it.instance, it.moment) == (instance, moment))
    }

    /// Lists the hooks that a component has now as still to run for an instance.
    pub(crate) fn push_pending(&mut self, instance: Instance, moment: Moment, cause: Cause) {
        let hooks = self.tokens(instance.component, moment).iter().rev().copied().collect();
        self.pending.push(Pending { instance, moment, cause, hooks });
    }

    /// Takes the next hook that is still to run for an instance.
    pub(crate) fn next_pending(
        &mut self,
        instance: Instance,
        moment: Moment,
    ) -> Option<(Token, Cause)> {
        let mut own =
            self.pending.iter_mut().filter(|it| (it.instance, it.moment) == (instance, moment));
        own.find_map(|it| Some((it.hooks.pop()?, it.cause)))
    }
}

impl<A> Callbacks<A> {
    /// Adds a hook.
    pub(crate) fn add_hook(
        &mut self,
        origin: Origin,
        component: ComponentId,
        moment: Moment,
        action: A,
    ) -> Token {
        let token = self.add(origin, Trigger::Hook(component, moment), || action);
        grow_to(&mut self.hooks.lists, component.index(), Default::default)[moment as usize]
            .push(token);
        self.hooks.count += 1;
        token
    }
}
