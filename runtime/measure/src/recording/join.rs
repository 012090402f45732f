//! Pairs the CPU's work with the GPU's, and picks the pairs that become rows.

use super::compile::Module;
use super::left_out::{LeftOut, Omissions, Reason};
use super::measure::MeasuredLaunch;
use super::row::LaunchRow;
use super::work::{Compile, ReadValues, Work, gather};
use super::{Notice, Side};
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::rc::Rc;

/// The most rows that one recording adds for a kernel at one `transfer` and `wgsize`. The value is
/// tuned by judgement.
const MAX_ROWS_PER_SIZE: usize = 16;
/// The most rows that one recording adds for a kernel at all sizes. The value is tuned by
/// judgement.
const MAX_ROWS_PER_KERNEL: usize = 256;

pub struct Joined {
    pub rows: Vec<LaunchRow>,
    /// The modules that the rows name.
    pub modules: Vec<Rc<Module>>,
    pub left_out: Vec<LeftOut>,
    pub notices: Vec<Notice>,
}

type Pair<'a> = [&'a Work; 2];

/// `runs` has the launches of each device and round.
pub fn join(
    runs: [Vec<Vec<MeasuredLaunch>>; 2],
    program: &str,
    compile: &mut Compile,
    read: &mut ReadValues,
) -> Joined {
    let mut omissions = Omissions::default();
    let [cpu, gpu] = runs;
    let works = [(Side::Cpu, cpu), (Side::Gpu, gpu)]
        .map(|(side, rounds)| gather(side, rounds, compile, read, &mut omissions));

    let mut single = works.each_ref().map(Vec::from_iter);
    let mut pairs = pair_by(&mut single, |work| (&work.module.name, &work.shape), |_| true);
    // The devices' macros make two modules of one source.
    pairs.extend(pair_by(&mut single, |work| (&work.origin, &work.shape), |_| true));
    // The program tunes its sizes or its source to the device.
    pairs.extend(pair_by(&mut single, |work| (&work.shape.kernel, work.first), is_one_problem));
    for (side, works) in Side::BOTH.into_iter().zip(single) {
        for Work { shape, .. } in works {
            omissions.add(&shape.kernel, shape.transfer, shape.range, Reason::OnlyOn(side));
        }
    }

    let (pairs, notices) = sample(pairs);
    let modules = pairs.iter().flatten().map(|work| (&work.module.name, Rc::clone(&work.module)));
    let row = |[cpu, gpu]: &Pair| LaunchRow {
        kernel: cpu.shape.kernel.to_string(),
        program: program.to_owned(),
        cpu: cpu.summary(),
        gpu: gpu.summary(),
    };
    Joined {
        rows: pairs.iter().map(row).collect(),
        modules: BTreeMap::from_iter(modules).into_values().collect(),
        left_out: omissions.into_list(),
        notices,
    }
}

/// Takes the works with equal keys out of `single`.
fn pair_by<'a, Key: Hash + Eq>(
    [cpu, gpu]: &mut [Vec<&'a Work>; 2],
    key: impl Fn(&'a Work) -> Key,
    fits: impl Fn(Pair) -> bool,
) -> Vec<Pair<'a>> {
    let positions: HashMap<Key, usize> = gpu.iter().map(|work| key(work)).zip(0..).collect();
    let mut free: Vec<_> = gpu.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    cpu.retain(|&work| {
        let position = positions.get(&key(work));
        let partner = position.and_then(|&at| free[at].take_if(|other| fits([work, other])));
        pairs.extend(partner.map(|partner| [work, partner]));
        partner.is_none()
    });
    gpu.extend(free.into_iter().flatten());
    pairs
}

/// Scratch space may differ by device, but the times of a larger problem say nothing of a smaller.
/// The margin of a tenth is tuned by judgement.
fn is_one_problem([cpu, gpu]: Pair) -> bool {
    let is_close = |one: u64, other: u64| one.abs_diff(other) <= one.max(other) / 10;
    is_close(cpu.shape.transfer, gpu.shape.transfer)
        && is_close(cpu.working_set_bytes, gpu.working_set_bytes)
}

/// Sorts the pairs by kernel, size and first launch, and keeps them within the limits.
fn sample(mut pairs: Vec<Pair>) -> (Vec<Pair>, Vec<Notice>) {
    let size = |[cpu, _]: &Pair| (cpu.shape.transfer, cpu.shape.range.work_group_size());
    pairs.sort_by_key(|pair| (&pair[0].shape.kernel, size(pair), pair[0].first));
    let (mut kept, mut notices) = (Vec::new(), Vec::new());
    for all in pairs.chunk_by(|one, other| one[0].shape.kernel == other[0].shape.kernel) {
        let sizes = all.chunk_by(|one, other| size(one) == size(other));
        let rows: Vec<_> = sizes.flat_map(|pairs| evenly(pairs, MAX_ROWS_PER_SIZE)).collect();
        let rows = evenly(&rows, MAX_ROWS_PER_KERNEL);
        if rows.len() < all.len() {
            let kernel = all[0][0].shape.kernel.to_string();
            notices.push(Notice::Sampled { kernel, rows: rows.len(), of: all.len() });
        }
        kept.extend(rows);
    }
    (kept, notices)
}

/// Picks at most `limit` items at equal steps, with the first and the last.
fn evenly<T: Copy>(items: &[T], limit: usize) -> Vec<T> {
    match items.len() <= limit {
        true => items.to_vec(),
        false => (0..limit).map(|at| items[at * (items.len() - 1) / (limit - 1)]).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Range;
    use crate::recording::measure::Place;
    use crate::recording::protocol::{Argument, Origin, Unit};
    use crate::recording::times::Times;

    const IR: &str = "define spir_kernel void @k(i32 %0, float %1) !kernel_arg_base_type !0 {\n\
                      !0 = !{!\"int\", !\"float\"}";

    fn value(bits: u64) -> Argument {
        Argument::Value((bits as u32).to_ne_bytes().into())
    }

    /// Makes a launch of 1 ms on a working set whose transfers took 10.
    fn launch(items: u64, integer: u64) -> MeasuredLaunch {
        MeasuredLaunch {
            kernel: "k".into(),
            origin: Rc::new(Origin::Source(vec![Unit::default()])),
            range: Range { global: [items, 2, 1], local: Some([4, 2, 1]) },
            arguments: [value(integer), value(0)].into(),
            offset: [0; 3],
            place: Place::default(),
            times: Times::of(1_000_000),
            cold: Times::default(),
            transfer: 640,
            transfer_nanoseconds: 1e7,
            working_set_bytes: 640,
        }
    }

    fn run(launches: impl IntoIterator<Item = MeasuredLaunch>) -> Vec<MeasuredLaunch> {
        let placed =
            |(launch, ordinal)| MeasuredLaunch { place: Place { process: 0, ordinal }, ..launch };
        launches.into_iter().zip(0..).map(placed).collect()
    }

    fn join_with(runs: [Vec<Vec<MeasuredLaunch>>; 2], irs: [&str; 2]) -> Joined {
        join(
            runs,
            "p",
            &mut |side, _| Ok(Rc::new(Module::new(irs[side as usize].into(), vec![]))),
            &mut |_| Default::default(),
        )
    }

    fn join_one(cpu: Vec<MeasuredLaunch>, gpu: Vec<MeasuredLaunch>) -> Joined {
        join_with([vec![cpu], vec![gpu]], [IR; 2])
    }

    fn sizes(joined: &Joined) -> Vec<[u64; 2]> {
        joined.rows.iter().map(|row| [row.cpu.range.global[0], row.gpu.range.global[0]]).collect()
    }

    #[test]
    fn times_are_medians_over_the_rounds_and_the_spread_is_over_all_launches() {
        let timed = |ms: u64| MeasuredLaunch { times: Times::of(ms * 1_000_000), ..launch(8, 0) };
        let cpu = [[890, 910], [4, 6], [7, 7]].map(|times| run(times.map(timed)));
        let gpu = [1, 3, 2].map(|time| run([timed(time)]));
        let [row] = &join_with([cpu.into(), gpu.into()], [IR; 2]).rows[..] else { panic!() };
        assert_eq!((row.cpu.kernel_time, row.cpu.runtime, row.cpu.launches), (7.0, 17.0, 2));
        assert_eq!((row.gpu.kernel_time, row.gpu.runtime, row.gpu.launches), (2.0, 12.0, 1));
        assert_eq!(row.gpu.spread, Some(0.5));
    }

    #[test]
    fn the_first_launch_by_the_hosts_clock_counts_only_where_it_is_alone() {
        let once = |ms: u64| {
            let (cold, times) = (Times::of(ms * 1_000_000), Times::default());
            MeasuredLaunch { cold, times, ..launch(8, 0) }
        };
        let joined = join_one(run([90].map(once)), run([90, 2, 4].map(once)));
        let LaunchRow { cpu, gpu, .. } = &joined.rows[0];
        assert_eq!((cpu.kernel_time, cpu.runtime, cpu.launches), (90.0, 100.0, 1));
        assert_eq!((gpu.kernel_time, gpu.runtime, gpu.launches), (3.0, 13.0, 3));
    }

    #[test]
    fn sizes_and_integers_make_other_work_and_floats_do_not() {
        let other_float = [value(1), value(77)].into();
        let again = MeasuredLaunch { arguments: other_float, ..launch(8, 1) };
        let launches = run([launch(8, 1), launch(8, u32::MAX.into()), launch(16, 1), again]);
        let rows = join_one(launches.clone(), launches).rows;
        let found = rows.iter().map(|row| (row.cpu.arguments[0].1, row.cpu.launches));
        assert_eq!(Vec::from_iter(found), [(1, 2), (-1, 1), (1, 1)]);
    }

    #[test]
    fn equal_launches_pair_in_any_order_though_the_ir_differs() {
        let (cpu, gpu) = (run([launch(8, 0), launch(16, 0)]), run([launch(16, 0), launch(8, 0)]));
        let joined = join_with([vec![cpu], vec![gpu]], [IR, &format!("{IR}\n; other")]);
        assert_eq!((sizes(&joined), joined.modules.len()), (vec![[8, 8], [16, 16]], 2));
    }

    #[test]
    fn unequal_launches_pair_by_their_place_if_the_data_is_alike() {
        let larger = |transfer, working_set_bytes, items| MeasuredLaunch {
            transfer,
            working_set_bytes,
            ..launch(items, 0)
        };
        let cpu = run([8, 12, 16].map(|items| launch(items, 0)));
        let gpu = run([larger(700, 700, 80), larger(1280, 640, 120), larger(640, 1280, 160)]);
        let joined = join_one(cpu, gpu);
        assert_eq!((sizes(&joined), joined.left_out.len()), (vec![[8, 80]], 2));

        let run_of = |sizes: [u64; 2]| run(sizes.map(|items| launch(items, 0)));
        assert_eq!(sizes(&join_one(run_of([8, 16]), run_of([16, 32]))), [[16, 16]]);
    }

    #[test]
    fn many_different_launches_are_sampled_evenly() {
        let indexed = run((0..=1500).map(|index| launch(8, index)));
        let joined = join_one(indexed.clone(), indexed);
        let indices = joined.rows.iter().map(|row| row.cpu.arguments[0].1);
        assert_eq!(Vec::from_iter(indices), Vec::from_iter((0..=1500).step_by(100)));
        assert_eq!(joined.notices, [Notice::Sampled { kernel: "k".into(), rows: 16, of: 1501 }]);

        let growing = run((0..1000).map(|transfer| MeasuredLaunch { transfer, ..launch(8, 0) }));
        let rows = join_one(growing.clone(), growing).rows;
        assert_eq!((rows.len(), rows[255].cpu.transfer), (256, 999));
    }

    #[test]
    fn what_has_no_partner_is_reported() {
        let untimed = MeasuredLaunch { times: Times::default(), ..launch(16, 0) };
        let runs = [vec![run([launch(8, 0), launch(16, 0)])], vec![run([launch(8, 0), untimed])]];
        let joined = join_with(runs.clone(), [IR; 2]);
        assert_eq!(sizes(&joined), [[8, 8]]);
        assert_eq!(joined.left_out[0].reason, Reason::Untimed(Side::Gpu));
        assert_eq!(
            joined.left_out[1].to_string(),
            "k: launched on the CPU only, with 32 work-items, wgsize 8, transfer 640 B"
        );
        let joined = join_with(runs, ["declare void @k()"; 2]);
        assert!(joined.rows.is_empty() && joined.left_out[0].reason == Reason::NotInSource);
    }
}
