//! Makes a test of each Rust program in the README and the guide that says what it prints.
//! `tests/manual/programs.rs` includes them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each as the name of its module, and its path from here.
const PAGES: [(&str, &str); 3] = [
    ("readme", "../../README.md"),
    ("rust", "../guide/rust.md"),
    ("recipes", "../guide/recipes.md"),
];

fn main() -> io::Result<()> {
    let output =
        PathBuf::from(env::var_os("OUT_DIR").expect("cargo gives a build script a folder"));
    let mut modules = String::new();
    for (name, path) in PAGES {
        println!("cargo::rerun-if-changed={path}");
        let page = fs::read_to_string(path)?.replace("\r\n", "\n");
        let blocks = page.split("```").filter_map(|piece| piece.strip_prefix("rust\n"));
        for (code, number) in blocks.zip(1..) {
            modules += &write_program(&output, &format!("{name}_{number}"), code)?;
        }
    }
    fs::write(output.join("programs.rs"), modules)
}

/// Gives the program a file of its own, so that errors quote the lines that a reader would see.
/// Returns the line that declares its test.
fn write_program(output: &Path, name: &str, code: &str) -> io::Result<String> {
    let folder = output.join(name);
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("src/main.rs"), code)?;
    Ok(format!("program!({name});\n"))
}
