//! A whole baseline: looking its objects up, and saying which values follow the scripts' text.

use std::sync::{Arc, OnceLock};

use undangle::World;
use undangle_lua_vm::Variable;

use super::fingerprint::{self, Fingerprint};
use super::layer::{Kind, Layer, Original, Step, Trace};
use super::nodes::{Node, Nodes};
use crate::api::{builtins, tables};
use crate::state::{RUNNING_DEFINITIONS, Stack, Table, Type, Val};

/// As many as a [`Mark`] can tell apart.
const MAX_LAYERS: usize = 254;

/// A layer, and a node of it.
pub(in crate::api) type NodeId = (usize, usize);

/// How a saved value stands to the baseline. A save has it as one byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::api) enum Mark {
    Changed,
    /// The value is as it was, but the saved value stays whatever the text says.
    Kept,
    /// The value is as this layer has left it, and takes what an edited text gives.
    Follows(u8),
}

impl Mark {
    pub(in crate::api) fn to_byte(self) -> u8 {
        match self {
            Self::Changed => 0,
            Self::Kept => 1,
            Self::Follows(layer) => layer + 2,
        }
    }

    pub(in crate::api) fn from_byte(byte: u8) -> Self {
        match byte {
            0 => Self::Changed,
            1 => Self::Kept,
            _ => Self::Follows(byte - 2),
        }
    }
}

/// The layers, each with its paths once those have been needed.
#[derive(Clone, Default)]
pub(in crate::api) struct Baseline(Vec<Arc<(Layer, OnceLock<Nodes>)>>);

impl Baseline {
    pub(super) fn of(first: Layer) -> Self {
        Self(vec![Arc::new((first, OnceLock::new()))])
    }

    /// Takes the objects as they are, as far as their addresses are `own`, while a top level is running.
    pub(super) fn of_running(
        stack: &mut Stack<'_>,
        world: &World,
        trace: Trace,
        is_own: impl Fn(usize) -> bool,
    ) -> Self {
        stack.scope(|stack| {
            Self::of(Layer::of_everything(stack, Some(world), Kind::Running, trace, None, is_own))
        })
    }

    /// Whether it can take a layer of that kind.
    pub(super) fn has_room_for(&self, kind: &Kind) -> bool {
        self.0.len() < MAX_LAYERS && self.position(kind).is_none()
    }

    pub(super) fn push(&mut self, layer: Layer) {
        self.0.push(Arc::new((layer, OnceLock::new())));
    }

    /// Shares a layer of another baseline.
    pub(super) fn push_from(&mut self, other: &Self, position: usize) {
        self.0.push(other.0[position].clone());
    }

    /// Shares the layers of the modules of another baseline.
    pub(super) fn push_modules_from(&mut self, other: &Self) {
        for (position, layer) in other.layers().enumerate() {
            if matches!(layer.kind, Kind::Module(_)) && self.has_room_for(&layer.kind) {
                self.push_from(other, position);
            }
        }
    }

    /// Returns its first layer, with each other that `is_kept`.
    pub(in crate::api) fn filtered(&self, is_kept: impl Fn(&Layer) -> bool) -> Self {
        Self(
            self.0
                .iter()
                .enumerate()
                .filter(|(at, it)| *at == 0 || is_kept(&it.0))
                .map(|(_, it)| it.clone())
                .collect(),
        )
    }

    pub(in crate::api) fn layers(
        &self,
    ) -> impl DoubleEndedIterator<Item = &Layer> + ExactSizeIterator {
        self.0.iter().map(|it| &it.0)
    }

    pub(in crate::api) fn layer(&self, position: usize) -> &Layer {
        &self.0[position].0
    }

    pub(in crate::api) fn position(&self, kind: &Kind) -> Option<usize> {
        self.layers().position(|layer| layer.kind == *kind)
    }

    /// Whether any layer has read a script or a file of data.
    pub(in crate::api) fn has_input(&self, path: &str) -> bool {
        self.layers().any(|layer| layer.trace.inputs.contains_key(path))
    }

    pub(in crate::api) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it is only the game as it is now, since the top level has yet to end.
    pub(in crate::api) fn is_running(&self) -> bool {
        self.layers().next().is_some_and(|first| first.kind == Kind::Running)
    }

    /// Lists the originals, each with its layer.
    pub(in crate::api) fn originals(&self) -> impl Iterator<Item = (usize, &Arc<Original>)> {
        self.layers()
            .enumerate()
            .flat_map(|(at, layer)| layer.trace.originals.iter().map(move |it| (at, it)))
    }

    /// Lists the fingerprint of each of those.
    pub(in crate::api) fn fingerprints(
        &self,
        stack: &mut Stack<'_>,
        world: &World,
    ) -> Vec<Fingerprint> {
        let has_originals = |&layer: &usize| !self.layer(layer).trace.originals.is_empty();
        let layers = (0..self.0.len()).filter(has_originals);
        let of_layer = |layer| {
            let nodes = self.nodes(stack, world, layer);
            let take = || fingerprint::of_originals(stack, self.layer(layer), nodes);
            nodes.fingerprints.get_or_init(take)
        };
        layers.flat_map(of_layer).copied().collect()
    }

    /// Ends the transient callbacks of its layers, as far as `successor` lacks those.
    pub(in crate::api) fn retire(&self, world: &mut World, successor: &Self) {
        let stays =
            |token| successor.layers().any(|layer| layer.trace.transient_callbacks.contains(token));
        self.layers()
            .flat_map(|it| &it.trace.transient_callbacks)
            .filter(|it| !stays(*it))
            .for_each(|&it| world.discard(it));
    }

    /// Puts its objects back as they were.
    pub(in crate::api) fn put_back(&self, stack: &mut Stack<'_>) {
        self.layers()
            .filter(|layer| layer.kind != Kind::Running)
            .for_each(|layer| stack.scope(|stack| layer.put_back(stack)));
    }

    fn nodes(&self, stack: &mut Stack<'_>, world: &World, layer: usize) -> &Nodes {
        let (layer, nodes) = &*self.0[layer];
        nodes.get_or_init(|| stack.scope(|stack| Nodes::of(stack, world, layer)))
    }

    /// Finds the node of an object, if it has a path.
    pub(in crate::api) fn node_of(
        &self,
        stack: &mut Stack<'_>,
        world: &World,
        object: Val<'_>,
    ) -> Option<NodeId> {
        let address = stack.address(object);
        (0..self.0.len()).find_map(|layer| {
            Some((layer, *self.nodes(stack, world, layer).by_address.get(&address)?))
        })
    }

    /// Returns a node that [`node_of`](Self::node_of) has found, or one on its path.
    pub(in crate::api) fn node(&self, (layer, node): NodeId) -> &Node {
        &self.0[layer].1.get().expect("the node has been found").all[node]
    }

    /// Pushes the object of such a node.
    pub(in crate::api) fn object<'s>(
        &self,
        stack: &mut Stack<'s>,
        (layer, node): NodeId,
    ) -> Val<'s> {
        self.0[layer].1.get().expect("the node has been found").object(stack, node)
    }

    /// Lists all nodes.
    pub(in crate::api) fn all_nodes(&self, stack: &mut Stack<'_>, world: &World) -> Vec<NodeId> {
        let of_layer = |layer| {
            let count = self.nodes(stack, world, layer).all.len();
            (0..count).map(move |node| (layer, node))
        };
        (0..self.0.len()).flat_map(of_layer).collect()
    }

    fn owner(&self, stack: &Stack<'_>, object: Val<'_>) -> Option<&Layer> {
        self.layers().find(|layer| layer.has(stack.address(object)))
    }

    /// Pushes the root with a name, or nil.
    pub(in crate::api) fn root<'s>(&self, stack: &mut Stack<'s>, name: &[u8]) -> Val<'s> {
        let key = stack.string(name);
        for layer in self.layers().rev() {
            let roots = layer.roots.push_table(stack);
            let root = stack.get(roots, key);
            if stack.is_truthy(root) {
                return root;
            }
        }
        stack.nil()
    }

    /// Pushes the fields that each layer has set in a library or in `storage`, with the layer's position.
    fn additions<'s>(&self, stack: &mut Stack<'s>, library: Table<'_>) -> Vec<(usize, Table<'s>)> {
        let is_shared = self.0.len() > 1
            && (builtins::is_library(stack, library)
                || self.layer(0).stored.contains(&stack.address(library)));
        let later = if is_shared { self.0.len() } else { 0 };
        let of_layer = |layer: usize| {
            let all = self.layer(layer).additions.push_table(stack);
            let fields = stack.get(all, library.into());
            Some((layer, stack.as_table(fields)?))
        };
        (1..later).filter_map(of_layer).collect()
    }

    /// Pushes the entries and the metatable that a table had. The entries are not to be changed.
    pub(in crate::api) fn table<'s>(
        &self,
        stack: &mut Stack<'s>,
        table: Table<'_>,
    ) -> Option<(Table<'s>, Option<Table<'s>>)> {
        let (mut entries, metatable) =
            stack.table_in(&self.owner(stack, table.into())?.checkpoint.image, table)?;
        let additions = self.additions(stack, table);
        if !additions.is_empty() {
            entries = stack.shallow_copy(entries);
            additions
                .into_iter()
                .for_each(|(_, fields)| tables::copy_fields(stack, fields, entries));
        }
        Some((entries, metatable))
    }

    /// Pushes the value that a variable had.
    pub(in crate::api) fn value_of<'s>(
        &self,
        stack: &mut Stack<'s>,
        variable: Variable<'_>,
    ) -> Option<Val<'s>> {
        self.owner(stack, variable.into()).map(|layer| layer.value_of(stack, variable))
    }

    /// Visits what an object led to.
    pub(in crate::api) fn visit_steps(
        &self,
        stack: &mut Stack<'_>,
        object: Val<'_>,
        mut visit: impl for<'i> FnMut(&mut Stack<'i>, Step<'i>, Val<'i>),
    ) {
        for (_, fields) in stack
            .as_table(object)
            .map(|it| self.additions(stack, it))
            .unwrap_or_default()
            .into_iter()
            .rev()
        {
            tables::visit_fields(stack, fields, |stack, name, value| {
                visit(stack, Step::Name(name.as_bytes().into()), value)
            });
        }
        self.owner(stack, object).inspect(|layer| layer.visit_steps(stack, object, visit));
    }

    /// Whether a table was in `storage`.
    pub(in crate::api) fn is_stored(&self, stack: &Stack<'_>, table: Val<'_>) -> bool {
        self.layers().any(|layer| layer.stored.contains(&stack.address(table)))
    }

    /// Returns the layer that has given an object what it holds, under a `key` if it is a table.
    pub(in crate::api) fn giver(
        &self,
        stack: &mut Stack<'_>,
        object: Val<'_>,
        key: Option<Val<'_>>,
    ) -> usize {
        let mut additions = stack
            .as_table(object)
            .filter(|_| key.is_some())
            .map(|it| self.additions(stack, it))
            .unwrap_or_default();
        additions.retain(|&(_, fields)| {
            key.map(|key| stack.get(fields, key)).is_some_and(|it| !stack.is_nil(it))
        });
        let owner = || self.layers().position(|layer| layer.has(stack.address(object)));
        additions.last().map(|&(layer, _)| layer).or_else(owner).unwrap_or_default()
    }

    /// Marks a value that is still where the baseline has it: in `holder`, under a `key` if that is
    /// a table, or with `None` its lack of a metatable or of a list.
    pub(in crate::api) fn mark(
        &self,
        stack: &mut Stack<'_>,
        (holder, node): (Val<'_>, NodeId),
        key: Option<Val<'_>>,
        value: Option<Val<'_>>,
    ) -> Mark {
        let giver =
            if node.0 == 0 && self.0.len() > 1 { self.giver(stack, holder, key) } else { node.0 };
        let layer = self.layer(giver);
        let is_stored = self.layer(node.0).stored.contains(&stack.address(holder));
        let is_played =
            matches!(layer.kind, Kind::Played | Kind::Running) && !self.node(node).is_constant;
        let follows = match value.map(|it| (it, stack.type_of(it))) {
            None => !is_played && !is_stored,
            Some((_, Type::Nil | Type::Boolean | Type::Number | Type::String | Type::None)) => {
                let is_named_constant = key
                    .and_then(|it| stack.as_bytes(it))
                    .is_some_and(|it| layer.constants.contains(it));
                let is_constant = !matches!(layer.kind, Kind::Module(_))
                    || self.node(node).is_constant
                    || is_named_constant;
                is_constant && !is_played && !is_stored
            }
            Some((value, _))
                if !layer.can_name(stack, value) && builtins::name_of(stack, value).is_none() =>
            {
                false
            }
            Some((_, Type::Function)) => !(is_played && is_stored),
            Some((value, _)) if is_played => tables::contains(stack, RUNNING_DEFINITIONS, value),
            Some(_) => !is_stored,
        };
        if follows { Mark::Follows(giver as u8) } else { Mark::Kept }
    }
}
