//! What the shipped paper models' recipe loses when today's compilers make the held-out kernels.
//! It trains on the published IR and on this build's clang's, as `train --recompile` does.
//! `scripts/accuracy` runs it, with the folder of each LLVM's installation in `DEVMAP_STAGES`.

use devmap::{Frontend, data};
use devmap_model::{Summary, Tokeniser};
use devmap_trainer::eval::{Folds, Protocol, is_right};
use devmap_trainer::recipes::Recipe;
use devmap_trainer::statistics::mean;
use devmap_trainer::{DataTable, Row, Seed};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The other LLVM, which only its own plugin can read.
const NEWER: u32 = 22;

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(std::env::var("DEVMAP_DATA")?).join("devmap");
    let stage = PathBuf::from(std::env::var("DEVMAP_STAGES")?).join(format!("stage-{NEWER}"));
    let frontend = Frontend::default();
    let load = |name| {
        data::load(DataTable::read(&folder.join(name))?, Tokeniser::Paper, &frontend, &|| {})
    };
    let platforms = [load("cgo17-amd.csv")?, load("cgo17-nvidia.csv")?];
    // Both tables list the same kernels in the same order.
    let rows = platforms[0].all();
    let ours = data::recompile(&platforms[0], &frontend)?;
    let newer = through_plugin(&stage, &rows, &ours)?;

    println!("| Protocol | The published IR | From clang 19 | From clang {NEWER} |");
    for folds in Folds::read(&folder.join("folds.csv"), &rows)? {
        if matches!(folds.protocol, Protocol::Rows | Protocol::Kernels) {
            let [amd, nvidia] = platforms
                .each_ref()
                .map(|platform| accuracies(&platform.all(), &folds.repeats[0], [&ours, &newer]));
            let cell = |at: usize| {
                format!("{:.1} ({:.1} / {:.1})", amd[at].midpoint(nvidia[at]), amd[at], nvidia[at])
            };
            println!("| `{}` | {} |", folds.protocol.name(), [0, 1, 2].map(cell).join(" | "));
        }
    }
    Ok(())
}

/// In percent of the rows that compile: as published, and from each compiler.
fn accuracies(rows: &[&Row], fold_of: &[usize], compiled: [&[Option<Summary>]; 2]) -> [f64; 3] {
    let fold = |fold: usize| {
        let (held, kept): (Vec<usize>, Vec<usize>) =
            (0..rows.len()).partition(|&row| fold_of[row] == fold);
        let (training, copies): (Vec<&Row>, Vec<_>) =
            kept.iter().map(|&at| (rows[at], compiled[0][at].clone())).unzip();
        let trained = Recipe::Paper.train_augmented(&training, &copies, Seed(0).part(fold), &|| {});
        let spellings = |&at: &usize| {
            let [ours, newer] = compiled.map(|all| all[at].clone());
            let row = |summary: Summary| Row { summary: summary.into(), ..rows[at].clone() };
            Some([rows[at].clone(), row(ours?), row(newer?)])
        };
        let tests: Vec<Row> = held.iter().filter_map(spellings).flatten().collect();
        let answers = trained.probabilities(&tests.iter().collect::<Vec<_>>());
        tests.iter().zip(answers).map(|(row, p_gpu)| is_right(row, p_gpu)).collect::<Vec<_>>()
    };
    let right: Vec<bool> = (0..10).into_par_iter().flat_map_iter(fold).collect();
    [0, 1, 2].map(|at| 100.0 * mean(right[at..].iter().step_by(3).map(|&right| right.into())))
}

/// `ours`, with the tokens that the newer clang and its plugin give.
fn through_plugin(
    stage: &Path,
    rows: &[&Row],
    ours: &[Option<Summary>],
) -> anyhow::Result<Vec<Option<Summary>>> {
    let plugin = stage.join(format!("lib/libdevmap-{NEWER}.so"));
    let sources = rows
        .iter()
        .zip(ours)
        .filter_map(|(row, summary)| Some((row.entry.source.as_deref()?, summary.as_ref()?)));
    let compile = |(source, summary): (_, &Summary)| {
        let scratch = tempfile::tempdir()?;
        std::fs::write(scratch.path().join("k.cl"), source)?;
        let run = |program: &str, flags: &str, last: &Path| {
            let mut command = Command::new(format!("{program}-{NEWER}"));
            let output = command.current_dir(&scratch).args(flags.split(' ')).arg(last).output()?;
            let messages = String::from_utf8(output.stderr)?;
            anyhow::ensure!(output.status.success(), "{messages}");
            Ok(messages)
        };
        run(
            "clang",
            "--target=spir64 -O2 -Xclang -disable-llvm-passes -emit-llvm -c",
            "k.cl".as_ref(),
        )?;
        let listing = run(
            "opt",
            "k.bc -disable-output -passes=print<devmap-tokens> -load-pass-plugin",
            &plugin,
        )?;
        let last = listing.rsplit("paper-1 tokens").next().unwrap_or_default();
        let lines = last.lines().skip(1).take_while(|line| line.starts_with(' '));
        let tokens = lines.flat_map(str::split_whitespace).collect();
        Ok((source, Summary { tokens, ..summary.clone() }))
    };
    let compiled: BTreeMap<&str, Summary> =
        BTreeMap::from_iter(sources).into_par_iter().map(compile).collect::<anyhow::Result<_>>()?;
    Ok(rows.iter().map(|row| compiled.get(row.entry.source.as_deref()?).cloned()).collect())
}
