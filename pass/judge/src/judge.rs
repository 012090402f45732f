//! Goes through a module's kernels, and decides each of their launches.

use crate::classified::Classifier;
use crate::guard::guarded;
use crate::launches::Launches;
use crate::region_launch::with_global;
use crate::work::formulas;
use crate::{
    Basis, Decision, Fallback, ModelChoice, Options, Report, Skipped, Timing, rule, warnings,
};
use devmap_files::{Error, Result, printable};
use devmap_ir::{Budget, Kernel, Module, Purpose};
use devmap_machine::{Machine, Predictor};
use devmap_model::report::{KernelFormula, Slowdowns};
use devmap_model::{Device, Model, Rule};
use devmap_work::{Formula, Launch};
use std::cell::OnceCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct Judge {
    pub options: Options,
    machine: Option<Arc<Machine>>,
    /// Beside a machine, it is loaded only for a kernel that has no formula.
    classifier: OnceLock<Result<Model>>,
    launches: Launches,
    slowdowns: Slowdowns,
    purpose: Purpose,
}

/// The decisions for one module.
pub struct Judged<'m> {
    pub module: Module<'m>,
    pub report: Report,
    /// Each kernel, with the index of its first decision in the report.
    pub kernels: Vec<(Kernel<'m>, Option<usize>)>,
    pub refused: Vec<Refused<'m>>,
    formulas: OnceCell<Vec<KernelFormula>>,
    purpose: Purpose,
}

/// A kernel whose launch has a wrong value, or for which the machine lacks a figure.
pub struct Refused<'m> {
    pub kernel: Kernel<'m>,
    pub cause: String,
}

/// A kernel, and the launches at which it is to be decided.
struct Question<'q, 'm> {
    kernel: Kernel<'m>,
    file: &'q str,
    names: Vec<String>,
    plain_name: Option<String>,
    /// Each comes with the number of its row in the `launches` table.
    launches: Vec<(Option<usize>, Launch)>,
}

impl Judge {
    pub fn load(options: Options) -> Result<Self> {
        options.check()?;
        let machine = options.timing_machine().map(Machine::named).transpose()?.map(Arc::new);
        if let (Some(machine), Some(level)) = (&machine, options.launch.interferers) {
            machine.contention_at(level)?;
        }
        let classifier = match machine {
            Some(_) if options.model.is_none() => OnceLock::new(),
            _ => Ok(options.classifier().load()?).into(),
        };
        let launches = options.launches.as_deref().map(Launches::read).transpose()?;
        let slowdowns = options.slowdown.as_deref().map(Slowdowns::read).transpose()?;
        let (launches, slowdowns) = (launches.unwrap_or_default(), slowdowns.unwrap_or_default());
        let has_offset = options.launch.has_offset() || launches.have_offset();
        let purpose = match options.embed || options.report.is_some() {
            _ if has_offset => Purpose::Offsets,
            true => Purpose::Storage,
            false => Purpose::Decision,
        };
        Ok(Self { options, machine, classifier, launches, slowdowns, purpose })
    }

    /// Makes the formulas that a report would hold, whether or not one is written.
    pub fn storing(self) -> Self {
        Self { purpose: self.purpose.max(Purpose::Storage), ..self }
    }

    /// Gives the report of a module with no kernels, and the files that it depends on. A shipped
    /// model is not loaded for that.
    pub fn report_without_kernels(options: &Options) -> Result<(Report, Vec<PathBuf>)> {
        if let (None, ModelChoice::Shipped(index)) =
            (options.timing_machine(), options.classifier())
        {
            let platform = ModelChoice::names(index)[0].to_owned();
            return Ok((Report::empty(platform, None), options.input_files()));
        }
        let judge = Self::load(Options { launches: None, slowdown: None, ..options.clone() })?;
        let files = [judge.input_files(), options.input_files()].concat();
        Ok((Report { model: None, ..judge.empty_report() }, files))
    }

    /// The classifier, where it decides every kernel.
    pub fn classifier(&self) -> Option<&Model> {
        self.classifier.get().filter(|_| self.machine.is_none())?.as_ref().ok()
    }

    pub fn machine(&self) -> Option<&Arc<Machine>> {
        self.machine.as_ref()
    }

    /// The files whose contents the answers depend on.
    pub fn input_files(&self) -> Vec<PathBuf> {
        let mut files = self.options.input_files();
        if let Some(machine) = self.machine() {
            let contention =
                self.options.launch.interferers.and_then(|_| machine.contention().ok());
            files.extend(
                machine.files.iter().chain(contention.iter().flat_map(|it| &it.files)).cloned(),
            );
        }
        files
    }

    pub fn empty_report(&self) -> Report {
        match (self.machine(), self.classifier()) {
            (Some(it), _) => Report::empty(it.name.clone(), Some(it.identity())),
            (_, Some(it)) => Report::empty(it.manifest.platform.clone(), Some(it.identity())),
            _ => unreachable!("a judge without a machine has loaded its classifier"),
        }
    }

    /// `file` is the module's name in the report.
    pub fn judge<'m>(&self, module: Module<'m>, file: &str) -> Judged<'m> {
        let module = module.with_host_loops(self.options.parallel_for);
        let questions = self.questions(module, file);
        let kernels = questions.iter().map(|question| (question.kernel, None)).collect();
        let (report, refused, formulas) = (self.empty_report(), Vec::new(), OnceCell::new());
        let mut judged =
            Judged { module, report, kernels, refused, formulas, purpose: self.purpose };
        let (budget, mut cut_short) = (Budget::of(module), Vec::new());
        for (at, question) in questions.iter().enumerate() {
            let formula = self.machine.as_ref().map(|_| judged.formulas()[at].formula());
            let decisions =
                match (&self.machine, formula.map(|it| it.cloned().map_err(str::to_owned))) {
                    (Some(machine), Some(Ok(formula))) => guarded(|| {
                        judged.report.warnings.extend(warnings::of_formula(
                            question.kernel,
                            &formula,
                            &question.launches[0].1,
                        ));
                        let predictor = Predictor::new(machine.clone(), formula).into();
                        Ok(self.time(question, predictor).unwrap_or_else(|cause| {
                            judged.refuse(question, cause);
                            Vec::new()
                        }))
                    }),
                    (_, formula) => guarded(|| {
                        let model =
                            self.classifier.get_or_init(|| self.options.classifier().load());
                        let model = model.as_ref().map_err(ToString::to_string)?;
                        let reading = question.kernel.read(model.manifest.tokeniser, &budget)?;
                        let classifier = Classifier::new(model, question.kernel, &reading)?;
                        let name = printable(&question.names[0]);
                        let reason = formula.and_then(|it| it.err());
                        let fallback =
                            reason.map(|reason| Fallback { model: model.identity(), reason });
                        judged.report.warnings.extend(warnings::of_kernel(
                            &name,
                            &reading,
                            fallback.as_ref(),
                        ));
                        cut_short.extend(reading.over_module_budget.then_some(name));
                        Ok(self.classify(question, &classifier, fallback))
                    }),
                };
            judged.record(at, question, decisions);
        }
        judged.report.warnings.extend(warnings::of_module(&cut_short));
        let machine = self.machine().filter(|_| !questions.is_empty());
        judged.report.warnings.extend(machine.iter().flat_map(|it| it.notes.clone()));
        judged
    }

    /// Judges a module with no others beside it, and so warns of its launch rows that went unused.
    pub fn judge_single<'m>(&self, module: Module<'m>, file: &str) -> Judged<'m> {
        let (mut judged, source) = (self.judge(module, file), module.source_file());
        let files = [Path::new(file), Path::new(&*source)];
        judged.report.warnings.extend(self.launches.warnings(Some(&files)));
        judged
    }

    /// Warns of the launch rows that met no kernel in any module so far.
    pub fn warn_of_unused_rows(&self, report: &mut Report) {
        report.warnings.extend(self.launches.warnings(None));
    }

    /// Refuses the options that none of a command's kernels could use, which go by `names`. In a
    /// build, most modules rightly have no use for them.
    pub fn check_use_of_options(&self, report: &mut Report, names: &[String]) -> Result<()> {
        let (options, machine) = (&self.options, self.machine().map(Arc::as_ref));
        if let Some(unused) = warnings::unused_option(options, &report.kernels) {
            return Err(Error::new(unused));
        }
        let unused =
            warnings::of_options(options, machine, &self.slowdowns, &report.kernels, names);
        report.warnings.extend(unused);
        Ok(())
    }

    fn questions<'q, 'm>(&self, module: Module<'m>, file: &'q str) -> Vec<Question<'q, 'm>> {
        let (source, plain_names) = (module.source_file(), module.plain_names());
        let question = |kernel: Kernel<'m>| {
            let (names, given) = (kernel.names(), &self.options.launch);
            let rows = self.launches.matching(&names, &[Path::new(file), Path::new(&*source)]);
            let launches = match rows.is_empty() {
                true => vec![(None, given.clone())],
                false => rows.into_iter().map(|(at, row)| (Some(at), row.or(given))).collect(),
            };
            let is_wanted = self.options.kernel.as_ref().is_none_or(|only| names.contains(only));
            let plain_name = plain_names.get(&names[0]).cloned();
            is_wanted.then_some(Question { kernel, file, names, plain_name, launches })
        };
        module.kernels().into_iter().filter_map(question).collect()
    }

    fn classify(
        &self,
        question: &Question,
        classifier: &Classifier,
        fallback: Option<Fallback>,
    ) -> Vec<Decision> {
        let decide = |(row, launch): &(Option<usize>, Launch)| {
            let (p_gpu, classification) = classifier.classify(launch);
            let basis = Basis::Classified(classification);
            let decision = self.decision(question, *row, p_gpu, classifier.rule.clone(), basis);
            Decision { fallback: fallback.clone(), ..decision }
        };
        question.launches.iter().map(decide).collect()
    }

    fn time(
        &self,
        question: &Question,
        predictor: Arc<Predictor>,
    ) -> std::result::Result<Vec<Decision>, String> {
        let decide = |(row, launch): &(Option<usize>, Launch)| {
            let located = |cause: String| match row {
                Some(row) => format!("{}: {cause}", self.launches.place(*row)),
                None => cause,
            };
            // Without names, a row's arguments get a warning, as the options' do.
            let formula = &**predictor.formula();
            let own = row.filter(|_| formula.arguments.iter().all(|it| it.is_named()));
            if let Some(misfit) =
                own.and_then(|row| Formula::misfit(&[formula], self.launches.launch(row)))
            {
                return Err(located(misfit));
            }
            let launch = &with_global(question.kernel, formula, launch);
            let timing = Timing::new(&predictor, launch).map_err(|it| located(it.to_string()))?;
            let (p_gpu, rule) = (timing.p_gpu(), rule(&predictor, launch));
            Ok(self.decision(question, *row, p_gpu, rule, Basis::Timed(timing.into())))
        };
        question.launches.iter().map(decide).collect()
    }

    fn decision(
        &self,
        question: &Question,
        row: Option<usize>,
        p_gpu: f64,
        rule: Rule,
        basis: Basis,
    ) -> Decision {
        let is_confident = p_gpu.max(1.0 - p_gpu) >= self.options.min_confidence;
        Decision {
            file: question.file.to_owned(),
            name: question.names[0].clone(),
            plain_name: question.plain_name.clone(),
            device: is_confident.then(|| Device::choose(p_gpu)),
            p_gpu,
            rule,
            slowdown: self.slowdowns.of(&question.names),
            row,
            basis,
            fallback: None,
        }
    }
}

impl<'m> Judged<'m> {
    /// The formula of each of its kernels, also of those with no decision. They are counted once.
    pub fn formulas(&self) -> &[KernelFormula] {
        self.formulas
            .get_or_init(|| formulas(self.module, self.kernels.iter().map(|it| it.0), self.purpose))
    }

    /// Each kernel that has a decision, with its first.
    pub fn decisions(&self) -> impl Iterator<Item = (Kernel<'m>, &Decision)> {
        self.kernels
            .iter()
            .filter_map(|&(kernel, first)| Some((kernel, &self.report.kernels[first?])))
    }

    fn record(
        &mut self,
        at: usize,
        question: &Question,
        decisions: std::result::Result<Vec<Decision>, String>,
    ) {
        match decisions {
            Ok(decisions) => {
                self.kernels[at].1 = (!decisions.is_empty()).then_some(self.report.kernels.len());
                self.report.kernels.extend(decisions);
            }
            Err(reason) => {
                let name = printable(&question.names[0]);
                self.report.warnings.push(format!("kernel '{name}' gets no decision: {reason}"));
                self.skip(question, reason);
            }
        }
    }

    fn refuse(&mut self, question: &Question<'_, 'm>, cause: String) {
        self.skip(question, cause.clone());
        self.refused.push(Refused { kernel: question.kernel, cause });
    }

    fn skip(&mut self, question: &Question, reason: String) {
        let (file, name) = (question.file.to_owned(), question.names[0].clone());
        self.report.skipped.push(Skipped { file, name, reason });
    }
}

impl fmt::Display for Refused<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel '{}': {}", printable(&self.kernel.name()), self.cause)
    }
}
