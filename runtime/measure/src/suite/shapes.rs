//! Shapes that the paper's suite lacks, for `devmap calibrate`.

use super::workload::{Workload, floats, integer, random_words, scaled, zeros};
use crate::Argument;

const ELEMENTS: usize = 8 << 20;

/// The work-group size varies with the scale, so that a model sees several.
fn group(scale: f64) -> usize {
    32 << (scale.log2() / 2.0).round().rem_euclid(4.0) as usize
}

fn words(count: usize) -> Argument {
    Argument::Buffer(random_words(count, 1, |word| word >> 12))
}

pub fn product(scale: f64) -> Workload {
    let n = scaled(1024, scale.cbrt(), 1);
    let arguments = vec![floats(n * n, 1), floats(n * n, 2), zeros(n * n), integer(n)];
    Workload::new(n, group(scale), arguments).in_rows(n).expect_floats(2, n + 1, move |w, at| {
        (0..n).map(|k| w.float(0, at / n * n + k) * w.float(1, k * n + at % n)).sum()
    })
}

pub fn transpose(scale: f64) -> Workload {
    let n = scaled(3000, scale.sqrt(), 1);
    Workload::new(n, group(scale), vec![words(n * n), zeros(n * n), integer(n)])
        .in_rows(n)
        .expect_integers(1, 7, move |w, at| w.words(0)[at % n * n + at / n])
}

pub fn total(scale: f64) -> Workload {
    let group = group(scale);
    let n = scaled(ELEMENTS, scale, group);
    Workload::new(n, group, vec![words(n), zeros(n / group)])
        .expect_integers(1, 1, move |w, at| w.words(0)[at * group..][..group].iter().sum())
}

pub fn waves(scale: f64) -> Workload {
    let n = scaled(ELEMENTS / 4, scale, 1);
    Workload::new(n, group(scale), vec![zeros(n), floats(n, 1), integer(n)]).expect_floats(
        0,
        97,
        |w, at| {
            (1..=8)
                .map(f64::from)
                .map(|k| (-w.float(1, at) / k).exp() * (k * w.float(1, at)).sin())
                .sum()
        },
    )
}

pub fn gather(scale: f64) -> Workload {
    let n = scaled(ELEMENTS, scale, 1);
    let places = Argument::Buffer(random_words(n, 2, |word| word % n as u32));
    Workload::new(n, group(scale), vec![places, words(n), zeros(n), integer(n)]).expect_integers(
        2,
        7,
        |w, at| w.words(1)[w.words(0)[at] as usize],
    )
}

pub fn scramble(scale: f64) -> Workload {
    const ROUNDS: u32 = 256;
    let n = scaled(ELEMENTS / 8, scale, 1);
    let round = |state: u32, round: u32| {
        (state ^ (state >> 15)).wrapping_mul(2_654_435_761).wrapping_add(round)
    };
    Workload::new(n, group(scale), vec![zeros(n), Argument::Scalar(ROUNDS), integer(n)])
        .expect_integers(0, 97, move |_, at| (0..ROUNDS).fold(at as u32, round))
}
