//! Turns bytes into Lua source. Most arguments fit their parameters, so that calls get far enough
//! for the wrong ones to matter. Every function's parameters are `a`, `b` and `c`.

use arbitrary::Unstructured;

use super::methods::{METHODS, Method, Parameter};
use super::words::*;

const MAX_DEPTH: usize = 5;

pub struct Writer<'a> {
    input: Unstructured<'a>,
    depth: usize,
}

impl<'a> Writer<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input: Unstructured::new(input), depth: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.input.is_empty()
    }

    /// It is 0 once the input has run out, so the first of any choices must be a simple one.
    pub fn below(&mut self, end: usize) -> usize {
        self.input.choose_index(end).unwrap_or(0)
    }

    fn one_of<T: Copy>(&mut self, words: &[T]) -> T {
        words[self.below(words.len())]
    }

    fn quoted(&mut self, words: &[&'static str]) -> String {
        format!("'{}'", self.one_of(words))
    }

    fn slot(&mut self, pool: &str) -> String {
        format!("{pool}[{}]", self.below(POOL_LEN) + 1)
    }

    /// Up to `most` of something, or none where that would nest too deeply.
    fn several(&mut self, most: usize, write: fn(&mut Self) -> String) -> Vec<String> {
        if self.depth == MAX_DEPTH {
            return Vec::new();
        }
        self.depth += 1;
        let count = self.below(most + 1);
        let written =
            (0..count).map_while(|_| (!self.is_finished()).then(|| write(self))).collect();
        self.depth -= 1;
        written
    }

    pub fn block(&mut self, most: usize) -> String {
        self.several(most, Self::statement).concat()
    }

    /// The body of a step of a migration.
    pub fn migration(&mut self) -> String {
        self.several(6, |writer| match writer.below(4) {
            0..=2 => writer.any_call(true),
            _ => writer.statement(),
        })
        .concat()
    }

    fn any_call(&mut self, of_migration: bool) -> String {
        let methods = METHODS.iter().filter(|it| (it.class == "Migration") == of_migration);
        let methods: Vec<_> = methods.collect();
        let method = methods[self.below(methods.len())];
        guarded(&method.label(), &self.call(method))
    }

    fn statement(&mut self) -> String {
        let (label, code) = match self.below(32) {
            0..=15 => return self.any_call(false),
            16..=18 => ("setting", self.in_setting()),
            19 => ("write", format!("{} = {}", self.field(), self.value())),
            20..=22 => {
                let (field, fitting) = self.one_of(FIELDS);
                let value = if self.below(2) == 0 { fitting.to_owned() } else { self.value() };
                ("write", format!("{field} = {value}"))
            }
            23 | 24 => ("read", format!("{} = {}", self.any_slot(), self.field())),
            25..=27 => ("loop", self.for_loop()),
            28..=30 => {
                let function = match self.below(4) {
                    0..=2 => self.one_of(FUNCTIONS).to_owned(),
                    _ => self.field(),
                };
                let (first, rest) = (self.object(), self.several(3, Self::value));
                let arguments = [vec![first], rest].concat().join(", ");
                ("function", format!("{} = {function}({arguments})", self.slot("other")))
            }
            // Unguarded, so that the callback or the task fails or yields.
            _ => {
                return format!("{};\n", self.one_of(&["error(a)", "world:wait()", "b:despawn()"]));
            }
        };
        guarded(label, &code)
    }

    fn in_setting(&mut self) -> String {
        let setting = self.one_of(SETTINGS);
        let (entity, component) = (self.entity(), self.quoted(COMPONENTS));
        format!("local e, name, f = {entity}, {component}, {}\n{setting}", self.function())
    }

    fn for_loop(&mut self) -> String {
        let iterator = match self.below(4) {
            0 | 1 => format!("{}:each()", self.slot("query")),
            2 => format!("pairs({})", self.object()),
            _ => format!("ipairs({})", self.object()),
        };
        let ending = self.one_of(&["", "", "break", "coroutine.yield()"]);
        format!("for a, b, c in {iterator} do\n{}{ending} end", self.block(3))
    }

    fn call(&mut self, method: &Method) -> String {
        let receiver = match method.class {
            "world" => "world".to_owned(),
            "Scope" => self.scope(),
            "Entity" => self.entity(),
            "Migration" => "a".to_owned(),
            class => self.slot(&class.to_lowercase()),
        };
        let mut arguments = vec![self.usually(|_| receiver.clone())];
        for parameter in &method.parameters {
            if parameter.is_optional && self.below(3) == 0 {
                break;
            }
            arguments.push(self.usually(|writer| writer.argument(method, parameter)));
        }
        let pool = match method.result.split([' ', '?', '|']).next().unwrap_or_default() {
            "Entity" => "entity",
            "T" => "part",
            "Q" | "undangle.Query" => "query",
            "undangle.Token" => "token",
            "undangle.Map" => "map",
            "undangle.Prefab" => "prefab",
            _ => "other",
        };
        let (slot, name, arguments) = (self.slot(pool), method.name, arguments.join(", "));
        format!("{slot} = {receiver}.{name}({arguments}) or {slot}")
    }

    fn usually(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        if self.below(10) < 9 { write(self) } else { self.value() }
    }

    fn argument(&mut self, method: &Method, parameter: &Parameter) -> String {
        let Parameter { name, kind, .. } = *parameter;
        match (name, kind.split(' ').next().unwrap_or_default()) {
            (_, kind) if kind.starts_with("string|") && self.below(3) == 0 => self.quoted(HANDLERS),
            ("system", _) if self.below(2) == 1 => {
                format!("{{ init = {}, {} }}", self.function(), self.entry())
            }
            _ if kind.contains("fun") => self.function(),
            (_, "undangle.Template") => self.braced(4, Self::template_entry),
            (_, "undangle.Scope") => self.scope(),
            (_, "Entity") => self.entity(),
            (_, "Entity[]") => self.braced(4, Self::entity),
            (_, "number" | "integer") => self.one_of(NUMBERS).to_owned(),
            (_, kind) if kind == "undangle.Name" || kind.starts_with('`') => {
                self.quoted(COMPONENTS)
            }
            ("prefab", _) if self.below(2) == 0 => self.slot("prefab"),
            ("component", _) => self.slot("part"),
            ("relation", _) => self.quoted(RELATIONS),
            ("event", _) => self.quoted(EVENTS),
            ("uid", _) => self.quoted(IDS),
            ("path", _) => self.quoted(MAPS),
            ("...", "string") => self.quoted(PATHS),
            ("name", _) if method.name == "handler" => self.quoted(HANDLERS),
            ("prefab", _) | (_, "string") => self.quoted(NAMES),
            ("fields" | "defaults" | "methods" | "options", _) => self.braced(2, Self::entry),
            _ => self.value(),
        }
    }

    fn function(&mut self) -> String {
        format!("function(a, b, c)\n{}return {} end", self.block(4), self.one_of(ODDITIES))
    }

    fn braced(&mut self, most: usize, write: fn(&mut Self) -> String) -> String {
        format!("{{ {} }}", self.several(most, write).join(", "))
    }

    fn template_entry(&mut self) -> String {
        match self.below(8) {
            0..=3 => format!("{} = {}", self.one_of(COMPONENTS), self.braced(2, Self::entry)),
            4 => format!("parent = {}", self.entity()),
            5 => format!("uid = {}", self.quoted(IDS)),
            6 => format!("level = {}", self.quoted(NAMES)),
            _ => self.entry(),
        }
    }

    fn entry(&mut self) -> String {
        format!("[{}] = {}", self.key(), self.value())
    }

    fn key(&mut self) -> String {
        match self.below(8) {
            0..=3 => self.quoted(KEYS),
            4 => self.quoted(COMPONENTS),
            5 => self.one_of(NUMBERS).to_owned(),
            6 => self.entity(),
            _ => self.one_of(ODDITIES).to_owned(),
        }
    }

    fn entity(&mut self) -> String {
        match self.below(4) {
            // These are alive at first.
            0 | 1 => format!("entity[{}]", self.below(4) + 1),
            2 => self.slot("entity"),
            _ => "a".to_owned(),
        }
    }

    fn scope(&mut self) -> String {
        if self.below(3) == 0 { "world".to_owned() } else { self.entity() }
    }

    fn any_slot(&mut self) -> String {
        let pool = self.one_of(POOLS);
        self.slot(pool)
    }

    /// Something that can be indexed, mostly.
    fn object(&mut self) -> String {
        match self.below(8) {
            0..=2 => self.slot("part"),
            3 => self.slot("other"),
            4 => self.entity(),
            5 => self.one_of(&["storage", "world", "b", "c"]).to_owned(),
            _ => self.any_slot(),
        }
    }

    fn field(&mut self) -> String {
        if self.below(2) == 0 {
            return self.one_of(FIELDS).0.to_owned();
        }
        let (object, key) = (self.object(), self.key());
        let further = self.several(1, |writer| format!("[{}]", writer.key()));
        format!("{object}[{key}]{}", further.concat())
    }

    fn value(&mut self) -> String {
        match self.below(12) {
            0 => self.one_of(NUMBERS).to_owned(),
            1 | 2 => self.one_of(ODDITIES).to_owned(),
            3 => self.key(),
            4 => self.quoted(NAMES),
            5 | 6 => self.object(),
            7 => self.field(),
            8 => self.braced(3, Self::entry),
            9 => self.braced(3, Self::value),
            10 => self.function(),
            _ => {
                let (table, event) = (self.braced(2, Self::entry), self.one_of(METAMETHODS));
                format!("setmetatable({table}, {{ {event} = {} }})", self.function())
            }
        }
    }
}

fn guarded(label: &str, code: &str) -> String {
    format!("try('{label}', function() {code} end)\n")
}
