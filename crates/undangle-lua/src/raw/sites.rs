//! Finding the line of a script that is responsible for a call.

use std::cell::Cell;
use std::ffi::CStr;
use std::mem;

use mlua::ffi;
use undangle::dynamic::Site;

use super::{OWN_CHUNK, Stack, layout};

const RECENT: usize = 64;

/// Every despawn and every timer keeps its line, and Lua takes long to work one out.
pub(super) struct Sites {
    /// By the address of the instruction that a call returns to. It is emptied whenever a function
    /// is compiled, since that may get the addresses of one that has been collected.
    recent: [Cell<Option<(usize, Site)>>; RECENT],
    /// The file that was blamed last, which is nearly always the next one too, and a line of it.
    last_file: Cell<(&'static str, Site)>,
}

impl Sites {
    pub(super) fn new() -> Self {
        Self {
            recent: [const { Cell::new(None) }; RECENT],
            last_file: Cell::new(("", Site::script("", 0))),
        }
    }

    #[cold]
    pub(super) fn forget_addresses(&self) {
        self.recent.iter().for_each(|place| place.set(None));
    }

    #[inline(always)]
    fn place_of(&self, address: usize) -> &Cell<Option<(usize, Site)>> {
        &self.recent[address / size_of::<u32>() % RECENT]
    }

    fn at(&self, file: &[u8], line: u32) -> Site {
        if self.last_file.get().0.as_bytes() != file {
            let site = Site::script(&String::from_utf8_lossy(file), 0);
            self.last_file.set((site.file(), site));
        }
        self.last_file.get().1.at_line(line)
    }
}

impl Stack<'_> {
    /// The line to hold responsible for what the running native function does.
    #[inline]
    #[track_caller]
    pub(crate) fn site(&self) -> Site {
        // SAFETY: the thread is alive.
        if let Some(address) = unsafe { layout::return_address(self.state) }
            && let Some((known, site)) = self.context.sites.place_of(address).get()
            && known == address
        {
            return site;
        }
        self.script_site().unwrap_or(Site::caller())
    }

    /// The innermost line of a script on this thread's call stack.
    pub(crate) fn script_site(&self) -> Option<Site> {
        let sites = &self.context.sites;
        // SAFETY: all zeros is a valid `lua_Debug`.
        let mut frame: ffi::lua_Debug = unsafe { mem::zeroed() };
        // SAFETY: the thread is alive.
        let (is_in_c, return_address) =
            unsafe { (layout::runs_c_function(self.state), layout::return_address(self.state)) };
        for level in is_in_c.into().. {
            // SAFETY: `frame` is asked about only after `lua_getstack` has filled it, and "Sl"
            // pushes nothing and leaves `short_src` terminated.
            let file = unsafe {
                if ffi::lua_getstack(self.state, level, &mut frame) == 0 {
                    break;
                }
                ffi::lua_getinfo(self.state, c"Sl".as_ptr(), &mut frame);
                CStr::from_ptr(frame.short_src.as_ptr()).to_bytes()
            };
            if frame.currentline > 0 && file != OWN_CHUNK.as_bytes() {
                let site = sites.at(file, frame.currentline as u32);
                if let Some(address) = return_address.filter(|_| level == 1) {
                    sites.place_of(address).set(Some((address, site)));
                }
                return Some(site);
            }
        }
        None
    }
}
