//! `world:component`: defining a component, and building its instances.
//!
//! A definition is a table: the set of the `fields`, the `defaults`, the set of the `objects` in
//! those that each instance gets a copy of, the `metamethods`, and the `methods`. The last is the
//! script's own table, so it may be a class that is still growing.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use undangle::{Error, Result, World};

use super::inherit::{self, Field};
use super::instances::{self, ensure_field};
use super::{builtins, check, members, registry, tables, transient};
use crate::state::script_components::{Definition, Tables};
use crate::state::{Anchor, COMPONENTS, Returns, Stack, Table, Type, Val};

/// The metamethods that instances take from their table of methods.
const METAMETHODS: [&str; 24] = [
    "__add",
    "__band",
    "__bnot",
    "__bor",
    "__bxor",
    "__call",
    "__close",
    "__concat",
    "__div",
    "__eq",
    "__idiv",
    "__le",
    "__len",
    "__lt",
    "__mod",
    "__mul",
    "__name",
    "__pairs",
    "__pow",
    "__shl",
    "__shr",
    "__sub",
    "__tostring",
    "__unm",
];

pub(super) fn install(stack: &mut Stack<'_>) {
    members::world_method::<3>(stack, "component", define);
}

/// `world:component(name, defaults, methods)` defines a component.
fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
    let name = check::capitalised(stack, 2, "a component's name")?;
    let (fields, defaults, empty) = (stack.table(0, 4), stack.table(0, 4), stack.table(0, 0));
    let given = check::optional(stack, 3, "the defaults", check::table)?.unwrap_or(empty);
    let methods = check::optional(stack, 4, "the methods", check::table)?;
    declare_fields(stack, given, fields, defaults)?;
    if let Some(methods) = methods {
        check_methods(stack, methods, fields)?;
    }
    if registry::has(stack, COMPONENTS, name)
        && stack.bindings().script_components.named(name).is_some()
    {
        // The world words this refusal.
        world.define_component(name, stack.bindings().connection().extension)?;
    }

    let (definition, objects) = (stack.table(0, 4), copy_defaults(stack, defaults));
    for (key, part) in [
        ("fields", Some(fields)),
        ("defaults", Some(defaults)),
        ("objects", Some(objects)),
        ("methods", methods),
    ] {
        if let Some(part) = part {
            stack.set_field(definition, key, part);
        }
    }
    let known = declare(stack, world, name)?;
    copy_metamethods(stack, definition);
    adopt(stack, &known, definition);
    registry::set(stack, world, COMPONENTS, name, definition);
    Ok(())
}

fn declare_fields(
    stack: &mut Stack<'_>,
    given: Table<'_>,
    fields: Table<'_>,
    defaults: Table<'_>,
) -> Result<()> {
    let given = inherit::flatten(stack, given, |_, _, kind| kind != Field::OfClass)?;
    stack.for_each_pair(given, |stack, field, default| {
        check::text(stack, field, "a field's name")?;
        let declared = stack.boolean(true);
        stack.set(fields, field, declared);
        if stack.type_of(default) != Type::None {
            stack.set(defaults, field, default);
        }
        Ok(())
    })
}

/// Whether a table is a class, a transient or a library, of which a copy would be of no use.
fn has_identity(stack: &mut Stack<'_>, table: Table<'_>) -> bool {
    inherit::is_class(stack, table)
        || transient::is(stack, table)
        || builtins::is_library(stack, table)
}

/// Replaces the tables in the defaults with copies, and pushes the set of those with metatables.
/// A component or a class is a reference to one thing, and stays.
fn copy_defaults<'s>(stack: &mut Stack<'s>, defaults: Table<'_>) -> Table<'s> {
    let copies = tables::copy_nested(stack, defaults, |stack, key, table| {
        let is_object = stack.metatable(table).is_some();
        let names_class = stack.as_bytes(key) == Some(b"class");
        let is_shared = is_object && (names_class || instances::is_or_was_instance(stack, table));
        !is_shared && !has_identity(stack, table)
    });
    let (objects, yes) = (stack.table(0, 0), stack.boolean(true));
    stack.visit_pairs(copies, |stack, _, copy| {
        if stack.as_table(copy).is_some_and(|copy| stack.metatable(copy).is_some()) {
            stack.set(objects, copy, yes);
        }
    });
    objects
}

/// Fails for what in a table of methods could never take effect.
fn check_methods(stack: &mut Stack<'_>, methods: Table<'_>, fields: Table<'_>) -> Result<()> {
    if let Some(name) =
        ["__gc", "__mode", "__newindex"].iter().find(|name| tables::has_field(stack, methods, name))
    {
        return Err(Error::invalid(format_args!("a component cannot have the metamethod {name}")));
    }
    let names = tables::field_names(stack, fields);
    let is_method = |name: &String| {
        let member = stack.get_field(methods, name);
        stack.type_of(member) == Type::Function
    };
    match names.into_iter().find(is_method) {
        Some(name) => Err(Error::invalid(format_args!("{name:?} is both a field and a method"))),
        None => Ok(()),
    }
}

/// Returns the component of that name, which it first gives to the world if these scripts have not yet.
pub(super) fn declare(
    stack: &mut Stack<'_>,
    world: &mut World,
    name: &str,
) -> Result<Rc<Definition>> {
    if let Some(known) = stack.bindings().script_components.named(name) {
        return Ok(known);
    }
    let component = world.define_component(name, stack.bindings().connection().extension)?;
    let (members, defaults) = (stack.table(0, 4), stack.table(0, 0));
    let (index, assign) = (stack.function_with(&[members.into()], index), stack.function(assign));
    let tables = Tables {
        members: stack.anchor(members),
        defaults: stack.anchor(defaults),
        metatable: anchor_metatable(stack, name, &[("__index", index), ("__newindex", assign)]),
        // For an instance that has gone, `assign` only raises the error that says where.
        ended_metatable: anchor_metatable(
            stack,
            name,
            &["__index", "__newindex", "__pairs", "__len"].map(|it| (it, assign)),
        ),
    };
    Ok(register(
        stack,
        Definition {
            component,
            name: name.to_owned(),
            fields: None,
            default_objects: FxHashSet::default(),
            tables,
        },
    ))
}

/// Has each component follow its definition as that is now. One that has lost it keeps the last,
/// for its instances.
pub(super) fn follow_registry(stack: &mut Stack<'_>) {
    let all = stack.anchored_table(COMPONENTS);
    tables::visit_fields(stack, all, |stack, name, definition| {
        if let Some((known, definition)) =
            stack.bindings().script_components.named(name).zip(stack.as_table(definition))
        {
            adopt(stack, &known, definition);
        }
    });
}

/// Has a component follow a definition, of which a save may have made anything.
fn adopt(stack: &mut Stack<'_>, known: &Definition, definition: Table<'_>) {
    let [fields, defaults, objects, methods, metamethods] =
        ["fields", "defaults", "objects", "methods", "metamethods"]
            .map(|key| tables::inner(stack, definition, key).unwrap_or_else(|| stack.table(0, 0)));
    let mut fields: Vec<Arc<str>> =
        tables::field_names(stack, fields).into_iter().map(Arc::from).collect();
    fields.sort_unstable();
    let mut default_objects = FxHashSet::default();
    stack
        .visit_pairs(objects, |stack, object, _| _ = default_objects.insert(stack.address(object)));

    let (members, declared) = (stack.anchored_table(known.tables.members), stack.boolean(true));
    stack.clear(members);
    stack.set_element(members, 1, methods);
    fields.iter().for_each(|field| stack.set_field(members, field, declared));
    stack.set_anchor(known.tables.defaults, defaults);
    set_metamethods(stack, metamethods, known.tables.metatable);
    register(
        stack,
        Definition { name: known.name.clone(), fields: Some(fields), default_objects, ..*known },
    );
}

fn set_metamethods(stack: &mut Stack<'_>, metamethods: Table<'_>, metatable: Anchor) {
    let metatable = stack.anchored_table(metatable);
    for event in METAMETHODS {
        stack.scope(|stack| {
            let own = stack.get_field(metamethods, event);
            let method = if event == "__tostring" && stack.is_nil(own) {
                stack.function(to_string)
            } else {
                own
            };
            stack.set_field(metatable, event, method);
        });
    }
}

/// Gives each component the metamethods that its class has by now, at the end of a top level or a
/// module. Lua looks those up in the metatable itself, so they cannot follow the class as methods
/// do.
pub(super) fn renew_metamethods(stack: &mut Stack<'_>) {
    let all = stack.anchored_table(COMPONENTS);
    stack.visit_pairs(all, |stack, _, definition| {
        if let Some(it) = stack.as_table(definition) {
            copy_metamethods(stack, it);
        }
    });
    follow_registry(stack);
}

fn copy_metamethods(stack: &mut Stack<'_>, definition: Table<'_>) {
    let Some(methods) = tables::inner(stack, definition, "methods") else { return };
    let copies =
        tables::inner(stack, definition, "metamethods").unwrap_or_else(|| stack.table(0, 0));
    stack.set_field(definition, "metamethods", copies);
    for event in METAMETHODS {
        stack.scope(|stack| {
            let method = inherit::field(stack, methods, event);
            stack.set_field(copies, event, method);
        });
    }
}

/// Makes a locked metatable for a component's instances.
fn anchor_metatable(stack: &mut Stack<'_>, name: &str, events: &[(&str, Val<'_>)]) -> Anchor {
    let common = [("__metatable", stack.string(name)), ("__tostring", stack.function(to_string))];
    let metatable = stack.table(0, 6);
    common.iter().chain(events).for_each(|&(event, it)| stack.set_field(metatable, event, it));
    stack.anchor(metatable)
}

/// Makes a definition the current one of its component.
fn register(stack: &mut Stack<'_>, definition: Definition) -> Rc<Definition> {
    let (all, definition) = (&stack.bindings().script_components, Rc::new(definition));
    for metatable in [definition.tables.metatable, definition.tables.ended_metatable] {
        let metatable = stack.anchored(metatable);
        all.by_metatable.borrow_mut().insert(stack.address(metatable), definition.clone());
    }
    all.by_name.borrow_mut().insert(definition.name.clone(), definition.clone());
    all.definitions.borrow_mut().insert(definition.component, definition.clone());
    definition
}

/// Finds the definition of the instance whose metamethod is running.
fn own_definition(stack: &mut Stack<'_>) -> Result<Rc<Definition>> {
    let table = check::table(stack, 1, "a component")?;
    Ok(instances::definition_of(stack, table).expect("this is its metamethod"))
}

/// Answers for a key that is not set: a declared field that is nil, a member of its class, or a mistake.
fn index(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (members, key) = (stack.upvalue(), stack.arg(2));
    let members = check::table(stack, members, "members")?;
    let (field, methods) = (stack.get(members, key), stack.get_element(members, 1));
    if stack.type_of(field) == Type::Boolean {
        return Ok(Returns::NOTHING);
    }
    match stack
        .as_table(methods)
        .map(|methods| inherit::index(stack, world, methods, key))
        .transpose()?
    {
        Some(member) if !stack.is_nil(member) => Ok(stack.give(member)),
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

/// Pushes a new table with the defaults, and each layer of fields over them. It is no instance yet.
pub(super) fn build<'s>(
    stack: &mut Stack<'s>,
    world: &World,
    of: &Definition,
    layers: &[Val<'_>],
) -> Result<Table<'s>> {
    let table = stack.table(0, of.field_names().len());
    stack.scope(|stack| {
        let mut holds_tables = false;
        let mut set = |stack: &mut Stack<'_>, key: Val<'_>, value: Val<'_>| {
            holds_tables |= stack.type_of(value) == Type::Table;
            instances::set_field(stack, table, key, value);
        };
        let defaults = stack.anchored_table(of.tables.defaults);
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
            tables::copy_nested(stack, table, |stack, _, it| match stack.metatable(it) {
                Some(_) => is_default(stack.address(it)),
                None => !has_identity(stack, it),
            });
        }
        Ok(table)
    })
}
