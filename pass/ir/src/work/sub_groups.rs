//! Finds where the work depends on the size of a sub-group, if only the device knows that.

use super::assumptions::Guess;
use super::values::{Symbolic, Values};
use crate::body::*;
use devmap_work::algebra::Variable;
use devmap_work::program::Function;
use index_vec::{IndexVec, index_vec};

pub(super) fn note_guesses(values: &mut Values) {
    let body = values.body;
    let asks = |node: &Node| {
        let Op::Id(id, _) = node.op else { return false };
        matches!(
            id,
            Id::SubGroup
                | Id::SubGroups
                | Id::Lane(Width::OfDevice)
                | Id::SubGroupSize(Width::OfDevice)
        )
    };
    if body.sub_group_size.is_some() || !body.nodes.iter().any(asks) {
        return;
    }
    let mut users: IndexVec<NodeId, Vec<NodeId>> = index_vec![Vec::new(); body.nodes.len()];
    for id in body.nodes.indices() {
        body.inputs(id).iter().for_each(|&input| users[input].push(id));
    }
    let askers = body.nodes.iter_enumerated().filter(|(_, node)| asks(node));
    let mut pending = Vec::from_iter(askers.map(|(id, _)| (id, id)));
    while let Some((id, asker)) = pending.pop() {
        for user in std::mem::take(&mut users[id]) {
            let matters = match (body.nodes[user].op, body.inputs(user)) {
                (Op::Load(_) | Op::Store(_) | Op::Atomic(_), &[address, ..]) => {
                    address == id && !has_cancelled(values, address)
                }
                (Op::Branch | Op::CopyMemory | Op::FillMemory | Op::GroupCopy(_), _) => true,
                _ => {
                    pending.push((user, asker));
                    false
                }
            };
            values.guesses.extend(matters.then_some((asker, Guess::SubGroupSize)));
        }
    }
}

/// `sub_group * size + lane` is the local id again, at any size.
fn has_cancelled(values: &Values, address: NodeId) -> bool {
    let Some(Symbolic::Integer(offset)) = values.known[address] else { return false };
    let id = Variable::local_id(0);
    let offset = offset.rewrite(&|part| part.depends_on(id), &mut |factor| {
        let [value, size] = factor.as_call(Function::Modulo)?;
        Some(value - value.quotient(size) * size)
    });
    offset.depends_on(id) && offset.is_polynomial_in(id)
}
