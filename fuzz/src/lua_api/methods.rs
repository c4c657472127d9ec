//! The API's methods, read from the definitions that editors use, so that a new one is fuzzed too.

use std::sync::LazyLock;

pub static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| {
    let definitions = include_str!("../../../crates/undangle-lua/definitions/api.lua");
    definitions.split("\n\n").filter_map(Method::parse).collect()
});

pub struct Method {
    pub class: &'static str,
    pub name: &'static str,
    /// Without `self`.
    pub parameters: Vec<Parameter>,
    /// The type of its first result, or nothing.
    pub result: &'static str,
}

pub struct Parameter {
    pub name: &'static str,
    pub kind: &'static str,
    pub is_optional: bool,
}

impl Method {
    fn parse(paragraph: &'static str) -> Option<Self> {
        let tagged = |tag| paragraph.lines().filter_map(move |line| line.strip_prefix(tag));
        let (path, _) = tagged("function ").next()?.split_once('(')?;
        let (class, name) = path.split_once([':', '.'])?;
        let parameters = tagged("---@param ").filter_map(Parameter::parse);
        Some(Self {
            class,
            name,
            parameters: parameters.filter(|parameter| parameter.name != "self").collect(),
            result: tagged("---@return ").next().unwrap_or_default(),
        })
    }

    pub fn label(&self) -> String {
        format!("{}:{}", self.class, self.name)
    }
}

impl Parameter {
    fn parse(annotation: &'static str) -> Option<Self> {
        let (name, kind) = annotation.split_once(' ')?;
        let is_optional = name.ends_with('?') || name == "...";
        Some(Self { name: name.trim_end_matches('?'), kind, is_optional })
    }
}
