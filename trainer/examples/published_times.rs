//! Scores the catalogue's devices on published times, and trains the shipped correction on them.
//!
//!     cargo run --release -p devmap-trainer --example published_times -- TABLE [FOLDER]
//!
//! docs/model-card.md describes the table. With a folder, the rows of the split `tune` train the
//! correction that is written there and then scored.

use devmap_files::{Error, Record, Result, Table, median, read_bytes, write_atomic};
use devmap_machine::{
    Correction, CorrectionFiles, Kind, Machine, Predictor, Processor, Seconds, catalogue,
};
use devmap_model::PerDevice;
use devmap_model::report::KernelFormula;
use devmap_trainer::Seed;
use devmap_trainer::statistics::{mean, spearman};
use devmap_trainer::timing::{PublishedTime, Timed, fit_device, train_shipped};
use devmap_work::program::Effort;
use devmap_work::{Formula, Launch, LaunchColumns};
use rand::seq::SliceRandom;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// This many launches of a tuning space stand for a user's own measurements.
const MEASUREMENTS: usize = 10;

struct Row {
    /// Rows are scored together by their split, set and device.
    group: [String; 3],
    program: String,
    device: Processor,
    formula: Arc<Formula>,
    launch: Launch,
    /// The kernel took this long by the device's clock.
    seconds: f64,
    /// It was added to a sample as its space's best, so it serves only to judge the predicted best.
    is_added: bool,
}

fn main() -> Result<()> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let rows = read(&paths.next().ok_or(Error::new("give a table of published times"))?)?;
    let mut corrections = vec![("formula", None)];
    match paths.next() {
        None => corrections.push(("whole", Some(Correction::shipped()))),
        Some(folder) => {
            for (name, with_network) in [("trees", false), ("whole", true)] {
                let files = train(&rows, with_network)?;
                write_atomic(&folder.join(CorrectionFiles::NETWORK), &files.network)?;
                write_atomic(&folder.join(CorrectionFiles::TREES), &files.trees)?;
                corrections.push((name, Some(Correction::uncached(&folder, &files)?.into())));
            }
        }
    }
    println!(
        "model,split,set,device,rows,factor,within_2,p90,rank,best,covered,high_over_low,interval_score,log_error,after_ten"
    );
    for (name, correction) in corrections {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for row in &rows {
            let (seconds, is_exact) = row.predict(row.device.clone(), correction.clone())?;
            let [split, set, device] = row.group.each_ref().map(String::as_str);
            let all = if row.device.kind == Kind::Cpu { "all CPUs" } else { "all GPUs" };
            for device in [device, all].into_iter().chain(is_exact.then_some("exact")) {
                groups.entry([split, set, device]).or_default().push((row, seconds));
            }
        }
        for (group, scored) in groups {
            println!("{name},{},{}", group.join(","), scores(&scored)?);
        }
    }
    Ok(())
}

fn read(path: &Path) -> Result<Vec<Row>> {
    let table = Table::read(path, &["formulas", "ms"])?;
    let launch = LaunchColumns::find(&table, "")?;
    let row = |record: Record| {
        let text = |name| table.column(name).map(|column| record.text(column).to_owned());
        let file = path.with_file_name(text("formulas")?);
        let (name, kernels) = (text("kernel")?, KernelFormula::find(&file, &read_bytes(&file)?)?);
        let formula = kernels.iter().find(|it| it.name == name).and_then(|it| it.formula().ok());
        let entry = catalogue::find(&text("device")?, Kind::Gpu).map_err(Error::new)?;
        let device = entry.sheet.processor(entry.kind);
        let waited = if text("timing")? == "host" { device.dispatch } else { 0.0 };
        Ok(Row {
            group: [text("split")?, text("set")?, text("device")?],
            program: text("program")?,
            formula: formula.ok_or(Error::in_file(&file, "it lacks the kernel's formula"))?.clone(),
            launch: Launch { resident: Some(true), ..launch.read(&record)? },
            seconds: record.number(table.column("ms")?)? / 1e3 - waited,
            is_added: text("note")? == "best-added",
            device,
        })
    };
    table.records().map(row).collect()
}

fn train(rows: &[Row], with_network: bool) -> Result<CorrectionFiles> {
    let is_usable =
        |row: &&Row| row.group[0] == "tune" && row.device.kind == Kind::Gpu && !row.is_added;
    let works = rows
        .iter()
        .filter(is_usable)
        .map(|row| Ok((row, row.work()?)))
        .collect::<Result<Vec<_>>>()?;
    let times = works.iter().map(|(row, work)| PublishedTime {
        program: &row.program,
        device: &row.device,
        formula: &row.formula,
        work,
        seconds: row.seconds,
    });
    train_shipped(&Vec::from_iter(times), with_network, Seed(0))
}

impl Row {
    fn work(&self) -> Result<devmap_work::Work> {
        self.formula.work(&self.launch, Effort::Quick).map_err(Error::new)
    }

    /// Also tells whether the counts are exact.
    fn predict(
        &self,
        device: Processor,
        correction: Option<Arc<Correction>>,
    ) -> Result<(Seconds, bool)> {
        let machine =
            Machine::new(String::new(), PerDevice { cpu: device.clone(), gpu: device }, correction);
        let prediction = Predictor::new(machine.into(), self.formula.clone()).predict(&self.launch);
        prediction.map(|it| (it.seconds.gpu, it.is_exact())).map_err(Error::new)
    }
}

fn scores(all: &[(&Row, Seconds)]) -> Result<String> {
    let sample = Vec::from_iter(all.iter().filter(|it| !it.0.is_added));
    let each =
        |of: fn(&Row, &Seconds) -> f64| Vec::from_iter(sample.iter().map(|it| of(it.0, &it.1)));
    let mut errors = each(|row, it| (it.kernel / row.seconds).ln().abs());
    errors.sort_by(f64::total_cmp);
    let chosen =
        all.iter().min_by(|a, b| a.1.kernel.total_cmp(&b.1.kernel)).map_or(0.0, |it| it.0.seconds);
    let figures = [
        median(&errors).exp(),
        mean(errors.iter().map(|&it| f64::from(it < 2f64.ln()))),
        errors[errors.len() * 9 / 10].exp(),
        spearman(&each(|_, it| it.kernel), &each(|row, _| row.seconds)),
        chosen / all.iter().map(|it| it.0.seconds).fold(f64::MAX, f64::min),
        mean(each(|row, it| f64::from((it.kernel_low..=it.kernel_high).contains(&row.seconds)))),
        median(&each(|_, it| it.kernel_high / it.kernel_low)),
        mean(each(interval_score)),
        mean(errors.iter().copied()),
        after_measurements(sample.iter().map(|it| it.0).collect())?,
    ];
    Ok(format!("{},{}", sample.len(), figures.map(|it| format!("{it:.3}")).join(",")))
}

/// This is least for the narrowest range that holds nine times in ten. It is taken in logarithms.
fn interval_score(row: &Row, it: &Seconds) -> f64 {
    let miss = (it.kernel_low / row.seconds).max(row.seconds / it.kernel_high).max(1.0);
    (it.kernel_high / it.kernel_low).ln() + 20.0 * miss.ln()
}

/// Fits the device to a few launches of one program, and gives the mean log error on its others.
fn after_measurements(mut rows: Vec<&Row>) -> Result<f64> {
    let is_like_first =
        |row: &&Row| (&row.program, &row.group) == (&rows[0].program, &rows[0].group);
    if rows.len() < 2 * MEASUREMENTS || !rows.iter().all(is_like_first) {
        return Ok(f64::NAN);
    }
    rows.shuffle(&mut Seed(0).stream());
    let (measured, others) = rows.split_at(MEASUREMENTS);
    let works = measured.iter().map(|row| row.work()).collect::<Result<Vec<_>>>()?;
    let times = measured.iter().zip(&works).map(|(row, work)| Timed {
        demand: &work.demand,
        seconds: row.seconds,
        weight: 1.0,
    });
    let device = fit_device(&rows[0].device, &Vec::from_iter(times));
    let error =
        |row: &&Row| Ok((row.predict(device.clone(), None)?.0.kernel / row.seconds).ln().abs());
    Ok(mean(others.iter().map(error).collect::<Result<Vec<_>>>()?))
}
