//! A generated game as a tree, and its text.

use std::collections::BTreeMap;
use std::fmt::Write;

/// A game's scripts, by path.
pub type Sources = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Program {
    pub modules: Vec<Module>,
    /// The entries of a list that the game refers to, but neither changes nor counts through.
    pub items: Vec<&'static str>,
}

#[derive(Clone)]
pub struct Module {
    pub name: &'static str,
    /// Whether it is first required in play.
    pub is_late: bool,
    pub head: Node,
    /// Functions and handlers, whose order has no effect.
    pub definitions: Vec<Definition>,
    /// The rest of the top level.
    pub setup: Vec<Node>,
}

#[derive(Clone)]
pub struct Definition {
    pub kind: Kind,
    /// An identifier that nothing else in the game has.
    pub name: String,
    /// The locals that are declared inside it.
    pub variables: Vec<String>,
    pub node: Node,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    Handler,
    NamedTask,
    /// The body of an unnamed task that never ends. In a module that is not late, "new_game" starts it.
    Endless,
}

#[derive(Clone)]
pub enum Node {
    Text(String),
    Sequence(Vec<Node>),
    /// Statements inside a function, each on its own lines.
    Block(Vec<Node>),
    /// A condition, and the blocks of `then` and `else`.
    Branch(Box<[Node; 3]>),
    /// A string literal that nothing else in the game has.
    Tag(String),
    /// An integer literal that is used only in play.
    Number(usize),
    /// The declaration of something that the game never assigns to, and its value.
    Constant(String, usize),
    /// The first value of something that a save always overrides.
    Default(usize),
    /// An empty place after every wait of a function.
    Gap,
    /// What an edit has put here.
    Edited {
        new: String,
        oracle: String,
    },
}

/// Which text of an edited program is meant. Without edits they are the same.
#[derive(Clone, Copy)]
pub enum View {
    /// The scripts as their author has left them.
    New,
    /// Scripts that act as the old ones until [`SWITCH`] runs, and from then on as the new ones must
    /// after a restore. So an unbroken run of these shows what is right.
    Oracle,
}

/// Has an [oracle](View::Oracle) change over to the new text.
pub const SWITCH: &str = "EDITED = true world:emit('edited')";

const FIND_ITEM: &str = "
function items.find(name)
  for _, item in ipairs(items.list) do
    if item.name == name then return item end
  end
end
return items
";

impl Program {
    pub fn sources(&self, view: View) -> Sources {
        let items = self.items.join(",\n  ");
        let items = format!("local items = {{}}\nitems.list = {{\n  {items},\n}}{FIND_ITEM}");
        let mut sources = Sources::from([
            ("class.lua".to_owned(), include_str!("lua/class.lua").to_owned()),
            ("game.lua".to_owned(), include_str!("lua/game.lua").to_owned()),
            ("items.lua".to_owned(), items),
        ]);
        for module in &self.modules {
            sources.insert(format!("{}.lua", module.name), module.text(view));
        }
        sources
    }

    /// Iterates over the parts of every top level.
    pub fn parts(&mut self) -> impl Iterator<Item = &mut Node> {
        self.modules.iter_mut().flat_map(Module::parts)
    }

    /// Iterates over the modules that are loaded before play.
    pub fn early_modules(&mut self) -> impl Iterator<Item = &mut Module> {
        self.modules.iter_mut().filter(|module| !module.is_late)
    }
}

impl Module {
    /// Iterates over the head, each definition and each step of the setup.
    pub fn parts(&mut self) -> impl Iterator<Item = &mut Node> {
        let definitions = self.definitions.iter_mut().map(|definition| &mut definition.node);
        [&mut self.head].into_iter().chain(definitions).chain(&mut self.setup)
    }

    fn text(&self, view: View) -> String {
        let definitions = self.definitions.iter().map(|definition| &definition.node);
        let parts = [&self.head].into_iter().chain(definitions).chain(&self.setup);
        parts.map(|part| part.text(view) + "\n").collect::<Vec<_>>().join("\n")
    }
}

impl Node {
    /// Calls `visit` for every node below this one, and then for this one.
    pub fn walk(&mut self, visit: &mut impl FnMut(&mut Node)) {
        match self {
            Self::Sequence(nodes) | Self::Block(nodes) => {
                nodes.iter_mut().for_each(|node| node.walk(visit));
            }
            Self::Branch(nodes) => nodes.iter_mut().for_each(|node| node.walk(visit)),
            _ => {}
        }
        visit(self);
    }

    pub fn text(&self, view: View) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Sequence(nodes) => {
                let mut text = String::new();
                nodes.iter().for_each(|node| append(&mut text, node, view));
                text
            }
            Self::Block(nodes) => {
                nodes.iter().map(|node| node.text(view)).collect::<Vec<_>>().join("\n")
            }
            Self::Branch(nodes) => {
                let [condition, then, otherwise] =
                    nodes.each_ref().map(|node| node.text(view).replace('\n', "\n  "));
                format!("if {condition} then\n  {then}\nelse\n  {otherwise}\nend")
            }
            Self::Tag(tag) => format!("{tag:?}"),
            Self::Number(number) | Self::Default(number) => number.to_string(),
            Self::Constant(declaration, value) => format!("{declaration} = {value}"),
            Self::Gap => String::new(),
            Self::Edited { new, oracle } => match view {
                View::New => new.clone(),
                View::Oracle => oracle.clone(),
            },
        }
    }
}

/// Appends a node's text. What fills a hole is indented as the line of that hole is.
fn append(text: &mut String, node: &Node, view: View) {
    if let Node::Text(more) = node {
        return text.push_str(more);
    }
    let line = text.rsplit('\n').next().unwrap_or_default();
    let new_line = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
    text.push_str(&node.text(view).replace('\n', &new_line));
}

/// Returns the scripts with their paths and line numbers.
pub fn listing(sources: &Sources) -> String {
    let mut listing = String::new();
    for (path, text) in sources {
        writeln!(listing, "==== {path}").unwrap();
        for (number, line) in (1..).zip(text.lines()) {
            writeln!(listing, "{number:4}  {line}").unwrap();
        }
    }
    listing
}
