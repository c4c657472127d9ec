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
//! // Each frame:
//! if inspector.serve(&mut world) {
//!     world.step(1.0 / 60.0)?;
//! }
//! # assert_eq!(world.tick(), 1);
//! # Ok::<(), undangle::Error>(())
//! ```

mod answers;
mod budget;
mod endpoints;
mod pause;
mod question;
mod server;
mod text;
mod timing;

use std::fmt;

use undangle::{Error, ErrorKind, Result, World};

use answers::Session;
use budget::Budget;
use server::{PendingQuestion, Server};

/// Serves the page for one world, until it is dropped.
///
/// The network is handled on a thread of its own. The world is read and changed only inside
/// [`serve`](Self::serve).
pub struct Inspector {
    server: Server,
    session: Session,
}

impl Inspector {
    /// Listens on `port` of 127.0.0.1, or on any free one if it is 0.
    pub fn listen(port: u16) -> Result<Self> {
        let server = Server::start(port).map_err(|error| {
            let attempt = format_args!("cannot serve the inspector on port {port}");
            Error::new(ErrorKind::Io, error).context(attempt)
        })?;
        Ok(Self { server, session: Session::default() })
    }

    /// The address to open in a browser. It has a random token in it, and whoever knows that can
    /// read and change the world.
    ///
    /// What lies below this address is private to the page, and may change in any release.
    pub fn address(&self) -> &str {
        &self.server.address
    }

    /// Answers the page, and says whether the game may tick. Call it between ticks, at least once
    /// a frame.
    ///
    /// It is false while the page has paused the game. After the page's Step it is true until
    /// [`World::tick`] changes, so it may be called on frames that have no tick.
    ///
    /// It stops working after 2 ms, or 10 ms while paused, and a search goes on in the next call.
    /// Only one very long value can make it overrun. With no page open it looks at an empty queue.
    #[must_use = "the page's Pause and Step work only if the game ticks when this is true"]
    pub fn serve(&mut self, world: &mut World) -> bool {
        self.session.pause.note_tick(world.tick());
        if let Ok(first) = self.server.questions.try_recv() {
            self.answer_pending(first, world);
        }
        self.session.timing.expire(world);
        self.session.pause.allows_tick()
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

/// It leaves out the address, so that the token reaches no log.
impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_paused = self.session.pause.is_paused();
        f.debug_struct("Inspector").field("is_paused", &is_paused).finish_non_exhaustive()
    }
}
