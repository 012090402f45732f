//! What Oclgrind's interpreter counts in a launch.

use crate::support::value;
use devmap_work::{Formula, Launch};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub enum Argument {
    Buffer { bytes: usize },
    Word(u32),
}

/// A launch, and every argument of its kernel.
pub type Run = (Launch, Vec<Argument>);

/// Builds the program that makes many launches in one process, as starting Oclgrind takes longest.
fn host() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("launches");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/work/launches.c");
        assert!(
            Command::new("cc")
                .args([source, "-lOpenCL", "-o"])
                .arg(&built)
                .status()
                .unwrap()
                .success()
        );
        built
    })
}

/// Gives what the host and Oclgrind print of each run of the kernel `name`, after each `mark`.
/// Buffers hold zeros.
fn outputs(source: &str, name: &str, runs: &[Run], mark: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let line = |(launch, arguments): &Run| {
        let sizes = [launch.global, launch.local]
            .map(|sizes| sizes.unwrap().get().map(|size| format!("{size} ")).concat());
        let argument = |argument: &Argument| match argument {
            Argument::Buffer { bytes } => format!(" b {bytes}"),
            Argument::Word(word) => format!(" w {word}"),
        };
        format!(
            "{}{}{}\n",
            sizes.concat(),
            arguments.len(),
            String::from_iter(arguments.iter().map(argument))
        )
    };
    let [kernel, launches] = ["k.cl", "launches"].map(|name| folder.path().join(name));
    std::fs::write(&kernel, source).unwrap();
    std::fs::write(&launches, String::from_iter(runs.iter().map(line))).unwrap();
    let output = Command::new("oclgrind")
        .args(["--inst-counts", "--num-threads", "1"])
        .args([host(), &kernel, name.as_ref()])
        .stdin(std::fs::File::open(launches).unwrap())
        .output()
        .expect("scripts/test installs oclgrind");
    let text = String::from_utf8_lossy(&output.stdout);
    let all = Vec::from_iter(text.split(mark).skip(1).map(String::from));
    assert_eq!(all.len(), runs.len(), "{}\n{source}", String::from_utf8_lossy(&output.stderr));
    all
}

/// Flops, global bytes read, and global bytes written, in each run.
pub fn interpret(source: &str, name: &str, runs: &[Run]) -> Vec<[f64; 3]> {
    outputs(source, name, runs, "Instructions executed").iter().map(|it| counts(it)).collect()
}

/// The bytes that each run changes in the first buffer.
pub fn written(source: &str, name: &str, runs: &[Run]) -> Vec<f64> {
    let words = |text: &String| text.lines().next().unwrap().parse::<f64>().unwrap();
    outputs(source, name, runs, "written ").iter().map(|text| 4.0 * words(text)).collect()
}

fn counts(text: &str) -> [f64; 3] {
    let mut counts = [0.0; 3];
    for (times, instruction) in text.lines().filter_map(|line| line.trim().split_once(" - ")) {
        let number =
            |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "").parse::<f64>().unwrap();
        let is_call_of = |names: &[&str]| {
            names.iter().any(|name| instruction.starts_with(&format!("call {name}")))
        };
        match instruction {
            "fadd" | "fsub" | "fmul" | "fdiv" => counts[0] += number(times),
            _ if is_call_of(&["llvm.fmuladd", "_Z3fma", "_Z3mad"]) => {
                counts[0] += 2.0 * number(times)
            }
            _ if instruction.starts_with("load global") => counts[1] += number(instruction),
            _ if instruction.starts_with("store global") => counts[2] += number(instruction),
            _ => {}
        }
    }
    counts
}

/// Holds the formula within 5% of the interpreter, and returns the interpreter's flops in all runs.
#[track_caller]
pub fn compare(source: &str, name: &str, formula: &Formula, runs: &[Run]) -> f64 {
    let check = |((launch, _), interpreted): (&Run, [f64; 3])| {
        let work = formula.evaluate(launch).unwrap();
        for (count, expected) in ["flops", "load_bytes", "store_bytes"].into_iter().zip(interpreted)
        {
            let counted = value(formula, &work, count);
            assert!(
                (counted - expected).abs() <= 0.05 * expected,
                "{count} is {counted}, not {expected}, at {launch:?} of\n{source}"
            );
        }
        interpreted[0]
    };
    runs.iter().zip(interpret(source, name, runs)).map(check).sum()
}
