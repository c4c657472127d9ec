//! Gamepads, from gilrs.

use gilrs::{Axis, Button, Gilrs};

use crate::Gamepad;

/// In the order of [`Gamepad::BUTTONS`].
const BUTTONS: [Button; 15] = [
    Button::South,
    Button::East,
    Button::West,
    Button::North,
    Button::LeftTrigger,
    Button::RightTrigger,
    Button::Select,
    Button::Start,
    Button::LeftThumb,
    Button::RightThumb,
    Button::DPadUp,
    Button::DPadDown,
    Button::DPadLeft,
    Button::DPadRight,
    Button::Mode,
];

pub(in crate::desktop) struct Gamepads(Option<Gilrs>);

impl Gamepads {
    pub(in crate::desktop) fn new() -> Self {
        Self(Gilrs::new().ok())
    }

    pub(in crate::desktop) fn read(&mut self) -> Vec<Gamepad> {
        let Some(gilrs) = &mut self.0 else { return Vec::new() };
        // Taking its events is what brings its state up to date.
        while gilrs.next_event().is_some() {}
        gilrs.gamepads().map(|(_, gamepad)| state_of(&gamepad)).collect()
    }
}

fn state_of(gamepad: &gilrs::Gamepad<'_>) -> Gamepad {
    let trigger = |button| gamepad.button_data(button).map_or(0.0, |it| it.value());
    let axes = [
        gamepad.value(Axis::LeftStickX),
        -gamepad.value(Axis::LeftStickY),
        gamepad.value(Axis::RightStickX),
        -gamepad.value(Axis::RightStickY),
        trigger(Button::LeftTrigger2),
        trigger(Button::RightTrigger2),
    ];
    Gamepad { buttons: BUTTONS.map(|button| gamepad.is_pressed(button)), axes }
}
