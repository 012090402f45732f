//! `devmap explain`

mod page;
mod times;

use crate::decide;
use crate::guard::Guard;
use crate::options::{ClangFlags, Deciding, OptionFlags};
use crate::output::{self, columns, print, print_json};
use anyhow::{anyhow, ensure};
use devmap::explain::{Explanation, Filter, Influence, explain};
use devmap::plot;
use devmap_files::{printable, write_atomic};
use devmap_judge::Judge;
use devmap_model::Model;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  devmap explain matmul.cl --machine ryzen-7-3700x+rtx-2080 --global 512x512 --arg n=512
  devmap explain transpose.cl --local 32x8 --html transpose.html
  devmap explain matmul.cl --machine my-machine --global NxN --arg n=N --svg times.svg
  devmap explain saxpy.cl --platform amd-tahiti --transfer 64MiB --wgsize 256
  devmap explain kernels.cl --kernel nbody --svg nbody.svg";

/// The report's launch has this value for the variable. The sweep goes through all.
const SHOWN_VALUE: u64 = 256;

/// Say which lines cost most and why, and at which sizes the answer changes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A .cl, .ll, .bc or .spv file, or `-`. Source is compiled with line numbers; IR needs -g for them
    file: PathBuf,
    /// Plot both times over the launch's variable; for a classifier, draw the decision map
    #[arg(long, value_name = "OUT.svg")]
    svg: Option<PathBuf>,
    /// Write one page with the shaded source, a roofline and the break-even plot
    #[arg(long, value_name = "OUT.html")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: OptionFlags<Deciding>,
    #[command(flatten)]
    clang: ClangFlags,
}

pub fn run(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { file, svg, html, json, options, clang } = arguments;
    let (template, mut given) = (options.template(), options.options_at(SHOWN_VALUE));
    if given.timing_machine().is_none() {
        given = options.options();
    }
    let judge = Judge::load(given)?.storing();
    ensure!(
        html.is_none() || judge.machine().is_some(),
        "--html shows a machine's times, which a classifier has none of"
    );
    let (options, mut frontend) = (&judge.options, decide::frontend(&judge, clang));
    frontend.flags.insert(0, "-gline-tables-only".into());
    let inputs = judge.input_files().into_iter().chain([file.clone()]);
    let guard = Guard::new(svg.iter().chain(&html).chain(&options.report), inputs, &mut frontend)?;
    frontend.with_module(&file, |loaded| {
        guard.check_includes()?;
        let judged = decide::decide_one(&judge, loaded.module(), &file)?;
        let (decisions, svg) = (&judged.report.kernels, svg.as_deref());
        ensure!(!decisions.is_empty(), "{}: there is no kernel to explain", file.display());
        if let Some(machine) = judge.machine() {
            return times::run(
                decisions,
                machine,
                &template,
                options.min_confidence,
                [svg, html.as_deref()],
                json,
            );
        }
        let model = judge.classifier().expect("what has no machine has a classifier");
        let all = judged.decisions().map(|(kernel, decision)| {
            explain(kernel, model, decision.clone()).map_err(|cause| anyhow!(cause))
        });
        show(&all.collect::<anyhow::Result<Vec<_>>>()?, model, options.min_confidence, svg, json)
    })?
}

fn show(
    all: &[Explanation],
    model: &Model,
    min_confidence: f64,
    svg: Option<&Path>,
    json: bool,
) -> anyhow::Result<()> {
    let platform = &model.manifest.platform;
    if let Some(svg) = svg {
        write_atomic(svg, plot::map::draw(all, platform)?.as_bytes())?;
    }
    if json {
        let model = model.identity();
        return Ok(print_json(
            &serde_json::json!({"format": 1, "platform": platform, "model": model, "kernels": all}),
        )?);
    }
    let texts: Vec<String> =
        all.iter().map(|explanation| text(explanation, model, min_confidence)).collect();
    Ok(print(texts.join("\n"))?)
}

fn text(explanation: &Explanation, model: &Model, min_confidence: f64) -> String {
    let Explanation { decision, influences, filters, nearest, .. } = explanation;
    let mut text =
        format!("{} by {}\n", decision.sentence(min_confidence), printable(&model.identity()));
    text += "\nWhere the answer changes:\n";
    text += &output::rule("  ", &decision.rule);
    if !influences.is_empty() {
        text += "\nWhat weighed most, as the change that knowing it makes to p_gpu:\n";
        text += &columns("  ", &influences.iter().map(influence).collect::<Vec<_>>());
    }
    if !filters.is_empty() {
        text += "\nThe instructions behind the strongest filters:\n";
        text.extend(filters.iter().map(filter));
    }
    text += "\nThe nearest training kernels, where beyond 1 is unfamiliar:\n";
    text + &columns(
        "  ",
        &nearest
            .iter()
            .map(|near| [format!("{:.2}", near.distance), near.name.clone()])
            .collect::<Vec<_>>(),
    )
}

fn influence(influence: &Influence) -> [String; 3] {
    let Influence { input, meaning, value, effect } = influence;
    let decimals = if value.fract() == 0.0 { 0 } else { 2 };
    [format!("{effect:+.3}"), format!("{input} = {value:.decimals$}"), (*meaning).to_owned()]
}

fn filter(filter: &Filter) -> String {
    let lines = filter.instructions.iter().map(|at| {
        // The paper's tokens only repeat the instruction.
        let tokens = Some(at.tokens.clone()).filter(|tokens| !tokens.contains(' '));
        [at.source.clone().unwrap_or_default(), tokens.unwrap_or_default(), at.instruction.clone()]
    });
    format!(
        "  {:+.3}  {}\n{}",
        filter.effect,
        filter.input,
        columns("    ", &lines.collect::<Vec<_>>())
    )
}
