use std::{fs, io};

use crate::{Game, assert_fails};

fn load(files: &[(&str, &[u8])]) -> undangle::Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join("spél").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let mut game = Game::new();
    game.scripts.load(&mut game.world, folder.path().join("spél"))
}

#[test]
fn modules_load_once_from_the_game_folder() {
    let main = b"same(require 'units.orc', require 'units.orc'); same(require 'ai', 'ai'); same(require 'Void', true)";
    let files: [(_, &[u8]); 4] = [
        ("MAIN.LUA", main),
        ("Units/orc.lua", b"return {}"),
        ("ai/init.lua", b"return ..."),
        ("void.lua", b""),
    ];
    load(&files).unwrap();
}

#[test]
fn files_as_editors_save_them_keep_their_line_numbers() {
    let text = "#!/usr/bin/env undangle\r\nlocal s = 'é'\r\nerror(s)\r\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{FEFF}{text}").encode_utf16().flat_map(unit).collect()
    };
    let encodings: [Vec<u8>; 4] = [
        text.into(),
        format!("\u{FEFF}{text}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in &encodings {
        assert_fails(load(&[("main.lua", bytes)]), &["main.lua:3: é"]);
        assert_fails(load(&[("main.lua", b"require 'a'"), ("a.lua", bytes)]), &["a.lua:3: é"]);
    }
}

#[test]
fn a_file_in_another_encoding_is_refused_with_its_line_and_none_of_it_runs() {
    let latin_1 = b"error 'ran'\r\nprint 'caf\xE9'";
    let cut_utf16 = b"\xFF\xFE\n\0x";
    for bytes in [&latin_1[..], cut_utf16] {
        assert_fails(load(&[("main.lua", bytes)]), &["main.lua:2: the text is not UTF-8"]);
        let files: [(_, &[u8]); 2] = [("main.lua", b"require 'a'"), ("a.lua", bytes)];
        assert_fails(load(&files), &["a.lua:2: the text is not UTF-8"]);
    }
}

#[test]
fn what_cannot_be_loaded_is_named() {
    assert_fails(load(&[("other.lua", b"")]), &["cannot read", "main.lua"]);
    assert_fails(load(&[("main.lua", b"\nx = = 1")]), &["main.lua:2:"]);
    assert_fails(load(&[("main.lua", b"\x1bLua")]), &["main.lua", "binary"]);
    assert_fails(load(&[("main.lua", b"require 'gone'")]), &["main.lua:1:", "gone.lua"]);
    let circle: [(_, &[u8]); 2] = [("main.lua", b"require 'a'"), ("a.lua", b"require 'a'")];
    assert_fails(load(&circle), &["a.lua:1:", "requires itself"]);
}

#[test]
fn require_cannot_leave_the_game_folder() {
    for name in ["../secret", "/etc/secret", "..", "a..b", "C:secret", "..\\\\secret"] {
        let main = format!("require '{name}'");
        assert_fails(
            load(&[("main.lua", main.as_bytes()), ("../secret.lua", b"")]),
            &["game folder"],
        );
    }
}

#[test]
#[cfg(unix)]
fn a_link_cannot_leave_the_game_folder() {
    let (outside, folder) = (tempfile::NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(outside.path(), folder.path().join("link.lua")).unwrap();
    fs::write(folder.path().join("main.lua"), "require 'link'").unwrap();
    let mut game = Game::new();
    assert_fails(
        game.scripts.load(&mut game.world, folder.path()),
        &["leads out of the game folder"],
    );
}

#[test]
fn a_host_can_supply_the_files() {
    let mut game = Game::new();
    let loader = |path: &str| match path {
        "start.lua" => Ok(b"answer = require 'lib.answer'".to_vec()),
        "lib/answer/init.lua" => Ok(b"return 42".to_vec()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    game.scripts.load_with(&mut game.world, "start.lua", loader).unwrap();
    assert_eq!(game.scripts.global::<u8>(&game.world, "answer").unwrap(), 42);
}
