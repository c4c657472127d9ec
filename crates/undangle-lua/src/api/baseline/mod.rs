//! The baseline: what the scripts' top level has left, before play changed it.
//!
//! A save says which of its objects are the baseline's, by their paths, and which of their values
//! are still as they were. A restore takes those values from its own baseline, and so from the
//! scripts as they are now.
//!
//! A baseline has layers. The first is of the top level, and each other is of a later top level, or
//! of a module that was first required in play.

mod checkpoint;
mod continued;
mod fingerprint;
mod keeper;
mod layer;
mod layers;
pub(super) mod lazy;
mod moment;
mod nodes;
mod pristine;
mod recording;
mod replay;
pub(super) mod running;
mod top_level;

pub(super) use checkpoint::{Checkpoint, Rewind};
pub(super) use continued::{Continued, Unmatched};
pub(super) use fingerprint::Fingerprint;
pub(super) use keeper::Keeper;
pub(super) use layer::{Kind, Original, Step};
pub(super) use layers::{Baseline, Mark, NodeId};
pub(super) use pristine::around_restore;
pub(super) use replay::{SavedLayer, for_reload, for_save};
pub(super) use top_level::require_in_play;
pub(crate) use top_level::{has_restored, run as run_top_level};
