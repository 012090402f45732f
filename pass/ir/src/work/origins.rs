//! Finds where each pointer points, and which values are parts of the kernel's arguments.

use crate::body::*;
use crate::value::{Layout, Value};
use devmap_work::PartPlace;
use index_vec::{IndexVec, index_vec};
use inkwell::llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashMap;

// These two limits are tuned by judgement.
/// A pointer that may point into more is taken to point into the first ones.
pub(super) const MAX_ROOTS: usize = 8;
/// What loops and tables pass on is followed for this many rounds.
const MAX_ROUNDS: usize = 6;

/// A root is the node that stands for a buffer or a variable: an argument, a variable's address, or
/// the first node that loads the buffer's pointer.
pub(super) struct Origins {
    pub roots: IndexVec<NodeId, Vec<NodeId>>,
    /// These pointers lie so many bytes past a root.
    pub addresses: FxHashMap<NodeId, (NodeId, i64)>,
    /// These values lie in the argument at this position, or behind it.
    pub places: FxHashMap<NodeId, (u32, PartPlace)>,
    /// One root stands for all the buffers that a table of pointers leads to. It is kept by the
    /// table's root.
    pub tables: FxHashMap<NodeId, NodeId>,
    /// These stores put pointers into the private variable of this root.
    pub stored: FxHashMap<NodeId, Vec<NodeId>>,
}

impl Origins {
    pub(super) fn of(lowered: &Lowered, layout: Layout) -> Self {
        let body = &lowered.body;
        let mut origins = Self {
            roots: index_vec![Vec::new(); body.nodes.len()],
            addresses: FxHashMap::default(),
            places: FxHashMap::default(),
            tables: FxHashMap::default(),
            stored: FxHashMap::default(),
        };
        let mut holders: FxHashMap<(u32, PartPlace), NodeId> = FxHashMap::default();
        for id in body.nodes.indices() {
            let place = origins.place(lowered, layout, id);
            origins.places.extend(place.map(|place| (id, place)));
            let held = place.filter(|_| lowered.sources[id].ty().is_pointer());
            let address = match held {
                Some(place) => Some((*holders.entry(place).or_insert(id), 0)),
                None => origins.address(body, id),
            };
            origins.addresses.extend(address.map(|address| (id, address)));
        }
        for _ in 0..MAX_ROUNDS {
            if !origins.pass_roots_on(lowered) {
                break;
            }
        }
        origins
    }

    fn address(&self, body: &Body, id: NodeId) -> Option<(NodeId, i64)> {
        match (body.nodes[id].op, body.inputs(id)) {
            (Op::Buffer(_) | Op::Memory(_) | Op::LaunchRecord(_), _) => Some((id, 0)),
            (Op::Copy(Cast::SameValue), [pointer]) => self.addresses.get(pointer).copied(),
            (Op::Offset(scale), &[base, index]) => {
                let (Op::Constant(index), &(root, offset)) =
                    (body.nodes[index].op, self.addresses.get(&base)?)
                else {
                    return None;
                };
                Some((root, index.checked_mul(scale)?.checked_add(offset)?))
            }
            _ => None,
        }
    }

    fn place(&self, lowered: &Lowered, layout: Layout, id: NodeId) -> Option<(u32, PartPlace)> {
        let (body, source) = (&lowered.body, lowered.sources[id]);
        match (body.nodes[id].op, body.inputs(id)) {
            (Op::Scalar, _) if source.ty().integer_bits().is_none() => {
                Some((id.raw(), PartPlace::Within(0)))
            }
            (Op::Load(_), [pointer, ..]) if source.opcode() == Some(LLVMLoad) => {
                let &(root, offset) = self.addresses.get(pointer)?;
                let offset = u64::try_from(offset).ok()?;
                match body.nodes[root].op {
                    Op::Buffer(Space::Uniform) => Some((root.raw(), PartPlace::Within(offset))),
                    Op::Buffer(Space::Global | Space::Constant) => {
                        Some((root.raw(), PartPlace::Behind(offset)))
                    }
                    _ => None,
                }
            }
            (Op::Copy(Cast::Other), &[mut whole, ..]) => {
                let further = match source.opcode()? {
                    LLVMBitCast => 0,
                    LLVMExtractValue => field_offset(source, layout)?,
                    LLVMExtractElement => {
                        let mut lane = usize::try_from(source.operand(1)?.integer()?).ok()?;
                        if let Some(picked) = lowered.sources[whole].mask().nth(lane) {
                            (lane, whole) = (picked.try_into().ok()?, *body.inputs(whole).first()?);
                        }
                        let is_inside = lane < body.nodes[whole].lanes as usize;
                        is_inside.then(|| lane as u64 * layout.bytes(source.ty()))?
                    }
                    _ => return None,
                };
                match *self.places.get(&whole)? {
                    (position, PartPlace::Within(at)) => {
                        Some((position, PartPlace::Within(at + further)))
                    }
                    (position, PartPlace::Behind(at)) => {
                        Some((position, PartPlace::Behind(at + further)))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Tells whether a later node has gained a root that an earlier one has yet to see.
    fn pass_roots_on(&mut self, lowered: &Lowered) -> bool {
        let body = &lowered.body;
        for (id, node) in body.nodes.iter_enumerated() {
            let gained: Vec<NodeId> = match (node.op, body.inputs(id)) {
                _ if self.addresses.contains_key(&id) => vec![self.addresses[&id].0],
                (Op::Offset(_) | Op::Copy(_), [base, ..]) => self.roots[*base].clone(),
                (Op::Merge(_) | Op::HeaderPhi | Op::Select | Op::Integer(_), inputs) => {
                    inputs.iter().flat_map(|&input| &self.roots[input]).copied().collect()
                }
                (Op::Load(_), &[pointer, ..]) if lowered.sources[id].ty().scalar().is_pointer() => {
                    self.loaded_roots(body, id, pointer)
                }
                (Op::Store(_), &[pointer, value]) if !self.roots[value].is_empty() => {
                    self.note_store(body, id, pointer);
                    continue;
                }
                _ => continue,
            };
            for root in gained {
                if self.roots[id].len() < MAX_ROOTS && !self.roots[id].contains(&root) {
                    self.roots[id].push(root);
                }
            }
        }
        body.nodes.iter_enumerated().any(|(id, node)| {
            let lacks =
                |input: &NodeId| self.roots[*input].iter().any(|it| !self.roots[id].contains(it));
            node.op == Op::HeaderPhi && body.inputs(id).iter().any(lacks)
        })
    }

    fn note_store(&mut self, body: &Body, store: NodeId, pointer: NodeId) {
        for &variable in &self.roots[pointer] {
            if body.nodes[variable].op == Op::Memory(Space::Private) {
                let stores = self.stored.entry(variable).or_default();
                stores.extend(
                    (stores.len() < 4 * MAX_ROOTS && !stores.contains(&store)).then_some(store),
                );
            }
        }
    }

    fn loaded_roots(&mut self, body: &Body, load: NodeId, pointer: NodeId) -> Vec<NodeId> {
        let mut roots = Vec::new();
        for table in self.roots[pointer].clone() {
            match self.stored.get(&table) {
                Some(stores) => {
                    roots.extend(stores.iter().flat_map(|&it| &self.roots[body.inputs(it)[1]]))
                }
                // A list's nodes lead to more of their kind.
                None if self.is_table_entry(table) => roots.push(table),
                None => roots.push(*self.tables.entry(table).or_insert(load)),
            }
        }
        roots
    }

    /// Tells whether a pointer is always the start of its buffer, as two that a loop swaps are.
    pub(super) fn is_start(&self, body: &Body, pointer: NodeId) -> bool {
        let (mut pending, mut seen) = (vec![pointer], Vec::new());
        while let Some(id) = pending.pop() {
            match (self.addresses.get(&id), body.nodes[id].op) {
                (Some((_, 0)), _) => {}
                _ if seen.contains(&id) => {}
                (None, Op::HeaderPhi | Op::Merge(Merge::Phi))
                    if !self.roots[id].is_empty() && seen.len() < 2 * MAX_ROOTS =>
                {
                    seen.push(id);
                    pending.extend(body.inputs(id));
                }
                _ => return false,
            }
        }
        true
    }

    pub(super) fn is_table_entry(&self, root: NodeId) -> bool {
        self.tables.values().any(|&entry| entry == root)
    }
}

fn field_offset(extract: Value, layout: Layout) -> Option<u64> {
    let (mut offset, mut ty) = (0, extract.operand(0)?.ty());
    for index in extract.indices() {
        let in_array = || ty.element().map(|it| (u64::from(index) * layout.bytes(it), it));
        let (further, inner) = layout.field(ty, index.into()).or_else(in_array)?;
        (offset, ty) = (offset + further, inner);
    }
    Some(offset)
}
