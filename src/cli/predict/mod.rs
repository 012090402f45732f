//! `devmap predict`

mod compare;
mod rank;
mod sweep;

use crate::decide;
use crate::guard::Guard;
use crate::options::{ClangFlags, Deciding, OptionFlags, Selection, bad_usage};
use crate::output::{log, print, progress_bar, warn_all};
use devmap::baseline::Baseline;
use devmap::{Frontend, Linked};
use devmap_files::printable;
use devmap_judge::{Judge, Judged, Report, write_report};
use devmap_model::report::to_json_with_formulas;
use rank::LeftOut;
use rayon::prelude::*;
use std::path::PathBuf;
use std::process::ExitCode;
use sweep::{Sweep, Variant};

const EXAMPLES: &str = "\
Examples:
  devmap predict matmul.cl
  devmap predict matmul.cl --machine ryzen-7-3700x+rtx-2080 --global 1024x1024 --arg n=1024
  devmap predict kernel.cu helpers.cu --grid 4096 --block 256
  devmap predict --launches launches.csv stencil.cl -- -DRADIUS=2 -I include
  devmap predict matmul.cl --machine host --machine epyc-9654+h100-sxm
  devmap predict matmul.cl --global 1024x1024 --local best
  devmap predict tiled.cl --sweep TILE=8,16,32 --global 1024x1024 --local TILExTILE
  devmap predict *.cl --baseline main.json --max-slowdown 1.2

Give --machine several times to compare, and --local best to rank the work-group sizes.";

/// The exit status where a kernel is worse than in the baseline.
const REGRESSED: u8 = 3;

/// Say for each kernel whether the CPU or the GPU runs it faster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// .cl, .cu, .hip, .ll, .bc or .spv files, or `-` for standard input. They may call each other
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print the JSON report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: OptionFlags<Self>,
    /// Rank the variants that these values of a macro give. The launch may use it, as in --global 4096/TILE
    #[arg(long, value_name = "MACRO=VALUE,...")]
    sweep: Vec<Sweep>,
    /// Exit with status 3 if a kernel of this earlier report is slower, has changed its device or is gone
    #[arg(long, value_name = "REPORT")]
    baseline: Option<PathBuf>,
    /// The factor by which a time may grow
    #[arg(long, value_name = "FACTOR", default_value_t = 1.2, requires = "baseline", value_parser = parse_factor)]
    max_slowdown: f64,
    #[command(flatten)]
    clang: ClangFlags,
}

impl Selection for Arguments {
    const EXPLORES: bool = true;

    fn has(name: &str) -> bool {
        Deciding::has(name)
    }
}

/// The decisions for all files, by one judge.
struct Judgement<T = ()> {
    report: Report,
    /// What the caller took from each file while its module was open.
    of_files: Vec<T>,
}

fn parse_factor(text: &str) -> Result<f64, String> {
    let factor = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 1.0);
    factor.ok_or("write a factor of at least 1, such as 1.2 for 20% more".into())
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let per_machine = arguments.options.per_machine();
    let tries_groups =
        ["local", "block"].iter().any(|it| arguments.options.get(it) == Some("best"));
    let ranks = tries_groups || !arguments.sweep.is_empty();
    if !ranks && per_machine.len() == 1 {
        return predict(&arguments);
    } else if arguments.baseline.is_some() || arguments.options.get("report").is_some() {
        bad_usage(
            "--report and --baseline take one machine, no sweep and no 'best'; use --json".into(),
        );
    } else if ranks {
        rank(&arguments, &per_machine, tries_groups)?;
    } else {
        let of_machine = |flags: &OptionFlags<_>| {
            let judge = Judge::load(flags.options())?;
            judge_files(
                &judge,
                &decide::frontend(&judge, arguments.clang.clone()),
                &arguments.files,
                |_| (),
            )
        };
        let each = per_machine.iter().map(of_machine).collect::<anyhow::Result<Vec<_>>>()?;
        warn_all(&Vec::from_iter(each.iter().flat_map(|it| it.report.warnings.clone())));
        compare::print_comparison(&each, arguments.json)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn predict(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let judge = Judge::load(arguments.options.options())?;
    let judge =
        if arguments.json || arguments.baseline.is_some() { judge.storing() } else { judge };
    let (options, mut frontend) =
        (&judge.options, decide::frontend(&judge, arguments.clang.clone()));
    let report_to = options.report.as_deref();
    let inputs =
        arguments.files.iter().chain(&arguments.baseline).cloned().chain(judge.input_files());
    let guard = Guard::new(report_to, inputs, &mut frontend)?;
    let read =
        |path| Baseline::read(path, options.kernel.as_deref(), &judge.empty_report().platform);
    let baseline = arguments.baseline.as_deref().map(read).transpose()?;
    let is_reported = arguments.json || report_to.is_some();
    let formulas =
        |judged: &Judged| if is_reported { judged.formulas().to_vec() } else { Vec::new() };
    let Judgement { report, of_files } =
        judge_files(&judge, &frontend, &arguments.files, formulas)?;
    let formulas = of_files.concat();
    guard.check_includes()?;
    warn_all(&report.warnings);
    let json = || to_json_with_formulas(&report, &formulas);
    if let Some(file) = report_to.filter(|to| !Report::is_folder(to)) {
        write_report(file, &json())?;
    }
    let lines = report.kernels.iter().map(|decision| {
        format!(
            "{}: {}\n",
            printable(&decision.file),
            report.line(decision, options.min_confidence).naming(decision.shown_name())
        )
    });
    let printed = print(if arguments.json { json() } else { lines.collect() });
    // A reader that closes the pipe must not turn a failed check into success.
    let regressions =
        baseline.map(|it| it.regressions(&report, arguments.max_slowdown)).unwrap_or_default();
    regressions.iter().for_each(|regression| log(format!("error: {regression}")));
    if !regressions.is_empty() {
        return Ok(REGRESSED.into());
    }
    Ok(printed.map(|()| ExitCode::SUCCESS)?)
}

fn rank(
    arguments: &Arguments,
    per_machine: &[OptionFlags<Arguments>],
    tries_groups: bool,
) -> anyhow::Result<()> {
    let (files, flags) = (&arguments.files, &arguments.options);
    if tries_groups && (flags.get("grid").is_some() || flags.get("wgsize").is_some()) {
        bad_usage(
            "'best' varies the work-group, so give --global, and neither --grid nor --wgsize"
                .into(),
        );
    } else if !arguments.sweep.is_empty() && !files.iter().any(|file| Frontend::is_source(file)) {
        bad_usage("--sweep needs source, as IR has no macros".into());
    }
    let variants = Variant::all(&arguments.sweep).unwrap_or_else(|cause| bad_usage(cause));
    if let Some(name) = variants[0].defined_in(&Frontend::from(arguments.clang.clone()).flags) {
        bad_usage(format!("'{name}' is swept, and also defined after --"));
    }
    let mut trials = Vec::new();
    for (flags, variant) in
        per_machine.iter().flat_map(|it| variants.iter().map(move |to| (it, to)))
    {
        let is_best = |name: &str, text: &str| matches!((name, text), ("local" | "block", "best"));
        let flags =
            flags.rewritten(|name, text| (!is_best(name, text)).then(|| variant.fill(name, text)));
        trials.push((flags.options(), variant));
    }
    if trials[0].0.timing_machine().is_none() {
        bad_usage("a classifier gives no times to rank by; leave it out, or give --machine".into());
    }
    let bar = progress_bar(trials.len(), "predicting");
    let try_one = |(options, variant): (_, &Variant)| {
        // A fault in the set-up ends the command, and one in a variant costs only that variant.
        let judge = Judge::load(options)?;
        let mut frontend = decide::frontend(&judge, arguments.clang.clone());
        frontend.flags.extend(variant.definitions().map(|it| format!("-D{it}").into()));
        let candidates = |judged: &Judged| rank::candidates(&judge, judged, variant, tries_groups);
        let ((rankings, reasons), warnings) =
            match judge_files(&judge, &frontend, files, candidates) {
                Ok(Judgement { report, of_files }) => {
                    let (rankings, reasons): (Vec<_>, Vec<_>) = of_files.into_iter().unzip();
                    (
                        (Vec::from_iter(rankings.into_iter().flatten()), reasons.concat()),
                        report.warnings,
                    )
                }
                Err(error) if variants.len() == 1 => return Err(error),
                Err(error) => ((Vec::new(), vec![format!("{error:#}")]), Vec::new()),
            };
        bar.inc(1);
        let variant = Vec::from_iter(variant.definitions()).join(" ");
        let left_out =
            reasons.into_iter().map(|reason| LeftOut { variant: variant.clone(), reason });
        Ok((rankings, Vec::from_iter(left_out), warnings))
    };
    let each: Vec<anyhow::Result<_>> = trials.into_par_iter().map(try_one).collect();
    drop(bar);
    let (rankings, left_out, warnings): (Vec<_>, Vec<_>, Vec<_>) =
        each.into_iter().collect::<anyhow::Result<_>>()?;
    warn_all(&warnings.concat());
    let left_out = Vec::from_iter(left_out.into_iter().flatten());
    rank::print_rankings(rankings.into_iter().flatten().collect(), &left_out, arguments.json)
}

/// It writes each file's report where `report` names a folder.
fn judge_files<T: Send>(
    judge: &Judge,
    frontend: &Frontend,
    files: &[PathBuf],
    take: impl Fn(&Judged) -> T + Sync,
) -> anyhow::Result<Judgement<T>> {
    let (options, linked) = (&judge.options, Linked::new(frontend, files)?);
    let reports = linked.map(|file, loaded| {
        let judged = judge.judge(loaded.module(), &file.to_string_lossy());
        decide::check_refusals(&judged, file)?;
        if let Some(folder) = options.report.as_deref().filter(|to| Report::is_folder(to)) {
            judged.report.write(judged.formulas(), folder, file, &loaded.module().triple())?;
        }
        anyhow::Ok((take(&judged), judged.report, decide::kernel_names(judged.module)))
    })?;
    let (mut all, mut of_files, mut all_names) = (judge.empty_report(), Vec::new(), Vec::new());
    all.warnings.clone_from(&linked.warnings);
    for (at, report) in reports.into_iter().enumerate() {
        let (taken, report, names) = report?;
        if names.is_empty() && !linked.is_library(at) {
            log(format!("note: {} has no kernel", files[at].display()));
        }
        all_names.extend(names);
        of_files.push(taken);
        all.kernels.extend(report.kernels);
        all.skipped.extend(report.skipped);
        all.warnings.extend(report.warnings);
    }
    if let Some(name) = &options.kernel {
        anyhow::ensure!(all_names.contains(name), "there is no kernel '{}'", printable(name));
    }
    if options.launches.is_some() {
        keep_rows_in_order(&mut all);
        judge.warn_of_unused_rows(&mut all);
    }
    judge.check_use_of_options(&mut all, &all_names)?;
    Ok(Judgement { report: all, of_files })
}

fn keep_rows_in_order(report: &mut Report) {
    let unasked = report.kernels.extract_if(.., |decision| decision.row.is_none()).count();
    if unasked > 0 {
        log(format!("note: kernels left out for want of a launch row: {unasked}"));
    }
    report.kernels.sort_by_key(|decision| decision.row);
}
