//! The limits that scripts run under.

use std::path::PathBuf;
use std::time::Duration;

/// Settings for [`Scripts::with_options`](crate::Scripts::with_options).
///
/// ```
/// let mut options = undangle_lua::Options::default();
/// options.budget = Some(std::time::Duration::from_millis(50));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How long one call from the host may take: a top level, or one run of a system or a callback.
    /// 10 s at first. Only `None` is no limit: zero stops a script as soon as it can.
    pub budget: Option<Duration>,
    /// The bytes that the Lua heap may hold. 1 GiB at first; `None` is no limit.
    pub memory: Option<usize>,
    /// The seconds of each tick that `world:step` runs. 1/60 at first.
    pub dt: f64,
    /// Gives scripts all of Lua's `os`, and `io`. Off at first; turn it on
    /// only for scripts that you trust as you trust your own program.
    pub system_access: bool,
    /// The folder of `world:save` and its kin. At first it is `None`, which
    /// [`load`](crate::Scripts::load) takes for `saves` in the game folder.
    pub saves: Option<PathBuf>,
    /// Makes the world [repeatable](undangle::World::make_repeatable). Off at first.
    pub deterministic: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            budget: Some(Duration::from_secs(10)),
            memory: Some(1 << 30),
            dt: 1.0 / 60.0,
            system_access: false,
            saves: None,
            deterministic: false,
        }
    }
}
