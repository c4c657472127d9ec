//! Copying the scripts' objects, and later putting each back as it was, in its place.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use undangle::World;
use undangle::dynamic::AnyRef;
use undangle_lua_vm::Image;

use super::running;
use crate::api::callback::ScriptPayload;
use crate::api::lua_ref::LuaRef;
use crate::api::{builtins, definition, instances, tables};
use crate::state::parts::Part;
use crate::state::{BUILTINS, Stack, TRANSIENTS, Table, Type, Val};

/// The state of some objects at one moment.
pub(in crate::api) struct Checkpoint {
    pub(super) image: Image,
    /// An array of the values that it has begun with.
    pub(in crate::api) roots: LuaRef,
    /// The highest rank that a key had.
    last_rank: u64,
}

impl Checkpoint {
    /// Copies all that the elements of `roots` reach, as far as it is state and `admit` lets it go.
    /// What has not changed since an `earlier` checkpoint is shared with that.
    pub(in crate::api) fn take(
        stack: &mut Stack<'_>,
        roots: Table<'_>,
        earlier: Option<&Self>,
        mut admit: impl FnMut(&mut Stack<'_>, Val<'_>) -> bool,
    ) -> Self {
        let (running, mut outside) = (running::captured(stack), transients(stack));
        stack
            .visit_pairs(running, |stack, variable, _| _ = outside.insert(stack.address(variable)));
        outside.extend(stack.bindings().script_components.by_metatable.borrow().keys());

        let image = stack.take_image(roots, earlier.map(|it| &it.image), |stack, object| {
            match stack.type_of(object) {
                Type::Function if tables::contains(stack, BUILTINS, object) => false,
                // What a proxy keeps is only a cache.
                Type::Object
                    if stack.as_object::<AnyRef>(object).is_some()
                        || stack.as_object::<Rc<Part>>(object).is_some() =>
                {
                    admit(stack, object);
                    false
                }
                _ => !outside.contains(&stack.address(object)) && admit(stack, object),
            }
        });
        Self { image, roots: LuaRef::new(stack, roots), last_rank: stack.last_rank() }
    }

    /// Puts the objects back, but for those that have since been marked transient, and for what the
    /// host has since given.
    pub(in crate::api) fn put_back(&self, stack: &mut Stack<'_>) {
        let transients = transients(stack);
        stack.return_to(&self.image, |address| !transients.contains(&address));
        builtins::give_again(stack, self.last_rank);
    }
}

impl Drop for Checkpoint {
    fn drop(&mut self) {
        let image = std::mem::take(&mut self.image);
        self.roots.access(|stack| stack.release_image(image));
    }
}

fn transients(stack: &mut Stack<'_>) -> FxHashSet<usize> {
    let (all, mut addresses) = (stack.anchored_table(TRANSIENTS), FxHashSet::default());
    stack.visit_pairs(all, |stack, transient, _| _ = addresses.insert(stack.address(transient)));
    addresses
}

/// Puts all of the game's objects back as they are now, when it is dropped.
pub(in crate::api) struct Rewind(Checkpoint);

impl Rewind {
    #[must_use]
    pub(in crate::api) fn new(stack: &mut Stack<'_>, world: &World) -> Self {
        let keys = instances::all_keys(stack, world);
        let roots = tables::push_array(stack, keys, |stack, (_, key)| stack.anchored(key));
        builtins::visit_libraries(stack, |stack, library, _| tables::append(stack, roots, library));
        for (_, payload) in world.callback_payloads() {
            stack.scope(|stack| {
                ScriptPayload::push_own(stack, &*payload).map(|it| tables::append(stack, roots, it))
            });
        }
        Self(Checkpoint::take(stack, roots, None, |_, _| true))
    }
}

impl Drop for Rewind {
    fn drop(&mut self) {
        self.0.roots.access(|stack| {
            self.0.put_back(stack);
            definition::follow_registry(stack);
        });
    }
}
