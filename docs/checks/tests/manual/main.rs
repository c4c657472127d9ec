//! The README and the manual say what is so.

mod examples;
mod layers;
mod links;
mod page;
mod programs;
mod reference;
