//! `devmap-time`: the timing half of `devmap calibrate`, for a machine without LLVM.

use clap::Parser;
use devmap_calibration::{Flags, log};
use std::process::ExitCode;

const PROGRAM: &str = "devmap-time";
const EXAMPLES: &str = "\
Examples:
  devmap-time --cpu 0 --gpu cuda:0 --budget 600 -o board
  devmap train board/dataset.csv -o board     (on any machine with devmap)";

/// Time devmap's own kernels on two devices, for `devmap train` to read here or elsewhere
#[derive(Parser)]
#[command(name = PROGRAM, version, after_help = EXAMPLES)]
struct Command {
    #[command(flatten)]
    flags: Flags,
}

fn main() -> ExitCode {
    match Command::parse().flags.run(PROGRAM) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            log(PROGRAM, format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
