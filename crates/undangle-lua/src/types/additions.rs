//! The globals and methods that the host has added.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::signature::Signature;
use super::{script, syntax};
use crate::api::globals;
use crate::state::Stack;

/// Globals that have a type already, which fits whatever the host puts there.
const DECLARED: [&str; 2] = ["arg", "storage"];

#[derive(Default)]
pub(crate) struct Additions {
    /// By dotted name. Data has no signature: its type is that of its value when it is declared.
    globals: BTreeMap<String, Option<Signature>>,
    /// The definitions that have come with each library.
    libraries: BTreeMap<String, String>,
    entity_methods: BTreeMap<String, Signature>,
    type_methods: FxHashMap<TypeId, BTreeMap<String, Signature>>,
}

impl Additions {
    pub(crate) fn add_function(&mut self, path: &str, signature: Signature) {
        self.globals.insert(path.to_owned(), Some(signature));
    }

    pub(crate) fn add_library(&mut self, name: &str, definitions: &str) {
        self.globals.retain(|path, _| path.split('.').next() != Some(name));
        *self.libraries.entry(name.to_owned()).or_default() += &format!("\n{definitions}\n");
    }

    /// Notes a global that holds data. A host may set one in every frame, which allocates only once.
    pub(crate) fn add_data(&mut self, path: &str) {
        let root = path.split('.').next().unwrap_or(path);
        if !DECLARED.contains(&root) && !matches!(self.globals.get(path), Some(None)) {
            self.globals.insert(path.to_owned(), None);
        }
    }

    pub(crate) fn add_entity_method(&mut self, name: &str, signature: Signature) {
        self.entity_methods.insert(name.to_owned(), signature);
    }

    pub(crate) fn add_method<T: 'static>(&mut self, name: &str, signature: Signature) {
        self.type_methods.entry(TypeId::of::<T>()).or_default().insert(name.to_owned(), signature);
    }

    pub(super) fn methods_of(&self, ty: TypeId) -> Vec<(String, Signature)> {
        self.type_methods.get(&ty).cloned().into_iter().flatten().collect()
    }

    /// Declares the globals, and the methods of entities.
    pub(super) fn declare(&self, stack: &mut Stack<'_>) -> String {
        let mut text: String = self.libraries.values().map(String::as_str).collect();
        if !self.entity_methods.is_empty() {
            text += "\n---@class Entity\n";
        }
        for (name, signature) in &self.entity_methods {
            text += &signature.as_member(name, "Entity");
        }

        let mut tables = BTreeSet::new();
        for (path, signature) in &self.globals {
            for holder in path.match_indices('.').map(|(end, _)| &path[..end]) {
                if !self.globals.contains_key(holder) && tables.insert(holder) {
                    text += &format!("\n{} = {{}}\n", variable(holder));
                }
            }
            let ty = signature.map(Signature::as_function).unwrap_or_else(|| {
                stack.scope(|stack| {
                    let value = globals::get(stack, path);
                    script::type_of(stack, value)
                })
            });
            text += &format!("\n---@type {ty}\n{} = nil\n", variable(path));
        }
        text
    }
}

/// Spells the code that names a global, from its dotted name.
fn variable(path: &str) -> String {
    let step = |name| match syntax::is_plain(name) {
        true => format!(".{name}"),
        false => format!("[{}]", syntax::quoted(name)),
    };
    let steps: String = path.split('.').map(step).collect();
    steps.strip_prefix('.').map_or_else(|| format!("_G{steps}"), str::to_owned)
}
