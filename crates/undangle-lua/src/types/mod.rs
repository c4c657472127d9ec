//! A game's definitions for lua-language-server: the API as it stands in `definitions/api.lua`,
//! and then all that the game and its host have added to it.

mod additions;
mod classes;
pub(crate) mod file;
mod rust;
mod script;
mod signature;
mod syntax;

use undangle::World;

pub(crate) use additions::Additions;
pub(crate) use signature::Signature;

use crate::state::Stack;
use classes::{ClassNames, Component};
use rust::RustTypes;

const API: &str = include_str!("../../definitions/api.lua");

/// Returns the text of the file of definitions.
pub(crate) fn definitions(stack: &mut Stack<'_>, world: &mut World, added: &Additions) -> String {
    let mut scripted =
        Vec::from_iter(stack.bindings().script_components.by_name.borrow().values().cloned());
    scripted.sort_by(|a, b| a.name.cmp(&b.name));
    let reflected: Vec<_> = world.reflected_types().copied().collect();

    let mut names = ClassNames::default();
    let mut components = Vec::new();
    // The file has an opening of its own. A checkout may have given the API's CRLF line ends.
    let api: Vec<&str> = API.lines().skip_while(|line| !line.is_empty()).collect();
    let mut text = format!("{}{}\n", file::OPENING, api.join("\n"));
    for definition in &scripted {
        let class = names.claim(&definition.name);
        text += &script::record(stack, definition).declare(&class);
        components.push(Component { name: definition.name.clone(), class });
    }

    let mut rust_types = RustTypes::new(names, added);
    for ty in &reflected {
        let class = rust_types.add(ty.name(), ty.schema());
        // No script can use a name that two types have.
        if world.find_component(ty.name()).is_ok() {
            components.push(Component { name: ty.name().to_owned(), class });
        }
    }
    text += &rust_types.declare();
    text + &classes::declare_components(&components) + &added.declare(stack)
}
