//! The catalogue's devices on whole kernels. "Published" times are others' for kernels of the same
//! kind, so each may be missed by a factor of 1.4.

use crate::support::launch;
use devmap::Frontend;
use devmap_ir::Purpose;
use devmap_machine::catalogue::{Entry, entries};
use devmap_machine::{Correction, Kind, Machine, Prediction, Predictor, diagnose};
use devmap_model::PerDevice;
use devmap_work::{Count, Formula, Launch};
use std::sync::Arc;

type Kernels = Vec<(String, Arc<Formula>)>;

fn kernels(file: &str, flags: &[&str]) -> Kernels {
    let frontend =
        Frontend { flags: flags.iter().map(Into::into).collect(), ..Frontend::default() }
            .with_source_names();
    let path = format!("{}/tests/work/gpu/{file}.cl", env!("CARGO_MANIFEST_DIR"));
    let all = frontend.with_module(path.as_ref(), |loaded| {
        devmap_judge::formulas(loaded.module(), loaded.module().kernels(), Purpose::Storage)
    });
    all.unwrap().into_iter().map(|it| (it.name.clone(), it.formula().unwrap().clone())).collect()
}

fn resident(at: &str) -> Launch {
    Launch { resident: Some(true), ..launch(at) }
}

fn predictor(gpu: &str, formula: &Arc<Formula>) -> Predictor {
    Predictor::new(Machine::named(&format!("ryzen-7-3700x+{gpu}")).unwrap().into(), formula.clone())
}

/// The milliseconds of each kernel in a file, on a GPU.
fn times(file: &str, gpu: &str, at: &str) -> Vec<f64> {
    let of = |(_, formula): &(_, _)| predictor(gpu, formula).predict(&resident(at)).unwrap();
    kernels(file, &[]).iter().map(|it| of(it).seconds.gpu.kernel * 1e3).collect()
}

#[track_caller]
fn assert_near(predicted: &[f64], published: &[f64]) {
    let is_near = |(own, other): (&f64, &f64)| (own / other).ln().abs() < 1.4f64.ln();
    assert!(predicted.iter().zip(published).all(is_near), "{predicted:?} for {published:?}");
}

#[test]
fn published_times_are_met() {
    assert_near(
        &times("transpose", "gtx-1060", "1024x256/32x8 n=1024"),
        &[0.057, 0.154, 0.074, 0.055],
    );
    assert_near(&times("occupancy", "tesla-v100", "268435456/64 use=0"), &[17.5]);
    assert_near(&times("small-table", "a10g", "8388608/256"), &[0.32]);
    let queued = Launch { launch_count: Some(1000), ..resident("4096/256 n=4096") };
    let stream = predictor("a100", &kernels("stream", &[])[0].1).predict(&queued).unwrap();
    assert_near(&[stream.seconds.gpu.total], &[2.7e-3]);
}

#[test]
fn kernels_rank_as_on_a_real_gpu() {
    let [all_lanes, one_lane] = times("leader", "rtx-2080", "16777216/32")[..] else { panic!() };
    assert_near(&[one_lane], &[all_lanes]);
    let [rows, columns] = ["256x1", "1x256"]
        .map(|local| times("copy2d", "rtx-2080", &format!("8192x8192/{local} n=8192"))[0]);
    assert!(columns > 2.0 * rows, "{columns} and {rows}");
    let [naive, crosswise, tiled] = times("products", "rtx-2080", "4096x4096/16x16 n=4096")[..]
    else {
        panic!()
    };
    assert!(tiled < 0.9 * naive && naive < crosswise / 3.0, "{tiled}, {naive} and {crosswise}");
    let atomics = times("atomics", "a100", "500000000/256");
    assert!(atomics[1] > 2.0 * atomics[2], "{atomics:?}");
    let maths = times("double-math", "rtx-2080", "1048576/256");
    assert!(
        maths[1] > 5.0 * maths[0] && maths[3] > 10.0 * maths[2] && maths[1] > maths[4],
        "{maths:?}"
    );
    assert!(times("sweep", "rtx-2080", "65536/256 n=1073741824 passes=100")[0] > 959.0);
}

#[test]
fn a_chain_runs_at_one_cores_pace_also_through_memory() {
    let of = |(_, formula): &(_, _)| {
        predictor("rtx-2080", formula).predict(&resident("1 n=10000000")).unwrap()
    };
    let all =
        Vec::from_iter(kernels("serial-chain", &[]).iter().map(|it| of(it).seconds.cpu.kernel));
    assert_near(&all[..2], &[0.133, 0.133]);
    assert!(all[2] < all[0] / 5.0, "{all:?}");
}

fn on_alone(entry: &Entry) -> Arc<Machine> {
    let devices = PerDevice::both(entry.sheet.processor(entry.kind));
    Machine::new(entry.sheet.name.clone(), devices, Some(Correction::shipped())).into()
}

/// Writes a launch of this size.
type AtSize = fn(u64) -> String;

/// Kernels of every kind, each with its launch at a size.
fn samples() -> Vec<(String, Arc<Formula>, AtSize)> {
    let files: [(&str, AtSize); 8] = [
        ("stream", |n| format!("{0}/64 n={0}", n * n)),
        ("leader", |n| format!("{}/64", n * n)),
        ("atomics", |n| format!("{}/64", n * n)),
        ("double-math", |n| format!("{}/64", n * n)),
        ("sweep", |n| format!("4096/64 n={} passes=10", n * n)),
        ("copy2d", |n| format!("{n}x{n}/8x8 n={n}")),
        ("products", |n| format!("{n}x{n}/16x16 n={n}")),
        ("transpose", |n| format!("{n}x{}/32x8 n={n}", n / 4)),
    ];
    let of_file =
        |(file, at)| kernels(file, &[]).into_iter().map(move |(name, formula)| (name, formula, at));
    files.into_iter().flat_map(of_file).collect()
}

#[test]
fn no_device_beats_its_peaks_and_more_work_never_takes_less_time() {
    let samples = samples();
    for entry in entries() {
        let (machine, peaks) = (on_alone(&entry), entry.peaks);
        for (name, formula, at) in &samples {
            let (predictor, mut before) = (Predictor::new(machine.clone(), formula.clone()), 0.0);
            for size in (5..15).map(|power| 1 << power) {
                let Prediction { seconds, work, .. } =
                    predictor.predict(&resident(&at(size))).unwrap();
                let (time, demand, what) =
                    (seconds.gpu, work.demand, (&entry.sheet.name, name, size));
                assert!(
                    time.kernel >= before * 0.999
                        && time.low <= time.total
                        && time.total <= time.high,
                    "{what:?}"
                );
                let is_uncached = demand.footprint() > 8.0 * machine.devices.gpu.far_cache;
                let bytes = if is_uncached && demand.is_exact { demand.footprint() } else { 0.0 };
                for (amount, peak) in [
                    (demand.counts[Count::SingleFlops], Some(peaks.fp32_gflops)),
                    (demand.counts[Count::DoubleFlops], peaks.fp64_gflops),
                    (bytes, Some(peaks.memory_gbs)),
                ] {
                    assert!(peak.is_none_or(|peak| amount / time.kernel <= peak * 1e9), "{what:?}");
                }
                before = time.kernel;
            }
        }
    }
}

#[test]
fn every_device_comes_near_its_peaks_and_no_gpu_wins_a_tiny_launch() {
    let (stream, dense) = (&kernels("stream", &[])[0].1, &kernels("leader", &[])[0].1);
    let (mut slowest_cpu, mut fastest_gpu) = (0.0f64, f64::MAX);
    for entry in entries() {
        let seconds = |formula: &Arc<Formula>, at| {
            Predictor::new(on_alone(&entry), formula.clone())
                .predict(&resident(at))
                .unwrap()
                .seconds
                .gpu
        };
        let items = f64::from(1 << 30);
        let bandwidth = 16.0 * items / seconds(stream, "1073741824/256 n=1073741824").kernel / 1e9;
        let arithmetic = 2000.0 * items / seconds(dense, "1073741824/256").kernel / 1e9;
        let shares = [bandwidth / entry.peaks.memory_gbs, arithmetic / entry.peaks.fp32_gflops];
        let tiny = seconds(stream, "64/64 n=64").total;
        match entry.kind {
            Kind::Cpu => slowest_cpu = slowest_cpu.max(tiny),
            Kind::Gpu => fastest_gpu = fastest_gpu.min(tiny),
        }
        // A CPU's lanes wait for the chain in `leader`, and its few cores cannot draw all of a GPU's memory.
        let least = if entry.kind == Kind::Cpu { [0.15, 0.01] } else { [0.4, 0.4] };
        assert!(shares[0] > least[0] && shares[1] > least[1], "{}: {shares:?}", entry.sheet.name);
    }
    assert!(fastest_gpu > 2.0 * slowest_cpu, "{fastest_gpu} and {slowest_cpu}");
}

#[test]
fn a_diagnosis_names_each_cause() {
    for (file, flags, kernel, at, words) in [
        ("copy2d", &[][..], 0, "8192x8192/1x256 n=8192", "the stride is `n` in dimension 1"),
        ("occupancy", &[], 0, "268435456/64 use=0", "occupancy 6%, limited by local memory"),
        ("atomics", &[], 1, "16777216/256", "the atomic on `sums` is contended"),
        ("double-math", &[], 1, "1048576/256", "double precision"),
        ("leader", &[], 1, "1048576/32", "only 1 of a warp's 32 lanes"),
        ("leader", &[], 0, "1048576/8", "leaves 75% of its warps' lanes idle"),
        ("leader", &[], 0, "2048/1024", "too few work-groups: 2 for 46 multiprocessors"),
        ("private-sort", &["-DW=7"], 0, "1920x1080/128x1 w=1920", "a private array lies in memory"),
    ] {
        let (predictor, launch) =
            (predictor("rtx-2080", &kernels(file, flags)[kernel].1), resident(at));
        let prediction = predictor.predict(&launch).unwrap();
        let findings = diagnose(&predictor, &launch, &prediction).gpu;
        let found = findings.iter().find(|it| it.cause.contains(words));
        let without = found.and_then(|it| it.seconds_without);
        assert!(
            without.is_some_and(|it| it < prediction.seconds.gpu.kernel),
            "{file}: {findings:#?}"
        );
    }
}
