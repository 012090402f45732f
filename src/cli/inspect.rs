//! `devmap inspect`

use crate::output::{self, print, print_json};
use anyhow::ensure;
use devmap::rules;
use devmap_files::printable;
use devmap_model::report::{KernelRule, REPORT_FORMAT, Rules};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap inspect kernels.bc
  devmap inspect kernels.o --json > rules.json && devmap header rules.json -o rules.h";

/// Print the launch rules that a compiled file holds
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Annotated IR, LTO objects or reports; objects, programs or PTX built with `embed`;
    /// archives and HIP bundles of those; or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print JSON, which `devmap header` reads
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let mut kernels = Vec::new();
    for file in &arguments.files {
        let found = rules::search(file)?;
        let cause = match found.has_unannotated_kernel {
            true => {
                "its kernels' IR has none; compile it with the plugin, or run `devmap annotate`"
            }
            false => "they reach an object or PTX only with the option 'embed'",
        };
        ensure!(!found.rules.is_empty(), "{}: no launch rules; {cause}", file.display());
        kernels.extend(found.rules);
    }
    if arguments.json {
        return Ok(print_json(&Rules { format: REPORT_FORMAT, model: None, kernels })?);
    }
    let text = |kernel: &KernelRule| {
        format!("{}\n{}", printable(&kernel.name), output::rule("  ", &kernel.rule))
    };
    Ok(print(kernels.iter().map(text).collect::<String>())?)
}
