//! Matrix kernels.

use super::workload::{Workload, floats, integer, scaled, zeros};

const GROUP: usize = 64;

pub fn mvt(scale: f64) -> Workload {
    let (n, workload) = matrix_and_vectors(scale);
    workload
        .expect_floats(3, 13, move |w, i| {
            (0..n).map(|j| w.float(0, i * n + j) * w.float(1, j)).sum()
        })
        .expect_floats(4, 13, move |w, i| {
            (0..n).map(|j| w.float(0, j * n + i) * w.float(2, j)).sum()
        })
}

pub fn parkernel(scale: f64, p0: u32, p1: u32) -> Workload {
    let (p0, p1) = (p0 as usize, p1 as usize);
    let (n, mut workload) = matrix_and_vectors(scale);
    workload.arguments.extend([integer(p0), integer(p1)]);
    let term = move |i: usize, a: f64, y: f64| if i.is_multiple_of(p1) { a * y } else { -a / y };
    workload
        .define("P0", p0)
        .define("P1", p1)
        .expect_floats(3, 13, move |w, i| {
            let last_m: usize = (0..p0).map(|f| (f + i % GROUP) ^ (n - 1)).sum();
            let terms = (0..n).map(|j| term(i, w.float(0, i * n + j), w.float(1, j)));
            terms.sum::<f64>() + (last_m % 256) as f64
        })
        .expect_floats(4, 13, move |w, i| {
            (0..n).map(|j| term(i, w.float(0, j * n + i), w.float(2, j))).sum()
        })
}

fn matrix_and_vectors(scale: f64) -> (usize, Workload) {
    let n = scaled(4096, scale.sqrt(), GROUP);
    let arguments =
        vec![floats(n * n, 1), floats(n, 2), floats(n, 3), zeros(n), zeros(n), integer(n)];
    (n, Workload::new(n, GROUP, arguments).define("N", n))
}

pub fn atax(scale: f64) -> Workload {
    let n = scaled(8192, scale.sqrt(), GROUP);
    let arguments = vec![floats(n * n, 1), floats(n, 2), zeros(n / GROUP * n), integer(n)];
    let workload = Workload::new(n, GROUP, arguments).define("N", n);
    let row_times_x = |i| (0..n).map(|j| workload.float(0, i * n + j) * workload.float(1, j)).sum();
    let ax: Vec<f64> = (0..n).map(row_times_x).collect();
    workload.expect_floats(2, 61, move |w, at| {
        let rows = at / n * GROUP..(at / n + 1) * GROUP;
        rows.map(|row| w.float(0, row * n + at % n) * ax[row]).sum()
    })
}

pub fn doitgen(scale: f64) -> Workload {
    const FIBRE: usize = 32;
    let n = scaled(4 << 20, scale, FIBRE);
    let arguments = vec![floats(n, 1), floats(FIBRE * FIBRE, 2), zeros(n), integer(n)];
    Workload::new(n, 256, arguments).expect_floats(2, 13, |w, i| {
        let p = i % FIBRE;
        (0..FIBRE).map(|s| w.float(0, i - p + s) * w.float(1, s * FIBRE + p)).sum()
    })
}
