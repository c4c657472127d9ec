//! The classes that stand for a component, whether Rust or a script has defined it.
//!
//! `Health` is the instance, and `Health.given` is what a spawn takes for it. The members are on a
//! third class, which `Health` inherits: so a game may declare one again with a narrower type.

use std::collections::BTreeSet;

use super::signature::Signature;
use super::syntax;

/// What follows a class's name in those of its companions. The last two are for enums.
const SUFFIXES: [&str; 5] = ["", ".members", ".given", ".value", ".table"];

/// Hands out the names of classes, each once.
pub(super) struct ClassNames(BTreeSet<String>);

impl Default for ClassNames {
    fn default() -> Self {
        Self(BTreeSet::from(["Entity".to_owned()]))
    }
}

impl ClassNames {
    /// Picks a class's name: `name` itself if it can be, since a query finds a component's class by
    /// that.
    pub(super) fn claim(&mut self, name: &str) -> String {
        let spell =
            |letter: char| if letter.is_alphanumeric() || letter == '.' { letter } else { '_' };
        let word: String = name.chars().skip_while(|it| !it.is_alphabetic()).map(spell).collect();
        // Lua's own types are in lower case.
        let itself = (word == name && name.starts_with(char::is_uppercase)).then(|| word.clone());
        let mut candidates =
            itself.into_iter().chain((1..).map(|number| format!("{word}_{number}")));
        candidates.find(|class| self.take(class)).expect("numbers do not run out")
    }

    fn take(&mut self, class: &str) -> bool {
        let family = SUFFIXES.map(|suffix| format!("{class}{suffix}"));
        let is_free = family.iter().all(|name| !self.0.contains(name));
        if is_free {
            self.0.extend(family);
        }
        is_free
    }
}

pub(super) struct Field {
    /// Spelt already.
    pub(super) key: String,
    /// The field's type when it is read.
    pub(super) read: String,
    /// The field's type in a spawn table.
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
        self.declare_instance(class) + &self.declare_given(&format!("{class}.given"))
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
        let mut text = format!("\n---@class {class}: undangle.Closed\n");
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

/// Adds the components to what the API says of entities and of spawn tables.
pub(super) fn declare_components(components: &[Component]) -> String {
    let mut entity = String::from("\n---@class Entity\n");
    let mut template = String::from("\n---@class undangle.Template: undangle.Closed\n");
    for Component { name, class } in components {
        // A Rust type may be registered under any name, but lower case is for an entity's own members.
        if name.starts_with(char::is_uppercase) {
            let key = syntax::key(name);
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
