//! Lua's own C API.

use std::ffi::{c_char, c_int, c_void};

pub const LUA_MULTRET: c_int = -1;
pub const LUA_REGISTRYINDEX: c_int = -1_001_000;
pub const LUA_RIDX_GLOBALS: i64 = 2;
pub const LUA_MINSTACK: c_int = 20;
pub const LUA_MASKCOUNT: c_int = 8;

pub const LUA_OK: c_int = 0;
pub const LUA_YIELD: c_int = 1;
pub const LUA_ERRMEM: c_int = 4;

pub const LUA_TNIL: c_int = 0;
pub const LUA_TBOOLEAN: c_int = 1;
pub const LUA_TLIGHTUSERDATA: c_int = 2;
pub const LUA_TNUMBER: c_int = 3;
pub const LUA_TSTRING: c_int = 4;
pub const LUA_TTABLE: c_int = 5;
pub const LUA_TFUNCTION: c_int = 6;
pub const LUA_TUSERDATA: c_int = 7;
pub const LUA_TTHREAD: c_int = 8;
pub const LUA_TUPVAL: c_int = 9;
pub const LUA_TPROTO: c_int = 10;

pub const LUA_GCCOLLECT: c_int = 2;
pub const LUA_GCCOUNT: c_int = 3;
pub const LUA_GCCOUNTB: c_int = 4;
pub const LUA_GCSTEP: c_int = 5;
pub const LUA_GCISRUNNING: c_int = 9;
pub const LUA_GCINC: c_int = 11;

#[repr(C)]
pub struct lua_State([u8; 0]);

pub type lua_CFunction = unsafe extern "C-unwind" fn(*mut lua_State) -> c_int;
pub type lua_KFunction = unsafe extern "C-unwind" fn(*mut lua_State, c_int, isize) -> c_int;
pub type lua_Hook = unsafe extern "C-unwind" fn(*mut lua_State, *mut lua_Debug);
pub type lua_Alloc = unsafe extern "C" fn(*mut c_void, *mut c_void, usize, usize) -> *mut c_void;

#[repr(C)]
pub struct lua_Debug {
    pub event: c_int,
    pub name: *const c_char,
    pub namewhat: *const c_char,
    pub what: *const c_char,
    pub source: *const c_char,
    pub srclen: usize,
    pub currentline: c_int,
    pub linedefined: c_int,
    pub lastlinedefined: c_int,
    pub nups: u8,
    pub nparams: u8,
    pub isvararg: c_char,
    pub istailcall: c_char,
    pub ftransfer: u16,
    pub ntransfer: u16,
    pub short_src: [c_char; 60],
    call: *mut c_void,
}

/// Declares functions whose symbols have the prefix.
macro_rules! prefixed {
    ($(fn $name:ident $parameters:tt $(-> $result:ty)?;)*) => {
        unsafe extern "C-unwind" {$(
            #[link_name = concat!("undangle_", stringify!($name))]
            pub fn $name $parameters $(-> $result)?;
        )*}
    };
}
pub(crate) use prefixed;

type State = *mut lua_State;

prefixed! {
    fn lua_newstate(allocate: lua_Alloc, data: *mut c_void) -> State;
    fn lua_close(state: State);
    fn lua_newthread(state: State) -> State;
    fn lua_setallocf(state: State, allocate: lua_Alloc, data: *mut c_void);
    fn lua_gc(state: State, what: c_int, ...) -> c_int;

    fn lua_gettop(state: State) -> c_int;
    fn lua_settop(state: State, index: c_int);
    fn lua_pushvalue(state: State, index: c_int);
    fn lua_rotate(state: State, index: c_int, steps: c_int);
    fn lua_copy(state: State, from: c_int, to: c_int);
    fn lua_checkstack(state: State, free: c_int) -> c_int;

    fn lua_type(state: State, index: c_int) -> c_int;
    fn lua_tolstring(state: State, index: c_int, len: *mut usize) -> *const c_char;
    fn lua_touserdata(state: State, index: c_int) -> *mut c_void;
    fn lua_tothread(state: State, index: c_int) -> State;
    fn lua_rawlen(state: State, index: c_int) -> u64;

    fn lua_pushlstring(state: State, start: *const c_char, len: usize) -> *const c_char;
    fn lua_pushstring(state: State, text: *const c_char) -> *const c_char;
    fn lua_pushcclosure(state: State, function: lua_CFunction, upvalues: c_int);
    fn lua_pushlightuserdata(state: State, address: *mut c_void);
    fn lua_pushthread(state: State) -> c_int;
    fn lua_createtable(state: State, elements: c_int, fields: c_int);
    fn lua_newuserdatauv(state: State, size: usize, values: c_int) -> *mut c_void;
    fn lua_concat(state: State, count: c_int);

    fn lua_rawget(state: State, table: c_int) -> c_int;
    fn lua_rawgeti(state: State, table: c_int, key: i64) -> c_int;
    fn lua_rawset(state: State, table: c_int);
    fn lua_rawseti(state: State, table: c_int, key: i64);
    fn lua_rawsetp(state: State, table: c_int, key: *const c_void);
    fn lua_getmetatable(state: State, index: c_int) -> c_int;
    fn lua_setmetatable(state: State, index: c_int) -> c_int;
    fn lua_getiuservalue(state: State, object: c_int, number: c_int) -> c_int;
    fn lua_setiuservalue(state: State, object: c_int, number: c_int) -> c_int;
    fn lua_getupvalue(state: State, function: c_int, number: c_int) -> *const c_char;

    fn lua_callk(state: State, arguments: c_int, results: c_int, context: isize, then: Option<lua_KFunction>);
    fn lua_pcallk(
        state: State,
        arguments: c_int,
        results: c_int,
        handler: c_int,
        context: isize,
        then: Option<lua_KFunction>
    ) -> c_int;
    fn lua_error(state: State) -> c_int;
    fn lua_yieldk(state: State, results: c_int, context: isize, then: Option<lua_KFunction>) -> c_int;
    fn lua_isyieldable(state: State) -> c_int;
    fn lua_status(state: State) -> c_int;

    fn lua_getstack(state: State, level: c_int, frame: *mut lua_Debug) -> c_int;
    fn lua_getinfo(state: State, what: *const c_char, frame: *mut lua_Debug) -> c_int;
    fn lua_sethook(state: State, hook: Option<lua_Hook>, mask: c_int, count: c_int);

    fn luaL_checkstack(state: State, free: c_int, message: *const c_char);
    fn luaL_loadbufferx(
        state: State,
        start: *const c_char,
        len: usize,
        name: *const c_char,
        mode: *const c_char
    ) -> c_int;
    fn luaL_requiref(state: State, name: *const c_char, open: lua_CFunction, is_global: c_int);
    fn luaL_tolstring(state: State, index: c_int, len: *mut usize) -> *const c_char;
    fn luaL_traceback(state: State, thread: State, message: *const c_char, level: c_int);

    fn luaopen_base(state: State) -> c_int;
    fn luaopen_coroutine(state: State) -> c_int;
    fn luaopen_debug(state: State) -> c_int;
    fn luaopen_io(state: State) -> c_int;
    fn luaopen_math(state: State) -> c_int;
    fn luaopen_os(state: State) -> c_int;
    fn luaopen_string(state: State) -> c_int;
    fn luaopen_table(state: State) -> c_int;
    fn luaopen_utf8(state: State) -> c_int;
}

pub const fn lua_upvalueindex(number: c_int) -> c_int {
    LUA_REGISTRYINDEX - number
}

/// The place for one pointer that lies before each thread.
pub const fn lua_getextraspace(state: State) -> *mut *mut c_void {
    state.cast::<*mut c_void>().wrapping_sub(1)
}
