//! What the files in `c` add to Lua's API.

use std::ffi::{c_char, c_int, c_void};

use crate::api::{lua_CFunction, lua_State, prefixed};

type State = *mut lua_State;

/// The address of a table, a closure, a prototype or a variable.
pub type Object = *mut c_void;

#[repr(C)]
pub struct Observer {
    pub on_write: Option<unsafe extern "C" fn(State, *const c_void)>,
    pub on_switch: Option<unsafe extern "C" fn(State)>,
    pub on_end: Option<lua_CFunction>,
    pub on_bell: Option<unsafe extern "C" fn(State)>,
}

#[repr(C)]
pub struct Steps {
    pub closure: *const c_void,
    pub function: *const c_void,
    pub values: *const c_void,
    pub width: usize,
    pub count: usize,
    pub taken: *mut usize,
}

/// It is given the addresses of an object, a key and a value.
pub type Shortcut = unsafe extern "C" fn(State, *const c_void, *const c_void, *mut c_void) -> c_int;

pub const SHORTCUT_GET: c_int = 0;
pub const SHORTCUT_SET: c_int = 1;
pub const SHORTCUTS: usize = 2;

#[repr(C)]
pub struct Prototype {
    pub code: *const u32,
    pub instructions: c_int,
    pub children: c_int,
    pub variables: c_int,
    pub locals: c_int,
    pub parameters: c_int,
    pub is_vararg: c_int,
    pub line: c_int,
}

#[repr(C)]
pub struct Local {
    pub name: *const c_char,
    pub start: c_int,
    pub end: c_int,
}

#[repr(C)]
pub struct Capture {
    pub name: *const c_char,
    pub is_register: c_int,
    pub position: c_int,
}

pub const FRAME_LUA: c_int = 0;
pub const FRAME_PCALL: c_int = 1;
pub const FRAME_XPCALL: c_int = 2;
pub const FRAME_YIELD: c_int = 3;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub kind: c_int,
    pub function: c_int,
    pub instruction: c_int,
    pub varargs: c_int,
    pub is_tail_call: c_int,
}

unsafe extern "C" {
    #[link_name = "undangle_layout"]
    pub safe static LAYOUT: [usize; 18];
}

prefixed! {
    // observer.c
    fn set_observer(state: State, observer: *const Observer);
    fn bell(state: State) -> *mut c_int;
    fn tell_of_write(state: State, table: Object);

    // shortcuts.c
    fn set_shortcut(metatable: Object, which: c_int, shortcut: Shortcut);
    fn steps(state: State) -> *mut Steps;

    // tables.c
    fn next_entry(state: State, table: Object, rank: *mut u64) -> c_int;
    fn rank(state: State, table: Object, key: c_int) -> u64;
    fn last_rank(state: State) -> u64;
    fn watch(table: Object);
    fn clear_table(state: State, table: Object);
    fn assign_table(state: State, to: Object, from: Object);
    fn set_metatable(state: State, table: Object, metatable: Object);
    fn set_anchor(state: State, key: i64, value: *const c_void);
    fn are_identical(state: State, a: c_int, b: c_int) -> c_int;
    fn is_unchanged(table: Object, copy: Object) -> c_int;
    fn visit_younger(
        state: State,
        oldest: Object,
        visit: unsafe extern "C" fn(*mut c_void, *const c_void),
        data: *mut c_void
    );

    // functions.c
    fn describe_prototype(prototype: Object, description: *mut Prototype);
    fn describe_local(prototype: Object, position: c_int, local: *mut Local);
    fn describe_capture(prototype: Object, position: c_int, capture: *mut Capture);
    fn line_of(prototype: Object, instruction: c_int) -> c_int;
    fn child_prototype(prototype: Object, position: c_int) -> Object;
    fn constant(prototype: Object, position: c_int) -> *const c_void;
    fn prototype_of(closure: Object) -> Object;
    fn push_closure(state: State, prototype: Object);
    fn variable_of(closure: Object, position: c_int) -> Object;
    fn bind_variable(state: State, closure: Object, position: c_int, variable: Object);
    fn push_variable(state: State);
    fn value_of(variable: Object) -> *mut c_void;
    fn is_open(variable: Object) -> c_int;
    fn set_variable(state: State, variable: Object, value: c_int);
    fn is_wrapped(state: State, index: c_int) -> c_int;
    fn wrap(state: State);
    fn get_gmatch(state: State, index: c_int, position: *mut usize, has_matched: *mut c_int) -> c_int;
    fn set_gmatch(state: State, index: c_int, position: usize, has_matched: c_int);
    fn new_gmatch(state: State);

    // threads.c
    fn next_frame(thread: State, call: *const c_void, frame: *mut Frame) -> *const c_void;
    fn slot_count(thread: State) -> c_int;
    fn slot(thread: State, slot: c_int) -> *mut c_void;
    fn previous_to_close(thread: State, slot: c_int) -> c_int;
    fn next_open(thread: State, variable: Object, slot: *mut c_int) -> Object;
    fn open_variable(thread: State, variable: Object, slot: c_int);
    fn mark_to_close(thread: State, slot: c_int);
    fn discard_frames(thread: State);
    fn add_frame(thread: State, frame: *const Frame);
    fn add_slot(thread: State, state: State) -> c_int;
    fn mark_failed(thread: State);
    fn assign_thread(to: State, from: State);
}
