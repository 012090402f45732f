//! `devmap train`

use crate::guard::Guard;
use crate::options::ClangFlags;
use crate::output::{log, progress_bar, warn_all};
use anyhow::{Context, ensure};
use devmap::timed::{self, TimedData};
use devmap::{Frontend, data, start};
use devmap_files::{refuse_overwrite, write_folder_atomic};
use devmap_judge::ModelChoice;
use devmap_machine::{CorrectionFiles, MACHINE_FILE, Machine};
use devmap_model::{MODEL_FILES, Model, ModelFiles, Summary, Tokeniser};
use devmap_trainer::recipes::{LEAST_ROWS, Part, Recipe, Source, sole_winner};
use devmap_trainer::timing::{self, Extent, TimingRecipe, TrainedMachine};
use devmap_trainer::{DataTable, Dataset, Seed};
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

    /// A folder, or a platform's shipped model of this recipe.
    pub fn named_model(&self, name: &str) -> ModelChoice {
        match (ModelChoice::named(name), self.recipe) {
            (choice, RecipeName::Tuned) => choice,
            (ModelChoice::Folder(_), RecipeName::Paper) => {
                conflict("--recipe cannot be used with a model folder")
            }
            (shipped, RecipeName::Paper) => shipped.with_recipe("paper").expect("it is shipped"),
        }
    }

    /// With the model that it is of.
    pub fn source(&self) -> anyhow::Result<Option<(Source, Model)>> {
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

fn load_source(name: &str) -> anyhow::Result<(Source, Model)> {
    let model = ModelChoice::named(name)
        .load()
        .context("--from takes nvidia-gtx970, amd-tahiti or a model folder")?;
    let source = Source::from_model(&model)
        .with_context(|| format!("{name}: --from needs a model that the tuned recipe trained"))?;
    Ok((source, model))
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { data, output, platform, recompile, correction, training, clang } = arguments;
    ensure!(!output.is_file(), "{}: a model is a folder, but this is a file", output.display());
    let source = training.source()?.map(|(source, _)| source);
    let recipe = training.recipe(source.as_ref(), Vec::new());
    // The --from model and the --machine may be adapted in place.
    let machine_files = [MACHINE_FILE, CorrectionFiles::NETWORK, CorrectionFiles::TREES];
    let outputs: Vec<PathBuf> =
        MODEL_FILES.iter().chain(&machine_files).map(|name| output.join(name)).collect();
    let mut frontend = Frontend::from(clang);
    let guard = Guard::new(&outputs, [&data], &mut frontend)?;
    let timed = load(&data, recipe.tokeniser(), &frontend, LEAST_ROWS)?;
    refuse_overwrite(&outputs, timed.dataset.rows.iter().map(|row| &row.entry.file))?;
    guard.check_includes()?;
    let recompiled =
        recompile.then(|| self::recompile(&data, &timed.dataset, &frontend)).transpose()?;
    let platform = platform.unwrap_or_else(|| default_platform(&data).to_owned());
    let model =
        train_model(&timed.dataset, recompiled.as_deref(), &recipe, training.seed(), &platform);
    let extent = [Extent::Whole, Extent::Trees, Extent::Formula][correction as usize];
    let machine = timing_recipe(&data, &timed, training.machine.as_deref(), training.seed())?;
    let machine =
        machine.map(|recipe| train_machine(&timed, &recipe, extent, &platform)).transpose()?;
    write(&output, &timed, &platform, &model, machine.as_ref())
}

/// `None` where the table has no row for a machine.
pub fn timing_recipe(
    path: &Path,
    timed: &TimedData,
    machine: Option<&str>,
    seed: Seed,
) -> anyhow::Result<Option<TimingRecipe>> {
    if timed.rows.is_empty() {
        ensure!(
            machine.is_none(),
            "{}: --machine needs rows with global,local,args,kernel_cpu,kernel_gpu",
            path.display()
        );
        return Ok(None);
    }
    let known = match machine {
        Some(name) => {
            let start = Machine::named(name)?;
            warn_all(&start.notes);
            Some(start.devices)
        }
        None => start::probed(path)?,
    };
    if known.is_none() {
        log("note: the machine's link and dispatch times are typical ones; --machine names better");
    }
    Ok(Some(TimingRecipe { start: known.unwrap_or_else(start::typical), seed }))
}

pub fn train_machine(
    timed: &TimedData,
    recipe: &TimingRecipe,
    extent: Extent,
    name: &str,
) -> anyhow::Result<TrainedMachine> {
    let bar = progress_bar(timing::STEPS, "fitting times");
    Ok(recipe.train(&timed.rows.iter().collect::<Vec<_>>(), extent, name, &|| bar.inc(1))?)
}

/// Replaces the model and the machine as one.
pub fn write(
    output: &Path,
    timed: &TimedData,
    platform: &str,
    model: &ModelFiles,
    machine: Option<&TrainedMachine>,
) -> anyhow::Result<()> {
    let of_machine = machine.map(TrainedMachine::files).unwrap_or_default();
    let files = MODEL_FILES
        .into_iter()
        .zip(&model.0)
        .chain(of_machine.iter().map(|(name, bytes)| (*name, bytes)));
    write_folder_atomic(
        output,
        &files.map(|(name, bytes)| (name, &bytes[..])).collect::<Vec<_>>(),
    )?;
    log(format!(
        "wrote {platform}@{} to {}, from {} rows",
        model.digest(),
        output.display(),
        timed.dataset.rows.len()
    ));
    if let Some(TrainedMachine { machine, .. }) = machine {
        let [cpu, gpu] = machine.devices.each_ref().map(|device| device.error).into();
        log(format!(
            "wrote the machine {} there too, from {} rows",
            machine.identity(),
            timed.rows.len()
        ));
        log(format!(
            "on unseen kernels, expect times within a median factor of {cpu:.2} on the CPU, and {gpu:.2} on the GPU"
        ));
    }
    Ok(())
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
    let table = DataTable::read(path)?;
    let rows = table.entries.len();
    ensure!(
        rows >= least_rows,
        "{}: too few rows: training needs {least_rows}, and there are {rows}; record more kernels or sizes",
        path.display()
    );
    let bar = progress_bar(rows, "reading kernels");
    let timed = timed::load(table, tokeniser, frontend, &|| bar.inc(1))?;
    drop(bar);
    if let [first, more @ ..] = &timed.left_out[..] {
        let more = if more.is_empty() {
            String::new()
        } else {
            format!(" (and {} more rows)", more.len())
        };
        log(format!("warning: left out of the times: {first}{more}"));
    }
    Ok(timed)
}

pub fn train_model(
    dataset: &Dataset,
    recompiled: Option<&[Option<Summary>]>,
    recipe: &Recipe,
    seed: Seed,
    platform: &str,
) -> ModelFiles {
    let rows = dataset.all();
    if let Some(winner) = sole_winner(&rows) {
        log(format!(
            "note: the {} wins all {} rows, so this model always chooses it",
            winner.name(),
            rows.len()
        ));
    }
    let bar = progress_bar(recipe.steps(), "training");
    let trained = match recompiled {
        Some(recompiled) => recipe.train_augmented(&rows, recompiled, seed, &|| bar.inc(1)),
        None => recipe.train(&rows, seed, &|| bar.inc(1)),
    };
    trained.export(platform, seed, rows.len())
}

fn default_platform(data: &Path) -> &'static str {
    match data.file_stem().and_then(|stem| stem.to_str()) {
        Some("cgo17-amd") => "amd-tahiti",
        Some("cgo17-nvidia") => "nvidia-gtx970",
        _ => "custom",
    }
}
