//! `devmap time`

use crate::decide;
use crate::options::{ClangFlags, OptionFlags, Selection};
use crate::output::{log, print, print_json, progress_bar};
use anyhow::{Context, bail, ensure};
use devmap::Frontend;
use devmap::trial::{Prepared, prepare, run_apart};
use devmap_files::{align_columns, printable, read_text, show_seconds, write_private};
use devmap_judge::{Decision, Judge, Options, Timing};
use devmap_machine::DEFAULT_MACHINE;
use devmap_measure::device::{Description, Target};
use devmap_measure::recording::{DeviceLaunch, Folder, LaunchRow, LaunchValues};
use devmap_measure::timing::{Code, Input, Job, Measured};
use devmap_model::{Device, digest};
use devmap_work::{ANY_SIZE, Sizes};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  devmap time matmul.cl --global 1024x1024 --arg n=1024 --device 0
  devmap time spmv.cu --grid 4096 --block 256 --arg x=4194304 --device cuda:0
  devmap time kernels.cl --launches sizes.csv --device xeon --device a100 -o runs";

/// Run each kernel on a real device, and print its measured time beside the predicted one
///
/// devmap sizes the buffers, and fills them with random numbers. Without --machine, the prediction
/// is for this computer.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A .cl file for an OpenCL device, or a .cu file for a CUDA device
    file: PathBuf,
    /// An index from `devmap devices`, part of a name, or cuda:N. It may be repeated
    #[arg(long, value_name = "DEVICE", required = true)]
    device: Vec<String>,
    /// Timed launches of each kernel, as far as they fit in half the timeout; their median counts
    #[arg(long, value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    repeat: u32,
    /// Give up on a kernel after this long, its compile and all its launches included
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Add the rows to dataset.csv in this folder, for `devmap train`. Give the CPU's --device, then the GPU's
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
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
        let of_launch = ["global", "local", "grid", "block", "shared-bytes", "offset", "arg"];
        of_launch.contains(&name)
            || ["machine", "kernel", "launches", "trips", "taken"].contains(&name)
    }
}

/// One launch on one device.
#[derive(Default, Serialize)]
struct Row<'a> {
    name: &'a str,
    #[serde(skip)]
    shown_name: &'a str,
    device: &'a str,
    global: Option<Sizes>,
    local: Option<Sizes>,
    /// The values that were given or assumed, as `arg` takes them.
    args: String,
    /// The bytes of each buffer.
    buffers: BTreeMap<&'a str, usize>,
    measured_seconds: Option<f64>,
    predicted_seconds: Option<f64>,
    exact: bool,
    error: Option<String>,
    #[serde(skip)]
    for_table: Option<DeviceLaunch>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { file, device: wanted, repeat, timeout, output, json, options, clang } =
        arguments;
    let options = options.options();
    let is_cuda = is_cuda(&file)?;
    let devices =
        wanted.iter().map(|it| describe(it, is_cuda)).collect::<anyhow::Result<Vec<_>>>()?;
    let folder = output.as_ref().map(|path| match &devices[..] {
        [cpu, gpu] if cpu.name != gpu.name => Ok(Folder::open(path, [cpu, gpu])?),
        _ => bail!("a table needs two devices; give the CPU's --device, and then the GPU's"),
    });
    let folder = folder.transpose()?;
    let (judge, is_predicted) = judge(options, &devices)?;
    let machine = judge.machine().context("no machine was loaded")?;
    let flags = Frontend::from(clang.clone()).flags;
    let frontend = Frontend {
        architecture: devices[0].architecture.clone(),
        ..decide::frontend(&judge, clang)
    };

    let (report, prepared, ir) = frontend.with_module(&file, |loaded| {
        let judged = decide::decide_one(&judge, loaded.module(), &file)?;
        let memory_bytes = devices.iter().map(|it| it.memory_bytes).min().unwrap_or_default();
        let of_decision = |decision: &Decision| {
            let kernel = judged.kernels.iter().find(|it| it.0.name() == decision.name);
            let (kernel, timing) =
                kernel.zip(decision.timing()).context("it has no formula to size it by")?;
            prepare(kernel.0, timing, is_cuda, memory_bytes)
        };
        let mut report = judged.report.clone();
        report.kernels.retain(|it| it.row.is_some() || judge.options.launches.is_none());
        let prepared = Vec::from_iter(report.kernels.iter().map(of_decision));
        anyhow::Ok((report, prepared, loaded.to_text()))
    })??;
    let code = match is_cuda {
        true => Code::Ptx(Frontend { flags, ..frontend }.ptx(&file)?),
        false => Code::OpenCl { source: read_text(&file)?, options: build_options(&file, &flags) },
    };
    let stored = format!("kernels/{}.ll", digest([&ir[..]]));

    let (bar, mut rows) = (progress_bar(prepared.len() * devices.len(), "timing"), Vec::new());
    for (decision, prepared) in report.kernels.iter().zip(&prepared) {
        for (wanted, device) in wanted.iter().zip(&devices) {
            let mut row = Row::new(&decision.name, decision.shown_name(), device);
            if let Some(timing @ Timing { prediction, .. }) = decision.timing() {
                let values = values(timing).into_iter().map(|(name, it)| format!("{name}={it}"));
                row.args = Vec::from_iter(values).join(" ");
                let named = machine.devices.iter().find(|it| it.1.name == device.name);
                let side = named.map_or(side(device), |it| it.0);
                row.predicted_seconds = is_predicted.then_some(prediction.seconds[side].kernel);
                (row.global, row.exact) = (Some(prediction.work.global), prediction.is_exact());
            }
            let outcome = prepared.as_ref().map_err(|it| format!("{it:#}")).and_then(|prepared| {
                row.take_launch(prepared);
                let job = Job {
                    device: wanted.clone(),
                    uses_host_clock: device.host_clock,
                    code: code.clone(),
                    kernel: decision.name.clone(),
                    dispatch: prepared.dispatch,
                    inputs: prepared.inputs.clone(),
                    repeat,
                    budget: Duration::from_secs(timeout) / 2,
                };
                let measured = run_apart(&job, Duration::from_secs(timeout))
                    .map_err(|it| format!("{it:#}"))?;
                Ok(decision.timing().map(|timing| for_table(&stored, timing, prepared, measured)))
            });
            (row.for_table, row.error) =
                outcome.map_or_else(|cause| (None, Some(cause)), |it| (it, None));
            row.measured_seconds = row.for_table.as_ref().map(|it| it.kernel_time / 1e3);
            rows.push(row);
            bar.inc(1);
        }
    }
    drop(bar);
    if let Some((folder, path)) = folder.zip(output) {
        let program = file.file_stem().unwrap_or_default().to_string_lossy();
        let pair = |[cpu, gpu]: &[Row; 2]| {
            let (kernel, program) = (cpu.name.to_owned(), program.to_string());
            Some(LaunchRow {
                kernel,
                program,
                cpu: cpu.for_table.clone()?,
                gpu: gpu.for_table.clone()?,
            })
        };
        let pairs = Vec::from_iter(rows.as_chunks().0.iter().filter_map(pair));
        write_private(&path.join(&stored), &ir)?;
        let total = folder.add(&pairs)?;
        log(format!("added {} of the {total} rows in {}", pairs.len(), folder.table().display()));
    }
    for skipped in &report.skipped {
        let row = |device| Row {
            error: Some(skipped.reason.clone()),
            ..Row::new(&skipped.name, &skipped.name, device)
        };
        rows.extend(devices.iter().map(row));
    }
    for row in &rows {
        let cause = row.error.iter();
        cause.for_each(|it| {
            log(format!(
                "warning: kernel '{}' was not timed on {}: {it}",
                row.shown_name, row.device
            ))
        });
    }
    let machine = is_predicted.then(|| machine.identity());
    match json {
        true => print_json(&serde_json::json!({"format": 1, "machine": machine, "kernels": rows}))?,
        false => print(table(&rows, machine))?,
    }
    ensure!(rows.iter().any(|row| row.error.is_none()), "{}: no kernel was timed", file.display());
    Ok(())
}

fn is_cuda(file: &Path) -> anyhow::Result<bool> {
    match file.extension().map(|it| it.to_ascii_lowercase()) {
        Some(extension) if extension == "cu" => Ok(true),
        Some(extension) if extension == "cl" => Ok(false),
        _ => bail!("{}: a device needs source; give a .cl or a .cu file", file.display()),
    }
}

fn describe(wanted: &str, is_cuda: bool) -> anyhow::Result<Description> {
    let target = Target::select(wanted)?;
    ensure!(
        is_cuda == matches!(target, Target::Cuda(_)),
        "--device {wanted}: a .cu file runs on cuda:N, and a .cl file on one of `devmap devices`"
    );
    target.describe()
}

fn side(device: &Description) -> Device {
    if device.kind == "CPU" { Device::Cpu } else { Device::Gpu }
}

/// Also tells whether the judge's times are for these devices. If not, it only completes launches.
fn judge(options: Options, devices: &[Description]) -> anyhow::Result<(Judge, bool)> {
    if options.machine.is_some() {
        return Ok((Judge::load(options)?, true));
    }
    // Any GPU will do beside the host's CPU, where only that is timed.
    let has_gpu = devices.iter().any(|it| side(it) == Device::Gpu);
    let any_gpu = DEFAULT_MACHINE.find('+').map_or("", |at| &DEFAULT_MACHINE[at..]);
    let host = format!("host{}", if has_gpu { "" } else { any_gpu });
    match Judge::load(Options { machine: Some(host), ..options.clone() }) {
        Ok(judge) => Ok((judge, true)),
        Err(cause) => {
            let judge = Judge::load(options)?;
            log(format!("warning: there is no prediction without --machine: {cause}"));
            Ok((judge, false))
        }
    }
}

/// The driver gets the source as text, and so must be told its folder.
fn build_options(file: &Path, flags: &[std::ffi::OsString]) -> String {
    let folder = file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let words = ["-I".as_ref(), folder.as_os_str()].into_iter().chain(flags.iter().map(|it| &**it));
    let quoted = |word: &std::ffi::OsStr| match word.to_string_lossy() {
        word if word.contains(' ') => format!("\"{word}\""),
        word => word.into_owned(),
    };
    Vec::from_iter(words.map(quoted)).join(" ")
}

fn values(timing: &Timing) -> Vec<(String, String)> {
    let given = timing.predictor.formula().arguments.iter().filter_map(|argument| {
        let value = timing.launch.argument(argument).filter(|&it| it != ANY_SIZE.into())?;
        Some((argument.name.clone(), value.to_string()))
    });
    given.collect()
}

fn for_table(file: &str, timing: &Timing, prepared: &Prepared, measured: Measured) -> DeviceLaunch {
    let (dispatch, Measured { launches, transfers }) = (prepared.dispatch, measured);
    DeviceLaunch {
        values: LaunchValues { arguments: values(timing), offset: dispatch.offset },
        ..DeviceLaunch::median_of(file.to_owned(), dispatch.range, Vec::new(), &launches, transfers)
    }
}

impl<'a> Row<'a> {
    fn new(name: &'a str, shown_name: &'a str, device: &'a Description) -> Self {
        Self { name, shown_name, device: &device.name, ..Self::default() }
    }

    fn take_launch(&mut self, Prepared { dispatch, inputs }: &'a Prepared) {
        self.local = dispatch.range.local.and_then(Sizes::new);
        for input in inputs {
            if let Input::Buffer(plan) = input {
                self.buffers.insert(&plan.name, plan.bytes);
            }
        }
    }
}

fn table(rows: &[Row], machine: Option<String>) -> String {
    let or_dash = |text: Option<String>| text.unwrap_or("-".into());
    let cells = |row: &Row| {
        let mark = if row.exact { "" } else { "*" };
        [
            printable(row.shown_name),
            printable(row.device),
            or_dash(row.global.map(|it| it.to_string())),
            or_dash(row.local.map(|it| it.to_string())),
            printable(&row.args),
            or_dash(row.measured_seconds.map(show_seconds)),
            or_dash(row.predicted_seconds.map(|it| show_seconds(it) + mark)),
            or_dash(
                row.measured_seconds
                    .zip(row.predicted_seconds)
                    .map(|it| format!("{:.2}", it.0 / it.1)),
            ),
        ]
    };
    let heading = ["kernel", "device", "global", "local", "args", "measured", "predicted", "ratio"];
    let lines =
        Vec::from_iter([heading.map(String::from)].into_iter().chain(rows.iter().map(cells)));
    let is_guessed = rows.iter().any(|row| !row.exact && row.predicted_seconds.is_some());
    let guessed = if is_guessed { "; * marks guessed counts" } else { "" };
    let by = machine.map(|it| format!(", predicted by {}{guessed}", printable(&it)));
    format!(
        "{}\nOne launch, without transfers{}.\n",
        align_columns("", &lines, 2),
        by.unwrap_or_default()
    )
}
