//! A game's definitions for lua-language-server: the API as it stands in `definitions/api.lua`,
//! and then all that the game and its host have added to it.

mod additions;
mod classes;
mod file;
mod rust;
mod script;
mod signature;
mod syntax;

use std::path::{Path, PathBuf};

use undangle::{Result, World};

pub(crate) use additions::Additions;
pub(crate) use signature::Signature;

use crate::raw::Stack;
use crate::{Scripts, api};
use classes::{ClassNames, Component};
use rust::RustTypes;

const API: &str = include_str!("../../definitions/api.lua");

/// # Types for an editor
impl Scripts {
    /// The name of the file that [`write_definitions`](Self::write_definitions) writes.
    pub const DEFINITIONS_FILE: &str = "undangle.d.lua";

    /// Definitions for lua-language-server of all that scripts can use by now: the API, their own
    /// components, the reflected Rust types, and the host's globals and methods. So ask once the
    /// game is loaded. The same game gives the same text, but another release may word it otherwise.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// #[derive(Reflect)]
    /// struct Homing { target: Option<Entity> }
    ///
    /// # let mut world = World::new();
    /// # let scripts = undangle_lua::Scripts::new(&mut world)?;
    /// assert!(scripts.definitions(&mut world)?.contains("---@field target Entity?"));
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn definitions(&self, world: &mut World) -> Result<String> {
        let game = self.vm.enter(world, |stack, world| Ok(describe_game(stack, world)))?;
        // The file has an opening of its own. A checkout may have given this one CRLF line ends.
        let api: Vec<&str> = API.lines().skip_while(|line| !line.is_empty()).collect();
        Ok(format!("{}{}\n{game}", file::OPENING, api.join("\n")))
    }

    /// Writes the [`definitions`](Self::definitions) into `folder`, where an editor that has opened
    /// it finds them, and returns the file's path. It replaces only a file that it has written.
    pub fn write_definitions(
        &self,
        world: &mut World,
        folder: impl AsRef<Path>,
    ) -> Result<PathBuf> {
        let path = folder.as_ref().join(Self::DEFINITIONS_FILE);
        file::write(&path, &self.definitions(world)?).map(|()| path)
    }
}

fn describe_game(stack: &mut Stack<'_>, world: &mut World) -> String {
    let additions = stack.bindings().additions.borrow();
    let mut scripted = api::definitions(stack);
    scripted.sort_by(|a, b| a.name.cmp(&b.name));
    let reflected: Vec<_> = world.reflected_types().copied().collect();

    let mut names = ClassNames::default();
    let mut components = Vec::new();
    let mut text = String::new();
    for definition in &scripted {
        let class = names.claim(&definition.name);
        text += &script::record(stack, definition).declare(&class);
        components.push(Component { name: definition.name.clone(), class });
    }

    let mut rust_types = RustTypes::new(names, &additions);
    for ty in &reflected {
        let class = rust_types.add(ty.name(), ty.schema());
        // No script can use a name that two types have.
        if world.find_component(ty.name()).is_ok() {
            components.push(Component { name: ty.name().to_owned(), class });
        }
    }
    text += &rust_types.declare();
    text + &classes::declare_components(&components) + &additions.declare(stack)
}
