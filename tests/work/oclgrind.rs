//! What Oclgrind's interpreter counts in a launch.

use crate::support::value;
use devmap_work::{Formula, Launch};
use std::process::Command;

pub enum Argument {
    Buffer { bytes: usize },
    Word(u32),
}

/// Flops, global bytes read, and global bytes written, of the kernel `name`. Buffers hold zeros.
pub fn interpret(source: &str, name: &str, launch: &Launch, arguments: &[Argument]) -> [f64; 3] {
    let folder = tempfile::tempdir().unwrap();
    let sizes = [launch.global, launch.local]
        .map(|sizes| sizes.unwrap().get().map(|size| size.to_string()).join(" "));
    let argument = |argument: &Argument| match argument {
        Argument::Buffer { bytes } => format!("<size={bytes} uchar fill=0>\n"),
        Argument::Word(word) => format!("<size=4 uint> {word}\n"),
    };
    let arguments: String = arguments.iter().map(argument).collect();
    std::fs::write(folder.path().join("k.cl"), source).unwrap();
    std::fs::write(
        folder.path().join("k.sim"),
        format!("k.cl\n{name}\n{}\n{arguments}", sizes.join("\n")),
    )
    .unwrap();
    let mut command = Command::new("oclgrind-kernel");
    let output = command
        .args(["--inst-counts", "k.sim"])
        .current_dir(&folder)
        .output()
        .expect("scripts/test installs oclgrind");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains("Instructions executed"),
        "{}\n{source}",
        String::from_utf8_lossy(&output.stderr)
    );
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

/// Holds the formula within 5% of the interpreter, and returns the interpreter's flops.
#[track_caller]
pub fn compare(
    source: &str,
    name: &str,
    formula: &Formula,
    launch: &Launch,
    arguments: &[Argument],
) -> f64 {
    let work = formula.evaluate(launch).unwrap();
    let interpreted = interpret(source, name, launch, arguments);
    for (count, expected) in ["flops", "load_bytes", "store_bytes"].into_iter().zip(interpreted) {
        let counted = value(formula, &work, count);
        assert!(
            (counted - expected).abs() <= 0.05 * expected,
            "{count} is {counted}, not {expected}, at {launch:?} of\n{source}"
        );
    }
    interpreted[0]
}
