//! A bounded memory of what ended lately, so that an error can say when and where.

use undangle_storage::{ComponentId, Entity, Site};

pub(crate) const DEATHS_KEPT: usize = 4096;
const REMOVALS_KEPT: usize = 256;

/// Why an entity dies.
#[derive(Clone, Copy)]
pub(crate) enum DeathCause {
    Despawned,
    WithAncestor(Entity),
    /// With the target of a link of the relation at this position.
    WithTarget(u32, Entity),
    /// It is shared, and nothing holds it.
    Unheld,
    /// A save that lacks it has been restored.
    Restored,
}

/// The end of one entity.
#[derive(Clone, Copy)]
pub(crate) struct Death {
    pub(crate) entity: Entity,
    pub(crate) tick: u64,
    pub(crate) cause: DeathCause,
    /// `None` if the tick itself did it.
    pub(crate) site: Option<Site>,
}

/// The end of one instance of a component, on an entity that lived on.
pub(crate) struct Removal {
    pub(crate) entity: Entity,
    pub(crate) component: ComponentId,
    pub(crate) epoch: u32,
    pub(crate) tick: u64,
    pub(crate) site: Site,
}

#[derive(Default)]
pub(crate) struct History {
    deaths: Ring<Death, DEATHS_KEPT>,
    /// The names of the dead, apart since most have none.
    names: Ring<(Entity, Box<str>), DEATHS_KEPT>,
    pub(crate) removals: Ring<Removal, REMOVALS_KEPT>,
    /// Whether instances have ended without a record, as those of a restore or an unload do.
    pub(crate) has_gaps: bool,
}

impl History {
    #[inline(always)]
    pub(crate) fn note_death(&mut self, death: Death, name: Option<Box<str>>) {
        self.deaths.push(death);
        if let Some(name) = name {
            self.note_name(death.entity, name);
        }
    }

    #[inline(never)]
    fn note_name(&mut self, dead: Entity, name: Box<str>) {
        self.names.push((dead, name));
    }

    pub(crate) fn death_of(&self, entity: Entity) -> Option<&Death> {
        self.deaths.find_latest(|death| death.entity == entity)
    }

    /// The last name that it died under.
    pub(crate) fn name_of(&self, entity: Entity) -> Option<&str> {
        self.names.find_latest(|(named, _)| *named == entity).map(|(_, name)| &**name)
    }
}

/// The last `N` items pushed.
pub(crate) struct Ring<T, const N: usize> {
    items: Vec<T>,
    next: usize,
}

impl<T, const N: usize> Ring<T, N> {
    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) {
        match self.items.get_mut(self.next) {
            Some(oldest) => *oldest = item,
            None => self.items.push(item),
        }
        self.next = (self.next + 1) % N;
    }

    pub(crate) fn find_latest(&self, wanted: impl Fn(&T) -> bool) -> Option<&T> {
        let (newer, older) = self.items.split_at(self.next);
        older.iter().chain(newer).rfind(|item| wanted(item))
    }
}

impl<T, const N: usize> Default for Ring<T, N> {
    fn default() -> Self {
        Self { items: Vec::new(), next: 0 }
    }
}
