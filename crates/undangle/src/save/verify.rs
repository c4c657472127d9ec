//! Checking that a game goes on from a save exactly as it does without one.

use std::collections::VecDeque;
use std::fmt;

use rustc_hash::FxHashSet;
use undangle_reflect::Value;
use undangle_storage::{Error, Result};

use super::inspect::Root;
use super::paths::{Key, Steps, parts_of, parts_of_object};
use super::{Inspection, Save};
use crate::world::World;

type MakeTwin<'a> = dyn FnMut(&Save) -> Result<World> + 'a;

/// Runs a twin beside a game, from a save that it renews now and then, and fails at the first
/// difference. It finds the state that saves miss, such as a counter in a closure.
///
/// ```
/// # use undangle::{prelude::*, Verifier};
/// #[derive(Reflect, serde::Serialize, serde::Deserialize)]
/// struct Score(u32);
///
/// let game = || {
///     let (mut world, mut unsaved) = (World::new(), 0);
///     world.add_system("score", move |world: &mut World| {
///         unsaved += 1;
///         world.insert_resource(Score(unsaved));
///     });
///     world
/// };
///
/// let (mut world, mut verifier) = (game(), Verifier::new(2, |_save| Ok(game())));
/// let fault = (0..9).find_map(|_| verifier.step(&mut world, |world| world.step(0.1)).err()).unwrap();
/// assert!(fault.to_string().ends_with("on tick 3: Score is 3, in the twin 1"));
/// ```
pub struct Verifier<'a> {
    period: u64,
    make_twin: Box<MakeTwin<'a>>,
    /// With the tick of its save, and the number of steps since.
    twin: Option<(World, u64, u64)>,
}

impl<'a> Verifier<'a> {
    /// Makes a verifier that saves every `ticks`. `make_twin` sets the game up as the program does
    /// before it restores a save, which the verifier then does. [`Verifier`] has an example.
    pub fn new(ticks: u64, make_twin: impl FnMut(&Save) -> Result<World> + 'a) -> Self {
        Self { period: ticks, make_twin: Box::new(make_twin), twin: None }
    }

    /// Runs `tick`, which gives a world its inputs and steps it, on the game and then on its twin.
    /// The game becomes [repeatable](World::make_repeatable). [`Verifier`] has an example.
    pub fn step(
        &mut self,
        world: &mut World,
        mut tick: impl FnMut(&mut World) -> Result<()>,
    ) -> Result<()> {
        let (mut twin, saved_on, steps) =
            match self.twin.take().filter(|&(.., steps)| steps < self.period) {
                Some(running) => running,
                None => (self.new_twin(world)?, world.tick(), 0),
            };
        tick(world)?;
        tick(&mut twin).map_err(|error| error.context("only the twin has failed"))?;
        compare(world, &mut twin, saved_on)?;
        self.twin = Some((twin, saved_on, steps + 1));
        Ok(())
    }

    /// Has the next step begin with a new twin, as it must once the game's code has been reloaded
    /// or its state edited.
    ///
    /// ```
    /// # use undangle::{prelude::*, Verifier};
    /// let (mut world, mut verifier) = (World::new(), Verifier::new(60, |_| Ok(World::new())));
    /// verifier.step(&mut world, |world| world.step(0.1))?;
    ///
    /// world.spawn(()); // A cheat, which the twin has not seen.
    /// verifier.renew();
    /// assert!(verifier.step(&mut world, |world| world.step(0.1)).is_ok());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn renew(&mut self) {
        self.twin = None;
    }

    fn new_twin(&mut self, world: &mut World) -> Result<World> {
        world.make_repeatable();
        let save = world.save()?;
        let restored = (self.make_twin)(&save).and_then(|mut twin| {
            // The game itself says whatever there is to say.
            twin.set_report_handler(|_| {});
            twin.set_warning_handler(|_| {});
            twin.restore(&save).map(|_| twin)
        });
        let mut twin = restored.map_err(|error| {
            error.context(format_args!("cannot make a twin on tick {}", world.tick()))
        })?;
        compare(world, &mut twin, world.tick()).map(|()| twin)
    }
}

impl fmt::Debug for Verifier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Verifier").field("period", &self.period).finish_non_exhaustive()
    }
}

fn compare(game: &mut World, twin: &mut World, saved_on: u64) -> Result<()> {
    if game.checksum()? == twin.checksum()? {
        return Ok(());
    }
    let saves = [game.comparable_save()?, twin.comparable_save()?];
    let difference = difference(&Inspection::of(&saves[0])?, &Inspection::of(&saves[1])?)?;
    let difference =
        difference.unwrap_or_else(|| "they have other entities, or share other things".to_owned());
    let tick = game.tick();
    Err(Error::other(format_args!(
        "the twin from the save of tick {saved_on} differs on tick {tick}: {difference}"
    )))
}

/// The first place at which two saves differ. Scripts' own state comes first, since it is the
/// likeliest cause.
fn difference(game: &Inspection<'_>, twin: &Inspection<'_>) -> Result<Option<String>> {
    let (ours, theirs) = (game.roots()?, twin.roots()?);
    let mut search =
        Comparison { saves: [game, twin], steps: Steps::default(), seen: FxHashSet::default() };
    for (our, their) in ours.iter().zip(&theirs) {
        let place = |root: &Root| format!("{}{}", game.holder_prefix(root.holder), root.name);
        if (our.holder, &our.name) != (their.holder, &their.name) {
            return Ok(Some(format!(
                "the game has {}, where the twin has {}",
                place(our),
                place(their)
            )));
        }
        if let Some(found) = search.compare(&place(our), [&our.value, &their.value]) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

struct Comparison<'d> {
    saves: [&'d Inspection<'d>; 2],
    steps: Steps<'d>,
    /// The pairs of tables that have been compared.
    seen: FxHashSet<[u64; 2]>,
}

impl<'d> Comparison<'d> {
    fn compare(&mut self, root: &str, values: [&'d Value; 2]) -> Option<String> {
        let mut pending = VecDeque::from([(None, values)]);
        while let Some((way, [ours, theirs])) = pending.pop_front() {
            let parts = match (ours, theirs) {
                (&Value::Table(our), &Value::Table(their)) if !self.seen.insert([our, their]) => {
                    continue;
                }
                (&Value::Table(our), &Value::Table(their)) => {
                    let [ours, theirs] = self.saves.map(|save| &save.loaded.tables);
                    [
                        parts_of_object(&ours[our as usize], ours),
                        parts_of_object(&theirs[their as usize], theirs),
                    ]
                }
                (Value::List(_) | Value::Map(_), Value::List(_) | Value::Map(_))
                | (Value::Fields(_), Value::Fields(_))
                | (Value::Some(_), Value::Some(_)) => [parts_of(ours), parts_of(theirs)],
                _ if self.are_equal(ours, theirs) => continue,
                _ => return Some(self.say(root, way, [ours, theirs])),
            };
            let [our_parts, their_parts] =
                parts.map(|parts| parts.into_iter().filter(|&part| !is_plain_key(part)));
            let (mut our_parts, mut their_parts) =
                (our_parts.map(Some).chain([None]), their_parts.map(Some).chain([None]));
            while let (Some(our), Some(their)) = (our_parts.next(), their_parts.next()) {
                match (our, their) {
                    (Some((key, ours)), Some((other, theirs))) if are_same_step(key, other) => {
                        pending.push_back((self.steps.take(way, key), [ours, theirs]));
                    }
                    (Some((key, ours)), _) => {
                        let way = self.steps.take(way, key);
                        return Some(format!(
                            "{}, or comes later",
                            self.say(root, way, [ours, &Value::Nil])
                        ));
                    }
                    (None, Some((key, theirs))) => {
                        let way = self.steps.take(way, key);
                        return Some(self.say(root, way, [&Value::Nil, theirs]));
                    }
                    (None, None) => {}
                }
            }
        }
        None
    }

    /// Whether two values without parts are equal. The numbers of the dead and of instances depend
    /// on what came before.
    fn are_equal(&self, ours: &Value, theirs: &Value) -> bool {
        match (ours, theirs) {
            (Value::Float(ours), Value::Float(theirs)) => ours.to_bits() == theirs.to_bits(),
            (Value::Entity(_), Value::Entity(_)) | (Value::Ref(_), Value::Ref(_)) => {
                self.saves[0].show(ours) == self.saves[1].show(theirs)
            }
            _ => ours == theirs,
        }
    }

    fn say(&self, root: &str, way: Option<usize>, [ours, theirs]: [&Value; 2]) -> String {
        format!(
            "{} is {}, in the twin {}",
            self.steps.path(root, way),
            self.saves[0].show(ours),
            self.saves[1].show(theirs)
        )
    }
}

/// Whether a part is a key that the step into its entry says all about.
fn is_plain_key((key, value): (Key<'_>, &Value)) -> bool {
    matches!(key, Key::TheKeyItself)
        && !matches!(value, Value::Table(_) | Value::Entity(_) | Value::Ref(_))
}

/// Whether two steps are into the same place. Keys that have parts are compared as values of their own.
fn are_same_step(ours: Key<'_>, theirs: Key<'_>) -> bool {
    match (ours, theirs) {
        (Key::Field(ours), Key::Field(theirs))
        | (Key::Local { name: ours, .. }, Key::Local { name: theirs, .. }) => ours == theirs,
        (Key::Entry(Value::Table(_) | Value::Entity(_) | Value::Ref(_)), Key::Entry(_)) => true,
        (Key::Entry(ours), Key::Entry(theirs)) => ours == theirs,
        _ => std::mem::discriminant(&ours) == std::mem::discriminant(&theirs),
    }
}
