//! Saves that no game would write. A step of migration stands in for whoever has forged them.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use undangle::reflect::Value;
use undangle::save::Migration;
use undangle::{NewGame, Result, Save, Scope};

use super::{Game, assert_fails};

/// A size at which quadratic work would never end.
const MANY: usize = 100_000;

/// Loads a game whose top level is empty, and has it run `play` once that has ended.
fn played(play: &str, system_access: bool) -> Game {
    let main = format!("world:on('new_game', function() {play} end)");
    let mut game = Game::with(|options| options.system_access = system_access);
    let loader = move |_: &str| Ok(main.clone().into_bytes());
    game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();
    game.world.emit(Scope::World, NewGame).unwrap();
    assert!(game.world.reports().is_empty(), "{:?}", game.world.reports());
    game
}

/// Saves a game, and restores that save as `forge` leaves it.
fn restore_forged(
    game: &mut Game,
    forge: impl Fn(&mut Migration) + Send + Sync + 'static,
) -> Result<()> {
    let save = Save::from_bytes(game.world.save().unwrap().bytes()).unwrap();
    game.world.add_migration(1, move |_, save| {
        forge(save);
        Ok(())
    });
    game.world.restore(&save).map(drop)
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

fn record<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Fields(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

/// Adds an object to a save, and refers to it.
fn add(save: &mut Migration, object: Value) -> Value {
    save.tables_mut().push(object);
    Value::Table(save.tables_mut().len() as u64 - 1)
}

/// Finds the first object that has a field with this text.
fn object_with<'s>(save: &'s mut Migration, field: &str, content: &str) -> &'s mut Value {
    save.tables_mut().iter_mut().find(|it| it.field(field) == Some(&text(content))).unwrap()
}

fn elements(list: Option<&mut Value>) -> &mut Vec<Value> {
    let Some(Value::List(elements)) = list else { panic!("it is no list") };
    elements
}

/// The frames of the first coroutine that waits.
fn frames(save: &mut Migration) -> &mut Vec<Value> {
    elements(object_with(save, "status", "waiting").field_mut("frames"))
}

/// Each kind of place where a game can keep `string.rep`.
const PLACES: [&str; 9] = [
    "storage.kept = string.rep",
    "kept = string.rep",
    "storage.kept = { [string.rep] = true }",
    "local kept = string.rep storage.get = function() return kept end",
    "world:task(function() local kept = string.rep world:wait(1) end)",
    "world:task(function() (function(...) world:wait(1) end)(string.rep) end)",
    "storage.thread = coroutine.create(string.rep)",
    "world:after(1, print, string.rep)",
    "world:component('Box', { content = false }) world:spawn { Box = { content = string.rep } }",
];

/// Restores a save that has `object` in one of the [`PLACES`].
fn restore_with(place: &str, object: Value, system_access: bool) -> Result<()> {
    restore_forged(&mut played(place, system_access), move |save| {
        *object_with(save, "builtin", "string.rep") = object.clone();
    })
}

fn builtin(name: &str) -> Value {
    record([("builtin", text(name))])
}

#[test]
fn with_system_access_a_save_names_nothing_outside_the_sandbox() {
    for place in PLACES {
        restore_with(place, builtin("os.time"), true).unwrap();
        for name in ["io", "io.open", "os", "os.execute", "_G", "load", "require", "package"] {
            assert_fails(restore_with(place, builtin(name), true), &["system access", name]);
        }
        for name in ["io", "os", "_G"] {
            let library = record([("entries", Value::List(Vec::new())), ("library", text(name))]);
            assert_fails(restore_with(place, library, true), &["system access", name]);
        }
    }
}

#[test]
fn without_system_access_those_names_are_unknown() {
    for name in ["io.popen", "os.execute", "os.remove", "debug.getregistry", "string.dump"] {
        assert_fails(restore_with(PLACES[0], builtin(name), false), &["does not give", name]);
    }
}

#[test]
fn with_system_access_a_save_holds_no_chunk() {
    let play = "storage.chunk = load('return io')";
    let save = played(play, false).world.save().unwrap();
    played(play, false).world.restore(&save).unwrap();

    let mut trusted = played(play, true);
    assert_fails(trusted.world.restore(&save), &["is not for sure any in these scripts"]);
    assert_fails(trusted.world.save(), &["system access", "cannot be saved with its text"]);
}

#[test]
fn a_chunk_is_never_bytecode() {
    let outcome = restore_forged(&mut played("storage.chunk = load('return 1')", false), |save| {
        *object_with(save, "text", "return 1").field_mut("text").unwrap() = text("\x1bLuaT");
    });
    assert_fails(outcome, &["binary chunk"]);
}

#[test]
fn a_record_has_few_fields() {
    let outcome = restore_forged(&mut played("", false), |save| {
        add(save, Value::Fields(vec![("filler".into(), Value::Nil); 1000]));
    });
    assert_fails(outcome, &["damaged", "too many fields"]);
}

#[test]
fn a_variable_is_the_local_of_one_frame() {
    let game = &mut played("world:task(function() local own = 1 world:wait(1) end)", false);
    let outcome = restore_forged(game, |save| {
        let variable = add(save, record([("value", text("copied for each frame"))]));
        let frames = frames(save);
        *frames[0].field_mut("locals").unwrap().field_mut("own").unwrap() = variable;
        frames.push(frames[0].clone());
    });
    assert_fails(outcome, &["damaged", "two locals"]);
}

#[test]
fn a_part_of_a_rust_value_holds_no_object() {
    let play = "storage.part = world:spawn { Inventory = {} }.Inventory.items";
    let outcome = restore_forged(&mut played(play, false), |save| {
        let part = save.tables_mut().iter_mut().find_map(|it| it.field_mut("part"));
        elements(part).push(Value::Table(0));
    });
    assert_fails(outcome, &["damaged", "holds a script's object"]);
}

#[test]
fn a_module_is_read_once_however_it_is_spelt() {
    let (mut game, reads) = (Game::new(), Arc::new(AtomicUsize::new(0)));
    let counter = reads.clone();
    let loader = move |path: &str| -> io::Result<Vec<u8>> {
        counter.fetch_add(usize::from(path != "main.lua"), Ordering::Relaxed);
        Ok(b"function greet() end".into())
    };
    game.scripts.load_with(&mut game.world, "main.lua", loader).unwrap();

    let outcome = restore_forged(&mut game, |save| {
        let script = save.tables_mut().iter().find(|it| it.field("outline").is_some());
        let script = script.unwrap().clone();
        for name in ["tool.lua", "./tool.lua", "././tool.lua", "Tool.lua", "TOOL.lua"] {
            let mut module = script.clone();
            *module.field_mut("name").unwrap() = text(name);
            *module.field_mut("is_module").unwrap() = Value::Bool(true);
            add(save, module);
        }
    });
    outcome.unwrap();
    assert_eq!(reads.load(Ordering::Relaxed), 1);
}

#[test]
fn many_timers_share_a_large_table() {
    let play = format!(
        "local shared = {{}}
         for i = 1, {MANY} do
           shared['key' .. i] = true
           world:after(1, print, shared)
         end"
    );
    restore_forged(&mut played(&play, false), |_| {}).unwrap();
}

#[test]
fn many_tasks_hold_one_deep_coroutine() {
    let play = format!(
        "local function sink(depth) return depth == 0 and coroutine.yield() or not sink(depth - 1) end
         local deep = coroutine.create(sink)
         coroutine.resume(deep, {MANY} // 2)
         for _ = 1, {MANY} // 5 do world:task(function(_, held) world:wait(1) end, deep) end"
    );
    restore_forged(&mut played(&play, false), |save| save.restart("another")).unwrap();
}

#[test]
fn many_origins_name_one_large_table() {
    let play = format!("for i = 1, {MANY} do _G['key' .. i] = true end");
    let mut game = played(&play, false);
    let save = game.world.save().unwrap();

    let mut edited = played("", false);
    edited.world.add_migration(1, |_, save| {
        let globals = save.state_mut("lua")?.field("_G").cloned();
        let origins = elements(save.notes_mut("lua")?.field_mut("origins"));
        let origin = origins.iter().find(|it| it.field("object") == globals.as_ref()).unwrap();
        let repeated = ["name", "object"].map(|name| (name, origin.field(name).unwrap().clone()));
        origins.extend(vec![record(repeated); MANY]);
        Ok(())
    });
    edited.world.restore(&save).unwrap();
}

#[test]
fn a_task_that_has_lost_its_wait_ends() {
    let game = &mut played("task = world:task(function() world:wait(1) end)", false);
    let outcome = restore_forged(game, |save| {
        let drop_waits = |_, callbacks: &mut Value| {
            elements(callbacks.field_mut("list"))
                .retain(|it| it.field("wakes") == Some(&Value::Nil));
            Ok(())
        };
        save.update("callbacks", drop_waits).unwrap();
    });
    outcome.unwrap();
    game.run("assert(not task.active)");
}
