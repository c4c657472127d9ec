//! What a debugger needs: listing all that a world holds, and looking inside any value, whether it is
//! Rust's or a script's. The methods are on [`World`](crate::World), under "Inspecting".
//!
//! ```
//! use std::ops::ControlFlow;
//! use undangle::inspect::Subject;
//! use undangle::prelude::*;
//!
//! #[derive(Reflect)]
//! struct Squad { morale: Vec<u8> }
//!
//! let mut world = World::new();
//! let entity = world.spawn((Squad { morale: vec![3] },));
//! let squad = Subject::Component(entity, world.find_component("Squad")?);
//! let mut lines = Vec::new();
//! world.visit(squad, |path, leaf| {
//!     lines.push(format!("{path}: {leaf:?}"));
//!     ControlFlow::Continue(())
//! })?;
//! assert_eq!(lines, ["morale[1]: Int(3)"]);
//! # Ok::<(), undangle::Error>(())
//! ```

mod census;
mod listing;
mod path;
mod reflected;
mod search;
mod subjects;
mod viewer;

pub use census::Obituary;
pub use listing::{CallbackInfo, CallbackKind, WaitingCall};
pub use path::{Leaf, Path};
pub use search::{Area, Extent, Mention, Origin};
pub use subjects::Subject;
pub use viewer::{Node, Page, Part, Viewable, Viewer};
