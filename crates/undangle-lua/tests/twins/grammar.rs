//! Reads the grammar of games from the files in `grammar/`.
//!
//! `[name]` opens a section, `| ` begins one of its rules, and indented lines continue that. A rule
//! is Lua in which `$name` stands for a rule of that section, or for something that the generator
//! makes itself, and `@name` for an identifier that is new each time the rule is used. A section
//! like `[name.task]` takes the place of `[name]` in that context.

use std::collections::BTreeMap;
use std::sync::LazyLock;

const FILES: [&str; 4] = [
    include_str!("grammar/values.txt"),
    include_str!("grammar/simple.txt"),
    include_str!("grammar/compound.txt"),
    include_str!("grammar/modules.txt"),
];

static SECTIONS: LazyLock<BTreeMap<&str, Vec<String>>> = LazyLock::new(|| {
    let mut sections = BTreeMap::<_, Vec<String>>::new();
    let mut name = "";
    for line in FILES.iter().flat_map(|file| file.lines()) {
        if let Some(header) = line.strip_prefix('[') {
            name = header.trim_end_matches(']');
        } else if let Some(start) = line.strip_prefix("| ") {
            sections.entry(name).or_default().push(start.to_owned());
        } else if let Some(more) = line.strip_prefix("  ") {
            let rule = sections.get_mut(name).and_then(|rules| rules.last_mut());
            rule.expect("an indented line must follow a rule").extend(["\n", more]);
        }
    }
    sections
});

/// Returns the rules of a section, if there is one of that name.
pub fn rules(section: &str) -> Option<&'static [String]> {
    SECTIONS.get(section).map(Vec::as_slice)
}

/// A part of a rule.
pub enum Part<'a> {
    Text(&'a str),
    /// `$name`, with the text between its parentheses if it takes any.
    Hole(&'a str, &'a str),
}

/// Splits a rule at its holes.
pub fn parts(mut rule: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    while let Some((text, rest)) = rule.split_once('$') {
        let (name, rest) = split_word(rest);
        // After any other hole, parentheses are a call in Lua.
        let takes_arguments = matches!(name, "block" | "plain" | "task" | "coroutine" | "constant");
        let (arguments, rest) = match rest.strip_prefix('(') {
            Some(inside) if takes_arguments => inside.split_once(')').unwrap(),
            _ => ("", rest),
        };
        parts.extend([Part::Text(text), Part::Hole(name, arguments)]);
        rule = rest;
    }
    parts.push(Part::Text(rule));
    parts
}

/// Turns each `@name` of a rule into `name_SERIAL`. Returns the rule and those identifiers.
pub fn name_variables(mut rule: &str, serial: usize) -> (String, Vec<String>) {
    let (mut named, mut names) = (String::new(), Vec::new());
    while let Some((text, rest)) = rule.split_once('@') {
        let (word, rest) = split_word(rest);
        let name = format!("{word}_{serial}");
        named.extend([text, &name]);
        names.push(name);
        rule = rest;
    }
    (named + rule, names)
}

pub fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|character| !is_in_word(character)).unwrap_or(text.len()))
}
