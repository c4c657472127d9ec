//! What the page may ask. Entities are named by their printed handles, such as `3v1`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(crate) enum Question {
    Status,
    Pause { paused: bool },
    Step,
    ConfirmEnd,
    Errors { window: Window },
    Components,
    Entities { filter: Filter, window: Window },
    Children { entity: String, window: Window },
    Entity { entity: String },
    Chain { entity: String, of: Chain, window: Window },
    References { which: Which<String>, window: Window },
    Tasks { window: Window },
    Values(Values),
    Edit(Edit),
}

/// The part of a list that is wanted. The inspector remembers nothing of a search: each answer says
/// where the next question is to go on from.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Window {
    pub(crate) from: Option<Cursor>,
    /// Matches to pass over, counted from the cursor.
    pub(crate) skip: usize,
    pub(crate) take: usize,
}

/// A place in a search. Those of a search for references come in this order.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(crate) enum Cursor {
    /// Before scripts' storage and variables, which are read in one piece.
    Scripts,
    /// Among resources.
    Global(usize),
    /// Among timers, listeners and tasks.
    Callback(usize),
    /// Among entities.
    Slot(usize),
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Filter {
    /// Words of a name, or a handle, or an id.
    pub(crate) text: String,
    /// Components, by index.
    pub(crate) with: Vec<usize>,
    pub(crate) without: Vec<usize>,
    /// Only entities without a parent.
    pub(crate) roots: bool,
}

/// A line of entities that leads down to one.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Chain {
    /// From the top of its hierarchy to its parent.
    Ancestors,
    /// From the root that keeps it alive to itself.
    Keepers,
}

/// The references to list.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Which<Handle> {
    From(Handle),
    To(Handle),
    Stale,
}

/// A page of each of an entity's components or, without an entity, of each resource and storage.
#[derive(Deserialize)]
pub(crate) struct Values {
    pub(crate) entity: Option<String>,
    /// By subject. The others are shown from their start.
    #[serde(default)]
    pub(crate) pages: HashMap<String, FieldPage>,
    pub(crate) take: usize,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct FieldPage {
    /// What the path of a field must contain.
    pub(crate) filter: String,
    /// The matching fields to pass over.
    pub(crate) skip: usize,
}

#[derive(Deserialize)]
pub(crate) struct Edit {
    pub(crate) entity: Option<String>,
    pub(crate) subject: String,
    pub(crate) path: String,
    /// The new value, which is read as a number, a boolean or a text, as the field has now.
    pub(crate) text: String,
}
