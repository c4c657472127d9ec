//! The API's own objects as records: queries, their loops, prefabs, maps, and the parts of Rust values.
//!
//! A record here refers to no other. The one Lua value that such an object may keep is its saver's
//! business.

use std::rc::Rc;

use undangle::dynamic::{ComponentId, Condition, DynamicQuery};
use undangle::reflect::Value;
use undangle::{Entity, Result, World};

use super::fields::Field;
use super::loops::Loop;
#[cfg(feature = "maps")]
use super::maps;
use super::query::{self, Query};
use super::record::{self, Record, damaged};
use super::{changes, prefabs, proxy};
use crate::state::parts::Part;
use crate::state::{Stack, Val};

pub(super) const QUERY: &str = "query";
pub(super) const LOOP: &str = "loop";
pub(super) const PREFAB: &str = "prefab";

/// Describes a value, if it is one of those objects.
pub(super) fn describe(stack: &mut Stack<'_>, world: &World, value: Val<'_>) -> Option<Value> {
    describe_fixed(stack, world, value).or_else(|| describe_changing(stack, world, value)).or_else(
        || Some(record::of([(PREFAB, Value::Bytes(prefabs::bytes(stack, value)?.to_owned()))])),
    )
}

/// Describes a query or a map, which never changes.
pub(super) fn describe_fixed(
    stack: &mut Stack<'_>,
    world: &World,
    value: Val<'_>,
) -> Option<Value> {
    #[cfg(feature = "maps")]
    if let Some(map) = maps::saved::describe(stack, value) {
        return Some(map);
    }
    stack.as_object::<Rc<Query>>(value).map(|query| describe_query(world, &query))
}

/// Describes a loop or a part, which has a state of its own.
pub(super) fn describe_changing(stack: &Stack<'_>, world: &World, value: Val<'_>) -> Option<Value> {
    if let Some(state) = stack.as_object::<Rc<Loop>>(value) {
        return Some(record::of([
            (LOOP, entities(state.rest())),
            (QUERY, describe_query(world, &state.query)),
        ]));
    }
    stack.as_object::<Rc<Part>>(value).map(|part| proxy::saved::describe(world, &part))
}

/// Whether a value is a query or a map that equal code would make again: one that names no entity.
pub(super) fn is_constant(stack: &mut Stack<'_>, value: Val<'_>) -> bool {
    #[cfg(feature = "maps")]
    if maps::saved::describe(stack, value).is_some() {
        return true;
    }
    let names_entity = |it| {
        matches!(
            it,
            Condition::Among(_) | Condition::Linked(_, Some(_)) | Condition::Unlinked(_, Some(_))
        )
    };
    stack
        .as_object::<Rc<Query>>(value)
        .is_some_and(|query| !query.filter.conditions().any(names_entity))
}

/// Pushes the object for a record that is no loop's, if it is of one of these kinds. A part has yet
/// to be [revived](revive).
pub(super) fn rebuild<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    record: Record<'_>,
) -> Option<Result<Val<'s>>> {
    Some(match record.kind() {
        QUERY => rebuild_query(stack, world, record).map(|it| query::push(stack, it)),
        PREFAB => Ok(prefabs::push(stack, record.string(PREFAB).unwrap_or_default())),
        proxy::saved::KIND => Ok(stack.object(proxy::saved::blank())),
        #[cfg(feature = "maps")]
        maps::saved::KIND => maps::saved::rebuild(stack, record),
        _ => return None,
    })
}

pub(super) fn rebuild_loop(
    stack: &mut Stack<'_>,
    world: &World,
    record: Record<'_>,
) -> Result<Rc<Loop>> {
    let query = rebuild_query(stack, world, Record(record.get(QUERY).unwrap_or(&Value::Nil)))?;
    Ok(Loop::new(Rc::new(query), world.roster_of(entities_in(record.list(LOOP)))))
}

/// Gives a loop or a part the state that a record has, once the world is as it was then.
pub(super) fn revive(
    stack: &mut Stack<'_>,
    world: &mut World,
    object: Val<'_>,
    record: Record<'_>,
) {
    if record.kind() != LOOP {
        stack
            .replace_payload(object, proxy::saved::rebuild(&stack.bindings().parts, world, record));
        world.mark_changes();
    } else if let Some(state) = stack.as_object::<Rc<Loop>>(object) {
        stack.replace_payload(
            object,
            Loop::new(state.query.clone(), world.roster_of(entities_in(record.list(LOOP)))),
        );
    }
}

fn entities(entities: impl IntoIterator<Item = Entity>) -> Value {
    Value::List(entities.into_iter().map(Value::Entity).collect())
}

fn entities_in(list: &[Value]) -> impl Iterator<Item = Entity> {
    list.iter().filter_map(|it| if let Value::Entity(entity) = *it { Some(entity) } else { None })
}

fn describe_query(world: &World, query: &Query) -> Value {
    let name = |component| Value::Text(world.component_name(component));
    let link = |kind, relation, target: Option<Entity>| {
        let name = record::text(world.relation_name(relation).unwrap_or_default());
        record::of([(kind, name), ("target", entities(target))])
    };
    let condition = |condition| match condition {
        Condition::With(component) => record::of([("with", name(component))]),
        Condition::Without(component) => record::of([("without", name(component))]),
        Condition::Added(component) => record::of([("added", name(component))]),
        Condition::Changed(component) => record::of([("changed", name(component))]),
        Condition::Linked(relation, target) => link("linked", relation, target),
        Condition::Unlinked(relation, target) => link("unlinked", relation, target),
        Condition::Among(among) => record::of([("among", entities(among))]),
    };
    let fields = query
        .fields
        .as_deref()
        .map(|all| Value::List(all.iter().map(|it| record::text(&it.path)).collect()));
    record::of([
        (QUERY, Value::List(query.terms.iter().copied().map(name).collect())),
        ("conditions", Value::List(query.filter.conditions().map(condition).collect())),
        ("fields", fields.unwrap_or_default()),
        ("has_predicates", Value::Bool(query.has_predicates)),
    ])
}

fn rebuild_query<'r>(stack: &mut Stack<'_>, world: &World, record: Record<'r>) -> Result<Query> {
    let text = |value: &'r Value| {
        if let Value::Text(text) = value { Ok(text) } else { Err(damaged("a query has no name")) }
    };
    let terms = record
        .list(QUERY)
        .iter()
        .map(|name| component(stack, world, text(name)?))
        .collect::<Result<Vec<_>>>()?;
    let field = |path| {
        let path = text(path)?;
        Ok(Field::new(component(stack, world, path.split('.').next().unwrap_or_default())?, path))
    };
    let fields = record.list("fields").iter().map(field).collect::<Result<Rc<[_]>>>()?;
    query::check_terms(world, &terms).and(query::ensure_few(fields.len()))?;

    let mut conditions = record.list("conditions").iter().map(Record);
    let filter =
        conditions.try_fold(DynamicQuery::new(), |filter, it| narrow(stack, world, filter, it))?;
    let fields = matches!(record.get("fields"), Some(Value::List(_))).then_some(fields);
    let has_predicates = record.is("has_predicates");
    let is_bare = fields.is_none()
        && !has_predicates
        && filter.conditions().eq(terms.iter().copied().map(Condition::With));
    Ok(Query { filter, terms, fields, has_predicates, is_bare })
}

fn narrow(
    stack: &mut Stack<'_>,
    world: &World,
    filter: DynamicQuery,
    condition: Record<'_>,
) -> Result<DynamicQuery> {
    let name = condition.text(condition.kind()).unwrap_or_default();
    let target = entities_in(condition.list("target")).next();
    Ok(match condition.kind() {
        "with" => filter.with(component(stack, world, name)?),
        "without" => filter.without(component(stack, world, name)?),
        "added" => filter.added(component(stack, world, name)?),
        "changed" => filter.changed(
            component(stack, world, name).inspect(|&it| changes::watch(stack, world, it))?,
        ),
        "linked" => filter.linked(world.find_relation(name)?, target),
        "unlinked" => filter.unlinked(world.find_relation(name)?, target),
        "among" => filter.among(entities_in(condition.list("among"))),
        _ => return Err(damaged("a query has an unknown condition")),
    })
}

/// Finds a component that these scripts can use.
fn component(stack: &Stack<'_>, world: &World, name: &str) -> Result<ComponentId> {
    let component = world.find_component(name).map_err(|error| error.context("a saved query"))?;
    if world.reflected_type(component).is_none() {
        stack.bindings().script_components.get(world, component)?;
    }
    Ok(component)
}
