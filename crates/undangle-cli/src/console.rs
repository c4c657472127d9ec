//! The terminal: scripts' output on stdout, everything else on stderr, and a progress line that
//! keeps out of the way of both.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use undangle::World;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// The shell's code for a process that Ctrl-C has killed.
const KILLED: i32 = 130;

/// Prints a line to stderr. A failure is ignored, since there is nobody left to tell.
pub(crate) fn eprint_line(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
}

#[derive(Clone)]
pub(crate) struct Console {
    /// The progress line, which indicatif hides unless stderr is a terminal.
    progress: ProgressBar,
    progress_shown: Instant,
    interrupted: Arc<AtomicBool>,
    output_failed: Arc<AtomicBool>,
}

impl Console {
    /// Takes over Ctrl-C: the first ends the run after its tick, and a second the process at once.
    /// A request to terminate, as from a service manager, does as the first.
    pub(crate) fn open() -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        // Without a handler a signal still stops the game, only without a summary.
        _ = flag::register_conditional_shutdown(SIGINT, KILLED, interrupted.clone());
        for signal in [SIGINT, SIGTERM] {
            _ = flag::register(signal, interrupted.clone());
        }
        Self {
            progress: ProgressBar::new_spinner(),
            progress_shown: Instant::now(),
            interrupted,
            output_failed: Arc::default(),
        }
    }

    /// Says whether a signal has asked for the end, or nothing more can be printed.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub(crate) fn output_failed(&self) -> bool {
        self.output_failed.load(Relaxed)
    }

    pub(crate) fn print(&self, line: &[u8]) {
        let Err(error) = self.progress.suspend(|| io::stdout().write_all(line)) else { return };
        self.interrupted.store(true, Relaxed);
        // A reader that has seen enough, like `head`, is no failure.
        if error.kind() != io::ErrorKind::BrokenPipe && !self.output_failed.swap(true, Relaxed) {
            self.error(format_args!("cannot write to stdout: {error}"));
        }
    }

    pub(crate) fn error(&self, error: impl Display) {
        self.eprint_line(format_args!("error: {error}"));
    }

    pub(crate) fn warn(&self, warning: impl Display) {
        self.eprint_line(format_args!("warning: {warning}"));
    }

    pub(crate) fn eprint_line(&self, text: impl Display) {
        self.progress.suspend(|| eprint_line(text));
    }

    pub(crate) fn show_progress(&mut self, world: &World, ticks: u64, limit: Option<u64>) {
        if self.progress.is_hidden() || self.progress_shown.elapsed() < PROGRESS_INTERVAL {
            return;
        }
        self.progress_shown = Instant::now();
        let of_limit = limit.map(|limit| format!(" of {limit}")).unwrap_or_default();
        self.progress.set_message(format!("tick {ticks}{of_limit}, {} entities", world.len()));
        self.progress.tick();
    }

    pub(crate) fn end_progress(&self) {
        self.progress.finish_and_clear();
    }
}
