//! The command, `explain`, the library and the header give one answer, at seeded random launches.

use crate::support::*;
use devmap::Frontend;
use devmap::header::{Entry, Header, TimeFunction};
use devmap_ir::Loaded;
use devmap_judge::count_work;
use devmap_machine::{Bound, Machine, Predictor};
use devmap_measure::suite::{KERNELS, SHAPES};
use devmap_runtime::{Call, Device, Program};
use devmap_work::program::{Function, Parameter, Slot, Step};
use devmap_work::{ArgumentKey, ArgumentValue, Count, Counts, Formula, Launch, Sizes};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

const LAUNCHES: usize = 25;
const CORRECTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/machine");

/// What the bundled kernels lack: sums with no closed form, groups, and loops that multiply.
const BODIES: [&str; 9] = [
    "",
    "for (int k = 0; k < i * i % n; k++) s += a[k]; b[i] = s;",
    "for (int k = 0; k < (i ^ j); k++) for (int l = 0; l < (k & m); l++) s += a[l]; b[i] = s;",
    "for (int k = 1; k < n; k *= 3) for (int l = 0; l < k; l++) s += a[l]; b[i] = s;",
    "for (uint k = i; k < u; k += get_global_size(0)) b[k] = sqrt(a[k]);",
    "for (int k = get_local_size(0) / 2; k > 0; k >>= 1) {
       barrier(CLK_LOCAL_MEM_FENCE); if (lane < k) tile[lane] += tile[lane + k]; }
     if (lane == 0) b[get_group_id(0)] = tile[0];",
    "for (int k = index[i]; k < index[i + 1]; k++) s += a[index[k]]; b[i] = s;",
    "for (int k = 0; k < n; k++) { if (a[k] > i) break; s += 1; } b[i] = s;",
    "if (i < n && j > m && get_global_id(2) < u) atomic_add(index + i % 7, i / m);",
];
const SIGNATURE: &str = "kernel __attribute__((reqd_work_group_size(32, 4, 1)))
    void k(global double *a, uchar class, float real, long launch, ulong seconds, short s) {
      for (long k = s; k < launch; k++) if (k < seconds) a[get_global_id(0)] *= class + real;
      for (int k = 0; k < class; k++) a[k + get_local_size(0)] += 1; }";

struct Case {
    kernel: String,
    launch: Launch,
}

impl Case {
    fn random(kernel: &str, formula: &Formula, random: &mut ChaCha8Rng) -> Self {
        let mut size = |most: f64| most.powf(random.random()) as u64;
        let most: [f64; 3] = [[1e8, 1.0, 1.0], [1e4, 1e4, 1.0], [300.0; 3]][size(3.9) as usize - 1];
        let global = Sizes::new(most.map(&mut size));
        let local = Sizes::new([1024.0, 4.0, 2.5].map(&mut size)).filter(|_| size(4.0) > 1);
        let local = local.map(|local| formula.required_local.and_then(Sizes::new).unwrap_or(local));
        let group = formula.required_local.or(local.map(Sizes::get)).unwrap_or([1; 3]);
        let global = global.and_then(|it| {
            Sizes::new([0, 1, 2].map(|at| it.get()[at].next_multiple_of(group[at])))
        });
        let launch_count = size(1e4).saturating_sub(10).max(1);
        let mut arguments = Vec::new();
        for argument in &formula.arguments {
            let Some(bits) = argument.bits else { continue };
            let magnitude = 2f64.powf(random.random_range(0.0..f64::from(bits.min(16)) - 1.0));
            let sign = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, -1.0].choose(random).unwrap();
            let key = ArgumentKey::Position(argument.position);
            arguments.push(ArgumentValue { key, value: (sign * magnitude.floor()).into() });
        }
        Self {
            kernel: kernel.to_owned(),
            launch: Launch {
                global,
                local,
                arguments,
                resident: Some(random.random()),
                launch_count: Some(launch_count),
                ..Launch::default()
            },
        }
    }

    fn row(&self) -> String {
        let Self { kernel, launch } = self;
        let local = launch.local.map(|local| local.to_string()).unwrap_or_default();
        let arguments =
            Vec::from_iter(launch.arguments.iter().map(ArgumentValue::to_string)).join(" ");
        let (global, resident, launch_count) =
            (launch.global.unwrap(), launch.is_resident(), launch.launches());
        format!("{kernel},{global},{local},{arguments},{resident},{launch_count}\n")
    }

    /// Gives the global and the local size as C has them. A 1 that need not be given is left as 0.
    fn sizes(&self) -> [[u64; 3]; 2] {
        let [global, local] =
            [self.launch.global, self.launch.local].map(|it| it.map_or([0; 3], Sizes::get));
        let [short_global, short_local] = [global, local].map(|sizes| sizes.map(given));
        [
            [global[0], short_global[1], short_global[2]],
            if short_local == [0; 3] { local } else { short_local },
        ]
    }

    fn ask_library(&self, program: &Program, trips: u64) -> (f64, f64, bool) {
        let mut arguments = [0; 16];
        for ArgumentValue { key, value } in &self.launch.arguments {
            arguments[key.to_string().parse::<usize>().unwrap()] = value.to_f64() as i64;
        }
        let ([global, local], launch) = (self.sizes(), &self.launch);
        let (launch_count, resident) = (launch.launches(), launch.is_resident());
        let call = Call {
            global,
            local,
            arguments: &arguments,
            launch_count,
            resident,
            trips: (trips > 0).then_some(trips),
            ..Call::default()
        };
        let prediction = program.kernel(&self.kernel).unwrap().predict(&call).unwrap();
        (prediction.totals().cpu, prediction.totals().gpu, prediction.is_sure())
    }

    fn call(&self) -> String {
        let Self { kernel, launch } = self;
        let [global, local] = self.sizes().map(|[x, y, z]| format!("{{{x}, {y}, {z}}}"));
        let arguments: String =
            launch.arguments.iter().map(|it| format!(", {}", it.value)).collect();
        format!(
            "{{ devmap_launch l = {{{global}, {local}, {}, {}}}; show(devmap_time_{kernel}(&l{arguments})); }}\n",
            given(launch.launches()),
            u8::from(launch.is_resident())
        )
    }
}

fn given(size: u64) -> u64 {
    if size == 1 { 0 } else { size }
}

fn run(folder: &Path, program: &str, arguments: &str) -> String {
    let output =
        Command::new(program).current_dir(folder).args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Checks `times.h` against each case's times and `sure`.
fn compare(folder: &Path, compiler: &str, cases: &[Case], expected: &[(f64, f64, bool)]) {
    let calls: String = cases.iter().map(Case::call).collect();
    let main = format!(
        "#include \"times.h\"\n#include <stdio.h>\n\
         static void show(devmap_seconds s) {{ printf(\"%.17g %.17g %d\\n\", s.cpu, s.gpu, s.sure); }}\n\
         int main(void) {{\n{calls}return 0; }}\n"
    );
    std::fs::write(folder.join("main.c"), main).unwrap();
    let (program, flags) = compiler.split_once(' ').unwrap();
    let strict = "-pedantic -Wall -Wextra -Wshadow -Wconversion -Wdouble-promotion -Werror";
    run(folder, program, &format!("{flags} {strict} main.c -o main -lm"));
    let printed = run(folder, folder.join("main").to_str().unwrap(), "");
    assert_eq!([printed.lines().count(), expected.len()], [cases.len(); 2]);
    for ((line, &(cpu, gpu, sure)), case) in printed.lines().zip(expected).zip(cases) {
        let found: Vec<f64> = line.split(' ').map(|word| word.parse().unwrap()).collect();
        let is_equal =
            |found: f64, expected: f64| found == expected || (found / expected - 1.0).abs() < 1e-12;
        assert!(
            is_equal(found[0], cpu) && is_equal(found[1], gpu) && (found[2] == 1.0) == sure,
            "{}gave {line}, not {cpu} {gpu} {sure}",
            case.row()
        );
    }
}

#[test]
fn the_library_and_the_header_give_the_commands_times() {
    let bundled = KERNELS.into_iter().chain(SHAPES).map(|it| (it.name(), it.source().to_owned()));
    let own = BODIES.map(kernel).into_iter().chain([SIGNATURE.to_owned()]).enumerate();
    let own =
        own.map(|(at, source)| (format!("k{at}"), source.replace(" k(", &format!(" k{at}("))));
    let sources: Vec<_> = bundled.map(|(name, text)| (name.to_owned(), text)).chain(own).collect();
    let (shared, devmap) = (tempfile::tempdir().unwrap(), env!("CARGO_BIN_EXE_devmap"));
    let compile = |(name, source): &(String, String)| {
        std::fs::write(shared.path().join(format!("{name}.cl")), source).unwrap();
        run(
            shared.path(),
            devmap,
            &format!("annotate {name}.cl -o {name}.bc --report {name}.json"),
        );
        let bitcode = shared.path().join(format!("{name}.bc"));
        let count = |loaded: &Loaded| count_work(loaded.module(), None, &Launch::default());
        Frontend::default().with_module(&bitcode, count).unwrap().pop().unwrap().unwrap()
    };
    let kernels: Vec<_> = sources.par_iter().map(compile).collect();
    let files = |extension: &str| {
        Vec::from_iter(sources.iter().map(|(name, _)| format!("../{name}.{extension}"))).join(" ")
    };

    let trials = [
        ("ryzen-7-3700x+rtx-2080".to_owned(), "bc", "cc -std=c99 -O1"),
        ("core-i5-4570+gtx-750 --trips 5".to_owned(), "bc", "c++ -xc++ -std=c++11"),
        ("corrected".to_owned(), "bc", "cc -std=c99 -fsanitize=undefined -fno-sanitize-recover"),
    ];
    trials.par_iter().enumerate().for_each(|(seed, (machine, input, compiler))| {
        let folder = tempfile::tempdir_in(shared.path()).unwrap();
        let (folder, mut random) = (folder.path(), ChaCha8Rng::seed_from_u64(seed as u64));
        std::os::unix::fs::symlink(CORRECTED, folder.join("corrected")).unwrap();
        let each = kernels.iter().flat_map(|kernel| [kernel; LAUNCHES]);
        let cases: Vec<_> =
            each.map(|it| Case::random(&it.name, &it.formula, &mut random)).collect();
        let rows: String = cases.iter().map(Case::row).collect();
        let table = format!("kernel,global,local,args,resident,launch-count\n{rows}");
        std::fs::write(folder.join("launches.csv"), table).unwrap();

        let asked = format!("{} --machine {machine} --launches launches.csv", files("bc"));
        let report = run(folder, devmap, &format!("predict {asked} --json"));
        let (name, trips) = machine.split_once(" --trips ").unwrap_or((machine, "0"));
        let opened = devmap_runtime::open_machine(Some(&name.replace("corrected", CORRECTED)));
        let program =
            Program::from_bytes(&opened.unwrap(), "".as_ref(), report.as_bytes()).unwrap();
        let report: Value = serde_json::from_str(&report).unwrap();
        let answer = |row: &Value| {
            let total = |device: &str| match row["cannot_run"][device].is_null() {
                true => row["seconds"][device]["total"].as_f64().unwrap(),
                false => f64::INFINITY,
            };
            let is_clear = !(0.25..=0.75).contains(&row["p_gpu"].as_f64().unwrap());
            (total("cpu"), total("gpu"), row["exact"] == true && is_clear)
        };
        let expected: Vec<_> = report["kernels"].as_array().unwrap().iter().map(answer).collect();
        for (case, expected) in cases.iter().zip(&expected) {
            assert_eq!(
                case.ask_library(&program, trips.parse().unwrap()),
                *expected,
                "{}",
                case.row()
            );
        }
        let sure = expected.iter().filter(|it| it.2).count();
        assert!(sure > cases.len() / 10 && sure < cases.len() * 9 / 10, "{sure}");

        run(folder, devmap, &format!("header {} --machine {machine} -o times.h", files(input)));
        let header = std::fs::read_to_string(folder.join("times.h")).unwrap();
        assert!(header.contains("devmap_open_sum(&sizes"));
        assert_eq!(header.contains("band->cpu"), machine == "corrected");
        compare(folder, compiler, &cases, &expected);
    });
}

/// Real kernels reach few of a formula's functions, so each here is the flops of a formula of its own.
#[test]
fn each_function_of_a_formula_is_the_same_in_c() {
    use Function::*;
    let functions = [
        (1, &[Holds, Unsigned(16), Power(3), Digits(2), Digits(10), SquareRoot][..]),
        (2, &[Minimum, Maximum, Quotient, Modulo, And, Or, Xor]),
        (3, &[Select]),
    ];
    let (empty, machine) =
        (formula(&kernel(""), &[]), Machine::named("core-i5-4570+gtx-750").unwrap());
    let (mut entries, mut cases, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (operands, &function) in
        functions.iter().flat_map(|(n, all)| all.iter().map(move |it| (*n, it)))
    {
        let argument = |position| Parameter::Argument { position, bits: 32, is_unsigned: false };
        let mut steps = Vec::from([4, 5, 6].map(argument).map(Step::Parameter));
        steps.push(Step::Apply(function, (0..operands).map(Slot).collect()));
        // No count is negative.
        steps.push(Step::Polynomial(vec![(1e5, vec![Slot(3)]), (1e10, vec![])], 3.0));
        steps.push(Step::Polynomial(vec![(1.0, vec![])], 1.0));
        let counts = Counts::from_fn(|count| Slot(if count == Count::SingleFlops { 4 } else { 5 }));
        let steps = steps.try_into().unwrap();
        let formula =
            Formula { counts, buffers: Vec::new(), traffic: Vec::new(), steps, ..empty.clone() };
        let mut entry = Entry::new("none".into(), format!("k{}", entries.len()));
        let predictor = Predictor::new(machine.clone().into(), formula.clone().into());
        entry.time = Some(TimeFunction::new(&predictor, &Launch::default()).unwrap());
        for case in (0..LAUNCHES).map(|_| Case::random(&entry.name, &formula, &mut random)) {
            let prediction = predictor.predict(&case.launch).unwrap();
            expected.push((prediction.totals().cpu, prediction.totals().gpu, prediction.is_sure()));
            cases.push(case);
        }
        entries.push(entry);
    }
    let folder = tempfile::tempdir().unwrap();
    let header = Header::new(&entries, "lookup", Some("a machine")).unwrap();
    std::fs::write(folder.path().join("times.h"), header.text).unwrap();
    compare(folder.path(), "cc -std=c99", &cases, &expected);
}

/// The correction depends on the work-group size, which is the variable here.
#[test]
fn each_point_of_a_sweep_is_the_prediction_for_its_launch() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("k.cl"), kernel(BODIES[5])).unwrap();
    std::os::unix::fs::symlink(CORRECTED, folder.path().join("corrected")).unwrap();
    let answer = |command: &str, local: &str| {
        let asked =
            format!("{command} k.cl --machine corrected --json --global 65536 --local {local}");
        let printed = run(folder.path(), env!("CARGO_BIN_EXE_devmap"), &asked);
        serde_json::from_str::<Value>(&printed).unwrap()["kernels"][0].take()
    };
    let points = answer("explain", "N")["sweep"]["points"].take();
    let corrections = [1, 16, 256].map(|size| {
        let predicted = answer("predict", &size.to_string());
        let point = points.as_array().unwrap().iter().find(|it| it["value"] == size).unwrap();
        assert_eq!(point["seconds"], predicted["seconds"], "{size}");
        predicted["correction"].clone()
    });
    assert_ne!(corrections[0], corrections[2]);
}

#[test]
fn a_measurement_changes_what_bounds_a_device() {
    let machine = Machine::named("ryzen-7-3700x+rtx-2080").unwrap();
    let predictor = Predictor::new(machine.into(), formula(&kernel("b[i] = a[i];"), &[]).into());
    let launch = launch("16777216");
    assert_eq!(predictor.predict(&launch).unwrap().seconds.gpu.bound, Bound::Transfer);
    predictor.observe(&launch, Device::Gpu, 10.0).unwrap();
    let seconds = predictor.predict(&launch).unwrap().seconds.gpu;
    assert_eq!(seconds.bound, Bound::Memory);
    assert!((seconds.parts.iter().sum::<f64>() / seconds.total - 1.0).abs() < 1e-9);
}
