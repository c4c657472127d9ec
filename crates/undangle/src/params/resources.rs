//! Resources as parameters. One that a system writes is out of the world while that runs.

use std::any::TypeId;
use std::fmt;
use std::ops::{Deref, DerefMut};

use undangle_storage::{ChangeMark, Component, Descriptor, Owned, Result};

use super::{Fetch, ReadOnlyParam};
use crate::access::Declaration;
use crate::lender::Lender;
use crate::queues::Reader;
use crate::resources::missing;
use crate::world::{Output, World};

/// A system's [parameter](super::Param) that reads a resource. If there is none the system fails, unless
/// it takes an `Option` of this.
///
/// ```
/// # use undangle::prelude::*;
/// struct Volume(u8);
/// struct Updates(u32);
///
/// fn apply_volume(volume: Res<Volume>, mut updates: ResMut<Updates>) {
///     if volume.is_changed() {
///         updates.0 += 1;
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Volume(5));
/// world.insert_resource(Updates(0));
/// world.add_system("volume", apply_volume);
/// world.step(0.1)?;
/// world.step(0.1)?;
/// assert_eq!(world.resource::<Updates>()?.0, 1);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Res<'w, R> {
    value: &'w R,
    is_changed: bool,
}

impl<R> Res<'_, R> {
    /// Says whether it has been inserted or written since the system last ran.
    /// [`Res`] has an example.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }
}

/// A system's [parameter](super::Param) that writes a resource, and is otherwise like [`Res`]. The
/// resource counts as changed only if it is written through.
///
/// ```
/// # use undangle::prelude::*;
/// struct Score(u32);
///
/// fn cap(mut score: ResMut<Score>) {
///     if score.is_changed() && score.0 > 999 {
///         score.0 = 999;
///     }
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Score(1200));
/// world.add_system("cap", cap);
/// world.step(0.1)?;
/// assert_eq!(world.resource::<Score>()?.0, 999);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct ResMut<'w, R> {
    value: &'w mut R,
    was_changed: bool,
    is_written: &'w mut bool,
}

impl<R> ResMut<'_, R> {
    /// Says whether it has been inserted or written since the system last ran, or in this run.
    /// [`ResMut`] has an example.
    pub fn is_changed(&self) -> bool {
        self.was_changed || *self.is_written
    }
}

impl<R> Deref for Res<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.value
    }
}

impl<R> Deref for ResMut<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.value
    }
}

impl<R> DerefMut for ResMut<'_, R> {
    #[inline]
    fn deref_mut(&mut self) -> &mut R {
        *self.is_written = true;
        self.value
    }
}

impl<R: fmt::Debug> fmt::Debug for Res<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<R: fmt::Debug> fmt::Debug for ResMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

fn has_changed<R: Component>(lender: &Lender<'_>) -> bool {
    lender.meta.resources.changed_at(Descriptor::of::<R>()) > lender.since
}

impl<R: Component> ReadOnlyParam for Res<'_, R> {}

impl<R: Component> Fetch for Res<'_, R> {
    type State = ();
    type Item<'a> = Res<'a, R>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.resource::<R>(false)
    }

    #[inline]
    fn fetch<'a>((): &'a mut (), lender: &mut Lender<'a>) -> Result<Res<'a, R>> {
        Ok(Res { value: lender.meta.resources.get()?, is_changed: has_changed::<R>(lender) })
    }
}

/// A resource that is out of the world.
#[derive(Default)]
pub struct Lent {
    value: Option<Owned>,
    is_written: bool,
}

impl<R: Component> Fetch for ResMut<'_, R> {
    type State = Lent;
    type Item<'a> = ResMut<'a, R>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        declaration.resource::<R>(true)
    }

    fn take(lent: &mut Lent, world: &mut World, _: &Reader, _: &mut Output) {
        lent.value = world.meta.resources.lend(Descriptor::of::<R>());
    }

    #[inline]
    fn fetch<'a>(lent: &'a mut Lent, lender: &mut Lender<'a>) -> Result<ResMut<'a, R>> {
        let value = lent.value.as_mut().and_then(|value| value.get_mut().downcast());
        let value = value.ok_or_else(|| missing(Descriptor::of::<R>()))?;
        Ok(ResMut {
            value,
            was_changed: has_changed::<R>(lender),
            is_written: &mut lent.is_written,
        })
    }

    fn give_back(lent: &mut Lent, world: &mut World, now: ChangeMark, _: &mut Output) {
        let Lent { value, is_written } = std::mem::take(lent);
        if let Some(value) = value {
            world.meta.resources.give_back(value);
        }
        if is_written {
            world.meta.resources.note_change(TypeId::of::<R>(), now);
        }
    }
}

/// A parameter whose only error is that its resource is missing.
pub trait Resource: Fetch {}

impl<R: Component> Resource for Res<'_, R> {}
impl<R: Component> Resource for ResMut<'_, R> {}

impl<P: Resource + ReadOnlyParam> ReadOnlyParam for Option<P> {}

impl<P: Resource> Fetch for Option<P> {
    type State = P::State;
    type Item<'a> = Option<P::Item<'a>>;

    fn declare(declaration: &mut Declaration) -> Result<()> {
        P::declare(declaration)
    }

    fn take(state: &mut P::State, world: &mut World, reader: &Reader, output: &mut Output) {
        P::take(state, world, reader, output);
    }

    fn fetch<'a>(state: &'a mut P::State, lender: &mut Lender<'a>) -> Result<Self::Item<'a>> {
        Ok(P::fetch(state, lender).ok())
    }

    fn give_back(state: &mut P::State, world: &mut World, now: ChangeMark, output: &mut Output) {
        P::give_back(state, world, now, output);
    }
}
