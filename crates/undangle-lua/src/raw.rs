//! The types of `undangle-lua-vm`, for a state whose host is this crate.

use std::any::TypeId;

use undangle::{Entity, Result, Token, World};
pub(crate) use undangle_lua_vm::{Anchor, Number, OWN_CHUNK, Returns, Table, Type, Val};

use crate::api::Bindings;

pub(crate) type Stack<'s> = undangle_lua_vm::Stack<'s, Bindings>;
pub(crate) type Vm = undangle_lua_vm::Vm<Bindings>;

impl undangle_lua_vm::Host for Bindings {
    type World = World;

    const WITHOUT_ATTACHMENT: &[TypeId] = &[TypeId::of::<Entity>(), TypeId::of::<Token>()];

    #[inline]
    fn ensure_own(&self, world: &World) -> Result<()> {
        self.ensure_own(world)
    }

    #[inline]
    fn nominal_size(world: &World) -> usize {
        world.nominal_size()
    }
}
