//! A kernel as the host runs it: a flat list of instructions, so that a work-item can wait at a
//! barrier with nothing but its place in the list.

use super::value::{Operator, Type, Value};

/// Each function has three variables, one for each dimension, before the kernel's own.
pub const ID_FUNCTIONS: [&str; 5] =
    ["get_global_id", "get_local_id", "get_group_id", "get_local_size", "get_global_size"];

#[derive(Debug, Default)]
pub struct Program {
    pub parameters: Vec<Parameter>,
    pub variables: Vec<Type>,
    pub arrays: Vec<Array>,
    pub instructions: Vec<Instruction>,
}

#[derive(Debug, Clone, Copy)]
pub enum Parameter {
    Scalar { variable: usize },
    Buffer,
}

#[derive(Debug, Clone, Copy)]
pub struct Array {
    pub element: Type,
    pub space: Space,
}

#[derive(Debug, Clone, Copy)]
pub enum Space {
    Global { argument: usize },
    Local { length: usize },
}

#[derive(Debug)]
pub enum Instruction {
    Set(usize, Expression),
    Store { array: usize, index: Expression, value: Expression, is_atomic: bool },
    JumpUnless(Expression, usize),
    Jump(usize),
    Barrier,
    Return,
}

#[derive(Debug, Clone)]
pub enum Expression {
    Constant(Value),
    Variable(usize),
    Element(usize, Box<Self>),
    Lane(usize, Box<Self>),
    Cast(Type, Box<Self>),
    Function(fn(f64) -> f64, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    Select(Box<[Self; 3]>),
}

impl Expression {
    pub fn binary(self, operator: Operator, right: Self) -> Self {
        Self::Binary(operator, Box::new([self, right]))
    }
}
