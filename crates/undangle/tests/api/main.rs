//! The core, through its public API. `tests/model` covers its operations in combination.

mod builders;
mod commands;
mod damaged_saves;
mod entities;
mod foreign;
mod ids;
mod inspect;
mod levels;
mod lifetimes;
mod loops;
mod queries;
mod reflect;
mod replication;
mod saves;
mod schedules;
mod snapshots;
mod swapped_worlds;
mod systems;
mod typed_systems;
mod versions;

/// The error's message, which must contain each piece.
#[track_caller]
fn assert_fails<T>(result: undangle::Result<T>, kind: undangle::ErrorKind, pieces: &[&str]) {
    let Err(error) = result else { panic!("it did not fail") };
    assert_eq!(error.kind(), kind, "{error}");
    for piece in pieces {
        assert!(error.to_string().contains(piece), "{error:?} lacks {piece:?}");
    }
}

#[rustversion::attr(not(stable(1.95)), ignore = "the expected messages are those of Rust 1.95")]
#[test]
fn misuse_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
