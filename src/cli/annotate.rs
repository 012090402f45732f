//! `devmap annotate`

use crate::decide;
use crate::guard::{self, Guard};
use crate::options::{Annotating, ClangFlags, OptionFlags};
use crate::output::log;
use devmap::{Frontend, input};
use devmap_files::{refuse_overwrite, write_atomic, write_durable};
use devmap_judge::{Judge, Sentence, annotate, select};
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
    /// A .cl, .ll, .bc or .spv file, or `-` for standard input
    file: PathBuf,
    /// Textual IR if it ends in .ll or is `-` for standard output; otherwise bitcode
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    options: OptionFlags<Annotating>,
    #[command(flatten)]
    clang: ClangFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { file, output, options, clang } = arguments;
    let judge = Judge::load(options.options())?;
    let (mut frontend, report) = (decide::frontend(&judge, clang), &judge.options.report);
    let outputs = guard::file(&output).into_iter().chain(report);
    // IR may be annotated in place.
    refuse_overwrite(
        outputs.clone().filter(|&to| Frontend::is_source(&file) || Some(to) == report.as_ref()),
        [input::file(&file)],
    )?;
    let guard = Guard::new(outputs, judge.input_files(), &mut frontend)?;
    frontend.with_module(&file, |loaded| {
        guard.check_includes()?;
        let judged = decide::decide_one(&judge, loaded.module(), &file)?;
        annotate(&judged, judge.options.embed);
        for it in select(&judged, &judge.options).iter().filter(|it| it.obstacle.is_some()) {
            log(format!(
                "note: {}",
                Sentence::of_selection(&it.region.name(), it.obstacle.as_deref())
            ));
        }
        if output.as_os_str() == "-" {
            return Ok(std::io::stdout().write_all(&loaded.to_text())?);
        }
        let is_text =
            output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ll"));
        let is_in_place = refuse_overwrite([&output], [input::file(&file)]).is_err();
        let write = if is_in_place { write_durable } else { write_atomic };
        Ok(write(&output, &if is_text { loaded.to_text() } else { loaded.to_bitcode() })?)
    })?
}
