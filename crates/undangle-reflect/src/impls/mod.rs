//! `Reflect` for the types that games do not define themselves.

#[cfg(feature = "glam034")]
mod glam;
mod maps;
mod quantities;
mod standard;
mod text;
mod value;
