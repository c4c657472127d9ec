//! Performing an action on the world and on its shadow, which is one of its resources.

use serde::{Deserialize, Serialize};
use undangle::{Despawn, Entity, Event, Result, Scope, Token, Wait, Wake, World};

use super::program::Action;
use super::shadow::{Callback, Shadow, Stage, Trigger};

/// A component with hooks. It holds the number of its instance.
pub struct Body(pub usize);

#[derive(Event, Serialize, Deserialize)]
struct Ping;

pub fn with_shadow<R>(world: &mut World, work: impl FnOnce(&mut Shadow, &World) -> R) -> R {
    let mut shadow: Shadow = world.remove_resource().expect("an earlier check has failed");
    shadow.catch_up(world);
    let result = work(&mut shadow, world);
    world.insert_resource(shadow);
    result
}

pub fn run_script(world: &mut World, script: usize) {
    let actions = with_shadow(world, |shadow, _| {
        let affordable = shadow.scripts[script].len().min(shadow.fuel);
        shadow.fuel -= affordable;
        shadow.depth += 1;
        shadow.scripts[script][..affordable].to_vec()
    });
    for action in &actions {
        perform(world, action);
    }
    with_shadow(world, |shadow, _| shadow.depth -= 1);
}

/// `None` if there is nothing to do it to.
pub fn perform(world: &mut World, action: &Action) -> Option<()> {
    let mut pick = |who| with_shadow(world, |shadow, _| shadow.pick(who));
    let mut scope =
        |who: Option<usize>| who.and_then(&mut pick).map_or(Scope::World, Scope::Entity);
    match *action {
        Action::Spawn { parent } => {
            let parent = scope(parent).entity();
            let entity = spawn(world);
            set_parent(world, entity, parent);
        }
        Action::Despawn(who) => {
            let entity = pick(who)?;
            let is_living = with_shadow(world, |shadow, _| shadow.stage(entity) == Stage::Living);
            with_shadow(world, |shadow, _| shadow.doom(entity));
            assert_eq!(world.despawn(entity).is_ok(), is_living);
        }
        Action::SetParent(child, parent) => {
            let (parent, child) = (scope(parent).entity(), pick(child)?);
            set_parent(world, child, parent);
        }
        Action::Link { source, relation, target, undo } => {
            let link = (pick(source)?, relation, pick(target)?);
            change_link(world, link, undo);
        }
        Action::Hold { holder, target, undo } => {
            let (holder, target) = (scope(holder), pick(target)?);
            change_hold(world, holder, target, undo);
        }
        Action::Share { undo: true, .. } => {
            drop(with_shadow(world, |shadow, _| shadow.strongs.pop()))
        }
        Action::Share { target, .. } => {
            let target = pick(target)?;
            let strong = world.share(target).ok()?;
            with_shadow(world, |shadow, _| {
                shadow.shared.insert(target);
                shadow.strongs.push(strong);
            });
        }
        Action::Timer { owner, ticks, repeats, script } => {
            let owner = scope(owner);
            set_timer(world, owner, ticks, repeats, script);
        }
        Action::Listen { owner, source, for_despawn, script } => {
            let (owner, source) = (scope(owner), pick(source)?);
            listen(world, owner, source, for_despawn, script);
        }
        Action::Task { owner, source, timeout, script } => {
            let (owner, source) = (scope(owner), pick(source)?);
            start_task(world, owner, source, timeout, script);
        }
        Action::Emit(who) => {
            let source = pick(who)?;
            let is_alive = world.is_alive(source);
            with_shadow(world, |shadow, _| shadow.begin_event(Trigger::Ping(source)));
            assert_eq!(world.emit(source, Ping).is_ok(), is_alive);
        }
        Action::Cancel(choice) => {
            let (token, was_active) = with_shadow(world, |shadow, _| {
                let number = choice.checked_rem(shadow.callbacks.len())?;
                let callback = &mut shadow.callbacks[number];
                Some((callback.token?, std::mem::take(&mut callback.active)))
            })?;
            assert_eq!(world.cancel(token), was_active);
        }
        Action::AddBody(who) => {
            let entity = pick(who)?;
            add_body(world, entity);
        }
        Action::RemoveBody(who) => {
            let entity = pick(who)?;
            world.remove_one::<Body>(entity).ok()?;
        }
        Action::Step => {
            let is_top_level = with_shadow(world, |shadow, _| shadow.depth == 0);
            assert_eq!(world.step(1.0).is_ok(), is_top_level);
        }
        Action::Collect => collect(world),
    }
    Some(())
}

/// Its first listener tells the shadow when its death begins.
fn spawn(world: &mut World) -> Entity {
    let entity = world.spawn(());
    with_shadow(world, |shadow, _| shadow.entities.push((entity, Stage::Living)));
    let announce = move |shadow: &mut Shadow, world: &World| {
        assert_eq!(shadow.stage(entity), Stage::Doomed);
        assert_eq!(shadow.children(entity), [], "a parent dies before its children");
        assert!(shadow.lineage(entity).into_iter().all(|ancestor| world.is_alive(ancestor)));
        shadow.set_stage(entity, Stage::Announced);
        shadow.begin_event(Trigger::Despawn(entity));
    };
    world.on(entity, move |world, _: &Despawn| with_shadow(world, announce)).unwrap();
    entity
}

fn set_parent(world: &mut World, child: Entity, parent: Option<Entity>) {
    let succeeded = world.set_parent(child, parent).is_ok();
    with_shadow(world, |shadow, _| {
        let may_adopt = |parent| {
            shadow.stage(parent) == Stage::Living && !shadow.lineage(parent).contains(&child)
        };
        assert_eq!(succeeded, shadow.stage(child) == Stage::Living && parent.is_none_or(may_adopt));
        if succeeded && shadow.parent(child) != parent {
            shadow.parents.retain(|(known, _)| *known != child);
            shadow.parents.extend(parent.map(|parent| (child, parent)));
        }
    });
}

/// Puts `edge` in the list or takes it out, as the world has just been asked to.
fn mirror<T: PartialEq>(edges: &mut Vec<T>, edge: T, undone: Option<Result<bool>>, made: bool) {
    let position = edges.iter().position(|known| *known == edge);
    match undone {
        Some(result) => {
            assert_eq!(result.unwrap_or(false), position.map(|at| edges.remove(at)).is_some())
        }
        None if made && position.is_none() => edges.push(edge),
        None => {}
    }
}

fn change_link(world: &mut World, link: (Entity, usize, Entity), undo: bool) {
    let (source, number, target) = link;
    let relation = with_shadow(world, |shadow, _| shadow.relations[number]);
    let undone = undo.then(|| world.unlink(source, relation, target));
    let made = !undo && world.link(source, relation, target).is_ok();
    with_shadow(world, |shadow, _| {
        assert_eq!(made, !undo && shadow.is_alive(source) && shadow.is_alive(target));
        mirror(&mut shadow.links, link, undone, made);
    });
}

fn change_hold(world: &mut World, holder: Scope, target: Entity, undo: bool) {
    // Releasing a random pair would hardly ever meet a hold.
    let existing =
        with_shadow(world, |shadow, _| shadow.holds.iter().find(|hold| hold.1 == target).copied());
    let (holder, target) = existing.filter(|_| undo).unwrap_or((holder, target));
    let undone = undo.then(|| world.release(holder, target));
    let made = !undo && world.hold(holder, target).is_ok();
    with_shadow(world, |shadow, _| {
        assert_eq!(made, !undo && shadow.is_alive(holder) && shadow.is_alive(target));
        shadow.shared.extend(made.then_some(target));
        mirror(&mut shadow.holds, (holder, target), undone, made);
    });
}

/// Tells the shadow of a callback, and has `make` give it to the world under its number.
fn register(
    world: &mut World,
    callback: Callback,
    make: impl FnOnce(&mut World, usize) -> Result<Token>,
) {
    let (number, expected) = with_shadow(world, |shadow, _| {
        let source_lives = |(Trigger::Ping(it) | Trigger::Despawn(it))| shadow.is_alive(it);
        let active = shadow.is_alive(callback.owner)
            && (callback.is_task || callback.trigger.is_none_or(source_lives));
        shadow.callbacks.push(Callback { active, ..callback });
        (shadow.callbacks.len() - 1, active)
    });
    let token = make(world, number).ok();
    assert_eq!(token.is_some(), expected);
    with_shadow(world, |shadow, _| shadow.callbacks[number].token = token);
}

fn blank(owner: Scope) -> Callback {
    Callback {
        token: None,
        owner,
        trigger: None,
        due: None,
        period: None,
        is_task: false,
        active: true,
        owed: 0,
    }
}

fn set_timer(world: &mut World, owner: Scope, ticks: u64, repeats: bool, script: usize) {
    let timer = Callback {
        due: Some(world.tick() + ticks),
        period: repeats.then_some(ticks),
        ..blank(owner)
    };
    register(world, timer, |world, number| {
        let fire = move |world: &mut World| {
            with_shadow(world, |shadow, world| {
                let timer = &mut shadow.callbacks[number];
                assert!(
                    timer.active && timer.due == Some(world.tick()),
                    "a timer fired out of turn"
                );
                timer.due = timer.period.map(|period| world.tick() + period);
                timer.active = repeats;
            });
            run_script(world, script);
        };
        if repeats {
            world.every(owner, ticks as f64, fire)
        } else {
            world.after(owner, ticks as f64, fire)
        }
    });
}

fn listen(world: &mut World, owner: Scope, source: Entity, for_despawn: bool, script: usize) {
    let trigger = Some(if for_despawn { Trigger::Despawn(source) } else { Trigger::Ping(source) });
    register(world, Callback { trigger, ..blank(owner) }, |world, number| {
        let hear = move |world: &mut World| {
            with_shadow(world, |shadow, _| {
                let listener = &mut shadow.callbacks[number];
                assert!(listener.active && listener.owed > 0, "a listener ran out of turn");
                listener.owed -= 1;
            });
            run_script(world, script);
        };
        match for_despawn {
            true => world.watch(owner, source, move |world, _: &Despawn| hear(world)),
            false => world.watch(owner, source, move |world, _: &Ping| hear(world)),
        }
    });
}

/// It waits once, and runs its script when woken.
fn start_task(world: &mut World, owner: Scope, source: Entity, timeout: u64, script: usize) {
    let (trigger, due) = (Some(Trigger::Ping(source)), Some(world.tick() + timeout));
    register(world, Callback { trigger, due, is_task: true, ..blank(owner) }, |world, number| {
        world.task(owner, move |world, wake| {
            if let Wake::Start = wake {
                return Wait::event(source, Ping::NAME, Some(timeout as f64));
            }
            with_shadow(world, |shadow, world| {
                let task = &mut shadow.callbacks[number];
                let has_reason = match wake {
                    Wake::Event(_) => task.owed > 0,
                    Wake::Dead => !world.is_alive(source),
                    _ => task.due == Some(world.tick()),
                };
                assert!(
                    task.active && has_reason && task.trigger.take().is_some(),
                    "woken by {wake:?}"
                );
            });
            run_script(world, script);
            with_shadow(world, |shadow, _| shadow.callbacks[number].active = false);
            Ok(Wait::DONE)
        })
    });
}

fn add_body(world: &mut World, entity: Entity) {
    let may_add = world.is_alive(entity) && !world.is_dying(entity);
    let instance = world.try_get::<Body>(entity).map(|body| body.0).unwrap_or_else(|| {
        with_shadow(world, |shadow, _| {
            shadow.bodies.extend(may_add.then_some((entity, [0; 4])));
            shadow.bodies.len().saturating_sub(1)
        })
    });
    assert_eq!(world.insert_one(entity, Body(instance)).is_ok(), may_add);
}

fn collect(world: &mut World) {
    let (living, known) = (world.len(), with_shadow(world, |shadow, _| shadow.entities.len()));
    let deaths = world.collect();
    with_shadow(world, |shadow, world| {
        if shadow.depth == 0 && shadow.entities.len() == known {
            assert_eq!(deaths, living - world.len());
            assert_eq!(shadow.reached().len(), world.len(), "garbage has survived a collection");
        }
    });
}
