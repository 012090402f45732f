//! Ranks each kernel's variants and work-groups by the GPU's time.

use super::sweep::Variant;
use crate::output::{log, print, print_json};
use devmap::groups::with_each_group;
use devmap_files::{align_columns, printable, show_seconds};
use devmap_judge::{Judge, Judged};
use devmap_machine::{Prediction, Seconds};
use devmap_model::{Device, PerDevice};
use devmap_work::Sizes;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The text shows this many of a kernel's candidates.
const SHOWN: usize = 10;
/// Of work-groups that take the same time, the one nearest to this size comes first.
const USUAL_GROUP: f64 = 256.0;

/// One kernel on one machine.
#[derive(Serialize)]
pub struct Ranking {
    machine: String,
    file: String,
    name: String,
    #[serde(skip)]
    shown_name: String,
    #[serde(skip)]
    row: Option<usize>,
    #[serde(skip)]
    has_local_arrays: bool,
    ranking: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    macros: BTreeMap<String, String>,
    global: Sizes,
    local: Option<Sizes>,
    device: Device,
    seconds: PerDevice<Seconds>,
    exact: bool,
}

/// A variant that has no time, and the reason.
#[derive(Serialize)]
pub struct LeftOut {
    pub variant: String,
    pub reason: String,
}

/// Gives one variant's candidates for each kernel, and the reasons why a kernel has none.
pub fn candidates(
    judge: &Judge,
    judged: &Judged,
    variant: &Variant,
    tries_groups: bool,
) -> (Vec<Ranking>, Vec<String>) {
    let (mut rankings, mut reasons) = (Vec::new(), Vec::new());
    let kernels = HashMap::<_, _>::from_iter(judged.kernels.iter().map(|it| (it.0.name(), it.0)));
    let (report, has_rows) = (&judged.report, judge.options.launches.is_some());
    for decision in report.kernels.iter().filter(|it| it.row.is_some() || !has_rows) {
        let mut leave_out =
            |cause| reasons.push(format!("kernel '{}': {cause}", decision.shown_name()));
        let Some(timing) = decision.timing() else {
            leave_out("it has no formula".to_owned());
            continue;
        };
        let predictions = match timing.prediction.obstacles.gpu {
            Some(obstacle) => {
                leave_out(format!("the GPU {obstacle}"));
                continue;
            }
            None if tries_groups => with_each_group(kernels[&*decision.name], timing),
            None => vec![timing.prediction.clone()],
        };
        let candidate = |it: Prediction| Candidate {
            macros: variant.0.iter().cloned().collect(),
            global: it.work.global,
            local: (it.work.demand.group_size > 0.0).then_some(it.work.local),
            device: it.device(),
            seconds: it.seconds,
            exact: it.is_exact(),
        };
        let formula = timing.predictor.formula();
        rankings.push(Ranking {
            machine: report.platform.clone(),
            file: decision.file.clone(),
            name: decision.name.clone(),
            shown_name: decision.shown_name().into(),
            row: decision.row,
            has_local_arrays: tries_groups
                && formula.declared_local_bytes > 0
                && formula.required_local.is_none(),
            ranking: predictions.into_iter().map(candidate).collect(),
        });
    }
    (rankings, reasons)
}

pub fn print_rankings(parts: Vec<Ranking>, left_out: &[LeftOut], json: bool) -> anyhow::Result<()> {
    let mut kernels: Vec<Ranking> = Vec::new();
    for part in parts {
        match kernels.iter_mut().find(|known| known.key() == part.key()) {
            Some(known) => known.ranking.extend(part.ranking),
            None => kernels.push(part),
        }
    }
    for LeftOut { variant, reason } in left_out.iter().take(SHOWN) {
        log(format!(
            "warning: left out {variant}{}{reason}",
            if variant.is_empty() { "" } else { ": " }
        ));
    }
    if left_out.len() > SHOWN {
        log(format!("warning: left out {} more, which --json lists", left_out.len() - SHOWN));
    }
    anyhow::ensure!(!kernels.is_empty(), "there is nothing to rank");
    for name in kernels[0].ranking.iter().take(1).flat_map(|it| it.macros.keys()) {
        if kernels.iter().all(|it| it.is_blind_to(name)) && left_out.is_empty() {
            log(format!(
                "warning: the macro {name} changes no launch and no time; is it misspelled?"
            ));
        }
    }
    for kernel in &mut kernels {
        kernel
            .ranking
            .sort_by(|a, b| a.order().partial_cmp(&b.order()).unwrap_or(std::cmp::Ordering::Equal));
        if kernel.has_local_arrays {
            let name = &kernel.shown_name;
            log(format!(
                "note: kernel '{name}' has local arrays, so work-groups that do not fit them are left out"
            ));
        }
    }
    if json {
        return Ok(print_json(
            &serde_json::json!({"format": 1, "kernels": kernels, "left_out": left_out}),
        )?);
    }
    Ok(print(Vec::from_iter(kernels.iter().map(Ranking::text)).join("\n"))?)
}

impl Candidate {
    /// Ties go to the more usual work-group, and then to the wider.
    fn order(&self) -> [f64; 3] {
        let local = self.local.map_or([1; 3], Sizes::get).map(|side| side as f64);
        let oddness = (local.iter().product::<f64>() / USUAL_GROUP).log2().abs();
        [self.seconds.gpu.total, oddness, -local[0]]
    }
}

impl Ranking {
    fn key(&self) -> (&str, &str, &str, Option<usize>) {
        (&self.machine, &self.file, &self.shown_name, self.row)
    }

    /// True if the macro has several values, and each gives the same candidates.
    fn is_blind_to(&self, name: &str) -> bool {
        let values = HashSet::<_>::from_iter(self.ranking.iter().map(|it| &it.macros[name])).len();
        let rest = self.ranking.iter().map(|it| {
            let others = Vec::from_iter(it.macros.iter().filter(|other| other.0 != name));
            let totals = [it.seconds.cpu, it.seconds.gpu].map(|it| it.total.to_bits());
            (others, it.global.get(), it.local.map(Sizes::get), totals)
        });
        values > 1 && HashSet::<_>::from_iter(rest).len() * values == self.ranking.len()
    }

    fn text(&self) -> String {
        let row = |it: &Candidate| {
            let macros = it.macros.iter().map(|(name, value)| format!("{name}={value}"));
            [
                printable(&Vec::from_iter(macros).join(" ")),
                it.global.to_string(),
                it.local.map_or("-".into(), |it| it.to_string()),
                show_seconds(it.seconds.gpu.kernel),
                show_seconds(it.seconds.gpu.total),
                show_seconds(it.seconds.cpu.total),
                (if it.exact { "exact" } else { "guessed" }).into(),
            ]
        };
        let heading =
            ["macros", "global", "local", "GPU launch", "GPU total", "CPU total", "counts"];
        let rows =
            [heading.map(String::from)].into_iter().chain(self.ranking.iter().take(SHOWN).map(row));
        let skipped = usize::from(self.ranking.iter().all(|it| it.macros.is_empty()));
        let rows = Vec::from_iter(rows.map(|row| row[skipped..].to_vec()));
        let title = printable(&format!("{}: {} on {}", self.file, self.shown_name, self.machine));
        let more = self.ranking.last().filter(|_| self.ranking.len() > SHOWN).map(|last| {
            let (count, slowest) =
                (self.ranking.len() - SHOWN, show_seconds(last.seconds.gpu.kernel));
            format!("  and {count} more, up to {slowest} a launch\n")
        });
        format!("{title}\n{}{}", align_columns("  ", &rows, 1), more.unwrap_or_default())
    }
}
