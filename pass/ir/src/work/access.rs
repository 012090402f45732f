//! Finds the memory accesses of a node, and the pattern that an address makes.

use super::fields::Fields;
use super::values::Values;
use crate::body::*;
use devmap_work::algebra::{Expr, Kind, Variables};
use devmap_work::program::Function;
use devmap_work::{Count, Direction, Pattern};

/// A pixel counts as a `float4` where the image is no argument, so that no launch tells its format.
const PIXEL_BYTES: u64 = 16;
/// A step of up to half a 64-byte cache line comes back to the same line.
const NEAR_BYTES: u64 = 32;
/// A first-level cache has at least this many ways, so it keeps as many rows at any stride.
const FEW_ROWS: i128 = 8;

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub pointer: NodeId,
    pub space: Space,
    pub direction: Direction,
    /// One element has this many bytes.
    pub bytes: u64,
    /// This node says how many elements are accessed, if there may be several.
    pub length: Option<NodeId>,
}

/// Private memory and arguments that are passed by value count as registers.
pub(super) fn accesses(values: &Values, fields: &Fields, id: NodeId) -> Vec<Access> {
    let access = |pointer, direction, bytes, length| Access {
        pointer,
        space: space(values, pointer),
        direction,
        bytes,
        length,
    };
    let copy = |to, from, bytes, length| {
        vec![
            access(from, Direction::Load, bytes, Some(length)),
            access(to, Direction::Store, bytes, Some(length)),
        ]
    };
    let mut all = match (values.body.nodes[id].op, values.body.inputs(id)) {
        (Op::Load(bytes), &[from, ..]) => Vec::from_iter(
            fields.bytes(id, bytes).map(|bytes| access(from, Direction::Load, bytes, None)),
        ),
        (Op::Store(bytes), &[to, ..]) => Vec::from_iter(
            fields.bytes(id, bytes).map(|bytes| access(to, Direction::Store, bytes, None)),
        ),
        (Op::Atomic(bytes), &[at, ..]) => vec![access(at, Direction::Atomic, bytes, None)],
        (Op::ReadImage, &[image, ..]) => {
            vec![access(image, Direction::Load, PIXEL_BYTES, None)]
        }
        (Op::WriteImage, &[image, ..]) => {
            vec![access(image, Direction::Store, PIXEL_BYTES, None)]
        }
        (Op::CopyMemory, &[to, from, length, ..]) => copy(to, from, 1, length),
        (Op::GroupCopy(bytes), &[to, from, length, ..]) => copy(to, from, bytes, length),
        (Op::FillMemory, &[to, _, length, ..]) => {
            vec![access(to, Direction::Store, 1, Some(length))]
        }
        _ => Vec::new(),
    };
    all.retain(|access| access.space != Space::Private);
    all
}

pub(super) fn space(values: &Values, pointer: NodeId) -> Space {
    match values.origins.roots[pointer].first().map(|&root| values.body.nodes[root].op) {
        Some(Op::Buffer(Space::Uniform) | Op::LaunchRecord(_)) => Space::Private,
        Some(Op::Memory(Space::Uniform)) => Space::Constant,
        Some(Op::Buffer(space) | Op::Memory(space)) => space,
        _ if is_local_pointer(values.lowered.sources[pointer]) => Space::Local,
        _ => Space::Global,
    }
}

/// An unsigned index that had wrapped around would lie gigabytes past its buffer, so none has.
pub(super) fn in_bounds(offset: Expr) -> Expr {
    fn inner(factor: Expr) -> Option<Expr> {
        let Kind::Apply(Function::Unsigned(32..), &[index]) = factor.kind() else { return None };
        (!index.variables().is_empty() && !index.has_unknown()).then_some(index)
    }
    if offset.factors().all(|factor| inner(factor).is_none()) {
        return offset;
    }
    let algebra = offset.algebra();
    let terms = offset.terms().iter().map(|term| {
        let factors = term.factors.iter().map(|&it| inner(it).map_or(it, in_bounds));
        (term.coefficient, algebra.product(factors))
    });
    algebra.combination(terms).over(offset.divisor())
}

/// Gives the count that an access of `width` bytes at this offset adds to, and its pattern.
pub(super) fn classify(offset: Expr, width: u64) -> (Count, Pattern) {
    let is_within = |stride: Option<Expr>, most: u64| {
        stride.and_then(Expr::as_constant).is_some_and(|bytes| bytes.abs() <= most.into())
    };
    let across = offset.slope(Variables::NEIGHBOURS);
    let counter = offset.variables().without(Variables::IDS).iter().next_back();
    let along = counter.map(|counter| offset.slope(counter.into()));
    let stays_near = along.map(|stride| is_within(stride, width.max(NEAR_BYTES)));
    let count = match across {
        _ if !offset.depends_on(Variables::NEIGHBOURS) => Count::UniformBytes,
        None => Count::IndirectBytes,
        _ if is_within(across, width) => Count::CoalescedBytes,
        Some(_) => Count::StridedBytes,
    };
    let pattern = match (count, stays_near) {
        (Count::UniformBytes | Count::CoalescedBytes, Some(false)) => Pattern::Columns,
        (Count::UniformBytes, _) => Pattern::Shared,
        (Count::CoalescedBytes, _) => Pattern::Contiguous,
        (_, Some(true)) => Pattern::Rows,
        _ if is_within(across, NEAR_BYTES) => Pattern::Rows,
        _ if across.is_none() || along == Some(None) => Pattern::Indirect,
        _ => Pattern::Scattered,
    };
    (count, pattern)
}

/// Takes the innermost loops out of an offset while they step across so few rows that a cache keeps
/// those for the next work-items.
pub(super) fn without_few_rows<'a>(
    values: &Values<'_, 'a>,
    offset: Expr<'a>,
    inside: LoopId,
) -> Expr<'a> {
    let (mut rest, mut rows) = (offset, 1);
    for id in values.body.nest(inside).filter(|&id| offset.depends_on(values.counter(id))) {
        let last = values.last_iterations[id].and_then(Expr::as_constant);
        match last.map(|last| rows * (last + 1)).filter(|&all| all <= FEW_ROWS) {
            Some(all) => rows = all,
            None => break,
        }
        rest = rest.substitute(values.counter(id), values.algebra.constant(0));
    }
    rest
}

/// Finds an argument that scales all of an address's movement, as BLAS's increments do. Gives 1 at
/// the launches where it is 1 or -1, and the offset at such a launch.
pub(super) fn unit_stride<'a>(offset: Expr<'a>) -> Option<(Expr<'a>, Expr<'a>)> {
    let moving = || {
        offset
            .terms()
            .iter()
            .filter(|term| term.factors.iter().any(|it| !it.variables().is_empty()))
    };
    let is_stride = |factor: &&Expr<'a>| {
        let argument = factor.kind();
        let is_argument = matches!(argument, Kind::Parameter(it) if it.position().is_some())
            || matches!(argument, Kind::Apply(Function::Unsigned(_), _))
                && factor.variables().is_empty();
        is_argument && !factor.has_unknown() && moving().all(|term| term.factors.contains(factor))
    };
    let &stride = moving().next()?.factors.iter().find(is_stride)?;
    let is_unit = (-stride + 1).holds() * (stride + 1).holds();
    Some((is_unit, offset.replace(stride, offset.algebra().constant(1))))
}
