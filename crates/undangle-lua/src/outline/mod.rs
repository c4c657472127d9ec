//! What a save knows of a script without holding its text: its functions, by name and by hash.
//!
//! The hashes are of tokens, so comments and layout never matter.

mod constants;
mod labels;
mod lexer;
mod matching;
mod requires;
mod scanner;

pub(crate) use matching::{Matches, Position, Version};
pub(crate) use requires::Requires;

/// One script's functions.
#[derive(Default)]
pub(crate) struct Outline {
    /// In the order in which they begin, after the script itself.
    pub(crate) functions: Vec<Function>,
    /// By function, and then by call: the hash of its own tokens up to there.
    waits: Vec<Vec<u64>>,
    /// The names to which the top level gives only constants.
    pub(crate) constants: Vec<Box<[u8]>>,
    pub(crate) requires: Requires,
}

/// One function of a script.
#[derive(Default)]
pub(crate) struct Function {
    /// The position of the function around it.
    pub(crate) parent: usize,
    /// What it is defined as or given to, such as `Unit.update` or `on(kill)`.
    pub(crate) label: String,
    /// The hash of all its tokens.
    pub(crate) text: u64,
    /// The hash of those that are no literals, and are not in a function inside it.
    pub(crate) shape: u64,
}

impl Outline {
    /// Outlines a script that Lua has compiled.
    pub(crate) fn of(text: &[u8]) -> Self {
        scanner::scan(text)
    }

    /// A hash that changes with the text before one of a function's calls, but for the functions inside it.
    ///
    /// Tokens alone can make a call of what is none, as in `local f (g)()`. So Lua's own count of
    /// the calls is asked for, and where that differs there is no hash.
    pub(crate) fn text_before(
        &self,
        function: usize,
        call: usize,
        call_count: usize,
    ) -> Option<u64> {
        self.waits.get(function).filter(|waits| waits.len() == call_count)?.get(call).copied()
    }

    /// Names each function by the labels that lead to it, such as `start_quest/on(kill)#2`.
    pub(crate) fn names(&self) -> Vec<String> {
        let (mut names, mut counts) = (vec![String::new()], rustc_hash::FxHashMap::default());
        for Function { parent, label, .. } in self.functions.iter().skip(1) {
            let path =
                if *parent == 0 { label.clone() } else { format!("{}/{label}", names[*parent]) };
            let count = counts.entry((parent, label)).and_modify(|count| *count += 1).or_insert(1);
            names.push(if *count == 1 { path } else { format!("{path}#{count}") });
        }
        names
    }
}
