//! The Rust programs of the README and the guide print what their `//-->` comments say. `build.rs`
//! has cut them out of the pages.

use std::sync::Mutex;

use crate::page::as_on_a_page;

/// Each line that a program has printed, with its module.
static PRINTED: Mutex<Vec<(&str, String)>> = Mutex::new(Vec::new());

/// Takes the place of std's in the programs.
macro_rules! println {
    ($($argument:tt)*) => {{
        let line = format!($($argument)*);
        crate::programs::PRINTED.lock().unwrap().push((module_path!(), line))
    }};
}

macro_rules! program {
    ($name:ident) => {
        mod $name {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($name), "/src/main.rs"));

            #[test]
            fn prints_what_its_comments_say() {
                main().unwrap();
                let folder = concat!(env!("OUT_DIR"), "/", stringify!($name), "/");
                super::assert_printed_as_promised(module_path!(), folder);
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

fn assert_printed_as_promised(module: &str, folder: &str) {
    let code = std::fs::read_to_string(format!("{folder}src/main.rs")).unwrap();
    let promised = Vec::from_iter(code.lines().filter_map(|it| Some(it.split_once("//--> ")?.1)));
    assert!(!promised.is_empty(), "{module} shows no output with `//-->`");

    let all = PRINTED.lock().unwrap().clone();
    let own = all.iter().filter(|(printer, _)| *printer == module);
    let printed = Vec::from_iter(own.map(|(_, line)| as_on_a_page(&line.replace(folder, ""))));
    assert_eq!(printed, promised);
}
