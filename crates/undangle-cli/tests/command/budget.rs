//! The time budget counts the script's own time.

use std::io::Read;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::{Run, assert_says, command, game, run};

#[test]
fn waiting_for_a_slow_reader_costs_no_budget() {
    let folder = game("for _ = 1, 100 do print(('x'):rep(10000)) end");
    let mut command = command(folder.path(), &["--budget", "1"]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    sleep(Duration::from_secs(2));
    let run = Run::from(child.wait_with_output().unwrap());
    assert_says(&run, 0, &[]);
    assert_eq!(run.stdout.lines().count(), 100);
}

#[test]
fn an_endless_loop_that_prints_is_still_stopped() {
    assert_says(&run("while true do print() end", &["--budget", "0.2"]), 1, &["budget"]);
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix signals")]
fn time_in_which_the_process_is_stopped_costs_no_budget() {
    let folder = game("print() local start = os.clock() while os.clock() < start + 0.6 do end");
    let mut command = command(folder.path(), &["--budget", "4"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let signal =
        |name| Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())).status();
    sleep(Duration::from_millis(400));
    signal("STOP").unwrap();
    sleep(Duration::from_secs(5));
    signal("CONT").unwrap();
    assert_says(&child.wait_with_output().unwrap().into(), 0, &[]);
}
