//! Building components from tables of fields: `world:spawn`, `e:recreate` and `e:add`.

use smallvec::SmallVec;
use undangle::dynamic::{ComponentId, DynamicBundle};
use undangle::reflect::Value;
use undangle::{Entity, Error, Reflect, Result, World};

use super::{check, components, convert, copy, entity, handles, proxy};
use crate::raw::{Anchor, Returns, Stack, Table, Val};

/// The keys of a spawn table that are not components.
const SETTINGS: [&str; 4] = ["level", "name", "parent", "uid"];

/// Components that are built but not in the world yet.
#[derive(Default)]
struct Draft {
    bundle: DynamicBundle,
    tables: SmallVec<[Anchor; 8]>,
}

impl Draft {
    /// `layers` are tables of fields, each going over the one before.
    fn add(
        &mut self,
        stack: &mut Stack<'_>,
        world: &World,
        component: ComponentId,
        layers: &[Val<'_>],
    ) -> Result<()> {
        if world.reflected_type(component).is_some() {
            self.bundle.add_value(component, build_rust(stack, world, component, layers)?);
        } else {
            let definition = stack.bindings().script_components.definition(world, component)?;
            let table = definition.build(stack, world, layers)?;
            let anchor = stack.anchor(table);
            self.tables.push(anchor);
            self.bundle.add_key(stack.bindings().extension(), component, anchor.key());
        }
        Ok(())
    }

    /// Fills a draft and gives it to the world, or lets go of all of it.
    fn submit<R>(
        stack: &mut Stack<'_>,
        world: &mut World,
        fill: impl FnOnce(&mut Stack<'_>, &mut World, &mut Self) -> Result<()>,
        give: impl FnOnce(&mut World, DynamicBundle) -> Result<R>,
    ) -> Result<R> {
        let mut draft = Self::default();
        let filled = fill(stack, world, &mut draft);
        let Self { bundle, tables } = draft;
        let result = filled.and_then(|()| give(world, bundle));
        result.inspect_err(|_| tables.into_iter().for_each(|table| stack.release(table)))
    }
}

fn build_rust(
    stack: &mut Stack<'_>,
    world: &World,
    component: ComponentId,
    layers: &[Val<'_>],
) -> Result<Box<dyn Reflect>> {
    let ty = world.reflected_type(component).expect("the caller has checked");
    let mut merged = Value::List(Vec::new());
    for &layer in layers {
        let value = match convert::to_value(stack, world, layer) {
            Ok(Value::Ref(source)) if world.component_of(source) == Some(component) => {
                Value::copy_of(world.reflect(source)?)
            }
            other => other,
        };
        merged = ty.merge(merged, value.map_err(|error| error.in_field(ty.name()))?);
    }
    ty.build(merged)
}

/// `world:spawn(template, overrides)`
pub(super) fn spawn(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let entity = submit_arguments(stack, world, World::spawn_dynamic)?;
    let handle = handles::push_handle(stack, world, entity);
    Ok(stack.give(handle))
}

/// `e:recreate(template, overrides)`
pub(super) fn recreate(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let (entity, site) = (entity::living_receiver(stack, world)?, stack.site());
    submit_arguments(stack, world, |world, bundle| world.recreate_dynamic(entity, bundle, site))?;
    Ok(stack.give(stack.arg(1)))
}

/// Makes a bundle of the template and the overrides that follow the receiver.
fn submit_arguments<R>(
    stack: &mut Stack<'_>,
    world: &mut World,
    give: impl FnOnce(&mut World, DynamicBundle) -> Result<R>,
) -> Result<R> {
    check::at_most_arguments(stack, 2)?;
    let mut tables = SmallVec::<[Table<'_>; 2]>::new();
    tables.extend(check::optional(stack, stack.arg(2), "the components to spawn", check::table)?);
    tables.extend(check::optional(stack, stack.arg(3), "the overrides", check::table)?);

    let name = setting(stack, &tables, "name");
    let name = check::optional(stack, name, "a name", check::text)?;
    let parent = setting(stack, &tables, "parent");
    let parent = check::optional(stack, parent, "a parent", check::entity)?;
    let uid = setting(stack, &tables, "uid");
    let uid = check::optional(stack, uid, "a uid", check::text)?;
    let level = setting(stack, &tables, "level");
    let level = check::optional(stack, level, "a level's name", check::text)?;
    let fill = |stack: &mut Stack<'_>, world: &mut World, draft: &mut Draft| {
        (0..tables.len())
            .try_for_each(|first| draft_components(stack, world, draft, &tables, first))
    };
    Draft::submit(stack, world, fill, |world, mut bundle| {
        if let Some(name) = name {
            bundle.set_name(name);
        }
        if let Some(parent) = parent {
            bundle.set_parent(parent);
        }
        if let Some(uid) = uid {
            bundle.set_uid(uid);
        }
        if let Some(level) = level {
            bundle.set_level(level);
        }
        give(world, bundle)
    })
}

/// The value from the last table that has one.
fn setting<'s>(stack: &mut Stack<'s>, tables: &[Table<'_>], name: &str) -> Val<'s> {
    for &table in tables.iter().rev() {
        let value = stack.get_field(table, name);
        if !stack.is_nil(value) {
            return value;
        }
    }
    stack.nil()
}

/// Drafts the components that `tables[first]` is the first to mention.
fn draft_components(
    stack: &mut Stack<'_>,
    world: &mut World,
    draft: &mut Draft,
    tables: &[Table<'_>],
    first: usize,
) -> Result<()> {
    stack.for_each_pair(tables[first], |stack, key, _| {
        let name = check::text(stack, key, "a key of a spawn table")?;
        if SETTINGS.contains(&name) {
            return Ok(());
        }
        let component = components::named(stack, world, key).map_err(|error| {
            match check::is_capitalised(name) || error.reason().contains("did you mean") {
                true => error,
                false => Error::unknown_name("spawn key", name, SETTINGS),
            }
        })?;
        let mut layers = SmallVec::<[Val<'_>; 2]>::new();
        for (position, &table) in tables.iter().enumerate() {
            let fields = stack.get(table, key);
            match stack.is_nil(fields) {
                true => {}
                false if position < first => return Ok(()),
                false => layers.push(fields),
            }
        }
        draft.add(stack, world, component, &layers)
    })
}

/// `e:add(name, fields)`. An instance that is there stays, with its fields set anew.
pub(crate) fn add_component(
    stack: &mut Stack<'_>,
    world: &mut World,
    entity: Entity,
    component: ComponentId,
    fields: Val<'_>,
) -> Result<()> {
    let layers: &[Val<'_>] = if stack.is_nil(fields) { &[] } else { &[fields] };
    if let Some(key) = world.key(entity, component) {
        // Overwriting is allowed exactly where adding is.
        world.insert_dynamic(entity, DynamicBundle::new())?;
        let definition = stack.bindings().script_components.definition(world, component)?;
        let fresh = definition.build(stack, world, layers)?;
        let instance = stack.anchored_table(Anchor::from_key(key));
        copy::refill(stack, instance, fresh);
        return Ok(());
    }
    let overwrites = world.has_dynamic(entity, component);
    Draft::submit(
        stack,
        world,
        |stack, world, draft| draft.add(stack, world, component, layers),
        |world, bundle| world.insert_dynamic(entity, bundle),
    )?;
    if overwrites {
        proxy::end_elements_of(stack, entity, component);
    }
    Ok(())
}
