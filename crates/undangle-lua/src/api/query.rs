//! Query objects: `world:query(...)` and the methods that narrow or read one.
//!
//! A query's predicates are an array attached to its object, where the collector can see them.

use std::ops::RangeInclusive;
use std::rc::Rc;

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, DynamicQuery, Roster, Row};
use undangle::reflect::Value;
use undangle::{Entity, Error, ErrorKind, Result, World};

use super::fields::{self, Field, MAX_TERMS};
use super::members::{self, ANY, give, query_method};
use super::{changes, check, components, convert, handles, inherit, relations, tables};
use crate::state::{Class, Returns, Stack, Table, Val};

#[derive(Clone, Default)]
pub(super) struct Query {
    pub(super) filter: DynamicQuery,
    /// What it yields. An optional one is not in the filter.
    pub(super) terms: Vec<ComponentId>,
    /// What it yields in place of the terms, after `q:fields(...)`.
    pub(super) fields: Option<Rc<[Field]>>,
    pub(super) has_predicates: bool,
    /// Whether it has come straight from `world:query`, and so asks for nothing but its terms.
    pub(super) is_bare: bool,
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<Query>>("query");
    stack.metamethod("__index", |stack, _, _: Rc<Query>| {
        let method = members::look_up(
            stack,
            &stack.bindings().class_methods[Class::Query as usize],
            "query method",
        )?;
        Ok(stack.give_anchored(method))
    });
    for event in ["__call", "__pairs"] {
        stack.metamethod(event, |_, _, _: Rc<Query>| {
            Err(Error::invalid("to loop over a query, write `for e, ... in q:each() do`"))
        });
    }
    members::world_method::<ANY>(stack, "query", |stack, world| {
        Query::from_arguments(stack, world).map(|query| give_query(stack, query, None))
    });
    narrowing::<ANY>(stack, "with", |stack, world, filter| {
        Ok(named_arguments(stack, world)?.into_iter().fold(filter, DynamicQuery::with))
    });
    narrowing::<ANY>(stack, "without", |stack, world, filter| {
        Ok(named_arguments(stack, world)?.into_iter().fold(filter, DynamicQuery::without))
    });
    narrowing::<ANY>(stack, "added", |stack, world, filter| {
        Ok(named_arguments(stack, world)?.into_iter().fold(filter, DynamicQuery::added))
    });
    narrowing::<ANY>(stack, "changed", |stack, world, filter| {
        let components = named_arguments(stack, world)?;
        components.iter().for_each(|&component| changes::watch(stack, world, component));
        Ok(components.into_iter().fold(filter, DynamicQuery::changed))
    });
    narrowing::<2>(stack, "linked", |stack, world, filter| {
        Ok(filter.linked(relations::relation(stack, world)?, link_target(stack)?))
    });
    narrowing::<2>(stack, "unlinked", |stack, world, filter| {
        Ok(filter.unlinked(relations::relation(stack, world)?, link_target(stack)?))
    });
    narrowing::<1>(stack, "among", among);
    query_method::<ANY>(stack, "optional", add_optional_terms);
    query_method::<1>(stack, "where", add_predicate);
    query_method::<ANY>(stack, "fields", select_fields);
    query_method::<ANY>(stack, "set", set_fields);
    query_method::<0>(stack, "count", |stack, world| match receiver(stack)? {
        (query, None) => Ok(query.candidates(stack, world).count() as i64),
        _ => Ok(list(stack, world)?.len() as i64),
    });
    query_method::<0>(stack, "first", first);
    query_method::<0>(stack, "list", list);
}

impl Query {
    /// Reads the arguments of `world:query` or `world:each`.
    pub(super) fn from_arguments(stack: &mut Stack<'_>, world: &mut World) -> Result<Self> {
        stack.bindings().ensure_not_migrating()?;
        let terms = named_arguments(stack, world)?;
        check_terms(world, &terms)?;
        let filter = terms.iter().copied().fold(DynamicQuery::new(), DynamicQuery::with);
        Ok(Self { filter, terms, is_bare: true, ..Self::default() })
    }

    /// Lists the entities that pass its filter.
    #[inline]
    fn candidates<'a>(
        &'a self,
        stack: &mut Stack<'_>,
        world: &'a mut World,
    ) -> impl Iterator<Item = Entity> + use<'a> {
        changes::flush(stack, world);
        self.filter.entities(world)
    }

    /// The same for a caller that may change the world, or may not go through them all.
    pub(super) fn roster(&self, stack: &mut Stack<'_>, world: &mut World) -> Result<Roster> {
        stack
            .enforce_limit_on(|| world.roster_bytes())
            .map_err(|it| it.context("too many loops are unfinished"))?;
        changes::flush(stack, world);
        let (before, roster) = (world.roster_bytes(), self.filter.roster(world));
        // A loop that is never closed lets go of its roster only when it is collected.
        stack.add_pressure(world.roster_bytes().saturating_sub(before));
        Ok(roster)
    }

    /// Pushes the handle of an entity that matches, and one value for each term or field.
    #[inline(always)]
    pub(super) fn push_row(
        &self,
        stack: &mut Stack<'_>,
        world: &World,
        row: Row<'_>,
    ) -> Result<()> {
        handles::push_handle(stack, world, row.entity());
        if let Some(fields) = &self.fields {
            return fields::push_all(stack, world, fields, row);
        }
        for &term in &self.terms {
            components::push_instance(stack, world, row.entity(), term)?;
        }
        Ok(())
    }

    /// Whether an entity that was listed earlier matches now. Predicates may change the world.
    pub(super) fn matches(
        &self,
        stack: &mut Stack<'_>,
        world: &mut World,
        predicates: Option<Table<'_>>,
        entity: Entity,
    ) -> Result<bool> {
        let fits = |world: &World| self.filter.recheck(world, entity).is_some();
        let Some(predicates) = predicates else { return Ok(fits(world)) };
        for index in 1..=stack.len(predicates) {
            let holds = fits(world)
                && stack.scope(|stack| {
                    let predicate = stack.get_element(predicates, index);
                    let mut row = SmallVec::<[_; MAX_TERMS + 1]>::new();
                    row.push(handles::push_handle(stack, world, entity));
                    for &term in &self.terms {
                        row.push(components::push_instance(stack, world, entity, term)?);
                    }
                    stack.call(world, predicate, &row).map(|answer| stack.is_truthy(answer))
                })?;
            if !holds {
                return Ok(false);
            }
        }
        Ok(fits(world))
    }
}

pub(super) fn check_terms(world: &World, terms: &[ComponentId]) -> Result<()> {
    ensure_few(terms.len())?;
    let Some(twice) = (0..terms.len()).find(|&at| terms[..at].contains(&terms[at])) else {
        return Ok(());
    };
    Err(Error::new(
        ErrorKind::Duplicate,
        format_args!("the query has {:?} twice", world.component_name(terms[twice])),
    ))
}

pub(super) fn ensure_few(count: usize) -> Result<()> {
    match count <= MAX_TERMS {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Limit,
            format_args!("a query takes at most {MAX_TERMS} terms"),
        )),
    }
}

/// Returns the positions of the arguments after the receiver, unless there are too many.
fn term_positions(stack: &Stack<'_>) -> Result<RangeInclusive<usize>> {
    ensure_few(stack.arg_count() - 1).map(|()| 2..=stack.arg_count())
}

fn named_arguments(stack: &mut Stack<'_>, world: &mut World) -> Result<Vec<ComponentId>> {
    term_positions(stack)?.map(|at| components::named(stack, world, stack.arg(at))).collect()
}

/// Reads the query that a method was called on, and its predicates.
pub(super) fn receiver<'s>(stack: &mut Stack<'s>) -> Result<(Rc<Query>, Option<Table<'s>>)> {
    let query: Rc<Query> = check::game_receiver(stack, "a query")?;
    let predicates = query.has_predicates.then(|| stack.attached(stack.arg(1)));
    Ok((query, predicates.and_then(|predicates| stack.as_table(predicates))))
}

/// Copies the receiver, for a method that returns a narrower query.
fn copy_receiver<'s>(stack: &mut Stack<'s>) -> Result<(Query, Option<Table<'s>>)> {
    let (query, predicates) = receiver(stack)?;
    Ok((Query { is_bare: false, ..Rc::unwrap_or_clone(query) }, predicates))
}

fn give_query(stack: &mut Stack<'_>, query: Query, predicates: Option<Table<'_>>) -> Returns {
    let object = push(stack, query);
    if let Some(predicates) = predicates {
        stack.attach(object, predicates);
    }
    stack.give(object)
}

pub(super) fn push<'s>(stack: &mut Stack<'s>, query: Query) -> Val<'s> {
    stack.add_pressure(query.filter.heap_size());
    stack.object(Rc::new(query))
}

/// Adds a method that returns a copy of the query with a narrower filter.
fn narrowing<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    narrow: impl Fn(&mut Stack<'_>, &mut World, DynamicQuery) -> Result<DynamicQuery> + Copy + 'static,
) {
    query_method::<MOST>(stack, name, move |stack, world| {
        let (mut query, predicates) = copy_receiver(stack)?;
        query.filter = narrow(stack, world, query.filter)?;
        Ok(give_query(stack, query, predicates))
    });
}

/// Reads a link's target, if one is given. A nil is more likely a slip than a wish for any target.
fn link_target(stack: &Stack<'_>) -> Result<Option<Entity>> {
    (stack.arg_count() > 2).then(|| relations::target(stack)).transpose()
}

/// `q:optional(...)` returns a query that yields those components too, or nil for an entity that lacks one.
fn add_optional_terms(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (mut query, predicates) = copy_receiver(stack)?;
    query.terms.extend(named_arguments(stack, world)?);
    check_terms(world, &query.terms).map(|()| give_query(stack, query, predicates))
}

/// `q:where(predicate)` returns a query with one more predicate.
fn add_predicate(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (query, earlier) = copy_receiver(stack)?;
    let predicate = check::function(stack, 2, "a predicate")?;
    let predicates = stack.table(1, 0);
    earlier.inspect(|&earlier| tables::copy_fields(stack, earlier, predicates));
    stack.set_element(predicates, stack.len(predicates) + 1, predicate);
    Ok(give_query(stack, Query { has_predicates: true, ..query }, Some(predicates)))
}

/// Narrows a filter to an array of entities, or to a Rust component's list of them.
fn among(stack: &mut Stack<'_>, world: &mut World, filter: DynamicQuery) -> Result<DynamicQuery> {
    let entities: Vec<Entity> = match stack.as_table(stack.arg(2)) {
        Some(array) => inherit::elements(stack, array, |stack, element| {
            check::entity(stack, element, "each element for among")
        })?,
        None => convert::to_value(stack, world, stack.arg(2)).and_then(Value::into_serde).map_err(
            |_| check::mismatch(stack, 2, "the argument of among", "an array of entities"),
        )?,
    };
    Ok(filter.among(entities))
}

/// `q:fields(...)` returns a query that yields those fields' values.
fn select_fields(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (mut query, predicates) = copy_receiver(stack)?;
    let fields = term_positions(stack)?.map(|at| Field::parse(stack, world, at));
    let fields = query.fields.insert(fields.collect::<Result<_>>()?);
    query.filter = fields.iter().fold(query.filter, |filter, field| filter.with(field.component));
    Ok(give_query(stack, query, predicates))
}

/// `q:set(e, ...)` writes the first of the fields that `q:fields` has chosen.
fn set_fields(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let query: Rc<Query> = check::game_receiver(stack, "a query")?;
    let entity = check::entity(stack, 2, "the first argument of set")?;
    world.ensure_alive(entity)?;
    let values: SmallVec<[_; MAX_TERMS]> =
        (3..=stack.arg_count()).map(|it| stack.arg(it)).collect();
    fields::set(stack, world, entity, query.fields.as_deref().unwrap_or_default(), &values)
}

fn list(stack: &mut Stack<'_>, world: &mut World) -> Result<Vec<Entity>> {
    let (query, predicates) = receiver(stack)?;
    let candidates: Vec<Entity> = query.candidates(stack, world).collect();
    if predicates.is_none() {
        return Ok(candidates);
    }
    let mut list = Vec::new();
    for entity in candidates {
        if query.matches(stack, world, predicates, entity)? {
            list.push(entity);
        }
    }
    Ok(list)
}

fn first(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (query, predicates) = receiver(stack)?;
    let (only, all) = match predicates {
        None => (query.candidates(stack, world).next(), Roster::default()),
        Some(_) => (None, query.roster(stack, world)?),
    };
    for entity in only.into_iter().chain(all) {
        if query.matches(stack, world, predicates, entity)?
            && let Some(row) = world.row(entity)
        {
            return stack.give_pushed(|stack| query.push_row(stack, world, row));
        }
    }
    give(stack, world, None::<Entity>)
}
