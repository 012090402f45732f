//! `devmap work`

use crate::options::{ClangFlags, OptionFlags, Selection};
use crate::output::{log, print, print_json, warn_all};
use anyhow::{bail, ensure};
use devmap::{Frontend, Linked};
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
    /// .cl, .cu, .hip, .ll, .bc or .spv files, or `-`. IR needs -g for source lines and the arguments' names
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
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
        [
            "kernel",
            "global",
            "local",
            "grid",
            "block",
            "offset",
            "arg",
            "trips",
            "taken",
            "parallel-for",
        ]
        .contains(&name)
    }
}

pub fn run(Arguments { files, json, options, clang }: Arguments) -> anyhow::Result<()> {
    let Options { kernel, launch, parallel_for, .. } = options.options();
    let shown = Vec::from_iter(files.iter().map(|file| file.to_string_lossy())).join(", ");
    let linked = Linked::new(&Frontend::from(clang).with_source_names(), &files)?;
    warn_all(&linked.warnings);
    let each = linked.map(|_, loaded| {
        let module = loaded.module().with_host_loops(parallel_for);
        (count_work(module, kernel.as_deref(), &launch), module.plain_names())
    })?;
    let count: usize = each.iter().map(|(counted, _)| counted.len()).sum();
    if let Some(name) = kernel {
        ensure!(count > 0, "{shown}: there is no kernel '{}'", printable(&name));
    }
    let (mut kernels, mut skipped): (Vec<KernelWork>, _) = (Vec::new(), Vec::new());
    let hint = if count > 1 { "; --kernel picks one kernel" } else { "" };
    for (file, (all, plain_names)) in files.iter().zip(each) {
        for counted in all {
            match counted {
                Ok(mut counted) => {
                    if let Some(plain) = plain_names.get(&counted.name).filter(|_| !json) {
                        counted.name.clone_from(plain);
                    }
                    kernels.push(counted);
                }
                Err(failure) if failure.is_launch_at_fault => {
                    bail!("{}: {failure}{hint}", file.display())
                }
                Err(failure) => {
                    log(format!("warning: {failure}"));
                    skipped.push(json!({"name": failure.name, "reason": failure.reason}));
                }
            }
        }
    }
    if count == 0 {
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
