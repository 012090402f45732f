//! Reads the small part of OpenCL C that the generator writes. A name means its latest declaration.

use super::program::{Array, Expression, ID_FUNCTIONS, Instruction, Parameter, Program, Space};
use super::value::Operator::{self, *};
use super::value::{Type, Value};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;

/// The operators go from the loosest binding to the tightest.
const PRECEDENCE: [&[(&str, Operator)]; 10] = [
    &[("||", Or)],
    &[("&&", And)],
    &[("|", BitOr)],
    &[("^", BitXor)],
    &[("&", BitAnd)],
    &[("==", Equal), ("!=", Unequal)],
    &[("<", Less), ("<=", AtMost), (">", Greater), (">=", AtLeast)],
    &[("<<", ShiftLeft), (">>", ShiftRight)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("/", Divide), ("%", Remainder)],
];
const LONG_SYMBOLS: &str = "<<= >>= || && == != <= >= << >> ++ += -= *= /= ^=";
const ONE: Expression = Expression::Constant(Value::Integer(1));

pub fn kernel(source: &str) -> Result<Program> {
    let mut parser = Parser::new(&source[source.find("__kernel").context("no kernel")?..]);
    while parser.next()? != "(" {}
    while !parser.skip(")") {
        parser.parameter()?;
    }
    parser.statement()?;
    parser.emit(Instruction::Return);
    Ok(parser.program)
}

/// Makes a kernel that sets its last variable to an expression in the named integers.
pub fn formula<'a>(text: &'a str, names: impl Iterator<Item = &'a str>) -> Result<Program> {
    let mut parser = Parser::new(text);
    for name in names {
        let variable = parser.declare(name, Type::Size);
        parser.program.parameters.push(Parameter::Scalar { variable });
    }
    let (value, result) = (parser.expression()?, parser.declare("", Type::Size));
    parser.program.instructions = vec![Instruction::Set(result, value), Instruction::Return];
    Ok(parser.program)
}

struct Parser<'a> {
    rest: &'a str,
    variables: HashMap<&'a str, usize>,
    arrays: HashMap<&'a str, usize>,
    program: Program,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str) -> Self {
        let ids = vec![Type::Size; 3 * ID_FUNCTIONS.len()];
        let program = Program { variables: ids, ..Program::default() };
        Self { rest, variables: HashMap::new(), arrays: HashMap::new(), program }
    }

    fn peek(&self) -> &'a str {
        let rest = self.rest.trim_start();
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || is_number && c == '.';
        let symbol = || LONG_SYMBOLS.split(' ').find(|symbol| rest.starts_with(symbol));
        match rest.find(|c| !is_in_word(c)) {
            Some(0) => &rest[..symbol().map_or(1, str::len)],
            end => &rest[..end.unwrap_or(rest.len())],
        }
    }

    fn next(&mut self) -> Result<&'a str> {
        let token = self.peek();
        ensure!(!token.is_empty(), "the source ends early");
        self.rest = &self.rest.trim_start()[token.len()..];
        Ok(token)
    }

    fn skip(&mut self, token: &str) -> bool {
        self.peek() == token && self.next().is_ok()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.skip(token), "expected '{token}' before: {:.40}", self.rest);
        Ok(())
    }

    fn kind(&mut self) -> Result<Type> {
        self.skip("const");
        let name = self.next()?;
        Type::named(name).with_context(|| format!("'{name}' is no type"))
    }

    fn declare(&mut self, name: &'a str, kind: Type) -> usize {
        self.variables.insert(name, self.program.variables.len());
        self.program.variables.push(kind);
        self.program.variables.len() - 1
    }

    fn declare_array(&mut self, name: &'a str, element: Type, space: Space) {
        self.arrays.insert(name, self.program.arrays.len());
        self.program.arrays.push(Array { element, space });
    }

    fn emit(&mut self, instruction: Instruction) -> usize {
        self.program.instructions.push(instruction);
        self.program.instructions.len() - 1
    }

    /// Makes an earlier jump lead to the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.program.instructions.len();
        if let Instruction::Jump(target) | Instruction::JumpUnless(_, target) =
            &mut self.program.instructions[jump]
        {
            *target = here;
        }
    }

    fn parameter(&mut self) -> Result<()> {
        let (is_buffer, kind) = (self.skip("__global"), self.kind()?);
        self.skip("*");
        self.skip("restrict");
        let (name, argument) = (self.next()?, self.program.parameters.len());
        let parameter = if is_buffer {
            self.declare_array(name, kind, Space::Global { argument });
            Parameter::Buffer
        } else {
            Parameter::Scalar { variable: self.declare(name, kind) }
        };
        self.program.parameters.push(parameter);
        self.skip(",");
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        if self.skip("{") {
            while !self.skip("}") {
                self.statement()?;
            }
        } else if self.skip("if") {
            self.branch()?;
        } else if self.skip("for") {
            self.for_loop()?;
        } else if self.skip("__local") {
            let (element, name) = (self.kind()?, self.next()?);
            self.expect("[")?;
            let length = self.next()?.parse()?;
            self.declare_array(name, element, Space::Local { length });
            self.expect("]").and(self.expect(";"))?;
        } else {
            let instruction = self.simple_statement()?;
            self.emit(instruction);
            self.expect(";")?;
        }
        Ok(())
    }

    fn branch(&mut self) -> Result<()> {
        let condition = self.operand()?;
        let mut jump = self.emit(Instruction::JumpUnless(condition, 0));
        self.statement()?;
        if self.skip("else") {
            let over_else = self.emit(Instruction::Jump(0));
            self.land(std::mem::replace(&mut jump, over_else));
            self.statement()?;
        }
        self.land(jump);
        Ok(())
    }

    fn for_loop(&mut self) -> Result<()> {
        self.expect("(")?;
        self.statement()?;
        let condition = self.expression_before(";")?;
        let header = self.emit(Instruction::JumpUnless(condition, 0));
        let step = self.simple_statement()?;
        self.expect(")")?;
        self.statement()?;
        self.program.instructions.extend([step, Instruction::Jump(header)]);
        self.land(header);
        Ok(())
    }

    fn simple_statement(&mut self) -> Result<Instruction> {
        if self.skip("return") {
            return Ok(Instruction::Return);
        }
        if self.skip("barrier") {
            while self.next()? != ")" {}
            return Ok(Instruction::Barrier);
        }
        if self.peek() == "const" || Type::named(self.peek()).is_some() {
            let (kind, name) = (self.kind()?, self.next()?);
            self.expect("=")?;
            let value = self.expression()?;
            return Ok(Instruction::Set(self.declare(name, kind), value));
        }
        let is_atomic = self.skip("atomic_add") && self.skip("(") && self.skip("&");
        let place = self.operand()?;
        let value = match self.next()? {
            "=" => self.expression()?,
            "++" => place.clone().binary(Add, ONE),
            "," if is_atomic => place.clone().binary(Add, self.expression_before(")")?),
            symbol => {
                let mut operators = PRECEDENCE.into_iter().flatten();
                let found = operators.find(|(name, _)| symbol.strip_suffix('=') == Some(name));
                let (_, operator) = found.with_context(|| format!("'{symbol}' assigns nothing"))?;
                place.clone().binary(*operator, self.expression()?)
            }
        };
        Ok(match place {
            Expression::Variable(variable) => Instruction::Set(variable, value),
            Expression::Element(array, index) => {
                Instruction::Store { array, index: *index, value, is_atomic }
            }
            _ => bail!("cannot assign before: {:.40}", self.rest),
        })
    }

    fn expression_before(&mut self, end: &str) -> Result<Expression> {
        let expression = self.expression()?;
        self.expect(end).map(|()| expression)
    }

    fn expression(&mut self) -> Result<Expression> {
        let first = self.binary(0)?;
        if !self.skip("?") {
            return Ok(first);
        }
        Ok(Expression::Select(Box::new([first, self.expression_before(":")?, self.expression()?])))
    }

    fn binary(&mut self, level: usize) -> Result<Expression> {
        let Some(operators) = PRECEDENCE.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.skip(symbol)) {
            left = left.binary(operator, self.binary(level + 1)?);
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression> {
        let token = self.next()?;
        let unknown = || format!("'{token}' is not declared");
        let operand = match token {
            "-" => Expression::Constant(Value::Integer(0)).binary(Subtract, self.operand()?),
            "(" if Type::named(self.peek()).is_some() => {
                let kind = self.kind()?;
                self.expect(")")?;
                Expression::Cast(kind, self.operand()?.into())
            }
            "(" => self.expression_before(")")?,
            _ if token.starts_with(|c: char| c.is_ascii_digit()) => {
                Expression::Constant(number(token)?)
            }
            _ if self.skip("(") => self.call(token)?,
            _ if self.skip("[") => {
                let array = *self.arrays.get(token).with_context(unknown)?;
                Expression::Element(array, self.expression_before("]")?.into())
            }
            _ => Expression::Variable(*self.variables.get(token).with_context(unknown)?),
        };
        if !self.skip(".") {
            return Ok(operand);
        }
        Ok(Expression::Lane("xyzw".find(self.next()?).context("no such lane")?, operand.into()))
    }

    fn call(&mut self, name: &str) -> Result<Expression> {
        if let Some(function) = ID_FUNCTIONS.iter().position(|id| *id == name) {
            let dimension: usize = self.next()?.parse()?;
            return self.expect(")").map(|()| Expression::Variable(3 * function + dimension));
        }
        let mut of_two = |operator| -> Result<Expression> {
            Ok(self.expression_before(",")?.binary(operator, self.expression_before(")")?))
        };
        let function: fn(f64) -> f64 = match name {
            "min" | "fmin" => return of_two(Min),
            "max" | "fmax" => return of_two(Max),
            "pow" => return of_two(Power),
            "fabs" => f64::abs,
            "sqrt" => f64::sqrt,
            "rsqrt" => |value| value.sqrt().recip(),
            "exp" => f64::exp,
            "log" => f64::ln,
            "sin" => f64::sin,
            "cos" => f64::cos,
            _ => bail!("'{name}' is no function"),
        };
        Ok(Expression::Function(function, self.expression_before(")")?.into()))
    }
}

fn number(token: &str) -> Result<Value> {
    Ok(match token.split_at(token.len() - 1) {
        (digits, "u") => Value::Unsigned(digits.parse()?),
        (digits, "f") => Value::Real(digits.parse::<f32>()?.into()),
        _ if token.contains('.') => Value::Real(token.parse()?),
        _ => Value::Integer(token.parse()?),
    })
}
