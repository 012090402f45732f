//! `devmap features`

use crate::options::ClangFlags;
use crate::output::{columns, log, print, print_json, warn_all};
use devmap::Linked;
use devmap_files::printable;
use devmap_judge::summarise;
use devmap_model::{Feature, Tokeniser};
use serde_json::{Map, json};
use std::path::PathBuf;

/// Print what devmap counts in each kernel
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  devmap features saxpy.cl\n  devmap features --json *.bc")]
pub struct Arguments {
    /// .cl, .ll, .bc or .spv files, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON, with the tokens too
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    clang: ClangFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let linked = Linked::new(&arguments.clang.into(), &arguments.files)?;
    warn_all(&linked.warnings);
    let each = linked.map(|_, loaded| summarise(loaded.module(), Tokeniser::Semantic))?;
    let mut kernels = Vec::new();
    for (file, summaries) in arguments.files.iter().zip(each) {
        for (name, summary) in summaries {
            let (file, shown) = (file.to_string_lossy(), printable(&name));
            let Ok(summary) = summary
                .map_err(|reason| log(format!("warning: cannot read kernel '{shown}': {reason}")))
            else {
                continue;
            };
            let values = Feature::ALL.iter().map(|&feature| (feature, summary.features[feature]));
            if arguments.json {
                let features: Map<_, _> = values
                    .map(|(feature, value)| (feature.name().to_owned(), value.into()))
                    .collect();
                let tokens: Vec<String> = (0..summary.tokens.line_count())
                    .map(|line| summary.tokens.line(line))
                    .collect();
                kernels.push(
                    json!({"file": file, "name": name, "features": features, "tokens": tokens}),
                );
            } else {
                let line = |(feature, value): (Feature, f64)| {
                    [
                        feature.name().to_owned(),
                        ((value * 1e3).round() / 1e3).to_string(),
                        feature.meaning().to_owned(),
                    ]
                };
                print(format!(
                    "{}: {shown}\n{}",
                    printable(&file),
                    columns("  ", &values.map(line).collect::<Vec<_>>())
                ))?;
            }
        }
    }
    if arguments.json {
        print_json(&json!({"format": 1, "kernels": kernels}))?;
    }
    Ok(())
}
