//! `devmap calibrate`

use crate::train::{Job, load};
use devmap::Frontend;
use devmap_calibration::Flags;
use devmap_trainer::Seed;
use devmap_trainer::recipes::{LEAST_ROWS, Recipe};
use devmap_trainer::timing::Extent;

const EXAMPLES: &str = "\
Examples:
  devmap calibrate --cpu 0 --gpu 1 -o my-machine
  devmap calibrate --cpu xeon --gpu cuda:0 --budget 600 -o my-machine";

/// Time devmap's own kernels on two devices, and fit a machine and a model to them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    timing: Flags,
    /// The name of the hardware, for reports and metadata
    #[arg(long, value_name = "NAME", default_value = "custom")]
    platform: String,
}

pub fn run(Arguments { timing, platform }: Arguments) -> anyhow::Result<()> {
    // Training needs clang, which must not be found missing only after the timing.
    Frontend::clang()?;
    devmap_trainer::output::check(&timing.output, true)?;
    timing.run("devmap")?;
    let (recipe, seed) = (Recipe::TUNED, Seed(timing.seed));
    let table = timing.output.join("dataset.csv");
    let timed = load(&table, recipe.tokeniser(), &Frontend::default(), LEAST_ROWS)?;
    let (extent, platform) = (Extent::Whole, &platform);
    let job =
        Job { table: &table, recipe, recompiled: None, machine: None, extent, seed, platform };
    job.run(&timed, &timing.output)
}
