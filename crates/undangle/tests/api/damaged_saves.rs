//! The offsets in here are those of the manual's page on the format.

use twox_hash::XxHash3_128;
use undangle::prelude::*;
use undangle::save::Inspection;
use undangle::{ErrorKind, Result, Rng, Save};

use crate::assert_fails;
use crate::saves::{Life, busy_world, empty_game};

const HEADER_LEN: usize = 40;

/// Gives changed bytes a right length and hash, as a tool or a fault before the hashing would.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let body_len = (bytes.len() - HEADER_LEN) as u64;
    bytes[28..36].copy_from_slice(&body_len.to_le_bytes());
    let hash = XxHash3_128::oneshot(&bytes[28..]);
    bytes[12..28].copy_from_slice(&hash.to_le_bytes());
    bytes
}

/// Replaces the content of one section.
fn with_section(save: &Save, number: usize, content: &[u8]) -> Vec<u8> {
    let (bytes, mut start) = (save.bytes(), HEADER_LEN);
    let end = |start: usize| {
        start + 4 + u32::from_le_bytes(bytes[start..][..4].try_into().unwrap()) as usize
    };
    (1..number).for_each(|_| start = end(start));
    resealed(
        [&bytes[..start], &(content.len() as u32).to_le_bytes(), content, &bytes[end(start)..]]
            .concat(),
    )
}

/// If the restore fails, the world must be as it was.
fn restore(world: &mut World, bytes: &[u8]) -> Result<()> {
    let before =
        (world.checksum().unwrap(), world.query::<Entity>().into_iter().collect::<Vec<_>>());
    let outcome = Save::from_bytes(bytes).and_then(|save| world.restore(&save)).map(drop);
    world.check_invariants();
    if outcome.is_err() {
        assert_eq!(
            (world.checksum().unwrap(), world.query::<Entity>().into_iter().collect()),
            before
        );
    }
    outcome
}

#[test]
fn every_truncation_is_refused() {
    let mut world = busy_world();
    let save = world.save().unwrap();
    for len in 0..save.bytes().len() {
        let cause = if len == 0 { "empty" } else { "truncated" };
        assert_fails(restore(&mut world, &save.bytes()[..len]), ErrorKind::Damaged, &[cause]);
        if len >= HEADER_LEN {
            let cut = resealed(save.bytes()[..len].to_vec());
            assert_fails(restore(&mut world, &cut), ErrorKind::Damaged, &["damaged"]);
        }
    }
}

#[test]
fn a_flip_in_any_byte_is_refused() {
    let (mut world, mut rng) = (busy_world(), Rng::new(1));
    let save = world.save().unwrap();
    for position in 0..save.bytes().len() {
        let mut bytes = save.bytes().to_vec();
        bytes[position] ^= rng.range(1..=255) as u8;
        assert!(restore(&mut world, &bytes).is_err(), "a flip at {position} went unseen");
    }
}

#[test]
fn flips_under_a_right_hash_give_an_error_or_a_sound_world() {
    let mut rng = Rng::new(2);
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..6000 {
        let mut world = busy_world();
        world.set_warning_handler(|_| {});
        let root = world.query::<Entity>().into_iter().last().unwrap();
        let save = match round % 3 {
            0 => world.save(),
            1 => busy_world().save(),
            _ => world.save_prefab(root),
        };
        let mut bytes = save.unwrap().bytes().to_vec();
        for _ in 0..rng.range(1..=3) {
            let position = rng.range(HEADER_LEN as i64..=bytes.len() as i64 - 1) as usize;
            let most = if rng.float() < 0.5 { 17 } else { 255 };
            bytes[position] = rng.range(0..=most) as u8;
        }
        let save = Save::from_bytes(resealed(bytes)).unwrap();
        if let Ok(inspection) = Inspection::of(&save) {
            serde_json::to_string(&inspection.dump()).unwrap();
        }
        let outcome = if round % 3 == 2 {
            world.instantiate(&save).map(drop)
        } else {
            restore(&mut world, save.bytes())
        };
        *if outcome.is_ok() { &mut accepted } else { &mut refused } += 1;
        _ = world.step(0.0);
        world.check_invariants();
        _ = world.save().unwrap();
        world.clear();
    }
    assert!(accepted > 500 && refused > 500, "{accepted} accepted, {refused} refused");
}

#[test]
fn what_is_no_save_or_is_too_new_says_so() {
    let mut world = empty_game();
    let save = world.save().unwrap();
    assert_fails(restore(&mut world, b"{\"entities\": []}"), ErrorKind::Damaged, &["not a save"]);
    assert_fails(
        restore(&mut world, &[save.bytes(), b"\n"].concat()),
        ErrorKind::Damaged,
        &["past its end"],
    );
    let changed = |position: usize| {
        let mut bytes = save.bytes().to_vec();
        bytes[position] = 3;
        resealed(bytes)
    };
    assert_fails(
        restore(&mut world, &changed(8)),
        ErrorKind::TooNew,
        &["format 3", "newer undangle"],
    );
    assert_fails(
        restore(&mut world, &changed(36)),
        ErrorKind::TooNew,
        &["version 3", "newer game"],
    );
}

#[test]
fn absurd_claims_are_refused_before_anything_is_allocated() {
    const HUGE: &[u8] = &[0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F];
    let mut world = empty_game();
    world.spawn_batch([(Life(1),), (Life(2),)]);
    let save = world.save().unwrap();
    let mut bytes = save.bytes().to_vec();
    bytes[28..36].fill(0x7F);
    assert_fails(restore(&mut world, &bytes), ErrorKind::Limit, &["2 GiB"]);
    let counted = [2, 3, 4, 5, 6, 7, 9, 10].map(|section| (section, &[][..]));
    for (section, before_count) in [(1, &[0, 2, 0][..]), (11, &[0])].into_iter().chain(counted) {
        assert_fails(
            restore(&mut world, &with_section(&save, section, &[before_count, HUGE].concat())),
            ErrorKind::Damaged,
            &["claims"],
        );
    }

    let column = |runs: &[u8], values: &[u8]| {
        with_section(
            &save,
            2,
            &[b"\x01\x04Life", runs, &(values.len() as u32).to_le_bytes(), values].concat(),
        )
    };
    restore(&mut world, &column(&[1, 0, 2], &[3, 8, 3, 9])).unwrap();
    assert_eq!(world.query::<&Life>().into_iter().map(|life| life.0).collect::<Vec<_>>(), [8, 9]);
    assert_fails(
        restore(&mut world, &column(&[2, 0, 1, 0, 1], &[3, 8, 3, 9])),
        ErrorKind::Invalid,
        &["Life twice"],
    );
    assert_fails(
        restore(&mut world, &column(&[1, 0, 2], &[3, 8, 2])),
        ErrorKind::Invalid,
        &["Life", "expected u32"],
    );
    let deep = Save::from_bytes(column(&[1, 0, 1], &[10; 100_000])).unwrap();
    assert_fails(Inspection::of(&deep), ErrorKind::Limit, &["128"]);
    let two_edges = [10, 10, 14, 0, 14, 1, 12, 10, 14, 1, 14, 0, 12, 12];
    let cycle = with_section(&save, 4, &[&b"\x01\x09hierarchy\x0e\0\0\0"[..], &two_edges].concat());
    assert_fails(restore(&mut world, &cycle), ErrorKind::Damaged, &["own ancestor"]);
}

#[test]
fn a_section_from_a_later_release_is_passed_over() {
    let mut world = empty_game();
    world.spawn((Life(3),));
    let (save, checksum) = (world.save().unwrap(), world.checksum().unwrap());
    let with = |extra: &[u8]| resealed([save.bytes(), extra].concat());

    let mut other = empty_game();
    restore(&mut other, &with(b"\x05\0\0\0title")).unwrap();
    assert_eq!(other.checksum().unwrap(), checksum);
    assert_fails(
        restore(&mut other, &with(b"\x09\0\0\0title")),
        ErrorKind::Damaged,
        &["ends early"],
    );
}

#[test]
fn a_field_s_name_that_is_too_long_is_refused() {
    let mut world = World::new();
    // No absent entity, no instance, one shape of one name of 4,097 bytes, and no table.
    let legend = [&[0, 0, 1, 1, 0x81, 0x20], &[b'x'; 4097][..], &[0]].concat();
    let forged = with_section(&world.save().unwrap(), 10, &legend);
    assert_fails(restore(&mut world, &forged), ErrorKind::Limit, &["4096 bytes"]);
}
