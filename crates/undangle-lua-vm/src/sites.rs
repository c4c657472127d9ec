//! Finding the line of a script that is responsible for a call.

use std::ffi::CStr;
use std::mem;

use undangle_lua_sys as ffi;
use undangle_storage::Site;

use crate::host::Host;
use crate::{OWN_FILE, Stack, layout};

impl<H: Host> Stack<'_, H> {
    /// The line to hold responsible for what the running native function does.
    #[inline]
    #[track_caller]
    pub fn site(&self) -> Site {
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
    pub fn script_site(&self) -> Option<Site> {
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
            if frame.currentline > 0 && file != OWN_FILE.as_bytes() {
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
