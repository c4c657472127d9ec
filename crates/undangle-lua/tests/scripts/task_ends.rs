//! However a task ends, its `<close>` variables are closed, once.

use crate::Game;

/// A game in which `e` has a waiting `task`, whose coroutine is `thread`. `closed` counts.
fn waiting() -> Game {
    let mut game = Game::new();
    game.run(
        r#"closed = 0
           function guard(on_close) return setmetatable({}, { __close = on_close }) end
           function work(_, before_waiting)
             local _ <close> = guard(function() closed = closed + 1 end)
             thread = coroutine.running()
             if before_waiting then before_waiting() end
             world:wait(10)
           end
           world:handler("work", work)
           world:save("idle")
           parent = world:spawn {}
           e = world:spawn { parent = parent }
           task = e:task(work)"#,
    );
    game
}

#[test]
fn a_script_ends_it() {
    for end in [
        "e:despawn()",
        "parent:despawn()",
        "task:cancel()",
        "e:recreate {}",
        "world:hold(e) e.parent = nil world:release(e) world:collect()",
        "assert(coroutine.close(thread))",
        "assert(coroutine.resume(thread))",
        "world:system('end', function() e:despawn() same(closed, 1) end) world:step()",
    ] {
        let mut game = waiting();
        game.run(&format!(
            "{end} assert(closed == 1 and not task.active) world:step(700) same(closed, 1)"
        ));
        assert!(game.world.reports().is_empty(), "{end}: {:?}", game.world.reports());
    }
}

#[test]
fn the_host_ends_it() {
    let mut game = waiting();
    let entity = game.scripts.global(&game.world, "e").unwrap();
    game.world.despawn(entity).unwrap();
    game.run("same(closed, 1)");
}

/// The timeline that it ran in has been abandoned, so there is nothing to clean up.
#[test]
fn a_restore_or_a_rollback_discards_it_unclosed() {
    waiting().run("local old = task world:restore('idle') world:step(700) assert(closed == 0 and not old.active)");

    let mut game = waiting();
    let snapshot = game.world.snapshot().unwrap();
    game.run("e:task(work)");
    game.world.roll_back(&snapshot).unwrap();
    game.run("assert(closed == 0 and task.active) e:despawn() same(closed, 1)");
}

#[test]
fn it_ends_itself() {
    waiting().run("e:task('work', function() e:despawn() end) same(closed, 2)");
}

#[test]
fn a_named_one_that_has_been_restored_can_be_closed_from_outside() {
    let mut game = waiting();
    game.run(
        "task:cancel() e:task('work') world:save('busy') world:restore('busy') same(closed, 1)",
    );
    game.run("coroutine.close(thread) same(closed, 2)");
    assert!(game.world.is_idle());
}

#[test]
fn an_unloaded_owner_only_pauses_it() {
    waiting().run(
        "parent.level = 'cave' world:unload_level('cave') assert(closed == 0 and task.active)",
    );
}

#[test]
fn a_failure_while_closing_is_reported() {
    let mut game = waiting();
    game.run(
        r#"local function failing(_, fails_first)
             local _ <close> = guard(function() error("stuck") end)
             assert(not fails_first, "broken")
             world:wait(10)
           end
           e:task(failing)
           e:task(failing, true)
           e:despawn()
           same(closed, 1)"#,
    );
    let reports: Vec<_> = game.world.reports().iter().map(|it| it.error.to_string()).collect();
    assert_eq!(reports.len(), 2, "{reports:?}");
    assert!(reports[0].contains("stuck") && reports[0].contains("broken"), "{reports:?}");
    assert!(reports[1].contains("stuck"), "{reports:?}");
}

#[test]
fn closing_that_ends_more_tasks_for_ever_does_not_hang() {
    waiting().run(
        r#"local rounds = 0
           local function again()
             local _ <close> = guard(function() rounds = rounds + 1 world:task(again):cancel() end)
             world:wait(10)
           end
           world:task(again):cancel()
           assert(rounds > 1 and rounds < 100)"#,
    );
}

#[test]
fn a_script_that_runs_a_task_to_its_end_gets_the_results() {
    let mut game = Game::new();
    game.run(
        "local thread
         local task = world:task(function()
           thread = coroutine.running()
           world:wait(9)
           return 1, 2, 3
         end)
         world:step()
         same(table.concat({ select(2, coroutine.resume(thread)) }, ' '), '1 2 3')
         assert(not task.active and coroutine.status(thread) == 'dead')",
    );
}

#[test]
fn a_script_that_runs_a_task_into_an_error_gets_that() {
    let mut game = Game::new();
    game.run(
        "local thread
         local task = world:task(function()
           thread = coroutine.running()
           world:wait(9)
           error('mine', 0)
         end)
         world:step()
         same(select(2, coroutine.resume(thread)), 'mine')
         assert(not task.active and coroutine.status(thread) == 'dead')",
    );
}
