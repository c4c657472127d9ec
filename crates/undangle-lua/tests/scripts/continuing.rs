//! Top levels that continue a saved game.

use undangle::SaveFolder;

use crate::release::Release;

const MAIN: &str = "
    local rules = require 'rules'
    local STEP, total = 1, 0
    storage.games = 0
    world:on('new_game', function() storage.games = storage.games + 1 end)
    world:task(function() world:wait(0.5) rules.greetings = rules.greetings + 1 end)
    world:system('count', function()
      total, rules.ticks = total + STEP, rules.ticks + 1
      seen = table.concat({ total, rules.ticks, rules.speed, require('late').next() }, ' ')
    end)
    if #world:saves() > 0 then world:restore('auto') end
    -- More.";

fn game() -> Release {
    Release::of(&[
        ("main.lua", MAIN),
        ("rules.lua", "return { ticks = 0, greetings = 0, speed = 10 }"),
        (
            "late.lua",
            "local GAIN, sum = 100, 0 return { next = function() sum = sum + GAIN return sum end }",
        ),
    ])
}

fn tuned(release: &Release) -> Release {
    release
        .edited("total = 1, 0", "total = 2, 0")
        .edited("speed = 10", "speed = 20")
        .edited("sum = 100", "sum = 1000")
        .edited("storage.games = 0", "storage.games, storage.new = 0, true")
}

#[test]
fn a_continued_game_keeps_its_state_and_follows_later_edits() {
    let second = game().start(1, Some(&game().saved())).play("same(seen, '2 2 10 200')").save();
    let checks = "same(seen, '4 3 20 1200') same(require('rules').greetings, 1)
                  assert(storage.games == 1 and storage.new)";
    let third = tuned(&game()).start(1, Some(&second)).play(checks).save();
    game().start(1, Some(&third)).play("same(seen, '5 4 10 1300')");
    game().start(1, Some(&game().saved())).play("").reload(&tuned(&game())).play(checks);
}

#[test]
fn a_later_restore_does_not_take_the_continued_save_s_values_for_the_text_s() {
    let unplayed = game().start(1, None).save();
    let late = game().start(1, None).play("").play("require('rules').extra = 1").save();
    let mut session = tuned(&game()).start(1, Some(&late));
    session.game.world.restore(&unplayed).unwrap();
    session.play("same(seen, '2 1 20 1000') same(require('rules').extra, nil)");
}

#[test]
fn what_a_top_level_defines_after_its_restore_is_code_and_what_it_counts_is_state() {
    let release = game().edited(
        "-- More.",
        "rules.ticks = rules.ticks + 10
         function rules.name() return 'old' end
         Limits = { high = 1 }",
    );
    let second = release.start(1, Some(&release.saved())).play("same(seen, '2 22 10 200')").save();
    let edited = release.edited("'old'", "'new'").edited("high = 1", "high = 2");
    edited.restoring(&second).play(
        "same(seen, '3 23 10 300') same(require('rules').name(), 'new') same(Limits.high, 2)",
    );
}

#[test]
fn a_continued_game_keeps_what_its_top_level_had_generated() {
    let release = game().edited(
        "storage.games = 0",
        "storage.games = 0 dungeon = { math.random(1 << 40) } storage.first = dungeon[1]",
    );
    tuned(&game())
        .edited("0, true", "0, true dungeon = { math.random(1 << 40) } storage.first = dungeon[1]")
        .start(2, Some(&release.saved()))
        .play("same(dungeon[1], storage.first) same(seen, '3 2 20 1100')");
}

#[test]
fn a_later_top_level_can_continue_a_game_too() {
    let (first, mut session) = (game().saved(), game().start(1, None));
    SaveFolder::new(session.game._saves.path()).write("other", &first).unwrap();
    session.game.run("world:restore('other')");
    let second = session.play("same(seen, '2 2 10 200')").save();
    tuned(&game()).restoring(&second).play("same(seen, '4 3 20 1200')");
}

#[test]
fn what_a_top_level_sets_up_for_want_of_a_save_outlasts_an_edit() {
    let set_up = "Party = { size = 3 } rings = 0 world:every(1, function() rings = rings + 1 end)";
    let line = "if #world:saves() > 0 then world:restore('auto') end";
    for choice in [
        format!("if #world:saves() > 0 then world:restore('auto') else {set_up} end"),
        format!("world:restore('auto', function(ok) if not ok then {set_up} end end)"),
    ] {
        let release = game().edited(line, &choice);
        let checks = "same(seen, '3 2 20 1100') same(Party.size, 3) same(rings, 2)";
        tuned(&release).start(1, Some(&release.saved())).play(checks);

        let mut session = release.start(1, None).play("");
        SaveFolder::new(session.game._saves.path()).write("auto", &session.save()).unwrap();
        session.reload(&tuned(&release)).play(checks);
    }
}

#[test]
fn a_listener_that_follows_the_restore_is_not_added_again_at_each_start() {
    let release = game().edited("-- More.", "world:on('ping', function() pings = pings + 1 end)");
    let second = release.start(1, Some(&release.saved())).save();
    release.start(1, Some(&second)).play("pings = 0 world:emit('ping') same(pings, 1)");
}
