//! Times for real formulas, and a machine that is fitted to invented ones.

use crate::support::*;
use devmap_machine::{Machine, Predictor};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// In `N` work-items, or `N` by `N`.
const BODIES: [(&str, bool); 10] = [
    ("if (i < n) b[i] = a[i] * 2;", false),
    ("for (int k = i; k < n; k += 3) s += a[k]; b[i] = s;", false),
    ("if (i == 0) for (int k = 0; k < n; k++) b[k] += sqrt(a[k]);", false),
    ("for (int k = 0; k < n; k++) s += a[i * n + k]; b[i] = s;", false),
    ("for (int k = 0; k < n; k++) s += exp(a[k] - a[i]); b[i] = s;", false),
    ("b[i] = a[index[i]] / a[i];", false),
    ("b[i * n + j] = a[j * n + i];", true),
    ("if (i > 0 && j > 0 && i < n - 1) b[j * n + i] = a[j * n + i - 1] + a[j * n + i - n];", true),
    ("for (int k = 0; k < n; k++) s += a[j * n + k] * a[k * n + i]; b[j * n + i] = s;", true),
    ("for (int k = 0; k < j; k++) s += a[k] * i; b[j * n + i] = s;", true),
];

fn global(n: u64, is_square: bool) -> String {
    if is_square { format!("{n}x{n}") } else { n.to_string() }
}

fn kernel_seconds(machine: &Machine, formula: &devmap_work::Formula, text: &str) -> [f64; 2] {
    let predictor = Predictor::new(machine.clone().into(), formula.clone().into());
    predictor.predict(&launch(text)).unwrap().seconds.map(|seconds| seconds.kernel).into()
}

fn devmap(folder: &Path, arguments: &str) -> Value {
    let output = Command::new(env!("CARGO_BIN_EXE_devmap"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap_or_default()
}

#[test]
fn a_larger_launch_never_takes_less_time() {
    let machine = Machine::named("ryzen-7-3700x+rtx-2080").unwrap();
    for (body, is_square) in BODIES {
        let formula = formula(&kernel(body), &[]);
        let sizes: Vec<u64> = (1..600)
            .chain((10..26).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]))
            .collect();
        for fixed in [None, Some(300)] {
            let times = sizes.iter().map(|&n| {
                kernel_seconds(
                    &machine,
                    &formula,
                    &format!("{} n={}", global(n, is_square), fixed.unwrap_or(n)),
                )
            });
            let times: Vec<_> = times.collect();
            // A GPU's sectors and banks make some pitches and shapes slower than larger ones, and a
            // warp that is nearly empty counts only in part.
            let is_pitch = fixed.is_none() && body.contains("* n");
            let mut most = [0.0f64; 2];
            for (n, [cpu, gpu]) in sizes.iter().zip(times) {
                assert!(cpu >= most[0] * (1.0 - 1e-12), "{body} at {n}");
                if (!is_pitch || n.is_power_of_two()) && (!is_square || n % 32 == 0) {
                    assert!(
                        gpu >= most[1] * 0.97,
                        "{body} at {n} of {fixed:?}: {gpu} and {most:?}"
                    );
                    most[1] = most[1].max(gpu);
                }
                most[0] = cpu;
            }
        }
    }
}

/// The times are those of another machine than training starts from, but that its GPU's driver
/// is four times slower on any kernel with a loop.
#[test]
fn training_finds_the_rates_and_the_correction_learns_the_rest() {
    let (folder, truth) =
        (tempfile::tempdir().unwrap(), Machine::named("core-i5-4570+gtx-750").unwrap());
    let mut table = "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu,global,local,args,kernel_cpu,kernel_gpu\n".to_owned();
    for (number, (body, is_square)) in BODIES.iter().flat_map(|&body| [body; 2]).enumerate() {
        let source = kernel(&format!("{body} {}", ["", "index[i] = j;"][number % 2]));
        std::fs::write(folder.path().join(format!("{number}.cl")), &source).unwrap();
        let formula = formula(&source, &[]);
        for n in [8, 100, 1000, 6000] {
            let [cpu, gpu] =
                kernel_seconds(&truth, &formula, &format!("{} n={n}", global(n, is_square)))
                    .map(|seconds| seconds * 1e3);
            let gpu = if body.contains("for") { 2.5e-3 + 4.0 * (gpu - 2.5e-3) } else { gpu };
            table += &format!(
                "{number}.cl,k,4096,0,{cpu},{gpu},{},,n={n},{cpu},{gpu}\n",
                global(n, is_square)
            );
        }
    }
    std::fs::write(folder.path().join("times.csv"), table).unwrap();
    let errors = |machine: &str| {
        let scores = devmap(folder.path(), &format!("eval times.csv --json --machine {machine}"));
        let models = scores["times"][0]["models"].as_array().unwrap().iter();
        models.map(|model| model["log_error"].as_f64().unwrap()).collect::<Vec<_>>()
    };
    devmap(folder.path(), "train times.csv -o fitted --machine ryzen-7-3700x+rtx-2080");
    let ([start, _], [whole, formula]) =
        (&errors("ryzen-7-3700x+rtx-2080")[..], &errors("fitted")[..])
    else {
        panic!()
    };
    assert!(*start > 0.8 && *formula < 0.2 && whole < formula, "{start} {formula} {whole}");

    let report =
        devmap(folder.path(), "predict 16.cl --machine fitted --global 512x512 --arg n=512 --json");
    let expected = kernel_seconds(
        &truth,
        &crate::support::formula(&kernel(BODIES[8].0), &[]),
        "512x512 n=512",
    );
    let ratio =
        report["kernels"][0]["seconds"]["gpu"]["kernel"].as_f64().unwrap() / (4.0 * expected[1]);
    assert!((0.75..1.33).contains(&ratio), "{ratio}");
    assert!(
        devmap(folder.path(), "predict 16.cl --model fitted --json")["kernels"][0]["p_gpu"]
            .is_f64()
    );

    let unseen = devmap(folder.path(), "eval times.csv --times --protocol kernels --json");
    assert!(unseen["times"][0]["models"][0]["median_factor"].as_f64().unwrap() < 1.5, "{unseen}");
}

/// Each kernel's times are off by a factor of its own, which says nothing of any other kernel.
#[test]
fn a_correction_keeps_to_the_kernels_that_it_has_learned() {
    let (folder, truth) =
        (tempfile::tempdir().unwrap(), Machine::named("core-i5-4570+gtx-750").unwrap());
    let mut table =
        "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu,global,args,kernel_cpu,kernel_gpu\n"
            .to_owned();
    // Only one kernel has doubles, so some fold of training sees none.
    let doubles = ("((global double *)b)[i] = a[i] * 0.1 + n;", false);
    for (number, (body, is_square)) in BODIES.into_iter().chain([doubles]).enumerate() {
        std::fs::write(folder.path().join(format!("{number}.cl")), kernel(body)).unwrap();
        let (formula, factor) =
            (formula(&kernel(body), &[]), [1.0, 4.0, 0.25, 0.25, 4.0][number % 5]);
        for n in [3000, 6000] {
            let global = global(if is_square { n } else { 100 * n }, is_square);
            let [cpu, gpu] = kernel_seconds(&truth, &formula, &format!("{global} n={n}"))
                .map(|it| it * factor * 1e3);
            table += &format!("{number}.cl,k,4096,0,{cpu},{gpu},{global},n={n},{cpu},{gpu}\n");
        }
    }
    std::fs::write(folder.path().join("times.csv"), table).unwrap();
    let errors = |arguments: &str| {
        let scores = devmap(folder.path(), &format!("eval times.csv --json {arguments}"));
        let models = scores["times"][0]["models"].as_array().unwrap();
        [0, models.len() - 1].map(|at| models[at]["log_error"].as_f64().unwrap())
    };
    devmap(folder.path(), "train times.csv -o fitted");
    let [whole, formula] = errors("--machine fitted");
    assert!(whole < 0.8 * formula, "{whole} and {formula} on the measured kernels");
    let [whole, formula] = errors("--times --protocol programs");
    assert!(whole < 1.05 * formula, "{whole} and {formula} on others");
}
