//! The flags that `devmap calibrate` and `devmap-time` share.

use std::path::PathBuf;

#[derive(Default, clap::Args)]
pub struct Flags {
    /// The CPU: an index from `devmap devices`, or part of an OpenCL device's name
    #[arg(long, value_name = "DEVICE")]
    pub cpu: String,
    /// The GPU, likewise; or cuda:N for a CUDA device
    #[arg(long, value_name = "DEVICE")]
    pub gpu: String,
    /// The folder for dataset.csv with the times. A second run adds what is missing
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Seconds for timing. The smallest size of ten kernels always runs
    #[arg(long, value_name = "SECONDS", default_value_t = 180)]
    pub budget: u32,
    /// Timed launches of each size, and more of short ones; the table gets their median
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,
    /// Chooses the generated kernels
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Time only these programs or kernels, such as micro,generated/stencil,saxpy
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub only: Vec<String>,
}
