//! The inspector as a host and a client see it. `browser/` tests the page, and scripts' values.

mod control;
mod entities;
mod errors;
mod guards;
mod references;
mod support;
mod tasks;
mod values;
