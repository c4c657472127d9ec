//! What the player does, as one tick sees it.

mod gamepad;
mod keys;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use undangle::reflect::Value;
use undangle::{Error, Result, Scope, World};

pub use gamepad::Gamepad;
pub use keys::key_name;

/// One tick's input: what is held down, and what has happened since the tick before. During a tick it
/// is a resource of the world. It is the only way in from outside, so a recording needs nothing else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    keys: BTreeSet<String>,
    mouse_buttons: BTreeSet<u8>,
    mouse: (f64, f64),
    /// Where the pointer was before the events.
    earlier_mouse: (f64, f64),
    gamepads: Vec<Gamepad>,
    events: Vec<InputEvent>,
}

/// One thing that the player has done. Keys have [names](key_name). Mouse buttons count from 1, as
/// left, right and middle, and so do gamepads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum InputEvent {
    /// A key has gone down. Holding it does not repeat that.
    KeyPressed(String),
    /// A key has come up.
    KeyReleased(String),
    /// This text has been typed, in the keyboard's own layout.
    TextInput(String),
    /// The pointer has moved to this place in the picture.
    MouseMoved(f64, f64),
    /// A mouse button has gone down.
    MousePressed(u8),
    /// A mouse button has come up.
    MouseReleased(u8),
    /// The wheel has turned by so many notches, rightwards and upwards.
    WheelMoved(f64, f64),
    /// A gamepad's button has gone down. [`Input::set_gamepads`] makes these.
    GamepadPressed(usize, String),
    /// A gamepad's button has come up.
    GamepadReleased(usize, String),
}

impl Input {
    /// Whether the key of that [name](key_name) is down.
    pub fn is_key_down(&self, key: &str) -> bool {
        self.keys.contains(key)
    }

    /// As [`is_key_down`](Self::is_key_down), but a name that no key has is an error.
    pub fn try_is_key_down(&self, key: &str) -> Result<bool> {
        let names = || keys::KEYS.iter().map(|(_, name)| name);
        match names().any(|name| name == key) {
            true => Ok(self.is_key_down(key)),
            false => Err(Error::unknown_name("key", key, names())),
        }
    }

    /// Whether a mouse button is down.
    pub fn is_mouse_down(&self, button: u8) -> bool {
        self.mouse_buttons.contains(&button)
    }

    /// Where the pointer is, in the pixels of the game's picture.
    pub fn mouse(&self) -> (f64, f64) {
        self.mouse
    }

    /// The gamepads that are connected.
    pub fn gamepads(&self) -> &[Gamepad] {
        &self.gamepads
    }

    /// What has happened since the last tick, in order.
    pub fn events(&self) -> &[InputEvent] {
        &self.events
    }

    /// Adds an event, unless it changes nothing. Of moves in a row, only the last is kept.
    pub fn apply(&mut self, event: InputEvent) {
        let is_news = match &event {
            InputEvent::KeyPressed(key) => self.keys.insert(key.clone()),
            InputEvent::KeyReleased(key) => self.keys.remove(key),
            InputEvent::MousePressed(button) => self.mouse_buttons.insert(*button),
            InputEvent::MouseReleased(button) => self.mouse_buttons.remove(button),
            &InputEvent::MouseMoved(x, y) if (x, y) == self.mouse => false,
            &InputEvent::MouseMoved(x, y) => {
                self.events.pop_if(|last| matches!(last, InputEvent::MouseMoved(..)));
                self.mouse = (x, y);
                true
            }
            _ => true,
        };
        self.events.extend(is_news.then_some(event));
    }

    /// Replaces the gamepads, and adds an event for each button that has changed.
    pub fn set_gamepads(&mut self, mut gamepads: Vec<Gamepad>) {
        gamepads.iter_mut().for_each(Gamepad::apply_dead_zone);
        for index in 0..gamepads.len().max(self.gamepads.len()) {
            let buttons = |all: &[Gamepad]| all.get(index).map(|it| it.buttons).unwrap_or_default();
            let changes = buttons(&self.gamepads).into_iter().zip(buttons(&gamepads));
            for (name, change) in Gamepad::BUTTONS.into_iter().zip(changes) {
                self.events.extend(match change {
                    (false, true) => Some(InputEvent::GamepadPressed(index + 1, name.into())),
                    (true, false) => Some(InputEvent::GamepadReleased(index + 1, name.into())),
                    _ => None,
                });
            }
        }
        self.gamepads = gamepads;
    }

    /// Lets go of every key and mouse button, as when a window is left and will not hear of that.
    pub fn release_all(&mut self) {
        let keys = std::mem::take(&mut self.keys).into_iter().map(InputEvent::KeyReleased);
        let buttons = std::mem::take(&mut self.mouse_buttons).into_iter();
        self.events.extend(keys.chain(buttons.map(InputEvent::MouseReleased)));
    }

    /// Returns the input of a tick, and leaves what is still held down for the next.
    pub fn take(&mut self) -> Self {
        let events = std::mem::take(&mut self.events);
        let earlier_mouse = std::mem::replace(&mut self.earlier_mouse, self.mouse);
        Self { events, earlier_mouse, ..self.clone() }
    }

    /// Drops the events of a time that the game misses, but for those that say what is held down now.
    pub(crate) fn drop_passing_events(&mut self) {
        self.earlier_mouse = self.mouse;
        for event in std::mem::take(&mut self.events) {
            let Some(opposite) = event.opposite() else { continue };
            match self.events.iter().position(|earlier| *earlier == opposite) {
                Some(position) => drop(self.events.remove(position)),
                None => self.events.push(event),
            }
        }
    }

    /// Makes this the world's input, and emits its events on the world.
    pub(crate) fn give_to(&self, world: &mut World) -> Result<()> {
        if world.resource::<Self>().ok() != Some(self) {
            world.insert_resource(self.clone());
        }
        let mut mouse = self.earlier_mouse;
        self.events.iter().try_for_each(|event| {
            if let &InputEvent::MouseMoved(x, y) = event {
                mouse = (x, y);
            }
            let (name, fields) = event.describe(mouse);
            let fields = fields.into_iter().map(|(name, value)| (Value::Text(name.into()), value));
            world.emit_dynamic(Scope::World, name, &Value::Map(fields.collect()))
        })
    }
}

impl InputEvent {
    /// Makes the press or the release of a key, by its code as for [`key_name`].
    pub fn of_key(code: &str, is_down: bool) -> Option<Self> {
        let key = key_name(code)?.to_owned();
        Some(if is_down { Self::KeyPressed(key) } else { Self::KeyReleased(key) })
    }

    /// Gives the release of a press, and the press of a release.
    fn opposite(&self) -> Option<Self> {
        Some(match self.clone() {
            Self::KeyPressed(key) => Self::KeyReleased(key),
            Self::KeyReleased(key) => Self::KeyPressed(key),
            Self::MousePressed(button) => Self::MouseReleased(button),
            Self::MouseReleased(button) => Self::MousePressed(button),
            Self::GamepadPressed(pad, button) => Self::GamepadReleased(pad, button),
            Self::GamepadReleased(pad, button) => Self::GamepadPressed(pad, button),
            Self::TextInput(_) | Self::MouseMoved(..) | Self::WheelMoved(..) => return None,
        })
    }

    /// Gives the name and the fields that listeners get for it, with the pointer where it then was.
    fn describe(&self, mouse: (f64, f64)) -> (&'static str, Vec<(&'static str, Value)>) {
        let text = |field, text: &String| vec![(field, Value::Text(text.clone()))];
        let pair = |x, y| vec![("x", Value::Float(x)), ("y", Value::Float(y))];
        let click = |button: u8| {
            [pair(mouse.0, mouse.1), vec![("button", Value::Int(button.into()))]].concat()
        };
        let of_gamepad = |number: usize, button| {
            [vec![("gamepad", Value::Int(number as i128))], text("button", button)].concat()
        };
        match self {
            InputEvent::KeyPressed(key) => ("keypressed", text("key", key)),
            InputEvent::KeyReleased(key) => ("keyreleased", text("key", key)),
            InputEvent::TextInput(typed) => ("textinput", text("text", typed)),
            InputEvent::MouseMoved(x, y) => ("mousemoved", pair(*x, *y)),
            InputEvent::MousePressed(button) => ("mousepressed", click(*button)),
            InputEvent::MouseReleased(button) => ("mousereleased", click(*button)),
            InputEvent::WheelMoved(x, y) => ("wheelmoved", pair(*x, *y)),
            InputEvent::GamepadPressed(pad, button) => ("gamepadpressed", of_gamepad(*pad, button)),
            InputEvent::GamepadReleased(pad, button) => {
                ("gamepadreleased", of_gamepad(*pad, button))
            }
        }
    }
}
