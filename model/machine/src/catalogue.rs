//! The devices that devmap knows by name: their data sheets' peaks, and what a kernel reaches.
//!
//! Each efficiency is the median, over the catalogue's devices of that kind that have a log in
//! github.com/krrishnarraj/clpeak at commit 18c668f1, of the log's best rate over the peak.

use crate::architecture::Architecture;
use crate::{Doubles, Kind, Limits, Sheet};
use devmap_files::printable;
use serde::Serialize;

const CATALOGUE: &str = include_str!("../catalogue.csv");
const SUGGESTIONS: usize = 3;

/// From 7 logs of Intel's runtime. Those of PoCL are left out: its code for clpeak reaches a tenth
/// to a third of the arithmetic peak, which says more of the driver than of the chips.
const CPU: Efficiency = Efficiency { arithmetic: 0.9, memory: 0.67 };
/// A CPU of more hardware threads than this has several sockets or dies, and a driver places no memory
/// near the cores that use it. This is fitted to BabelStream's times on three such machines.
const MAX_THREADS_OF_ONE_DIE: f64 = 32.0;
const LARGE_CPU: Efficiency = Efficiency { memory: 0.45, ..CPU };
/// From 9 logs.
const INTEGRATED_GPU: Efficiency = Efficiency { arithmetic: 0.9, memory: 0.77 };
/// From 30 logs. Cards run above their stated clock as often as below it.
const DISCRETE_GPU: Efficiency = Efficiency { arithmetic: 1.0, memory: 0.85 };
/// The host stages an ordinary copy at this many GB/s, besides its time on the bus. It is the median
/// of 27 logs, and makes PCIe x16 55% efficient in generation 3 and 38% in generation 4.
const STAGING_GBS: f64 = 19.0;
/// A copy from pinned memory reaches this share of the bus, in published times on two GPUs.
const PINNED_SHARE: f64 = 0.8;
/// The median of 12 logs of Intel's runtime. PoCL's is 27, and grows with the threads.
const CPU_LAUNCH_US: f64 = 3.0;

/// Words of a device's full name that tell no two devices apart.
const FILLERS: [&str; 20] = [
    "nvidia",
    "geforce",
    "tesla",
    "generation",
    "amd",
    "radeon",
    "instinct",
    "oam",
    "ryzen",
    "intel",
    "r",
    "tm",
    "core",
    "cpu",
    "gpu",
    "graphics",
    "processor",
    "gold",
    "platinum",
    "gb",
];

/// The shares of its peaks that a kernel reaches on a device.
pub(crate) struct Efficiency {
    pub arithmetic: f64,
    pub memory: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Entry {
    pub kind: Kind,
    /// The figures that a kernel reaches.
    #[serde(flatten)]
    pub sheet: Sheet,
    pub other_names: Vec<&'static str>,
    pub peaks: Peaks,
    /// Where the peaks are from. The head of `catalogue.csv` explains the words.
    pub source: &'static str,
}

/// The figures of a data sheet.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Peaks {
    pub fp32_gflops: f64,
    pub fp64_gflops: Option<f64>,
    pub memory_gbs: f64,
    /// In each direction.
    pub link_gbs: Option<f64>,
}

/// A PCI Express link.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pcie {
    /// Billions of transfers a second on each lane.
    pub speed: f64,
    pub lanes: f64,
}

impl Pcie {
    fn peak_gbs(self) -> f64 {
        let coding = if self.speed < 8.0 { 8.0 / 10.0 } else { 128.0 / 130.0 };
        self.lanes * self.speed * coding / 8.0
    }

    /// The rate of a copy from memory that is not pinned.
    pub fn copy_gbs(self) -> f64 {
        (self.peak_gbs().recip() + STAGING_GBS.recip()).recip()
    }
}

pub fn entries() -> impl Iterator<Item = Entry> {
    rows().map(entry)
}

/// Finds a device by any of its names, in any letter case and with any punctuation. `place` guides
/// the suggestions.
pub fn find(name: &str, place: Kind) -> Result<Entry, String> {
    let is_wanted = |known: &str| folded(known).eq(folded(name));
    rows().find(|row| names(row).any(is_wanted)).map(entry).ok_or_else(|| {
        format!(
            "the catalogue has no {} '{}'; the nearest are {}; `devmap machines WORDS` searches it",
            place.name().to_uppercase(),
            printable(name),
            nearest(name, Some(place))
        )
    })
}

/// Finds a device by the full name that its driver or the system gives it.
pub(crate) fn recognise(full_name: &str, kind: Kind) -> Option<Entry> {
    let lower = full_name.to_lowercase();
    let model = ["@", " with ", " w/", "["]
        .iter()
        .fold(&lower[..], |text, end| text.split_once(end).map_or(text, |(start, _)| start));
    // Some of these belong to one name and not to the next, such as the 12GB of `RTX A2000 12GB`.
    let is_detail = |word: &&str| {
        let digits = word.trim_end_matches(|c: char| !c.is_ascii_digit());
        let is_count = |unit| *word == format!("{digits}{unit}") && digits.parse::<u32>().is_ok();
        ["gb", "-core", "-cores", "th"].into_iter().any(is_count)
            || ["0", "gen", "six-core", "eight-core", "r0p0"].contains(word)
    };
    let brief = Vec::from_iter(model.split_whitespace().filter(|word| !is_detail(word))).join(" ");
    // Most rows are passed over by their first number, which is much quicker than by their words.
    [model, &brief].into_iter().find_map(|name| {
        let wanted = telling_words(name);
        let is_wanted = |known: &str| {
            let number = known.split(|c: char| !c.is_ascii_digit()).find(|it| !it.is_empty());
            name.contains(number.unwrap_or_default()) && telling_words(known) == wanted
        };
        rows().filter(|row| names(row).any(is_wanted)).map(entry).find(|it| it.kind == kind)
    })
}

/// The runs of letters and of digits in a name, sorted and without fillers.
fn telling_words(name: &str) -> Vec<&[u8]> {
    let class = |byte: &u8| (byte.is_ascii_alphabetic(), byte.is_ascii_digit());
    let is_telling = |word: &&[u8]| {
        word[0].is_ascii_alphanumeric() && !FILLERS.iter().any(|it| it.as_bytes() == *word)
    };
    let runs = name.as_bytes().chunk_by(|a, b| class(a) == class(b));
    let mut words = Vec::from_iter(runs.filter(is_telling));
    words.sort_unstable();
    words
}

/// The devices that have each of the words in a name, or as their type, vendor or architecture.
pub fn search(words: &str) -> Vec<Entry> {
    let words = Vec::from_iter(words.split_whitespace().map(|it| String::from_iter(folded(it))));
    let has_all = |entry: &Entry| {
        let Sheet { name, architecture, .. } = &entry.sheet;
        let texts = [name, architecture.as_deref().unwrap_or_default(), entry.type_name()];
        let texts = texts.into_iter().chain(entry.other_names.iter().copied());
        let texts =
            Vec::from_iter(texts.chain([entry.vendor()]).map(|it| String::from_iter(folded(it))));
        words.iter().all(|word| texts.iter().any(|text| text.contains(word)))
    };
    entries().filter(has_all).collect()
}

/// The few names that are most like this one, with commas between them.
pub fn nearest(name: &str, kind: Option<Kind>) -> String {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let (wanted, words) = (String::from_iter(folded(&name)), telling_words(&name));
    let likeness = |known: &str| {
        let known_words = telling_words(known);
        let shared = words.iter().filter(|word| known_words.contains(word)).count();
        let known = String::from_iter(folded(known));
        f64::from(known.contains(&wanted) || wanted.contains(&known))
            + shared as f64 / words.len().max(known_words.len()).max(1) as f64
            + strsim::normalized_damerau_levenshtein(&wanted, &known)
    };
    let rows = rows().filter(|row| kind.is_none_or(|kind| entry(row).kind == kind));
    let mut scored =
        Vec::from_iter(rows.map(|row| (names(row).map(likeness).fold(0.0, f64::max), row)));
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = scored.into_iter().take(SUGGESTIONS).filter_map(|(_, row)| names(row).next());
    Vec::from_iter(best).join(", ")
}

impl Entry {
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            Kind::Cpu => "CPU",
            Kind::Gpu if self.sheet.shared_memory => "integrated GPU",
            Kind::Gpu => "GPU",
        }
    }

    /// It is empty where the name or the architecture already shows it.
    fn vendor(&self) -> &'static str {
        let architecture = self.sheet.architecture.as_deref().unwrap_or_default();
        let is = |starts: &[&str]| {
            starts.iter().any(|it| architecture.starts_with(it) || self.sheet.name.contains(it))
        };
        match () {
            () if is(&["sm_", "jetson", "grace", "gb10"]) => "nvidia",
            () if is(&["gfx", "zen"]) => "amd",
            () if is(&["gen9", "xe", "core-"]) => "intel",
            () if is(&["cortex", "neoverse", "mali"]) => "arm",
            () => "",
        }
    }
}

/// The figures that a kernel reaches on a CPU with these peaks.
pub(crate) fn cpu_sheet(threads: f64, fp32_gflops: f64, memory_gbs: f64) -> Sheet {
    Efficiency::of(Kind::Cpu, Some(threads), true).applied(Peaks {
        fp32_gflops,
        fp64_gflops: Some(fp32_gflops / 2.0),
        memory_gbs,
        link_gbs: None,
    })
}

impl Efficiency {
    pub fn of(kind: Kind, compute_units: Option<f64>, shared_memory: bool) -> Self {
        match kind {
            Kind::Cpu if compute_units > Some(MAX_THREADS_OF_ONE_DIE) => LARGE_CPU,
            Kind::Cpu => CPU,
            Kind::Gpu if shared_memory => INTEGRATED_GPU,
            Kind::Gpu => DISCRETE_GPU,
        }
    }

    fn applied(&self, peaks: Peaks) -> Sheet {
        Sheet {
            fp32_gflops: peaks.fp32_gflops * self.arithmetic,
            fp64_gflops: peaks.fp64_gflops.map(|peak| peak * self.arithmetic),
            memory_gbs: peaks.memory_gbs * self.memory,
            ..Sheet::default()
        }
    }
}

fn rows() -> impl Iterator<Item = &'static str> {
    CATALOGUE.lines().filter(|line| !line.starts_with('#')).skip(1)
}

fn names(row: &'static str) -> impl Iterator<Item = &'static str> {
    row.split(',').take(2).flat_map(str::split_ascii_whitespace)
}

fn entry(row: &'static str) -> Entry {
    const READ_BY_TEST: &str = "a test reads every row";
    let [
        name,
        also,
        kind,
        architecture,
        units,
        clock,
        single,
        double,
        memory,
        cache,
        size,
        link,
        source,
    ] = Vec::from_iter(row.split(','))[..]
    else {
        unreachable!("{READ_BY_TEST}")
    };
    let figure = |cell: &str| cell.parse::<f64>().expect(READ_BY_TEST);
    let (link_gbs, copy_gbs) = match link.split_once('x') {
        Some((generation, lanes)) => {
            let speed = [2.5, 5.0, 8.0, 16.0, 32.0][figure(generation) as usize - 1];
            let bus = Pcie { speed, lanes: figure(lanes) };
            Some((bus.peak_gbs(), bus.copy_gbs()))
        }
        // A coherent link needs no staging, and reads the host's memory as a CPU does.
        None => link.parse().ok().map(|peak: f64| (peak, peak * CPU.memory)),
    }
    .unzip();
    let peaks = Peaks {
        fp32_gflops: figure(single),
        fp64_gflops: Some(figure(double)).filter(|&peak| peak > 0.0),
        memory_gbs: figure(memory),
        link_gbs,
    };
    let kind = if kind == "cpu" { Kind::Cpu } else { Kind::Gpu };
    let efficiency = Efficiency::of(kind, Some(figure(units)), link_gbs.is_none());
    let family =
        (kind == Kind::Gpu).then(|| Architecture::named(architecture).expect(READ_BY_TEST));
    let sheet = Sheet {
        name: name.to_owned(),
        architecture: Some(architecture.to_owned()),
        compute_units: Some(figure(units)),
        clock_mhz: Some(figure(clock)),
        cache_mib: Some(figure(cache)),
        shared_memory: link_gbs.is_none(),
        write_gbs: copy_gbs,
        read_gbs: copy_gbs,
        pinned_gbs: link_gbs.filter(|_| link.contains('x')).map(|peak| peak * PINNED_SHARE),
        launch_us: Some(family.as_ref().map_or(CPU_LAUNCH_US, |it| it.launch_us)),
        limits: Limits {
            memory_bytes: size.parse().ok().map(|gib: f64| gib * f64::from(1 << 30)),
            doubles: if peaks.fp64_gflops.is_some() { Doubles::Rated } else { Doubles::Absent },
            ..family.map(|it| it.limits).unwrap_or_default()
        },
        ..efficiency.applied(peaks)
    };
    Entry { kind, sheet, other_names: also.split_ascii_whitespace().collect(), peaks, source }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase().into())
}

#[test]
fn a_device_is_recognised_by_its_full_name_and_never_taken_for_its_sibling() {
    use Kind::*;
    for (full_name, kind, expected) in [
        ("AMD Ryzen 7 7700X 8-Core Processor", Cpu, "ryzen-7-7700x"),
        ("AMD Ryzen 7 7840U w/ Radeon  780M Graphics", Cpu, "ryzen-7-7840u"),
        ("AMD Ryzen Threadripper PRO 3955WX 16-Cores", Cpu, "threadripper-pro-3955wx"),
        ("13th Gen Intel(R) Core(TM) i9-13900K", Cpu, "core-i9-13900k"),
        ("Intel(R) Xeon(R) CPU E5-2670 0 @ 2.60GHz", Cpu, "xeon-e5-2670"),
        ("Intel(R) Xeon(R) CPU E5-2670 v3 @ 2.30GHz", Cpu, ""),
        ("Intel(R) Xeon(R) CPU E5-2697 v2 @ 2.70GHz", Cpu, "xeon-e5-2697v2"),
        ("INTEL(R) XEON(R) PLATINUM 8568Y+", Cpu, "xeon-platinum-8568y"),
        ("AMD EPYC", Cpu, ""),
        ("", Cpu, ""),
        ("Apple M1 Pro", Cpu, "apple-m1-pro-cpu"),
        ("Apple M1 Pro", Gpu, "apple-m1-pro"),
        ("NVIDIA GeForce RTX 4070", Gpu, "rtx-4070"),
        ("NVIDIA GeForce RTX 4070 Ti SUPER", Gpu, "rtx-4070-ti-super"),
        ("NVIDIA GeForce RTX 4070 Laptop GPU", Gpu, "rtx-4070-laptop"),
        ("NVIDIA GeForce RTX 5070 Laptop GPU", Gpu, ""),
        ("NVIDIA RTX A2000 12GB", Gpu, "rtx-a2000"),
        ("NVIDIA A100 80GB PCIe", Gpu, "a100-pcie-80"),
        ("NVIDIA A100-SXM4-40GB", Gpu, "a100"),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", Gpu, ""),
        ("NVIDIA H100 80GB HBM3", Gpu, "h100-sxm"),
        ("Tesla V100-SXM2-16GB", Gpu, "v100-sxm2"),
        ("AMD Radeon RX 7900 XTX", Gpu, "radeon-rx-7900-xtx"),
        ("Intel(R) Arc(TM) B580 Graphics", Gpu, "arc-b580"),
        ("Mali-G610 r0p0", Gpu, "mali-g610"),
    ] {
        let found = recognise(full_name, kind).map(|it| it.sheet.name);
        assert_eq!(found.unwrap_or_default(), expected, "{full_name}");
    }
}
