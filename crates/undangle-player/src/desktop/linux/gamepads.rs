//! Gamepads, in the layout that the kernel's documentation gives for them.

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::SystemTime;

use evdev::{AbsoluteAxisCode as Axis, Device, KeyCode as Key};

use crate::Gamepad;

/// In the order of [`Gamepad::BUTTONS`]. Most drivers give an Xbox's X as north, whatever that name suggests.
const BUTTONS: [Key; 15] = [
    Key::BTN_SOUTH,
    Key::BTN_EAST,
    Key::BTN_NORTH,
    Key::BTN_WEST,
    Key::BTN_TL,
    Key::BTN_TR,
    Key::BTN_SELECT,
    Key::BTN_START,
    Key::BTN_THUMBL,
    Key::BTN_THUMBR,
    Key::BTN_DPAD_UP,
    Key::BTN_DPAD_DOWN,
    Key::BTN_DPAD_LEFT,
    Key::BTN_DPAD_RIGHT,
    Key::BTN_MODE,
];

/// The maker whose drivers keep to the compass, so that north and west are the other way round.
const SONY: u16 = 0x054c;

/// Where the four directions begin among those.
const DIRECTIONS: usize = 10;

pub(in crate::desktop) struct Gamepads {
    /// In the order that they have come, so that a new one takes no other's number.
    devices: Vec<(PathBuf, Device)>,
    /// When a device has last come or gone.
    changed: Option<SystemTime>,
    /// What the latest search finds.
    found: Option<Receiver<(PathBuf, Device)>>,
}

impl Gamepads {
    pub(in crate::desktop) fn new() -> Self {
        Self { devices: Vec::new(), changed: None, found: None }
    }

    pub(in crate::desktop) fn read(&mut self) -> Vec<Gamepad> {
        let changed = fs::metadata("/dev/input").and_then(|it| it.modified()).ok();
        if std::mem::replace(&mut self.changed, changed) != changed {
            self.found = Some(search());
        }
        for (path, device) in self.found.iter().flat_map(Receiver::try_iter) {
            match self.devices.iter_mut().find(|(known, _)| *known == path) {
                Some((_, known)) => *known = device,
                None => self.devices.push((path, device)),
            }
        }
        let mut gamepads = Vec::new();
        self.devices.retain(|(_, device)| state_of(device).map(|it| gamepads.push(it)).is_some());
        gamepads
    }
}

/// Looks for gamepads on another thread, since opening every device takes many frames.
fn search() -> Receiver<(PathBuf, Device)> {
    let (sender, found) = channel();
    _ = std::thread::Builder::new().spawn(move || {
        // A device that is new is given its permissions a moment later.
        std::thread::sleep(std::time::Duration::from_millis(300));
        let is_gamepad =
            |it: &Device| it.supported_keys().is_some_and(|it| it.contains(Key::BTN_SOUTH));
        evdev::enumerate().filter(|(_, it)| is_gamepad(it)).try_for_each(|it| sender.send(it).ok());
    });
    found
}

/// Reads a gamepad, unless it has been unplugged.
fn state_of(device: &Device) -> Option<Gamepad> {
    let (keys, axes) = (device.get_key_state().ok()?, device.get_abs_state().ok()?);
    // From 0 to 1.
    let share = |axis: Axis| {
        let axis = axes[usize::from(axis.0)];
        let [value, low, high] = [axis.value, axis.minimum, axis.maximum].map(|it| it as f32);
        (high > low).then(|| (value - low) / (high - low))
    };
    let stick = |axis| share(axis).map_or(0.0, |it| 2.0 * it - 1.0);
    let trigger = |axis, key| share(axis).unwrap_or(keys.contains(key).into());

    let mut buttons = BUTTONS.map(|key| keys.contains(key));
    if device.input_id().vendor() == SONY {
        buttons.swap(2, 3);
    }
    let (across, down) = (stick(Axis::ABS_HAT0X), stick(Axis::ABS_HAT0Y));
    for (button, tilt) in buttons[DIRECTIONS..].iter_mut().zip([-down, down, -across, across]) {
        *button |= tilt > 0.5;
    }
    let [left_x, left_y, right_x, right_y] =
        [Axis::ABS_X, Axis::ABS_Y, Axis::ABS_RX, Axis::ABS_RY].map(stick);
    let triggers = [trigger(Axis::ABS_Z, Key::BTN_TL2), trigger(Axis::ABS_RZ, Key::BTN_TR2)];
    Some(Gamepad { buttons, axes: [left_x, left_y, right_x, right_y, triggers[0], triggers[1]] })
}
