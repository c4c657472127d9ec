//! The heap that all contenders share: counting its bytes, and choosing whether its pages are new.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

/// Off while anything is timed, so that an allocation then costs only one more load.
static COUNTING: AtomicBool = AtomicBool::new(false);
static BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(change: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(BYTES.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises carry over.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises carry over.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises carry over.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller's promises carry over.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// What `build` returns, and by how many bytes it has grown the heap.
pub fn held_by<T>(build: impl FnOnce() -> T) -> (T, usize) {
    BYTES.store(0, Relaxed);
    COUNTING.store(true, Relaxed);
    let built = build();
    COUNTING.store(false, Relaxed);
    (built, BYTES.load(Relaxed).try_into().unwrap_or(0))
}

/// What `work` returns, and the most bytes that it has held at once.
pub fn peak_of<T>(work: impl FnOnce() -> T) -> (T, usize) {
    PEAK.store(0, Relaxed);
    (held_by(work).0, PEAK.load(Relaxed).unsigned_abs())
}

/// Has glibc keep what is freed, as games' allocators do. Otherwise a round mostly times the
/// kernel's page faults, whose number depends on what the contender before it has freed.
pub fn keep_freed_memory() {
    // SAFETY: no other thread is running yet.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
    }
}

/// Gives free pages back to the system, so that whoever uses them next pays for that.
pub fn release_freed_memory() {
    // SAFETY: it may be called at any time.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
