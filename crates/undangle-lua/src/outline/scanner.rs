//! Reading an outline from a script's tokens.

use super::constants::Constants;
use super::lexer::{self, Kind, Token};
use super::{Function, Outline, labels};
use crate::hash;

/// Something that has begun and has yet to end.
enum Open {
    /// A function, with the position of the one around it.
    Function(usize),
    /// A block that runs once, or that may not.
    Block { is_conditional: bool },
    /// A loop whose `do` may still be to come. A generic one calls its iterator at its end.
    Loop { is_generic: bool, has_body: bool },
    /// A bracket of any kind, with the label of the values in it.
    Bracket { label: Option<String>, is_call: bool },
}

struct Scanner<'t> {
    tokens: &'t [Token<'t>],
    outline: Outline,
    /// The innermost function.
    current: usize,
    /// By function: the hash of its tokens so far, without those of the functions inside it.
    own_texts: Vec<u64>,
    open: Vec<Open>,
    constants: Constants<'t>,
    /// Whether the last token has ended something that can be called.
    is_after_callee: bool,
}

pub(super) fn scan(text: &[u8]) -> Outline {
    let tokens = lexer::tokens(text);
    let outline = Outline {
        functions: vec![Function::default()],
        waits: vec![Vec::new()],
        ..Outline::default()
    };
    let constants = Constants::default();
    let mut scanner = Scanner {
        tokens: &tokens,
        outline,
        current: 0,
        own_texts: vec![0],
        open: Vec::new(),
        constants,
        is_after_callee: false,
    };
    let mut at = 0;
    while at < tokens.len() {
        at = scanner.read(at);
    }
    Outline { constants: scanner.constants.into_names(), ..scanner.outline }
}

impl Scanner<'_> {
    /// Reads the token at a position, and returns the position of the next one.
    fn read(&mut self, at: usize) -> usize {
        let token = self.tokens[at];
        if token.is("function") {
            return self.begin_function(at);
        }
        self.add_to_hashes(token);
        if self.current == 0 && token.is("=") {
            let is_conditional =
                |it: &Open| matches!(it, Open::Loop { .. } | Open::Block { is_conditional: true });
            let is_field = matches!(self.open.last(), Some(Open::Bracket { .. }));
            self.constants.note(self.tokens, at, is_field, self.open.iter().any(is_conditional));
        }
        if self.current != 0 && token.is("require") {
            self.outline.requires.note(&self.tokens[at + 1..]);
        }

        let is_call = std::mem::replace(&mut self.is_after_callee, token.kind == Kind::Name);
        match token.text {
            _ if token.kind == Kind::String && is_call => self.end_call(),
            b"(" | b"{" | b"[" => self.begin_bracket(at, is_call && !token.is("[")),
            b"if" | b"repeat" => self.open.push(Open::Block { is_conditional: true }),
            b"for" | b"while" => self.open.push(Open::Loop { is_generic: false, has_body: false }),
            b"in" | b"do" => match self.open.last_mut() {
                Some(Open::Loop { is_generic, has_body: false }) if token.is("in") => {
                    *is_generic = true
                }
                Some(Open::Loop { has_body: has_body @ false, .. }) => *has_body = true,
                _ => self.open.push(Open::Block { is_conditional: false }),
            },
            b")" | b"}" | b"]" | b"end" | b"until" => self.end(token),
            _ => {}
        }
        at + 1
    }

    fn add_to_hashes(&mut self, token: Token<'_>) {
        let function = &mut self.outline.functions[self.current];
        for text in [&mut function.text, &mut self.own_texts[self.current]] {
            // A long string has the line ends of its file, which Lua does not keep.
            for line in token.text.split(|&byte| byte == b'\n') {
                *text = hash::of_bytes(*text, line.strip_suffix(b"\r").unwrap_or(line));
            }
        }
        function.shape =
            hash::of_bytes(function.shape, if token.is_literal() { b"" } else { token.text });
    }

    fn label_around(&self) -> Option<&str> {
        if let Some(Open::Bracket { label, .. }) = self.open.last() {
            label.as_deref()
        } else {
            None
        }
    }

    fn begin_bracket(&mut self, at: usize, is_call: bool) {
        let label = match is_call {
            true => Some(labels::of_call(self.tokens[..at].last(), self.tokens.get(at + 1))),
            false => labels::of_value(&self.tokens[..at], self.label_around()),
        };
        self.open.push(Open::Bracket { label, is_call });
    }

    /// Begins the function whose keyword is at a position, and returns the position of its
    /// parameters. Its name is part of the function around it.
    fn begin_function(&mut self, at: usize) -> usize {
        let header_len = self.tokens[at..].iter().take_while(|token| !token.is("(")).count();
        let header = &self.tokens[at..at + header_len];
        let label = labels::path_before(header)
            .or_else(|| labels::of_value(&self.tokens[..at], self.label_around()));
        header.iter().for_each(|&token| self.add_to_hashes(token));

        let has_self = u64::from(header.iter().any(|token| token.is(":")));
        let label = label.unwrap_or_else(|| "function".to_owned());
        self.open.push(Open::Function(self.current));
        self.outline.functions.push(Function {
            parent: self.current,
            label,
            text: has_self,
            shape: has_self,
        });
        self.outline.waits.push(Vec::new());
        self.own_texts.push(has_self);
        (self.current, self.is_after_callee) = (self.outline.functions.len() - 1, false);
        at + header_len + self.skip_parameters(at + header_len)
    }

    /// Reads the parameters, which no call may follow, and returns their length.
    fn skip_parameters(&mut self, at: usize) -> usize {
        let len =
            self.tokens[at..].iter().position(|token| token.is(")")).map_or(0, |last| last + 1);
        self.tokens[at..at + len].iter().for_each(|&token| self.add_to_hashes(token));
        len
    }

    fn end(&mut self, token: Token<'_>) {
        match self.open.pop() {
            Some(Open::Function(outer)) => {
                let text = self.outline.functions[self.current].text;
                let functions = &mut self.outline.functions;
                functions[outer].text = hash::of_number(functions[outer].text, text);
                self.current = outer;
            }
            Some(Open::Bracket { is_call: true, .. }) => self.end_call(),
            Some(Open::Bracket { .. }) => self.is_after_callee = !token.is("}"),
            Some(Open::Loop { is_generic: true, .. }) => self.note_call(),
            _ => {}
        }
    }

    fn end_call(&mut self) {
        self.note_call();
        self.is_after_callee = true;
    }

    fn note_call(&mut self) {
        self.outline.waits[self.current].push(self.own_texts[self.current]);
    }
}
