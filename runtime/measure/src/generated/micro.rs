//! Kernels that each measure one rate or latency of a device.

use super::draft::{Draft, count};
use super::{Generated, Role};
use crate::reference::Type::{self, Double, Float, Int, Uint};

const GROUP: [usize; 3] = [256, 1, 1];

/// The most telling kernels come first, as a short budget may not reach the others.
pub fn micro_benchmarks() -> Vec<Generated> {
    let multiply_add = "# = # * 0.5$f + x;";
    vec![
        over_items("empty", "", |_| {}),
        over_items("stream", "out[i] = a[i];", vectors),
        throughput("float", Float, multiply_add, 16),
        over_items("random", "out[i] = a[index[i]];", |d| {
            vectors(d);
            d.indices("index", "n", "n", false);
        }),
        chain(),
        throughput("special", Float, "# = exp(-#) + x;", 2),
        over_items("strided", "out[i] = a[i * 16];", |d| {
            d.input("a", "n * 16");
            d.output("out", "n");
        }),
        throughput("integer", Uint, "# = (# ^ x) + (# >> 3);", 8),
        throughput("division", Float, "# = x / (# + 1.0f);", 4),
        throughput("double", Double, multiply_add, 16),
        shared("barrier", "tile[x] = v;\n@\nv = v * 0.5f + tile[255 - x] * 0.25f;\n@"),
        over_items("atomic", "atomic_add(&counts[0], 1);", |d| counts(d, "1")),
        shared("local", "v += tile[(x + k) & 255];"),
        over_items("atomic_apart", "atomic_add(&counts[i], 1);", |d| counts(d, "n")),
        over_items("fill", "out[i] = 1.0f;", |d| d.output("out", "n")),
        throughput("root", Float, "# = sqrt(# + x);", 4),
        looped(),
    ]
}

fn vectors(d: &mut Draft) {
    d.input("a", "n");
    d.output("out", "n");
}

fn counts(d: &mut Draft, length: &str) {
    d.buffer("counts", Int, length, Role::Output);
}

fn over_items(name: &str, body: &str, declare: impl FnOnce(&mut Draft)) -> Generated {
    let mut d = Draft::plain(0);
    d.extents(&["n"]);
    d.launch_whole(&[("i", "n")], GROUP);
    declare(&mut d);
    d.finish(format!("micro_{name}"), "n", body)
}

/// Writes four independent chains of `step`, whose variable is `#`. Each starts from another value.
fn chains(step: &str, length: usize, head: &str) -> String {
    let each = |line: &str| ["p", "q", "r", "s"].map(|v| line.replace('#', v) + "\n").concat();
    let steps = each(step).repeat(length);
    let steps = if head.is_empty() { steps } else { format!("{head} {{\n{steps}}}\n") };
    let start = "$T x = a[i];\n$T p = x;\n$T q = p + x;\n$T r = q + x;\n$T s = r + x;";
    format!("{start}\n{steps}out[i] = p + q + r + s;")
}

/// The kernel has no loop, so that any driver can vectorise across work-items.
fn throughput(name: &str, element: Type, step: &str, length: usize) -> Generated {
    over_items(name, &chains(step, length, ""), |d| {
        d.element = element;
        vectors(d);
    })
}

fn looped() -> Generated {
    over_items("float_loop", &chains("# = # * 0.5f + x;", 2, &count("k", "steps")), |d| {
        d.fixed("steps", &[64]);
        vectors(d);
    })
}

/// One work-item runs multiply-adds that each depend on the one before.
fn chain() -> Generated {
    let mut d = Draft::plain(0);
    d.extents(&["n"]);
    d.launch_whole(&[("i", "1")], [1; 3]);
    d.input("a", "1");
    d.output("out", "1");
    let head = count("k", "n");
    let body = format!("$T x = a[i];\n$T v = x;\n{head} v = v * 0.5f + x;\nout[i] = v;");
    d.finish("micro_chain".into(), "n", &body)
}

/// The kernel loops over a tile in local memory. In `step`, `@` stands for a barrier.
fn shared(name: &str, step: &str) -> Generated {
    let body = format!(
        "__local float tile[256];
        int x = get_local_id(0);
        float v = a[i];
        tile[x] = v;
        @
        {} {{
            {step}
        }}
        out[i] = v;",
        count("k", "steps")
    );
    over_items(name, &body.replace('@', "barrier(CLK_LOCAL_MEM_FENCE);"), |d| {
        d.fixed("steps", &[32]);
        vectors(d);
    })
}
