//! Edits of a generated game whose right outcome is known.
//!
//! An edit that changes what the game does leaves a [`Node::Edited`], which has the new text and an
//! [oracle](crate::program::View::Oracle) for it.

use crate::dice::Dice;
use crate::grammar::is_in_word;
use crate::program::{Definition, Kind, Node, Program, View};

/// What a restore into the edited scripts may do.
#[derive(Debug)]
pub enum Verdict {
    Loads,
    /// It may also be refused, or start a named task over.
    MayLoad,
    /// It is refused, with an error that has these words.
    Refused(Vec<String>),
}

pub struct Edit {
    pub name: &'static str,
    pub apply: fn(&mut Program, &mut Dice) -> Verdict,
}

macro_rules! edits {
    ($($name:ident),* $(,)?) => { &[$(Edit { name: stringify!($name), apply: $name }),*] };
}

/// The edits that change no function and nothing that the game does. They go with any other.
pub const HARMLESS: &[Edit] =
    edits![add_comments, reorder_definitions, add_unused_definitions, reorder_items];

pub const OTHERS: &[Edit] = edits![
    copy_definitions,
    change_constants,
    change_defaults,
    change_a_literal_of_each_part,
    add_text_after_waits,
    change_all_literals,
    add_a_statement,
    add_a_local,
    add_a_sibling,
    swap_branches,
    rename_a_variable,
    rename_a_function,
    delete_a_running_function,
];

fn add_comments(program: &mut Program, dice: &mut Dice) -> Verdict {
    for part in program.parts() {
        part.walk(&mut |node| {
            if let Node::Block(statements) = node
                && dice.one_in(4)
            {
                statements.insert(dice.below(statements.len()), text("-- end) world:wait()"));
            }
        });
        surround(part, "--[[ function()\n]]\n", "");
    }
    Verdict::Loads
}

fn reorder_definitions(program: &mut Program, dice: &mut Dice) -> Verdict {
    program.modules.iter_mut().for_each(|module| dice.shuffle(&mut module.definitions));
    Verdict::Loads
}

fn add_unused_definitions(program: &mut Program, dice: &mut Dice) -> Verdict {
    let unused = [
        "local unused = 1\n",
        "local function unused() world:wait() end\n",
        "local unused = { function() print('unused') end }\n",
    ];
    for part in program.parts() {
        if dice.one_in(3) {
            let unused: &&str = dice.pick(&unused);
            surround(part, unused, "");
        }
    }
    Verdict::Loads
}

fn reorder_items(program: &mut Program, dice: &mut Dice) -> Verdict {
    program.items.rotate_left(1 + dice.below(2));
    if dice.one_in(2) {
        program.items.insert(0, r#"{ name = "club", stats = { power = 3 } }"#);
    }
    Verdict::Loads
}

/// Puts an unused copy before each definition, which differs only in its name and its tags.
fn copy_definitions(program: &mut Program, _: &mut Dice) -> Verdict {
    for definition in program.modules.iter_mut().flat_map(|module| &mut module.definitions) {
        let mut copy = decoy(&definition.node);
        rename(&mut copy, &definition.name, &format!("copy_of_{}", definition.name));
        surround(&mut definition.node, &(copy.text(View::New) + "\n"), "");
    }
    Verdict::Loads
}

fn change_constants(program: &mut Program, dice: &mut Dice) -> Verdict {
    for part in program.early_modules().flat_map(|module| module.parts()) {
        part.walk(&mut |node| {
            let Node::Constant(declaration, old) = node else { return };
            let value = other_number(*old, dice);
            let assignable = declaration.trim_end_matches(" <const>");
            let place = assignable.trim_start_matches("local ");
            let change = format!("world:on('edited', function() {place} = {value} end)");
            let oracle = format!("{assignable} = {old} {change}");
            *node = Node::Edited { new: format!("{declaration} = {value}"), oracle };
        });
    }
    Verdict::Loads
}

fn change_defaults(program: &mut Program, dice: &mut Dice) -> Verdict {
    walk(program, |node| {
        if let Node::Default(old) = *node {
            let new = other_number(old, dice).to_string();
            *node = Node::Edited { new, oracle: old.to_string() };
        }
    });
    Verdict::Loads
}

fn change_a_literal_of_each_part(program: &mut Program, dice: &mut Dice) -> Verdict {
    for part in program.parts() {
        change_one(&mut [part], dice, is_literal, change_literal);
    }
    Verdict::Loads
}

/// After this, two anonymous functions of one shape have nothing but their places to tell them apart.
fn change_all_literals(program: &mut Program, dice: &mut Dice) -> Verdict {
    walk(program, |node| change_literal(node, dice));
    Verdict::MayLoad
}

fn add_text_after_waits(program: &mut Program, dice: &mut Dice) -> Verdict {
    let additions = [
        "print('added')",
        "local roll = math.random(100) print('added', roll)",
        "for i = 1, 2 do print('added', i, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) end",
    ];
    walk(program, |node| {
        if matches!(node, Node::Gap) {
            let addition: &&str = dice.pick(&additions);
            *node = added(addition);
        }
    });
    Verdict::Loads
}

/// Adds a statement anywhere, so often before a wait.
fn add_a_statement(program: &mut Program, dice: &mut Dice) -> Verdict {
    change_a_block(program, dice, |statements, dice| {
        statements.insert(dice.below(statements.len()), added("print('added')"));
    })
}

/// Adds a local at the start of a block and prints it at the end. A save from between has no value for it.
fn add_a_local(program: &mut Program, dice: &mut Dice) -> Verdict {
    change_a_block(program, dice, |statements, _| {
        statements.insert(0, text("local added = 'value'"));
        statements.push(added("print('added', added)"));
    })
}

/// Puts a copy that never runs before the statements of a block, whose own literals may change too.
fn add_a_sibling(program: &mut Program, dice: &mut Dice) -> Verdict {
    change_a_block(program, dice, |statements, dice| {
        let mut copy = decoy(&Node::Block(statements.clone()));
        surround(&mut copy, "if Never then\n  ", "\nend");
        if dice.one_in(2) {
            let mut retag = |node: &mut Node| {
                if matches!(node, Node::Tag(_)) {
                    change_literal(node, dice);
                }
            };
            statements.iter_mut().for_each(|statement| statement.walk(&mut retag));
        }
        statements.insert(0, copy);
    })
}

fn swap_branches(program: &mut Program, _: &mut Dice) -> Verdict {
    walk(program, |node| {
        if let Node::Branch(nodes) = node {
            surround(&mut nodes[0], "not (", ")");
            nodes.swap(1, 2);
        }
    });
    Verdict::MayLoad
}

fn rename_a_variable(program: &mut Program, dice: &mut Dice) -> Verdict {
    let definitions = program.modules.iter().flat_map(|module| &module.definitions);
    let variables: Vec<_> = definitions.flat_map(|it| it.variables.clone()).collect();
    rename_one(program, &variables, dice)
}

/// A late module's table is state, and keeps its old keys. So its functions are left alone.
fn rename_a_function(program: &mut Program, dice: &mut Dice) -> Verdict {
    let definitions = program.early_modules().flat_map(|module| &module.definitions);
    let functions = definitions.filter(|it| matches!(it.kind, Kind::Function | Kind::Endless));
    let names: Vec<_> = functions.map(|it| it.name.clone()).collect();
    rename_one(program, &names, dice)
}

fn delete_a_running_function(program: &mut Program, dice: &mut Dice) -> Verdict {
    let is_endless = |definition: &Definition| definition.kind == Kind::Endless;
    let mut modules: Vec<_> = program.early_modules().collect();
    dice.shuffle(&mut modules);
    let module = modules.into_iter().find(|it| it.definitions.iter().any(is_endless)).unwrap();
    let deleted =
        module.definitions.remove(module.definitions.iter().position(is_endless).unwrap());
    Verdict::Refused(vec![format!("{}.lua", module.name), deleted.name])
}

fn walk(program: &mut Program, mut visit: impl FnMut(&mut Node)) {
    program.parts().for_each(|part| part.walk(&mut visit));
}

/// Changes one of the nodes that are `wanted`, if there is any.
fn change_one(
    roots: &mut [&mut Node],
    dice: &mut Dice,
    wanted: fn(&Node) -> bool,
    change: impl Fn(&mut Node, &mut Dice),
) {
    let mut count = 0;
    roots.iter_mut().for_each(|root| root.walk(&mut |node| count += usize::from(wanted(node))));
    let (chosen, mut passed) = (dice.below(count.max(1)), 0);
    for root in roots {
        root.walk(&mut |node| {
            if wanted(node) {
                if passed == chosen {
                    change(node, dice);
                }
                passed += 1;
            }
        });
    }
}

fn change_a_block(
    program: &mut Program,
    dice: &mut Dice,
    change: fn(&mut Vec<Node>, &mut Dice),
) -> Verdict {
    let is_block = |node: &Node| matches!(node, Node::Block(_));
    change_one(&mut program.parts().collect::<Vec<_>>(), dice, is_block, |node, dice| {
        if let Node::Block(statements) = node {
            change(statements, dice);
        }
    });
    Verdict::MayLoad
}

fn is_literal(node: &Node) -> bool {
    matches!(node, Node::Tag(_) | Node::Number(_))
}

fn change_literal(node: &mut Node, dice: &mut Dice) {
    let new = match node {
        Node::Tag(old) => format!("\"new {old}\""),
        Node::Number(old) => other_number(*old, dice).to_string(),
        _ => return,
    };
    let oracle = format!("(EDITED and {new} or {})", node.text(View::New));
    *node = Node::Edited { new, oracle };
}

/// The larger ones do not fit into an instruction, so they compile to other code.
fn other_number(old: usize, dice: &mut Dice) -> usize {
    old + dice.pick(&[1, 300, 100_000])
}

fn rename_one(program: &mut Program, names: &[String], dice: &mut Dice) -> Verdict {
    let old = dice.pick(names);
    program.parts().for_each(|part| rename(part, old, &format!("renamed_{old}")));
    Verdict::MayLoad
}

fn rename(root: &mut Node, old: &str, new: &str) {
    root.walk(&mut |node| {
        let Node::Text(text) = node else { return };
        let pieces = text.split_inclusive(|character| !is_in_word(character));
        let is_old = |piece: &str| piece.trim_end_matches(|it| !is_in_word(it)) == old;
        *text =
            pieces.map(|it| if is_old(it) { it.replace(old, new) } else { it.into() }).collect();
    });
}

/// Returns a copy with other tags, which gives itself away if it ever runs.
fn decoy(original: &Node) -> Node {
    let mut copy = original.clone();
    copy.walk(&mut |node| {
        if let Node::Tag(tag) = node {
            tag.insert_str(0, "decoy ");
        }
    });
    copy
}

fn added(statement: &str) -> Node {
    Node::Edited { new: statement.to_owned(), oracle: format!("if EDITED then {statement} end") }
}

fn surround(node: &mut Node, before: &str, after: &str) {
    let inner = std::mem::replace(node, Node::Gap);
    *node = Node::Sequence(vec![text(before), inner, text(after)]);
}

fn text(text: &str) -> Node {
    Node::Text(text.to_owned())
}
