//! Says which instructions a node becomes on a GPU.
//!
//! The lengths of the library's functions are model-labelled: they are those of the common paths
//! through NVIDIA's libdevice, to which AMD's are close.

use super::unrolling::Unrolling;
use crate::body::{self, *};
use crate::work::access::space;
use crate::work::values::Values;
use devmap_work::gpu::Instruction::{self, *};
use devmap_work::gpu::Mix;
use index_vec::{IndexVec, index_vec};

/// A reduction over a warp takes this many shuffles.
const REDUCTION_SHUFFLES: f32 = 5.0;

pub(super) struct Selection<'s, 'k, 'a> {
    values: &'s Values<'k, 'a>,
    unrolling: &'s Unrolling,
    uses: &'s IndexVec<NodeId, Use>,
    /// These products are part of the one addition that uses them.
    is_fused: IndexVec<NodeId, bool>,
}

impl<'s, 'k, 'a> Selection<'s, 'k, 'a> {
    pub(super) fn new(
        values: &'s Values<'k, 'a>,
        unrolling: &'s Unrolling,
        uses: &'s IndexVec<NodeId, Use>,
    ) -> Self {
        let body = values.body;
        let mut users = index_vec![0u8; body.nodes.len()];
        body.inputs.iter().for_each(|&input| users[input] = users[input].saturating_add(1));
        let mut is_fused = index_vec![false; body.nodes.len()];
        for (id, node) in body.nodes.iter_enumerated() {
            let products: &[Op] = match node.op {
                Op::Float(Float::Add | Float::Subtract) => &[Op::Float(Float::Multiply)],
                Op::Integer(
                    body::Integer::Add | body::Integer::Subtract | body::Integer::DisjointOr,
                ) => &[Op::Integer(body::Integer::Multiply), Op::Integer(body::Integer::ShiftLeft)],
                _ => continue,
            };
            let fuses = |it: &&NodeId| users[**it] == 1 && products.contains(&body.nodes[**it].op);
            if let Some(&product) = body.inputs(id).iter().find(fuses) {
                is_fused[product] = true;
            }
        }
        Self { values, unrolling, uses, is_fused }
    }

    /// True if the node needs no instruction and no register of its own. In a loop, a compiler
    /// steps each address instead of computing it, which its site pays for.
    pub(super) fn is_free(&self, id: NodeId) -> bool {
        use body::Integer::*;
        let (body, node) = (self.values.body, &self.values.body.nodes[id]);
        let is_address = self.uses[id] == Use::AddressOrControl;
        match node.op {
            _ if self.uses[id] == Use::None || self.is_fused[id] => true,
            _ if self.unrolling.is_folded(body, id) => true,
            Op::Offset(_) => node.in_loop != KERNEL || self.is_by_constant(id),
            Op::Integer(Add | Subtract | DisjointOr) if is_address && self.is_by_constant(id) => {
                true
            }
            Op::Integer(Add | Subtract | DisjointOr | Multiply | MultiplyAdd | ShiftLeft) => {
                is_address && node.in_loop != KERNEL
            }
            Op::Id(Id::GlobalSize | Id::LocalSize | Id::Groups | Id::GlobalOffset, _) => true,
            // Such a value is an operand, straight from the constant cache.
            Op::Load(_) => match space(self.values, body.inputs(id)[0]) {
                Space::Constant => self.unrolling.is_folded(body, body.inputs(id)[0]),
                _ => self.values.origins.places.contains_key(&id) && self.is_argument(id),
            },
            _ => false,
        }
    }

    /// Gives the instructions of one run of a node, apart from its accesses to memory.
    pub(super) fn mix(&self, id: NodeId) -> Mix {
        if self.is_free(id) {
            return Mix::default();
        }
        let (body, node) = (self.values.body, &self.values.body.nodes[id]);
        let operand = body.inputs(id).first().map_or(node, |&input| &body.nodes[input]);
        let (lanes, is_double) = (node.lanes as f32, node.is_double || operand.is_double);
        let (float, floats) = match () {
            _ if is_double => (Double, lanes),
            _ if node.is_half => (Half, (lanes / 2.0).ceil()),
            _ => (Single, lanes),
        };
        let cheap = if is_double { Double } else { Integer };
        let scaled = |amounts: &[(Instruction, f32)], times: f32| {
            let mut mix = Mix::default();
            mix.add(&Mix::of(amounts), times);
            mix
        };
        match node.op {
            Op::Float(Float::Divide) if is_double => {
                scaled(&[(Double, 8.0), (Special, 1.0), (Integer, 5.0)], lanes)
            }
            Op::Float(Float::Divide) => {
                scaled(&[(Single, 6.0), (Special, 2.0), (Other, 3.0)], lanes)
            }
            Op::Float(Float::FastDivide) => scaled(&[(float, 1.0), (Special, 1.0)], lanes),
            Op::Float(Float::Simple(function)) => match function.name {
                "fabs" => Mix::default(),
                _ if function.flops() > 0 => {
                    Mix::of(&[(float, function.flops().div_ceil(2) as f32)])
                }
                "floor" | "ceil" | "trunc" | "rint" | "round" | "nearbyint" if !is_double => {
                    Mix::of(&[(Special, lanes)])
                }
                _ => Mix::of(&[(cheap, lanes)]),
            },
            Op::Float(op @ (Float::Special(function) | Float::Fast(function))) => {
                let calls = if function.is_geometric() { 1.0 } else { lanes };
                let mut mix = match op {
                    Float::Fast(_) if !is_double => scaled(
                        &[(Single, 1.0), (Special, 1.0)],
                        calls * if function.is_power() { 2.0 } else { 1.0 },
                    ),
                    _ => scaled(&library(function, is_double), calls),
                };
                mix[float] += function.flops().div_ceil(2) as f32;
                mix
            }
            Op::Float(_) => Mix::of(&[(float, floats)]),
            Op::FloatCompare | Op::Merge(Merge::Float) => Mix::of(&[(cheap, lanes)]),
            Op::Copy(Cast::IntegerToFloat(_) | Cast::FloatToInteger | Cast::Float) => match () {
                _ if is_double => Mix::of(&[(Double, lanes)]),
                _ if node.is_half || operand.is_half => Mix::of(&[(Half, lanes)]),
                _ => Mix::of(&[(Special, lanes)]),
            },
            Op::Integer(op) => {
                let is_wide = node.bits > 32 && self.uses[id] == Use::Result;
                scaled(&self.integer(id, op), lanes * if is_wide { 2.0 } else { 1.0 })
            }
            Op::Compare(..) => Mix::of(&[(Integer, lanes * self.loop_control(id))]),
            Op::Select | Op::Offset(_) => Mix::of(&[(Integer, lanes)]),
            Op::Merge(Merge::Minimum(_) | Merge::Maximum(_)) => Mix::of(&[(Integer, lanes)]),
            Op::Merge(Merge::Clamp(_)) => Mix::of(&[(Integer, 2.0 * lanes)]),
            Op::Matrix(Precision::Half, flops) => Mix::of(&[(Matrix, flops as f32)]),
            Op::Matrix(Precision::Single, flops) => Mix::of(&[(Matrix, 2.0 * flops as f32)]),
            Op::Matrix(Precision::Double, flops) => Mix::of(&[(Double, flops as f32 / 2.0)]),
            Op::Exchange(scope, combine) => {
                let rounds = if combine == Combine::Nothing { 0.0 } else { REDUCTION_SHUFFLES };
                let passes = f32::from(scope == Scope::Group) * 2.0;
                let shuffles = rounds.max(1.0) * if is_double { 2.0 } else { 1.0 };
                let by = if combine == Combine::Flop { float } else { Integer };
                scaled(&[(Shuffle, shuffles + passes), (by, rounds), (Barrier, passes)], lanes)
            }
            Op::Barrier => Mix::of(&[(Barrier, 1.0)]),
            Op::Id(Id::Global | Id::GlobalLinear, _) => Mix::of(&[(Other, 2.0), (Integer, 1.0)]),
            Op::Branch if !body.inputs(id).is_empty() => {
                Mix::of(&[(Other, self.loop_control(body.inputs(id)[0]).min(1.0))])
            }
            Op::Id(..) | Op::SubGroupBarrier | Op::Opaque | Op::Call => Mix::of(&[(Other, 1.0)]),
            _ => Mix::default(),
        }
    }

    fn integer(&self, id: NodeId, op: body::Integer) -> [(Instruction, f32); 2] {
        let body = self.values.body;
        let by = body.inputs(id).get(1).map(|&by| body.nodes[by].op);
        let (integers, specials) = match (op, by) {
            (body::Integer::Divide(_) | body::Integer::Remainder(_), Some(Op::Constant(by))) => {
                (if by.count_ones() == 1 { 2.0 } else { 4.0 }, 0.0)
            }
            // A quotient and a remainder share their work, and all by one divisor its reciprocal.
            (body::Integer::Divide(_) | body::Integer::Remainder(_), _) => (12.0, 1.5),
            _ => (1.0, 0.0),
        };
        [(Integer, integers), (Special, specials)]
    }

    /// A loop's own test also pays for its counter, once for each pass through its code.
    fn loop_control(&self, comparison: NodeId) -> f32 {
        let (body, inside) = (self.values.body, self.values.body.nodes[comparison].in_loop);
        match body.loops[inside].exits.iter().any(|exit| exit.condition == comparison) {
            true => 2.0 / self.unrolling.loops[inside].factor,
            false => 1.0,
        }
    }

    fn is_by_constant(&self, id: NodeId) -> bool {
        let body = self.values.body;
        body.inputs(id).get(1).is_some_and(|&by| matches!(body.nodes[by].op, Op::Constant(_)))
    }

    fn is_argument(&self, load: NodeId) -> bool {
        space(self.values, self.values.body.inputs(load)[0]) == Space::Private
    }
}

/// True if the library's code for this has a branch to a slow path. A compiler schedules nothing
/// across that.
pub(super) fn branches(op: Op) -> bool {
    match op {
        Op::Float(Float::Divide) => true,
        Op::Float(Float::Special(function)) => {
            !["exp", "log", "rsq"].iter().any(|it| function.name.starts_with(it))
        }
        _ => false,
    }
}

/// Gives the instructions of a precise root or transcendental function.
fn library(function: Function, is_double: bool) -> [(Instruction, f32); 3] {
    // Each has its floating-point, integer and special instructions, for floats and for doubles.
    let [single, double] = match function.name.trim_end_matches('*') {
        "rsqrt" | "rsq" => [[2.0, 1.0, 1.0], [6.0, 3.0, 1.0]],
        _ if function.is_root() => [[4.0, 4.0, 1.0], [9.0, 4.0, 1.0]],
        "exp2" => [[2.0, 1.0, 1.0], [14.0, 8.0, 0.0]],
        "exp" | "exp10" => [[6.0, 2.0, 1.0], [15.0, 8.0, 0.0]],
        "log" | "log2" | "log10" | "log1p" => [[16.0, 6.0, 1.0], [28.0, 12.0, 1.0]],
        "sin" | "cos" | "sinpi" | "cospi" => [[12.0, 8.0, 2.0], [16.0, 14.0, 0.0]],
        "tanh" | "erf" | "expm1" | "sinh" | "cosh" => [[14.0, 6.0, 2.0], [28.0, 12.0, 1.0]],
        "pow" | "powr" | "pown" | "rootn" => [[42.0, 20.0, 3.0], [85.0, 45.0, 2.0]],
        "atan2" | "atan2pi" => [[22.0, 14.0, 2.0], [36.0, 20.0, 2.0]],
        _ => [[20.0, 10.0, 2.0], [34.0, 16.0, 1.0]],
    };
    let (float, [floats, integers, specials]) =
        if is_double { (Double, double) } else { (Single, single) };
    [(float, floats), (Integer, integers), (Special, specials)]
}
