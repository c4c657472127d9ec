//! From keys and clicks to [`Input`].

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyMods};
use macroquad::prelude::*;
use tactics::control::Input;

use super::layout;

pub const HELP: [(&str, &str); 8] = [
    ("Click", "select, move, attack"),
    ("1 2", "abilities"),
    ("Tab", "next hero"),
    ("Space", "end turn"),
    ("U", "undo move"),
    ("F5", "save"),
    ("F9", "load"),
    ("F2", "new game"),
];

/// It takes events rather than polling, so that those of one frame keep their order and place.
pub struct Controls {
    subscriber: usize,
    inputs: Vec<Input>,
}

impl Controls {
    pub fn new() -> Self {
        Self { subscriber: register_input_subscriber(), inputs: Vec::new() }
    }

    pub fn take(&mut self) -> Vec<Input> {
        repeat_all_miniquad_input(self, self.subscriber);
        std::mem::take(&mut self.inputs)
    }
}

impl EventHandler for Controls {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn mouse_button_down_event(&mut self, button: MouseButton, x: f32, y: f32) {
        self.inputs.extend(match button {
            MouseButton::Left => {
                click(layout::camera().screen_to_world(vec2(x, y) / screen_dpi_scale()))
            }
            MouseButton::Right => Some(Input::Cancel),
            _ => None,
        });
    }

    fn key_down_event(&mut self, key: KeyCode, _: KeyMods, is_repeat: bool) {
        self.inputs.extend(press(key).filter(|_| !is_repeat));
    }
}

fn click(point: Vec2) -> Option<Input> {
    let buttons = [
        (layout::ABILITIES[0], Input::Ability(0)),
        (layout::ABILITIES[1], Input::Ability(1)),
        (layout::UNDO, Input::Undo),
        (layout::END_TURN, Input::EndTurn),
    ];
    let button = buttons.into_iter().find(|(area, _)| area.contains(point));
    button.map(|(_, input)| input).or(layout::cell_at(point).map(Input::Click))
}

fn press(key: KeyCode) -> Option<Input> {
    Some(match key {
        KeyCode::Key1 => Input::Ability(0),
        KeyCode::Key2 => Input::Ability(1),
        KeyCode::Tab => Input::NextHero,
        KeyCode::Escape => Input::Cancel,
        KeyCode::Space | KeyCode::Enter => Input::EndTurn,
        KeyCode::U | KeyCode::Backspace => Input::Undo,
        KeyCode::F2 => Input::NewGame,
        KeyCode::F5 => Input::QuickSave,
        KeyCode::F9 => Input::QuickLoad,
        _ => return None,
    })
}
