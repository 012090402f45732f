//! Gives every argument of a launch a value or a buffer, within which the kernel provably stays.
//!
//! Where data chooses an address, the user gives that buffer's size, and the integers in all buffers
//! are kept small enough for it.

use anyhow::{Result, bail, ensure};
use devmap_files::{printable, show_size};
use devmap_ir::{Element, Kernel, ParameterKind, Reach, ReachQuestion};
use devmap_judge::Timing;
use devmap_measure::Range;
use devmap_measure::device::Dispatch;
use devmap_measure::timing::{BufferPlan, Fill, Input};
use devmap_work::{ANY_SIZE, Construct, Formula, Launch, PartPlace, Scalar, ScalarType};

// These limits are tuned by judgement.
/// A wider bound most likely comes from an index that may wrap around, unless the formula agrees.
const PLAUSIBLE_BYTES: i64 = 1 << 31;
/// A buffer that data indexes is made without asking if any data would stay within this.
const SMALL_TABLE_BYTES: i64 = 1 << 20;
/// Integers that choose no address lie below this. Their mean is the trips that formulas assume.
const USUAL_INTEGERS: u64 = 2 * devmap_work::DEFAULT_TRIPS;
/// A value behind a pointer lies within this many bytes.
const MAX_START_BYTES: u64 = 1 << 20;

pub struct Prepared {
    pub dispatch: Dispatch,
    pub inputs: Vec<Input>,
}

/// CUDA needs `whole_groups`. The device has `memory_bytes` of memory.
pub fn prepare(
    kernel: Kernel,
    timing: &Timing,
    whole_groups: bool,
    memory_bytes: u64,
) -> Result<Prepared> {
    let (formula, launch, work) =
        (&**timing.predictor.formula(), &timing.launch, &timing.prediction.work);
    let parameters = kernel.parameters();
    let name = |at: usize| printable(&formula.arguments[at].name);
    if let Some(at) = parameters.iter().position(|it| it.0 == ParameterKind::Other) {
        bail!("devmap cannot make '{}', which is no buffer and no value", name(at));
    }
    let given = given_bytes(kernel, timing);
    let (mut global, local) = (work.global.get(), work.local.get());
    if whole_groups {
        global = [0, 1, 2].map(|at| global[at].next_multiple_of(local[at]));
    }
    let offset = launch.offset.unwrap_or_default().0;
    let mut question = ReachQuestion { global, local, offset, ..ReachQuestion::default() };
    let with_any_data = kernel.reach(&mut question, &given);
    let reach_below =
        |integers_below| kernel.reach(&mut ReachQuestion { integers_below, ..question }, &given);
    ensure!(
        !question.reaches_other_memory,
        "it follows pointers that are not its arguments, which devmap cannot make"
    );
    ensure!(
        !question.has_dynamic_shared_memory || launch.shared_bytes.is_some(),
        "the size of its dynamic shared memory is unknown; give --shared-bytes"
    );

    let size_given = |at: usize| {
        let size = launch.argument(&formula.arguments[at])?.to_f64();
        (size < ANY_SIZE as f64).then_some(size as i64)
    };
    let plausible = PLAUSIBLE_BYTES.max((2.0 * work.demand.footprint()) as i64);
    let is_within =
        |reach: &Reach, bytes| !reach.is_unbounded && reach.end.saturating_sub(reach.first) < bytes;
    let with_zeros = reach_below(1);
    let is_open = |&at: &usize| {
        let is_by_data = with_any_data[at] != with_zeros[at];
        !is_within(&with_any_data[at], if is_by_data { SMALL_TABLE_BYTES } else { plausible })
    };
    let open = Vec::from_iter((0..parameters.len()).filter(is_open));
    let unknown = open.iter().filter(|&&at| size_given(at).is_none());
    let asked = Vec::from_iter(unknown.map(|&at| format!("--arg {}=BYTES", name(at))));
    ensure!(
        asked.is_empty(),
        "its code does not tell how large its buffers must be; give {}",
        asked.join(" ")
    );

    let fits = |reaches: &[Reach]| {
        open.iter().all(|&at| {
            is_within(&reaches[at], plausible) && Some(reaches[at].end) <= size_given(at)
        })
    };
    let bounds = Vec::from_iter((0..31).map(|power| 1 << power));
    let below = match open.is_empty() {
        true => USUAL_INTEGERS,
        false => bounds[bounds.partition_point(|&it| fits(&reach_below(it))).saturating_sub(1)],
    };
    let reaches = reach_below(below);
    // Neighbouring integers are then often the two ends of a loop, as in a sparse matrix.
    let rise = timing.assumptions().any(|it| it.construct == Construct::Loop);

    let input = |(at, (start, reach)): (usize, (Vec<u8>, Reach))| {
        let (first, end) =
            if is_within(&reach, plausible) { (reach.first, reach.end) } else { (0, 0) };
        let bytes = (end.max(size_given(at).unwrap_or(0)) as usize).max(start.len()).max(1);
        match parameters[at].0 {
            ParameterKind::Local => Input::Local(bytes),
            ParameterKind::Buffer if size_given(at) == Some(0) => {
                Input::Value(vec![0; size_of::<usize>()])
            }
            ParameterKind::Buffer => Input::Buffer(BufferPlan {
                name: name(at),
                bytes,
                bytes_before: first.unsigned_abs() as usize,
                fill: match reach.element {
                    Element::Float => Fill::Floats(reach.element_bytes),
                    Element::Integer => Fill::Integers { bytes: reach.element_bytes, below, rise },
                    Element::None | Element::Mixed => Fill::Zeros,
                },
                start,
                is_written: reach.is_written,
            }),
            _ => Input::Value(start),
        }
    };
    let inputs = Vec::from_iter(given.iter().cloned().zip(reaches).enumerate().map(input));
    let size = |input: &Input| {
        if let Input::Buffer(it) = input { (it.bytes + it.bytes_before) as u64 } else { 0 }
    };
    let total = inputs.iter().map(size).fold(0, u64::saturating_add);
    ensure!(
        total <= memory_bytes,
        "its buffers take {}, and the device has {}",
        show_size(total),
        show_size(memory_bytes)
    );
    // The bounds hold for this work-group, so a driver may choose only where that cannot matter.
    let is_fixed = whole_groups || question.reads_groups || timing.local().is_some();
    let range = Range { global, local: is_fixed.then_some(local) };
    let dispatch = Dispatch { range, offset, shared_bytes: launch.shared_bytes.unwrap_or(0) };
    Ok(Prepared { dispatch, inputs })
}

/// Gives what [`Kernel::reach`] takes of each argument.
pub(crate) fn given_bytes(kernel: Kernel, timing: &Timing) -> Vec<Vec<u8>> {
    let of =
        |(at, (kind, size))| bytes_of(timing.predictor.formula(), &timing.launch, at, kind, size);
    (0..).zip(kernel.parameters()).map(of).collect()
}

/// Gives a value's bytes, or those that a buffer must begin with. A number that the kernel reads
/// and the launch lacks is 1.
fn bytes_of(
    formula: &Formula,
    launch: &Launch,
    position: u32,
    kind: ParameterKind,
    size: u64,
) -> Vec<u8> {
    let mut bytes = vec![0; if kind == ParameterKind::Value { size as usize } else { 0 }];
    for argument in &formula.arguments {
        let (offset, ty) = match (&argument.part, argument.bits) {
            (None, Some(bits)) if argument.position == position => (0, ScalarType::Integer(bits)),
            (Some(part), _) if part.of == position => match (part.place, kind) {
                (PartPlace::Within(offset), ParameterKind::Value) if offset < size => {
                    (offset, part.ty)
                }
                (PartPlace::Behind(offset), ParameterKind::Buffer) if offset < MAX_START_BYTES => {
                    (offset, part.ty)
                }
                _ => continue,
            },
            _ => continue,
        };
        let value = launch.argument(argument).unwrap_or(Scalar::Whole(1));
        let encoded = match (ty, value) {
            (ScalarType::Float, _) => (value.to_f64() as f32).to_le_bytes().to_vec(),
            (ScalarType::Double, _) => value.to_f64().to_le_bytes().to_vec(),
            (ScalarType::Integer(bits), Scalar::Whole(whole)) => {
                whole.to_le_bytes()[..bits.div_ceil(8).into()].to_vec()
            }
            (ScalarType::Integer(_), Scalar::Real(_)) => continue,
        };
        let offset = offset as usize;
        bytes.resize(bytes.len().max(offset + encoded.len()), 0);
        bytes[offset..][..encoded.len()].copy_from_slice(&encoded);
    }
    bytes
}
