//! The names of keys, which are LÖVE's.

use std::sync::LazyLock;

/// The code of each key in the W3C's standard, and its name. Keys with a letter or a number follow rules.
const NAMED: [(&str, &str); 41] = [
    ("AltLeft", "lalt"),
    ("AltRight", "ralt"),
    ("ArrowDown", "down"),
    ("ArrowLeft", "left"),
    ("ArrowRight", "right"),
    ("ArrowUp", "up"),
    ("Backquote", "`"),
    ("Backslash", "\\"),
    ("Backspace", "backspace"),
    ("BracketLeft", "["),
    ("BracketRight", "]"),
    ("CapsLock", "capslock"),
    ("Comma", ","),
    ("ControlLeft", "lctrl"),
    ("ControlRight", "rctrl"),
    ("Delete", "delete"),
    ("End", "end"),
    ("Enter", "return"),
    ("Equal", "="),
    ("Escape", "escape"),
    ("Home", "home"),
    ("Insert", "insert"),
    ("Minus", "-"),
    ("NumpadAdd", "kp+"),
    ("NumpadDecimal", "kp."),
    ("NumpadDivide", "kp/"),
    ("NumpadEnter", "kpenter"),
    ("NumpadMultiply", "kp*"),
    ("NumpadSubtract", "kp-"),
    ("PageDown", "pagedown"),
    ("PageUp", "pageup"),
    ("Pause", "pause"),
    ("Period", "."),
    ("PrintScreen", "printscreen"),
    ("Quote", "'"),
    ("Semicolon", ";"),
    ("ShiftLeft", "lshift"),
    ("ShiftRight", "rshift"),
    ("Slash", "/"),
    ("Space", "space"),
    ("Tab", "tab"),
];

/// Each key's code and name.
pub(super) static KEYS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let letters = ('A'..='Z').map(|it| (format!("Key{it}"), it.to_lowercase().to_string()));
    let digits = (0..=9).map(|it| (format!("Digit{it}"), it.to_string()));
    let keypad = (0..=9).map(|it| (format!("Numpad{it}"), format!("kp{it}")));
    let functions = (1..=12).map(|it| (format!("F{it}"), format!("f{it}")));
    let named = NAMED.map(|(code, name)| (code.to_owned(), name.to_owned()));
    letters.chain(digits).chain(keypad).chain(functions).chain(named).collect()
});

/// Names a key by its place on the keyboard, which a browser gives as `code`. The names are those that
/// the places have on an American keyboard.
///
/// ```
/// assert_eq!(undangle_player::key_name("KeyW"), Some("w"));
/// assert_eq!(undangle_player::key_name("ArrowUp"), Some("up"));
/// ```
pub fn key_name(code: &str) -> Option<&'static str> {
    KEYS.iter().find(|(known, _)| known == code).map(|(_, name)| name.as_str())
}
