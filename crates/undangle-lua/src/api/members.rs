//! Turning Rust functions into the methods and properties of Lua objects.

use undangle::{Entity, Result, Token, World};

use super::{builtins, check, handles, stand_in};
use crate::state::name_map::NameMap;
use crate::state::{Anchor, Class, Member, Returns, Stack, Val, WorldObject};

/// A Rust value that a native function can return to a script. `None` is nil.
pub(super) trait Give {
    fn give(self, stack: &mut Stack<'_>, world: &World) -> Returns;
}

/// Implements [`Give`] for each type, as the one value that its expression pushes.
macro_rules! give_one {
    (|$it:ident, $stack:ident, $world:ident| $($T:ty => $push:expr,)*) => {$(
        impl Give for $T {
            #[inline]
            #[allow(unused, clippy::diverging_sub_expression, reason = "some types push nothing")]
            fn give(self, $stack: &mut Stack<'_>, $world: &World) -> Returns {
                let $it = self;
                let value: Val<'_> = $push;
                $stack.give(value)
            }
        }
    )*};
}

give_one! { |it, stack, world|
    bool => stack.boolean(it),
    i64 => stack.integer(it),
    f64 => stack.float(it),
    &str => stack.string(it),
    String => stack.string(it),
    Entity => handles::push_handle(stack, world, it),
    Vec<Entity> => handles::push_array(stack, world, it).into(),
    Token => if stack.is_result_wanted() { stack.object(it) } else { return Returns::NOTHING },
    () => return Returns::NOTHING,
    Returns => return it,
}

impl<T: Give> Give for Option<T> {
    #[inline]
    fn give(self, stack: &mut Stack<'_>, world: &World) -> Returns {
        let Some(value) = self else {
            let nil = stack.nil();
            return stack.give(nil);
        };
        value.give(stack, world)
    }
}

/// Returns a value that borrows from the world, which the body of a method or a getter cannot.
#[inline]
pub(super) fn give(stack: &mut Stack<'_>, world: &World, value: impl Give) -> Result<Returns> {
    Ok(value.give(stack, world))
}

/// The body of a native function. It captures nothing, and finds its arguments on the stack.
pub(super) trait Native:
    Fn(&mut Stack<'_>, &mut World) -> Result<<Self as Native>::Value> + Copy + 'static
{
    type Value: Give;
}

impl<R: Give, F: Fn(&mut Stack<'_>, &mut World) -> Result<R> + Copy + 'static> Native for F {
    type Value = R;
}

/// The `MOST` of a method that takes any number of arguments.
pub(super) const ANY: usize = usize::MAX;

/// Pushes the Lua function for a method that takes at most `MOST` arguments after its receiver.
fn method<'s, const MOST: usize>(stack: &mut Stack<'s>, body: impl Native) -> Val<'s> {
    stack.function(move |stack, world| {
        check::at_most_arguments(stack, 2, MOST)?;
        match body(stack, world) {
            Ok(value) => Ok(value.give(stack, world)),
            Err(error) => stand_in::or_fail(stack, world, error),
        }
    })
}

/// Names a method, as in `world:spawn`, and keeps it.
pub(super) fn anchor_method(
    stack: &mut Stack<'_>,
    class: &str,
    name: &str,
    method: Val<'_>,
) -> Anchor {
    builtins::name(stack, &format!("{class}:{name}"), method);
    stack.anchor(method)
}

/// Adds a method to every entity.
pub(super) fn entity_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    let method = method::<MOST>(stack, body);
    let method = anchor_method(stack, "entity", name, method);
    stack.bindings().entity_members.insert(stack, name, Member::Method(method));
}

/// Adds a method to the world. `body` runs only if the first argument is the world.
pub(super) fn world_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    let method = method::<MOST>(stack, move |stack, world| {
        check::receiver(stack, "the world").and_then(|WorldObject| body(stack, world))
    });
    add_to_world(stack, name, method);
}

/// Adds a function to the world as a method, with no check around it.
pub(super) fn add_to_world(stack: &mut Stack<'_>, name: &str, method: Val<'_>) {
    let method = anchor_method(stack, "world", name, method);
    stack.bindings().world_members.insert(stack, name, Member::Method(method));
}

/// Adds a method to both entities and the world.
pub(super) fn scope_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    world_method::<MOST>(stack, name, body);
    entity_method::<MOST>(stack, name, body);
}

/// Adds a method to every object of a class.
pub(super) fn class_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    class: Class,
    name: &str,
    body: impl Native,
) {
    let method = method::<MOST>(stack, body);
    let method = anchor_method(stack, &format!("{class:?}").to_lowercase(), name, method);
    stack.bindings().class_methods[class as usize].insert(stack, name, method);
}

/// Adds a method to every query.
pub(super) fn query_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    class_method::<MOST>(stack, Class::Query, name, body);
}

/// Looks up the key that `__index` or `__newindex` has been given. `what` is for the error.
#[inline]
pub(super) fn look_up<V: Copy>(stack: &Stack<'_>, members: &NameMap<V>, what: &str) -> Result<V> {
    let key = stack.arg(2);
    members.get(stack, key).ok_or_else(|| check::unknown_key(stack, what, key, members.names()))
}

/// Answers `__index` with a method of a class, or with one of some properties, each an expression
/// that pushes it.
macro_rules! index_by_name {
    ($stack:ident, $class:expr, $what:literal, $($name:literal => $property:expr,)*) => {{
        let (key, methods) = ($stack.arg(2), &$stack.bindings().class_methods[$class as usize]);
        let member = match (methods.get($stack, key), $stack.as_bytes(key)) {
            (Some(method), _) => $stack.anchored(method),
            $((_, Some(name)) if name == $name.as_bytes() => $property,)*
            _ => {
                let known = methods.names().into_iter().chain([$($name.to_owned()),*]);
                return Err($crate::api::check::unknown_key($stack, $what, key, known));
            }
        };
        Ok($stack.give(member))
    }};
}
pub(super) use index_by_name;
