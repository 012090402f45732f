//! `devmap flags`

use crate::options::{Annotating, OptionFlags};
use crate::output::print;
use anyhow::Context;
use devmap::doctor::find_plugin;
use devmap_files::{find_library, read_bytes};
use devmap_ir::LLVM_MAJOR;
use devmap_judge::Judge;
use devmap_model::digest;

const EXAMPLES: &str = "\
Examples:
  clang-19 $(devmap flags --llvm 19) -Rpass=devmap -target spir64 -emit-llvm -c k.cl
  ccache clang-22 $(devmap flags --llvm 22 --model my-model --embed) -c k.cu
  clang-19 $(devmap flags --select) -fopenmp --offload-arch=sm_80 program.c

The flags hold a stamp of the plugin, the model and the tables, so that a compiler cache sees
them change. Run `devmap flags` in each build, not once when configuring. Paths with spaces
are quoted for a shell: use them through make or `eval`.";

/// Print the clang flags that load the plugin with these options
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// clang's major version
    #[arg(long, value_name = "N", default_value_t = LLVM_MAJOR, value_parser = clap::value_parser!(u32).range(19..=22))]
    llvm: u32,
    #[command(flatten)]
    options: OptionFlags<Annotating>,
}

pub fn run(Arguments { llvm, options }: Arguments) -> anyhow::Result<()> {
    let plugin = find_plugin(llvm).with_context(|| {
        format!("libdevmap-{llvm}.so is not installed; `scripts/install --llvm {llvm}` builds it, and DEVMAP_LIB_DIR names its folder")
    })?;
    // A fault in the set-up shows here, once, and not in every compile.
    let judge = Judge::load(options.options())?;
    let contents =
        [plugin.clone()].into_iter().chain(judge.input_files()).map(|file| read_bytes(&file));
    let stamp = digest(contents.collect::<Result<Vec<_>, _>>()?.iter().map(Vec::as_slice));

    // clang 19 knows a plugin's options only if -fplugin loads it too.
    let mut flags =
        ["-fplugin", "-fpass-plugin"].map(|flag| format!("{flag}={}", plugin.display())).to_vec();
    // Or `arg` could name an argument only by its position.
    flags.extend(judge.machine().map(|_| "-fno-discard-value-names".to_owned()));
    for (name, value) in judge.options.list().into_iter().chain([("stamp", stamp)]) {
        // Behind -Xclang, a HIP build does not pass the option on to its linker.
        flags.extend(
            ["-Xclang", "-mllvm", "-Xclang", &format!("-devmap-{name}={value}")].map(String::from),
        );
    }
    if judge.options.select {
        flags.extend(link_flags()?);
    }
    // A build may give these flags to clang for files that are no kernels, such as assembly.
    flags.insert(0, "--start-no-unused-arguments".to_owned());
    flags.push("--end-no-unused-arguments".to_owned());
    let quoted = flags.iter().map(|flag| quote(flag)).collect::<Result<Vec<_>, _>>()?;
    Ok(print(quoted.join(" ") + "\n")?)
}

/// The guards call the run-time library. These flags may come before the files that need it.
fn link_flags() -> anyhow::Result<Vec<String>> {
    let library = find_library("libdevmap_runtime.so.1")
        .context("libdevmap_runtime.so.1 is not installed; DEVMAP_LIB_DIR names its folder")?;
    let [folder, library] =
        [library.with_file_name(""), library].map(|it| it.display().to_string());
    let words = ["--push-state", "--no-as-needed", &library, "--pop-state", "-rpath", &folder];
    Ok(words.iter().flat_map(|word| ["-Xlinker", word]).map(String::from).collect())
}

/// Quotes only where needed, as `$(devmap flags)` would keep the quotes.
fn quote(flag: &str) -> Result<String, shlex::QuoteError> {
    let is_plain = flag.chars().all(|c| c.is_alphanumeric() || "-_=/.+,:@%".contains(c));
    Ok(if is_plain { flag.to_owned() } else { shlex::try_quote(flag)?.into_owned() })
}
