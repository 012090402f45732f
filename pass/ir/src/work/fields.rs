//! Finds the neighbouring fields that a compiler reads or writes in one wide access.

use super::access::space;
use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::Expr;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// No GPU moves more for one work-item in one instruction.
const WIDEST_BYTES: i128 = 16;

/// The first access of each run of fields has the bytes of them all, and the others have none.
#[derive(Default)]
pub(super) struct Fields(FxHashMap<NodeId, Option<u64>>);

/// A field starts at this constant offset, has this many bytes, and is reached by this node.
type Field = (i128, i128, NodeId);

impl Fields {
    pub(super) fn of(values: &Values, uses: &IndexVec<NodeId, Use>) -> Self {
        let (body, mut merged) = (values.body, Self(FxHashMap::default()));
        let mut records: FxHashMap<(BlockId, &[NodeId], bool, Expr), Vec<Field>> =
            FxHashMap::default();
        for block in body.blocks.indices() {
            for id in body.nodes_of(block).filter(|&id| uses[id] != Use::None) {
                let op = body.nodes[id].op;
                if let (Op::Load(bytes @ 1..16) | Op::Store(bytes @ 1..16), &[pointer, ..]) =
                    (op, body.inputs(id))
                    && let Some(Symbolic::Integer(offset)) = values.known[pointer]
                    && offset.divisor() == 1
                    && space(values, pointer) == Space::Global
                {
                    let (start, roots) =
                        (offset.constant_term(), &values.origins.roots[pointer][..]);
                    let record = (block, roots, op.has_effect(), offset - start);
                    records.entry(record).or_default().push((start, bytes.into(), id));
                }
            }
        }
        for ((.., record), mut fields) in records.into_iter().filter(|(_, fields)| fields.len() > 1)
        {
            fields.sort();
            merged.merge(record, &fields);
        }
        merged
    }

    /// Takes the longest runs that are aligned wherever the record lies, so that the overlapping
    /// reads of a stencil stay apart.
    fn merge(&mut self, record: Expr, mut fields: &[Field]) {
        while let [(start, bytes, first), ..] = *fields {
            let touching = fields.windows(2).take_while(|pair| pair[0].0 + pair[0].1 == pair[1].0);
            let widths = touching.map(|pair| pair[1].0 + pair[1].1 - start);
            let is_aligned = |width: i128| {
                start % width == 0
                    && record.terms().iter().all(|term| term.coefficient % width == 0)
            };
            let runs = (2..).zip(widths.take_while(|&width| width <= WIDEST_BYTES));
            let (count, width) = runs.filter(|run| is_aligned(run.1)).last().unwrap_or((1, bytes));
            self.0.insert(first, Some(width as u64));
            self.0.extend(fields[1..count].iter().map(|field| (field.2, None)));
            fields = &fields[count..];
        }
    }

    /// Gives the bytes of an access that has `own`, or `None` if it is part of another.
    pub(super) fn bytes(&self, access: NodeId, own: u64) -> Option<u64> {
        self.0.get(&access).copied().unwrap_or(Some(own))
    }
}
