//! `devmap predict`

use crate::decide;
use crate::guard::Guard;
use crate::options::{ClangFlags, Deciding, OptionFlags};
use crate::output::{log, print, warn_all};
use devmap_files::printable;
use devmap_judge::{Judge, Report, write_report};
use devmap_model::report::to_json_with_formulas;
use rayon::prelude::*;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap predict matmul.cl
  devmap predict matmul.cl --machine ryzen-7-3700x+rtx-2080 --global 1024x1024 --arg n=1024
  devmap predict saxpy.cl --transfer 64MiB --wgsize 256
  devmap predict --platform amd-tahiti --json kernels/*.bc
  devmap predict --launches launches.csv stencil.cl -- -DRADIUS=2 -I include";

/// Say for each kernel whether the CPU or the GPU runs it faster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// .cl, .ll, .bc or .spv files, or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the JSON report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: OptionFlags<Deciding>,
    #[command(flatten)]
    clang: ClangFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let judge = Judge::load(arguments.options.options())?;
    let judge = if arguments.json { judge.storing() } else { judge };
    let (options, mut frontend) = (&judge.options, decide::frontend(&judge, arguments.clang));
    let report_to = options.report.as_deref();
    let inputs = arguments.files.iter().cloned().chain(judge.input_files());
    let guard = Guard::new(report_to, inputs, &mut frontend)?;
    let judge_file = |file: &PathBuf| {
        frontend.with_module(file, |loaded| {
            let judged = judge.judge(loaded.module(), &file.to_string_lossy());
            decide::check_refusals(&judged, file)?;
            let is_reported = arguments.json || report_to.is_some();
            let formulas = if is_reported { judged.formulas().to_vec() } else { Vec::new() };
            let report = judged.report;
            if let Some(folder) = report_to.filter(|to| Report::is_folder(to)) {
                report.write(&formulas, folder, file, &loaded.module().triple())?;
            }
            anyhow::Ok((report, formulas, decide::kernel_names(loaded.module())))
        })?
    };
    let (mut all, mut all_formulas, mut all_names) = (judge.empty_report(), Vec::new(), Vec::new());
    let reports: Vec<_> = arguments.files.par_iter().map(judge_file).collect();
    for (report, file) in reports.into_iter().zip(&arguments.files) {
        let (report, formulas, names) = report?;
        if names.is_empty() {
            log(format!("note: {} has no kernel", file.display()));
        }
        all_names.extend(names);
        all_formulas.extend(formulas);
        all.kernels.extend(report.kernels);
        all.skipped.extend(report.skipped);
        all.warnings.extend(report.warnings);
    }
    guard.check_includes()?;
    if let Some(name) = &judge.options.kernel {
        anyhow::ensure!(all_names.contains(name), "there is no kernel '{}'", printable(name));
    }
    if options.launches.is_some() {
        keep_rows_in_order(&mut all);
        judge.warn_of_unused_rows(&mut all);
    }
    judge.check_use_of_options(&mut all, &all_names)?;
    warn_all(&all.warnings);
    let json = || to_json_with_formulas(&all, &all_formulas);
    if let Some(file) = report_to.filter(|to| !Report::is_folder(to)) {
        write_report(file, &json())?;
    }
    if arguments.json {
        return Ok(print(json())?);
    }
    let lines = all.kernels.iter().map(|decision| {
        format!("{}: {}\n", printable(&decision.file), all.line(decision, options.min_confidence))
    });
    Ok(print(lines.collect::<String>())?)
}

fn keep_rows_in_order(report: &mut Report) {
    let unasked = report.kernels.extract_if(.., |decision| decision.row.is_none()).count();
    if unasked > 0 {
        log(format!("note: kernels left out for want of a launch row: {unasked}"));
    }
    report.kernels.sort_by_key(|decision| decision.row);
}
