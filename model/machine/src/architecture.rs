//! Reads `architectures.csv`, and gives a GPU its rates from its row and its data sheet.

use crate::{Limits, Multiprocessor, Rate, Rates};

const ARCHITECTURES: &str = include_str!("../architectures.csv");
const KIB: f64 = 1024.0;

/// The head of `architectures.csv` explains these figures.
pub(crate) struct Architecture {
    lanes: f64,
    unit: Multiprocessor,
    pub near_cache: f64,
    bank_bytes: f64,
    near_bytes: f64,
    far_bytes: f64,
    issue: f64,
    integer: f64,
    special: f64,
    half: f64,
    matrix: f64,
    operation_cycles: f64,
    local_cycles: f64,
    near_cycles: f64,
    far_cycles: f64,
    memory_ns: f64,
    /// These say nothing of memory or doubles, which differ from chip to chip.
    pub limits: Limits,
    pub launch_us: f64,
    pub queue_us: f64,
    pub error: f64,
}

/// A device's rates in one second: of cycles, of flops, and of the bytes that a stream reaches.
#[derive(Clone, Copy)]
pub(crate) struct Throughput {
    pub clock: f64,
    pub units: f64,
    pub single: f64,
    pub double: f64,
    pub memory: f64,
}

impl Architecture {
    pub fn named(name: &str) -> Option<Self> {
        let mut rows = ARCHITECTURES.lines().filter(|line| !line.starts_with('#')).skip(1);
        let row = rows.find(|row| row.split(',').next().is_some_and(|it| name.starts_with(it)))?;
        let mut cells = row.split(',').skip(1).map(str::parse::<f64>);
        let mut next = || cells.next().and_then(Result::ok).expect("a test reads every row");
        let (lanes, warp, warps, groups) = (next(), next(), next(), next());
        let (registers, item_registers, local_kib) = (next() * KIB, next(), next());
        let (near_cache, shares_cache) = (next() * KIB, next() > 0.0);
        let (bank_bytes, near_bytes, far_bytes) = (next(), next(), next());
        Some(Self {
            unit: Multiprocessor {
                count: 1.0,
                warp,
                warps,
                groups,
                registers,
                item_registers,
                local_kib,
                shares_cache,
                line_bytes: next(),
                sector_bytes: next(),
                least_passes: next(),
                line_passes: next(),
                sinks_code: next() > 0.0,
                half_speed: 1.0,
            },
            lanes,
            near_cache,
            bank_bytes,
            near_bytes,
            far_bytes,
            issue: next(),
            integer: next(),
            special: next(),
            half: next(),
            matrix: next(),
            operation_cycles: next(),
            local_cycles: next(),
            near_cycles: next(),
            far_cycles: next(),
            memory_ns: next(),
            limits: Limits {
                work_group_size: Some(next() as u64),
                local_bytes: Some((next() * KIB) as u64),
                ..Limits::default()
            },
            launch_us: next(),
            queue_us: next(),
            error: next(),
        })
    }

    /// Takes the NVIDIA design that a data sheet without a known architecture is most like.
    pub fn resembling(peaks: &Throughput) -> Self {
        let is_narrow = peaks.single / peaks.units / peaks.clock < 192.0;
        let name = match (is_narrow, peaks.double > peaks.single / 8.0) {
            (true, true) => "sm_80",
            (true, false) => "sm_75",
            (false, true) => "sm_90",
            (false, false) => "sm_86",
        };
        Self::named(name).expect("a test reads every row")
    }

    pub fn multiprocessor(&self, peaks: &Throughput) -> Multiprocessor {
        let grouped = (peaks.single / peaks.clock / 2.0 / self.lanes).round().max(1.0);
        let count = if peaks.units > 3.0 * grouped { grouped } else { peaks.units };
        Multiprocessor { count, half_speed: self.half, ..self.unit }
    }

    /// Every figure here is fitted to the tuning half of the published times in docs/accuracy.md. Most
    /// are the share of a nominal rate that kernels reach.
    pub fn rates(&self, peaks: &Throughput) -> Rates {
        use Rate::*;
        let (clock, lanes) = (peaks.clock, peaks.single / 2.0);
        let cycles = self.multiprocessor(peaks).count * clock;
        Rates::from_fn(|rate| match rate {
            Instructions => 0.8 * lanes * self.issue,
            FloatPipe => peaks.single,
            // Multiply-adds and moves of integers go through the float pipe instead.
            IntegerPipe => lanes * self.integer / 0.6,
            SpecialPipe => 0.65 * lanes * self.special,
            DoublePipe => 0.8 * peaks.double,
            MatrixPipe => peaks.single * self.matrix,
            BankBytes => 0.75 * cycles * self.bank_bytes,
            NearBytes => cycles * self.near_bytes,
            BankAtomics => 0.7 * cycles,
            FarBytes => 0.75 * (cycles * self.far_bytes).max(peaks.memory * 2.0),
            FarAtomics => peaks.memory / 32.0,
            // A stream also waits for the other resources, which brings it back to `peaks.memory`.
            MemoryReads | MemoryWrites => 1.12 * peaks.memory,
            ContendedAtomics => clock / 1.5,
            GroupStarts => 0.7 * clock,
            WarpInstructions => clock / (self.unit.warp / 32.0).max(1.0) / 2.6,
            // A warp issues its other instructions during part of each wait.
            OperationWaits => clock / (0.6 * self.operation_cycles),
            LocalWaits => clock / (1.6 * self.local_cycles),
            NearWaits => clock / (1.6 * self.near_cycles),
            FarWaits => clock / (0.65 * self.far_cycles),
            MemoryWaits => 1e9 / (1.7 * self.memory_ns),
            BarrierWaits => clock / 26.0,
            FetchedInstructions => clock / 6.0,
            Waves => clock / 400.0,
            _ => f64::INFINITY,
        })
    }
}
