//! Changes that are recorded now, on any thread, and applied later.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use undangle_storage::{
    Abandoned, Bundle, Component, Entity, Error, Reserver, Result, Site, or_panic,
};

use crate::outcome::Outcome;
use crate::scope::Scope;
use crate::ties::Relation;
use crate::world::{Content, Event, Spawnable, World};

/// Changes to make once a loop has given the world back. It borrows nothing, and can be sent to
/// another thread. Each command is the [`World`] method of the same name, called later.
///
/// ```
/// # use undangle::prelude::*;
/// struct Health(i32);
/// struct Corpse;
///
/// let mut world = World::new();
/// world.spawn((Health(0),));
///
/// let mut commands = world.commands();
/// for (entity, health) in world.query::<(Entity, &Health)>() {
///     if health.0 <= 0 {
///         commands.despawn(entity);
///         commands.spawn((Corpse,));
///     }
/// }
/// world.apply(commands)?;
/// assert_eq!(world.query::<&Corpse>().count(), 1);
/// # Ok::<(), undangle::Error>(())
/// ```
///
/// A system's parameter `&mut Commands` is applied as soon as that system has run, so the next one
/// finds its changes made.
///
/// Commands that are dropped and never applied are [reported](World::report).
#[must_use = "commands do nothing until `World::apply` is given them"]
pub struct Commands {
    reserver: Arc<Reserver>,
    queue: VecDeque<Command>,
}

type Change = Box<dyn FnOnce(&mut World, Site) -> Result<()> + Send>;

struct Command {
    change: Change,
    site: Site,
    /// The entity that this command is to spawn.
    reserved: Option<Entity>,
}

impl Commands {
    pub(crate) fn new(reserver: &Arc<Reserver>) -> Self {
        Self { reserver: reserver.clone(), queue: VecDeque::new() }
    }

    /// Records a spawn. The handle can be stored and used in later commands at once; until the
    /// commands are applied it is [unloaded](crate::EntityState::Unloaded).
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let tank = world.spawn(());
    /// let mut commands = world.commands();
    /// let turret = commands.spawn(());
    /// commands.set_parent(turret, tank);
    /// commands.set_name(turret, "turret");
    /// assert!(!world.is_alive(turret));
    ///
    /// world.apply(commands)?;
    /// assert_eq!((world.parent(turret)?, world.name(turret)?), (Some(tank), Some("turret")));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the world is full.
    #[track_caller]
    pub fn spawn(&mut self, bundle: impl Spawnable) -> Entity {
        let (content, entity) = (bundle.into_content(), or_panic(self.reserver.reserve()));
        self.record(Some(entity), move |world, _| content.spawn(world, Some(entity)).map(drop));
        entity
    }

    /// Records [`World::despawn`]. [`Commands`] has an example.
    #[track_caller]
    pub fn despawn(&mut self, entity: Entity) {
        self.record(None, move |world, site| world.despawn_at(entity, site));
    }

    /// Records [`World::insert`].
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Frozen;
    /// struct Brittle;
    /// struct Wet;
    ///
    /// let mut world = World::new();
    /// let orc = world.spawn((Wet,));
    /// let mut winter = world.commands();
    /// winter.remove_one::<Wet>(orc);
    /// winter.insert(orc, (Frozen, Brittle));
    /// world.apply(winter)?;
    /// assert!(world.has::<Frozen>(orc) && !world.has::<Wet>(orc));
    ///
    /// let mut spring = world.commands();
    /// spring.remove::<(Frozen, Brittle)>(orc);
    /// spring.insert_one(orc, Wet);
    /// world.apply(spring)?;
    /// assert!(world.has::<Wet>(orc) && !world.has::<Frozen>(orc));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn insert(&mut self, entity: Entity, bundle: impl Spawnable) {
        let content = bundle.into_content();
        self.run(move |world| content.insert(world, entity));
    }

    /// Records [`World::insert_one`]. [`insert`](Self::insert) has an example.
    #[track_caller]
    pub fn insert_one(&mut self, entity: Entity, component: impl Component) {
        self.insert(entity, (component,));
    }

    /// Records [`World::remove`]. [`insert`](Self::insert) has an example.
    #[track_caller]
    pub fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.record(None, move |world, site| world.remove_at::<B>(entity, site).map(drop));
    }

    /// Records [`World::remove_one`]. [`insert`](Self::insert) has an example.
    #[track_caller]
    pub fn remove_one<T: Component>(&mut self, entity: Entity) {
        self.remove::<(T,)>(entity);
    }

    /// Records [`World::set_parent`]. [`spawn`](Self::spawn) has an example.
    #[track_caller]
    pub fn set_parent(&mut self, child: Entity, parent: impl Into<Option<Entity>>) {
        let parent = parent.into();
        self.run(move |world| world.set_parent(child, parent));
    }

    /// Records [`World::link`].
    ///
    /// ```
    /// # use undangle::{prelude::*, OnTargetDeath};
    /// # let mut world = World::new();
    /// let targets = world.define_relation("Targets", OnTargetDeath::Unlink)?;
    /// let [missile, jet, flare] = [(); 3].map(|()| world.spawn(()));
    /// world.link(missile, targets, jet)?;
    ///
    /// let mut commands = world.commands();
    /// commands.unlink(missile, targets, jet);
    /// commands.link(missile, targets, flare);
    /// world.apply(commands)?;
    /// assert_eq!(Vec::from_iter(world.links(missile, targets)?), [flare]);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn link(&mut self, source: Entity, relation: Relation, target: Entity) {
        self.run(move |world| world.link(source, relation, target));
    }

    /// Records [`World::unlink`]. [`link`](Self::link) has an example.
    #[track_caller]
    pub fn unlink(&mut self, source: Entity, relation: Relation, target: Entity) {
        self.run(move |world| world.unlink(source, relation, target).map(drop));
    }

    /// Records [`World::set_name`]. [`spawn`](Self::spawn) has an example.
    #[track_caller]
    pub fn set_name(&mut self, entity: Entity, name: impl Into<String>) {
        let name = name.into();
        self.run(move |world| world.set_name(entity, name));
    }

    /// Records [`World::insert_resource`].
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// struct Countdown;
    /// struct Lap(u32);
    ///
    /// let mut world = World::new();
    /// world.insert_resource(Countdown);
    /// world.run(|commands: &mut Commands| {
    ///     commands.remove_resource::<Countdown>();
    ///     commands.insert_resource(Lap(1));
    /// })?;
    /// assert!(world.resource::<Countdown>().is_err() && world.resource::<Lap>()?.0 == 1);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn insert_resource(&mut self, resource: impl Component) {
        self.run(move |world| drop(world.insert_resource(resource)));
    }

    /// Records [`World::remove_resource`].
    /// [`insert_resource`](Self::insert_resource) has an example.
    #[track_caller]
    pub fn remove_resource<R: Component>(&mut self) {
        self.run(move |world| drop(world.remove_resource::<R>()));
    }

    /// Records [`World::emit`].
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Event)]
    /// struct Shatter;
    ///
    /// let mut world = World::new();
    /// let vase = world.spawn(());
    /// world.on(vase, move |world, _: &Shatter| world.despawn(vase))?;
    /// world.run(|commands: &mut Commands| commands.emit(vase, Shatter))?;
    /// assert!(!world.is_alive(vase));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn emit(&mut self, source: impl Into<Scope>, event: impl Event) {
        let source = source.into();
        self.run(move |world| world.emit(source, event));
    }

    /// Records any other change.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let mut commands = world.commands();
    /// let spark = commands.spawn(());
    /// commands.run(move |world| world.after(spark, 0.5, move |it| it.despawn(spark)).map(drop));
    /// world.apply(commands)?;
    /// world.step(0.5)?;
    /// assert!(!world.is_alive(spark));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    #[track_caller]
    pub fn run<O: Outcome>(&mut self, change: impl FnOnce(&mut World) -> O + Send + 'static) {
        self.record(None, |world, _| change(world).into_result());
    }

    /// Moves `later`'s commands behind these.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # let mut world = World::new();
    /// let (mut commands, mut from_loader) = (world.commands(), world.commands());
    /// let loader = std::thread::spawn(move || {
    ///     from_loader.spawn(("tree",));
    ///     from_loader
    /// });
    /// assert!(commands.is_empty());
    /// commands.append(loader.join().unwrap());
    /// assert_eq!(commands.len(), 1);
    /// world.apply(commands)?;
    /// # Ok::<(), undangle::Error>(())
    /// ```
    ///
    /// # Panics
    /// If the two were made by different worlds.
    #[track_caller]
    pub fn append(&mut self, mut later: Self) {
        assert!(Arc::ptr_eq(&self.reserver, &later.reserver), "{ANOTHER_WORLD}");
        self.queue.append(&mut later.queue);
    }

    /// Returns the number of commands recorded. [`append`](Self::append) has an example.
    pub fn len(&self) -> usize {
        self.queue.len()
    }

    /// Says whether nothing has been recorded. [`append`](Self::append) has an example.
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    #[track_caller]
    fn record(
        &mut self,
        reserved: Option<Entity>,
        change: impl FnOnce(&mut World, Site) -> Result<()> + Send + 'static,
    ) {
        self.queue.push_back(Command { change: Box::new(change), site: Site::caller(), reserved });
    }
}

const ANOTHER_WORLD: &str = "these commands were recorded for another world";

impl Drop for Commands {
    fn drop(&mut self) {
        let Some(first) = self.queue.front() else { return };
        self.reserver.abandon(Abandoned {
            reserved: self.queue.iter().filter_map(|command| command.reserved).collect(),
            count: self.queue.len(),
            first_site: first.site,
        });
    }
}

impl fmt::Debug for Commands {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// # Commands
impl World {
    /// Makes an empty list of [`Commands`] for this world. [`Commands`] has an example.
    pub fn commands(&self) -> Commands {
        Commands::new(self.storage.slots().reserver())
    }

    /// Carries out commands in the order recorded. One that fails, say because its target has
    /// died, is skipped and [reported](Self::report) with the line that recorded it, and the rest
    /// still run. In [strict mode](Self::set_strict) it then returns the first report that no call has
    /// returned yet.
    ///
    /// ```
    /// # use undangle::{prelude::*, ErrorKind};
    /// # let mut world = World::new();
    /// # world.set_report_handler(|_| {});
    /// let orc = world.spawn(());
    /// let mut commands = world.commands();
    /// commands.despawn(orc);
    /// commands.despawn(orc); // A second arrow has hit it too.
    /// let loot = commands.spawn(());
    ///
    /// world.apply(commands)?;
    /// assert!(world.is_alive(loot));
    /// assert_eq!(world.reports()[0].error.kind(), ErrorKind::Dead);
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn apply(&mut self, commands: Commands) -> Result<()> {
        self.carry_out(commands).and_then(|()| self.reports.stop_if_strict())
    }

    /// As [`apply`](Self::apply), but strict mode is left to the caller.
    pub(crate) fn carry_out(&mut self, mut commands: Commands) -> Result<()> {
        if !Arc::ptr_eq(&commands.reserver, self.storage.slots().reserver()) {
            return Err(Error::invalid(ANOTHER_WORLD));
        }
        self.report_abandoned_commands();
        let mut spawns = 0;
        while let Some(Command { change, site, reserved }) = commands.queue.pop_front() {
            spawns += usize::from(reserved.is_some());
            if let Err(error) = change(self, site) {
                reserved.inspect(|&entity| self.storage.cancel_reservation(entity));
                self.report(error.context(format_args!("skipped the command from {site}")));
            }
        }
        self.storage.restock_reserver(spawns);
        Ok(())
    }
}
