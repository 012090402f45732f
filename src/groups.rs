//! The work-groups that a launch could have.

use crate::trial::given_bytes;
use devmap_ir::{Kernel, ReachQuestion};
use devmap_judge::Timing;
use devmap_machine::Prediction;
use devmap_work::{IdSpan, Launch, Sizes};

/// Where a GPU's description gives no limit, this is every vendor's greatest.
const USUAL_LIMIT: u64 = 1024;

/// Predicts the launch with each work-group that the kernel and the GPU accept.
pub fn with_each_group(kernel: Kernel, timing: &Timing) -> Vec<Prediction> {
    let (formula, global) = (timing.predictor.formula(), timing.prediction.work.global.get());
    let limit =
        timing.predictor.machine().devices.gpu.limits.work_group_size.unwrap_or(USUAL_LIMIT);
    // CUDA's hosts round a launch up to whole blocks, which are usually powers of two.
    let sides = |at: usize| {
        let may_round = formula.allows_partial_groups && formula.id_spans()[at] == IdSpan::Launch;
        (1..=limit.min(global[at])).filter(move |&side| {
            global[at].is_multiple_of(side) || may_round && side.is_power_of_two()
        })
    };
    let shapes =
        sides(2).flat_map(|z| sides(1).flat_map(move |y| sides(0).map(move |x| [x, y, z])));
    let groups = shapes.filter_map(Sizes::new).filter(|local| local.product() <= limit);
    let predict = |local| {
        let launch = Launch { local: Some(local), wgsize: None, ..timing.launch.clone() };
        timing.predictor.predict(&launch).ok().filter(|it| it.obstacles.gpu.is_none())
    };
    let all = groups.filter_map(predict).collect();
    if formula.declared_local_bytes > 0 { suiting_local_arrays(kernel, timing, all) } else { all }
}

/// A tile is written for one shape of work-group. A larger overruns it, and a smaller reads what
/// nothing wrote. Bounds may be too wide, so each test counts only where some group passes it.
fn suiting_local_arrays(kernel: Kernel, timing: &Timing, all: Vec<Prediction>) -> Vec<Prediction> {
    let (given, offset) = (given_bytes(kernel, timing), timing.launch.offset.unwrap_or_default().0);
    let examined = |it: Prediction| {
        let (global, local) = (it.work.global.get(), it.work.local.get());
        let global = [0, 1, 2].map(|at| global[at].next_multiple_of(local[at]));
        let mut found = ReachQuestion { global, local, offset, ..ReachQuestion::default() };
        kernel.reach(&mut found, &given);
        (it, found)
    };
    let mut all = Vec::from_iter(all.into_iter().map(examined));
    if all.iter().any(|it| !it.1.overruns_local_array) {
        all.retain(|it| !it.1.overruns_local_array);
    }
    // Tiny groups can pass the second test just because their loops fold.
    let largest = all.iter().map(|it| it.0.work.local.product()).max();
    let is_largest = |it: &Prediction| Some(it.work.local.product()) == largest;
    if all.iter().any(|it| is_largest(&it.0) && !it.1.reads_other_local_extent) {
        all.retain(|it| !it.1.reads_other_local_extent);
    }
    all.into_iter().map(|it| it.0).collect()
}
