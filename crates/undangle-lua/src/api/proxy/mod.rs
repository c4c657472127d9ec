//! Rust values as scripts see them.
//!
//! A component's object holds its reference. An object for something inside it, or for a resource,
//! holds a [`Part`]. Each object keeps those for its own parts in an attached table, so that
//! `e.Transform.pos` is the same object each time, and allocates only once.

mod container;
mod read;
pub(super) mod saved;
mod write;

use std::any::{TypeId, type_name};
use std::rc::Rc;

use undangle::dynamic::AnyRef;
use undangle::inspect::Subject;
use undangle::{ErrorKind, Result, World};

pub(crate) use container::as_place;
pub(crate) use write::apply;

use super::{check, components, members};
use crate::state::parts::Part;
use crate::state::place::{Place, Root};
use crate::state::{NEXT, RESOURCES, Returns, Stack, Val};
use container::Container;

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<AnyRef>("component");
    stack.compare_payloads::<AnyRef>();
    stack.index_shortcut(read::index_number);
    stack.metamethod("__index", read::index_component);
    stack.assign_shortcut(write::assign_number);
    stack.metamethod("__newindex", |stack, world, it| {
        write::assign(stack, world, &Place::new(Root::Component(it)))
    });
    install_common::<AnyRef>(stack);

    stack.define_class::<Rc<Part>>("field");
    stack.metamethod("__index", |stack, world, part: Rc<Part>| {
        read::index(stack, world, &*part.place(world)?)
    });
    stack.metamethod("__newindex", |stack, world, part: Rc<Part>| {
        write::assign(stack, world, &*part.place(world)?)
    });
    stack.compare_payloads::<Rc<Part>>();
    install_common::<Rc<Part>>(stack);

    members::world_method::<1>(stack, "resource", resource);
    let globals = stack.globals();
    let next = stack.get_field(globals, "next");
    stack.set_anchor(NEXT, next);
}

fn install_common<T: Clone + 'static>(stack: &mut Stack<'_>) {
    stack.metamethod("__len", |stack, world, _: T| read::len(stack, world));
    stack.metamethod("__pairs", |stack, world, _: T| read::pairs(stack, world));
    stack.metamethod("__tostring", |stack, world, _: T| to_string(stack, world));
}

/// Whether a value is the proxy of something that is still there.
pub(super) fn is_valid(stack: &Stack<'_>, world: &World, value: Val<'_>) -> bool {
    if let Some(reference) = stack.as_object::<AnyRef>(value) {
        return world.try_reflect(reference).is_some();
    }
    let Ok(Some(place)) = as_place(stack, world, value) else { return false };
    place.root_id(world).is_some()
        && place.get(world).and_then(|value| Container::of(world, &place, value)).is_ok()
}

/// Adds a method of the host's to a Rust type.
pub(crate) fn add_method<T: 'static>(stack: &mut Stack<'_>, name: &str, method: Val<'_>) {
    let method = members::anchor_method(
        stack,
        type_name::<T>().rsplit("::").next().unwrap_or_default(),
        name,
        method,
    );
    stack
        .bindings()
        .type_methods
        .borrow_mut()
        .entry(TypeId::of::<T>())
        .or_default()
        .insert(stack, name, method);
}

/// `world:resource(name)` returns the proxy of a resource.
fn resource(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let id = components::named(stack, world, stack.arg(2)).map_err(|error| match error.kind() {
        ErrorKind::UnknownName => {
            let known = world.subjects().into_iter();
            let resources = known.filter(|(_, subject)| matches!(subject, Subject::Resource(_)));
            check::unknown_key(stack, "resource", stack.arg(2), resources.map(|(name, _)| name))
        }
        _ => error,
    })?;
    world.reflect_resource(id)?;
    let (resources, place) = (stack.anchored_table(RESOURCES), || Place::new(Root::Resource(id)));
    let object = read::push_cached(stack, world, resources, id.index() as i64, place);
    Ok(stack.give(object))
}

fn to_string(stack: &mut Stack<'_>, world: &mut World) -> Result<Returns> {
    let text = match stack.as_object::<Rc<Part>>(stack.arg(1)) {
        Some(part) if part.is_in_place(world) => part.last_place().describe(world),
        Some(_) => "a value that has been replaced".to_owned(),
        None => container::own_place(stack, world)?.describe(world),
    };
    members::give(stack, world, text)
}
