//! From the files that a user names to a header's entries.

use super::{Entry, TimeFunction};
use crate::{Frontend, Linked, input, rules};
use devmap_files::{Error, Result, decode, printable};
use devmap_ir::Module;
use devmap_judge::{Judge, rule};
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
    /// A report gets times on the machine that made it, or on one that was named.
    pub names_machine: bool,
}

/// The entries and the warnings.
type Gathered = (Vec<Entry>, Vec<String>);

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
        let is_code = |input: &Input| !input.is_recording() && !input.is_report();
        let source = |Input { path, flags, .. }: &Input| {
            let flags = [&self.frontend.flags[..], flags].concat();
            (Frontend { flags, ..self.frontend.clone() }, path.clone())
        };
        let linked = Linked::of_each(inputs.iter().filter(|it| is_code(it)).map(source).collect())?;
        let mut of_code =
            linked.map(|file, loaded| self.module(loaded.module(), file))?.into_iter();
        let mut all = (Vec::new(), linked.warnings);
        for input in inputs {
            let compiled = is_code(input).then(|| of_code.next()).flatten();
            let (entries, warnings) = compiled.unwrap_or_else(|| self.stored(input))?;
            let prefixed =
                |entry: Entry| Entry { prefix: input.prefix.clone() + &entry.prefix, ..entry };
            all.0.extend(entries.into_iter().map(prefixed));
            all.1.extend(warnings);
        }
        Ok(all)
    }

    fn stored(&self, input: &Input) -> Result<Gathered> {
        let path = &input.path;
        if input.is_recording() {
            return self.recording(path);
        }
        let reports = rules::reports(path)?.into_iter().map(|file| self.report(&file));
        let (entries, warnings): (Vec<_>, Vec<_>) = reports.collect::<Result<_>>()?;
        Ok((entries.concat(), warnings.concat()))
    }

    /// The kernels that were launched. Further builds of one get the prefixes `v2_`, `v3_` and so on.
    fn recording(&self, folder: &Path) -> Result<Gathered> {
        let modules = recorded(folder)?;
        let read = |(file, _): &(PathBuf, _)| {
            self.frontend.with_module(file, |loaded| self.module(loaded.module(), file))?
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
        let mut gathered = (ruled(file, rules::read(file)?), Vec::new());
        let bytes = input::read(file)?;
        let timed_by = timed_by(&bytes);
        let is_its_own = |machine: &Machine| timed_by == Some(machine.identity());
        if let Some(machine) = self.machine.filter(|it| self.names_machine || is_its_own(it)) {
            let formulas = KernelFormula::find(file, &bytes)?;
            let keeps_rules = timed_by.is_none() || is_its_own(machine);
            let kept =
                Vec::from_iter(gathered.0.iter().filter(|_| keeps_rules).map(|it| it.rule.clone()));
            self.add_times(&mut gathered, file, &formulas, machine)?;
            gathered.0.iter_mut().zip(kept).for_each(|(entry, rule)| entry.rule = rule);
        }
        Ok(gathered)
    }

    fn module(&self, module: Module, file: &Path) -> Result<Gathered> {
        let judged = self.judge.judge(module, &file.to_string_lossy());
        let mut gathered =
            (ruled(file, judged.report.rules().kernels), judged.report.warnings.clone());
        if let Some(machine) = self.machine {
            self.add_times(&mut gathered, file, judged.formulas(), machine)?;
        }
        Ok(gathered)
    }

    /// Unless a classifier is named, each kernel's rule follows from the same times.
    fn add_times(
        &self,
        (entries, warnings): &mut Gathered,
        file: &Path,
        formulas: &[KernelFormula],
        machine: &Arc<Machine>,
    ) -> Result<()> {
        let launch = &self.judge.options.launch;
        for kernel in formulas {
            let name = printable(&kernel.name);
            let predictor = match kernel.formula() {
                Ok(formula) => Predictor::new(machine.clone(), formula.clone()),
                Err(reason) => {
                    warnings.push(format!("kernel '{name}' gets no time: {reason}"));
                    continue;
                }
            };
            let time = TimeFunction::new(&predictor, launch);
            let time =
                time.map_err(|cause| Error::in_file(file, format!("kernel '{name}': {cause}")))?;
            let known = entries.iter().position(|it| it.name == kernel.name && it.time.is_none());
            let at = known.unwrap_or_else(|| {
                entries.push(Entry::new(file.to_owned(), kernel.name.clone()));
                entries.len() - 1
            });
            entries[at].time = Some(time);
            if self.judge.machine().is_some() {
                entries[at].rule = Some(rule(&predictor, launch));
            }
        }
        Ok(())
    }
}

/// The machine whose times made a report. A classifier's report has none.
fn timed_by(report: &[u8]) -> Option<String> {
    let report: serde_json::Value = serde_json::from_str(&decode(report)).ok()?;
    report["kernels"].as_array()?.iter().find(|it| it["seconds"].is_object())?;
    Some(report["model"].as_str()?.to_owned())
}

/// A report has a kernel once for each of its launches. The first has the rule, as in the metadata.
fn ruled(file: &Path, mut rules: Vec<KernelRule>) -> Vec<Entry> {
    rules.dedup_by(|next, kept| next.name == kept.name);
    let entry =
        |KernelRule { name, rule }| Entry { rule: Some(rule), ..Entry::new(file.to_owned(), name) };
    rules.into_iter().map(entry).collect()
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
