//! What a function is called, going by the tokens before it.

use super::lexer::{Kind, Token};

/// The most characters of a label that are kept. They are the last, which say most.
const LONGEST: usize = 80;

/// The name, perhaps with dots or a colon in it, that `tokens` end with.
pub(super) fn path_before(tokens: &[Token<'_>]) -> Option<String> {
    let mut start = tokens.len().checked_sub(1).filter(|&last| tokens[last].kind == Kind::Name)?;
    while start >= 2
        && tokens[start - 1].is_any(&[".", ":"])
        && tokens[start - 2].kind == Kind::Name
    {
        start -= 2;
    }
    let names = tokens[start..].iter().step_by(2).map(|name| String::from_utf8_lossy(name.text));
    Some(shortened(names.collect::<Vec<_>>().join(".")))
}

/// The label of a value that comes after `tokens`, inside a constructor or a call with the label `around`.
pub(super) fn of_value(tokens: &[Token<'_>], around: Option<&str>) -> Option<String> {
    let own = match tokens {
        [.., open, key, close, equals] if open.is("[") && close.is("]") && equals.is("=") => {
            Some(content(key))
        }
        [target @ .., equals] if equals.is("=") => path_before(target),
        [.., keyword] if keyword.is("return") => Some("return".to_owned()),
        _ => None,
    };
    match (around, own) {
        (Some(around), Some(own)) => Some(shortened(format!("{around}.{own}"))),
        (around, own) => own.or(around.map(str::to_owned)),
    }
}

/// The label of the arguments of a call, such as `on(kill)`. They begin with `first`.
pub(super) fn of_call(callee: Option<&Token<'_>>, first: Option<&Token<'_>>) -> String {
    let name = callee.filter(|it| it.kind == Kind::Name).map_or("call".to_owned(), content);
    match first.filter(|it| it.kind == Kind::String) {
        Some(text) => shortened(format!("{name}({})", content(text))),
        None => name,
    }
}

/// A label without the texts of its calls, which are literals.
pub(super) fn without_texts(label: &str) -> String {
    label.split(['(', ')']).step_by(2).collect()
}

/// The letters of a token, and whatever else can stand in a name without being mistaken for its structure.
fn content(token: &Token<'_>) -> String {
    let text = String::from_utf8_lossy(token.text);
    shortened(text.chars().filter(|&it| it.is_alphanumeric() || "_-. ".contains(it)).collect())
}

fn shortened(label: String) -> String {
    let surplus = label.chars().count().saturating_sub(LONGEST);
    if surplus == 0 { label } else { label.chars().skip(surplus).collect() }
}
