//! This computer's GPU, from its drivers or else from the PCI bus.

use super::drivers::{GpuReport, ReportedGpu};
use super::{Found, System, leading_number, pci};
use crate::catalogue::{self, Entry};
use crate::{Doubles, Kind, Limits, Sheet};
use devmap_files::printable;

/// Where the catalogue has no GPU of the same architecture, a word of the name or the architecture
/// picks a card and an integrated GPU to scale from. The last row takes all others.
const RELATIVES: [(&str, &str, &str); 6] = [
    ("gfx", "radeon-rx-7800-xt", "radeon-780m"),
    ("intel", "arc-a750", "intel-uhd-770"),
    ("apple", "apple-m4", "apple-m4"),
    ("mali", "mali-g610", "mali-g610"),
    ("adreno", "adreno-740", "adreno-740"),
    ("", "rtx-4070", "jetson-agx-orin"),
];
const INSTEAD: &str =
    "to compare its CPU with a GPU from `devmap machines`, name the machine as in host+rtx-4070";

pub(super) fn describe(
    system: &System,
    GpuReport { gpus, faults }: GpuReport,
) -> Result<Found, String> {
    let cards = pci::cards(system);
    let mut unknown = Vec::new();
    let mut found = Vec::from_iter(gpus.iter().map(from_driver));
    if found.is_empty() {
        for card in &cards {
            found.extend(from_bus(system, card).map_err(|name| unknown.push(name)));
        }
    }
    let names = Vec::from_iter(found.iter().map(|it| it.sheet.name.clone()));
    // Of equals the first is taken, which is CUDA's.
    let fastest = found
        .into_iter()
        .reduce(|a, b| if b.sheet.fp32_gflops > a.sheet.fp32_gflops { b } else { a });
    let Some(Found { mut sheet, mut notes }) = fastest else {
        let faults = String::from_iter(faults.iter().map(|it| format!(" ({})", printable(it))));
        return Err(match unknown.first() {
            None => format!(
                "this computer has no GPU that OpenCL, CUDA or its PCI bus shows{faults}; {INSTEAD}"
            ),
            Some(name) => format!(
                "this computer's GPU, '{}', has no OpenCL or CUDA driver{faults}, and is not in the catalogue; {INSTEAD}",
                printable(name)
            ),
        });
    };
    if let Some(other) = names.iter().find(|name| **name != sheet.name) {
        let (taken, other) = (printable(&sheet.name), printable(other));
        notes.push(format!(
            "this computer has several GPUs, and '{taken}' is taken as faster than '{other}'"
        ));
    }
    notes
        .extend(faults.iter().map(|it| format!("not all GPU drivers answered: {}", printable(it))));
    if sheet.shared_memory {
        let total = system.field("proc/meminfo", "MemTotal").and_then(|kib| leading_number(&kib));
        sheet.limits.memory_bytes = sheet.limits.memory_bytes.or(total.map(|kib| kib * 1024.0));
    } else if let Some(rate) = slot_gbs(&sheet, &cards) {
        (sheet.write_gbs, sheet.read_gbs) = (Some(rate), Some(rate));
    }
    Ok(Found { sheet, notes })
}

/// The rate of copies, where the slot allows less than the card. Of a vendor's cards, the one in
/// the best slot is taken to be the fastest.
fn slot_gbs(sheet: &Sheet, cards: &[pci::Card]) -> Option<f64> {
    let vendor = match sheet.architecture.as_deref()? {
        // Its copies bypass PCIe.
        _ if sheet.name == "gh200" => return None,
        nvidia if nvidia.starts_with("sm_") => "10de",
        amd if amd.starts_with("gfx") => "1002",
        // Intel's cards state one lane for their inner link.
        _ => return None,
    };
    let links = cards.iter().filter(|card| card.vendor == vendor).filter_map(pci::Card::link);
    links.map(|link| link.copy_gbs()).reduce(f64::max).filter(|&rate| Some(rate) < sheet.write_gbs)
}

/// The error is the card's name.
fn from_bus(system: &System, card: &pci::Card) -> Result<Found, String> {
    let name = card.name(system);
    // The list of ids gives several products that share a chip one name, with slashes.
    let first = name.split('/').next().unwrap_or_default();
    let mut sheet = catalogue::recognise(first, Kind::Gpu).ok_or_else(|| name.clone())?.sheet;
    if !sheet.shared_memory {
        sheet.limits.memory_bytes = card.memory_bytes().or(sheet.limits.memory_bytes);
    }
    let note = format!(
        "no OpenCL or CUDA driver offers this computer's '{}', which is taken to be {}",
        printable(&name),
        sheet.name
    );
    Ok(Found { sheet, notes: vec![note] })
}

fn from_driver(gpu: &ReportedGpu) -> Found {
    let name = gpu.board.as_deref().unwrap_or(&gpu.name);
    let Found { mut sheet, notes } = match catalogue::recognise(name, Kind::Gpu) {
        Some(entry) => Found { sheet: entry.sheet, notes: Vec::new() },
        None => estimate(name, gpu),
    };
    let stated = |figure: Option<u64>| figure.filter(|&figure| figure > 0);
    let usual = sheet.limits;
    sheet.limits = Limits {
        memory_bytes: stated(Some(gpu.memory_bytes))
            .map(|bytes| bytes as f64)
            .or(usual.memory_bytes),
        // AMD's OpenCL states 256, and runs up to 1024 for a kernel that asks, as HIP does.
        work_group_size: match gpu.name.starts_with("gfx") {
            true => usual.work_group_size,
            false => stated(gpu.max_work_group).or(usual.work_group_size),
        },
        local_bytes: stated(gpu.local_bytes).or(usual.local_bytes),
        doubles: match (gpu.has_doubles, sheet.fp64_gflops) {
            (false, _) => Doubles::Absent,
            (true, None) => Doubles::Unknown,
            (true, Some(_)) => Doubles::Rated,
        },
    };
    Found { sheet, notes }
}

/// Scales the nearest GPU of the catalogue by the units and the clock that the driver states.
fn estimate(name: &str, gpu: &ReportedGpu) -> Found {
    let architecture = gpu.architecture.as_deref().unwrap_or_default();
    // From RDNA on, AMD's OpenCL counts pairs of units.
    let is_paired = architecture.starts_with("gfx1");
    let units = f64::from(gpu.compute_units.max(1)) * if is_paired { 2.0 } else { 1.0 };
    let share = |entry: &Entry| units / entry.sheet.compute_units.unwrap_or(units);
    let is_kin = |it: &Entry| {
        it.sheet.architecture == gpu.architecture
            && it.sheet.shared_memory == gpu.shares_host_memory
    };
    let distance = |entry: &Entry| share(entry).ln().abs();
    let kin =
        catalogue::entries().filter(is_kin).min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let is_same_design = kin.is_some();
    let relative = kin.unwrap_or_else(|| {
        let words = format!("{name} {architecture}").to_lowercase();
        let row = RELATIVES.iter().find(|row| words.contains(row.0)).expect("the last row fits");
        let listed = if gpu.shares_host_memory { row.2 } else { row.1 };
        catalogue::find(listed, Kind::Gpu).expect("a test finds each")
    });
    let (share, like) = (share(&relative), relative.sheet);
    let clock_mhz = Some(f64::from(gpu.clock_mhz)).filter(|&clock| clock > 50.0).or(like.clock_mhz);
    let speed = share * clock_mhz.zip(like.clock_mhz).map_or(1.0, |(own, other)| own / other);
    let sheet = Sheet {
        name: name.to_owned(),
        architecture: gpu.architecture.clone(),
        compute_units: Some(units),
        clock_mhz,
        fp32_gflops: like.fp32_gflops * speed,
        // The rate for doubles differs 32-fold between one vendor's architectures.
        fp64_gflops: like.fp64_gflops.filter(|_| is_same_design).map(|rate| rate * speed),
        // An integrated GPU has the host's memory, however few its units.
        memory_gbs: like.memory_gbs * if gpu.shares_host_memory { 1.0 } else { share },
        shared_memory: gpu.shares_host_memory,
        ..like.clone()
    };
    let note = format!(
        "the catalogue lacks this computer's GPU, '{}', so its {:.0} GFLOPS and {:.0} GB/s are \
         estimated from those of {}",
        printable(name),
        sheet.fp32_gflops,
        sheet.memory_gbs,
        like.name
    );
    Found { sheet, notes: vec![note] }
}

#[test]
fn each_relative_is_in_the_catalogue() {
    for name in RELATIVES.iter().flat_map(|row| [row.1, row.2]) {
        assert_eq!(catalogue::find(name, Kind::Gpu).unwrap().kind, Kind::Gpu);
    }
}
