//! Query objects: `world:query(...)` and the methods that narrow or read one.
//!
//! A query's predicates are an array attached to its object, where the collector can see them.

use std::rc::Rc;

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, DynamicQuery, Row};
use undangle::{Entity, Error, ErrorKind, Relation, Result, World};

use super::check::{self, ANY, wrong_receiver};
use super::fields::{self, Field};
use super::{components, copy, handles, loops, migration, ties};
use crate::raw::{Anchor, Returns, Stack, Table};

pub(super) const MAX_TERMS: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Query {
    pub(super) filter: DynamicQuery,
    pub(super) terms: Vec<ComponentId>,
    /// What it yields in place of the terms, after `q:fields(...)`.
    pub(super) fields: Option<Rc<[Field]>>,
    pub(super) has_predicates: bool,
    /// Whether it has come straight from `world:query`, and so asks for nothing but its terms.
    pub(super) is_bare: bool,
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Rc<Query>>("query");
    stack.metamethod("__index", |stack: &mut Stack<'_>, _: &mut World, _: Rc<Query>| {
        let (methods, key) = (&stack.bindings().query_methods, stack.arg(2));
        let method =
            methods.get(stack, key).ok_or_else(|| methods.unknown(stack, "query method", key))?;
        Ok(stack.give_anchored(method))
    });
    for event in ["__call", "__pairs"] {
        stack.metamethod(event, |_: &mut Stack<'_>, _: &mut World, _: Rc<Query>| {
            Err(check::invalid("to loop over a query, write `for e, ... in q:each() do`"))
        });
    }
    let methods = &stack.bindings().query_methods;
    methods.method::<ANY>(stack, "with", |stack, world| narrow(stack, world, DynamicQuery::with));
    methods.method::<ANY>(stack, "without", |stack, world| {
        narrow(stack, world, DynamicQuery::without)
    });
    methods
        .method::<2>(stack, "linked", |stack, world| by_link(stack, world, DynamicQuery::linked));
    methods.method::<2>(stack, "unlinked", |stack, world| {
        by_link(stack, world, DynamicQuery::unlinked)
    });
    methods.method::<1>(stack, "where", filter);
    methods.method::<1>(stack, "among", among);
    methods.method::<ANY>(stack, "fields", fields::select);
    methods.method::<ANY>(stack, "set", fields::set);
    methods.method::<0>(stack, "each", loops::each);
    methods.method::<0>(stack, "count", count);
    methods.method::<0>(stack, "first", first);
    methods.method::<0>(stack, "list", list);
}

impl Query {
    /// From the arguments of `world:query` or `world:each`.
    pub(super) fn from_arguments(stack: &mut Stack<'_>, world: &mut World) -> Result<Rc<Self>> {
        migration::ensure_outside(stack)?;
        let terms = named_arguments(stack, world)?;
        if let Some(&twice) =
            terms.iter().enumerate().find_map(|(at, id)| terms[..at].contains(id).then_some(id))
        {
            let reason = format!("the query has {:?} twice", world.component_name(twice));
            return Err(Error::new(ErrorKind::Duplicate, reason));
        }
        let filter = terms.iter().copied().fold(DynamicQuery::new(), DynamicQuery::with);
        Ok(Rc::new(Self { filter, terms, is_bare: true, ..Self::default() }))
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
            match components::known_instance(stack, row, term) {
                Some(known) => stack.anchored(known),
                None => components::push_instance_or_nil(stack, world, row.entity(), term)?,
            };
        }
        Ok(())
    }

    /// Visits the terms of an entity that are scripts' components.
    #[inline(always)]
    pub(super) fn for_each_table(
        &self,
        world: &World,
        entity: Entity,
        mut visit: impl FnMut(Anchor),
    ) {
        let Some(row) = world.row(entity) else { return };
        for &term in &self.terms {
            if let Some(key) = row.key(term) {
                visit(Anchor::from_key(key));
            }
        }
    }

    pub(super) fn yields_tables(&self, world: &World) -> bool {
        self.terms.iter().any(|&term| world.reflected_type(term).is_none())
    }

    /// Whether an entity that was listed earlier matches now. Predicates may change the world.
    pub(super) fn admits(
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
                        row.push(components::push_instance_or_nil(stack, world, entity, term)?);
                    }
                    stack.call(world, predicate, &row).map(|answer| stack.is_truthy(answer))
                })?;
            if !holds {
                return Ok(false);
            }
        }
        Ok(fits(world))
    }

    /// Fills `list` with the matches.
    pub(super) fn list_into(
        &self,
        stack: &mut Stack<'_>,
        world: &mut World,
        predicates: Option<Table<'_>>,
        list: &mut Vec<Entity>,
    ) -> Result<()> {
        self.filter.entities(world).for_each(|entity| list.push(entity));
        if predicates.is_some() {
            let mut kept = 0;
            for position in 0..list.len() {
                if self.admits(stack, world, predicates, list[position])? {
                    list.swap(kept, position);
                    kept += 1;
                }
            }
            list.truncate(kept);
        }
        Ok(())
    }
}

/// The components named by the arguments after the receiver.
fn named_arguments(stack: &mut Stack<'_>, world: &mut World) -> Result<Vec<ComponentId>> {
    ensure_few_terms(stack)?;
    (2..=stack.arg_count()).map(|at| components::named(stack, world, stack.arg(at))).collect()
}

pub(super) fn ensure_few_terms(stack: &Stack<'_>) -> Result<()> {
    match stack.arg_count() - 1 <= MAX_TERMS {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Limit,
            format_args!("a query takes at most {MAX_TERMS} terms"),
        )),
    }
}

/// The query that a method was called on, and its predicates.
pub(super) fn receiver<'s>(stack: &mut Stack<'s>) -> Result<(Rc<Query>, Option<Table<'s>>)> {
    migration::ensure_outside(stack)?;
    let object = stack.arg(1);
    let query: Rc<Query> =
        stack.as_object(object).ok_or_else(|| wrong_receiver(stack, "a query"))?;
    let predicates = query.has_predicates.then(|| stack.attached(object));
    Ok((query, predicates.and_then(|predicates| stack.as_table(predicates))))
}

pub(super) fn give_query(
    stack: &mut Stack<'_>,
    query: Query,
    predicates: Option<Table<'_>>,
) -> Returns {
    stack.add_pressure(query.filter.heap_size());
    let object = stack.object(Rc::new(Query { is_bare: false, ..query }));
    if let Some(predicates) = predicates {
        stack.attach(object, predicates);
    }
    stack.give(object)
}

/// `world:query(...)`
pub(super) fn new(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let query = Query::from_arguments(stack, world)?;
    let object = stack.object(query);
    Ok(stack.give(object))
}

fn narrow(
    stack: &mut Stack<'_>,
    world: &mut World,
    by: fn(DynamicQuery, ComponentId) -> DynamicQuery,
) -> Result<Returns> {
    let (query, predicates) = receiver(stack)?;
    let mut query = Rc::unwrap_or_clone(query);
    query.filter = named_arguments(stack, world)?.into_iter().fold(query.filter, by);
    Ok(give_query(stack, query, predicates))
}

fn by_link(
    stack: &mut Stack<'_>,
    world: &mut World,
    by: fn(DynamicQuery, Relation, Option<Entity>) -> DynamicQuery,
) -> Result<Returns> {
    let (query, predicates) = receiver(stack)?;
    let relation = ties::relation_argument(stack, world)?;
    // A target that is given but nil is more likely a slip than a wish for any target.
    let target =
        (stack.arg_count() > 2).then(|| check::entity(stack, stack.arg(3), "a link's target"));
    let mut query = Rc::unwrap_or_clone(query);
    query.filter = by(query.filter, relation, target.transpose()?);
    Ok(give_query(stack, query, predicates))
}

fn filter(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (query, earlier) = receiver(stack)?;
    let predicate = check::function(stack, stack.arg(2), "a predicate")?;
    let predicates = stack.table(1, 0);
    if let Some(earlier) = earlier {
        copy::copy_fields(stack, earlier, predicates);
    }
    stack.set_element(predicates, stack.len(predicates) + 1, predicate);
    let query = Query { has_predicates: true, ..Rc::unwrap_or_clone(query) };
    Ok(give_query(stack, query, Some(predicates)))
}

fn among(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (query, predicates) = receiver(stack)?;
    let given = stack.arg(2);
    let entities: Vec<Entity> = match stack.as_table(given) {
        Some(array) => check::elements(stack, array, |stack, element| {
            check::entity(stack, element, "each element for among")
        })?,
        // A Rust component's list of entities.
        None => super::convert::to_value(stack, world, given)
            .and_then(undangle::reflect::Value::into_serde)
            .map_err(|_| {
                check::mismatch(stack, given, "the argument of among", "an array of entities")
            })?,
    };
    let mut query = Rc::unwrap_or_clone(query);
    query.filter = query.filter.among(entities);
    Ok(give_query(stack, query, predicates))
}

fn matches(stack: &mut Stack<'_>, world: &mut World) -> Result<Vec<Entity>> {
    let (query, predicates) = receiver(stack)?;
    let mut list = Vec::new();
    query.list_into(stack, world, predicates, &mut list).map(|()| list)
}

fn count(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let count = match receiver(stack)? {
        (query, None) => query.filter.entities(world).count(),
        _ => matches(stack, world)?.len(),
    };
    let count = stack.integer(count as i64);
    Ok(stack.give(count))
}

fn list(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entities = matches(stack, world)?;
    Ok(handles::give_handles(stack, world, entities))
}

fn first(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (query, predicates) = receiver(stack)?;
    let needed = if predicates.is_some() { usize::MAX } else { 1 };
    for entity in query.filter.entities(world).take(needed).collect::<SmallVec<[_; 1]>>() {
        if query.admits(stack, world, predicates, entity)?
            && let Some(row) = world.row(entity)
        {
            return stack.give_pushed(|stack| query.push_row(stack, world, row));
        }
    }
    let nil = stack.nil();
    Ok(stack.give(nil))
}
