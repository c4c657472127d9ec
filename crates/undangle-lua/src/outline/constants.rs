//! Finding the names to which a script's top level gives only what its text spells out.
//!
//! A module that is first required in play may compute its values from the game as it is then.
//! Running it again would give others, so only constants are taken from an edited text.

use rustc_hash::FxHashMap;

use super::lexer::{Kind, Token};

const OPERATORS: [&str; 9] = ["+", "-", "*", "/", "//", "%", "^", "..", "("];

/// For each name that has been assigned to so far: whether that was always a constant.
#[derive(Default)]
pub(super) struct Constants<'t>(FxHashMap<&'t [u8], bool>);

impl<'t> Constants<'t> {
    /// Notes the assignment whose `=` is at a position: to a field of a constructor, or else to any
    /// number of names. One that `is_conditional` is no constant.
    pub(super) fn note(
        &mut self,
        tokens: &[Token<'t>],
        at: usize,
        is_field: bool,
        is_conditional: bool,
    ) {
        let is_constant = !is_conditional && self.is_constant(&tokens[at + 1..], !is_field);
        let mut targets = &tokens[..at];
        while let [earlier @ .., name] = targets
            && name.kind == Kind::Name
        {
            *self.0.entry(name.text).or_insert(true) &= is_constant;
            targets = match earlier {
                [earlier @ .., comma] if comma.is(",") && !is_field => earlier,
                _ => &[],
            };
        }
    }

    pub(super) fn into_names(self) -> Vec<Box<[u8]>> {
        self.0
            .into_iter()
            .filter(|&(_, is_constant)| is_constant)
            .map(|(name, _)| name.into())
            .collect()
    }

    /// Whether the expression that `tokens` begin with, or the list of them, has only literals,
    /// constants, arithmetic and constructors.
    fn is_constant(&self, tokens: &[Token<'_>], is_list: bool) -> bool {
        let mut depth = 0_usize;
        for (at, token) in tokens.iter().enumerate() {
            let follows_operand = at > 0 && tokens[at - 1].ends_operand();
            let is_key = depth > 0 && tokens.get(at + 1).is_some_and(|next| next.is("="));
            match token.kind {
                _ if follows_operand
                    && (token.kind == Kind::String || token.is_any(&["(", "{", "[", ".", ":"])) =>
                {
                    return false;
                }
                _ if is_list && token.is(",") => {}
                _ if follows_operand && depth == 0 && !token.is_any(&OPERATORS) => {
                    return !token.is_any(&[
                        "and", "or", "==", "~=", "<", ">", "<=", ">=", "&", "|", "~", "<<", ">>",
                    ]);
                }
                Kind::Name if !is_key && self.0.get(token.text) != Some(&true) => return false,
                Kind::Symbol if token.is_any(&["(", "{", "["]) => depth += 1,
                Kind::Symbol if token.is_any(&[")", "}", "]"]) => depth = depth.saturating_sub(1),
                Kind::Symbol if !token.is_any(&OPERATORS) && !token.is_any(&[",", ";", "="]) => {
                    return false;
                }
                _ => {}
            }
        }
        true
    }
}
