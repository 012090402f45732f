//! Turns the canonical copy into a `Body`.

mod call;

use super::graph::*;
use super::mangling::Operand;
use super::meaning::{bits, constant, launch_field, pure_operation};
use super::op::*;
use super::released::{Builtin, is_builtin};
use crate::canonical::{self, Canonical};
use crate::value::{Layout, Value};
use index_vec::IndexVec;
use inkwell::llvm_sys::{LLVMOpcode, LLVMOpcode::*, LLVMTypeKind::*};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BTreeSet;

pub(crate) use call::{Calls, KnownCall, KnownCalls};

// These two limits are tuned by judgement.
/// Loops deeper than this count as part of the loop around them.
const MAX_LOOP_DEPTH: u32 = 32;
/// Constant expressions deeper than this are not looked into.
const MAX_EXPRESSION_DEPTH: u32 = 16;

pub(crate) struct Lowered<'c> {
    pub body: Body,
    /// Each node came from this LLVM value.
    pub sources: IndexVec<NodeId, Value<'c>>,
    pub blocks: IndexVec<BlockId, Value<'c>>,
}

impl Lowered<'_> {
    /// Names the functions that the kernel calls, of which its module has no body. Fails on an
    /// OpenMP region, whose work lies wholly behind such a call.
    pub(crate) fn missing_bodies(&self, kernel: Value) -> Result<Vec<String>, String> {
        let calls =
            self.body.nodes.iter().zip(&self.sources).filter(|(node, _)| node.op == Op::Call);
        let callees = calls.filter_map(|(_, call)| call.called_function());
        let names: BTreeSet<_> = callees.map(Value::name).filter(|name| !name.is_empty()).collect();
        if names.iter().any(|name| name.starts_with("__kmpc_")) {
            return Err("it is an OpenMP region, whose run time hides its loops from devmap".into());
        }
        let is_missing = |name: &Cow<str>| {
            !is_builtin(name) && !kernel.sibling(name).is_some_and(Value::is_definition)
        };
        Ok(names.into_iter().filter(is_missing).map(Cow::into_owned).collect())
    }
}

/// The kernel's arguments become the first nodes, in order.
pub(crate) fn lower<'c>(
    copy: &'c Canonical,
    argument_spaces: &[Space],
    calls: Calls<'c>,
) -> Lowered<'c> {
    let function = copy.function();
    let mut lowering = Lowering {
        body: Body { sub_group_size: calls.sub_group_size(), ..Body::default() },
        calls,
        layout: function.layout().expect("the copy is a function"),
        sources: IndexVec::new(),
        nodes: FxHashMap::default(),
        builtins: FxHashMap::default(),
        blocks: FxHashMap::default(),
        next_values: Vec::new(),
        in_loop: KERNEL,
        expression_depth: 0,
    };
    lowering.body.loops.push(Loop {
        parent: KERNEL,
        depth: 0,
        header: BlockId::new(0),
        exits: Vec::new(),
    });
    for (argument, &space) in function.parameters().zip(argument_spaces) {
        let is_buffer = matches!(argument.ty().kind(), LLVMPointerTypeKind | LLVMTargetExtTypeKind);
        let node =
            lowering.push(argument, if is_buffer { Op::Buffer(space) } else { Op::Scalar }, &[]);
        lowering.nodes.insert(argument, node);
    }
    let blocks = copy.blocks();
    blocks.iter().for_each(|block| lowering.place(block));
    blocks.iter().for_each(|block| lowering.block(block.block));
    for (slot, next) in std::mem::take(&mut lowering.next_values) {
        lowering.body.inputs[slot] = lowering.node(next);
    }
    let blocks = blocks.iter().map(|block| block.block).collect();
    Lowered { body: lowering.body, sources: lowering.sources, blocks }
}

struct Lowering<'c> {
    body: Body,
    calls: Calls<'c>,
    layout: Layout<'c>,
    sources: IndexVec<NodeId, Value<'c>>,
    nodes: FxHashMap<Value<'c>, NodeId>,
    builtins: FxHashMap<Value<'c>, (Builtin, Option<Operand>)>,
    blocks: FxHashMap<Value<'c>, BlockId>,
    /// These slots of `body.inputs` wait for a value from later in a loop.
    next_values: Vec<(usize, Value<'c>)>,
    in_loop: LoopId,
    expression_depth: u32,
}

impl<'c> Lowering<'c> {
    fn place(&mut self, block: &canonical::Block<'c>) {
        let (is_header, id) = (block.header == Some(block.block), self.body.blocks.next_idx());
        let around = if is_header { block.outer_header } else { block.header };
        let mut in_loop =
            around.map_or(KERNEL, |header| self.body.blocks[self.blocks[&header]].in_loop);
        let depth = self.body.loops[in_loop].depth + 1;
        if is_header && depth <= MAX_LOOP_DEPTH {
            in_loop = self.body.loops.push(Loop {
                parent: in_loop,
                depth,
                header: id,
                exits: Vec::new(),
            });
        }
        let nodes = NodeId::new(0)..NodeId::new(0);
        self.body.blocks.push(Block { in_loop, nodes, successors: Vec::new(), cases: None });
        self.blocks.insert(block.block, id);
    }

    fn is_inside(&self, block: Value<'c>) -> bool {
        let in_loop = self.blocks.get(&block).map(|&id| self.body.blocks[id].in_loop);
        in_loop.is_some_and(|inner| self.body.contains(self.in_loop, inner))
    }

    fn is_header(&self, block: BlockId) -> bool {
        self.in_loop != KERNEL && self.body.loops[self.in_loop].header == block
    }

    fn block(&mut self, block: Value<'c>) {
        let (id, start) = (self.blocks[&block], self.body.nodes.next_idx());
        self.in_loop = self.body.blocks[id].in_loop;
        if self.is_header(id) {
            self.header_phis(block);
        }
        for instruction in block.instructions() {
            let node = match instruction.opcode() {
                Some(LLVMPHI) if self.is_header(id) => continue,
                Some(LLVMPHI) => self.phi(instruction),
                Some(LLVMBr | LLVMSwitch) => self.branch(id, instruction),
                Some(opcode) => self.operation(opcode, instruction),
                None => continue,
            };
            self.nodes.insert(instruction, node);
        }
        self.body.blocks[id].nodes = start..self.body.nodes.next_idx();
    }

    fn phi(&mut self, phi: Value<'c>) -> NodeId {
        let reached =
            phi.incoming().filter_map(|(value, from)| Some((value, *self.blocks.get(&from)?)));
        let (values, sources): (Vec<_>, Vec<_>) = reached.unzip();
        let node = self.apply(phi, Op::Merge(Merge::Phi), values.into_iter());
        self.body.phi_sources.insert(node, sources);
        node
    }

    /// The first values of all the phis come before the first node of the loop.
    fn header_phis(&mut self, header: Value<'c>) {
        let mut phis = Vec::new();
        for phi in header.instructions().take_while(|value| value.opcode() == Some(LLVMPHI)) {
            let (next, first): (Vec<_>, Vec<_>) =
                phi.incoming().partition(|from| self.is_inside(from.1));
            let first =
                self.apply(phi, Op::Merge(Merge::Phi), first.into_iter().map(|from| from.0));
            phis.push((phi, first, next));
        }
        for (phi, first, next) in phis {
            let node = self.push(phi, Op::HeaderPhi, &vec![first; 1 + next.len()]);
            let slots = self.body.inputs.len() - next.len()..;
            self.next_values.extend(slots.zip(next.into_iter().map(|from| from.0)));
            self.nodes.insert(phi, node);
        }
    }

    fn branch(&mut self, block: BlockId, branch: Value<'c>) -> NodeId {
        let targets: Vec<Value> = branch.targets().collect();
        let successors: Vec<BlockId> = targets.iter().map(|target| self.blocks[target]).collect();
        let node =
            self.apply(branch, Op::Branch, branch.operands().take(usize::from(targets.len() > 1)));
        if let (Some(LLVMBr), &[taken, not_taken]) = (branch.opcode(), &targets[..])
            && self.is_inside(taken) != self.is_inside(not_taken)
        {
            let exit = Exit {
                condition: self.body.inputs(node)[0],
                leaves_when: !self.is_inside(taken),
                at_end: successors.iter().any(|&target| self.is_header(target)),
            };
            self.body.loops[self.in_loop].exits.push(exit);
        }
        self.body.blocks[block].cases = branch.case_values();
        self.body.blocks[block].successors = successors;
        node
    }

    fn operation(&mut self, opcode: LLVMOpcode, value: Value<'c>) -> NodeId {
        let first_type = value.operand(0).map_or(value.ty(), Value::ty);
        let op = match opcode {
            LLVMGetElementPtr => return self.address(value),
            LLVMCall => return self.call(value),
            LLVMStore => {
                let operands = [1, 0].into_iter().filter_map(|index| value.operand(index));
                return self.apply(value, Op::Store(self.layout.bytes(first_type)), operands);
            }
            LLVMLoad => return self.load(value),
            LLVMUnreachable if self.calls.are_known() => Op::Trap,
            LLVMAlloca => Op::Memory(Space::Private),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => {
                Op::Atomic(value.operand(1).map_or(0, |operand| self.layout.bytes(operand.ty())))
            }
            LLVMInsertElement | LLVMShuffleVector | LLVMInsertValue => {
                return self.apply(value, Op::Merge(Merge::Parts), value.operands().take(2));
            }
            _ => pure_operation(opcode, value, first_type),
        };
        self.apply(value, op, value.operands())
    }

    fn load(&mut self, load: Value<'c>) -> NodeId {
        let bytes = self.layout.bytes(load.ty());
        let address: Vec<NodeId> = load.operands().map(|operand| self.node(operand)).collect();
        let place = address.first().and_then(|&address| self.place_in_record(address, 0));
        let field = place.and_then(|(record, offset)| launch_field(record, offset, bytes));
        match field
            .filter(|op| self.calls.are_known() || !matches!(op, Op::Id(Id::GlobalOffset, _)))
        {
            Some(size) => self.push(load, size, &[]),
            None => self.push(load, Op::Load(bytes), &address),
        }
    }

    fn place_in_record(&self, address: NodeId, depth: u32) -> Option<(LaunchRecord, i64)> {
        let inner = |input| self.place_in_record(input, depth + 1);
        match (self.body.nodes[address].op, self.body.inputs(address)) {
            _ if depth > 5 => None,
            (Op::LaunchRecord(record), _) => Some((record, 0)),
            // clang chooses between the two records, which agree.
            (Op::Copy(_), &[input, ..]) | (Op::Select, &[_, input, _]) => inner(input),
            (Op::Offset(scale), &[base, index]) => {
                let Op::Constant(index) = self.body.nodes[index].op else { return None };
                inner(base).map(|(record, offset)| {
                    (record, offset.wrapping_add(index.wrapping_mul(scale)))
                })
            }
            _ => None,
        }
    }

    fn address(&mut self, gep: Value<'c>) -> NodeId {
        let mut node = self.apply(gep, Op::Copy(Cast::SameValue), gep.operands().take(1));
        let mut ty = gep.pointee();
        for (position, index) in gep.operands().skip(1).enumerate() {
            let Some(outer) = ty else { break };
            let field = index.integer().and_then(|index| self.layout.field(outer, index));
            let (index, scale) = match field.filter(|_| position > 0) {
                Some((offset, field)) => {
                    ty = Some(field);
                    (self.push(gep, Op::Constant(offset as i64), &[]), 1)
                }
                None => {
                    ty = if position == 0 { ty } else { outer.element() };
                    (self.node(index), ty.map_or(0, |ty| self.layout.bytes(ty)))
                }
            };
            node = self.push(gep, Op::Offset(scale as i64), &[node, index]);
        }
        node
    }

    fn node(&mut self, value: Value<'c>) -> NodeId {
        if let Some(&node) = self.nodes.get(&value) {
            return node;
        }
        // Only an irreducible cycle leads to an instruction that is not lowered yet.
        if value.is_instruction() {
            return self.push(value, Op::Undefined, &[]);
        }
        let in_loop = std::mem::replace(&mut self.in_loop, KERNEL);
        self.expression_depth += 1;
        let node = match value.opcode() {
            Some(opcode) if self.expression_depth < MAX_EXPRESSION_DEPTH => {
                self.operation(opcode, value)
            }
            _ => self.push(value, constant(value), &[]),
        };
        self.expression_depth -= 1;
        self.in_loop = in_loop;
        self.nodes.insert(value, node);
        node
    }

    fn apply(
        &mut self,
        source: Value<'c>,
        op: Op,
        operands: impl Iterator<Item = Value<'c>>,
    ) -> NodeId {
        let inputs: Vec<NodeId> = operands.map(|operand| self.node(operand)).collect();
        self.push(source, op, &inputs)
    }

    fn push(&mut self, source: Value<'c>, op: Op, inputs: &[NodeId]) -> NodeId {
        let ty = source.ty();
        let start = self.body.inputs.len() as u32;
        self.body.inputs.extend(inputs);
        self.body.nodes.push(Node {
            op,
            inputs: start..start + inputs.len() as u32,
            in_loop: self.in_loop,
            is_invariant: !source.is_instruction(),
            bits: if matches!(op, Op::Offset(_)) { 64 } else { bits(ty) },
            lanes: ty.lanes().unwrap_or(1),
            is_double: ty.scalar().kind() == LLVMDoubleTypeKind,
            is_half: matches!(ty.scalar().kind(), LLVMHalfTypeKind | LLVMBFloatTypeKind),
        });
        self.sources.push(source)
    }
}
