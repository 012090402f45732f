//! Replaces inline PTX by IR, if it has no jumps and each of its instructions is known.

mod parse;

use super::callee;
use super::editor::{Editor, Replacement};
use super::memory::{read_texture, write_texture};
use super::table::{self, Meaning, Rewrite};
use crate::body::mangling::Operand;
use crate::body::*;
use crate::value::{Type, Value};
use parse::{Statement, immediate, inside};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum Instruction {
    Move,
    Convert,
    Load,
    Store,
    /// It gives the old value if it has a destination.
    Atomic,
    Copy,
    Compare,
    Select,
    Not,
    Integer(Integer),
    /// NVVM has an intrinsic of the same name.
    Listed(table::Entry),
}

struct Machine<'t, 'c> {
    registers: FxHashMap<&'t str, Value<'c>>,
    /// These are the values of `$0` and so on.
    operands: Vec<Option<Value<'c>>>,
}

pub(super) fn rewrite<'c>(
    editor: &mut Editor<'c>,
    call: Value<'c>,
    assembly: Value<'c>,
) -> Option<Replacement<'c>> {
    let (text, constraints) = assembly.assembly()?;
    let text = parse::without_comments(&text);
    let statements = parse::statements(&text);
    let instructions: Vec<Instruction> =
        statements.iter().map(instruction).collect::<Option<_>>()?;
    let constraints = constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~'));
    let (outputs, inputs): (Vec<&str>, Vec<&str>) = constraints.partition(|it| it.starts_with('='));
    if outputs.iter().chain(&inputs).any(|constraint| constraint.contains('*')) {
        return None;
    }
    let mut operands = vec![None; outputs.len()];
    for (constraint, argument) in inputs.iter().zip(call.call_arguments()) {
        // An input that is tied to an output is its first value.
        if let Some(output) = constraint.parse::<usize>().ok().and_then(|at| operands.get_mut(at)) {
            *output = Some(argument);
        }
        operands.push(Some(argument));
    }
    let mut machine = Machine { registers: FxHashMap::default(), operands };
    for (statement, instruction) in statements.iter().zip(instructions) {
        machine.run(editor, statement, instruction);
    }
    let outputs = machine.operands[..outputs.len()].iter().map(|output| {
        output.unwrap_or_else(|| editor.apply(Op::Opaque, editor.integer_type(32), &[]))
    });
    Some(match Vec::from_iter(outputs)[..] {
        [only] => Some(only),
        ref all => editor.assemble(call.ty(), all),
    })
}

fn instruction(statement: &Statement) -> Option<Instruction> {
    let first = statement.types().next();
    let sign = first.and_then(|ty| ty.sign).unwrap_or(Sign::Unsigned);
    Some(match statement.opcode() {
        // Other processors have instructions of the same names, but without a type.
        _ if !statement.name.contains('.') && statement.name != "trap" => return None,
        "mov" | "cvta" | "mapa" => Instruction::Move,
        "cvt" => Instruction::Convert,
        "ld" | "ldu" | "ldmatrix" if first.is_some() => Instruction::Load,
        "st" | "stmatrix" if first.is_some() => Instruction::Store,
        "atom" | "red" if first.is_some() => Instruction::Atomic,
        "cp" if statement.has("ca") || statement.has("cg") => Instruction::Copy,
        "setp" => Instruction::Compare,
        "selp" => Instruction::Select,
        "not" => Instruction::Not,
        "and" => Instruction::Integer(Integer::And),
        "or" => Instruction::Integer(Integer::Or),
        "xor" => Instruction::Integer(Integer::Xor),
        "shl" => Instruction::Integer(Integer::ShiftLeft),
        "shr" => Instruction::Integer(Integer::ShiftRight(sign)),
        "rem" => Instruction::Integer(Integer::Remainder(sign)),
        _ if statement.has("hi") || statement.has("sat") && first?.sign.is_some() => {
            Instruction::Integer(Integer::Other)
        }
        _ => Instruction::Listed(table::ptx_instruction(statement.name)?),
    })
}

impl<'t, 'c> Machine<'t, 'c> {
    fn run(
        &mut self,
        editor: &mut Editor<'c>,
        statement: &Statement<'t>,
        instruction: Instruction,
    ) {
        let has_result = match instruction {
            Instruction::Listed(entry) => match entry.meaning {
                Meaning::Is(Op::Barrier) => statement.has("red"),
                Meaning::Is(Op::SubGroupBarrier) => false,
                Meaning::Is(Op::Literal) => {
                    ["isspacep", "istypep", "txq", "suq"].contains(&statement.opcode())
                }
                _ => true,
            },
            _ => true,
        };
        let destination =
            statement.operands.first().filter(|it| has_result && !it.starts_with('['));
        let sources = &statement.operands[usize::from(destination.is_some())..];
        let width = destination.and_then(|it| inside(it)).map_or(1, |parts| parts.len() as u32);
        let build = |editor: &mut Editor<'c>| {
            let value = self.value(editor, statement, instruction, sources, width);
            Some(value.unwrap_or_else(|| unknown(editor)))
        };
        let value = match statement.guard {
            None => build(editor),
            Some(guard) => {
                let (holds, old) =
                    (self.read(editor, guard), destination.and_then(|it| self.register(it)));
                editor.when(holds, old, build)
            }
        };
        if let (Some(destination), Some(value)) = (destination, value) {
            self.write(editor, destination, value);
        }
    }

    /// Gives `None` for operands that the instruction does not take. It writes `width` registers.
    fn value(
        &self,
        editor: &mut Editor<'c>,
        statement: &Statement,
        instruction: Instruction,
        sources: &[&str],
        width: u32,
    ) -> Option<Value<'c>> {
        let predicate = Operand { lanes: 1, bytes: 0, sign: Some(Sign::Unsigned) };
        let shape = statement.types().next().unwrap_or(predicate);
        let mut bits = (8 * shape.bytes as u32 * shape.lanes).max(1);
        let mut inputs = Vec::from_iter(sources.iter().map(|source| self.read(editor, source)));
        let in_space = |editor: &mut Editor<'c>, address| match statement.has("shared") {
            true => editor.cast(address, editor.pointer_type(LOCAL_ADDRESS_SPACE)),
            false => address,
        };
        if statement.name.contains("matrix") {
            bits = 32;
        }
        let ty = editor.lanes_type(bits, width);
        Some(match (instruction, &inputs[..]) {
            (Instruction::Move, &[value, ..]) => value,
            (Instruction::Convert, &[value, ..]) => {
                match statement.types().nth(1)?.sign.zip(shape.sign) {
                    Some((sign, _)) if !statement.has("sat") => editor.resize(value, bits, sign),
                    _ => editor.apply(Op::Copy(Cast::Other), ty, &inputs),
                }
            }
            (Instruction::Load, &[from, ..]) => {
                let from = in_space(editor, from);
                let load = editor.load(ty, from)?;
                let is_shared =
                    ["volatile", "relaxed", "acquire"].iter().any(|it| statement.has(it));
                if is_shared { editor.pin(load) } else { load }
            }
            (Instruction::Store, &[to, value, ..]) => {
                let lanes = inside(sources[1]).map_or(1, |parts| parts.len() as u32);
                let (value, to) =
                    (editor.cast(value, editor.lanes_type(bits, lanes)), in_space(editor, to));
                editor.store(value, to)?
            }
            (Instruction::Atomic, &[at, ..]) => {
                inputs[0] = in_space(editor, at);
                editor.apply(Op::Atomic(editor.bytes(ty)), ty, &inputs)
            }
            (Instruction::Copy, &[to, from, bytes, ..]) => {
                let to = in_space(editor, to);
                editor.apply(Op::CopyMemory, ty, &[to, from, bytes])
            }
            (Instruction::Select, &[a, b, holds]) => {
                let [a, b] = [a, b].map(|side| editor.resize(side, bits, Sign::Signed));
                editor.apply(Op::Select, ty, &[holds, a, b])
            }
            (Instruction::Not, &[value]) => {
                editor.apply(Op::Integer(Integer::Xor), ty, &[value, editor.constant(bits, -1)])
            }
            (Instruction::Compare, &[a, b, ref more @ ..]) => {
                let [a, b] = [a, b].map(|side| editor.resize(side, bits, Sign::Signed));
                let op = comparison(statement, shape).filter(|_| more.is_empty());
                editor.apply(op.unwrap_or(Op::FloatCompare), editor.integer_type(1), &[a, b])
            }
            (Instruction::Integer(op), _) => {
                arithmetic(editor, statement, Op::Integer(op), shape, &inputs)
            }
            (Instruction::Listed(entry), _) => match entry.meaning {
                Meaning::Matrix => editor.apply(callee::matrix(statement.name, 0)?, ty, &inputs),
                Meaning::Rewritten(rewrite) => {
                    self.texture(editor, statement, rewrite, ty, sources)?
                }
                _ => {
                    arithmetic(editor, statement, callee::operation(entry, shape)?, shape, &inputs)
                }
            },
            _ => return None,
        })
    }

    fn texture(
        &self,
        editor: &mut Editor<'c>,
        statement: &Statement,
        rewrite: Rewrite,
        ty: Type<'c>,
        sources: &[&str],
    ) -> Option<Value<'c>> {
        let [handle, .., coordinate] = inside(sources.first()?)?[..] else { return None };
        let (handle, coordinate) = (self.read(editor, handle), self.read(editor, coordinate));
        if rewrite == Rewrite::TextureRead {
            return Some(read_texture(editor, statement.name, ty, handle, coordinate));
        }
        let lanes = inside(sources.get(1)?).map_or(1, |parts| parts.len() as u64);
        let texel = self.read(editor, sources[1]);
        let texel = editor.cast(texel, editor.bytes_type(lanes * editor.bytes(ty)));
        write_texture(editor, handle, &[texel])
    }

    fn register(&self, name: &str) -> Option<Value<'c>> {
        match operand_number(name) {
            Some(at) => *self.operands.get(at)?,
            None => self.registers.get(name).copied(),
        }
    }

    fn read(&self, editor: &mut Editor<'c>, operand: &str) -> Value<'c> {
        let word = editor.integer_type(32);
        let special = || match table::ptx_instruction(operand)
            .filter(|_| operand.starts_with('%'))?
            .meaning
        {
            Meaning::Is(op) => Some(op),
            _ => None,
        };
        if let Some(value) = self.register(operand) {
            value
        } else if let Some(parts) = inside(operand) {
            match Vec::from_iter(parts.iter().map(|part| self.read(editor, part)))[..] {
                [only] => only,
                ref all => editor.apply(Op::Merge(Merge::Parts), word, all),
            }
        } else if let Some((base, offset)) = operand.split_once('+') {
            let [base, offset] = [base, offset].map(|part| self.read(editor, part.trim()));
            editor.offset(base, offset, 1)
        } else if let Some(negated) = operand.strip_prefix('!').and_then(|it| self.register(it)) {
            let inputs = [negated, editor.constant(1, -1)];
            editor.apply(Op::Integer(Integer::Xor), editor.integer_type(1), &inputs)
        } else if let Some(value) = immediate(operand) {
            editor.constant(64, value)
        } else if let Some(op) = special() {
            editor.apply(op, word, &[])
        } else {
            unknown(editor)
        }
    }

    /// A destination may be a vector, or a value and a predicate as in `$0|p`.
    fn write(&mut self, editor: &mut Editor<'c>, destination: &'t str, value: Value<'c>) {
        if let Some((main, predicate)) = destination.split_once('|') {
            let holds = editor.apply(Op::Opaque, editor.integer_type(1), &[]);
            self.write(editor, predicate.trim(), holds);
            return self.write(editor, main.trim(), value);
        }
        let parts = inside(destination).unwrap_or_else(|| vec![destination]);
        for (lane, &name) in (0..).zip(&parts) {
            let part = if parts.len() == 1 { value } else { editor.lane(value, lane) };
            match operand_number(name).and_then(|at| self.operands.get_mut(at)) {
                Some(operand) => *operand = Some(part),
                None => drop(self.registers.insert(name, part)),
            }
        }
    }
}

fn operand_number(name: &str) -> Option<usize> {
    name.strip_prefix('$')?.parse().ok()
}

/// Leaves a call that the formula will name as not followed.
fn unknown<'c>(editor: &mut Editor<'c>) -> Value<'c> {
    editor.apply(Op::Call, editor.integer_type(32), &[])
}

fn arithmetic<'c>(
    editor: &mut Editor<'c>,
    statement: &Statement,
    op: Op,
    shape: Operand,
    inputs: &[Value<'c>],
) -> Value<'c> {
    let bits = ((8 * shape.bytes as u32 * shape.lanes) << u32::from(statement.has("wide"))).max(1);
    let resized = |&input: &Value<'c>| match shape.sign {
        Some(sign) if callee::is_arithmetic(op) => editor.resize(input, bits, sign),
        _ => input,
    };
    let inputs = Vec::from_iter(inputs.iter().map(resized));
    editor.apply_as(op, Some(shape), editor.integer_type(bits), &inputs)
}

fn comparison(statement: &Statement, shape: Operand) -> Option<Op> {
    let comparison = match statement.name.split('.').nth(1)? {
        "eq" => Comparison::Equal,
        "ne" => Comparison::Unequal,
        "lt" | "lo" => Comparison::Less,
        "le" | "ls" => Comparison::AtMost,
        "gt" | "hi" => Comparison::Greater,
        "ge" | "hs" => Comparison::AtLeast,
        _ => return None,
    };
    let is_equation = matches!(comparison, Comparison::Equal | Comparison::Unequal);
    Some(Op::Compare(
        comparison,
        shape.sign.map(|sign| if is_equation { Sign::Signed } else { sign })?,
    ))
}
