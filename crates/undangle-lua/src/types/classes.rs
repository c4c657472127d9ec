//! The classes that stand for a component, whether Rust or a script has defined it.
//!
//! `Health` is the instance, and `Health.given` is what a spawn takes for it. The members are on a
//! third class, which `Health` inherits: so a game may declare one again with a narrower type.

use std::collections::BTreeSet;

use super::signature::Signature;
use super::syntax;

/// Hands out the names of classes, each once.
pub(super) struct ClassNames(BTreeSet<String>);

impl Default for ClassNames {
    fn default() -> Self {
        Self(BTreeSet::from(["Entity".to_owned()]))
    }
}

impl ClassNames {
    /// The name itself, if it is free and a class may have it: queries find a class by that name.
    /// Any other gets a dot, which keeps it from those and from the names of Lua's own types.
    pub(super) fn claim(&mut self, name: &str) -> String {
        let word: String = name
            .chars()
            .map(|letter| if letter.is_alphanumeric() { letter } else { '_' })
            .collect();
        if word == name && name.starts_with(char::is_uppercase) && self.0.insert(word.clone()) {
            return word;
        }
        let mut candidates = (1..).map(|number| format!("Type{number}.{word}_"));
        candidates.find(|class| self.0.insert(class.clone())).expect("numbers do not run out")
    }
}

pub(super) struct Field {
    /// Spelt already.
    pub(super) key: String,
    /// Its type when it is read.
    pub(super) read: String,
    /// Its type in a spawn table.
    pub(super) given: String,
}

/// The members of a struct, an enum's object or a script's component.
#[derive(Default)]
pub(super) struct Record {
    pub(super) fields: Vec<Field>,
    pub(super) methods: Vec<(String, Signature)>,
}

impl Record {
    pub(super) fn declare(&self, class: &str) -> String {
        self.declare_instance(class) + &self.declare_given(class)
    }

    /// `partial` lets a table that is assigned to a field of this type leave fields out.
    pub(super) fn declare_instance(&self, class: &str) -> String {
        let mut text = format!("\n---@class {class}.members\n");
        for Field { key, read, .. } in &self.fields {
            text += &format!("---@field {key} {read}\n");
        }
        for (name, signature) in &self.methods {
            text += &signature.as_member(name, class);
        }
        text + &format!("\n---@class (partial) {class}: {class}.members\n")
    }

    pub(super) fn declare_given(&self, class: &str) -> String {
        let mut text = format!("\n---@class {class}.given: undangle.Closed\n");
        for Field { key, given, .. } in &self.fields {
            text += &format!("---@field {key} {}\n", syntax::optional(given));
        }
        text
    }
}

pub(super) struct Component {
    pub(super) name: String,
    pub(super) class: String,
}

/// What `definitions/any_game.lua` declares for a game that is not known.
pub(super) fn declare_components(components: &[Component]) -> String {
    let mut entity = String::from("\n---@class Entity\n");
    let mut template = String::from("\n---@class undangle.Template: undangle.Closed\n");
    for Component { name, class } in components {
        let key = syntax::key(name);
        if name.starts_with(char::is_uppercase) {
            entity += &format!("---@field {key} {class}\n");
            template += &format!("---@field {key}? {class}.given|{class}\n");
        }
    }
    let names = match components {
        [] => "string".to_owned(),
        _ => syntax::one_of(components.iter().map(|component| component.name.as_str())),
    };
    format!("{entity}{template}\n---@alias undangle.Name {names}\n")
}
