//! Finding the files that have been moved or renamed since a save, and with those the layer that
//! stands for each saved one.

use std::collections::{BTreeMap, BTreeSet};

use super::Merge;
use super::functions::Functions;
use crate::api::baseline::{Baseline, Kind, SavedLayer, lazy};
use crate::files;
use crate::state::Stack;

/// The new path of each such file, by its old one.
#[derive(Default)]
pub(super) struct Moves(BTreeMap<String, String>);

impl Moves {
    /// Finds them, and gives a merge its counterparts. Of the layers on offer, its baseline keeps
    /// only those of moved modules: any other has yet to run for the first time.
    pub(super) fn find(
        stack: &mut Stack<'_>,
        merge: &mut Merge,
        functions: &Functions<'_>,
    ) -> Self {
        let saved = &merge.edited_layers;
        if saved.is_empty() {
            return Self::default();
        }
        let mut moves = Self::between(saved, &merge.baseline, functions);
        let baseline = merge.baseline.filtered(|layer| {
            lazy::file_on_offer(layer, saved)
                .is_none_or(|path| moves.0.values().any(|it| it == path))
        });
        moves.0.retain(|_, new| baseline.has_input(new));

        let requires = lazy::requires_of(stack, &baseline);
        let may_have_successor =
            requires.has_computed || baseline.layers().len() < merge.baseline.layers().len();
        let counterpart_of_module = |layer: &SavedLayer| {
            let path = layer.kind.own_file(&layer.inputs)?;
            if let Some(new) = moves.0.get(path) {
                return baseline.layers().position(|it| it.trace.inputs.contains_key(new));
            }
            // The first layer has nothing of a deleted module's, so what that had left goes.
            let is_required =
                matches!(&layer.kind, Kind::Module(name) if requires.names.contains(name));
            (!may_have_successor && !is_required && lazy::is_gone(stack, path)).then_some(0)
        };
        let later = saved[1..]
            .iter()
            .map(|it| baseline.position(&it.kind).or_else(|| counterpart_of_module(it)));
        merge.counterparts = [Some(0)].into_iter().chain(later).collect();
        merge.baseline = baseline;
        moves
    }

    /// Pairs the files that only the save has read with those that only the baseline has: by their
    /// functions, or else by their whole content.
    fn between(saved: &[SavedLayer], baseline: &Baseline, functions: &Functions<'_>) -> Self {
        let old: BTreeMap<_, _> = saved.iter().flat_map(|it| &it.inputs).collect();
        let inputs = baseline.layers().flat_map(|it| &it.trace.inputs);
        let new: BTreeMap<_, _> = inputs.filter(|(path, _)| !old.contains_key(path)).collect();
        let destinations = functions.destinations();

        let mut predecessors = BTreeMap::<_, Vec<_>>::new();
        for (&path, &content) in old.iter().filter(|(path, _)| !baseline.has_input(path)) {
            let equal: Vec<_> = new.iter().filter(|(_, it)| **it == content).collect();
            let successor = match (destinations.get(path.as_str()), &equal[..]) {
                (Some(successor), _) if new.contains_key(successor) => successor,
                (_, &[(&successor, _)]) => successor,
                _ => continue,
            };
            predecessors.entry(successor).or_default().push(path);
        }
        // A file that several have been merged into is none of those.
        let single = predecessors.into_iter().filter(|(_, old)| old.len() == 1);
        Self(single.map(|(new, old)| (old[0].clone(), new.clone())).collect())
    }

    /// Returns today's name for a variable of a moved script, such as `units.lua: count`.
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let (path, local) = name.split_once(": ")?;
        Some(format!("{}: {local}", self.0.get(path)?))
    }

    /// Returns today's file for the name of a moved module.
    pub(super) fn module(&self, name: &str) -> Option<&str> {
        let mut moves = self.0.iter();
        moves.find(|(old, _)| files::is_file_of_module(old, name)).map(|(_, new)| new.as_str())
    }
}

/// Describes the modules that have moved to a file which no script is seen to require. They will
/// begin anew there.
pub(super) fn unreachable(
    stack: &Stack<'_>,
    merge: &Merge,
    functions: &Functions<'_>,
) -> BTreeSet<String> {
    let moves = functions.destinations().into_iter().filter(|_| !merge.edited_layers.is_empty());
    moves
        .filter(|(old, new)| !merge.baseline.has_input(new) && lazy::is_gone(stack, old))
        .map(|(old, new)| {
            format!("the state of {old}, since no script requires {new} by a literal name")
        })
        .collect()
}
