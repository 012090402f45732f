//! Probes an installation for what is missing or mismatched.

use crate::frontend::{Cuda, hip_include_folder};
use crate::{Frontend, spirv};
use devmap_files::{find_library, find_program};
use devmap_ir::LLVM_MAJOR;
use devmap_judge::{Judge, ModelChoice, Options, PLATFORMS};
use devmap_measure::clang::Clang;
use devmap_model::network::TRACT_LIBRARY;
use std::path::{Path, PathBuf};
use std::process::Command;

const MAJORS: std::ops::RangeInclusive<u32> = 19..=22;

/// Each finding holds a line for the user, with the fix where there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Finding {
    Fine(String),
    Absent(String),
    Broken(String),
}
use Finding::*;

/// Gives each finding with its subject. `models` are folders to check beside the shipped models.
pub fn examine(models: &[PathBuf]) -> Vec<(String, Finding)> {
    let mut findings = vec![("front end".to_owned(), front_end())];
    findings.extend(MAJORS.filter_map(|major| Some((format!("LLVM {major}"), llvm(major)?))));
    findings.extend(
        ["clang", "opt"].into_iter().filter_map(|name| Some((name.to_owned(), unversioned(name)?))),
    );
    findings.push((
        "SPIR-V".into(),
        spirv::translator().map_or_else(Absent, |it| Fine(it.display().to_string())),
    ));
    let cuda = Cuda::find().map(|it| it.include_folders().next().unwrap_or("/usr/include".into()));
    for (language, folder) in [("CUDA", cuda), ("HIP", hip_include_folder())] {
        let finding = folder.map(|folder| Fine(folder.display().to_string()));
        findings.push((language.into(), finding.unwrap_or_else(|fix| Absent(fix.into()))));
    }
    findings.push(("tract".into(), library(TRACT_LIBRARY, "ONNX graphs other than devmap's own")));
    findings.push(("recorder".into(), library("libdevmap_recorder.so", "record and calibrate")));
    let shipped = (0..PLATFORMS.len()).map(ModelChoice::Shipped);
    findings.extend(
        shipped
            .chain(models.iter().cloned().map(ModelChoice::Folder))
            .map(|choice| ("model".into(), model(&choice))),
    );
    findings.extend(environment().map(|finding| ("DEVMAP_OPTIONS".into(), finding)));
    findings.extend(opencl().into_iter().map(|finding| ("OpenCL".into(), finding)));
    findings
}

pub fn find_plugin(major: u32) -> Option<PathBuf> {
    find_library(&format!("libdevmap-{major}.so"))
}

fn major_of(program: &Path) -> Option<u32> {
    let output = Command::new(program).arg("--version").output().ok()?;
    parse_major(&String::from_utf8_lossy(&output.stdout))
}

fn parse_major(version: &str) -> Option<u32> {
    version.split_once("version ")?.1.split('.').next()?.parse().ok()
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

/// There is no finding if neither a compiler nor a plugin of this version is installed.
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
    let output = Clang::at(clang)
        .invocation()
        .flags([format!("-fpass-plugin={}", plugin.display())])
        .flags(["-x", "cl", "--target=spir64", "-emit-llvm", "-S", "-o", "-"])
        .without_variable("DEVMAP_OPTIONS")
        .on_text("")
        .map_err(|cause| cause.to_string())?;
    let first_line = || output.messages.lines().next().unwrap_or_default().to_owned();
    output.status.success().then_some(()).ok_or_else(first_line)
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
    Some(match options.apply_list("it", &list).and_then(|()| Judge::load(options)) {
        Ok(_) => Fine(list),
        Err(error) => Broken(format!("{error}; correct it or unset it")),
    })
}

fn opencl() -> Vec<Finding> {
    match devmap_measure::opencl::devices() {
        Err(error) => vec![Absent(error.to_string())],
        Ok(devices) if devices.is_empty() => {
            vec![Absent(devmap_measure::opencl::Error::NoDevices.to_string())]
        }
        Ok(devices) => devices
            .iter()
            .map(|device| Fine(format!("{}: {} {}", device.index, device.kind, device.name)))
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_major_version_is_found_in_each_banner() {
        for (banner, major) in [
            ("Debian clang version 19.1.7 (3~deb12u1)\nTarget: x86_64", Some(19)),
            ("LLVM (http://llvm.org/):\n  LLVM version 22.1.0\n", Some(22)),
            ("cc (Debian 12.2.0-14) 12.2.0", None),
        ] {
            assert_eq!(parse_major(banner), major, "{banner}");
        }
    }

    #[test]
    fn a_missing_model_is_broken_and_a_missing_library_only_absent() {
        assert!(matches!(model(&ModelChoice::Shipped(0)), Fine(_)));
        assert!(matches!(model(&ModelChoice::Folder("no-such-model".into())), Broken(_)));
        assert!(matches!(library("libno-such.so", "nothing"), Absent(_)));
    }
}
