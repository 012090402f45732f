//! What `devmap train --from` is worth: start from one platform, add a few rows of the other,
//! and test on programs that neither stage saw. `scripts/accuracy` runs it.

use devmap::{Frontend, data};
use devmap_model::Tokeniser;
use devmap_trainer::eval::{Folds, Protocol, Scores};
use devmap_trainer::recipes::{Recipe, Source};
use devmap_trainer::{DataTable, Row, Seed};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use std::path::PathBuf;

const ADDED: [usize; 4] = [25, 50, 100, 200];

fn main() -> anyhow::Result<()> {
    let folder = PathBuf::from(std::env::var("DEVMAP_DATA")?).join("devmap");
    let load = |name| {
        data::load(
            DataTable::read(&folder.join(name))?,
            Tokeniser::Semantic,
            &Frontend::default(),
            &|| {},
        )
    };
    let (amd, nvidia) = (load("cgo17-amd.csv")?, load("cgo17-nvidia.csv")?);
    let folds = Folds::read(&folder.join("folds.csv"), &amd.all())?;
    let repeats = folds
        .into_iter()
        .filter(|folds| folds.protocol == Protocol::Programs)
        .flat_map(|folds| folds.repeats);
    let repeats: Vec<Vec<usize>> = repeats.collect();

    println!(
        "| Accuracy / share of oracle | Rows added: 0 | {} |",
        ADDED.map(|rows| rows.to_string()).join(" | ")
    );
    println!("|---|--:|--:|--:|--:|--:|");
    for (name, from, to) in
        [("AMD to NVIDIA", amd.all(), nvidia.all()), ("NVIDIA to AMD", nvidia.all(), amd.all())]
    {
        let answers: Vec<_> = repeats
            .iter()
            .enumerate()
            .map(|(at, folds)| repeat(&from, &to, folds, Seed(at as u64)))
            .collect();
        let cell = |method: usize| {
            let of_method = |rows: &Vec<Vec<f64>>| rows.iter().map(|row| row[method]).collect();
            let scores = Scores::new("", &to, &answers.iter().map(of_method).collect::<Vec<_>>());
            format!("{:.1} / {:.1}", 100.0 * scores.accuracy, 100.0 * scores.share_of_oracle)
        };
        let cells = |first: usize| [0, 2, 4, 6].map(|step| cell(first + step)).join(" | ");
        println!("| {name}, `--from` | {} | {} |", cell(0), cells(1));
        println!("| {name}, those rows alone | | {} |", cells(2));
    }
    Ok(())
}

/// For each row: the unadapted answer, then the adapted and the lone one for each of `ADDED`.
fn repeat(from: &[&Row], to: &[&Row], fold_of: &[usize], seed: Seed) -> Vec<Vec<f64>> {
    let fold = |fold: usize| {
        let (held, mut kept): (Vec<usize>, Vec<usize>) =
            (0..to.len()).partition(|&row| fold_of[row] == fold);
        let seed = seed.part(fold);
        let first = Recipe::TUNED.train(&pick(from, &kept), seed, &|| {});
        let source = Source::from_trained(&first);
        let adapting = Recipe::Tuned { without: Vec::new(), source: Some(&source) };
        kept.shuffle(&mut seed.stream());
        let mut methods = vec![first.probabilities(&pick(to, &held))];
        for count in ADDED {
            for recipe in [&adapting, &Recipe::TUNED] {
                methods.push(
                    recipe
                        .train(&pick(to, &kept[..count]), seed, &|| {})
                        .probabilities(&pick(to, &held)),
                );
            }
        }
        held.into_iter()
            .enumerate()
            .map(move |(at, row)| (row, methods.iter().map(|method| method[at]).collect()))
    };
    let mut answers: Vec<(usize, Vec<f64>)> = (0..10).into_par_iter().flat_map_iter(fold).collect();
    answers.sort_by_key(|answer| answer.0);
    answers.into_iter().map(|answer| answer.1).collect()
}

fn pick<'r>(rows: &[&'r Row], indices: &[usize]) -> Vec<&'r Row> {
    indices.iter().map(|&index| rows[index]).collect()
}
