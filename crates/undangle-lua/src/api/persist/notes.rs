//! What a save says about the code that has made it.

use serde::{Deserialize, Serialize};
use undangle::reflect::Value;
use undangle::{OnTargetDeath, Result};

use crate::api::baseline::{Baseline, Keeper, Kind, SavedLayer};
use crate::api::record::damaged;
use crate::api::tables;
use crate::state::{Anchor, COMPONENTS, RELATIONS, RUNNING_DEFINITIONS, Stack};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct CodeNotes {
    /// There are none in format 1, nor in a prefab.
    pub(super) layers: Vec<SavedLayer>,
    /// The names of those that no top level has defined.
    pub(super) components: Vec<String>,
    /// Likewise, each with whether the death of a target despawns the source.
    pub(super) relations: Vec<(String, bool)>,
    /// The path and the prefix of those that no top level has opened.
    pub(super) maps: Vec<(String, String)>,
    /// The signature of the VM and the generation of its code, if the save has any
    /// [serials](super::serials).
    pub(super) maker: Option<(u64, u64)>,
}

impl CodeNotes {
    pub(super) fn of(stack: &mut Stack<'_>, baseline: &Baseline) -> Self {
        let policies = stack.bindings().defined.borrow().relations.clone();
        let with_policy =
            |name: String| (policies.get(&name) == Some(&OnTargetDeath::Despawn), name);
        let relations = defined_in_play(stack, baseline, RELATIONS)
            .into_iter()
            .map(with_policy)
            .map(|(despawns, name)| (name, despawns));
        let notes = Self {
            layers: SavedLayer::all_of(baseline),
            relations: relations.collect(),
            ..Self::default()
        };
        Self {
            components: defined_in_play(stack, baseline, COMPONENTS),
            #[cfg(feature = "maps")]
            maps: crate::api::maps::saved::all(stack)
                .into_iter()
                .filter(|(path, _)| {
                    !notes.layers.iter().any(|it| {
                        !matches!(it.kind, Kind::Module(_)) && it.inputs.contains_key(path)
                    })
                })
                .collect(),
            ..notes
        }
    }

    pub(super) fn read(notes: &Value) -> Result<Self> {
        let notes: Option<Self> = notes
            .clone()
            .into_serde()
            .map_err(|_| damaged("its notes on the scripts cannot be read"))?;
        Ok(notes.unwrap_or_default())
    }

    /// Whether this very VM has made the save.
    pub(super) fn is_own(&self, keeper: &Keeper) -> bool {
        self.maker.is_some_and(|(signature, _)| signature == keeper.signature)
    }
}

/// Lists the names in one table of the registry that no top level has put there.
fn defined_in_play(stack: &mut Stack<'_>, baseline: &Baseline, registry: Anchor) -> Vec<String> {
    let (table, mut names) = (stack.anchored_table(registry), Vec::new());
    let first = baseline.filtered(|it| !matches!(it.kind, Kind::Module(_))).table(stack, table);
    tables::visit_fields(stack, table, |stack, name, definition| {
        let is_top_levels = match baseline.is_running() {
            true => tables::contains(stack, RUNNING_DEFINITIONS, definition),
            false => first.is_some_and(|(first, _)| tables::has_field(stack, first, name)),
        };
        if !is_top_levels {
            names.push(name.to_owned());
        }
    });
    names
}
