//! `devmap doctor`

use crate::flags::find_plugin;
use crate::output::{columns, print};
use devmap_files::find_library;
use devmap_ir::LLVM_MAJOR;
use devmap_judge::{ModelChoice, Options, PLATFORMS};
use devmap_model::network::TRACT_LIBRARY;
use devmap_tools::{Frontend, find_program};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

const MAJORS: std::ops::RangeInclusive<u32> = 19..=22;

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

enum Finding {
    Fine(String),
    Absent(String),
    Broken(String),
}
use Finding::*;

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut findings = vec![
        ("command".to_owned(), Fine(env!("DEVMAP_VERSION").into())),
        ("front end".into(), front_end()),
    ];
    findings.extend(MAJORS.filter_map(|major| Some((format!("LLVM {major}"), llvm(major)?))));
    findings.extend(
        ["clang", "opt"].into_iter().filter_map(|name| Some((name.to_owned(), unversioned(name)?))),
    );
    findings.push(("tract".into(), library(TRACT_LIBRARY, "ONNX graphs other than devmap's own")));
    findings.push(("recorder".into(), library("libdevmap_recorder.so", "record and calibrate")));
    let shipped = (0..PLATFORMS.len()).map(ModelChoice::Shipped);
    findings.extend(
        shipped
            .chain(arguments.model.into_iter().map(ModelChoice::Folder))
            .map(|choice| ("model".into(), model(&choice))),
    );
    findings.extend(environment().map(|finding| ("DEVMAP_OPTIONS".into(), finding)));
    findings.extend(opencl().into_iter().map(|finding| ("OpenCL".into(), finding)));

    let is_broken = findings.iter().any(|(_, finding)| matches!(finding, Broken(_)));
    let line = |(subject, finding)| match finding {
        Fine(text) => ["ok".into(), subject, text],
        Absent(text) => ["absent".into(), subject, text],
        Broken(text) => ["BROKEN".into(), subject, text],
    };
    print(columns("", &findings.into_iter().map(line).collect::<Vec<_>>()))?;
    Ok(if is_broken { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn major_of(program: &Path) -> Option<u32> {
    let output = Command::new(program).arg("--version").output().ok()?;
    String::from_utf8_lossy(&output.stdout)
        .split_once("version ")?
        .1
        .split('.')
        .next()?
        .parse()
        .ok()
}

fn front_end() -> Finding {
    let clang = match Frontend::clang() {
        Ok(clang) => clang,
        Err(error) => return Absent(format!("{error}; only .ll and .bc inputs work without it")),
    };
    let (shown, fix) = (clang.display(), format!("name clang-{LLVM_MAJOR} in DEVMAP_CLANG"));
    match major_of(&clang) {
        Some(major) if major <= LLVM_MAJOR => Fine(shown.to_string()),
        Some(major) => {
            Broken(format!("{shown} is clang {major}, whose IR this command cannot read; {fix}"))
        }
        None => Broken(format!("{shown} does not run; {fix}")),
    }
}

/// Nothing where neither a compiler nor a plugin of this version is there.
fn llvm(major: u32) -> Option<Finding> {
    let plain = || find_program("clang").filter(|clang| major_of(clang) == Some(major));
    Some(match (find_program(&format!("clang-{major}")).or_else(plain), find_plugin(major)) {
        (None, None) => return None,
        (None, Some(plugin)) => {
            Absent(format!("{} has no compiler; install clang-{major}", plugin.display()))
        }
        (Some(clang), None) => {
            Absent(format!("{} has no plugin; run scripts/install --llvm {major}", clang.display()))
        }
        (Some(clang), Some(plugin)) => match try_plugin(&clang, &plugin) {
            Ok(()) => Fine(format!("{} loads {}", clang.display(), plugin.display())),
            Err(cause) => Broken(format!("{cause}; run scripts/install --llvm {major} again")),
        },
    })
}

fn try_plugin(clang: &Path, plugin: &Path) -> Result<(), String> {
    let output = Command::new(clang)
        .arg(format!("-fpass-plugin={}", plugin.display()))
        .args(["-x", "cl", "--target=spir64", "-emit-llvm", "-S", "-o", "-", "-"])
        .env_remove("DEVMAP_OPTIONS")
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| format!("cannot run {}: {cause}", clang.display()))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    output
        .status
        .success()
        .then_some(())
        .ok_or_else(|| messages.lines().next().unwrap_or_default().to_owned())
}

/// A plain `clang` or `opt` is often older than the plugin's.
fn unversioned(name: &str) -> Option<Finding> {
    let program = find_program(name)?;
    let major = major_of(&program).filter(|&major| find_plugin(major).is_none())?;
    Some(Absent(format!(
        "{} is LLVM {major}, for which there is no plugin; use {name}-{LLVM_MAJOR}",
        program.display()
    )))
}

fn library(name: &str, purpose: &str) -> Finding {
    match find_library(name) {
        Some(path) => Fine(path.display().to_string()),
        None => {
            Absent(format!("{name}, for {purpose}; run scripts/install, or set DEVMAP_LIB_DIR"))
        }
    }
}

fn model(choice: &ModelChoice) -> Finding {
    match choice.load() {
        Ok(model) => Fine(format!(
            "{}: recipe {}, {} rows",
            model.identity(),
            model.manifest.recipe,
            model.manifest.rows
        )),
        Err(error) => Broken(format!("{error}; copy or train it again")),
    }
}

fn environment() -> Option<Finding> {
    let list = std::env::var("DEVMAP_OPTIONS").ok()?;
    let mut options = Options::default();
    Some(match options.apply_list("it", &list).and_then(|()| devmap_judge::Judge::load(options)) {
        Ok(_) => Fine(list),
        Err(error) => Broken(format!("{error}; correct it or unset it")),
    })
}

fn opencl() -> Vec<Finding> {
    match devmap_opencl::devices() {
        Err(error) => vec![Absent(error.to_string())],
        Ok(devices) if devices.is_empty() => {
            vec![Absent(devmap_opencl::Error::NoDevices.to_string())]
        }
        Ok(devices) => devices
            .iter()
            .map(|device| Fine(format!("{}: {} {}", device.index, device.kind, device.name)))
            .collect(),
    }
}
