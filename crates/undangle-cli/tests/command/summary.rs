use crate::{Run, assert_says, run};

const BURN: &str = "local function burn(seconds)
                      local start = os.clock()
                      while os.clock() - start < seconds do end
                    end";

/// Reads a system's total, mean and slowest tick, in milliseconds.
fn figures(run: &Run, system: &str) -> [f64; 3] {
    let line = run.stderr.lines().find(|line| line.trim_start().starts_with(system)).unwrap();
    let numbers = line.split_whitespace().filter_map(|word| word.parse().ok());
    numbers.collect::<Vec<_>>().try_into().unwrap()
}

/// Checks a system's mean against its total, which is printed to a tenth of a millisecond.
#[track_caller]
fn assert_mean_is_over(run: &Run, system: &str, ticks: f64) {
    let [total, mean, _] = figures(run, system);
    assert!(total >= 1.0 && (mean * ticks - total).abs() < 0.1, "{}", run.stderr);
}

#[test]
fn ticks_that_a_restore_has_rewound_still_count() {
    let source = format!(
        "{BURN}
         world:on('new_game', function() world:save('start') end)
         world:system('work', function()
           burn(0.001)
           if world.tick == 6 then world:restore('start') end
         end)"
    );
    let run = run(&source, &["--ticks", "20", "--dt", "1"]);
    assert_says(&run, 0, &["20 ticks in ", "ending on tick 2 (2.00 s of game time)"]);
    assert_mean_is_over(&run, "work", 20.0);
}

#[test]
fn a_system_that_came_late_is_averaged_over_its_own_ticks() {
    let source = format!(
        "{BURN}
         world:system('first', function()
           if world.tick == 15 then world:system('late', function() burn(0.001) end) end
         end)"
    );
    assert_mean_is_over(&run(&source, &["--ticks", "20"]), "late", 5.0);
}

#[test]
fn the_slowest_tick_is_given() {
    let source = format!(
        "{BURN} world:system('spike', function() if world.tick == 3 then burn(0.03) end end)"
    );
    let [total, mean, slowest] = figures(&run(&source, &["--ticks", "10"]), "spike");
    assert!(mean < slowest && (10.0..total + 0.1).contains(&slowest), "{total} {mean} {slowest}");
}
