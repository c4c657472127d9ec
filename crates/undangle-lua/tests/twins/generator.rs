//! Composes a game at random from the grammar.
//!
//! Every game ends each tick: blocks nest only so deep, a call by name counts as nesting, and the
//! grammar guards every other call with `game.spend`.

use std::collections::BTreeMap;
use std::mem;

use crate::dice::Dice;
use crate::grammar::{self, Part};
use crate::program::{Definition, Kind, Module, Node, Program};

/// How the names of named tasks begin.
pub const NAMED_TASK: &str = "errand";

const EARLY: [&str; 2] = ["farm", "town"];
const LATE: [&str; 2] = ["cave", "tower"];

/// How many blocks may lie inside one another.
const DEPTH: usize = 3;

/// How many tasks, callbacks and the like the top level of a module sets up, unless it is late.
const STEPS: usize = 5;

const ITEMS: [&str; 3] = [
    r#"{ name = "sword", stats = { power = 3 } }"#,
    r#"{ name = "axe", stats = { power = 5 } }"#,
    r#"{ name = "bow", stats = { power = 2 } }"#,
];

pub fn generate(seed: u64) -> Program {
    let mut generator = Generator {
        seed,
        dice: Dice::new(seed),
        decks: BTreeMap::new(),
        serial: 0,
        callees: Vec::new(),
        draft: Draft::default(),
    };
    let names = EARLY.into_iter().chain(["main"]).chain(LATE);
    Program { modules: names.map(|name| generator.module(name)).collect(), items: ITEMS.into() }
}

/// How the code at some place can wait.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Plain,
    Task,
    Coroutine,
}

impl Context {
    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Task => "task",
            Self::Coroutine => "coroutine",
        }
    }
}

/// What the code at some place may use.
#[derive(Clone)]
struct Scope {
    context: Context,
    /// How many more blocks may open.
    depth: usize,
    /// The integer variables of the functions around it, innermost last.
    variables: Vec<String>,
    /// What `$name` stands for.
    name: String,
}

impl Scope {
    fn new(context: Context, depth: usize) -> Self {
        Self { context, depth, variables: Vec::new(), name: String::new() }
    }
}

/// A definition that later code may use again.
struct Callee {
    kind: Kind,
    context: Context,
    depth: usize,
    /// The expression that names it.
    reference: String,
    /// The one module that sees it, if not all do.
    only_in: Option<&'static str>,
}

/// The module that is being written.
#[derive(Default)]
struct Draft {
    name: &'static str,
    definitions: Vec<Definition>,
    local_functions: Vec<String>,
    /// The identifiers that the innermost open definition has declared.
    variables: Vec<String>,
}

struct Generator {
    seed: u64,
    dice: Dice,
    /// The rules that each section has yet to deal in each context. None comes twice before all have
    /// come once, so a few games cover the grammar.
    decks: BTreeMap<String, Vec<&'static String>>,
    serial: usize,
    callees: Vec<Callee>,
    draft: Draft,
}

impl Generator {
    fn module(&mut self, name: &'static str) -> Module {
        self.draft = Draft { name, ..Draft::default() };
        let is_late = LATE.contains(&name);
        let (start, steps, end) = match name {
            "main" => (Some("main_start"), STEPS, "main_end"),
            _ if is_late => (None, 1, "late_end"),
            _ => (None, STEPS, "early_end"),
        };
        let scope = Scope::new(Context::Plain, DEPTH);
        let mut head = vec![self.section("head", &scope)];
        let sections = start.into_iter().chain(vec!["setup"; steps]).chain([end]);
        let setup = sections.map(|section| self.section(section, &scope)).collect();

        let Draft { definitions, local_functions, .. } = mem::take(&mut self.draft);
        head.extend(local_functions.iter().map(|name| Node::Text(format!("\nlocal {name}"))));
        Module { name, is_late, head: Node::Sequence(head), definitions, setup }
    }

    /// Makes a task for each of a third of the statements that code can wait in. Left to chance, a few
    /// games would miss some; this way any three seeds in a row wait in all.
    fn drills(&mut self) -> Node {
        let rules =
            ["loop", "scope", "expression"].into_iter().filter_map(grammar::rules).flatten();
        let scope = Scope::new(Context::Task, 1);
        let drills = rules.skip((self.seed % 3) as usize).step_by(3).map(|rule| {
            let drill = self.deal("drill", &scope).replace("$rule", &rule.replace('\n', "\n    "));
            self.expand(&(drill + "\n"), &scope)
        });
        Node::Sequence(drills.collect())
    }

    /// Expands the next rule of a section.
    fn section(&mut self, name: &str, scope: &Scope) -> Node {
        let rule = self.deal(name, scope);
        self.expand(rule, scope)
    }

    fn expand(&mut self, rule: &str, scope: &Scope) -> Node {
        let (rule, variables) = grammar::name_variables(rule, self.next_serial());
        self.draft.variables.extend(variables);
        let nodes = grammar::parts(&rule).into_iter().map(|part| match part {
            Part::Text(text) => Node::Text(text.to_owned()),
            Part::Hole(name, arguments) => self.fill(name, arguments, scope),
        });
        Node::Sequence(nodes.collect())
    }

    fn deal(&mut self, name: &str, scope: &Scope) -> &'static str {
        let special = format!("{name}.{}", scope.context.name());
        let rules = grammar::rules(&special).or(grammar::rules(name));
        let deck = self.decks.entry(special).or_default();
        if deck.is_empty() {
            deck.extend(rules.unwrap_or_else(|| panic!("the grammar has no [{name}]")));
            self.dice.shuffle(deck);
        }
        deck.pop().unwrap()
    }

    fn fill(&mut self, hole: &str, arguments: &str, scope: &Scope) -> Node {
        match hole {
            "block" => self.block(scope.context, arguments, scope),
            "plain" => self.block(Context::Plain, arguments, scope),
            "task" => self.block(Context::Task, arguments, scope),
            "coroutine" => self.block(Context::Coroutine, arguments, scope),
            "branch" => {
                let nodes = ["condition", "block", "block"].map(|hole| self.fill(hole, "", scope));
                Node::Branch(Box::new(nodes))
            }
            "function" => self.callee(Kind::Function, scope.context, scope),
            "handler" => self.callee(Kind::Handler, Context::Plain, scope),
            "named_task" => self.callee(Kind::NamedTask, Context::Task, scope),
            "endless" => self.callee(Kind::Endless, Context::Task, scope),
            "drills" => self.drills(),
            "tag" => self.tag(),
            "number" => Node::Number(1 + self.dice.below(9)),
            "default" => Node::Default(self.dice.below(9)),
            "constant" => Node::Constant(arguments.to_owned(), 1 + self.dice.below(9)),
            "gap" => Node::Gap,
            "variable" => Node::Text(self.variable(scope)),
            "name" => Node::Text(scope.name.clone()),
            "module" => Node::Text(self.draft.name.to_owned()),
            "late" => Node::Text(format!("{:?}", self.dice.pick(&LATE))),
            "imports" => {
                let earlier = EARLY.iter().take_while(|&&name| name != self.draft.name);
                Node::Text(earlier.map(|it| format!("local {it} = require {it:?}\n")).collect())
            }
            section => self.section(section, scope),
        }
    }

    /// Makes a few statements, which wait somewhere if the context can, and then print their variables.
    fn block(&mut self, context: Context, variables: &str, outer: &Scope) -> Node {
        let mut scope = Scope { context, depth: outer.depth.saturating_sub(1), ..outer.clone() };
        scope.variables.extend(variables.split_terminator(", ").map(str::to_owned));

        let nests = scope.depth > 0 && (outer.depth == DEPTH || !self.dice.one_in(3));
        let mut sections = vec!["simple"];
        if nests {
            sections.push("compound");
        }
        if context != Context::Plain && (!nests || self.dice.one_in(3)) {
            sections.push("pause");
        }
        self.dice.shuffle(&mut sections);

        let mut statements: Vec<_> = sections.iter().map(|it| self.section(it, &scope)).collect();
        let shown: String = scope.variables.iter().rev().map(|name| format!(", {name}")).collect();
        let (open, close) = ("print(".to_owned(), format!("{shown}, count)"));
        statements.push(Node::Sequence(vec![Node::Text(open), self.tag(), Node::Text(close)]));
        Node::Block(statements)
    }

    fn variable(&mut self, scope: &Scope) -> String {
        if scope.variables.is_empty() || self.dice.one_in(3) {
            let level = format!("{}.level", self.draft.name);
            let shared = ["count", "storage.score", "game.turns", "Total", &level];
            return self.dice.pick(&shared).to_string();
        }
        self.dice.pick(&scope.variables).clone()
    }

    /// Names a function or a handler: an earlier one that fits, or else a new one.
    fn callee(&mut self, kind: Kind, context: Context, scope: &Scope) -> Node {
        let fits = |callee: &&Callee| {
            (callee.kind, callee.context) == (kind, context)
                && callee.depth <= scope.depth
                && callee.only_in.is_none_or(|module| module == self.draft.name)
        };
        let fitting: Vec<_> = self.callees.iter().filter(fits).collect();
        if kind != Kind::Endless && !fitting.is_empty() && !self.dice.one_in(3) {
            return Node::Text(self.dice.pick(&fitting).reference.clone());
        }
        Node::Text(self.define(kind, context, scope.depth))
    }

    /// Adds a definition to the module, and returns the expression that names it.
    fn define(&mut self, kind: Kind, context: Context, depth: usize) -> String {
        let (section, stem) = match kind {
            Kind::Function => ("define_function", "rule"),
            Kind::Handler => ("define_handler", "reaction"),
            Kind::NamedTask => ("define_named_task", NAMED_TASK),
            Kind::Endless => ("define_endless", "routine"),
        };
        let (module, name) = (self.draft.name, format!("{stem}_{}", self.next_serial()));
        let mut is_shared = EARLY.contains(&module);
        let reference = match (kind, self.dice.below(3)) {
            (Kind::Handler | Kind::NamedTask, _) => format!("{name:?}"),
            (_, 0) => format!("{module}.{name}"),
            // A global.
            (_, 1) => name.clone(),
            _ => {
                is_shared = false;
                self.draft.local_functions.push(name.clone());
                name.clone()
            }
        };

        let scope = Scope { name: reference.clone(), ..Scope::new(context, depth) };
        let outer_variables = mem::take(&mut self.draft.variables);
        let node = self.section(section, &scope);
        let variables = mem::replace(&mut self.draft.variables, outer_variables);
        self.draft.definitions.push(Definition { kind, name, variables, node });

        let only_in = (!is_shared).then_some(module);
        self.callees.push(Callee { kind, context, depth, reference: scope.name, only_in });
        reference
    }

    fn tag(&mut self) -> Node {
        Node::Tag(format!("t{}", self.next_serial()))
    }

    fn next_serial(&mut self) -> usize {
        self.serial += 1;
        self.serial
    }
}
