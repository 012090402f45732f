//! From counts to time: fits the GPU's formula to `gpuflopbench.csv`, and scores it on programs that
//! were left out. Prints a row of docs/accuracy.md.

use devmap_files::{Record, Result, Table};
use devmap_machine::{Kind, Processor, Sheet};
use devmap_trainer::timing::{DeviceScores, Timed, fit_device};
use devmap_work::{BufferBytes, Count, Counts, Demand, Pattern, Stream};
use std::collections::BTreeMap;
use std::path::PathBuf;

const FOLDS: usize = 10;

struct ProfiledLaunch {
    fold: usize,
    kernel: String,
    demand: Demand,
    seconds: f64,
}

fn main() -> Result<()> {
    let Some(data) = std::env::var_os("DEVMAP_DATA").map(PathBuf::from) else {
        println!("skipped: published_counts (DEVMAP_DATA is not set)");
        return Ok(());
    };
    let launches =
        read(&Table::read(&data.join("timings/gpuflopbench.csv"), &["program", "kernel_ns"])?)?;
    let sheet = Sheet {
        compute_units: Some(68.0),
        clock_mhz: Some(1710.0),
        fp32_gflops: 29_770.0,
        fp64_gflops: Some(465.0),
        memory_gbs: 760.0,
        // The table's bytes have missed every cache already.
        cache_mib: Some(1e-6),
        ..Sheet::default()
    };
    let start = sheet.processor(Kind::Gpu);
    let mut rows_of = BTreeMap::<&str, f64>::new();
    launches.iter().for_each(|launch| *rows_of.entry(&launch.kernel).or_default() += 1.0);
    let fit = |fold| {
        let kept = launches.iter().filter(|launch| launch.fold != fold);
        let timed = kept.map(|it| Timed {
            demand: &it.demand,
            seconds: it.seconds,
            weight: rows_of[&*it.kernel].sqrt().recip(),
        });
        fit_device(&start, &timed.collect::<Vec<_>>())
    };
    let fitted: Vec<Processor> = (0..FOLDS).map(fit).collect();
    for (name, devices) in [
        ("From the data sheet", vec![start.clone(); FOLDS]),
        ("Fitted to the other programs", fitted),
    ] {
        let time = |it: &ProfiledLaunch| {
            devices[it.fold].latency + devices[it.fold].execute(&it.demand).seconds
        };
        let scores =
            DeviceScores::new(launches.iter().map(|launch| (time(launch), launch.seconds)));
        println!(
            "| {name} | {:.2} | {:.1}% |",
            scores.median_factor,
            100.0 * scores.within_factor_2
        );
    }
    Ok(())
}

/// Programs are dealt to the folds in turn.
fn read(table: &Table) -> Result<Vec<ProfiledLaunch>> {
    let mut programs = BTreeMap::new();
    let launch = |record: Record| {
        let text = |name| record.required(table.column(name)?);
        let number = |name: &str| record.number(table.column(name)?);
        let volume = |prefix| {
            ["x", "y", "z"]
                .iter()
                .map(|axis| number(&format!("{prefix}_{axis}")))
                .product::<Result<f64>>()
        };
        let (group, bytes) = (volume("block")?, number("dram_bytes")?);
        let mut counts = Counts::default();
        counts[Count::WorkItems] = volume("grid")? * group;
        for (count, name) in [
            (Count::SingleFlops, "fp32_flops"),
            (Count::DoubleFlops, "fp64_flops"),
            (Count::IntegerOps, "int_ops"),
        ] {
            counts[count] = number(name)?;
        }
        // The table does not tell how work is shared out, so it is taken to be even.
        counts[Count::Operations] = (counts[Count::SingleFlops] + counts[Count::DoubleFlops]) / 2.0
            + counts[Count::IntegerOps]
            + bytes / 4.0;
        counts[Count::LongestPath] = counts[Count::Operations] / counts[Count::WorkItems];
        counts[Count::LongestPathLoads] = bytes / 4.0 / counts[Count::WorkItems];
        let next = programs.len();
        Ok(ProfiledLaunch {
            fold: *programs.entry(text("program")?.to_owned()).or_insert(next) % FOLDS,
            kernel: format!("{}:{}", text("program")?, text("kernel")?),
            demand: Demand {
                counts,
                group_size: group,
                buffers: vec![BufferBytes { read: bytes, written: 0.0, whole: 0.0 }],
                streams: vec![Stream {
                    pattern: Pattern::Contiguous,
                    accesses: bytes / 4.0,
                    bytes_reached: bytes,
                }],
                local_bytes: 0.0,
                is_exact: true,
            },
            seconds: number("kernel_ns")? / 1e9,
        })
    };
    table.records().map(launch).collect()
}
