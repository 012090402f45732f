//! Where `measure` gets a kernel's static features.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::process::Command;

/// Runs `$DEVMAP_FEATURES_COMMAND features`. Without the variable there are no static features.
pub fn of(source: &str, kernel: &str, flags: &[String]) -> Result<Vec<(String, f64)>> {
    let Some(command) = std::env::var_os("DEVMAP_FEATURES_COMMAND") else {
        return Ok(Vec::new());
    };
    let file = tempfile::Builder::new().suffix(".cl").tempfile()?;
    std::fs::write(&file, source)?;
    let mut command = Command::new(command);
    let output =
        command.arg("features").arg(file.path()).args(["--json", "--"]).args(flags).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let entry =
        report["kernels"].as_array().and_then(|all| all.iter().find(|x| x["name"] == kernel));
    let features = entry.and_then(|entry| entry["features"].as_object());
    let features = features.with_context(|| format!("the source has no kernel '{kernel}'"))?;
    Ok(features.iter().filter_map(|(name, value)| Some((name.clone(), value.as_f64()?))).collect())
}
