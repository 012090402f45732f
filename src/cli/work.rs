//! `devmap work`

use crate::options::{ClangFlags, OptionFlags, Selection};
use crate::output::{log, print, print_json};
use anyhow::{bail, ensure};
use devmap::Frontend;
use devmap_files::printable;
use devmap_judge::{Options, count_work};
use devmap_work::{Formula, KernelWork};
use serde_json::json;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap work matmul.cl
  devmap work matmul.cl --global 1024x1024 --arg n=1024
  devmap work kernels.cl --kernel spmv --global 65536 --arg 4=65536 --trips 27 --json";

/// Print each kernel's work: as a formula, or as counts if a launch is given
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A .cl, .ll, .bc or .spv file, or `-`. IR needs -g for source lines and the arguments' names
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: OptionFlags<Self>,
    #[command(flatten)]
    clang: ClangFlags,
}

impl Selection for Arguments {
    fn has(name: &str) -> bool {
        ["kernel", "global", "local", "grid", "block", "offset", "arg", "trips", "taken"]
            .contains(&name)
    }
}

pub fn run(Arguments { file, json, options, clang }: Arguments) -> anyhow::Result<()> {
    let (Options { kernel, launch, .. }, shown) = (options.options(), file.display());
    let frontend = Frontend::from(clang).with_source_names();
    let all = frontend
        .with_module(&file, |loaded| count_work(loaded.module(), kernel.as_deref(), &launch))?;
    if let Some(name) = kernel {
        ensure!(!all.is_empty(), "{shown}: there is no kernel '{}'", printable(&name));
    }
    let (mut kernels, mut skipped): (Vec<KernelWork>, _) = (Vec::new(), Vec::new());
    let hint = if all.len() > 1 { "; --kernel picks one kernel" } else { "" };
    for counted in all {
        match counted {
            Ok(counted) => kernels.push(counted),
            Err(failure) if failure.is_launch_at_fault => bail!("{shown}: {failure}{hint}"),
            Err(failure) => {
                log(format!("warning: {failure}"));
                skipped.push(json!({"name": failure.name, "reason": failure.reason}));
            }
        }
    }
    if kernels.is_empty() && skipped.is_empty() {
        log(format!("note: {shown} has no kernel"));
    }
    let formulas = Vec::from_iter(kernels.iter().map(|kernel| &kernel.formula));
    if let Some(misfit) = Formula::misfit(&formulas, &launch).filter(|_| skipped.is_empty()) {
        bail!("{shown}: {misfit}");
    }
    if json {
        #[derive(serde::Serialize)]
        struct Report {
            format: u32,
            kernels: Vec<KernelWork>,
            skipped: Vec<serde_json::Value>,
        }
        return Ok(print_json(&Report { format: 1, kernels, skipped })?);
    }
    Ok(print(kernels.iter().map(KernelWork::to_string).collect::<Vec<_>>().join("\n"))?)
}
