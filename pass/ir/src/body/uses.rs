//! Finds what each node's result is for, and what each pointer points into.

use super::graph::{Body, NodeId};
use super::op::Op;
use index_vec::{IndexVec, index_vec};

/// A pointer that may point into more is taken to point into the first ones. The limit is tuned by
/// judgement.
const MAX_ROOTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Use {
    None,
    /// The result serves only addresses and branches.
    AddressOrControl,
    /// The result reaches memory or a call as a value.
    Result,
}

impl Body {
    pub(crate) fn uses(&self) -> IndexVec<NodeId, Use> {
        use Op::*;
        let mut uses = index_vec![Use::None; self.nodes.len()];
        let has_effect = |id: &NodeId| {
            let op = self.nodes[*id].op;
            op.has_effect() || matches!(op, Scalar | Buffer(_))
        };
        let mut pending: Vec<_> =
            self.nodes.indices().filter(has_effect).map(|id| (id, Use::Result)).collect();
        while let Some((id, used)) = pending.pop() {
            if uses[id] >= used {
                continue;
            }
            uses[id] = used;
            for (index, &input) in self.inputs(id).iter().enumerate() {
                let directs = match self.nodes[id].op {
                    Store(_) | Atomic(_) | Select => index == 0,
                    Load(_) | Offset(_) | Branch | Compare(..) => true,
                    op => matches!(op, CopyMemory | FillMemory | ReadImage),
                };
                pending.push((input, if directs { Use::AddressOrControl } else { used }));
            }
        }
        uses
    }

    /// Lists the buffers and variables that each node may point into.
    pub(crate) fn roots(&self) -> IndexVec<NodeId, Vec<NodeId>> {
        let mut all: IndexVec<NodeId, Vec<NodeId>> = IndexVec::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter_enumerated() {
            let sources = match node.op {
                Op::Offset(_) | Op::Copy(_) | Op::HeaderPhi => {
                    self.inputs(id).get(..1).unwrap_or_default()
                }
                Op::Merge(_) | Op::Select | Op::Integer(_) => self.inputs(id),
                _ => &[],
            };
            let mut roots = Vec::new();
            roots.extend(
                matches!(node.op, Op::Buffer(_) | Op::Memory(_) | Op::LaunchRecord(_))
                    .then_some(id),
            );
            for root in sources.iter().filter_map(|&source| all.get(source)).flatten() {
                if roots.len() < MAX_ROOTS && !roots.contains(root) {
                    roots.push(*root);
                }
            }
            all.push(roots);
        }
        all
    }
}
