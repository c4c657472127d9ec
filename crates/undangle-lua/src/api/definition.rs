//! `world:component`: defining a component, building its instances, and redefining it in a reload.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use undangle::dynamic::DynamicQuery;
use undangle::{Error, Result, World};

use super::inherit::{self, Field};
use super::instances::{self, ensure_field};
use super::{check, members, tables};
use crate::state::script_components::Definition;
use crate::state::{Anchor, Returns, Stack, Table, Type, Val};

pub(super) fn install(stack: &mut Stack<'_>) {
    members::world_method::<3>(stack, "component", define);
}

/// `world:component(name, defaults, methods)` defines a component, or redefines one after a reload.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let name = check::capitalised(stack, 2, "a component's name")?;
    let (members, defaults, empty) = (stack.table(0, 4), stack.table(0, 4), stack.table(0, 0));
    let given_defaults = check::optional(stack, 3, "the defaults", check::table)?.unwrap_or(empty);
    let given_methods = check::optional(stack, 4, "the methods", check::table)?.unwrap_or(empty);
    let fields = declare_fields(stack, given_defaults, members, defaults)?;
    let default_objects = copy_defaults(stack, defaults);
    let method_names = declare_methods(stack, given_methods, members)?;

    let all = &stack.bindings().script_components;
    let earlier = all.named(name).filter(|earlier| earlier.generation < all.generation.get());
    let (index, assign) = (stack.function_with(&[members.into()], index), stack.function(assign));
    let (component, ended_metatable) = match &earlier {
        Some(earlier) => (earlier.component, earlier.ended_metatable),
        None => {
            let component =
                world.define_component(name, stack.bindings().connection().extension)?;
            // For an instance that has gone, `assign` only raises the error that says where.
            let events = ["__index", "__newindex", "__pairs", "__len"].map(|event| (event, assign));
            (component, anchor_metatable(stack, name, &events))
        }
    };
    let definition = Rc::new(Definition {
        component,
        name: name.to_owned(),
        fields,
        method_names,
        members: stack.anchor(members),
        defaults: stack.anchor(defaults),
        default_objects,
        metatable: anchor_metatable(stack, name, &[("__index", index), ("__newindex", assign)]),
        ended_metatable,
        generation: all.generation.get(),
    });
    register(stack, &definition);

    match (earlier, &mut *all.replaced.borrow_mut()) {
        (Some(earlier), Some(replaced)) => replaced.push([earlier, definition]),
        (Some(earlier), None) => upgrade(stack, world, &earlier, &definition)?,
        (None, _) => {}
    }
    Ok(())
}

fn declare_fields(
    stack: &mut Stack<'_>,
    given: Table<'_>,
    members: Table<'_>,
    defaults: Table<'_>,
) -> Result<Vec<Arc<str>>> {
    let mut names = Vec::new();
    let given = inherit::flatten(stack, given, |_, _, kind| kind != Field::OfClass)?;
    stack.for_each_pair(given, |stack, field, default| {
        names.push(check::text(stack, field, "a field's name")?.into());
        let declared = stack.boolean(true);
        stack.set(members, field, declared);
        if stack.type_of(default) != Type::None {
            stack.set(defaults, field, default);
        }
        Ok(())
    })?;
    names.sort_unstable();
    Ok(names)
}

/// Replaces the tables in the defaults with copies, and returns the addresses of those with metatables.
/// A component or a class is a reference to one thing, and stays.
fn copy_defaults(stack: &mut Stack<'_>, defaults: Table<'_>) -> FxHashSet<usize> {
    let copies = tables::copy_nested(stack, defaults, |stack, key, object| {
        let is_class = inherit::is_class(stack, object) || stack.as_bytes(key) == Some(b"class");
        !is_class && !instances::is_or_was_instance(stack, object)
    });
    let mut objects = FxHashSet::default();
    stack.visit_pairs(copies, |stack, _, copy| {
        if stack.as_table(copy).is_some_and(|copy| stack.metatable(copy).is_some()) {
            objects.insert(stack.address(copy));
        }
    });
    objects
}

fn declare_methods(
    stack: &mut Stack<'_>,
    given: Table<'_>,
    members: Table<'_>,
) -> Result<Vec<Arc<str>>> {
    let mut names = Vec::new();
    let given = inherit::flatten(stack, given, |stack, key, kind| {
        let field = stack.get(members, key);
        kind == Field::Function && stack.is_nil(field)
    })?;
    stack.for_each_pair(given, |stack, key, method| {
        let name = check::text(stack, key, "a method's name")?;
        // A table that is written as a class has this.
        if name == "__index" {
            return Ok(());
        }
        if name.starts_with("__") {
            return Err(Error::invalid(format_args!(
                "a component cannot have the metamethod {name}"
            )));
        }
        check::function(stack, method, &format!("the method {name:?}"))?;
        let field = stack.get(members, key);
        if !stack.is_nil(field) {
            return Err(Error::invalid(format_args!("{name:?} is both a field and a method")));
        }
        names.push(name.into());
        stack.set(members, key, method);
        Ok(())
    })?;
    Ok(names)
}

/// Makes a locked metatable for a component's instances.
fn anchor_metatable(stack: &mut Stack<'_>, name: &str, events: &[(&str, Val<'_>)]) -> Anchor {
    let common = [("__metatable", stack.string(name)), ("__tostring", stack.function(to_string))];
    let metatable = stack.table(0, 6);
    common.iter().chain(events).for_each(|&(event, it)| stack.set_field(metatable, event, it));
    stack.anchor(metatable)
}

/// Finds the definition of the instance whose metamethod is running.
fn own_definition(stack: &mut Stack<'_>) -> Result<Rc<Definition>> {
    let table = check::table(stack, 1, "a component")?;
    Ok(instances::definition_of(stack, table).expect("this is its metamethod"))
}

/// Answers for a key that is not set: a declared field that is nil, a method, or a mistake.
fn index(stack: &mut Stack<'_>, _: &mut World) -> Result<Returns> {
    let (members, key) = (stack.upvalue(), stack.arg(2));
    let member = stack.get(check::table(stack, members, "members")?, key);
    match stack.type_of(member) {
        Type::Function => Ok(stack.give(member)),
        Type::Boolean => Ok(Returns::NOTHING),
        _ => own_definition(stack).and_then(|it| Err(instances::unknown_field(stack, &it, key))),
    }
}

fn assign(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let table = check::table(stack, 1, "a component")?;
    instances::set_checked(stack, world, table, stack.arg(2), stack.arg(3))?;
    Ok(Returns::NOTHING)
}

fn to_string(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = &own_definition(stack)?.name;
    let text = match instances::living(stack, stack.arg(1)) {
        Some(instance) => format!("{name} of {}", world.describe(instance.entity())),
        None => format!("{name} (gone)"),
    };
    members::give(stack, world, text)
}

/// Makes a definition the current one of its component.
fn register(stack: &mut Stack<'_>, definition: &Rc<Definition>) {
    let all = &stack.bindings().script_components;
    for metatable in [definition.metatable, definition.ended_metatable] {
        let metatable = stack.anchored(metatable);
        all.by_metatable.borrow_mut().insert(stack.address(metatable), definition.clone());
    }
    all.by_name.borrow_mut().insert(definition.name.clone(), definition.clone());
    all.definitions.borrow_mut().insert(definition.component, definition.clone());
}

/// Releases a definition that no instance has.
fn unregister(stack: &mut Stack<'_>, old: &Definition) {
    let metatable = stack.anchored(old.metatable);
    stack.bindings().script_components.by_metatable.borrow_mut().remove(&stack.address(metatable));
    [old.members, old.defaults, old.metatable].into_iter().for_each(|it| stack.release(it));
}

/// Lets each component be defined once more. Instances stay as they are until [`end_reload`].
pub(super) fn begin_reload(stack: &Stack<'_>) {
    let all = &stack.bindings().script_components;
    all.generation.update(|generation| generation + 1);
    all.replaced.replace(Some(Vec::new()));
}

pub(super) fn end_reload(stack: &mut Stack<'_>, world: &World, has_succeeded: bool) -> Result<()> {
    for [earlier, later] in stack.bindings().script_components.replaced.take().unwrap_or_default() {
        if has_succeeded {
            upgrade(stack, world, &earlier, &later)?;
        } else {
            register(stack, &earlier);
            unregister(stack, &later);
        }
    }
    Ok(())
}

/// Gives every instance the later version's methods and new fields, and takes the fields it lacks.
fn upgrade(
    stack: &mut Stack<'_>,
    world: &World,
    earlier: &Definition,
    later: &Definition,
) -> Result<()> {
    let all_fields = later.fields.iter().chain(&earlier.fields);
    let changed =
        Vec::from_iter(all_fields.filter(|it| earlier.has_field(it) != later.has_field(it)));
    let instances = DynamicQuery::new().with(later.component);
    let living = instances.entities(world).filter_map(|entity| world.key(entity, later.component));
    let unloaded = stack.bindings().script_components.unloaded.borrow();
    let copies = unloaded.iter().filter(|(_, id)| **id == later.component).map(|(key, _)| *key);
    for key in living.chain(copies) {
        stack.scope(|stack| {
            let instance = stack.anchored_table(Anchor::from_key(key));
            if !unloaded.contains_key(&key) {
                let metatable = stack.anchored_table(later.metatable);
                stack.set_metatable(instance, Some(metatable));
            }
            if changed.is_empty() {
                return Ok(());
            }
            let fresh = build(stack, world, later, &[])?;
            for field in &changed {
                let value = stack.get_field(fresh, field);
                stack.set_field(instance, field, value);
            }
            Ok(())
        })?;
    }
    unregister(stack, earlier);
    Ok(())
}

/// Pushes a new table with the defaults, and each layer of fields over them. It is no instance yet.
pub(super) fn build<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    of: &Definition,
    layers: &[Val<'_>],
) -> Result<Table<'s>> {
    let table = stack.table(0, of.fields.len());
    stack.scope(|stack| {
        let mut holds_tables = false;
        let mut set = |stack: &mut Stack<'_>, key: Val<'_>, value: Val<'_>| {
            holds_tables |= stack.type_of(value) == Type::Table;
            instances::set_field(stack, table, key, value);
        };
        let defaults = stack.anchored_table(of.defaults);
        stack.visit_pairs(defaults, |stack, key, value| set(stack, key, value));
        for &layer in layers {
            let mismatch = || check::mismatch(stack, layer, &of.name, "a table of fields");
            let fields = stack.as_table(layer).ok_or_else(mismatch)?;
            // Another instance says all there is, also where its fields are nil.
            let instance = instances::of_table(stack, world, fields)?;
            if instance.map(instances::component_of) == Some(of.component) {
                stack.clear(table);
            }
            let fields = inherit::flatten(stack, fields, |stack, key, kind| {
                kind == Field::Data || ensure_field(stack, of, key).is_ok()
            })?;
            stack.for_each_pair(fields, |stack, key, value| {
                ensure_field(stack, of, key).map(|()| set(stack, key, value))
            })?;
        }
        if holds_tables {
            let is_default = |address| of.default_objects.contains(&address);
            tables::copy_nested(stack, table, |stack, _, it| is_default(stack.address(it)));
        }
        Ok(table)
    })
}
