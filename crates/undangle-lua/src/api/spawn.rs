//! Building components from tables of fields: `world:spawn`, `e:recreate` and `e:add`.

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, DynamicBundle};
use undangle::reflect::{ReflectedType, Value};
use undangle::{Entity, Error, ErrorKind, Reflect, Result, World};

use super::members::{entity_method, world_method};
use super::{check, components, convert, definition, handles, inherit, tables};
use crate::state::{Anchor, Returns, Stack, Table, Type, Val};

/// The keys of a spawn table that are not components.
const SETTINGS: [&str; 4] = ["level", "name", "parent", "uid"];

pub(super) fn install(stack: &mut Stack<'_>) {
    world_method::<2>(stack, "spawn", spawn);
    entity_method::<2>(stack, "recreate", recreate);
}

/// Components that are built but not in the world yet.
#[derive(Default)]
struct BundleBuilder {
    bundle: DynamicBundle,
    tables: SmallVec<[Anchor; 8]>,
}

impl BundleBuilder {
    /// Builds a component from `layers`: tables of fields, each going over the one before.
    #[inline(always)]
    fn add(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        component: ComponentId,
        layers: &[Val<'_>],
    ) -> Result<()> {
        if let Some(ty) = world.reflected_type(component) {
            self.bundle.add_value(component, build_rust(stack, world, component, ty, layers)?);
        } else {
            let definition = stack.bindings().script_components.get(world, component)?;
            let table = definition::build(stack, world, &definition, layers)?;
            let anchor = stack.anchor(table);
            self.tables.push(anchor);
            self.bundle.add_key(stack.bindings().connection().extension, component, anchor.key());
        }
        Ok(())
    }

    /// Applies one of the [`SETTINGS`], or returns false if `key` is none of them.
    #[inline(never)]
    fn set(&mut self, stack: &mut Stack<'_>, key: Val<'_>, value: Val<'_>) -> Result<bool> {
        if stack.type_of(value) == Type::None {
            return Ok(SETTINGS.iter().any(|it| stack.as_bytes(key) == Some(it.as_bytes())));
        }
        match stack.as_bytes(key) {
            Some(b"level") => self.bundle.set_level(check::text(stack, value, "a level's name")?),
            Some(b"name") => self.bundle.set_name(check::text(stack, value, "a name")?),
            Some(b"parent") => self.bundle.set_parent(check::entity(stack, value, "a parent")?),
            Some(b"uid") => self.bundle.set_uid(check::text(stack, value, "a uid")?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Fills a builder and gives it to the world, or lets go of all of it.
    #[inline(always)]
    fn submit<'s, R>(
        stack: &mut Stack<'s>,
        world: &mut World,
        fill: impl FnOnce(&mut Stack<'_>, &mut World, &mut Self) -> Result<()>,
        give: impl FnOnce(&mut Stack<'s>, &mut World, DynamicBundle) -> Result<R>,
    ) -> Result<R> {
        let mut builder = Self::default();
        let filled = fill(stack, world, &mut builder);
        let result = filled.and_then(|()| give(stack, world, builder.bundle));
        result.inspect_err(|_| builder.tables.iter().for_each(|&table| stack.release(table)))
    }
}

#[inline(always)]
fn build_rust(
    stack: &mut Stack<'_>,
    world: &World,
    component: ComponentId,
    ty: &ReflectedType,
    layers: &[Val<'_>],
) -> Result<Box<dyn Reflect>> {
    if let Some(mut value) = ty.blank_struct()
        && layers.iter().all(|&layer| set_plain_fields(stack, world, &mut *value, layer))
    {
        return Ok(value);
    }
    build_from_copies(stack, world, component, ty, layers)
}

#[inline(never)]
fn build_from_copies(
    stack: &mut Stack<'_>,
    world: &World,
    component: ComponentId,
    ty: &ReflectedType,
    layers: &[Val<'_>],
) -> Result<Box<dyn Reflect>> {
    let mut merged = Value::List(Vec::new());
    for &layer in layers {
        let value = match convert::to_value(stack, world, layer) {
            Ok(Value::Ref(source)) if world.component_of_reference(source) == Some(component) => {
                Value::copy_of(world.reflect(source)?)
            }
            other => other,
        };
        merged = ty.merge(merged, value.map_err(|error| error.in_field(ty.name()))?);
    }
    ty.build(merged)
}

/// Sets fields in place, which is the common case. Returns false for fields that nest, and for any
/// mistake: the general path deals with those.
#[inline(always)]
fn set_plain_fields(
    stack: &mut Stack<'_>,
    world: &World,
    target: &mut dyn Reflect,
    layer: Val<'_>,
) -> bool {
    let Some(fields) = stack.as_table(layer).filter(|&it| stack.metatable(it).is_none()) else {
        return false;
    };
    let are_set = stack.all_named_numbers(fields, |name, number| {
        target.try_field_mut(name).is_some_and(|field| field.try_set_number(number))
    });
    are_set || set_mixed_fields(stack, world, target, fields)
}

#[inline(never)]
fn set_mixed_fields(
    stack: &mut Stack<'_>,
    world: &World,
    target: &mut dyn Reflect,
    fields: Table<'_>,
) -> bool {
    let mut are_set = true;
    stack.visit_pairs(fields, |stack, name, value| {
        let is_plain = matches!(stack.type_of(value), Type::Number | Type::Boolean | Type::String)
            || stack.as_object::<Entity>(value).is_some();
        let field = stack.as_bytes(name).and_then(|name| target.try_field_mut(name));
        are_set &= is_plain
            && field.is_some_and(|field| {
                convert::to_value(stack, world, value).and_then(|value| field.set(value)).is_ok()
            });
    });
    are_set
}

/// `world:spawn(template, overrides)`
fn spawn(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    stack.ensure_room_in(world)?;
    submit_arguments(stack, world, |stack, world, bundle| {
        if !stack.is_result_wanted() {
            return world.spawn_dynamic(bundle).map(|_| Returns::NOTHING);
        }
        let handle = match bundle.uid() {
            Some(_) => world.spawn_dynamic(bundle).map(|it| handles::push_handle(stack, world, it)),
            None => handles::push_spawned(stack, world, |world| world.spawn_dynamic(bundle)),
        };
        Ok(stack.give(handle?))
    })
    .map_err(|error| with_given_uid(stack, error))
}

/// Adds the uid as it was written to an error, since the world knows only the UUID that it became.
#[cold]
fn with_given_uid(stack: &mut Stack<'_>, error: Error) -> Error {
    for table in [3, 2].map(|position| stack.as_table(stack.arg(position))).into_iter().flatten() {
        let uid = inherit::field(stack, table, "uid");
        if let Some(uid) = stack.as_bytes(uid).filter(|_| error.kind() == ErrorKind::Duplicate) {
            return error.context(format_args!("uid {:?}", String::from_utf8_lossy(uid)));
        }
    }
    error
}

/// `e:recreate(template, overrides)`
fn recreate(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (entity, site) = (check::living_receiver(stack, world)?, stack.site());
    submit_arguments(stack, world, |_, world, it| world.recreate_dynamic(entity, it, site))?;
    Ok(stack.give(stack.arg(1)))
}

/// Makes a bundle of the template and the overrides that follow the receiver.
fn submit_arguments<'s, R>(
    stack: &mut Stack<'s>,
    world: &mut World,
    give: impl FnOnce(&mut Stack<'s>, &mut World, DynamicBundle) -> Result<R>,
) -> Result<R> {
    let mut tables = SmallVec::<[Table<'_>; 2]>::new();
    for (position, role) in [(2, "the components to spawn"), (3, "the overrides")] {
        tables.extend(inherit::argument(stack, position, role)?);
    }

    let fill = |stack: &mut Stack<'_>, world: &mut World, builder: &mut BundleBuilder| {
        (0..tables.len()).try_for_each(|first| add_keys(stack, world, builder, &tables, first))
    };
    BundleBuilder::submit(stack, world, fill, give)
}

/// Adds the components and settings that `tables[first]` is the first to mention.
fn add_keys(
    stack: &mut Stack<'_>,
    world: &mut World,
    builder: &mut BundleBuilder,
    tables: &[Table<'_>],
    first: usize,
) -> Result<()> {
    stack.for_each_pair(tables[first], |stack, key, value| {
        let (mut layers, mut count) = ([value; 2], 1);
        if let [template, overrides] = *tables {
            let other = stack.get(if first == 0 { overrides } else { template }, key);
            match stack.is_nil(other) {
                true => {}
                false if first == 0 => (layers[1], count) = (other, 2),
                false => return Ok(()),
            }
        }
        let component = match stack.bindings().component_names.get_recent(stack, key) {
            Some(component) => component,
            // A template that others inherit from may be their metatable.
            None if stack.as_bytes(key) == Some(b"__index") => return Ok(()),
            None if builder.set(stack, key, layers[count - 1])? => return Ok(()),
            None => components::named(stack, world, key)
                .map_err(|error| explain_unknown(stack, key, error))?,
        };
        builder.add(stack, world, component, &layers[..count])
    })
}

#[cold]
fn explain_unknown(stack: &mut Stack<'_>, key: Val<'_>, as_component: Error) -> Error {
    match check::text(stack, key, "a key of a spawn table") {
        Ok(name) if check::is_capitalised(name) => as_component,
        Ok(_) if as_component.reason().contains("did you mean") => as_component,
        Ok(name) => Error::unknown_name("spawn key", name, SETTINGS),
        Err(no_name) => no_name,
    }
}

/// Adds a component, as `e:add(name, fields)` does. An instance that is there stays, with its
/// fields set anew.
pub(crate) fn add_component(
    stack: &mut Stack<'_>,
    world: &mut World,
    entity: Entity,
    component: ComponentId,
    fields: Val<'_>,
) -> Result<()> {
    let layers: &[Val<'_>] = if check::is_nil_or_none(stack, fields) { &[] } else { &[fields] };
    if let Some(key) = world.key(entity, component) {
        // Overwriting is allowed exactly where adding is.
        world.insert_dynamic(entity, DynamicBundle::new())?;
        let definition = stack.bindings().script_components.get(world, component)?;
        let fresh = definition::build(stack, world, &definition, layers)?;
        let instance = stack.anchored_table(Anchor::from_key(key));
        tables::refill(stack, instance, fresh);
        return Ok(());
    }
    let fill = |stack: &mut Stack<'_>, world: &mut World, builder: &mut BundleBuilder| {
        builder.add(stack, world, component, layers)
    };
    BundleBuilder::submit(stack, world, fill, |_, world, it| world.insert_dynamic(entity, it))
}
