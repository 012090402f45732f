//! devmap's side of `scripts/bench`: `in_process JOB.json` does one job and prints JSON.

use anyhow::{Context, Result, anyhow};
use devmap::{Frontend, data};
use devmap_judge::{Judge, Options};
use devmap_model::network::{Folded, Path as Simd, Tract, Windows};
use devmap_model::{Model, ModelFiles, Tokeniser};
use devmap_trainer::cnn::{Extractor, Settings};
use devmap_trainer::{DataTable, Dataset, Seed};
use serde::Deserialize;
use serde_json::{Value, json};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Job {
    /// Every row's token ids and label.
    Encode {
        table: PathBuf,
        model: PathBuf,
    },
    Features {
        model: PathBuf,
        sequences: Vec<Vec<u32>>,
    },
    Decide {
        files: Vec<PathBuf>,
    },
    Epoch {
        table: PathBuf,
    },
}

fn main() -> Result<()> {
    let job = std::env::args().nth(1).context("run this through scripts/bench")?;
    let result = match serde_json::from_slice(&std::fs::read(job)?)? {
        Job::Encode { table, model } => {
            let manifest = Model::load(&model)?.manifest;
            let rows = dataset(&table, manifest.tokeniser)?.rows.into_iter();
            rows.map(|row| {
                json!([manifest.vocabulary.encode(&row.summary.tokens).ids, row.entry.gpu_wins()])
            })
            .collect()
        }
        Job::Features { model, sequences } => features(&model, &sequences)?,
        Job::Decide { files } => json!(least_seconds(3, || {
            let judge = Judge::load(Options::default()).expect("the default machine loads");
            for file in &files {
                let decided = Frontend::default().with_module(file, |loaded| {
                    judge.judge(loaded.module(), "").report.kernels.len()
                });
                assert!(decided.is_ok_and(|kernels| kernels > 0));
            }
        })),
        Job::Epoch { table } => {
            let dataset = dataset(&table, Tokeniser::Paper)?;
            let seconds = least_seconds(1, || {
                drop(Extractor::train(&dataset.all(), Settings::PAPER, Seed(0), &|| {}))
            });
            json!(seconds / Settings::PAPER.epochs as f64)
        }
    };
    println!("{result}");
    Ok(())
}

fn dataset(table: &Path, tokeniser: Tokeniser) -> Result<Dataset> {
    Ok(data::load(DataTable::read(table)?, tokeniser, &Frontend::default(), &|| {})?)
}

fn least_seconds(runs: usize, mut work: impl FnMut()) -> f64 {
    let run = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..runs).map(run).fold(f64::INFINITY, f64::min)
}

/// Seconds for all the sequences, as the sum of each one's best time.
fn features(folder: &Path, sequences: &[Vec<u32>]) -> Result<Value> {
    let model = Model::load(folder)?;
    let table = model.network.table().context("not a folded network")?;
    let (shape, length) = (table.weights().shape, model.manifest.length);
    let folded = |path| -> f64 {
        let pool = |ids| drop(black_box(table.pool(&Windows::new(ids, length, shape.width), path)));
        sequences.iter().map(|ids| least_seconds(9, || pool(ids))).sum()
    };
    let [onnx, ..] = ModelFiles::read(folder)?.0;
    let tract = |length_for: &dyn Fn(&Vec<u32>) -> usize| -> Result<f64> {
        let time = |ids| {
            let plan = Tract::load(&onnx, length_for(ids)).map_err(|cause| anyhow!(cause))?;
            Ok(least_seconds(5, || drop(black_box(plan.run(ids)))))
        };
        sequences.iter().map(time).sum()
    };
    let windows: usize =
        sequences.iter().map(|ids| Windows::new(ids, length, shape.width).count()).sum();
    let fastest = folded(Simd::Fastest);
    Ok(json!({
        "folded": fastest,
        "portable": folded(Simd::Portable),
        "tract_padded": tract(&|_| length)?,
        "tract_unpadded": tract(&|ids| ids.len().clamp(shape.width, length))?,
        "table_bytes_per_second": (windows * shape.width * shape.filters * 4) as f64 / fastest,
        "rows_in_use_bytes": rows_in_use(table, sequences),
        "limit_bytes_per_second": load_limit(rows_in_use(table, sequences)),
    }))
}

/// The part of the table that the mean sequence touches.
fn rows_in_use(table: &Folded, sequences: &[Vec<u32>]) -> usize {
    let shape = table.weights().shape;
    let tokens: usize = sequences
        .iter()
        .map(|ids| ids.iter().collect::<std::collections::BTreeSet<_>>().len())
        .sum();
    tokens * shape.width * shape.filters * 4 / sequences.len()
}

/// How fast this machine adds up that many bytes when it reads them in order.
fn load_limit(bytes: usize) -> f64 {
    #[derive(Clone, Copy)]
    #[repr(align(64))]
    struct Block([f32; 64]);

    #[inline(always)]
    fn add_up(blocks: &[Block]) -> [f32; 64] {
        blocks
            .iter()
            .fold([0.0; 64], |sum, block| std::array::from_fn(|lane| sum[lane] + block.0[lane]))
    }
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn add_up_avx2(blocks: &[Block]) -> [f32; 64] {
        add_up(blocks)
    }
    let fastest = |blocks: &[Block]| {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { add_up_avx2(blocks) };
        }
        add_up(blocks)
    };
    let blocks = vec![Block([1.0; 64]); bytes.div_ceil(size_of::<Block>())];
    let seconds =
        least_seconds(50, || (0..100).for_each(|_| _ = black_box(fastest(black_box(&blocks)))));
    100.0 * size_of_val(&blocks[..]) as f64 / seconds
}
