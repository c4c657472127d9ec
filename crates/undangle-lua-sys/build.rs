//! Builds Lua from a patched copy of the sources in `lua-src`, together with the files in `c`.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// While this is set, the script is looking for Lua's sources. It names the file for the answer.
const ANSWER: &str = "UNDANGLE_LUA_SOURCES";

/// Any target that `lua-src` knows. Nothing is built for it.
const SOME_TARGET: &str = "x86_64-unknown-linux-gnu";

fn main() -> Result<()> {
    if let Some(answer) = env::var_os(ANSWER) {
        return look_for_sources(Path::new(&answer));
    }
    println!("cargo::rerun-if-changed=c");
    println!("cargo::rerun-if-changed=patches");

    let out = PathBuf::from(env::var("OUT_DIR")?);
    let lua = out.join("lua");
    copy_and_patch(&find_sources(&out)?, &lua)?;
    fs::write(lua.join("prefixes.h"), prefixes(&lua)?)?;

    let mut build = cc::Build::new();
    // Seeing all of Lua at once, GCC suspects a value in its constant folding that is always set.
    build.flag_if_supported("-Wno-maybe-uninitialized");
    // A fused multiplication and addition would round differently on the processors that have one.
    build.flag_if_supported("-ffp-contract=off").define("UNDANGLE_MATH", None);
    // Unoptimised, Lua is too slow even to debug a game with.
    if env::var("OPT_LEVEL")? == "0" {
        build.opt_level(2);
    }
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some() {
        build.define("LUA_USE_APICHECK", None);
    }
    if env::var_os("CARGO_CFG_UNIX").is_some() {
        build.define("LUA_USE_POSIX", None);
    }
    if env::var("CARGO_CFG_TARGET_OS")? == "emscripten" {
        build.flag("-sSUPPORT_LONGJMP=wasm");
    }
    Ok(build.include(&lua).file("c/lua.c").try_compile("undangle_lua")?)
}

/// Finds the folder of Lua's sources. `lua-src` tells it only to a C compiler, so this script is run again,
/// to start a build in which it is the compiler itself.
fn find_sources(out: &Path) -> Result<PathBuf> {
    let (this, answer) = (env::current_exe()?, out.join("sources"));
    Command::new(&this)
        .env(ANSWER, &answer)
        .env(format!("CC_{SOME_TARGET}"), &this)
        .env_remove("RUSTC_WRAPPER")
        .output()?;
    Ok(fs::read_to_string(answer)?.into())
}

/// Starts that build or, as its compiler, writes down where the headers are.
fn look_for_sources(answer: &Path) -> Result<()> {
    if env::args().len() == 1 {
        lua_src::Build::new().target(SOME_TARGET).host(SOME_TARGET).try_build(lua_src::Lua54)?;
    } else if let Some(folder) = env::args().find(|it| Path::new(it).join("lua.h").is_file()) {
        fs::write(answer, folder)?;
    }
    Err("this is no compiler".into())
}

fn copy_and_patch(sources: &Path, target: &Path) -> Result<()> {
    fs::create_dir_all(target)?;
    for entry in fs::read_dir(sources)? {
        let name = entry?.file_name();
        let mut text = fs::read_to_string(sources.join(&name))?;
        let patch = Path::new("patches").join(format!("{}.patch", name.display()));
        if patch.exists() {
            text = diffy::apply(&text, &diffy::Patch::from_str(&fs::read_to_string(patch)?)?)?;
        }
        fs::write(target.join(name), text)?;
    }
    Ok(())
}

/// Makes a header that puts `undangle_` before each public name, so that a host can link any other Lua too.
fn prefixes(lua: &Path) -> Result<String> {
    let mut names = BTreeSet::from(["lua_ident".to_owned()]);
    for header in ["lua.h", "lauxlib.h", "lualib.h"] {
        for line in fs::read_to_string(lua.join(header))?.lines() {
            if ["LUA_API", "LUALIB_API", "LUAMOD_API"].iter().any(|it| line.starts_with(it)) {
                names.extend(function_name(line).map(str::to_owned));
            }
        }
    }
    Ok(names.iter().map(|name| format!("#define {name} undangle_{name}\n")).collect())
}

/// The name in a declaration, which Lua writes as `int (name) (…)` or as `int name (…)`.
fn function_name(declaration: &str) -> Option<&str> {
    let (before, after) = declaration.split_once('(')?;
    let bare = before.trim_end().rsplit([' ', '*']).next();
    after
        .split_once(')')
        .map(|(inside, _)| inside)
        .filter(|it| !it.contains(' ') && *it != "void")
        .or(bare)
}
