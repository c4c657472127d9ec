//! The Lua reference has a row for each member of the API, and for nothing else.
//!
//! It is compared with the definitions for editors, which `undangle-lua` compares with the API.

use std::collections::BTreeSet;

use crate::page::Page;

const DEFINITIONS: &str = include_str!("../../../../crates/undangle-lua/definitions/api.lua");
const REFERENCE: &str = include_str!("../../../scripting.md");

/// What the reference calls a value of each class.
const RECEIVERS: [(&str, &str); 16] = [
    ("Entity", "e"),
    ("undangle.Collider", "collider"),
    ("undangle.Layer", "layer"),
    ("undangle.Level", "level"),
    ("undangle.Map", "map"),
    ("undangle.Migration", "save"),
    ("undangle.Query", "q"),
    ("undangle.ReadEvent", "event"),
    ("undangle.SaveReport", "report"),
    ("undangle.Scope", "owner"),
    ("undangle.System", "system"),
    ("undangle.SystemOptions", "options"),
    ("undangle.Template", "template"),
    ("undangle.Tile", "tile"),
    ("undangle.Token", "token"),
    ("undangle.World", "world"),
];

/// From `world:spawn(...)`, `Scope.after(...)` or `e.name`: the receiver, and the member as the
/// reference writes it, `:spawn` for a method and `.name` for a field.
fn split_member(code: &str) -> Option<(&str, String)> {
    let (path, sign) = code.split_once('(').map_or((code, '.'), |(path, _)| (path, ':'));
    let (receiver, name) = path.split_once([':', '.'])?;
    // Those with a capital are components.
    name.starts_with(char::is_lowercase).then(|| (receiver, format!("{sign}{name}")))
}

fn receiver_of(class: &str) -> &'static str {
    let found = RECEIVERS.iter().find(|(name, _)| *name == class);
    found.unwrap_or_else(|| panic!("RECEIVERS lacks {class}")).1
}

fn defined() -> BTreeSet<String> {
    let (mut members, mut class) = (BTreeSet::new(), "");
    for line in DEFINITIONS.lines() {
        match Vec::from_iter(line.split(' '))[..] {
            ["---@class", name, ..] => class = name.trim_end_matches(':'),
            ["---@field", name, ..] if !name.starts_with('[') => {
                members.insert(format!("{}.{}", receiver_of(class), name.trim_end_matches('?')));
            }
            ["function", signature, ..] => {
                let (variable, member) = split_member(signature).unwrap();
                // The world's methods stand among the classes that they return.
                let receiver = if variable == "world" { variable } else { receiver_of(class) };
                members.insert(format!("{receiver}{member}"));
            }
            [global, "=", "{}"] => _ = members.insert(global.to_owned()),
            _ => {}
        }
    }
    members
}

fn differences(reference: &str) -> Vec<String> {
    let (defined, page) = (defined(), Page::parse("scripting.md", reference));
    let is_of_api = |receiver: &str| RECEIVERS.iter().any(|(_, known)| *known == receiver);
    let members = page.entries.iter().filter_map(|entry| split_member(entry));
    let members = members.filter(|(receiver, _)| is_of_api(receiver));
    let mut listed = BTreeSet::from_iter(members.map(|(receiver, it)| format!("{receiver}{it}")));
    let globals = page.entries.iter().filter(|entry| defined.contains(*entry));
    listed.extend(globals.cloned());

    let missing = defined.difference(&listed).map(|member| format!("{member} has no row"));
    let unknown = listed.difference(&defined).map(|member| format!("{member} does not exist"));
    missing.chain(unknown).collect()
}

#[test]
fn the_reference_lists_exactly_the_api() {
    assert_eq!(differences(REFERENCE), [""; 0]);
}

#[test]
fn a_missing_or_an_invented_row_is_noticed() {
    let drifted = REFERENCE.replace("`e:children()`", "`e:offspring()`").replace("`tile.x`", "");
    let expected = ["e:children has no row", "tile.x has no row", "e:offspring does not exist"];
    assert_eq!(differences(&drifted), expected);
}

#[test]
fn the_player_s_reference_lists_exactly_its_functions() {
    let mut game =
        undangle_player::Game::new(undangle::World::new(), ".", &Default::default()).unwrap();
    let definitions = game.scripts.definitions(&mut game.world).unwrap();
    let (_, of_player) = definitions.split_once("---@class undangle.Player").unwrap();
    let name = |line: &str| match line.split_once(' ')? {
        ("function", rest) => {
            Some(rest.trim_start_matches("undangle.").split('(').next()?.to_owned())
        }
        ("---@field", rest) => rest.split_once("? fun").map(|(name, _)| format!("undangle.{name}")),
        _ => None,
    };
    let defined = BTreeSet::from_iter(of_player.lines().filter_map(name));
    let page = Page::parse("player.md", include_str!("../../../player.md"));
    let listed = page.entries.iter().filter_map(|entry| Some(entry.split_once('(')?.0.to_owned()));
    assert_eq!(defined, listed.collect());
}
