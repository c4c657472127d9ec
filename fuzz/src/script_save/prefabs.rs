//! Giving prefabs their share of the runs. Whole saves reach far more code, so they crowd prefabs out
//! of the corpus.

use std::sync::Mutex;

use crate::mutation::Mutator;

const MAX_KEPT: usize = 4096;

/// The inputs with a prefab that has been accepted.
static KEPT: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

pub fn keep(input: &[u8]) {
    let mut kept = KEPT.lock().unwrap();
    if kept.len() < MAX_KEPT {
        kept.push(input.to_vec());
    }
}

/// Replaces one input in eight with one of those.
pub fn swap_in_now_and_then(mutator: &mut Mutator, input: &mut Vec<u8>) {
    if mutator.below(8) == 0
        && let Some(prefab) = mutator.one_of(&KEPT.lock().unwrap())
    {
        *input = prefab;
    }
}
