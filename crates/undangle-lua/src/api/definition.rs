//! What `world:component` says about a component, and what a reload does to that.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use undangle::dynamic::{ComponentId, DynamicQuery};
use undangle::{Error, Result, World};

use super::check::{self, invalid};
use super::inherit::Field;
use super::names::unknown_key;
use super::{copy, inherit, script_component};
use crate::raw::{Anchor, Returns, Stack, Table, Type, Val};

pub(crate) struct Definition {
    pub(super) component: ComponentId,
    pub(crate) name: String,
    /// Sorted.
    pub(crate) fields: Vec<Arc<str>>,
    pub(crate) method_names: Vec<Arc<str>>,
    /// Maps a field's name to `true`, and a method's to the function.
    members: Anchor,
    /// The defaults that are not nil.
    pub(crate) defaults: Anchor,
    /// The addresses of the tables with metatables that lie in the defaults. No script has those.
    default_objects: FxHashSet<usize>,
    pub(super) metatable: Anchor,
    /// Shared with its earlier versions.
    pub(super) ended_metatable: Anchor,
    /// How many reloads had begun before it. After another it may be defined again.
    generation: u64,
}

/// `world:component(name, defaults, methods)`
pub(super) fn define(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let name = check::capitalised(stack, stack.arg(2), "a component's name")?;
    let given_defaults = check::optional(stack, stack.arg(3), "the defaults", check::table)?;
    let given_methods = check::optional(stack, stack.arg(4), "the methods", check::table)?;
    let (members, defaults) = (stack.table(0, 4), stack.table(0, 4));
    let fields = given_defaults.map(|given| declare_fields(stack, given, members, defaults));
    let fields = fields.transpose()?.unwrap_or_default();
    let default_objects = copy_defaults(stack, defaults);
    let method_names = given_methods.map(|given| declare_methods(stack, given, members));
    let method_names = method_names.transpose()?.unwrap_or_default();

    let all = &stack.bindings().script_components;
    let earlier = all.named(name).filter(|earlier| earlier.generation < all.generation.get());
    let component = match &earlier {
        Some(earlier) => earlier.component,
        None => world.define_component(name, stack.bindings().extension())?,
    };
    let metatable = script_component::living_metatable(stack, name, members);
    let ended_metatable =
        earlier.as_ref().map(|earlier| earlier.ended_metatable).unwrap_or_else(|| {
            let metatable = script_component::ended_metatable(stack, name);
            stack.anchor(metatable)
        });
    let definition = Rc::new(Definition {
        component,
        name: name.to_owned(),
        fields,
        method_names,
        members: stack.anchor(members),
        defaults: stack.anchor(defaults),
        default_objects,
        metatable: stack.anchor(metatable),
        ended_metatable,
        generation: all.generation.get(),
    });
    script_component::register(stack, &definition);

    if let Some(earlier) = earlier {
        let mut replaced = all.replaced.borrow_mut();
        match &mut *replaced {
            Some(replaced) => replaced.push((earlier, definition)),
            None => upgrade(stack, world, &earlier, &definition)?,
        }
    }
    Ok(Returns::NOTHING)
}

fn declare_fields(
    stack: &mut Stack<'_>,
    given: Table<'_>,
    members: Table<'_>,
    defaults: Table<'_>,
) -> Result<Vec<Arc<str>>> {
    let (mut names, given) =
        (Vec::new(), inherit::flatten(stack, given, |_, _, kind| kind != Field::OfClass)?);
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
    let copies = copy::deepen(stack, defaults, |stack, key, object| {
        let is_class = inherit::is_class(stack, object) || stack.as_bytes(key) == Some(b"class");
        !is_class && !script_component::is_or_was_instance(stack, object)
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
            return Err(invalid(format_args!("a component cannot have the metamethod {name}")));
        }
        check::function(stack, method, &format!("the method {name:?}"))?;
        let field = stack.get(members, key);
        if !stack.is_nil(field) {
            return Err(invalid(format_args!("{name:?} is both a field and a method")));
        }
        names.push(name.into());
        stack.set(members, key, method);
        Ok(())
    })?;
    Ok(names)
}

/// Lets each component be defined once more. Instances stay as they are until [`end_reload`].
pub(super) fn begin_reload(stack: &Stack<'_>) {
    let all = &stack.bindings().script_components;
    all.generation.update(|generation| generation + 1);
    all.replaced.replace(Some(Vec::new()));
}

pub(super) fn end_reload(stack: &mut Stack<'_>, world: &World, has_succeeded: bool) -> Result<()> {
    for (earlier, later) in stack.bindings().script_components.replaced.take().unwrap_or_default() {
        if has_succeeded {
            upgrade(stack, world, &earlier, &later)?;
        } else {
            script_component::register(stack, &earlier);
            later.retire(stack);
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
    let only_in = |a: &Definition, b: &Definition| -> Vec<Arc<str>> {
        a.fields.iter().filter(|field| !b.has_field(field)).cloned().collect()
    };
    let changed = [only_in(later, earlier), only_in(earlier, later)].concat();
    let instances = DynamicQuery::new().with(later.component);
    let living = instances.entities(world).filter_map(|entity| world.key(entity, later.component));
    let shelved = stack.bindings().script_components.shelved.borrow();
    let of_unloaded =
        shelved.iter().filter(|(_, component)| **component == later.component).map(|(key, _)| *key);
    for key in living.chain(of_unloaded) {
        stack.scope(|stack| {
            let instance = stack.anchored_table(Anchor::from_key(key));
            if !shelved.contains_key(&key) {
                let metatable = stack.anchored_table(later.metatable);
                stack.set_metatable(instance, Some(metatable));
            }
            if changed.is_empty() {
                return Ok(());
            }
            let fresh = later.build(stack, world, &[])?;
            for field in &changed {
                let value = stack.get_field(fresh, field);
                stack.set_field(instance, field, value);
            }
            Ok(())
        })?;
    }
    earlier.retire(stack);
    Ok(())
}

impl Definition {
    pub(super) fn has_field(&self, name: &str) -> bool {
        self.fields.binary_search_by(|field| (**field).cmp(name)).is_ok()
    }

    /// For a version that no instance has.
    fn retire(&self, stack: &mut Stack<'_>) {
        script_component::unregister(stack, self.metatable);
        [self.members, self.defaults, self.metatable].into_iter().for_each(|it| stack.release(it));
    }

    pub(super) fn ensure_field(&self, stack: &mut Stack<'_>, key: Val<'_>) -> Result<()> {
        stack.scope(|stack| {
            let members = stack.anchored_table(self.members);
            let member = stack.get(members, key);
            match stack.type_of(member) {
                Type::Boolean => Ok(()),
                Type::Function => Err(invalid(format_args!(
                    "{:?} is a method of {}, not a field",
                    check::text(stack, key, "a method's name")?,
                    self.name
                ))),
                _ => Err(self.unknown_field(stack, key)),
            }
        })
    }

    #[cold]
    pub(super) fn unknown_field(&self, stack: &mut Stack<'_>, key: Val<'_>) -> Error {
        unknown_key(
            stack,
            &format!("{} field", self.name),
            key,
            self.fields.iter().chain(&self.method_names),
        )
    }

    /// A new table with the defaults, and each layer of fields over them. It is no instance yet.
    pub(super) fn build<'s>(
        &self,
        stack: &mut Stack<'s>,
        world: &World,
        layers: &[Val<'_>],
    ) -> Result<Table<'s>> {
        let table = stack.table(0, self.fields.len());
        stack.scope(|stack| {
            let mut holds_tables = false;
            let mut set = |stack: &mut Stack<'_>, key: Val<'_>, value: Val<'_>| {
                holds_tables |= stack.type_of(value) == Type::Table;
                script_component::set_field(stack, table, key, value);
            };
            let defaults = stack.anchored_table(self.defaults);
            stack.for_each_pair(defaults, |stack, key, value| {
                set(stack, key, value);
                Ok(())
            })?;
            for &layer in layers {
                let Some(fields) = stack.as_table(layer) else {
                    return Err(check::mismatch(stack, layer, &self.name, "a table of fields"));
                };
                // Another instance says all there is, also where its fields are nil.
                if script_component::instance_of(stack, world, fields)?
                    .is_some_and(|it| it.component == self.component)
                {
                    stack.clear(table);
                }
                let fields = inherit::flatten(stack, fields, |stack, key, kind| {
                    kind == Field::Data || self.ensure_field(stack, key).is_ok()
                })?;
                stack.for_each_pair(fields, |stack, key, value| {
                    self.ensure_field(stack, key).map(|()| set(stack, key, value))
                })?;
            }
            if holds_tables {
                copy::deepen(stack, table, |stack, _, it| {
                    self.default_objects.contains(&stack.address(it))
                });
            }
            Ok(())
        })?;
        Ok(table)
    }
}
