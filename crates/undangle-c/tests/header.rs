//! The header is what the crate's source says. `UNDANGLE_WRITE_HEADER=1` writes it anew.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut generated = Vec::new();
    bindings.generate().unwrap().write(&mut generated);

    let (generated, path) =
        (String::from_utf8(generated).unwrap(), folder.join("include/undangle.h"));
    if env::var_os("UNDANGLE_WRITE_HEADER").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    let header = fs::read_to_string(path).unwrap();
    assert!(header.lines().eq(generated.lines()), "run this with UNDANGLE_WRITE_HEADER=1");
}
