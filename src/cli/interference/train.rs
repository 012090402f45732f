use super::flags::{TableFlags, TrainFlags};
use super::output::{note, warn};
use anyhow::{Context, Result};
use clap::Args;
use devmap_files::refuse_overwrite;
use devmap_interference::dataset::Dataset;
use devmap_interference::recipe::Options;
use devmap_interference::train::train;
use std::path::{Path, PathBuf};

/// Choose the method that does best on unseen kernels of a table, and write a model
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference train suite.csv -o board.json --coverage 0.9
  devmap interference train suite.csv -o board.json --recipe paper --features table3
  devmap interference train suite.csv -o my-machine/slowdown-gpu.json
  devmap interference train runs.csv -o model.json --kernel name --level load --slowdown busy/idle")]
pub struct Arguments {
    /// The model to write
    #[arg(short, long, value_name = "MODEL.json")]
    output: PathBuf,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    training: TrainFlags,
}

pub fn run(arguments: Arguments) -> Result<()> {
    refuse_overwrite([&arguments.output], [&arguments.table.table])?;
    let data = arguments.table.read()?;
    write_model(&arguments.table, &data, &arguments.training.options(), &arguments.output)
}

pub fn write_model(table: &TableFlags, data: &Dataset, options: &Options, to: &Path) -> Result<()> {
    let model = train(data, options).with_context(|| table.table.display().to_string())?;
    model.write(to)?;
    if let Some(shortfall) = options.coverage.and_then(|x| model.calibration.shortfall(x)) {
        warn(shortfall);
    }
    let (path, method) = (to.display(), model.method().name());
    note(format_args!(
        "wrote {path}, by the method '{method}'; `devmap interference eval` tells how good it is"
    ));
    Ok(())
}
