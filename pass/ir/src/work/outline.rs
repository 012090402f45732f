//! Makes the kernel's tokens for a machine's correction. They tell what the counts leave out and a
//! driver's vectoriser goes by: the kinds of guards, loops, indices and operations.
//!
//! Only the deepest loops are described, as they take most of the time.

use crate::body::*;
use devmap_work::algebra::{Expr, Test, Variable, Variables};
use devmap_work::{Count, Direction, Pattern};

/// The network keeps only each filter's greatest value, so more lines would tell it little. The
/// limit is tuned by judgement.
const MAX_LINES: usize = 64;

/// A line has three words, each in up to three parts.
type Line = [[&'static str; 3]; 3];

#[derive(Default)]
pub(super) struct Outline {
    depth: u32,
    lines: Vec<Line>,
}

/// These words name what decides whether a block runs, and how often.
#[derive(Clone, Copy)]
pub(super) struct Control {
    depth: u32,
    guard: &'static str,
    trips: &'static str,
}

pub(super) struct Reference<'a> {
    pub pointer: NodeId,
    pub direction: Direction,
    pub is_local: bool,
    /// An image has no offset.
    pub offset: Option<Expr<'a>>,
    pub bytes: u64,
    pub by_neighbour: Count,
    pub pattern: Pattern,
}

impl Control {
    pub(super) fn new(tests: &[Test], depth: u32) -> Self {
        let (bounds, guards): (Vec<Test>, Vec<Test>) =
            tests.iter().partition(|test| test.value().depends_on(Variables::counters(depth)));
        let asking = |tests: &[Test], ids: Variables| {
            tests.iter().filter(|test| test.value().depends_on(ids)).count()
        };
        let picks_one = |test: &Test| matches!(test, Test::Zero(value) if value.depends_on(Variables::NEIGHBOURS));
        let has_argument = |test: &Test| test.value().factors().any(|it| it.variables().is_empty());
        let guard = match asking(&guards, Variables::NEIGHBOURS) {
            _ if tests.iter().any(Test::is_on_data) => "data",
            _ if guards.iter().any(picks_one) => "leader",
            2.. => "between",
            1 => "neighbour",
            _ if asking(&guards, Variables::IDS) > 0 => "row",
            _ => "none",
        };
        let trips = match () {
            _ if depth == 0 => "one",
            _ if asking(&bounds, Variables::NEIGHBOURS) > 0 => "neighbour",
            _ if asking(&bounds, Variables::IDS) > 0 => "row",
            _ if bounds.iter().any(has_argument) => "argument",
            _ => "constant",
        };
        Self { depth: depth.min(2), guard, trips }
    }
}

impl Outline {
    fn add(&mut self, control: Control, line: Line) {
        if control.depth > self.depth {
            *self = Self { depth: control.depth, lines: Vec::new() };
        }
        let depth = ["0", "1", "2"][control.depth as usize];
        let heading =
            [["depth", depth, ""], ["guard", control.guard, ""], ["trips", control.trips, ""]];
        for line in [heading, line] {
            if control.depth == self.depth
                && self.lines.len() < MAX_LINES
                && !self.lines.contains(&line)
            {
                self.lines.push(line);
            }
        }
    }

    pub(super) fn operation(&mut self, body: &Body, id: NodeId, used: Use, control: Control) {
        let node = &body.nodes[id];
        let word = match node.op {
            Op::Float(Float::Divide | Float::FastDivide) => "divide",
            Op::Float(Float::Special(function) | Float::Fast(function)) => {
                function.name.trim_end_matches('*')
            }
            Op::Float(_) | Op::Matrix(..) => "flop",
            Op::Integer(Integer::Divide(_) | Integer::Remainder(_)) if !body.is_by_constant(id) => {
                "quotient"
            }
            Op::Integer(_) if used == Use::Result => "integer",
            Op::FloatCompare | Op::Merge(Merge::Float) => "compare",
            Op::Select => "select",
            Op::Merge(Merge::Minimum(_) | Merge::Maximum(_) | Merge::Clamp(_)) => "clamp",
            Op::HeaderPhi if used == Use::Result => "recurrence",
            Op::HeaderPhi if node.bits > 32 => "counter.wide",
            Op::Copy(Cast::IntegerToFloat(_) | Cast::FloatToInteger | Cast::Float) => "convert",
            Op::Barrier => "barrier",
            Op::Call | Op::Exchange(..) => "call",
            _ => return,
        };
        self.add(control, [[word, "", ""], [""; 3], [""; 3]]);
    }

    pub(super) fn access(
        &mut self,
        body: &Body,
        reference: Reference,
        depth: u32,
        control: Control,
    ) {
        let Reference { pointer, direction, is_local, offset, bytes, by_neighbour, pattern } =
            reference;
        let verb = match direction {
            Direction::Load => "load",
            Direction::Store => "store",
            Direction::Atomic => "atomic",
        };
        let next_row = Variables::from(Variable::global_id(1)) | Variable::local_id(1);
        let is_crosswise = || {
            offset.and_then(|offset| offset.slope(next_row)?.as_constant()) == Some(bytes.into())
        };
        let across = match by_neighbour {
            _ if is_local => "local",
            Count::UniformBytes => "uniform",
            Count::CoalescedBytes => "coalesced",
            Count::StridedBytes if is_crosswise() => "crosswise",
            Count::StridedBytes => "strided",
            _ => "indirect",
        };
        let moves = depth > 0 && offset.is_some_and(|it| it.depends_on(Variable::counter(depth)));
        let along = match pattern {
            _ if !moves => "fixed",
            Pattern::Shared | Pattern::Contiguous | Pattern::Rows => "near",
            _ => "far",
        };
        let width = match bytes {
            ..=4 => "word",
            5..=8 => "double",
            _ => "vector",
        };
        self.add(
            control,
            [[verb, across, along], ["index", index_type(body, pointer), ""], [width, "", ""]],
        );
    }

    pub(super) fn finish(self, dimensions: u8, has_restrict: bool) -> Vec<String> {
        let aliasing = if has_restrict { "restrict" } else { "aliased" };
        let joined = |parts: &[&str], mark| {
            Vec::from_iter(parts.iter().copied().filter(|part| !part.is_empty())).join(mark)
        };
        let spelled = |line: &Line| {
            joined(&line.map(|parts| joined(&parts, ".")).each_ref().map(String::as_str), " ")
        };
        let kernel = format!("{aliasing} dimensions.{}", dimensions.max(1));
        [kernel].into_iter().chain(self.lines.iter().map(spelled)).collect()
    }
}

/// A 32-bit index may wrap around, so that a vectoriser cannot be sure of its stride.
fn index_type(body: &Body, mut pointer: NodeId) -> &'static str {
    loop {
        match (body.nodes[pointer].op, body.inputs(pointer)) {
            (Op::Offset(_), &[base, index]) => match body.nodes[index].op {
                Op::Constant(_) => pointer = base,
                Op::ZeroExtend(_) => return "unsigned",
                Op::Copy(Cast::SameValue) => return "signed",
                _ => return "wide",
            },
            (Op::Copy(_), &[base]) => pointer = base,
            _ => return "none",
        }
    }
}
