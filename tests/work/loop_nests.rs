//! Seeded random loop nests with guards, against the interpreter.

use crate::oclgrind::{self, Argument::*, Run};
use crate::support::*;
use devmap_work::Count;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

/// The variables `DEVMAP_TEST_NESTS` and `DEVMAP_TEST_LAUNCHES` raise these two for a long run.
const NESTS: u64 = 120;
const LAUNCHES: u64 = 4;

/// In each, `K` is the counter, and `A` and `B` stand for values that are not negative.
const LOOPS: &[&str] = &[
    "int K = 0; K < A; K++",
    "int K = A; K < B; K++",
    "int K = A; K <= B; K += 3",
    "int K = A; K < B; K += m",
    "uint K = A; K < (uint)B; K += 2",
    "int K = A; K >= 0; K -= 2",
    "uint K = A; K > 0; K--",
    "int K = A; K > B; K--",
    "int K = 1; K < A; K *= 2",
    "int K = A; K > 0; K >>= 1",
    "int K = x; K < 9 * n; K += get_global_size(0)",
    "int K = lane; K < A; K += get_local_size(0)",
    "int K = A * m; K < min(A * m + m, n); K++",
    "int K = 0; K < A && K < B; K++",
    "int K = A & 1; K < (B + 3) / 4; K++",
];
const GUARDS: &[&str] = &[
    "A < B",
    "A >= B",
    "A == B",
    "A != 1",
    "A > 0 && B < n - 1",
    "A == 0 || B > m",
    "A % 3 == 1",
    "(A & 1) == 0",
    "A + B < n",
    "A * m + B < 3 * n",
    "A / m < B",
    "(uint)(A - 2) < (uint)B",
];

/// These may wrap around, step the wrong way, or depend on data and on parts of arguments.
const ODD_LOOPS: &[&str] = &[
    "int K = A; K != 0; K /= 2",
    "int K = 0; K < n && 2 * K == A; K++",
    "int K = 0; K * K < A; K++",
    "int K = 0; K < (char)(A * 50) && K < 9; K++",
    "int K = 0; K < 9 && (uint)A < (uint)(B - K); K++",
    "int K = 0; K < 12 && K * m < A; K++",
    "int K = 0; K < A % 5; K++",
    "int K = A; K > -9 && K < 20; K += m",
    "int K = 0; K < 7 && K != A; K++",
    "int K = 0; K < 5 && data[K] != A; K++",
    "int K = 0; K < data[A & 7] + 2; K++",
];
const ODD_GUARDS: &[&str] = &[
    "m == 0 || A % m == 0",
    "m != 0 && A / m < B",
    "(uint)A * 1000000000u < 2000000000u",
    "(uint)A < (uint)B",
    "(A >> 1) < B",
    "((uint)A >> 28) > 3",
    "(short)(A * 9000) < 0",
    "(A ^ B) & 2",
    "A * 0.5f < B",
    "data[A & 7] == B",
    "abs(A - B) < 3",
];

/// These stay within 16,384 of 0, while `A` and `B` stay within 64.
const INDICES: &[&str] = &[
    "A",
    "A + B",
    "A - B",
    "A * n + B",
    "(A + B) * 7",
    "A * -m + B",
    "(A + B) % n",
    "A ^ B",
    "A / 2 * 9",
    "clamp(A - B, 0, n)",
    "(uint)(A * n + B + 99)",
    "y * n + x",
    "y * 64 + x + A",
    "(A * n + B) * m + x",
    "(y * m + A) * n + x * m + B",
    "(int)get_group_id(0) * 8 + A * 4 + lane",
    "A / n * 32 + A % n",
];
const SHIFTS: &[&str] =
    &["0", "0", "1", "-1", "2", "7", "64", "n", "-n", "n + 1", "2 * n", "m", "n * m"];
const PLAIN_LOOPS: &[&str] = &["int K = 0; K < A; K++", "int K = m + 2; K < n; K += 2"];
const PLAIN_GUARDS: &[&str] =
    &["A < B", "A > 0 && B < n - 1", "A != 1", "A * m < B", "(uint)(A - 2) < (uint)B"];

struct Writer {
    loops: Vec<&'static str>,
    guards: Vec<&'static str>,
    random: ChaCha8Rng,
    values: Vec<String>,
    statements: usize,
}

impl Writer {
    fn new(seed: u64) -> Self {
        let values = ["x", "x", "y", "lane", "(int)get_group_id(0)", "n", "n", "m", "5"];
        let (random, values) = (ChaCha8Rng::seed_from_u64(seed), values.map(String::from).into());
        Self { loops: Vec::new(), guards: Vec::new(), random, values, statements: 0 }
    }

    fn fill(&mut self, patterns: Vec<&str>) -> String {
        let mut value = || self.values.choose(&mut self.random).unwrap().clone();
        let (a, b) = (value(), value());
        patterns.choose(&mut self.random).unwrap().replace('A', &a).replace('B', &b)
    }

    fn block(&mut self, loops: usize, depth: u32) -> String {
        (0..self.random.random_range(1..3)).map(|_| self.statement(loops, depth)).collect()
    }

    fn statement(&mut self, loops: usize, depth: u32) -> String {
        match self.random.random_range(0..10) {
            0..=4 if depth > 0 && loops < 3 => {
                let counter = format!("k{loops}");
                let header = self.fill(self.loops.clone()).replace('K', &counter);
                self.values.push(format!("(int){counter}"));
                let body = self.block(loops + 1, depth - 1) + &self.work();
                self.values.pop();
                format!("for ({header}) {{\n{body}}}\n")
            }
            5..=7 if depth > 0 => {
                let (guard, body) = (self.fill(self.guards.clone()), self.block(loops, depth - 1));
                let other =
                    if self.random.random() { self.block(loops, depth - 1) } else { String::new() };
                format!("if ({guard}) {{\n{body}}} else {{\n{other}}}\n")
            }
            8 if loops == 0 => format!("if ({}) return;\n", self.fill(self.guards.clone())),
            _ => self.work(),
        }
    }

    /// Writes a guarded loop that stores at one index, plus each of `shifts`.
    fn stores(&mut self, shifts: &[&str]) -> String {
        let [guard, header] = [PLAIN_GUARDS, PLAIN_LOOPS].map(|it| self.fill(it.into()));
        self.values.extend(["k", "k", "k"].map(String::from));
        let (index, header) = (self.fill(INDICES.into()), header.replace('K', "k"));
        self.values.retain(|it| it != "k");
        let stores = shifts.iter().map(|shift| format!("(a + 16384 + {shift})[{index}] = 1; "));
        format!("if ({guard}) for ({header}) {{ {}}}\n", String::from_iter(stores))
    }

    /// Volatile accesses and a chain of flops, which no optimiser may leave out.
    fn work(&mut self) -> String {
        self.statements += 1;
        format!("s = s * a[{0}] + {0}.5f; a[{0} + 1] = s;\n", self.statements)
    }
}

/// Gives a kernel of this depth, and what is left of its random numbers.
fn write(
    seed: u64,
    loops: &[&'static str],
    guards: &[&'static str],
    depth: u32,
) -> (String, ChaCha8Rng) {
    let mut writer = Writer { loops: loops.into(), guards: guards.into(), ..Writer::new(seed) };
    (nest(&writer.block(0, depth)), writer.random)
}

fn nest(body: &str) -> String {
    format!(
        "kernel void k(volatile global float *a, constant int *data, int n, int m) {{\n\
         int x = get_global_id(0), y = get_global_id(1), lane = get_local_id(0); float s = n;\n{body}}}"
    )
}

fn setting(name: &str, usual: u64) -> std::ops::Range<u64> {
    0..std::env::var(name).map_or(usual, |count| count.parse().unwrap())
}

fn seeds() -> std::ops::Range<u64> {
    setting("DEVMAP_TEST_NESTS", NESTS)
}

/// `a` has this many `bytes`, and `values` draws `n` and `m`.
fn runs(
    random: &mut ChaCha8Rng,
    bytes: usize,
    values: impl Fn(&mut ChaCha8Rng) -> (i32, i32),
) -> Vec<Run> {
    let run = |_| {
        let (n, m) = values(random);
        let sizes = ["12x4/6x2", "7x3/7x1", "16x1/4x1", "3x5/1x5"].choose(random).unwrap();
        let arguments =
            vec![Buffer { bytes }, Buffer { bytes: 64 }, Word(n as u32), Word(m as u32)];
        (launch(&format!("{sizes} n={n} m={m}")), arguments)
    };
    setting("DEVMAP_TEST_LAUNCHES", LAUNCHES).map(run).collect()
}

/// Fails if `check` finds a fault at any launch of any seed. Gives the share of the launches at which
/// each flag is set, and prints those with their `meanings`.
fn check_seeds<const N: usize>(
    meanings: &str,
    check: impl Fn(u64) -> Vec<([bool; N], Option<String>)> + Send + Sync,
) -> [f64; N] {
    let (flags, faults): (Vec<_>, Vec<_>) = seeds().into_par_iter().flat_map_iter(check).unzip();
    let faults = String::from_iter(faults.into_iter().flatten());
    assert!(faults.is_empty(), "{faults}");
    let share = |at: usize| flags.iter().filter(|it| it[at]).count() as f64 / flags.len() as f64;
    let shares = std::array::from_fn(share);
    println!("of {} launches, {shares:?} are {meanings}", flags.len());
    shares
}

/// Holds the interpreter's stored bytes within their range, which is one value where the answer is
/// exact. Each statement stores once. Gives the shares of exact answers, of those within 5%, and of
/// launches that did any work.
fn check_nests(nest: impl Fn(u64) -> (String, Vec<Run>) + Sync) -> [f64; 3] {
    let check = |seed| {
        let (source, runs) = nest(seed);
        let formula = formula(&source, &[]);
        let judge = |((launch, _), [_, _, stored]): (&Run, [f64; 3])| {
            let work = formula.evaluate(launch).unwrap();
            let range = formula.ranges(launch, &work)[Count::StoreBytes];
            let is_wide = work.demand.is_exact && range.least < range.most;
            let fault = (is_wide || !(range.least..=range.most).contains(&stored)).then(|| {
                format!("{stored} bytes are not in {range:?}, at {launch:?} of\n{source}\n")
            });
            let is_near = (work.demand.counts[Count::StoreBytes] - stored).abs() <= 0.05 * stored;
            ([work.demand.is_exact, is_near, stored > 0.0], fault)
        };
        Vec::from_iter(runs.iter().zip(oclgrind::interpret(&source, "k", &runs)).map(judge))
    };
    check_seeds("exact, within 5% and busy", check)
}

#[test]
fn random_nests_count_as_they_run() {
    let [exact, near, busy] = check_nests(|seed| {
        let (source, mut random) = write(seed, LOOPS, GUARDS, 4);
        (source, runs(&mut random, 4096, |it| (it.random_range(3..20), it.random_range(1..6))))
    });
    // The answers that are not exact have sampled sums, and so are still near.
    assert!(exact > 0.85 && near > 0.98 && busy > 0.7, "{exact}, {near} and {busy}");
}

#[test]
fn odd_nests_are_exact_or_within_their_ranges() {
    let [exact, ..] = check_nests(|seed| {
        let (source, mut random) = write(seed, ODD_LOOPS, ODD_GUARDS, 2);
        // A step of 0 would never end.
        let steps: &[i32] = if source.contains("+= m") { &[-3, 1, 2] } else { &[-3, -1, 0, 1, 2] };
        let values = |it: &mut ChaCha8Rng| (it.random_range(-9..20), *steps.choose(it).unwrap());
        (source, runs(&mut random, 4096, values))
    });
    assert!(exact > 0.33, "only {exact} were exact");
}

/// Holds the words that the interpreter saw written between the footprint's bounds, and within 5% of an
/// exact one. Gives the shares of exact footprints, and of those within 5%.
fn check_footprints(body: impl Fn(&mut Writer) -> String + Sync) -> [f64; 2] {
    let check = |seed| {
        let mut writer = Writer::new(seed);
        let source = nest(&body(&mut writer));
        let formula = formula(&source, &[]);
        let values = |it: &mut ChaCha8Rng| (it.random_range(3..20), it.random_range(-2..6));
        let runs = runs(&mut writer.random, 1 << 17, values);
        let judge = |((launch, _), written): (&Run, f64)| {
            let demand = formula.evaluate(launch).unwrap().demand;
            let bytes = demand.buffers.first().copied().unwrap_or_default();
            let is_near = (written..=1.05 * written).contains(&bytes.written);
            let is_wrong = demand.is_exact && (!is_near || bytes.least_written > written);
            let fault =
                is_wrong.then(|| format!("{bytes:?} for {written}, at {launch:?} of\n{source}\n"));
            ([demand.is_exact, is_near], fault)
        };
        Vec::from_iter(runs.iter().zip(oclgrind::written(&source, "k", &runs)).map(judge))
    };
    check_seeds("exact and within 5%", check)
}

#[test]
fn a_footprint_holds_all_that_is_written_and_little_more() {
    let [exact, near] = check_footprints(|writer| writer.stores(&["0"]));
    assert!(exact > 0.8 && near > 0.93, "{exact} and {near}");
}

#[test]
fn the_footprint_of_several_stores_is_their_union() {
    let [exact, near] = check_footprints(|writer| {
        let count = writer.random.random_range(2..7);
        let shifts = Vec::from_iter(SHIFTS.sample(&mut writer.random, count).copied());
        match writer.random.random() {
            true => writer.stores(&shifts),
            false => writer.stores(&shifts[..1]) + &writer.stores(&shifts[1..2]),
        }
    });
    assert!(exact > 0.5 && near > 0.7, "{exact} and {near}");
}
