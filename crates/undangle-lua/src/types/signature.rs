//! The types of a host's functions.
//!
//! Their arguments and results are serde types, which describe no type without a value. So this
//! reads the names that the compiler gives them, and whatever it does not know there is `any`.

use std::any::type_name;

use super::syntax::{self, ANY};

#[derive(Clone, Copy)]
pub(crate) enum Signature {
    /// By the names of the tuple of its arguments and of its result.
    Rust { arguments: &'static str, result: &'static str },
    /// A function that is written in Lua.
    Unknown,
}

impl Signature {
    pub(crate) fn of<A, R>() -> Self {
        Self::Rust { arguments: type_name::<A>(), result: type_name::<R>() }
    }

    pub(super) fn as_function(self) -> String {
        self.spell(Vec::new())
    }

    /// Spells the line that declares it as a method of `class`.
    pub(super) fn as_member(self, name: &str, class: &str) -> String {
        format!("---@field {} {}\n", syntax::key(name), self.spell(vec![format!("self: {class}")]))
    }

    fn spell(self, mut parameters: Vec<String>) -> String {
        let result = match self {
            Self::Unknown => {
                parameters.push("...: any".to_owned());
                ": ...".to_owned()
            }
            Self::Rust { arguments, result } => {
                let types = inside('(', arguments, ')').map(lua_types).unwrap_or_default();
                parameters.extend((1..).zip(types).map(|(number, ty)| parameter(number, &ty)));
                if result == "()" { String::new() } else { format!(": {}", lua_type(result)) }
            }
        };
        format!("fun({}){result}", parameters.join(", "))
    }
}

fn parameter(number: usize, ty: &str) -> String {
    match ty.strip_suffix('?') {
        Some(content) => format!("arg{number}?: {content}"),
        None if ty == ANY => format!("arg{number}?: {ANY}"),
        None => format!("arg{number}: {ty}"),
    }
}

fn lua_type(rust: &str) -> String {
    let rust = rust.trim().trim_start_matches('&');
    if let Some(elements) = inside('(', rust, ')').filter(|elements| !elements.is_empty()) {
        return syntax::tuple(&lua_types(elements));
    }
    if let Some(array) = inside('[', rust, ']') {
        return syntax::list(&lua_type(split(array, ';')[0]));
    }
    let (path, parameters) = rust.split_at(rust.find('<').unwrap_or(rust.len()));
    let parameters = inside('<', parameters, '>').map(lua_types).unwrap_or_default();
    let name = match path.split_once("::") {
        None => path,
        Some(("core" | "alloc" | "std" | "undangle_storage", _)) => {
            path.rsplit("::").next().unwrap_or(path)
        }
        // A game's own `Vec` or `Entity` is not the one that is meant below.
        Some(_) => return ANY.to_owned(),
    };
    match (name, parameters.as_slice()) {
        ("bool", _) => "boolean".to_owned(),
        ("i8" | "i16" | "i32" | "i64" | "i128" | "isize", _) => "integer".to_owned(),
        ("u8" | "u16" | "u32" | "u64" | "u128" | "usize", _) => "integer".to_owned(),
        ("f32" | "f64", _) => "number".to_owned(),
        ("char" | "str" | "String" | "PathBuf" | "Uid", _) => "string".to_owned(),
        ("Entity", _) => "Entity".to_owned(),
        ("EntitySet", _) => syntax::list("Entity"),
        ("EntityMap", [value]) => syntax::map("Entity", value),
        ("Option", [content]) => syntax::optional(content),
        ("Box", [content, ..]) => content.clone(),
        ("Vec" | "VecDeque" | "BTreeSet" | "HashSet", [element, ..]) => syntax::list(element),
        ("BTreeMap" | "HashMap", [key, value, ..]) => syntax::map(key, value),
        _ => ANY.to_owned(),
    }
}

/// Translates Rust types with commas between them.
fn lua_types(list: &str) -> Vec<String> {
    split(list, ',').into_iter().filter(|rust| !rust.is_empty()).map(lua_type).collect()
}

fn inside(open: char, text: &str, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Splits at each `separator` that is in no brackets.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_break = move |letter| {
        match letter {
            '(' | '[' | '<' => depth += 1,
            ')' | ']' | '>' => depth -= 1,
            _ => {}
        }
        letter == separator && depth == 0
    };
    text.split(is_break).collect()
}
