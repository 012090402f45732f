//! `devmap doctor`

use crate::output::{columns, print};
use devmap::doctor::{Finding, examine};
use std::path::PathBuf;
use std::process::ExitCode;

/// Say what is installed, and how to fix what is missing or mismatched
///
/// Exits with 1 where something is broken. What is only absent does not count.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  devmap doctor\n  devmap doctor --model my-model")]
pub struct Arguments {
    /// Check this model folder too
    #[arg(long, value_name = "DIR")]
    model: Vec<PathBuf>,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut findings = vec![("command".to_owned(), Finding::Fine(env!("DEVMAP_VERSION").into()))];
    findings.extend(examine(&arguments.model));
    let is_broken = findings.iter().any(|(_, finding)| matches!(finding, Finding::Broken(_)));
    let line = |(subject, finding)| match finding {
        Finding::Fine(text) => ["ok".into(), subject, text],
        Finding::Absent(text) => ["absent".into(), subject, text],
        Finding::Broken(text) => ["BROKEN".into(), subject, text],
    };
    print(columns("", &findings.into_iter().map(line).collect::<Vec<_>>()))?;
    Ok(if is_broken { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
