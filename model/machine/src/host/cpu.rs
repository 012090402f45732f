//! This computer's CPU, from what Linux says of it.

use super::{Found, System, field, leading_number, listing, number, text};
use crate::{Kind, Sheet, catalogue};
use devmap_files::printable;
use std::io::{BufRead, BufReader};
use std::path::Path;

/// The peak GB/s for a thread, for two channels, and for a server's core. They are a judgement, from
/// the catalogue's CPUs.
const THREAD_GBS: f64 = 15.0;
const DESKTOP_GBS: f64 = 64.0;
const SERVER_CORE_GBS: f64 = 4.0;
/// Arm's servers state no clock. This is a usual one among those of the catalogue.
const USUAL_MHZ: f64 = 2600.0;

pub(super) fn describe(system: &System) -> Result<Found, String> {
    let cpus = system.path("sys/devices/system/cpu");
    let (info, threads) = first_processor(system).zip(count(&cpus.join("online"))).ok_or(
        "cannot read /proc/cpuinfo and /sys/devices/system/cpu; name this CPU from `devmap machines` instead of 'host'",
    )?;
    let topology = |name: &str| count(&cpus.join("cpu0/topology").join(name));
    let name = field(&info, "model name").or(field(&info, "cpu")).unwrap_or("host-cpu");
    // An Arm board names its chip here, as in `brcm,bcm2712`.
    let board = text(&system.path("proc/device-tree/compatible")).unwrap_or_default();
    let chips = board.split('\0').filter_map(|it| it.split_once(',')).map(|(_, chip)| chip);
    let Some(entry) =
        [name].into_iter().chain(chips).find_map(|it| catalogue::recognise(it, Kind::Cpu))
    else {
        let cores = threads / topology("thread_siblings_list").unwrap_or(1.0);
        return Ok(estimate(name, &info, &cpus, threads, cores));
    };
    let (mut sheet, mut notes) = (entry.sheet, Vec::new());
    let listed = sheet.compute_units.unwrap_or(threads);
    let is_smt_off = text(&cpus.join("smt/control")).is_some_and(|it| it.ends_with("off"));
    let chips = threads / listed * if is_smt_off { 2.0 } else { 1.0 };
    let sockets = chips.ceil();
    if chips != sockets {
        notes.push(format!(
            "this computer has {threads} threads, where {} has {listed}, so its rates are scaled",
            sheet.name
        ));
    }
    if sockets > 1.0 {
        sheet.name = format!("{sockets}x-{}", sheet.name);
    }
    let by_threads = catalogue::cpu_sheet(threads, 0.0, threads * THREAD_GBS).memory_gbs;
    let memory_gbs = sheet.memory_gbs * sockets;
    let sheet = Sheet {
        compute_units: Some(threads),
        fp32_gflops: sheet.fp32_gflops * chips,
        fp64_gflops: sheet.fp64_gflops.map(|rate| rate * chips),
        memory_gbs: if chips < sockets { memory_gbs.min(by_threads) } else { memory_gbs },
        cache_mib: sheet.cache_mib.map(|size| size * sockets),
        ..sheet
    };
    Ok(Found { sheet, notes })
}

fn estimate(name: &str, info: &str, cpus: &Path, threads: f64, cores: f64) -> Found {
    // `cpu MHz` is the clock of the moment, unless nothing governs it, as in a virtual machine.
    let governed =
        ["base_frequency", "cpuinfo_max_freq"].map(|it| cpus.join("cpu0/cpufreq").join(it));
    let clock = governed.iter().find_map(|it| number(it)).map(|khz| khz / 1e3);
    let clock = clock.or_else(|| leading_number(field(info, "cpu MHz").or(field(info, "clock"))?));
    let clock = clock.unwrap_or(USUAL_MHZ);
    let flags = field(info, "flags").or(field(info, "Features")).unwrap_or_default();
    let has = |flag| flags.split(' ').any(|it| it == flag);
    let flops_a_cycle = match () {
        // Most others' AVX-512 takes two passes through units of 256 bits.
        () if has("avx512f") && name.to_lowercase().contains("xeon") => 64.0,
        () if has("fma") || has("sve") => 32.0,
        () if has("avx") || has("asimd") => 16.0,
        () => 8.0,
    };
    let memory = (threads * THREAD_GBS).min(DESKTOP_GBS).max(cores * SERVER_CORE_GBS);
    let sheet = Sheet {
        name: name.to_owned(),
        compute_units: Some(threads),
        clock_mhz: Some(clock),
        cache_mib: last_cache_mib(cpus, threads),
        ..catalogue::cpu_sheet(threads, cores * clock * flops_a_cycle / 1e3, memory)
    };
    let note = format!(
        "the catalogue lacks this computer's CPU, '{}', so its {:.0} GFLOPS and {:.0} GB/s are \
         estimated from its {threads} threads at {clock:.0} MHz",
        printable(name),
        sheet.fp32_gflops,
        sheet.memory_gbs
    );
    Found { sheet, notes: vec![note] }
}

/// The sum of the caches of the last level.
fn last_cache_mib(cpus: &Path, threads: f64) -> Option<f64> {
    let level = |cache: &Path| number(&cache.join("level")).map(|level| level as u64);
    let last = listing(&cpus.join("cpu0/cache")).into_iter().max_by_key(|cache| level(cache))?;
    let copies = (threads / count(&last.join("shared_cpu_list"))?).ceil();
    Some(copies * number(&last.join("size"))? / 1024.0)
}

/// The kernel works out each processor's lines as they are read, which is slow on a large machine.
fn first_processor(system: &System) -> Option<String> {
    let lines = BufReader::new(std::fs::File::open(system.path("proc/cpuinfo")).ok()?).lines();
    Some(Vec::from_iter(lines.map_while(Result::ok).take_while(|line| !line.is_empty())).join("\n"))
}

/// Counts a list such as `0-7,16-23`.
fn count(list: &Path) -> Option<f64> {
    let length = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        Some(f64::from(last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?) + 1.0)
    };
    text(list)?.split(',').map(length).sum()
}
