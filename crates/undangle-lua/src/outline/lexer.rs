//! Splitting a script into tokens. Lua has compiled it already, so there is nothing to refuse.

const KEYWORDS: [&[u8]; 19] = [
    b"and",
    b"break",
    b"do",
    b"else",
    b"elseif",
    b"end",
    b"for",
    b"function",
    b"goto",
    b"if",
    b"in",
    b"local",
    b"not",
    b"or",
    b"repeat",
    b"return",
    b"then",
    b"until",
    b"while",
];

const LONG_SYMBOLS: [&[u8]; 10] =
    [b"...", b"..", b"::", b"==", b"~=", b"<=", b">=", b"<<", b">>", b"//"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Name,
    /// A keyword, an operator or a mark of punctuation.
    Symbol,
    String,
    /// Any other literal: a number with its sign, a boolean or nil.
    Scalar,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    pub(super) kind: Kind,
    pub(super) text: &'t [u8],
}

impl Token<'_> {
    pub(super) fn is(&self, symbol: &str) -> bool {
        self.text == symbol.as_bytes()
    }

    pub(super) fn is_any(&self, symbols: &[&str]) -> bool {
        symbols.iter().any(|symbol| self.is(symbol))
    }

    pub(super) fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::String | Kind::Scalar)
    }

    /// Whether an expression can end with it.
    pub(super) fn ends_operand(&self) -> bool {
        self.kind != Kind::Symbol || self.is_any(&[")", "]", "}", "..."])
    }
}

/// Lists the tokens of a script, without its comments.
pub(super) fn tokens(mut rest: &[u8]) -> Vec<Token<'_>> {
    let mut tokens = Vec::<Token<'_>>::new();
    loop {
        rest = rest.trim_ascii_start();
        let follows_operand = tokens.last().is_some_and(Token::ends_operand);
        let (kind, len) = match rest {
            [] => return tokens,
            [b'-', b'-', comment @ ..] => {
                let line_len = || comment.iter().take_while(|byte| !b"\r\n".contains(byte)).count();
                rest = &comment[long_string_len(comment).unwrap_or_else(line_len)..];
                continue;
            }
            [b'"' | b'\'', ..] => (Kind::String, short_string_len(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Scalar, number_len(rest)),
            [b'-', b'0'..=b'9', ..] if !follows_operand => {
                (Kind::Scalar, 1 + number_len(&rest[1..]))
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => word(rest),
            _ => match long_string_len(rest) {
                Some(len) => (Kind::String, len),
                None => (
                    Kind::Symbol,
                    LONG_SYMBOLS.iter().find(|it| rest.starts_with(it)).map_or(1, |it| it.len()),
                ),
            },
        };
        tokens.push(Token { kind, text: &rest[..len] });
        rest = &rest[len..];
    }
}

fn word(text: &[u8]) -> (Kind, usize) {
    let len = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let kind = match &text[..len] {
        b"true" | b"false" | b"nil" => Kind::Scalar,
        word if KEYWORDS.contains(&word) => Kind::Symbol,
        _ => Kind::Name,
    };
    (kind, len)
}

fn number_len(text: &[u8]) -> usize {
    let exponent = if matches!(text, [b'0', b'x' | b'X', ..]) { b"pP" } else { b"eE" };
    let goes_on = |pair: &&[u8]| match pair[1] {
        b'+' | b'-' => exponent.contains(&pair[0]),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    1 + text.windows(2).take_while(goes_on).count()
}

fn short_string_len(text: &[u8]) -> usize {
    let mut at = 1;
    while text.get(at).is_some_and(|&byte| byte != text[0]) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

/// The length of the `[==[ ... ]==]` that `text` begins with, if it does.
fn long_string_len(text: &[u8]) -> Option<usize> {
    let level = text.strip_prefix(b"[")?.iter().take_while(|&&byte| byte == b'=').count();
    let content = text[level + 1..].strip_prefix(b"[")?;
    let closing = [b"]", &text[1..=level], b"]"].concat();
    Some(content.windows(closing.len()).position(|it| it == closing)? + 2 * closing.len())
}
