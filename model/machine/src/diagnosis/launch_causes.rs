//! Finds what slows a GPU's whole launch: its size, its work-group and its occupancy.

use super::{Case, Cause};
use crate::gpu::inspect::{Inspection, OccupancyLimit};
use crate::{Multiprocessor, Processor, Rate};
use devmap_files::show_size;

/// A lower occupancy than this is tried as a cause. It is a judgement.
const LOW_OCCUPANCY: f64 = 0.7;
/// This multiple of a limit never binds.
const AMPLE: f64 = 1024.0;

pub(super) fn find(case: &Case, unit: &Multiprocessor) -> Vec<Cause> {
    let (grid, busy) = (case.grid(), case.execution.seconds);
    let inspection = Inspection::new(unit, grid, case.demand.local_bytes);
    let busy_on = |unit| {
        Processor { multiprocessor: Some(unit), ..case.device.clone() }.execute(case.demand).seconds
    };
    let (items, groups) = (grid.local.iter().product::<f64>(), grid.groups.iter().product::<f64>());
    let (registers, spilled) = (grid.code.registers, inspection.spilled_registers());
    let roomy = Multiprocessor { registers: unit.registers * AMPLE, ..*unit };
    // Idle lanes and multiprocessors cannot help with the memory.
    let amounts = case.device.amounts(case.demand);
    let memory =
        [Rate::MemoryReads, Rate::MemoryWrites].map(|it| amounts[it] / case.device.rates[it]);
    let spread_over = |share: f64| (busy * share).max(memory[0] + memory[1]);

    let few_groups = case.if_worth(spread_over(groups / unit.count), || {
        format!("too few work-groups: {groups} for {} multiprocessors", unit.count)
    });
    let filled = items / (items / unit.warp).ceil() / unit.warp;
    let idle_lanes = case.if_worth(spread_over(filled), || {
        format!(
            "a work-group of {items} leaves {:.0}% of its warps' lanes idle",
            100.0 * (1.0 - filled)
        )
    });
    let unlimited = Multiprocessor { item_registers: unit.item_registers * AMPLE, ..roomy };
    let spills = (spilled > 0.0).then(|| {
        case.if_worth(busy_on(unlimited), || {
            format!("about {spilled:.0} of its {registers} registers spill to memory")
        })
    });
    let stranded = case.if_worth(case.busy_if(|code, _| code.stranded = 0), || {
        "the compiler sinks the unrolled sums under the guards of their stores, so their loads spill".into()
    });
    let (occupancy, limit) = inspection.occupancy();
    let relieved = match limit {
        OccupancyLimit::LocalMemory => Some((
            Multiprocessor { local_kib: unit.local_kib * AMPLE, shares_cache: false, ..*unit },
            format!("local memory, at {} a work-group", show_size(case.demand.local_bytes as u64)),
        )),
        OccupancyLimit::Registers => {
            Some((roomy, format!("registers, at about {registers} a work-item")))
        }
        OccupancyLimit::Groups => Some((
            Multiprocessor { groups: unit.warps, ..*unit },
            format!("its small work-group of {items}"),
        )),
        OccupancyLimit::Warps => None,
    };
    let low_occupancy = relieved.filter(|_| occupancy < LOW_OCCUPANCY && spilled == 0.0).and_then(
        |(unit, limit)| {
            case.if_worth(busy_on(unit), || {
                format!("occupancy {:.0}%, limited by {limit}", 100.0 * occupancy)
            })
        },
    );
    [few_groups, idle_lanes, spills.flatten(), stranded, low_occupancy]
        .into_iter()
        .flatten()
        .collect()
}
