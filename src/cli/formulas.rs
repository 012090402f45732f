//! `devmap formulas`

use crate::guard::{self, Guard};
use crate::options::ClangFlags;
use crate::output::{log, print, warn_all};
use devmap::{Frontend, Linked};
use devmap_files::{printable, write_atomic};
use devmap_ir::{Module, Purpose};
use devmap_judge::formulas;
use devmap_model::report::{KernelFormula, REPORT_FORMAT, to_json_with_formulas};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap formulas kernels.cl -o kernels.json
  devmap formulas kernels.cl -o kernels.json --build-options '-D TILE=16 -cl-fast-relaxed-math'";

/// Write what the run-time library needs of each kernel, for any machine
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// .cl, .ll or .bc files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The JSON file, or `-` for standard output
    #[arg(short, long, value_name = "OUT.json")]
    output: PathBuf,
    /// The options that the program gives clBuildProgram
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    build_options: Option<String>,
    /// Also write the paths of the included files here, each ended by a NUL
    #[arg(long, value_name = "FILE")]
    includes: Option<PathBuf>,
    /// Likewise the folders that the build options name for headers, for the library's cache
    #[arg(long, value_name = "FILE", hide = true)]
    include_folders: Option<PathBuf>,
    #[command(flatten)]
    clang: ClangFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { files, output, build_options, includes, include_folders, clang } = arguments;
    let mut frontend = Frontend::from(clang).with_source_names();
    let built =
        build_options.iter().flat_map(|options| devmap_measure::recording::clang_flags(options));
    let built = Vec::from_iter(built);
    frontend.flags.splice(..0, built.iter().map(Into::into));
    let outputs = guard::file(&output).into_iter().chain(&includes).chain(&include_folders);
    let guard = Guard::new(outputs, &files, &mut frontend)?;
    let linked = Linked::new(&frontend, &files)?;
    warn_all(&linked.warnings);
    let all = linked.map(|_, loaded| with_offsets(loaded.module()))?.concat();
    guard.check_includes()?;
    for kernel in &all {
        if let Err(reason) = kernel.formula() {
            let name = printable(&kernel.name);
            log(format!("warning: kernel '{name}' cannot be counted: {reason}"));
        }
    }
    if all.is_empty() {
        log("warning: there is no kernel in the input");
    }
    if let Some(list) = includes {
        let ended = |path: &PathBuf| [path.as_os_str().as_encoded_bytes(), b"\0"].concat();
        write_atomic(&list, &guard.includes()?.iter().flat_map(ended).collect::<Vec<_>>())?;
    }
    if let Some(list) = include_folders {
        let folders = built.iter().filter_map(|flag| flag.strip_prefix("-I"));
        write_atomic(&list, String::from_iter(folders.flat_map(|it| [it, "\0"])).as_bytes())?;
    }
    let json = to_json_with_formulas(&serde_json::json!({"format": REPORT_FORMAT}), &all);
    match guard::file(&output) {
        Some(file) => write_atomic(file, json.as_bytes())?,
        None => print(json)?,
    }
    Ok(())
}

/// Only a running program knows whether its launches have an offset, so it gets both formulas.
fn with_offsets(module: Module) -> Vec<KernelFormula> {
    let [plain, moved] =
        [Purpose::Storage, Purpose::Offsets].map(|it| formulas(module, module.kernels(), it));
    let both = |(mut plain, moved): (KernelFormula, KernelFormula)| {
        plain.offset_formula = moved.formula().ok().cloned();
        plain
    };
    plain.into_iter().zip(moved).map(both).collect()
}
