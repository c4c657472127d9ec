//! `for e, a, b in q:each()`.
//!
//! A loop lists its matches when it begins, and checks each again when its turn comes. It locks
//! nothing, so the body may change anything, and an abandoned coroutine leaves nothing stuck.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use undangle::{Entity, Result, World};

use super::components;
use super::members::{ANY, query_method, world_method};
use super::query::{self, Query};
use crate::state::{Anchor, Returns, Stack, Table, Val};

/// How many finished loops' lists are kept for the next ones.
const SPARE_LISTS: usize = 8;

/// The length from which a loop prefetches. Shorter lists are likely to be in the processor's cache.
const LONG_LIST: usize = 4096;
/// How many turns ahead a long loop fetches the fields of scripts' components; their tables come twice
/// as early. They lie all over Lua's heap, and the loop would otherwise wait for each.
const LEAD: usize = 4;

pub(super) struct Loop {
    pub(super) query: Rc<Query>,
    entities: RefCell<Vec<Entity>>,
    turn: Cell<usize>,
    prefetches: bool,
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<Loop>>("loop");
    stack.metamethod("__close", |stack, _, finished: Rc<Loop>| Ok(finished.finish(stack)));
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
    let mut entities = stack.bindings().spare_lists.borrow_mut().pop().unwrap_or_default();
    let reused = entities.capacity();
    query.list_into(stack, world, predicates, &mut entities)?;
    // A loop that is never closed frees its list only when collected.
    stack.add_pressure((entities.capacity() - reused) * size_of::<Entity>());

    let (object, next) = push(stack, Loop::new(world, query, entities));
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
    stack.object_with_function(state, next_of_known, next)
}

/// The fast path of a loop's step, which gives `None` unless scripts have been given the entity and
/// its components before, and having those is all that it takes to match.
#[inline(always)]
fn next_of_known(stack: &mut Stack<'_>, world: &mut World, state: Rc<Loop>) -> Option<Returns> {
    let query = Some(&*state.query).filter(|query| query.is_bare)?;
    let (entities, turn) = (state.entities.borrow(), state.turn.get());
    let row = world.row(*entities.get(turn)?)?;
    stack.anchored(stack.bindings().handles.handle(row.entity())?);
    for &term in &query.terms {
        stack.anchored(components::known_instance(stack, row, term)?);
    }
    state.pass_turn(stack, world, &entities[turn..]);
    Some(stack.give_all_pushed())
}

#[inline(always)]
fn next(stack: &mut Stack<'_>, world: &mut World, state: Rc<Loop>) -> Result<Returns> {
    let query = &*state.query;
    while let Some(entity) = state.take_turn(stack, world) {
        if query.has_predicates && !passes(stack, world, query, entity)? {
            continue;
        }
        if let Some(row) = query.filter.recheck(world, entity) {
            return stack.give_pushed(|stack| query.push_row(stack, world, row));
        }
    }
    Ok(state.finish(stack))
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
    #[inline]
    pub(super) fn new(world: &World, query: Rc<Query>, entities: Vec<Entity>) -> Rc<Self> {
        let is_scripted = |&term: &_| world.reflected_type(term).is_none();
        let prefetches = entities.len() >= LONG_LIST && query.terms.iter().any(is_scripted);
        Rc::new(Self { query, entities: entities.into(), turn: Cell::new(0), prefetches })
    }

    /// Lists the entities whose turns are still to come.
    pub(super) fn rest(&self) -> Vec<Entity> {
        self.entities.borrow().iter().skip(self.turn.get()).copied().collect()
    }

    #[inline]
    fn take_turn(&self, stack: &Stack<'_>, world: &World) -> Option<Entity> {
        let (entities, turn) = (self.entities.borrow(), self.turn.get());
        let entity = *entities.get(turn)?;
        self.pass_turn(stack, world, &entities[turn..]);
        Some(entity)
    }

    /// Moves on from the entity whose turn it is, with which `rest` begins.
    #[inline(always)]
    fn pass_turn(&self, stack: &Stack<'_>, world: &World, rest: &[Entity]) {
        self.turn.update(|turn| turn + 1);
        if self.prefetches && rest.len() > 2 * LEAD {
            self.for_each_table(world, rest[2 * LEAD], |table| stack.prefetch(table));
            self.for_each_table(world, rest[LEAD], |table| stack.prefetch_fields(table));
        }
    }

    /// Visits the terms of an entity that are scripts' components.
    #[inline]
    fn for_each_table(&self, world: &World, entity: Entity, visit: impl FnMut(Anchor)) {
        let Some(row) = world.row(entity) else { return };
        self.query.terms.iter().filter_map(|&it| row.key(it)).map(Anchor::from_key).for_each(visit);
    }

    fn finish(&self, stack: &Stack<'_>) -> Returns {
        let mut list = self.entities.take();
        let mut spare = stack.bindings().spare_lists.borrow_mut();
        if list.capacity() > 0 && spare.len() < SPARE_LISTS {
            list.clear();
            spare.push(list);
        }
        Returns::NOTHING
    }
}
