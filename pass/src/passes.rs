//! What each pass does with a module.

use crate::shim::{self, Action};
use crate::{print, report};
use devmap_files::{Error, Result};
use devmap_ir::Module;
use devmap_judge::{
    DEVICE_METADATA, Judge, Judged, ModelChoice, OPTIONS, Options, Selection, Sentence, annotate,
    count_work, is_later_step, read_rule, select,
};

pub fn run(module: Module, action: Action, parameters: &str) -> Result<bool> {
    if action == Action::AnnotateAtLink {
        return at_link(module);
    }
    let mut options = gather_options(parameters)?;
    let (identifier, source) = (module.identifier(), module.source_file());
    // The host's half of an offloading compile is read from a temporary file.
    let is_nameless =
        matches!(&*identifier, "<stdin>" | "-" | "") || module.has_openmp() && is_later_step();
    let file = if is_nameless { &source } else { &identifier };
    let annotates = matches!(action, Action::Annotate | Action::AnnotateUnasked);
    let report_to = options.report.clone().filter(|_| annotates);

    let module = module.with_host_loops(options.parallel_for);
    for (name, place) in module.mandatory_regions().into_iter().filter(|_| annotates) {
        let reason = "offloading is mandatory, so it has no host version to judge or to run";
        shim::remark(place, "NotGuarded", &Sentence::of_selection(&name, Some(reason)).0);
    }
    let kernels = module.kernels();
    if kernels.is_empty() {
        if let Some(ModelChoice::Folder(folder)) = &options.model {
            devmap_model::require_folder(folder)?;
        }
        // The host half of a CUDA or HIP compile must not overwrite the device half's report.
        // With OpenMP, it is the other way round.
        if let Some(to) = report_to.filter(|_| !module.is_host_side() && !module.is_openmp_device())
        {
            let (empty, inputs) = Judge::report_without_kernels(&options)?;
            report::write(&empty, &[], &to, module, file, inputs)?;
        }
        return Ok(false);
    }
    // `opt -O3` with the plugin loaded must not replace an earlier answer with the defaults'.
    let is_annotated = || kernels.iter().all(|kernel| kernel.has_metadata(DEVICE_METADATA));
    if action == Action::AnnotateUnasked && options == Options::default() && is_annotated() {
        return Ok(false);
    }
    if action == Action::PrintWork {
        for counted in count_work(module, options.kernel.as_deref(), &options.launch) {
            eprint!(
                "{}",
                counted.map_or_else(|failure| format!("{failure}\n"), |it| it.to_string())
            );
        }
        return Ok(false);
    }
    // The tokens that are printed are the classifier's.
    if action == Action::PrintTokens {
        (options.model, options.machine) = (Some(options.classifier()), None);
    }
    let diagnoses = annotates && shim::wants_analysis(module);
    let judge = Judge::load(options).map(|it| if diagnoses { it.storing() } else { it })?;
    if let Some(model) = judge.classifier().filter(|_| action == Action::PrintTokens) {
        kernels.into_iter().for_each(|kernel| eprint!("{}", print::tokens(kernel, model)));
        return Ok(false);
    }

    let (judged, options) = (judge.judge_single(module, file), &judge.options);
    if let Some(refused) = judged.refused.first() {
        return Err(Error::new(refused));
    }
    judged.report.warnings.iter().for_each(|warning| shim::warn(module, warning));
    if !annotates {
        for decision in &judged.report.kernels {
            eprintln!("{}", judged.report.line(decision, options.min_confidence));
        }
        return Ok(false);
    }
    // The formulas are counted before `embed` adds to the module.
    let formulas = if report_to.is_some() { judged.formulas() } else { &[] };
    annotate(&judged, options.embed);
    remark(&judged, options.min_confidence);
    if diagnoses {
        diagnose(&judged);
    }
    let selections = select(&judged, options);
    selections.iter().for_each(remark_on_selection);
    if let Some(to) = report_to {
        report::write(&judged.report, formulas, &to, module, file, judge.input_files())?;
    }
    Ok(options.embed || !selections.is_empty())
}

/// A link never replaces what a compile decided, as it sees IR that is optimised already.
fn at_link(module: Module) -> Result<bool> {
    let (judged, others): (Vec<_>, Vec<_>) =
        module.kernels().into_iter().partition(|&kernel| read_rule(kernel).is_some());
    if judged.is_empty() && !others.is_empty() {
        return run(module, Action::Annotate, "");
    }
    for kernel in others {
        let words = format!(
            "kernel '{}' gets no decision in the link, as other kernels got theirs when they were \
             compiled; load the plugin when you compile it too",
            kernel.name()
        );
        shim::warn(module, &words);
    }
    Ok(false)
}

fn remark(judged: &Judged, min_confidence: f64) {
    for (kernel, decision) in judged.decisions() {
        let name = if decision.device.is_some() { "Decision" } else { "LowConfidence" };
        shim::remark(kernel.place(), name, &judged.report.sentence(decision, min_confidence).0);
    }
}

fn diagnose(judged: &Judged) {
    for (kernel, timing) in
        judged.decisions().filter_map(|(kernel, it)| Some((kernel, it.timing()?)))
    {
        for (device, findings) in timing.findings().iter() {
            for finding in findings {
                let mut parts = vec![("Device", device.name().to_owned())];
                if let Some(share) = finding.share {
                    parts.extend([
                        ("String", " ".into()),
                        ("Share", format!("{:.0}%", 100.0 * share)),
                    ]);
                }
                let cause = finding.words(timing.prediction.seconds[device].kernel);
                parts.extend([("String", ": ".into()), ("Cause", cause)]);
                shim::analysis(kernel.place(), finding.file.as_deref().zip(finding.line), &parts);
            }
        }
    }
}

fn remark_on_selection(Selection { region, obstacle }: &Selection) {
    let name = if obstacle.is_some() { "NotGuarded" } else { "Guarded" };
    shim::remark(
        region.place(),
        name,
        &Sentence::of_selection(&region.name(), obstacle.as_deref()).0,
    );
}

/// Applies the routes from the weakest to the strongest.
fn gather_options(parameters: &str) -> Result<Options> {
    let mut options = Options::default();
    let environment = std::env::var_os("DEVMAP_OPTIONS").unwrap_or_default();
    options.apply_list("DEVMAP_OPTIONS", &environment.to_string_lossy())?;
    let flags: Vec<_> = OPTIONS
        .iter()
        .flat_map(|option| shim::option_values(option.name).map(|value| (option.name, value)))
        .collect();
    options.apply("-mllvm", flags.iter().map(|(name, value)| (*name, value.as_str())))?;
    options.apply_list("pass parameters", parameters)?;
    Ok(options)
}
