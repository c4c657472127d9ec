//! A live web page that shows a running game's entities, and every reference between them.
//!
//! ```
//! use undangle::World;
//! use undangle_inspector::Inspector;
//!
//! let mut world = World::new();
//! let mut inspector = Inspector::listen(0)?;
//! println!("{}", inspector.address());
//!
//! // Before each tick:
//! if inspector.serve(&mut world) {
//!     world.step(1.0 / 60.0)?;
//! }
//!
//! // When the game is over:
//! inspector.close(&mut world);
//! # assert_eq!(world.tick(), 1);
//! # Ok::<(), undangle::Error>(())
//! ```

mod answers;
mod budget;
mod endpoints;
mod failures;
mod pause;
mod question;
mod server;
mod text;
mod timing;

use std::fmt;
use std::time::{Duration, Instant};

use undangle::{Error, ErrorKind, Result, World};

use answers::{Session, Stage};
use budget::Budget;
use server::{PendingQuestion, Server};
use timing::PAGE_TIMEOUT;

/// The longest that [`Inspector::close`] serves a page that keeps asking.
const LONGEST_CLOSE: Duration = Duration::from_secs(10);

/// Serves the page for one world, until it is closed or dropped.
///
/// The network is handled on a thread of its own. The world is read and changed only inside
/// [`serve`](Self::serve).
///
/// ```
/// # use undangle::prelude::*;
/// # use undangle_inspector::Inspector;
/// # let mut world = World::new();
/// let mut inspector = Inspector::listen(0)?;
/// assert!(inspector.address().starts_with("http://127.0.0.1:"));
///
/// for _frame in 0..3 {
///     if inspector.serve(&mut world) {
///         world.step(1.0 / 60.0)?;
///     }
/// }
/// inspector.close(&mut world);
/// assert_eq!(world.tick(), 3);
/// # Ok::<(), undangle::Error>(())
/// ```
pub struct Inspector {
    server: Server,
    session: Session,
}

impl Inspector {
    /// Listens on `port` of 127.0.0.1, or on any free one if it is 0. [`Inspector`] has an example.
    pub fn listen(port: u16) -> Result<Self> {
        let server = Server::start(port).map_err(|error| {
            let attempt = format_args!("cannot serve the inspector on port {port}");
            Error::new(ErrorKind::Io, error).context(attempt)
        })?;
        Ok(Self { server, session: Session::default() })
    }

    /// Returns the address to open in a browser. It has a random token in it, and whoever knows that can
    /// read and change the world.
    ///
    /// What lies below this address is private to the page, and may change in any release.
    /// [`Inspector`] has an example.
    pub fn address(&self) -> &str {
        &self.server.address
    }

    /// Answers the page, and says whether the game may run one tick. Call it before each tick, and
    /// once in a frame that has none.
    ///
    /// It is false while the page has paused the game. After the page's Step it is true until a
    /// tick has run.
    ///
    /// It stops working after 2 ms, or 10 ms while paused, and a search goes on in the next call.
    /// Only one very long value can make it overrun. With no page open it looks at an empty queue.
    /// [`Inspector`] has an example.
    #[must_use = "the page's Pause and Step work only if the game ticks when this is true"]
    pub fn serve(&mut self, world: &mut World) -> bool {
        self.session.pause.note_ticks(world.ticks_run());
        if let Ok(first) = self.server.questions.try_recv() {
            self.answer_pending(first, world);
        }
        self.session.timing.expire(world);
        self.session.pause.allows_tick()
    }

    /// Lists an error on the page that the world has not reported itself, such as that of a failed
    /// reload or save. The game is not affected.
    ///
    /// ```
    /// # use undangle::prelude::*;
    /// # use undangle_inspector::Inspector;
    /// # let mut world = World::new();
    /// # let mut inspector = Inspector::listen(0)?;
    /// if let Err(error) = world.load_level("atlantis") {
    ///     inspector.show_error(&world, &error);
    /// }
    /// assert!(world.reports().is_empty());
    /// # Ok::<(), undangle::Error>(())
    /// ```
    pub fn show_error(&mut self, world: &World, error: &Error) {
        self.session.failures.add(world, error);
    }

    /// Gives an open page the game's last errors and times, and stops serving.
    ///
    /// It returns as soon as the page has them, or has been silent for 3 s, and after 10 s at most.
    /// With no page open it returns at once.
    ///
    /// If the inspector is only dropped, the page says that it has missed the end.
    /// [`Inspector`] has an example.
    pub fn close(mut self, world: &mut World) {
        self.session.stage = Stage::Ended;
        let started = Instant::now();
        while self.session.stage == Stage::Ended
            && let Some(left) = LONGEST_CLOSE.checked_sub(started.elapsed())
        {
            let next = match self.session.timing.has_open_page() {
                true => self.server.questions.recv_timeout(left.min(PAGE_TIMEOUT)).ok(),
                false => self.server.questions.try_recv().ok(),
            };
            let Some(next) = next else { break };
            self.answer_pending(next, world);
        }
        self.session.timing.stop(world);
    }

    fn answer_pending(&mut self, first: PendingQuestion, world: &mut World) {
        let mut budget = Budget::for_frame(self.session.pause.is_paused());
        let mut next = Some(first);
        while let Some(PendingQuestion { question, reply }) = next {
            // An edit whose client has been told of a failure must not happen after all.
            if !reply.is_closed() {
                _ = reply.send(self.session.answer(question, world, &mut budget));
            }
            next = budget.has_time().then(|| self.server.questions.try_recv().ok()).flatten();
        }
    }
}

/// Prints the inspector without its address, so that the token reaches no log.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_paused = self.session.pause.is_paused();
        f.debug_struct("Inspector").field("is_paused", &is_paused).finish_non_exhaustive()
    }
}
