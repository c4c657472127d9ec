//! The lines of scripts that have lately been held responsible for calls.

use std::cell::Cell;

use undangle_storage::Site;

const RECENT: usize = 64;

/// Every despawn and every timer keeps its line, and Lua takes long to work one out.
pub(crate) struct Sites {
    /// By the address of the instruction that a call returns to. It is emptied whenever a function
    /// is compiled, since that may get the addresses of one that has been collected.
    recent: [Cell<Option<(usize, Site)>>; RECENT],
    /// The file that was blamed last, which is nearly always the next one too, and a line of it.
    last_file: Cell<(&'static str, Site)>,
}

impl Sites {
    pub(crate) fn new() -> Self {
        Self {
            recent: [const { Cell::new(None) }; RECENT],
            last_file: Cell::new(("", Site::script("", 0))),
        }
    }

    #[cold]
    pub(crate) fn forget_addresses(&self) {
        self.recent.iter().for_each(|place| place.set(None));
    }

    #[inline]
    pub(crate) fn place_of(&self, address: usize) -> &Cell<Option<(usize, Site)>> {
        &self.recent[address / size_of::<u32>() % RECENT]
    }

    pub(crate) fn at(&self, file: &[u8], line: u32) -> Site {
        if self.last_file.get().0.as_bytes() != file {
            let site = Site::script(&String::from_utf8_lossy(file), 0);
            self.last_file.set((site.file(), site));
        }
        self.last_file.get().1.at_line(line)
    }
}
