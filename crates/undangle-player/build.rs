//! Tells Emscripten how to link the program that a page runs.

const EMSCRIPTEN: [&str; 9] = [
    "-sMODULARIZE",
    "-sEXPORT_ES6",
    "-sENVIRONMENT=web",
    "-sALLOW_MEMORY_GROWTH",
    // As much as a main thread has on Linux.
    "-sSTACK_SIZE=8MB",
    "-sFORCE_FILESYSTEM",
    "-lidbfs.js",
    "-sEXPORTED_FUNCTIONS=_main,_undangle_send,_undangle_frame,_undangle_mix",
    "-sEXPORTED_RUNTIME_METHODS=callMain,ccall,FS,IDBFS,HEAPU8,HEAPF32",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "emscripten") {
        EMSCRIPTEN.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
    }
}
