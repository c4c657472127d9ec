//! Running a function that only does arithmetic on many rows of numbers at once.
//!
//! Each instruction is then looked at once for a block of rows, and no call is made. The results are
//! exactly those of calling the function for each row.

use std::ffi::c_int;

use undangle_lua_sys as ffi;
use undangle_reflect::Number;

use crate::host::Host;
use crate::instruction::{Instruction, opcode};
use crate::layout::Raw;
use crate::{Closure, Stack, Val};

/// How many rows a formula takes at once.
pub const BLOCK: usize = 64;

/// The longest function that is made a formula.
const MOST_INSTRUCTIONS: usize = 256;

/// One value for each row of a block.
pub type Column = [Number; BLOCK];

/// A function of numbers that has no branch, no call and no effect.
#[derive(Default)]
pub struct Formula {
    /// The parameters come first. Each step has a column after those that it reads.
    columns: Vec<Column>,
    steps: Vec<Step>,
    results: Vec<usize>,
}

struct Step {
    operator: Operator,
    left: usize,
    right: usize,
    result: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
}

impl Formula {
    /// Where the values of the arguments go.
    pub fn arguments(&mut self) -> impl Iterator<Item = &mut Column> {
        self.columns.iter_mut()
    }

    /// Works out the results for the first `rows` rows.
    pub fn evaluate(&mut self, rows: usize) {
        for &Step { operator, left, right, result } in &self.steps {
            let (earlier, later) = self.columns.split_at_mut(result);
            let (left, right, result) = (&earlier[left], &earlier[right], &mut later[0][..rows]);
            match operator {
                Operator::Add => {
                    apply(left, right, result, |a, b| Number::Int(a.wrapping_add(b)), |a, b| a + b)
                }
                Operator::Subtract => {
                    apply(left, right, result, |a, b| Number::Int(a.wrapping_sub(b)), |a, b| a - b)
                }
                Operator::Multiply => {
                    apply(left, right, result, |a, b| Number::Int(a.wrapping_mul(b)), |a, b| a * b)
                }
                Operator::Divide => apply(
                    left,
                    right,
                    result,
                    |a, b| Number::Float(a as f64 / b as f64),
                    |a, b| a / b,
                ),
                Operator::Negate => {
                    apply(left, right, result, |a, _| Number::Int(a.wrapping_neg()), |a, _| -a)
                }
            }
        }
    }

    /// The values that the function returns.
    pub fn results(&self) -> impl ExactSizeIterator<Item = &Column> + Clone {
        self.results.iter().map(|&column| &self.columns[column])
    }

    fn add_column(&mut self, number: Number) -> usize {
        self.columns.push([number; BLOCK]);
        self.columns.len() - 1
    }
}

/// Combines two columns row by row. As in Lua, an integer becomes a float unless both are integers.
#[inline(always)]
fn apply(
    left: &Column,
    right: &Column,
    result: &mut [Number],
    on_integers: impl Fn(i64, i64) -> Number,
    on_floats: impl Fn(f64, f64) -> f64,
) {
    for ((result, &left), &right) in result.iter_mut().zip(left).zip(right) {
        *result = match (left, right) {
            (Number::Float(a), Number::Float(b)) => Number::Float(on_floats(a, b)),
            (Number::Float(a), Number::Int(b)) => Number::Float(on_floats(a, b as f64)),
            (Number::Int(a), Number::Float(b)) => Number::Float(on_floats(a as f64, b)),
            (Number::Int(a), Number::Int(b)) => on_integers(a, b),
        };
    }
}

impl<H: Host> Stack<'_, H> {
    /// Makes a formula of a function that is to be given so many numbers, if it only adds, subtracts,
    /// multiplies and divides. It may read variables, and fields of tables that have no metatable; the
    /// formula keeps the values that those have now.
    pub fn formula(&mut self, function: Val<'_>, arguments: usize) -> Option<Formula> {
        self.scope(|stack| {
            let closure = stack.as_closure(function)?;
            let prototype = stack.prototype_of(closure);
            let listing = stack.listing(prototype);
            if listing.parameter_count > arguments || listing.code.len() > MOST_INSTRUCTIONS {
                return None;
            }
            let formula = Formula::default();
            let registers = Vec::new();
            let prototype = stack.object_of(prototype);
            let mut reader = Reader { stack, closure, prototype, formula, registers };
            for position in 0..arguments {
                let column = reader.formula.add_column(Number::Int(0));
                reader.set(position, Known::Column(column));
            }
            reader.read(&listing.code)
        })
    }
}

/// What a register holds.
#[derive(Clone, Copy)]
enum Known<'s> {
    Column(usize),
    /// A value that is the same for every row.
    Value(Val<'s>),
}

/// Follows a function's instructions, and gives `None` at the first that a formula cannot have.
struct Reader<'r, 's, H: Host> {
    stack: &'r mut Stack<'s, H>,
    closure: Closure<'r>,
    prototype: ffi::Object,
    formula: Formula,
    registers: Vec<Option<Known<'s>>>,
}

impl<'s, H: Host> Reader<'_, 's, H> {
    fn read(mut self, code: &[Instruction]) -> Option<Formula> {
        for &instruction in code {
            let (first, (count, _)) = (instruction.register(), instruction.operands());
            let returned = match instruction.opcode() {
                // Lua passes over these when the operands are numbers.
                opcode::TRY_METAMETHOD
                | opcode::TRY_METAMETHOD_WITH_INTEGER
                | opcode::TRY_METAMETHOD_WITH_CONSTANT => continue,
                opcode::RETURN_ONE => first..first + 1,
                opcode::RETURN => first..first + count.checked_sub(1)?,
                _ => {
                    let value = self.value_of(instruction)?;
                    self.set(first, value);
                    continue;
                }
            };
            self.formula.results =
                returned.map(|it| self.column(self.get(it)?)).collect::<Option<_>>()?;
            return Some(self.formula);
        }
        None
    }

    /// What an instruction puts into its register.
    fn value_of(&mut self, instruction: Instruction) -> Option<Known<'s>> {
        let (b, c) = instruction.operands();
        let (operator, right) = match instruction.opcode() {
            opcode::MOVE => return self.get(b),
            opcode::NEGATE => (Operator::Negate, self.get(b)?),
            opcode::ADD => (Operator::Add, self.get(c)?),
            opcode::SUBTRACT => (Operator::Subtract, self.get(c)?),
            opcode::MULTIPLY => (Operator::Multiply, self.get(c)?),
            opcode::DIVIDE => (Operator::Divide, self.get(c)?),
            opcode::ADD_INTEGER => {
                (Operator::Add, Known::Value(self.stack.integer(instruction.small_integer())))
            }
            opcode::ADD_CONSTANT => (Operator::Add, Known::Value(self.constant(c))),
            opcode::SUBTRACT_CONSTANT => (Operator::Subtract, Known::Value(self.constant(c))),
            opcode::MULTIPLY_CONSTANT => (Operator::Multiply, Known::Value(self.constant(c))),
            opcode::DIVIDE_CONSTANT => (Operator::Divide, Known::Value(self.constant(c))),
            _ => return self.load(instruction).map(Known::Value),
        };
        let (left, right) = (self.column(self.get(b)?)?, self.column(right)?);
        let result = self.formula.add_column(Number::Int(0));
        self.formula.steps.push(Step { operator, left, right, result });
        Some(Known::Column(result))
    }

    /// The value that an instruction loads, which is the same for every row.
    fn load(&mut self, instruction: Instruction) -> Option<Val<'s>> {
        let (b, c) = instruction.operands();
        let table = match instruction.opcode() {
            opcode::LOAD_INTEGER => return Some(self.stack.integer(instruction.wide_integer())),
            opcode::LOAD_FLOAT => return Some(self.stack.float(instruction.wide_integer() as f64)),
            opcode::LOAD_CONSTANT => return Some(self.constant(instruction.wide_operand())),
            opcode::GET_VARIABLE => return self.variable(b),
            opcode::GET_VARIABLE_FIELD => self.variable(b)?,
            opcode::GET_FIELD => match self.get(b)? {
                Known::Value(table) => table,
                Known::Column(_) => return None,
            },
            _ => return None,
        };
        // A table with a metatable may be one of those that the results are written to.
        let table = self.stack.as_table(table).filter(|&it| self.stack.metatable(it).is_none())?;
        let key = self.constant(c);
        Some(self.stack.get(table, key))
    }

    fn variable(&mut self, position: usize) -> Option<Val<'s>> {
        let variable = self.stack.variable_of(self.closure, position)?;
        Some(self.stack.value_of(variable))
    }

    /// Pushes the constant that one of the function's instructions names.
    fn constant(&mut self, position: usize) -> Val<'s> {
        // SAFETY: the prototype is on the stack and keeps its constants, and the compiler has given the position.
        unsafe {
            self.stack.push_raw(Raw::load(ffi::constant(self.prototype, position as c_int).cast()))
        }
    }

    fn column(&mut self, known: Known<'_>) -> Option<usize> {
        match known {
            Known::Column(column) => Some(column),
            Known::Value(value) => Some(self.formula.add_column(self.stack.as_number(value)?)),
        }
    }

    fn get(&self, register: usize) -> Option<Known<'s>> {
        *self.registers.get(register)?
    }

    fn set(&mut self, register: usize, known: Known<'s>) {
        *undangle_storage::grow_to(&mut self.registers, register, || None) = Some(known);
    }
}
