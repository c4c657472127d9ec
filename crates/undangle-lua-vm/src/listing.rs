//! What the compiler has made of a function, and what follows from that for a coroutine that waits in it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::rc::Rc;
use std::slice;
use std::sync::Arc;

use undangle_lua_sys as ffi;

use crate::instruction::{Instruction, opcode};
use crate::spans::Spans;

/// One function's code, as far as saving it needs.
pub struct Listing {
    /// The line that it begins on; 0 for a chunk.
    pub line: u32,
    /// The variables that it takes from outside, in the order that its closures hold them.
    pub captures: Vec<Capture>,
    /// How many functions are written directly inside it.
    pub child_count: usize,
    pub(crate) parameter_count: usize,
    pub(crate) is_vararg: bool,
    pub(crate) code: Vec<Instruction>,
    locals: Vec<Local>,
    /// The scope of each local.
    scopes: Spans,
    /// The body of each `for`, which follows the instruction that begins it.
    loops: Spans,
    /// By register: the instructions that make a table there, or give it elements.
    constructor_steps: BTreeMap<usize, Vec<usize>>,
    /// Each call: its instruction, its line, and what is known of a wait there.
    calls: Vec<(usize, u32, OnceCell<Rc<WaitPoint>>)>,
}

/// A variable from outside a function.
pub struct Capture {
    /// The variable's name.
    pub name: Arc<str>,
    /// The variable's position among the captures of the function around this one, unless it is
    /// that one's local.
    pub outer: Option<usize>,
}

struct Local {
    name: Arc<str>,
    scope: Range<usize>,
    is_captured: bool,
    /// How many earlier locals of its name closures share.
    captured_namesakes: usize,
}

/// One call in a function, as a place where a coroutine can wait.
pub struct WaitPoint {
    /// Which of the function's calls it is, from 0. The step of a generic `for` counts as one at
    /// the loop's end.
    pub call: usize,
    /// The call's line.
    pub line: u32,
    /// A name for each register in use, no two alike: the locals, then the parts of an unfinished
    /// expression.
    pub registers: Vec<Arc<str>>,
    /// The first of the four registers of each generic `for` around it.
    pub generic_loops: Vec<usize>,
    pub(crate) instruction: usize,
    /// The first of the three registers of each numeric `for` around it.
    pub(crate) numeric_loops: Vec<usize>,
    /// The registers of the tables whose constructors are unfinished.
    pub(crate) constructors: Vec<usize>,
    /// The registers of `<close>` variables.
    pub(crate) to_close: Vec<usize>,
    /// The registers that closures may share, which the code closes when their scope ends.
    pub captured: Vec<usize>,
}

impl Listing {
    /// # Safety
    /// `prototype` is a living one, which has been compiled from text.
    pub(crate) unsafe fn of(prototype: ffi::Object) -> Self {
        // SAFETY: the caller's promise. Each position is below its count.
        unsafe {
            let whole = described(|out| ffi::describe_prototype(prototype, out));
            let code = slice::from_raw_parts(whole.code, whole.instructions as usize);
            let code: Vec<Instruction> = code.iter().copied().map(Instruction).collect();
            let local = |position| {
                let local = described(|out| ffi::describe_local(prototype, position, out));
                let scope = local.start as usize..local.end as usize;
                Local { name: name(local.name), scope, is_captured: false, captured_namesakes: 0 }
            };
            let capture = |it: ffi::Capture| Capture {
                name: name(it.name),
                outer: (it.is_register == 0).then_some(it.position as usize),
            };
            let is_call = |&at: &usize| {
                matches!(
                    code[at].opcode(),
                    opcode::CALL | opcode::TAIL_CALL | opcode::CALL_ITERATOR
                )
            };
            let call = |at| (at, ffi::line_of(prototype, at as c_int) as u32, OnceCell::new());
            let locals: Vec<Local> = (0..whole.locals).map(local).collect();
            let mut listing = Self {
                line: whole.line as u32,
                captures: captures_of(prototype).into_iter().map(capture).collect(),
                child_count: whole.children as usize,
                parameter_count: whole.parameters as usize,
                is_vararg: whole.is_vararg != 0,
                scopes: Spans::new(locals.iter().map(|local| local.scope.clone())),
                locals,
                loops: loops_in(&code),
                constructor_steps: constructor_steps_in(&code),
                calls: (0..code.len()).filter(is_call).map(call).collect(),
                code,
            };
            listing.find_captured(|child| {
                captures_of(ffi::child_prototype(prototype, child as c_int))
            });
            listing.count_namesakes();
            listing
        }
    }

    /// Notes which locals its children take.
    fn find_captured(&mut self, captures_of_child: impl Fn(usize) -> Vec<ffi::Capture>) {
        let (mut in_scope, mut next_local) = (Vec::new(), 0);
        for (at, instruction) in
            self.code.iter().enumerate().filter(|(_, it)| it.opcode() == opcode::CLOSURE)
        {
            // A local function is in scope only after its closure has been made, and captures
            // itself all the same.
            while self.locals.get(next_local).is_some_and(|local| local.scope.start <= at + 1) {
                in_scope.push(next_local);
                next_local += 1;
            }
            in_scope.retain(|&local| self.locals[local].scope.end > at);
            let child = instruction.wide_operand();
            let local = |it: ffi::Capture| {
                in_scope.get(it.position as usize).copied().filter(|_| it.is_register != 0)
            };
            captures_of_child(child)
                .into_iter()
                .filter_map(local)
                .for_each(|local| self.locals[local].is_captured = true);
        }
    }

    fn count_namesakes(&mut self) {
        let mut captured: HashMap<Arc<str>, usize> = HashMap::new();
        for local in &mut self.locals {
            let count = captured.entry(local.name.clone()).or_default();
            local.captured_namesakes = *count;
            *count += usize::from(local.is_captured);
        }
    }

    /// A local's name, with a number after it if closures share an earlier one of that name.
    pub fn unique_name(&self, local: usize) -> String {
        numbered(&self.locals[local].name, self.locals[local].captured_namesakes)
    }

    /// The positions of the locals that are in scope at an instruction, by register.
    pub(crate) fn locals_at(&self, instruction: usize) -> impl Iterator<Item = usize> {
        self.scopes.around(instruction).map(|(local, _)| local)
    }

    /// How many calls it has.
    pub fn call_count(&self) -> usize {
        self.calls.len()
    }

    /// What is known of a wait in one of its calls.
    pub fn wait_point(&self, call: usize) -> Option<Rc<WaitPoint>> {
        let (_, _, known) = self.calls.get(call)?;
        Some(known.get_or_init(|| Rc::new(self.study(call))).clone())
    }

    /// The same by the call's instruction; `None` for an instruction that is no call.
    pub(crate) fn wait_point_at(&self, instruction: usize) -> Option<Rc<WaitPoint>> {
        self.wait_point(self.calls.binary_search_by_key(&instruction, |&(at, ..)| at).ok()?)
    }

    fn study(&self, call: usize) -> WaitPoint {
        let (at, line, _) = self.calls[call];
        let locals: Vec<&Local> = self.locals_at(at).map(|local| &self.locals[local]).collect();
        let in_use = self.code[at].register()
            + if self.code[at].opcode() == opcode::CALL_ITERATOR { 4 } else { 0 };
        let name =
            |register: usize| locals.get(register).map_or("(temporary)", |local| &local.name);
        let unique = |register| {
            numbered(name(register), (0..register).filter(|&it| name(it) == name(register)).count())
        };
        let is_to_close = |&register: &usize| {
            let first = self.code[locals[register].scope.start];
            first.opcode() == opcode::TO_CLOSE && first.register() == register
        };
        WaitPoint {
            call,
            line,
            registers: (0..in_use).map(|register| unique(register).into()).collect(),
            generic_loops: self.loops_around(at, opcode::BEGIN_GENERIC_LOOP),
            instruction: at,
            numeric_loops: self.loops_around(at, opcode::BEGIN_NUMERIC_LOOP),
            constructors: self.unfinished_constructors(at),
            to_close: (0..locals.len()).filter(is_to_close).collect(),
            captured: (0..locals.len()).filter(|&register| locals[register].is_captured).collect(),
        }
    }

    /// The first register of each loop of one kind that an instruction lies in.
    fn loops_around(&self, at: usize, beginning: u32) -> Vec<usize> {
        let beginnings = self.loops.around(at).map(|(_, body)| self.code[body - 1]);
        beginnings.filter(|it| it.opcode() == beginning).map(Instruction::register).collect()
    }

    /// The registers whose tables get elements after an instruction, and have been made before it.
    fn unfinished_constructors(&self, at: usize) -> Vec<usize> {
        let is_unfinished = |steps: &[usize]| {
            let next = steps.get(steps.partition_point(|&step| step < at));
            next.is_some_and(|&step| self.code[step].opcode() == opcode::SET_LIST)
        };
        let registers = self.constructor_steps.iter();
        registers.filter(|(_, steps)| is_unfinished(steps)).map(|(&register, _)| register).collect()
    }
}

fn loops_in(code: &[Instruction]) -> Spans {
    let beginnings = code.iter().enumerate().filter(|(_, instruction)| {
        matches!(instruction.opcode(), opcode::BEGIN_NUMERIC_LOOP | opcode::BEGIN_GENERIC_LOOP)
    });
    Spans::new(beginnings.map(|(at, beginning)| at + 1..at + beginning.wide_operand() + 2))
}

fn constructor_steps_in(code: &[Instruction]) -> BTreeMap<usize, Vec<usize>> {
    let mut steps: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (at, instruction) in code.iter().enumerate() {
        if matches!(instruction.opcode(), opcode::NEW_TABLE | opcode::SET_LIST) {
            steps.entry(instruction.register()).or_default().push(at);
        }
    }
    steps
}

/// A name, with its number after it if there have been `earlier` ones like it.
fn numbered(name: &str, earlier: usize) -> String {
    if earlier == 0 { name.to_owned() } else { format!("{name}#{}", earlier + 1) }
}

/// # Safety
/// `describe` fills in all of a `T`.
unsafe fn described<T>(describe: impl FnOnce(*mut T)) -> T {
    let mut description = MaybeUninit::uninit();
    describe(description.as_mut_ptr());
    // SAFETY: the caller's promise.
    unsafe { description.assume_init() }
}

/// # Safety
/// As for [`Listing::of`].
unsafe fn captures_of(prototype: ffi::Object) -> Vec<ffi::Capture> {
    // SAFETY: the caller's promise, and each position is below the count.
    unsafe {
        let count = described(|out| ffi::describe_prototype(prototype, out)).variables;
        (0..count).map(|at| described(|out| ffi::describe_capture(prototype, at, out))).collect()
    }
}

/// # Safety
/// `text` is a living string of Lua's.
unsafe fn name(text: *const c_char) -> Arc<str> {
    // SAFETY: the caller's promise, and Lua ends each string with a zero.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}
