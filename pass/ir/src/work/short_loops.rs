//! Recognises loops that data ends after a few trips: a bisection, and the retries of an atomic update.

use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::{Expr, Variables};
use devmap_work::program::Function;

/// The test that ends such a loop depends on at most this many nodes. It is tuned by judgement.
const MAX_SLICE: usize = 32;

impl<'a> Values<'_, 'a> {
    /// Tells whether `branch` asks how an atomic update went, at an address that neighbours do not share.
    /// At a shared one, the lanes of a warp succeed one by one.
    pub(super) fn is_retry(&mut self, id: LoopId, branch: NodeId) -> bool {
        let body = self.body;
        let (mut pending, mut budget) = (body.inputs(branch).to_vec(), 0..MAX_SLICE);
        while let Some((node, _)) = pending.pop().zip(budget.next()) {
            match body.nodes[node].op {
                _ if body.nodes[node].in_loop != id => {}
                Op::Atomic(_) => {
                    let address = self.operand(body.inputs(node)[0], id);
                    return self.variables(address).meets(Variables::NEIGHBOURS);
                }
                Op::HeaderPhi | Op::Load(_) => {}
                _ => pending.extend(body.inputs(node)),
            }
        }
        false
    }

    /// Gives the most trips of a loop that `branch` ends when its interval is empty.
    pub(super) fn bisection_trips(&mut self, id: LoopId, branch: NodeId) -> Option<Expr<'a>> {
        let body = self.body;
        let (mut pending, mut slice) = (body.inputs(branch).to_vec(), Vec::new());
        while let Some(node) = pending.pop() {
            if body.nodes[node].in_loop != id || slice.contains(&node) {
                continue;
            }
            slice.push(node);
            match body.nodes[node].op {
                _ if slice.len() > MAX_SLICE => return None,
                Op::Select | Op::HeaderPhi => pending.extend(body.inputs(node).iter().skip(1)),
                Op::Integer(_)
                | Op::Compare(..)
                | Op::Copy(_)
                | Op::ZeroExtend(_)
                | Op::Merge(Merge::Phi) => pending.extend(body.inputs(node)),
                _ => return None,
            }
        }
        let halves = |&node: &NodeId| {
            let by = body.inputs(node).get(1).map(|&by| body.nodes[by].op);
            matches!(
                (body.nodes[node].op, by),
                (Op::Integer(Integer::ShiftRight(_)), Some(Op::Constant(1)))
                    | (Op::Integer(Integer::Divide(_)), Some(Op::Constant(2)))
            )
        };
        let multiplies = |&node: &NodeId| {
            matches!(body.nodes[node].op, Op::Integer(Integer::Multiply | Integer::MultiplyAdd))
        };
        let chooses =
            |&node: &NodeId| matches!(body.nodes[node].op, Op::Select | Op::Merge(Merge::Phi));
        if !slice.iter().any(halves) || !slice.iter().any(chooses) || slice.iter().any(multiplies) {
            return None;
        }
        // A loop may carry the length itself, beside the two ends.
        let is_phi = |node: &NodeId| body.nodes[*node].op == Op::HeaderPhi;
        match slice.iter().filter(|it| halves(it)).map(|&it| body.inputs(it)[0]).find(is_phi) {
            Some(length) => slice = vec![length],
            None => slice.retain(is_phi),
        }
        let starts = slice.iter().map(|&phi| match self.operand(body.inputs(phi)[0], id) {
            Symbolic::Integer(start) => Some(start),
            _ => None,
        });
        let length = match starts.collect::<Option<Vec<_>>>()?[..] {
            [length] => length.greater(-length),
            [a, b] => (a - b).greater(b - a),
            _ => return None,
        };
        (!length.has_unknown()).then(|| Expr::apply(Function::Digits(2), &[length + 1]))
    }
}
