//! Kernels that take one step of a physical simulation.

use super::workload::{Workload, floats, integer, scaled, zeros};

pub fn hotspot(scale: f64) -> Workload {
    const WIDTH: usize = 1024;
    let n = scaled(2 << 20, scale, WIDTH);
    let workload = Workload::new(n, 256, vec![floats(n, 1), floats(n, 2), zeros(n), integer(n)]);
    workload.expect_floats(2, 1, move |w, i| {
        let own = w.float(0, i);
        let flow = |exists: bool, from: usize| if exists { w.float(0, from) - own } else { 0.0 };
        let column = i % WIDTH;
        let across = flow(column > 0, i.wrapping_sub(1)) + flow(column < WIDTH - 1, i + 1);
        let along = flow(i >= WIDTH, i.wrapping_sub(WIDTH)) + flow(i + WIDTH < n, i + WIDTH);
        own + 0.5 * (w.float(1, i) + 0.1 * across + 0.2 * along + 0.05 * (1.0 - own))
    })
}

pub fn nbody(scale: f64) -> Workload {
    const PARTNERS: usize = 64;
    let n = scaled(1 << 17, scale, PARTNERS);
    let arguments = vec![floats(4 * n, 1), floats(4 * n, 2), zeros(4 * n), integer(n)];
    Workload::new(n, 256, arguments).expect_floats(2, 13, move |w, at| {
        let (i, axis) = (at / 4, at % 4);
        let acceleration = |k: usize| {
            let j = (i + 1 + k * (n / PARTNERS)) % n;
            let apart = |axis| w.float(0, 4 * j + axis) - w.float(0, 4 * i + axis);
            let squared = (0..3).map(|axis| apart(axis).powi(2)).sum::<f64>() + 0.1;
            w.float(0, 4 * j + 3) * apart(axis) / (squared * squared.sqrt())
        };
        w.float(1, at)
            + if axis < 3 { 0.01 * (0..PARTNERS).map(acceleration).sum::<f64>() } else { 0.0 }
    })
}
