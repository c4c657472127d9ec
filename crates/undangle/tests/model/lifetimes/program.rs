//! What a trial can do. Entities, tokens and scripts are chosen by a number.

use proptest::collection::vec;
use proptest::prelude::*;

pub const SCRIPTS: usize = 8;

#[derive(Clone, Debug)]
pub struct Program {
    pub main: Vec<Action>,
    /// What callbacks do. The first four serve the hooks as well.
    pub scripts: Vec<Vec<Action>>,
}

/// An owner or a holder of `None` is the world.
#[derive(Clone, Debug)]
pub enum Action {
    Spawn { parent: Option<usize> },
    Despawn(usize),
    SetParent(usize, Option<usize>),
    Link { source: usize, relation: usize, target: usize, undo: bool },
    Hold { holder: Option<usize>, target: usize, undo: bool },
    Share { target: usize, undo: bool },
    Timer { owner: Option<usize>, ticks: u64, repeats: bool, script: usize },
    Listen { owner: Option<usize>, source: usize, for_despawn: bool, script: usize },
    Task { owner: Option<usize>, source: usize, timeout: u64, script: usize },
    Emit(usize),
    Cancel(usize),
    AddBody(usize),
    RemoveBody(usize),
    Step,
    Collect,
}

fn any_action() -> impl Strategy<Value = Action> {
    use proptest::bool::{ANY, weighted};
    let who = || 0..1000_usize;
    let maybe = || proptest::option::weighted(0.8, who());
    prop_oneof![
        14 => proptest::option::of(who()).prop_map(|parent| Action::Spawn { parent }),
        5 => who().prop_map(Action::Despawn),
        4 => (who(), maybe()).prop_map(|(child, parent)| Action::SetParent(child, parent)),
        5 => (who(), 0..2_usize, who(), weighted(0.3))
            .prop_map(|(source, relation, target, undo)| Action::Link { source, relation, target, undo }),
        9 => (maybe(), who(), ANY).prop_map(|(holder, target, undo)| Action::Hold { holder, target, undo }),
        2 => (who(), ANY).prop_map(|(target, undo)| Action::Share { target, undo }),
        4 => (maybe(), 1..4_u64, ANY, 0..SCRIPTS)
            .prop_map(|(owner, ticks, repeats, script)| Action::Timer { owner, ticks, repeats, script }),
        9 => (maybe(), who(), ANY, 0..SCRIPTS)
            .prop_map(|(owner, source, for_despawn, script)| Action::Listen { owner, source, for_despawn, script }),
        3 => (maybe(), who(), 1..6_u64, 0..SCRIPTS)
            .prop_map(|(owner, source, timeout, script)| Action::Task { owner, source, timeout, script }),
        6 => who().prop_map(Action::Emit),
        3 => who().prop_map(Action::Cancel),
        4 => who().prop_map(Action::AddBody),
        3 => who().prop_map(Action::RemoveBody),
        4 => Just(Action::Step),
        2 => Just(Action::Collect),
    ]
}

pub fn any_program() -> impl Strategy<Value = Program> {
    let scripts = vec(vec(any_action(), 0..4), SCRIPTS);
    (vec(any_action(), 1..100), scripts).prop_map(|(main, scripts)| Program { main, scripts })
}
