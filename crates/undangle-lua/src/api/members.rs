//! Turning Rust functions into the methods and properties of Lua objects.

use undangle::{Entity, Result, Token, World};

use super::{check, handles};
use crate::state::name_map::NameMap;
use crate::state::{Anchor, Member, Returns, Stack, Val, WorldObject};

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
pub(super) fn method<'s, const MOST: usize>(stack: &mut Stack<'s>, body: impl Native) -> Val<'s> {
    stack.function(move |stack, world| {
        check::at_most_arguments(stack, 2, MOST)?;
        Ok(body(stack, world)?.give(stack, world))
    })
}

fn anchor_method<const MOST: usize>(stack: &mut Stack<'_>, body: impl Native) -> Anchor {
    let function = method::<MOST>(stack, body);
    stack.anchor(function)
}

/// Adds a method to every entity.
pub(super) fn entity_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    let method = anchor_method::<MOST>(stack, body);
    stack.bindings().entity_members.insert(stack, name, Member::Method(method));
}

/// Adds a method to the world. `body` runs only if the first argument is the world.
pub(super) fn world_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    let method = anchor_method::<MOST>(stack, move |stack, world| {
        check::receiver(stack, "the world").and_then(|WorldObject| body(stack, world))
    });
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

/// Adds a method to every query.
pub(super) fn query_method<const MOST: usize>(
    stack: &mut Stack<'_>,
    name: &str,
    body: impl Native,
) {
    let method = anchor_method::<MOST>(stack, body);
    stack.bindings().query_methods.insert(stack, name, method);
}

/// Looks up the key that `__index` or `__newindex` has been given. `what` is for the error.
#[inline]
pub(super) fn look_up<V: Copy>(stack: &Stack<'_>, members: &NameMap<V>, what: &str) -> Result<V> {
    let key = stack.arg(2);
    members.get(stack, key).ok_or_else(|| check::unknown_key(stack, what, key, members.names()))
}

/// Answers `__index` if its key is a method that has been used lately: the common case.
#[inline(always)]
pub(super) fn recent_method<T: Copy>(
    stack: &mut Stack<'_>,
    members: &NameMap<Member<T>>,
) -> Option<Returns> {
    let Member::Method(method) = members.get_recent(stack, stack.arg(2))? else { return None };
    Some(stack.give_anchored(method))
}

/// Answers `__index` for an object with a fixed set of members, each an expression that pushes it.
macro_rules! index_by_name {
    ($stack:ident, $what:literal, $($name:literal => $member:expr,)*) => {{
        let key = $stack.arg(2);
        let member = match $stack.as_bytes(key) {
            $(Some(name) if name == $name.as_bytes() => $member,)*
            _ => return Err($crate::api::check::unknown_key($stack, $what, key, [$($name),*])),
        };
        Ok($stack.give(member))
    }};
}
pub(super) use index_by_name;
