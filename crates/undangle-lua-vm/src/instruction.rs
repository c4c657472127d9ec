//! The instructions that Lua compiles to.

/// From Lua's `lopcodes.h`.
pub(crate) mod opcode {
    pub(crate) const MOVE: u32 = 0;
    pub(crate) const LOAD_INTEGER: u32 = 1;
    pub(crate) const LOAD_FLOAT: u32 = 2;
    pub(crate) const LOAD_CONSTANT: u32 = 3;
    pub(crate) const GET_VARIABLE: u32 = 9;
    pub(crate) const GET_VARIABLE_FIELD: u32 = 11;
    pub(crate) const GET_FIELD: u32 = 14;
    pub(crate) const NEW_TABLE: u32 = 19;
    pub(crate) const ADD_INTEGER: u32 = 21;
    pub(crate) const ADD_CONSTANT: u32 = 22;
    pub(crate) const SUBTRACT_CONSTANT: u32 = 23;
    pub(crate) const MULTIPLY_CONSTANT: u32 = 24;
    pub(crate) const DIVIDE_CONSTANT: u32 = 27;
    pub(crate) const ADD: u32 = 34;
    pub(crate) const SUBTRACT: u32 = 35;
    pub(crate) const MULTIPLY: u32 = 36;
    pub(crate) const DIVIDE: u32 = 39;
    pub(crate) const TRY_METAMETHOD: u32 = 46;
    pub(crate) const TRY_METAMETHOD_WITH_INTEGER: u32 = 47;
    pub(crate) const TRY_METAMETHOD_WITH_CONSTANT: u32 = 48;
    pub(crate) const NEGATE: u32 = 49;
    pub(crate) const TO_CLOSE: u32 = 55;
    pub(crate) const CALL: u32 = 68;
    pub(crate) const TAIL_CALL: u32 = 69;
    pub(crate) const RETURN: u32 = 70;
    pub(crate) const RETURN_ONE: u32 = 72;
    pub(crate) const BEGIN_NUMERIC_LOOP: u32 = 74;
    pub(crate) const BEGIN_GENERIC_LOOP: u32 = 75;
    pub(crate) const CALL_ITERATOR: u32 = 76;
    pub(crate) const SET_LIST: u32 = 78;
    pub(crate) const CLOSURE: u32 = 79;
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction(pub(crate) u32);

impl Instruction {
    pub(crate) fn opcode(self) -> u32 {
        self.0 & 0x7F
    }

    /// The register that it works on.
    pub(crate) fn register(self) -> usize {
        (self.0 >> 7 & 0xFF) as usize
    }

    /// The two operands that follow the register.
    pub(crate) fn operands(self) -> (usize, usize) {
        ((self.0 >> 16 & 0xFF) as usize, (self.0 >> 24) as usize)
    }

    /// The second of those as a number with a sign.
    pub(crate) fn small_integer(self) -> i64 {
        i64::from(self.0 >> 24) - 0x7F
    }

    /// What it has in place of those two: the length of a loop, or the position of a function or a
    /// constant.
    pub(crate) fn wide_operand(self) -> usize {
        (self.0 >> 15) as usize
    }

    /// The same as a number with a sign.
    pub(crate) fn wide_integer(self) -> i64 {
        i64::from(self.0 >> 15) - 0xFFFF
    }
}
