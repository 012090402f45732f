//! Reads clpeak's results, as it prints them or saves them as XML.

mod run;
mod text;
mod xml;

use crate::{Doubles, Kind, Sheet, catalogue};
use devmap_files::{Decimal, DecimalMark, Error, Result, printable, read_text_within};
use run::{Quantity, Reading, Run};
use std::path::Path;

/// Neither a log nor a machine file is larger.
pub(crate) const MAX_BYTES: u64 = 1 << 20;

/// A map that is this many times quicker than a read has moved nothing. It is clpeak's own rule.
const FREE_MAP: f64 = 3.0;
/// AMD's and PoCL's drivers map a card's memory for free too. So an integrated GPU must also have
/// memory that is slow, or not much quicker than a copy. Both limits are set to part the cards from
/// the integrated GPUs among clpeak's published logs.
const SLOW_MEMORY_GBS: f64 = 50.0;
const MEMORY_OVER_COPY: f64 = 5.0;
/// These product lines have only cards, some of them with memory as slow as a host's.
const CARDS: [&str; 4] = ["GeForce", "Quadro", "Tesla", "FirePro"];

/// A device, and its kind where the log shows it.
pub(crate) struct Measured {
    pub sheet: Sheet,
    pub kind: Option<Kind>,
}

/// `wanted` is part of a device's name. It is needed where the log has several that differ and
/// could take the `place`.
pub(crate) fn read(path: &Path, wanted: Option<&str>, place: Kind) -> Result<Measured> {
    let text = read_text_within(path, MAX_BYTES)?;
    let at_line = |(line, cause): (usize, String)| Error::at_line(path, line, cause);
    let runs = if text.contains("<clpeak") { xml::runs(&text) } else { text::runs(&text) };
    let runs = runs.map_err(at_line)?;
    if runs.is_empty() {
        let cause = "it names no device; save what clpeak prints, as in `clpeak > gpu.log`";
        return Err(Error::in_file(path, cause));
    }
    let part = wanted.unwrap_or_default().to_lowercase();
    let mut chosen =
        Vec::from_iter(runs.iter().filter(|it| it.name.to_lowercase().contains(&part)));
    prefer(&mut chosen, |run| run.name.to_lowercase() == part);
    prefer(&mut chosen, |run| run.kind().is_none_or(|kind| kind == place));
    if chosen.is_empty() || chosen.iter().any(|run| run.name != chosen[0].name) {
        let mut names = Vec::from_iter(runs.iter().map(|it| format!("'{}'", printable(&it.name))));
        names.dedup();
        let how = "pick one by part of its name with 'clpeak_device' in a machine file";
        return Err(Error::in_file(path, format!("it has {}; {how}", names.join(", "))));
    }
    // Equal devices, or one under several drivers, are left. The best driver speaks for them.
    prefer(&mut chosen, |run| run.backend == "opencl");
    let sheets = chosen.iter().map(|run| run.sheet(place).map_err(at_line));
    let merit = |sheet: &Sheet| sheet.fp32_gflops * sheet.memory_gbs;
    let best = sheets
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .max_by(|a, b| merit(a).total_cmp(&merit(b)));
    let lacks = "it lacks the global memory bandwidth or the single-precision rate";
    let sheet = best.filter(|it| merit(it) > 0.0).ok_or_else(|| Error::in_file(path, lacks))?;
    Ok(Measured { sheet, kind: chosen[0].kind() })
}

/// Keeps the runs that pass the test, unless none does.
fn prefer(runs: &mut Vec<&Run>, test: impl Fn(&Run) -> bool) {
    if runs.iter().any(|run| test(run)) {
        runs.retain(|run| test(run));
    }
}

impl Quantity {
    /// What a line measures, by the title of its test and its own name, both in lower case.
    fn of(test: &str, key: &str) -> Option<Self> {
        let word = key.split(' ').next().unwrap_or_default();
        let is_type = |name| word.trim_end_matches(|c: char| c.is_ascii_digit()) == name;
        let is_in = |title| test.starts_with(title);
        Some(match key {
            "compute units" | "sms" | "gpu cores" => Self::Units,
            "clock frequency" | "clock" => Self::Clock,
            "enqueuewritebuffer" | "h2d" | "h2d_pinned" => Self::Write,
            "enqueuereadbuffer" | "d2h" | "d2h_pinned" => Self::Read,
            "enqueuemapbuffer" | "enqueuemapbuffer(for read)" => Self::Map,
            "kernel launch latency" => Self::Launch,
            "dispatch" if is_in("kernel launch") => Self::Launch,
            "roundtrip" if is_in("kernel launch") => Self::RoundTrip,
            "read" | "copy" | "triad" if is_in("dram bandwidth") || is_in("global memory") => {
                Self::Memory
            }
            _ if is_in("global memory bandwidth") && is_type("float") => Self::Memory,
            _ if is_in("single precision compute") && is_type("float") => Self::Single,
            _ if is_in("double precision compute") && is_type("double") => Self::Double,
            _ => return None,
        })
    }

    /// What to multiply a figure by, where `unit` is one that clpeak uses for this quantity.
    fn scale(self, unit: &str) -> Option<f64> {
        match (self, unit) {
            (_, "")
            | (Self::Clock, "mhz")
            | (Self::Single | Self::Double, "gflops")
            | (Self::Memory | Self::Write | Self::Read | Self::Map, "gbps")
            | (Self::Launch | Self::RoundTrip, "us" | "µs") => Some(1.0),
            (Self::Single | Self::Double, "tflops") => Some(1e3),
            _ => None,
        }
    }
}

impl Reading {
    /// Gives `None` where clpeak says that the test failed or was skipped.
    fn figure(&self, mark: Option<DecimalMark>) -> std::result::Result<Option<f64>, String> {
        let Self { quantity, value, unit, .. } = self;
        // A clock may be a range, from the base to the boost.
        let base = value.split_once('-').filter(|_| *quantity == Quantity::Clock);
        let value = base.map_or(&value[..], |(base, _)| base);
        let is_failure = value.starts_with('[') || value.starts_with("cl") && value.contains("(-");
        let number = match Decimal::parse(value, mark) {
            _ if is_failure => return Ok(None),
            // A map can be too quick for the clock. Windows prints infinity as `1.#J`.
            _ if *quantity == Quantity::Map && ["inf", "1.#j"].contains(&value) => {
                return Ok(Some(0.0));
            }
            Decimal::Number(number) if number < 1e9 => number,
            Decimal::Ambiguous { point, comma } => {
                return Err(format!(
                    "'{value}' may be {point} or {comma}; write the one that is meant"
                ));
            }
            _ => return Err(format!("'{}' is no figure that clpeak prints", printable(value))),
        };
        let unknown = || format!("'{}' is not this figure's unit", printable(unit));
        Ok(Some(number * quantity.scale(unit).ok_or_else(unknown)?))
    }
}

impl Run {
    fn kind(&self) -> Option<Kind> {
        let is_listed = |kind| catalogue::recognise(&self.name, kind).is_some();
        // PoCL puts its own words before a CPU's name.
        let is_cpu = ["pthread", "cpu-", "llvmpipe"].iter().any(|it| self.name.starts_with(it));
        match () {
            () if self.backend == "cpu" || is_cpu => Some(Kind::Cpu),
            () => [Kind::Gpu, Kind::Cpu].into_iter().find(|&kind| is_listed(kind)),
        }
    }

    fn sheet(&self, place: Kind) -> std::result::Result<Sheet, (usize, String)> {
        use Quantity::*;
        let mark = self.readings.iter().find_map(|it| DecimalMark::proven_by(&it.value));
        let mut figures = Vec::new();
        for reading in &self.readings {
            let figure = reading.figure(mark).map_err(|cause| (reading.line, cause))?;
            figures.extend(figure.map(|figure| (reading.quantity, figure)));
        }
        let all = |wanted| figures.iter().filter(move |it| it.0 == wanted).map(|it| it.1);
        // Broken clocks give zeros, and latencies below zero.
        let best = |wanted| all(wanted).filter(|&figure| figure >= 1e-3).reduce(f64::max);
        let (memory_gbs, read_gbs) = (best(Memory).unwrap_or(0.0), best(Read));
        // Today's clpeak prints a free map as 0.
        let is_card = CARDS.iter().any(|line| self.name.contains(line));
        let shared_memory = read_gbs.filter(|_| !is_card).is_some_and(|read| {
            all(Map).any(|map| map == 0.0 || map > FREE_MAP * read)
                && memory_gbs < SLOW_MEMORY_GBS.max(MEMORY_OVER_COPY * read)
        });
        let beyond_start = Sheet::round_trip_beyond_launch_us(self.kind().unwrap_or(place));
        let by_round_trip = best(RoundTrip).map(|us| (us - beyond_start).max(0.1));
        let mut sheet = Sheet {
            name: self.name.clone(),
            compute_units: best(Units),
            // Some drivers say 1 MHz.
            clock_mhz: best(Clock).filter(|&clock| clock > 50.0),
            fp32_gflops: best(Single).unwrap_or(0.0),
            fp64_gflops: best(Double),
            memory_gbs,
            shared_memory,
            write_gbs: best(Write),
            read_gbs,
            launch_us: by_round_trip.or(best(Launch)),
            ..Sheet::default()
        };
        let is_unsupported =
            |it: &Reading| it.quantity == Double && it.value.starts_with("[unsupported");
        if sheet.fp64_gflops.is_none() && self.readings.iter().any(is_unsupported) {
            sheet.limits.doubles = Doubles::Absent;
        }
        Ok(sheet)
    }
}
