//! Limits on what crosses between Rust and Lua, each at its figure and one past it.

use undangle::World;
use undangle::reflect::Value;
use undangle_lua::Scripts;

use crate::{Game, assert_fails};

#[test]
fn rust_and_scripts_call_each_other_100_deep() {
    let mut game = Game::new();
    game.world.insert_resource(game.scripts.clone());
    let down = |world: &mut World, (depth,): (u32,)| {
        world.resource::<Scripts>()?.clone().call::<u32>(world, "descend", (depth,))
    };
    game.scripts.add_function("down", down).unwrap();
    game.run("function descend(n) return n == 0 and 0 or 1 + down(n - 1) end");
    game.run("same(coroutine.wrap(descend)(20), 20)");
    // The top level is the first call.
    game.run("same(descend(99), 99)");
    assert_fails(game.try_run("descend(100)"), &["overflow", "at most 100 deep"]);
}

#[test]
fn a_value_that_crosses_nests_128_deep() {
    let mut game = Game::new();
    game.run("deep = 1 for _ = 1, 128 do deep = { deep } end deeper = { deep }");
    let deep: Value = game.scripts.global(&game.world, "deep").unwrap();
    game.scripts.set_global(&game.world, "copy", &deep).unwrap();
    game.run("for _ = 1, 128 do copy = copy[1] end same(copy, 1)");

    assert_fails(game.scripts.global::<Value>(&game.world, "deeper"), &["128"]);
    assert_fails(game.scripts.set_global(&game.world, "copy", &[deep]), &["128"]);
}

#[test]
fn a_value_that_is_copied_to_rust_has_256_mib() {
    let mut game = Game::new();
    game.run(
        "local mebibyte = ('x'):rep(1 << 20) texts = {} for i = 1, 255 do texts[i] = mebibyte end",
    );
    assert_eq!(game.scripts.global::<Vec<String>>(&game.world, "texts").unwrap().len(), 255);
    game.run("texts[256] = texts[1] .. 'x'");
    assert_fails(game.scripts.global::<Vec<String>>(&game.world, "texts"), &["256 MiB"]);
}

#[test]
fn a_field_s_name_in_a_save_has_4096_bytes() {
    let save_with_name_of = |bytes: usize| {
        let mut game = Game::new();
        game.run(&format!(
            "world:component('Odd', {{ [('x'):rep({bytes})] = 1 }}) world:spawn {{ Odd = {{}} }}"
        ));
        game.world.save().and_then(|save| game.world.restore(&save))
    };
    assert!(save_with_name_of(4096).is_ok());
    assert_fails(save_with_name_of(4097), &["4096 bytes", "xxx"]);
}
