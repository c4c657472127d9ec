//! What is going on in a world, and which calls that forbids.
//!
//! Callbacks are given the whole world, so a call can come in the middle of any other. Each call that
//! must not do so asks [`Phases::check`], and [`Phase::forbids`] is the one table of the rules.

use undangle_storage::{Entity, Error, Result};

/// Something that is in progress. Several can be, one inside another.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    /// A restore, a rollback or an instantiation is putting its state in place.
    Restore,
    Migration,
    Reload,
    /// The game is being drawn.
    Drawing,
    /// A map is making its objects' components.
    LevelBuild,
    /// A level's entities are going onto the shelf.
    Unload,
    /// An entity's components are being told that they all end.
    RemoveAll,
    Despawn,
    Hooks,
    Callback,
    Tick,
    /// A call of several steps, which deferred work must not come between.
    CompoundCall,
}

/// A kind of call that some phase forbids.
#[derive(Clone, Copy)]
pub(crate) enum Act {
    /// A tick, a save, a restore or a reload, which need a world at rest.
    UseWholeWorld,
    /// Loading, unloading or resetting a level or a replica.
    Load,
    Checksum,
    /// Spawning, despawning, or changing an entity's components, name, ties or callbacks.
    ChangeEntities,
    /// Changing how a component is stored.
    ChangeStorage,
    /// Waking a task by an event. One could not be put back to sleep where the phase's work is undone.
    WakeTask,
    /// Leaving work for later, which would outlast a phase whose own is undone.
    Defer,
}

impl Phase {
    const ALL: [Self; 12] = {
        use Phase::*;
        [
            Restore,
            Migration,
            Reload,
            Drawing,
            LevelBuild,
            Unload,
            RemoveAll,
            Despawn,
            Hooks,
            Callback,
            Tick,
            CompoundCall,
        ]
    };

    /// The rules, as a set of bits.
    const fn forbids(self) -> u8 {
        use Act::*;
        match self {
            Self::Restore => bits(&[UseWholeWorld, Load, ChangeEntities, ChangeStorage, WakeTask]),
            Self::Drawing => bits(&[UseWholeWorld, Load, ChangeEntities, WakeTask, Defer]),
            Self::Migration | Self::Reload | Self::LevelBuild => {
                bits(&[UseWholeWorld, Load, ChangeEntities])
            }
            Self::Unload => bits(&[UseWholeWorld, Load, Checksum]),
            Self::RemoveAll | Self::Despawn | Self::Hooks => bits(&[UseWholeWorld, Load]),
            Self::Callback | Self::Tick | Self::CompoundCall => bits(&[UseWholeWorld]),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Restore => "a restore or a rollback",
            Self::Migration => "a migration",
            Self::Reload => "a reload",
            Self::Drawing => "drawing",
            Self::LevelBuild => "the building of a level",
            Self::Unload => "the unloading of a level",
            Self::RemoveAll | Self::Despawn | Self::Hooks => "a hook or a despawn listener",
            Self::Callback | Self::Tick | Self::CompoundCall => {
                "a tick, a listener, a hook or a task"
            }
        }
    }
}

const fn bits(acts: &[Act]) -> u8 {
    match acts {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u8 | bits(rest),
    }
}

/// The phases in progress, and all that they forbid, as sets of bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Active {
    phases: u16,
    forbidden: u8,
}

/// What is in progress in one world.
#[derive(Default)]
pub(crate) struct Phases {
    active: Active,
    /// The first change that was refused. Whoever tried it may have ignored the error.
    pub(crate) refusal: Option<Error>,
    /// The entities of each [`Phase::RemoveAll`] in progress.
    pub(crate) stripping: Vec<Entity>,
}

impl Phases {
    /// Begins a phase, and returns what to give to [`leave`](Self::leave).
    #[inline]
    pub(crate) fn enter(&mut self, phase: Phase) -> Active {
        let outer = self.active;
        self.active.phases |= 1 << phase as u8;
        self.active.forbidden |= phase.forbids();
        outer
    }

    /// Ends the innermost phase.
    #[inline]
    pub(crate) fn leave(&mut self, outer: Active) {
        self.active = outer;
    }

    /// Whether a phase is in progress, however far out.
    #[inline]
    pub(crate) fn is_in(&self, phase: Phase) -> bool {
        self.active.phases & 1 << phase as u8 != 0
    }

    /// Whether no phase in progress forbids `act`.
    #[inline]
    pub(crate) fn allows(&self, act: Act) -> bool {
        self.active.forbidden & 1 << act as u8 == 0
    }

    /// Whether no entity is in the middle of a change, so that no call need ask about its own.
    #[inline]
    pub(crate) fn no_entity_is_changing(&self) -> bool {
        self.allows(Act::Load)
    }

    /// Fails if a phase in progress forbids `act`, and names that phase.
    #[inline]
    pub(crate) fn check(&mut self, act: Act) -> Result<()> {
        if self.allows(act) { Ok(()) } else { Err(self.refuse(act)) }
    }

    #[cold]
    fn refuse(&mut self, act: Act) -> Error {
        let forbids = |phase: &Phase| self.is_in(*phase) && phase.forbids() & 1 << act as u8 != 0;
        let phase = Phase::ALL.into_iter().find(forbids).map_or("", Phase::name);
        let Act::ChangeEntities = act else {
            return Error::invalid(format_args!("it is not allowed inside {phase}"));
        };
        let error = Error::invalid(format_args!("entities may not change during {phase}"));
        self.refusal.get_or_insert_with(|| error.clone());
        error
    }
}
