//! `for e, a, b in q:each()`.
//!
//! A loop has a roster of what matched when it began, and checks each entity again when its turn comes. It
//! locks nothing, so the body may change anything, and an abandoned coroutine leaves nothing stuck.
//!
//! While the body leaves the world alone, the loop works out more and more steps at once.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use undangle::dynamic::Roster;
use undangle::{Entity, Result, World};

use super::components;
use super::members::{ANY, query_method, world_method};
use super::query::{self, Query};
use crate::state::{Anchor, Bindings, Ready, Returns, Stack, Steps, Table, Val};

/// The most steps that are worked out at once. Their tables fit into the processor's nearest cache.
const MOST_STEPS: usize = 48;

/// The size of a world from which loops prefetch. A smaller one is likely to be in the processor's cache.
const LARGE_WORLD: usize = 2048;
/// How many turns ahead a loop that goes step by step fetches the fields of scripts' components; their tables come twice
/// as early.
const LEAD: usize = 4;

pub(super) struct Loop {
    pub(super) query: Rc<Query>,
    /// The entities still to visit. It is behind by the steps that Lua has `taken` of those that
    /// were `prepared`.
    roster: RefCell<Roster>,
    taken: Rc<Cell<usize>>,
    prepared: Cell<usize>,
    /// How many it has last tried to prepare.
    reach: Cell<usize>,
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<Loop>>("loop");
    stack.metamethod("__close", |_, _, finished: Rc<Loop>| {
        finished.roster.take();
        Ok(Returns::NOTHING)
    });
    query_method::<0>(stack, "each", |stack, world| {
        let (query, predicates) = query::receiver(stack)?;
        begin(stack, world, query, predicates)
    });
    world_method::<ANY>(stack, "each", |stack, world| {
        Query::from_arguments(stack, world).and_then(|it| begin(stack, world, Rc::new(it), None))
    });
}

fn begin(
    stack: &mut Stack<'_>,
    world: &mut World,
    query: Rc<Query>,
    predicates: Option<Table<'_>>,
) -> Result<Returns> {
    let roster = query.roster(stack, world)?;
    let (object, next) = push(stack, Loop::new(query, roster));
    if let Some(predicates) = predicates {
        stack.attach(object, predicates);
    }
    // `for` closes its fourth value however the loop ends.
    let nil = stack.nil();
    Ok(stack.give_all(&[next, nil, nil, object]))
}

/// Pushes a loop's object, and the function that takes its steps.
#[inline]
pub(super) fn push<'s>(stack: &mut Stack<'s>, state: Rc<Loop>) -> (Val<'s>, Val<'s>) {
    stack.object_with_function(state, next)
}

#[inline(always)]
fn next(stack: &mut Stack<'_>, world: &mut World, state: Rc<Loop>) -> Result<Returns> {
    let (query, is_undisturbed) = (&*state.query, state.taken.get() == state.prepared.get());
    while let Some(entity) = state.take_turn() {
        if query.has_predicates && !passes(stack, world, query, entity)? {
            continue;
        }
        if let Some(row) = query.filter.recheck(world, entity) {
            let returns = stack.give_pushed(|stack| query.push_row(stack, world, row))?;
            state.look_ahead(stack, world, is_undisturbed);
            return Ok(returns);
        }
    }
    Ok(Returns::NOTHING)
}

/// Tests an entity with the predicates that are attached to the running loop.
#[inline(never)]
fn passes(stack: &mut Stack<'_>, world: &mut World, query: &Query, entity: Entity) -> Result<bool> {
    stack.scope(|stack| {
        let object = stack.upvalue();
        let predicates = stack.attached(object);
        query.matches(stack, world, stack.as_table(predicates), entity)
    })
}

impl Loop {
    pub(super) fn new(query: Rc<Query>, roster: Roster) -> Rc<Self> {
        Rc::new(Self {
            query,
            roster: roster.into(),
            taken: Rc::default(),
            prepared: Cell::new(0),
            reach: Cell::new(0),
        })
    }

    /// The entities whose turns are still to come.
    pub(super) fn rest(&self) -> Roster {
        self.roster().clone()
    }

    #[inline]
    fn roster(&self) -> RefMut<'_, Roster> {
        let mut roster = self.roster.borrow_mut();
        if let taken @ 1.. = self.taken.take() {
            roster.pass(taken);
        }
        roster
    }

    #[inline]
    fn take_turn(&self) -> Option<Entity> {
        self.roster().next()
    }

    /// Prepares the next steps: twice as many as last time if all of those have been taken, and else one.
    #[inline]
    fn look_ahead(&self, stack: &mut Stack<'_>, world: &World, is_undisturbed: bool) {
        let (query, roster) = (&*self.query, self.roster.borrow());
        let needs_calls = query.has_predicates || query.fields.is_some();
        if (needs_calls || !is_undisturbed) && world.len() >= LARGE_WORLD {
            self.prefetch(stack, world, roster.ahead());
        }
        if needs_calls {
            return;
        }
        let wanted = if is_undisturbed { (2 * self.reach.get()).clamp(1, MOST_STEPS) } else { 1 };
        self.reach.set(wanted);
        let bindings = stack.bindings();
        let ahead = &roster.ahead()[..wanted.min(roster.ahead().len())];
        let size = (ahead.len(), 1 + query.terms.len());
        self.prepared.set(stack.prepare_steps(size, &self.taken, |steps| {
            fill_steps(steps, bindings, world, query, ahead)
        }));
    }

    fn prefetch(&self, stack: &Stack<'_>, world: &World, ahead: &[Entity]) {
        let tables = |turn: usize| {
            let row = ahead.get(turn).and_then(|&entity| world.row(entity));
            self.query.terms.iter().filter_map(move |&term| row?.key(term)).map(Anchor::from_key)
        };
        tables(2 * LEAD).for_each(|table| stack.prefetch(table));
        tables(LEAD).for_each(|table| stack.prefetch_fields(table));
    }
}

/// Gives some entities their steps, for as long as they still match, and scripts have been given them and
/// their components before.
#[inline(always)]
fn fill_steps(
    steps: &mut Steps<'_>,
    bindings: &Bindings,
    world: &World,
    query: &Query,
    mut entities: &[Entity],
) {
    if !query.is_bare {
        let matching = entities.iter().take_while(|&&it| query.filter.recheck(world, it).is_some());
        entities = &entities[..matching.count()];
    }
    let living = entities.iter().take_while(|&&it| world.is_alive(it));
    steps.fill(0, living.map_while(|&it| bindings.handles.handle(it)).map(Ready::Anchored));
    for (position, &term) in (1..).zip(&query.terms) {
        let keys = world.neighbouring_keys(entities, term);
        if keys.len() == entities.len() {
            steps.fill(position, keys.map(|key| Ready::Anchored(Anchor::from_key(key))));
            continue;
        }
        let instance = |&entity: &Entity| match components::ready_instance(
            bindings,
            world.row(entity)?,
            term,
        )? {
            Ready::Nil if query.is_bare => None,
            instance => Some(instance),
        };
        steps.fill(position, entities.iter().map_while(instance));
    }
    if world.len() >= LARGE_WORLD {
        steps.prefetch();
    }
}
