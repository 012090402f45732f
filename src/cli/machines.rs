//! `devmap machines`

use crate::output::{print, print_json};
use devmap_files::align_columns;
use devmap_machine::catalogue::{Entry, entries};
use devmap_machine::{Kind, Machine};

const EXAMPLES: &str = "\
Examples:
  devmap machines
  devmap machines ryzen-7-3700x+rtx-2080 > my-machine.toml";

/// List the CPUs and GPUs that --machine knows by name, or print one machine's figures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Print this machine as a machine file, with all its rates
    #[arg(value_name = "MACHINE", conflicts_with = "json")]
    machine: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { machine, json }: Arguments) -> anyhow::Result<()> {
    if let Some(name) = machine {
        return Ok(print(Machine::named(&name)?.description())?);
    } else if json {
        return Ok(print_json(
            &serde_json::json!({"format": 1, "devices": entries().collect::<Vec<_>>()}),
        )?);
    }
    let heading =
        ["name", "type", "units", "GFLOPS", "double", "memory GB/s", "link GB/s"].map(String::from);
    let line = |Entry { kind, sheet, .. }| {
        let figure =
            |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.0}"));
        let kind = if kind == Kind::Cpu {
            "CPU"
        } else if sheet.shared_memory {
            "integrated GPU"
        } else {
            "GPU"
        };
        let [units, single, double, memory, link] = [
            sheet.compute_units,
            Some(sheet.fp32_gflops),
            sheet.fp64_gflops,
            Some(sheet.memory_gbs),
            sheet.write_gbs.or(sheet.read_gbs),
        ]
        .map(figure);
        [sheet.name, kind.to_owned(), units, single, double, memory, link]
    };
    let table =
        align_columns("", &[heading].into_iter().chain(entries().map(line)).collect::<Vec<_>>(), 2);
    Ok(print(
        table
            + "\nName a pair as --machine CPU+GPU. The figures are from clpeak's logs; --json names each.\n",
    )?)
}
