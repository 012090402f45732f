//! Turns a call into nodes.

use super::Lowering;
use crate::body::mangling::Operand;
use crate::body::released::{Builtin, ResultType, classify};
use crate::body::*;
use crate::value::Value;
use inkwell::llvm_sys::LLVMOpcode::LLVMExtractElement;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use rustc_hash::FxHashMap;

/// SPIR-V's number for the scope of a sub-group.
const SUB_GROUP_SCOPE: i64 = 3;
/// An unknown call is taken to reach an element of this size, which is a `float`'s.
const GUESSED_BYTES: u64 = 4;

/// This says whose reading of calls to take.
#[derive(Clone, Copy)]
pub(crate) enum Calls<'k> {
    AsReleased,
    Known(&'k KnownCalls),
}

#[derive(Default)]
pub(crate) struct KnownCalls {
    pub by_callee: FxHashMap<LLVMValueRef, KnownCall>,
    /// This is `None` where the device chooses it.
    pub sub_group_size: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct KnownCall {
    pub op: Op,
    /// It works on this type lane by lane, whatever the type of its result.
    pub shape: Option<Operand>,
    /// Its first argument is a SPIR-V scope.
    pub has_scope: bool,
}

impl Calls<'_> {
    pub(super) fn are_known(self) -> bool {
        matches!(self, Self::Known(_))
    }

    pub(super) fn sub_group_size(self) -> Option<u8> {
        if let Self::Known(known) = self { known.sub_group_size } else { None }
    }
}

impl<'c> Lowering<'c> {
    pub(super) fn call(&mut self, call: Value<'c>) -> NodeId {
        let inputs: Vec<NodeId> =
            call.call_arguments().map(|argument| self.node(argument)).collect();
        let Calls::Known(known) = self.calls else { return self.released_call(call, &inputs) };
        match call.callee().and_then(|callee| known.by_callee.get(&callee.raw())) {
            Some(&known) => self.known_call(call, known, &inputs),
            None => self.unknown_call(call, inputs),
        }
    }

    fn released_call(&mut self, call: Value<'c>, inputs: &[NodeId]) -> NodeId {
        let (builtin, shape) = match call.called_function() {
            Some(callee) => *self.builtins.entry(callee).or_insert_with(|| {
                let result = ResultType {
                    is_float: call.ty().scalar().is_float(),
                    is_integer: call.ty().integer_bits().is_some(),
                    lanes: call.ty().lanes().unwrap_or(1),
                    bytes: self.layout.bytes(call.ty()),
                };
                classify(&callee.name(), result)
            }),
            None => (Builtin::Op(Op::Call), None),
        };
        match (builtin, inputs) {
            (Builtin::VectorLoad(bytes, step), &[index, pointer]) => {
                let address = self.push(call, Op::Offset(step as i64), &[pointer, index]);
                self.push(call, Op::Load(bytes), &[address])
            }
            (Builtin::VectorStore(bytes, step), &[value, index, pointer]) => {
                let address = self.push(call, Op::Offset(step as i64), &[pointer, index]);
                self.push(call, Op::Store(bytes), &[address, value])
            }
            (Builtin::Op(op), _) => self.push_shaped(call, op, shape, inputs),
            _ => self.push(call, Op::Call, inputs),
        }
    }

    fn known_call(&mut self, call: Value<'c>, known: KnownCall, inputs: &[NodeId]) -> NodeId {
        let KnownCall { op, shape, has_scope } = known;
        let is_narrow =
            has_scope && call.operand(0).and_then(Value::integer) == Some(SUB_GROUP_SCOPE);
        let bytes = shape.map_or(self.layout.bytes(call.ty().scalar()), |shape| shape.bytes);
        let op = match (op, inputs) {
            (Op::Barrier, _) if is_narrow => Op::SubGroupBarrier,
            (Op::Exchange(_, combine), _) if is_narrow => Op::Exchange(Scope::SubGroup, combine),
            (Op::Float(Float::Special(function)), _)
                if call.may_approximate() && bytes < 8 && function.has_fast_form() =>
            {
                Op::Float(Float::Fast(function))
            }
            (Op::ReadTexture, &[texture, index, ref coordinates @ ..]) => {
                let bytes = bytes * channels_in_use(call);
                let address = self.push(call, Op::Offset(bytes as i64), &[texture, index]);
                return self.push(call, Op::Load(bytes), &[&[address], coordinates].concat());
            }
            (op, _) => op,
        };
        let node = self.push_shaped(call, op, shape, inputs);
        // x86 passes some vectors of integers as a `double`.
        if let Some(Operand { lanes: 2.., bytes, .. }) = shape {
            self.body.nodes[node].bits = (8 * bytes).clamp(1, 64) as u8;
        }
        node
    }

    /// Each work-item is taken to reach one element, which data chooses, through each pointer.
    fn unknown_call(&mut self, call: Value<'c>, mut inputs: Vec<NodeId>) -> NodeId {
        let mut written = Vec::new();
        for reached in call.reached_memory().into_iter().filter(|it| it.is_read || it.is_written) {
            let (pointer, index) = (self.node(reached.pointer), self.push(call, Op::Opaque, &[]));
            self.body.nodes[index].bits = 32;
            let address = self.push(call, Op::Offset(GUESSED_BYTES as i64), &[pointer, index]);
            if reached.is_read {
                inputs.push(self.push(call, Op::Load(GUESSED_BYTES), &[address]));
            }
            written.extend(reached.is_written.then_some(address));
        }
        let node = self.push(call, Op::Call, &inputs);
        for address in written {
            self.push(call, Op::Store(GUESSED_BYTES), &[address, node]);
        }
        node
    }

    fn push_shaped(
        &mut self,
        call: Value<'c>,
        op: Op,
        shape: Option<Operand>,
        inputs: &[NodeId],
    ) -> NodeId {
        let id = self.push(call, op, inputs);
        if let Some(Operand { lanes, bytes, sign }) = shape {
            let node = &mut self.body.nodes[id];
            node.lanes = lanes;
            (node.is_double, node.is_half) =
                (bytes == 8 && sign.is_none(), bytes == 2 && sign.is_none());
        }
        id
    }
}

/// A read gives four channels whatever the texture has, so the last one in use tells.
fn channels_in_use(read: Value) -> u64 {
    let all = u64::from(read.ty().lanes().unwrap_or(1));
    let up_to = |user: Value| match user.operand(1).and_then(Value::integer) {
        Some(lane @ 0..4) if user.opcode() == Some(LLVMExtractElement) => lane as u64 + 1,
        _ => all,
    };
    read.users().map(up_to).max().unwrap_or(all)
}
