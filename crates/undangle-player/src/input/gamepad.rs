//! The state of one gamepad.

use serde::{Deserialize, Serialize};
use undangle::{Error, Result};

/// The buttons and the axes of one gamepad, in the layout of an Xbox's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gamepad {
    /// Whether each of [`BUTTONS`](Self::BUTTONS) is down.
    pub buttons: [bool; 15],
    /// The position of each of [`AXES`](Self::AXES). Sticks go from -1 to 1, rightwards and downwards,
    /// and triggers from 0 to 1.
    pub axes: [f32; 6],
}

impl Gamepad {
    /// The names of the buttons.
    pub const BUTTONS: [&str; 15] = [
        "a",
        "b",
        "x",
        "y",
        "leftshoulder",
        "rightshoulder",
        "back",
        "start",
        "leftstick",
        "rightstick",
        "dpup",
        "dpdown",
        "dpleft",
        "dpright",
        "guide",
    ];

    /// The names of the axes.
    pub const AXES: [&str; 6] =
        ["leftx", "lefty", "rightx", "righty", "triggerleft", "triggerright"];

    /// Whether the button of that name is down.
    pub fn is_down(&self, button: &str) -> Result<bool> {
        position("gamepad button", button, &Self::BUTTONS).map(|it| self.buttons[it])
    }

    /// The position of the axis of that name.
    pub fn axis(&self, axis: &str) -> Result<f32> {
        position("gamepad axis", axis, &Self::AXES).map(|it| self.axes[it])
    }

    /// Rounds the axes, and takes a stick that is nearly at rest for one at rest. Otherwise a worn stick
    /// would creep, and its tremble would fill a recording.
    pub(super) fn apply_dead_zone(&mut self) {
        const DEAD_ZONE: f32 = 0.15;
        const STEPS: f32 = 64.0;
        for axis in &mut self.axes {
            let rounded = (axis.clamp(-1.0, 1.0) * STEPS).round() / STEPS;
            *axis = if rounded.abs() >= DEAD_ZONE { rounded } else { 0.0 };
        }
    }
}

fn position(what: &str, name: &str, names: &[&str]) -> Result<usize> {
    names.iter().position(|it| *it == name).ok_or_else(|| Error::unknown_name(what, name, names))
}
