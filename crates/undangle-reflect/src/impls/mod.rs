//! `Reflect` for the types that games do not define themselves.

#[cfg(feature = "glam034")]
mod glam;
mod maps;
mod standard;
mod value;
