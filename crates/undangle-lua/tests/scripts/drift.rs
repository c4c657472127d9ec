//! The API and its definitions have the same members.
//!
//! Scripts cannot list an object's members. But each one's name is a word in this crate's source,
//! so `drift.lua` tries every such word on a sample of each class.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Serialize;

use crate::maps::game_with_maps;

const API: &str = include_str!("../../definitions/api.lua");

#[derive(Serialize, Default)]
struct Class<'a> {
    parent: Option<&'a str>,
    /// Each with its type.
    members: BTreeMap<&'a str, &'a str>,
}

/// The classes, and the globals as a class called `_G`.
fn parse(definitions: &str) -> BTreeMap<&str, Class<'_>> {
    let (mut classes, mut variables) = (BTreeMap::<_, Class<'_>>::new(), BTreeMap::new());
    let mut current = "";
    for line in definitions.lines() {
        let words: Vec<&str> = line.split([' ', ':', '(']).filter(|it| !it.is_empty()).collect();
        let (class, member, ty) = match words[..] {
            ["---@class", name, ref parent @ ..] => {
                current = name;
                classes.entry(name).or_default().parent = parent.first().copied();
                continue;
            }
            ["local", variable, "=", "{}"] => {
                variables.insert(variable, current);
                continue;
            }
            [global, "=", "{}"] => {
                variables.insert(global, current);
                ("_G", global, "any")
            }
            ["---@field", name, ty, ..] if !name.starts_with('[') => {
                (current, name.trim_end_matches('?'), ty.trim_end_matches('?'))
            }
            ["function", variable, name, ..] => {
                let (variable, name) = variable.split_once('.').unwrap_or((variable, name));
                (variables[variable], name, "function")
            }
            _ => continue,
        };
        classes.entry(class).or_default().members.insert(member, ty);
    }
    classes
}

fn collect_words(folder: &Path, words: &mut BTreeSet<String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            collect_words(&path, words);
        } else if let Ok(text) = fs::read_to_string(path) {
            let all = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
            // Those with a capital are components.
            words.extend(all.filter(|it| it.starts_with(char::is_lowercase)).map(str::to_owned));
        }
    }
}

fn differences(definitions: &str) -> Vec<String> {
    let mut words = BTreeSet::new();
    collect_words(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &mut words);
    let mut game = game_with_maps();
    game.run("same, raises = nil, nil");
    game.scripts.run(&mut game.world, "drift.lua", include_str!("drift.lua")).unwrap();
    game.scripts.call(&mut game.world, "differences", (parse(definitions), words)).unwrap()
}

#[test]
fn the_definitions_match_the_api() {
    assert_eq!(differences(API), [""; 0]);
}

#[test]
fn drift_is_noticed_in_both_directions() {
    let drifted = API
        .replace("function Entity:children(", "function Entity:offspring(")
        .replace("---@field offset_x ", "---@field shift_x ")
        .replace("---@field tick integer", "---@field tick string")
        .replace("---@field uid? string", "")
        .replace("storage = {}", "---@class undangle.Ghost");
    let expected = [
        "Entity.children is not declared",
        "Entity.offspring does not exist",
        "_G.storage is not declared",
        "undangle.Ghost has no sample",
        "undangle.Layer.offset_x is not declared",
        "undangle.Layer.shift_x does not exist",
        "undangle.Template.uid is not declared",
        "undangle.World.tick is declared as string, but is integer",
    ];
    assert_eq!(differences(&drifted), expected);
}
