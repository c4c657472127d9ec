//! Advice for the compiler.

/// Marks the branch that calls it as the less likely, so that the other one runs straight through.
#[cold]
#[inline(always)]
pub(crate) fn rarely() {}
