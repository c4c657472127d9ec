//! Sound and gamepads on Linux. The libraries that serve the other systems would need ALSA's and udev's
//! headers to build here.

pub(super) mod gamepads;
pub(super) mod speaker;
