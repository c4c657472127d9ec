//! How often each stage has accepted and refused its input, which shows how deep a run gets.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Counts {
    accepted: u64,
    refused: u64,
    last_error: String,
}

static STAGES: Mutex<BTreeMap<String, Counts>> = Mutex::new(BTreeMap::new());

pub fn count(stage: &str, is_accepted: bool) {
    let mut stages = STAGES.lock().unwrap();
    let counts = stages.entry(stage.to_owned()).or_default();
    *if is_accepted { &mut counts.accepted } else { &mut counts.refused } += 1;
}

/// Counts an outcome. An error is put into words, since that is code too.
pub fn attempt<T>(stage: &str, outcome: Result<T, impl Display>) -> Option<T> {
    count(stage, outcome.is_ok());
    outcome.inspect_err(|error| note_error(stage, error.to_string())).ok()
}

/// Keeps a stage's latest error, which shows why it refuses what it should not.
fn note_error(stage: &str, error: String) {
    assert!(!error.is_empty());
    STAGES.lock().unwrap().entry(stage.to_owned()).or_default().last_error = error;
}

pub fn has_passed(stage: &str) -> bool {
    STAGES.lock().unwrap().get(stage).is_some_and(|counts| counts.accepted > 0)
}

pub fn print_now_and_then() {
    static PRINTED: LazyLock<Mutex<Instant>> = LazyLock::new(|| Instant::now().into());
    let mut printed = PRINTED.lock().unwrap();
    if printed.elapsed() < INTERVAL {
        return;
    }
    *printed = Instant::now();
    for (stage, Counts { accepted, refused, last_error }) in STAGES.lock().unwrap().iter() {
        let error = last_error.lines().next().unwrap_or_default();
        eprintln!("{accepted:>10} accepted {refused:>10} refused  {stage:<30} {error:.160}");
    }
}
