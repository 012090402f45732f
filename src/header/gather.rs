//! From the files that a user names to a header's entries.

use super::{Entry, TimeFunction};
use crate::{Frontend, rules};
use devmap_files::{Result, printable, read_bytes};
use devmap_ir::Module;
use devmap_judge::Judge;
use devmap_machine::{Machine, Predictor};
use devmap_model::report::{KernelFormula, KernelRule};
use devmap_trainer::DataTable;
use rayon::prelude::*;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const RECORDING_TABLE: &str = "dataset.csv";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Input {
    /// This is a file of kernels, a report, a folder of reports, or a recording's folder.
    pub path: PathBuf,
    pub prefix: String,
    /// These go to clang, after the front end's own.
    pub flags: Vec<OsString>,
}

pub struct Gatherer<'a> {
    pub judge: &'a Judge,
    pub frontend: &'a Frontend,
    pub machine: Option<&'a Arc<Machine>>,
}

/// The entries and the warnings.
type Gathered = (Vec<Entry>, Vec<String>);

/// A kernel's function, or the reason that it has none.
type Outcome = std::result::Result<TimeFunction, String>;

/// A kernel's name and its outcome.
type Timed = (String, Outcome);

impl Input {
    fn is_recording(&self) -> bool {
        self.path.join("recording.json").is_file()
    }

    /// True if its rules were made before, by a model of its own.
    pub fn is_report(&self) -> bool {
        !self.is_recording() && rules::is_report(&self.path)
    }

    /// The files that are read for it.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        if !self.is_recording() {
            return rules::reports(&self.path);
        }
        let modules = recorded(&self.path)?.into_iter().map(|(file, _)| file);
        Ok(modules.chain([self.path.join(RECORDING_TABLE)]).collect())
    }
}

impl Gatherer<'_> {
    /// The entries of all inputs in their order, and warnings.
    pub fn gather(&self, inputs: &[Input]) -> Result<Gathered> {
        let each: Vec<_> = inputs.par_iter().map(|input| self.input(input)).collect();
        let mut all = Gathered::default();
        for (found, input) in each.into_iter().zip(inputs) {
            let (entries, warnings) = found?;
            let prefixed =
                |entry: Entry| Entry { prefix: input.prefix.clone() + &entry.prefix, ..entry };
            all.0.extend(entries.into_iter().map(prefixed));
            all.1.extend(warnings);
        }
        Ok(all)
    }

    fn input(&self, input: &Input) -> Result<Gathered> {
        let Input { path, flags, .. } = input;
        if input.is_recording() {
            return self.recording(path);
        }
        if !input.is_report() {
            let frontend = Frontend { flags: [&self.frontend.flags[..], flags].concat() };
            return frontend.with_module(path, |loaded| self.module(loaded.module(), path));
        }
        let reports = rules::reports(path)?.into_iter().map(|file| self.report(&file));
        let (entries, warnings): (Vec<_>, Vec<_>) = reports.collect::<Result<_>>()?;
        Ok((entries.concat(), warnings.concat()))
    }

    /// The kernels that were launched. Further builds of one get the prefixes `v2_`, `v3_` and so on.
    fn recording(&self, folder: &Path) -> Result<Gathered> {
        let modules = recorded(folder)?;
        let read = |(file, _): &(PathBuf, _)| {
            self.frontend.with_module(file, |loaded| self.module(loaded.module(), file))
        };
        let each: Vec<_> = modules.par_iter().map(read).collect();
        let (mut all, mut all_warnings) = Gathered::default();
        for (found, (file, launched)) in each.into_iter().zip(&modules) {
            let (entries, warnings) = found?;
            all_warnings.extend(warnings);
            for mut entry in entries.into_iter().filter(|entry| launched.contains(&entry.name)) {
                if all.iter().any(|known| known.is_like(&entry)) {
                    continue;
                }
                let builds = all.iter().filter(|known| known.name == entry.name).count();
                if builds > 0 {
                    entry.prefix = format!("v{}_", builds + 1);
                    all_warnings.push(format!(
                        "{}: kernel '{}' was recorded in several builds; this one has the prefix {}",
                        file.display(),
                        printable(&entry.name),
                        entry.prefix
                    ));
                }
                all.push(entry);
            }
        }
        Ok((all, all_warnings))
    }

    fn report(&self, file: &Path) -> Result<Gathered> {
        let rules = rules::read(file)?;
        let Some(machine) = self.machine else { return Ok(entries(file, rules, Vec::new())) };
        let formulas = KernelFormula::find(file, &read_bytes(file)?)?;
        Ok(entries(file, rules, self.times(&formulas, machine)))
    }

    fn module(&self, module: Module, file: &Path) -> Gathered {
        let judged = self.judge.judge(module, &file.to_string_lossy());
        let times = self.machine.map(|it| self.times(judged.formulas(), it)).unwrap_or_default();
        let (entries, warnings) = entries(file, judged.report.rules().kernels, times);
        (entries, [judged.report.warnings, warnings].concat())
    }

    fn times(&self, formulas: &[KernelFormula], machine: &Arc<Machine>) -> Vec<Timed> {
        let time = |kernel: &KernelFormula| {
            let predictor = Predictor::new(machine.clone(), kernel.formula()?.clone());
            TimeFunction::new(&predictor, &self.judge.options.launch).map_err(|it| it.to_string())
        };
        formulas.iter().map(|kernel| (kernel.name.clone(), time(kernel))).collect()
    }
}

fn entries(file: &Path, rules: Vec<KernelRule>, times: Vec<Timed>) -> Gathered {
    let entry = |name| Entry::new(file.to_owned(), name);
    let with_rule = |KernelRule { name, rule }| Entry { rule: Some(rule), ..entry(name) };
    let (mut entries, mut warnings): Gathered =
        (rules.into_iter().map(with_rule).collect(), Vec::new());
    for (name, time) in times {
        match (time, entries.iter_mut().find(|it| it.name == name && it.time.is_none())) {
            (Ok(time), Some(known)) => known.time = Some(time),
            (Ok(time), None) => entries.push(Entry { time: Some(time), ..entry(name) }),
            (Err(reason), _) => {
                warnings.push(format!("kernel '{}' gets no time: {reason}", printable(&name)))
            }
        }
    }
    (entries, warnings)
}

/// Each module of a recording with the kernels that were launched from it, as the table has them.
fn recorded(folder: &Path) -> Result<Vec<(PathBuf, Vec<String>)>> {
    let mut modules: Vec<(PathBuf, Vec<String>)> = Vec::new();
    for row in DataTable::read(&folder.join(RECORDING_TABLE))?.entries {
        match modules.iter_mut().find(|(file, _)| *file == row.file) {
            Some((_, kernels)) if kernels.contains(&row.kernel) => {}
            Some((_, kernels)) => kernels.push(row.kernel),
            None => modules.push((row.file, vec![row.kernel])),
        }
    }
    Ok(modules)
}
