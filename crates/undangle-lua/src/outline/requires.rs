//! Which modules a script's functions may require in play.

use super::lexer::{Kind, Token};

/// The uses of `require` inside a script's functions.
#[derive(Default)]
pub(crate) struct Requires {
    /// The names that are written out.
    pub(crate) names: Vec<String>,
    /// Whether there is any other use, whose module only play can tell.
    pub(crate) has_computed: bool,
}

impl Requires {
    /// Notes one use, by the tokens that follow the word. After a comma it is `pcall`'s argument.
    pub(super) fn note(&mut self, rest: &[Token<'_>]) {
        let literal = match rest {
            [name, ..] if name.kind == Kind::String => Some(name),
            [open, name, close, ..] if open.is_any(&["(", ","]) && close.is(")") => Some(name),
            _ => None,
        };
        match literal.and_then(plain_text) {
            Some(name) => self.names.push(name),
            None => self.has_computed = true,
        }
    }
}

/// Returns the content of a string in quotes that has no escapes.
fn plain_text(token: &Token<'_>) -> Option<String> {
    let [b'"' | b'\'', content @ .., _] = token.text else { return None };
    String::from_utf8(content.to_vec()).ok().filter(|it| !it.contains('\\'))
}
