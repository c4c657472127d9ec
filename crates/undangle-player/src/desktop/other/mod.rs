//! Sound and gamepads on every system but Linux.

pub(super) mod gamepads;
pub(super) mod speaker;
