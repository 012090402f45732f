//! Kernels that make or read images.

use super::workload::{Workload, floats, integer, random_words, scaled, zeros};
use crate::Argument;

pub fn raytrace(scale: f64) -> Workload {
    const WIDTH: usize = 512;
    let n = scaled(780 * WIDTH, scale, WIDTH);
    let shade = move |_: &Workload, i: usize| {
        let (x, y) = ((i % WIDTH) as f64 / WIDTH as f64 - 0.5, i as f64 / n as f64 - 0.5);
        let z = 1.0 / (x * x + y * y + 1.0).sqrt();
        let hits = (0..64).filter_map(|s| {
            let centre = |place: u32| f64::from(place) * 1.5 - 5.25;
            let (cx, cy, cz) = (centre(s % 8), centre(s / 8), f64::from(10 + s % 3));
            let along = (cx * x + cy * y + cz) * z;
            let inside = 1.0 - (cx * cx + cy * cy + cz * cz - along * along);
            (inside > 0.0).then(|| (along - inside.sqrt(), cz))
        });
        let nearest = hits.min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map_or(0.0, |(distance, cz)| 1.0 + cz - distance * z)
    };
    // A ray that grazes a sphere hits or misses by rounding.
    Workload::new(n, 256, vec![zeros(n), integer(n)])
        .expect_floats(0, 3, shade)
        .allow_mismatches(0.01)
}

pub fn dxtc(scale: f64) -> Workload {
    let n = scaled(8192, scale, 1);
    Workload::new(n, 64, vec![pixels(16 * n), zeros(2 * n), integer(n)]).expect_integers(
        1,
        13,
        |w, at| compress(&w.words(0)[at / 2 * 16..][..16])[at % 2],
    )
}

fn compress(block: &[u32]) -> [u32; 2] {
    let encode = |first: usize, last: usize| {
        let distance = |pixel: u32, k: u32| -> u32 {
            let mixed = |c| (channel(block[first], c) * (3 - k) + channel(block[last], c) * k) / 3;
            (0..3).map(|c| mixed(c).abs_diff(channel(pixel, c)).pow(2)).sum()
        };
        let (mut error, mut indices) = (0, 0);
        for (at, &pixel) in block.iter().enumerate() {
            let (squares, k) = (0..4).map(|k| (distance(pixel, k), k)).min().unwrap_or_default();
            error += squares;
            indices |= k << (2 * at);
        }
        [error * 256 + (first * 16 + last) as u32, indices]
    };
    let pairs = (0..16).flat_map(|first| (first + 1..16).map(move |last| (first, last)));
    pairs.map(|(first, last)| encode(first, last)).min().unwrap_or_default()
}

pub fn conv(scale: f64) -> Workload {
    const WIDTH: usize = 2048;
    let n = scaled(10 << 20, scale, WIDTH);
    let image = floats((n / WIDTH + 4) * (WIDTH + 4), 2);
    let workload = Workload::new(n, 256, vec![floats(25, 1), image, zeros(n), integer(n)]);
    workload.expect_floats(2, 13, |w, i| {
        let under = |tap: usize| (i / WIDTH + tap / 5) * (WIDTH + 4) + i % WIDTH + tap % 5;
        (0..25).map(|tap| w.float(0, tap) * w.float(1, under(tap))).sum()
    })
}

pub fn histo(scale: f64) -> Workload {
    let n = scaled(6_370_000, scale, 1);
    let workload = Workload::new(n.div_ceil(16), 256, vec![pixels(n), zeros(768), integer(n)]);
    let mut bins = [0; 768];
    for &pixel in workload.words(0) {
        (0..3).for_each(|c| bins[(c * 256 + channel(pixel, c)) as usize] += 1);
    }
    workload.expect_integers(1, 1, move |_, bin| bins[bin])
}

fn pixels(count: usize) -> Argument {
    Argument::Buffer(random_words(count, 1, |word| word >> 8))
}

fn channel(pixel: u32, channel: u32) -> u32 {
    (pixel >> (8 * channel)) & 255
}
