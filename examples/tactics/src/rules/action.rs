//! Attacks, and the abilities that scripts define.

use serde::{Deserialize, Serialize};
use undangle::prelude::*;
use undangle::{Error, Result};

use super::{Board, Cell, Unit, effects_on, health, name_of, turn};

/// One blow in so many is critical, and does half as much again.
const CRITICAL_ODDS: i64 = 7;

/// What a unit attacks with.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy)]
pub struct Weapon {
    /// Of an ordinary blow.
    pub damage: u32,
    /// 1 is hand to hand.
    pub range: u32,
}

/// Something that a unit can do in place of attacking. It is that unit's child. The rules say
/// when and where it can be used; a script, which listens for [`Cast`], says what it does.
#[derive(Reflect, Serialize, Deserialize, Default)]
pub struct Ability {
    /// For the player.
    pub hint: String,
    /// What it is used on.
    pub aim: Aim,
    /// 0 is the unit's own cell.
    pub range: u32,
    /// The turns from one use to the next.
    pub cooldown: u32,
    /// The turns until it can be used again.
    pub wait: u32,
}

/// What an action is used on.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aim {
    /// A unit of the other team.
    #[default]
    Enemy,
    /// A unit of the same team, or the user itself.
    Friend,
    /// A free cell.
    Ground,
}

/// A unit that is in the middle of an attack or an ability.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy)]
pub struct Action {
    /// Where it is aimed.
    pub at: Cell,
    /// Without one it is an attack.
    pub ability: Option<Entity>,
    /// From 0 to 1.
    pub progress: f32,
}

impl Action {
    const SECONDS: f32 = 0.5;
    /// The progress at which it takes effect.
    pub const IMPACT: f32 = 0.55;
}

/// Emitted on an [`Ability`] when it takes effect.
#[derive(Event, Serialize, Deserialize, Clone)]
pub struct Cast {
    /// Whose it is.
    pub caster: Entity,
    /// Where it was aimed.
    pub at: Cell,
    /// Whoever stands there.
    pub target: Option<Entity>,
}

/// Emitted on a unit when its [`Action`] is over.
#[derive(Event, Serialize, Deserialize)]
pub struct Acted;

/// A unit's abilities, in the order that it learnt them.
pub fn abilities_of(world: &World, unit: Entity) -> Result<Vec<Entity>> {
    Ok(world.children(unit)?.filter(|&child| world.has::<Ability>(child)).collect())
}

/// The cells that a unit could aim its weapon or an ability at, if it stood on `from`.
pub fn targets(
    world: &World,
    unit: Entity,
    from: Cell,
    ability: Option<Entity>,
) -> Result<Vec<Cell>> {
    let (aim, range) = match ability {
        Some(ability) => world.get::<Ability>(ability).map(|it| (it.aim, it.range))?,
        None => (Aim::Enemy, world.get::<Weapon>(unit)?.range),
    };
    let (board, team) = (Board::of(world)?, world.get::<Unit>(unit)?.team);
    let team_at = |cell| match board.unit_at(cell) {
        _ if cell == from => Some(team),
        Some(other) if other == unit => None,
        _ => board.team_at(cell),
    };
    let suits = |cell| match aim {
        Aim::Enemy => team_at(cell).is_some_and(|other| other != team),
        Aim::Friend => team_at(cell) == Some(team),
        Aim::Ground => team_at(cell).is_none() && board.cost(cell).is_some(),
    };
    let in_range = board.cells().filter(|&cell| from.distance(cell) <= range);
    Ok(in_range.filter(|&cell| suits(cell) && board.in_sight(from, cell)).collect())
}

/// Fails unless an ability is that unit's, and has cooled down.
pub fn ensure_usable(world: &World, unit: Entity, ability: Entity) -> Result<()> {
    let name = name_of(world, ability)?;
    match world.get::<Ability>(ability)?.wait {
        _ if world.parent(ability)? != Some(unit) => {
            Err(Error::other(format_args!("{name} is another unit's.")))
        }
        0 => Ok(()),
        _ => Err(Error::other(format_args!("{name} is not ready yet."))),
    }
}

/// Orders a unit to attack, or to use an ability on, one of its [`targets`]. That ends its turn.
pub fn act(world: &mut World, unit: Entity, at: Cell, ability: Option<Entity>) -> Result<()> {
    turn::ensure_may_order(world, unit)?;
    if !targets(world, unit, *world.get::<Cell>(unit)?, ability)?.contains(&at) {
        return Err(Error::other("That is no target from here."));
    }
    if let Some(ability) = ability {
        ensure_usable(world, unit, ability)?;
        let ability = world.get_mut::<Ability>(ability)?;
        ability.wait = ability.cooldown;
    }
    world.get_mut::<Unit>(unit)?.rest();
    world.insert_one(unit, Action { at, ability, progress: 0.0 })
}

/// What an ordinary blow would take from a victim: never less than 1.
pub fn damage(world: &World, attacker: Entity, victim: Entity) -> Result<u32> {
    let weapon = world.get::<Weapon>(attacker)?.damage;
    let blow =
        effects_on(world, attacker)?.fold(weapon, |sum, (_, it)| sum.saturating_add(it.might));
    let left = effects_on(world, victim)?.fold(blow, |sum, (_, it)| sum.saturating_sub(it.armour));
    Ok(left.max(1))
}

/// Deals one blow, at once.
pub fn strike(world: &mut World, attacker: Entity, victim: Entity) -> Result<()> {
    let is_critical = world.rng().range(1..=CRITICAL_ODDS) == 1;
    let ordinary = damage(world, attacker, victim)?;
    let amount = ordinary.saturating_add(if is_critical { ordinary.div_ceil(2) } else { 0 });
    let cause = name_of(world, attacker)?.to_owned();
    health::hurt(world, victim, amount, cause, is_critical)
}

pub(super) fn advance(actors: Query<(Entity, &mut Action)>, time: Time, commands: &mut Commands) {
    for (unit, action) in actors {
        let before = *action;
        action.progress += time.dt() as f32 / Action::SECONDS;
        if before.progress < Action::IMPACT && action.progress >= Action::IMPACT {
            commands.run(move |world| take_effect(world, unit, before));
        } else if action.progress >= 1.0 {
            commands.remove_one::<Action>(unit);
            commands.emit(unit, Acted);
        }
    }
}

fn take_effect(world: &mut World, unit: Entity, Action { at, ability, .. }: Action) -> Result<()> {
    let target = Board::of(world)?.unit_at(at);
    match (ability, target) {
        (Some(ability), _) => world.emit(ability, Cast { caster: unit, at, target }),
        (None, Some(victim)) => strike(world, unit, victim),
        (None, None) => Ok(()),
    }
}
