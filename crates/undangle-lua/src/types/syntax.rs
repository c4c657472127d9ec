//! The spelling of names and types in annotations. Every name that a game has chosen goes through
//! here, and stays text.

use std::fmt::Write;

pub(super) const ANY: &str = "any";

/// Lua's keywords, and the words that mean something at the start of a `@field`.
const RESERVED: &str = "and break do else elseif end false for function goto if in local nil not or \
                        repeat return then true until while package private protected public";

/// Whether a name needs no quotes, in code or in an annotation.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !RESERVED.split(' ').any(|word| word == name)
}

/// Spells a string literal on one line, for code and annotations alike.
pub(super) fn quoted(text: &str) -> String {
    let mut literal = String::from('"');
    for letter in text.chars() {
        if letter.is_alphanumeric() || letter == ' ' || letter == '_' {
            literal.push(letter);
        } else {
            _ = write!(literal, "\\u{{{:x}}}", u32::from(letter));
        }
    }
    literal + "\""
}

/// Spells the name of a field, in a class or in a table's type.
pub(super) fn key(name: &str) -> String {
    if is_plain(name) { name.to_owned() } else { format!("[{}]", quoted(name)) }
}

/// Spells the type of a string that is one of `names`, of which there is at least one.
pub(super) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(quoted).collect::<Vec<_>>().join("|")
}

pub(super) fn optional(ty: &str) -> String {
    if ty == ANY || ty.ends_with('?') { ty.to_owned() } else { format!("{ty}?") }
}

pub(super) fn list(element: &str) -> String {
    if element.contains(['|', '?']) { format!("({element})[]") } else { format!("{element}[]") }
}

pub(super) fn tuple(elements: &[String]) -> String {
    let numbered = (1..).zip(elements).map(|(number, ty)| (format!("[{number}]"), ty.clone()));
    table(&numbered.collect::<Vec<_>>())
}

pub(super) fn map(key: &str, value: &str) -> String {
    format!("table<{key}, {value}>")
}

/// Spells the type of a table with these keys, which are spelt already.
pub(super) fn table(fields: &[(String, String)]) -> String {
    let fields: Vec<String> = fields.iter().map(|(key, ty)| format!("{key}: {ty}")).collect();
    format!("{{ {} }}", fields.join(", "))
}
