//! The paths to a layer's objects.
//!
//! Each object has one: the shortest of names, and through a list only if there is no other.
//! Positions in a list mean little once it is edited, so what only a list leads to has a hash of
//! its content too.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use undangle::World;

use super::fingerprint::Fingerprint;
use super::layer::{Layer, Step};
use crate::api::lua_ref::LuaRef;
use crate::api::sources::Function;
use crate::api::{builtins, objects, tables};
use crate::hash;
use crate::state::{Number, Stack, Val};

/// The parts of a component's or a system's definition that only the runtime has, and that never change.
const FIXED_PARTS: [&[u8]; 5] = [b"fields", b"defaults", b"objects", b"before", b"after"];

/// One object, and the last step of its path.
pub(in crate::api) struct Node {
    /// `None` for a root.
    pub(in crate::api) parent: Option<usize>,
    pub(in crate::api) step: Step<'static>,
    /// The first table on its path that is left through its list.
    pub(in crate::api) list: Option<usize>,
    /// Of its content if it is in a list, and otherwise of its path.
    pub(in crate::api) hash: u64,
    /// Whether it is known to be the same whenever its layer's text runs.
    pub(super) is_constant: bool,
}

pub(super) struct Nodes {
    /// Each comes after its parent.
    pub(super) all: Vec<Node>,
    pub(super) by_address: FxHashMap<usize, usize>,
    /// Those of the layer's originals, once they have been needed.
    pub(super) fingerprints: OnceLock<Vec<Fingerprint>>,
    /// An array of their objects.
    objects: LuaRef,
}

impl Nodes {
    pub(super) fn of(stack: &mut Stack<'_>, world: &World, layer: &Layer) -> Self {
        let mut nodes = Self {
            all: Vec::new(),
            by_address: FxHashMap::default(),
            fingerprints: OnceLock::new(),
            objects: LuaRef::to_new_table(stack),
        };
        nodes.add_roots(stack, layer);
        let (mut named, mut listed) = (0, 0);
        while listed < nodes.all.len() {
            while named < nodes.all.len() {
                nodes.add_children(stack, layer, named, false);
                named += 1;
            }
            (listed..named).for_each(|node| nodes.add_children(stack, layer, node, true));
            listed = named;
        }
        // In the second round, what refers into another list takes in the content that is there.
        (0..2).for_each(|_| nodes.hash_contents(stack, world, layer));
        nodes
    }

    fn add_roots(&mut self, stack: &mut Stack<'_>, layer: &Layer) {
        let roots = layer.roots.push_table(stack);
        tables::visit_fields(stack, roots, |stack, name, root| {
            self.add(stack, layer, None, Step::Name(name.as_bytes().into()), root)
        });
        for (position, original) in layer.trace.originals.iter().enumerate() {
            stack.scope(|stack| {
                for is_data in [false, true] {
                    let value = original.push(stack, is_data);
                    self.add(stack, layer, None, Step::Callback(position, is_data), value);
                }
            });
        }
    }

    fn visit_steps(
        &self,
        stack: &mut Stack<'_>,
        layer: &Layer,
        node: usize,
        visit: impl for<'i> FnMut(&mut Stack<'i>, Step<'i>, Val<'i>),
    ) {
        stack.scope(|stack| {
            let object = self.object(stack, node);
            layer.visit_steps(stack, object, visit);
        });
    }

    pub(super) fn object<'s>(&self, stack: &mut Stack<'s>, node: usize) -> Val<'s> {
        let objects = self.objects.push_table(stack);
        stack.get_element(objects, node as i64 + 1)
    }

    fn add_children(
        &mut self,
        stack: &mut Stack<'_>,
        layer: &Layer,
        parent: usize,
        are_items: bool,
    ) {
        stack.scope(|stack| {
            let object = self.object(stack, parent);
            layer.visit_steps(stack, object, |stack, step, child| {
                if matches!(step, Step::Item(_)) == are_items {
                    self.add(stack, layer, Some(parent), step, child);
                }
            });
        });
    }

    /// Gives an object a path, unless it has one or can have none.
    fn add(
        &mut self,
        stack: &mut Stack<'_>,
        layer: &Layer,
        parent: Option<usize>,
        step: Step<'_>,
        object: Val<'_>,
    ) {
        if !layer.can_name(stack, object) || self.by_address.contains_key(&stack.address(object)) {
            return;
        }
        let above = parent.map(|parent| &self.all[parent]);
        let (step, is_named_constant) = match step {
            Step::Name(name) => {
                let last_word = name.rsplit(|byte| b". ".contains(byte)).next().unwrap_or_default();
                let is_fixed = parent.is_some_and(|it| self.is_definition(it))
                    && FIXED_PARTS.contains(&&*name);
                let is_constant = is_fixed || layer.constants.contains(last_word);
                (Step::Name(name.into_owned().into()), is_constant)
            }
            Step::Item(position) => (Step::Item(position), false),
            Step::Inner => (Step::Inner, false),
            Step::Callback(position, is_data) => (Step::Callback(position, is_data), false),
        };
        let node = Node {
            parent,
            list: above.and_then(|it| it.list).or(parent.filter(|_| matches!(step, Step::Item(_)))),
            hash: match &step {
                Step::Name(name) => hash::of_bytes(above.map_or(0, |it| it.hash), name),
                _ => above.map_or(0, |it| it.hash),
            },
            is_constant: is_named_constant || above.is_some_and(|it| it.is_constant),
            step,
        };
        self.by_address.insert(stack.address(object), self.all.len());
        self.all.push(node);
        let objects = self.objects.push_table(stack);
        stack.set_element(objects, self.all.len() as i64, object);
    }

    /// Whether a node is a definition in the registry, whose roots alone have names in brackets.
    fn is_definition(&self, node: usize) -> bool {
        let name_of_root = |node: &Node| {
            if let (None, Step::Name(name)) = (node.parent, &node.step) {
                name.to_vec()
            } else {
                Vec::new()
            }
        };
        let node = &self.all[node];
        match node.parent {
            Some(parent) => name_of_root(&self.all[parent]).ends_with(b")"),
            None => name_of_root(node).starts_with(b"("),
        }
    }

    /// Hashes what is in lists, from the leaves up.
    fn hash_contents(&mut self, stack: &mut Stack<'_>, world: &World, layer: &Layer) {
        let earlier: Vec<u64> = self.all.iter().map(|node| node.hash).collect();
        for node in (0..self.all.len()).rev() {
            if self.all[node].list.is_none() {
                continue;
            }
            let mut named = 0_u64;
            let mut listed = stack.scope(|stack| self.hash_of_code(stack, world, node));
            self.visit_steps(stack, layer, node, |stack, step, value| {
                let part = match self.by_address.get(&stack.address(value)) {
                    Some(&child) if self.all[child].parent == Some(node) => self.all[child].hash,
                    Some(&other) => earlier[other],
                    None => hash_of_leaf(stack, value),
                };
                match step {
                    // The order of names does not count.
                    Step::Name(name) => named = named.wrapping_add(hash::of_bytes(part, &name)),
                    _ => listed = hash::of_number(listed, part),
                }
            });
            self.all[node].hash = hash::of_number(listed, named);
        }
    }

    /// Hashes what a closure, a query or a map is, apart from the values that it holds.
    fn hash_of_code(&self, stack: &mut Stack<'_>, world: &World, node: usize) -> u64 {
        let object = self.object(stack, node);
        match stack.as_closure(object).and_then(|it| Function::of_closure(stack, it)) {
            Some(Function { source, position, .. }) => {
                source.outline.as_ref().map_or(source.version, |it| it.functions[position].text)
            }
            None => objects::describe_fixed(stack, world, object)
                .map_or(0, |it| hash::of_bytes(0, format!("{it:?}").as_bytes())),
        }
    }
}

pub(super) fn hash_of_leaf(stack: &mut Stack<'_>, value: Val<'_>) -> u64 {
    match (stack.as_number(value), stack.as_bytes(value)) {
        (Some(Number::Int(number)), _) => hash::of_number(1, number.cast_unsigned()),
        // The bits of a NaN depend on the processor.
        (Some(Number::Float(number)), _) if number.is_nan() => {
            hash::of_number(2, f64::NAN.to_bits())
        }
        (Some(Number::Float(number)), _) => hash::of_number(2, number.to_bits()),
        (_, Some(text)) => hash::of_bytes(3, text),
        _ => hash::of_bytes(
            stack.is_truthy(value).into(),
            builtins::name_of(stack, value).unwrap_or_default().as_bytes(),
        ),
    }
}
