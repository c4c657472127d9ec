//! Compiling scripts, and knowing for each function which script it is from.
//!
//! A script's object keeps an array of its prototypes, in the order of its outline.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use undangle::{Error, ErrorKind, Result};
use undangle_lua_vm::{Closure, Coroutine, Prototype};

use super::tables;
use crate::hash;
use crate::outline::Outline;
use crate::state::recording::add_input;
use crate::state::{SCRIPTS, SOURCES, Stack, Table, Val};

/// The variable through which functions reach the globals.
pub(super) const ENVIRONMENT: &str = "_ENV";

/// One text that has been compiled.
pub(super) struct Source {
    /// A script's path, or what messages call a chunk.
    pub(super) name: String,
    /// A hash of its name and its text.
    pub(super) version: u64,
    /// `None` for a *chunk*: a text that is no part of the game's code, and is saved whole.
    pub(super) outline: Option<Outline>,
    pub(super) role: Role,
    /// The position of each function, by the address of its prototype.
    positions: FxHashMap<usize, usize>,
    /// The position of each function's parent.
    parents: Vec<usize>,
    names: OnceLock<Vec<String>>,
}

/// How a text has come to run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// By `Scripts::load`.
    Game,
    /// By `require`.
    Module,
    /// By `Scripts::run`, or by Lua's `load`. No reload reads it again, and several may have one name.
    Given,
}

/// One of the functions of a source, which stays on the stack.
#[derive(Clone)]
pub(super) struct Function<'s> {
    pub(super) source: Arc<Source>,
    pub(super) object: Val<'s>,
    pub(super) position: usize,
}

pub(super) fn install(stack: &mut Stack<'_>) {
    stack.define_class::<Arc<Source>>("script");
}

/// Compiles one of the game's scripts, to be run. One from a file takes the place of any with the
/// same name.
pub(super) fn compile_script<'s>(
    stack: &mut Stack<'s>,
    name: &str,
    text: &str,
    role: Role,
) -> Result<Val<'s>> {
    let (main, content) = compile_uncounted(stack, name, text, role)?;
    stack.bindings().recorder.note(|recording| add_input(&mut recording.inputs, name, content));
    Ok(main)
}

/// As [`compile_script`], but it does not count as an input of what is running. It also returns the
/// hash of the text.
pub(super) fn compile_uncounted<'s>(
    stack: &mut Stack<'s>,
    name: &str,
    text: &str,
    role: Role,
) -> Result<(Val<'s>, u64)> {
    let (main, outline) = (compile_file(stack, name, text)?, Outline::of(text.as_bytes()));
    let content = outline.functions[0].text;
    let version = hash::of_bytes(outline.functions[0].text, name.as_bytes());
    stack.scope(|stack| {
        retain_scripts(stack, |other| {
            other.version != version && (role == Role::Given || other.name != name)
        });
        let object = register(stack, main, name.to_owned(), version, Some((outline, role)));
        let scripts = stack.anchored_table(SCRIPTS);
        tables::append(stack, scripts, object);
    });
    Ok((main, content))
}

/// Compiles a text that the host runs in play.
pub(super) fn compile_command<'s>(
    stack: &mut Stack<'s>,
    name: &str,
    text: &str,
) -> Result<Val<'s>> {
    let main = compile_file(stack, name, text)?;
    stack.scope(|stack| register_chunk(stack, main, &format!("@{name}"), text.as_bytes()));
    Ok(main)
}

/// Compiles a chunk, as Lua's `load` does.
pub(super) fn compile_chunk<'s>(
    stack: &mut Stack<'s>,
    chunk_name: &str,
    text: &[u8],
) -> Result<Val<'s>> {
    let main = stack.compile(chunk_name, text)?;
    stack.scope(|stack| register_chunk(stack, main, chunk_name, text));
    Ok(main)
}

fn compile_file<'s>(stack: &mut Stack<'s>, name: &str, text: &str) -> Result<Val<'s>> {
    // Lua names the file in a syntax error, but not when it refuses bytecode or deep nesting.
    stack.compile(&format!("@{name}"), text.as_bytes()).map_err(|error| {
        match error.reason().contains(name) {
            true => error,
            false => Error::new(ErrorKind::Script, format_args!("{name}: {error}")),
        }
    })
}

fn register_chunk(stack: &mut Stack<'_>, main: Val<'_>, chunk_name: &str, text: &[u8]) {
    let name = format!("{:.60}", chunk_name.strip_prefix(['@', '=']).unwrap_or("(a loaded text)"));
    let object = register(
        stack,
        main,
        name,
        hash::of_bytes(hash::of_bytes(0, text), chunk_name.as_bytes()),
        None,
    );
    let parts = parts_of(stack, object);
    for (key, content) in [("name", chunk_name.as_bytes()), ("text", text)] {
        let content = stack.string(content);
        stack.set_field(parts, key, content);
    }
}

/// Pushes the object of a text that has just been compiled to `main`.
fn register<'s>(
    stack: &mut Stack<'s>,
    main: Val<'_>,
    name: String,
    version: u64,
    script: Option<(Outline, Role)>,
) -> Val<'s> {
    let (prototypes, mut parents) = (stack.table(1, 0), Vec::new());
    let main = stack.prototype_of(stack.as_closure(main).expect("it has been compiled"));
    list_prototypes(stack, main, 0, prototypes, &mut parents);

    let mut positions = FxHashMap::default();
    stack.visit_pairs(prototypes, |stack, _, prototype| {
        _ = positions.insert(stack.address(prototype), positions.len())
    });
    let (outline, role) =
        script.map_or((None, Role::Given), |(outline, role)| (Some(outline), role));
    let object = stack.object(Arc::new(Source {
        name,
        version,
        outline,
        role,
        positions,
        parents,
        names: OnceLock::new(),
    }));
    stack.attach(object, prototypes);
    let sources = stack.anchored_table(SOURCES);
    stack.visit_pairs(prototypes, |stack, _, prototype| _ = stack.set(sources, prototype, object));
    object
}

/// Lists a function and those inside it. Lua lets them nest only some hundred deep.
fn list_prototypes(
    stack: &mut Stack<'_>,
    own: Prototype<'_>,
    parent: usize,
    list: Table<'_>,
    parents: &mut Vec<usize>,
) {
    let position = parents.len();
    parents.push(parent);
    stack.set_element(list, position as i64 + 1, own);
    for child in 0..stack.listing(own).child_count {
        stack.scope(|stack| {
            stack
                .child_of(own, child)
                .map(|child| list_prototypes(stack, child, position, list, parents))
        });
    }
}

fn parts_of<'s>(stack: &mut Stack<'s>, object: Val<'_>) -> Table<'s> {
    let parts = stack.attached(object);
    stack.as_table(parts).expect("a script has its prototypes")
}

/// Pushes the main function of each of the game's scripts.
pub(super) fn scripts<'s>(stack: &mut Stack<'s>) -> Vec<Function<'s>> {
    let all = stack.anchored_table(SCRIPTS);
    let main = |index| {
        let object = stack.get_element(all, index);
        Some(Function { source: stack.as_object(object)?, object, position: 0 })
    };
    (1..).map_while(main).collect()
}

/// Forgets some of the game's scripts. It leaves the array that has listed them as it is.
pub(super) fn retain_scripts(stack: &mut Stack<'_>, is_kept: impl Fn(&Source) -> bool) {
    let kept = Vec::from_iter(scripts(stack).into_iter().filter(|it| is_kept(&it.source)));
    let kept = tables::push_array(stack, kept, |stack, it| stack.copy(it.object));
    stack.set_anchor(SCRIPTS, kept);
}

impl<'s> Function<'s> {
    /// Finds the function of a closure, unless that is one of the runtime's own.
    pub(super) fn of_closure(stack: &mut Stack<'s>, closure: Closure<'_>) -> Option<Self> {
        let prototype = stack.prototype_of(closure);
        Self::of(stack, prototype)
    }

    /// Does the same for the closure in one of a coroutine's slots.
    pub(super) fn in_slot(
        stack: &mut Stack<'s>,
        coroutine: Coroutine<'_>,
        slot: usize,
    ) -> Option<Self> {
        let closure = stack.slot(coroutine, slot);
        Self::of_closure(stack, stack.as_closure(closure)?)
    }

    pub(super) fn of(stack: &mut Stack<'s>, prototype: Prototype<'_>) -> Option<Self> {
        let object = tables::look_up(stack, SOURCES, prototype);
        let source: Arc<Source> = stack.as_object(object)?;
        Some(Self { position: *source.positions.get(&stack.address(prototype))?, source, object })
    }

    /// Returns another function of the same source, if that has so many.
    pub(super) fn sibling(&self, position: usize) -> Option<Self> {
        (position < self.source.parents.len()).then(|| Self { position, ..self.clone() })
    }

    /// Whether it is written in a script's top level, and not inside another function.
    pub(super) fn is_outermost(&self) -> bool {
        self.source.outline.is_some() && self.source.parents[self.position] == 0
    }

    /// What is equal for the same function of equal sources.
    pub(super) fn key(&self) -> (u64, usize) {
        (self.source.version, self.position)
    }

    pub(super) fn prototype<'t>(&self, stack: &mut Stack<'t>) -> Prototype<'t> {
        let parts = parts_of(stack, self.object);
        let prototype = stack.get_element(parts, self.position as i64 + 1);
        stack.as_prototype(prototype).expect("a script has its prototypes")
    }

    /// Pushes the name and the text from which a chunk can be compiled again.
    pub(super) fn chunk<'t>(&self, stack: &mut Stack<'t>) -> [&'t [u8]; 2] {
        let parts = parts_of(stack, self.object);
        ["name", "text"].map(|key| {
            let content = stack.get_field(parts, key);
            stack.as_bytes(content).unwrap_or_default()
        })
    }

    /// Returns the name that a migration knows it by, such as `main.lua:start_quest/on(kill)`.
    pub(super) fn name(&self) -> String {
        let names = self
            .source
            .names
            .get_or_init(|| self.source.outline.as_ref().map(Outline::names).unwrap_or_default());
        match names.get(self.position) {
            _ if self.position == 0 => self.source.name.clone(),
            Some(name) => format!("{}:{name}", self.source.name),
            None => format!("{}:function#{}", self.source.name, self.position),
        }
    }

    /// Returns a hash of its text before one of its calls. A chunk needs none, since it never changes.
    pub(super) fn text_before(&self, stack: &mut Stack<'_>, call: usize) -> Option<u64> {
        let prototype = self.prototype(stack);
        self.source.outline.as_ref()?.text_before(
            self.position,
            call,
            stack.listing(prototype).call_count(),
        )
    }

    /// Returns a hash of its text without literals, unless it is a chunk's.
    pub(super) fn shape(&self) -> Option<u64> {
        Some(self.source.outline.as_ref()?.functions.get(self.position)?.shape)
    }

    /// Names a variable of this function, as in `main.lua: score`.
    pub(super) fn name_of_local(&self, local: &str) -> String {
        format!("{}: {local}", self.name())
    }

    /// Names one of its captures likewise, if that is a variable of a script's top level.
    pub(super) fn top_level_name(
        &self,
        stack: &mut Stack<'_>,
        mut capture: usize,
    ) -> Option<String> {
        let (mut function, _) = (self.clone(), self.source.outline.as_ref()?);
        loop {
            let listing = stack.scope(|stack| {
                let prototype = function.prototype(stack);
                stack.listing(prototype)
            });
            let own = listing.captures.get(capture)?;
            function.position = self.source.parents[function.position];
            match own.outer {
                _ if function.position == 0 => return Some(function.name_of_local(&own.name)),
                outer => capture = outer?,
            }
        }
    }
}
