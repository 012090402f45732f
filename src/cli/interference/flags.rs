//! Flags that several subcommands share.

use super::output::note;
use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use devmap_files::DecimalMark;
use devmap_interference::dataset::{Columns, Dataset};
use devmap_interference::profile::FeatureSet;
use devmap_interference::recipe::{Options, Recipe};
use devmap_interference::stress::{Load, Pattern};
use std::path::PathBuf;

fn either<T: Copy + Send + Sync + 'static>(
    choices: [(&'static str, T); 2],
) -> impl TypedValueParser<Value = T> {
    let pick = move |name: String| choices[usize::from(name == choices[1].0)].1;
    PossibleValuesParser::new(choices.map(|(name, _)| name)).map(pick)
}

pub fn feature_set() -> impl TypedValueParser<Value = FeatureSet> {
    either([("table2", FeatureSet::Table2), ("table3", FeatureSet::Table3)])
}

pub fn decimal_mark() -> impl TypedValueParser<Value = DecimalMark> {
    either([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)])
}

pub fn number_within(
    allowed: std::ops::RangeInclusive<f64>,
) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| allowed.contains(number));
        number.ok_or_else(|| format!("give a number from {} to {}", allowed.start(), allowed.end()))
    }
}

pub fn coverage() -> impl TypedValueParser<Value = f64> {
    number_within(0.01..=0.9999)
}

#[derive(Args)]
pub struct LoadFlags {
    /// What each interferer does
    #[arg(long, default_value = "memset",
          value_parser = either([("memset", Pattern::Memset), ("memcpy", Pattern::Memcpy)]))]
    pattern: Pattern,
    /// The size of each interferer's buffer; make it larger than the last cache
    #[arg(long, default_value = "50MB", value_parser = devmap_files::parse_size)]
    size: u64,
}

impl LoadFlags {
    pub fn load(&self) -> Load {
        Load { pattern: self.pattern, bytes: self.size }
    }
}

#[derive(Args)]
pub struct TableFlags {
    /// A table from `measure`, or any CSV of kernel, features, level and slowdown
    pub table: PathBuf,
    /// The column that names the kernel
    #[arg(long, value_name = "COLUMN", default_value = "kernel")]
    kernel: String,
    /// The column with the level of interference, where 0 is none
    #[arg(long, value_name = "COLUMN", default_value = "interferers")]
    level: String,
    /// The column with the slowdown, or LOADED/ALONE for the ratio of two
    #[arg(long, value_name = "COLUMN", default_value = "slowdown")]
    slowdown: String,
    /// The features; table2 and table3 are the paper's sets [default: the other numeric columns]
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns that are not features
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The column for the bandwidth baseline [default: bandwidth, or ncu's DRAM throughput]
    #[arg(long, value_name = "COLUMN")]
    bandwidth: Option<String>,
}

impl TableFlags {
    fn columns(&self) -> Columns {
        Columns {
            kernel: self.kernel.clone(),
            level: self.level.clone(),
            slowdown: self.slowdown.clone(),
            features: self.features.clone(),
            ignore: self.ignore.clone(),
            bandwidth: self.bandwidth.clone(),
        }
    }

    pub fn read(&self) -> Result<Dataset> {
        let data = Dataset::read(&self.table, &self.columns())?;
        let (rows, kernels, features) = (data.rows.len(), data.kernels().len(), &data.features);
        let (count, names) = (features.len(), features.join(", "));
        note(format_args!("{rows} rows of {kernels} kernels; {count} features: {names}"));
        Ok(data)
    }
}

#[derive(Args)]
pub struct TrainFlags {
    /// unseen: choose a method on held-out kernels. paper: the worst of three regressors, tuned on an 85/15 split
    #[arg(long, default_value = "unseen",
          value_parser = either([("unseen", Recipe::Unseen), ("paper", Recipe::Paper)]))]
    recipe: Recipe,
    /// Hyper-parameter settings to try for each regressor; 0 keeps the starting ones
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u16).range(..=1000))]
    trials: u16,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Add an upper bound that should hold for this share of unseen kernels, such as 0.95
    #[arg(long, value_name = "SHARE", value_parser = coverage())]
    coverage: Option<f64>,
}

impl TrainFlags {
    pub fn options(&self) -> Options {
        let Self { recipe, seed, coverage, .. } = *self;
        Options { recipe, trials: self.trials.into(), seed, coverage, top: None }
    }
}

#[derive(Args)]
pub struct SplitFlags {
    /// Train on the whole table and test on this one
    #[arg(long, value_name = "TABLE", conflicts_with_all = ["folds", "random_rows"])]
    test: Option<PathBuf>,
    /// The number of cross-validation folds
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u16).range(2..=100))]
    folds: u16,
    /// Deal rows to the folds at random, so that test kernels are also trained on
    #[arg(long)]
    random_rows: bool,
}

/// Pairs of training and test rows.
pub struct Splits {
    pub pairs: Vec<(Dataset, Dataset)>,
    pub protocol: String,
}

impl SplitFlags {
    pub fn has_test_table(&self) -> bool {
        self.test.is_some()
    }

    /// The files that are read.
    pub fn tables<'a>(&'a self, table: &'a TableFlags) -> impl Iterator<Item = &'a PathBuf> {
        [&table.table].into_iter().chain(&self.test)
    }

    pub fn splits(&self, table: &TableFlags, data: &Dataset, seed: u64) -> Result<Splits> {
        if let Some(path) = &self.test {
            let test = data.read_alike(path, &table.columns())?;
            let known = data.kernels();
            let shared = test.kernels().into_keys().filter(|x| known.contains_key(x)).count();
            let protocol = match shared {
                0 => "a test table of unseen kernels".to_owned(),
                _ => format!("a test table that shares {shared} kernels with training"),
            };
            return Ok(Splits { pairs: vec![(data.clone(), test)], protocol });
        }
        let kernels = data.under_interference().kernels().len();
        ensure!(
            kernels >= 3,
            "{}: cross-validation takes at least 3 kernels with a level above 0, and has {kernels}",
            table.table.display()
        );
        let (pairs, unit) = match self.random_rows {
            true => (data.row_folds(self.folds.into(), seed), "random rows"),
            false => (data.kernel_folds(self.folds.into(), seed), "unseen kernels"),
        };
        Ok(Splits { protocol: format!("{} folds of {unit}", pairs.len()), pairs })
    }
}
