//! The exported functions that take a world, with a file for each subject.

mod callbacks;
mod components;
mod entities;
mod inspector;
mod lookups;
mod loops;
mod saves;
mod scripts;
mod ties;
mod world;
