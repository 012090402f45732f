//! `devmap header`

use crate::guard::{self, Guard};
use crate::options::{ClangFlags, OptionFlags, Selection};
use crate::output::{log, print, warn_all};
use clap::{ArgMatches, error::ErrorKind};
use devmap::Frontend;
use devmap::header::{self, Gatherer, Header, Input};
use devmap_files::write_atomic;
use devmap_judge::Judge;
use devmap_machine::Machine;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

const EXAMPLES: &str = "\
Examples:
  devmap header kernels.cl --machine ryzen-7-3700x+rtx-2080 -o kernels.devmap.h
  devmap header --model my-model a.bc b.bc -o rules.h
  devmap header build/reports/ -o rules.h
  devmap header --prefix old_ old/k.cl --prefix new_ new/k.cl -o rules.h
  devmap header gemm.cl --prefix f32_ -DT=float --prefix f64_ -DT=double -o gemm.h

The header has, for each kernel,
  int devmap_use_gpu_KERNEL(uint64_t transfer, uint64_t wgsize);
and a lookup, which gives -1 for a name that it does not know:
  int devmap_use_gpu(const char *kernel, uint64_t transfer, uint64_t wgsize);
Unless only a classifier is named, it also has each device's time, from the kernel's integer arguments:
  devmap_seconds devmap_time_KERNEL(const devmap_launch *launch, ...);";

/// Write a C header that picks each kernel's device at launch
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The header, or `-` for standard output
    #[arg(short, long, value_name = "OUT.h")]
    output: PathBuf,
    /// The lookup's name, where two headers meet in one file
    #[arg(long, value_name = "NAME", default_value = "devmap_use_gpu", value_parser = identifier)]
    lookup: String,
    #[command(flatten)]
    options: OptionFlags<Self>,
    #[command(flatten)]
    clang: ClangFlags,
}

impl Selection for Arguments {
    fn has(name: &str) -> bool {
        ["platform", "recipe", "model", "machine", "trips"].contains(&name)
    }
}

/// The arguments whose order matters.
#[derive(clap::Args)]
struct Ordered {
    /// .cl, .ll, .bc or .spv files, or `-`; JSON reports, or folders of them; or a recording's folder
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Start the functions' names with this, for the files after it, or else for those before any prefix
    #[arg(long, value_name = "PREFIX", value_parser = prefix)]
    prefix: Vec<String>,
    /// A macro for the files of the prefix before it, or else for all
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    define: Vec<String>,
}

struct Inputs(Vec<Input>);

impl clap::Args for Inputs {
    fn augment_args(command: clap::Command) -> clap::Command {
        Ordered::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Ordered::augment_args_for_update(command)
    }
}

impl clap::FromArgMatches for Inputs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Ordered { files, prefix, define } = Ordered::from_arg_matches(matches)?;
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let starts: Vec<usize> = places("prefix").collect();
        // Group 0 is what stands before any prefix.
        let groups = |id| places(id).map(|place| starts.partition_point(|&start| start < place));
        let files_of = |wanted| -> Vec<&PathBuf> {
            groups("files").zip(&files).filter(|it| it.0 == wanted).map(|it| it.1).collect()
        };
        let are_lent = (1..=prefix.len()).any(|group| files_of(group).is_empty());
        let mut inputs = Vec::new();
        let prefixes = [""].into_iter().chain(prefix.iter().map(String::as_str));
        for (group, prefix) in prefixes.enumerate().skip(are_lent.into()) {
            let own = Some(files_of(group)).filter(|own| !own.is_empty());
            let paths = own.unwrap_or_else(|| files_of(0));
            if paths.is_empty() && group > 0 {
                let cause = format!("--prefix {prefix} has no file; name one after it\n");
                return Err(clap::Error::raw(ErrorKind::MissingRequiredArgument, cause));
            }
            let macros = groups("define").zip(&define).filter(|it| it.0 == 0 || it.0 == group);
            let flags: Vec<OsString> = macros.map(|(_, text)| format!("-D{text}").into()).collect();
            let input = |path: &PathBuf| Input {
                path: path.clone(),
                prefix: prefix.to_owned(),
                flags: flags.clone(),
            };
            inputs.extend(paths.into_iter().map(input));
        }
        Ok(Self(inputs))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

fn identifier(text: &str) -> Result<String, &'static str> {
    let cause = "not a name that C and C++ let a function have";
    header::is_identifier(text).then(|| text.to_owned()).ok_or(cause)
}

/// It may be empty, for files that come after another prefix's.
fn prefix(text: &str) -> Result<String, &'static str> {
    identifier(&format!("{text}devmap")).map(|_| text.to_owned())
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { inputs: Inputs(inputs), output, lookup, options, clang } = arguments;
    let (mut options, mut frontend) = (options.options(), Frontend::from(clang));
    if options.model.is_some() && inputs.iter().any(Input::is_report) {
        log("note: a report keeps the rules of the model that made it");
    }
    let (machine, names_machine) =
        (options.timing_machine().map(Machine::named), options.machine.is_some());
    let machine = machine.transpose()?.map(Arc::new);
    if let Some(machine) = &machine {
        frontend = frontend.for_machine(machine);
    }
    // A classifier that is named beside a machine makes the rules, and the machine only the times.
    options.machine = options.machine.filter(|_| options.model.is_none());
    let judge = &Judge::load(options)?.storing();
    let mut files = judge.input_files();
    files.extend(machine.iter().flat_map(|machine| machine.files.clone()));
    for input in &inputs {
        files.extend(input.files()?);
    }
    let guard = Guard::new(guard::file(&output), files, &mut frontend)?;
    let machine = machine.as_ref();
    let (entries, warnings) =
        Gatherer { judge, frontend: &frontend, machine, names_machine }.gather(&inputs)?;
    warn_all(&warnings);
    guard.check_includes()?;
    if entries.is_empty() {
        log("warning: there is no kernel in the input");
    }
    let machine = machine.filter(|_| names_machine || entries.iter().any(|it| it.time.is_some()));
    let Header { text, warnings } =
        Header::new(&entries, &lookup, machine.map(|it| it.identity()).as_deref())?;
    warn_all(&warnings);
    if output.as_os_str() == "-" {
        return Ok(print(text)?);
    }
    Ok(write_atomic(&output, text.as_bytes())?)
}
