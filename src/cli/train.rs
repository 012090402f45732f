//! `devmap train`

use crate::guard::Guard;
use crate::options::ClangFlags;
use crate::output::{log, progress_bar, warn_all};
use anyhow::{Context, ensure};
use devmap::timed::{self, TimedData};
use devmap::{Frontend, data, start};
use devmap_files::{refuse_overwrite, require_writable};
use devmap_judge::ModelChoice;
use devmap_machine::Machine;
use devmap_model::{Device, Summary, Tokeniser};
use devmap_trainer::recipes::{LEAST_ROWS, Part, Recipe, Source, sole_winner};
use devmap_trainer::timing::{Extent, TimingRecipe, TrainedMachine};
use devmap_trainer::{DataTable, Dataset, Seed, output};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  devmap train runs/dataset.csv -o my-model
  devmap train runs/dataset.csv -o my-model --from nvidia-gtx970
  devmap train cgo17-amd.csv -o replica --recipe paper --seed 7";

/// Train a model on timed launches, and a machine too if the table has their sizes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu; or the public cgo17-*.csv
    #[arg(value_name = "DATA.csv")]
    data: PathBuf,
    /// The folder for the model and the machine
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The name of the hardware, for reports and metadata [default: custom, or the public data's]
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// Also learn each row as clang compiles its `src` column today, as the shipped paper models did
    #[arg(long)]
    recompile: bool,
    /// For a table with launch sizes: how much to correct the machine's formula by
    #[arg(long, value_name = "BY", default_value = "all")]
    correction: CorrectionName,
    #[command(flatten)]
    training: TrainingFlags,
    #[command(flatten)]
    clang: ClangFlags,
}

#[derive(clap::Args)]
pub struct TrainingFlags {
    #[arg(long, default_value = "tuned")]
    /// How to train
    recipe: RecipeName,
    /// Start from a shipped platform's model, or from a tuned model's folder
    #[arg(long, value_name = "PLATFORM")]
    from: Option<String>,
    /// The machine that the rows refine [default: what `calibrate` probed, or else typical devices]
    #[arg(long, value_name = "MACHINE")]
    pub machine: Option<String>,
    /// The same seed and data give the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum RecipeName {
    /// Compiler-neutral tokens and features; trains in seconds
    Tuned,
    /// The paper's network and stacked ensemble
    Paper,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CorrectionName {
    /// The network and the trees
    All,
    Trees,
    None,
}

impl TrainingFlags {
    pub fn seed(&self) -> Seed {
        Seed(self.seed)
    }

    /// Finds a folder, or a platform's shipped model of this recipe.
    pub fn named_model(&self, name: &str) -> ModelChoice {
        match (ModelChoice::named(name), self.recipe) {
            (choice, RecipeName::Tuned) => choice,
            (ModelChoice::Folder(_), RecipeName::Paper) => {
                conflict("--recipe cannot be used with a model folder")
            }
            (shipped, RecipeName::Paper) => shipped.with_recipe("paper").expect("it is shipped"),
        }
    }

    /// Loads the model that `--from` names.
    pub fn source(&self) -> anyhow::Result<Option<Source>> {
        self.from.as_deref().map(load_source).transpose()
    }

    pub fn recipe<'s>(&self, source: Option<&'s Source>, without: Vec<Part>) -> Recipe<'s> {
        match self.recipe {
            RecipeName::Tuned => Recipe::Tuned { without, source },
            RecipeName::Paper if source.is_none() && without.is_empty() => Recipe::Paper,
            RecipeName::Paper => conflict("--from and --without need --recipe tuned"),
        }
    }
}

fn conflict(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

fn load_source(name: &str) -> anyhow::Result<Source> {
    let model = ModelChoice::named(name)
        .load()
        .context("--from takes nvidia-gtx970, amd-tahiti or a model folder")?;
    Source::from_model(&model)
        .with_context(|| format!("{name}: --from needs a model that the tuned recipe trained"))
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { data, output, platform, recompile, correction, training, clang } = arguments;
    ensure!(!output.is_file(), "{}: a model is a folder, but this is a file", output.display());
    let source = training.source()?;
    let recipe = training.recipe(source.as_ref(), Vec::new());
    // The --from model and a trained --machine may be adapted in place.
    let (outputs, mut frontend) = (output::files(&output), Frontend::from(clang));
    let guard = Guard::new(&outputs, [&data], &mut frontend)?;
    let timed = load(&data, recipe.tokeniser(), &frontend, LEAST_ROWS)?;
    refuse_overwrite(&outputs, timed.dataset.rows.iter().map(|row| &row.entry.file))?;
    guard.check_includes()?;
    let recompiled =
        recompile.then(|| self::recompile(&data, &timed.dataset, &frontend)).transpose()?;
    let job = Job {
        table: &data,
        recipe,
        recompiled,
        machine: training.machine.as_deref(),
        extent: [Extent::Whole, Extent::Trees, Extent::Formula][correction as usize],
        seed: training.seed(),
        platform: platform.as_deref().unwrap_or(DataTable::platform(&data)),
    };
    job.run(&timed, &output)
}

/// What `train` and `calibrate` both do once a table is loaded.
pub struct Job<'a> {
    pub table: &'a Path,
    pub recipe: Recipe<'a>,
    pub recompiled: Option<Vec<Option<Summary>>>,
    /// The machine that the rows refine.
    pub machine: Option<&'a str>,
    pub extent: Extent,
    pub seed: Seed,
    pub platform: &'a str,
}

impl Job<'_> {
    /// Trains a model, and a machine if the table has launch sizes, and writes them to `folder`.
    pub fn run(self, timed: &TimedData, folder: &Path) -> anyhow::Result<()> {
        let Self { table, recipe, recompiled, machine, extent, seed, platform } = self;
        let (rows, count) = (timed.dataset.all(), timed.dataset.rows.len());
        let timing = timing_recipe(table, timed, machine, seed)?;
        output::check(folder, timing.is_some())?;
        require_writable(folder)?;
        if let Some(winner) = sole_winner(&rows).map(Device::name) {
            log(format!(
                "note: the {winner} wins all {count} rows, so this model always chooses it"
            ));
        }
        let bar = progress_bar(recipe.steps(), "training");
        let trained = match recompiled {
            Some(recompiled) => recipe.train_augmented(&rows, &recompiled, seed, &|| bar.inc(1)),
            None => recipe.train(&rows, seed, &|| bar.inc(1)),
        };
        drop(bar);
        let fit = |recipe: TimingRecipe| {
            let bar = progress_bar(TimingRecipe::STEPS, "fitting times");
            recipe.train(&timed.rows, extent, platform, &|| bar.inc(1))
        };
        let machine = timing.map(fit).transpose()?;
        let model = trained.export(platform, seed, count);
        output::write(folder, &model, machine.as_ref())?;
        log(format!(
            "wrote {platform}@{} to {}, from {count} rows",
            model.digest(),
            folder.display()
        ));
        if let Some(TrainedMachine { machine, .. }) = machine {
            let (name, count) = (machine.identity(), timed.rows.len());
            let (cpu, gpu) = (machine.devices.cpu.error, machine.devices.gpu.error);
            log(format!("wrote the machine {name} there too, from {count} rows"));
            log(format!(
                "on unseen kernels, expect times within a median factor of {cpu:.2} on the CPU, \
                 and {gpu:.2} on the GPU"
            ));
        }
        Ok(())
    }
}

/// Fails unless some row has launch sizes and kernel times, which `flag` needs.
pub fn require_times(flag: &str, table: &Path, timed: &TimedData) -> anyhow::Result<()> {
    let columns = "global,local,args,kernel_cpu,kernel_gpu";
    ensure!(!timed.rows.is_empty(), "{}: {flag} needs rows with {columns}", table.display());
    Ok(())
}

/// Gives `None` if the table has no row that a machine could be fitted to.
pub fn timing_recipe(
    table: &Path,
    timed: &TimedData,
    machine: Option<&str>,
    seed: Seed,
) -> anyhow::Result<Option<TimingRecipe>> {
    let known = match machine {
        Some(name) => {
            require_times("--machine", table, timed)?;
            let start = Machine::named(name)?;
            warn_all(&start.notes);
            Some(start.devices)
        }
        None if timed.rows.is_empty() => return Ok(None),
        None => start::probed(table)?,
    };
    if known.is_none() {
        log("note: the machine's link and dispatch times are typical ones; --machine names better");
    }
    Ok(Some(TimingRecipe { start: known.unwrap_or_else(start::typical), seed }))
}

pub fn recompile(
    path: &Path,
    dataset: &Dataset,
    frontend: &Frontend,
) -> anyhow::Result<Vec<Option<Summary>>> {
    let recompiled = data::recompile(dataset, frontend)?;
    ensure!(
        recompiled.iter().any(Option::is_some),
        "{}: --recompile needs a 'src' column with source that compiles",
        path.display()
    );
    Ok(recompiled)
}

pub fn load(
    path: &Path,
    tokeniser: Tokeniser,
    frontend: &Frontend,
    least_rows: usize,
) -> anyhow::Result<TimedData> {
    let table = DataTable::read_at_least(path, least_rows)?;
    let bar = progress_bar(table.entries.len(), "reading kernels");
    let timed = timed::load(table, tokeniser, frontend, &|| bar.inc(1))?;
    drop(bar);
    if let [first, more @ ..] = &timed.left_out[..] {
        let more = (!more.is_empty()).then(|| format!(" (and {} more rows)", more.len()));
        log(format!("warning: left out of the times: {first}{}", more.unwrap_or_default()));
    }
    Ok(timed)
}
