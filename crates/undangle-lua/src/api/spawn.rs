//! Building components from tables of fields: `world:spawn`, `e:recreate` and `e:add`.

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, DynamicBundle, Owned};
use undangle::reflect::{ReflectedType, Value};
use undangle::{Entity, Error, ErrorKind, Reflect, Result, World};

use super::members::{entity_method, world_method};
use super::{check, components, convert, definition, handles, inherit};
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
    /// The tables of scripts' components, which are the world's to release once it has taken them.
    keys: SmallVec<[Anchor; 8]>,
}

impl BundleBuilder {
    /// Builds a component from `layers`: tables of fields, each going over the one before.
    #[inline(always)]
    fn add(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        id: ComponentId,
        layers: &[Val<'_>],
    ) -> Result<()> {
        let Some(ty) = world.reflected_type(id) else {
            let definition = stack.bindings().script_components.get(world, id)?;
            let table = definition::build(stack, world, &definition, layers)?;
            let key = stack.anchor(table);
            self.keys.push(key);
            self.bundle.add_key(stack.bindings().connection().extension, id, key.key());
            return Ok(());
        };
        if let Some(mut value) = ty.blank_struct()
            && layers.iter().all(|&layer| set_plain_fields(stack, world, &mut *value, layer))
        {
            self.bundle.add_value(id, value);
        } else {
            self.bundle.add_value(id, build_from_copies(stack, world, id, ty, layers)?);
        }
        Ok(())
    }

    /// Applies one of the [`SETTINGS`], or returns false if `key` is none of them.
    #[inline(never)]
    fn set(&mut self, stack: &Stack<'_>, key: Val<'_>, value: Val<'_>) -> Result<bool> {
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

    /// Adds the components and settings of the template and the overrides that follow the receiver.
    fn add_arguments(&mut self, stack: &mut Stack<'_>, world: &mut World) -> Result<()> {
        let template = inherit::argument(stack, 2, "the components to spawn")?;
        let overrides = inherit::argument(stack, 3, "the overrides")?;
        for (table, is_template) in [(template, true), (overrides, false)] {
            let (Some(table), other) = (table, if is_template { overrides } else { template })
            else {
                continue;
            };
            stack.for_each_pair(table, |stack, key, value| {
                // A key that both have is added once, with the template's.
                let (layers, count) = match other.map(|other| stack.get(other, key)) {
                    Some(over) if !stack.is_nil(over) && is_template => ([value, over], 2),
                    Some(under) if !stack.is_nil(under) => return Ok(()),
                    _ => ([value; 2], 1),
                };
                let component = match stack.bindings().component_names.get_short(stack.address(key))
                {
                    Some(component) => component,
                    // A template that others inherit from may be their metatable.
                    None if stack.as_bytes(key) == Some(b"__index") => return Ok(()),
                    None if self.set(stack, key, layers[1])? => return Ok(()),
                    None => components::named(stack, world, key)
                        .map_err(|error| explain_unknown(stack, key, error))?,
                };
                self.add(stack, world, component, &layers[..count])
            })?;
        }
        Ok(())
    }

    /// Has `give` pass the bundle to the world if it has been `filled`, and releases it if either
    /// fails.
    #[inline(always)]
    fn submit<'s, R>(
        self,
        stack: &mut Stack<'s>,
        filled: Result<()>,
        give: impl FnOnce(&mut Stack<'s>, DynamicBundle) -> Result<R>,
    ) -> Result<R> {
        let result = filled.and_then(|()| give(stack, self.bundle));
        result.inspect_err(|_| self.keys.iter().for_each(|&key| stack.release(key)))
    }
}

#[inline(never)]
fn build_from_copies(
    stack: &mut Stack<'_>,
    world: &World,
    component: ComponentId,
    ty: &ReflectedType,
    layers: &[Val<'_>],
) -> Result<Owned> {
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

/// `world:spawn(template, overrides)` makes an entity. Its handle is made only if it is wanted.
fn spawn(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    stack.ensure_room_in(world)?;
    let mut builder = BundleBuilder::default();
    let filled = builder.add_arguments(stack, world);
    let spawned = builder.submit(stack, filled, |stack, bundle| {
        if !stack.is_result_wanted() {
            return world.spawn_dynamic(bundle).map(|_| Returns::NOTHING);
        }
        let handle = match bundle.uid() {
            Some(_) => world.spawn_dynamic(bundle).map(|it| handles::push_handle(stack, world, it)),
            None => handles::push_spawned(stack, world, |world| world.spawn_dynamic(bundle)),
        };
        Ok(stack.give(handle?))
    });
    spawned.map_err(|error| with_given_uid(stack, error))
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

/// `e:recreate(template, overrides)` builds an entity anew under the same handle.
fn recreate(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (entity, mut builder) = (check::living_receiver(stack, world)?, BundleBuilder::default());
    let filled = builder.add_arguments(stack, world);
    builder.submit(stack, filled, |stack, it| world.recreate_dynamic(entity, it, stack.site()))?;
    Ok(stack.give(stack.arg(1)))
}

#[cold]
fn explain_unknown(stack: &Stack<'_>, key: Val<'_>, as_component: Error) -> Error {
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
        stack.assign(instance, fresh);
        return Ok(());
    }
    let mut builder = BundleBuilder::default();
    let filled = builder.add(stack, world, component, layers);
    builder.submit(stack, filled, |_, bundle| world.insert_dynamic(entity, bundle))
}
