//! Kernels that only stream through vectors.

use super::workload::{Workload, floats, integer, scaled, zeros};
use crate::Argument;

const ELEMENTS: usize = 10 << 20;

pub fn vadd(scale: f64) -> Workload {
    let n = scaled(ELEMENTS, scale, 1);
    Workload::new(n, 256, vec![floats(n, 1), floats(n, 2), zeros(n), integer(n)]).expect_floats(
        2,
        1,
        |w, i| w.float(0, i) + w.float(1, i),
    )
}

pub fn saxpy(scale: f64) -> Workload {
    let (n, factor) = (scaled(ELEMENTS, scale, 1), Argument::Scalar(2.5f32.to_bits()));
    Workload::new(n, 256, vec![floats(n, 1), floats(n, 2), zeros(n), factor, integer(n)])
        .expect_floats(2, 1, |w, i| w.float(3, 0) * w.float(0, i) + w.float(1, i))
}

pub fn copy(scale: f64) -> Workload {
    let n = scaled(ELEMENTS, scale, 1);
    Workload::new(n, 256, vec![floats(n, 1), zeros(n), integer(n)])
        .expect_integers(1, 1, |w, i| w.words(0)[i])
}
