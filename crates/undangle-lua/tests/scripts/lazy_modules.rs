//! Modules that are first required in play, and that edits move, delete, or make so.

use crate::release::Release;

const PURSE: &str = "
    local M, gold, GAIN = { log = {} }, 0, 1
    function M.earn()
      gold = gold + GAIN
      M.log[#M.log + 1] = gold
      return table.concat(M.log, ' ')
    end
    world:spawn {}
    world:on('ping', function() pings = (pings or 0) + 1 end)
    return M";

/// The module has run once, and has its state and its edited constant.
const GOES_ON: &str = "same(seen, '1 11') same(world:count(), 1) world:emit('ping') same(pings, 1)";

fn lazy() -> Release {
    let main = "world:system('earn', function() seen = require('purse').earn() end)";
    Release::of(&[("main.lua", main), ("purse.lua", PURSE)])
}

fn eager() -> Release {
    lazy().edited("world:system", "require('purse') world:system")
}

fn tuned(release: &Release) -> Release {
    release.edited("}, 0, 1", "}, 0, 10")
}

fn moved(release: &Release) -> Release {
    tuned(release).moved("purse.lua", "game/wallet.lua").edited("'purse'", "'game.wallet'")
}

#[test]
fn a_module_keeps_its_state_when_it_moves_or_changes_between_lazy_and_eager() {
    for old in [lazy(), eager()] {
        for new in [tuned(&lazy()), moved(&lazy()), tuned(&eager()), moved(&eager())] {
            let next = new.restoring(&old.saved()).play(GOES_ON).save();
            new.restoring(&next).play("same(seen, '1 11 21')");
        }
    }
}

#[test]
fn a_reload_does_the_same() {
    for old in [lazy(), eager()] {
        for new in [tuned(&lazy()), moved(&lazy())] {
            old.start(1, None).play("").reload(&new).play(GOES_ON);
        }
    }
}

#[test]
fn a_moved_module_of_data_is_known_by_its_content() {
    let main = "world:system('count', function()
                  local tally = require 'tally'
                  tally.count, seen = tally.count + 1, tally.count + 1
                end)";
    let old = Release::of(&[("main.lua", main), ("tally.lua", "return { count = 0 }")]);
    let new = old.moved("tally.lua", "data/tally.lua").edited("'tally'", "'data.tally'");
    new.restoring(&old.saved()).play("same(seen, 2)");
}

#[test]
fn a_module_that_is_moved_and_rewritten_needs_a_migration() {
    let (save, new) = (lazy().saved(), moved(&lazy()).edited("gold + GAIN", "GAIN + gold"));
    new.assert_refuses(&save, &[r#"save:rename_function("purse.lua:"#]);
    let step = "save:rename_function('purse.lua:M.earn', 'game/wallet.lua:M.earn')";
    new.migrating(step).restoring(&save).play(GOES_ON);
}

#[test]
fn a_deleted_module_goes_and_is_reported() {
    let new = lazy().without("purse.lua").edited("require('purse').earn()", "'nothing'");
    let mut session = new.start(1, None);
    let report = session.game.world.restore(&lazy().saved()).unwrap();
    assert_eq!(report.dropped, ["the variable purse.lua: gold"]);
    session.play("world:emit('ping') assert(not pings and not package.loaded.purse)");
}

#[test]
fn a_module_that_nothing_requires_any_more_does_not_stay() {
    let new = lazy().edited("require('purse').earn()", "'nothing'");
    new.restoring(&eager().saved()).play("world:emit('ping') same(pings, nil)");
}

#[test]
fn a_new_module_beside_a_moved_one_runs_when_it_is_first_required() {
    let main = "world:system('earn', function() seen = require('game.wallet').earn() end)
                function greet() return require('greeting') end";
    let greeting = "world:spawn { uid = 'herald' } return {}";
    let files = [("main.lua", main), ("game/wallet.lua", PURSE), ("greeting.lua", greeting)];
    let session = tuned(&Release::of(&files)).restoring(&lazy().saved()).play(GOES_ON);
    session.play("greet() assert(world:find('herald'))");
}

#[test]
fn a_moved_module_with_a_computed_name_is_refused_and_its_loss_is_reported() {
    let (save, new) =
        (lazy().saved(), moved(&lazy()).edited("'game.wallet'", "'game.' .. 'wallet'"));
    new.assert_refuses(&save, &["save:rename_function"]);
    let step = "save:rename_function('purse.lua:M.earn', 'game/wallet.lua:M.earn')";
    let report = new.migrating(step).start(1, None).game.world.restore(&save).unwrap();
    assert!(report.dropped[0].starts_with("the state of purse.lua"), "{:?}", report.dropped);
}
