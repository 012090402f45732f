//! `devmap machines`

use crate::output::{print, print_json};
use anyhow::ensure;
use devmap_files::{align_columns, printable};
use devmap_machine::catalogue::{Entry, nearest, search};
use devmap_machine::{HOST, Machine};
use std::path::Path;

const EXAMPLES: &str = "\
Examples:
  devmap machines
  devmap machines rtx 40
  devmap machines host
  devmap machines ryzen-7-7700x+rtx-4070 > my-machine.toml";

/// List or search the CPUs and GPUs that --machine knows by name, or print one machine's figures
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Words of a device's name, type, vendor or architecture; or a machine, which is printed as a
    /// machine file with all its rates
    #[arg(value_name = "WORDS|MACHINE")]
    words: Vec<String>,
    /// Print the list as JSON, with each device's peaks and source
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { words, json }: Arguments) -> anyhow::Result<()> {
    let words = words.join(" ");
    let path = Path::new(&words);
    if words == HOST || words.contains(['+', '/']) || words.ends_with(".toml") || path.exists() {
        ensure!(!json, "--json is for the list, and a machine is printed as a machine file");
        let machine = Machine::named(&words)?;
        let notes =
            String::from_iter(machine.notes.iter().map(|note| format!("# Note: {note}.\n")));
        return Ok(print(notes + &machine.description())?);
    }
    let found = search(&words);
    ensure!(
        !found.is_empty(),
        "no device has all of '{}'; the nearest are {}",
        printable(&words),
        nearest(&words, None)
    );
    if json {
        return Ok(print_json(&serde_json::json!({"format": 1, "devices": found}))?);
    }
    let heading = [
        "name",
        "type",
        "architecture",
        "units",
        "GFLOPS",
        "double",
        "memory GB/s",
        "link GB/s",
        "GiB",
    ];
    let lines =
        Vec::from_iter([heading.map(String::from)].into_iter().chain(found.iter().map(line)));
    Ok(print(
        align_columns("", &lines, 3)
            + "\nName a pair as --machine CPU+GPU. The rates are what a kernel reaches; --json has the data sheets' peaks.\n",
    )?)
}

fn line(entry: &Entry) -> [String; 9] {
    let figure = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.0}"));
    let sheet = &entry.sheet;
    [
        sheet.name.clone(),
        entry.type_name().to_owned(),
        sheet.architecture.clone().unwrap_or_default(),
        figure(sheet.compute_units),
        figure(Some(sheet.fp32_gflops)),
        figure(sheet.fp64_gflops),
        figure(Some(sheet.memory_gbs)),
        figure(sheet.write_gbs),
        figure(sheet.limits.memory_bytes.map(|bytes| bytes / f64::from(1 << 30))),
    ]
}
