//! What a trial can do. Entities are chosen by a number, which `Naive::pick` interprets.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::tracked::KINDS;

pub const CHOSEN_IDS: [&str; 2] = ["player", "boss"];

#[derive(Clone, Debug)]
pub enum Operation {
    SpawnEmpty,
    SpawnAll,
    SpawnBatch {
        count: usize,
        panics: bool,
    },
    Despawn(usize),
    Insert {
        who: usize,
        kind: usize,
    },
    InsertThree(usize),
    Remove {
        who: usize,
        kind: usize,
    },
    RemoveTwo(usize),
    Refer {
        who: usize,
        kind: usize,
    },
    /// Refers, removes and inserts again, until epochs run out.
    Recycle {
        who: usize,
        kind: usize,
        times: usize,
    },
    ArmDrop {
        who: usize,
        kind: usize,
    },
    Rewrite {
        among: Option<Vec<usize>>,
        first_only: bool,
    },
    Commands {
        commands: Vec<Command>,
        applied: bool,
    },
    MarkChanges,
    Clear,
    Recreate(usize),
    SpawnAs(usize),
    Forget(usize),
    /// Puts an entity in the one level that there is.
    Enter(usize),
    /// Unloads that level, or else loads it.
    ToggleLevel,
    /// Also takes a snapshot.
    Save,
    RollBack(usize),
    /// One of the saves so far. If `is_foreign`, it has been through another world.
    Restore {
        which: usize,
        is_foreign: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Command {
    Spawn,
    Despawn(usize),
    Insert { who: usize, kind: usize },
    Remove { who: usize, kind: usize },
}

fn who() -> impl Strategy<Value = usize> {
    0..1000_usize
}

fn command() -> impl Strategy<Value = Command> {
    prop_oneof![
        Just(Command::Spawn),
        who().prop_map(Command::Despawn),
        (who(), 0..KINDS).prop_map(|(who, kind)| Command::Insert { who, kind }),
        (who(), 0..KINDS).prop_map(|(who, kind)| Command::Remove { who, kind }),
    ]
}

pub fn any() -> impl Strategy<Value = Operation> {
    use proptest::bool::{ANY, weighted};
    let on_kind = || (who(), 0..KINDS);
    prop_oneof![
        4 => Just(Operation::SpawnEmpty),
        8 => Just(Operation::SpawnAll),
        3 => (0..6_usize, ANY).prop_map(|(count, panics)| Operation::SpawnBatch { count, panics }),
        20 => who().prop_map(Operation::Despawn),
        20 => on_kind().prop_map(|(who, kind)| Operation::Insert { who, kind }),
        6 => who().prop_map(Operation::InsertThree),
        20 => on_kind().prop_map(|(who, kind)| Operation::Remove { who, kind }),
        6 => who().prop_map(Operation::RemoveTwo),
        14 => on_kind().prop_map(|(who, kind)| Operation::Refer { who, kind }),
        5 => (on_kind(), 1..5_usize)
            .prop_map(|((who, kind), times)| Operation::Recycle { who, kind, times }),
        6 => on_kind().prop_map(|(who, kind)| Operation::ArmDrop { who, kind }),
        5 => (proptest::option::of(vec(who(), 0..6)), ANY)
            .prop_map(|(among, first_only)| Operation::Rewrite { among, first_only }),
        6 => (vec(command(), 0..6), weighted(0.8))
            .prop_map(|(commands, applied)| Operation::Commands { commands, applied }),
        4 => Just(Operation::MarkChanges),
        1 => Just(Operation::Clear),
        4 => who().prop_map(Operation::Recreate),
        8 => (0..CHOSEN_IDS.len()).prop_map(Operation::SpawnAs),
        2 => (0..CHOSEN_IDS.len()).prop_map(Operation::Forget),
        8 => who().prop_map(Operation::Enter),
        6 => Just(Operation::ToggleLevel),
        6 => Just(Operation::Save),
        8 => who().prop_map(Operation::RollBack),
        8 => (who(), weighted(0.3)).prop_map(|(which, is_foreign)| Operation::Restore { which, is_foreign }),
    ]
}
