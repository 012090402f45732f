//! `devmap annotate`

use crate::options::{ClangFlags, PluginFlags};
use crate::output::warn_all;
use devmap_files::write_atomic;
use devmap_judge::{Judge, annotate};
use devmap_tools::Frontend;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  devmap annotate saxpy.cl -o saxpy.bc --transfer 64MiB --wgsize 256
  devmap annotate module.bc -o - --model my-model | grep devmap
  devmap annotate k.cl -o k.bc --report k.json --embed -- --target=nvptx64";

/// Write a module with each kernel's decision as metadata: what the pass does, without opt
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A .cl, .ll or .bc file
    file: PathBuf,
    /// Textual IR if it ends in .ll or is `-` for standard output; otherwise bitcode
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Put the launch rules in a section that reaches the object file
    #[arg(long)]
    embed: bool,
    #[command(flatten)]
    options: PluginFlags,
    #[command(flatten)]
    clang: ClangFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { file, output, embed, options, clang } = arguments;
    let judge = Judge::load(options.into())?;
    Frontend::from(clang).with_module(&file, |loaded| {
        let module = loaded.module();
        let mut judged = judge.judge_alone(module, &file.to_string_lossy());
        judge.warn_of_unused_slowdowns(&mut judged.report);
        warn_all(&judged.report.warnings);
        annotate(module, &judged, embed);
        if let Some(to) = &judge.options.report {
            judged.report.write(to, &file, &module.triple())?;
        }
        if output.as_os_str() == "-" {
            return Ok(std::io::stdout().write_all(&loaded.to_text())?);
        }
        let is_text =
            output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ll"));
        Ok(write_atomic(&output, &if is_text { loaded.to_text() } else { loaded.to_bitcode() })?)
    })?
}
